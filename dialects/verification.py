"""Verifying a module with one located error, and the checks that xDSL leaves out."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import IsTerminator, NoTerminator
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects import limits
from tilehist.dialects.errors import Error
from tilehist.dialects.hist import TileOp
from tilehist.dialects.signature import Signature
from tilehist.dialects.tile_function import analyze, is_tile_function

TARGET_ATTRIBUTE = "tilehist.target"


def lowered_for(module: ModuleOp) -> str | None:
    """The target that a pass has lowered this module for."""
    target = module.attributes.get(TARGET_ATTRIBUTE)
    return target.data if isinstance(target, StringAttr) else None


def functions_of(module: ModuleOp) -> dict[str, FuncOp]:
    return {op.sym_name.data: op for op in module.ops if isinstance(op, FuncOp)}


def entry_points(module: ModuleOp) -> dict[str, FuncOp]:
    """The functions that a user can call: those with a body that are not private."""
    return {
        name: function
        for name, function in functions_of(module).items()
        if function.body.blocks and function.sym_visibility != StringAttr("private")
    }


def verify(module: ModuleOp) -> None:
    """Raise an `Error` at the first op that breaks a rule."""
    _check_unique_names(module)
    functions = functions_of(module)
    for op in _checking_definitions(module.body, set()):
        _verify_op(op, functions)
    _verify_op(module, functions)
    for function in functions.values():
        if is_tile_function(function):
            analyze(function)
        else:
            Signature.attached_to(function)
    _check_call_depth(functions)


def _verify_op(op: Operation, functions: dict[str, FuncOp]) -> None:
    if isinstance(op, TileOp):
        parent = op.parent_op()
        if not isinstance(parent, FuncOp) or not is_tile_function(parent):
            raise Error(f"{op.name} must stand directly in a function of tiles", op)
    try:
        if isinstance(op, CallOp):
            _verify_call(op, functions)
        else:
            op.verify_()
            _verify_placement(op)
    except VerifyException as error:
        # xDSL explains a constraint over several lines; the first and last say what matters.
        first, *rest = [line.strip() for line in str(error).splitlines() if line.strip()] or [""]
        raise Error(" ".join([f"{op.name}: {first}", *rest[-1:]]), op) from None
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, Error):
            raise
        # Some stock verifiers assume more than they have checked.
        raise Error(f"{op.name} is malformed", op) from error


def _verify_call(call: CallOp, functions: dict[str, FuncOp]) -> None:
    # xDSL's own check searches the module for every call, which is quadratic.
    callee = functions.get(call.callee.string_value())
    if callee is None:
        raise VerifyException(f"there is no function {call.callee}")
    expected = callee.function_type
    if (call.operand_types, call.result_types) != (expected.inputs.data, expected.outputs.data):
        raise VerifyException(f"{call.callee} has the type {expected}")


def _verify_placement(op: Operation) -> None:
    if op.has_trait(NoTerminator):
        return
    for block in (block for region in op.regions for block in region.blocks):
        if block.last_op is None or not block.last_op.has_trait(IsTerminator):
            raise VerifyException("its block must end in a terminator, such as func.return")


def _checking_definitions(region: Region, visible: set[SSAValue]) -> Iterator[Operation]:
    """The ops of a region, inner ones first, refusing any that uses a value before it exists."""
    defined: list[SSAValue] = []
    for block in region.blocks:
        defined += block.args
        visible.update(block.args)
        for op in block.ops:
            if not visible.issuperset(op.operands):
                raise Error(f"{op.name} uses a value before its definition", op)
            for nested in op.regions:
                yield from _checking_definitions(nested, visible)
            yield op
            defined += op.results
            visible.update(op.results)
    visible.difference_update(defined)


def _check_unique_names(module: ModuleOp) -> None:
    seen: set[str] = set()
    for op in module.ops:
        name = op.properties.get("sym_name")
        if isinstance(op, FuncOp):
            if not isinstance(name, StringAttr):
                raise Error("a function needs a name", op)
            if name.data in seen:
                raise Error(f"the function name {name.data!r} is used twice", op)
            seen.add(name.data)


def _check_call_depth(functions: dict[str, FuncOp]) -> None:
    depths: dict[str, int] = {}

    def depth(name: str, callers: int) -> int:
        if name not in depths and callers <= limits.NESTING:
            calls = (op for op in functions[name].walk() if isinstance(op, CallOp))
            callees = {call.callee.string_value() for call in calls}
            depths[name] = 1 + max((depth(callee, callers + 1) for callee in callees), default=0)
        if callers + depths.get(name, 1) > limits.NESTING:
            message = f"calls recurse, or nest more than {limits.NESTING} deep"
            raise Error(message, functions[name])
        return depths[name]

    for name in functions:
        depth(name, 0)
