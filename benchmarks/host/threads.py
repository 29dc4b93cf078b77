"""What a second thread gains on one long row, beside what it gains a plain read of that row."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from histogram_peers import plain_reads
from report import Results, Row, duration, markdown
from timing import race

import tilehist
from tilehist.runtime.threads import run_all

_CALLS = {
    "`histogram`": tilehist.histogram,
    "`topk`, k=1000,": partial(tilehist.topk, k=1000),
    "`kth_value`, the middle": lambda row, threads: tilehist.kth_value(
        row, len(row) // 2, threads=threads
    ),
    "`median`": tilehist.median,
    "`argsort`": tilehist.argsort,
}
_SECONDS = 1.5
"""A long race, because a virtual machine's two cores are at times one."""


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, Row]]:
    for millions in (16, 256):
        calls = {f"{name} of {millions}M f32": function for name, function in _CALLS.items()}
        calls.pop("`argsort` of 256M f32", None)  # It would take minutes.
        yield from _race({n: call for n, call in calls.items() if re.search(wanted, n)}, millions)


def _race(calls: dict[str, Callable[..., object]], millions: int) -> Iterator[tuple[str, Row]]:
    row = np.random.default_rng(0).standard_normal(millions << 20, np.float32)
    halves = zip(*map(plain_reads, np.split(row, 2)), strict=True)
    reads = {"read, one": plain_reads(row), "read, two": [partial(run_all, h, 2) for h in halves]}
    for way in (*reads["read, one"], *reads["read, two"]):
        way()
    for name, function in calls.items():
        one, two = (partial(function, row, threads=threads) for threads in (1, 2))
        np.testing.assert_array_equal(one(), two())
        seconds = race({"one": [one], "two": [two]} | reads, _SECONDS, keeps_all=True)
        yield name, {who: 1e3 * time for who, time in seconds.items()}


def table(results: Results) -> str:
    def cells(name: str, row: Row) -> list[str]:
        gain, reads = row["one"] / row["two"], row["read, one"] / row["read, two"]
        times = duration(row["one"]), duration(row["two"])
        return [name, *times, f"{gain:.2f}", f"{reads:.2f}", f"**{gain / reads:.0%}**"]

    header = ["Case", "One thread", "Two", "Gain", "A plain read's gain", "Share of that"]
    return markdown(header, (cells(*pair) for pair in results.items()))
