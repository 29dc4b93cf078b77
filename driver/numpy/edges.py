"""The edges of a histogram's bins. `np.linspace` makes them; kernels find what it needs to know."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np

from tilehist.api.dispatch import as_source, is_chunked, is_traced, rows_of
from tilehist.api.engine.expression import Expression
from tilehist.api.engine.rows import How, Matrix
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.api.handover import is_small
from tilehist.graph.nodes import DType
from tilehist.graph.recorder import Refusal
from tilehist.graph.tile import Tile
from tilehist.runtime import limits
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.inputs import check_memory

Ends = tuple[Any, Any]
"""The two ends of a range. Their types decide how the edges between them are rounded."""

_FEW, _FEW_HALVES = 1 << 20, 1 << 13
"""Measured: NumPy finds both extremes of so many elements, or of float16, as soon as a kernel."""
_KEPT_BINS = 1 << 12
"""The cache of edges then holds at most 1 MiB."""
_MANY_BINS = 1 << 20
"""Fewer are not worth checking against the memory that there is."""


def extremes(sources: list[Any], how: How) -> list[Ends]:
    """The least and the greatest element of each source, in one pass. None may be empty."""
    if is_traced(*sources):
        raise Refusal("a histogram whose edges depend on the data", "give it a range, or edges")
    if are_few(sources, how):
        return list(map(_ends_by_numpy, sources))
    rows = rows_of([as_source(x, "a") for x in sources], None, how, any_order=True)
    found = [matrix[0, 0] for matrix in rows.run(_extremes)]
    return list(zip(found[::2], found[1::2], strict=True))


def are_few(sources: list[Any], how: How) -> bool:
    """Whether NumPy gets to find their extremes."""
    few = _FEW_HALVES if any(x.dtype == np.float16 for x in sources) else _FEW
    return all(type(x) is np.ndarray for x in sources) and is_small(sources[0].size, few, how)


def _ends_by_numpy(x: Array) -> Ends:
    flat = x.ravel("K")  # NumPy's vector loops need elements that lie end to end.
    return flat.min(), flat.max()


def _extremes(rows: TracedRows) -> list[Matrix]:
    numbers = (x.astype(np.uint8) if x.dtype == bool else x for x in rows.tiles)
    return [rows.reduce(by, x.dtype, x) for x in numbers for by in ("min", "max")]


def as_bins(bins: Any, depth: int = 0) -> Any:
    """With a copy of each array in it, which may then be returned as edges. `depth` is of lists."""
    if type(bins) in (np.ndarray, Expression) or is_chunked(bins):
        return np.array(bins)
    if type(bins) is Tile:
        return bins if is_traced(bins) else np.array(bins)
    return [as_bins(part) for part in bins] if depth and type(bins) in (list, tuple) else bins


def is_count(bins: Any) -> bool:
    """Whether `bins` says how many there are, and not where."""
    return type(bins) is int or np.ndim(bins) == 0


def as_count(bins: Any, name: str) -> int:
    try:
        count = operator.index(bins)
    except TypeError:
        message = f"`{name}` must be an integer, a string, or an array"
        raise error_like(TypeError, message) from None
    if count < 1:
        raise Error(f"`{name}` must be positive, when an integer")
    if count > _MANY_BINS:
        check_memory(24 * count)  # An edge, a threshold and a count.
    return count


def given_edges(bins: Any, name: str) -> Array:
    if is_traced(bins):
        raise Refusal("a histogram whose edges are traced", "give it constant edges, or a range")
    edges = np.asarray(bins)
    if edges.ndim != 1:
        raise Error(f"`{name}` must be 1d, when an array")
    if np.count_nonzero(edges[:-1] > edges[1:]):
        raise Error(f"`{name}` must increase monotonically, when an array")
    return edges


def given_ends(range: Any) -> Ends:
    low, high = range
    if is_traced(low, high):
        raise Refusal("a histogram whose range is traced", "give it a constant range, or edges")
    if low > high:
        raise Error("max must be larger than min in range parameter.")
    return finite((low, high), "supplied")


def finite(ends: Ends, origin: str = "autodetected") -> Ends:
    if not (np.isfinite(ends[0]) and np.isfinite(ends[1])):
        raise Error(f"{origin} range of [{ends[0]}, {ends[1]}] is not finite")
    return ends


def widened(ends: Ends) -> Ends:
    low, high = ends
    return (low - 0.5, high + 0.5) if low == high else ends


def spaced(ends: Ends, count: int, dtype: DType | None = None) -> Array:
    low, high = widened(ends)
    with np.errstate(all="ignore"):
        edges = np.linspace(low, high, count + 1, dtype=dtype)
        if edges[0] != edges[0]:  # The range is wider than its type's largest number.
            return 2 * np.linspace(low / 2, high / 2, count + 1, dtype=dtype)
    return edges


def equal_edges(ends: Ends, count: int, data: DType) -> Array:
    """Those of `np.histogram`: of the data's type if that is a float, and each above the last."""
    dtype = np.result_type(*widened(ends), data)
    dtype = np.dtype(float) if dtype.kind in "iu" else dtype
    edges = spaced(ends, count, dtype)
    if ends[0] == ends[1] and _collapse(edges):  # Half a unit is lost beside so large a number.
        with np.errstate(all="ignore"):
            margin = count * np.spacing(abs(edges[0]))
            edges = spaced((edges[0] - margin, edges[0] + margin), count, dtype)
    if _collapse(edges):
        raise Error(f"Too many bins for data range. Cannot create {count} finite-sized bins.")
    return edges


def edges_of_few(count: int, x: Array) -> Array:
    return equal_edges(finite(_ends_by_numpy(x)), count, x.dtype)


def edges_in(range: Any, count: int, data: DType) -> Array:
    """The equal edges of a given range. Making them takes as long as counting 100,000 elements."""
    low, high = range
    # A cache would take -0.0 for 0.0, and the last edge keeps that sign.
    if type(low) in (int, float) and type(high) in (int, float) and high and count <= _KEPT_BINS:
        return _kept_edges(low, high, count, data).copy()
    return equal_edges(given_ends((low, high)), count, data)


@lru_cache(32, typed=True)
def _kept_edges(low: float, high: float, count: int, data: DType) -> Array:
    return equal_edges(given_ends((low, high)), count, data)


def _collapse(edges: Array) -> bool:
    return bool(np.count_nonzero(edges[:-1] < edges[1:]) < len(edges) - 1)


def odd_edges(edges: Array) -> str | None:
    """What keeps these edges from becoming thresholds, if anything does."""
    if edges.dtype.kind not in "biuf":
        return f"edges of type {edges.dtype}"
    if edges.ndim != 1 or not 1 < len(edges) <= limits.EDGES:
        return f"edges of shape {edges.shape}"
    is_in_order = np.count_nonzero(edges[:-1] <= edges[1:]) == len(edges) - 1
    return None if is_in_order else "edges among which is a NaN"


def widths_of(edges: Array) -> Array:
    """Subtracted in the edges' own type, as by NumPy, unless that would overflow."""
    if edges.dtype.kind != "f":
        return np.diff(edges.astype(np.uint64)).astype(float)
    with np.errstate(over="ignore"):
        widths = (edges[1:] - edges[:-1]).astype(float)
        overflows = np.isinf(widths)
        widths[overflows] = np.diff(edges.astype(float))[overflows]
    return widths
