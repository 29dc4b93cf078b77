"""Rows in a Dask array. Each task takes one chunk as rows in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from tilehist.api.dask.chunks import Chunk, Chunks, Job
from tilehist.api.dask.search import search
from tilehist.api.dask.ties import with_own_bits
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import How, Link, Matrix, Program, RanksFor, Rows, Totals
from tilehist.graph.dims import Size
from tilehist.graph.nodes import is_float
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array

_THIN = 256
"""If chunks have less of each row, the counts that a search keeps would outweigh the elements."""
_SHORT = 1 << 16
"""Rows of up to this many elements can be brought together without making chunks too large."""
_LEAST_BYTES = 4 << 20
"""In smaller chunks, the scheduler would take longer than the kernels."""

_dask: Any = import_module("dask.array")


class ChunkedRows(Rows):
    def __init__(self, sources: Sequence[Any], axes: Sequence[int], how: How) -> None:
        super().__init__(sources[0].shape, sources[0].dtype.newbyteorder("="), axes, how)
        like = next(x for x in sources if not isinstance(x, Expression))
        self._arrays = [
            _dask.from_array(x.array, like.chunks, name=False) if isinstance(x, Expression) else x
            for x in sources
        ]

    @cached_property
    def chunks(self) -> Chunks:
        if len(self.axes) > 1 and self.lengths is not None:
            return self._in_order()
        return Chunks(self._arrays, self.axes, self.lengths, self.how)

    def _in_order(self) -> Chunks:
        """Chunks that follow one another along the rows. To flatten, Dask may have to rechunk."""
        if len(self.axes) == 1:
            return self.chunks
        return Chunks(self._flattened(), [len(self.batch)], self.lengths, self.how)

    def _flattened(self) -> list[Any]:
        """The arrays with their rows along the last axis. Dask cannot reshape empty chunks."""
        filled = [tuple(size for size in sizes if size) or (0,) for sizes in self._arrays[0].chunks]
        order = [*(axis for axis in range(len(self.shape)) if axis not in self.axes), *self.axes]
        turned = (x.rechunk(filled).transpose(order) for x in self._arrays)
        return [x.reshape(*self.batch, self.cols) for x in turned]

    def _gather_thin_rows(self) -> None:
        """In a stack with a frame in each chunk, cut the frames instead, to keep rows whole."""
        (x,) = self._arrays
        widest = prod(x.chunksize[axis] for axis in self.axes)
        if self.count > 1 and widest < min(_THIN, self.cols) and self.cols <= _SHORT:
            sizes = {axis: -1 if axis in self.axes else "auto" for axis in range(x.ndim)}
            room = max(prod(x.chunksize) * x.itemsize, self.cols * x.itemsize, _LEAST_BYTES)
            self._arrays = [x.rechunk(sizes, block_size_limit=room)]

    def fold(self, scan: Callable[..., Totals], *operands: Any) -> list[Matrix]:
        chunks, bands = self.chunks, len(self.chunks.lengths)
        own = [chunks.split(x) if type(x) is np.ndarray else [x] * bands for x in operands]
        found = chunks.run([_Scan(scan, [x[band] for x in own]) for band in range(bands)])
        return list(map(chunks.join, zip(*(totals.matrices for totals in found), strict=True)))

    def in_order(self, scan: Callable[[Rows], Any], link: Link, size: int, most: int) -> Matrix:
        first, *others = self._flattened()
        if first.numblocks[-1] > 1:  # No block may lie in two chunks.
            width = max(round(first.chunksize[-1] / size), 1) * size
            room = max(prod(first.chunksize) * first.itemsize, _LEAST_BYTES)
            across = ["auto" if width > 2 * first.chunksize[-1] else None] * len(self.batch)
            first = first.rechunk((*across, width), block_size_limit=room)
        chunks = Chunks([first, *others], [len(self.batch)], None, self.how)
        return chunks.join(chunks.chain(partial(_scans, scan, size, most), link))

    def run(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        return self.fold(partial(_totals, program, fixed), *operands)

    def run_steps(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        self._gather_thin_rows()
        if self.chunks.per_band > 1:
            return super().run_steps(program, *operands, **fixed)
        return self.fold(partial(_steps, program, fixed), *operands)

    def topk(self, k: Size, largest: bool, sorted: bool) -> list[Matrix]:
        assert isinstance(k, int)
        chunks = self.chunks
        bands: list[_Best] = chunks.run([_TopK(k, largest, sorted)] * len(chunks.lengths))
        return [chunks.join([b.values for b in bands]), chunks.join([b.indices for b in bands])]

    def argsort(self, descending: bool) -> Matrix:
        whole = Expression.of(as_array(self._arrays[0].compute(), "x")[0])
        return MemoryRows([whole], self.axes, self.how).argsort(descending)

    def kth_values(self, ranks: Any, largest: bool = False) -> Matrix:
        self._gather_thin_rows()
        row = np.array(ranks, np.int64, ndmin=2)
        values, _ = search(self.chunks, partial(_ascending, row, largest), False, False)
        if is_float(self.dtype) and (np.isnan(values) | (values == 0)).any():
            return with_own_bits(self._in_order(), values, row, largest)
        return values

    def select(self, ranks_for: RanksFor, skips_nan: bool) -> tuple[Matrix, Matrix]:
        return search(self.chunks, ranks_for, is_float(self.dtype), skips_nan)


def _ascending(ranks: Array, largest: bool, counts: Array) -> Array:
    return counts + 1 - ranks if largest else ranks.repeat(len(counts), axis=0)


def _scans(scan: Callable[[Rows], Any], size: int, most: int, rows: MemoryRows) -> list[Any]:
    return list(map(scan, rows.blocks(size, most)))


def _totals(program: Program, fixed: Any, rows: MemoryRows, *operands: Any) -> Totals:
    job = rows.job(program, operands, fixed)
    return Totals(job.run(rows.how.threads, rows.cols), job.kernel.code.merges)


def _steps(program: Program, fixed: Any, rows: MemoryRows, *operands: Any) -> Totals:
    return Totals(rows.run_steps(program, *operands, **fixed), None)


@dataclass(frozen=True)
class _Scan(Job):
    function: Callable[..., Totals]
    operands: Sequence[Any]

    def scan(self, chunk: Chunk) -> Totals:
        return self.function(chunk.rows, *self.operands)


@dataclass(frozen=True)
class _TopK(Job):
    k: int
    largest: bool
    sorted: bool

    def scan(self, chunk: Chunk) -> _Best:
        values, columns = chunk.rows.topk(min(self.k, chunk.rows.cols), self.largest, False)
        return _Best(values, chunk.in_whole_row(columns), self.k, self.largest, chunk.layout.how)

    def finish(self, total: _Best) -> _Best:
        return total.cut_to(self.k, self.sorted)


@dataclass(frozen=True)
class _Best:
    """The best k of some chunks, in the order of their indices. Unused places end each row."""

    values: Array
    indices: Array
    k: int
    largest: bool
    how: How

    def __add__(self, other: _Best) -> _Best:
        values = np.hstack([self.values, other.values])
        indices = np.hstack([self.indices, other.indices])
        order = indices.view(np.uint64).argsort(axis=1, kind="stable")
        values, indices = (np.take_along_axis(part, order, axis=1) for part in (values, indices))
        return replace(self, values=values, indices=indices).cut_to(min(self.k, order.shape[1]))

    def cut_to(self, k: int, sorted: bool = False) -> _Best:
        rows = MemoryRows([Expression.of(self.values)], (1,), self.how)
        rows.lengths = (self.indices >= 0).sum(axis=1, keepdims=True, dtype=np.uint64)
        values, places = rows.topk(k, self.largest, sorted)
        # An unused place is -1, and so picks the column of -1 that is added here.
        padded = np.pad(self.indices, [(0, 0), (0, 1)], constant_values=-1)
        return replace(self, values=values, indices=np.take_along_axis(padded, places, axis=1))
