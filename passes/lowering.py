"""
What every `convert-hist-to-*` pass does around its own kernels: take the module to buffer level,
replace each tile op by what the target's kernel builds for it, and either finish or fail.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
)

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction, buffer_functions
from tilehist.dialects.analysis.signatures import ATTRIBUTE, signature_of
from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.dialects.analysis.verification import TARGET_ATTRIBUTE, lowered_for
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.hist_bufferize import HistBufferizePass
from tilehist.passes.buffers.hist_stream import can_stream, stream_fused_maps
from tilehist.passes.buffers.operands import Operands, Tile, place_in_memory
from tilehist.passes.buffers.placement import place_results
from tilehist.passes.builder import Buffer, Editor, Value
from tilehist.passes.hist.expand_hist_select import Expandable, ExpandHistSelectPass
from tilehist.passes.hist.hist_fuse import HistFusePass
from tilehist.passes.hist.inline_tile_calls import InlineTileCallsPass, tile_calls
from tilehist.passes.hist.stock_passes import CanonicalizeTiles, CseTiles
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Scratch

OpLowering = Callable[[Any, Operands], None]
"""Emits the code for one op, whose class is the first argument's type."""


class Unsupported(Error):
    """A valid tile op that one target cannot lower."""

    def __init__(self, op: hist.TileOp, target: str, reason: str) -> None:
        super().__init__(f"target {target} cannot lower {op.name}: {reason}", op)
        self.op, self.target, self.reason = op, target, reason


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

    takes_stock_ops: ClassVar[bool] = True
    """Whether tile ops may stand in loops and among loads and stores, as on a CPU."""

    @abstractmethod
    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]: ...

    def lowerings_for(self, source: BufferFunction) -> Mapping[type[hist.TileOp], OpLowering]:
        """The same ops' lowerings, where those depend on the function around them."""
        return self.lowerings()

    def lowers(self, kind: type[hist.TileOp]) -> bool:
        """Whether the target takes this kind of op, at least in some forms."""
        return kind in self.lowerings() or (self.expands_select and issubclass(kind, Expandable))

    def refusal(self, op: hist.TileOp) -> str | None:
        """Why this target cannot lower `op`, if it cannot."""
        return None if self.lowers(type(op)) else "it has no lowering for this op"

    def check_supported(self, ops: Iterable[hist.TileOp]) -> None:
        for op in ops:
            if (reason := self.refusal(op)) is not None:
                raise Unsupported(op, self.target, reason)

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        """The memory that `op` needs while it runs, beyond a bounded stack."""
        return ()

    def preparation(self, module: ModuleOp) -> Sequence[ModulePass]:
        """The passes that take the module, from any level above, to views of buffers."""
        inline = [InlineTileCallsPass()] if tile_calls(module) else []
        expand = [ExpandHistSelectPass()] if self.expands_select else []
        if tile_functions(module):
            optimize = [CanonicalizeTiles(), *expand, CseTiles(), HistFusePass()]
            return [*inline, *optimize, HistBufferizePass()]
        ops = [op for op in module.walk() if isinstance(op, hist.TileOp)]
        if expand and any(isinstance(op, Expandable) for op in ops):
            return [*expand, HistBufferizePass()]
        return [HistBufferizePass()] if any(op.results and not can_stream(op) for op in ops) else []

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (earlier := lowered_for(op)) not in (None, self.target):
            raise Error(f"this IR is already lowered for {earlier}, not for {self.target}", op)
        for step in self.preparation(op):
            step.apply(ctx, op)
        functions = buffer_functions(op)
        with builder.building(op):
            for function in functions:
                self._finish_bufferizing(function)
                source = BufferFunction.of(function)
                self.check_supported(source.ops)
                self.lower_function(source)
        if functions:
            op.attributes[TARGET_ATTRIBUTE] = StringAttr(self.target)

    def _finish_bufferizing(self, function: FuncOp) -> None:
        """Settle the fused maps: they stream where the target can, and are otherwise stored."""
        if not self.takes_stock_ops:
            self._check_straight_line(function)
        if any(
            isinstance(op, hist.DimOp) or (isinstance(op, hist.TileOp) and op.results)
            for op in function.walk()
        ):
            place_results(function, lambda op: self.takes_stock_ops and can_stream(op))
            stream_fused_maps(function)

    def _check_straight_line(self, function: FuncOp) -> None:
        for op in sorted(function.body.ops, key=lambda op: not op.regions):  # Name a loop first.
            if op.dialect_name() not in ("hist", "arith") and not isinstance(op, _AROUND_VIEWS):
                message = f"target {self.target} takes tile ops only in a straight line"
                raise Error(f"{message}, not beside {op.name}; the other targets do", op)
        if signature_of(function) is None:
            message = f"target {self.target} takes tile ops on views only with a {ATTRIBUTE}"
            raise Error(f"{message}, as hist-bufferize writes it", function)

    def lower_function(self, source: BufferFunction) -> None:
        """Replace each tile op by its code, in place. A target may add steps around this."""
        outlines = self.outlines_ops and len(source.ops) > 1
        with builder.editing(source.function) as editor:
            arena = Arena(source, editor)
            patterns: list[RewritePattern] = [
                _CallKernel(kind, kernel, self.scratch, outlines, source.shapes, editor, arena)
                for kind, kernel in self.lowerings_for(source).items()
            ]
            applier = GreedyRewritePatternApplier(patterns, dce_enabled=False)
            PatternRewriteWalker(applier, apply_recursively=False).rewrite_region(
                source.function.body
            )
            arena.finish()


_AROUND_VIEWS = (memref.ViewOp, ReturnOp)


@dataclass
class _CallKernel(RewritePattern):
    """Replaces one kind of tile op on views by the code that its kernel builds."""

    kind: type[hist.TileOp]
    kernel: OpLowering
    scratch: Callable[[hist.TileOp, Shapes], Sequence[Scratch]]
    outlines: bool
    shapes: Shapes
    editor: Editor
    arena: Arena

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, self.kind):
            return
        scratch = tuple(self.arena.borrow(piece, op) for piece in self.scratch(op, self.shapes))
        unread = next((tile for tile in op.outputs if not op.is_read(tile)), None)
        with self.editor.before(op):
            places = {value: place_in_memory(value) for value in op.operands}
            (self._call if self.outlines else self.kernel)(op, Operands(places, scratch, unread))
        for buffer in scratch:
            self.arena.release(buffer, op)
        rewriter.erase(op)

    def _call(self, op: hist.TileOp, operands: Operands) -> None:
        distinct = list(operands.places)
        identity = (
            op if op.regions else op.name,
            frozenset(op.properties.items()),
            tuple((distinct.index(value), value.type) for value in op.operands),
        )

        def body(places: dict[str, Tile | Value], scratch: tuple[Buffer, ...]) -> None:
            own = dict(zip(distinct, places.values(), strict=True))
            self.kernel(op, replace(operands, places=own, scratch=scratch))

        names = _operand_names(op)
        arguments = ({names[v]: place for v, place in operands.places.items()}, operands.scratch)
        name = op.name.removeprefix("hist.")
        builder.call_outlined(name, identity, body, arguments, keep_constants=True)


def _operand_names(op: hist.TileOp) -> dict[SSAValue, str]:
    """What the op's definition calls each operand. The views that it writes are `dst`."""
    names: dict[SSAValue, str] = {}
    for field, _ in op.get_irdl_definition().operands:
        found: SSAValue | Sequence[SSAValue] = getattr(op, field) or ()
        for position, value in enumerate(found if isinstance(found, Sequence) else [found]):
            names.setdefault(value, f"{'dst' if field == 'into' else field}{position or ''}")
    return names
