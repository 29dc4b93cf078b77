"""Outside a whole program: the work that is put off, and what a kernel needs to take it in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tilehist.api.engine.expression import Expression, Term
from tilehist.graph.nodes import Given, Mapped, Node
from tilehist.runtime.call import Array

View = Callable[[Array], Array]


@dataclass(eq=False)
class Viewed(Node):
    """A slice, a transpose or a reshape of what is not computed yet."""

    base: Node
    view: View
    select: Callable[[], Any] | None = None
    """Gives the elements without the base, for when nothing else can see that."""

    @property
    def inputs(self) -> Sequence[Node]:
        return (self.base,)


@dataclass(eq=False)
class Later(Node):
    """The result of a step that no kernel takes in, such as a sort. Its `replay` computes it."""

    operands: Sequence[Node]

    @property
    def inputs(self) -> Sequence[Node]:
        return self.operands


@dataclass(eq=False)
class Masked(Later):
    """`x[mask]`, for those two operands. A count can read `x` instead, and skip the rest."""

    has_shape = False


@dataclass
class Pending:
    """What is kept about a node until it is computed."""

    tile: Callable[[], object] = lambda: None
    """A weak reference to the tile that stands for it."""
    replay: Callable[[], Any] | None = None
    """Makes the user's call again, on real arrays."""
    replayed: Sequence[Node] = field(default=())
    """What that call takes."""
    steps: int = 1
    reads: int = 0
    views: int = 0


def can_fuse(node: Node) -> bool:
    """Whether it is computed, or can be a part of an `Expression`."""
    while isinstance(node, Viewed) and node.array is None:
        node = node.base
    return node.array is not None or isinstance(node, Mapped)


def arrays_read_by(node: Node) -> Iterator[Array]:
    waiting, seen = [node], {node}
    while waiting:
        for operand in waiting.pop().inputs:
            if operand.array is not None:
                yield operand.array
            elif operand not in seen:
                seen.add(operand)
                waiting.append(operand)


def expression_of(root: Node, is_fused: Callable[[Node], bool]) -> Expression:
    """`is_fused` hears of each step, and may compute it instead. Views move on to the arrays."""
    terms = _Terms(root.shape, is_fused)
    terms.visit(root, ())
    return Expression(tuple(term for _, term in terms.known.values()), terms.arrays, terms.numbers)


class _Terms:
    def __init__(self, shape: Any, is_fused: Callable[[Node], bool]) -> None:
        self._shape, self._is_fused = shape, is_fused
        self.known: dict[object, tuple[int, Term]] = {}
        self.arrays: list[Array] = []
        self.numbers: list[Array] = []

    def visit(self, node: Node, views: tuple[Viewed, ...]) -> int:
        if (node, views) in self.known:
            return self.known[node, views][0]
        if node.array is None and self._is_fused(node):
            if isinstance(node, Viewed):
                return self.visit(node.base, (node, *views))
            assert isinstance(node, Mapped)
            operands = tuple(self.visit(operand, views) for operand in node.operands)
            if node.rule == "view":  # A copy.
                return operands[0]
            return self._add((node, views), Term(node.rule, node.dtype, operands, node.types))
        array = node.array
        assert array is not None
        if isinstance(node, Given) and node.is_fixed:
            return self._add(node, Term("fixed", node.dtype, value=array.item()))
        if array.size == 1:
            return self._add(node, Term("number", node.dtype), array.reshape(1, 1))
        for viewed in views:
            array = viewed.view(_filling(array, viewed.base.shape))
        return self._add((node, views), Term("array", node.dtype), _filling(array, self._shape))

    def _add(self, key: object, term: Term, array: Array | None = None) -> int:
        if key not in self.known:
            self.known[key] = len(self.known), term
            if array is not None:
                (self.arrays if term.rule == "array" else self.numbers).append(array)
        return self.known[key][0]


def _filling(array: Array, shape: Any) -> Array:
    return array if array.shape == shape else np.broadcast_to(array, shape)
