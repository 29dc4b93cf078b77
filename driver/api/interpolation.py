"""
From the ranks of quantiles to their values, with NumPy's bits.

This is plain NumPy on matrices, so it runs as it stands, and is also traced into kernels. It
differs from NumPy only where that overflows, or loses an element.
"""

from functools import partial
from typing import Any

import numpy as np

from tilehist.api.engine.rows import Matrix, Rows, where
from tilehist.graph.nodes import element_for, is_float

_ROUNDINGS = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}
METHODS = ("linear", *_ROUNDINGS, "midpoint")
_WIDENS_FLOAT16 = np.quantile(np.arange(11), np.float16(0.1), method="lower") == 0
"""Newer NumPy finds the place of a float16 q in float64. In float16, this one rounds up to 1."""


def medians(rows: Rows, skips_nan: bool) -> list[Matrix]:
    values, numbers = rows.select(_middle_ranks, skips_nan)
    dtype = rows.dtype if is_float(rows.dtype) else np.dtype(float)
    working = np.dtype(np.float32) if dtype == np.float16 else dtype  # As in `np.mean`.
    below, above = values[:, :1].astype(working), values[:, 1:].astype(working)
    half = working.type(0.5)
    if is_float(rows.dtype):
        total = below + above + working.type(0)  # NumPy's sum starts from +0.0.
        mean = where(np.isinf(total), below * half + above * half, total * half)
    else:
        mean = (below + above) * half
    return _with_nans(rows, mean.astype(dtype, copy=False), numbers, skips_nan)


def _middle_ranks(counts: Matrix) -> Matrix:
    return (counts + np.array([[1, 2]])) >> 1


def quantiles(rows: Rows, q: Matrix, method: str, is_weak: bool, skips_nan: bool) -> list[Matrix]:
    """`q` is one row. With `is_weak` it was a Python number, whose type does not count."""
    if method in _ROUNDINGS:
        values, numbers = rows.select(partial(_ranks, q, _ROUNDINGS[method]), skips_nan)
        return _with_nans(rows, values, numbers, skips_nan)
    values, numbers = rows.select(partial(_neighbouring_ranks, q), skips_nan)
    places = _places(q, numbers if skips_nan else rows.length())
    weights = places - np.floor(places)
    weights = (np.ceil(weights) / 2 if method == "midpoint" else weights).astype(q.dtype)
    below, above = values[:, : q.shape[1]], values[:, q.shape[1] :]
    return _with_nans(rows, _between(below, above, weights, is_weak), numbers, skips_nan)


def _places(q: Matrix, counts: Matrix) -> Matrix:
    """Where each quantile lies in each sorted row, from 0, as float64."""
    last = np.maximum(counts - 1, 0)
    exact = q.astype(float) * last
    if q.dtype == float or (q.dtype == np.float16 and _WIDENS_FLOAT16):
        return exact
    # NumPy works in q's type. That is kept for as long as the type holds every place.
    holds_all = last <= 2 << element_for(q.dtype).fraction_bits
    return where(holds_all, (q * last.astype(q.dtype)).astype(float), exact)


def _ranks(q: Matrix, rounding: Any, counts: Matrix) -> Matrix:
    return np.minimum(rounding(_places(q, counts)).astype(np.int64) + 1, counts)


def _neighbouring_ranks(q: Matrix, counts: Matrix) -> Matrix:
    """The rank below each quantile, and then the one above each."""
    below = _ranks(q, np.floor, counts)
    return np.concatenate([below, np.minimum(below + 1, counts)], axis=1)


def _between(below: Matrix, above: Matrix, weights: Matrix, is_weak: bool) -> Matrix:
    """NumPy's formula, from the nearer end."""
    if below.dtype == bool:
        below, above = below.astype(np.uint8), above.astype(np.uint8)
    gap = above - below
    if gap.dtype.kind == "i":  # NumPy would let it wrap.
        gap = gap.astype(f"u{gap.itemsize}")
    dtype = (np.empty(0, gap.dtype) * (0.0 if is_weak else np.empty(0, weights.dtype))).dtype
    near, far = weights.astype(dtype), (1 - weights).astype(dtype)
    result = where(weights >= 0.5, above - gap * far, below + gap * near)
    if not is_float(below.dtype):
        return result
    is_element = (weights == 0) | (below == above)
    overflows = np.isfinite(below) & np.isfinite(above)
    mended = where(is_element, below, where(overflows, below * far + above * near, result))
    return where(np.isfinite(result), result, mended)


def _with_nans(rows: Rows, result: Matrix, numbers: Matrix, skips_nan: bool) -> list[Matrix]:
    """The result, and if NaNs are skipped, a flag for each row that has nothing else."""
    if not is_float(rows.dtype):
        return [result]
    undefined = numbers == 0 if skips_nan else numbers != rows.length()
    result = where(undefined | np.isnan(result), np.array(np.nan, result.dtype), result)
    return [result, undefined] if skips_nan else [result]
