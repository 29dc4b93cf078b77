"""What each composite op is short for."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, TypeVar

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.common.types import constant_of, signless
from tilehist.dialects.hist import BINS, TileType
from tilehist.dialects.hist.maps import argument_type
from tilehist.runtime.elements import ELEMENTS, Element, Kind, unsigned

OpT = TypeVar("OpT", bound=Operation)

_Selection = hist.KthValueOp | hist.TopKOp | hist.ArgsortOp


def insert_before(op: Operation, step: OpT) -> OpT:
    for nested in step.walk():
        nested.location = op.location
    Rewriter.insert_op(step, InsertPoint.before(op))
    return step


class _Steps:
    """Builds the steps of radix select and radix sort, just before the op that they replace."""

    def __init__(self, op: _Selection) -> None:
        self.op = op
        self.lengths = op.lengths
        self.rows = hist.tile_type(op.src).valid[0]

    def add(self, step: OpT) -> OpT:
        return insert_before(self.op, step)

    def tile(self, element: Element, cols: int | None) -> TileType:
        return TileType.of(element, (self.rows, cols))

    def histogram(self, src: SSAValue, byte: int, prefix: SSAValue | None) -> SSAValue:
        cols = hist.tile_type(src).valid[1]
        counts = self.tile(unsigned(32 if cols is not None and cols < 1 << 32 else 64), BINS)
        unfiltered = prefix is None and byte < hist.element_of(src).top_byte
        parts = {"src": src, "byte": byte, "prefix": prefix, "lengths": self.lengths}
        return self.add(hist.HistogramOp.of(counts, unfiltered=unfiltered, **parts)).dst

    def cap_lengths(self) -> None:
        """Where k may exceed the columns, a longer length would bring padding into the sort."""
        if self.lengths is None or self.rows == 0:
            return
        column = TileType.of(unsigned(64), (hist.tile_type(self.lengths).valid[0], 1))
        kind = TileType.of(hist.element_of(self.lengths), column.valid)
        first = self.lengths
        if not hist.repeats(first, 1):
            first = self.add(hist.SliceOp.of(kind, src=first)).dst
        cols = self.add(hist.DimOp(self.op.src, 1)).size
        self.lengths = self.add(_capped(first, cols, column)).dst

    def radix_select(self, k: SSAValue, largest: bool) -> tuple[SSAValue, SSAValue]:
        """The k-th key, a byte at a time from the top, and its rank among its equals."""
        column = self.tile(unsigned(64), 1)
        prefix, rank = None, k
        for byte in reversed(range(self.op.element.size)):
            counts = self.histogram(self.op.src, byte, prefix)
            parts = {"counts": counts, "rank": rank, "prefix": prefix, "largest": largest}
            prefix, rank = self.add(hist.FindBinOp.of(column, column, **parts)).results
        assert prefix is not None
        return prefix, rank

    def radix_sort(
        self, values: SSAValue, indices: SSAValue | None, descending: bool
    ) -> hist.ScatterOp:
        """One stable scatter per byte, from the bottom up. Returns the last of them."""
        cols, wanted = hist.tile_type(values).valid[1], self.op.outputs[-1]
        types = self.tile(self.op.element, cols), self.tile(hist.element_of(wanted), cols)
        carries = self.op.is_read(wanted) if self.op.into else wanted.first_use is not None
        passes: list[hist.ScatterOp] = []
        for byte in range(self.op.element.size):
            counts = self.histogram(values, byte, None)
            carry = indices if carries else None
            parts = {"src": values, "counts": counts, "carry": carry, "lengths": self.lengths}
            passes.append(
                self.add(hist.ScatterOp.of(*types, byte=byte, descending=descending, **parts))
            )
            values, indices = passes[-1].results
        return passes[-1]


def _capped(lengths: SSAValue, cols: SSAValue, kind: TileType) -> hist.MapOp:
    element = hist.element_of(lengths)
    block = Block(arg_types=[signless(element), i64])
    length, most = block.args
    with ImplicitBuilder(block):
        if element.kind is Kind.SIGNED:
            length = arith.MaxSIOp(length, arith.ConstantOp(IntegerAttr(0, element.bits))).result
        wide = length if element.bits == 64 else arith.ExtUIOp(length, i64).result
        hist.YieldOp(arith.MinUIOp(wide, most).result)
    return hist.MapOp.of(kind, body=Region(block), srcs=[lengths, cols])


def _kth_value(op: hist.KthValueOp) -> Sequence[SSAValue]:
    steps = _Steps(op)
    key, nth = steps.radix_select(op.k, op.largest is not None)
    parts = {"src": op.src, "key": key, "nth": nth, "rank": op.k, "lengths": op.lengths}
    return [steps.add(hist.PickOp.of(op.values.type, **parts)).values]


def _topk(op: hist.TopKOp) -> Sequence[SSAValue]:
    steps = _Steps(op)
    largest = op.smallest is None
    key, ties = steps.radix_select(op.k, largest)
    parts = {"src": op.src, "key": key, "ties": ties, "k": op.k, "lengths": op.lengths}
    last = steps.add(hist.CollectOp.of(op.values.type, op.indices.type, largest=largest, **parts))
    if op.sorted is not None:
        k, cols = constant_of(op.k), hist.tile_type(op.src).valid[1]
        if k is None or cols is None or k > cols:
            steps.cap_lengths()
        last = steps.radix_sort(last.values, last.indices, descending=largest)
    return list(last.results)


def _argsort(op: hist.ArgsortOp) -> Sequence[SSAValue]:
    steps = _Steps(op)
    return [steps.radix_sort(op.src, None, op.descending is not None).indices]


def _count_ranges(op: hist.CountRangesOp) -> Sequence[SSAValue]:
    def positions(most: int | None) -> TileType:
        """The narrowest type that holds the number. It is signed, so that -1 is in no bin."""
        bits = next(n for n in (8, 16, 32) if n == 32 or (most is not None and most < 1 << (n - 1)))
        return TileType.of(ELEMENTS[f"si{bits}"], hist.tile_type(op.src).valid)

    sizes = [hist.tile_type(edges).valid[1] for _, edges in op.pairs]
    kind = positions(None if None in sizes else prod(size or 1 for size in sizes))
    slots = [
        insert_before(op, hist.SearchOp.of(kind, edges=edges, src=src, right=True)).dst
        for src, edges in op.pairs
    ]
    width = [insert_before(op, hist.DimOp(edges, 1)).size for _, edges in op.pairs[1:]]
    bins = insert_before(op, _bins_of(kind, [*slots, *width])).dst
    parts = {"bins": op.bins, "weights": op.weights, "onto": op.onto, "into": op.into}
    return insert_before(op, hist.BincountOp.of(*op.result_types, src=bins, **parts)).outputs


def _bins_of(kind: TileType, srcs: Sequence[SSAValue]) -> hist.MapOp:
    """Of one tile of slots; or of two, and the number of edges of the second."""
    block, bits = Block(arg_types=list(map(argument_type, srcs))), signless(kind.element)
    with ImplicitBuilder(block):
        minus_one = arith.ConstantOp(IntegerAttr(-1, bits))
        found = arith.AddiOp(block.args[0], minus_one)
        if len(srcs) > 1:
            # Where the first slot is 0, this is negative by itself.
            _, slot, width = block.args
            column = arith.AddiOp(slot, minus_one)
            found = arith.AddiOp(arith.MuliOp(found, arith.TruncIOp(width, bits)), column)
            found = arith.SelectOp(arith.CmpiOp(column, minus_one, "eq"), minus_one, found)
        hist.YieldOp(found.result)
    return hist.MapOp.of(kind, body=Region(block), srcs=srcs)


def _add(op: hist.AddOp) -> Sequence[SSAValue]:
    added = hist.MapOp.of_one_op(arith.AddiOp, op.lhs, op.rhs, *op.result_types, into=op.into)
    return insert_before(op, added).outputs


def _copy(op: hist.CopyOp) -> Sequence[SSAValue]:
    block = Block(arg_types=[signless(hist.element_of(op.src))])
    block.add_op(hist.YieldOp(block.args[0]))
    same = hist.MapOp.of(*op.result_types, body=Region(block), srcs=[op.src], into=op.into)
    return insert_before(op, same).outputs


EXPANSIONS: dict[type[hist.TileOp], Callable[[Any], Sequence[SSAValue]]] = {
    hist.KthValueOp: _kth_value,
    hist.TopKOp: _topk,
    hist.ArgsortOp: _argsort,
    hist.CountRangesOp: _count_ranges,
    hist.AddOp: _add,
    hist.CopyOp: _copy,
}
"""Each puts an op's steps before it, and returns the tiles that stand for its outputs."""
