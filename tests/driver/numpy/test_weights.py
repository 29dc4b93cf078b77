"""Weighted sums: NumPy's bits on every engine, nothing lost between bins, and no wrapping."""

import dask.array as da
import numpy as np
import pytest

import tilehist
import tilehist.numpy as tnp
from tilehist.runtime import threads

from support.reference import assert_same_answer

RNG = np.random.default_rng(0)
X = RNG.standard_normal(1_200_003, np.float32)
WEIGHTS = X[::-1] * 10.0 ** RNG.integers(-8, 9, len(X))
"""Of so many sizes that another order of adding gives other bits."""
BINS = (X * 5 % 17).astype(np.int16)


def sums(m, some=slice(None), as_array=np.asarray, **options):
    x, bins, weights = (as_array(array[some]) for array in (X, BINS, WEIGHTS))
    return [
        m.histogram(x, 9, (-2, 2), weights=weights, **options),
        m.bincount(bins, weights, **options),
        m.histogram2d(x, x, 3, [(-2, 2), (-1, 3)], weights=weights, **options),
    ]


def test_any_number_of_threads_and_any_chunks(monkeypatch):
    monkeypatch.setattr(threads, "_WORK_PER_THREAD", 1 << 16)
    expected = sums(np)
    assert not np.array_equal(sums(np, slice(None, None, -1))[1], expected[1])
    for count in (1, 2, 7):
        assert_same_answer(sums(tnp, threads=count), expected)
    assert_same_answer(
        sums(tnp, as_array=lambda x: da.from_array(x, 100_001, name=False)), expected
    )


@pytest.mark.parametrize(
    ("options", "size"),
    [({"target": "scalar"}, 140_000), ({"target": "sve2"}, 150), ({"interpret": True}, 150)],
)
def test_any_engine(options, size):
    assert_same_answer(sums(tnp, slice(size), **options), sums(np, slice(size)))


def test_float32_sums_are_rounded_after_each_block_as_in_numpy():
    arguments = X, 9, (-2, 2), True, abs(WEIGHTS).astype(np.float32)
    assert_same_answer(tnp.histogram(*arguments, target="scalar"), np.histogram(*arguments))


@pytest.mark.usefixtures("_both_ways")
def test_a_bin_keeps_its_own_weights():
    x, weights = np.float32([-1, 0.5, 1.5, 2.5, 3.5]), [1e300, 1e20, 3, np.nan, 1e-20]
    found, _ = tnp.histogram(x, [0, 1, 2, 3, 4], weights=weights)
    np.testing.assert_array_equal(found, weights[1:])


@pytest.mark.parametrize("target", ["host", "scalar", "sve2", "ascend", "linx"])
def test_integers_are_added_exactly(target):
    x, most = np.float32([0, 1, 1, 1, 0]), 2**63 - 1
    found, _ = tnp.histogram(x, 2, (0, 1), weights=[2**60, most, 5, -6, 1], target=target)
    assert found.tolist() == [2**60 + 1, most - 1]


@pytest.mark.parametrize(
    "weights",
    [
        np.uint8([255, 1]),
        np.int64([-(2**63), -1]),
        np.uint64([2**63, 2**63]),
        np.float16([6e4, 6e4]),
        np.float64([1e308, 1e308]),
        np.array([True, True]),
    ],
    ids=lambda weights: weights.dtype.name,
)
def test_a_sum_that_its_type_cannot_hold(weights):
    apart, _ = tnp.histogram(np.float32([0, 1]), 2, (0, 1), weights=weights, target="scalar")
    assert_same_answer(apart, weights)
    with pytest.raises(OverflowError, match=f"more than {weights.dtype} holds") as caught:
        tnp.histogram(np.float32([1, 1]), 2, (0, 1), weights=weights, target="scalar")
    assert isinstance(caught.value, tilehist.Error)


@pytest.mark.usefixtures("_both_ways")
def test_small_calls_on_the_host_do_not_wrap_either():
    with pytest.raises(OverflowError, match="more than int64 holds"):
        tnp.histogram(np.float32([1, 1]), 2, (0, 1), weights=[2**62, 2**62])


def test_only_an_infinite_weight_gives_an_infinite_sum():
    assert tnp.bincount([0, 0], [np.inf, 1], target="scalar") == np.inf
    with pytest.raises(OverflowError, match="more than float64 holds"):
        tnp.bincount([0, 1, 1], [np.inf, 1e308, 1e308], target="scalar")


@pytest.mark.parametrize("target", ["ascend", "linx"])
def test_chips_that_add_no_floats(target):
    with pytest.raises(tilehist.Error, match="no float addition"):
        tnp.histogram(X[:9], 2, (0, 1), weights=WEIGHTS[:9], target=target)


def test_bincount_has_as_many_bins_as_fit_in_memory():
    x = np.array([3_000_000, 0, 3_000_000])
    for weights in (None, [0.5, 1, 2]):
        assert_same_answer(tnp.bincount(x, weights, target="scalar"), np.bincount(x, weights))
        with pytest.raises(tilehist.Error, match="memory"):
            tnp.bincount(x << 30, weights, target="scalar")
