"""
What every `convert-hist-to-*` pass does around its own code: give each tile a buffer, call the
target's lowering for each op, and either finish or fail.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from tilehist.dialects import hist
from tilehist.dialects.analysis.signatures import attach_signature, parameter_types
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, is_tile_function
from tilehist.dialects.analysis.verification import TARGET_ATTRIBUTE, lowered_for
from tilehist.dialects.common.types import integer
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder
from tilehist.passes.builder import I8, Buffer, Value, ceil_div, index
from tilehist.passes.hist.expand_hist_select import Expandable, ExpandHistSelectPass
from tilehist.passes.hist.inline_tile_calls import InlineTileCallsPass
from tilehist.passes.tiles import Operands, Tile
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import SCRATCH_ALIGNMENT, Scratch, Size, TilePort

OpLowering = Callable[[Any, Operands], None]
"""Emits the code for one op, whose class is the first argument's type."""


class Unsupported(Error):
    """A valid tile op that one target cannot lower."""

    def __init__(self, op: hist.TileOp, target: str, reason: str) -> None:
        super().__init__(f"target {target} cannot lower {op.name}: {reason}", op)
        self.op, self.target = op, target


@dataclass(frozen=True)
class TileLowering(ModulePass, ABC):
    """A pass from tile level to one target. A subclass lists its lowering for each op."""

    target: ClassVar[str]
    expands_select: ClassVar[bool] = False
    """Whether top-k and its kin are first expanded into histograms and small steps."""
    outlines_ops: ClassVar[bool] = True
    """
    Whether, in a function of several ops, each kind of op becomes a private function. That keeps
    the stack bounded and LLVM's time linear.
    """

    @abstractmethod
    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]: ...

    def lowers(self, kind: type[hist.TileOp]) -> bool:
        """Whether the target takes this kind of op, at least in some forms."""
        return kind in self.lowerings() or (self.expands_select and issubclass(kind, Expandable))

    def refusal(self, op: hist.TileOp) -> str | None:
        """Why this target cannot lower `op`, if it cannot."""
        return None if self.lowers(type(op)) else "it has no lowering for this op"

    def check_supported(self, function: TileFunction) -> None:
        for op in function.ops:
            if (reason := self.refusal(op)) is not None:
                raise Unsupported(op, self.target, reason)

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        """The memory that `op` needs while it runs, beyond a bounded stack."""
        return ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (earlier := lowered_for(op)) not in (None, self.target):
            raise Error(f"this IR is already lowered for {earlier}, not for {self.target}", op)
        InlineTileCallsPass().apply(ctx, op)
        if self.expands_select:
            ExpandHistSelectPass().apply(ctx, op)
        sources = [f for f in op.ops if isinstance(f, FuncOp) and is_tile_function(f)]
        for source in sources:
            self.check_supported(analyze(_give_results_own_buffers(source)))
        with builder.building(op):
            for source in sources:
                with builder.located_at(source):
                    lowered = self.lower_function(analyze(source))
                lowered.sym_visibility = source.sym_visibility
                op.body.block.insert_op_before(lowered, source)
                op.body.block.erase_op(source)
        for leftover in op.walk():
            if isinstance(leftover, hist.TileOp):
                raise Error(f"{leftover.name} must stand directly in a function of tiles", leftover)
        if sources:
            op.attributes[TARGET_ATTRIBUTE] = StringAttr(self.target)

    def lower_function(self, source: TileFunction) -> FuncOp:
        name, types = source.function.sym_name.data, parameter_types(source.signature)
        with builder.function(name, types) as lowered:
            memory = Memory(source, lowered)
            for op in source.ops:
                with builder.located_at(op):
                    operands = memory.operands_of(op, self.scratch(op, source.shapes))
                    if self.outlines_ops and len(source.ops) > 1:
                        self._call_lowering(op, operands)
                    else:
                        self.lowerings()[type(op)](op, operands)
            builder.give_back()
        attach_signature(lowered, replace(source.signature, scratch=tuple(memory.pieces)))
        return lowered

    def _call_lowering(self, op: hist.TileOp, operands: Operands) -> None:
        values = [*op.operands, *op.results]
        distinct = list(operands.places)
        identity = (
            op.name,
            frozenset(op.properties.items()),
            tuple((distinct.index(value), value.type) for value in values),
        )

        def body(places: tuple[Tile | Value, ...], scratch: tuple[Buffer, ...]) -> None:
            self.lowerings()[type(op)](
                op, Operands(dict(zip(distinct, places, strict=True)), scratch)
            )

        arguments = (tuple(operands.places.values()), operands.scratch)
        name = op.name.removeprefix("hist.")
        builder.call_outlined(name, identity, body, arguments, keep_constants=True)


class Memory:
    """Gives every tile of a function a place: a parameter, or a piece of the scratch buffer."""

    def __init__(self, source: TileFunction, lowered: FuncOp) -> None:
        self.pieces: list[Scratch] = []
        self._source = source
        self._entry = lowered.body.block
        self._sizes: dict[str, Value] = {}
        self._scratch_end = index(0)
        self._free: dict[Scratch, list[Buffer]] = defaultdict(list)
        self._borrowed: dict[SSAValue, Scratch] = {}
        self._expiring: list[tuple[Scratch, Buffer]] = []
        self._last_user = {value: op for op in source.ops for value in (*op.results, *op.operands)}

        buffers: list[Buffer] = []
        for parameter, argument in zip(source.signature.parameters, lowered.args, strict=True):
            if isinstance(parameter, TilePort):
                argument.name_hint = parameter.name
                buffers.append(Buffer(argument))
            else:
                self._sizes[parameter] = Value(argument).named(parameter.replace(".", "_"))
        arguments = [
            value for value in source.function.args if isinstance(value.type, hist.TileType)
        ]
        self._buffers = dict(zip([*arguments, *source.returned], buffers, strict=True))

    def size(self, size: Size) -> Value:
        return index(size) if isinstance(size, int) else self._sizes[size]

    def operands_of(self, op: hist.TileOp, scratch: Sequence[Scratch]) -> Operands:
        """Place the next op's results and scratch, reusing what earlier ops are done with."""
        for piece, buffer in self._expiring:
            self._free[piece].append(buffer)
        for value in op.results:
            if value not in self._buffers:
                shape = self._source.shapes[value]
                piece = Scratch(hist.element_of(value).size, (shape.rows, shape.cols))
                self._buffers[value] = self._borrow(piece)
                self._borrowed[value] = piece
        self._expiring = [(piece, self._borrow(piece)) for piece in scratch]
        places = {value: self._place(value) for value in (*op.operands, *op.results)}
        operands = Operands(places, tuple(buffer for _, buffer in self._expiring))
        for value in places:
            if value in self._borrowed and self._last_user[value] is op:
                self._expiring.append((self._borrowed[value], self._buffers[value]))
        return operands

    def _place(self, value: SSAValue) -> Tile | Value:
        if not isinstance(value.type, hist.TileType):
            return self.size(self._source.shapes.number(value))
        sizes = map(self.size, self._source.shapes[value].sizes)
        return Tile(value.type.element, self._buffers[value], *sizes)

    def _borrow(self, piece: Scratch) -> Buffer:
        if self._free[piece]:
            return self._free[piece].pop()
        if not self.pieces:
            kind = MemRefType(I8, [DYNAMIC_INDEX])
            self._entry.insert_arg(kind, len(self._entry.args)).name_hint = "scratch"
        self.pieces.append(piece)
        factors = map(self.size, piece.factors)
        items = prod(factors, start=index(1)) // piece.divisor + piece.extra
        start = self._scratch_end
        blocks = ceil_div(items * piece.item_bytes, SCRATCH_ALIGNMENT)
        self._scratch_end = start + blocks * SCRATCH_ALIGNMENT
        arena = Buffer(self._entry.args[-1])
        return builder.view(arena, start, items, integer(8 * piece.item_bytes))


def _give_results_own_buffers(function: FuncOp) -> FuncOp:
    """Rewrite `function` so that each returned tile is written once, and no tile is read unset."""
    block = function.body.block
    terminator = block.last_op
    assert isinstance(terminator, ReturnOp)
    for op in block.ops:
        if (
            isinstance(op, hist.HistogramOp)
            and op.padding is None
            and _is_read_whole(op, terminator)
        ):
            op.pad = hist.PadAttr(hist.Pad.ZERO)
    seen: set[SSAValue] = set()
    for position, value in enumerate(terminator.operands):
        if isinstance(value.owner, hist.TileOp):
            if value not in seen:
                seen.add(value)
                continue
            again = value.owner.clone()
            terminator.operands[position] = again.results[value.owner.results.index(value)]
        else:
            again = hist.CopyOp.of(value.type, src=value)
            again.location = terminator.location
            terminator.operands[position] = again.dst
        block.insert_op_before(again, terminator)
    return function


def _is_read_whole(op: hist.HistogramOp, terminator: ReturnOp) -> bool:
    """Whether another op may read more of the result than the counts."""
    if all(use.operation is terminator for use in op.dst.uses):
        return False
    valid_rows, valid_cols = hist.tile_type(op.dst).valid
    exact_rows = valid_rows in (None, hist.tile_type(op.src).valid[0])
    return not (exact_rows and valid_cols in (None, hist.BINS))
