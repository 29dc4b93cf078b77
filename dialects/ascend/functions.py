"""The attributes that tell the kinds of functions apart, and what follows from them."""

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import CallOp, FuncOp

from tilehist.dialects.analysis.calls import Functions, calls_in, reachable_from
from tilehist.dialects.ascend.kernel import SyncAllOp

KERNEL = "ascend.kernel"
SCALAR_FUNCTION = "ascend.scalar_function"
"""Its results, if any, are new values for its last parameters."""
VECTOR_FUNCTION = "ascend.vector_function"

ONE_CORE = "ascend.one_core"
"""
On a public function, a unit: only core 0 works. On a call, a string that says which op only core 0
runs, although it is large, and why.
"""


def is_vector_function(function: FuncOp) -> bool:
    return VECTOR_FUNCTION in function.attributes


def launches_in(function: FuncOp, functions: Functions) -> list[CallOp]:
    """None in a function that is itself the kernel."""
    return [
        c for c in calls_in(function) if KERNEL in functions[c.callee.string_value()].attributes
    ]


def waits_for_other_cores(function: FuncOp, functions: Functions) -> bool:
    reached = (functions[name] for name in reachable_from(function.sym_name.data, functions))
    return any(isinstance(op, SyncAllOp) for each in reached for op in each.walk())


def bottlenecks(function: FuncOp, functions: Functions) -> list[tuple[CallOp, str]]:
    """The large stages that run on one core, each with a sentence that says so."""
    kernels = [functions[call.callee.string_value()] for call in launches_in(function, functions)]
    calls = (call for kernel in kernels or [function] for call in calls_in(kernel))
    marked = ((call, call.attributes.get(ONE_CORE)) for call in calls)
    return [(call, mark.data) for call, mark in marked if isinstance(mark, StringAttr)]
