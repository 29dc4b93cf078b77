"""The patterns that stock `canonicalize` applies to tile ops."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tilehist.dialects.common.types import constant_of
from tilehist.dialects.hist.base import TileOp
from tilehist.dialects.hist.clauses import Part
from tilehist.dialects.hist.counts import CopyOp, HistogramOp
from tilehist.dialects.hist.maps import MapOp
from tilehist.dialects.hist.moves import ConcatOp, SliceOp
from tilehist.dialects.hist.selection import TopKOp
from tilehist.dialects.hist.tile import tile_type
from tilehist.dialects.hist.view import ViewOp


def _change(op: TileOp, rewriter: PatternRewriter, **parts: Part) -> None:
    rewriter.replace(op, op.with_parts(*op.result_types, **parts))


def _copied(op: TileOp) -> SSAValue | None:
    """The operand whose elements the op would only repeat, if their types are equal."""
    if isinstance(op, CopyOp) or (isinstance(op, ConcatOp) and len(op.srcs) == 1):
        return op.operands[0]
    if isinstance(op, SliceOp) and len(op.operands) == 1:
        return op.src
    if isinstance(op, MapOp) and len(op.srcs) == 1 and op.yielded in op.body.block.args:
        return op.srcs[0]
    return None


class DropNeedlessCopy(RewritePattern):
    """A copy, a whole slice, a join of one tile or a map that changes nothing is its operand."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TileOp, rewriter: PatternRewriter) -> None:
        src = _copied(op)
        # A view may change later, and only a copy of a histogram has its padding specified.
        if src is None or op.into or isinstance(src.owner, ViewOp) or _has_padding(src):
            return
        if src.type == op.results[0].type and not tile_type(src).has_valid_region:
            rewriter.replace(op, [], [src])


def _has_padding(tile: SSAValue) -> bool:
    op = tile.owner
    return isinstance(op, HistogramOp) and (op.has_spare_valid or tile_type(tile).has_valid_region)


class DropNeedlessPad(RewritePattern):
    """A result that is nothing but counts has nothing to pad."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: HistogramOp, rewriter: PatternRewriter) -> None:
        if op.pad is not None and not op.into and not _has_padding(op.dst):
            _change(op, rewriter, pad=None)


class DropTopByteFilter(RewritePattern):
    """The top byte has no bytes above it to be filtered by."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: HistogramOp, rewriter: PatternRewriter) -> None:
        if op.bytes_above == 0 and (op.idx or op.prefix or op.unfiltered):
            _change(op, rewriter, idx=None, prefix=None, unfiltered=None)


class DropSortOfOne(RewritePattern):
    """One element is sorted already."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TopKOp, rewriter: PatternRewriter) -> None:
        if op.sorted is not None and constant_of(op.k) == 1:
            _change(op, rewriter, sorted=None)


class FoldConstantIndexIntoMap(RewritePattern):
    """A constant index that a map takes becomes a constant of its body."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MapOp, rewriter: PatternRewriter) -> None:
        for position, src in enumerate(op.srcs):
            if (number := constant_of(src)) is not None:
                others = [*op.srcs[:position], *op.srcs[position + 1 :]]
                folded = op.with_parts(*op.result_types, srcs=others)
                block = folded.body.block
                constant = arith.ConstantOp(IntegerAttr(number, 64))
                assert block.first_op is not None
                block.insert_op_before(constant, block.first_op)
                block.args[position].replace_all_uses_with(constant.result)
                block.erase_arg(block.args[position])
                rewriter.replace(op, folded)
                return


PATTERNS = (
    DropNeedlessCopy(),
    DropNeedlessPad(),
    DropTopByteFilter(),
    DropSortOfOne(),
    FoldConstantIndexIntoMap(),
)
