"""`histogram`, `histogram_bin_edges` and `bincount`."""

import operator
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tilehist.api import bincount as counting
from tilehist.api.dispatch import as_source, how_of, is_chunked, is_traced, rows_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.repeats import repeatable, repeatable_as
from tilehist.api.engine.rows import How, Matrix, where
from tilehist.api.handover import check_options, is_small, must_hand_over
from tilehist.api.quantiles import warn
from tilehist.graph.dims import Dim, same
from tilehist.graph.nodes import BOOL
from tilehist.graph.tile import is_tile
from tilehist.numpy import sums
from tilehist.numpy.edges import (
    Ends,
    are_few,
    as_bins,
    as_count,
    edges_in,
    edges_of_few,
    equal_edges,
    extremes,
    finite,
    given_edges,
    is_count,
    odd_edges,
    widths_of,
)
from tilehist.numpy.estimators import estimated_edges
from tilehist.numpy.inputs import (
    as_input,
    as_optional,
    numpy_function,
    real,
    require_same_shape,
    stand_in,
    without_kernel,
)
from tilehist.numpy.sorts import few_in_order
from tilehist.numpy.tallies import Tally
from tilehist.numpy.thresholds import bin_thresholds, mixes_signs
from tilehist.runtime.call import Array
from tilehist.targets.options import Choices

_FEW = 1 << 14
"""NumPy sorts so many elements into bins in the time that it takes to reach a kernel."""
_FEW_WEIGHTED = 1 << 10
"""Or searches for the bins of so many."""
_BYTES = 256
_EXACT_IN_FLOAT64 = 1 << 53


@numpy_function
def histogram(
    a: Any,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: Any = None,
    *,
    axis: int | tuple[int, ...] | None = None,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> tuple[Array, Array]:
    """
    How many elements fall in each bin, and the bins' edges, as `np.histogram` gives them.

    With `axis`, each row along it has a histogram of its own, whose bins take the axis's place.
    All rows share their edges.

    >>> histogram([[0.5, 1.0, 3.0], [0.1, 0.2, 4.0]], 2, (0, 4), axis=1)[0].tolist()
    [[2, 1], [2, 1]]
    """
    how, a, weights = how_of(threads, options), as_input(a), as_optional(weights)
    bins = as_bins(bins)
    if must_hand_over(without_kernel(a, weights), how):
        return _by_numpy(real(a), bins, range, density, real(weights), axis)
    is_plain = axis is None and not density and _needs_only_ends(a, bins, range, weights)
    if is_plain and is_small(a.size, _FEW, how):
        repeatable_as(by_numpy := partial(_of_few_between_their_ends, as_count(bins, "bins")))
        return by_numpy(a)
    a = _as_numbers(a, weights)
    is_flat = axis is None and not is_chunked(a)
    is_countable = axis is None and weights is None and type(bins) is int and range is None
    if is_countable and a.dtype == np.uint8 and not is_traced(a) and a.size >= _FEW:
        counts, edges = _of_bytes(a, bins, how)
        return (_density(counts[None], edges)[0] if density else counts), edges
    edges = _edges(a, bins, range, weights, how)
    if must_hand_over(odd_edges(edges), how):
        return _by_numpy(real(a), edges, None, density, real(weights), axis)

    limits = _exact_limits(a, bins, range)
    is_fixed = weights is None and not density and type(bins) is not str
    is_fixed = is_fixed and (range is not None or not is_count(bins))
    few = _FEW if weights is None else _FEW_WEIGHTED
    is_exact = limits is None and not mixes_signs(a.dtype, edges.dtype)
    if is_flat and is_exact and is_small(a.size, few, how, is_repeatable=is_fixed):
        counts = _of_few(real(a), edges, real(weights))
        if counts is not None:
            return (_density(counts[None], edges)[0] if density else counts), edges

    sources = [as_source(x, name) for x, name in [(a, "a"), (weights, "weights")] if x is not None]
    any_order = weights is None or weights.dtype.kind != "f"
    rows = rows_of(sources, axis, how, any_order=any_order, several_axes=True)
    tally = Tally((_within(bin_thresholds(edges, a.dtype), limits, len(edges)),), (len(edges) - 1,))
    if weights is None:
        counts = tally.counts(rows)
    else:
        counts = sums.in_own_type(tally, rows, sources[1].dtype.newbyteorder("="))
    if is_fixed:
        repeatable(constants=1)
    return rows.restore(_density(counts, edges) if density else counts), edges


@numpy_function
def histogram_bin_edges(
    a: Any,
    bins: Any = 10,
    range: Any = None,
    weights: Any = None,
    *,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    The edges that `histogram` would use.

    >>> histogram_bin_edges([1, 2, 7], 3)
    array([1., 3., 5., 7.])
    """
    how, a, weights = how_of(threads, options), as_input(a), as_optional(weights)
    check_options(how)
    if must_hand_over(without_kernel(a, weights), how):
        return np.histogram_bin_edges(real(a), as_bins(bins), range, real(weights))
    if _needs_only_ends(a, bins, range, weights) and are_few([a], how):
        repeatable_as(by_numpy := partial(edges_of_few, as_count(bins, "bins")))
        return by_numpy(a)
    return _edges(_as_numbers(a, weights), as_bins(bins), range, weights, how)


def _needs_only_ends(a: Any, bins: Any, range: Any, weights: Any) -> bool:
    is_plain = type(a) is np.ndarray and a.dtype != BOOL and a.size > 0
    return is_plain and type(bins) is int and range is None and weights is None


def _as_numbers(a: Any, weights: Any) -> Any:
    if a.dtype == BOOL:
        warn(f"Converting input from {a.dtype} to {np.uint8} for compatibility.")
        a = as_source(a, "a")
        a = a.converted(np.dtype(np.uint8)) if type(a) is Expression else a.astype(np.uint8)
    if weights is not None:
        require_same_shape(a, weights, "weights should have the same shape as a.")
    return a


def _edges(a: Any, bins: Any, range: Any, weights: Any, how: How) -> Array:
    if isinstance(bins, str):
        return estimated_edges(a, bins, range, weights is not None, how)
    if not is_count(bins):
        return given_edges(bins, "bins")
    count = as_count(bins, "bins")
    if range is not None:
        return edges_in(range, count, a.dtype)
    is_empty = not is_traced(a) and not a.size
    return equal_edges((0, 1) if is_empty else finite(extremes([a], how)[0]), count, a.dtype)


def _of_bytes(a: Any, bins: int, how: How) -> tuple[Array, Array]:
    """The counts of all 256 values give the range too, so the elements are read only once."""
    count, rows = as_count(bins, "bins"), rows_of([as_source(a, "a")], None, how, any_order=True)
    (by_value,) = rows.run(counting.count_values, _BYTES)[0]
    present = np.flatnonzero(by_value).astype(np.uint8)
    edges = equal_edges((present[0], present[-1]), count, a.dtype)
    below = np.concatenate([[0], by_value.cumsum()])
    starts, reached = np.full(len(edges), _BYTES), bin_thresholds(edges, a.dtype)
    starts[: len(reached)] = reached
    return np.diff(below[starts]), edges


def _exact_limits(a: Any, bins: Any, range: Any) -> Ends | None:
    """A given range of integers so large that its edges are rounded. It still says who counts."""
    if range is None or a.dtype.kind == "f" or not is_count(bins):
        return None
    if not all(isinstance(end, int | np.integer) for end in range):
        return None
    low, high = map(int, range)
    return (low, high) if max(-low, high) >= _EXACT_IN_FLOAT64 else None


def _within(thresholds: Array, limits: Ends | None, edges: int) -> Array:
    if limits is None or not len(thresholds):
        return thresholds
    (low, high), bounds = limits, np.iinfo(thresholds.dtype)
    if low > bounds.max:
        return thresholds[:0]
    starts = np.maximum(thresholds[: edges - 1], max(low, bounds.min))
    if high >= bounds.max:
        return starts
    stop = starts.dtype.type(max(high + 1, bounds.min))
    return np.append(np.minimum(starts, stop), stop)


def _of_few_between_their_ends(count: int, a: Array) -> tuple[Any, Array]:
    edges = edges_of_few(count, a)
    return _of_few(a, edges, None), edges


def _of_few(a: Array, edges: Array, weights: Array | None) -> Array | None:
    """By NumPy, with a sum of its own for each bin. None if one is in doubt."""
    if weights is None:
        ordered = few_in_order(a).astype(np.promote_types(a.dtype, edges.dtype), copy=False)
        below = ordered.searchsorted(edges)
        below[-1:] = ordered.searchsorted(edges[-1:], "right")
        return below[1:] - below[:-1]
    a, weights = a.ravel(), weights.ravel()
    slots = edges.searchsorted(a, "right")
    slots -= a == edges[-1:]
    found = np.bincount(slots, weights, len(edges) + 1)[1:-1]
    if weights.dtype.kind == "f":
        largest = np.finfo(weights.dtype).max
    else:  # No sum on the way is rounded, or too large.
        largest = 1 if weights.dtype == BOOL else np.iinfo(weights.dtype).max
        if weights.itemsize == 8 and np.abs(weights, dtype=float).sum() >= _EXACT_IN_FLOAT64:
            return None
    fits = np.count_nonzero(np.abs(found) <= largest) == len(found)
    return found.astype(weights.dtype) if fits else None


def _density(counts: Matrix, edges: Array) -> Matrix:
    with np.errstate(over="ignore"):
        total: Matrix = counts.sum(axis=1, keepdims=True)
    if not is_tile(counts):
        wide = counts.sum(axis=1, keepdims=True, dtype=float)
        overflows = np.isinf(total) if total.dtype.kind == "f" else abs(wide - total) > 2.0**62
        total = where(overflows, wide, total)
    return counts / widths_of(edges) / total


def _by_numpy(a: Any, bins: Any, range: Any, density: Any, weights: Any, axis: Any) -> Any:
    if axis is None:
        return np.histogram(a, bins, range, density, weights)
    edges = np.histogram_bin_edges(a, bins, range, weights)
    axes = sorted(normalize_axis_tuple(axis, np.ndim(a)))
    last = np.arange(-len(axes), 0).tolist()
    a, weights = (x if x is None else np.moveaxis(np.asarray(x), axes, last) for x in (a, weights))
    batch = a.shape[: a.ndim - len(axes)]
    found = [
        np.histogram(a[row], edges, None, density, None if weights is None else weights[row])[0]
        for row in np.ndindex(batch)
    ]
    counts = np.array(found).reshape(*batch, max(len(edges) - 1, 0))
    return np.moveaxis(counts, -1, min(axes, default=0)), edges


@numpy_function
def bincount(
    x: Any,
    /,
    weights: Any = None,
    minlength: Any = 0,
    *,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    How often each integer from 0 up occurs in a vector, or the float64 sum of its weights.

    >>> bincount([3, 0, 3], [0.5, 1, 2])
    array([1. , 0. , 0. , 2.5])
    """
    how, given, x = how_of(threads, options), x, as_input(x)
    if type(given) in (list, tuple) and x.dtype.kind == "f" and not x.size:
        x = x.astype(np.intp)
    weights = as_optional(weights)
    lacking = without_kernel(x, weights)
    if lacking is None and x.dtype.kind == "f" and type(given) in (list, tuple):
        lacking, x = "a list of floats", given
    if must_hand_over(lacking, how):
        return np.bincount(real(x), real(weights), minlength)
    if type(minlength) is int and not is_chunked(x) and is_small(x.size, counting.FEW, how):
        by_numpy = partial(counting.counted_by_numpy, real(weights), minlength)
        found = by_numpy(real(x))
        if found is not None and (weights is None or np.isfinite(found).all()):
            if weights is None:
                repeatable_as(by_numpy)
            return found
    # NumPy says what is wrong with the types and the dimensions, if anything is.
    least = 0 if type(minlength) is Dim else min(operator.index(minlength), 0)
    np.bincount(stand_in(x), None if weights is None else stand_in(weights), least)
    if weights is None:
        return counting.counts_of(as_source(x, "x"), minlength, None, how)
    require_same_shape(x, weights, "The weights and list don't have the same length.")
    sources = [as_source(x, "x"), as_source(weights, "weights")]
    rows = rows_of(sources, None, how, beside=[minlength])
    alone = rows if rows.is_traced else rows_of(sources[:1], None, how, any_order=True)
    tally = Tally((), (counting.bins_for(alone, counting.as_minlength(rows, minlength)),))
    found = rows.restore(sums.in_float64(tally, rows))
    return found.astype(np.intp) if same(x.size, 0) else found  # As in NumPy.
