"""`tilehist.quantile`, `tilehist.median`, and their forms that leave NaNs out."""

import warnings
from functools import cache
from typing import Any, Unpack

import numpy as np

from tilehist.api import interpolation
from tilehist.api.dispatch import array_function, as_source, how_of, rows_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.repeats import repeatable
from tilehist.api.engine.rows import How, Rows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Dim
from tilehist.graph.nodes import is_float
from tilehist.graph.places import users_frame
from tilehist.graph.tile import is_tile
from tilehist.runtime.arrays import as_array, as_numbers
from tilehist.runtime.errors import Error, error_like
from tilehist.targets.options import Choices

Axis = int | tuple[int, ...] | None

_MOST_WARNINGS = 16
"""NumPy warns of each row of only NaNs. For a masked image, that takes longer than the work."""


@array_function
def quantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The q-th quantiles of `a` along one axis or several, as `np.quantile` gives them.

    `q` is a number from 0 to 1, or an array of them, whose shape leads the result's. `method` is
    linear, lower, higher, nearest or midpoint. Where a row holds a NaN, its quantiles are NaN.

    >>> quantile([10, 7, 4, 3, 2], [0.25, 0.875])
    array([3. , 8.5])
    """
    return quantiles_of(a, q, axis, method, keepdims, how_of(threads, options), skips_nan=False)


@array_function
def nanquantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Like `quantile`, with NaNs left out. A row of nothing else gives NaN and a `RuntimeWarning`.

    >>> nanquantile([10, np.nan, 4, 3, 2], 0.5)
    np.float64(3.5)
    """
    return quantiles_of(a, q, axis, method, keepdims, how_of(threads, options), skips_nan=True)


@array_function
def median(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The middle element of `a` along one axis or several, or the mean of the middle two.

    The result is that of `np.median`. Where a row holds a NaN, its median is NaN.

    >>> median([[10, 7, 4, 1], [3, 2, 1, np.nan]], axis=1)
    array([5.5, nan])
    """
    return medians_of(a, axis, keepdims, how_of(threads, options), skips_nan=False)


@array_function
def nanmedian(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Like `median`, with NaNs left out. A row of nothing else gives NaN and a `RuntimeWarning`.

    >>> nanmedian([[10, 7, 4, 1], [3, 2, 1, np.nan]], axis=1)
    array([5.5, 2. ])
    """
    return medians_of(a, axis, keepdims, how_of(threads, options), skips_nan=True)


def medians_of(a: Any, axis: Axis, keepdims: bool, how: How, *, skips_nan: bool) -> Any:
    rows = _rows(a, axis, how)
    if _is_empty(rows.cols, rows):
        return _of_nothing(rows, keepdims)
    skips_nan = skips_nan and is_float(rows.dtype)
    result, *empty = rows.run_steps(interpolation.medians, skips_nan=skips_nan)
    _warn_of(rows, empty)
    return rows.restore_column(result, keepdims)


def quantiles_of(
    a: Any, q: Any, axis: Axis, method: str, keepdims: bool, how: How, *, skips_nan: bool
) -> Any:
    rows = _rows(a, axis, how, q)
    fractions: Any = q if is_tile(q) else as_numbers(as_array(q, "q")[0])
    outside = ~((fractions >= 0) & (fractions <= 1))
    if isinstance(rows, TracedRows) and is_tile(q):
        rows.check(outside, ValueError, "q must be from 0 to 1")
    elif outside.any():
        raise Error(f"q must be from 0 to 1, found {fractions[outside][0]}")
    if not isinstance(method, str) or method not in interpolation.METHODS:  # pyright: ignore[reportUnnecessaryIsInstance]
        known = ", ".join(interpolation.METHODS)
        raise Error(f"unknown method {method!r}; choose one of: {known}")
    if skips_nan and _is_empty(rows.count * rows.cols):
        return _of_nothing(rows, keepdims)
    if _is_empty(rows.cols, rows):
        raise error_like(IndexError, "a has no elements along the axis, and so no quantiles")

    row = fractions.reshape(1, fractions.size)
    if not is_float(row.dtype):
        row, method = row.astype(float), "lower" if method == "linear" else method
    skips_nan = skips_nan and is_float(rows.dtype)
    fixed = {"method": method, "is_weak": type(q) in (int, float), "skips_nan": skips_nan}
    operand = Shared(row if is_tile(row) else np.ascontiguousarray(row))
    result, *empty = rows.run_steps(interpolation.quantiles, operand, **fixed)
    if _warn_of(rows, empty) and empty[0].all() and _nans_keep_their_type():
        result = result.astype(rows.dtype)
    return result.T.reshape(fractions.shape + rows.reduced_shape(keepdims))[()]


@cache
def _nans_keep_their_type() -> bool:
    """In older NumPy, `nanquantile` of nothing but NaNs has their type, whatever that of q."""
    with warnings.catch_warnings(action="ignore"):
        return np.nanquantile(np.full(1, np.nan, np.float32), [0.5]).dtype == np.float32


def _rows(a: Any, axis: Axis, how: How, q: Any = None) -> Rows:
    source = as_source(a, "a")
    if type(source) is Expression and source.array is not None:
        source = Expression.of(as_numbers(source.array))
    return rows_of([source], axis, how, any_order=True, several_axes=True, beside=[q])


def _is_empty(size: Any, rows: Rows | None = None) -> bool:
    """A named size is taken not to be 0. With `rows`, a call in which it is will be refused."""
    if isinstance(size, Dim) and rows is not None:
        rows.require(1, size, "there are no elements along the axis, and so no quantiles")
    return not isinstance(size, Dim) and not size


def _warn_of(rows: Rows, empty: list[Any]) -> bool:
    """`empty` has a flag for each row if NaNs were skipped. Returns whether one is set."""
    if rows.is_traced or not (empty and empty[0].any()):
        repeatable()
        return False
    for _ in range(min(np.count_nonzero(empty[0]), _MOST_WARNINGS)):
        warn("All-NaN slice encountered")
    return True


def _of_nothing(rows: Rows, keepdims: bool) -> Any:
    """What NumPy gives for an empty array: the mean of each row, which is NaN."""
    if rows.count:
        warn("Mean of empty slice")
    shape: Any = rows.reduced_shape(keepdims)
    return np.full(shape, np.nan, rows.dtype if is_float(rows.dtype) else float)[()]


def warn(message: str) -> None:
    """As NumPy would, at the user's own line."""
    frame = users_frame()
    file, module = frame.f_code.co_filename, frame.f_globals.get("__name__")
    registry = frame.f_globals.setdefault("__warningregistry__", {})
    warnings.warn_explicit(message, RuntimeWarning, file, frame.f_lineno, module, registry)
