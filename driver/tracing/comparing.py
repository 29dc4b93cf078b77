"""Comparisons, which NumPy gets right between any two types, and for any Python number."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tilehist.tracing import floats
from tilehist.tracing.bits import Bits
from tilehist.tracing.mapping import BOOL, as_numbers, mapped
from tilehist.tracing.recording import DType, element_for, is_float
from tilehist.tracing.tile import Tile

RELATIONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def compared(ufunc: np.ufunc, operands: Sequence[Any], types: Sequence[DType]) -> Tile:
    """`types` are those that NumPy compares in. An operand may still be a Python number."""
    relation, (lhs, rhs) = RELATIONS[ufunc.__name__], operands
    if not isinstance(lhs, Tile):
        relation, lhs, rhs, types = _MIRRORED[relation], rhs, lhs, types[::-1]
    element = element_for(types[0])
    is_one_number = not isinstance(rhs, Tile) and np.size(rhs) == 1
    if is_one_number and isinstance(lhs, Tile) and not is_float(lhs.dtype):
        x = as_numbers(lhs)
        rule = _against_number(relation, lhs.dtype, rhs)
        return mapped(rule, [x], [x.dtype], BOOL, np.broadcast_shapes(x.shape, np.shape(rhs)))
    pair = zip((lhs, rhs), types, strict=True)
    typed = [x if isinstance(x, Tile) else np.asarray(x, dtype) for x, dtype in pair]
    if is_float(types[0]):
        return mapped(partial(floats.compare, relation, element=element), typed, types, BOOL)
    return mapped(partial(_integers, relation), typed, types, BOOL)


def _integers(relation: str, lhs: Bits, rhs: Bits) -> Bits:
    if lhs.is_signed == rhs.is_signed:
        return lhs.compare(relation, rhs)
    if rhs.is_signed:
        return _integers(_MIRRORED[relation], rhs, lhs)
    # No type holds both int64 and uint64. A negative number is below all the unsigned ones.
    holds = lhs.signed(False).compare(relation, rhs)
    return holds | (lhs < 0) if relation in ("lt", "le", "ne") else holds & (lhs > -1)


def _against_number(relation: str, dtype: DType, number: Any) -> Callable[[Bits], Bits]:
    """
    Compare integers with a number of any type and size, without converting them.

    The integers that NumPy finds equal to the number form a range, which may be empty. Those
    before it are less, and those after it greater.
    """
    low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)

    def first_that_is(ufunc: np.ufunc) -> int:
        start, stop = low, high + 1  # `bisect` cannot take a range as long as a 64-bit type's.
        while start < stop:
            middle = (start + stop) // 2
            holds = ufunc(np.array([middle], dtype), number).item()
            start, stop = (start, middle) if holds else (middle + 1, stop)
        return start

    with np.errstate(invalid="ignore"):
        start, stop = first_that_is(np.greater_equal), first_that_is(np.greater)
        is_nan = bool(number != number)

    def rule(x: Bits) -> Bits:
        def always(holds: bool) -> Bits:
            return x.compare("eq" if holds else "ne", x)

        def versus(relation: str, bound: int) -> Bits:
            return x.compare(relation, bound) if bound <= high else always(relation == "lt")

        if is_nan:
            return always(relation == "ne")
        if stop == start + 1:
            return x.compare(relation, start)
        if relation in ("eq", "ne"):
            inside = versus("ge", start) & versus("lt", stop)
            return inside if relation == "eq" else ~inside
        bound = start if relation in ("lt", "ge") else stop
        return versus("lt" if relation in ("lt", "le") else "ge", bound)

    return rule
