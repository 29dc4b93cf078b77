"""Sums, minima, maxima and running sums."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tilehist.dialects import hist
from tilehist.dialects.hist import Reduction
from tilehist.tracing.mapping import BOOL, as_numbers, converted
from tilehist.tracing.places import refusal
from tilehist.tracing.recording import DType, extents_of, is_float, recording, tile_of
from tilehist.tracing.rows import Rows
from tilehist.tracing.tile import Operand, Tile, as_matrix, traces


def _result_type(function: Callable[..., Any], x: Tile, axis: Any, **keywords: Any) -> DType:
    """NumPy's own choice, and its own complaint about a bad axis or an empty one."""
    small = np.zeros([min(size, 1) for size in x.shape], x.dtype)
    dtype = function(small, axis, **keywords).dtype
    if dtype != BOOL and (is_float(x.dtype) or is_float(dtype)):
        advice = "tilehist.kth_value selects among floats" if function in (np.min, np.max) else ""
        raise refusal(f"float arithmetic (np.{function.__name__} in {dtype})", advice)
    return dtype


def _reduced(x: Tile, by: Reduction, axis: Any, dtype: DType, keepdims: bool) -> Tile:
    axes = range(x.ndim) if axis is None or not x.ndim else normalize_axis_tuple(axis, x.ndim)
    shape = [1 if at in axes else size for at, size in enumerate(x.shape)]
    shape = shape if keepdims else [size for at, size in enumerate(x.shape) if at not in axes]
    src: Operand = (
        as_numbers(converted(x, BOOL) if dtype == BOOL else x) if axes else converted(x, dtype)
    )
    assert isinstance(src, Tile)
    value = src.value
    is_turned = extents_of(value) != as_matrix(x.shape)
    for along in sorted(((at + 2 - x.ndim) ^ is_turned for at in axes), reverse=True):
        rows, cols = extents_of(value)
        kind = tile_of(dtype, (rows, 1) if along else (1, cols))
        value = recording().emit(hist.ReduceOp, kind, src=value, by=by, axis=along)
    return Tile(value, tuple(shape), dtype)


@traces(np.sum)
def total(a: Tile, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tile:
    kind = _result_type(np.sum, a, axis, dtype=dtype)
    return _reduced(a, Reduction.MAX if kind == BOOL else Reduction.ADD, axis, kind, keepdims)


def _reduction(function: Callable[..., Any], by: Reduction) -> Callable[..., Tile]:
    def rule(a: Tile, axis: Any = None, *, keepdims: bool = False) -> Tile:
        return _reduced(a, by, axis, _result_type(function, a, axis), keepdims)

    return rule


traces(np.min, np.amin)(_reduction(np.min, Reduction.MIN))
traces(np.max, np.amax)(_reduction(np.max, Reduction.MAX))
traces(np.any)(_reduction(np.any, Reduction.MAX))


@traces(np.all)
def all_true(a: Tile, axis: Any = None, *, keepdims: bool = False) -> Any:
    return ~np.any(np.logical_not(a), axis, keepdims=keepdims)


@traces(np.cumsum)
def cumsum(a: Tile, axis: Any = None, dtype: Any = None) -> Any:
    kind = _result_type(np.cumsum, a, axis, dtype=dtype)
    if kind == BOOL:
        return cumsum(a.astype(BOOL), axis) != 0
    rows = Rows(a, axis if a.ndim else None)
    return rows.restore(
        recording().emit(hist.ScanOp, rows.result(rows.cols, kind), src=rows.src), kind
    )
