"""Everyday NumPy functions under `jit`, beside themselves and beside numba where it takes them."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean

import numba
import report
from report import Results
from timing import OURS, Contender, race

import tilehist

from support import everyday
from support.reference import assert_same_answer

_LARGE, _SMALL = 1000, 1


def _by_numba(function: Callable, inputs: tuple) -> dict[str, list[Contender]]:
    way = partial(numba.njit(function), *inputs)
    try:
        with warnings.catch_warnings(action="ignore"):
            way()
    except numba.NumbaError:
        return {}
    return {"numba": [way]}


def _race(function: Callable, scale: int) -> dict[str, float]:
    inputs = everyday.inputs_for(function, scale)
    ours = partial(tilehist.jit(function, threads=1), *inputs)
    assert_same_answer(ours(), function(*inputs))
    ways = {OURS: [ours], "NumPy": [partial(function, *inputs)]}
    return race(ways | (_by_numba(function, inputs) if scale == _LARGE else {}))


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    for function in everyday.FUNCTIONS:
        if re.search(wanted, function.__name__):
            small = {f"small, {who}": 1e6 * time for who, time in _race(function, _SMALL).items()}
            large = {who: 1e3 * time for who, time in _race(function, _LARGE).items()}
            yield function.__name__, large | small


def table(results: Results) -> str:
    columns = [OURS, "NumPy", "numba", f"small, {OURS}", "small, NumPy"]
    gains = {name: row["NumPy"] / row[OURS] for name, row in results.items()}
    rows = (
        [f"`{name}`", f"**{gains[name]:.1f}**"]
        + [f"{float(f'{row[column]:.3g}'):g}" if column in row else "" for column in columns]
        for name, row in results.items()
    )
    return (
        "The functions of [everyday.py](../tests/support/everyday.py), on about 4M elements in "
        "milliseconds, and on about 4,000 (small) in µs. A blank is a function that numba refuses. "
        f"The geometric mean is **{geometric_mean(gains.values()):.1f}** times NumPy.\n\n"
    ) + report.markdown(["Function", "x NumPy", *columns], rows)
