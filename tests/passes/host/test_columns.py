"""The ops that read down columns, on both sides of each choice between their kernels."""

import numpy as np
import pytest

from tilehist.runtime.cpus import find_cpu

from support import reference
from support.cases import DTYPES, special_floats, uniform
from support.engines import prepare, run_on_junk
from support.reference import assert_same_bits

# Where this machine lacks a CPU's features, the code is interpreted, and so sanitized.
CPUS = ["icelake-server", "x86-64-v3", "x86-64"]


def one_op(op, element, result, cpu, *, k=False, interpret=False):
    """A function of `%src`, with any shape and pitch, or of its transpose `%rows`."""
    src, rows = f"!hist.tile<?x?x{element}, valid = [?, ?]>", f"!hist.tile<?x?x{element}>"
    text = f"""
    func.func @f(%src: {src}{", %k: index" * k}) -> !hist.tile<{result}> {{
      %rows = hist.transpose %src : ({src}) -> {rows}
      %dst = {op} : ({rows if "%rows" in op else src}{", index" * k}) -> !hist.tile<{result}>
      func.return %dst : !hist.tile<{result}>
    }}"""
    function = prepare(text, "host", cpu=cpu, interpret=interpret)
    return lambda *inputs: run_on_junk(function, inputs)[0]


@pytest.mark.parametrize(
    ("element", "cpu"),
    [("ui8", CPUS[0]), ("ui8", CPUS[1]), ("ui16", CPUS[2]), ("ui32", CPUS[1]), ("ui64", CPUS[1])],
)
def test_transpose(element, cpu):
    transpose = one_op("hist.transpose %src", element, f"?x?x{element}", cpu)
    rng = np.random.default_rng(0)
    for rows in (0, 31, 32, 45):
        for cols in (1, 2, 3, 4, 5, 19):
            for gap in (0, 1):
                src = uniform(rng, (rows, cols + gap), DTYPES[element])[:, :cols]
                assert_same_bits(transpose(src), src.T.copy())


@pytest.mark.parametrize(
    ("cpu", "counts", "is_chosen"),
    [(CPUS[0], "ui32", True), (CPUS[1], "ui8", False), (CPUS[2], "ui64", False)],
)
def test_column_histogram(cpu, counts, is_chosen):
    """Made by `hist-choose`, the op has scratch for its panels. Alone, it has only the stack."""
    op = "hist.histogram %rows byte 3" if is_chosen else "hist.column_histogram %src byte 3"
    count = one_op(op, "si32", f"?x256x{counts}", cpu)
    rng = np.random.default_rng(1)
    shapes = [(0, 2), (7, 1), (4100, 2), (50, 5), (9, 3), (7, 4), (255, 17), (1025, 16)]
    if find_cpu(cpu).runs_here:
        shapes += [(50_001, 3), (8192, 1), (70_000, 5), (16_385, 19)]
    for shape in shapes:
        src = uniform(rng, shape, np.int32)
        expected = [np.bincount((column >> 24) + 128, minlength=256).cumsum() for column in src.T]
        assert_same_bits(count(src), np.array(expected).astype(DTYPES[counts]))


@pytest.mark.parametrize(
    ("element", "largest", "cpu"),
    [
        ("f32", False, CPUS[1]),
        ("f16", True, CPUS[0]),
        ("f64", True, CPUS[2]),
        ("si8", False, CPUS[1]),
    ],
)
def test_column_kth(element, largest, cpu):
    op = "hist.column_kth %src, %k" + " largest" * largest
    select = one_op(op, element, f"1x?x{element}", cpu, k=True)
    rng, dtype = np.random.default_rng(2), DTYPES[element]
    cases = [(1, 64, [1]), (5, 3, [2]), (26, 70, [1, 3, 5, 7, 12, 13, 15, 26])]
    cases += [(253, 64, [200]), (300, 17, [1, 150])]
    if find_cpu(cpu).runs_here:
        cases += [(27, 130, range(1, 28)), (65, 64, [1, 65]), (252, 64, [252]), (1001, 99, [500])]
        cases += [(17_000, 65, [9000]), (40, 63, [2, 20, 39])]
    for rows, cols, ranks in cases:
        src = uniform(rng, (rows, cols), dtype)
        # Every other column is all ties: zeros, NaNs and infinities, or a few integers.
        ties = special_floats(dtype) if element[0] == "f" else np.int8([-128, 0, 127])
        src[:, ::2] = rng.choice(ties, src[:, ::2].shape)
        ordered = np.array([c[reference.stable_order(c, largest)] for c in src.T.copy()])
        for k in ranks:
            assert_same_bits(select(src, k), ordered[None, :, k - 1].copy())
