"""Arguments and results, as a flat list of arrays and the layout that holds them."""

from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from tilehist.runtime.errors import Error

_FIXED: tuple[type, ...] = (type(None), Number, str, bytes, range, np.dtype, Enum)


class Nest(NamedTuple):
    """A tuple, a named tuple, a list or a dictionary."""

    kind: type
    keys: tuple[Any, ...]
    parts: tuple["Layout", ...]


class Fixed(NamedTuple):
    """A value that is no array. Its spelling tells 1 from 1.0 and True, and 0.0 from -0.0."""

    spelling: str
    value: Any


Layout = Nest | Fixed | None
"""None marks the place of an array. Equal layouts mean the same to a function."""


def flatten(value: Any, arrays: list[Any]) -> Layout:
    """Append the arrays in `value`."""
    kind = value.__class__
    if kind is dict:
        return Nest(kind, tuple(value), tuple(flatten(part, arrays) for part in value.values()))
    if kind in (tuple, list) or hasattr(kind, "_make"):
        return Nest(kind, (), tuple(flatten(part, arrays) for part in value))
    if hasattr(kind, "__array__") or hasattr(kind, "__dlpack__"):
        arrays.append(value)
        return None
    if not (isinstance(value, _FIXED) or callable(value)):
        allowed = "arrays, numbers, names and types, and tuples, lists and dictionaries of them"
        raise Error(f"a traced function takes and returns {allowed}; found {kind.__name__}")
    return Fixed(repr(value), value)


def rebuild(layout: Layout, arrays: Iterator[Any]) -> Any:
    if layout is None:
        return next(arrays)
    if isinstance(layout, Fixed):
        return layout.value
    parts = [rebuild(part, arrays) for part in layout.parts]
    if layout.kind is dict:
        return dict(zip(layout.keys, parts, strict=True))
    make: Callable[[Any], Any] = getattr(layout.kind, "_make", layout.kind)
    return make(parts)
