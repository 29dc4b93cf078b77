"""Functions of several ops, whose intermediates live in global memory, against NumPy."""

import numpy as np
import pytest

from tilehist.backends.interpreter.machine import Monitor

from support import ascend, reference
from support.cases import column, crowded, uniform
from support.engines import needs

SRC, COUNTS, BYTES = "!hist.tile<?x?xui16>", "!hist.tile<?x256xui32>", "!hist.tile<?x1xui8>"
PADDED, WORDS, IDX = "!hist.tile<7x300xui8>", "!hist.tile<?x?xui32>", "!hist.tile<2x1xui8>"


def histograms(src, byte, prefixes=None):
    rows = zip(src, prefixes or [None] * len(src), strict=True)
    return np.array([reference.histogram(row, byte, prefix) for row, prefix in rows], np.uint32)


def _programs(rng):
    a, b = uniform(rng, (5, 700), np.uint16), uniform(rng, (5, 33), np.uint16)
    text = f"""
    func.func @merged(%a: {SRC}, %b: {SRC}) -> ({COUNTS}, {COUNTS}) {{
      %0 = hist.histogram %a byte 1 : ({SRC}) -> {COUNTS}
      %1 = hist.histogram %b byte 1 : ({SRC}) -> {COUNTS}
      %2 = hist.add %0, %1 : ({COUNTS}, {COUNTS}) -> {COUNTS}
      %3 = hist.add %2, %2 : ({COUNTS}, {COUNTS}) -> {COUNTS}
      %4 = hist.add %3, %0 : ({COUNTS}, {COUNTS}) -> {COUNTS}
      func.return %2, %4 : {COUNTS}, {COUNTS}
    }}"""
    both = histograms(a, 1) + histograms(b, 1)
    yield "merged", (text, [a, b], [both, 2 * both + histograms(a, 1)])

    wide = "!hist.tile<?x?xui64>"
    text = f"""
    func.func @wide(%a: {wide}, %b: {wide}) -> ({wide}, {wide}) {{
      %0 = hist.add %a, %b : ({wide}, {wide}) -> {wide}
      func.return %0, %a : {wide}, {wide}
    }}"""
    x, y = uniform(rng, (2, 9001), np.uint64), uniform(rng, (2, 9001), np.uint64)
    yield "wide", (text, [x, y], [x + y, x])

    text = f"""
    func.func @padded(%a: {SRC}) -> {PADDED} {{
      %0 = hist.histogram %a byte 1 pad max : ({SRC}) -> {PADDED}
      %1 = hist.add %0, %0 : ({PADDED}, {PADDED}) -> {PADDED}
      func.return %1 : {PADDED}
    }}"""
    padded = np.full((7, 300), 255, np.uint8)
    padded[:5, :256] = histograms(b, 1)
    yield "padded", (text, [b], [padded + padded])

    text = f"""
    func.func @own_filter(%a: {SRC}, %half: {BYTES}) -> {COUNTS} {{
      %idx = hist.add %half, %half : ({BYTES}, {BYTES}) -> {BYTES}
      %0 = hist.histogram %a, %idx byte 0 : ({SRC}, {BYTES}) -> {COUNTS}
      func.return %0 : {COUNTS}
    }}"""
    low = a & 0x0EFF
    yield "own-filter", (text, [low, column(range(5))], [histograms(low, 0, [0, 2, 4, 6, 8])])

    text = f"""
    func.func @shared_filter(%a: {WORDS}, %given: {IDX}) -> {COUNTS} {{
      %idx = hist.add %given, %given : ({IDX}, {IDX}) -> {IDX}
      %0 = hist.histogram %a, %idx byte 1 : ({WORDS}, {IDX}) -> {COUNTS}
      func.return %0 : {COUNTS}
    }}"""
    words = crowded(rng, (4, 300), np.uint32) & 0x0202FFFF | 0x04080000
    prefix = int(words[0, 0]) >> 16
    expected = histograms(words, 1, [prefix] * 4)
    yield "shared-filter", (text, [words, column(divmod(prefix // 2, 256))], [expected])

    floats, kth = "!hist.tile<3x40xf16>", "!hist.tile<3x1xf16>"
    text = f"""
    func.func @kth_of_a_copy(%a: {floats}, %k: index) -> {kth} {{
      %0 = hist.copy %a : ({floats}) -> {floats}
      %1 = hist.kth_value %0, %k : ({floats}, index) -> {kth}
      func.return %1 : {kth}
    }}"""
    zeros = rng.choice(np.array([0.0, -0.0], np.float16), (3, 40))
    yield "kth-of-a-copy", (text, [zeros, 9], [zeros[:, 8:9]])


PROGRAMS = dict(_programs(np.random.default_rng(8)))


def check(runner, text, inputs, expected):
    for cores in (1, 3):
        for found, wanted in zip(runner(text, inputs, cores), expected, strict=True):
            reference.assert_same_bits(found, wanted)


@pytest.mark.parametrize("name", PROGRAMS)
def test_function(name):
    check(ascend.interpret, *PROGRAMS[name])


@needs("g++")
def test_functions_as_cpp(tmp_path):
    compiled = ascend.Compiled([text for text, _, _ in PROGRAMS.values()], tmp_path)
    for program in PROGRAMS.values():
        check(compiled.run, *program)


@pytest.mark.parametrize(
    ("name", "split_rows", "working"),
    [("own-filter", False, 3), ("shared-filter", False, 2), ("shared-filter", True, 2)],
)
def test_rows_are_shared_even_if_all_need_one_computed_value(name, split_rows, working):
    (text, inputs, expected), monitors = PROGRAMS[name], [Monitor() for _ in range(3)]
    reference.assert_same_bits(*ascend.interpret(text, inputs, 3, split_rows, monitors), *expected)
    assert sum(monitor.profile["ascend.histograms"] > 0 for monitor in monitors) == working
