"""`--plot`: a run's results as a picture."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from io import BytesIO
from pathlib import PurePath
from typing import Any

import numpy as np

from tilehist.explore.peaks import count_not_finite, thinned
from tilehist.explore.results import Result
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, Location

_FORMATS = ("png", "svg", "pdf")
_BLUE, _ORANGE, _GREY = "#2f6fb0", "#d9730d", "#b0b4bc"
_LINES_SHOWN = 8
_STRETCHES = 2048
_BARS_SHOWN, _BANDS_SHOWN = 400, 100
"""So that each is about two pixels across. One of less than a pixel could vanish."""


def check_possible(path: str) -> None:
    if _format_of(path) not in _FORMATS:
        known = ", ".join(f".{name}" for name in _FORMATS)
        raise Error(f"the name of a plot must end in one of: {known}", Location(path))
    if find_spec("matplotlib") is None:
        raise Error("--plot needs matplotlib: pip install matplotlib, or tilehist's extra `plot`")


def draw(path: str, title: str, results: Sequence[Result]) -> bytes:
    if not results:
        raise Error("there is no result to plot")
    heights = [3.4 if r.counts is None or len(r.counts) <= 1 else 5.4 for r in results]
    figure = import_module("matplotlib.figure").Figure((9, sum(heights)), layout="constrained")
    figure.suptitle(title, parse_math=False, fontweight="bold")
    panels = figure.subfigures(len(results), 1, squeeze=False, height_ratios=heights)[:, 0]
    for panel, result in zip(panels, results, strict=True):
        (_draw_values if result.counts is None else _draw_histogram)(panel, result)
    picture = BytesIO()
    figure.savefig(picture, format=_format_of(path), dpi=130)
    return picture.getvalue()


def _format_of(path: str) -> str:
    return PurePath(path).suffix.lower().removeprefix(".")


def _draw_histogram(panel: Any, result: Result) -> None:
    series = result.series()
    totals, bins = series.sum(axis=0, dtype=np.float64), series.shape[1]
    if len(series) > 1:
        top, bottom = panel.subplots(2, 1, sharex=True, height_ratios=(3, 2))
        _draw_each_series(panel, bottom, series, result.series_noun)
    else:
        top = bottom = panel.subplots()
    within = f" in {len(series):,} {result.series_noun}s" if len(series) > 1 else ""
    top.set_title(f"{result.name}: {totals.sum():,.0f} elements{within}", loc="left")
    heights, width = _fullest(totals, _BARS_SHOWN)
    lefts = [first - 0.5 for first in range(0, bins, width)]
    top.bar(lefts, heights, width=width, align="edge", color=_BLUE, linewidth=0)
    which = "the bin" if width == 1 else f"the fullest of {width} bins"
    top.set_ylabel(f"elements in {which}", color=_BLUE)
    if _needs_log_scale(totals):
        top.set_yscale("log")
    else:
        top.set_ylim(0, max(1, totals.max()) * 1.05)
        top.yaxis.get_major_locator().set_params(integer=True)
    if result.cumulative and totals.any():
        right = top.twinx()
        right.step(range(bins), 100 * totals.cumsum() / totals.sum(), where="mid", color=_ORANGE)
        right.set_ylim(0, 105)
        right.set_ylabel("cumulative, %", color=_ORANGE)
    if result.counts_bytes:
        ticks = [*range(0, bins, 32), bins - 1]
        bottom.set_xticks(ticks, list(map(result.bin_name, ticks)))
    else:
        bottom.xaxis.get_major_locator().set_params(integer=True)
    margin = bins / 150  # The frame must not cover the first bar or the last.
    bottom.set(xlim=(-0.5 - margin, bins - 0.5 + margin), xlabel="bin")


def _fullest(counts: Array, most: int) -> tuple[Array, int]:
    """The largest count in each of at most so many groups along axis 0, and a group's size."""
    size = -(-len(counts) // most)
    return np.maximum.reduceat(counts, np.arange(0, len(counts), size)), size


def _needs_log_scale(counts: Array) -> bool:
    """Whether the fullest bin would flatten most of the others."""
    return bool(counts.any() and counts.max() > 50 * np.median(counts[counts > 0]))


def _draw_each_series(panel: Any, axes: Any, series: Array, noun: str) -> None:
    bands, height = _fullest(series, _BANDS_SHOWN)
    turned, width = _fullest(bands.T, _BARS_SHOWN)
    cells = turned.T.astype(np.float64)
    scale = {"norm": "log"} if _needs_log_scale(cells) else {"vmin": 0, "vmax": max(1, cells.max())}
    extent = (-0.5, cells.shape[1] * width - 0.5, len(cells) * height - 0.5, -0.5)
    image = axes.imshow(
        cells, cmap="Blues", aspect="auto", interpolation="nearest", extent=extent, **scale
    )
    label = "elements" if height == width == 1 else "elements, at most"
    panel.colorbar(image, cax=axes.inset_axes((1.01, 0, 0.015, 1)), label=label)
    axes.set_ylabel(noun)
    axes.yaxis.get_major_locator().set_params(integer=True)


def _draw_values(panel: Any, result: Result) -> None:
    axes = panel.subplots()
    series, noun, drawn = result.series(), result.series_noun, 0

    def draw_dots(part: Array, label: str, **style: object) -> int:
        positions, values = thinned(part, _STRETCHES)
        finite = np.isfinite(values)
        axes.plot(positions[finite], values[finite].astype(np.float64), ".", label=label, **style)
        return len(values)

    for number, row in enumerate(series[:_LINES_SHOWN]):
        drawn += draw_dots(row[None], f"{noun} {number}")
    if len(others := series[_LINES_SHOWN:]):
        drawn += draw_dots(others, f"{len(others):,} more", color=_GREY, zorder=1)
    notes = [result.name]
    if drawn < series.size:
        notes.append(f"a sample of {series.size:,} values, with every peak")
    if missing := count_not_finite(series):
        notes.append(f"{missing:,} not finite")
    axes.set_title(", ".join(notes), loc="left")
    axes.set(xlabel=result.position_noun, ylabel=str(result.values.dtype))
    axes.xaxis.get_major_locator().set_params(integer=True)
    if len(series) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
