"""`searchsorted` and `digitize`."""

from typing import Any, Unpack

import numpy as np

from tilehist.api.dispatch import as_source, how_of, is_chunked, is_traced, rows_of
from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.rows import How, Matrix, where
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.api.handover import is_small, may_hand_over, must_hand_over
from tilehist.graph.dims import Dim
from tilehist.graph.moves import emit
from tilehist.graph.nodes import INT64, DType
from tilehist.graph.recorder import active
from tilehist.graph.tile import as_tile, is_tile
from tilehist.numpy.inputs import (
    as_input,
    numpy_function,
    real,
    require_same_shape,
    stand_in,
    without_kernel,
)
from tilehist.numpy.thresholds import mixes_signs, thresholds
from tilehist.runtime import limits
from tilehist.runtime.errors import Error
from tilehist.targets.options import Choices

_FEW = 1 << 12
"""NumPy finds so many values in the time that it takes to reach a kernel."""
_ENTRIES_PER_VALUE = 2
"""Checking and preparing so many entries of a table takes as long as NumPy's search for a value."""
_VALUES_PER_ENTRY = 16
"""Each piece of work prepares the table anew. With fewer values than this, there is only one."""
_EXACT_IN_FLOAT64 = 1 << 53
_NOT_MONOTONIC = "bins must be monotonically increasing or decreasing"
_digitize_by_numpy: Any = np.digitize


@numpy_function
def searchsorted(
    a: Any,
    v: Any,
    side: Any = "left",
    sorter: Any = None,
    *,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Where each of `v` would go in the sorted vector `a`: before its equals, or on the right side.

    >>> searchsorted([1.0, 2.0, 2.0, 5.0], [2, 7], side="right")
    array([3, 4])
    """
    how, a, given, v = how_of(threads, options), as_input(a), v, as_input(v)
    a = a if is_tile(a) else real(a)
    if must_hand_over(without_kernel(a, v), how):
        return a.searchsorted(real(given), side, real(sorter))
    if not mixes_signs(a.dtype, v.dtype) and _is_quicker_in_numpy(a, v, how):
        return a.searchsorted(real(v), side, real(sorter))
    # NumPy says what is wrong with the side and the dimensions, if anything is.
    is_right = bool(stand_in(a).searchsorted(0, side))
    table = a if sorter is None else _in_order(a, as_input(sorter))
    if _is_unsorted(table, "searchsorted needs a sorted table"):
        must_hand_over("a table that is not sorted", how)
        return a.searchsorted(real(v), side, real(sorter))
    return search(table, v, is_right, how)


@numpy_function
def digitize(
    x: Any, bins: Any, right: Any = False, *, threads: int | None = None, **options: Unpack[Choices]
) -> Any:
    """
    The number of each element's bin among edges that rise or fall, as `np.digitize` gives it.

    >>> digitize([0.2, 6.4, 3.0], [0.0, 1.0, 2.5, 4.0])
    array([1, 4, 3])
    """
    how, x, bins = how_of(threads, options), as_input(x), as_input(bins)
    bins = bins if is_tile(bins) else real(bins)
    if must_hand_over(without_kernel(x, bins), how):
        return _digitize_by_numpy(real(x), bins, right)
    if bins.ndim != 1:
        np.digitize(0, stand_in(bins))  # NumPy says what is wrong.
    if not is_tile(bins) and not _is_rounded(bins, x.dtype) and _is_quicker_in_numpy(bins, x, how):
        return _digitize_by_numpy(real(x), bins, right)
    before, after = bins[:-1], bins[1:]
    falls = ~(np.any(before < after) | np.all(before == after))
    table = where(falls, bins[::-1], bins)
    if _is_unsorted(table, _NOT_MONOTONIC):
        if not np.isnan(bins).any():
            raise Error(_NOT_MONOTONIC)
        must_hand_over("edges among which is a NaN", how)
        return _digitize_by_numpy(real(x), bins, right)
    slots = search(table, x, not right, how)
    if is_tile(falls):
        return where(falls, bins.size - slots, slots)[()]
    return bins.size - slots if falls else slots


def _is_rounded(bins: Any, dtype: DType) -> bool:
    """Whether NumPy would round integers: it makes floats of them to tell which way they go."""
    if bins.dtype.kind == "f" or not len(bins):
        return False
    largest = max(abs(bins.item(0)), abs(bins.item(-1)))
    return largest >= _EXACT_IN_FLOAT64


def _is_quicker_in_numpy(table: Any, values: Any, how: How) -> bool:
    if is_small(values.size, _FEW, how):
        return True
    if isinstance(values.size, Dim) or isinstance(table.size, Dim):
        return False
    is_large = table.size > min(_ENTRIES_PER_VALUE * values.size, limits.EDGES)
    return is_large and may_hand_over(
        "it reads less of a table that is larger than the values", how
    )


def _in_order(a: Any, sorter: Any) -> Any:
    np.zeros(1).searchsorted(0, sorter=stand_in(sorter))
    require_same_shape(a, sorter, "sorter.size must equal a.size")
    sorter = sorter if is_tile(sorter) else real(sorter)
    if _refuses((sorter < 0) | (sorter >= a.size), complaint := "Sorter index out of range."):
        raise Error(complaint)
    table: Any = as_tile(a) if is_tile(sorter) else a
    return np.take(table, sorter)


def _is_unsorted(table: Any, complaint: str) -> bool:
    before, after = table[:-1], table[1:]
    return _refuses(~((before <= after) | (after != after)), complaint)


def _refuses(failing: Any, complaint: str) -> bool:
    """Whether any is true. Of a tile that is not known yet, and its program will check it."""
    if is_tile(failing):
        recording: Any = active()
        recording.check(failing, ValueError, complaint)
        return False
    return bool(failing.any())


def search(table: Any, values: Any, is_right: bool, how: How) -> Any:
    """`table` is sorted."""
    if mixes_signs(table.dtype, values.dtype) and (is_tile(table) or values.size < table.size):
        return _search_across_signs(
            table, values if is_tile(values) else real(values), is_right, how
        )
    numpy_can = not is_traced(table, values) and not mixes_signs(table.dtype, values.dtype)
    if numpy_can and _is_quicker_in_numpy(table, values, how):
        return table.searchsorted(real(values), "right" if is_right else "left")
    values = real(values) if is_chunked(values) else values
    if is_tile(table):
        table = table.astype(np.promote_types(table.dtype, values.dtype), copy=False)
        table = table.astype(np.uint8) if table.dtype == bool else table
    elif table.dtype != values.dtype or table.dtype == bool or not table.dtype.isnative:
        table, is_right = thresholds(table, values.dtype, not is_right), True
    else:
        table = np.require(table, requirements=["C", "A"])
    if not is_traced(table, values) and values.size < _VALUES_PER_ENTRY * table.size:
        how = how._replace(threads=1)
    rows = rows_of([as_source(values, "v")], None, how, beside=[table])
    (slots,) = rows.run(_slots, Shared(table.reshape(1, table.size)), is_right=is_right)
    return slots.reshape(values.shape)[()]


def _search_across_signs(table: Any, values: Any, is_right: bool, how: How) -> Any:
    """No type holds int64 and uint64. A value that the table's type lacks is beyond one end."""
    bounds = np.iinfo(table.dtype)
    slots = search(table, values.astype(table.dtype), is_right, how)
    return where(values < bounds.min, 0, where(values > bounds.max, table.size, slots))[()]


def _slots(rows: TracedRows, table: Matrix, is_right: bool) -> Matrix:
    return slots_among(table, rows.tiles[0], is_right, INT64)


def slots_among(table: Matrix, x: Matrix, is_right: bool, dtype: DType) -> Matrix:
    src = x.astype(table.dtype, copy=False)
    (slots,) = emit("search", (*x.shape, dtype), edges=table, src=src, right=is_right)
    slots.held.below = table.shape[1] + 1
    return slots
