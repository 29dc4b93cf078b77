"""
Selecting and sorting with more threads than rows: the threads share each row.

Each function gives None where one thread is as fast.
"""

from functools import lru_cache, partial
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np

from tilehist.api.engine.layouts import boxes
from tilehist.api.engine.pieces import PIECE_WORK, SORTING_COST, new_matrix, run_shares
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.nodes import INT64, Index
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.keys import keys_of
from tilehist.runtime.threads import run_all, threads_for
from tilehist.targets.options import runs_natively

InMemory = Any
"""`MemoryRows`, which calls these."""

SHORTEST = 1 << 23
"""On shorter rows, the work that one thread does before and after the others outweighs them."""

_SAMPLE = 1 << 14
"""Enough to bracket a rank within about 3% of the row."""
_STRETCH = 4
"""The sample takes this many neighbours at a time, which cost one wait for memory."""
_TIED = 3
"""A bound that the sample has again, this many margins from the rank, has too many ties."""
_SLICE_PER_RESULT = 64
"""A slice must be this many times k, or its top k are too many to select from again."""
_BUCKETS_PER_THREAD = 2
"""Each bucket costs two scans of the row. With fewer, scratch would exceed the result's size."""


def are_shared(rows: InMemory, cost: int = 1) -> int:
    """How many threads would share each row, or 0. That adds work, so it takes at least two."""
    if rows.cols < SHORTEST or rows.lengths is not None or rows.matrix is None:
        return 0
    threads = threads_for(rows.count * rows.cols * cost, rows.how.threads)
    return threads if threads >= 2 * rows.count > 0 and runs_natively(rows.how.choices) else 0


def _slices(row: Array, threads: int) -> list[tuple[int, Array]]:
    """As few as may be: a scan empties the caches, and the Python after it takes 0.1 ms."""
    count = -(-len(row) // (threads * PIECE_WORK)) * threads
    cut = boxes(row.shape, -(-len(row) // count))
    return [(start, row[index]) for start, _, index in cut]


def _one(rows: InMemory, row: Array) -> InMemory:
    part = rows.of(row[None])
    part.how = part.how._replace(for_any_shape=True)
    return part


def topk(rows: InMemory, k: int, largest: bool, sorted: bool) -> list[Array] | None:
    """The top k of each slice, and then of those. Equal ones stay in the row's order throughout."""
    threads = are_shared(rows)
    if not threads or len(_slices(rows.matrix[0], threads)[-1][1]) < max(k, 1) * _SLICE_PER_RESULT:
        return None

    def of_row(row: Array) -> tuple[Array, Array]:
        found: dict[int, list[Array]] = {}

        def select(start: int, part: Array) -> None:
            found[start] = _one(rows, part).topk(k, largest, sorted)
            found[start][1] += start

        slices = _slices(row, threads)
        run_all([partial(select, *part) for part in slices], threads)
        candidates, places = map(
            np.hstack, zip(*(found[start] for start, _ in slices), strict=True)
        )
        values, indices = _one(rows, candidates[0]).topk(k, largest, sorted)
        return values, places[0][indices]

    return list(map(np.vstack, zip(*map(of_row, rows.matrix), strict=True)))


def kth_values(rows: InMemory, ranks: Any, largest: bool) -> Array | None:
    """For one rank or a few neighbours, as a median has."""
    if not (threads := are_shared(rows)):
        return None
    wanted = np.broadcast_to(ranks, (rows.count, np.shape(ranks)[-1] if np.ndim(ranks) else 1))
    if not wanted.size or wanted.min() < 1 or np.ptp(wanted, axis=1).max() > rows.cols // _SAMPLE:
        return None
    pairs = zip(rows.matrix, wanted.astype(np.int64), strict=True)
    found = [_kth_of_row(rows, row, own, largest, threads) for row, own in pairs]
    return None if any(values is None for values in found) else np.vstack(found)  # pyright: ignore


def _kth_of_row(rows: InMemory, row: Array, ranks: Array, largest: bool, threads: int) -> Any:
    """A sample brackets the answers, the threads gather what lies inside, and one selects."""
    expected = int(len(row) - ranks[0] if largest else ranks[0]) * _SAMPLE // len(row)
    deviation = isqrt(expected * (_SAMPLE - expected) // _SAMPLE)
    margin = deviation * 7 // 2 + 8  # The bracket then misses in about one call of 2,000.
    places = [expected + margins * margin for margins in (-_TIED, -1, 1, _TIED)]
    values = _one(rows, sample_of(row)).kth_values(np.clip([places], 1, _SAMPLE))
    lowest, low, high, highest = keys_of(values[0], rows.element).tolist()
    if (lowest == low and places[0] > 0) or (high == highest and places[3] <= _SAMPLE):
        return None  # The row has many ties, which the kernel counts instead of gathering them.
    low = low if places[1] > 0 else 0
    high = high if places[2] <= _SAMPLE else rows.element.all_ones
    found: dict[int, tuple[Array, int]] = {}

    def gather(start: int, part: Array) -> None:
        inside = np.empty(_TIED * margin * len(part) // _SAMPLE, row.dtype)
        below, count = _between(rows, part, low, high, inside)
        if count > len(inside):  # This slice has more than its share, as in a sorted row.
            inside = np.empty(count, row.dtype)
            _between(rows, part, low, high, inside)
        found[start] = inside[:count], len(part) - below - count if largest else below

    run_all([partial(gather, *part) for part in _slices(row, threads)], threads)
    candidates = _one(rows, np.concatenate([found[start][0] for start in sorted(found)]))
    ranks = ranks - sum(before for _, before in found.values())
    if ranks.min() < 1 or ranks.max() > candidates.cols:
        return None
    return candidates.kth_values(int(ranks[0]) if len(ranks) == 1 else ranks[None], largest)


def argsort(rows: InMemory, descending: bool) -> Array | None:
    if not (threads := are_shared(rows, SORTING_COST)):
        return None
    indices = new_matrix(rows.count, rows.cols, INT64)
    pairs = zip(rows.matrix, indices, strict=True)
    return indices if all(_sort_row(rows, *pair, descending, threads) for pair in pairs) else None


def _sort_row(rows: InMemory, row: Array, indices: Array, descending: bool, threads: int) -> bool:
    """A sample cuts the keys into ranges. A thread gathers the elements of one, and sorts them."""
    element = rows.element
    keys, (order,) = (
        keys_of(sample := sample_of(row), element),
        _one(rows, sample).argsort(descending),
    )
    if _is_easy_to_sort(keys, order, element):
        return False
    buckets = threads * _BUCKETS_PER_THREAD
    edges = {0, *keys[order[:: _SAMPLE // buckets]].tolist()[1:], element.all_ones + 1}

    def sort_bucket(low: int, stop: int) -> None:
        below, count = _between(rows, row, low, stop - 1, indices[:0], descending)
        start = len(row) - below - count if descending else below
        _between(rows, row, low, stop - 1, indices[start : start + count], descending)

    shares = [partial(sort_bucket, *bounds) for bounds in pairwise(sorted(edges))]
    run_shares(shares, threads, len(row) // buckets * SORTING_COST)
    return True


def _is_easy_to_sort(keys: Array, order: Array, element: Element) -> bool:
    """Whether a sample has few distinct keys or is nearly in order. One pass or two sort those."""
    distinct = np.count_nonzero(keys[order[1:]] != keys[order[:-1]])
    falls = np.count_nonzero(keys[1:] < keys[:-1])
    return element.size <= 2 or int(min(distinct // 2, falls, _SAMPLE - falls)) < _SAMPLE // 8


def sample_of(row: Array) -> Array:
    return row.take(_sampled_places(len(row)))


@lru_cache(4)
def _sampled_places(length: int) -> Array:
    """A stretch in each of equal parts, at a scrambled place so as not to beat with a pattern."""
    parts = np.arange(count := _SAMPLE // _STRETCH)
    fractions = (parts + parts * 40503 % 65536 / 65536) / count  # 40503 is 2^16 / the golden ratio.
    starts = (fractions * length).astype(np.intp)
    return np.minimum(starts[:, None] + np.arange(_STRETCH), length - 1).ravel()


def _between(
    rows: InMemory, row: Array, low: int, high: int, out: Array, descending: bool | None = None
) -> tuple[int, int]:
    """
    Fill `out` from the keys from `low` to `high`: with their elements, or with their indices in
    that order. Returns how many keys are lower, and how many are in the range.
    """
    bounds = np.array([[[low]], [[high]]], np.uint64)
    part = _one(rows, row)
    _, counts = part.run(_keys_between, *bounds, len(out), out=[out[None]], descending=descending)
    return int(counts[0, 0]), int(counts[0, 1])


def _keys_between(rows: TracedRows, low: Any, high: Any, k: Any, descending: bool | None) -> Any:
    order = {} if descending is None else {"descending" if descending else "ascending": True}
    results = (k, rows.dtype), (k, INT64), (2, INT64)
    values, indices, counts = rows.emit(
        "between", *results, low=low, high=high, k=Index(k), **order
    )
    return indices if order else values, counts
