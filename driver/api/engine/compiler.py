"""Compiling a plan. This needs xDSL, and is loaded only when the kernel cache has no answer."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist.compiler.function import Function
from tilehist.dialects import hist
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.common.types import constant_of
from tilehist.graph.ir import module_of
from tilehist.graph.nodes import DType
from tilehist.graph.plan import Plan
from tilehist.runtime.call import Runner
from tilehist.runtime.signature import Signature
from tilehist.targets import find_target
from tilehist.targets.options import Options

_NAME = "kernel"


def compile_plan(
    plan: Plan, cut: int, target: str, options: Options
) -> tuple[Signature, Runner, list[DType], list[str] | None]:
    """The parts of a `Code`."""
    module = module_of(plan, _NAME)
    merges = _merges(functions_of(module)[_NAME], cut)
    found = find_target(target)
    function = Function(module, _NAME, found, options, is_built_in=bool(cut), checks_values=True)
    assert function.signature is not None
    assert function.engine is not None
    return function.signature, function.engine.run, plan.dtypes, merges


def _merges(function: FuncOp, cut: int) -> list[str] | None:
    """Asks the ops whether the function could take its first `cut` arguments in slices."""
    along: set[SSAValue] = {tile for tile in function.args[:cut] if not hist.repeats(tile, 1)}
    whole = set[SSAValue](function.args).difference(along)
    merges: dict[SSAValue, str] = {}
    for op in (op for op in function.body.ops if isinstance(op, hist.TileOp)):
        if isinstance(op, hist.TransposeOp) and op.src in function.args[:cut]:
            along.add(op.dst)  # These rows lie in memory as columns.
        elif whole.issuperset(op.operands):
            whole.update(op.results)
        elif _takes_slices(op, along, whole):
            if isinstance(op, hist.ElementwiseOp):
                along.update(op.results)
            elif op.combiner is not None:
                by = op.by.data if isinstance(op, hist.ReduceOp) else hist.Reduction.ADD
                merges[op.results[0]] = {"add": "add", "min": "minimum", "max": "maximum"}[by]
    merges |= dict.fromkeys(along, "along")
    assert function.body.block.last_op is not None
    returned: Sequence[SSAValue] = function.body.block.last_op.operands
    return [merges[tile] for tile in returned] if merges.keys() >= set(returned) else None


def _takes_slices(op: hist.TileOp, along: set[SSAValue], whole: set[SSAValue]) -> bool:
    """An index that the function works out may be the length of a row, which a slice lacks."""
    indices = (value for value in op.operands if not isinstance(value.type, hist.TileType))
    return all(value in whole or constant_of(value) is not None for value in indices) and all(
        tile in (along if role.is_cut and not hist.repeats(tile, 1) else whole)
        and role is not hist.Role.START
        for tile, role in op.tiles_in()
    )
