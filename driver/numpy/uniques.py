"""
`unique` and `unique_counts`.

Integers of a narrow range are counted by value. A few scattered values are counted through a
perfect hash of those in a sample. Anything else is sorted.
"""

from collections.abc import Callable
from itertools import compress
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from tilehist.api.dispatch import as_source, how_of, is_traced, rows_of
from tilehist.api.engine.long_rows import sample_of
from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.repeats import repeatable_as
from tilehist.api.engine.rows import How, Matrix, Rows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.api.handover import is_small, must_hand_over
from tilehist.graph.dims import Size
from tilehist.graph.moves import emit
from tilehist.graph.nodes import INT64, Index
from tilehist.graph.recorder import Refusal
from tilehist.numpy.edges import extremes
from tilehist.numpy.inputs import as_input, numpy_function, real, without_kernel
from tilehist.numpy.searches import search
from tilehist.numpy.sorts import few_in_order, sorted_copy
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.targets.options import Choices

Counted = tuple[Array, Array]
"""Values, and how often each occurs."""

_FEW = 1 << 15
"""NumPy sorts so many elements in the time that it takes to reach two kernels."""
_ELEMENTS_PER_BIN = 4
"""With fewer, going through the bins takes as long as sorting."""
_GLANCE = 256
"""So many elements mostly show that a range is wide, which saves a pass for its ends."""
_LEAST_HASHED = 1 << 19
"""Sorting fewer elements takes little longer than sampling them and finding a hash."""
_MOST_HASHED = 2047
"""So many values get a table of 2^20 entries."""
_SAMPLE_PER_LONER = 256
"""The share of a sample that occurs only once in it is about that of the elements it lacks."""
_GOLDEN = 0x9E3779B97F4A7C15
"""2^64 over the golden ratio. Its powers are the multipliers that are tried."""
_TRIES = 64
"""At least one multiplier in eight is perfect."""

_numpys: Any = np.unique
_UniqueCounts: Any = type(np.unique_counts(np.zeros(0)))


@numpy_function
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The distinct values in order; on request also where each first occurs, each element's place
    among them, and their counts.

    >>> unique([3, 1, 3], return_counts=True)
    (array([1, 3]), array([1, 2]))
    """
    wanted = return_index, return_inverse, return_counts
    return _unique(as_input(ar), wanted, axis, equal_nan, sorted, how_of(threads, options))


@numpy_function
def unique_counts(x: Any, *, threads: int | None = None, **options: Unpack[Choices]) -> Any:
    """
    The distinct `values` and their `counts`. No NaN equals another.

    >>> unique_counts([3, 1, 3]).counts
    array([1, 2])
    """
    wanted, how = (False, False, True), how_of(threads, options)
    return _unique(as_input(x), wanted, None, False, True, how, _UniqueCounts._make)


def _unique(
    x: Any,
    wanted: tuple[Any, Any, Any],
    axis: Any,
    equal_nan: bool,
    sorted: bool,
    how: How,
    together: Callable[[Any], Any] = tuple,
) -> Any:
    def by_numpy(x: Any) -> Any:
        found = _numpys(real(x), *wanted, axis, equal_nan=equal_nan, sorted=sorted)
        return together(found) if any(wanted) else found

    if is_traced(x):
        raise Refusal("np.unique", "its shape would depend on values")
    lacking = without_kernel(x) or (None if axis is None or x.ndim == 1 else "distinct subarrays")
    if must_hand_over(lacking, how):
        return by_numpy(x)
    if axis is not None:
        normalize_axis_index(axis, 1)
    if is_small(x.size, _FEW, how):
        of_few = _distinct if x.dtype.kind in "iu" and not any(wanted) else by_numpy
        repeatable_as(of_few)
        return of_few(real(x))
    values, counts = _counted(x, how)
    if not equal_nan and len(values) and np.isnan(values[-1]):
        if must_hand_over("the places of unequal NaNs" if any(wanted[:2]) else None, how):
            return by_numpy(x)
        nans = int(counts[-1])
        values = np.concatenate([values[:-1], values[-1:].repeat(nans)])
        counts = np.concatenate([counts[:-1], np.ones(nans, np.intp)])
    first = inverse = None
    if wanted[0]:
        order = rows_of([as_source(x := real(x), "ar")], None, how).argsort(False)[0]
        first = order[counts.cumsum() - counts]
        values = x.flat[first]  # Of equal zeros, the first.
    if wanted[1]:
        inverse = np.asarray(search(values, x, False, how))
    values = values.astype(x.dtype, copy=False)
    more = tuple(compress((first, inverse, counts), wanted))
    return together((values, *more)) if more else values


def _distinct(integers: Array) -> Array:
    """`np.unique` would hash them, which takes up to ten times as long as NumPy's sort."""
    return _runs(few_in_order(integers))[0]


def _counted(x: Any, how: How) -> Counted:
    """The values are sorted, and all NaNs are one."""
    if x.size and (found := _by_value(x, how)) is not None:
        return _merged(*found)
    flat = real(x).ravel("K")
    is_worth_hashing = flat.size >= _LEAST_HASHED and flat.dtype.isnative
    if is_worth_hashing and (found := _by_hash(flat, how)) is not None:
        return _merged(*found)
    return _runs(sorted_copy(flat, None, False, how))


def _runs(ordered: Array) -> Counted:
    is_first = np.empty(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:-1])
    if ordered.dtype.kind == "f":
        is_first[ordered.searchsorted(ordered.dtype.type(np.nan)) + 1 :] = False
    is_first[[0, -1]] = True
    if is_first.all():
        return ordered, np.ones(len(ordered), np.intp)
    starts = np.flatnonzero(is_first)
    return ordered.take(starts[:-1]), starts[1:] - starts[:-1]


def _merged(values: Array, counts: Array) -> Counted:
    """Distinct bits, in any order, as distinct values in theirs."""
    if np.count_nonzero(values[:-1] < values[1:]) == len(values) - 1:
        return values, counts
    order = values.argsort()
    values, runs = _runs(values[order])
    return values, np.add.reduceat(counts[order], runs.cumsum() - runs)


def _by_value(x: Any, how: How) -> Counted | None:
    dtype = x.dtype.newbyteorder("=")
    bits, most = unsigned_dtype(8 * dtype.itemsize), max(x.size // _ELEMENTS_PER_BIN, 256)
    if dtype.kind in "iu" and dtype.itemsize > 1:
        if type(x) is np.ndarray and _span(x.flat[:_GLANCE]) > most:
            return None
        low, high = extremes([x], how)[0]
        start, bins = np.array([[low]]).view(bits), int(high) - int(low) + 1
    else:
        start, bins = np.zeros((1, 1), bits), 1 << (8 * dtype.itemsize)
    if bins > most:
        return None
    (counts,) = _rows(x, how).run(_count_from, Shared(start), bins)[0]
    present = np.flatnonzero(counts != 0)
    return (present.astype(bits) + start[0]).view(dtype), counts[present]


def _span(integers: Array) -> int:
    return int(integers.max()) - int(integers.min())


def _count_from(rows: TracedRows, start: Matrix, bins: Size) -> Matrix:
    return _count(rows, rows.x.view(start.dtype) - start, bins)


def _by_hash(flat: Array, how: How) -> Counted | None:
    bits = flat.view(unsigned_dtype(8 * flat.itemsize))
    candidates, sampled = _runs(np.sort(sample := sample_of(bits)))
    loners = np.count_nonzero(sampled == 1)
    if len(candidates) > _MOST_HASHED or loners * _SAMPLE_PER_LONER > len(sample):
        return None
    if (operands := _perfect_hash(candidates)) is None:
        return None
    rows = _rows(bits, how)
    (counts,) = rows.run(_count_candidates, len(candidates), *operands)[0]
    if counts.sum() < len(flat):
        (is_other,) = rows.run(_others, len(candidates), *operands)[0]
        others, more = _runs(np.sort(bits[is_other]))
        candidates, counts = np.concatenate([candidates, others]), np.concatenate([counts, more])
    return candidates.view(flat.dtype), counts


def _perfect_hash(candidates: Array) -> list[Shared] | None:
    """
    The operands of `_ranks`. An odd multiplier scrambles values without making two the same. The
    top bits then pick an entry, which holds the other bits, and below those the candidate's rank.
    """
    dtype, width = candidates.dtype, 8 * candidates.itemsize
    top = min(2 * len(candidates).bit_length() - 2 + (len(candidates) < 4) * 2, width - 1)
    for power in range(1, _TRIES):
        multiplier = pow(_GOLDEN, power, 1 << width)
        scrambled = candidates * dtype.type(multiplier)
        entries = np.sort(places := scrambled >> (width - top))
        if (entries[1:] != entries[:-1]).all():
            table = np.full((1, 1 << top), len(candidates), dtype)
            table[0, places] = (scrambled << top) | np.arange(len(candidates), dtype=dtype)
            shifted = (multiplier << top) % (1 << width)
            numbers = (np.array([[n]], dtype) for n in (multiplier, shifted, width - top))
            return list(map(Shared, (table, *numbers)))
    return None


def _ranks(
    rows: TracedRows, table: Matrix, multiplier: Matrix, shifted: Matrix, rest: Matrix
) -> Matrix:
    """Each element's rank among the candidates; for any other, at least their number."""
    kind, places = (rows.count, rows.cols, table.dtype), (rows.x * multiplier) >> rest
    # With two products, no step has two readers, and so all are streamed.
    return emit("gather", kind, table=table, indices=places)[0] ^ (rows.x * shifted)


def _count_candidates(rows: TracedRows, count: Size, *operands: Matrix) -> Matrix:
    return _count(rows, _ranks(rows, *operands), count)


def _others(rows: TracedRows, count: Size, *operands: Matrix) -> Matrix:
    return _ranks(rows, *operands) >= count


def _count(rows: TracedRows, numbers: Matrix, bins: Size) -> Matrix:
    return rows.emit("bincount", (bins, INT64), src=numbers, bins=Index(bins, is_extent=True))[0]


def _rows(x: Any, how: How) -> Rows:
    return rows_of([as_source(x, "ar")], None, how, any_order=True)
