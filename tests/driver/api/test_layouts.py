"""The array functions on layouts that are read in place or in panels, and in many pieces."""

import tracemalloc

import numpy as np
import pytest

import tilehist
from tilehist.api.engine import layouts, pieces

from support.reference import assert_same_bits

RNG = np.random.default_rng(0)
DATA = RNG.integers(0, 1 << 16, 144_000, np.uint16)
CUBE = DATA.reshape(4, 200, 180)

LAYOUTS = {
    "columns": (DATA.reshape(360, 400), 0),
    "some columns": (DATA.reshape(360, 400)[7:, 3:-2], 0),
    "a stack of frames": (DATA.reshape(9, 100, 160), 0),
    "channels": (DATA.reshape(-1, 3), 0),
    "channels of several images": (DATA.reshape(2, -1, 4)[..., :3], 1),
    "one channel": (DATA.reshape(200, 240, 3)[..., 2], None),
    "middle axis": (CUBE, 1),
    "middle axis of small matrices": (DATA.reshape(-1, 30, 4), 1),
    "last axis of a Fortran array": (np.asfortranarray(CUBE), -1),
    "backwards": (DATA.reshape(4, -1)[::-1, ::-1], 1),
    "flattened transpose": (CUBE.transpose(2, 0, 1)[::-1], None),
    "flattened crop": (CUBE[1:, 5:-5, 3:], None),
    "flattened broadcast": (np.broadcast_to(DATA[:20_000], (3, 20_000)).T, None),
    "long rows": (DATA.reshape(2, -1), 1),
}


@pytest.fixture(params=["large pieces", "small pieces"])
def any_piece_size(request, monkeypatch):
    if request.param == "small pieces":
        monkeypatch.setattr(pieces, "PIECE_WORK", 20_000)
        monkeypatch.setattr(pieces, "LONG_WORK", 20_000)
        monkeypatch.setattr(pieces, "PANEL_BYTES", 40_000)


@pytest.mark.usefixtures("any_piece_size")
@pytest.mark.parametrize("name", LAYOUTS)
def test_results_are_numpys(name):
    x, axis = LAYOUTS[name]
    clean, along = (x.ravel(), 0) if axis is None else (x, axis)
    order = np.argsort(clean, along, kind="stable")
    np.testing.assert_array_equal(tilehist.argsort(x, axis=axis), order)
    smallest = tilehist.topk(x, 3, largest=False, axis=axis)
    np.testing.assert_array_equal(smallest.indices, order.take(range(3), along))
    k = clean.shape[along] // 2
    expected = np.sort(clean, along).take(k, along)
    np.testing.assert_array_equal(tilehist.kth_value(x, k + 1, axis=axis), expected)

    def counted(digits):
        counts = np.apply_along_axis(np.bincount, along, digits, minlength=257)
        return counts.take(range(256), along).cumsum(along)

    np.testing.assert_array_equal(tilehist.histogram(x, axis=axis), counted(clean >> 8))
    lengths = RNG.integers(0, clean.shape[along] + 1, clean.take([0], along).shape)
    is_kept = (np.ones_like(clean).cumsum(along) <= lengths) & (clean >> 8 == 3)
    found = tilehist.histogram(x, 0, 3, lengths=lengths, axis=axis)
    np.testing.assert_array_equal(found, counted(np.where(is_kept, clean & 255, 256)))


def test_memory_order_does_not_choose_among_zeros():
    x = np.float32([[1, -0.0], [0.0, 2]]).T
    found = [tilehist.kth_value(x, k, axis=None, target="scalar") for k in (1, 2, 3)]
    assert_same_bits(np.array(found), np.float32([0.0, -0.0, 1]))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (2, 0, 3), (1, 1)])
@pytest.mark.parametrize("axis", [0, None])
def test_next_to_nothing(shape, axis):
    x = np.zeros((4, 4, 4), np.uint16)[(*map(slice, shape), 0)[:3]]
    assert tilehist.argsort(x, axis=axis).shape == np.argsort(x, axis=axis).shape
    assert tilehist.histogram(x, axis=axis).take(255, axis or 0).sum() == x.size


def test_boxes_cover_an_array_in_order():
    x = np.arange(2 * 5 * 7).reshape(2, 5, 7)
    for most in (1, 3, 7, 15, 35, 69, 70):
        starts, sizes, indices = zip(*layouts.boxes(x.shape, most), strict=True)
        boxes = [x[index] for index in indices]
        assert [box.size for box in boxes] == list(sizes)
        assert np.concatenate([box.ravel() for box in boxes]).tolist() == list(range(70))
        assert [box.flat[0] for box in boxes] == list(starts)
        assert max(box.size for box in boxes) <= most


@pytest.mark.parametrize(
    "call",
    [
        lambda x: tilehist.histogram(x.reshape(-1, 3), axis=0, threads=1),
        lambda x: tilehist.histogram(x.reshape(-1, 100), axis=0, threads=1),
        lambda x: tilehist.histogram(x.T, axis=None, threads=1),
        lambda x: tilehist.histogram(x[1:, 1:], axis=None, threads=1),
        lambda x: tilehist.median(x.reshape(30, 100, 3000), axis=(0, 2), threads=1),
        lambda x: tilehist.kth_value(x, 1500, axis=0, threads=1),
        lambda x: tilehist.topk(x, 2, largest=False, axis=0, threads=1),
    ],
)
def test_the_input_is_not_copied_whole(call):
    x = np.zeros((3000, 3000), np.uint16)
    call(x)
    tracemalloc.start()
    call(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8
