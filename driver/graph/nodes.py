"""The nodes of a graph. Each is an array of any number of dimensions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tilehist.graph.dims import Shape, Size, product, same
from tilehist.graph.places import Place
from tilehist.graph.recorder import Refusal, active
from tilehist.runtime.arrays import element_of_dtype
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, Kind

DType = np.dtype[Any]
Extents = tuple[Size, Size]
"""The rows and columns of a matrix."""

BOOL, INT64 = np.dtype(bool), np.dtype(np.int64)


def element_for(dtype: DType) -> Element:
    if (element := element_of_dtype(dtype)) is None or not dtype.isnative:
        raise Refusal(f"an array of type {dtype}")
    return element


def is_float(dtype: DType) -> bool:
    return element_for(dtype).kind is Kind.FLOAT


def as_matrix(shape: Shape) -> Extents:
    """A row for each place in the leading axes. So a vector is one row."""
    return product(shape[:-1]), shape[-1] if shape else 1


@dataclass(eq=False)
class Node:
    shape: Shape
    dtype: DType
    array: Array | None = field(default=None, init=False)
    """Its elements, if they are known."""
    below: Size | None = field(default=None, init=False)
    """If known, its elements are integers from 0 to below this."""
    place: Place | None = field(default=None, init=False)
    name: str | None = field(default=None, init=False)
    origin: object = field(default=None, init=False)
    """What a later rule may want to know of how it was made."""
    has_shape = True
    """False for the elements under a mask, until they have been counted."""

    def __post_init__(self) -> None:
        active().add(self)

    @property
    def inputs(self) -> Sequence[Node]:
        return ()

    @property
    def is_scalar(self) -> bool:
        return all(same(size, 1) for size in self.shape)


@dataclass(eq=False)
class Given(Node):
    """An argument, or with its `array` a constant."""

    is_fixed: bool = field(default=False, init=False)
    """Whether a constant is worth compiling in, as a divisor is."""
    is_pitched: bool = field(default=False, init=False)
    """Whether an argument's rows may lie any distance apart."""


class Held(Given):
    """Outside a whole program, a real array. Every small result gets one, so it is made quickly."""

    def __init__(self, array: Array) -> None:
        self.shape, self.dtype, self.array = array.shape, array.dtype, array


@dataclass(eq=False)
class Number(Node):
    """A size, as an int64."""

    size: Size


@dataclass(eq=False)
class Mapped(Node):
    """A rule of `bodies.py`, on operands that are broadcast and converted to `types`."""

    rule: str
    operands: Sequence[Node]
    types: tuple[DType, ...]

    @property
    def inputs(self) -> Sequence[Node]:
        return self.operands


@dataclass(eq=False)
class Reshaped(Node):
    base: Node

    @property
    def inputs(self) -> Sequence[Node]:
        return (self.base,)


class Index(NamedTuple):
    """An operand of type `index`."""

    size: Size
    is_extent: bool = False
    """Whether the result's type says the same, so that it is left out where that is static."""


@dataclass(eq=False)
class Op:
    """An op of the dialect `hist`. Its parts are matrices, lists of those, indices and clauses."""

    name: str
    parts: Mapping[str, Any]
    results: list[Made] = field(default_factory=list["Made"])

    @property
    def inputs(self) -> list[Node]:
        listed: list[list[Any]] = [p if type(p) is list else [p] for p in self.parts.values()]
        return [part for parts in listed for part in parts if isinstance(part, Node)]


@dataclass(eq=False)
class Made(Node):
    """A matrix that an op gives."""

    op: Op

    @property
    def inputs(self) -> Sequence[Node]:
        return self.op.inputs
