"""Modules into `tilehist.compile`, and outputs out of its programs."""

from pathlib import Path

import pytest

import tilehist
from tilehist import cli, source

LOW_BYTE = Path(__file__).parents[2] / "examples" / "low_byte.mlir"
TWO = """
!row = !hist.tile<1x3xui8>
func.func @double(%a: !row) -> !row {
  %sum = hist.add %a, %a : (!row, !row) -> !row
  func.return %sum : !row
}
func.func @same(%a: !row) -> !row {
  func.return %a : !row
}"""


def test_a_module_and_its_program_leave_each_other_alone():
    module = source.parse(TWO)
    before = str(module)
    program = tilehist.compile(module, "scalar", interpret=True)
    lowered = program.emit()
    assert str(module) == before
    module.body.block.erase_op(module.body.block.first_op)
    assert program["double"]([1, 2, 3]).tolist() == [[2, 4, 6]]
    assert program.emit() == lowered


def test_a_module_is_verified():
    module = source.parse(TWO)
    body = module.body.block.first_op.body.block
    body.erase_op(body.last_op)
    with pytest.raises(tilehist.Error, match=r"<string>:3:1: error: .*must end in a terminator"):
        tilehist.compile(module)


@pytest.mark.parametrize(
    ("target", "kind", "printing"),
    [
        ("scalar", "ir", {}),
        ("scalar", "obj", {}),
        ("scalar", "header", {}),
        ("ascend", "cpp", {}),
        ("linx", "asm", {"expand_blocks": True}),
        ("linx", "bin", {}),
    ],
)
def test_emit_gives_what_the_command_writes(tmp_path, target, kind, printing):
    flags = [f"--{name.replace('_', '-')}" for name in printing]
    flags += ["--target", target, "--emit", kind, "--cpu", "armv8-a", "-o", str(tmp_path / "out")]
    assert cli.main(["compile", str(LOW_BYTE), *flags]) == 0
    written = (tmp_path / "out").read_bytes()
    emitted = tilehist.compile(LOW_BYTE, target, cpu="armv8-a").emit(kind, **printing)
    assert emitted == (written if kind in ("obj", "bin") else written.decode())


def test_a_picked_function_is_emitted_alone():
    program = tilehist.compile(TWO, "scalar", interpret=True)
    assert ["@double" in text for text in (program.emit(), program["same"].emit())] == [True, False]


@pytest.mark.parametrize(
    ("kind", "printing", "message"),
    [
        ("cpp", {}, "target scalar cannot emit cpp; it emits: ir, "),
        (["asm"], {}, "cannot emit"),
        ("ir", {"show_encoding": True}, "need --emit asm"),
        ("asm", {"cpu": "x86-64"}, "unexpected keyword 'cpu'; the options are: show_encoding"),
    ],
)
def test_mistakes(kind, printing, message):
    with pytest.raises(tilehist.Error, match=message):
        tilehist.compile(TWO, "scalar", interpret=True).emit(kind, **printing)
