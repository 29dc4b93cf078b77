"""The way into a function of NumPy's: its arrays as NumPy reads them, and its classes of error."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.exceptions import AxisError

from tilehist.api.dispatch import array_function, is_chunked, is_traced
from tilehist.api.engine.expression import Expression
from tilehist.graph import moves
from tilehist.graph.dims import Size, same
from tilehist.graph.tile import Tile
from tilehist.runtime.arrays import element_of_dtype
from tilehist.runtime.errors import Error, error_like

F = TypeVar("F", bound=Callable[..., Any])

_KINDS = (AxisError, TypeError, IndexError, OverflowError, ValueError)
_OURS = (np.ndarray, Expression, Tile)


def numpy_function(function: F) -> F:
    """An array function that lets NumPy check arguments. What NumPy raises becomes ours too."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except Error:
            raise
        except _KINDS as error:
            kind = next(kind for kind in _KINDS if isinstance(error, kind))
            raise error_like(kind, str(error)).with_traceback(error.__traceback__) from None

    return cast(F, array_function(call))


def as_input(value: Any) -> Any:
    """An array, or what stands for one. A class with a meaning of its own is left as it is."""
    kind = type(value)
    if kind is np.ndarray or kind is Expression or value is None:
        return value
    if kind is Tile:
        return value if value.recorder.is_whole else np.asarray(value)
    if is_chunked(value):
        return value if type(value.size) is int else value.copy().compute_chunk_sizes()
    has_meaning = hasattr(kind, "__array_function__") and kind is not np.memmap
    return value if has_meaning else np.asarray(value)


def real(value: Any) -> Any:
    """An input as NumPy must get it."""
    is_lazy = type(value) is not np.ndarray and (type(value) is Expression or is_chunked(value))
    return np.asarray(value) if is_lazy else value


def without_kernel(*inputs: Any, takes_bfloat16: bool = False) -> str | None:
    """What the first input is that we have no kernel for. None stands for no input."""
    for x in inputs:
        if x is None:
            continue
        if type(x) not in _OURS and not is_chunked(x):
            return f"an array of class {type(x).__name__}"
        if element_of_dtype(x.dtype) is None or (x.dtype.kind == "V" and not takes_bfloat16):
            return f"an array of type {x.dtype}"
    return None


def require_same_shape(first: Any, second: Any, complaint: str) -> None:
    if first.ndim != second.ndim:
        raise Error(complaint)
    pairs: list[tuple[Size, Size]] = list(zip(first.shape, second.shape, strict=True))
    for sizes in (pair for pair in pairs if not same(*pair)):
        if not is_traced(first, second):
            raise Error(complaint)
        moves.require(*sizes, complaint)
        moves.require(*sizes[::-1], complaint)
