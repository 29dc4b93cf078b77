"""Each peer's ways to count values into bins, search among edges, and count distinct values."""

from collections.abc import Sequence
from functools import partial

import boost_histogram as bh
import cv2
import fast_histogram
import numba
import numpy as np
from timing import Array, Contender

Peers = dict[str, list[Contender]]
Ends = tuple[float, float]

INEXACT = ("fast-histogram", "boost-histogram", "OpenCV")
"""These put some values in another bin than NumPy's edges say."""
_BLOCK = 512

cv2.setNumThreads(1)


def equal_bins(x: Array, bins: int, ends: Ends | None, weights: Array | None = None) -> Peers:
    def span() -> Ends:
        return ends or (float(x.min()), float(x.max()))

    def by_numba() -> Array:
        found = edges if ends else np.linspace(x.min(), x.max(), bins + 1, dtype=x.dtype)
        return _equal_bins(x, found, weights, np.zeros(bins + 1, kind))[:-1]

    def by_opencv() -> Array:
        return cv2.calcHist([x.reshape(-1, 1000)], [0], None, [bins], span()).ravel()

    edges, kind = np.histogram_bin_edges(x, bins, ends), int if weights is None else float
    peers: Peers = {
        "NumPy": [lambda: np.histogram(x, bins, ends, weights=weights)[0]],
        "fast-histogram": [lambda: fast_histogram.histogram1d(x, bins, span(), weights)],
        "boost-histogram": [lambda: _boost([bh.axis.Regular(bins, *span())], [x], weights)],
        "numba": [by_numba],
    }
    return peers | ({"OpenCV": [by_opencv]} if x.dtype == np.float32 and weights is None else {})


def grid(x: Array, y: Array, bins: int, ends: Ends) -> Peers:
    axes, edges = [bh.axis.Regular(bins, *ends)] * 2, np.linspace(*ends, bins + 1)
    planes = [x.reshape(-1, 1000), y.reshape(-1, 1000)]
    return {
        "NumPy": [lambda: np.histogram2d(x, y, bins, [ends, ends])[0]],
        "fast-histogram": [partial(fast_histogram.histogram2d, x, y, bins, [ends, ends])],
        "boost-histogram": [partial(_boost, axes, [x, y])],
        "numba": [partial(_grid, x, y, edges)],
        "OpenCV": [partial(cv2.calcHist, planes, [0, 1], None, [bins, bins], [*ends, *ends])],
    }


def given_edges(x: Array, edges: Array, *, is_logarithmic: bool) -> Peers:
    axes = [bh.axis.Variable(edges)]
    if is_logarithmic:
        logarithm = bh.axis.transform.log
        axes.append(bh.axis.Regular(len(edges) - 1, edges[0], edges[-1], transform=logarithm))
    return {
        "NumPy": [lambda: np.histogram(x, edges)[0]],
        "boost-histogram": [partial(_boost, [axis], [x]) for axis in axes],
        "numba": [partial(_given_edges, x, edges)],
    }


def search(edges: Array, x: Array) -> Peers:
    return {"NumPy": [partial(np.searchsorted, edges, x)], "numba": [partial(_search, edges, x)]}


def unique(x: Array) -> Peers:
    return {"NumPy": [partial(np.unique, x, return_counts=True)]}


def _boost(axes: Sequence[object], columns: Sequence[Array], weights: Array | None = None) -> Array:
    storage = bh.storage.Int64() if weights is None else bh.storage.Double()
    return bh.Histogram(*axes, storage=storage).fill(*columns, weight=weights).values()


@numba.njit(inline="always")
def _bin(value: float, edges: Array, scale: float) -> int:
    """NumPy's way: a guess, corrected against the edges. Outliers get the bin after the last."""
    bins = len(edges) - 1
    if not edges[0] <= value <= edges[bins]:
        return numba.uint64(bins)
    guess = numba.uint64(min(int((value - edges[0]) * scale), bins - 1))
    if value < edges[guess]:
        return guess - numba.uint64(1)
    if value >= edges[guess + numba.uint64(1)] and guess != bins - 1:
        return guess + numba.uint64(1)
    return guess


@numba.njit(nogil=True)
def _equal_bins(x: Array, edges: Array, weights: Array | None, totals: Array) -> Array:
    scale = (len(edges) - 1) / (edges[-1] - edges[0])
    for at in range(len(x)):
        totals[_bin(x[at], edges, scale)] += 1 if weights is None else weights[at]
    return totals


@numba.njit(nogil=True)
def _grid(x: Array, y: Array, edges: Array) -> Array:
    counts = np.zeros((len(edges), len(edges)), np.int64)
    scale = (len(edges) - 1) / (edges[-1] - edges[0])
    for at in range(len(x)):
        counts[_bin(x[at], edges, scale), _bin(y[at], edges, scale)] += 1
    return counts[:-1, :-1]


@numba.njit(nogil=True)
def _bisect(edges: Array, x: Array, slots: Array, right: bool) -> None:
    """A block takes each step together. One value at a time, mispredicted branches cost 10x."""
    slots[:] = 0
    left = len(edges) + 1
    while left > 1:
        half = left >> 1
        probes = edges[half - 1 :]
        for at in range(len(x)):
            edge = probes[numba.uint64(slots[at])]
            slots[at] += half * (edge <= x[at] if right else edge < x[at])
        left -= half


@numba.njit(nogil=True)
def _given_edges(x: Array, edges: Array) -> Array:
    counts, slots = np.zeros(len(edges) + 1, np.int64), np.empty(_BLOCK, np.int64)
    for start in range(0, len(x), _BLOCK):
        block = x[start : start + _BLOCK]
        _bisect(edges, block, slots, True)
        for at in range(len(block)):
            counts[numba.uint64(slots[at] - (block[at] == edges[-1]))] += 1
    return counts[1:-1]


@numba.njit(nogil=True)
def _search(edges: Array, x: Array) -> Array:
    slots = np.empty(len(x), np.int64)
    for start in range(0, len(x), _BLOCK):
        _bisect(edges, x[start : start + _BLOCK], slots[start : start + _BLOCK], False)
    return slots
