"""Values on every edge and one step to each side of it fall where NumPy puts them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilehist
import tilehist.numpy as tnp
from tilehist.numpy.thresholds import thresholds

from support.reference import assert_same_answer

TARGETS = ["host", "scalar", "sve2", "ascend", "linx"]
TYPES = ["u1", "i2", "i4", "i8", "u8", "f2", "f4", "f8"]
SEEDS = st.integers(0, 2**32)
BIG = 2**60


def around(edges, dtype, rng):
    """The values of a type that are nearest to each edge, and its extremes, shuffled."""
    if np.dtype(dtype).kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = [int(edge) + step for edge in edges[np.isfinite(edges)] for step in (-1, 0, 1)]
        return rng.permutation(
            np.array([min(max(n, low), high) for n in [*near, low, high]], dtype)
        )
    with np.errstate(over="ignore"):
        on = edges.astype(dtype)
        beside = [np.nextafter(on, np.array(end, dtype)) for end in (-np.inf, np.inf)]
    specials = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], dtype)
    return rng.permutation(np.concatenate([on, *beside, specials]))


def some_range(rng):
    low = rng.choice([0, -1, 0.1, rng.normal(0, 30)])
    ends = float(low), float(low + rng.choice([1, 0.7, 49, rng.uniform(1, 200)]))
    return ends if rng.random() < 0.7 else tuple(np.array(ends))


def some_edges(rng, most=40):
    """Scattered, logarithmic or repeated; some are infinite."""
    count = rng.integers(2, most)
    kinds = [rng.normal(0, 50, count), np.geomspace(1e-9, 1e9, count), rng.integers(-3, 9, count)]
    edges = np.sort(kinds[rng.integers(3)])
    return np.r_[-np.inf, edges, np.inf] if rng.random() < 0.2 else edges


def agree(name, *arguments, target, **keywords):
    found = getattr(tnp, name)(*arguments, **keywords, target=target)
    assert_same_answer(found, getattr(np, name)(*arguments, **keywords))


@pytest.mark.parametrize(
    ("target", "dtype"),
    [
        *((target, "f4") for target in TARGETS),
        *zip(TARGETS, ["f8", "i8", "i2", "u1", "f8"], strict=True),
    ],
)
@settings(max_examples=4)
@given(seed=SEEDS)
def test_histograms(target, dtype, seed):
    rng = np.random.default_rng(seed)
    for bins, ends in [(int(rng.integers(1, 120)), some_range(rng)), (some_edges(rng), None)]:
        edges = np.histogram_bin_edges(np.zeros(0, dtype), bins, ends)
        agree("histogram", around(edges, dtype, rng), bins, ends, target=target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("bins", [254, 255, 256, 257])
def test_as_many_bins_as_a_byte_tells_apart(target, bins):
    x = around(np.linspace(-3, 0.7, bins + 1), "f4", np.random.default_rng(bins))
    agree("histogram", x, bins, (-3, 0.7), target=target)


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=3)
@given(seed=SEEDS)
def test_searches_and_grids(target, seed):
    rng = np.random.default_rng(seed)
    edges, ends = some_edges(rng, 20), some_range(rng)
    x = around(edges, "f4", rng)
    for right in (False, True):
        agree("searchsorted", edges, x, "right" if right else "left", target=target)
        agree("digitize", x, edges[::-1], right, target=target)
    y = np.resize(around(np.linspace(*ends, 4), "f4", rng), len(x))
    agree("histogram2d", x, y, [edges, 3], [None, ends], target=target)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("of_edges", TYPES)
def test_a_threshold_is_the_least_value_that_passes_its_edge(dtype, of_edges):
    rng = np.random.default_rng(0)
    sizes = np.ldexp(rng.uniform(-1, 1, 200), rng.integers(-30, 66, 200))
    edges = np.sort(around(np.r_[sizes, 2.0**53, 2.0**63, 65504], of_edges, rng))
    x = around(edges, dtype, rng)
    # NumPy would round int64 beside uint64.
    compared = (edges, x) if "f" in dtype + of_edges else (edges.astype(object), x.astype(object))
    for side in ("left", "right"):
        found = thresholds(edges, x.dtype, side == "left").searchsorted(x, "right")
        np.testing.assert_array_equal(found, np.searchsorted(*compared, side))


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize(
    ("x", "bins", "ends", "counts"),
    [
        ([1e17] * 3, 3, None, [0, 3, 0]),
        ([-1.5e308, -1.0, 1e306, 1.5e308], 2, None, [2, 2]),
        (np.float32([-3e38, 1, 3e38]), 2, None, [1, 2]),
    ],
)
def test_ranges_that_numpy_fails_on(x, bins, ends, counts):
    assert tnp.histogram(x, bins, ends)[0].tolist() == counts


@pytest.mark.usefixtures("_both_ways")
def test_counts_are_those_of_the_returned_edges_even_if_they_drift():
    x = np.arange(2000) * 5e-324
    counts, edges = tnp.histogram(x, 850)
    assert_same_answer(counts, np.histogram(x, edges)[0])


def test_large_integers_are_not_rounded():
    table = np.uint64([BIG, BIG + 1, BIG + 2])
    assert tnp.searchsorted(table, [BIG + 1, -1, BIG + 3], target="scalar").tolist() == [1, 0, 3]
    assert tnp.searchsorted(table, BIG + 1, "right", target="scalar") == 2
    assert tnp.digitize(BIG, [BIG + 1, BIG - 1], target="scalar") == 1
    x = np.arange(BIG - 5, BIG + 2000)
    agree("histogram", x, 2, (BIG + 1, BIG + 1030), target="scalar")


@pytest.mark.parametrize("rule", ["auto", "fd", "sturges", "sqrt", "rice"])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_estimators(rule, dtype):
    x = np.random.default_rng(0).normal(0, 20, 777).astype(dtype)
    for ends in (None, (-3.5, 40), (500, 600), (0, 0)):
        agree("histogram_bin_edges", x, rule, ends, target="scalar")


@pytest.mark.usefixtures("_both_ways")
def test_no_range_holds_an_infinity():
    with pytest.raises(tilehist.Error, match=r"range of \[1.0, inf\] is not finite"):
        tnp.histogram([1, np.inf])
