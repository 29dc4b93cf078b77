"""How arrays lie in memory, and cutting them into boxes."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import partial
from math import prod

import numpy as np

from tilehist.runtime.call import Array

WORTH_TRANSPOSING = 1 << 14
"""NumPy copies fewer elements than this in about the time that one more call of a kernel takes."""

Box = tuple[int, int, tuple[int | slice, ...]]
"""Elements that follow one another: the number of the first, how many, and their index."""


class Lie(Enum):
    """What a kernel gets of an array, for some rows."""

    ROWS = auto()
    COLUMNS = auto()
    """The transpose, as for the channels of an image."""
    ONE_ROW = auto()
    """The array is the same in each row."""
    ONE_COLUMN = auto()
    """The array is the same along each row."""


class Grid:
    """
    Arrays of one shape, as `count` rows of `cols` elements along some axes. Nothing is copied.

    With `any_order`, the elements of a row may come in the order of their memory.
    """

    def __init__(self, arrays: Sequence[Array], axes: Sequence[int], any_order: bool) -> None:
        first = arrays[0]
        kept = [axis for axis in range(first.ndim) if axis not in axes]
        backwards: tuple[slice, ...] = ()
        if any_order and not first.flags.c_contiguous:
            steps = (-1 if s < 0 and axis in axes else 1 for axis, s in enumerate(first.strides))
            backwards = tuple(slice(None, None, step) for step in steps)
            axes = sorted(axes, key=lambda axis: -abs(first.strides[axis]))
        self.turn = partial(_turned, backwards, (*kept, *axes))
        """Gives an array like these with the elements in the grid's order."""
        turned = list(map(self.turn, arrays))
        self.batch = _merged(turned, slice(None, len(kept)))
        self.row = _merged(turned, slice(len(kept), None))
        self.count, self.cols = prod(self.batch), prod(self.row)
        self.views = [array.reshape(*self.batch, *self.row) for array in turned]
        self.lies = list(map(self._lie_of, self.views))
        if len(set(self.lies)) == 1 and self.lies[0] in (Lie.ONE_ROW, Lie.ONE_COLUMN):
            self.lies[0] = Lie.ROWS  # One of them must have the size.

    def _lie_of(self, view: Array) -> Lie:
        if view.flags.c_contiguous or not view.size:
            return Lie.ROWS
        if self.cols > 1 and not any(view.strides[len(self.batch) :]):
            return Lie.ONE_COLUMN
        if self.count > 1 and not any(view.strides[: len(self.batch)]):
            return Lie.ONE_ROW
        # Of one row with gaps, NumPy's copy is as quick as ours, unless the elements are narrow.
        has_columns = len(self.row) == 1 and (self.count > 1 or view.itemsize <= 2)
        if has_columns and self.batch[-1] * self.cols >= WORTH_TRANSPOSING:
            matrix = view[(0,) * (len(self.batch) - 1)]
            if not has_rows(matrix) and has_rows(matrix.T):
                return Lie.COLUMNS
        return Lie.ROWS

    @property
    def is_in_place(self) -> bool:
        """Whether one call could read all rows where they lie."""
        pairs = zip(self.views, self.lies, strict=True)
        return len(self.batch) == len(self.row) == 1 and all(
            lie is not Lie.ROWS or has_rows(view) for view, lie in pairs
        )

    def matrices(self, rows: Box, cols: Box) -> list[Array]:
        """A matrix with contiguous rows for each array, copied only if it must be."""
        found: list[Array] = []
        for view, lie in zip(self.views, self.lies, strict=True):
            _, height, some = (0, 1, (0,) * len(self.batch)) if lie is Lie.ONE_ROW else rows
            _, width, part = (0, 1, (0,) * len(self.row)) if lie is Lie.ONE_COLUMN else cols
            rest = (slice(None),) * (len(self.batch) - len(some))
            matrix = view[(*some, *rest, *part, ...)].reshape(height, width)
            matrix = matrix.T if lie is Lie.COLUMNS else matrix
            is_usable = matrix.flags.c_contiguous if lie is Lie.ONE_COLUMN else has_rows(matrix)
            found.append(matrix if is_usable else np.ascontiguousarray(matrix))
        return found

    def blocks_of(self, start: int, count: int, width: int, array: Array) -> Array:
        """Of an array like these, `count` times `width` elements of each row, from `start` on."""
        view = self.turn(array).reshape(*self.batch, *self.row)
        part = _stretch(view, len(self.batch), start, start + count * width)
        return part.reshape(*self.batch, count, width)


def _stretch(view: Array, axis: int, start: int, stop: int) -> Array:
    """A slice of the axes from `axis` on, as if they were one. Little more than that is copied."""
    inner, kept = prod(view.shape[axis + 1 :]), (slice(None),) * axis
    first, last = start // inner, -(-stop // inner)
    if inner <= max(stop - start, 1):
        flat = view[(*kept, slice(first, last))].reshape(*view.shape[:axis], (last - first) * inner)
        return flat[..., start - first * inner : stop - first * inner]
    spans = (
        (n, max(start - n * inner, 0), min(stop - n * inner, inner)) for n in range(first, last)
    )
    return np.concatenate([_stretch(view[(*kept, n)], axis, *span) for n, *span in spans], axis)


def _turned(steps: tuple[slice, ...], order: tuple[int, ...], array: Array) -> Array:
    return (array[steps] if steps else array).transpose(order)


def has_rows(matrix: Array) -> bool:
    """Whether each row is contiguous, and lies after the one before."""
    (height, width), (pitch, step) = matrix.shape, matrix.strides
    return matrix.flags.c_contiguous or (
        height > 1 and (width == 1 or step == matrix.itemsize) and pitch >= width * matrix.itemsize
    )


def _merged(arrays: Sequence[Array], axes: slice) -> tuple[int, ...]:
    """The sizes of these axes, with neighbours joined wherever every array's strides allow."""
    shape = arrays[0].shape[axes]
    if len(shape) < 2 or not arrays[0].size:
        return (prod(shape),)
    sizes: list[int] = []
    outer: Sequence[int] = ()
    for size, *strides in zip(shape, *(array.strides[axes] for array in arrays), strict=True):
        if size != 1:
            if sizes and outer == [size * stride for stride in strides]:
                sizes[-1] *= size
            else:
                sizes.append(size)
            outer = strides
    return tuple(sizes or [1])


def boxes(shape: Sequence[int], most: int) -> Iterator[Box]:
    """Boxes of at most `most` elements that cover an array of this shape, in order."""
    inner = prod(shape[1:])
    if inner > most:
        for number in range(shape[0]):
            for start, size, index in boxes(shape[1:], most):
                yield number * inner + start, size, (number, *index)
    elif inner and shape[0]:
        step = -(-shape[0] // -(-shape[0] // (most // inner)))  # The fewest equal shares.
        for first in range(0, shape[0], step):
            yield first * inner, min(step, shape[0] - first) * inner, (slice(first, first + step),)
