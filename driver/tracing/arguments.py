"""A function's arguments and results: the arrays in them, and `Spec`, which stands for one."""

import dataclasses
import gc
import inspect
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any, cast

import numpy as np

from tilehist.runtime.arrays import as_array, as_integer, element_of_dtype
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error

_NAME = re.compile(r"(?!arg\d|result\d)[A-Za-z][A-Za-z0-9_]*")
_DEEPEST = 8
"""Containers are searched this far, which also ends the search of one that holds itself."""
_SEARCH_DEPTH, _MOST_SEARCHED = 4, 64
"""How far, and how wide, to look for other names of an argument. It takes some microseconds."""


@dataclass(frozen=True, init=False)
class Spec:
    """
    The shape and type of an array, for `trace`, `program` and `explore`.

    A size that is a name is given at run time, and becomes a parameter of the kernel. Equal names
    are equal sizes.

    >>> Spec(("rows", 128), np.float32)
    Spec(shape=('rows', 128), dtype=dtype('float32'))
    """

    shape: tuple[int | str, ...]
    dtype: np.dtype[Any]

    def __init__(self, shape: Iterable[int | str] | int | str, dtype: Any) -> None:
        given = cast(
            Iterable[Any], shape if np.iterable(shape) and type(shape) is not str else [shape]
        )
        try:
            kind: np.dtype[Any] = np.dtype(dtype)
        except (TypeError, ValueError):
            raise Error(f"dtype must be a NumPy type, found {dtype!r}") from None
        if element_of_dtype(kind) is None or not kind.isnative:
            raise Error(f"a tile cannot hold elements of type {kind}")
        vars(self).update(shape=tuple(map(_size, given)), dtype=kind)


def _size(size: Any) -> int | str:
    if isinstance(size, str):
        if not _NAME.fullmatch(size):
            raise Error(f"a size's name must be a plain one, such as 'rows'; found {size!r}")
    elif (size := as_integer(size, "a size that is no name")) < 0:
        raise Error(f"a size must not be negative, found {size}; a name stands for any size")
    return size


def class_of(value: object) -> Any:
    """Unlike `isinstance`, this is not taken in by a tile."""
    return type(value)


def is_tensor(value: Any) -> bool:
    """Whether it is another library's array, such as PyTorch's, which `jit` reads as NumPy's."""
    kind = class_of(value)
    is_array = hasattr(kind, "__dlpack__") and hasattr(kind, "ndim")
    return is_array and not isinstance(value, np.ndarray)


def as_numpy(tensor: Any, name: str) -> Array:
    array, element = as_array(tensor, name)
    if element_of_dtype(array.dtype) != element:
        raise Error(f"{name}: computing on bfloat16 needs the package ml_dtypes")
    return array


def replaced(
    value: Any, replace: Callable[[Any], Any], kinds: Any = (list, dict), depth: int = 0
) -> Any:
    """With each item of nested tuples and other `kinds` replaced. Only what changes is new."""
    kind = cast(Any, type(value))
    is_tuple = kind is tuple or (issubclass(kind, tuple) and hasattr(class_of(value), "_make"))
    if not (is_tuple or kind in kinds) or depth > _DEEPEST:
        return replace(value)
    if not value:
        return value
    old: list[Any] = list(value.values() if kind is dict else value)
    new = [replaced(item, replace, kinds, depth + 1) for item in old]
    if all(map(operator.is_, old, new)):
        return value
    make: Any = tuple if kind is tuple else getattr(class_of(value), "_make", class_of(value))
    return make(zip(value, new, strict=True) if kind is dict else new)


def replace_in_place(value: Any, replace: Callable[[Any], Any], depth: int = 0) -> Any:
    """Like `replaced`, but lists, dictionaries and records stay the objects that they are."""
    is_record = class_of(value) is SimpleNamespace or dataclasses.is_dataclass(class_of(value))
    items: Any = getattr(value, "__dict__", None) if is_record else value
    if depth > _DEEPEST or not issubclass(class_of(items), list | dict):
        if issubclass(class_of(value), tuple) and depth <= _DEEPEST:
            new = [replace_in_place(item, replace, depth + 1) for item in value]
            if not all(map(operator.is_, value, new)):
                return getattr(class_of(value), "_make", tuple)(new)
        return replace(value)
    for key in list(items) if issubclass(class_of(items), dict) else range(len(items)):
        if (item := replace_in_place(items[key], replace, depth + 1)) is not items[key]:
            items[key] = item
    return value


def arrays_within_reach(function: Any, others: Iterable[Any]) -> Iterator[Array]:
    """Arrays that the function can get at by other ways than its array arguments."""
    seen: set[int] = set()

    def search(value: Any, depth: int) -> Iterator[Array]:
        if issubclass(class_of(value), np.ndarray):
            yield value
        elif depth and id(value) not in seen:
            seen.add(id(value))
            for part in _parts(value):
                yield from search(part, depth - 1)

    for value in (function, *others):
        yield from search(value, _SEARCH_DEPTH)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, ModuleType | type):
        return ()
    if not inspect.isfunction(value):
        return gc.get_referents(value)[:_MOST_SEARCHED]
    named = (value.__globals__.get(name) for name in value.__code__.co_names)
    return [*named, *(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__]
