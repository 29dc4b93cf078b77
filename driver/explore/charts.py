"""A result as the data of its chart on the page."""

import numpy as np

from tilehist.explore.peaks import count_not_finite, thinned
from tilehist.explore.results import Result
from tilehist.runtime.call import Array

_SERIES_LISTED = 32
_STRETCHES = 1024
"""About as many as the widest chart has pixels."""


def chart_of(result: Result) -> dict[str, object]:
    series, noun = result.series(), result.series_noun
    is_histogram = result.counts is not None
    views = {f"{noun} {n}": series[n : n + 1] for n in range(min(len(series), _SERIES_LISTED))}
    if len(series) > _SERIES_LISTED:
        together = series.sum(axis=0, dtype=np.uint64, keepdims=True) if is_histogram else series
        views = {f"all {len(series):,} {noun}s": together} | views
    return {
        "name": result.name,
        "type": f"{' x '.join(map(str, result.values.shape))} {result.values.dtype}",
        "isHistogram": is_histogram,
        "isHexadecimal": result.counts_bytes,
        "axis": result.position_noun,
        "length": series.shape[1],
        "views": [_view(*view, is_histogram) for view in (views or {"": series}).items()],
    }


def _view(title: str, series: Array, is_histogram: bool) -> dict[str, object]:
    positions, values = thinned(series, _STRETCHES)
    notes = [f"{sum(series[:1].ravel().tolist()):,} counted"] if is_histogram else []
    if len(values) < series.size and not is_histogram:
        notes.append(f"the peaks of {series.size:,} values")
    if missing := count_not_finite(series):
        notes.append(f"{missing:,} not finite")
    return {
        "title": title,
        "note": ", ".join(notes),
        "isWhole": len(series) <= 1 and len(values) == series.size,
        "positions": positions.tolist(),
        # As text, which is exact, and which JSON allows for NaN and the infinities.
        "texts": list(map(str, values.view(np.uint8) if values.dtype == bool else values)),
    }
