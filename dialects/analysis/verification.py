"""Verifying a module with one located error, and the checks that xDSL leaves out."""

from collections.abc import Collection, Hashable, Iterator

from xdsl.dialects.arith import CmpfOp, CmpiOp
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import IsTerminator, NoTerminator
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.analysis.calls import (
    Functions,
    check_depth,
    check_inlined_size,
    function_around,
    functions_of,
)
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.tile_function import analyze, is_tile_function
from tilehist.dialects.vec import FloatPredicate, Predicate
from tilehist.runtime.errors import Error

TARGET_ATTRIBUTE = "tilehist.target"

_CONTEXT_FREE = ("arith.", "math.", "vector.", "vec.", "avx.", "memref.load", "memref.store")


def lowered_for(module: ModuleOp) -> str | None:
    """The target that a pass has lowered this module for."""
    target = module.attributes.get(TARGET_ATTRIBUTE)
    return target.data if isinstance(target, StringAttr) else None


def entry_points(module: ModuleOp) -> dict[str, FuncOp]:
    """The functions that a user can call: those with a body that are not private."""
    private = StringAttr("private")
    return {
        name: function
        for name, function in functions_of(module).items()
        if function.body.blocks and function.sym_visibility != private
    }


def verify(module: ModuleOp) -> None:
    """Raise an `Error` at the first op that breaks a rule."""
    _check_outline(module)
    functions = functions_of(module)
    tile_functions = set(filter(is_tile_function, functions.values()))
    verified: set[Hashable] = set()
    with_views: set[Operation] = set()
    for op in _checking_definitions(module.body, set()):
        # Lowered code repeats a few forms thousands of times, and xDSL's verifiers are slow.
        if (form := _form(op)) not in verified:
            _verify_op(op, functions)
            verified.add(form)
        if op.name.startswith("hist."):
            with_views.add(_check_place(op, tile_functions))
        elif isinstance(op, CallOp):
            _check_call_level(op, functions, tile_functions)
    _verify_op(module, functions)
    check_calls(functions)
    for function in functions.values():
        if function in tile_functions:
            analyze(function)
        elif function in with_views:
            BufferFunction.of(function)
        else:
            signature_of(function)


def check_calls(functions: Functions) -> None:
    check_depth(functions)
    check_inlined_size(filter(is_tile_function, functions.values()), functions)


def distinct_ops(root: Operation) -> list[Operation]:
    """The ops within `root`, without those that only repeat an earlier one's kind and types."""
    firsts: dict[Hashable, Operation] = {}
    for op in root.walk():
        firsts.setdefault(_form(op), op)
    return list(firsts.values())


def _form(op: Operation) -> Hashable:
    """All that decides whether `op` is valid. Where its surroundings may matter, the op itself."""
    is_context_free = op.name.startswith(_CONTEXT_FREE) or getattr(op, "IS_CONTEXT_FREE", False)
    if op.regions or op.successors or op.attributes or not is_context_free:
        return op
    # Hashing a type is slow, and the builder shares one object among all uses of each.
    types = [id(value.type) for value in (*op.operands, *op.results)]
    return type(op), len(op.results), *types, *op.properties.items()


def _check_place(op: Operation, tile_functions: Collection[FuncOp]) -> FuncOp:
    """The function around a `hist` op. It must have one, and only `hist` ops may use its tiles."""
    holder = function_around(op)
    if holder is None or holder.parent_op() is not op.get_toplevel_object():
        raise Error(f"{op.name} must stand in a top-level function", op)
    if holder not in tile_functions:
        if isinstance(op, hist.RequireOp | hist.SizeOp | hist.CheckOp):
            raise Error(f"{op.name} must stand in a function of tiles", op)
        tiles = (value for value in op.results if isinstance(value.type, hist.TileType))
        for user in (use.operation for tile in tiles for use in tile.uses):
            if not user.name.startswith("hist."):
                raise Error(f"{user.name} cannot take a tile here; pass on a memref", user)
    return holder


def _check_call_level(
    call: CallOp, functions: Functions, tile_functions: Collection[FuncOp]
) -> None:
    callee = functions[call.callee.string_value()]
    if (callee in tile_functions) != (call.parent_op() in tile_functions):
        raise Error("a function of tiles can call, and be called by, only its own kind", call)


def _verify_op(op: Operation, functions: Functions) -> None:
    try:
        if isinstance(op, CallOp):
            _verify_call(op, functions)
        else:
            op.verify_()
            _verify_omissions(op)
    except VerifyException as error:
        # xDSL explains a constraint over several lines; the first and last say what matters.
        first, *rest = [line.strip() for line in str(error).splitlines() if line.strip()] or [""]
        raise Error(" ".join([f"{op.name}: {first}", *rest[-1:]]), op) from None
    except Error:
        raise
    except Exception as error:  # Some stock verifiers assume more than they have checked.
        raise Error(f"{op.name} is malformed", op) from error


def _verify_call(call: CallOp, functions: Functions) -> None:
    # xDSL's own check searches the module for every call, which is quadratic.
    callee = functions.get(call.callee.string_value())
    if callee is None:
        raise VerifyException(f"there is no function {call.callee}")
    if call.regions or call.successors:
        raise VerifyException("a call has no regions and no successors")
    expected = callee.function_type
    if (call.operand_types, call.result_types) != (expected.inputs.data, expected.outputs.data):
        raise VerifyException(f"{call.callee} has the type {expected}")


def _verify_omissions(op: Operation) -> None:
    if isinstance(op, CmpiOp | CmpfOp):
        predicates = Predicate if isinstance(op, CmpiOp) else FloatPredicate
        if op.predicate.value.data not in range(len(predicates)):
            raise VerifyException(f"there is no predicate {op.predicate.value.data}")
    if not op.regions or op.has_trait(NoTerminator):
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


def _check_outline(module: ModuleOp) -> None:
    """What must hold before the functions can even be listed. Generic IR may lack any of it."""
    if len(module.regions) != 1 or len(module.regions[0].blocks) != 1:
        raise Error("a module holds one region of one block", module)
    seen: set[str] = set()
    for op in module.ops:
        if isinstance(op, FuncOp):
            name, kind = op.properties.get("sym_name"), op.properties.get("function_type")
            if not (isinstance(name, StringAttr) and isinstance(kind, FunctionType)):
                raise Error("a function needs a name and a type", op)
            if name.data in seen:
                raise Error(f"the function name {name.data!r} is used twice", op)
            seen.add(name.data)
