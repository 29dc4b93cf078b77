"""`tilehist.quantile`, `tilehist.median`, and their forms that leave NaNs out."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any, Unpack

import numpy as np

from tilehist.api.axes import axes_of
from tilehist.api.lazy import is_chunked, on_chunks
from tilehist.api.pieces import suits_column_kth
from tilehist.api.ranks import Ranking
from tilehist.api.rows import Rows
from tilehist.api.selecting import kth_of_rows
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import ChoiceKey, Choices, shows_options

Axis = int | tuple[int, ...] | None

RanksFor = Callable[[Array], Array]
"""From a column that says how many numbers each row has, to the ranks wanted of each, from 1."""

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "lower": np.floor,
    "higher": np.ceil,
    "nearest": np.rint,
}
_METHODS = ("linear", *_ROUNDINGS, "midpoint")
_SEPARATE_RANKS = 3
"""Up to this many ranks, as a median has, are found faster one at a time."""
_FASTER_TOGETHER = range(32, 1 << 16)
"""That is, except in rows of these lengths."""


@shows_options
def quantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The q-th quantiles of `a` along one axis or several, as `np.quantile` gives them.

    `q` is a number from 0 to 1, or an array of them, whose shape leads the result's. `method` is
    linear, lower, higher, nearest or midpoint. Where a row holds a NaN, its quantiles are NaN.

    >>> quantile([10, 7, 4, 3, 2], [0.25, 0.875])
    array([3. , 8.5])
    """
    return _quantile(_Reduced(a, axis, keepdims, False, threads, tuple(options.items())), q, method)


@shows_options
def nanquantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Like `quantile`, with NaNs left out. A row of nothing else gives NaN and a `RuntimeWarning`.

    >>> nanquantile([10, np.nan, 4, 3, 2], 0.5)
    np.float64(3.5)
    """
    return _quantile(_Reduced(a, axis, keepdims, True, threads, tuple(options.items())), q, method)


@shows_options
def median(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The middle element of `a` along one axis or several, or the mean of the middle two.

    The result is that of `np.median`. Where a row holds a NaN, its median is NaN.

    >>> median([[10, 7, 4, 1], [3, 2, 1, np.nan]], axis=1)
    array([5.5, nan])
    """
    return _median(_Reduced(a, axis, keepdims, False, threads, tuple(options.items())))


@shows_options
def nanmedian(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Like `median`, with NaNs left out. A row of nothing else gives NaN and a `RuntimeWarning`.

    >>> nanmedian([[10, 7, 4, 1], [3, 2, 1, np.nan]], axis=1)
    array([5.5, 2. ])
    """
    return _median(_Reduced(a, axis, keepdims, True, threads, tuple(options.items())))


@dataclass(frozen=True)
class _Selected:
    values: Array
    """One row for each row of the input, and one column for each rank."""
    counts: Array
    """A column of how many numbers each row has, or one count for all rows."""
    undefined: Array
    """Which rows give NaN."""


class _Reduced:
    """The input, as one row for each place in the axes that are not reduced."""

    def __init__(
        self, a: Any, axis: Axis, keepdims: bool, skips_nan: bool, threads: Any, choices: ChoiceKey
    ) -> None:
        self.skips_nan, self._threads, self._choices = skips_nan, threads, choices
        if is_chunked(a):
            self._array, element = on_chunks().as_chunked(a, "a")
        else:
            self._array, element = as_array(a, "a")
            if element.name == "bf16" and self._array.dtype == np.uint16:  # Without ml_dtypes.
                self._array = (self._array.astype(np.uint32) << 16).view(np.float32)
        self._may_hold_nan = element.kind is Kind.FLOAT
        self.dtype: np.dtype[Any] = self._array.dtype.newbyteorder("=")
        shape: tuple[int, ...] = self._array.shape
        self._axes = axes_of(axis, len(shape))
        self.size, self.length = prod(shape), prod(shape[axis] for axis in self._axes)
        self._kept = {axis: size for axis, size in enumerate(shape) if axis not in self._axes}
        ones = tuple(self._kept.get(axis, 1) for axis in range(len(shape)))
        self.result_shape = ones if keepdims else tuple(self._kept.values())

    def select(self, ranks_for: RanksFor) -> _Selected:
        if self._may_hold_nan and not self.skips_nan:
            values, counts = self._values_at(partial(_and_the_last, ranks_for), False)
            return _Selected(values[:, :-1], counts, np.isnan(values[:, -1]))
        values, counts = self._values_at(ranks_for, self._may_hold_nan)
        undefined = np.broadcast_to(counts[:, 0] == 0, len(values))
        if undefined.any():
            warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=4)
        return _Selected(values, counts, undefined)

    def _values_at(self, ranks_for: RanksFor, skips_nan: bool) -> tuple[Array, Array]:
        array, how = self._array, (self._threads, self._choices)
        if is_chunked(array):
            return on_chunks().values_at(array, self._axes, ranks_for, skips_nan, *how)
        if not self._kept:
            rows = Rows(array, None, any_order=True)
        elif len(self._axes) == 1:
            rows = Rows(array, self._axes[0])
        else:
            # The order within a row does not matter, so take the one that may spare a copy.
            axes = sorted(self._axes, key=lambda axis: -array.strides[axis])
            shape = (*self._kept.values(), self.length)
            rows = Rows(array.transpose(*self._kept, *axes).reshape(shape), -1)
        ranking = Ranking(rows, None, *how)
        counts = self.length - ranking.count_nans() if skips_nan else np.array([[self.length]])
        return _values_in_memory(ranking, ranks_for(counts)), counts

    def of_nothing(self) -> Any:
        """What NumPy gives for an empty array: the mean of each row, which is NaN."""
        if prod(self.result_shape):
            warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=4)
        return np.full(self.result_shape, np.nan, self.dtype if self._may_hold_nan else float)[()]


def _values_in_memory(ranking: Ranking, ranks: Array) -> Array:
    rows, shared = ranking.rows, ranks[:1].ravel().tolist()
    are_few = 0 < len(set(shared)) <= _SEPARATE_RANKS and 0 not in shared
    suit_one_rank = rows.cols not in _FASTER_TOGETHER or suits_column_kth(rows)
    if not (are_few and suit_one_rank and (ranks == shared).all()):
        return ranking.values_at(ranks)
    threads = threads_for(rows.view.size, ranking.threads)
    found = {k: kth_of_rows(rows, k, False, None, threads, ranking.choices) for k in set(shared)}
    return np.vstack([found[k].T for k in shared]).T  # NumPy is slow along very short rows.


def _and_the_last(ranks_for: RanksFor, counts: Array) -> Array:
    """NaNs sort last, so the last element tells whether there is one."""
    return np.hstack([ranks_for(counts), counts])


def _median(reduced: _Reduced) -> Any:
    if not reduced.length:
        return reduced.of_nothing()
    found = reduced.select(_middle_ranks)
    is_even = found.counts % 2 == 0
    if is_even.any() == is_even.all():  # A mean with a mask takes several times as long.
        result = found.values[:, : 1 + int(is_even.all())].mean(axis=1)
    else:
        result = found.values.mean(axis=1, where=np.hstack([np.ones_like(is_even), is_even]))
    result[found.undefined] = np.nan
    return result.reshape(reduced.result_shape)[()]


def _middle_ranks(counts: Array) -> Array:
    return (counts + np.array([1, 2])) // 2


def _quantile(reduced: _Reduced, q: Any, method: str) -> Any:
    fractions, _ = as_array(q, "q")
    if (outside := ~((fractions >= 0) & (fractions <= 1))).any():
        raise Error(f"q must be from 0 to 1, found {fractions[outside][0]}")
    if not isinstance(method, str) or method not in _METHODS:  # pyright: ignore[reportUnnecessaryIsInstance]
        raise Error(f"unknown method {method!r}; choose one of: {', '.join(_METHODS)}")
    if reduced.skips_nan and not reduced.size:
        return reduced.of_nothing()
    if not reduced.length:
        raise Error("a has no elements along the axis, and so no quantiles")

    is_whole = fractions.dtype.kind in "biu"
    row = fractions.reshape(1, -1).astype(float) if is_whole else fractions.reshape(1, -1)
    if method in _ROUNDINGS or (method == "linear" and is_whole):
        found = reduced.select(partial(_rounded_ranks, row, _ROUNDINGS.get(method, np.floor)))
        result = found.values
    else:
        found = reduced.select(partial(_neighbouring_ranks, row))
        weights = _places(row, found.counts) % 1
        if method == "midpoint":
            weights = np.ceil(weights) / 2
        result = _interpolate(found.values, weights, is_weak=type(q) in (int, float))
    if found.undefined.any():
        result[found.undefined] = np.nan
        if reduced.skips_nan and found.undefined.all():
            result = result.astype(reduced.dtype)  # As NumPy does.
    return result.T.reshape(fractions.shape + reduced.result_shape)[()]


def _places(fractions: Array, counts: Array) -> Array:
    """Where each quantile lies in each sorted row, from 0. Like NumPy, this works in q's type."""
    last = np.maximum(counts - 1, 0)
    return fractions * (last if fractions.itemsize == 2 else last.astype(fractions.dtype))


def _rounded_ranks(fractions: Array, rounding: Callable[[Array], Array], counts: Array) -> Array:
    return np.minimum(rounding(_places(fractions, counts)).astype(np.int64) + 1, counts)


def _neighbouring_ranks(fractions: Array, counts: Array) -> Array:
    """The rank below each quantile, followed by the one above it."""
    below = _rounded_ranks(fractions, np.floor, counts)
    return np.stack([below, np.minimum(below + 1, counts)], axis=2).reshape(
        len(counts), 2 * below.shape[1]
    )


def _interpolate(neighbours: Array, weights: Array, is_weak: bool) -> Array:
    """NumPy's formula, from the nearer end. With `is_weak`, the weights' type does not count."""
    if neighbours.dtype == bool:
        neighbours = neighbours.astype(np.uint8)
    below, above = neighbours[:, 0::2], neighbours[:, 1::2]
    gap = above - below
    if gap.dtype.kind == "i":  # NumPy would let it wrap.
        gap = gap.view(f"u{gap.itemsize}")
    dtype = (gap[:0] * 0.0).dtype if is_weak else np.result_type(gap, weights)
    result = below + gap * weights.astype(dtype)
    np.subtract(above, gap * (1 - weights).astype(dtype), out=result, where=weights >= 0.5)
    return result
