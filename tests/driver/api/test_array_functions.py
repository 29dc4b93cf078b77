"""`histogram`, `kth_value`, `topk` and `argsort`, on arrays as they come."""

import multiprocessing
import subprocess
import sys
import threading
import tracemalloc
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import tilehist
from tilehist.api.engine import compiler, kernels, repeats
from tilehist.runtime import arrays

from support import reference
from support.cases import DTYPES, special_floats
from support.reference import assert_same_bits

BASE = np.random.default_rng(0).integers(0, 1 << 16, (6, 300), np.uint16)


def counted(x, byte=1, axis=-1):
    return np.apply_along_axis(reference.histogram, axis, x, byte).astype(np.uint32)


class Tensor:
    """Offers an array through DLPack alone."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


VIEWS = {
    "pitched": BASE[1:5, 7:290],
    "strided": BASE[::2, ::3],
    "reversed": BASE[::-1, ::-1],
    "rows reversed": BASE[::-1],
    "transposed": BASE.T[:9],
    "fortran": np.asfortranarray(BASE),
    "big-endian": BASE.astype(">u2"),
    "unaligned and read-only": unaligned(BASE),
    "broadcast": np.broadcast_to(BASE[0], (3, 300)),
    "overlapping rows": np.lib.stride_tricks.sliding_window_view(BASE[0], 290),
    "one column": BASE[:, 1:2],
    "vector": BASE[:, 1],
    "three dimensions": BASE.reshape(2, 3, 300)[:, :2, :77],
    "nothing masked": np.ma.array(BASE),
}


@pytest.mark.parametrize("name", VIEWS)
def test_any_layout_gives_the_clean_result(name):
    x = VIEWS[name]
    clean = np.array(x, np.uint16, order="C")
    order = np.argsort(clean, kind="stable")
    assert_same_bits(tilehist.histogram(x), counted(clean))
    assert_same_bits(tilehist.argsort(x), order)
    values, indices = tilehist.topk(x, 1, largest=False)
    assert_same_bits(indices, order[..., :1].copy())
    assert_same_bits(values, clean.min(-1, keepdims=True))
    np.testing.assert_array_equal(tilehist.kth_value(x, 1), clean.min(-1))


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_any_axis(axis):
    x = BASE.reshape(6, 20, 15)
    np.testing.assert_array_equal(tilehist.histogram(x, axis=axis), counted(x, axis=axis))
    order = np.argsort(x, axis, kind="stable")
    np.testing.assert_array_equal(tilehist.argsort(x, axis=axis), order)
    _, indices = tilehist.topk(x, 3, largest=False, axis=axis)
    np.testing.assert_array_equal(indices, order.take(range(3), axis))
    np.testing.assert_array_equal(
        tilehist.kth_value(x, 4, axis=axis), np.sort(x, axis).take(3, axis)
    )
    lengths = x.take(0, axis) % 6
    totals = tilehist.histogram(x, lengths=lengths, axis=axis).take(255, axis)
    np.testing.assert_array_equal(totals, lengths)


def test_no_axis_flattens():
    assert_same_bits(tilehist.histogram(BASE.T, axis=None), counted(BASE.ravel()))


def test_lists_bytes_tensors_and_mapped_files(tmp_path):
    assert_same_bits(tilehist.histogram(Tensor(BASE)), counted(BASE))
    BASE.tofile(tmp_path / "raw")
    mapped = np.memmap(tmp_path / "raw", np.uint16, "r", shape=BASE.shape)
    assert_same_bits(tilehist.histogram(mapped), counted(BASE))
    assert tilehist.histogram(b"\0\xff")[[0, 254, 255]].tolist() == [1, 1, 2]
    assert tilehist.argsort([3, -1, 2], interpret=True).tolist() == [1, 2, 0]
    assert tilehist.argsort([2**63 + 1, 2**63, 1], interpret=True).tolist() == [2, 1, 0]


@pytest.mark.parametrize("shape", [(0,), (0, 5), (3, 0), (2, 0, 4)])
def test_empty(shape):
    x = np.zeros(shape, np.uint16)
    assert_same_bits(tilehist.histogram(x), np.zeros((*shape[:-1], 256), np.uint32))
    assert tilehist.argsort(x).shape == shape
    assert tilehist.topk(x, 0, largest=False)[1].shape == (*shape[:-1], 0)


def test_prefix_lengths_and_count_types():
    prefix, lengths = BASE[:, 0] >> 8, [300, 0, 1, 77, 256, 299]
    found = tilehist.histogram(BASE, 0, prefix, lengths=lengths, cumulative=False, dtype=np.uint8)
    for row, counts in enumerate(found):
        kept = BASE[row, : lengths[row]]
        assert counts.tolist() == reference.histogram(kept, 0, prefix[row], cumulative=False)
    assert found.dtype == np.uint8


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_selected_values_keep_their_bits(element):
    x = special_floats(DTYPES[element])
    order = reference.stable_order(x)
    values, indices = tilehist.topk(x, len(x), largest=False)
    assert_same_bits(indices, order)
    assert_same_bits(values, x[order])
    assert_same_bits(np.array([tilehist.kth_value(x, k + 1) for k in range(len(x))]), x[order])


class TorchLike(Tensor):
    """As much of a PyTorch tensor as tilehist asks for."""

    def __init__(self, array, dtype="", pointer=1):
        super().__init__(array)
        self.dtype, self.data_ptr, self.numel = dtype, lambda: pointer, lambda: array.size
        self.view = lambda _: Tensor(array.view(np.int16))


def test_a_bfloat16_tensor_without_ml_dtypes(monkeypatch):
    x = np.array([1.5, -2, 3], DTYPES["bf16"]).view(np.uint16)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(int16=None))
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    monkeypatch.setattr(arrays, "dtype_of_element", arrays.dtype_of_element.__wrapped__)
    values, _ = tilehist.topk(TorchLike(x, "torch.bfloat16"), 3, largest=False)
    assert_same_bits(values, np.float32([-2, 1.5, 3]))


def test_numpy_integers_as_options():
    found = tilehist.histogram(BASE[0], np.int8(1), target="sve2", vector_bits=np.int64(256))
    assert_same_bits(found, counted(BASE[0]))


def test_k_at_its_limits():
    x = np.array([4, 7], np.uint16)
    assert [tilehist.topk(x, k)[1].tolist() for k in (0, 2)] == [[], [1, 0]]
    values, indices = tilehist.topk(x, 3, lengths=1)
    assert (values.tolist(), indices.tolist()) == ([4, 0, 0], [0, -1, -1])


def test_an_index_beyond_31_bits():
    x = np.zeros(2**31 + 1, np.uint8)  # Pages that are only read take no memory.
    x[-1] = 1
    assert tilehist.topk(x, 1)[1].tolist() == [2**31]


def test_a_row_beyond_32_bits():
    x = np.zeros(2**32 + 2, np.uint8)
    x[-1] = 1
    counts = tilehist.histogram(x)
    assert (counts.dtype, counts[:2].tolist()) == (np.uint64, [2**32 + 1, 2**32 + 2])
    assert tilehist.topk(x, 200)[1].tolist() == [2**32 + 1, *range(199)]


@pytest.mark.parametrize("layout", ["plain", "strided", "big-endian", "transposed"])
def test_out_receives_the_counts(layout):
    out = {
        "plain": np.ones((6, 256), np.uint32),
        "strided": np.ones((6, 512), np.uint32)[:, ::2],
        "big-endian": np.ones((6, 256), ">u4"),
        "transposed": np.ones((256, 6), np.uint32).T,
    }[layout]
    assert tilehist.histogram(BASE, out=out) is out
    np.testing.assert_array_equal(out, counted(BASE))


def test_a_bad_out_is_refused_untouched():
    shared = np.ones((6, 256), np.uint32)
    read_only = np.broadcast_to(shared, shared.shape)
    for x, out, complaint in [
        (shared, shared, "overlaps x"),
        (shared.view(">u2")[::-1], shared, "overlaps x"),
        (Tensor(shared[:, ::2]), shared, "overlaps x"),
        (BASE, read_only, "read-only"),
        (BASE, shared[:5], r"shape \(5, 256\); expected \(6, 256\)"),
        (BASE, shared.view(np.float32), "counts must be"),
        (BASE, np.ma.array(shared), "plain NumPy array"),
        (BASE, np.lib.stride_tricks.as_strided(shared, strides=(0, 4)), "overlaps itself"),
    ]:
        with pytest.raises(tilehist.Error, match=complaint):
            tilehist.histogram(x, out=out)
    assert (shared == 1).all()


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: tilehist.histogram(np.ma.masked_less(BASE, 900)), "masked elements"),
        (lambda: tilehist.histogram(deque(np.ma.masked_less(BASE, 900))), "masked elements"),
        (lambda: tilehist.histogram(TorchLike(BASE, pointer=0)), "does not hold its own"),
        (lambda: tilehist.histogram(BASE.astype(complex)), "complex128"),
        (lambda: tilehist.histogram([[1, 2], [3]]), "rectangular"),
        (lambda: tilehist.histogram(5), "single number"),
        (lambda: tilehist.histogram(BASE, 2), "bytes 0 to 1, found byte 2"),
        (lambda: tilehist.histogram(BASE, 0.5), "byte must be an integer"),
        (lambda: tilehist.histogram(BASE, 0, 256), "prefix must be from 0 to 255, found 256"),
        (lambda: tilehist.histogram(BASE, 0, [-1] * 6), "found -1"),
        (lambda: tilehist.histogram(BASE, 0, [1, 2]), r"one per row in shape \(6,\)"),
        (lambda: tilehist.histogram(BASE, 0, 1.5), "must hold integers"),
        (lambda: tilehist.histogram(BASE, prefix=3), "top byte"),
        (lambda: tilehist.histogram(BASE, lengths=301), "lengths must be from 0 to 300"),
        (lambda: tilehist.histogram(BASE, dtype=np.int32), "counts must be"),
        (lambda: tilehist.histogram(BASE, axis=2), "axis 2 does not exist"),
        (lambda: tilehist.histogram(BASE, threads=0), "threads must be at least 1"),
        (lambda: tilehist.histogram(BASE, target="gpu"), "unknown target"),
        (lambda: tilehist.histogram(BASE, target=["host"]), "option"),
        (lambda: tilehist.histogram(BASE, cpu="z80"), "unknown CPU"),
        (lambda: tilehist.topk(BASE, 301), "k is 301, but a row has only 300"),
        (lambda: tilehist.topk(BASE, -1), "must not be negative"),
        (lambda: tilehist.topk(BASE, 10**15, lengths=1), "memory"),
        (lambda: tilehist.kth_value(BASE, 0), "counts from 1"),
        (lambda: tilehist.kth_value(BASE, 3, lengths=[9, 9, 2, 9, 9, 9]), "only 2"),
        (lambda: tilehist.argsort(np.broadcast_to(BASE[0], (10**10, 300))), "memory"),
    ],
)
def test_mistakes(call, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        call()


@pytest.mark.parametrize("target", ["scalar", "sve2", "ascend", "linx"])
def test_other_targets(target):
    x, prefix = BASE[:2, 3:80], BASE[:2, 3] >> 8
    assert_same_bits(
        tilehist.histogram(x, 0, prefix, target=target), tilehist.histogram(x, 0, prefix)
    )
    expected = np.sort(np.argsort(x, kind="stable")[:, :5])
    assert_same_bits(tilehist.topk(x, 5, largest=False, sorted=False, target=target)[1], expected)


LARGE = np.random.default_rng(1).integers(0, 1 << 16, 3_200_003, np.uint16)


@pytest.mark.parametrize("rows", [1, 2, 7])
def test_threads_change_nothing(rows):
    x = LARGE[: len(LARGE) // rows * rows].reshape(rows, -1)
    lengths = np.linspace(x.shape[1] // 2, 5, rows).astype(int)
    expected = [np.bincount(row[:n] >> 8, minlength=256) for row, n in zip(x, lengths, strict=True)]
    found = tilehist.histogram(x, lengths=lengths, threads=3)
    np.testing.assert_array_equal(found, np.cumsum(expected, axis=1))
    np.testing.assert_array_equal(tilehist.kth_value(x, 99, threads=3), np.partition(x, 98)[:, 98])


def test_calls_from_many_threads():
    def median(start):
        return tilehist.kth_value(LARGE[start::8], 200_000)

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(median, range(8)))
    assert found == [np.sort(LARGE[start::8])[199_999] for start in range(8)]


def total_in_child(results):
    fresh_kernel = tilehist.histogram(LARGE, threads=2, target="scalar", dtype=np.uint64)
    results.put((int(tilehist.histogram(LARGE, threads=2)[-1]), int(fresh_kernel[-1])))


def test_calls_after_a_fork():
    tilehist.histogram(LARGE, threads=2)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=total_in_child, args=(results,), daemon=True).start()
    assert results.get(timeout=60) == (len(LARGE), len(LARGE))


def test_threads_that_make_the_same_first_call_compile_once(monkeypatch):
    loads, load = [], kernels.code_for
    monkeypatch.setenv("TILEHIST_CACHE_DIR", "")
    monkeypatch.setattr(kernels, "_kernels", {})
    monkeypatch.setattr(kernels, "code_for", lambda *key: loads.append(key) or load(*key))
    together = threading.Barrier(8)

    def first_call(_):
        together.wait(60)
        return tilehist.histogram(BASE, target="scalar")

    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(first_call, range(8)):
            assert_same_bits(found, counted(BASE))
    assert len(loads) == 1


def test_a_new_shape_compiles_nothing(monkeypatch):
    tilehist.histogram(BASE)
    monkeypatch.setattr(kernels, "code_for", None)
    assert_same_bits(tilehist.histogram(BASE[:2, :9]), counted(BASE[:2, :9]))


def test_a_first_selection_is_for_its_own_shape_and_a_second_for_any(monkeypatch, tmp_path):
    monkeypatch.setenv("TILEHIST_CACHE_DIR", str(tmp_path))
    compiled, compile_plan = [], compiler.compile_plan
    monkeypatch.setattr(compiler, "compile_plan", lambda *a: compiled.append(1) or compile_plan(*a))
    for cols, count in [(9, 1), (9, 1), (8, 2), (7, 2), (9, 2)]:
        for known in (kernels._kernels, kernels._first_sizes, repeats.known):
            known.clear()  # As in a new process.
        found = tilehist.kth_value(BASE[:, :cols], 2, target="scalar")
        assert_same_bits(found, np.sort(BASE[:, :cols])[:, 1])
        assert len(compiled) == count


def test_numpys_calls_are_pointed_to_their_module():
    for call in (
        lambda: tilehist.histogram(BASE, 10),
        lambda: tilehist.histogram(BASE, [0, 1, 2]),
        lambda: tilehist.histogram(BASE, "auto"),
        lambda: tilehist.histogram(BASE, 1, (0, 5)),
        lambda: tilehist.histogram(BASE, bins=10),
        lambda: tilehist.histogram(BASE, density=True),
        lambda: tilehist.bincount([1], weights=[0.5]),
        lambda: tilehist.bincount([1], [0.5]),
    ):
        with pytest.raises(tilehist.Error, match=r"tilehist\.numpy"):
            call()


LIMITED = """
import resource, numpy as np, tilehist
x = np.zeros((1 << 22, 1), np.uint8)
tilehist.histogram(x[:2])
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
try:
    tilehist.histogram(x)
except MemoryError as error:
    print(isinstance(error, tilehist.Error), error)
"""


def test_a_result_beyond_the_address_space_is_our_error():
    printed = subprocess.check_output([sys.executable, "-c", LIMITED], text=True)
    assert printed.startswith("True there is not enough memory for this call: Unable to allocate 4")


@pytest.mark.parametrize(
    ("call", "shape", "share"),
    [
        (lambda x: tilehist.histogram(x[:, 5:], threads=1), (3, -1), 0.01),
        (lambda x: tilehist.topk(x, 100, largest=False), (1, -1), 0.25),
        (lambda x: tilehist.kth_value(x, 10**6), (1, -1), 0.25),
        (lambda x: tilehist.kth_value(x, 9, target="scalar", threads=1), (-1, 100), 0.25),
    ],
)
def test_memory_beyond_the_input(call, shape, share):
    x = LARGE[:3_000_000].reshape(shape)
    call(x)
    tracemalloc.start()
    call(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < share * x.nbytes
