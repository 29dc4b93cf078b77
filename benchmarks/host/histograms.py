"""`tilehist.histogram` beside its peers, in 10^9 elements per second."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from histogram_peers import Array, peers, plain_reads
from timing import race

import tilehist

SHAPES = {
    "1x256K": (1, 1 << 18),
    "64x4096": (64, 4096),
    "4096x128": (4096, 128),
    "1x16M": (1, 1 << 24),
}

_PREFIX = 0x5A
_SHARES = {"1 in 256 pass": 1 / 256, "half pass": 0.5, "all pass": 1.0}


@dataclass(frozen=True)
class Case:
    name: str
    x: Array
    byte: int
    prefix: int | None = None


def normal_keys(rng: np.random.Generator, shape: tuple[int, int], bits: int) -> Array:
    """The top bits of the order-preserving keys of normally distributed floats."""
    floats = rng.standard_normal(shape, np.float32).view(np.uint32)
    keys = np.where(floats >> 31, ~floats, floats | 1 << 31)
    return (keys >> 32 - bits).astype(f"uint{bits}")


def cases(wanted: str) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for shape_name, shape in SHAPES.items():
        for bits in (8, 16, 32):
            top = bits // 8 - 1
            for data in ("uniform", "normal keys", *(_SHARES if top else ())):
                name = f"{shape_name} u{bits} {data}"
                if not re.search(wanted, name):
                    continue
                x = rng.integers(0, 1 << bits, shape, f"uint{bits}")
                if data not in _SHARES:
                    yield Case(name, x if data == "uniform" else normal_keys(rng, shape, bits), top)
                    continue
                others = _PREFIX ^ rng.integers(1, 256, shape, x.dtype)
                high = np.where(rng.random(shape) < _SHARES[data], _PREFIX, others)
                yield Case(name, high << 8 * top | x >> 8, top - 1, _PREFIX)


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    """For each case, each contender's rate. Every result is checked before it is timed."""
    for case in cases(wanted):
        ours = partial(tilehist.histogram, case.x, case.byte, case.prefix, threads=1)
        entries = {name: [partial(ours, cpu=cpu)] for name, cpu in cpus.items()}
        entries |= peers(case.x, case.byte, case.prefix)
        expected = entries["NumPy"][0]()
        for name, ways in entries.items():
            for way in ways:
                np.testing.assert_array_equal(way(), expected, f"{name}, {case.name}")
        seconds = race(entries | {"read": plain_reads(case.x)})
        yield case.name, {name: case.x.size / time / 1e9 for name, time in seconds.items()}
