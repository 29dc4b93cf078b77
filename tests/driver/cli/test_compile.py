from pathlib import Path

import pytest

WRAPS = """
func.func @f(%src: !hist.tile<1x300xui8>) -> !hist.tile<1x256xui8> {
  %dst = hist.histogram %src byte 0 : (!hist.tile<1x300xui8>) -> !hist.tile<1x256xui8>
  func.return %dst : !hist.tile<1x256xui8>
}"""


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--target scalar", "scf.for"),
        ("--target scalar --emit llvm", "define "),
        ("--target sve2 --emit asm", "histseg"),
        ("--target sve2 --emit header", "void low_byte("),
        ("--target ascend --emit cpp", "__global__"),
        ("--target linx --emit asm", "THISTOGRAM <"),
        ("--target linx --emit asm --expand-blocks", "BSTART.TEPL"),
    ],
)
def test_outputs(tilehist, options, text):
    assert text in tilehist(f"compile low_byte.mlir {options}").out


def test_binary_goes_to_a_file_and_never_to_a_terminal(tilehist):
    line = "compile low_byte.mlir --target scalar --emit obj"
    assert "binary" in tilehist(line, terminal=True).error
    assert tilehist(f"{line} -o low.o", terminal=True).status == 0
    assert b"low_byte" in Path("low.o").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ir_as_windows_saves_it(tilehist, encoding):
    text = "// größe\n" + Path("low_byte.mlir").read_text().replace("  ", "\t")
    done = tilehist("compile - --target scalar", text.replace("\n", "\r\n").encode(encoding))
    assert done.status == 0
    assert done.out == tilehist("compile low_byte.mlir --target scalar").out


def test_warnings_and_passes_go_to_standard_error(tilehist):
    done = tilehist("compile - --target scalar --print-after-all", WRAPS.encode())
    assert done.err.startswith("<stdin>:3:3: warning: a count can reach 300")
    assert done.err.endswith(f"IR after convert-hist-to-scf -----\n{done.out}\n")


def test_a_located_error_leaves_the_earlier_output(tilehist):
    Path("out.mlir").write_text("earlier")
    error = tilehist("compile - -o out.mlir", WRAPS.replace("byte 0", "byte 1").encode()).error
    assert error.startswith("<stdin>:3:3: error:")
    assert Path("out.mlir").read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target gpu", "unknown target 'gpu'"),
        ("--target scalar --emit cpp", "target scalar cannot emit cpp; it emits: ir, llvm"),
        ("--cpu z80", "unknown CPU 'z80'"),
        ("-p canonicalise", "unknown pass 'canonicalise'; did you mean canonicalize"),
        ("-p cse{fast=true}", "bad pass: "),
        ("-p cse{", "bad pass: "),
        ("-p convert-hist-to-scf --target sve2", "already lowered for scalar"),
        ("--show-encoding", "need --emit asm"),
        ("-o low_byte.mlir", "it is also an input"),
        ("--target scalar -o .", "it names a folder"),
    ],
)
def test_mistakes(tilehist, options, message):
    assert message in tilehist(f"compile low_byte.mlir {options}").error


def test_the_output_suffix_chooses_the_kind(tilehist):
    assert tilehist("compile low_byte.mlir --target sve2 -o low.o").status == 0
    assert Path("low.o").read_bytes().startswith(b"\x7fELF")


def test_saved_ir_remembers_its_cpu(tilehist):
    assert tilehist("compile low_byte.mlir --cpu neoverse-n1 -o arm.mlir").status == 0
    assert 'triple = "aarch64' in tilehist("compile arm.mlir --emit llvm").out
    assert 'triple = "x86_64' in tilehist("compile arm.mlir --emit llvm --cpu x86-64").out


def test_the_users_passes_come_first_and_may_choose_the_target(tilehist):
    done = tilehist("compile low_byte.mlir -p cse,convert-hist-to-scf --print-after-all")
    assert done.err.startswith("// ----- IR after cse -----\n")
    assert 'tilehist.target = "scalar"' in done.out
