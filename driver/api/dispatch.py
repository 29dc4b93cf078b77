"""The way into an array function, and from its input to the `Rows` that suit it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from tilehist.api.engine import repeats
from tilehist.api.engine.axes import axes_of, position_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.journal import listening
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import How, Rows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Dim
from tilehist.graph.recorder import ACTIVE
from tilehist.graph.tile import Tile
from tilehist.runtime.arrays import as_array, as_integer, dtype_for_bits
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.locks import import_late
from tilehist.targets.options import chosen, shows_options

F = TypeVar("F", bound=Callable[..., Any])


def array_function(function: F) -> F:
    """Makes a function answer repeated calls at once, and hand those on tiles to their recorder."""
    name = f"{function.__module__.replace('.api', '').rpartition('.')[0]}.{function.__name__}"

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        key = x = repeat = None
        try:
            if arguments and type(x := arguments[0]) is np.ndarray:
                key = repeats.likeness(call, x, arguments[1:], keywords)
                try:
                    repeat = repeats.known.get(key)
                except TypeError:  # An argument is an array.
                    repeat = key = None
                if repeat is not None and (result := repeat(x)) is not None:
                    return result
            for value in (*arguments, *keywords.values()):
                if type(value) is Tile:
                    return value.recorder.apply(call, name, arguments, keywords)
            if key is None:
                return function(*arguments, **keywords)
            with listening() as heard:
                heard.recurs = repeat is None and key in repeats.known
                result = function(*arguments, **keywords)
            repeats.learn(key, cast(Any, x), heard, result)
            return result
        except MemoryError as error:
            if isinstance(error, Error):
                raise
            message = f"there is not enough memory for this call: {error}".removesuffix(": ")
            raise error_like(MemoryError, message) from None

    vars(call)["rule"] = function
    return cast(F, shows_options(call))


def how_of(threads: Any, options: Mapping[str, Any]) -> How:
    """Under `jit`, a call takes on its function's options, and no shape compiles anew."""
    if (recorder := ACTIVE.get()) is None:
        return How(threads, tuple(options.items()))
    if options:
        chosen(options)  # A misspelt keyword must not pass.
    if recorder.is_whole:
        return How()
    own: How = cast(Any, recorder).how
    return own if threads is None else own._replace(threads=threads)


def is_chunked(x: object) -> bool:
    dask_array = sys.modules.get("dask.array.core")  # If nobody has imported Dask, it is not.
    return dask_array is not None and isinstance(x, getattr(dask_array, "Array", ()))


def is_traced(*values: object) -> bool:
    recorder = ACTIVE.get()
    return (
        recorder is not None and recorder.is_whole and any(type(x) in (Tile, Dim) for x in values)
    )


def as_source(x: Any, name: str) -> Any:
    """An `Expression`, a Dask array or a tile. Each has a shape and a type."""
    if type(x) in (Expression, Tile):
        return x
    if is_chunked(x):
        return import_late("tilehist.api.dask.chunks").as_chunked(x, name)
    array, element = as_array(x, name)
    return Expression.of(array.view(dtype_for_bits(array.dtype, element)))


def rows_of(
    sources: Sequence[Any],
    axis: Any,
    how: How,
    *,
    any_order: bool = False,
    several_axes: bool = False,
    beside: Sequence[Any] = (),
) -> Rows:
    """
    The rows of sources of one shape. With `any_order`, the order within a row does not matter.

    They are traced if a tile is among them, or among the other arguments that are `beside` them.
    """
    dimensions = sources[0].ndim
    if axis is None or several_axes:
        axes = axes_of(axis, dimensions)
    elif not dimensions:
        raise Error("x is a single number; expected an array of at least one dimension")
    else:
        axes = (position_of(axis, dimensions),)
    if is_traced(*sources, *beside):
        return TracedRows([x.array if type(x) is Expression else x for x in sources], axes, how)
    if any(map(is_chunked, sources)):
        chunked_rows = import_late("tilehist.api.dask.chunked_rows")
        return chunked_rows.ChunkedRows(sources, axes, how)
    return MemoryRows(sources, axes, how, any_order)


def as_size(value: Any, name: str) -> Any:
    """An integer, or while tracing a named size."""
    return value if type(value) is Dim else as_integer(value, name)
