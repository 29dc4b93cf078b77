"""Functions at tile level: what they may hold, their sizes, and their signature."""

from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ArrayAttr, IndexType, StringAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.analysis.calls import functions_of, inline_calls
from tilehist.dialects.analysis.named_sizes import PLAIN_NAME, dims_of, matrix_of
from tilehist.dialects.analysis.signatures import parse_check
from tilehist.dialects.hist.shapes import Shapes
from tilehist.runtime import limits
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Check, IndexPort, Port, Shape, Signature, TilePort

CHECKS_ATTRIBUTE = "tilehist.checks"
"""Marks a function whose last result is the status of these checks."""


def is_tile_function(function: FuncOp) -> bool:
    types = (*function.function_type.inputs, *function.function_type.outputs)
    return any(isinstance(kind, hist.TileType) for kind in types)


def tile_functions(module: Operation) -> list[FuncOp]:
    return list(filter(is_tile_function, functions_of(module).values()))


@dataclass(frozen=True)
class TileFunction:
    """A verified straight line of tile ops. If its source has calls, `function` is a copy."""

    function: FuncOp
    ops: list[hist.TileOp]
    returned: tuple[SSAValue, ...]
    shapes: Shapes
    signature: Signature


def analyze(function: FuncOp) -> TileFunction:
    """Infer every size in a tile function, and refuse what such a function may not hold."""
    if len(function.body.blocks) != 1:
        raise Error("a function of tiles needs a body of exactly one block", function)
    function = _without_calls(function)
    *body, terminator = function.body.block.ops
    if not isinstance(terminator, ReturnOp):
        raise Error("a function of tiles must end in func.return", terminator)
    shapes = Shapes()
    ops: list[hist.TileOp] = []
    culprit: Operation = function
    try:
        checks = _checks_of(function)
        arguments = _declare_arguments(function, shapes, {"status"} if checks else set())
        for culprit in body:
            if isinstance(culprit, hist.TileOp):
                culprit.check(shapes)
                ops.append(culprit)
            elif isinstance(culprit, hist.ViewOp) or not shapes.follow(culprit):
                raise VerifyException(
                    "a function of tiles holds only hist ops, calls, and unsigned arithmetic on "
                    "indices"
                )
    except (VerifyException, ValueError) as error:
        raise Error(f"{culprit.name}: {error}", culprit) from None

    results: list[TilePort] = []
    for position, value in enumerate(terminator.operands):
        if not isinstance(value.type, hist.TileType):
            raise Error(f"a function of tiles returns tiles, found {value.type}", terminator)
        shape = _written_shape(value, shapes)
        results.append(TilePort(f"result{position}", value.type.element, shape))
    if checks and [port.shape.sizes for port in results[-1:]] != [(1,) * 4]:
        raise Error(f"with {CHECKS_ATTRIBUTE}, the last result must be a 1 x 1 status", function)
    if checks:
        results[-1] = replace(results[-1], name="status")
    signature = Signature(arguments, tuple(results), tuple(shapes.requirements), checks=checks)
    if len(signature.parameters) >= limits.PARAMETERS:  # The scratch may need the last.
        message = f"a function has fewer than {limits.PARAMETERS:,} tiles and run-time sizes"
        raise Error(f"{message}, found {len(signature.parameters):,}", function)
    return TileFunction(function, ops, tuple(terminator.operands), shapes, signature)


def _without_calls(function: FuncOp) -> FuncOp:
    module = function.parent_op()
    if module is None or not any(isinstance(op, CallOp) for op in function.body.ops):
        return function
    copy = function.clone()
    inline_calls(copy, functions_of(module))
    return copy


def _checks_of(function: FuncOp) -> tuple[Check, ...]:
    listed = function.attributes.get(CHECKS_ATTRIBUTE, ArrayAttr[StringAttr](()))
    if not isa(listed, ArrayAttr[StringAttr]):
        raise VerifyException(f"{CHECKS_ATTRIBUTE} must be a list of strings")
    return tuple(parse_check(text.data) for text in listed)


def _declare_arguments(function: FuncOp, shapes: Shapes, taken: set[str]) -> tuple[Port, ...]:
    ports: dict[str, Port] = {}
    stated = dims_of(function)
    shapes.names = {dim for dims in stated for dim in dims if isinstance(dim, str)}
    for position, (argument, dims) in enumerate(zip(function.args, stated, strict=False)):
        name = argument.name_hint or ""
        if name in ports or name in taken | shapes.names or not PLAIN_NAME.fullmatch(name):
            name = f"arg{position}"
        if isinstance(argument.type, hist.TileType):
            if dims:
                extents = [
                    size if isinstance(size, int) else None for size in matrix_of(dims).valid
                ]
                if list(argument.type.extents) != extents:
                    raise VerifyException(f"the type of {name} does not suit its shape")
                shapes.declare_shape(argument, matrix_of(dims))
            else:
                shapes.declare_tile(argument, name)
            ports[name] = TilePort(name, argument.type.element, shapes[argument], dims)
        elif isinstance(argument.type, IndexType):
            shapes.declare_number(argument, name)
            ports[name] = IndexPort(name)
        else:
            raise VerifyException(
                f"a function of tiles takes tiles and indices, found {argument.type}"
            )
    return tuple(ports.values())


def _written_shape(value: SSAValue, shapes: Shapes) -> Shape:
    """The value's shape, with the part that has a specified value as its valid region."""
    shape, op = shapes[value], value.owner
    if not isinstance(op, hist.TileOp):
        # An argument comes back as a copy, which stores no more than its type demands.
        rows, cols = hist.tile_type(value).storage
        return replace(
            shape,
            rows=shape.valid_rows if rows is None else rows,
            cols=shape.valid_cols if cols is None else cols,
        )
    return op.written(shapes, value)
