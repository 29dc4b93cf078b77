"""`--plot`: a run's results as a picture."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from io import BytesIO
from pathlib import PurePath
from typing import Any

import numpy as np

from tilehist.dialects.hist import BINS
from tilehist.explore.results import Result
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, Location

_FORMATS = ("png", "svg", "pdf")
_BLUE, _ORANGE = "#2f6fb0", "#d9730d"
_LINES_SHOWN = 8
_POINTS_SHOWN = 4096
_BANDS_SHOWN = 512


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
    frequencies = result.frequencies()
    totals = frequencies.sum(axis=0, dtype=np.float64)
    if len(frequencies) > 1:
        top, bottom = panel.subplots(2, 1, sharex=True, height_ratios=(3, 2))
        _draw_rows(panel, bottom, frequencies)
    else:
        top = bottom = panel.subplots()
    rows = f" in {len(frequencies):,} rows" if len(frequencies) > 1 else ""
    top.set_title(f"{result.name}: {totals.sum():,.0f} elements{rows}", loc="left")
    top.bar(range(BINS), totals, width=1, color=_BLUE, linewidth=0)
    top.set_ylabel("elements in the bin", color=_BLUE)
    if _needs_log_scale(totals):
        top.set_yscale("log")
    else:
        top.set_ylim(0, max(1, totals.max()) * 1.05)
        top.yaxis.get_major_locator().set_params(integer=True)
    if result.cumulative and totals.any():
        right = top.twinx()
        right.step(range(BINS), 100 * totals.cumsum() / totals.sum(), where="mid", color=_ORANGE)
        right.set_ylim(0, 105)
        right.set_ylabel("cumulative, %", color=_ORANGE)
    ticks = [*range(0, BINS, 32), BINS - 1]
    bottom.set_xticks(ticks, [f"0x{tick:02x}" for tick in ticks])
    bottom.set(xlim=(-2, BINS + 1), xlabel="bin")


def _needs_log_scale(counts: Array) -> bool:
    """Whether the fullest bin would flatten most of the others."""
    return bool(counts.any() and counts.max() > 50 * np.median(counts[counts > 0]))


def _draw_rows(panel: Any, axes: Any, frequencies: Array) -> None:
    rows = len(frequencies)
    starts = np.arange(0, rows, -(-rows // _BANDS_SHOWN))
    bands = np.add.reduceat(frequencies, starts, dtype=np.float64)
    bands /= np.diff(starts, append=rows)[:, None]
    scale = {"norm": "log"} if _needs_log_scale(bands) else {"vmin": 0, "vmax": max(1, bands.max())}
    extent = (-0.5, BINS - 0.5, rows - 0.5, -0.5)
    image = axes.imshow(
        bands, cmap="Blues", aspect="auto", interpolation="nearest", extent=extent, **scale
    )
    panel.colorbar(image, cax=axes.inset_axes((1.01, 0, 0.015, 1)), label="elements")
    axes.set_ylabel("row")
    axes.yaxis.get_major_locator().set_params(integer=True)


def _draw_values(panel: Any, result: Result) -> None:
    axes = panel.subplots()
    values = np.atleast_2d(result.values)
    values = values.reshape(int(np.prod(values.shape[:-1])), values.shape[-1])
    by_row = values.shape[1] == 1
    series = values.T if by_row else values
    stride = max(1, series.shape[1] // _POINTS_SHOWN)
    for number, row in enumerate(series[:_LINES_SHOWN]):
        points = row[::stride].astype(np.float64)
        axes.plot(range(0, len(row), stride), points, ".", label=f"row {number}")
    notes = [result.name]
    if len(series) > _LINES_SHOWN:
        notes.append(f"the first {_LINES_SHOWN} of {len(series):,} rows")
    if stride > 1:
        notes.append(f"one value in {stride:,}")
    axes.set_title(", ".join(notes), loc="left")
    axes.set(xlabel="row" if by_row else "column", ylabel=str(result.values.dtype))
    axes.xaxis.get_major_locator().set_params(integer=True)
    if len(series) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
