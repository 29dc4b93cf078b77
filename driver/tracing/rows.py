"""A tile seen as rows along one axis, which is how the tile ops work."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.runtime.errors import Error
from tilehist.tracing.mapping import as_numbers, converted
from tilehist.tracing.recording import DType, extents_of, recording, tile_of
from tilehist.tracing.tile import Tile, as_operand, value_of

_UINT64 = np.dtype(np.uint64)


class Rows:
    def __init__(self, x: Any, axis: Any) -> None:
        array = as_operand(np.ravel(x) if axis is None else x)
        if array.ndim == 0:
            raise Error("x is a single number; expected an array of at least one dimension")
        self._shape, self.dtype = array.shape, array.dtype
        self._axis = normalize_axis_index(-1 if axis is None else axis, array.ndim)
        self._is_turned = self._axis < array.ndim - 1
        numbers = as_numbers(array)
        self.src = value_of(numbers.T if self._is_turned else numbers)
        self.count, self.cols = extents_of(self.src)

    def result(self, width: int, dtype: DType) -> hist.TileType:
        """The type of a result with a row for each of these."""
        return tile_of(dtype, (self.count, width))

    def _shape_with(self, *width: int) -> tuple[int, ...]:
        return (*self._shape[: self._axis], *width, *self._shape[self._axis + 1 :])

    def restore(self, result: SSAValue, dtype: DType) -> Tile:
        """Such a result, with its columns in the axis's place."""
        shape = self._shape_with(extents_of(result)[1])
        return Tile(recording().transposed(result) if self._is_turned else result, shape, dtype)

    def restore_column(self, result: SSAValue, dtype: DType) -> Tile:
        """One value per row, without the axis."""
        return Tile(result, self._shape_with(), dtype)

    def column(self, values: Any, name: str, largest: int) -> SSAValue:
        """One integer, or one per row. Only a constant can be checked to be from 0 to `largest`."""
        column = as_operand(values)
        if column.dtype.kind not in "iu" and type(values) is not int:
            raise Error(f"{name} must hold integers, found {column.dtype}")
        batch = self._shape_with()
        if column.size != 1 and column.shape not in (batch, (1, *batch), self._shape_with(1)):
            expected = f"expected one integer, or one per row in shape {batch}"
            raise Error(f"{name} has shape {column.shape}; {expected}")
        if not isinstance(column, Tile):
            for extreme in (column.min(initial=0), column.max(initial=0)):
                if not 0 <= extreme <= largest:
                    raise Error(f"{name} must be from 0 to {largest}, found {extreme}")
        elif np.iinfo(column.dtype).max < largest and column.dtype.kind == "i":
            column = as_operand(np.maximum(column, 0))  # Widening would make a negative one huge.
        if np.iinfo(column.dtype).max < largest:
            column = converted(column, _UINT64)
        return value_of(column, (column.size, 1))

    def lengths(self, lengths: Any) -> SSAValue | None:
        return None if lengths is None else self.column(lengths, "lengths", self.cols)
