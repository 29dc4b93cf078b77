"""Timing contenders fairly on a noisy machine."""

import ctypes
import sys
from collections.abc import Callable, Mapping
from time import perf_counter

Contender = Callable[[], object]

_ROUNDS = 15
_TURN_SECONDS = 0.004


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


def race(entries: Mapping[str, list[Contender]], rounds: int = _ROUNDS) -> dict[str, float]:
    """
    Seconds per call for each entry, in its fastest formulation.

    Entries take turns for several rounds, so that all see the same moods of the machine.
    """
    chosen = {
        name: ways[0]
        if len(ways) == 1
        else min(ways, key=lambda way: min(map(one_turn, [way] * 2)))
        for name, ways in entries.items()
    }
    best = dict.fromkeys(chosen, float("inf"))
    for round_number in range(rounds):
        for name, contender in chosen.items():
            if round_number < 3 or best[name] < 0.1:  # Long calls average the noise themselves.
                best[name] = min(best[name], one_turn(contender))
    return best
