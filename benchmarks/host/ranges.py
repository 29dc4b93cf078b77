"""`tilehist.numpy` beside its peers, in milliseconds; its chart; and the memory that it takes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import range_peers
from goals import peak_heap
from matplotlib.figure import Figure
from range_peers import INEXACT, Ends, Peers
from report import Results, markdown
from timing import OURS, OURS_AVX2, Array, race

import tilehist.numpy as tnp

SIZE = 4_000_000
_RACE_SECONDS = 1.2
"""Peers that take ten times as long use up most of it."""
_ENDS = (-4.0, 4.0)
_LARGE, _HUGE = 40_000_000, 400_000_000
_MERGING = 2 * 8 * 256 * 257
"""Past 64M elements a call goes in slices, which takes two more copies of the counts."""
_CHARTED = {
    "f32, 100 bins": "histogram: float32, 100 bins",
    "f64, 10,000 bins": "histogram: float64, 10,000 bins",
    "f32, 256x256 bins": "histogram2d: 256 x 256 bins",
    "f32, 100 logarithmic bins": "histogram: 100 logarithmic bins",
    "searchsorted f32 in 65,536 edges": "searchsorted: 65,536 edges",
    "unique i32, 1,000 scattered values": "unique with counts: 1,000 values",
}
_FAST, _NUMPY = ["fast-histogram"], ["NumPy"]
_GOALS = {
    "f32, 100 bins": (4.5, _FAST),
    "f32, 10,000 bins": (4.5, _FAST),
    "f64, 100 bins": (3, _FAST),
    "f64, 10,000 bins": (3, _FAST),
    "f32, 100 bins, no range": (3.5, _FAST),
    "f32, 100 bins, all on edges": (2, _FAST),
    "f64, 100 bins, f64 weights": (1.8, _FAST),
    "f32, 256x256 bins": (4, INEXACT),
    "f32, 100 logarithmic bins": (3.5, _NUMPY),
    "f32, 100 bins at quantiles": (3.5, _NUMPY),
    "searchsorted f32 in 256 edges": (18, _NUMPY),
    "searchsorted f32 in 65,536 edges": (18, _NUMPY),
    "unique i32, 0 to 999": (2.5, _NUMPY),
    "unique i32, 1,000 scattered values": (2.5, _NUMPY),
    "unique i32, all distinct": (1, _NUMPY),
    "1,000 f32, 100 bins": (5, _NUMPY),
    "1,000 f32, 100 bins, no range": (5, _NUMPY),
}
"""The speed-up that each case should have, over the best of some peers."""


class Case(NamedTuple):
    ours: Callable[..., Any]
    """Takes `threads` and `cpu`."""
    peers: Peers


def _normal(dtype: type = np.float32, size: int = SIZE, seed: int = 0) -> Array:
    return np.random.default_rng(seed).standard_normal(size, dtype)


def _equal(x: Array, bins: int, ends: Ends | None = _ENDS, weights: Array | None = None) -> Case:
    def ours(threads: int, cpu: str | None) -> Array:
        return tnp.histogram(x, bins, ends, weights=weights, threads=threads, cpu=cpu)[0]

    return Case(ours, range_peers.equal_bins(x, bins, ends, weights))


def _on_edges() -> Case:
    edges = np.histogram_bin_edges(x := _normal(), 100, _ENDS)
    return _equal(edges[edges.searchsorted(x).clip(0, 99)], 100)


def _grid() -> Case:
    x, y = _normal(), _normal(seed=1)
    ours = partial(tnp.histogram2d, x, y, 256, [_ENDS, _ENDS])
    return Case(lambda **how: ours(**how)[0], range_peers.grid(x, y, 256, _ENDS))


def _given(*, is_logarithmic: bool) -> Case:
    x = np.exp(_normal()) if is_logarithmic else _normal()
    edges = np.geomspace(0.01, 100, 101) if is_logarithmic else np.quantile(x, np.r_[:101] / 100)
    edges = edges.astype(np.float32)
    peers = range_peers.given_edges(x, edges, is_logarithmic=is_logarithmic)
    return Case(lambda **how: tnp.histogram(x, edges, **how)[0], peers)


def _search(count: int) -> Case:
    edges, x = np.sort(_normal(size=count, seed=1)), _normal()
    return Case(partial(tnp.searchsorted, edges, x), range_peers.search(edges, x))


def _unique(distinct: int, among: int) -> Case:
    rng = np.random.default_rng(0)
    x = rng.choice(among, distinct, replace=False).astype(np.int32)
    x = x if distinct == SIZE else rng.choice(x, SIZE)
    return Case(partial(tnp.unique, x, return_counts=True), range_peers.unique(x))


CASES: dict[str, Callable[[], Case]] = {
    "f32, 100 bins": lambda: _equal(_normal(), 100),
    "f32, 10,000 bins": lambda: _equal(_normal(), 10_000),
    "f64, 100 bins": lambda: _equal(_normal(np.float64), 100),
    "f64, 10,000 bins": lambda: _equal(_normal(np.float64), 10_000),
    "f32, 100 bins, no range": lambda: _equal(_normal(), 100, None),
    "f32, 100 bins, all on edges": _on_edges,
    "f64, 100 bins, f64 weights": lambda: _equal(
        _normal(np.float64), 100, weights=np.random.default_rng(1).random(SIZE)
    ),
    "f32, 256x256 bins": _grid,
    "f32, 100 logarithmic bins": partial(_given, is_logarithmic=True),
    "f32, 100 bins at quantiles": partial(_given, is_logarithmic=False),
    "searchsorted f32 in 256 edges": partial(_search, 256),
    "searchsorted f32 in 65,536 edges": partial(_search, 65_536),
    "unique i32, 0 to 999": partial(_unique, 1000, 1000),
    "unique i32, 1,000 scattered values": partial(_unique, 1000, 1 << 31),
    "unique i32, all distinct": partial(_unique, SIZE, 1 << 31),
    "1,000 f32, 100 bins": lambda: _equal(_normal(size=1000), 100),
    "1,000 f32, 100 bins, no range": lambda: _equal(_normal(size=1000), 100, None),
}


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    """For each case, each contender's time. Every result is checked before it is timed."""
    for name, make in CASES.items():
        if re.search(wanted, name):
            case = make()
            entries = {way: [partial(case.ours, threads=1, cpu=cpu)] for way, cpu in cpus.items()}
            entries |= case.peers
            expected = entries["NumPy"][0]()
            for contender, ways in entries.items():
                for way in ways if contender != "NumPy" else ():
                    _check(way(), expected, contender, name)
            times = race(entries, _RACE_SECONDS, keeps_all=True)
            yield name, {contender: 1e3 * time for contender, time in times.items()}


def _check(found: Any, expected: Any, contender: str, case: str) -> None:
    message = f"{contender}, {case}"
    if contender in INEXACT:  # No running total may be off by more than the fullest bin.
        drift = np.abs(np.cumsum(found - expected, axis=-1)).max()
        assert drift <= expected.max(), message
    elif contender == "numba":  # It adds weights in another order.
        np.testing.assert_allclose(found, expected, 1e-12, err_msg=message)
    else:
        np.testing.assert_array_equal(found, expected, message)


def memory(wanted: str, _: object) -> Iterator[tuple[str, dict[str, float]]]:
    """The peak of the heap during a call, which holds all scratch. It must not grow."""
    x = np.tile(_normal(), _HUGE // SIZE)
    calls: dict[str, Callable[[Array], object]] = {
        "100 bins": lambda x: tnp.histogram(x, 100, _ENDS, threads=1),
        "no range": lambda x: tnp.histogram(x, 100, threads=1),
        "weights": lambda x: tnp.histogram(x, 100, _ENDS, weights=x, threads=1),
        "every other element": lambda x: tnp.histogram(x[::2], 100, _ENDS, threads=1),
        "256x256 bins": lambda x: tnp.histogram2d(x, x, 256, [_ENDS, _ENDS], threads=1),
    }
    for name, call in calls.items():
        if not re.search(wanted, name):
            continue
        large, huge = (peak_heap(partial(call, x[:size])) for size in (_LARGE, _HUGE))
        assert huge < large + _MERGING, f"{name}: {large} bytes grew to {huge}"
        yield f"Peak heap, f32, {name}", {"KiB for 40M": large / 1024, "KiB for 400M": huge / 1024}


def appendix(results: Results, machine: str, docs: Path) -> str:
    """Draws the chart, and gives the table of goals."""

    def line(case: str, goal: float, peers: Sequence[str]) -> list[str]:
        row = results[case]
        peer = min(peers, key=row.__getitem__)
        gains = (f"{row[peer] / row[ours]:.1f}x" for ours in ways)
        return [case, peer, f"{goal:g}x", *gains]

    _draw(results, machine, docs / "numpy.png")
    ways = [ours for ours in (OURS, OURS_AVX2) if all(ours in row for row in results.values())]
    rows = (line(case, *goal) for case, goal in _GOALS.items())
    note = (
        f"Cases have {SIZE:,} elements, normally distributed unless they say otherwise. "
        f"{', '.join(INEXACT)}: these put some values in another bin than NumPy does."
    )
    return f"\n{note}\n\n{markdown(['Case', 'Beside', 'Goal', *ways], rows)}"


def _draw(results: Results, machine: str, path: Path) -> None:
    """One panel for each function, with each contender's time."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for axes, (case, title) in zip(figure.subplots(2, 3).flat, _CHARTED.items(), strict=True):
        times = {name: time for name, time in results[case].items() if name != OURS_AVX2}
        names = sorted(times, key=times.__getitem__)
        colours = [
            "#2a6fb0" if n == OURS else "#d5d9de" if n in INEXACT else "#7d8793" for n in names
        ]
        labels = [name + "*" * (name in INEXACT) for name in names]
        bars = axes.barh(labels, [times[name] for name in names], color=colours, height=0.7)
        axes.bar_label(bars, fmt="{:.3g} ms", padding=3, fontsize=9)
        axes.set(xticks=[], xlim=(0, 1.3 * max(times.values())), ylim=(5.5, -0.5))
        axes.set_title(title, fontsize=10, loc="left", fontweight="bold")
        axes.tick_params(labelsize=9, length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel(
        f"4,000,000 elements, one thread; shorter is better. {machine}. "
        "* Puts some values in another bin than NumPy does.",
        fontsize=9,
    )
    figure.savefig(path, dpi=100)
