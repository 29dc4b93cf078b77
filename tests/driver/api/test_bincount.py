"""`tilehist.bincount`, against NumPy's."""

import numpy as np
import pytest

import tilehist

from support.reference import assert_same_bits

X = np.random.default_rng(0).integers(0, 1 << 16, (3, 1 << 20), np.uint16)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "u8"])
@pytest.mark.parametrize("minlength", [0, 200])
def test_any_integer_type(dtype, minlength):
    x = (X[0, :500] % 128).astype(dtype)
    found = tilehist.bincount(x, minlength=minlength, target="scalar")
    assert_same_bits(found, np.bincount(x.astype(int), minlength=minlength))


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_and_flattening(threads):
    expected = np.array([np.bincount(row, minlength=1 << 16) for row in X])
    assert_same_bits(tilehist.bincount(X, threads=threads), expected)
    np.testing.assert_array_equal(
        tilehist.bincount(X.T.copy(), axis=0, threads=threads), expected.T
    )
    assert_same_bits(tilehist.bincount(X.T, axis=None, threads=threads), expected.sum(axis=0))


@pytest.mark.parametrize("minlength", [0, 9, 4096, 5000])
def test_a_long_row_has_no_spare_bins(minlength):
    x = X[0] >> 4
    assert_same_bits(tilehist.bincount(x, minlength=minlength), np.bincount(x, minlength=minlength))


def test_empty():
    assert_same_bits(tilehist.bincount([], target="scalar"), np.zeros(0, np.int64))
    assert_same_bits(tilehist.bincount(X[:, :0], minlength=2), np.zeros((3, 2), np.int64))


@pytest.mark.parametrize(
    ("x", "minlength", "complaint"),
    [
        ([3, -2], 0, "negative numbers, found -2"),
        (np.int8([-128]), 0, "negative numbers, found -128"),
        ([2**63], 0, "bytes of memory"),
        ([1.0], 0, "must hold integers, found float64"),
        ([1], -1, "minlength must not be negative"),
    ],
)
def test_mistakes(x, minlength, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        tilehist.bincount(x, minlength=minlength)


def test_any_number_of_bins():
    x = np.arange(0, 3_000_000, 1000)
    np.testing.assert_array_equal(tilehist.bincount(x), np.bincount(x))


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("minlength", [0, 20])
def test_small_arrays_count_as_the_kernel_does(axis, minlength):
    x = (X[0, :120] % 11).astype(np.int16).reshape(4, 5, 6)[:, ::-1]
    expected = tilehist.bincount(x, minlength=minlength, axis=axis, target="scalar")
    for _ in range(3):
        assert_same_bits(
            tilehist.bincount(x, minlength=minlength, axis=axis).copy(), expected.copy()
        )
    x[1, 2, 3] = -4
    with pytest.raises(tilehist.Error, match="negative numbers, found -4"):
        tilehist.bincount(x, minlength=minlength, axis=axis)
