"""
Running a kernel on a grid, one *piece* at a time.

A piece is what one native call gets. Threads take pieces in turn, and Ctrl-C is noticed between
them. Rows that are not read in place go in *panels*, which stay in the cache while they are copied
or transposed. If the kernel's results can be merged, long rows are cut into *slices* too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from tilehist.api.engine.kernels import Extents, Input, Kernel
from tilehist.api.engine.layouts import Box, Grid, Lie, boxes
from tilehist.runtime.call import Array
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.interrupts import run_interruptibly
from tilehist.runtime.threads import run_all, threads_for

PIECE_WORK = 1 << 24
"""The most work in a piece, as elements to count: some milliseconds, or tens from a disk."""
LONG_WORK = 4 * PIECE_WORK
"""
Up to this much work, one thread takes it whole. More that cannot be cut is done on another thread,
which Ctrl-C can leave behind.
"""
SORTING_COST = 32
"""Sorting an element takes about as long as counting this many."""
PANEL_BYTES = 1 << 20
"""Enough to hide the calls around it, and little enough for the L2 or L3 cache."""

_PIECES_PER_THREAD = 4
"""With a few pieces each, threads finish together even if one starts late."""
_LEAST_WORK = 1 << 19
"""Less takes hardly longer than the Python around a piece."""
_SLICE_PER_RESULT = 32
"""Each slice has results to write and merge, which should be little beside its elements."""
_CACHE_LINE = 64
_LARGE_BYTES = 1 << 24
"""Smaller results are not worth checking against the memory that there is."""


class Shared(NamedTuple):
    """An operand of one row, which serves for all."""

    matrix: Any


@dataclass
class Job:
    name: str
    kernel: Kernel
    grid: Grid
    lengths: Array | None
    operands: Sequence[Input | Shared]
    """An array has a row for each of the grid's."""
    only_call: tuple[Sequence[Input], Sequence[Array]] | None = None
    """The inputs and results, once one native call has done it all."""

    def run(self, threads: Any, work: int, out: Sequence[Array | None] = ()) -> list[Array]:
        """`work` is that for one row, without its results. `out` may have room for some."""
        grid, code = self.grid, self.kernel.code
        widths, scratch = self._measure(grid.count, grid.cols)
        given = [*out, *[None] * len(widths)]
        results = [
            new_matrix(grid.count, width, dtype) if room is None else room
            for width, dtype, room in zip(widths, code.dtypes, given, strict=False)
        ]
        work = grid.count * (work + sum(widths))
        threads = threads_for(work, threads)
        is_small = grid.count * grid.cols * grid.views[0].itemsize <= PANEL_BYTES
        is_lean = grid.is_in_place and scratch <= PANEL_BYTES
        is_one_piece = is_small or is_lean
        if not any(result.size for result in results):
            return results
        if self.kernel.native is None or (threads == 1 and work <= LONG_WORK and is_one_piece):
            return self._at_once(results)
        height, width = self._piece_shape(work, threads, widths, is_lean)
        if grid.count == 1 and width >= grid.cols and work <= LONG_WORK:
            return self._at_once(results)
        if width < grid.cols:
            self._in_slices(height, width, results, threads)
        else:
            shares = [
                partial(self._whole_rows, rows, results) for rows in boxes(grid.batch, height)
            ]
            run_shares(shares, threads, work // grid.count * height)
        return results

    def _at_once(self, results: list[Array]) -> list[Array]:
        inputs = self._inputs((0, self.grid.count, ()), (0, self.grid.cols, ()))
        self.kernel(inputs, results)
        self.only_call = inputs, results
        return results

    def _measure(self, height: int, width: int) -> tuple[list[int], int]:
        shapes = {
            **{Lie.ROWS: (height, width), Lie.COLUMNS: (width, height)},
            **{Lie.ONE_ROW: (1, width), Lie.ONE_COLUMN: (height, 1)},
        }
        extents: list[Extents] = [shapes[lie] for lie in self.grid.lies]
        extents += [(height, 1)] * (self.lengths is not None)
        for x in self.operands:
            if isinstance(x, Shared):
                extents.append(x.matrix.shape)
            else:
                extents.append(x if isinstance(x, int) else (height, x.shape[1]))
        return self.kernel.measure(*extents)

    def _piece_shape(
        self, work: int, threads: int, widths: Sequence[int], is_lean: bool
    ) -> tuple[int, int]:
        """With `is_lean`, the whole needs no more scratch than a panel."""
        grid, merges = self.grid, self.kernel.code.merges
        size = max(view.itemsize for view in grid.views)
        room = max(grid.count * max(grid.cols, 1) * work_per_piece(work, threads) // work, 1)
        if not grid.is_in_place or (Lie.COLUMNS in grid.lies and not is_lean):
            room = min(room, PANEL_BYTES // size)
        across = grid.batch[-1] if Lie.COLUMNS in grid.lies else 1
        width = grid.cols
        if merges is not None:
            merged = sum(n for n, merge in zip(widths, merges, strict=True) if merge != "along")
            width = min(width, max(room // across, _SLICE_PER_RESULT * max(merged, 8)))
            width = self._fitting(width, lambda cols: self._measure(1, cols)[1], 8 * merged)
        height = max(room // max(width, 1), 1)
        if across > 1:  # Neighbouring columns share cache lines, so a panel takes whole ones.
            return min(-(-height * size // _CACHE_LINE) * _CACHE_LINE // size, across), width
        return self._fitting(height, lambda rows: self._measure(rows, width)[1]), width

    def _fitting(self, most: int, scratch: Callable[[int], int], least: int = 1) -> int:
        """As many rows or columns, up to `most`, as add no more than a panel to the scratch."""
        least = max(least, 1)
        if most <= least or not self.kernel.scratch_grows:
            return most
        growth = scratch(most) - scratch(least)
        return most if growth <= PANEL_BYTES else least + (most - least) * PANEL_BYTES // growth

    def _inputs(self, rows: Box, cols: Box) -> list[Input]:
        some = slice(rows[0], rows[0] + rows[1])
        inputs: list[Input] = [*self.grid.matrices(rows, cols)]
        if self.lengths is not None:
            own, start = self.lengths[some], cols[0]
            inputs.append(np.maximum(own, start) - start if start else own)
        for x in self.operands:
            inputs.append(
                x if isinstance(x, int) else x.matrix if isinstance(x, Shared) else x[some]
            )
        return inputs

    def _whole_rows(self, rows: Box, results: Sequence[Array]) -> None:
        own = [result[rows[0] : rows[0] + rows[1]] for result in results]
        self.kernel(self._inputs(rows, (0, self.grid.cols, ())), own)

    def _in_slices(self, height: int, width: int, results: list[Array], threads: int) -> None:
        merges, lock, started = self.kernel.code.merges or (), Lock(), set[int]()
        # Ctrl-C must not leave `out` with the counts of some slices.
        pairs = list(zip(merges, results, strict=True))
        totals = [result if merge == "along" else np.empty_like(result) for merge, result in pairs]

        def run(rows: Box, cols: Box) -> None:
            some, part = (slice(start, start + size) for start, size, _ in (rows, cols))
            places = [
                total[some, part if merge == "along" else slice(None)]
                for merge, total in zip(merges, totals, strict=True)
            ]
            found = [
                place
                if merge == "along" and place.flags.c_contiguous
                else np.empty(place.shape, place.dtype)
                for merge, place in zip(merges, places, strict=True)
            ]
            self.kernel(self._inputs(rows, cols), found)
            with lock:
                for merge, place, more in zip(merges, places, found, strict=True):
                    if merge != "along" and rows[0] in started:
                        merge_into(place, more, merge)
                    elif more is not place:
                        place[:] = more
                started.add(rows[0])

        pieces = (
            (r, c) for r in boxes(self.grid.batch, height) for c in boxes(self.grid.row, width)
        )
        run_all((partial(run, *piece) for piece in pieces), threads)
        for result, total in zip(results, totals, strict=True):
            if result is not total:
                result[:] = total


def merge_into(total: Array, more: Array, merge: str) -> None:
    if merge == "add" or total.dtype.kind in "iub":
        getattr(np, merge)(total, more, out=total)
        return
    # Whichever slice comes first, -0.0 is below +0.0.
    is_better = np.where(more == total, np.signbit(more), more < total) == (merge == "minimum")
    np.copyto(total, more, where=np.isnan(more) | (is_better & ~np.isnan(total)))


def new_matrix(rows: int, cols: int, dtype: np.dtype[Any]) -> Array:
    if rows * cols * dtype.itemsize > _LARGE_BYTES:
        check_memory(rows * cols * dtype.itemsize)
    return np.empty((rows, cols), dtype)


def run_shares(shares: Sequence[Callable[[], None]], threads: int, share_work: int) -> None:
    (run_interruptibly if share_work > LONG_WORK else run_all)(shares, min(threads, len(shares)))


def work_per_piece(work: int, threads: int) -> int:
    fair = work if threads == 1 else max(work // (threads * _PIECES_PER_THREAD), _LEAST_WORK)
    return min(fair, PIECE_WORK)
