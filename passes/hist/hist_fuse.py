from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.dialects.common.locations import fused_location
from tilehist.dialects.common.types import constant_of
from tilehist.dialects.hist.maps import argument_type
from tilehist.passes.hist.expansions import EXPANSIONS
from tilehist.passes.hist.requirements import keeping_requirements

PIECE = 1 << 15
"""A fused op makes at least so many elements at once, to pay for a kernel's start and end."""
_NOT_EQUAL = arith.CMPI_COMPARISON_OPERATIONS.index("ne")


def _readers(tile: SSAValue) -> set[Operation]:
    return {use.operation for use in tile.uses if not isinstance(use.operation, hist.DimOp)}


def _sets_own_size(op: hist.MapOp, axis: int) -> bool:
    """Whether every operand repeats along the axis, so that the result's type gives its size."""
    tiles = [src for src in op.srcs if isinstance(src.type, hist.TileType)]
    return not hist.repeats(op.dst, axis) and all(hist.repeats(src, axis) for src in tiles)


def _movable_map(tile: SSAValue) -> hist.MapOp | None:
    op = tile.owner
    if isinstance(op, hist.MapOp) and not (_sets_own_size(op, 0) or _sets_own_size(op, 1)):
        return op
    return None


class AddBesideMap(RewritePattern):
    """A `hist.add` next to a map becomes a map. Alone it stays, since chips have an op for it."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hist.AddOp, rewriter: PatternRewriter) -> None:
        neighbours = (op.lhs.owner, op.rhs.owner, *_readers(op.dst))
        if any(isinstance(neighbour, hist.MapOp) for neighbour in neighbours):
            rewriter.replace(op, [], EXPANSIONS[hist.AddOp](op))


class MergeMaps(RewritePattern):
    """A map whose result only another map reads, and does not repeat, joins that map's body."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hist.MapOp, rewriter: PatternRewriter) -> None:
        for src in op.srcs:
            if (producer := _movable_map(src)) is None or _readers(src) != {op}:
                continue
            if all(hist.repeats(op.dst, axis) for axis in (0, 1) if hist.repeats(src, axis)):
                rewriter.replace(op, _merged(producer, op))
                if src.first_use is None:
                    rewriter.erase(producer)
                return


def _merged(producer: hist.MapOp, consumer: hist.MapOp) -> hist.MapOp:
    others = (src for src in consumer.srcs if src is not producer.dst)
    srcs = list(dict.fromkeys([*producer.srcs, *others]))
    block = Block(arg_types=list(map(argument_type, srcs)))
    elements: dict[SSAValue, SSAValue] = dict(zip(srcs, block.args, strict=True))
    for op in (producer, consumer):
        copies = dict[SSAValue, SSAValue]()
        for argument, src in zip(op.body.block.args, op.srcs, strict=True):
            copies[argument] = elements[src]
            elements[src].name_hint = elements[src].name_hint or argument.name_hint
        for step in list(op.body.ops)[:-1]:
            block.add_op(copy := step.clone(copies))
            copies[step.results[0]] = _before_storing(copy) or copy.results[0]
        elements[op.dst] = copies[op.yielded]
    block.add_op(hist.YieldOp(elements[consumer.dst]))
    merged = hist.MapOp.of(consumer.dst.type, body=Region(block), srcs=srcs)
    merged.location = fused_location(consumer, producer)
    return merged


def _before_storing(op: Operation) -> SSAValue | None:
    """The float or the flag that this op gets back from its bits, if an op before it made those."""
    stored = op.operands[0].owner if op.operands else None
    is_float = isinstance(op, arith.BitcastOp) and isinstance(stored, arith.BitcastOp)
    is_test = isinstance(op, arith.CmpiOp) and op.predicate.value.data == _NOT_EQUAL
    is_flag = is_test and isinstance(stored, arith.ExtUIOp) and constant_of(op.operands[1]) == 0
    if isinstance(stored, Operation) and (is_float or is_flag):
        return stored.operands[0] if stored.operands[0].type == op.results[0].type else None
    return None


class SliceBeforeMap(RewritePattern):
    """Where only slices of a map are read, the map is made of slices, so that it can merge."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hist.SliceOp, rewriter: PatternRewriter) -> None:
        producer = _movable_map(op.src)
        if producer is None or not all(isinstance(r, hist.SliceOp) for r in _readers(op.src)):
            return
        # Each slice computes its elements anew, which soon costs more than storing them once.
        if len(_readers(op.src)) > 2 or any(
            isinstance(src.owner, hist.MapOp) for src in producer.srcs
        ):
            return
        if any(hist.repeats(op.src, axis) and not hist.repeats(op.dst, axis) for axis in (0, 1)):
            return
        srcs = [self._slice_of(src, op, rewriter) for src in producer.srcs]
        rewriter.replace(op, producer.with_parts(op.dst.type, srcs=srcs))
        if producer.dst.first_use is None:
            rewriter.erase(producer)

    def _slice_of(self, src: SSAValue, like: hist.SliceOp, rewriter: PatternRewriter) -> SSAValue:
        if not isinstance(src.type, hist.TileType):
            return src
        (rows, cols), whole = hist.tile_type(like.dst).valid, dict[str, None]()
        if hist.repeats(src, 0):
            rows, whole = 1, whole | {"row": None, "rows": None}
        if hist.repeats(src, 1):
            cols, whole = 1, whole | {"col": None, "cols": None}
        kind = hist.TileType.of(src.type.element, (rows, cols))
        return rewriter.insert(like.with_parts(kind, src=src, **whole)).dst


def reader_of_pieces(op: Operation) -> hist.TileOp | None:
    """The one op that reads this one's elements, if it could take them a piece at a time."""
    if not isinstance(op, hist.ElementwiseOp) or not op.results or hist.repeats(op.results[0], 1):
        return None
    (tile,) = op.results
    reader, *others = _readers(tile) or [None]
    if others or not isinstance(reader, hist.TileOp):
        return None
    if isinstance(op, hist.MapOp) and _sets_own_size(op, 1):
        return None
    if any(read is tile and not role.is_cut for read, role in reader.tiles_in()):
        return None
    if isinstance(reader, hist.ElementwiseOp):
        is_broadcast = hist.repeats(tile, 0) and not hist.repeats(reader.outputs[0], 0)
        return reader if reader.fused and reader_of_pieces(reader) and not is_broadcast else None
    return reader if reader.takes_pieces else None


def _is_small(tile: SSAValue) -> bool:
    rows, cols = hist.tile_type(tile).valid
    return rows is not None and cols is not None and rows * cols <= PIECE


@dataclass(frozen=True)
class HistFusePass(ModulePass):
    """
    Merges each chain of element-wise ops into one `hist.map`, so that it is one loop.

    A large element-wise op is then marked `fused`, for `hist-stream`, if its one reader can take a
    row in pieces, as a count or a reduction can, or is itself `fused`.
    """

    name = "hist-fuse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        patterns = GreedyRewritePatternApplier([AddBesideMap(), MergeMaps(), SliceBeforeMap()])
        with keeping_requirements(op):
            for function in tile_functions(op):
                PatternRewriteWalker(patterns).rewrite_region(function.body)
                for step in reversed(function.body.ops):
                    if isinstance(step, hist.ElementwiseOp) and not _is_small(step.results[0]):
                        step.fused = UnitAttr() if reader_of_pieces(step) else None
