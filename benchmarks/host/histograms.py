"""`tilehist.histogram` beside its peers, in 10^9 elements per second."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from histogram_peers import peers, plain_reads
from timing import Array, race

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
    keys: Array | None = None
    """For floats: their keys, which the peers are given ready-made."""


def keys_of(floats: Array) -> Array:
    bits = (floats + 0).view(np.uint32)  # Both zeros have the key of +0.0.
    return np.where(bits >> 31, ~bits, bits | 1 << 31)


def normal_keys(rng: np.random.Generator, shape: tuple[int, int], bits: int) -> Array:
    """The top bits of the order-preserving keys of normally distributed floats."""
    return (keys_of(rng.standard_normal(shape, np.float32)) >> 32 - bits).astype(f"uint{bits}")


def cases(wanted: str) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for shape_name, shape in SHAPES.items():
        for bits in (8, 16, 32):
            for data in ("uniform", "normal keys", *(_SHARES if bits > 8 else ())):
                if re.search(wanted, name := f"{shape_name} u{bits} {data}"):
                    yield _integers(name, rng, shape, bits, data)
        if re.search(wanted, name := f"{shape_name} f32 normal"):
            floats = rng.standard_normal(shape, np.float32)
            yield Case(name, floats, 3, keys=keys_of(floats))
    for data in ("uniform", "1 in 256 pass"):
        if re.search(wanted, name := f"1x240000 u32 unaligned, {data}"):
            case = _integers(name, rng, (1, 240_016), 32, data)
            start = (16 - case.x.ctypes.data) % 64 // 4  # Where NumPy's large arrays often start.
            yield replace(case, x=case.x[:, start : start + 240_000])


def _integers(
    name: str, rng: np.random.Generator, shape: tuple[int, int], bits: int, data: str
) -> Case:
    top = bits // 8 - 1
    if data == "normal keys":
        return Case(name, normal_keys(rng, shape, bits), top)
    x = rng.integers(0, 1 << bits, shape, f"uint{bits}")
    if data == "uniform":
        return Case(name, x, top)
    others = _PREFIX ^ rng.integers(1, 256, shape, x.dtype)
    high = np.where(rng.random(shape, np.float32) < _SHARES[data], _PREFIX, others)
    return Case(name, high << 8 * top | x >> 8, top - 1, _PREFIX)


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    """For each case, each contender's rate. Every result is checked before it is timed."""
    for case in cases(wanted):
        ours = partial(tilehist.histogram, case.x, case.byte, case.prefix, threads=1)
        entries = {name: [partial(ours, cpu=cpu)] for name, cpu in cpus.items()}
        entries |= peers(case.x if case.keys is None else case.keys, case.byte, case.prefix)
        expected = entries["NumPy"][-1]()
        for name, ways in entries.items():
            for way in ways:
                np.testing.assert_array_equal(way(), expected, f"{name}, {case.name}")
        seconds = race(entries | {"read": plain_reads(case.x)})
        yield case.name, {name: case.x.size / time / 1e9 for name, time in seconds.items()}
