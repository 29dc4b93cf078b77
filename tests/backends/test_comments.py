"""The comments and names by which people review the chips' code."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.backends.linx.assembler import assemble
from tilehist.dialects import hist
from tilehist.dialects.common.locations import stamp
from tilehist.runtime.errors import Location

from support import ascend
from support.engines import needs

pytestmark = pytest.mark.filterwarnings("ignore:.*runs on one core")

ROW = "!hist.tile<1x?xui8>"
SCAN = f"""func.func @f(%x: {ROW}) -> {ROW} {{
  %sums = hist.scan %x : ({ROW}) -> {ROW}
  func.return %sums : {ROW}
}}"""


def running_counts(keys):
    counts = tilehist.bincount(keys, minlength=5)
    return counts.cumsum(axis=1)


@pytest.mark.parametrize(("target", "kind"), [("ascend", "cpp"), ("linx", "asm")])
def test_a_traced_stage_has_its_op_its_python_line_and_its_names(target, kind):
    module = tilehist.trace(running_counts, np.zeros((2, 9), np.uint8))
    code = tilehist.compile(module, target).emit(kind)
    line = running_counts.__code__.co_firstlineno + 1
    assert re.search(
        rf"counts = hist.bincount\(keys\)\n *// test_comments.py:{line}: counts = tilehist.b", code
    )
    assert str(Path(__file__).parent) not in code


def from_line(file, text, target):
    module = source.parse(SCAN)
    (scan,) = (op for op in module.walk() if isinstance(op, hist.ScanOp))
    stamp(scan, Location(file, 7, 1, text))
    return tilehist.compile(module, target)


HAZARDS = [
    ("C:\\folder\\a.py", "ends in a backslash \\"),
    ("a.py", "ends in a trigraph ??/"),
    ("*/ #error a /*.py", "*/ #error b /* \x1e3; \u202e \0"),
    ("@scratch 9\n#error c", "\r#error d\n@result 1x1xui8"),
]


@needs("g++")
def test_no_text_leaves_a_c_comment(tmp_path):
    def code_of(text):
        command = ["g++", "-std=c++11", "-Wall", "-Werror", "-E", "-P", "-xc++", "-"]
        text = re.sub(r"#include .*", "", text)
        return subprocess.run(
            command, input=text, text=True, capture_output=True, check=True
        ).stdout

    plain = from_line("a.py", "", "ascend")
    for file, text in HAZARDS:
        program = from_line(file, text, "ascend")
        for kind in ("cpp", "header"):
            assert code_of(program.emit(kind)).split() == code_of(plain.emit(kind)).split()
            assert "folder" not in program.emit(kind)


def test_no_text_leaves_a_comment_in_assembly():
    def meaning(program):
        assembled = assemble(program.emit("asm"))
        assert assembled.code == program.emit("bin")
        return [note for notes in assembled.notes.values() for note, _ in notes]

    plain = meaning(from_line("a.py", "", "linx"))
    for file, text in HAZARDS:
        assert meaning(from_line(file, text, "linx")) == plain


CALLER = """
#include "kernels.h"
#include "kernels.h"
size_t route(const int32_t *choices, int32_t *out, void *scratch, const uint8_t *x, uint8_t *sums) {
  route_tokens(choices, 1000, out, out + 384, out + 768, scratch);
  f(x, 1000, sums);
  return route_tokens_scratch_bytes(1000);
}
"""


@needs("gcc", "g++")
def test_the_header_of_linx_is_c99_and_cpp(tmp_path):
    text = (ascend.MODEL.parents[2] / "examples/programs/route_tokens.mlir").read_text()
    header = tilehist.compile(text + SCAN, "linx").emit("header")
    assert " * offsets  1 x 384 of si32" in header
    (tmp_path / "kernels.h").write_text(header)
    (tmp_path / "caller.c").write_text(CALLER)
    for compiler in (["gcc", "-std=c99"], ["g++", "-std=c++11", "-xc++"]):
        strict = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
        subprocess.run([*compiler, *strict, "-c", "caller.c"], cwd=tmp_path, check=True)
        assert b"\0route_tokens\0" in (tmp_path / "caller.o").read_bytes()
    clash = SCAN.replace("@f", "@route_tokens_scratch_bytes")
    with pytest.raises(tilehist.Error, match="needed for the scratch of 'route_tokens'"):
        tilehist.compile(text + clash, "linx").emit("header")
