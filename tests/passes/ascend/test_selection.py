"""The k-th value, top-k and sorting, in the interpreter and as compiled C++."""

from collections import Counter

import numpy as np
import pytest

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects.ascend import ASCEND
from tilehist.dialects.ascend.base import RegisterOp

from support import ascend
from support.cases import column, crowded, special_floats
from support.engines import needs, run
from support.reference import assert_same_bits
from support.selection import SELECTIONS, Selection

SHARED = {selection.name: selection for selection in SELECTIONS}
REGISTER_OPS = {op.name for op in ASCEND.operations if issubclass(op, RegisterOp)}


def _runs(rng):
    """A selection, its op, whether it is sorted, and whether rows are split. Most share kernels."""
    for selection in SELECTIONS:
        yield selection, "topk", False, False
    for name in ("negative-nan", "zeros-keep-their-sign-False", "short-rows", "ties", "all-equal"):
        yield SHARED[name], "kth_value", False, False
    yield SHARED["short-rows"], "topk", True, False
    yield SHARED["negative-nan"], "argsort", False, False

    equal = Selection("70000-equal", np.full((2, 70_000), 7, np.uint8), 50_001)
    ties = Selection("long-ties", rng.integers(-3, 3, (2, 34_000)).astype(np.int32), 20_000)
    lengths = column([66_000, 32_769, 0, 5], np.uint32)
    zeros = rng.choice(special_floats(np.float16)[:2], (4, 66_000))
    for selection in (equal, ties, Selection("long-zeros", zeros, 33_000, lengths=lengths)):
        yield selection, "topk", False, False
        yield selection, "kth_value", False, False

    # Longer than the pieces of a sort, which for 16-bit keys hold 8,192.
    specials = rng.choice(special_floats(np.float16), (2, 8300))
    lengths = column([8300, 77], np.uint32)
    yield Selection("long-sort", specials, 8250, lengths=lengths), "topk", True, False
    yield Selection("long-sort", crowded(rng, (1, 8300), np.int16), 0), "argsort", False, False

    for k in (1, 3500, 6200):
        odd = Selection(f"odd-{k}", rng.choice(special_floats(np.float32), (1, 6200)), k)
        yield odd, "topk", False, True
    lengths = column([6200, 300], np.uint32)
    for k in (1, 3100):
        odd = rng.choice(special_floats(np.float16), (2, 6200))
        yield Selection(f"two-teams-{k}", odd, k, False, lengths), "kth_value", False, True


RUNS = list(_runs(np.random.default_rng(6)))


def check(selection, op, sorted=False, split_rows=False, runner=ascend.interpret, cores=1):
    found = runner(selection.text(op, sorted), selection.inputs(op), cores, split_rows)
    for result, expected in zip(found, selection.expected(op, sorted), strict=True):
        assert_same_bits(result, expected)


@pytest.mark.parametrize("how", RUNS, ids=lambda how: f"{how[0].name}-{how[1]}{'-sorted' * how[2]}")
def test_selection(how):
    check(*how, cores=5 if how[3] else 3)


@needs("g++")
def test_selections_as_cpp(tmp_path):
    whole, split = ([s.text(*op) for s, *op, splits in RUNS if splits == n] for n in (0, 1))
    compiled = ascend.Compiled(whole, tmp_path, split=split)
    for how in RUNS:
        print(how[0].name, how[1:])
        for cores in (1, 3):
            check(*how, compiled.run, cores)
    row = np.tile(special_floats(np.float32), 2)[None]
    for k in range(1, row.size + 1):
        for op, largest in (("topk", True), ("topk", False), ("kth_value", False)):
            check(Selection("", row, k, largest), op, runner=compiled.run)


@pytest.mark.parametrize("shape", [(2, 0), (0, 5), (2, 5)])
def test_top_zero_is_empty(shape):
    check(Selection("", np.zeros(shape, np.uint16), 0), "topk")


def test_rows_too_long_for_32_bit_totals():
    """Such rows cannot be held here, so the lowered kernel is told that 100 columns are many."""
    selection = normal(np.float32, 17_000)
    text = source.to_text(ascend.lowered(selection.text("topk")))
    edited = text.replace("arith.constant 4294967296 :", "arith.constant 100 :")
    assert edited != text
    found = run(edited, selection.inputs("topk"), "ascend")
    assert_same_bits(found[1], selection.expected("topk")[1])


def profile(selection, op="topk"):
    monitor = Monitor()
    ascend.interpret(selection.text(op), selection.inputs(op), monitors=[monitor])
    return monitor.profile


def instructions(counts):
    return sum(counts[name] for name in REGISTER_OPS)


def normal(dtype, cols=32_768):
    return Selection(
        "", np.random.default_rng(0).standard_normal((1, cols)).astype(dtype), cols // 64
    )


def test_instructions_per_256_elements():
    assert instructions(profile(normal(np.float32))) <= 58 * 128
    halves = normal(np.float16)
    with_lengths = Selection("", halves.src, halves.k, lengths=column([32_768], np.uint32))
    assert instructions(profile(with_lengths)) <= 35 * 128


def test_a_row_of_two_pieces_is_copied_once():
    assert profile(normal(np.float32))["ascend.copy_in"] == 2


def test_a_row_no_longer_than_k_is_not_searched():
    assert profile(Selection("", np.ones((2, 300), np.float32), 300))["ascend.histograms"] == 0


def test_a_split_row_is_shared_out_and_read_once(monkeypatch):
    selection, reads, load_many = normal(np.float32, 8 * 4096), Counter(), Memory.load_many

    def counting(memory, start, count):
        reads[memory.name] += count
        return load_many(memory, start, count)

    alone, monitors = instructions(profile(selection)), [Monitor() for _ in range(8)]
    monkeypatch.setattr(Memory, "load_many", counting)
    found = ascend.interpret(selection.text("topk"), selection.inputs("topk"), 8, True, monitors)
    assert_same_bits(found[1], selection.expected("topk")[1])
    assert reads["%src"] == selection.src.size
    assert max(instructions(monitor.profile) for monitor in monitors) <= alone / 5
