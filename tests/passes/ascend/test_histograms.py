"""The shared cases, and those that stress this target, in the interpreter and as compiled C++."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor

from support import ascend
from support.cases import (
    CASES,
    DTYPES,
    Case,
    column,
    crowded,
    matching_prefix,
    random_case,
    special_floats,
    uniform,
)
from support.engines import by_name, needs, run
from support.reference import assert_same_bits


def _long_rows(rng):
    for dtype, counts in (("u1", "u1"), ("u2", "u4"), ("u4", "u8"), ("u8", "u2")):
        src = np.full((2, 200_000), np.iinfo(dtype).max - 1, dtype)
        top = src.itemsize - 1
        yield Case(f"200000-equal-{dtype}", src, top, counts=np.dtype(counts).type)
    # Lengths on both sides of a whole piece, and of the point where counters are widened.
    lengths = column([30_719, 30_720, 30_721, 0, 61_440, 61_441], np.uint32)
    src = np.tile(crowded(rng, (1, 61_500), np.int32), (6, 1))
    prefix = matching_prefix(src[:1, :500], 1)
    yield Case("piece-edges", src, 1, prefix=prefix, lengths=lengths, dynamic=True)
    src = uniform(rng, (2, 9), np.uint8)
    yield Case("wide-padding", src, 0, pad="max", dst_shape=(3, 5000), counts=np.uint16)


def _float_keys():
    """Every 16-bit float, and the neighbours of the special values of wider ones."""
    for name in ("f16", "bf16"):
        src = np.arange(1 << 16, dtype=np.uint16).view(DTYPES[name]).reshape(256, 256)
        yield Case(f"every-{name}", src, 1, frequencies=True)
    for dtype in (np.float32, np.float64):
        bits = special_floats(dtype).view(f"u{np.dtype(dtype).itemsize}")
        flips = np.array([1 << bit for bit in range(8 * bits.itemsize)], bits.dtype)
        src = (bits[:, None] ^ flips).view(dtype)
        for byte in (0, bits.itemsize - 2, bits.itemsize - 1):
            yield Case(f"near-special-{np.dtype(dtype)}-byte{byte}", src, byte)


ALL_CASES = [*CASES, *_long_rows(np.random.default_rng(5)), *_float_keys()]


@pytest.mark.parametrize("case", ALL_CASES, ids=by_name)
def test_case(case):
    for cores in (1, 3):
        assert_same_bits(*ascend.interpret(case.text, case.inputs, cores), case.expected)


@needs("g++")
def test_cases_as_cpp(tmp_path):
    compiled = ascend.Compiled([case.text for case in ALL_CASES], tmp_path)
    for case in ALL_CASES:
        print(case.name)
        for cores in (1, 3):
            assert_same_bits(*compiled.run(case.text, case.inputs, cores), case.expected)


@pytest.mark.parametrize(("rows", "cores"), [(1, 3), (2, 5), (3, 2), (0, 2)])
def test_split_rows(rows, cores):
    src = crowded(np.random.default_rng(rows), (rows, 7000), np.uint16)
    lengths = column([7000, 1, 0][:rows] or [0], np.uint32)[:rows]
    case = Case("", src, 1, lengths=lengths, counts=np.uint8, dynamic=True)
    assert_same_bits(*ascend.interpret(case.text, case.inputs, cores, True), case.expected)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), cores=st.integers(1, 5))
def test_random_case(seed, cores):
    case = random_case(seed)
    assert_same_bits(*ascend.interpret(case.text, case.inputs, cores), case.expected)


def test_saved_ir_runs_like_its_source():
    (case,) = (case for case in CASES if case.name == "dynamic-padded")
    saved = source.to_text(ascend.lowered(case.text))
    assert_same_bits(*run(saved, case.inputs, "host", cores=2), case.expected)


def _profile(dtype, byte, cols):
    src = np.zeros((1, cols), dtype)
    case, monitor = Case("", src, byte, column([0, 0, 0]), dynamic=True), Monitor()
    ascend.interpret(case.text, case.inputs, monitors=[monitor])
    return monitor.profile


@pytest.mark.parametrize(
    ("dtype", "byte", "budget"),
    [("u2", 1, 3), ("u2", 0, 4), ("u4", 3, 5), ("u4", 2, 6), ("u4", 1, 8), ("u4", 0, 9)],
)
def test_instructions_per_256_elements(dtype, byte, budget):
    extra = _profile(dtype, byte, 256 * 12) - _profile(dtype, byte, 256 * 2)
    assert extra["ascend.histograms"] == 2 * 10
    assert sum(count for name, count in extra.items() if name.startswith("ascend.")) <= budget * 10


def test_counters_are_widened_only_before_they_could_overflow():
    profile = _profile("u4", 3, 4 * 30_720)
    assert profile["ascend.copy_in"] == 4
    # Two pieces fit the 16-bit counters, and one widening adds onto four registers of totals.
    assert profile["ascend.add"] == 2 * 4
