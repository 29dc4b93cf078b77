"""
Looks for any key type and row length at which NumPy or PyTorch selects or sorts faster.

Rows have 4 to 16M elements, in powers of 4 and one more. It prints the worst ratios.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import ml_dtypes
import numpy as np
import selection_peers as peers
from histogram_peers import Array
from timing import keep_freed_memory

import tilehist
from tilehist.runtime.elements import ELEMENTS

_ELEMENTS_PER_CALL = 1 << 18
_BYTES_PER_SCAN = 1 << 23
"""Top 1 is so quick that it needs more rows to fill the shortest call."""
_SHORTEST_CALL = 100e-6
"""Quicker calls measure Python more than the kernel."""
_CLEAR_LEAD = 3
"""A ratio above this after one round is not measured again."""
_ROUNDS = 7
_CLOSE, _CLOSE_RACE_SECONDS = 1.25, 0.5
"""A lower ratio is measured for this long, because the best of a few calls moves by a tenth."""

Race = tuple[Callable[..., object], peers.Peers]


def _data(name: str, count: int) -> Array:
    rng, element = np.random.default_rng(0), ELEMENTS[name]
    dtype = np.dtype(ml_dtypes.bfloat16 if name == "bf16" else element.numpy_name)
    if dtype.kind in "iu":
        return np.frombuffer(bytearray(rng.bytes(count * dtype.itemsize)), dtype)
    return rng.standard_normal(count).astype(dtype)


def _rows(data: Array, length: int, elements: int) -> Array:
    return data[: max(1, elements // length) * length].reshape(-1, length)


def _races(data: Array, length: int) -> Iterator[tuple[str, Race]]:
    x = _rows(data, length, min(_BYTES_PER_SCAN // data.itemsize, _ELEMENTS_PER_CALL * length // 4))
    yield "top 1", (partial(tilehist.topk, x, 1), peers.top_one(x))
    x = _rows(data, length, _ELEMENTS_PER_CALL)
    few, half = min(8, x.shape[1] // 2), x.shape[1] // 2
    yield f"top {few}", (partial(tilehist.topk, x, few), peers.top_k(x, few, is_sorted=True))
    yield "median", (partial(tilehist.kth_value, x, half, largest=True), peers.kth_largest(x, half))
    yield "argsort", (partial(tilehist.argsort, x), peers.stable_argsort(x))


def _seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def _ratio(ours: Callable[[], object], others: peers.Peers) -> tuple[float, str, float]:
    """The best peer's time over ours, its name, and our time."""
    ours()
    best = dict.fromkeys(["ours", *others], float("inf"))
    end = perf_counter() + _CLOSE_RACE_SECONDS
    rounds = 0
    while True:
        rounds += 1
        for name, call in ({"ours": ours} | others).items():
            best[name] = min(best[name], _seconds(call))
        peer = min(others, key=lambda name: best[name])
        others = {name: call for name, call in others.items() if best[name] < 2 * best[peer]}
        ratio = best[peer] / best["ours"]
        if ratio > _CLEAR_LEAD or (rounds >= _ROUNDS and (ratio > _CLOSE or perf_counter() > end)):
            return ratio, peer, best["ours"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*", default=list(ELEMENTS), help="such as f32 or ui8")
    parser.add_argument("--longest", type=int, default=1 << 24, help="the last power of 4")
    parser.add_argument("--cpu", help="the CPU to compile for")
    parser.add_argument("--worst", type=int, default=5, help="how many ratios to print")
    args = parser.parse_args()
    keep_freed_memory()
    lengths = [4**n + more for n in range(1, 13) if 4**n <= args.longest for more in (0, 1)]
    found: list[tuple[float, str]] = []
    for name in args.types:
        data = _data(name, max(lengths[-1], _BYTES_PER_SCAN))
        for length in lengths:
            for op, (ours, others) in _races(data, length):
                ratio, peer, seconds = _ratio(partial(ours, threads=1, cpu=args.cpu), others)
                if seconds >= _SHORTEST_CALL:
                    found.append((ratio, f"{op} of rows of {length} {name}, against {peer}"))
    print(f"The worst of {len(found)} calls")
    for ratio, case in sorted(found)[: args.worst]:
        print(f"{ratio:5.2f}x  {case}")


if __name__ == "__main__":
    main()
