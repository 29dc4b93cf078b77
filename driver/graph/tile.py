"""What stands for an array. It knows NumPy's ways in, and passes each on to its recorder."""

from __future__ import annotations

import copy
import opcode
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from tilehist.graph.dims import Dim, Shape, Size, product
from tilehist.graph.nodes import INT64, DType, Node, Number
from tilehist.graph.recorder import Recorder, Refusal, active
from tilehist.runtime.call import Array
from tilehist.runtime.errors import error_like

OPERATORS = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "matmul": np.matmul},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
}
COMPARISONS = {
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less},
    **{"le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
}
UNARY = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}

_PLAIN = (np.ndarray, bool, int, float, complex, list, tuple, range)


@dataclass
class Memory:
    """In a whole program, what an array shares with its slices and views."""

    is_argument: bool = False
    writes: int = 0


class Tile:
    """An array, to NumPy and to `isinstance`. Without dimensions or `memory`, it is a scalar."""

    held: Node
    """Its node, as it stands. `node` is what an operation may read."""
    memory: Memory | None
    writes_seen: int
    recorder: Recorder

    def __init__(
        self, node: Node, memory: Memory | None = None, recorder: Recorder | None = None
    ) -> None:
        memory = memory or (Memory() if node.shape else None)
        seen = memory.writes if memory else 0
        vars(self).update(held=node, memory=memory, writes_seen=seen, recorder=recorder or active())

    @property
    def node(self) -> Node:
        return self.recorder.node_of(self)

    @property
    def __class__(self) -> type:  # pyright: ignore[reportIncompatibleMethodOverride]
        return np.ndarray if self.memory else self.held.dtype.type

    @property
    def shape(self) -> Shape:
        return self.held.shape if self.held.has_shape else self.node.shape

    @property
    def dtype(self) -> DType:
        return self.held.dtype

    @property
    def ndim(self) -> int:
        return len(self.held.shape)

    @property
    def size(self) -> Size:
        return product(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> Size:
        return self.size * self.itemsize

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of unsized object")
        return operator.index(self.shape[0])  # pyright: ignore[reportArgumentType]

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and not self.recorder.is_whole:
            caller = sys._getframe(1).f_code  # pyright: ignore[reportPrivateUsage]
            if sys.version_info < (3, 12) and self.itemsize > 1 and "bytearray" in caller.co_names:
                # No class can lend its memory there, so it would take elements for bytes.
                raise error_like(TypeError, f"bytearray cannot read a {Tile.__name__}")
            return self.recorder.apply(iter, "iterating", (self,), {})
        return map(self.__getitem__, range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = f"np.{ufunc.__name__}"
        if method != "__call__":
            return self.recorder.apply(getattr(ufunc, method), f"{name}.{method}", inputs, keywords)
        function = np.clip if name == "np.clip" else ufunc  # That ufunc has no public name.
        return self.recorder.apply(function, name, inputs, keywords)

    def __array_function__(self, function: Any, _: object, arguments: Any, keywords: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".replace("numpy.", "np.", 1)
        return self.recorder.apply(function, name, arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        if name == "__array_interface__" and _is_asked_by("LOAD_ATTR"):
            array = np.asarray(self)
            # Without strides, Pillow would ask for a buffer, which a tile cannot give.
            return array.__array_interface__ | {"strides": array.strides}
        # NumPy would prefer these two to `__array__`, and the memory would get out unseen.
        if name in ("__array_struct__", "__array_interface__") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute {name!r}")
        attribute = getattr(np.ndarray, name)
        if callable(attribute):
            setattr(Tile, name, _passing_on(attribute, f".{name}"))
            return getattr(self, name)
        return self.recorder.apply(attribute.__get__, f".{name}", (self,), {})

    def __setattr__(self, name: str, value: object) -> None:
        self.recorder.apply(setattr, f"assigning to .{name}", (self, name, value), {})

    def __dir__(self) -> list[str]:
        return dir(np.ndarray)

    def __getitem__(self, key: Any) -> Any:
        return self.recorder.apply(operator.getitem, "indexing", (self, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        is_row = type(key) is int and type(value) is Tile and value.ndim
        if is_row and not _is_asked_by("STORE_SUBSCR"):
            # NumPy's `shuffle` swaps the rows of what is no real array as if they were copies.
            raise error_like(TypeError, f"C code cannot move the rows of a {Tile.__name__}")
        arguments = self, key, value
        self.recorder.apply(operator.setitem, "assigning to a part of a tile", arguments, {})

    __array_priority__ = 0.0
    __hash__ = None  # pyright: ignore[reportAssignmentType]


def _is_asked_by(instruction: str) -> bool:
    """Whether a special method was called by this instruction of Python's, and not by C code."""
    frame = sys._getframe(2)  # pyright: ignore[reportPrivateUsage]
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]] == instruction


def as_real(array: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    """What `__array__` does: the one way by which a tile's memory gets out of sight."""
    return np.array(array, dtype, copy=copy)


def _passing_on(function: Any, name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Tile, *arguments: Any, **keywords: Any) -> Any:
        given = (*arguments, self) if reflected else (self, *arguments)
        return self.recorder.apply(function, name, given, keywords)

    return method


def operator_named(name: str) -> Any:
    return getattr(operator, f"__{name}__")


for _name, _ufunc in (OPERATORS | COMPARISONS | UNARY).items():
    _text = f"np.{_ufunc.__name__}"
    setattr(Tile, f"__{_name}__", _passing_on(operator_named(_name), _text))
    if _name in OPERATORS:
        setattr(Tile, f"__r{_name}__", _passing_on(operator_named(_name), _text, reflected=True))
        setattr(Tile, f"__i{_name}__", _passing_on(operator_named(f"i{_name}"), _text))

_AS_NUMBER = "using a tile as a Python number"
_SPECIAL_METHODS: list[tuple[str, Any, str]] = [
    ("array", as_real, "making a NumPy array of a tile, as np.asarray and `array[tile]` do,"),
    ("bool", bool, "a tile as the condition of if, while, and, or or not"),
    ("delitem", operator.delitem, "deleting a part of a tile"),
    ("divmod", divmod, "np.divmod"),
    *((kind.__name__, kind, _AS_NUMBER) for kind in (int, float, complex, round, operator.index)),
    ("contains", operator.contains, _AS_NUMBER),
    *((show.__name__, show, _AS_NUMBER) for show in (repr, str, format)),
    ("bytes", bytes, "the memory of a tile"),
    ("copy", copy.copy, ".copy"),
    ("deepcopy", copy.deepcopy, ".copy"),
    ("reduce_ex", np.ndarray.__reduce_ex__, "pickling a tile"),
    ("buffer", lambda array, _: memoryview(array), "the memory of a tile"),  # pyright: ignore
]
for _name, _function, _text in _SPECIAL_METHODS:
    setattr(Tile, f"__{_name}__", _passing_on(_function, _text))
setattr(Tile, "__rdivmod__", _passing_on(divmod, "np.divmod", reflected=True))  # noqa: B010
setattr(Tile, "__array_namespace__", lambda self, **_: np)  # noqa: B010  # pyright: ignore

Tile.__name__ = "tilehist stand-in for an array; pass np.asarray(x)"  # C code's errors show this.


def is_tile(value: object) -> bool:
    return type(value) is Tile


def as_operand(value: Any) -> Any:
    """A tile or a plain array. Matrices, masked arrays and tables have meanings of their own."""
    if isinstance(value, Tile):
        return value
    if type(value) not in _PLAIN and not isinstance(value, np.generic):
        raise Refusal(f"an operand of type {type(value).__name__}")
    array: Array = np.asarray(cast(Any, value))
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def as_node(value: Any) -> Node:
    """A tile's node, or a new one for a constant or a size."""
    if isinstance(value, Dim):
        return Number((), INT64, value)
    value = as_operand(value)
    return active().node_of(value) if isinstance(value, Tile) else active().constant(value)


def as_tile(value: Any) -> Tile:
    return value if isinstance(value, Tile) else Tile(as_node(value))
