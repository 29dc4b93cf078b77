"""The k-th value and unsorted top-k, in the interpreter and as compiled C++."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilehist

from support import ascend
from support.cases import column, crowded, special_floats, uniform
from support.engines import by_name, needs
from support.reference import assert_same_bits
from support.selection import SELECTIONS, Selection

OPS = ("kth_value", "topk")


def _long_rows(rng):
    """Rows of several pieces. Their types and directions are those of shared cases."""
    yield Selection("200000-equal", np.full((2, 200_000), 7, np.uint8), 150_001)
    yield Selection("long-ties", rng.integers(-3, 3, (2, 50_000)).astype(np.int32), 20_000)
    distinct = rng.permutation(70_000).astype(np.int32)[None]
    yield Selection("long-distinct", distinct, 3000)
    yield Selection("long-wide", crowded(rng, (1, 20_000), np.int64, 0.05), 9000, largest=False)
    zeros = rng.choice(special_floats(np.float16)[:2], (5, 70_000))
    lengths = column([70_000, 32_768, 32_769, 0, 5], np.uint32)
    yield Selection("long-zeros", zeros, 40_000, lengths=lengths)


ALL_SELECTIONS = [*SELECTIONS, *_long_rows(np.random.default_rng(6))]


def check(selection, op, run=ascend.interpret, cores=1):
    found = run(selection.text(op), selection.inputs(op), cores)
    for result, expected in zip(found, selection.expected(op), strict=True):
        assert_same_bits(result, expected)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("selection", ALL_SELECTIONS, ids=by_name)
def test_selection(selection, op):
    check(selection, op, cores=2)


@needs("g++")
def test_selections_as_cpp(tmp_path):
    compiled = ascend.Compiled([s.text(op) for s in ALL_SELECTIONS for op in OPS], tmp_path)
    for selection in ALL_SELECTIONS:
        for op in OPS:
            print(selection.name, op)
            check(selection, op, compiled.run, cores=1)
            check(selection, op, compiled.run, cores=3)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), like=st.sampled_from(SELECTIONS), op=st.sampled_from(OPS))
def test_random_selection(seed, like, op):
    rng = np.random.default_rng(seed)
    shape, dtype = (3, int(rng.integers(1, 600))), like.src.dtype
    src = crowded(rng, shape, dtype, rng.choice([0.0, 0.05, 0.4, 1.0]))
    if dtype.kind not in "iu":
        src[0] = rng.choice(special_floats(dtype), shape[1])
    src[1] = np.sort(src[1].view(f"u{dtype.itemsize}")).view(dtype)
    lengths = None if like.lengths is None else column(rng.integers(0, 700, 3), np.uint32)
    check(Selection("", src, int(rng.integers(1, shape[1] + 1)), like.largest, lengths), op)


@pytest.mark.parametrize("shape", [(2, 0), (0, 5), (2, 5)])
def test_top_zero_is_empty(shape):
    check(Selection("", np.zeros(shape, np.uint16), 0), "topk")


@pytest.mark.parametrize("cols", [300, 40_000])
def test_static_sizes(cols):
    selection = Selection("", uniform(np.random.default_rng(7), (2, cols), np.float16), 50)
    tiles = f"!hist.tile<2x{cols}xf16>", "!hist.tile<2x50xf16>, !hist.tile<2x50xsi64>"
    text = f"""
    func.func @top50(%src: {tiles[0]}) -> ({tiles[1]}) {{
      %k = arith.constant 50 : index
      %values, %indices = hist.topk %src, %k : ({tiles[0]}, index) -> ({tiles[1]})
      func.return %values, %indices : {tiles[1]}
    }}"""
    found = tilehist.compile(text, "ascend", cores=2)(selection.src)
    for result, expected in zip(found, selection.expected("topk"), strict=True):
        assert_same_bits(result, expected)


@pytest.mark.parametrize(("op", "sorted"), [("topk", True), ("argsort", False)])
def test_sorting_is_refused_by_name(op, sorted):
    with pytest.raises(tilehist.Error, match=rf"ascend cannot lower hist\.{op}.*support it: host"):
        tilehist.compile(SELECTIONS[0].text(op, sorted), "ascend")
