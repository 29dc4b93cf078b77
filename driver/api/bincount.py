"""`tilehist.bincount`."""

from functools import partial
from threading import Lock
from typing import Any, Unpack

import numpy as np

from tilehist.api.kernels import Kernel, kernel_for
from tilehist.api.lazy import is_chunked, on_chunks
from tilehist.api.pieces import contiguous, run_on_rows, work_per_piece
from tilehist.api.rows import Rows
from tilehist.api.slices import slices_of
from tilehist.api.traced import Traced, on_tiles
from tilehist.runtime import limits
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.threads import run_all, threads_for
from tilehist.targets.options import Choices, shows_options

_LIKELY_BOUND = 64
"""A `minlength` this large is most likely the number of values that can occur."""
_ELEMENTS_PER_BIN = 16
"""A slice has its own bins to clear and add, which should be little beside its elements."""


@shows_options
def bincount(
    x: Any,
    *,
    minlength: int = 0,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    How often each integer from 0 up occurs along `axis`, as int64 counts that take its place.

    As in `np.bincount`, there is one bin more than the largest element, and at least `minlength`.
    Floats, negative elements and more than 65,536 bins are refused.

    >>> bincount([3, 0, 3], minlength=5)
    array([1, 0, 0, 2, 0])
    """
    if isinstance(x, Traced):
        return on_tiles(options).bincount(x, minlength, axis)
    minlength = as_integer(minlength, "minlength")
    if not 0 <= minlength <= limits.BINCOUNT_BINS:
        raise Error(f"minlength must be from 0 to {limits.BINCOUNT_BINS:,}, found {minlength}")
    if is_chunked(x):
        return on_chunks().bincount(x, minlength, axis, threads, options)
    is_empty_list = isinstance(x, list | tuple) and not x  # NumPy would make floats of it.
    rows = Rows(np.empty(0, np.int64) if is_empty_list else x, axis, any_order=True)
    if rows.element.kind is Kind.FLOAT:
        raise Error(f"x must hold integers, found {rows.element.numpy_name}")
    kernel = kernel_for("bincount", rows.element.name, tuple(options.items()))
    if _LIKELY_BOUND <= minlength <= rows.cols // _ELEMENTS_PER_BIN:
        # If every element was counted, there is no need to look for the largest.
        counts = _count(kernel, rows, minlength, threads)
        if counts.sum() == rows.array.size:
            return rows.restore(counts)
    return rows.restore(_count(kernel, rows, max(minlength, _bins_needed(rows)), threads))


def _count(kernel: Kernel, rows: Rows, bins: int, threads: int | None) -> Array:
    counts = rows.new_result(bins, np.int64)
    work = rows.count * (rows.cols + bins)
    threads = threads_for(work, threads)
    width = max(work_per_piece(work, threads), _ELEMENTS_PER_BIN * bins)
    if rows.cols > width and kernel.is_native and rows.count:
        _count_in_slices(kernel, rows, width, counts, threads)
    else:
        run_on_rows(kernel, rows, (bins,), (counts,), work, threads)
    return counts


def _count_in_slices(kernel: Kernel, rows: Rows, width: int, counts: Array, threads: int) -> None:
    """Cut rows that are too long for one piece into slices, and add up the slices' counts."""
    adding = Lock()
    counts.fill(0)

    def count(row: slice, start: int, cols: int, piece: Array) -> None:
        found = np.empty_like(counts[:1])
        kernel(*contiguous(kernel, piece, cols), (counts.shape[1],), (found,))
        with adding:
            counts[row] += found

    run_all([partial(count, *part) for part in slices_of(rows, 1, width)], threads)


def _bins_needed(rows: Rows) -> int:
    if not rows.array.size:
        return 0
    # Seen as unsigned, a negative number is the largest, so one pass finds either fault.
    largest = int(rows.array.view(unsigned_dtype(rows.element.bits)).max())
    if rows.element.kind is Kind.SIGNED and largest >= rows.element.sign_bit:
        raise Error(f"x must not hold negative numbers, found {rows.array.min()}")
    if largest >= limits.BINCOUNT_BINS:
        raise Error(f"x holds {largest}, but there are at most {limits.BINCOUNT_BINS:,} bins")
    return largest + 1
