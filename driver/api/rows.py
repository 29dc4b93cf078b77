"""An array of any shape, seen as rows along one axis."""

from math import prod
from typing import Any

import numpy as np

from tilehist.api.axes import position_of
from tilehist.api.layouts import in_memory_order, merged, pitch_of
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory

_LARGE_BITS = 24
"""Arrays of fewer elements than this power of two are not worth checking against memory."""


class Rows:
    """
    The input of an array function, as `count` rows of `cols` elements. Nothing is copied.

    `view` has the rows along its last axis, and is a matrix if the strides allow. Only a flattened
    input that no one stride runs through keeps its own shape. `pitch` is None unless a kernel can
    read `view` as it lies. With `any_order`, a flattened input is taken in the order of its memory.
    """

    __slots__ = ("_axis", "_batch", "array", "cols", "count", "element", "pitch", "view")

    def __init__(self, x: Any, axis: Any, *, any_order: bool = False) -> None:
        self.array, self.element = as_array(x, "x")
        array = self.array
        if array.size >> _LARGE_BITS and not array.flags.c_contiguous and 0 in array.strides:
            check_memory(array.nbytes)  # A broadcast may have to be copied out.
        last = array.ndim - 1
        if axis is None:
            self._axis, self._batch, self.cols = 0, (), array.size
        elif last < 0:
            raise Error("x is a single number; expected an array of at least one dimension")
        else:
            self._axis = last if type(axis) is int and axis == -1 else position_of(axis, array.ndim)
            if self._axis != last:
                array = array.transpose(
                    *range(self._axis), *range(self._axis + 1, last + 1), self._axis
                )
            self._batch, self.cols = array.shape[:-1], array.shape[-1]
        self.count = prod(self._batch)
        self.pitch: int | None = self.cols
        if array.flags.c_contiguous:
            self.view = array.reshape(self.count, self.cols)
            return
        if axis is None:
            self.view = merged(in_memory_order(array) if any_order else array)[None]
        else:
            self.view = merged(array, keep=1)
        self.pitch = pitch_of(self.view)

    @property
    def are_columns(self) -> bool:
        """Whether the rows are the columns of matrices in memory, as an image's channels are."""
        if self.pitch is not None or self.view.shape[-1] != self.cols:
            return False
        return pitch_of(self.view[(0,) * (self.view.ndim - 2)].T) is not None

    def are_all_of(self, x: Any) -> bool:
        """Whether a kernel can take `x` itself in place of `view`, whatever its elements are."""
        is_plain = self.array is x and self.array.dtype.kind != "b"
        return is_plain and self.array.flags.c_contiguous and self.along_last_axis

    def copied(self) -> Array:
        """All rows as a contiguous matrix."""
        return np.ascontiguousarray(self.view).reshape(self.count, self.cols)

    @property
    def along_last_axis(self) -> bool:
        return self._axis == len(self._batch)

    def new_result(self, width: int, dtype: Any) -> Array:
        """An uninitialised matrix with a row for each of these."""
        if self.count * width >> _LARGE_BITS:
            check_memory(self.count * width * np.dtype(dtype).itemsize)
        return np.empty((self.count, width), dtype)

    def shape_with(self, width: int) -> tuple[int, ...]:
        """The input's shape, with `width` along the axis."""
        return (*self._batch[: self._axis], width, *self._batch[self._axis :])

    def restore(self, result: Array) -> Array:
        """A matrix with one row per input row, in the input's own layout of dimensions."""
        if len(self._batch) != 1:
            result = result.reshape((*self._batch, result.shape[1]))
        return result if self._axis == len(self._batch) else np.moveaxis(result, -1, self._axis)

    def as_numbers(self, values: Array) -> Array:
        """Selected elements, widened exactly where NumPy could only show bfloat16 as its bits."""
        if self.element.name == "bf16" and values.dtype == np.uint16:
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values

    def restore_column(self, result: Array) -> Any:
        """One value per row, without the axis: a NumPy scalar where the input was a vector."""
        return result.reshape(self._batch)[()]

    def column(self, values: Any, name: str, largest: int) -> Array:
        """One integer, or one per row, from 0 to `largest`, as a column of uint64."""
        column = np.empty((self.count, 1), np.uint64)
        if type(values) is int and 0 <= values <= largest:
            column.fill(values)
            return column
        if isinstance(values, int):
            raise Error(f"{name} must be from 0 to {largest}, found {values}")
        array, _ = as_array(values, name)
        if array.size:
            if array.dtype.kind not in "iu":
                raise Error(f"{name} must hold integers, found {array.dtype}")
            for extreme in (int(array.min()), int(array.max())):
                if not 0 <= extreme <= largest:
                    raise Error(f"{name} must be from 0 to {largest}, found {extreme}")
        if array.shape == self.shape_with(1):
            array = array.reshape(self._batch)
        try:
            column.reshape(self._batch)[...] = array
        except ValueError:
            raise Error(
                f"{name} has shape {array.shape}; expected one integer, "
                f"or one per row in shape {self._batch}"
            ) from None
        return column

    def lengths(self, lengths: Any) -> Array | None:
        return None if lengths is None else self.column(lengths, "lengths", self.cols)
