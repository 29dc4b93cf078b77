"""
Selecting and sorting with more threads than rows: the threads share each row.

Each function returns whether it filled in the results. It declines where one thread is as fast.
"""

from functools import cache, partial
from itertools import pairwise
from math import isqrt

import numpy as np

from tilehist.api.kernels import Kernel, kernel_for
from tilehist.api.layouts import boxes
from tilehist.api.pieces import SORTING_COST, run_shares, work_per_piece
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.keys import keys_of
from tilehist.runtime.threads import run_all

SHORTEST = 1 << 23
"""On shorter rows, the work that one thread does before and after the others outweighs them."""

_SAMPLE = 1 << 14
_SLICE_PER_RESULT = 64
"""A slice must be this many times k, or its top k are too many to select from again."""
_BUCKETS_PER_THREAD = 2
"""Each bucket costs two scans of the row. With fewer, scratch would exceed the result's size."""


def topk(kernel: Kernel, rows: Rows, values: Array, indices: Array, threads: int) -> bool:
    return _are_long(kernel, rows, threads) and all(
        _topk_of_row(kernel, *parts, threads)
        for parts in zip(rows.view, values, indices, strict=True)
    )


def kth_value(
    kernel: Kernel, rows: Rows, k: int, largest: bool, values: Array, threads: int
) -> bool:
    return _are_long(kernel, rows, threads) and all(
        _kth_of_row(kernel, row, rows.element, k, largest, value, threads)
        for row, value in zip(rows.view, values, strict=True)
    )


def argsort(kernel: Kernel, rows: Rows, descending: bool, indices: Array, threads: int) -> bool:
    return _are_long(kernel, rows, threads) and all(
        _argsort_of_row(kernel, row, rows.element, descending, out, threads)
        for row, out in zip(rows.view, indices, strict=True)
    )


def _are_long(kernel: Kernel, rows: Rows, threads: int) -> bool:
    """Sharing a row adds work, so it pays only with at least two threads for each."""
    is_long = threads >= 2 * rows.count > 0 and rows.cols >= SHORTEST
    return is_long and rows.pitch is not None and kernel.is_native


def _topk_of_row(kernel: Kernel, row: Array, values: Array, indices: Array, threads: int) -> bool:
    """The top k of each slice, and then of those. Equal ones stay in the row's order throughout."""
    k, slices = len(values), list(boxes(row, work_per_piece(len(row), threads)))
    if min(len(part) for _, part in slices) < max(k, 1) * _SLICE_PER_RESULT:
        return False
    candidates, places = (np.empty((len(slices), k), array.dtype) for array in (values, indices))

    def select(number: int, start: int, part: Array) -> None:
        kernel(part[None], len(part), (k,), (candidates[number, None], places[number, None]))
        places[number] += start

    run_all([partial(select, number, *part) for number, part in enumerate(slices)], threads)
    kernel(candidates.reshape(1, -1), candidates.size, (k,), (values[None], indices[None]))
    indices[:] = places.reshape(-1)[indices]
    return True


def _kth_of_row(
    kernel: Kernel, row: Array, element: Element, k: int, largest: bool, value: Array, threads: int
) -> bool:
    """A sample brackets the answer, the threads gather what lies inside, and one selects."""
    sample = _sample(row)
    expected = k * _SAMPLE // len(row)
    deviation = isqrt(expected * (_SAMPLE - expected) // _SAMPLE)
    margin = deviation * 7 // 2 + 8  # The bracket then misses in about one call of 2,000.

    def key_at(rank: int) -> int:
        if not 1 <= rank <= _SAMPLE:
            return element.all_ones if (rank < 1) == largest else 0
        found = np.empty((1, 1), row.dtype)
        kernel(sample[None], _SAMPLE, (rank,), (found,))
        return int(keys_of(found, element).item())

    low, high = sorted((key_at(expected - margin), key_at(expected + margin)))
    between = kernel_for("values_between", element.name, kernel.choices)
    _, likely = _between(between, sample, low, high, sample[:0])
    if likely > 8 * margin:
        return False  # The row has many ties, which the kernel counts instead of gathering them.
    found: dict[int, tuple[Array, int]] = {}

    def gather(start: int, part: Array) -> None:
        inside = np.empty((likely * 5 // 4 + 16) * len(part) // _SAMPLE, row.dtype)
        below, count = _between(between, part, low, high, inside)
        if count > len(inside):  # This slice has more than its share, as in a sorted row.
            inside = np.empty(count, row.dtype)
            _between(between, part, low, high, inside)
        found[start] = inside[:count], len(part) - below - count if largest else below

    slices = boxes(row, work_per_piece(len(row), threads))
    run_all([partial(gather, *part) for part in slices], threads)
    candidates = np.concatenate([found[start][0] for start in sorted(found)])
    rank = k - sum(before for _, before in found.values())
    if not 1 <= rank <= len(candidates):
        return False
    kernel(candidates[None], len(candidates), (rank,), (value[None],))
    return True


def _argsort_of_row(
    kernel: Kernel, row: Array, element: Element, descending: bool, indices: Array, threads: int
) -> bool:
    """A sample cuts the keys into ranges. A thread gathers the elements of one, and sorts them."""
    keys, order = keys_of(sample := _sample(row), element), np.empty((1, _SAMPLE), np.int64)
    kernel(sample[None], _SAMPLE, (), (order,))
    if _is_easy_to_sort(keys, order[0], element):
        return False
    buckets = threads * _BUCKETS_PER_THREAD
    edges = {0, *keys[order[0, :: _SAMPLE // buckets]].tolist()[1:], element.all_ones + 1}
    between = kernel_for("argsort_between", element.name, kernel.choices, descending)

    def sort_bucket(low: int, stop: int) -> None:
        below, count = _between(between, row, low, stop - 1, indices[:0])
        start = len(row) - below - count if descending else below
        _between(between, row, low, stop - 1, indices[start : start + count])

    shares = [partial(sort_bucket, *bounds) for bounds in pairwise(sorted(edges))]
    run_shares(shares, threads, len(row) // buckets * SORTING_COST)
    return True


def _is_easy_to_sort(keys: Array, order: Array, element: Element) -> bool:
    """Whether a sample has few distinct keys or is nearly in order. One pass or two sort those."""
    distinct = np.count_nonzero(keys[order[1:]] != keys[order[:-1]])
    falls = np.count_nonzero(keys[1:] < keys[:-1])
    return element.size <= 2 or int(min(distinct // 2, falls, _SAMPLE - falls)) < _SAMPLE // 8


def _sample(row: Array) -> Array:
    return row.take((_sampled_places() * len(row)).astype(np.intp))


@cache
def _sampled_places() -> Array:
    """A fraction in each of equal parts, at a scrambled place so as not to beat with a pattern."""
    parts = np.arange(_SAMPLE)
    return (parts + parts * 40503 % 65536 / 65536) / _SAMPLE


def _between(kernel: Kernel, row: Array, low: int, high: int, out: Array) -> tuple[int, int]:
    """Fill `out` from the keys from `low` to `high`. Returns how many are lower, and in range."""
    bounds, counts = np.array([[[low]], [[high]]], np.uint64), np.empty((1, 2), np.int64)
    kernel(row[None], len(row), (*bounds, len(out)), (out[None], counts))
    return int(counts[0, 0]), int(counts[0, 1])
