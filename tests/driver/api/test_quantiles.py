"""Quantiles, medians and several ranks, against NumPy."""

import doctest
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import tilehist
from tilehist.api import bincount, histogram, quantiles, selection

from support import reference
from support.cases import DTYPES, special_floats
from support.reference import assert_same_bits

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]
FRACTIONS = st.floats(0, 1) | st.sampled_from([0, 1, 0.5, 0.25])
QS = FRACTIONS | st.lists(FRACTIONS, min_size=1, max_size=4) | st.just(np.float32([[0.3], [0.9]]))


@st.composite
def arrays_and_axes(draw, dtype):
    elements = None
    if np.dtype(dtype).kind == "i":  # Wider gaps wrap in NumPy.
        elements = st.integers(np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2)
    shapes = nps.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)
    a = draw(nps.arrays(dtype, shapes, elements=elements))
    single = st.integers(-a.ndim, a.ndim - 1) if a.ndim else st.none()
    return a.T if draw(st.booleans()) else a, draw(
        st.none() | single | nps.valid_tuple_axes(a.ndim)
    )


def agree(name, a, *arguments, exact=False, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            expected = getattr(np, name)(a, *arguments, **keywords)
        except (IndexError, ValueError):
            assert not a.size
            return
        if name == "nanquantile" and np.ndim(arguments[0]) == 2 and isinstance(arguments[1], tuple):
            return  # NumPy mixes up the result's axes, unlike in its own `quantile`.
        # The loops of `scalar` compile twenty times as fast as the host's kernels.
        found = getattr(tilehist, name)(a, *arguments, **keywords, target="scalar")
    assert (isinstance(found, np.ndarray), found.shape) == (expected.ndim > 0, expected.shape)
    # NumPy takes the type from the first row, and for a row of NaNs alone that is the input's.
    if not (name == "nanquantile" and np.isnan(expected).any() and expected.dtype == a.dtype):
        assert found.dtype == expected.dtype
    if exact or expected.dtype.kind != "f":
        np.testing.assert_array_equal(found, expected)
    else:
        precision = np.finfo(expected.dtype)
        with np.errstate(over="ignore"):
            found = found.astype(expected.dtype)
        np.testing.assert_allclose(found, expected, 2 * precision.eps, precision.tiny)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "f4", "f8"])
@settings(max_examples=25)
@given(data=st.data(), q=QS, method=st.sampled_from(METHODS), keepdims=st.booleans())
def test_numpy_agrees(dtype, data, q, method, keepdims):
    a, axis = data.draw(arrays_and_axes(dtype))
    exact = method not in ("linear", "midpoint")
    for prefix in ("", "nan"):
        agree(f"{prefix}quantile", a, q, axis, method=method, keepdims=keepdims, exact=exact)
        agree(f"{prefix}median", a, axis, keepdims=keepdims)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_long_rows_on_the_host(axis):
    a = np.random.default_rng(0).standard_normal((3, 30_000), np.float32)
    q = np.linspace(0, 1, 21)
    assert_same_bits(tilehist.quantile(a, q, axis), np.quantile(a, q, axis))
    a = a[:, :50] if axis == 0 else a  # NumPy loops over rows in Python.
    a[1, ::3], a[2, 7] = np.nan, -np.inf
    for name, arguments in [("nanquantile", [q[1:]]), ("quantile", [q[1:]]), ("nanmedian", [])]:
        with np.errstate(invalid="ignore"):
            found, expected = (getattr(lib, name)(a, *arguments, axis) for lib in (tilehist, np))
        np.testing.assert_array_equal(found, expected)


def test_where_numpy_wraps_or_refuses():
    assert tilehist.quantile(np.int8([-100, 100]), 0.25, target="scalar") == -50
    assert tilehist.quantile([True, False], 0.25, target="scalar") == 0.25
    assert tilehist.median(np.float32([3e38]), target="scalar") == np.float32(3e38)


def test_bfloat16_keeps_its_type():
    a = np.array([4, 1, np.nan, 2], DTYPES["bf16"])
    assert_same_bits(tilehist.nanmedian(a, keepdims=True, target="scalar"), a[3:])
    assert tilehist.nanquantile(a, 0.75, target="scalar") == 3
    assert np.isnan(tilehist.quantile(a, 0, target="scalar"))


@pytest.mark.parametrize(
    ("call", "warning"),
    [
        (lambda: tilehist.nanmedian([[1, 2], [np.nan] * 2], 1, target="scalar")[1], "All-NaN"),
        (lambda: tilehist.median([]), "empty slice"),
    ],
)
def test_nothing_gives_nan_and_a_warning_at_the_callers_line(call, warning):
    with pytest.warns(RuntimeWarning, match=warning) as caught:
        assert np.isnan(call())
    assert [record.filename for record in caught] == [__file__]


@pytest.mark.parametrize("largest", [False, True])
def test_several_ranks_take_the_axis_and_keep_their_bits(largest):
    row = special_floats(np.float16)
    x, ranks = np.stack([row, row[::-1]], axis=1), np.arange(len(row), 0, -1)
    expected = np.stack([col[reference.stable_order(col, largest)][::-1] for col in x.T], axis=1)
    how = {"largest": largest, "axis": 0, "target": "scalar"}
    assert_same_bits(tilehist.kth_value(x, ranks, **how), expected)
    assert_same_bits(tilehist.kth_value(x, len(row), keepdims=True, **how), expected[:1])
    assert_same_bits(tilehist.kth_value(x, [1], lengths=1, **how), x[:1])
    assert tilehist.kth_value(x, [], **how).shape == (0, 2)
    assert tilehist.kth_value(x, 1, keepdims=True, **how | {"axis": None}).shape == (1, 1)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: tilehist.quantile([1], [0.5, 50]), "q must be from 0 to 1, found 50"),
        (lambda: tilehist.quantile([1], np.nan), "found nan"),
        (lambda: tilehist.quantile([1], "half"), "q has elements of type"),
        (lambda: tilehist.quantile([1], 0.5, method="hazen"), "unknown method 'hazen'"),
        (lambda: tilehist.quantile([], 0.5), "no elements"),
        (lambda: tilehist.median([[1]], (0, -2)), "twice"),
        (lambda: tilehist.median([1], 1), "axis 1 does not exist"),
        (lambda: tilehist.median([1], threads=0), "threads must be"),
        (lambda: tilehist.median(np.ma.masked_less([1, 2], 2)), "masked"),
        (lambda: tilehist.kth_value([1, 2], [1, 3]), "k is 3, but a row has only 2"),
        (lambda: tilehist.kth_value([1, 2], [0, 1]), "counts from 1, found 0"),
        (lambda: tilehist.kth_value([1, 2], [1.5]), "vector of integers"),
        (lambda: tilehist.kth_value([1, 2], [[1]]), "vector of integers"),
    ],
)
def test_mistakes(call, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        call()


@pytest.mark.parametrize("module", [bincount, histogram, quantiles, selection])
def test_the_docstrings_examples(module):
    def on_loops(function):
        return lambda *arguments, **keywords: function(*arguments, **keywords, target="scalar")

    public = {name: on_loops(getattr(tilehist, name)) for name in tilehist.__all__}
    failed, attempted = doctest.testmod(module, globs=public | {"np": np})
    assert (failed, attempted > 0) == (0, True)


@pytest.fixture(params=["one kernel", "step by step"])
def way(request):
    return {} if request.param == "one kernel" else {"target": "scalar"}


def test_a_rank_is_exact_whatever_the_type_of_q(way):
    x = np.arange(2**24 + 2, dtype="i4")
    assert tilehist.quantile(x, np.float32(1), **way) == 2**24 + 1
    assert tilehist.quantile(x[:70_002], np.float16(0.5), **way) == 35_000.5
    assert tilehist.quantile(x[:70_002], np.float16(1), method="lower", **way) == 70_001


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_finite_data_has_quantiles_between_its_neighbours(way, dtype):
    most = np.finfo(dtype).max
    x = np.array([[most, most], [-most, most], [-most, -most]], dtype)
    assert_same_bits(tilehist.median(x, axis=1, **way), np.array([most, 0, -most], dtype))
    found = tilehist.nanquantile(x, np.array([0, 0.25, 0.5, 1], dtype), axis=1, **way)
    assert found[:, 1].tolist() == pytest.approx(
        [-float(most), -float(most) / 2, 0, float(most)], rel=1e-3
    )
    assert (found[:, 0] == most).all()


def test_a_quantile_that_falls_on_an_element_is_that_element(way):
    x = [-np.inf, 2.0, 7, np.inf, np.inf]
    found = tilehist.quantile(x, [0, 0.25, 0.5, 0.75, 0.875, 1], **way)
    assert found.tolist() == [-np.inf, 2, 7, np.inf, np.inf, np.inf]
    assert tilehist.quantile(x, 0.5, method="midpoint", **way) == 7


@pytest.mark.parametrize("data", [np.uint8, np.float32])
@pytest.mark.parametrize("fraction", [np.float16, np.float32])
def test_a_narrow_q_gives_numpys_type_and_bits(data, fraction):
    x, q = np.arange(200).astype(data) ** 2, np.array([0.1, 0.333, 0.77], fraction)
    assert_same_bits(tilehist.quantile(x, q, target="scalar"), np.quantile(x, q))
