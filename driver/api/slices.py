"""Histograms of rows that are too long for one piece: *slices* are counted apart, and added."""

from collections.abc import Callable, Iterator
from functools import partial
from threading import Lock

import numpy as np

from tilehist.api.kernels import Kernel, kernel_for
from tilehist.api.layouts import boxes, even_share
from tilehist.api.pieces import (
    PANEL_BYTES,
    contiguous,
    pieces_of,
    rows_per_piece,
    run_on_rows,
    work_per_piece,
)
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array
from tilehist.runtime.threads import run_all

BINS = 256

_SHORTEST_SLICE = 8192
"""Each slice has 256 bins to write and add, which should be little beside its elements."""
_WIDEST_PIXEL = 32
"""In pixels of more bytes, a channel has so little of each cache line that transposing wins."""

_CountSlice = Callable[[slice, int, int, Array], Array]
"""Gives the histograms of a slice, from its rows, its first column, its width and its view."""


def count_rows(
    kernel: Kernel, rows: Rows, columns: list[Array], has_lengths: bool, counts: Array, threads: int
) -> None:
    """Run the kernel of a `hist.histogram`, whose last operand is `lengths` if it has them."""
    work = rows.count * (rows.cols + BINS)
    height, width = 1, work_per_piece(work, threads)
    if rows.pitch is None and rows.view.size:
        height = rows_per_piece(rows, work, threads)
        width = max(PANEL_BYTES // (height * rows.view.itemsize), _SHORTEST_SLICE)
    if width >= rows.cols or not (kernel.is_native and work):
        run_on_rows(kernel, rows, columns, (counts,), work, threads)
        return

    def count(some: slice, start: int, cols: int, piece: Array) -> Array:
        own = [column[some] for column in columns]
        if has_lengths:
            own[-1] = np.maximum(own[-1], start) - start
        found = np.empty_like(counts[some])
        kernel(*contiguous(kernel, piece, cols), own, (found,))
        return found

    _add_slices(kernel, count, slices_of(rows, height, width), counts, threads)


def has_channels(rows: Rows) -> bool:
    """Whether the rows are a few long columns in memory, as the channels of images are."""
    is_long = rows.cols >= _SHORTEST_SLICE
    return is_long and rows.are_columns and rows.view.strides[-1] <= _WIDEST_PIXEL


def count_channels(kernel: Kernel, rows: Rows, counts: Array, threads: int) -> None:
    """Run the kernel of a `hist.column_histogram` on rows that are channels."""

    def count(some: slice, start: int, cols: int, piece: Array) -> Array:
        found = np.empty_like(counts[some])
        kernel(piece.T, piece.strides[1] // piece.itemsize, (), (found,))
        return found

    channels = rows.view.shape[-2]
    width = work_per_piece(rows.view.size, threads) // channels
    if width >= rows.cols and channels == rows.count:
        counts[:] = count(slice(None), 0, rows.cols, rows.view)
    else:
        _add_slices(kernel, count, slices_of(rows, channels, width), counts, threads)


def slices_of(rows: Rows, height: int, width: int) -> Iterator[tuple[slice, int, int, Array]]:
    if rows.count == 1:
        for start, box in boxes(rows.view[0], width):
            yield slice(0, 1), start, box.size, box[None]
        return
    width = even_share(rows.cols, width)
    for first, piece in pieces_of(rows, height):
        some = slice(first, first + piece.size // rows.cols)
        for start in range(0, rows.cols, width):
            yield some, start, min(width, rows.cols - start), piece[..., start : start + width]


def _add_slices(
    kernel: Kernel,
    count: _CountSlice,
    slices: Iterator[tuple[slice, int, int, Array]],
    counts: Array,
    threads: int,
) -> None:
    add, adding = kernel_for("add_counts", f"ui{8 * counts.itemsize}", kernel.choices), Lock()
    totals = np.zeros_like(counts)  # Ctrl-C must not leave `out` with the counts of some slices.

    def add_slice(some: slice, start: int, cols: int, piece: Array) -> None:
        found = count(some, start, cols, piece)
        with adding:
            add(found, BINS, (totals[some].copy(),), (totals[some],))

    run_all([partial(add_slice, *part) for part in slices], threads)
    counts[:] = totals
