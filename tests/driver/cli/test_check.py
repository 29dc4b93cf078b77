import re
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects.builtin import UnitAttr
from xdsl.transforms.dead_code_elimination import DeadCodeElimination

from tilehist import source
from tilehist.cli.commands.samples import sample_inputs
from tilehist.compiler.pipeline import lower
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.linx.convert_hist_to_linx import ConvertHistToLinxPass
from tilehist.program import Function
from tilehist.runtime.cpus import this_cpu
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Engine, Options
from tilehist.targets.scalar import ScalarTarget

from support.cases import CASES
from support.engines import by_name

SORT = """
func.func @sort(%src: !hist.tile<1x9xsi8>) -> !hist.tile<1x9xsi64> {
  %order = hist.argsort %src : (!hist.tile<1x9xsi8>) -> !hist.tile<1x9xsi64>
  func.return %order : !hist.tile<1x9xsi64>
}"""


@pytest.fixture
def scalar_only(monkeypatch):
    monkeypatch.setattr("tilehist.cli.commands.check.TARGETS", ["scalar"])


def test_every_target_agrees(tilehist):
    done = tilehist("check low_byte.mlir")
    assert done.status == 0
    assert set(re.findall(r"^  (\w+) .* same$", done.out, re.MULTILINE)) == set(TARGETS)


def test_a_refusal_is_no_failure(tilehist, monkeypatch):
    monkeypatch.setattr("tilehist.cli.commands.check.TARGETS", ["scalar", "linx"])
    monkeypatch.setattr(ConvertHistToLinxPass, "lowerings", lambda _: {})
    done = tilehist("check -", SORT.encode())
    assert done.status == 0
    assert re.search(r"linx +refused: cannot lower hist\.histogram", done.out)


@pytest.mark.usefixtures("scalar_only")
def test_a_difference_is_shown_at_its_first_row_and_bin(tilehist, monkeypatch):
    sound = ScalarTarget.engine

    def miscounting(*arguments):
        engine = sound(*arguments)

        def run(call):
            engine.run(call)
            call.buffers["result0"][256 + 7 : 256 + 9] += 1

        return Engine(engine.way, run) if engine.way == "native" else engine

    monkeypatch.setattr(ScalarTarget, "engine", miscounting)
    np.save("zeros.npy", np.zeros((2, 5), np.uint32))
    done = tilehist("check top_byte.mlir zeros.npy")
    assert done.status == 1
    assert "DIFFERS: result0, row 1, bin 7 is 6, expected 5 (2 of 512 differ)" in done.out


def test_lowered_ir_runs_on_its_own_target_and_not_natively_after_a_fault(tilehist):
    lowered = tilehist("compile low_byte.mlir --target scalar").out
    done = tilehist("check -", lowered.encode())
    assert (done.status, re.findall(r"^  (\w+)", done.out, re.MULTILINE)) == (0, ["scalar"] * 2)
    broken = lowered.replace("arith.constant 128 : index", "arith.constant 999999 : index")
    done = tilehist("check -", broken.encode())
    assert done.status == 1
    assert "FAULT" in done.out
    assert "native" not in done.out


@pytest.mark.usefixtures("scalar_only")
def test_large_inputs_skip_the_interpreter_unless_asked(tilehist, monkeypatch):
    monkeypatch.setattr("tilehist.cli.commands.comparison.MOST_INTERPRETED", 100)
    assert "2 engines agree; 1 skipped" in tilehist("check low_byte.mlir").out
    assert "3 engines agree\n" in tilehist("check low_byte.mlir --interpret").out


@pytest.mark.usefixtures("scalar_only")
def test_every_function_is_checked(tilehist):
    Path("both.mlir").write_text(Path("low_byte.mlir").read_text() + SORT)
    assert re.findall(r"@(\w+)", tilehist("check both.mlir").out) == ["low_byte", "sort"]
    assert re.findall(r"@(\w+)", tilehist("check both.mlir --function sort").out) == ["sort"]


def test_a_bad_input_is_a_mistake_and_not_a_fault(tilehist):
    np.save("wide.npy", np.zeros(4, np.uint64))
    assert tilehist("check top_byte.mlir wide.npy").error.startswith("wide.npy: error: src has")


def counted_on_samples(text, lowered=False):
    module = source.parse(text)
    (name,) = entry_points(module)
    function = Function(module.clone(), name, None, Options())
    if lowered:
        lower(module, find_target("scalar"), Options())
    (counts,) = function.run(sample_inputs(entry_points(module)[name], function.signature))
    return counts


@pytest.mark.parametrize("lowered", [False, True])
@pytest.mark.parametrize("element", ["ui16", "si32", "f32", "f64"])
@pytest.mark.parametrize(
    ("clause", "kind"), [(", %by byte 0", "?x1xui8"), (" byte 0 prefix %by", "?x1xui64")]
)
def test_generated_keys_pass_and_fail_the_filter(element, clause, kind, lowered):
    src, by, dst = (f"!hist.tile<{tile}>" for tile in (f"?x?x{element}", kind, "?x256xui32"))
    text = f"""
        func.func @f(%src: {src}, %by: {by}) -> {dst} {{
          %dst = hist.histogram %src{clause} : ({src}, {by}) -> {dst}
          func.return %dst : {dst}
        }}"""
    counts = counted_on_samples(text, lowered)
    assert ((counts[:, -1] > 10) & (counts[:, -1] < 300)).all()
    assert all(len(set(row)) > 5 for row in counts.tolist())


@pytest.mark.parametrize("case", CASES[::5], ids=by_name)
def test_generated_inputs_suit_the_signature(case):
    assert counted_on_samples(case.text).shape[1] >= 256


def test_generated_sizes_move_to_meet_the_rules():
    src, dst = "!hist.tile<?x?xui8>", "!hist.tile<2x500xui8>"
    text = f"""
        func.func @f(%src: {src}, %k: index) -> {dst} {{
          %v, %i = hist.topk %src, %k : ({src}, index) -> ({dst}, !hist.tile<?x?xsi64>)
          func.return %v : {dst}
        }}"""
    assert counted_on_samples(text).shape == (2, 500)


def test_host_code_for_another_cpu(tilehist):
    other = "x86-64" if this_cpu().architecture == "aarch64" else "neoverse-n1"
    done = tilehist(f"check low_byte.mlir --cpu {other}")
    assert done.status == 0
    assert not re.search(r"host +native", done.out)


def test_a_pass_that_changes_the_results_is_found(tilehist, monkeypatch):
    def stop_accumulating(self, ctx, module):
        next(op for op in module.walk() if op.name == "hist.histogram").frequencies = UnitAttr()

    line = "check top_byte.mlir 0,0x01000000 --target scalar -p dce"
    assert tilehist(line).out.endswith("3 engines agree\n")
    monkeypatch.setattr(DeadCodeElimination, "apply", stop_accumulating)
    done = tilehist(line)
    assert done.status == 1
    assert "DIFFERS: result0, row 0, bin 1 is 1, expected 2" in done.out


@pytest.mark.parametrize(
    ("op", "other", "results"),
    [
        ("bincount %x", None, ["2x40xui32"]),
        ("gather %x, %y", "2x9xsi32", ["2x9xsi32"]),
        ("kth_values %x, %y", "2x9xui64", ["2x9xsi32", "2x9xsi64"]),
        ("count_digits %x, %y, %n, %n", "2x3xui32", ["2x48xui32"]),
    ],
)
def test_samples_give_results_that_vary(op, other, results):
    """Engines would also agree on results that are all 0, or all a row's last element."""
    tiles = {"%x": "!hist.tile<2x300xsi32>"} | ({"%y": f"!hist.tile<{other}>"} if other else {})
    types = ", ".join([*tiles.values(), *["index"] * op.count("%n")])
    made = ", ".join(f"!hist.tile<{result}>" for result in results)
    names = ", ".join(f"%r{number}" for number in range(len(results)))
    module = source.parse(f"""
      func.func @f({", ".join(map(": ".join, tiles.items()))}) -> ({made}) {{
        %n = arith.constant 16 : index
        {names} = hist.{op} : ({types}) -> ({made})
        func.return {names} : {made}
      }}""")
    function = Function(module, "f", None, Options())
    found = function.run(sample_inputs(entry_points(module)["f"], function.signature))
    assert all(len(np.unique(row)) > 2 for row in found[0])
