"""The rules for sums, minima, maxima and running sums."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tilehist.api.dispatch import array_function, as_source, how_of, rows_of
from tilehist.api.engine.axes import axes_of
from tilehist.api.engine.rows import Matrix
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Dim, product
from tilehist.graph.moves import emit, require, with_shape
from tilehist.graph.nodes import BOOL, DType, is_float
from tilehist.graph.recorder import Refusal, active, rule_for
from tilehist.graph.tile import Tile

_PAIRWISE = "NumPy adds floats pairwise, and we cannot give its bits"


def _result_type(function: Callable[..., Any], x: Tile, axis: Any, **keywords: Any) -> DType:
    """NumPy's own choice, and its own complaint about a bad axis or an empty one."""
    small = np.zeros([1 if isinstance(size, Dim) else min(size, 1) for size in x.shape], x.dtype)
    return function(small, axis, **keywords).dtype


@array_function
def _reduced(x: Any, by: str, axis: Any, dtype: DType, keepdims: bool) -> Any:
    axes = axes_of(axis if x.ndim else None, x.ndim)
    if not isinstance(x, Tile) or axes != tuple(range(len(axes))) or x.ndim < 2 or not axes:
        how = how_of(None, {})
        rows = rows_of([as_source(x, "a")], axes, how, any_order=True, several_axes=True)
        return rows.restore_column(rows.run(_reduce, by=by, dtype=dtype)[0], keepdims)
    # Leading axes go down the columns. A whole matrix goes by rows first, which cores can share.
    kept = x.shape[len(axes) :]
    matrix = _as_numbers(x, dtype) if kept else _reduced(x, by, -1, dtype, False)
    height, width = (product(x.shape[: len(axes)]), product(kept)) if kept else (matrix.size, 1)
    (row,) = emit(
        "reduce", (1, width, dtype), src=with_shape(matrix, (height, width)), by=by, axis=0
    )
    return row.reshape((1,) * len(axes) * keepdims + kept)[()]


def _as_numbers(x: Any, dtype: DType) -> Any:
    return x != 0 if BOOL in (dtype, x.dtype) else x


def _reduce(rows: TracedRows, by: str, dtype: DType) -> Matrix:
    return rows.reduce(by, dtype, rows.x if rows.dtype == BOOL else _as_numbers(rows.x, dtype))


@rule_for(np.sum, np.ndarray.sum)
def total(a: Tile, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    kind = _result_type(np.sum, a, axis, dtype=dtype)
    if kind != BOOL and (is_float(a.dtype) or is_float(kind)):
        raise Refusal(f"np.sum in {kind if is_float(kind) else a.dtype}", _PAIRWISE)
    return _reduced(a, "max" if kind == BOOL else "add", axis, kind, keepdims)


@rule_for(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if axis is None and a.held.array is not None and not active().is_whole:
        raise Refusal("np.count_nonzero of a whole array")  # Its type differs between NumPys.
    return total(a != 0, axis, keepdims=keepdims)


@rule_for(np.mean, np.ndarray.mean)
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """float64 holds every sum of narrow integers, so the order of adding does not matter."""
    if is_float(a.dtype) or a.itemsize > 2 or (not isinstance(a.size, Dim) and not a.size):
        raise Refusal(f"np.mean of {a.dtype}", _PAIRWISE)
    count = product(a.shape[at] for at in axes_of(axis, a.ndim))
    return total(a, axis, keepdims=keepdims) / count


def _extreme(function: Callable[..., Any], by: str) -> Callable[..., Any]:
    def rule(a: Tile, axis: Any = None, *, keepdims: bool = False) -> Any:
        dtype = _result_type(function, a, axis)
        for size in (a.shape[at] for at in axes_of(axis if a.ndim else None, a.ndim)):
            if isinstance(size, Dim) and dtype == a.dtype and function in (np.min, np.max):
                require(1, size, f"the {by}imum of no elements is not defined")
        return _reduced(a, by, axis, dtype, keepdims)

    return rule


rule_for(np.min, np.amin, np.ndarray.min)(_extreme(np.min, "min"))
rule_for(np.max, np.amax, np.ndarray.max)(_extreme(np.max, "max"))
rule_for(np.any, np.ndarray.any)(_extreme(np.any, "max"))


@rule_for(np.all, np.ndarray.all)
def all_true(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return ~np.any(np.logical_not(a), axis, keepdims=keepdims)


@rule_for(np.cumsum, np.ndarray.cumsum)
def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    kind = _result_type(np.cumsum, a, axis, dtype=dtype)
    if not active().is_whole and (is_float(kind) or axis not in (None, -1, a.ndim - 1)):
        raise Refusal("np.cumsum of floats or down columns")
    if kind == BOOL:
        return np.cumsum(a.astype(BOOL), axis) != 0
    is_converted = is_float(kind) or is_float(a.dtype)
    return _running_sums(a.astype(kind, copy=False) if is_converted else a, axis, kind)


@array_function
def _running_sums(x: Any, axis: Any, dtype: DType) -> Any:
    rows = rows_of([as_source(x, "a")], axis if x.ndim else None, how_of(None, {}))
    return rows.restore(rows.run(_scan, dtype=dtype)[0])


def _scan(rows: TracedRows, dtype: DType) -> Matrix:
    return rows.emit("scan", (rows.cols, dtype))
