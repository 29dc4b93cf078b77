"""Host histograms: the shared cases, and rows built to reach each kernel and its limits."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilehist.backends.interpreter.machine import Monitor
from tilehist.runtime.cpus import find_cpu

from support import reference
from support.cases import CASES, DTYPES, Case, column, crowded, random_case, special_floats, uniform
from support.engines import by_name, check_case, prepare, run, run_on_junk
from support.reference import assert_same_bits

# One CPU of each family. Where this machine lacks its features, the code is interpreted.
CPUS = ["icelake-server", "x86-64-v4", "x86-64-v3", "x86-64"]
families = pytest.mark.parametrize("cpu", CPUS)


@pytest.mark.parametrize("case", CASES, ids=by_name)
def test_case(case):
    if find_cpu(CPUS[0]).runs_here:
        check_case(case, "host", cpu=CPUS[0])
    check_case(case, "host", cpu=CPUS[CASES.index(case) % len(CPUS)], interpret=True)


@families
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32))
def test_random_case(seed, cpu):
    check_case(random_case(seed + CPUS.index(cpu), max_cols=6000), "host", cpu=cpu)


@cache
def compiled(text, cpu, interpret):
    return prepare(text, "host", cpu=cpu, interpret=interpret)


def counted_by_numpy(src, byte, prefix):
    rows = (row if prefix is None else row[row >> 8 * (byte + 1) == prefix] for row in src)
    counts = [np.bincount((row >> 8 * byte & 255).astype(int), minlength=256) for row in rows]
    return np.cumsum(counts, axis=1)


def digit_rows(rng, length):
    """Rows of digits that load the kernels in different ways."""
    spread = rng.integers(0, 256, length)
    sampled_places_lie = spread.copy()
    for place in (1, 3, 5):
        sampled_places_lie[max(0, length * place // 6 - 100) : length * place // 6 + 100] = 9
    return np.array(
        [
            rng.integers(0, 256, length),
            np.zeros(length, int),
            np.full(length, 255),
            rng.integers(64, 128, length),
            np.where(rng.random(length) < 0.9, rng.integers(124, 132, length), rng.integers(256)),
            np.arange(length) * 256 // max(length, 1),
            sampled_places_lie,
            np.where(np.arange(length) % 9000 < 7000, rng.integers(0, 17, length) * 15, spread),
        ]
    )


# On both sides of each threshold between kernels, and of each bound on an inner counter.
LENGTHS = [0, 63, 64, 255, 256, 1023, 1024, 1984, 3968, 7935, 7936, 11_903, 16_383]
LENGTHS += [16_384, 24_577, 32_768, 70_001, 524_288, 524_289 + 16_384]
INTERPRETED_LENGTHS = [0, 255, 256, 1024, 4000]


@families
@pytest.mark.parametrize(
    ("dtype", "byte", "counts"),
    [(np.uint8, 0, np.uint32), (np.uint32, 3, np.uint64), (np.uint16, 0, np.uint32)],
)
def test_every_kernel_at_its_limits(cpu, dtype, byte, counts):
    rng = np.random.default_rng(1)
    filtered = byte < np.dtype(dtype).itemsize - 1
    for length in LENGTHS if find_cpu(cpu).runs_here else INTERPRETED_LENGTHS:
        src = digit_rows(rng, length).astype(dtype) << 8 * byte
        if filtered:
            passing = np.array([1, 1, 0.5, 0.5, 0.1, 0.004, 0, 0.05])[:, None]
            src |= np.where(rng.random(src.shape) < passing, 0x8100, 0x0100).astype(dtype)
        prefix = column([0x81]) if filtered else None
        case = Case("", src, byte, prefix=prefix, counts=counts, dynamic=True)
        (found,) = run_on_junk(compiled(case.text, cpu, False), case.inputs)
        expected = counted_by_numpy(src, byte, 0x81 if filtered else None)
        assert_same_bits(found, expected.astype(counts))


@families
def test_short_rows_in_more_groups_than_there_are_tables(cpu):
    src = uniform(np.random.default_rng(6), (19, 37), np.uint8)
    case = Case("", src, 0, dynamic=True)
    (found,) = run_on_junk(compiled(case.text, cpu, False), case.inputs)
    np.testing.assert_array_equal(found, counted_by_numpy(src, 0, None))


@families
def test_sanitizer_passes_long_rows(cpu):
    rng = np.random.default_rng(2)
    src = digit_rows(rng, 17_000)[[0, 6, 7]].astype(np.uint16) * 256 + 7
    check_case(Case("", src, 1), "host", cpu=cpu, interpret=True)
    src = (
        np.where(rng.random((2, 34_000)) < [[0.6], [0.01]], 0x0500, 0)
        + src[0, :34].repeat(1000) // 256
    )
    check_case(Case("", src.astype(np.uint16), 0, column([5, 5])), "host", cpu=cpu, interpret=True)


@pytest.mark.parametrize(
    ("spread", "length", "popcount", "hot_values"),
    [(1.0, 200, False, False), (1.0, 20_000, True, False), (0.01, 20_000, False, True)],
)
def test_the_data_chooses_the_kernel(spread, length, popcount, hot_values):
    case = Case(
        "", crowded(np.random.default_rng(3), (1, length), np.uint8, spread), 0, dynamic=True
    )
    monitor = Monitor()
    prepare(case.text, "host", monitor, cpu="icelake-server", interpret=True).run(case.inputs)
    ran = monitor.profile
    assert ("avx.vpternlogq" in ran, "avx.vpermi2b" in ran) == (popcount, hot_values)


@pytest.mark.parametrize("shift", [0, 1, 15])
def test_rows_at_any_alignment(shift):
    src = uniform(np.random.default_rng(5), (1, 40_016), np.uint32) & 0x01FF_FFFF
    src = src[:, -src.ctypes.data % 64 // 4 + shift :][:, :39_000]
    case = Case("", src, 2, prefix=column([1]), dynamic=True)
    (found,) = run_on_junk(compiled(case.text, None, False), case.inputs)
    np.testing.assert_array_equal(found, counted_by_numpy(src, 2, 1))


@pytest.mark.parametrize("element", ["bf16", "f16", "f32", "f64"])
def test_zeros_and_nans_in_long_rows_of_floats(element):
    special = special_floats(DTYPES[element])
    src = np.ones((len(special) + 1, 300), special.dtype)
    src[:-1, ::23], src[-1] = special[:, None], np.resize(special, 300)
    byte = src.itemsize - 1
    expected = [reference.histogram(row, byte) for row in src]
    for cpu in ("x86-64-v3", "icelake-server"):
        (found,) = run(Case("", src, byte).text, [src], "host", cpu=cpu, interpret=True)
        assert found.tolist() == expected


def test_a_negative_zero_in_one_segment_of_several():
    src = np.ones((1, 1_200_000), np.float32)
    src[0, [600_000, 600_001, -1]] = -0.0, -np.inf, -np.nan
    case = Case("", src, 3, dynamic=True)
    (found,) = run_on_junk(compiled(case.text, None, False), case.inputs)
    assert found[0, [0, 127, 128, 254, 255]].tolist() == [1, 1, 2, 1_199_999, 1_200_000]


def test_a_uint64_result_counts_past_32_bits():
    """The array functions cut such a row into pieces, so this calls the kernel itself."""
    case = Case("", np.zeros((1, 1), np.uint8), 0, counts=np.uint64, dynamic=True)
    src = np.zeros((1, 2**32 + 2), np.uint8)  # Pages that are only read take no memory.
    (found,) = compiled(case.text, None, False).run([src])
    assert found[0, 0] == 2**32 + 2


def test_arm_without_sve2_is_interpreted_alike():
    src = uniform(np.random.default_rng(4), (2, 900), np.float32)
    check_case(Case("", src, 3), "host", cpu="neoverse-n1")
