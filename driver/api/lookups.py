"""Looking up indices in a table, with NumPy's meaning: from the end if negative, and checked."""

from typing import Any

import numpy as np

from tilehist.api.dispatch import array_function, as_source, how_of, rows_of
from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.rows import Matrix, Rows, where
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Dim, Size, at_most, same
from tilehist.graph.moves import emit
from tilehist.graph.tile import is_tile
from tilehist.runtime.call import unsigned_dtype
from tilehist.runtime.errors import error_like

_OUTSIDE = "an index is out of bounds"


def are_within(indices: Any, length: Size) -> bool:
    """Whether their type, or the way they were made, keeps them from 0 to below `length`."""
    below = indices.held.below if is_tile(indices) else None
    if below is None and indices.dtype.kind == "u":
        below = 1 << (8 * indices.dtype.itemsize)
    return below is not None and at_most(below, length)


@array_function
def looked_up(indices: Any, table: Any, is_safe: bool) -> Any:
    """`table` is a matrix of one row, or of one for each row along the last axis of `indices`."""
    if not is_safe and type(indices) is np.ndarray and _are_positions(indices, table.shape[1]):
        indices, is_safe = indices.view(unsigned_dtype(8 * indices.itemsize)), True
    source, is_shared = as_source(indices, "indices"), same(table.shape[0], 1)
    is_flat = is_shared and not is_tile(source) and all(x.flags.c_contiguous for x in source.arrays)
    axis = None if is_flat or not source.ndim else -1
    rows = rows_of([source], axis, how_of(None, {}), beside=[table])
    return gathered(rows, table, is_safe).reshape(source.shape)[()]


def _are_positions(indices: Any, length: Size) -> bool:
    """Most indices neither count from the end nor fail. One read shows that, and saves the rest."""
    if not (indices.size and indices.dtype.isnative) or isinstance(length, Dim):
        return False
    largest = int(indices.view(unsigned_dtype(8 * indices.itemsize)).max())
    return largest < min(length, np.iinfo(indices.dtype).max + 1)


def gathered(rows: Rows, table: Any, is_safe: bool) -> Matrix:
    """The elements of `table` that the rows name."""
    matrix = table if is_tile(table) else np.ascontiguousarray(table)
    operand = Shared(matrix) if same(table.shape[0], 1) else matrix
    found, *largest = rows.run(_gather, operand, table.shape[1], is_safe=is_safe)
    for positions in largest:
        if isinstance(rows, TracedRows):
            outside = positions >= table.shape[1]
            failing = outside if at_most(1, rows.cols) else outside & (rows.length() > 0)
            rows.check(failing, IndexError, _OUTSIDE)
        elif found.size and positions.max() >= table.shape[1]:
            raise error_like(IndexError, _OUTSIDE)
    return found


def _gather(rows: TracedRows, table: Matrix, length: Any, is_safe: bool) -> list[Matrix]:
    """Unless it `is_safe`, also each row's largest position. A negative one counts as huge."""
    positions = rows.x
    if not is_safe and (rows.dtype.kind == "i" or rows.dtype.itemsize == 8):  # To NumPy, signed.
        needed = (
            np.dtype(np.int64) if isinstance(length, Dim) else np.min_scalar_type(-2 * length - 1)
        )
        signed = positions.astype(f"i{max(rows.dtype.itemsize, needed.itemsize)}", copy=False)
        positions = where(signed < 0, signed + length, signed)
        positions = positions.astype(unsigned_dtype(8 * positions.itemsize))
    found = emit("gather", (rows.count, rows.cols, table.dtype), table=table, indices=positions)
    return found if is_safe else [*found, rows.reduce("max", positions.dtype, positions)]
