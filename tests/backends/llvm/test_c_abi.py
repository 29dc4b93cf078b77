"""Assembly, objects, headers and raw images, judged by assemblers, linkers and C compilers."""

import platform
import re
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.compiler.pipeline import emit, lower
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support import reference
from support.engines import needs
from support.toolchains import CROSS, Toolchain, needs_cross_tools, tool, toolchains

ROOT = Path(__file__).parents[3]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="the tools are Linux's")


def topk(name, cols):
    src, out = f"!hist.tile<1x{cols}xsi16>", f"!hist.tile<1x{cols}xsi16>, !hist.tile<1x{cols}xsi64>"
    return f"""func.func @{name}(%src: {src}) -> ({out}) {{
      %k = arith.constant {cols} : index
      %values, %indices = hist.topk %src, %k sorted : ({src}, index) -> ({out})
      func.return %values, %indices : {out}
    }}"""


# One function for each home of scratch: none, the stack, a static buffer, and the caller.
KERNELS = f"""
func.func @count(%int: !hist.tile<?x?xui16, valid = [?, ?]>) -> !hist.tile<?x256xui32> {{
  %dst = hist.histogram %int byte 1
      : (!hist.tile<?x?xui16, valid = [?, ?]>) -> !hist.tile<?x256xui32>
  func.return %dst : !hist.tile<?x256xui32>
}}
{topk("small", 100)}
{topk("large", 20000)}
func.func @kth(%src: !hist.tile<?x?xsi16>, %k: index) -> !hist.tile<?x1xsi16> {{
  %value = hist.kth_value %src, %k : (!hist.tile<?x?xsi16>, index) -> !hist.tile<?x1xsi16>
  func.return %value : !hist.tile<?x1xsi16>
}}
"""

CALLER = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "kernels.h"
#include "kernels.h"

enum { N = 20000, THREADS = 4 };
static int16_t data[THREADS][N], values[THREADS][N];
static int64_t indices[THREADS][N];

static void *sort_often(void *number) {
  size_t t = (size_t)number;
  for (int i = 0; i < 5; i++) large(data[t], values[t], indices[t]);
  return NULL;
}

int main(void) {
  if (fread(data, sizeof data, 1, stdin) != 1) return 1;
  pthread_t threads[THREADS];
  for (size_t t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, sort_often, (void *)t);
  for (size_t t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
  fwrite(indices, sizeof indices, 1, stdout);

  small(data[1] + 1, values[0], indices[0]);
  fwrite(indices[0], 8, 100, stdout);
  large_with_scratch(data[2], values[0], indices[0], malloc(large_scratch_bytes()));
  fwrite(indices[0], 8, N, stdout);

  uint32_t counts[THREADS][256];
  count((uint16_t *)data, THREADS, N, 777, counts[0]);
  fwrite(counts, sizeof counts, 1, stdout);

  size_t size = kth_scratch_bytes(THREADS, N, 9);
  char *scratch = (char *)memset(malloc(size + 4096), 0x5A, size + 4096);
  kth((int16_t *)data, THREADS, N, 9, values[0], scratch);
  fwrite(values[0], 2, THREADS, stdout);
  fwrite(scratch + size, 1, 4096, stdout);
  return 0;
}
"""

LOADER = """
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

int main(void) {
  static int16_t data[100], values[100];
  static int64_t indices[256];
  char *image = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  size_t size = fread(image, 1, 1 << 20, fopen("image.bin", "rb"));
  if (mprotect(image, size, PROT_READ | PROT_EXEC) || !fread(data, sizeof data, 1, stdin)) return 1;
  __builtin___clear_cache(image, image + size);
  ((void (*)(int16_t *, int16_t *, int64_t *))image)(data, values, indices);
  return !fwrite(indices, sizeof indices, 1, stdout);
}
"""


def outputs(text, target_name, **choices):
    """Lowers once, and gives a function that emits any kind of output."""
    module, target = source.parse(text), find_target(target_name)
    lower(module, target, Options(**choices))
    return lambda kind, **more: emit(module, target, kind, Options(**choices, **more))


@toolchains
def test_a_c_program_calls_every_kind_of_function(chain, tmp_path):
    write = outputs(KERNELS, chain.target)
    header = write("header")
    assert ("on the stack" in header, "one static buffer" in header) == (True, True)
    (tmp_path / "kernels.h").write_text(header)
    (tmp_path / "kernels.o").write_bytes(write("obj"))
    (tmp_path / "main.c").write_text(CALLER)
    data = np.random.default_rng(1).integers(-3000, 3000, (4, 20000), np.int16)
    expected = [
        *(reference.stable_order(row, True) for row in (*data, data[1, 1:101], data[2])),
        np.array([reference.histogram(row[:777], 1) for row in data.view(np.uint16)], np.uint32),
        np.sort(data)[:, 8],
        np.full(4096, 0x5A, np.uint8),
    ]
    found = chain.run(tmp_path, ["-std=c99", *STRICT, "main.c", "kernels.o"], data.tobytes())
    assert found == b"".join(part.tobytes() for part in expected)

    def symbols(*options):
        listing = tool(tmp_path, f"{chain.prefix}nm", "-j", *options, "kernels.o")
        return set(listing.decode().split())

    assert symbols("--undefined-only") <= {"memset", "memcpy"}
    statics = {"small", "small_with_scratch", "large", "large_with_scratch"}
    assert symbols("--defined-only", "--extern-only") == {"count", "kth", *statics}
    shared = ["-shared", "-Wl,-z,text,-z,defs,--fatal-warnings", "kernels.o", "-o", "kernels.so"]
    tool(tmp_path, f"{chain.prefix}gcc", *shared)
    if chain.target == "scalar":
        tool(tmp_path, "g++", *STRICT, "-pthread", "kernels.o", "-x", "c++", "main.c", "-o", "cxx")
        assert tool(tmp_path, "./cxx", given=data.tobytes()) == found


BACKTRACE = """
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include "small.h"

static void *caller_of_crash;

static void on_fault(int signal) {
  void *frames[32];
  for (int depth = backtrace(frames, 32); depth--;)
    if (frames[depth] == caller_of_crash) _exit(0);
  _exit(1);
}

__attribute__((noinline)) static void crash(void) {
  static int16_t values[100];
  static int64_t indices[100];
  caller_of_crash = __builtin_return_address(0);
  small(NULL, values, indices);
}

int main(void) {
  signal(SIGSEGV, on_fault);
  crash();
  return 2;
}
"""


@pytest.mark.parametrize(
    ("chain", "demand", "marks"),
    [
        pytest.param(Toolchain("scalar"), "cet-report=error", "IBT, SHSTK", marks=needs("gcc")),
        pytest.param(CROSS, "force-bti", "BTI, PAC", marks=needs_cross_tools),
    ],
    ids=["x86", "sve2"],
)
def test_an_object_suits_a_hardened_system(chain, demand, marks, tmp_path):
    if platform.machine() == "aarch64":
        demand, marks = "force-bti", "BTI, PAC"
    write = outputs(topk("small", 100), chain.target)
    (tmp_path / "small.o").write_bytes(write("obj"))
    link = ["-shared", "-z", demand, "--fatal-warnings", "small.o", "-o", "small.so"]
    tool(tmp_path, f"{chain.prefix}ld", *link)
    assert marks in tool(tmp_path, f"{chain.prefix}readelf", "-n", "small.so").decode()

    # A fault deep in the kernel has a backtrace that reaches `main`.
    (tmp_path / "small.h").write_text(write("header"))
    (tmp_path / "main.c").write_text(BACKTRACE)
    chain.run(tmp_path, ["main.c", "small.o"], b"")


def _images(data):
    """Programs with the loader's parameters, and what each leaves in the last."""
    yield pytest.param(topk("f", 100), reference.stable_order(data, True), id="calls")
    src, dst = "!hist.tile<1x100xsi16>", "!hist.tile<1x256xui64>"
    copying = f"""func.func @f(%src: {src}, %unused: {src}) -> {dst} {{
      %dst = hist.histogram %src byte 1 frequencies : ({src}) -> {dst}
      func.return %dst : {dst}
    }}"""
    yield pytest.param(copying, reference.histogram(data, 1, cumulative=False), id="memcpy")
    numbers = [7**power for power in range(7, 23)]
    constants = f"""func.func @f(%a: memref<?xi16>, %b: memref<?xi16>, %out: memref<?xi64>) {{
      %at = arith.constant 0 : index
      %numbers = arith.constant dense<{numbers}> : vector<16xi64>
      vector.store %numbers, %out[%at] : memref<?xi64>, vector<16xi64>
      func.return
    }}"""
    yield pytest.param(constants, numbers, id="constants")


IMAGE_INPUT = np.random.default_rng(2).integers(-3000, 3000, 100, np.int16)


@toolchains
@pytest.mark.parametrize(("text", "expected"), list(_images(IMAGE_INPUT)))
def test_a_raw_image_runs_where_it_is_loaded(text, expected, chain, tmp_path):
    (tmp_path / "image.bin").write_bytes(outputs(text, chain.target)("bin"))
    (tmp_path / "main.c").write_text(LOADER)
    found = np.frombuffer(chain.run(tmp_path, ["main.c"], IMAGE_INPUT.tobytes()), np.int64)
    assert found[: len(expected)].tolist() == list(expected)


@needs("gcc")
@pytest.mark.parametrize("target", ["scalar", "host"])
def test_native_assembly_goes_through_gnu_as(target, tmp_path):
    (tmp_path / "small.s").write_text(outputs(topk("small", 100), target)("asm"))
    tool(tmp_path, "gcc", "-shared", "small.s", "-o", "small.so")
    assert b" T small\n" in tool(tmp_path, "nm", "-D", "small.so")


@needs("aarch64-linux-gnu-as", "llvm-mc-22")
@pytest.mark.parametrize("cpu", [None, "neoverse-n2", "cortex-a520"])
def test_sve2_encodings_agree_with_the_manual_and_both_assemblers(cpu, tmp_path):
    write = outputs((ROOT / "examples/second_digit.mlir").read_text(), "sve2", cpu=cpu)
    listing = write("asm", show_encoding=True)
    assert re.sub(r" +// 0x\w{8}", "", listing) == write("asm")
    (tmp_path / "code.s").write_text(listing)
    (tmp_path / "ours.o").write_bytes(write("obj"))
    tool(tmp_path, "aarch64-linux-gnu-as", "--fatal-warnings", "code.s", "-o", "gnu.o")
    tool(tmp_path, "llvm-mc-22", "-triple=aarch64", "-filetype=obj", "code.s", "-o", "llvm.o")

    assert b"BTI, PAC" in tool(tmp_path, "aarch64-linux-gnu-readelf", "-n", "gnu.o")

    def words(name):
        dump = tool(tmp_path, "aarch64-linux-gnu-objdump", "-d", name).decode()
        return re.findall(r":\t(\w{8}) \t(?!nop)", dump)

    shown = re.findall(r"// 0x(\w{8})", listing)
    assert shown == words("ours.o") == words("llvm.o") == words("gnu.o")

    histsegs = re.findall(r"histseg\tz(\d+)\.b, z(\d+)\.b, z(\d+)\.b +// (\w+)", listing)
    assert len(histsegs) == listing.count("histseg") > 30
    for *registers, word in histsegs:
        zd, zn, zm = (f"{int(number):05b}" for number in registers)
        assert int(word, 16) == int(f"01000101_00_1_{zm}_101000_{zn}_{zd}", 2)


@needs_cross_tools
def test_the_manual_walks_to_a_running_program(tmp_path):
    page = (ROOT / "docs/targets/sve2.md").read_text()
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)))
    (tmp_path / "count.mlir").write_text(blocks["mlir"])
    (tmp_path / "main.c").write_text(blocks["c"])
    command = f'tilehist() {{ "{Path(sysconfig.get_path("scripts"), "tilehist")}" "$@"; }}\n'
    assert tool(tmp_path, "sh", "-ec", command + blocks["sh"]).decode() == blocks["text"]


@needs("gcc")
def test_the_header_declares_every_element_and_handwritten_functions(tmp_path):
    elements = ("ui8", "si32", "f16", "bf16", "f32", "f64")
    tiles = ", ".join(f"%{name}: !hist.tile<1x2x{name}>" for name in elements)
    text = f"""
    func.func @first({tiles}) -> !hist.tile<1x2xui8> {{ func.return %ui8 : !hist.tile<1x2xui8> }}
    func.func @get(%cells: memref<4xi16>, %class: index) -> i16 {{
      %cell = memref.load %cells[%class] : memref<4xi16>
      func.return %cell : i16
    }}"""
    (tmp_path / "all.c").write_text(
        outputs(text, "scalar")("header")
        + "void first(const uint8_t *, const int32_t *, const uint16_t *, const uint16_t *,\n"
        + "           const float *, const double *, uint8_t *);\n"
        + "uint16_t (*pointer)(uint16_t *, int64_t) = get;\n"
    )
    tool(tmp_path, "gcc", *STRICT, "-fsyntax-only", "all.c")


def test_the_header_gives_shapes_and_requirements():
    header = outputs(KERNELS, "scalar")("header")
    assert "int_rows x int_cols of ui16; the valid region is int_rows x int_valid_cols" in header
    filtered = (ROOT / "examples/low_byte.mlir").read_text().replace("<2x", "<?x")
    assert "Requires src_rows <= idx_rows." in outputs(filtered, "scalar")("header")


VECTORS = "func.func @f(%v: vector<[16]xi8>) -> vector<[16]xi8> { return %v : vector<[16]xi8> }"


@pytest.mark.parametrize(
    ("text", "kind", "complaint"),
    [
        (topk("a", 4) + topk("a_with_scratch", 4), "obj", "both need the C name a_with_scratch"),
        (topk("a_scratch_bytes", 4) + topk("a", 4), "header", "the C name a_scratch_bytes"),
        (topk("class", 4), "asm", "'class' cannot be a symbol"),
        (topk("offsetof", 4), "header", "'offsetof' cannot be a symbol"),
        (topk("SIZE_MAX", 4), "header", "'SIZE_MAX' cannot be a symbol"),
        (topk("max_align_t", 4), "obj", "'max_align_t' cannot be a symbol"),
        (topk("main", 4), "header", "has its own main"),
        (topk("a", 1 << 28), "obj", "an object holds at most 1,073,741,824"),
        (topk("a", 20000), "bin", "a raw image has no place for"),
        ("builtin.module {}", "obj", "no public function"),
        (VECTORS, "header", "cannot declare a value of type vector"),
        (VECTORS, "obj", "needs sve, which x86-64 lacks"),
    ],
    ids=range(12),
)
def test_refusals(text, kind, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        outputs(text, "scalar", cpu="x86-64")(kind)


def test_options_that_do_not_suit_the_architecture():
    text = (ROOT / "examples/low_byte.mlir").read_text()
    with pytest.raises(tilehist.Error, match="encodings are shown for AArch64 only"):
        outputs(text, "scalar", cpu="x86-64")("asm", show_encoding=True)
    with pytest.raises(tilehist.Error, match="neoverse-n1 has no SVE2; choose one of: armv9-a"):
        outputs(text, "sve2", cpu="neoverse-n1")("obj")
