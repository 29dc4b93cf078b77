"""The tables and the chart that the manual shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from timing import NOT_PEERS, OURS, OURS_AVX2

Row = Mapping[str, float]
Results = Mapping[str, Row]
Panels = Mapping[str, Mapping[str, float]]
"""For each section's title, the speed-up in each of its cases."""

_START, _END = "<!-- make bench: start -->\n", "<!-- make bench: end -->\n"
_BARS = 5
"""How many cases each panel of the chart shows."""


@dataclass(frozen=True)
class Section:
    """Functions are named as `module.function`."""

    title: str
    measure: str
    unit: str = ""
    are_rates: bool = False
    table: str = ""
    """What makes its table, if it is not a race with the best peer. It is then not in the chart."""
    more: str = ""
    """What adds to its table, from the results, the machine and the folder of the manual."""


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def duration(milliseconds: float) -> str:
    if milliseconds < 0.1:
        return f"{figure(milliseconds * 1e3)} µs"
    return f"{figure(milliseconds)} ms"


def speedup(row: Mapping[str, float], ours: str, *, rates: bool) -> float:
    """Over the best peer. The figures are rates, or else times."""
    peers = [figure for name, figure in row.items() if name not in NOT_PEERS]
    return row[ours] / max(peers) if rates else min(peers) / row[ours]


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cells(name: str, row: Mapping[str, float], columns: Iterable[str], *, rates: bool) -> list[str]:
    figures = (figure(row[column]) if column in row else "" for column in columns)
    gains = (
        f"**{speedup(row, ours, rates=rates):.2f}**" for ours in (OURS, OURS_AVX2) if ours in row
    )
    return [name, *gains, *figures]


def table(results: Results, *, rates: bool) -> str:
    columns = list({column: None for row in results.values() for column in row})
    gains = ["x best peer", *(["AVX2 x best peer"] if OURS_AVX2 in columns else [])]
    rows = (cells(name, row, columns, rates=rates) for name, row in results.items())
    return markdown(["Case", *gains, *columns], rows)


def summary(panels: Panels, machine: str) -> str:
    def line(title: str, gains: list[float]) -> list[str]:
        link = f"[{title}](benchmarks.md#{title.lower().replace(',', '').replace(' ', '-')})"
        spread = min(gains), median(gains), max(gains)
        return [link, str(len(gains)), *(f"{figure(round(gain, 2))}x" for gain in spread)]

    rows = (line(title, list(gains.values())) for title, gains in panels.items())
    lines = markdown(["Work", "Cases", "Worst", "Median", "Best"], rows)
    return f"Speed-up over each case's best peer, on one thread of {machine}:\n\n{lines}"


def replace_figures(page: Path, figures: str) -> None:
    before, rest = page.read_text().split(_START)
    page.write_text(before + _START + figures + _END + rest.split(_END)[1])


def evenly_by_rank(gains: Mapping[str, float]) -> dict[str, float]:
    """The best case, the worst, and cases at equal steps of rank between them."""
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    names = (ranked[round(bar * (len(ranked) - 1) / (_BARS - 1))] for bar in range(_BARS))
    return {name: gains[name] for name in names}


def draw(panels: Panels, machine: str, path: Path) -> None:
    """One panel for each title, from the speed-ups of all its cases."""
    from matplotlib.figure import Figure

    rows = -(-len(panels) // 2)
    chart = Figure(figsize=(13, 0.4 + 1.9 * rows), layout="constrained")
    grid = chart.subplots(rows, 2, sharex=True, squeeze=False)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    for axes, (title, gains) in zip(grid.flat, panels.items(), strict=False):
        shown = evenly_by_rank(gains)
        colours = ["#2a6fb0" if gain >= 1 else "#d1495b" for gain in shown.values()]
        widths = [gain - 1 for gain in shown.values()]
        axes.barh(
            [name.replace("`", "") for name in shown], widths, left=1, color=colours, height=0.65
        )
        for place, gain in enumerate(shown.values()):
            label = f" {gain:.2f}x" if gain < 1 else f" {gain:.1f}x"
            axes.text(max(gain, 1), place, label, va="center", fontsize=9)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(f"{title}: {len(shown)} of {len(gains)} cases", fontsize=10, loc="left")
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.tick_params(labelsize=9, labelbottom=True)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    every = [gain for gains in panels.values() for gain in gains.values()]
    grid[0, 0].set_xlim(min(*every, 1) * 0.8, max(every) * 2.5)
    chart.supxlabel(
        "Speed-up over each case's best peer, on one thread: the best case, the worst, and equal "
        f"steps of rank between. {machine}.",
        fontsize=9,
    )
    chart.savefig(path, dpi=100)
