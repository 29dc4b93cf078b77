"""
Running a kernel on an array of any layout, one *piece* at a time.

A piece is what one native call gets. Threads take pieces in turn, and Ctrl-C is noticed between
them. Where rows are not contiguous, a piece is a *panel*: few enough rows to be transposed or
copied into a buffer that stays in the cache.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from tilehist.api.kernels import Kernel, Operand, kernel_for
from tilehist.api.layouts import boxes, merged, pitch_of
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array
from tilehist.runtime.interrupts import run_interruptibly
from tilehist.runtime.threads import run_all

PIECE_WORK = 1 << 24
"""The most work in a piece, as elements to count: some milliseconds, or tens from a disk."""
LONG_WORK = 4 * PIECE_WORK
"""Work beyond this that cannot be cut is done on another thread, which Ctrl-C can leave behind."""
SORTING_COST = 32
"""Sorting an element takes about as long as counting this many."""
PANEL_BYTES = 1 << 20
"""Enough to hide the calls around it, and little enough for the L2 or L3 cache."""
WORTH_TRANSPOSING = 1 << 14
"""NumPy copies fewer elements than this in about the time that it takes to call one more kernel."""

_PIECES_PER_THREAD = 4
"""With a few pieces each, threads finish together even if one starts late."""
_LEAST_WORK = 1 << 19
_CACHE_LINE = 64
_STRIP = 64
"""The columns that the host's `hist.column_kth` works on at once."""
_COLUMN_BYTES = 1 << 14
"""Longer columns are faster to transpose, because a strip of them does not stay in the cache."""


def is_one_piece(work: int, threads: int) -> bool:
    return threads == 1 and work <= PIECE_WORK


def run_on_rows(
    kernel: Kernel,
    rows: Rows,
    operands: Sequence[Operand],
    results: Sequence[Array],
    work: int,
    threads: int,
) -> None:
    """Fill in `results` for all rows, which take as long as counting `work` elements."""
    if rows.pitch is not None and is_one_piece(work, threads):
        kernel(rows.view, rows.pitch, operands, results)
        return
    if not (kernel.is_native and rows.view.size):
        kernel(rows.copied(), rows.cols, operands, results)
        return

    def run(first: int, piece: Array) -> None:
        matrix, pitch = contiguous(kernel, piece, rows.cols)
        some = slice(first, first + len(matrix))
        own = [operand if isinstance(operand, int) else operand[some] for operand in operands]
        kernel(matrix, pitch, own, [result[some] for result in results])

    height = rows_per_piece(rows, work, threads)
    shares = [partial(run, *piece) for piece in pieces_of(rows, height)]
    run_shares(shares, threads, work // rows.count * height)


def suits_column_kth(rows: Rows) -> bool:
    """Whether the rows are enough short columns to be selected from side by side."""
    if not rows.are_columns:
        return False
    across = rows.view.shape[-2]
    is_short = rows.cols * rows.view.itemsize <= _COLUMN_BYTES
    return is_short and across >= _STRIP and across * rows.cols >= WORTH_TRANSPOSING


def run_on_columns(kernel: Kernel, rows: Rows, k: int, values: Array, threads: int) -> None:
    """Fill in a value for each of the rows, which are columns in memory, reading them in place."""

    def run(first: int, piece: Array) -> None:
        pitch = piece.strides[1] // piece.itemsize
        kernel(piece.T, pitch, (k,), (values[first : first + len(piece)].T,))

    height = max(work_per_piece(rows.view.size, threads) // rows.cols, 2 * _STRIP)
    pieces = pieces_of(rows, min(height, rows.view.shape[-2]))
    run_all([partial(run, *piece) for piece in pieces], threads)


def run_shares(shares: Sequence[Callable[[], None]], threads: int, share_work: int) -> None:
    (run_interruptibly if share_work > LONG_WORK else run_all)(shares, min(threads, len(shares)))


def work_per_piece(work: int, threads: int) -> int:
    fair = work if threads == 1 else max(work // (threads * _PIECES_PER_THREAD), _LEAST_WORK)
    return min(fair, PIECE_WORK)


def rows_per_piece(rows: Rows, work: int, threads: int) -> int:
    height = max(rows.count * work_per_piece(work, threads) // work, 1)
    if rows.pitch is not None:
        return height
    size = rows.view.itemsize
    height = min(height, max(PANEL_BYTES // (rows.cols * size), 1))
    if not rows.are_columns:
        return height
    # Neighbouring columns share cache lines, so a panel takes a line's worth.
    height = -(-height * size // _CACHE_LINE) * _CACHE_LINE // size
    across = rows.view.shape[-2]
    return min(height, across) if across * rows.cols >= WORTH_TRANSPOSING else height


def pieces_of(rows: Rows, height: int) -> Iterator[tuple[int, Array]]:
    """Views of at most `height` whole rows, each with the number of its first."""
    if rows.count == 1:
        yield 0, rows.view
        return
    for start, box in boxes(rows.view, height * rows.cols):
        yield start // rows.cols, merged(box, keep=1)


def contiguous(kernel: Kernel, piece: Array, cols: int) -> tuple[Array, int]:
    """A piece as a matrix with contiguous rows of `cols` elements, and its pitch."""
    if piece.shape[-1] == cols:
        if (pitch := pitch_of(piece)) is not None:
            return piece, pitch
        if piece.size >= WORTH_TRANSPOSING and (pitch := pitch_of(piece.T)) is not None:
            transpose = kernel_for("transpose", f"ui{8 * piece.itemsize}", kernel.choices)
            panel = np.empty(piece.shape, piece.dtype)
            transpose(piece.T, pitch, (), (panel,))
            return panel, cols
    return np.ascontiguousarray(piece).reshape(-1, cols), cols
