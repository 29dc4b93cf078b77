"""Sizes that are known only at run time, in a normal form, so that equal ones are seen to be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any, NoReturn

import numpy as np

from tilehist.graph.recorder import Refusal
from tilehist.runtime import sizes

_Terms = dict[tuple[str, ...], int]
"""For each product of names, sorted, its factor. A `min` or a quotient counts as a name."""


def _refused(*_: object) -> NoReturn:
    instead = "a named size is not known until the compiled code runs"
    raise Refusal("using a named size in `if`, `len`, `range` or as a Python number", instead)


class Dim:
    """A polynomial in named sizes. It acts as a Python integer where its value is not needed."""

    def __init__(self, terms: _Terms) -> None:
        self.terms = dict(sorted(terms.items()))

    @staticmethod
    def named(name: str) -> Dim:
        return Dim({(name,): 1})

    @property
    def formula(self) -> sizes.Size:
        def total(sign: int) -> sizes.Size:
            products = (
                reduce(partial(sizes.formula, "mul"), (*names, factor * sign))
                for names, factor in reversed(self.terms.items())
                if factor * sign > 0
            )
            return reduce(partial(sizes.formula, "add"), products, 0)

        return sizes.formula("sub", total(1), total(-1))

    def __add__(self, other: Any) -> Any:
        if (terms := _terms_of(other)) is None:
            return NotImplemented
        return _sum_of([*self.terms.items(), *terms.items()])

    def __mul__(self, other: Any) -> Any:
        if (terms := _terms_of(other)) is None:
            return NotImplemented
        return _sum_of(
            (tuple(sorted(names + others)), factor * more)
            for names, factor in self.terms.items()
            for others, more in terms.items()
        )

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return NotImplemented if _terms_of(other) is None else self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __floordiv__(self, other: Any) -> Any:
        return NotImplemented if _terms_of(other) is None else quotient(self, other)

    def __rfloordiv__(self, other: Any) -> Any:
        return NotImplemented if _terms_of(other) is None else quotient(other, self)

    def __mod__(self, other: Any) -> Any:
        return NotImplemented if _terms_of(other) is None else self - self // other * other

    def __eq__(self, other: object) -> Any:
        return NotImplemented if _terms_of(other) is None else same(self, other) or _refused()

    def __lt__(self, other: object) -> Any:
        return NotImplemented if _terms_of(other) is None else _refused()

    def __truediv__(self, other: object) -> Any:
        return self < other

    def __hash__(self) -> int:
        return hash(tuple(self.terms.items()))

    def __repr__(self) -> str:
        return str(self.formula)

    __radd__, __rmul__ = __add__, __mul__
    __le__ = __gt__ = __ge__ = __lt__
    __bool__ = __index__ = __int__ = __float__ = __rtruediv__ = __array__ = _refused


Size = int | Dim
Shape = tuple[Size, ...]


def _terms_of(size: object) -> _Terms | None:
    """None for an array, whose own operator then takes over."""
    if isinstance(size, Dim):
        return size.terms
    if type(size) in (int, bool) or issubclass(type(size), np.integer):
        return {(): int(size)}  # pyright: ignore[reportArgumentType]
    return _refused() if isinstance(size, float) and not hasattr(size, "recorder") else None


def _sum_of(terms: Iterable[tuple[tuple[str, ...], int]]) -> Size:
    total = Counter[tuple[str, ...]]()
    for names, factor in terms:
        total[names] += factor
    kept = {names: factor for names, factor in total.items() if factor}
    return Dim(kept) if any(kept) else kept.get((), 0)


def formula_of(size: Size) -> sizes.Size:
    return size.formula if isinstance(size, Dim) else int(size)


def same(a: object, b: object) -> bool:
    """Whether two sizes are known to be equal."""
    if isinstance(a, Dim) or isinstance(b, Dim):
        return isinstance(a, Dim) and isinstance(b, Dim) and a.terms == b.terms
    return a == b


def same_shape(a: Sequence[Size], b: Sequence[Size]) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def is_negative(size: Size) -> bool:
    """Whether it counts from the end, as `-1` and `-k` do."""
    return all(factor < 0 for factor in size.terms.values()) if isinstance(size, Dim) else size < 0


def at_most(small: Size, large: Size) -> bool:
    """Whether `small <= large` is known to hold."""
    gap = large - small
    return all(factor > 0 for factor in gap.terms.values()) if isinstance(gap, Dim) else gap >= 0


def least(a: Size, b: Size) -> Size:
    if at_most(a, b) or at_most(b, a):
        return a if at_most(a, b) else b
    return Dim.named(str(sizes.formula("min", *sorted(map(formula_of, (a, b)), key=str))))


def quotient(top: Size, bottom: Size) -> Size:
    terms, divisor = _terms_of(top) or {}, _terms_of(bottom) or {}
    if not isinstance(top, Dim) and not isinstance(bottom, Dim):
        return top // bottom
    if len(divisor) == 1:
        ((names, factor),) = divisor.items()
        if all(Counter(names) <= Counter(own) and not n % factor for own, n in terms.items()):
            return _sum_of(
                (tuple((Counter(own) - Counter(names)).elements()), n // factor)
                for own, n in terms.items()
            )
    return Dim.named(str(sizes.formula("div", formula_of(top), formula_of(bottom))))


def product(shape: Iterable[Size]) -> Size:
    return reduce(lambda total, size: total * size, shape, 1)


def broadcast(*shapes: Shape) -> Shape:
    """As NumPy's. Named sizes never repeat: the compiled code requires them to be equal."""
    if len(others := [shape for shape in shapes if shape]) == 1:
        return tuple(others[0])
    found: list[Size] = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        lengths = [shape[axis] for shape in shapes if len(shape) >= -axis]
        numbers = {size for size in lengths if not isinstance(size, Dim)} - {1}
        if len(numbers) > 1:
            listed = " ".join(map(str, shapes))
            raise ValueError(f"operands could not be broadcast together with shapes {listed}")
        found.append([*numbers, *(size for size in lengths if isinstance(size, Dim)), 1][0])
    return tuple(found)
