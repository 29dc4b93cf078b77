"""
The way from tile values to a target: the passes that prepare a module, and what every
`convert-hist-to-*` pass does around its own kernels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import ReturnOp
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
from tilehist.dialects.analysis.signatures import ATTRIBUTE
from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.dialects.analysis.verification import TARGET_ATTRIBUTE, lowered_for
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.hist_bufferize import HistBufferizePass
from tilehist.passes.buffers.hist_stream import HistStreamPass
from tilehist.passes.buffers.operands import Operands, OpLowering, Tile, place_in_memory
from tilehist.passes.builder import Buffer, Editor, Value
from tilehist.passes.floats.unit import FloatUnit
from tilehist.passes.hist.hist_choose import HistChoosePass
from tilehist.passes.hist.hist_expand import HistExpandPass
from tilehist.passes.hist.hist_fuse import HistFusePass
from tilehist.passes.hist.hist_legalize_map import HistLegalizeMapPass
from tilehist.passes.hist.hist_split_checks import HistSplitChecksPass
from tilehist.passes.hist.inline_tile_calls import InlineTileCallsPass
from tilehist.passes.hist.stock_passes import HistCanonicalizePass, HistCsePass
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Scratch


class Unsupported(Error):
    """A valid tile op that one target cannot lower."""

    def __init__(self, op: Operation, target: str, reason: str) -> None:
        super().__init__(f"target {target} cannot lower {op.name}: {reason}", op)
        self.op, self.target, self.reason = op, target, reason


@dataclass(frozen=True)
class TileLowering(ModulePass, ABC):
    """A pass from tile level to one target. A subclass lists its lowering for each op."""

    target: ClassVar[str]
    outlines_ops: ClassVar[bool] = True
    """
    Whether, in a function of several ops, each kind of op becomes a private function. That keeps
    the stack bounded and LLVM's time linear.
    """

    takes_stock_ops: ClassVar[bool] = True
    """Whether tile ops may stand in loops and among loads and stores, as on a CPU."""
    has_floats: ClassVar[bool] = True
    """Whether the target's low-level IR has arithmetic on floats."""
    counts_grids: ClassVar[bool] = True
    """Whether its `hist.count_ranges` of two sources is better than that op's expansion."""
    fused_ops: ClassVar[tuple[str, ...]] = ()
    """The fused ops that pay on this target, as `hist-choose` names them."""
    skips_unread: ClassVar[Sequence[type[hist.TileOp]]] = ()
    """The ops whose lowerings never touch a result that nothing reads, so that it needs no room."""
    on_values: ClassVar[Sequence[ModulePass]] = ()
    """Passes of the target's own, for while tiles are still values."""

    @property
    def floats(self) -> FloatUnit:
        return FloatUnit.NONE

    def preparation(self) -> list[ModulePass]:
        """The passes that come before this one. Each leaves alone what is below its level."""
        skipping = tuple(kind.short_name() for kind in self.skips_unread)
        return [
            InlineTileCallsPass(),
            HistSplitChecksPass(),
            HistCanonicalizePass(),
            *([HistChoosePass(self.fused_ops)] if self.fused_ops else []),
            *([expansion] if (expansion := self._expansion()).ops or expansion.grids else []),
            HistCsePass(),
            HistFusePass(),
            HistLegalizeMapPass(self.floats.value),
            *self.on_values,
            HistBufferizePass(not self.takes_stock_ops, skipping),
            HistStreamPass(),
        ]

    @abstractmethod
    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]: ...

    def refusal(self, source: BufferFunction) -> str | None:
        """Why this target cannot lower a function's tile ops, if it cannot."""
        if self.takes_stock_ops:
            return None
        for op in sorted(source.function.body.ops, key=lambda op: not op.regions):  # Loops first.
            if op.dialect_name() not in ("hist", "arith") and not isinstance(op, _AROUND_VIEWS):
                return f"it takes tile ops only in a straight line, not beside {op.name}"
        if source.signature is None:
            return f"it takes ops on views only with a {ATTRIBUTE}, as hist-bufferize writes it"
        return None

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        """The memory that `op` needs while it runs, beyond a bounded stack."""
        return ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        sources = self.accept(op)
        with builder.building(op):
            for source in sources:
                self.lower_function(source)
        if sources:
            op.attributes[TARGET_ATTRIBUTE] = StringAttr(self.target)

    def accept(self, module: ModuleOp) -> list[BufferFunction]:
        """The functions to convert, or a refusal. A module that is not prepared is so first."""
        if (earlier := lowered_for(module)) not in (None, self.target):
            raise Error(f"this IR is already lowered for {earlier}, not for {self.target}", module)
        if not self._is_prepared(module):
            for step in self.preparation():
                step.apply(Context(), module)
        sources = list(map(BufferFunction.of, buffer_functions(module)))
        for source in sources:
            for op in (op for op in source.ops if type(op) not in self.lowerings()):
                raise Unsupported(op, self.target, "it has no lowering for this op")
            for op in (op for op in source.ops if op.sums_floats and not self.has_floats):
                raise Unsupported(op, self.target, "it has no float addition; use integer weights")
            if (reason := self.refusal(source)) is not None:
                raise Unsupported(next(iter(source.ops), source.function), self.target, reason)
        return sources

    def _expansion(self) -> HistExpandPass:
        composites = (kind for kind in hist.TILE_OPS if kind.TIER is hist.Tier.COMPOSITE)
        ops = tuple(kind.short_name() for kind in composites if kind not in self.lowerings())
        return HistExpandPass(ops, grids=not self.counts_grids)

    def _is_prepared(self, module: ModuleOp) -> bool:
        expansion, legalize = self._expansion(), HistLegalizeMapPass(self.floats.value)
        return not tile_functions(module) and not any(
            isinstance(op, hist.DimOp)
            or legalize.changes(op)
            or expansion.changes(op)
            or (isinstance(op, hist.TileOp) and bool(op.results))
            for op in module.walk()
        )

    def lower_function(self, source: BufferFunction) -> None:
        """Replace each tile op by its code, in place. A target may add steps around this."""
        outlines = self.outlines_ops and len(source.ops) > 1
        with builder.editing(source.function) as editor:
            arena = Arena(source, editor)
            patterns: list[RewritePattern] = [
                _CallKernel(kind, kernel, self.scratch, outlines, source.shapes, editor, arena)
                for kind, kernel in self.lowerings().items()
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
        name = op.short_name()
        builder.call_outlined(name, identity, body, arguments, keep_constants=True)


def _operand_names(op: hist.TileOp) -> dict[SSAValue, str]:
    """What the op's definition calls each operand. The views that it writes are `dst`."""
    names: dict[SSAValue, str] = {}
    for field, values in (op.named_inputs() | {"dst": op.into}).items():
        for position, value in enumerate(values):
            names.setdefault(value, f"{field}{position or ''}")
    return names
