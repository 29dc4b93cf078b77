"""The array functions on Dask arrays. Each task calls the same kernels on one chunk."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tilehist.api import counting, selecting
from tilehist.api.axes import position_of
from tilehist.api.bincount import bincount as bincount_in_memory
from tilehist.api.dask_chunks import Chunk, Chunks, Job, as_chunked
from tilehist.api.dask_search import search
from tilehist.api.dask_ties import with_own_bits
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.targets.options import ChoiceKey

__all__ = ["as_chunked", "bincount", "histogram", "kth_value", "topk", "values_at"]

Options = Mapping[str, Any]


class _Along:
    """A Dask array along one axis, or flattened, and its per-row arguments."""

    def __init__(self, x: Any, axis: Any, lengths: Any, threads: Any, options: Options) -> None:
        x, self.element = as_chunked(x, "x")
        if axis is not None and not x.ndim:
            raise Error("x is a single number; expected an array of at least one dimension")
        self._x, self._how = x, (threads, tuple(options.items()))
        self._flattens = axis is None
        self.axis = 0 if axis is None else position_of(axis, x.ndim)
        shape = [x.size] if axis is None else list(x.shape)
        cols, shape[self.axis] = shape[self.axis], 0
        self.hollow: Array = np.empty(shape, x.dtype)
        """The same rows with no elements, on which a function can check its other arguments."""
        self._lengths = None if lengths is None else self.per_row(lengths, "lengths", cols)
        self.shortest = cols if self._lengths is None else int(self._lengths.min(initial=cols))
        if axis is None and lengths is None:
            self.chunks = Chunks(x, range(x.ndim), None, *self._how)
        else:
            self.chunks = self.in_order()

    def in_order(self) -> Chunks:
        """Chunks that follow one another along the rows. To flatten, Dask may have to rechunk."""
        x = self._x
        if self._flattens:  # Dask's `ravel` fails on empty chunks.
            chunks = [tuple(size for size in sizes if size) or (0,) for sizes in x.chunks]
            x = x.rechunk(chunks).ravel()
        return Chunks(x, [self.axis], self._lengths, *self._how)

    def per_row(self, values: Any, name: str, largest: int) -> Array:
        column = Rows(self.hollow, self.axis).column(values, name, largest)
        return column.reshape(self.hollow.shape[: self.axis] + self.hollow.shape[self.axis + 1 :])

    def restore(self, matrices: Sequence[Array]) -> Array:
        return np.moveaxis(self.chunks.join(matrices), -1, self.axis)


def histogram(
    x: Any,
    wanted: Options,
    prefix: Any,
    lengths: Any,
    out: Any,
    axis: Any,
    threads: Any,
    options: Options,
) -> Array:
    """`wanted` holds `byte`, `cumulative` and `dtype`."""
    along, what = _Along(x, axis, lengths, threads, options), dict(wanted)
    if out is None and what["dtype"] is None and along.chunks.cols >> 32:
        what["dtype"] = np.uint64
    check = partial(counting.histogram, along.hollow, prefix=prefix, axis=along.axis, **options)
    # `out` is written last, so that a failed task leaves it as it was.
    what["dtype"] = check(out=copy(out), **what).dtype.newbyteorder("=")
    prefixes: list[Any] = [None] * len(along.chunks.lengths)
    if prefix is not None:
        prefixes = along.chunks.share_out(along.per_row(prefix, "prefix", along.element.all_ones))
    counts = along.restore(along.chunks.run([_Histogram(own, what) for own in prefixes]))
    if out is None:
        return counts
    check(out=out, **what)[...] = counts
    return out


@dataclass(frozen=True)
class _Histogram(Job):
    prefix: Array | None
    what: Options

    def scan(self, chunk: Chunk) -> Array:
        arguments: Options = {**self.what, **chunk.layout.options, "lengths": chunk.lengths}
        return counting.histogram(chunk.matrix, prefix=self.prefix, **arguments)


def bincount(x: Any, minlength: int, axis: Any, threads: Any, options: Options) -> Array:
    along = _Along(x, axis, None, threads, options)
    bands: list[_Bins] = along.chunks.run([_Bincount()] * len(along.chunks.lengths))
    bins = max(minlength, *(band.counts.shape[1] for band in bands))
    check_memory(8 * bins * int(np.prod(along.chunks.batch)))
    return along.restore([band.widened(bins) for band in bands])


class _Bincount(Job):
    def scan(self, chunk: Chunk) -> _Bins:
        return _Bins(bincount_in_memory(chunk.matrix, **chunk.layout.options))


@dataclass(frozen=True)
class _Bins:
    """Counts with only as many bins as their chunks needed."""

    counts: Array

    def widened(self, bins: int) -> Array:
        missing = bins - self.counts.shape[1]
        return np.pad(self.counts, [(0, 0), (0, missing)]) if missing > 0 else self.counts

    def __add__(self, other: _Bins) -> _Bins:
        return _Bins(self.widened(other.counts.shape[1]) + other.widened(self.counts.shape[1]))


def topk(
    x: Any,
    k: int,
    largest: bool,
    sorted: bool,
    lengths: Any,
    axis: Any,
    threads: Any,
    options: Options,
) -> selecting.TopK:
    along = _Along(x, axis, lengths, threads, options)
    if lengths is None:
        selecting.check_within(k, along.chunks.cols)
    bands: list[_Best] = along.chunks.run([_TopK(k, largest, sorted)] * len(along.chunks.lengths))
    values = along.restore([band.values for band in bands])
    return selecting.TopK(values, along.restore([band.indices for band in bands]))


@dataclass(frozen=True)
class _TopK(Job):
    k: int
    largest: bool
    sorted: bool

    def scan(self, chunk: Chunk) -> _Best:
        how: Options = {"largest": self.largest, "sorted": False, **chunk.layout.options}
        kept = min(self.k, chunk.matrix.shape[1])
        values, columns = selecting.topk(chunk.matrix, kept, lengths=chunk.lengths, **how)
        return _Best(values, chunk.in_whole_row(columns), self.k, how)

    def finish(self, total: _Best) -> _Best:
        return replace(total, how={**total.how, "sorted": self.sorted}).cut_to(self.k)


@dataclass(frozen=True)
class _Best:
    """The best k of some chunks, in the order of their indices. Unused places end each row."""

    values: Array
    indices: Array
    k: int
    how: Options

    def __add__(self, other: _Best) -> _Best:
        values = np.hstack([self.values, other.values])
        indices = np.hstack([self.indices, other.indices])
        order = indices.view(np.uint64).argsort(axis=1, kind="stable")
        values, indices = (np.take_along_axis(part, order, axis=1) for part in (values, indices))
        return replace(self, values=values, indices=indices).cut_to(min(self.k, order.shape[1]))

    def cut_to(self, k: int) -> _Best:
        used = (self.indices >= 0).sum(axis=1)
        values, places = selecting.topk(self.values, k, lengths=used, **self.how)
        # An unused place is -1, and so picks the column of -1 that is added here.
        padded = np.pad(self.indices, [(0, 0), (0, 1)], constant_values=-1)
        return replace(self, values=values, indices=np.take_along_axis(padded, places, axis=1))


def kth_value(
    x: Any, ranks: Array, largest: bool, lengths: Any, axis: Any, threads: Any, options: Options
) -> Array:
    """`ranks` is a vector, and its elements take the axis's place."""
    along = _Along(x, axis, lengths, threads, options)
    selecting.check_within(int(ranks.max(initial=0)), along.shortest)
    row = ranks.astype(np.int64)[None]
    values, _ = search(along.chunks, partial(_ascending, row, largest), skips_nan=False)
    if along.element.kind is Kind.FLOAT and (np.isnan(values) | (values == 0)).any():
        values = with_own_bits(along.in_order(), values, row, largest)
    return np.moveaxis(values, -1, along.axis)


def _ascending(ranks: Array, largest: bool, counts: Array) -> Array:
    return counts + 1 - ranks if largest else ranks.repeat(len(counts), axis=0)


def values_at(
    x: Any,
    axes: Sequence[int],
    ranks_for: Callable[[Array], Array],
    skips_nan: bool,
    threads: Any,
    choices: ChoiceKey,
) -> tuple[Array, Array]:
    """The selected elements and the count of numbers, as matrices with a row for each row."""
    values, counts = search(Chunks(x, axes, None, threads, choices), ranks_for, skips_nan)
    return values.reshape(counts.size, values.shape[-1]), counts.reshape(-1, 1)
