"""`histogram2d` and `histogramdd`."""

from collections.abc import Sequence
from math import prod
from operator import itemgetter
from typing import Any, Unpack, cast

import numpy as np

from tilehist.api.dispatch import as_source, how_of, is_chunked, is_traced, rows_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.rows import How
from tilehist.api.handover import is_small, must_hand_over
from tilehist.graph.nodes import DType
from tilehist.graph.tile import is_tile
from tilehist.numpy import sums
from tilehist.numpy.edges import (
    as_bins,
    as_count,
    extremes,
    finite,
    given_edges,
    given_ends,
    is_count,
    odd_edges,
    spaced,
    widths_of,
)
from tilehist.numpy.inputs import (
    MOST_DIMENSIONS,
    as_input,
    as_optional,
    numpy_function,
    real,
    require_same_shape,
    without_kernel,
)
from tilehist.numpy.tallies import Tally
from tilehist.numpy.thresholds import bin_thresholds, mixes_signs
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.targets.options import Choices

_FEW = 1 << 12
"""NumPy bins so many points in the time that it takes to make thresholds and reach a kernel."""


@numpy_function
def histogram2d(
    x: Any,
    y: Any,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: Any = None,
    *,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> tuple[Array, Array, Array]:
    """
    How many points fall in each cell of a grid, and its edges, as `np.histogram2d` gives them.

    >>> histogram2d([0, 1, 1], [0, 0, 1], 2)[0].tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    how, x, y, weights = how_of(threads, options), as_input(x), as_input(y), as_optional(weights)
    bins = as_bins(bins, depth=1)
    lacking = without_kernel(x, y, weights) or _no_vectors([x, y])
    if must_hand_over(lacking, how):
        return np.histogram2d(real(x), real(y), bins, range, density, real(weights))
    require_same_shape(x, y, "x and y must have the same length.")
    if _length_of(bins) not in (None, 1, 2):
        bins = [np.asarray(bins)] * 2
    found, (x_edges, y_edges) = _of_columns([x, y], bins, range, density, weights, how)
    return found, x_edges, y_edges


@numpy_function
def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: Any = None,
    *,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> tuple[Array, list[Array]]:
    """
    As `np.histogramdd`, for a matrix with a row for each point, or a list with each coordinate.

    >>> histogramdd(np.array([[0, 0, 0], [1, 1, 0]]), (2, 1, 1))[0].tolist()
    [[[1.0]], [[1.0]]]
    """
    how, weights, bins = how_of(threads, options), as_optional(weights), as_bins(bins, depth=1)
    if type(sample) in (list, tuple) and 0 < len(sample) <= MOST_DIMENSIONS and np.ndim(sample[0]):
        sample = columns = list(map(as_input, sample))
        lacking = without_kernel(*columns) or _no_vectors(columns)
    else:
        sample = as_input(sample if hasattr(sample, "shape") else np.transpose(sample))
        columns = [] if (lacking := without_kernel(sample)) else _columns_of(sample)
        lacking = lacking or (None if columns else f"a sample of shape {sample.shape}")
    if must_hand_over(lacking or without_kernel(weights), how):
        return _by_numpy(sample, bins, range, density, weights)
    for column in columns[1:]:
        require_same_shape(columns[0], column, "the coordinates must have the same length")
    return _of_columns(columns, bins, range, density, weights, how)


def _no_vectors(columns: Sequence[Any]) -> str | None:
    return next((f"coordinates of shape {x.shape}" for x in columns if x.ndim != 1), None)


def _columns_of(sample: Any) -> list[Any]:
    if sample.ndim == 1:
        return [sample]
    if sample.ndim != 2 or sample.shape[1] > MOST_DIMENSIONS:
        return []
    views = [itemgetter((slice(None), n)) for n in range(sample.shape[1])]
    return [sample.viewed(view) if type(sample) is Expression else view(sample) for view in views]


def _length_of(bins: Any) -> int | None:
    try:
        return len(bins)
    except TypeError:
        return None


def _by_numpy(sample: Any, bins: Any, range: Any, density: Any, weights: Any) -> Any:
    points = list(map(real, cast(list[Any], sample))) if type(sample) is list else real(sample)
    return np.histogramdd(points, bins, range, density, real(weights))


def _of_columns(
    columns: list[Any], bins: Any, range: Any, density: Any, weights: Any, how: How
) -> tuple[Array, list[Array]]:
    common = np.result_type(*(x.dtype for x in columns))
    edges = _edges(columns, common, bins, range, how)
    if must_hand_over(next(filter(None, map(odd_edges, edges)), None), how):
        return _by_numpy(columns, edges, None, density, weights)
    if weights is not None:
        require_same_shape(columns[0], weights, "weights should have the same shape as the points")
    shape = tuple(len(row) - 1 for row in edges)
    check_memory(8 * prod(shape))

    found = None
    is_exact = not any(mixes_signs(common, row.dtype) for row in edges)
    if is_exact and not is_chunked(columns[0]) and is_small(columns[0].size, _FEW, how):
        found = _of_few(list(map(real, columns)), common, edges, real(weights))
    if found is None:
        sources = [as_source(x, "sample") for x in (*columns, weights) if x is not None]
        rows = rows_of(sources, None, how, any_order=weights is None)
        pairs = zip(edges, columns, strict=True)
        tally = Tally(tuple(_thresholds(row, x.dtype, common) for row, x in pairs), shape)
        found = tally.counts(rows) if weights is None else sums.in_float64(tally, rows)
        found = found.reshape(shape)
    return (_density(found, edges) if density else found.astype(float, copy=False)), edges


def _edges(columns: list[Any], common: DType, bins: Any, range: Any, how: How) -> list[Array]:
    dimensions = len(columns)
    if (length := _length_of(bins)) is None:
        bins = [bins] * dimensions
    elif length != dimensions:
        raise Error("The dimension of bins must be equal to the dimension of the sample x.")
    if range is None:
        range = [None] * dimensions
    elif len(range) != dimensions:
        raise Error("range argument must have one entry per dimension")
    unranged = [n for n, ends in enumerate(range) if ends is None and is_count(bins[n])]
    found = dict.fromkeys(unranged, (0, 1))
    if unranged and (is_traced(*columns) or columns[0].size):
        spans = extremes([columns[n] for n in unranged], how)
        for n, (low, high) in zip(unranged, spans, strict=True):
            found[n] = finite((common.type(low), common.type(high)))
    edges: list[Array] = []
    for n, ends in enumerate(range):
        if is_count(bins[n]):
            count = as_count(bins[n], f"bins[{n}]")
            edges.append(spaced(found[n] if ends is None else given_ends(ends), count))
        else:
            edges.append(given_edges(bins[n], f"bins[{n}]"))
    return edges


def _thresholds(edges: Array, dtype: DType, common: DType) -> Array:
    """NumPy gives all coordinates one type before it compares them."""
    if common.kind == "f":
        edges = edges.astype(np.promote_types(edges.dtype, common))
    return bin_thresholds(edges, dtype)


def _of_few(columns: list[Array], common: DType, edges: list[Array], weights: Any) -> Array | None:
    """By NumPy. None if a sum is in doubt."""
    cells: Any = 0
    for column, row in zip(columns, edges, strict=True):
        x = column.astype(common, copy=False)
        cells = cells * (len(row) + 1) + row.searchsorted(x, "right") - (x == row[-1:])
    sides = [len(row) + 1 for row in edges]
    found = np.bincount(cells, weights, prod(sides)).reshape(sides)[(slice(1, -1),) * len(sides)]
    if weights is None:
        return found
    return found.astype(float) if np.isfinite(found).all() else None


def _density(found: Any, edges: list[Array]) -> Any:
    if found.dtype.kind == "f" and not is_tile(found):
        # The order in which NumPy adds depends on the layout. Its bins have a border for outliers.
        total = np.pad(found, 1)[(slice(1, -1),) * found.ndim].sum()
    else:
        total = found.sum()
    for axis, row in enumerate(edges):
        found = found / widths_of(row).reshape(-1, *[1] * (found.ndim - 1 - axis))
    return found / total
