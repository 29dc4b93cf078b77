"""
Ordinary calls that a peer once did far better, each with the lead that it must now have.

A goal is a speed-up over one peer in the same run, so it means about the same on any machine.
"""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path

import bottleneck
import dask.array as da
import numpy as np
import polars
from report import Results, Row, duration, markdown
from timing import OURS, Array, Contender, race

import tilehist

RELEASED = "a20b0ab"
"""The commit of the first release, which is the peer of the cold start."""

Contenders = tuple[Callable[..., object], dict[str, Contender]]
"""Our call, which still takes options, and the peers'."""


@dataclass(frozen=True)
class Goal:
    peer: str
    speedup: float
    make: Callable[[], Contenders] | None = None
    is_tiny: bool = False
    """Then the call is made with no options, which would take a good part of its time."""


def _normal(*shape: int, dtype: type = np.float32, nans: float = 0) -> Array:
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape).astype(dtype)
    x[rng.random(shape) < nans] = np.nan
    return x


def _few_median() -> Contenders:
    series = polars.Series(x := _normal(100, dtype=np.float64))
    peers = {"NumPy": partial(np.median, x), "bottleneck": partial(bottleneck.median, x)}
    return partial(tilehist.median, x), peers | {"Polars": series.median}


def _few_quantile() -> Contenders:
    series = polars.Series(x := _normal(100, dtype=np.float64))
    peers = {
        "NumPy": partial(np.quantile, x, 0.9),
        "Polars": partial(series.quantile, 0.9, "linear"),
    }
    return partial(tilehist.quantile, x, 0.9), peers


def _few_counts() -> Contenders:
    x = np.random.default_rng(0).integers(0, 50, 100)
    return partial(tilehist.bincount, x), {"NumPy": partial(np.bincount, x)}


def nanmedian_by_sorting(x: Array, axis: int) -> Array:
    """NaNs sort last, so the middle of the rest is found by counting them."""
    ordered, numbers = np.sort(x, axis), x.shape[axis] - np.isnan(x).sum(axis, keepdims=True)
    below, above = (np.take_along_axis(ordered, n // 2, axis) for n in (numbers - 1, numbers))
    return ((below + above) / 2).squeeze(axis)


def _nanmedian(axis: int, *shape: int) -> Contenders:
    x = _normal(*shape, nans=0.05)
    return partial(tilehist.nanmedian, x, axis), {
        "NumPy": partial(np.nanmedian, x, axis),
        "bottleneck": partial(bottleneck.nanmedian, x, axis),
        "by np.sort": partial(nanmedian_by_sorting, x, axis),
        "np.sort alone": partial(np.sort, x, axis),
    }


def _channels() -> Contenders:
    x = np.random.default_rng(0).integers(0, 256, (1500, 2000, 3), np.uint8)
    peers = {"NumPy": partial(np.median, x, -1), "bottleneck": partial(bottleneck.median, x, -1)}
    return partial(tilehist.median, x, -1), peers


def _dask_stack() -> Contenders:
    x = da.from_array(_normal(15, 512, 512, nans=0.05), (1, -1, -1))
    return partial(tilehist.nanmedian, x, 0), {"Dask": lambda: da.nanmedian(x, 0).compute()}


def _long_median() -> Contenders:
    series = polars.Series(x := _normal(4_000_000, dtype=np.float64))
    return partial(tilehist.median, x), {
        "NumPy": partial(np.median, x),
        "bottleneck": partial(bottleneck.median, x),
        "Polars": series.median,
        "np.partition alone": partial(np.partition, x, len(x) // 2),
    }


_COLUMNS_IR = """
!tile = !hist.tile<?x?xf32>
func.func @middle(%frames: !tile, %k: index) -> !hist.tile<1x?xf32> {
  %rows = hist.transpose %frames : (!tile) -> !tile
  %kth = hist.kth_value %rows, %k : (!tile, index) -> !hist.tile<?x1xf32>
  %row = hist.transpose %kth : (!hist.tile<?x1xf32>) -> !hist.tile<1x?xf32>
  func.return %row : !hist.tile<1x?xf32>
}
"""


def _way_in(way: str) -> Contenders:
    """The same work as the array function's, asked for in another way."""
    x, made = _normal(9, 262_000), {}

    def middle(frames: Array) -> Array:
        return tilehist.kth_value(frames, 5, axis=0)

    def ours(threads: int, cpu: str | None) -> Array:
        if way == "list":
            return tilehist.kth_value(x, [5], axis=0, threads=threads, cpu=cpu)[0]
        if cpu not in made and way == "IR":
            made[cpu] = partial(tilehist.compile(_COLUMNS_IR, cpu=cpu), x, 5)
        elif cpu not in made:
            made[cpu] = partial(tilehist.jit(middle, threads=threads, cpu=cpu), x)
        return made[cpu]().reshape(-1)

    return ours, {"array function": partial(tilehist.kth_value, x, 5, axis=0, threads=1)}


def _listed_rank() -> Contenders:
    call = partial(tilehist.kth_value, _normal(1 << 22))
    return partial(call, [1 << 21]), {"array function": partial(call, 1 << 21, threads=1)}


_DASK = "`nanmedian` down a Dask stack of 15x512x512 f32, a frame in each chunk"
_DASK_HEAP = "The peak of the heap in that call, in MB"
_COLD = "Import and first `topk`, with no kernel cache"
_AS_FAST = 1 / 1.3

GOALS = {
    "`median` of 100 f64": Goal("NumPy", 2.2, _few_median, is_tiny=True),
    "`quantile` of 100 f64": Goal("NumPy", 2.2, _few_quantile, is_tiny=True),
    "`bincount` of 100 int64, which we hand to NumPy": Goal(
        "NumPy", 0.36, _few_counts, is_tiny=True
    ),
    "`nanmedian` of 1M f32 in rows of 10": Goal(
        "np.sort alone", 1.3, partial(_nanmedian, 1, 100_000, 10)
    ),
    "`nanmedian` down 15x512x512 f32": Goal(
        "by np.sort", 5.4, partial(_nanmedian, 0, 15, 512, 512)
    ),
    "`median` of each pixel's 3 channels, 3M u8 pixels": Goal("NumPy", 10.75, _channels),
    _DASK: Goal("Dask", 2.4, _dask_stack),
    _DASK_HEAP: Goal("Dask", 1),
    "`median` of 4M f64": Goal("np.partition alone", 2.04, _long_median),
    "`kth_value` down 9x262000 f32, from IR": Goal(
        "array function", _AS_FAST, partial(_way_in, "IR")
    ),
    "`kth_value` down 9x262000 f32, under `jit`": Goal(
        "array function", _AS_FAST, partial(_way_in, "jit")
    ),
    "`kth_value` down 9x262000 f32, with `[k]` for `k`": Goal(
        "array function", _AS_FAST, partial(_way_in, "list")
    ),
    "`kth_value` of 4M f32, with `[k]` for `k`": Goal("array function", _AS_FAST, _listed_rank),
    _COLD: Goal("first release", 2.3 / 1.2),
}


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, Row]]:
    warnings.filterwarnings("ignore", "All-NaN slice")
    for name, goal in GOALS.items():
        if goal.make is None or not re.search(wanted, name):
            continue
        ours, peers = goal.make()
        options = {who: {"threads": 1, "cpu": cpu} for who, cpu in cpus.items()}
        options = {OURS: {}} if goal.is_tiny else options
        entries = {who: partial(ours, **chosen) for who, chosen in options.items()} | peers
        expected = next(iter(peers.values()))()
        for who, call in entries.items():
            for _ in range(3):  # The third call of a kind takes the short cut.
                found = call()
            if not who.endswith("alone"):
                np.testing.assert_allclose(found, expected, 1e-12, err_msg=f"{who}, {name}")
        seconds = race({who: [call] for who, call in entries.items()}, 1, keeps_all=True)
        yield name, {who: 1e3 * time for who, time in seconds.items()}
        if name == _DASK:
            yield _DASK_HEAP, {who: peak_heap(call) / 1e6 for who, call in entries.items()}
    if re.search(wanted, _COLD):
        yield _COLD, _cold_starts()


def peak_heap(call: Contender) -> int:
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


_FIRST_CALL = """
import time, numpy
x = numpy.linspace(-1, 1, 1000, dtype="float32")
start = time.perf_counter()
import tilehist
tilehist.{}
print(time.perf_counter() - start)
"""


def first_call(call: str, cache: str = "", **environment: str) -> float:
    """The seconds that a new process takes to import tilehist and make this call."""
    command = [sys.executable, "-c", _FIRST_CALL.format(call)]
    environment = os.environ | environment | {"TILEHIST_CACHE_DIR": cache}
    return float(subprocess.check_output(command, env=environment))


def _cold_starts() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        paths = {OURS: ""} | ({"first release": folder} if _unpack_release(Path(folder)) else {})
        rounds = [
            {who: first_call("topk(x, 5)", PYTHONPATH=path) for who, path in paths.items()}
            for _ in range(4)  # The first writes Python's bytecode.
        ]
    return {who: 1e3 * min(times[who] for times in rounds) for who in paths}


def _unpack_release(folder: Path) -> bool:
    """Make the package `tilehist` in the folder. Returns whether git has the release."""
    command = ["git", "-C", str(Path(__file__).parents[2]), "archive", RELEASED]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        return False
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    package = (folder / "driver").rename(folder / "tilehist")
    for part in ("runtime", "dialects", "passes", "backends"):
        (folder / part).rename(package / part)
    return True


def table(results: Results) -> str:
    def cells(name: str, row: Row) -> list[str]:
        goal, show = GOALS[name], (lambda mb: f"{mb:.1f}") if name == _DASK_HEAP else duration
        others = (f"{who} {show(row[who])}" for who in row if who not in (OURS, goal.peer))
        if goal.peer not in row:
            return [name, show(row[OURS]), "", "", f"{goal.speedup:.2f}", "", ", ".join(others)]
        speedup = row[goal.peer] / row[OURS]
        return [
            *(name, show(row[OURS]), f"{goal.peer} {show(row[goal.peer])}", f"**{speedup:.2f}**"),
            *(f"{goal.speedup:.2f}", "yes" if speedup >= goal.speedup else "**no**"),
            ", ".join(others),
        ]

    header = ["Case", OURS, "Peer", "x peer", "Goal", "Met", "Others"]
    return markdown(header, (cells(*pair) for pair in results.items()))
