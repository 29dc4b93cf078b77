"""How cores share a function: its launches, their balance, and the warnings where they cannot."""

import re
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import cli
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.ascend import launches

from support import ascend, reference
from support.cases import column, uniform
from support.engines import needs, run

ROOT = Path(__file__).parents[3]
BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/ascend.py"))
WHOLE_PROGRAMS = BENCHMARK["whole_programs"]()


def check(found, expected):
    for each, wanted in zip(found, expected, strict=True):
        reference.assert_same_bits(each, wanted)


def routed(logits):
    experts = np.argsort(-logits, axis=1, kind="stable")[:, :8]
    counts = np.bincount(experts.ravel(), minlength=256)[None]
    return [np.take_along_axis(logits, experts, 1), experts, counts, counts.cumsum(1) - counts]


@pytest.mark.parametrize("name", WHOLE_PROGRAMS)
def test_the_busiest_of_8_cores_does_little_more_than_the_mean(name):
    (text, inputs), monitors = WHOLE_PROGRAMS[name], [Monitor() for _ in range(8)]
    found = ascend.interpret(text, inputs, monitors=monitors)
    check(found, routed(*inputs) if "Routing" in name else run(text, inputs, "tile"))
    for _, growth, busiest in BENCHMARK["balance"](name, [each.profile for each in monitors]):
        assert growth <= 1.1
        assert busiest <= 1.25
    assert "SyncAll" not in ascend.emitted(text)
    assert ascend.TARGET.warnings(ascend.lowered(text)) == []


def _programs(rng):
    """Each with its inputs, NumPy's results, and its launches."""
    rows, row, one = "!hist.tile<?x?xsi16>", "!hist.tile<1x?xsi16>", "!hist.tile<1x1xsi16>"
    bins, wide = "!hist.tile<1x300xsi32>", "!hist.tile<1x?xsi64>"
    difference = """(%a: i16, %b: i16) {
        %difference = arith.subi %a, %b : i16
        hist.yield %difference : i16
      }"""
    flatten = f"""
      %rows = hist.dim %x axis 0 : {rows}
      %cols = hist.dim %x axis 1 : {rows}
      %n = arith.muli %rows, %cols : index
      %flat = hist.reshape %x cols %n : ({rows}, index) -> {row}"""
    x = rng.integers(-40, 300, (3, 2300)).astype(np.int16)
    above = x - x.min()

    text = f"""
    func.func @one_row(%x: {rows}, %length: !hist.tile<1x1xui16>) -> ({bins}, {rows}) {{ {flatten}
      %least = hist.reduce %flat by min axis 1 : ({row}) -> {one}
      %above = hist.map %flat, %least : ({row}, {one}) -> {row} {difference}
      %counts = hist.bincount %above lengths %length : ({row}, !hist.tile<1x1xui16>) -> {bins}
      %rest = arith.remui %n, %cols : index
      %as_many = arith.addi %rows, %rest : index
      %again = hist.reshape %above rows %as_many cols %cols : ({row}, index, index) -> {rows}
      func.return %counts, %again : {bins}, {rows}
    }}"""
    counts = np.bincount(above.ravel()[:3000], minlength=400)[None, :300].astype(np.int32)
    yield "one-row", (text, [x, column([3000], np.uint16)], [counts, above], 4)

    text = f"""
    func.func @down(%x: {rows}) -> {wide} {{
      %running = hist.scan %x : ({rows}) -> {rows}
      %sums = hist.reduce %running by add axis 0 : ({rows}) -> {wide}
      func.return %sums : {wide}
    }}"""
    for shape in ((17, 10_000), (43, 5), (0, 5)):
        y = uniform(rng, shape, np.int16)
        yield f"down-{shape[0]}", (text, [y], [y.cumsum(1, np.int16).sum(0, np.int64)[None]], 3)

    fixed, vector, upright = (f"!hist.tile<{shape}xsi16>" for shape in ("3x2300", "1x3", "3x1"))
    text = f"""
    func.func @turned(%x: {fixed}, %v: {vector}, %c: {one}) -> {fixed} {{
      %sums = hist.scan %v : ({vector}) -> {vector}
      %column = hist.reshape %sums : ({vector}) -> {upright}
      %lower = hist.map %column, %c : ({upright}, {one}) -> {upright} {difference}
      %less = hist.map %x, %lower : ({fixed}, {upright}) -> {fixed} {difference}
      func.return %less : {fixed}
    }}"""
    v = np.int16([[5, 7, 9]])
    yield "turned", (text, [x, v, v[:, :1]], [x - np.int16([[0], [7], [16]])], 2)

    # The slice reads other cores' rows, whose place in the scratch is then lent again.
    lower = "!hist.tile<2x2300xsi16>"
    text = f"""
    func.func @lent_again(%x: {fixed}) -> ({lower}, {fixed}) {{
      %one = arith.constant 1 : index
      %before = hist.scan %x exclusive : ({fixed}) -> {fixed}
      %lower = hist.slice %before row %one : ({fixed}, index) -> {lower}
      %sums = hist.scan %x : ({fixed}) -> {fixed}
      %more = hist.scan %sums : ({fixed}) -> {fixed}
      func.return %lower, %more : {lower}, {fixed}
    }}"""
    more = x.cumsum(1, np.int16).cumsum(1, np.int16)
    yield "lent-again", (text, [x], [(x.cumsum(1, np.int16) - x)[1:], more], 3)


PROGRAMS = dict(_programs(np.random.default_rng(26)))


@pytest.mark.parametrize("name", PROGRAMS)
def test_launches(name):
    text, inputs, expected, count = PROGRAMS[name]
    check(ascend.interpret(text, inputs, 5), expected)
    assert ascend.emitted(text).count("<<<") == count
    assert f"Launches {count} kernels" in ascend.emitted(text, kind="header")
    assert ascend.TARGET.warnings(ascend.lowered(text)) == []


def test_cores_share_one_long_row():
    (text, inputs, expected, _), monitors = PROGRAMS["one-row"], [Monitor() for _ in range(3)]
    check(ascend.interpret(text, inputs, monitors=monitors), expected)
    assert all(monitor.profile["ascend.reduce"] == 1 for monitor in monitors)
    check(ascend.interpret(text, inputs, 3, split_rows=True), expected)


@needs("g++")
def test_launches_as_cpp(tmp_path):
    routing, logits = BENCHMARK["routing"]("?", flattens=True), np.random.default_rng(1)
    logits = logits.standard_normal((600, 256), np.float32)
    programs = [*PROGRAMS.values(), (routing, [logits], routed(logits), 3)]
    compiled = ascend.Compiled([text for text, *_ in programs], tmp_path)
    for text, inputs, expected, _ in programs:
        for cores in (1, 2, 70):
            check(compiled.run(text, inputs, cores), expected)


@pytest.mark.parametrize(
    ("name", "clash"),
    [
        ("turned", "core 1 reads element 1 of %scratch"),
        ("lent-again", "%scratch, which was never written"),
    ],
)
def test_cores_that_meet_within_a_launch_are_caught(monkeypatch, name, clash):
    monkeypatch.setattr(launches._Planner, "_earliest_launch", lambda self, stage: 0)
    text, inputs, *_ = PROGRAMS[name]
    with pytest.raises(tilehist.Error, match=clash):
        run(text, inputs, "ascend", cores=3)


ROUTE = ROOT / "examples/programs/route_tokens.mlir"
SORT = "route_tokens.mlir:10:3: warning: hist.argsort runs on one core, since its result is one row"


def test_a_large_stage_on_one_core_is_warned_of(capsys):
    with pytest.warns(UserWarning, match=SORT) as caught:
        program = tilehist.compile(ROUTE, "ascend")
    assert len(caught) == 1
    assert " * route_tokens.mlir:10: hist.argsort runs on one core" in program.emit("header")
    with warnings.catch_warnings(action="error"):
        tilehist.compile(ROUTE, "scalar", interpret=True)
    assert cli.main(["run", str(ROUTE), "3,1,3", "--target", "ascend"]) == 0
    assert SORT in capsys.readouterr().err


def test_a_function_without_scratch_gets_none_and_says_what_would_share_it():
    row, counts = "!hist.tile<1x?xui8>", "!hist.tile<1x256xui32>"
    text = f"""func.func @f(%x: {row}) -> {counts} {{
      %counts = hist.histogram %x byte 0 : ({row}) -> {counts}
      func.return %counts : {counts}
    }}"""
    (warning,) = ascend.TARGET.warnings(ascend.lowered(text))
    assert "--split-rows" in warning
    header = ascend.emitted(text, kind="header")
    assert re.search(r"cores +1; the function runs on one core", header)
    assert re.search(r"scratch +unused", header)
    assert ascend.TARGET.warnings(ascend.lowered(text, split_rows=True)) == []
    (warning,) = ascend.TARGET.warnings(ascend.lowered(text.replace("?", "9")))
    assert "@f runs on one core" in warning


def test_values_that_nothing_reads_need_no_scratch():
    scores, columns = "!hist.tile<?x?xf32>", "!hist.tile<?x2048xsi32>"
    text = f"""func.func @f(%x: {scores}) -> {columns} {{
      %k = arith.constant 2048 : index
      %best, %columns = hist.topk %x, %k : ({scores}, index) -> (!hist.tile<?x2048xf32>, {columns})
      func.return %columns : {columns}
    }}"""
    signature = signature_of(entry_points(ascend.lowered(text))["f"])
    assert signature.scratch_bytes({"x.rows": 100, "x.cols": 5000}) == 0
    x = np.random.default_rng(2).standard_normal((2, 2100), np.float32)
    expected = np.sort(np.argsort(-x, axis=1)[:, :2048]).astype(np.int32)
    check(ascend.interpret(text, [x], 2), [expected])
    # Only indices of 64 bits let a row have 2^32 columns.
    assert "is_huge" not in ascend.emitted(text)
    assert "is_huge" in ascend.emitted(text.replace("si32", "si64"))


def test_twins_share_their_functions():
    text = WHOLE_PROGRAMS["Causal indexer"][0]
    twin = text[text.index("func.func") :].replace("@causal_topk", "@causal_topk_checked")
    alone, both = (re.findall(r"^static .*", ascend.emitted(t), re.M) for t in (text, text + twin))
    assert both == alone
