"""The row program behind every histogram: it puts elements in bins, and counts or weighs them."""

from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.rows import Matrix, Rows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Size, product
from tilehist.graph.nodes import INT64, Index
from tilehist.numpy.searches import slots_among
from tilehist.runtime import limits
from tilehist.runtime.call import Array

Adding = Literal["ones", "floats", "integers", "upper halves", "infinite or NaN"]
"""What an element adds to its bin: 1, or this of its weight, which is the rows' last source."""


class Tally(NamedTuple):
    thresholds: tuple[Array, ...]
    """Those of each dimension. With none, each element is the number of its bin."""
    shape: tuple[Size, ...]
    """The bins of each dimension. Results have them all in one row."""

    def counts(self, rows: Rows) -> Matrix:
        return self.totals(rows, "ones")

    def wide_totals(self, rows: Rows) -> list[Matrix]:
        """The sums of 64-bit weights and of their upper halves, in one pass. For one dimension."""
        return rows.run(_wide_in_ranges, self.shape[0], Shared(self.thresholds[0][None]))

    def totals(self, rows: Rows, adding: Adding, onto: Matrix | None = None) -> Matrix:
        tables = [Shared(row[None]) for row in self.thresholds]
        if len(tables) < 2:
            return rows.run(_in_ranges, self.shape[0], onto, *tables, adding=adding)[0]
        if self._fits_one_op:
            # The op has a bin for each threshold, even for the one that ends the last.
            (height, width), pitch = self.shape, len(self.thresholds[1])
            if onto is not None:
                spare: Any = [(0, 0), (0, 0), (0, pitch - width)]
                onto = np.pad(onto.reshape(1, height, width), spare).reshape(1, -1)
            (found,) = rows.run(_in_ranges, height * pitch, onto, *tables, adding=adding)
            return found.reshape(height, pitch)[:, :width].reshape(1, height * width)
        return rows.run(_in_cells, onto, *self.shape, *tables, adding=adding)[0]

    @property
    def _fits_one_op(self) -> bool:
        lengths = list(map(len, self.thresholds))
        return len(lengths) == 2 and lengths[1] >= self.shape[1] and prod(lengths) <= limits.EDGES


def _in_ranges(
    rows: TracedRows, bins: Size, onto: Matrix | None, *thresholds: Matrix, adding: Adding
) -> Matrix:
    parts: dict[str, Any] = {}
    for suffix, x, table in zip(("", "2"), rows.tiles, thresholds, strict=False):
        parts |= {f"src{suffix}": x.astype(table.dtype, copy=False), f"edges{suffix}": table}
    return _added(rows, "count_ranges" if parts else "bincount", bins, onto, adding, **parts)


def _wide_in_ranges(rows: TracedRows, bins: Size, thresholds: Matrix) -> list[Matrix]:
    addings: list[Adding] = ["integers", "upper halves"]
    return [_in_ranges(rows, bins, None, thresholds, adding=adding) for adding in addings]


def _in_cells(rows: TracedRows, onto: Matrix | None, *grid: Any, adding: Adding) -> Matrix:
    """`grid` has the number of bins of each dimension, and then the thresholds of each."""
    shape, thresholds = grid[: len(grid) // 2], grid[len(grid) // 2 :]
    cells: Any = 0
    is_inside: Any = True
    for x, table, size in zip(rows.tiles, thresholds, shape, strict=False):
        slots = slots_among(table, x, True, np.dtype(np.int32))
        is_inside = is_inside & (slots > 0) & (slots <= size)
        cells = cells * size + (slots.astype(INT64) - 1)
    return _added(
        rows, "bincount", product(shape), onto, adding, src=np.where(is_inside, cells, -1)
    )


def _added(
    rows: TracedRows, op: str, bins: Size, onto: Matrix | None, adding: Adding, **parts: Any
) -> Matrix:
    weights, dtype = rows.tiles[-1], INT64
    if adding == "ones":
        weights = None
    elif adding == "infinite or NaN":
        weights = ~np.isfinite(weights)
    elif adding == "floats":
        dtype = np.dtype(float)
        weights = weights if weights.dtype == np.float32 else weights.astype(dtype, copy=False)
    else:
        dtype = INT64 if weights.dtype.kind == "i" else np.dtype(np.uint64)
        weights = weights.astype(np.uint8) if weights.dtype == bool else weights
        weights = weights >> 32 if adding == "upper halves" else weights
    parts |= {"bins": Index(bins, is_extent=True), "weights": weights, "onto": onto}
    return rows.emit(op, (bins, dtype), **parts)[0]
