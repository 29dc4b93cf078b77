"""
NumPy's rules for the number of bins, by name.

Most need only the size, the extremes and the quartiles of the elements in range, which kernels find
without a copy. The others depend on how NumPy adds floats, and are its work.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tilehist.api.dispatch import as_source, is_traced, rows_of
from tilehist.api.engine.rows import How
from tilehist.api.handover import is_small, must_hand_over
from tilehist.graph.recorder import Refusal
from tilehist.numpy import edges
from tilehist.numpy.inputs import real
from tilehist.numpy.tallies import Tally
from tilehist.numpy.thresholds import thresholds
from tilehist.runtime.call import Array

_FEW = 1 << 15
"""NumPy finds the quartiles of so many elements in the time it takes to reach three kernels."""
_BY_SIZE: dict[str, Callable[[int], Any]] = {
    "sqrt": np.sqrt,
    "sturges": lambda size: np.log2(size) + 1.0,
    "rice": lambda size: 2.0 * size ** (1.0 / 3),
}
"""Into how many bins each rule divides the span of the elements."""
_QUARTILES = np.array([0.75, 0.25])
_OURS = (*_BY_SIZE, "fd", "auto")


def estimated_edges(a: Any, name: str, range: Any, has_weights: bool, how: How) -> Array:
    if name not in _OURS or has_weights:  # NumPy says what is wrong, if anything is.
        np.histogram_bin_edges([], name, weights=[] if has_weights else None)
    if is_traced(a):
        raise Refusal(f"bins={name!r}", "the result's shape would depend on values")
    lacking = None if name in _OURS else f"the estimator {name!r}"
    if must_hand_over(lacking, how) or is_small(a.size, _FEW, how):
        return np.histogram_bin_edges(real(a), name, range)
    ends = None if range is None else edges.given_ends(range)
    if not a.size:
        return edges.equal_edges(ends or (0, 1), 1, a.dtype)
    rows = rows_of([as_source(a, "a")], None, how, any_order=True)
    if ends is None:
        ends = span = edges.finite(edges.extremes([a], how)[0])
        below, size = 0, a.size
    else:
        below, size = _below_and_within(rows, edges.widened(ends))
        if not size:
            return edges.equal_edges(ends, 1, a.dtype)
        span = tuple(rows.kth_values(np.array([[below + 1, below + size]]))[0])

    def by_size(name: str) -> Any:
        return _distance(*span) / _BY_SIZE[name](size)

    if name in _BY_SIZE:
        width = by_size(name)
    else:
        width = 2.0 * _between_quartiles(rows, below, size) * size ** (-1.0 / 3.0)
        if name == "auto":
            width = min(max(width, by_size("sqrt") / 2), by_size("sturges"))
    if width and a.dtype.kind != "f":
        width = max(width, 1)
    count = int(np.ceil(_distance(*edges.widened(ends)) / width)) if width else 1
    return edges.equal_edges(ends, edges.as_count(count, "bins"), a.dtype)


def _distance(low: Any, high: Any) -> Any:
    """In their common type; for integers, in one that cannot overflow."""
    dtype = np.result_type(low, high)
    if dtype.kind == "f":
        return np.subtract(high, low, dtype=dtype)
    return np.dtype(f"u{dtype.itemsize}").type(int(high) - int(low))


def _below_and_within(rows: Any, ends: edges.Ends) -> tuple[int, int]:
    """A Python float is compared in the type of float data, as `a >= low` does."""
    dtype = rows.dtype
    least = np.array([-np.inf if dtype.kind == "f" else np.iinfo(dtype).min], dtype)
    low, high = (
        np.array([end], np.result_type(end, dtype) if dtype.kind == "f" else None) for end in ends
    )
    starts = np.concatenate([least, thresholds(low, dtype, False), thresholds(high, dtype, True)])
    below, within = Tally((starts,), (2,)).counts(rows)[0].tolist()
    return below, within


def _between_quartiles(rows: Any, below: int, size: int) -> Any:
    places = (size - 1) * _QUARTILES
    neighbours = np.minimum(places.astype(np.int64)[:, None] + [1, 2], size)
    pairs = rows.kth_values(below + neighbours.reshape(1, 4)).reshape(2, 2)
    upper, lower = (np.quantile(pair, [q])[0] for pair, q in zip(pairs, places % 1, strict=True))
    return upper - lower
