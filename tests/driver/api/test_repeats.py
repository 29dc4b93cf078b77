"""A call that is like earlier ones skips the planning, and must come out the same."""

import weakref
from functools import partial

import numpy as np
import pytest

import tilehist
from tilehist.api.engine import pieces

from support.reference import assert_same_bits

CALLS = {
    "histogram": tilehist.histogram,
    "prefix": partial(tilehist.histogram, byte=0, prefix=1, dtype=np.dtype("u8")),
    "flat histogram": partial(tilehist.histogram, axis=None),
    "topk": partial(tilehist.topk, k=3),
    "kth_value": partial(tilehist.kth_value, k=2),
    "flat kth_value": partial(tilehist.kth_value, k=2, axis=None, keepdims=True),
    "argsort": tilehist.argsort,
}


def numbers(seed, *shape):
    return np.random.default_rng(seed).integers(600, size=shape, dtype=np.uint16)


def make_known(call, x):
    return [call(x) for _ in range(3)][-1]


def assert_as_if_new(call, x):
    """Only plain arrays are ever known."""
    found, expected = call(x), call(x.view(np.recarray))
    assert type(found) is type(expected)
    for ours, theirs in zip(
        *(r if isinstance(r, tuple) else [r] for r in (found, expected)), strict=True
    ):
        assert ours.shape == theirs.shape
        assert_same_bits(np.atleast_1d(ours), np.atleast_1d(theirs))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("shape", [(40,), (2, 3, 40)])
def test_a_known_call_is_not_planned_and_gives_new_results(name, shape, monkeypatch):
    call, other = CALLS[name], numbers(1, *shape)
    earlier = make_known(call, numbers(0, *shape))
    kept = np.array(earlier)
    assert_as_if_new(call, other)
    assert_same_bits(np.array(earlier), kept)
    monkeypatch.setattr("tilehist.api.dispatch.MemoryRows", None)
    call(other)


@pytest.mark.parametrize("name", CALLS)
def test_arrays_of_one_shape_that_lie_differently(name):
    x = numbers(2, 8, 8)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    strided = numbers(3, 8, 16)
    backwards = x[::-1], x[:, ::-1], strided[:, 9:1:-1]
    for view in (x, x.T, *backwards, strided[:, ::2], strided[:, :8], x.astype(">u2"), unaligned):
        make_known(CALLS[name], view)
        assert_as_if_new(CALLS[name], view)


@pytest.mark.parametrize("shape", [(0, 40), (3, 0)])
def test_no_elements(shape):
    for call in (tilehist.histogram, tilehist.argsort, partial(tilehist.topk, k=0)):
        make_known(call, numbers(0, *shape))
        assert_as_if_new(call, numbers(0, *shape))


def test_another_axis_and_bytes_that_mean_true():
    make_known(partial(tilehist.argsort, axis=0), x := numbers(4, 8, 8))
    assert_as_if_new(partial(tilehist.argsort, axis=0), x)
    make_known(tilehist.histogram, np.uint8([1, 0, 1]).view(bool))
    assert tilehist.histogram(np.uint8([255, 0, 1]).view(bool))[:2].tolist() == [1, 3]


def test_out_and_lengths_are_heeded_after_calls_without_them():
    x, out = numbers(9, 2, 30), np.zeros((2, 256), np.uint32)
    expected = make_known(tilehist.histogram, x)
    assert tilehist.histogram(x, out=out) is out
    assert_same_bits(out, expected)
    for name in ("histogram", "topk", "kth_value"):
        make_known(CALLS[name], x)
        assert_same_bits(np.array(CALLS[name](x, lengths=4)), np.array(CALLS[name](x[:, :4])))


def test_an_equal_argument_of_a_wrong_type_is_still_refused():
    make_known(lambda x: tilehist.topk(x, 2, axis=-1), x := numbers(5, 9))
    for k, axis in [(2.0, -1), (2, -1.0), ([2], -1)]:
        with pytest.raises(tilehist.Error, match="must be an integer"):
            tilehist.topk(x, k, axis=axis)


def test_an_argument_that_changes_in_place():
    class Count:
        value = 2

        def __index__(self):
            return self.value

    k, x = Count(), numbers(6, 9)
    make_known(lambda x: tilehist.topk(x, k), x)
    k.value = 4
    assert tilehist.topk(x, k).values.shape == (4,)


def test_work_for_several_threads_or_pieces_is_planned_each_time(monkeypatch):
    shares, x = [], numbers(8, 4, 1 << 19)
    monkeypatch.setattr(pieces, "run_shares", lambda *given: shares.append(given))
    make_known(partial(tilehist.topk, k=1, threads=2), x)
    monkeypatch.setattr(pieces, "PIECE_WORK", 1 << 20)
    monkeypatch.setattr(pieces, "LONG_WORK", 1 << 20)
    make_known(partial(tilehist.topk, k=1, threads=1), x)
    assert len(shares) == 6


def test_no_array_is_kept():
    x = numbers(7, 9)
    references = [weakref.ref(x), weakref.ref(make_known(tilehist.argsort, x))]
    del x
    assert [reference() for reference in references] == [None, None]
