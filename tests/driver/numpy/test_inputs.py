"""Layouts, `axis`, Dask, what goes to NumPy, and mistakes."""

import doctest
import inspect
import tracemalloc
from collections import Counter
from functools import partial
from importlib import import_module

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest

import tilehist
import tilehist.numpy as tnp
from tilehist.api import handover
from tilehist.api.engine.journal import listening

from support.reference import assert_same_answer

RNG = np.random.default_rng(0)
CUBE = RNG.standard_normal((5, 70, 60), np.float32)
WEIGHTS = RNG.standard_normal(CUBE.shape) * 10.0 ** RNG.integers(-8, 9, CUBE.shape)
ON_LOOPS = {"target": "scalar"}  # They compile faster than the host's kernels.
LAYOUTS = {
    "transposed": lambda x: x.transpose(2, 0, 1),
    "strided backwards": lambda x: x[::-2, 3:, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "other byte order": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": lambda x: np.ndarray(x.shape, x.dtype, b"." + x.tobytes(), 1),
    "empty": lambda x: x[:, :0],
    "no dimensions": lambda x: x[1, 2, 3, ...],
}


def agree(name, *arguments, **keywords):
    found = getattr(tnp, name)(*arguments, **keywords, **ON_LOOPS)
    assert_same_answer(found, getattr(np, name)(*arguments, **keywords))


@pytest.mark.parametrize("name", tnp.__all__)
def test_numpys_parameters_come_first_with_its_defaults(name):
    ours, numpys = (inspect.signature(getattr(m, name)).parameters.values() for m in (tnp, np))
    for own, its in zip(ours, numpys, strict=False):
        assert (own.name, own.kind) == (its.name, its.kind)
        assert own.default == its.default or own.name == "descending"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    x, weights = map(LAYOUTS[layout], (CUBE, WEIGHTS))
    agree("histogram", x, 7, (-1, 2))
    agree("histogram", x, 7, (-1, 2), weights=weights.astype(float, order="F"))
    agree("bincount", x.ravel() > 0, weights.ravel(), 3)
    agree("searchsorted", [-1, 0.1, 2], x)
    agree("unique", x, True, True, True)
    agree("argsort", x, None, stable=True)


@pytest.mark.parametrize("axis", [0, 1, -1, (0, 2)])
def test_each_row_has_a_histogram_over_shared_edges(axis):
    axes = np.atleast_1d(axis) % 3
    turned = (
        np.moveaxis(x, axes, range(-len(axes), 0)) for x in (CUBE[:, :9], abs(WEIGHTS[:, :9]))
    )
    x, weights = turned
    batch, ends = x.shape[: 3 - len(axes)], (x.min(), x.max())
    for is_weighted in (False, True):
        rows = [
            np.histogram(x[at], 4, ends, is_weighted, weights[at] if is_weighted else None)[0]
            for at in np.ndindex(batch)
        ]
        expected = np.moveaxis(np.reshape(rows, (*batch, 4)), -1, axes[0])
        more = {"density": True, "weights": abs(WEIGHTS[:, :9])} if is_weighted else {}
        found = tnp.histogram(CUBE[:, :9], 4, axis=axis, **more, **ON_LOOPS)
        assert_same_answer(found, (expected, np.histogram_bin_edges(x, 4)))


def test_rows_on_the_host_and_rows_that_numpy_counts():
    expected = np.apply_along_axis(lambda row: np.histogram(row, [-1, 0, 2])[0], 0, CUBE[0])
    for dtype in (np.float32, np.longdouble):
        assert_same_answer(tnp.histogram(CUBE[0].astype(dtype), [-1, 0, 2], axis=0)[0], expected)


def test_bytes_and_three_dimensions():
    agree("histogram", CUBE.view(np.uint8) | 3, 100, density=True)
    points = CUBE.reshape(-1, 3)
    agree("histogramdd", points, (2, 3, [-1, 0, 0.5]), density=True)
    agree("histogramdd", list(points.T), 3, weights=WEIGHTS.ravel()[::3])


@pytest.mark.parametrize(
    ("call", "passes"),
    [
        (lambda m, x: m.histogram(x, 9, (-1, 1)), 1),
        (lambda m, x: m.histogram(x, [-1, 0, 3], density=True), 1),
        (lambda m, x: m.histogram(x, 9), 2),
        (lambda m, x: m.histogram(x, 9, (-1, 1), weights=x.astype(float)), 1),
        (lambda m, x: m.histogram(x, 9, (-1, 1), weights=x.astype(np.int64)), 1),
        (lambda m, x: m.histogram2d(x, -x, 3, [(0, 1), (-1, 0)]), 1),
        (lambda m, x: m.histogram2d(x, -x, 3), 2),
    ],
)
def test_dask_arrays_take_one_pass_or_two_without_a_range(call, passes):
    reads, x = Counter(), CUBE.ravel()

    def read(block, block_id):
        reads[block_id] += 1
        return block

    class OnLoops:
        histogram = partial(tnp.histogram, **ON_LOOPS)
        histogram2d = partial(tnp.histogram2d, **ON_LOOPS)

    with dask.config.set(scheduler="synchronous"):
        found = call(OnLoops, da.from_array(x, 4000).map_blocks(read, meta=x[:0]))
    assert_same_answer(found, call(np, x))
    assert set(reads.values()) == {passes}


def test_rows_of_a_dask_array():
    chunked = da.from_array(CUBE, ((2, 0, 3), (1, 69), 25))
    for more in ({}, {"weights": WEIGHTS}):
        found, expected = (tnp.histogram(x, 4, axis=1, **more, **ON_LOOPS) for x in (chunked, CUBE))
        assert_same_answer(found, expected)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_histogram_makes_no_copy_of_its_input(is_weighted):
    x = np.ones((4000, 2000), np.float32)[:, ::2]
    call = partial(tnp.histogram, x, 9, (0, 2), weights=x if is_weighted else None, threads=1)
    call(**ON_LOOPS)  # Compile first.
    tracemalloc.start()
    counts, _ = call(**ON_LOOPS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts[4] == x.size
    assert peak < x.nbytes / 2


LEFT_TO_NUMPY = {
    "type object": ("histogram", np.array([1, 2.5, 4], object), 2),
    "type complex128": ("histogram", [1, 2], 2, None, False, [1j, 2]),
    "type <U1": ("unique", ["b", "a", "b"]),
    "type datetime64": ("sort", np.array([3, 1], "M8[D]")),
    "class MaskedArray": ("sort", np.ma.masked_equal([3, 1, 2], 1)),
    "class Series": ("argsort", pd.Series([3, 1, 2])),
    "estimator 'scott'": ("histogram_bin_edges", [1, 2, 7], "scott"),
    "method 'hazen'": ("quantile", [1, 2, 7], 0.3, None, None, False, "hazen"),
    "NaN": ("histogram", [1, np.nan], [0, 2, np.nan]),
    "not sorted": ("searchsorted", [3, 1, 2], 2),
    "subarrays": ("unique", [[1, 2], [1, 2]], False, False, False, 0),
}


@pytest.mark.parametrize("what", LEFT_TO_NUMPY)
def test_the_host_lets_numpy_help_and_others_refuse(what):
    name, *arguments = LEFT_TO_NUMPY[what]
    with listening() as heard:
        found = getattr(tnp, name)(*arguments, threads=1)
    assert_same_answer(found, getattr(np, name)(*arguments))
    assert what in heard.left_to_numpy[0]
    for options in [
        *({"target": t} for t in ("scalar", "sve2", "ascend", "linx")),
        {"interpret": 1},
    ]:
        with pytest.raises(tilehist.Error, match=f"no kernel for .*{what}"):
            getattr(tnp, name)(*arguments, **options)


def test_bins_of_another_class_decide_the_call():
    class WithUnits(np.ndarray):
        def __array_function__(self, function, types, arguments, keywords):
            return function, list(keywords)

    bins = np.arange(3).view(WithUnits)
    assert tnp.histogram([1], bins=bins, axis=None, threads=1) == (np.histogram, ["bins"])


def test_small_calls_are_numpys_only_on_the_host(monkeypatch):
    monkeypatch.setattr(handover, "FOR_SPEED", True)
    for x, options, is_ours in [
        (CUBE[0, 0], {}, False),
        (CUBE[0, 0], ON_LOOPS, True),
        (CUBE, {}, True),
    ]:
        with listening() as heard:
            tnp.histogram(x, 3, (0, 1), **options)
        assert (bool(heard.runs), bool(heard.left_to_numpy)) == (is_ours, not is_ours)


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x, **how: m.histogram(x, 5, (-1, 1), **how),
        lambda m, x, **how: m.histogram(x, 5, **how),
        lambda m, x, **how: m.unique(x, **how),
        lambda m, x, **how: m.sort(x, stable=True, **how),
        lambda m, x, **how: m.percentile(x, 30, **how),
    ],
)
def test_a_repeated_call_owes_nothing_to_the_earlier_ones(call):
    for x in (*CUBE[0, :3], CUBE[0, 3].round()):
        found = call(tnp, x, **ON_LOOPS)
        np.testing.assert_equal(found, call(np, x))
        if type(found) is tuple:
            found[1][:] = 0


@pytest.mark.parametrize("dtype", ["i1", "f4"])
def test_descending_keeps_ties_in_order_and_nans_last(dtype):
    x = np.array([0, -128, 5, 0, 127] + [np.nan] * (dtype == "f4"), dtype)
    order = [4, 2, 0, 3, 1, 5][: len(x)]
    for _ in range(3):
        assert tnp.argsort(x, descending=True, **ON_LOOPS).tolist() == order
        assert_same_answer(tnp.sort(x, descending=True, **ON_LOOPS), x[order])


@pytest.mark.parametrize("way", ["count_from", "count_candidates", "others"])
def test_unique_counts_what_it_need_not_sort(way):
    values = np.arange(-300, 300, dtype=np.int32) * (1 if way == "count_from" else 1_000_003)
    x = RNG.choice(values, 1 << 19)
    if way == "others":
        x[RNG.integers(len(x), size=9)] = range(1, 10)
    with listening() as heard:
        agree("unique", x, return_counts=True)
    assert heard.runs[-1].name == way


@pytest.mark.parametrize(
    ("call", "kind", "complaint"),
    [
        (lambda: tnp.histogram([1], 0), ValueError, "must be positive"),
        (lambda: tnp.histogram([1], 2.5), TypeError, "must be an integer"),
        (lambda: tnp.histogram([1], 2**60), ValueError, "memory"),
        (lambda: tnp.histogram([1], [2, 1]), ValueError, "must increase"),
        (lambda: tnp.histogram([1], 2, (1, 0)), ValueError, "max must be larger"),
        (lambda: tnp.histogram([1], 2, (0, 1), weights=[1, 2]), ValueError, "same shape"),
        (lambda: tnp.histogram([1], 2, (0, 1), axis=1), IndexError, "axis 1 does not exist"),
        (lambda: tnp.histogram([1], 2, (0, 1), threads=0), ValueError, "threads must be"),
        (lambda: tnp.histogram(np.ma.ones(2), axis=0), ValueError, "only plain arrays"),
        (lambda: tnp.histogram_bin_edges([1], [0, 1], bin=3), TypeError, "unexpected keyword"),
        (lambda: tnp.histogram(None), TypeError, "not supported"),
        (lambda: tnp.median(None), TypeError, "NoneType"),
        (lambda: tnp.median([1], out=[]), TypeError, "out must be an array"),
        (lambda: tnp.bincount([0.5] * np.ones(1)), TypeError, "Cannot cast"),
        (lambda: tnp.percentile([1], 101), ValueError, r"\[0, 100\]"),
        (lambda: tnp.sort([1], kind="stable", descending=True), ValueError, "`kind` cannot"),
    ],
)
def test_mistakes_are_ours_and_of_numpys_class(call, kind, complaint):
    with pytest.raises(tilehist.Error, match=complaint) as caught:
        call()
    assert isinstance(caught.value, kind)


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ([10], {}),
        ([[0, 1, 2]], {}),
        (["auto"], {}),
        ([2, (0, 1)], {}),
        ([2, [0.0, 1.0]], {}),
        *(([], {name: 1}) for name in ("bins", "range", "density", "weights")),
    ],
)
def test_the_histogram_of_bytes_points_here(arguments, keywords):
    with pytest.raises(tilehist.Error, match=r"use tilehist\.numpy\.histogram"):
        tilehist.histogram(CUBE[0, 0], *arguments, **keywords)


@pytest.mark.parametrize("name", ["histograms", "joint_histograms", "searches", "sorts", "uniques"])
def test_the_docstrings_examples(name, monkeypatch):
    monkeypatch.setattr(handover, "FOR_SPEED", True)
    failed, attempted = doctest.testmod(import_module(f"tilehist.numpy.{name}"))
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("histogram", [7]), ("histogram_bin_edges", [7]), ("unique", []), ("unique_counts", [])],
)
@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_a_repeated_small_call_reads_its_own_array(name, arguments, dtype):
    for seed in range(4):
        x = np.random.default_rng(seed).integers(-seed, 30 + seed, (10, 12)).astype(dtype)[:, ::2]
        found, expected = (getattr(module, name)(x, *arguments) for module in (tnp, np))
        assert type(found) is type(expected)
        assert_same_answer(found, expected)
