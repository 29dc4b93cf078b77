"""Thinning out more values than a chart has room for, without losing a peak."""

import numpy as np

from tilehist.runtime.call import Array


def extremes(series: Array) -> tuple[tuple[int, int], tuple[int, int]]:
    """Where a matrix has its least and its greatest finite value; (0, 0) if it has none."""
    low = high = series
    if not (finite := np.isfinite(series)).all():
        infinity = series.dtype.type(np.inf)
        low, high = np.where(finite, series, infinity), np.where(finite, series, -infinity)
    return divmod(int(low.argmin()), low.shape[1]), divmod(int(high.argmax()), high.shape[1])


def thinned(series: Array, stretches: int) -> tuple[Array, Array]:
    """
    The positions and the values of the points that stand for all the rows of `series`.

    The columns are cut into at most so many stretches, and each keeps its first, its least and
    its greatest value.
    """
    length = series.shape[1] if series.size else 0
    width = max(1, -(-length // stretches))
    kept: set[tuple[int, int]] = set()
    for start in range(0, length, width):
        stretch = series[:, start : start + width]
        places = [(0, 0), *extremes(stretch)] if stretch.size > 1 else [(0, 0)]
        kept |= {(start + column, row) for row, column in places}
    positions, rows = np.array(sorted(kept), np.intp).reshape(-1, 2).T
    return positions, series[rows, positions]


def count_not_finite(series: Array) -> int:
    return series.size - int(np.count_nonzero(np.isfinite(series)))
