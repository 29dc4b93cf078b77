"""The pass `hist-choose`."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.transforms.dead_code_elimination import region_dce

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.dialects.hist import TileType
from tilehist.passes.hist.column_forms import COLUMN_FORMS, ColumnForm, transposed_type
from tilehist.passes.hist.expansions import insert_before
from tilehist.passes.hist.requirements import keeping_requirements
from tilehist.runtime.errors import Error

_FUSED = tuple(
    form.kind.short_name() for form in COLUMN_FORMS.values() if form.kind.TIER is hist.Tier.FUSED
)
_TAKES_SCRATCH = "tilehist.takes_scratch"


@dataclass(frozen=True)
class HistChoosePass(ModulePass):
    """
    Removes a `hist.transpose` if all that read it can work down columns instead.

    Histograms and selections then become fused ops. Maps, slices and reductions swap their axes,
    and a second transpose cancels. Only their small results are transposed back.

    `ops` names the fused ops that may be made, as in `ops=column_kth`; by default, all. A target's
    pipeline names those that pay on it. A function that loses a transpose is marked
    `tilehist.takes_scratch`, so that its parameters are the same whatever is chosen.
    """

    name = "hist-choose"

    ops: tuple[str, ...] = _FUSED

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for name in (name for name in self.ops if name not in _FUSED):
            raise Error(f"{name!r} is no fused op; choose among: {', '.join(_FUSED)}")
        plans = {function: self._plan(function) for function in tile_functions(op)}
        if not any(plans.values()):
            return
        with keeping_requirements(op):
            for function, plan in plans.items():
                if plan:
                    _Rewrite(plan).run(function)
                    function.attributes[_TAKES_SCRATCH] = UnitAttr()

    def _plan(self, function: FuncOp) -> set[Operation]:
        """The transposes that can go, and the ops that turn for that. Drops ops until all agree."""
        ops = [op for op in _live_ops(function) if self._can_turn(op)]
        plan = set(ops)
        while dropped := [op for op in ops if op in plan and not _pays(op, plan)]:
            plan.difference_update(dropped)
        return plan

    def _can_turn(self, op: Operation) -> bool:
        if isinstance(op, hist.TransposeOp):
            # Whether an axis is repeated depends on the types, so those must say the same.
            return hist.tile_type(op.src).valid == transposed_type(op.dst).valid
        if isinstance(op, hist.DimOp):
            return op.stored is None
        form = _form_of(op)
        if form is None or not form.applies(op):
            return False
        return form.kind.TIER is not hist.Tier.FUSED or form.kind.short_name() in self.ops


def takes_scratch(op: Operation | None) -> bool:
    """Whether the function that is or holds `op` has a scratch parameter, whatever its ops need."""
    return op is not None and (_TAKES_SCRATCH in op.attributes or takes_scratch(op.parent_op()))


def _live_ops(function: FuncOp) -> list[Operation]:
    """Without the ops that are there only for the sizes of their results."""
    live: dict[Operation, None] = {}
    for op in reversed(function.body.ops):
        readers = (use.operation for result in op.results for use in result.uses)
        is_read = any(reader in live and not isinstance(reader, hist.DimOp) for reader in readers)
        if is_read or not isinstance(op, hist.TileOp):
            live[op] = None
    return list(reversed(live))


def _form_of(op: Operation) -> ColumnForm | None:
    return COLUMN_FORMS.get(type(op)) if isinstance(op, hist.TileOp) else None


def _is_vector(tile: SSAValue) -> bool:
    """One row or one column lies in memory as its transpose does."""
    return 1 in hist.tile_type(tile).valid


def _comes_transposed(tile: SSAValue, plan: set[Operation]) -> bool:
    """Whether the plan makes the tile's transpose in place of the tile."""
    op = tile.owner
    if not isinstance(op, hist.TileOp) or op not in plan:
        return False
    form = _form_of(op)
    return form.transposes_result if form else not _comes_transposed(op.operands[0], plan)


def _pays(op: Operation, plan: set[Operation]) -> bool:
    """Whether turning the op leaves no large tile to transpose, before it or after it."""
    if not isinstance(op, hist.TileOp):
        return _comes_transposed(op.operands[0], plan)
    sources, result = [tile for tile, _ in op.tiles_in(hist.Role.ELEMENTS)], op.results[0]
    others = [tile for tile in sources if not _comes_transposed(tile, plan)]
    is_needed_as_it_is = any(use.operation not in plan for use in result.uses)
    if (form := _form_of(op)) is None:
        return not (others and is_needed_as_it_is)
    if len(others) == len(sources) or not all(map(_is_vector, others)):
        return False
    return form.summarizes or hist.repeats(result, 1) or not is_needed_as_it_is


class _Rewrite:
    """Puts each op's column form before it, and gives its other readers a transpose of that."""

    def __init__(self, plan: set[Operation]) -> None:
        self._plan = plan
        self._transposes: dict[SSAValue, SSAValue] = {}

    def run(self, function: FuncOp) -> None:
        for op in [op for op in function.body.ops if op in self._plan]:
            if isinstance(op, hist.DimOp):
                other_axis = hist.DimOp(self._transposes[op.tile], 1 - op.axis.value.data)
                op.size.replace_all_uses_with(insert_before(op, other_axis).size)
            elif form := _form_of(op):
                self._turn(op, form)
            elif (src := op.operands[0]) in self._transposes:
                self._replace(op, self._as_type(op, self._transposes[src]))
            else:
                self._transposes[op.results[0]] = src
        region_dce(function.body)

    def _turn(self, op: Operation, form: ColumnForm) -> None:
        def transposed(tile: SSAValue) -> SSAValue:
            if not isinstance(tile.type, TileType):
                return tile
            return self._transposes.get(tile) or _transpose(op, tile, transposed_type(tile))

        (made,), old = insert_before(op, form.make(op, transposed)).results, op.results[0]
        if form.transposes_result:
            back = _transpose(op, made, hist.tile_type(old))
            self._transposes[back] = made
            made = back
        self._replace(op, made)

    def _as_type(self, op: Operation, tile: SSAValue) -> SSAValue:
        kind = op.results[0].type
        return tile if tile.type == kind else insert_before(op, hist.CopyOp.of(kind, src=tile)).dst

    def _replace(self, op: Operation, tile: SSAValue) -> None:
        tile.name_hint = tile.name_hint or op.results[0].name_hint
        op.results[0].replace_all_uses_with(tile)
        Rewriter.erase_op(op)


def _transpose(before: Operation, tile: SSAValue, kind: TileType) -> SSAValue:
    """A vector is reshaped, which copies nothing."""
    if not _is_vector(tile) or kind.has_valid_region:
        return insert_before(before, hist.TransposeOp.of(kind, src=tile)).dst
    sizes = {
        name: insert_before(before, hist.DimOp(tile, 1 - axis)).size
        for axis, name in enumerate(("rows", "cols"))
        if kind.valid[axis] is None
    }
    return insert_before(before, hist.ReshapeOp.of(kind, src=tile, **sizes)).dst
