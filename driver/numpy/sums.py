"""
Weighted histograms. Floats are added in NumPy's order, and integers exactly.

The order never depends on threads, chunks or the target, so neither do the bits.
"""

from functools import partial
from typing import Any

import numpy as np

from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import Matrix, Rows, where
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import at_most, product
from tilehist.graph.nodes import DType
from tilehist.graph.tile import is_tile
from tilehist.numpy.tallies import Tally

BLOCK = 1 << 16
"""`np.histogram` sums so many elements at a time in float64, and adds that to its result."""

_MOST_SUMS = 1 << 18
"""The sums of the blocks that one kernel is given take 2 MiB."""
_MOST_BLOCKS = 256
"""So many give each of 16 threads enough work."""
_STRETCH = 1 << 19
"""One sum in order goes on for so many elements in a call: a copy of those stays in the cache."""
_ELEMENTS_PER_BIN = 16
"""Or for so many more, since each call copies the bins."""
_LOWER_HALF = 32


def in_own_type(tally: Tally, rows: Rows, dtype: DType) -> Matrix:
    """The sums of `np.histogram`, which have the type of the weights."""
    if dtype.kind != "f":
        return _exactly(tally, rows, dtype)
    with np.errstate(all="ignore"):
        if at_most(rows.cols, BLOCK) and isinstance(rows, MemoryRows | TracedRows):
            sums = tally.totals(rows, "floats").astype(dtype, copy=False)
        else:
            most = 1 if rows.is_traced else _MOST_SUMS // max(rows.count * tally.shape[0], 1)
            scan = partial(_sums_of_blocks, tally, dtype)
            sums = rows.in_order(scan, _with_blocks, BLOCK, min(max(most, 1), _MOST_BLOCKS))
    return _checked(tally, rows, sums)


def in_float64(tally: Tally, rows: Rows) -> Matrix:
    """The sums of `np.bincount` and `np.histogramdd`: each is one sum, in the elements' order."""
    if rows.is_traced:
        return _checked(tally, rows, tally.totals(rows, "floats"))
    size = max(_STRETCH, _ELEMENTS_PER_BIN * product(tally.shape))
    assert isinstance(size, int)
    return _checked(tally, rows, rows.in_order(_itself, partial(_continued, tally), size, 1))


def _itself(part: Rows) -> Rows:
    return part


def _continued(tally: Tally, sums: Matrix | None, part: Rows) -> Matrix:
    shape: Any = (1, product(tally.shape))
    return tally.totals(part, "floats", np.zeros(shape) if sums is None else sums)


def _sums_of_blocks(tally: Tally, dtype: DType, part: Rows) -> Any:
    """By row, block and bin."""
    with np.errstate(all="ignore"):
        sums = tally.totals(part, "floats").astype(dtype, copy=False)
    return sums.reshape(product(part.batch[:-1]), part.batch[-1], sums.shape[1])


def _with_blocks(total: Matrix | None, sums: Any) -> Matrix:
    count, blocks, bins = sums.shape
    if is_tile(sums):
        start = np.zeros_like(sums, shape=(bins, count)) if total is None else total.T
        terms = np.concatenate([start[..., None], np.moveaxis(sums, 2, 0)], axis=2)
        return np.cumsum(terms, axis=2)[..., -1].T
    total = np.zeros((count, bins), sums.dtype) if total is None else total.copy()
    with np.errstate(all="ignore"):
        for block in range(blocks):
            total += sums[:, block]
    return total


def _checked(tally: Tally, rows: Rows, sums: Matrix) -> Matrix:
    """A sum may be infinite or NaN only if one of its weights is. Every NaN becomes `np.nan`."""
    is_finite = np.isfinite(sums)
    if not rows.is_traced and is_finite.all():
        return sums
    overflows = ~is_finite & (tally.totals(rows, "infinite or NaN") == 0)
    rows.check(overflows, OverflowError, _too_large(sums.dtype))
    return where(np.isnan(sums), sums.dtype.type(np.nan), sums)


def _exactly(tally: Tally, rows: Rows, dtype: DType) -> Matrix:
    """Sums wrap in 64 bits. For weights as wide as that, the sums of their upper halves tell."""
    if dtype.itemsize > 2:
        complaint = (
            f"weights of type {dtype} are summed exactly for {{large}} elements, not {{small}}"
        )
        rows.require(rows.cols, 1 << _LOWER_HALF, complaint)
    if dtype.itemsize < 8:
        sums = tally.totals(rows, "integers")
        overflows = sums.astype(dtype) != sums
    else:
        sums, upper = tally.wide_totals(rows)
        carries = (sums - (upper << _LOWER_HALF)).astype(np.uint64) >> _LOWER_HALF
        overflows = upper + carries.astype(dtype) != sums >> _LOWER_HALF
    rows.check(overflows, OverflowError, _too_large(dtype))
    return sums.astype(dtype, copy=False)


def _too_large(dtype: DType) -> str:
    hint = "; give them a wider type" if dtype.itemsize < 8 else ""
    return f"the weights in a bin add up to more than {dtype} holds{hint}"
