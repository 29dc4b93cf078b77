"""A run's results at a glance, for a terminal."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tilehist.explore.peaks import count_not_finite, extremes
from tilehist.explore.results import Result
from tilehist.runtime.call import Array

_HEIGHT = 8
_SERIES_SHOWN = 8
_FULLEST_SHOWN = 3
_VALUES_SHOWN = 256
_FEWEST_BARS = 16
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_TO_ASCII = str.maketrans("▁▂▃▄▅▆▇█┤│└┬─", "__..::##+|++-")


def summary(title: str, results: Sequence[Result], width: int, encoding: str) -> str:
    lines = [title]
    for result in results:
        shape = " x ".join(f"{size:,}" for size in result.values.shape) or "one"
        heading = f"{result.name}: {shape} {result.values.dtype}"
        if result.counts is None:
            lines += ["", heading, *_excerpt(result.values, width)]
        else:
            kind = "cumulative counts" if result.cumulative else "counts"
            lines += ["", f"{heading}, {kind}", *_histogram(result, width)]
    text = "\n".join(line.rstrip() for line in lines)
    return text if encoding.lower().startswith("utf") else text.translate(_TO_ASCII)


def _excerpt(values: Array, width: int) -> Iterator[str]:
    yield np.array2string(values, max_line_width=width, threshold=_VALUES_SHOWN, edgeitems=4)
    if values.size <= _VALUES_SHOWN:
        return
    missing = count_not_finite(values)
    if missing < values.size:
        for word, (_, at) in zip(
            ("least", "greatest"), extremes(values.reshape(1, -1)), strict=True
        ):
            place = np.unravel_index(at, values.shape)
            yield f"{word}: {values[place]!s} at [{', '.join(map(str, place))}]"
    if missing:
        yield f"{missing:,} not finite"


def _histogram(result: Result, width: int) -> Iterator[str]:
    series, noun = result.series(), result.series_noun
    totals = series.sum(axis=0, dtype=np.uint64)
    counted = sum(totals.tolist())
    if not counted:
        yield "no element was counted"
        return
    fullest = np.argsort(~totals, kind="stable")[:_FULLEST_SHOWN].tolist()
    shares = [
        f"{result.bin_name(b)} ({int(totals[b]) / counted:.1%})" for b in fullest if totals[b]
    ]
    yield f"{counted:,} counted in {np.count_nonzero(totals):,} bins; fullest: {', '.join(shares)}"
    yield ""

    margin = max(len(f"{counted:,}"), len(f"{noun} 0"))
    row_total = margin + 1 if len(series) > 1 else 0
    room = max(_FEWEST_BARS, width - margin - 3 - row_total)
    per_bar = _power_of_two(len(totals) / room)
    heights = _grouped(totals, per_bar)
    for line, blocks in enumerate(_bars(heights, _HEIGHT)):
        yield f"{'':>{margin}} │{blocks}" if line else f"{heights.max():>{margin},} ┤{blocks}"
    step = max(8, _power_of_two(len(heights) / 8))  # At most eight ticks, with room for a name.
    ticks = range(0, len(totals), step * per_bar)
    yield f"{0:>{margin}} └" + ("┬".ljust(step, "─") * len(ticks))[: len(heights)]
    yield " " * (margin + 2) + "".join(result.bin_name(tick).ljust(step) for tick in ticks)
    each = "bin" if per_bar == 1 else f"{per_bar:,} bins"
    together = f", all {noun}s together" if len(series) > 1 else ""
    yield " " * (margin + 2) + f"elements per {each}{together}"
    if len(series) > 1:
        yield ""
        yield from _each_series(series, noun, per_bar, margin)


def _each_series(series: Array, noun: str, per_bar: int, margin: int) -> Iterator[str]:
    for number, row in enumerate(series[:_SERIES_SHOWN]):
        (blocks,) = _bars(_grouped(row, per_bar), 1)
        yield f"{f'{noun} {number}':>{margin}} │{blocks} {sum(row.tolist()):,}"
    if len(series) > _SERIES_SHOWN:
        yield " " * (margin + 2) + f"and {len(series) - _SERIES_SHOWN:,} more {noun}s"


def _power_of_two(at_least: float) -> int:
    return 1 << (math.ceil(at_least) - 1).bit_length()


def _grouped(counts: Array, per_bar: int) -> Array:
    return np.add.reduceat(counts.astype(np.uint64), np.arange(0, len(counts), per_bar))


def _bars(heights: Array, lines: int) -> list[str]:
    """Bars from the top line down. Rounding up keeps the smallest count in sight."""
    peak = max(1, int(heights.max()))
    eighths = [-(-height * lines * 8 // peak) for height in heights.tolist()]
    return [
        "".join(_EIGHTHS[min(8, max(0, height - 8 * line))] for height in eighths)
        for line in reversed(range(lines))
    ]
