"""The meaning of the ops that count, select and sort by key."""

from collections.abc import Sequence

import numpy as np

from tilehist.backends.interpreter.tiles.frame import Frame, meaning_of
from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, Kind

_PIECE = 1 << 22
"""Long rows are counted in pieces, because `bincount` widens its input to 64 bits."""


def keys_of(bits: Array, element: Element, reverse: bool = False) -> Array:
    keys, sign = bits, element.sign_bit
    if element.kind is Kind.SIGNED:
        keys = bits ^ sign
    elif element.kind is Kind.FLOAT:
        magnitude = bits & (sign - 1)
        keys = np.where((bits >= sign) & (magnitude != 0), ~bits, magnitude | sign)
        keys[magnitude > element.infinity] = element.all_ones
    return ~keys if reverse else keys


def _byte(keys: Array, byte: int) -> Array:
    return (keys >> 8 * byte).astype(np.uint8)


def _order(bits: Array, element: Element, reverse: bool) -> Array:
    return np.argsort(keys_of(bits, element, reverse), kind="stable")


def _bytes_wanted(op: hist.HistogramOp, frame: Frame, row: int) -> Sequence[int]:
    """What the key's bytes above the counted one must be, from the top down."""
    if op.filter is hist.Filter.NONE:
        return ()
    if op.prefix is not None:
        return frame.per_row(op.prefix, row).to_bytes(8)[-op.bytes_above :]
    assert op.idx is not None
    column = frame[op.idx][:, 0].tolist()
    return [column[row]] if op.filter is hist.Filter.ROW_IDX else column[: op.bytes_above]


@meaning_of(hist.HistogramOp)
def histogram(op: hist.HistogramOp, frame: Frame, dst: Array) -> None:
    if op.padding:
        frame.storage[op.dst][:] = op.padding
    for row, bits in frame.rows(op.src, op.lengths):
        counts = np.zeros(BINS, np.int64)
        for start in range(0, len(bits), _PIECE):
            keys = keys_of(bits[start : start + _PIECE], op.element)
            for above, wanted in enumerate(_bytes_wanted(op, frame, row)):
                keys = keys[_byte(keys, op.element.top_byte - above) == wanted]
            counts += np.bincount(_byte(keys, op.byte_number), minlength=BINS)
        dst[row, :BINS] = (counts.cumsum() if op.cumulative else counts).astype(dst.dtype)


@meaning_of(hist.ColumnHistogramOp)
def column_histogram(op: hist.ColumnHistogramOp, frame: Frame, dst: Array) -> None:
    for col, bits in enumerate(frame[op.src].T):
        digits = _byte(keys_of(bits, hist.element_of(op.src)), op.byte.value.data)
        counts = np.bincount(digits, minlength=BINS)
        dst[col] = (counts.cumsum() if op.cumulative else counts).astype(dst.dtype)


@meaning_of(hist.ColumnKthOp)
def column_kth(op: hist.ColumnKthOp, frame: Frame, values: Array) -> None:
    for col, bits in enumerate(frame[op.src].T):
        order = _order(bits, hist.element_of(op.src), op.largest is not None)
        values[0, col] = bits[order[frame.number(op.k) - 1]]


@meaning_of(hist.ColumnKthValuesOp)
def column_kth_values(op: hist.ColumnKthValuesOp, frame: Frame, values: Array) -> None:
    for col, bits in enumerate(frame[op.src].T):
        ordered = bits[_order(bits, hist.element_of(op.src), op.largest is not None)]
        ranks = frame[op.ranks][:, 0 if hist.repeats(op.ranks, 1) else col].astype(np.uint64)
        values[:, col] = np.insert(ordered, 0, 0)[np.minimum(ranks, len(bits))]


@meaning_of(hist.KthValueOp)
def kth_value(op: hist.KthValueOp, frame: Frame, values: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        best = _order(bits, op.element, op.largest is not None)[: frame.per_row(op.k, row)]
        values[row] = bits[best[-1]] if len(best) else 0


def _place(bits: Array, chosen: Array, values: Array, indices: Array) -> None:
    values[: len(chosen)] = bits[chosen]
    indices[:] = np.iinfo(indices.dtype).max
    indices[: len(chosen)] = chosen


@meaning_of(hist.TopKOp)
def topk(op: hist.TopKOp, frame: Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        best = _order(bits, op.element, op.smallest is None)[: frame.per_row(op.k, row)]
        _place(bits, np.sort(best) if op.sorted is None else best, values[row], indices[row])


@meaning_of(hist.ArgsortOp)
def argsort(op: hist.ArgsortOp, frame: Frame, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        indices[row] = np.iinfo(indices.dtype).max
        indices[row, : len(bits)] = _order(bits, op.element, op.descending is not None)


@meaning_of(hist.FindBinOp)
def find_bin(op: hist.FindBinOp, frame: Frame, next_prefix: Array, next_rank: Array) -> None:
    for row, counts in enumerate(frame[op.counts]):
        *reached, total = counts[:BINS].tolist()
        if op.largest is not None:
            reached = [(total - count) % (1 << 64) for count in reversed(reached)]
        rank = min(frame.per_row(op.rank, row), total)
        passed = [count for count in reached if count < rank]
        bin = len(passed) if op.largest is None else BINS - 1 - len(passed)
        prefix = 0 if op.prefix is None else frame.per_row(op.prefix, row)
        next_prefix[row] = ((prefix << 8) | bin) % (1 << 64)
        next_rank[row] = rank - (passed[-1] if passed else 0)


@meaning_of(hist.PickOp)
def pick(op: hist.PickOp, frame: Frame, values: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        equal = bits[keys_of(bits, op.element) == frame.per_row(op.key, row) & op.element.all_ones]
        nth = frame.per_row(op.nth, row)
        values[row] = equal[nth - 1] if 1 <= nth <= len(equal) else 0


@meaning_of(hist.CollectOp)
def collect(op: hist.CollectOp, frame: Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        keys, threshold = (
            keys_of(bits, op.element),
            frame.per_row(op.key, row) & op.element.all_ones,
        )
        wanted = keys < threshold if op.largest is None else keys > threshold
        ties = min(frame.per_row(op.ties, row), len(keys))
        wanted[np.flatnonzero(keys == threshold)[:ties]] = True
        _place(bits, np.flatnonzero(wanted)[: values.shape[1]], values[row], indices[row])


@meaning_of(hist.BetweenOp)
def between(op: hist.BetweenOp, frame: Frame, values: Array, indices: Array, counts: Array) -> None:
    for row, bits in enumerate(frame[op.src]):
        keys = keys_of(bits, op.element)
        low, high = (frame.per_row(key, row) & op.element.all_ones for key in (op.low, op.high))
        inside = np.flatnonzero((low <= keys) & (keys <= high))
        kept = inside[: values.shape[1]]
        if op.sorts:
            kept = kept[_order(bits[kept], op.element, op.descending is not None)]
        _place(bits, kept, values[row], indices[row])
        counts[row] = np.count_nonzero(keys < low), len(inside)


@meaning_of(hist.ScatterOp)
def scatter(op: hist.ScatterOp, frame: Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        cumulative = frame[op.counts][row, :BINS].astype(np.uint64)
        if op.descending is None:
            starts = np.concatenate([np.zeros(1, np.uint64), cumulative[:-1]])
        else:
            starts = cumulative[-1] - cumulative
        digits = _byte(keys_of(bits, op.element), op.byte_number)
        positions = np.empty(len(bits), np.uint64)
        for digit in np.unique(digits):
            members = np.flatnonzero(digits == digit)
            positions[members] = starts[digit] + np.arange(len(members), dtype=np.uint64)
        kept = np.flatnonzero(positions < len(bits))
        indices[row] = np.iinfo(indices.dtype).max
        values[row, positions[kept]] = bits[kept]
        indices[row, positions[kept]] = kept if op.carry is None else frame[op.carry][row, kept]
