"""`tilehist.bincount`."""

from functools import partial
from typing import Any, Never, Unpack, cast

import numpy as np

from tilehist.api.dispatch import array_function, as_size, as_source, how_of, rows_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.repeats import repeatable_as
from tilehist.api.engine.rows import How, Matrix, Rows, Totals
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.api.handover import is_small
from tilehist.graph.dims import Size, at_most, same
from tilehist.graph.nodes import BOOL, INT64, Index, is_float
from tilehist.graph.recorder import Refusal
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.inputs import check_memory
from tilehist.targets.options import Choices, UnknownOption

FEW = 1 << 15
"""NumPy counts so few elements in the time that it takes to reach a kernel."""
_MOST_BINS_BY_NUMPY = 1 << 24
"""Beyond this, we check the memory first. NumPy's own number of bins can even overflow."""
_ELEMENTS_PER_BIN = 16
"""Bins that may turn out to be needless are tried if they are so few beside the elements."""
_OUTSIDE = "bincount found an element that is negative, or not below minlength"


@array_function
def bincount(
    x: Any,
    *weights: Never,
    minlength: int = 0,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    How often each integer from 0 up occurs along `axis`, as int64 counts that take its place.

    As in `np.bincount`, there is one bin more than the largest element, and at least `minlength`.
    Floats and negative elements are refused. For `weights`, see `tilehist.numpy.bincount`.

    >>> bincount([3, 0, 3], minlength=5)
    array([1, 0, 0, 2, 0])
    """
    if weights or "weights" in options:
        raise UnknownOption(
            "this takes no weights, and `minlength` only by name; see tilehist.numpy"
        )
    is_empty_list = type(x) in (list, tuple) and not x  # NumPy would make floats of it.
    source = as_source(np.empty(0, np.int64) if is_empty_list else x, "x")
    how = how_of(threads, options)
    has_axis = axis is None or (type(axis) is int and -source.ndim <= axis < source.ndim)
    if has_axis and type(source) is Expression and is_small(source.size, FEW, how):
        least = as_size(minlength, "minlength")
        by_numpy = partial(counted_by_numpy, None, least)
        if source.ndim != 1:
            by_numpy = partial(_rows_counted_by_numpy, axis, least)
        if (counts := by_numpy(np.asarray(source))) is not None:
            repeatable_as(by_numpy)
            return counts
    return counts_of(source, minlength, axis, how)


def counted_by_numpy(weights: Any, minlength: int, x: Array) -> Array | None:
    """None if the call is at fault, or needs very many bins."""
    try:
        largest = x.item(x.argmax()) if len(x) else 0
        is_modest = largest < _MOST_BINS_BY_NUMPY and minlength < _MOST_BINS_BY_NUMPY
        return np.bincount(x, weights, minlength) if is_modest else None
    except (TypeError, ValueError):
        return None


def _rows_counted_by_numpy(axis: int | None, minlength: int, x: Array) -> Array | None:
    """Each row gets bins of its own in one count."""
    if axis is None:
        return counted_by_numpy(None, minlength, x.ravel())
    if not x.size or x.dtype.kind not in "iu" or type(minlength) is not int or minlength < 0:
        return None
    rows = x.swapaxes(axis, -1).astype(np.int64, order="C")
    as_unsigned, batch = rows.view(np.uint64), rows.shape[:-1]
    bins: int = max(as_unsigned.item(as_unsigned.argmax()) + 1, minlength)
    if (total := bins * (x.size // x.shape[axis])) >= _MOST_BINS_BY_NUMPY:
        return None
    np.add(rows, cast(Array, np.arange(0, total, bins)).reshape((*batch, 1)), out=rows)
    return np.bincount(rows.ravel(), None, total).reshape(*batch, bins).swapaxes(axis, -1)


def as_minlength(rows: Rows, minlength: Any) -> Any:
    minlength = as_size(minlength, "minlength")
    rows.require(0, minlength, "minlength must not be negative, found {large}")
    if rows.is_traced and same(minlength, 0):
        raise Refusal("bincount without minlength", "give it, as the number of bins")
    return minlength


def counts_of(source: Any, minlength: Any, axis: Any, how: How) -> Any:
    rows = rows_of([source], axis, how, any_order=True, beside=[minlength])
    minlength = as_minlength(rows, minlength)
    if is_float(rows.dtype):
        raise error_like(TypeError, f"x must hold integers, found {rows.element.numpy_name}")
    if isinstance(rows, TracedRows):
        return rows.restore(_counted_and_checked(rows, minlength))
    return rows.restore(rows.fold(partial(_grown_to_fit, minlength))[0])


def count_values(rows: TracedRows, bins: Size) -> Matrix:
    return rows.emit("bincount", (bins, INT64), bins=Index(bins, is_extent=True))[0]


def _counted_and_checked(rows: TracedRows, bins: Size) -> Matrix:
    counts = count_values(rows, bins)
    if not _are_all_below(rows, bins):
        # What is out of range is not counted, so the counts tell, and the row is read only once.
        rows.check(rows.reduce("add", INT64, counts) != rows.length(), ValueError, _OUTSIDE)
    return counts


def _are_all_below(rows: TracedRows, bins: Size) -> bool:
    below = rows.x.node.below
    if below is None and rows.dtype.kind != "i":
        below = 2 if rows.dtype == BOOL else rows.element.all_ones + 1
    return below is not None and at_most(below, bins)


def bins_for(rows: Rows, minlength: Size) -> Size:
    """How many bins the rows need. While tracing that must be `minlength`, which is checked."""
    if not isinstance(rows, TracedRows):
        return max(minlength, _bins_needed(rows))
    if not _are_all_below(rows, minlength):
        rows.check((rows.x < 0) | (rows.x >= minlength), ValueError, _OUTSIDE)
    return minlength


def _grown_to_fit(minlength: int, rows: Rows) -> Totals:
    is_narrow = rows.dtype == BOOL or rows.dtype == np.uint8
    likely = max(minlength, 256) if is_narrow else minlength
    if likely and likely <= rows.cols // _ELEMENTS_PER_BIN:
        # If every element is counted, there is no need to look for the largest.
        (counts,) = rows.run(count_values, likely)
        if counts.sum() == rows.count * rows.cols:
            used = np.flatnonzero(counts[:, minlength:].any(axis=0))
            return Totals(
                [counts[:, : minlength + (used[-1] + 1 if len(used) else 0)].copy()], ["add"]
            )
    return Totals(rows.run(count_values, bins_for(rows, minlength)), ["add"])


def _bins_needed(rows: Rows) -> int:
    if not rows.count * rows.cols:
        return 0
    largest = int(rows.run(_largest_as_unsigned)[0].max())
    if rows.dtype.kind == "i" and largest >= rows.element.sign_bit:
        raise Error(
            f"x must not hold negative numbers, found {largest - 2 * rows.element.sign_bit}"
        )
    try:
        check_memory(8 * rows.count * (largest + 1))
    except Error as error:
        raise error.with_hint(f"x holds {largest}, which is too large") from None
    return largest + 1


def _largest_as_unsigned(rows: TracedRows) -> Matrix:
    """A negative number is then the largest, so one pass finds either fault."""
    dtype = unsigned_dtype(rows.element.bits)
    return rows.reduce("max", dtype, rows.x.astype(dtype, copy=False))
