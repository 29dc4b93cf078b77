"""The IR after every step means the same, and buffer level serves every target."""

from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.compiler import pipeline
from tilehist.passes.buffers.hist_bufferize import HistBufferizePass
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

from support.engines import needs, prepare, run

EXAMPLES = Path(__file__).parents[3] / "examples"

WASTEFUL = """
!keys = !hist.tile<2x40xui16>
!counts = !hist.tile<2x256xui32>
func.func @twice(%src: !keys) -> !counts {
  %unused = hist.argsort %src : (!keys) -> !hist.tile<2x40xsi64>
  %a = hist.histogram %src byte 1 : (!keys) -> !counts
  %b = hist.histogram %src byte 1 : (!keys) -> !counts
  %sum = hist.add %a, %b : (!counts, !counts) -> !counts
  func.return %sum : !counts
}"""
KEYS = np.random.default_rng(0).integers(0, 1 << 16, (2, 40), np.uint16)
TWICE = [(2 * np.bincount(row >> 8, minlength=256).cumsum()).tolist() for row in KEYS]


def steps_of(text, target):
    steps = {}

    def keep(name, module):
        steps[name] = source.to_text(module)

    pipeline.lower(source.parse(text), find_target(target), Options(), keep)
    return steps


@pytest.mark.parametrize("target", TARGETS)
def test_the_ir_after_each_step_runs(target):
    steps = steps_of(WASTEFUL, target)
    assert {"hist-canonicalize", "hist-cse", "hist-fuse", "hist-bufferize"} < steps.keys()
    for text in set(steps.values()):
        assert run(text, [KEYS], target, interpret=True)[0].tolist() == TWICE
    assert run(steps["hist-bufferize"], [KEYS], "tile")[0].tolist() == TWICE


@pytest.mark.parametrize("returned", ["%sum : !counts", "%a, %b : !counts, !counts"])
def test_dead_and_repeated_ops_cost_no_instruction(returned):
    kinds = returned.partition(" : ")[2]
    text = WASTEFUL.replace("%sum : !counts", returned).replace("-> !counts {", f"-> ({kinds}) {{")
    assert tilehist.compile(text, "linx").emit("asm").count("THISTOGRAM <") == 1


def test_three_ops_on_buffers_fit_on_a_screen():
    text = WASTEFUL.replace("2x40", "?x?").replace("2x256", "?x256")
    text = text.replace(
        "%b = hist.histogram %src byte 1", "%b = hist.histogram %src byte 0 unfiltered"
    )
    printed = steps_of(text, "host")["hist-bufferize"]
    assert printed.count(" into ") == 3
    assert len(printed.splitlines()) < 30


@pytest.mark.parametrize("target", ["scalar", "sve2", "ascend", "linx"])
def test_whole_algorithms_on_buffers_are_expanded_where_they_must_be(target):
    module = source.parse((EXAMPLES / "topk.mlir").read_text().replace("xf32", "xsi8"))
    HistBufferizePass().apply(source.new_context(), module)
    text = source.to_text(module)
    assert "hist.topk" in text
    _, indices = run(text, [np.int8([[1, 5, -2, 5, 3]]), 3], target, interpret=True)
    assert indices.tolist() == [[1, 3, 4]]


def test_an_input_that_only_a_dead_op_refused_is_still_refused():
    text = (Path(__file__).parent / "dead-ops.mlir").read_text()
    with pytest.raises(tilehist.Error, match="k is 4, but a row has only 3 elements"):
        tilehist.compile(text, "scalar")([4, 5, 6], 4)


@pytest.mark.parametrize(
    ("target", "options", "how"),
    [
        ("tile", {}, "tile, interpreted"),
        ("host", {}, "host, native"),
        ("scalar", {}, "scalar, native"),
        pytest.param(
            "sve2",
            {"qemu": True, "vector_bits": 384},
            "sve2, QEMU",
            marks=needs("qemu-aarch64", "aarch64-linux-gnu-gcc"),
        ),
    ],
)
def test_a_loop_over_chunks(target, options, how):
    data = np.random.default_rng(1).integers(0, 256, 10_000, np.uint8)
    function = prepare((EXAMPLES / "count_in_chunks.mlir").read_text(), target, **options)
    _, totals = function.run([data, len(data), np.ones(256, np.uint64)])
    assert function.how == how
    assert totals.tolist() == (np.bincount(data, minlength=256) + 1).tolist()


def test_the_interpreter_catches_a_view_beyond_its_buffer():
    function = prepare((EXAMPLES / "count_in_chunks.mlir").read_text(), "tile")
    with pytest.raises(tilehist.Error, match=r"hist\.histogram: read out of bounds: element 10 "):
        function.run([np.zeros(10, np.uint8), 11, np.zeros(256, np.uint64)])


def test_ascend_takes_no_loop_around_tile_ops():
    with pytest.raises(tilehist.Error, match=r"only in a straight line, not beside scf\.for"):
        tilehist.compile(EXAMPLES / "count_in_chunks.mlir", "ascend")
