"""
Exact ranks in a Dask array: radix select, with one pass over the chunks for each digit.

Each pass counts the next digit of the keys whose prefixes are still in question. Counts add, so
their sum tells which bins hold the ranks, and those are the next prefixes. Once few elements are
left, one last pass sends those instead, and they are selected in memory.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tilehist.api.dask import digits
from tilehist.api.dask.chunks import Chunk, Chunks, Job, Layout
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.graph.nodes import element_for
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error
from tilehist.runtime.keys import bits_of_keys

_NARROWEST_DIGIT, _WIDEST_DIGIT = 4, 16
_SMALL_TABLE = 1 << 16
"""Adding this many counts takes less time than scheduling a task. Large chunks may have more."""
_MOST_CANDIDATES = 1 << 22
_CANDIDATE_RARITY = 16
"""Elements are sent only when at most one in this many is left."""


def search(
    chunks: Chunks, ranks_for: Callable[[Array], Array], counts_nans: bool, skips_nan: bool
) -> tuple[Array, Array]:
    """The elements at the ranks that `ranks_for` names, and how many numbers each row has."""
    plan = _Plan(chunks.layout, chunks.cols, chunks.widest, ranks_for, counts_nans, skips_nan)
    first = _InOneChunk if chunks.per_band == 1 else _FirstCount
    jobs: list[Any] = [first(plan, lengths) for lengths in chunks.lengths]
    while not all(isinstance(job, _Found) for job in jobs):
        jobs = chunks.run(jobs)
    return chunks.join([job.values for job in jobs]), chunks.join([job.numbers for job in jobs])


@dataclass(frozen=True)
class _Plan:
    """What is the same for all bands and passes."""

    layout: Layout
    cols: int
    chunk_cols: int
    ranks_for: Callable[[Array], Array]
    counts_nans: bool
    skips_nan: bool

    @property
    def element(self) -> Element:
        return element_for(self.layout.dtypes[0])

    def digit_bits(self, prefixes: Array, low: int) -> int:
        """As wide a digit as keeps the counts well below the size of a chunk."""
        room = max(_SMALL_TABLE, len(prefixes) * self.chunk_cols // 8) // max(prefixes.size, 1)
        return min(max(room.bit_length() - 1, _NARROWEST_DIGIT), _WIDEST_DIGIT, low)

    def count(self, chunk: Chunk, prefixes: Array, low: int) -> Array:
        bins, dtype = (
            1 << self.digit_bits(prefixes, low),
            np.uint64 if self.cols >> 32 else np.uint32,
        )
        return digits.count_digits(chunk.rows, prefixes, low, bins, dtype)

    def are_few(self, prefixes: Array, matching: Array) -> bool:
        rare = min(self.cols // _CANDIDATE_RARITY, _MOST_CANDIDATES // max(len(prefixes), 1))
        return bool(matching.max(initial=0) <= max(rare, prefixes.shape[1] << _NARROWEST_DIGIT))


@dataclass(frozen=True)
class _Found(Job):
    """A band's answer. It sits out the passes that other bands still need."""

    values: Array
    numbers: Array

    def scan(self, chunk: Chunk) -> int:
        return 0

    def finish(self, total: int) -> _Found:
        return self


@dataclass(frozen=True)
class _InOneChunk(Job):
    plan: _Plan
    lengths: Array

    def scan(self, chunk: Chunk) -> _Found:
        plan = self.plan
        numbers = self.lengths - (digits.count_nans(chunk.rows) if plan.counts_nans else 0)
        ranks = plan.ranks_for(numbers if plan.skips_nan else self.lengths)
        return _Found(chunk.rows.kth_values(ranks), numbers)


@dataclass(frozen=True)
class _FirstCount(Job):
    """Counts the top digit. For quantiles it counts the NaNs too, as the ranks depend on them."""

    plan: _Plan
    lengths: Array

    @property
    def _no_prefix(self) -> Array:
        return np.zeros(self.lengths.shape, np.uint64)

    def scan(self, chunk: Chunk) -> Array:
        counts = self.plan.count(chunk, self._no_prefix, self.plan.element.bits)
        if not self.plan.counts_nans:
            return counts
        return np.hstack([counts, digits.count_nans(chunk.rows).astype(counts.dtype)])

    def finish(self, total: Array) -> Job:
        plan, numbers = self.plan, self.lengths
        if plan.counts_nans:
            total, numbers = total[:, :-1], numbers - total[:, -1:].astype(np.int64)
        ranks = plan.ranks_for(numbers if plan.skips_nan else self.lengths)
        everything = _Count(plan, numbers, self._no_prefix, plan.element.bits, self.lengths, ranks)
        return everything.finish(total)


@dataclass(frozen=True)
class _Narrowed(Job):
    """The elements that are still in question. Each array has one row for each of the band's."""

    plan: _Plan
    numbers: Array
    prefixes: Array
    """Ascending. A row that needs fewer than others repeats its last."""
    low: int
    """How many bits of a key lie below its prefix."""
    matching: Array
    """How many elements have one of the prefixes."""
    ranks: Array
    """The wanted ranks among those elements."""

    def check_unchanged(self, found: Array) -> None:
        if not np.array_equal(found, self.matching[:, 0]):
            raise Error(
                "the Dask array gave other values when it was computed again; "
                "this takes several passes, so .persist() it first"
            )


class _Count(_Narrowed):
    def scan(self, chunk: Chunk) -> Array:
        return self.plan.count(chunk, self.prefixes, self.low)

    def finish(self, total: Array) -> Job:
        counts = total.astype(np.int64)
        self.check_unchanged(counts.sum(axis=1))
        bits = self.plan.digit_bits(self.prefixes, self.low)
        low, bins = self.low - bits, _bins_holding(counts, self.ranks)
        digit = (bins & ((1 << bits) - 1)).astype(np.uint64)
        keys = _take(self.prefixes, bins >> bits) | (digit << low)
        if not low or not keys.size:
            values = bits_of_keys(keys, self.plan.element).view(self.plan.layout.dtypes[0])
            return _Found(values, self.numbers)

        wanted = np.zeros(counts.shape, bool)
        np.put_along_axis(wanted, bins, True, axis=1)
        places = _take(wanted.cumsum(axis=1), bins) - 1
        prefixes = keys.max(axis=1, keepdims=True).repeat(places.max() + 1, axis=1)
        np.put_along_axis(prefixes, places, keys, axis=1)
        matching = counts.sum(axis=1, where=wanted, keepdims=True)
        counts[wanted] = 0
        ranks = self.ranks - _take(counts.cumsum(axis=1), bins)
        if self.plan.are_few(prefixes, matching):
            return _Gather(self.plan, self.numbers, prefixes, low, matching, ranks)
        return replace(self, prefixes=prefixes, low=low, matching=matching, ranks=ranks)


class _Gather(_Narrowed):
    def scan(self, chunk: Chunk) -> list[tuple[Array, Array]]:
        """The matching elements of all rows, one row after another, and how many each row has."""
        rows, cols = chunk.rows, chunk.rows.cols
        share = int(self.matching.max()) * cols // max(self.plan.cols, 1)
        values, found = digits.sift(rows, self.prefixes, self.low, min(2 * share + 16, cols))
        if found.max() > values.shape[1]:
            values, found = digits.sift(rows, self.prefixes, self.low, int(found.max()))
        return [(values[np.arange(values.shape[1]) < found], found[:, 0])]

    def finish(self, total: list[tuple[Array, Array]]) -> Job:
        self.check_unchanged(np.sum([found for _, found in total], axis=0))
        layout, rows, width = self.plan.layout, len(self.ranks), int(self.matching.max())
        candidates, ends = np.empty(rows * width, layout.dtypes[0]), np.arange(rows) * width
        for values, found in total:
            ends += found
            candidates[np.arange(len(values)) + (ends - found.cumsum()).repeat(found)] = values
        joined = MemoryRows([Expression.of(candidates.reshape(rows, width))], (1,), layout.how)
        joined.lengths = self.matching.astype(np.uint64)
        return _Found(joined.kth_values(self.ranks), self.numbers)


def _take(matrix: Array, columns: Array) -> Array:
    return np.take_along_axis(matrix, columns, axis=1)


def _bins_holding(counts: Array, ranks: Array) -> Array:
    """For each rank, the first bin at which its row's running total reaches it."""
    totals, row_starts = counts.cumsum(), np.arange(len(counts))[:, None] * counts.shape[1]
    before = totals[row_starts] - counts[:, :1]
    return np.maximum(totals.searchsorted(before + ranks) - row_starts, 0)
