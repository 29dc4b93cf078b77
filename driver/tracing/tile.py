"""What a traced function gets in place of an array."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from xdsl.ir import BlockArgument, SSAValue

from tilehist.api.traced import Traced
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.tracing.places import at_users_line, called_by_user, here, refusal, users_frame
from tilehist.tracing.recording import (
    ACTIVE,
    DType,
    Extents,
    as_name,
    extents_of,
    left_over,
    recording,
)

F = TypeVar("F", bound=Callable[..., Any])
Shape = tuple[int, ...]

_RULES: dict[object, Callable[..., Any]] = {}
_UNKNOWN_YET = "its elements are not known until the compiled code runs"
_INSTEAD = {
    **dict.fromkeys(["sort", "argsort"], "use tilehist.argsort"),
    **dict.fromkeys(["partition", "median", "quantile"], "use tilehist.kth_value"),
    **dict.fromkeys(["argpartition", "argmin", "argmax"], "use tilehist.topk"),
    **dict.fromkeys(["bincount", "histogram"], "use tilehist.bincount"),
    **dict.fromkeys(["stack", "hstack", "vstack", "append", "pad"], "use np.concatenate"),
    "count_nonzero": "use (a != 0).sum()",
    "diff": "subtract one slice from another",
    "mean": "use sum and //",
}


def _unknown(name: str) -> Error:
    return refusal(name, _INSTEAD.get(name.rpartition(".")[2], ""))


def traces(*functions: object) -> Callable[[F], F]:
    """Makes the decorated function what these do on tiles."""

    def register(rule: F) -> F:
        _RULES.update(dict.fromkeys(functions, rule))
        return rule

    return register


@at_users_line
def apply_rule(function: object, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    if (rule := _RULES.get(function)) is None:
        raise _unknown(name)
    name_variables()
    if keywords.get("out", ...) is None:
        del keywords["out"]
    try:
        inspect.signature(rule).bind(*arguments, **keywords)
    except TypeError as error:
        raise refusal(f"this call of {name}", f"it {str(error).removeprefix('it ')}") from None
    return rule(*arguments, **keywords)


def name_variables() -> None:
    """Name values in the IR after the Python variables that hold them."""
    for name, held in list(users_frame().f_locals.items()):
        if type(held) is Tile:
            held.suggest_name(name)


def _method(function: object, name: str) -> Callable[..., Any]:
    def method(self: Tile, *arguments: Any, **keywords: Any) -> Any:
        return apply_rule(function, name, self, *arguments, **keywords)

    return method


def _refused(what: str, instead: str) -> Callable[..., NoReturn]:
    def method(*_: object) -> NoReturn:
        raise refusal(what, instead)

    return method


class _MissingAttribute(Error, AttributeError):
    """Also an `AttributeError`, so that `hasattr` works on a tile."""


@dataclass
class Memory:
    """Stands for the memory that an array shares with its slices and views."""

    is_argument: bool = False
    writes: int = 0


class Tile(Traced, NDArrayOperatorsMixin):
    """
    An array of at most two dimensions, whose elements are a value in the IR.

    The value is always a matrix. A vector may lie in it as a row or as a column, and is turned only
    when an op needs the other. A tile without `memory` is a NumPy scalar, which never changes.
    """

    def __init__(
        self, value: SSAValue, shape: Shape, dtype: DType, memory: Memory | None = None
    ) -> None:
        self._value, self._shape, self._dtype = value, shape, dtype
        self.memory = memory or (Memory() if shape else None)
        self._writes_seen = self.memory.writes if self.memory else 0
        self._recording = recording()

    @property
    def value(self) -> SSAValue:
        if ACTIVE.get() is not self._recording:
            raise left_over()
        if self.memory and self.memory.writes != self._writes_seen:
            what = "reading an array after a slice or view of its memory was changed in place"
            raise refusal(what, "write `a = a + b` for `a += b`, or change a `.copy()`")
        return self._value

    def overwrite(self, result: Tile) -> None:
        """Take on new elements. Other tiles that share this memory can no longer be read."""
        assert self.memory is not None
        if self.memory.is_argument:
            what = "changing an argument in place"
            raise refusal(what, "write `a = a + b` for `a += b`, and return the result")
        self.memory.writes += 1
        self._value, self._writes_seen = result.value, self.memory.writes

    def suggest_name(self, name: str) -> None:
        if self._value.name_hint is None and not isinstance(self._value, BlockArgument):
            self._value.name_hint = as_name(name)

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise Error("a single number has no len()", here())
        return self.shape[0]

    def __iter__(self) -> Iterator[Tile]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<traced tile of {self.dtype}, shape {self.shape}>"

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = f"np.{ufunc.__name__}" + ("" if method == "__call__" else f".{method}")
        return apply_rule((np.ufunc, method), name, ufunc, *inputs, **keywords)

    def __array_function__(self, function: Any, _: object, arguments: Any, keywords: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".replace("numpy.", "np.")
        return apply_rule(function, name, *arguments, **keywords)

    __getitem__ = _method(operator.getitem, "indexing")
    all = _method(np.all, ".all")
    any = _method(np.any, ".any")
    astype = _method(np.astype, ".astype")
    clip = _method(np.clip, ".clip")
    copy = __copy__ = _method(np.copy, ".copy")
    cumsum = _method(np.cumsum, ".cumsum")
    max = _method(np.max, ".max")
    min = _method(np.min, ".min")
    ravel = _method(np.ravel, ".ravel")
    reshape = _method(np.ndarray.reshape, ".reshape")
    sum = _method(np.sum, ".sum")
    take = _method(np.take, ".take")
    view = _method(np.ndarray.view, ".view")
    T = property(_method(np.transpose, ".T"))

    def __deepcopy__(self, memo: object) -> Tile:
        return self.copy()

    __bool__ = _refused("a tile as the condition of if, while, and, or or not", "use np.where")
    __setitem__ = _refused("assigning to a part of a tile", "use np.where or np.concatenate")
    __index__ = __int__ = __float__ = __complex__ = __round__ = __contains__ = _refused(
        "using a tile as a Python number", _UNKNOWN_YET
    )

    def __array__(self, *_: object, **__: object) -> NoReturn:
        if (function := called_by_user()) is not None:
            raise _unknown(function)
        what = "making a NumPy array of a tile, as np.asarray and `array[tile]` do,"
        raise refusal(what, "to look a tile up in a table, use np.take_along_axis")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        found = _unknown(f".{name}")
        raise _MissingAttribute(found.message, found.location)


Operand = Tile | Array


def as_operand(value: Any) -> Operand:
    """A tile, or the NumPy array that is to be a constant."""
    if isinstance(value, Tile):
        return value
    if isinstance(value, np.ma.MaskedArray | np.matrix):
        raise refusal(f"a constant of type {type(value).__name__}")  # pyright: ignore[reportUnknownArgumentType]
    array = np.asarray(value)
    check_dimensions(array.shape)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def check_dimensions(shape: Shape) -> None:
    if len(shape) > 2:
        raise refusal(f"an array of shape {shape}", "a tile has at most two dimensions")


def stand_in(value: Any) -> Any:
    """For a tile, an array of its shape and type that takes no memory, to ask NumPy with."""
    if isinstance(value, Tile):
        return np.broadcast_to(np.zeros((), value.dtype), value.shape)
    return value


def as_matrix(shape: Shape) -> Extents:
    """As broadcasting sees it: a vector is a row."""
    *_, rows, cols = (1, 1, *shape)
    return rows, cols


def value_of(operand: Operand, extents: Extents | None = None) -> SSAValue:
    """The operand as a matrix in the IR. A vector is a row, unless `extents` ask for a column."""
    extents = extents or as_matrix(operand.shape)
    if not isinstance(operand, Tile):
        return recording().constant(operand.reshape(extents))
    value = operand.value
    return value if extents_of(value) == extents else recording().transposed(value)
