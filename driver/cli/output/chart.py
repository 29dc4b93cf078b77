"""A run's results at a glance, for a terminal."""

from collections.abc import Iterator, Sequence

import numpy as np

from tilehist.dialects.hist import BINS
from tilehist.explore.results import Result
from tilehist.runtime.call import Array

_HEIGHT = 8
_ROWS_SHOWN = 8
_FULLEST_SHOWN = 3
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_TO_ASCII = str.maketrans("▁▂▃▄▅▆▇█┤│└┬─", "__..::##+|++-")


def summary(title: str, results: Sequence[Result], width: int, encoding: str) -> str:
    lines = [title]
    for result in results:
        shape = " x ".join(f"{size:,}" for size in result.values.shape) or "one"
        heading = f"{result.name}: {shape} {result.values.dtype}"
        if result.counts is None:
            lines += ["", heading, _excerpt(result.values, width)]
        else:
            kind = "cumulative counts" if result.cumulative else "counts"
            lines += ["", f"{heading}, {kind}", *_histogram(result.frequencies(), width)]
    text = "\n".join(line.rstrip() for line in lines)
    return text if encoding.lower().startswith("utf") else text.translate(_TO_ASCII)


def _excerpt(values: Array, width: int) -> str:
    return np.array2string(values, max_line_width=width, threshold=256, edgeitems=4)


def _histogram(frequencies: Array, width: int) -> Iterator[str]:
    totals = frequencies.sum(axis=0, dtype=np.uint64)
    counted = sum(totals.tolist())
    if not counted:
        yield "no element was counted"
        return
    fullest = np.argsort(~totals, kind="stable")[:_FULLEST_SHOWN]
    shares = [f"0x{b:02x} ({int(totals[b]) / counted:.1%})" for b in fullest if totals[b]]
    yield f"{counted:,} counted in {np.count_nonzero(totals)} bins; fullest: {', '.join(shares)}"
    yield ""

    margin = max(len(f"{counted:,}"), len("row 0"))
    row_total = margin + 1 if len(frequencies) > 1 else 0
    room = width - margin - 3 - row_total
    bars = next((bars for bars in (256, 128, 64, 32) if bars <= room), 16)
    heights = _grouped(totals, bars)
    for line, blocks in enumerate(_bars(heights, _HEIGHT)):
        yield f"{'':>{margin}} │{blocks}" if line else f"{heights.max():>{margin},} ┤{blocks}"
    ticks = range(0, BINS, BINS // max(2, min(8, bars // 8)))
    step = bars // len(ticks)
    yield f"{0:>{margin}} └" + "┬".ljust(step, "─") * len(ticks)
    yield " " * (margin + 2) + "".join(f"0x{tick:02x}".ljust(step) for tick in ticks)
    each = "bin" if bars == BINS else f"{BINS // bars} bins"
    rows = ", all rows together" if len(frequencies) > 1 else ""
    yield " " * (margin + 2) + f"elements per {each}{rows}"
    if len(frequencies) > 1:
        yield ""
        yield from _rows(frequencies, bars, margin)


def _rows(frequencies: Array, bars: int, margin: int) -> Iterator[str]:
    for number, row in enumerate(frequencies[:_ROWS_SHOWN]):
        (blocks,) = _bars(_grouped(row, bars), 1)
        yield f"{f'row {number}':>{margin}} │{blocks} {sum(row.tolist()):,}"
    if len(frequencies) > _ROWS_SHOWN:
        yield " " * (margin + 2) + f"and {len(frequencies) - _ROWS_SHOWN:,} more rows"


def _grouped(counts: Array, bars: int) -> Array:
    return counts.reshape(bars, -1).sum(axis=1, dtype=np.uint64)


def _bars(heights: Array, lines: int) -> list[str]:
    """Bars from the top line down. Rounding up keeps the smallest count in sight."""
    peak = max(1, int(heights.max()))
    eighths = [-(-height * lines * 8 // peak) for height in heights.tolist()]
    return [
        "".join(_EIGHTHS[min(8, max(0, height - 8 * line))] for height in eighths)
        for line in reversed(range(lines))
    ]
