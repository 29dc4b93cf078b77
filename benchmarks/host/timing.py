"""Timing contenders fairly on a noisy machine."""

import ctypes
import sys
from collections.abc import Callable, Container, Mapping
from time import perf_counter
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Contender = Callable[[], object]

OURS, OURS_AVX2 = "tilehist", "AVX2 only"
NOT_PEERS = (OURS, OURS_AVX2, "read", "contiguous")

_TURN_SECONDS = 0.002
_RACE_SECONDS = 0.3
_FEWEST_ROUNDS = 3
_OUT_OF_THE_RACE = 2
"""A peer that takes this many times as long as the best will not be the best."""


def keep_freed_memory() -> None:
    """Stop glibc from handing memory back, so that large temporaries cost no page faults."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_max = -1, -4
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)


def one_turn(contender: Contender) -> float:
    """The fastest of as many calls as fit in a turn."""
    fastest, end = float("inf"), perf_counter() + _TURN_SECONDS
    while True:
        start = perf_counter()
        contender()
        now = perf_counter()
        fastest = min(fastest, now - start)
        if now > end:
            return fastest


def race(
    entries: Mapping[str, list[Contender]], seconds: float = _RACE_SECONDS, keeps_all: bool = False
) -> dict[str, float]:
    """
    Seconds per call for each entry, in its fastest formulation. Each has been called before.

    All formulations get a turn. Then those still in the race take turns for several rounds, so
    that all see the same moods of the machine. With `keeps_all`, a slow peer stays in the race too.
    """
    times = {(name, way): one_turn(way) for name, ways in entries.items() for way in ways}

    def best_of(names: Container[str]) -> float:
        return min(time for (name, _), time in times.items() if name in names)

    peers = () if keeps_all else entries.keys() - NOT_PEERS
    racing = [
        (name, way)
        for (name, way), time in times.items()
        if time < _OUT_OF_THE_RACE * best_of(peers if name in peers else [name])
    ]
    rounds, end = 1, perf_counter() + seconds
    while rounds < _FEWEST_ROUNDS or perf_counter() < end:
        for name, way in racing:
            times[name, way] = min(times[name, way], one_turn(way))
        rounds += 1
    return {name: best_of([name]) for name in entries}
