"""`tilehist.trace`: running a function on tiles, and wrapping up what it did as a module."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Region

from tilehist.dialects.common.locations import stamp
from tilehist.runtime.arrays import as_array, element_of_dtype
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.locks import compiling

# Importing these registers their rules.
from tilehist.tracing import arranging, elementwise, summing  # noqa: F401  # pyright: ignore[reportUnusedImport]
from tilehist.tracing.nesting import Layout, flatten, rebuild
from tilehist.tracing.places import at_users_line, definition_of
from tilehist.tracing.recording import DType, Recording, as_name, tile_of
from tilehist.tracing.tile import Memory, Shape, Tile, as_matrix, as_operand, value_of


def trace(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> ModuleOp:
    """
    The tile IR of a NumPy function, for arrays with the shapes and types of these arguments.

    It means what the function means on NumPy arrays. The IR takes and returns just the arrays, in
    order, each as a matrix: a vector is one row, and bool is `ui8`. Other arguments, such as Python
    numbers, are fixed in it. `str(module)` is text that the commands take.
    """
    order = {name: at for at, name in enumerate(_parameters(function))}
    keywords = dict(sorted(keywords.items(), key=lambda item: order.get(item[0], len(order))))
    try:
        with compiling:
            return record(function, arguments, keywords, math.inf).module
    except Error as error:
        raise error.with_traceback(None) from None  # Its message says where the user went wrong.


@dataclass(frozen=True)
class Result:
    """How a matrix that the IR returns looked to the function."""

    shape: Shape
    dtype: DType
    is_scalar: bool


@dataclass(frozen=True)
class Trace:
    module: ModuleOp
    hidden: list[Array]
    """Large constants, which the IR takes after the function's own arrays."""
    results: list[Result]
    layout: Layout


def record(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    largest_constant: float,
) -> Trace:
    if not callable(function):
        raise Error(f"expected a function to trace, found {type(function).__name__}")
    recording, place = Recording(largest_constant), definition_of(function)
    with recording.activated():
        names = [*_parameters(function), *["arg"] * len(arguments)]
        given = [_with_tiles(*pair, recording) for pair in zip(arguments, names, strict=False)]
        named = {name: _with_tiles(value, name, recording) for name, value in keywords.items()}
        returned, arrays = function(*given, **named), list[Any]()
        try:
            layout = flatten(returned, arrays)
            results = _end(recording, arrays)
        except Error as error:
            raise Error(f"in the result: {error.message}", place) from None
    return Trace(_module(recording, function, place), recording.hidden, results, layout)


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def as_input(value: Any, name: str) -> Array:
    """Any kind of array, as NumPy's, aligned and in this machine's byte order."""
    array, element = as_array(value, name)
    if element_of_dtype(array.dtype) != element:
        raise Error(f"{name}: tracing bfloat16 needs the package ml_dtypes")
    if array.ndim > 2:
        raise Error(f"{name} has shape {array.shape}; a tile has at most two dimensions")
    return array


@at_users_line
def _with_tiles(argument: Any, name: str, recording: Recording) -> Any:
    arrays: list[Any] = []
    layout = flatten(argument, arrays)

    def tiles() -> Iterator[Tile]:
        for value in arrays:
            array = as_input(value, name)
            tile = recording.argument(tile_of(array.dtype, as_matrix(array.shape)), name)
            memory = None if isinstance(value, np.generic) else Memory(is_argument=True)
            yield Tile(tile, array.shape, array.dtype, memory)

    return rebuild(layout, tiles())


@at_users_line
def _end(recording: Recording, arrays: Sequence[Any]) -> list[Result]:
    if not arrays:
        raise Error("there is no array, so there is nothing to compile")
    operands = list(map(as_operand, arrays))
    recording.add(ReturnOp(*map(value_of, operands)))
    scalars = (isinstance(x, np.generic) or (type(x) is Tile and not x.memory) for x in arrays)
    return [Result(x.shape, x.dtype, flag) for x, flag in zip(operands, scalars, strict=True)]


def _module(recording: Recording, function: Callable[..., Any], place: Location) -> ModuleOp:
    block = recording.block
    assert block.last_op is not None
    name = as_name(getattr(function, "__name__", "")) or "traced"
    op = FuncOp(name, (block.arg_types, block.last_op.operand_types), Region(block))
    module = ModuleOp([op])
    for part in (module, op, block.last_op):
        stamp(part, place)
    return module
