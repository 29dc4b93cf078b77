from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tilehist.dialects import hist
from tilehist.passes.hist.expansions import EXPANSIONS, insert_before
from tilehist.runtime.errors import Error

_COMPOSITES = {kind.short_name(): kind for kind in EXPANSIONS}


@dataclass(frozen=True)
class HistExpandPass(ModulePass):
    """
    Replaces composite ops by their expansions.

    `ops` names them, as in `ops=topk,add`; by default, all are expanded. A target's pipeline names
    those that the target has no kernel for. `grids=true` adds the `hist.count_ranges` that have two
    sources.
    """

    name = "hist-expand"

    ops: tuple[str, ...] = tuple(_COMPOSITES)
    grids: bool = False

    def changes(self, op: Operation) -> bool:
        is_grid = isinstance(op, hist.CountRangesOp) and op.src2 is not None
        is_named = isinstance(op, hist.TileOp) and op.short_name() in self.ops
        return is_named or (self.grids and is_grid)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for name in (name for name in self.ops if name not in _COMPOSITES):
            raise Error(f"{name!r} is no composite op; choose among: {', '.join(_COMPOSITES)}")
        for composite in list(filter(self.changes, op.walk())):
            assert isinstance(composite, hist.TileOp)
            expand(composite)


@dataclass(frozen=True)
class ExpandHistSelectPass(HistExpandPass):
    """`hist-expand` for the ops that become radix select and radix sort."""

    name = "expand-hist-select"

    ops: tuple[str, ...] = ("kth_value", "topk", "argsort")


def expand(op: hist.TileOp) -> None:
    for old, new in zip(op.outputs, EXPANSIONS[type(op)](op), strict=True):
        if op.results:
            old.replace_all_uses_with(Rewriter.replace_value_with_new_type(new, old.type))
        elif op.is_read(old) and new is not old:
            insert_before(op, hist.CopyOp.of(src=new, into=[old]))
    Rewriter.erase_op(op)
