"""The k-th value and unsorted top-k: radix select, then one pass that picks out the elements."""

from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS, INDEX_ELEMENT
from tilehist.passes.ascend import registers as reg
from tilehist.passes.ascend.compaction import Positions
from tilehist.passes.ascend.core import (
    Core,
    Filler,
    copy_out,
    get_value,
    in_pieces,
    piece_for,
    reading_results,
)
from tilehist.passes.ascend.counting import Counter, Digit
from tilehist.passes.ascend.rows import Row, Rows
from tilehist.passes.builder import (
    I8,
    INDEX,
    Constant,
    Value,
    Var,
    loop,
    minimum,
    when,
    where,
)
from tilehist.runtime.elements import Element, Kind, unsigned

_SLOT_BYTES = 64 << 10
_LARGEST_PIECE = 1 << 15
"""Pieces are powers of two, and a position within one fits a signed 16-bit lane."""
_RESULT_PIECE = 1024


@dataclass(frozen=True, eq=False)
class _Threshold:
    """The k-th key of a row, how many elements have it, and how many of those are among the k."""

    key: tuple[Value, ...]
    """Its bytes, the lowest first."""
    equal: Value
    ties: Value


class _RadixSelect:
    def __init__(self, core: Core, op: hist.KthValueOp | hist.TopKOp, largest: bool) -> None:
        self._element, self._largest = op.element, largest
        piece = min(_SLOT_BYTES // op.element.size, _LARGEST_PIECE)
        self.rows = Rows(core, op.src, op.lengths, piece)
        cols = core.operands[op.src].valid_cols.known
        total = unsigned(32 if cols is not None and cols < 1 << 32 else 64)
        self._counter, self._totals = Counter(core, total), core.buffer(total.bits, BINS, "totals")

    def threshold(self, row: Row, k: Value) -> _Threshold:
        """Find the key a byte at a time from the top. `k` is from 1 to the row's length."""
        rank = row.length - k + 1 if self._largest else k
        key: tuple[Value, ...] = ()
        equal = row.length
        for byte in reversed(range(self._element.size)):
            self._counter.count(row, Digit(self._element, byte, key), self._totals)
            with reading_results():
                bin, below, through = self._find_bin(rank, equal)
            equal = (through - below).named("equal")
            key, rank = (bin.to(I8).named("key"), *key), (rank - below).named("rank")
        return _Threshold(key, equal, equal - rank + 1 if self._largest else rank)

    def _find_bin(self, rank: Value, counted: Value) -> tuple[Value, Value, Value]:
        """By bisection: the first bin whose total reaches `rank`, the total before, and its own."""
        bin, below, through = Var(0, "bin"), Var(0, "below"), Var(counted, "through")
        with loop(0, 8, name="halving") as halving:
            beyond = (bin + (Constant(BINS // 2, INDEX) >> halving)).named("beyond")
            total = get_value(self._totals, beyond - 1).to(INDEX).named("total")
            short = (total < rank).named("falls_short")
            bin.set(where(short, beyond, bin))
            below.set(where(short, total, below))
            through.set(where(short, through, total))
        return bin.get(), below.get(), through.get()


def kth_value(op: hist.KthValueOp, core: Core) -> None:
    element, values = op.element, core.operands[op.values]
    select = _RadixSelect(core, op, op.largest is not None)
    positions = Positions(core, element, select.rows.piece)
    results = core.channel(Pipe.V, Pipe.MTE3, 256 // element.size, value=element)
    for row in select.rows:
        bits = Var(Constant(0, signless(element)), "bits")
        with when(row.length > 0):
            threshold = select.threshold(row, minimum(core.operands.number(op.k), row.length))
            key = _number(threshold.key, element)
            bits.set(_bits_of_key(key, element))
            if element.kind is Kind.FLOAT:
                # Only zeros and NaNs share a key, and have to be looked up to keep their bits.
                with when((key == element.sign_bit) | (key == element.all_ones)):
                    bits.set(row.elements[_column_of_last_tie(row, threshold, positions)])
        with results.turn() as (value,):
            reg.fill(value, bits.get(), 1)
            results.pass_on()
            copy_out(values.row(row.number), value, 1)


def _number(key: tuple[Value, ...], element: Element) -> Value:
    number = Constant(0, signless(element))
    for position, byte in enumerate(key):
        number = number | byte.to(signless(element)) << 8 * position
    return number.named("key")


def _bits_of_key(key: Value, element: Element) -> Value:
    if element.kind is Kind.UNSIGNED:
        return key
    if element.kind is Kind.SIGNED:
        return key ^ element.sign_bit
    return where(key < element.sign_bit, ~key, key ^ element.sign_bit)


def _column_of_last_tie(row: Row, threshold: _Threshold, positions: Positions) -> Value:
    ties, column = Var(threshold.ties, "ties"), Var(0, "column")
    with row.pieces(only_while=lambda: ties > 0) as piece:
        column.set(piece.start + positions.end_of_ties(piece, threshold.key, ties) - 1)
    return column.get()


def topk(op: hist.TopKOp, core: Core) -> None:
    values, indices = core.operands[op.values], core.operands[op.indices]
    k, largest = core.operands.number(op.k), op.smallest is None
    select = _RadixSelect(core, op, largest)
    positions = Positions(core, op.element, select.rows.piece)
    results = core.channel(
        Pipe.V, Pipe.MTE3, piece_for(k, _RESULT_PIECE), values=op.element, indices=INDEX_ELEMENT
    )
    unused = []
    if op.lengths is not None:
        unused = [
            (values, Filler(core, op.element, 0, "no_values")),
            (indices, Filler(core, INDEX_ELEMENT, -1, "no_indices")),
        ]
    for row in select.rows:
        wanted = k if op.lengths is None else minimum(k, row.length).named("wanted")
        with when(wanted > 0):
            threshold = select.threshold(row, wanted)
            ties, found = Var(threshold.ties, "ties"), Var(0, "found")
            crowded = (threshold.ties < threshold.equal).named("crowded")
            with row.pieces(only_while=lambda found=found, wanted=wanted: found < wanted) as piece:
                # Where every equal key is among the k, as on distinct data, ties need no pass.
                end = Var(where(ties > 0, piece.count, 0), "end_of_ties")
                with when(crowded & (ties > 0)):
                    end.set(positions.end_of_ties(piece, threshold.key, ties))
                chosen = positions.choose(piece, threshold.key, end.get(), largest)
                with in_pieces(0, chosen, results.count, "first") as (first, count):
                    with results.turn() as (new_values, new_indices):
                        positions.fetch(new_values, new_indices, piece, first, count)
                        results.pass_on()
                        column = (found + first).named("column")
                        copy_out(values.row(row.number) + column, new_values, count)
                        copy_out(indices.row(row.number) + column, new_indices, count)
                found += chosen
        for tile, filler in unused:
            filler.fill(tile.row(row.number), wanted, k)
