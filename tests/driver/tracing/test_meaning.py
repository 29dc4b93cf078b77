"""Corners of NumPy that random functions seldom reach. The undecorated function is the answer."""

import warnings

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilehist

from support.engines import run
from support.numpy_functions import FLOATS, TYPES, awkward
from support.reference import assert_same_bits

X = np.array([[5, -7, 0, 127], [-128, 3, -1, 3], [9, 9, 2, -4]], np.int8)
COMPARISONS = [np.less, np.less_equal, np.equal, np.not_equal, np.greater_equal, np.greater]
FLOAT_TYPES = [np.float16, bfloat16, np.float32, np.float64]


def agrees(function, *inputs):
    """The traced IR, printed and read back, gives the bits that NumPy gives."""
    with warnings.catch_warnings(action="ignore"):
        expected = function(*(x.copy() for x in inputs))
        text = str(tilehist.trace(function, *inputs))
    expected = expected if isinstance(expected, list | tuple) else [expected]
    for found, wanted in zip(run(text, inputs, "tile"), expected, strict=True):
        wanted = np.atleast_2d(wanted)
        assert_same_bits(found, wanted.view(np.uint8) if wanted.dtype == bool else wanted)


def some(dtype, count=3000):
    return awkward(np.random.default_rng(0), (count,), np.dtype(dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_every_pair_of_bytes(dtype):
    def function(a, b):
        return a // b, a % b, a << b, a >> b, a * b, abs(a) - b, a < b.view(np.uint8)

    every = np.arange(256).astype(dtype)
    agrees(function, every[:, None], every)


@pytest.mark.parametrize("dtype", TYPES[:9], ids=str)
def test_integers_round_to_floats_as_in_numpy(dtype):
    ties = [(odd << shift) + near for odd in (2**8 + 1, 2**11 + 3, 2**24 + 1, 2**53 + 1)
            for shift in (0, 1, 5, 10) for near in (-1, 0, 1)]  # fmt: skip
    x = np.append(some(dtype), np.array(ties, np.uint64).astype(dtype))
    agrees(lambda x: [x.astype(kind) for kind in FLOAT_TYPES], x)


@pytest.mark.parametrize("dtype", FLOAT_TYPES[:3])
def test_floats_widen_as_in_numpy(dtype):
    x = some(dtype) if dtype is np.float32 else np.arange(2**16, dtype=np.uint16).view(dtype)
    agrees(lambda x: (x.astype(np.float32), x.astype(np.float64), -x, abs(x)), x)


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_floats_compare_with_each_other_and_with_python_numbers(dtype):
    def function(a, b):
        return [compare(a, other) for compare in COMPARISONS for other in (b, 0.1, -0.0, np.nan)]

    with np.errstate(over="ignore"):
        x = np.array([*FLOATS, -np.nan]).astype(dtype)
    agrees(function, x[:, None], x)


@pytest.mark.parametrize("number", [-1, 2**64, 0.5, 2.0**53, 2.0**64, np.int64(-1), np.nan])
def test_uint64_compares_with_any_number(number):
    x = np.array([0, 1, 2**53 - 1, 2**53, 2**53 + 1, 2**53 + 2, 2**64 - 1025, 2**64 - 1], np.uint64)
    agrees(lambda x: [compare(number, x) for compare in COMPARISONS], x)


def test_uint64_compares_with_int64():
    def function(a, b):
        return [compare(*pair) for compare in COMPARISONS for pair in ((a, b), (b, a))]

    agrees(function, some(np.uint64, 40)[:, None], some(np.int64, 40))


def another_name_sees_a_change_in_place(x):
    a = x + 1
    b = a
    a *= 2
    return b


def copies_do_not(x):
    a = x + 1
    copies = a.copy(), a.astype(np.int8), np.where(True, a, a)
    a //= 2
    return a, *copies


def overlapping_operands(x):
    a = x.copy()
    a -= a[:1]
    a += x.astype(np.int64)
    return a


def scalars_are_not_changed_in_place(x):
    total = before = x.sum()
    total += 1
    return total, before


def out_broadcasts(x):
    out = np.zeros_like(x, np.int32)
    return np.add(x[0], 100, out=out), out, np.multiply(x, x, dtype=np.int16)


def a_constant_is_read_when_it_is_used(x):
    steps = np.arange(4)
    first = x + steps
    steps *= 2
    return first, x + steps


def any_byte_but_zero_is_true(x):
    flags = x.view(bool)
    return flags.sum(), flags.view(np.uint8), flags == True, flags.cumsum(1)  # noqa: E712


def the_whole_matrix(x):
    counts = tilehist.bincount(x & 3, minlength=4, axis=None, target="scalar")
    return counts, tilehist.histogram(x, axis=None, target="scalar")


@pytest.mark.parametrize(
    "function",
    [
        another_name_sees_a_change_in_place,
        copies_do_not,
        overlapping_operands,
        scalars_are_not_changed_in_place,
        out_broadcasts,
        a_constant_is_read_when_it_is_used,
        any_byte_but_zero_is_true,
        the_whole_matrix,
        lambda x: x - x.max(axis=1)[:, None] + x.min(axis=0),
        lambda x: x[:, :3] + x.sum(axis=1),
        lambda x: sum(row * len(x) for row in x) + x.shape[1] * x.dtype.itemsize,
        lambda x: (x[2][x % 4 - 4], np.take(x[0], [[-1], [1]]), x[1][x[2, 2]]),
        lambda x: (x[0].reshape(-1, 1), x[:, :1].ravel(), x.T),
        lambda x: np.take_along_axis(np.arange(300)[None], x, axis=1),
        lambda x: np.where(x > 0, x.view(np.uint8), np.int8(-1)),
        lambda x: np.where(x > 0, np.array([0x7C01, 1, 2, 0xFE55], "u2").view("f2"), -0.0),
        lambda x: (np.arange(4, dtype=">i2").clip(x, 2), np.arange(3), x),
    ],
)
def test_it_means_what_numpy_means(function):
    agrees(function, X)
