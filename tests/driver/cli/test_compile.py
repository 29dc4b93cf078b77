from pathlib import Path

import pytest

from tilehist import source
from tilehist.cli import opt
from tilehist.passes.lowering import TileLowering
from tilehist.targets import TARGETS, find_target
from tilehist.targets.options import Options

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


MIXED = """
!row = !hist.tile<?x?xsi8>
func.func private @half(%x: !row) -> !row {
  %half = hist.map %x : (!row) -> !row (%a: i8) {
    %two = arith.constant 2 : i8
    %q = arith.divsi %a, %two : i8
    hist.yield %q : i8
  }
  func.return %half : !row
}
func.func @tiles(%x: !row) -> (!hist.tile<?x256xui32>, !hist.tile<?x?xsi64>) {
  %half = func.call @half(%x) : (!row) -> !row
  %counts = hist.histogram %half byte 0 : (!row) -> !hist.tile<?x256xui32>
  %order = hist.argsort %x : (!row) -> !hist.tile<?x?xsi64>
  func.return %counts, %order : !hist.tile<?x256xui32>, !hist.tile<?x?xsi64>
}
func.func @by_hand(%n: index) {
  %unused = arith.addi %n, %n : index
  func.return
}
"""


@pytest.mark.parametrize("target", TARGETS)
def test_the_printed_pipeline_is_the_one_that_runs(tilehist, target):
    Path("mixed.mlir").write_text(MIXED)
    command = f"compile mixed.mlir --target {target} --cpu x86-64-v2"
    passes = tilehist(f"{command} --print-pipeline").out.strip()
    assert opt.main(["mixed.mlir", "-p", passes, "-o", "opt.mlir"]) == 0
    assert Path("opt.mlir").read_text().strip() == tilehist(command).out.strip()


@pytest.mark.parametrize("target", TARGETS)
def test_a_conversion_finds_its_module_prepared(target, monkeypatch):
    module, lowering = source.parse(MIXED), find_target(target).lowering(Options(cpu="x86-64"))
    for step in lowering.preparation():
        step.apply(source.new_context(), module)
    monkeypatch.setattr(TileLowering, "preparation", None)
    assert len(lowering.accept(module)) == 1


GROWING = """
func.func @counts(%bytes: memref<?xi8>, %n: index, %out: memref<?xi8>) {
  %x = hist.view %bytes sizes(%n) : memref<?xi8> to !hist.tile<1x?xui8>
  %y = hist.view %out sizes(%n) : memref<?xi8> to !hist.tile<1x?xui8>
  %sums = hist.scan %x : (!hist.tile<1x?xui8>) -> !hist.tile<1x?xui8>
  hist.scan %sums into %y : (!hist.tile<1x?xui8>) -> !hist.tile<1x?xui8>
  func.return
}
"""


@pytest.mark.parametrize("target", ["ascend", "linx"])
def test_a_refusal_has_its_line_and_names_only_able_targets(tilehist, target):
    Path("growing.mlir").write_text(GROWING)
    error = tilehist(f"compile growing.mlir --target {target}").err
    assert error.startswith("growing.mlir:5:")
    assert "targets that take it: host, scalar, sve2\n" in error
