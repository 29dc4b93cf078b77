"""The `axis` argument of functions that can reduce several axes."""

from typing import Any, cast

from numpy.exceptions import AxisError

from tilehist.runtime.arrays import as_integer
from tilehist.runtime.errors import Error, error_like


def axes_of(axis: Any, dimensions: int) -> tuple[int, ...]:
    """The axes that a number, a sequence of numbers or None stands for, in ascending order."""
    if axis is None:
        return tuple(range(dimensions))
    named = cast(list[Any], axis) if isinstance(axis, tuple | list) else [axis]
    axes = {position_of(one, dimensions) for one in named}
    if len(axes) < len(named):
        raise Error(f"axis {axis} names an axis twice")
    return tuple(sorted(axes))


def position_of(axis: Any, dimensions: int) -> int:
    number = as_integer(axis, "axis")
    if not -dimensions <= number < dimensions:
        message = f"axis {number} does not exist in an array of {dimensions} dimension(s)"
        raise error_like(AxisError, message)
    return number % dimensions
