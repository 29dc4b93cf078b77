"""The tables and the chart that the manual shows."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

Results = Mapping[str, Mapping[str, float]]

OURS, OURS_AVX2 = "tilehist", "AVX2 only"
_NOT_PEERS = (OURS, OURS_AVX2, "read", "packed")
_START, _END = "<!-- make bench: start -->\n", "<!-- make bench: end -->\n"

_CHARTED_HISTOGRAMS = (
    "1x256K u8 uniform",
    "1x256K u32 uniform",
    "1x256K u16 normal keys",
    "1x256K u32 normal keys",
    "1x256K u16 1 in 256 pass",
    "1x256K u32 half pass",
    "64x4096 u32 uniform",
    "4096x128 u32 uniform",
)
_CHARTED_SELECTIONS = (
    "top-k 64x131072 f32, k=2048",
    "top-k 64x131072 f16, k=2048",
    "top-k 32x128256 f32, k=50",
    "top-k 1x16M f32, k=1000",
    "top-k 1024x4096 f32, k=64",
    "top-k 64x131072 f32 all equal, k=2048",
    "k-th 1x16M f32 (median), k=8388608",
    "argsort 1x256K f32",
)


def speedup(row: Mapping[str, float], ours: str, *, rates: bool) -> float:
    """Over the best peer. The figures are rates, or else times."""
    peers = [figure for name, figure in row.items() if name not in _NOT_PEERS]
    return row[ours] / max(peers) if rates else min(peers) / row[ours]


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cells(name: str, row: Mapping[str, float], columns: Iterable[str], *, rates: bool) -> list[str]:
    figures = (f"{row[column]:.3g}" if column in row else "" for column in columns)
    gains = (
        f"**{speedup(row, ours, rates=rates):.2f}**" for ours in (OURS, OURS_AVX2) if ours in row
    )
    return [name, *figures, *gains]


def table(results: Results, *, rates: bool) -> str:
    columns = list({column: None for row in results.values() for column in row})
    gains = ["x best peer", *(["AVX2 x best peer"] if OURS_AVX2 in columns else [])]
    rows = (cells(name, row, columns, rates=rates) for name, row in results.items())
    return markdown(["Case", *columns, *gains], rows)


def replace_figures(page: Path, figures: str) -> None:
    before, rest = page.read_text().split(_START)
    page.write_text(before + _START + figures + _END + rest.split(_END)[1])


def draw(histograms: Results, selections: Results, machine: str, path: Path) -> None:
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    panels = (
        ("Histogram, over the best of six peers", histograms, _CHARTED_HISTOGRAMS, True),
        ("Selection, over the faster of NumPy and PyTorch", selections, _CHARTED_SELECTIONS, False),
    )
    for axes, (title, results, names, rates) in zip(figure.subplots(1, 2), panels, strict=True):
        gains = [speedup(results[name], OURS, rates=rates) for name in names]
        labels = [name.removesuffix(", k=8388608") for name in names]
        axes.bar_label(
            axes.barh(labels, gains, color="#2a6fb0", height=0.65), fmt="%.1fx", padding=3
        )
        axes.axvline(1, color="#d1495b", linewidth=1)
        axes.set_title(title, fontsize=10, loc="right")
        axes.invert_yaxis()
        axes.margins(x=0.14)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(f"Speed-up on one thread; the red line is the peer. {machine}.", fontsize=9)
    figure.savefig(path, dpi=100)
