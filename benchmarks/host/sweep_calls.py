"""Each array function of the sweep, with the peers' ways to the same result."""

from collections.abc import Callable
from functools import partial

import bottleneck
import numpy as np
import polars
from timing import Array, Contender

import tilehist
import tilehist.numpy as tnp

Race = tuple[Callable[..., object], dict[str, Contender]]
"""Our call, which still takes options, and the peers'."""

_FIVE = [0.01, 0.25, 0.5, 0.75, 0.99]
_BOTTLENECKS_TYPES = ("int32", "int64", "float32", "float64")


def _polars(x: Array, method: str, *arguments: object, **keywords: object) -> dict[str, Contender]:
    """Polars is given its series ready-made, with null for NaN."""
    if x.ndim > 1 or x.dtype == np.float16:
        return {}
    series = polars.Series(x, nan_to_null=True)
    return {"Polars": partial(getattr(series, method), *arguments, **keywords)}


def _bottleneck(x: Array, function: str, *arguments: object) -> dict[str, Contender]:
    call = partial(getattr(bottleneck, function), x, *arguments)
    return {"bottleneck": call} if x.dtype.name in _BOTTLENECKS_TYPES else {}


def _median(module: object, name: str, x: Array, axis: int) -> Race:
    peers = {"NumPy": partial(getattr(np, name), x, axis)} | _bottleneck(x, name, axis)
    return partial(getattr(module, name), x, axis), peers | _polars(x, "median")


def _quantile(
    module: object, name: str, q: float | list[float], x: Array, axis: int
) -> Race | None:
    if "nan" in name and x.size > 3000 * x.shape[axis]:
        return None  # NumPy loops over the rows in Python, for seconds.
    peers = _polars(x, "quantile", q, "linear")
    q = np.multiply(q, 100).tolist() if "percentile" in name else q
    peers["NumPy"] = partial(getattr(np, name), x, q, axis)
    return partial(getattr(module, name), x, q, axis), peers


def _kth_value(x: Array, axis: int) -> Race:
    k = x.shape[axis] // 3
    peers = {"NumPy": partial(np.partition, x, k, axis)} | _bottleneck(x, "partition", k, axis)
    return partial(tilehist.kth_value, x, k + 1, axis=axis), peers


def _topk(most: int, x: Array, axis: int) -> Race:
    """`argmax` gives no values, and Polars no indices."""
    k = min(most, x.shape[axis] - 1)

    def by(partition: Callable[..., Array]) -> tuple[Array, Array]:
        indices = partition(x, x.shape[axis] - k, axis).take(range(-k, 0), axis)
        values = np.take_along_axis(x, indices, axis)
        order = values.argsort(axis)
        return np.take_along_axis(values, order, axis), np.take_along_axis(indices, order, axis)

    peers = {"NumPy": partial(np.argmax, x, axis) if k == 1 else partial(by, np.argpartition)}
    if k > 1 and x.dtype.name in _BOTTLENECKS_TYPES:
        peers["bottleneck"] = partial(by, bottleneck.argpartition)
    return partial(tilehist.topk, x, k, axis=axis), peers | _polars(x, "top_k", k)


def _argsort(module: object, x: Array, axis: int) -> Race:
    """NumPy's default sort is not stable, as ours is."""
    peers = {
        "NumPy": partial(np.argsort, x, axis),
        "NumPy stable": partial(np.argsort, x, axis, stable=True),
    }
    return partial(module.argsort, x, axis=axis), peers | _polars(x, "arg_sort")


def _sort(x: Array, axis: int) -> Race:
    peers = {"NumPy": partial(np.sort, x, axis)} | _polars(x, "sort")
    return partial(tnp.sort, x, axis), peers


def _counts_along(x: Array, axis: int, bins: int) -> Array:
    if x.ndim == 1:
        return np.bincount(x, minlength=bins)
    rows = np.moveaxis(x, axis, -1).reshape(-1, x.shape[axis])
    return np.bincount((rows + bins * np.arange(len(rows))[:, None]).ravel())


def _bincount(module: object, x: Array, axis: int) -> Race | None:
    if x.dtype.kind == "f" or (x.ndim > 1 and module is tnp):
        return None
    if x.ndim == 1:
        return partial(module.bincount, x), {"NumPy": partial(np.bincount, x)}
    x = x % 16
    return partial(tilehist.bincount, x, axis=axis), {"NumPy": partial(_counts_along, x, axis, 16)}


def _byte_histogram(x: Array, axis: int) -> Race:
    """NumPy is given the bytes ready-made."""
    top = (x.view(f"u{x.itemsize}") >> (8 * x.itemsize - 8)).astype(np.uint8)
    ours = partial(tilehist.histogram, x, axis=axis, cumulative=False)
    return ours, {"NumPy": partial(_counts_along, top, axis, 256)}


def _on_vectors(name: str, arguments: Callable[[Array], tuple], x: Array, axis: int) -> Race | None:
    if x.ndim > 1:
        return None
    given = arguments(x)
    peers = {"NumPy": partial(getattr(np, name), *given)}
    if name == "unique":
        peers |= {who: lambda way=way: way().sort() for who, way in _polars(x, "unique").items()}
    return partial(getattr(tnp, name), *given), peers


def _edges(x: Array) -> Array:
    return np.unique(x[:100])


CALLS: dict[str, Callable[[Array, int], Race | None]] = {
    "histogram": _byte_histogram,
    "bincount": partial(_bincount, tilehist),
    "kth_value": _kth_value,
    "top 1": partial(_topk, 1),
    "top 8": partial(_topk, 8),
    "argsort": partial(_argsort, tilehist),
    "median": partial(_median, tilehist, "median"),
    "nanmedian": partial(_median, tilehist, "nanmedian"),
    "quantile": partial(_quantile, tilehist, "quantile", 0.9),
    "5 quantiles": partial(_quantile, tilehist, "quantile", _FIVE),
    "nanquantile": partial(_quantile, tilehist, "nanquantile", 0.9),
    **{f"tnp.{name}": partial(_median, tnp, name) for name in ("median", "nanmedian")},
    **{f"tnp.{name}": partial(_quantile, tnp, name, 0.9) for name in ("quantile", "nanquantile")},
    "tnp.percentile": partial(_quantile, tnp, "percentile", 0.9),
    "tnp.nanpercentile": partial(_quantile, tnp, "nanpercentile", 0.9),
    "tnp.argsort": partial(_argsort, tnp),
    "tnp.sort": _sort,
    "tnp.bincount": partial(_bincount, tnp),
    **{
        f"tnp.{name}": partial(_on_vectors, name, arguments)
        for name, arguments in {
            "histogram": lambda x: (x, 50),
            "histogram_bin_edges": lambda x: (x, 50),
            "histogram2d": lambda x: (x[: len(x) // 2], x[len(x) // 2 :], 20),
            "histogramdd": lambda x: (x[: len(x) // 3 * 3].reshape(-1, 3), 8),
            "searchsorted": lambda x: (_edges(x), x),
            "digitize": lambda x: (x, _edges(x)),
            "unique": lambda x: (x,),
            "unique_counts": lambda x: (x,),
        }.items()
    },
}
