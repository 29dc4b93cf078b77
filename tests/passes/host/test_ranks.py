"""
`hist.kth_values`, `hist.count_digits` and `hist.sift` against NumPy's sort and their definitions.

pytest tries a few types and CPUs. For all: `PYTHONPATH=tests python` and this file.
"""

import numpy as np
import pytest

from support import reference
from support.cases import DTYPES
from support.engines import prepare, run_on_junk
from support.reference import assert_same_bits


def function_of(op, arguments, results):
    """One op on `%x`, `%list`, the indices that `op` names, and `%lengths`."""
    types = {name: f"!hist.tile<{kind}>" if kind else "index" for name, kind in arguments.items()}
    made = ", ".join(f"!hist.tile<{kind}>" for kind in results)
    names = ", ".join(f"%r{number}" for number in range(len(results)))
    return f"""
    func.func @f({", ".join(f"%{name}: {kind}" for name, kind in types.items())}) -> ({made}) {{
      {names} = {op} lengths %lengths : ({", ".join(types.values())}) -> ({made})
      func.return {names} : {made}
    }}"""


def kth_values(element, clause=""):
    arguments = {"x": f"?x?x{element}", "list": "?x?xui64", "lengths": "?x1xui64"}
    results = [f"?x?x{element}", "?x?xsi64"]
    return function_of(f"hist.kth_values %x, %list {clause}", arguments, results)


def step(name, element):
    arguments = {
        "x": f"?x?x{element}",
        "list": "?x?xui64",
        "low": "",
        "n": "",
        "lengths": "?x1xui64",
    }
    results = [f"?x?x{element}", "?x1xsi64"] if name == "sift" else ["?x?xui32"]
    return function_of(f"hist.{name} %x, %list, %low, %n", arguments, results)


def awkward_rows(rng, dtype, cols):
    """Rows that take each way through the kernel: spread, narrow, tied, sorted and equal."""
    bits = np.dtype(f"u{dtype.itemsize}")
    top = 1 << (8 * dtype.itemsize - 1)
    anything = rng.integers(0, 2 * top, cols, bits)
    narrow = (anything % 100 + (top - 50)).astype(bits)
    late_outlier = np.append(anything[1:] % 7 + 9, bits.type(top + 3))
    zeros_and_nans = np.array([0, top, 2 * top - 1, top - 1], bits)[rng.integers(0, 4, cols)]
    rows = [anything, narrow, late_outlier, np.sort(anything), anything[:1].repeat(cols)]
    rows += [np.where(rng.random(cols) < share, zeros_and_nans, anything) for share in (0.02, 0.9)]
    return np.array([*rows, anything >> (rng.integers(0, 8 * dtype.itemsize, cols, bits))]).view(
        dtype
    )


def check_ranks(function, dtype, largest, cols, count, seed=0):
    rng = np.random.default_rng(seed)
    x = awkward_rows(rng, dtype, cols)
    lengths = np.where(rng.random(len(x)) < 0.3, rng.integers(0, cols + 1, len(x)), cols)
    ranks = rng.integers(0, cols + 2, (len(x), count))
    values, indices = run_on_junk(function, [x, ranks.view("u8"), lengths.view("u8")])
    for row, length in enumerate(lengths):
        order = np.append(-1, reference.stable_order(x[row, :length], largest))
        expected = order[np.minimum(ranks[row], length)]
        assert_same_bits(indices[row], expected)
        assert_same_bits(values[row], np.append(x[row], np.zeros(1, dtype))[expected])


def check_step(name, element, target, cols, **options):
    rng, text = np.random.default_rng(0), step(name, element)
    function, definition = prepare(text, target, **options), prepare(text, "tile")
    x = awkward_rows(rng, np.dtype(DTYPES[element]), cols)
    width, lengths = 8 * x.itemsize, np.array([cols - 1, 0, *[cols] * 6], "u8")
    keys = np.array([reference.keys(row[:40]) for row in x], "u8")
    for count, low, n in [
        (1, width + 9, 256),
        (5, width // 2, 20),
        (40, 3, 64),
        (12, 0, 1),
        (0, 4, 2),
    ]:
        inputs = [x, keys[:, :count], low, n, lengths]
        for pair in zip(run_on_junk(function, inputs), definition.run(inputs), strict=True):
            assert_same_bits(*pair)


def test_ranks_on_the_host():
    function = prepare(kth_values("f32", "largest"), "host")
    for cols, count in [(1, 2), (65, 0), (700, 9), (4300, 1), (40_000, 5), (90_000, 150)]:
        check_ranks(function, np.dtype(np.float32), True, cols, count)


@pytest.mark.parametrize("target", ["tile", "scalar"])
@pytest.mark.parametrize(("element", "largest"), [("bf16", False), ("si64", True)])
def test_ranks_elsewhere(element, largest, target):
    function = prepare(kth_values(element, "largest" * largest), target)
    check_ranks(function, np.dtype(DTYPES[element]), largest, 300, 7)


@pytest.mark.parametrize(("element", "target"), [("f64", "host"), ("si8", "scalar")])
@pytest.mark.parametrize("name", ["count_digits", "sift"])
def test_steps(name, element, target):
    check_step(name, element, target, 1700)


def main():
    for element, dtype in DTYPES.items():
        for options in [{}, {"cpu": "x86-64"}]:
            largest = bool(options) ^ (element < "si")
            function = prepare(kth_values(element, "largest" * largest), "host", **options)
            for seed, cols in enumerate([1, 63, 700, 4200, 4300, 9000, 40_000, 300_000]):
                for count in (1, 7, 13, 200):
                    check_ranks(function, np.dtype(dtype), largest, cols, count, seed)
        for name in ("count_digits", "sift"):
            check_step(name, element, "host", 1700)
        print(element, "agrees")
    # The interpreter also checks each access, and runs AVX-512 on any machine.
    interpreted = {"cpu": "icelake-server", "interpret": True}
    function = prepare(kth_values("f32"), "host", **interpreted)
    for cols, count in [(70, 3), (4500, 2), (20_000, 14)]:
        check_ranks(function, np.dtype(np.float32), False, cols, count)
    for name in ("count_digits", "sift"):
        check_step(name, "f16", "host", 600, **interpreted)


if __name__ == "__main__":
    main()
