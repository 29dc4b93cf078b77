"""What is known of a float's size before it runs, so that needless guards are left out."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tilehist.runtime.elements import Element


class Bounds(NamedTuple):
    """A float is a NaN, or lies between these."""

    low: float = -np.inf
    high: float = np.inf

    @property
    def is_finite(self) -> bool:
        return -np.inf < self.low and self.high < np.inf

    def paired(self, other: "Bounds", choose: Callable[[float, float], float]) -> "Bounds":
        return Bounds(*map(choose, self, other))

    def union(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), max(self.high, other.high))


def bounds_after(function: Callable[..., Any], element: Element, *operands: Bounds) -> Bounds:
    """
    Of what a NumPy function gives in f32 or f64, if it only rises or falls with each operand.

    Rounding keeps numbers in order, so the extremes come from the operands' own.
    """
    with np.errstate(all="ignore"):
        found = function(*np.array(list(product(*operands))).astype(element.numpy_name).T)
    known = Bounds(float(found.min()), float(found.max()))
    return known if known.is_finite and all(bounds.is_finite for bounds in operands) else Bounds()
