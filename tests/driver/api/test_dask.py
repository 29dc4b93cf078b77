"""The array functions on Dask arrays give what they give in memory, a chunk at a time."""

import os
import signal
import tracemalloc
from collections import Counter
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import tilehist
from tilehist.api.dask import search as dask_search

from support.reference import assert_same_bits

RNG = np.random.default_rng(0)
Q = [0, 0.01, 0.5, 0.75, 0.999]
UNEVEN = ((2, 0, 3), (1, 150, 0, 49), (4, 3))
ON_LOOPS = {"target": "scalar"}  # They compile twenty times as fast as the host's kernels.

FLOATS = RNG.integers(-9, 30, (5, 200, 7)).astype(np.float32) / 4
FLOATS[RNG.random(FLOATS.shape) < 0.2] = -0.0
FLOATS.view(np.uint32)[:2, ::9] = RNG.choice([0x7FC00001, 0xFFC00002, 0x7FC00003], (2, 23, 7))
FLOATS[4, 3] = np.inf


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"), np.errstate(invalid="ignore"):
        yield


def same(function, x, chunks, *arguments, **keywords):
    expected = function(x, *arguments, **keywords)
    found = function(da.from_array(x, chunks), *arguments, **keywords)
    assert type(found) is type(expected)
    for pair in (
        zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]
    ):
        if "quantile" in function.__name__ or "median" in function.__name__:
            np.testing.assert_array_equal(*pair, strict=True)  # Either zero will do, as in NumPy.
        else:
            assert_same_bits(*map(np.array, pair))


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_each_function_along_any_axis(axis):
    check = partial(same, x=FLOATS, chunks=UNEVEN, axis=axis, **ON_LOOPS)
    n = FLOATS.size if axis is None else FLOATS.shape[axis]
    check(tilehist.histogram)
    check(tilehist.bincount, x=FLOATS.view(np.uint32) >> 22, minlength=7)
    check(tilehist.topk, k=min(n, 160))
    check(tilehist.kth_value, k=[n, 1, n // 3, n // 2], largest=axis == 1)
    check(tilehist.quantile, q=Q)
    check(tilehist.nanmedian, keepdims=True)


def test_lengths_prefixes_and_out():
    check = partial(same, x=FLOATS, chunks=UNEVEN, axis=1, **ON_LOOPS)
    lengths = RNG.integers(2, 201, (5, 7))
    check(tilehist.histogram, byte=2, prefix=RNG.integers(191, 193, (5, 7)), lengths=lengths)
    check(tilehist.topk, k=250, largest=False, sorted=False, lengths=lengths)
    check(tilehist.kth_value, k=2, largest=True, lengths=lengths, keepdims=True)
    check(tilehist.topk, k=3, axis=None, lengths=1500)
    out = np.ones((5, 7, 256), ">u2").transpose(0, 2, 1)
    assert tilehist.histogram(da.from_array(FLOATS, UNEVEN), axis=1, out=out, **ON_LOOPS) is out
    np.testing.assert_array_equal(out, tilehist.histogram(FLOATS, axis=1, **ON_LOOPS))


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i8", "f8"])
def test_other_types_with_narrow_digits(dtype, monkeypatch):
    monkeypatch.setattr(dask_search, "_SMALL_TABLE", 1)
    x = (RNG.standard_normal((2, 3, 900)) * 40).astype(int).astype(dtype)
    x[0, :, 200:] = 5
    same(tilehist.quantile, x, (1, 2, 500), Q, (1, 2), **ON_LOOPS)


def test_whole_rows_nothing_and_unknown_sizes():
    same(tilehist.nanquantile, FLOATS[2:], (2, -1, 4), Q, 1, **ON_LOOPS)
    same(tilehist.quantile, FLOATS[:0], (1, 50, 4), Q, 1, **ON_LOOPS)
    same(tilehist.topk, FLOATS[:, :0], 3, 0, axis=1, **ON_LOOPS)
    same(tilehist.median, FLOATS[3, 0], 3, (), **ON_LOOPS)
    zeros = np.zeros((2, 3, 40), np.float32) * FLOATS[3, :40, 0]
    same(tilehist.kth_value, zeros, ((2, 0), (1, 2, 0), (32, 8)), [9, 200], axis=None, **ON_LOOPS)
    x = da.from_array(FLOATS[3].ravel(), 500)
    positive = x[x > 0]
    assert tilehist.median(positive, **ON_LOOPS) == np.median(FLOATS[3][FLOATS[3] > 0])
    assert np.isnan(positive.size)


def generated(make, count, size):
    """An array whose chunk number n is `make(n)`."""
    chunks, meta = ((size,) * count,), np.empty(0, np.float32)
    return da.map_blocks(lambda block_id: make(block_id[0]), chunks=chunks, meta=meta, dtype="f4")


NORMAL = RNG.standard_normal(1 << 19, np.float32)


@pytest.mark.parametrize("spread", [0, 1e-4, 1])
def test_two_or_three_passes_and_a_few_chunks_of_memory(spread):
    reads = Counter()

    def read(number):
        reads[number] += 1
        return (NORMAL + number / 100) * np.float32(spread) + np.float32(3)

    x = generated(read, 24, len(NORMAL))
    expected = tilehist.quantile(np.concatenate([read(number) for number in range(24)]), Q)
    tilehist.quantile(x[: 2 * len(NORMAL)], Q)  # Compile first.
    reads.clear()
    tracemalloc.start()
    found = tilehist.quantile(x, Q)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same_bits(found, expected)
    assert set(reads.values()) <= {2, 3}
    assert peak < 6 * NORMAL.nbytes


def test_chunks_that_break_their_promises():
    calls = iter(range(99))
    changing = generated(lambda _: NORMAL[:5000] + next(calls), 2, 5000)
    for x, complaint in [
        (changing, "other values when it was computed again"),
        (generated(lambda _: np.zeros(5), 2, 5), "holds float64 in shape"),
        (generated(lambda _: NORMAL[:4], 2, 5), r"declares float32 in shape \(5,\)"),
        (da.ma.masked_less(da.from_array(NORMAL[:9], 5), 0), "masked elements"),
        (da.ones(4, dtype=complex), "complex128"),
    ]:
        with pytest.raises(tilehist.Error, match=complaint):
            tilehist.median(x, **ON_LOOPS)


def test_a_cluster_that_loses_a_worker(tmp_path):
    sizes, x = (30_000, 0, 1, 50_000, 19_999), NORMAL[:100_000]

    def die_in_the_second_pass(block, block_id):
        if block_id == (3,):
            with open(tmp_path / "reads", "a") as reads:
                reads.write(".")
            if (tmp_path / "reads").read_text() == "..":
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    chunked = da.from_array(x, (sizes,))
    fatal = chunked.map_blocks(die_in_the_second_pass, meta=x[:0])
    expected = tilehist.quantile(x, Q, **ON_LOOPS), tilehist.topk(x, 9, **ON_LOOPS)
    where = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    where["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **where) as cluster,
        Client(cluster),
    ):
        assert_same_bits(tilehist.quantile(fatal, Q, **ON_LOOPS), expected[0])
        assert_same_bits(tilehist.topk(chunked, 9, **ON_LOOPS).indices, expected[1].indices)
    assert (tmp_path / "reads").read_text() == "..."
