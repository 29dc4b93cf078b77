"""Tile ops, straight from their definitions. A tile is its valid region, as unsigned bits."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import TileFunction
from tilehist.dialects.hist import BINS
from tilehist.runtime.call import Array, Call, Runner, unsigned_dtype
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import Sizes, TilePort, resolve

_PIECE = 1 << 22
"""Long rows are counted in pieces, because `bincount` widens its input to 64 bits."""


def tile_interpreter(function: TileFunction, monitor: Monitor) -> Runner:
    expiring = _expiring(function)

    def run(call: Call) -> None:
        frame = _Frame(function, call)
        for op in function.ops:
            results = [frame.allocate(result) for result in op.results]
            if any(frame.storage[result].size for result in op.results):
                _MEANINGS[type(op)](op, frame, *results)
            monitor.profile[op.name] += 1
            for tile in expiring[op]:
                del frame.storage[tile]
        for port, value in zip(call.signature.results, function.returned, strict=True):
            written = call.valid_region(port)
            written[:] = frame.storage[value][: written.shape[0], : written.shape[1]]

    return run


def peak_bytes(function: TileFunction, sizes: Sizes) -> int:
    """The most memory that the results of ops take at one time."""

    def size(tile: SSAValue) -> int:
        rows, cols = (resolve(extent, sizes) for extent in function.shapes[tile].sizes[:2])
        return rows * cols * hist.element_of(tile).size

    peak = held = 0
    for op, expired in _expiring(function).items():
        held += sum(map(size, op.results))
        peak = max(peak, held)
        held -= sum(map(size, expired))
    return peak


def _expiring(function: TileFunction) -> dict[hist.TileOp, list[SSAValue]]:
    """For each op in order, the results of ops that nothing needs after it."""
    last_user = {value: op for op in function.ops for value in (*op.results, *op.operands)}
    expiring: dict[hist.TileOp, list[SSAValue]] = {op: [] for op in function.ops}
    for value in last_user.keys() - function.returned:
        if isinstance(value.owner, hist.TileOp):
            expiring[last_user[value]].append(value)
    return expiring


class _Frame:
    def __init__(self, function: TileFunction, call: Call) -> None:
        self._shapes, self._sizes = function.shapes, call.sizes
        ports = zip(function.function.args, call.signature.arguments, strict=True)
        self.storage: dict[SSAValue, Array] = {
            value: call.valid_region(port) for value, port in ports if isinstance(port, TilePort)
        }

    def __getitem__(self, tile: SSAValue) -> Array:
        shape = self._shapes[tile]
        rows, cols = resolve(shape.valid_rows, self._sizes), resolve(shape.valid_cols, self._sizes)
        return self.storage[tile][:rows, :cols]

    def allocate(self, tile: SSAValue) -> Array:
        shape = [resolve(size, self._sizes) for size in self._shapes[tile].sizes[:2]]
        self.storage[tile] = np.zeros(shape, unsigned_dtype(hist.element_of(tile).bits))
        return self[tile]

    def per_row(self, column: SSAValue, row: int) -> int:
        if not isinstance(column.type, hist.TileType):
            return resolve(self._shapes.number(column), self._sizes)
        return int(self[column][0 if hist.is_shared(column) else row, 0])

    def rows(self, src: SSAValue, lengths: SSAValue | None) -> Iterator[tuple[int, Array]]:
        for row, bits in enumerate(self[src]):
            yield (
                row,
                bits if lengths is None else bits[: min(self.per_row(lengths, row), len(bits))],
            )


def _keys(bits: Array, element: Element, reverse: bool = False) -> Array:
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
    return np.argsort(_keys(bits, element, reverse), kind="stable")


def _bytes_wanted(op: hist.HistogramOp, frame: _Frame, row: int) -> Sequence[int]:
    """What the key's bytes above the counted one must be, from the top down."""
    if op.filter is hist.Filter.NONE:
        return ()
    if op.prefix is not None:
        return frame.per_row(op.prefix, row).to_bytes(8)[-op.bytes_above :]
    assert op.idx is not None
    column = frame[op.idx][:, 0].tolist()
    return [column[row]] if op.filter is hist.Filter.ROW_IDX else column[: op.bytes_above]


def _histogram(op: hist.HistogramOp, frame: _Frame, dst: Array) -> None:
    if op.padding:
        frame.storage[op.dst][:] = op.padding
    for row, bits in frame.rows(op.src, op.lengths):
        counts = np.zeros(BINS, np.int64)
        for start in range(0, len(bits), _PIECE):
            keys = _keys(bits[start : start + _PIECE], op.element)
            for above, wanted in enumerate(_bytes_wanted(op, frame, row)):
                keys = keys[_byte(keys, op.element.top_byte - above) == wanted]
            counts += np.bincount(_byte(keys, op.byte_number), minlength=BINS)
        dst[row, :BINS] = (counts.cumsum() if op.cumulative else counts).astype(dst.dtype)


def _add(op: hist.AddOp, frame: _Frame, dst: Array) -> None:
    dst[:] = frame[op.lhs] + frame[op.rhs]


def _copy(op: hist.CopyOp, frame: _Frame, dst: Array) -> None:
    dst[:] = frame[op.src]


def _kth_value(op: hist.KthValueOp, frame: _Frame, values: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        best = _order(bits, op.element, op.largest is not None)[: frame.per_row(op.k, row)]
        values[row] = bits[best[-1]] if len(best) else 0


def _place(bits: Array, chosen: Array, values: Array, indices: Array) -> None:
    values[: len(chosen)] = bits[chosen]
    indices.view(np.int64)[:] = -1
    indices[: len(chosen)] = chosen


def _topk(op: hist.TopKOp, frame: _Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        best = _order(bits, op.element, op.smallest is None)[: frame.per_row(op.k, row)]
        _place(bits, np.sort(best) if op.sorted is None else best, values[row], indices[row])


def _argsort(op: hist.ArgsortOp, frame: _Frame, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        indices[row].view(np.int64)[:] = -1
        indices[row, : len(bits)] = _order(bits, op.element, op.descending is not None)


def _find_bin(op: hist.FindBinOp, frame: _Frame, next_prefix: Array, next_rank: Array) -> None:
    for row, counts in enumerate(frame[op.counts]):
        *reached, total = counts[:BINS].tolist()
        if op.largest is not None:
            reached = [(total - count) % (1 << 64) for count in reversed(reached)]
        rank = min(frame.per_row(op.rank, row), total)
        passed = [count for count in reached if count < rank]
        bin = len(passed) if op.largest is None else BINS - 1 - len(passed)
        prefix = 0 if op.prefix is None else frame.per_row(op.prefix, row)
        next_prefix[row] = (prefix << 8 | bin) % (1 << 64)
        next_rank[row] = rank - (passed[-1] if passed else 0)


def _pick(op: hist.PickOp, frame: _Frame, values: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        equal = bits[_keys(bits, op.element) == frame.per_row(op.key, row) & op.element.all_ones]
        nth = frame.per_row(op.nth, row)
        values[row] = equal[nth - 1] if 1 <= nth <= len(equal) else 0


def _collect(op: hist.CollectOp, frame: _Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        keys, threshold = _keys(bits, op.element), frame.per_row(op.key, row) & op.element.all_ones
        wanted = keys < threshold if op.largest is None else keys > threshold
        ties = min(frame.per_row(op.ties, row), len(keys))
        wanted[np.flatnonzero(keys == threshold)[:ties]] = True
        _place(bits, np.flatnonzero(wanted)[: values.shape[1]], values[row], indices[row])


def _scatter(op: hist.ScatterOp, frame: _Frame, values: Array, indices: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        cumulative = frame[op.counts][row, :BINS].astype(np.uint64)
        if op.descending is None:
            starts = np.concatenate([np.zeros(1, np.uint64), cumulative[:-1]])
        else:
            starts = cumulative[-1] - cumulative
        digits = _byte(_keys(bits, op.element), op.byte_number)
        positions = np.empty(len(bits), np.uint64)
        for digit in np.unique(digits):
            members = np.flatnonzero(digits == digit)
            positions[members] = starts[digit] + np.arange(len(members), dtype=np.uint64)
        kept = np.flatnonzero(positions < len(bits))
        indices[row].view(np.int64)[:] = -1
        values[row, positions[kept]] = bits[kept]
        indices[row, positions[kept]] = kept if op.carry is None else frame[op.carry][row, kept]


_MEANINGS: dict[type[hist.TileOp], Callable[..., Any]] = {
    hist.HistogramOp: _histogram,
    hist.AddOp: _add,
    hist.CopyOp: _copy,
    hist.KthValueOp: _kth_value,
    hist.TopKOp: _topk,
    hist.ArgsortOp: _argsort,
    hist.FindBinOp: _find_bin,
    hist.PickOp: _pick,
    hist.CollectOp: _collect,
    hist.ScatterOp: _scatter,
}
