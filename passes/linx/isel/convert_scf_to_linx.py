from contextlib import suppress
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tilehist.dialects import linx
from tilehist.dialects.analysis.calls import check_inlined_size, functions_of, reachable_from
from tilehist.dialects.analysis.signatures import ATTRIBUTE
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.linx.isel.translation import translate
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class ConvertScfToLinxPass(ModulePass):
    """
    Turns `scf`, `arith`, `math` and `memref` ops on integers of any width into scalar LinxISA.

    Calls are inlined, and buffers of a function's own go on the stack. What does not change in an
    innermost loop is computed before it. A function that was written by hand, has no `linx` op and
    cannot be a kernel, such as one that returns a value, is left for the interpreter.
    """

    name = "convert-scf-to-linx"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = functions_of(op)
        calls = (call for call in op.walk() if isinstance(call, CallOp))
        helpers = {call.callee.string_value() for call in calls} - entry_points(op).keys()
        callers = [name for name in functions if name not in helpers]
        for function in map(functions.__getitem__, callers):
            if ATTRIBUTE in function.attributes or any(map(_is_linx, function.walk())):
                convert(function, op)
            else:
                with suppress(Error):
                    convert(function, op)
        for name in helpers.difference(*(reachable_from(name, functions) for name in callers)):
            op.body.block.erase_op(functions[name])


def _is_linx(op: Operation) -> bool:
    return op.dialect_name() == linx.LINX.name


def is_instruction(op: Operation) -> bool:
    """Whether the op may stay as it is in a kernel."""
    is_bridge = isinstance(op, linx.PointerOp | linx.NumberOp)
    return (_is_linx(op) and not is_bridge) or (isinstance(op, ReturnOp) and not op.operands)


def convert(function: FuncOp, module: ModuleOp) -> None:
    """If this raises an error, the function is unchanged."""
    if all(map(is_instruction, function.body.walk())):
        return
    functions = functions_of(module)
    check_runnable(function, has_floats=False)
    check_inlined_size([function], functions)
    body = translate(function, functions)
    function.body.erase_block(function.body.block)
    function.body.add_block(body)
