"""The way into a function of NumPy's: its arrays as NumPy reads them, and its classes of error."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.exceptions import AxisError

from tilehist.api.dispatch import array_function, how_of, is_chunked, is_traced
from tilehist.api.engine.expression import Expression
from tilehist.api.handover import must_hand_over
from tilehist.graph import moves
from tilehist.graph.dims import Size, same
from tilehist.graph.recorder import ACTIVE
from tilehist.graph.tile import Tile
from tilehist.runtime.arrays import element_of_dtype
from tilehist.runtime.errors import Error, error_like
from tilehist.targets.options import Choices

F = TypeVar("F", bound=Callable[..., Any])

_KINDS: tuple[type[Exception], ...] = (AxisError, TypeError, IndexError, OverflowError, ValueError)
_PLAIN = frozenset([np.ndarray, np.memmap, Expression, Tile, int, float, bool, str, type(None)])
_OUR_KEYWORDS = Choices.__optional_keys__
MOST_DIMENSIONS = 32
"""Of a joint histogram. A kernel grows with each. With more, nearly all can have only one bin."""


def numpy_function(function: F) -> F:
    """An array function that lets NumPy check arguments. What NumPy raises becomes ours too."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            foreign = _foreign((*arguments, *keywords.values()))
            if foreign is None:
                return function(*arguments, **keywords)
            return _dispatched(getattr(np, function.__name__), foreign, arguments, keywords)
        except Error:
            raise
        except _KINDS as error:
            kind = next(kind for kind in _KINDS if isinstance(error, kind))
            raise error_like(kind, str(error)).with_traceback(error.__traceback__) from None

    return cast(F, array_function(call))


def _foreign(values: Sequence[Any], depth: int = 1) -> str | None:
    """The first class among them that gives NumPy's functions a meaning of its own."""
    for value in values:
        if (kind := cast(type[object], type(value))) in _PLAIN:
            continue
        if kind is list or kind is tuple:  # It may have something for each dimension.
            if depth and len(value) <= MOST_DIMENSIONS and (found := _foreign(value, 0)):
                return found
        elif hasattr(kind, "__array_function__") and not is_chunked(value):
            return kind.__name__
    return None


def _dispatched(original: Any, foreign: str, arguments: Any, keywords: dict[str, Any]) -> Any:
    """The class gets the call as it was made, but for our own keywords."""
    options = {name: keywords.pop(name) for name in list(keywords) if name in _OUR_KEYWORDS}
    must_hand_over(f"an array of class {foreign}", how_of(keywords.pop("threads", None), options))
    if original is np.histogram and keywords.pop("axis", None) is not None:
        raise Error(f"`axis` takes only plain arrays, found one of class {foreign}")
    named = {name: exposed(value) for name, value in keywords.items()}
    return original(*map(exposed, arguments), **named)


def as_input(value: Any) -> Any:
    """An array, or what stands for one."""
    kind = cast(type[object], type(value))
    if kind is np.ndarray or kind is Expression:
        return value
    if kind is Tile:
        return value if value.recorder.is_whole else np.asarray(value)
    if is_chunked(value):
        return value if type(value.size) is int else value.copy().compute_chunk_sizes()
    return np.asarray(value)


def as_optional(value: Any) -> Any:
    return None if value is None else as_input(value)


def exposed(value: Any) -> Any:
    """An input that NumPy may write to. Under `jit`, steps that are yet to read it do so first."""
    recorder: Any = ACTIVE.get()
    if type(value := real(value)) is np.ndarray and recorder is not None and not recorder.is_whole:
        recorder.expose(value)
    return value


def real(value: Any) -> Any:
    """An input as NumPy must get it."""
    is_lazy = type(value) is not np.ndarray and (type(value) is Expression or is_chunked(value))
    return np.asarray(value) if is_lazy else value


def stand_in(x: Any) -> Any:
    """One element with the type and the dimensions of `x`, for NumPy to find fault with."""
    return np.zeros([1] * x.ndim, x.dtype)


def without_kernel(*inputs: Any, takes_bfloat16: bool = False) -> str | None:
    """What the first input is that we have no kernel for. None stands for no input."""
    for x in inputs:
        if x is None:
            continue
        if element_of_dtype(x.dtype) is None or (x.dtype.kind == "V" and not takes_bfloat16):
            return f"an array of type {x.dtype}"
    return None


def require_same_shape(first: Any, second: Any, complaint: str) -> None:
    if first.ndim != second.ndim:
        raise Error(complaint)
    pairs: list[tuple[Size, Size]] = list(zip(first.shape, second.shape, strict=True))
    for one, other in (pair for pair in pairs if not same(*pair)):
        if not is_traced(first, second):
            raise Error(complaint)
        moves.require(one, other, complaint)
        moves.require(other, one, complaint)
