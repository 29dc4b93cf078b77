from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp
from xdsl.passes import ModulePass

from tilehist.dialects.analysis.calls import calls_in, functions_of, inline_calls
from tilehist.dialects.analysis.tile_function import is_tile_function
from tilehist.dialects.analysis.verification import check_calls, entry_points


def tile_calls(module: ModuleOp) -> list[CallOp]:
    callers = filter(is_tile_function, functions_of(module).values())
    return [call for caller in callers for call in calls_in(caller)]


@dataclass(frozen=True)
class InlineTileCallsPass(ModulePass):
    """
    Replaces each `func.call` in a function of tiles by the callee's ops, and removes the private
    functions that were called. Every target's pipeline starts with it where there are such calls.
    """

    name = "inline-tile-calls"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        called = {call.callee.string_value() for call in tile_calls(op)}
        if not called:
            return
        functions = functions_of(op)
        check_calls(functions)
        spent = called - entry_points(op).keys()
        for name, function in functions.items():
            if name not in spent and is_tile_function(function):
                inline_calls(function, functions)
        for name in spent:
            op.body.block.erase_op(functions[name])
