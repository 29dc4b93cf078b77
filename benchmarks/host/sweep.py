"""
Looks for calls that NumPy, bottleneck or Polars does faster, and prints the worst.

Every array function runs on each element type, on vectors of 10 to 10^8 elements, along both axes
of matrices, and on views. A call is good enough at 0.9 of the best peer's speed, or within 10 µs.
"""

import argparse
import os
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np
from sweep_calls import CALLS, Race
from timing import Array, keep_freed_memory, one_turn

_TYPES = ("uint8", "int16", "int32", "int64", "float16", "float32", "float64")
_GOOD_RATIO, _GOOD_GAP = 0.9, 10e-6
_CLEAR_LEAD = 1.5
"""A ratio above this after one round is not measured again."""
_ROUNDS, _RACE_SECONDS = 7, 1
_MATRIX = 1 << 18
_LENGTHS = (3, 30, 300, 3000, 30_000, _MATRIX // 3)
_SHORTLIST_FROM = 1 << 20
"""On more elements than this, only the peer that was best on the vector before is run."""

View = Callable[[Array], tuple[Array, int]]
"""From a vector of data to an array, and the axis to work along."""


def _views(largest: int) -> Iterator[tuple[str, int, View]]:
    """Each with its name, and how many elements it needs."""
    for size in (10**n for n in range(1, 9) if 10**n <= largest):
        yield f"{size:,}", size, lambda x: (x, -1)
    matrices = [(10, 10), (100, 100), *((_MATRIX // n, n) for n in _LENGTHS)]
    for rows, cols in matrices:
        size = rows * cols
        yield f"{rows}x{cols} axis 1", size, lambda x, n=cols: (x.reshape(-1, n), 1)
        yield f"{cols}x{rows} axis 0", size, lambda x, n=cols: (x.reshape(n, -1), 0)
    yield "64x64x64 axis 1", _MATRIX, lambda x: (x.reshape(64, 64, 64), 1)
    yield "512x512 Fortran axis 1", _MATRIX, lambda x: (x.reshape(512, 512).T, 1)
    yield "every other of 200,000", 200_000, lambda x: (x[::2], -1)
    yield "100,000 reversed", 100_000, lambda x: (x[::-1], -1)


def _data(dtype: str, count: int) -> Array:
    """Integers are below 30,000, so that they can be counted."""
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(count, "f8" if dtype == "float64" else "f4").astype(dtype)
    return rng.integers(0, min(np.iinfo(dtype).max + 1, 30_000), count, dtype)


def _with_nans(x: Array) -> Array:
    is_missing = np.random.default_rng(1).random(x.shape, np.float32) < 0.05
    return np.where(is_missing, np.nan, x) if x.dtype.kind == "f" else x


def _race(race: Race, options: dict[str, object], is_long: bool) -> tuple[float, str, float]:
    """Our time, and the best peer's name and time."""
    ours, peers = partial(race[0], **options), race[1]
    for _ in range(1 if is_long else 3):  # The third call of a kind takes the short cut.
        ours()
    best, end = dict.fromkeys(["ours", *peers], np.inf), perf_counter() + _RACE_SECONDS
    for _ in range(_ROUNDS):
        for name, call in ({"ours": ours} | peers).items():
            best[name] = min(best[name], one_turn(call))
        peer = min(peers, key=best.__getitem__)
        peers = {name: call for name, call in peers.items() if best[name] < 2 * best[peer]}
        if best[peer] > _CLEAR_LEAD * best["ours"] or perf_counter() > end:
            break
    return best["ours"], peer, best[peer]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regex, such as 'median float32'")
    parser.add_argument("--largest", type=float, default=1e8, help="the longest vector")
    parser.add_argument("--cpu", help="the CPU to compile for")
    parser.add_argument("--worst", type=int, default=10, help="how many calls to list at the end")
    args = parser.parse_args()
    keep_freed_memory()
    warnings.simplefilter("ignore", RuntimeWarning)
    options, count, poor = {"threads": 1, "cpu": args.cpu}, 0, []
    for dtype in _TYPES:
        data = np.empty(0)
        for function, make in CALLS.items():
            winner = None
            for view_name, size, view in _views(args.largest):
                if not re.search(args.only, case := f"{function} {dtype} {view_name}"):
                    continue
                data = data if len(data) >= size else _data(dtype, size)
                x = _with_nans(data[:size]) if "nan" in function else data[:size]
                if (race := make(*view(x))) is None:
                    continue
                if (is_long := size > _SHORTLIST_FROM) and winner in race[1]:
                    race = race[0], {winner: race[1][winner]}
                ours, winner, theirs = _race(race, options, is_long)
                line = f"{case}: {ours * 1e6:,.1f} µs, {winner} {theirs * 1e6:,.1f} µs"
                print(f"{theirs / ours:6.2f}x  {line}", flush=True)
                count += 1
                if theirs / ours < _GOOD_RATIO and ours - theirs > _GOOD_GAP:
                    poor.append((theirs / ours, line))
    print(f"\nOf {count} calls, {len(poor)} are not good enough")
    for ratio, line in sorted(poor)[: args.worst]:
        print(f"{ratio:6.2f}x  {line}")


if __name__ == "__main__":
    main()
