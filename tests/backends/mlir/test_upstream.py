"""`--emit mlir`, judged by upstream's own tools."""

import platform
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.backends.mlir.exporter import has_upstream_form
from tilehist.compiler.pipeline import emit
from tilehist.dialects.avx import AVX
from tilehist.dialects.sve import SVE
from tilehist.dialects.vec import VEC
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support import reference
from support.engines import needs
from support.toolchains import tool, toolchains

needs_mlir = needs("mlir-opt-22", "mlir-translate-22", "llc-22")

KERNELS = """
!keys = !hist.tile<?x?xui16>
!counts = !hist.tile<?x256xui32>
!indices = !hist.tile<?x?xsi64>

func.func @count(%keys: !keys, %high: !hist.tile<1x1xui8>) -> !counts {
  %counts = hist.histogram %keys byte 0 prefix %high : (!keys, !hist.tile<1x1xui8>) -> !counts
  func.return %counts : !counts
}
func.func @top(%keys: !keys, %k: index) -> !indices {
  %values, %indices = hist.topk %keys, %k : (!keys, index) -> (!keys, !indices)
  func.return %indices : !indices
}"""

# On this route a memref is five parameters: two pointers, an offset, a size and a stride.
CALLER = """
#include <stdint.h>
#include <stdio.h>
#define MEMREF void *, void *, int64_t, int64_t, int64_t
#define PASS(array) array, array, 0, sizeof array / sizeof *array, 1

void count(MEMREF, int64_t, int64_t, MEMREF, MEMREF);
void top(MEMREF, int64_t, int64_t, int64_t, MEMREF, MEMREF);

int main(void) {
  enum { ROWS = 2, COLS = 5003, K = 40 };
  static uint16_t keys[ROWS * COLS];
  static uint32_t counts[ROWS * 256];
  static int64_t indices[ROWS * K];
  static _Alignas(64) uint8_t scratch[1 << 20], high[] = {1};
  if (!fread(keys, sizeof keys, 1, stdin)) return 1;
  count(PASS(keys), ROWS, COLS, PASS(high), PASS(counts));
  top(PASS(keys), ROWS, COLS, K, PASS(indices), PASS(scratch));
  fwrite(counts, sizeof counts, 1, stdout);
  return !fwrite(indices, sizeof indices, 1, stdout);
}
"""


def compile_upstream(text, folder):
    """The assembly that comes out of the commands in the text's own first comment."""
    comment = " ".join(re.findall(r"^//(.*?)\\?$", text, re.MULTILINE))
    piped = text.encode()
    for command in comment.replace("FILE", "-").split("|"):
        program, *flags = shlex.split(command)
        piped = tool(folder, f"{program}-22", *flags, given=piped)
    return piped.decode()


@needs_mlir
@pytest.mark.skipif(platform.system() != "Linux", reason="the tools are Linux's")
@toolchains
def test_a_histogram_and_a_top_k_are_right(chain, tmp_path):
    text = tilehist.compile(KERNELS, chain.target, interpret=True).emit("mlir")
    assembly = compile_upstream(text, tmp_path).encode()
    flags = ["-triple=aarch64", "-mattr=+sve2"] if chain.prefix else []
    tool(tmp_path, "llvm-mc-22", *flags, "-filetype=obj", "-o", "kernels.o", given=assembly)
    (tmp_path / "main.c").write_text(CALLER)
    keys = np.random.default_rng(0).integers(0, 700, (2, 5003), np.uint16)
    counts = [np.bincount(row[row >> 8 == 1] & 255, minlength=256).cumsum() for row in keys]
    indices = [np.sort(reference.stable_order(row, True)[:40]) for row in keys]
    expected = np.uint32(counts).tobytes() + np.int64(indices).tobytes()
    assert chain.run(tmp_path, ["main.c", "kernels.o"], keys.tobytes()) == expected


@needs_mlir
@pytest.mark.parametrize(
    ("dialect", "target", "cpu"),
    [(VEC, "sve2", None), (SVE, "sve2", None), (AVX, "host", "icelake-server")],
    ids=["vec", "sve", "avx"],
)
def test_every_op_compiles(dialect, target, cpu, tmp_path):
    assert [kind.name for kind in dialect.operations if not has_upstream_form(kind.create())] == []
    module = source.load(str(Path(__file__).parents[2] / f"dialects/{dialect.name}/roundtrip.mlir"))
    assert set(dialect.operations) <= set(map(type, module.walk())), "add it to roundtrip.mlir"
    text = emit(module, find_target(target), "mlir", Options(cpu=cpu, print_debuginfo=True))
    assert "\tret" in compile_upstream(text, tmp_path)


def test_another_targets_op_is_refused():
    module = source.parse("""func.func @f(%a: memref<?xi8>) {
      %0 = linx.address %a : (memref<?xi8>) -> !linx.reg
      func.return
    }""")
    with pytest.raises(tilehist.Error, match=r":2:7: error: linx\.address has no form in upstream"):
        emit(module, find_target("scalar"), "mlir", Options())
