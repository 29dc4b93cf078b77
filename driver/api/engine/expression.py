"""An array, or element-wise steps on arrays that the next kernel will take in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tilehist.graph.nodes import DType, Node
from tilehist.graph.tile import Tile, as_node
from tilehist.graph.ufuncs import mapped
from tilehist.runtime.call import Array


class Term(NamedTuple):
    """A rule of `graph/bodies.py` on earlier terms; or the next `array` or `number`; or `fixed`."""

    rule: str
    dtype: DType
    operands: tuple[int, ...] = ()
    types: tuple[DType, ...] = ()
    value: int = 0


@dataclass(frozen=True)
class Expression:
    terms: tuple[Term, ...]
    """These say all that decides the code. The last is the result."""
    arrays: Sequence[Array]
    """They all have the result's shape."""
    numbers: Sequence[Array] = ()
    """Matrices of one element."""
    compute: Callable[[], Array] | None = None
    """Gives the elements as an array, for when no kernel takes them in after all."""

    @staticmethod
    def of(array: Array) -> Expression:
        return Expression((Term("array", array.dtype),), [array])

    @property
    def array(self) -> Array | None:
        """The array, if there is nothing to compute."""
        return self.arrays[0] if len(self.terms) == 1 else None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.arrays[0].shape

    @property
    def dtype(self) -> DType:
        return self.terms[-1].dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def viewed(self, view: Callable[[Array], Array]) -> Expression:
        """`view` may move or pick elements, and do nothing else."""
        arrays = list(map(view, self.arrays))
        return replace(self, arrays=arrays, compute=lambda: view(np.asarray(self)))

    def converted(self, dtype: DType) -> Expression:
        terms = (*self.terms, Term("positive", dtype, (len(self.terms) - 1,), (dtype,)))
        return replace(self, terms=terms, compute=lambda: np.asarray(self).astype(dtype))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = self.array if self.compute is None or self.array is not None else self.compute()
        return np.array(array, dtype, copy=copy)


def traced(terms: Sequence[Term], arrays: Iterator[Tile], numbers: Iterator[Tile]) -> Tile:
    nodes: list[Node] = []
    for rule, dtype, operands, types, value in terms:
        if rule in ("array", "number"):
            nodes.append(next(arrays if rule == "array" else numbers).node)
        elif rule == "fixed":
            nodes.append(as_node(np.array(value, dtype)))
        else:
            nodes.append(mapped(rule, [nodes[n] for n in operands], types, dtype).node)
    return Tile(nodes[-1])
