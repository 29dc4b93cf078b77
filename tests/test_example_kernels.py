"""
Each function in examples/kernels is traced once, and gives NumPy's results at three shapes.

The suite gives each kernel `host` and one chip. Run this file as a script to try all engines.
"""

import runpy
import tempfile
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import tilehist

from support import ascend
from support.engines import needs
from support.reference import assert_same_bits

FOLDER = Path(__file__).parents[1] / "examples" / "kernels"
SHAPES = [(1, 7), (5, 300), (3, 2300)]


def indexer(rng, rows, cols):
    positions = np.linspace(cols - 1, 0, rows).astype(np.int32)[:, None]
    return rng.standard_normal((rows, cols), np.float32), positions


def routing(rng, rows, cols):
    return (rng.standard_normal((rows * 3, 256), np.float32).round(1),)


def top_p(rng, rows, cols):
    probabilities = rng.dirichlet(np.full(min(cols, 400), 0.3), rows).astype(np.float32)
    return probabilities, np.float32([[0.9], [1.5], [0], [0.5], [0.99]])[:rows]


def pruning(rng, rows, cols):
    return (rng.standard_normal((rows, cols), np.float32),)


def equalisation(rng, rows, cols):
    return (rng.binomial(255, 0.4, (rows, cols)).astype(np.uint8),)


INPUTS = {make.__name__: make for make in (indexer, routing, top_p, pruning, equalisation)}


@cache
def traced(name):
    example = runpy.run_path(str(FOLDER / f"{name}.py"))
    return example[name], str(tilehist.trace(example[name], *example["SPECS"]))


def chosen_by_numpy(scores, positions):
    """The indexer calls `topk`, so its own body is no independent answer."""
    chosen = np.full((len(scores), 2048), -1, np.int32)
    for row, (position,) in enumerate(positions):
        best = np.sort(np.argsort(-scores[row, : position + 1], kind="stable")[:2048])
        chosen[row, : len(best)] = best
    return chosen


def runner(text, engine, folder):
    if engine == "ascend-cpp":
        compiled = ascend.Compiled([text], folder)
        return lambda *inputs: tuple(compiled.run(text, inputs, cores=3))
    with warnings.catch_warnings(action="ignore"):  # On `ascend`, a sort of one row has one core.
        return (
            tilehist.compile(text, "sve2", qemu=True)
            if engine == "qemu"
            else tilehist.compile(text, engine)
        )


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


ENGINES = ["host", "scalar", "qemu", "ascend", "ascend-cpp", "linx"]
ON_QEMU, AS_CPP = needs("qemu-aarch64", "aarch64-linux-gnu-gcc"), needs("g++")


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        *((name, "host") for name in INPUTS),
        pytest.param("indexer", "ascend-cpp", marks=AS_CPP),
        pytest.param("routing", "ascend-cpp", marks=AS_CPP),
        pytest.param("top_p", "qemu", marks=ON_QEMU),
        ("pruning", "scalar"),
        ("equalisation", "linx"),
    ],
)
def test_kernel(name, engine, tmp_path):
    function, text = traced(name)
    kernel = runner(text, engine, tmp_path)
    for shape in SHAPES:
        inputs = INPUTS[name](np.random.default_rng(0), *shape)
        expected = (chosen_by_numpy if name == "indexer" else function)(*inputs)
        for found, wanted in zip(listed(kernel(*inputs)), listed(expected), strict=True):
            assert_same_bits(found, np.atleast_2d(wanted))


def test_every_kernel_is_tried():
    assert {path.stem for path in FOLDER.glob("*.py")} == set(INPUTS)


if __name__ == "__main__":
    for case in product(INPUTS, ENGINES):
        with tempfile.TemporaryDirectory() as folder:
            test_kernel(*case, Path(folder))
        print(*case, "agrees", flush=True)
