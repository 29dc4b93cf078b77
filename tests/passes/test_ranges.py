"""
Each target's `hist.search`, `hist.count_ranges` and `hist.bincount` against the ops' definitions.

pytest tries a few types and CPUs. For all: `PYTHONPATH=tests python`, this file, and a
pattern if only some are wanted.
"""

import re
import sys
from functools import partial

import numpy as np
import pytest

from support import ascend
from support.cases import DTYPES
from support.engines import needs, prepare, run_on_junk
from support.reference import assert_same_bits


def function_of(op, arguments, result):
    types = {name: f"!hist.tile<{kind}>" if kind else "index" for name, kind in arguments.items()}
    made = f"!hist.tile<{result}>"
    return f"""
    func.func @f({", ".join(f"%{name}: {kind}" for name, kind in types.items())}) -> {made} {{
      %r = {op} : ({", ".join(types.values())}) -> {made}
      func.return %r : {made}
    }}"""


def program(kind, element):
    x, shared = f"?x?x{element}", f"1x?x{element}"
    counting = "hist.count_ranges %x, %edges"
    op, arguments = {
        "left": ("hist.search %edges, %x", {"edges": shared, "x": x}),
        "right": ("hist.search %edges, %x right", {"edges": x, "x": x}),
        "count": (f"{counting} bins %n", {"x": x, "edges": shared, "n": ""}),
        "by row": (f"{counting} bins %n", {"x": x, "edges": x, "n": ""}),
        "weigh": (
            f"{counting} bins %n weights %w",
            {"x": x, "edges": shared, "n": "", "w": "?x?xsi16"},
        ),
        "grid": (
            f"{counting}, %y, %few bins %n",
            {"x": x, "edges": shared, "y": x, "few": shared, "n": ""},
        ),
        "bincount": ("hist.bincount %x bins %n", {"x": x, "n": ""}),
    }[kind]
    return function_of(op, arguments, "?x?xsi64"), arguments


def edges_of(rng, dtype, count, spacing):
    bits = np.dtype(f"u{dtype.itemsize}")
    anything = rng.integers(0, 1 << (8 * dtype.itemsize), count, bits).view(dtype)
    with np.errstate(all="ignore"):
        if spacing == "unsorted":
            return anything
        if spacing == "any":
            return np.sort(anything)
        if dtype.kind in "iu":
            span = rng.choice([count / 2, 3 * count, 1000 * count, 2.0**62])
            high = min(span, np.iinfo(dtype).max // 2)
            low = -high if dtype.kind == "i" else 1
        else:
            low, high = np.sort(rng.normal(rng.choice([0, 0, 300]), 5, 2))
        if spacing == "even":
            return np.linspace(low, high, count).astype(dtype)
        if spacing == "logarithmic":
            return np.geomspace(abs(high) / 1e4 + 1e-4, abs(high) + 1e-3, count).astype(dtype)
        edges = np.linspace(low, high, count).astype(dtype)
    if dtype.kind == "f" and count > 3:
        edges[[0, -2, -1]] = -np.inf, np.inf, np.nan
    return edges[np.sort(rng.integers(0, count, count))] if spacing == "tied" else edges


def values_of(rng, edges, shape):
    """Mostly between the edges. One stretch is on them or a step away, or is special."""
    dtype, bits = edges.dtype, np.dtype(f"u{edges.itemsize}")
    top = 1 << (8 * dtype.itemsize - 1)
    x = rng.integers(0, 2 * top, shape, bits)
    awkward = np.array([0, 1, top - 1, top, top + 1, 2 * top - 1], bits)
    if dtype.kind not in "iu":
        awkward = np.append(awkward, np.array([np.inf, -np.inf], dtype).view(bits))
    if len(edges):
        with np.errstate(all="ignore"):
            ends = rng.choice(edges, (2, *shape)).astype(float)
            between = (ends[0] + rng.uniform(-0.1, 1.1, shape) * (ends[1] - ends[0])).astype(dtype)
        x = np.where(rng.random(shape) < 0.95, between.view(bits), x)
        near = [edges.view(bits) - 1, edges.view(bits), edges.view(bits) + 1]
        awkward = np.concatenate([awkward.repeat(len(edges) // 20 + 1), *near])
    is_awkward = (np.arange(shape[1]) > shape[1] // 2) | (rng.random(shape) < 0.01)
    return np.where(is_awkward, rng.choice(awkward, shape), x).view(dtype)


SPACINGS = ("even", "logarithmic", "any", "tied", "infinite", "unsorted")
SMALL = [(0, 3, 5), (1, 1, 1), (5, 9, 0), (101, 100, 300), (128, 128, 70), (257, 256, 200)]
SMALL += [(300, 299, 90), (200, 7, 40)]
"""Edges, bins and columns."""
LARGE = [*SMALL, (2, 1, 15), (101, 100, 70_000), (256, 255, 19_000), (10_001, 10_000, 300_000)]


def check(kind, element, target, sizes, spacings=None, **options):
    """`target` may be what runs the program. Without `spacings`, the sizes take them in turn."""
    (text, arguments), dtype = program(kind, element), np.dtype(DTYPES[element])
    run = target if callable(target) else partial(run_on_junk, prepare(text, target, **options))
    definition = prepare(text, "tile")
    rng = np.random.default_rng(0)
    for number, (count, bins, cols) in enumerate(sizes):
        for spacing in spacings or [SPACINGS[(number + 3) % len(SPACINGS)]]:
            edges = edges_of(rng, dtype, count, spacing)
            if kind == "bincount":
                edges = np.arange(count).astype(dtype)
            x, few = values_of(rng, edges, (2, cols)), edges[:: count // 3 + 1]
            given = {"x": x, "n": bins, "y": x[:, ::-1], "few": few[None]}
            given["w"] = rng.integers(-999, 999, x.shape, np.int16)
            is_shared = arguments.get("edges", "1")[0] == "1"
            given["edges"] = edges[None] if is_shared else np.stack([edges, np.roll(edges, -1)])
            inputs = [given[name] for name in arguments]
            assert_same_bits(run(inputs)[0], definition.run(inputs)[0])


@pytest.mark.parametrize(
    ("kind", "element", "cpu"),
    [("count", "f32", None), ("left", "f64", "x86-64-v3"), ("grid", "ui8", None)],
)
def test_host(kind, element, cpu):
    check(kind, element, "host", LARGE, SPACINGS, cpu=cpu)


@pytest.mark.parametrize(("bins", "cpu"), [(2048, None), (2049, None), (100, "znver4")])
def test_the_hosts_bincount_takes_the_last_element_and_none_outside_the_bins(bins, cpu):
    """In blocks, straight from the row, and staged for the popcount kernel."""
    function = prepare(program("bincount", "si16")[0], "host", cpu=cpu)
    x = np.random.default_rng(0).integers(-50, bins + 50, (1, 20_003), np.int16)
    x[0, -1] = bins - 1
    expected = np.bincount(x[(x >= 0) & (x < bins)], minlength=bins)
    assert_same_bits(run_on_junk(function, [x, bins])[0], expected[None])


@needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
def test_sve2():
    check("count", "f32", "sve2", LARGE[:-1], qemu=True, vector_bits=384)


@needs("g++")
def test_ascend_as_cpp(tmp_path):
    text, _ = program("count", "f64")
    compiled = ascend.Compiled([], tmp_path, split=[text])
    check("count", "f64", partial(compiled.run, text, cores=5, split_rows=True), LARGE[:-1])


@pytest.mark.parametrize(
    ("kind", "element", "target"),
    [
        ("by row", "f32", "ascend"),
        ("by row", "f16", "linx"),
        ("bincount", "si8", "linx"),
        ("bincount", "si16", "sve2"),
        ("grid", "f32", "scalar"),
    ],
)
def test_elsewhere(kind, element, target):
    check(kind, element, target, SMALL)


def main(wanted):
    engines = {
        "host": ("host", LARGE, SPACINGS, {}),
        "avx2": ("host", LARGE, SPACINGS, {"cpu": "x86-64-v3"}),
        "generic": ("host", LARGE, SPACINGS, {"cpu": "x86-64"}),
        "interpreted": ("host", SMALL, None, {"cpu": "icelake-server", "interpret": True}),
        "scalar": ("scalar", SMALL, SPACINGS, {}),
        "qemu": ("sve2", LARGE[:-1], SPACINGS[::2], {"qemu": True}),
        "sve2": ("sve2", SMALL, None, {"vector_bits": 384}),
        "ascend": ("ascend", SMALL, None, {"cores": 3}),
        "linx": ("linx", SMALL, None, {}),
    }
    for name, (target, sizes, spacings, options) in engines.items():
        for element in DTYPES:
            kinds = ["count", "by row", "weigh", "grid", "left", "right"]
            for kind in kinds + ["bincount"] * ("i" in element):
                if re.search(wanted, case := f"{name} {element} {kind}"):
                    check(kind, element, target, sizes, spacings, **options)
                    print(case, "agrees", flush=True)


if __name__ == "__main__":
    main("".join(sys.argv[1:]))
