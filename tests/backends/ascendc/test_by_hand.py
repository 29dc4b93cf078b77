"""Ascend IR that no pass produced, interpreted and compiled; and the strictness of the model."""

import subprocess

import numpy as np
import pytest

import tilehist

from support import ascend
from support.cases import Case
from support.engines import needs

U8, U16, MASK = "vector<256xi8>", "vector<128xi16>", "vector<256xi1>"


@pytest.mark.parametrize("counting", ["frequency", "accumulate"])
@pytest.mark.parametrize(("half", "base"), [("low", 0), ("high", 128)])
def test_histograms_follows_the_manual(half, base, counting):
    program = tilehist.compile(f"""
    func.func @once(%dst: {U16}, %src: {U8}, %mask: {MASK}) -> {U16} {{
      %0 = ascend.histograms {half}, {counting}, %dst, %src, %mask : ({U16}, {U8}, {MASK}) -> {U16}
      func.return %0 : {U16}
    }}""")
    rng = np.random.default_rng(9)
    dst, src = rng.integers(0, 60_000, 128, np.uint16), rng.integers(0, 256, 256, np.uint8)
    mask = rng.integers(0, 2, 256, np.uint8)
    active = [value for value, bit in zip(src.tolist(), mask, strict=True) if bit]
    relation = int.__eq__ if counting == "frequency" else int.__le__
    added = [sum(relation(value, base + n) for value in active) for n in range(128)]
    np.testing.assert_array_equal(program(dst, src, mask), dst + added)
    np.testing.assert_array_equal(program(dst, src, 0 * mask), dst)


LOCAL = "!ascend.local<i16>"
STORE = f"{LOCAL}, i32, {U16}, vector<128xi1>"

# The loop swaps its registers, and the counters are still needed after they have been added to.
SWAPS = f"""
func.func @swaps(%out: memref<384xi16>, %turns: i16) {{
  %c0 = arith.constant 0 : index
  %size = arith.constant 384 : index
  %local = ascend.local_buffer {{address = 64, count = 384}} : {LOCAL}
  func.call @body(%local, %turns) : ({LOCAL}, i16) -> ()
  ascend.set_flag v to mte3, %c0
  ascend.wait_flag v to mte3, %c0
  ascend.copy_out %local, %out, %c0, %size : {LOCAL}, memref<384xi16>, index, index
  ascend.barrier all
  func.return
}}
func.func private @body(%int: {LOCAL}, %Reg: i16) attributes {{ascend.vector_function}} {{
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %byte = arith.constant 0 : i8
  %at0 = arith.constant 0 : i32
  %at1 = arith.constant 128 : i32
  %at2 = arith.constant 256 : i32
  %all = ascend.create_mask : {MASK}
  %all16 = ascend.create_mask : vector<128xi1>
  %bytes = ascend.duplicate %byte : (i8) -> {U8}
  %ramp = ascend.arange %one : (i16) -> {U16}
  %flat = ascend.duplicate %zero : (i16) -> {U16}
  %x, %y = scf.for %i = %zero to %Reg step %one iter_args(%a = %ramp, %b = %flat) -> ({U16}, {U16}) : i16 {{
    scf.yield %b, %a : {U16}, {U16}
  }}
  %more = ascend.histograms low, accumulate, %x, %bytes, %all : ({U16}, {U8}, {MASK}) -> {U16}
  ascend.store %int, %at0, %x, %all16 : {STORE}
  ascend.store %int, %at1, %y, %all16 : {STORE}
  ascend.store %int, %at2, %more, %all16 : {STORE}
  func.return
}}"""  # noqa: E501


def swapped(turns):
    ramp, flat = np.arange(1, 129), np.zeros(128, int)
    x, y = (flat, ramp) if turns % 2 else (ramp, flat)
    return np.concatenate([x, y, x + 256])


def test_handwritten_kernel():
    found = tilehist.compile(SWAPS)(np.zeros(384, np.uint16), 3)
    np.testing.assert_array_equal(found, swapped(3))


@needs("g++")
def test_handwritten_kernel_as_cpp(tmp_path):
    compiled, out = ascend.Compiled([SWAPS], tmp_path), np.zeros(384, np.uint16)
    for turns in range(4):
        compiled.launch(SWAPS, [out, turns])
        np.testing.assert_array_equal(out, swapped(turns))


# C++ would promote these bytes to signed ints, and compute on 32 bits of a plain literal.
SCALARS = """
func.func @scalars(%out: memref<1xi64>, %a: i8, %b: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %big = arith.constant 100000 : index
  %0 = arith.addi %a, %b : i8
  %1 = arith.maxui %0, %b : i8
  %2 = arith.cmpi slt, %a, %b : i8
  %3 = arith.extsi %a : i8 to i64
  %4 = arith.extui %1 : i8 to i64
  %5 = arith.select %2, %3, %4 : i64
  %6 = arith.muli %big, %big : index
  %7 = arith.index_cast %6 : index to i64
  %8 = arith.addi %5, %7 : i64
  %local = ascend.local_buffer {address = 0, count = 32} : !ascend.local<i64>
  func.call @put(%local, %8) : (!ascend.local<i64>, i64) -> ()
  ascend.barrier all
  ascend.copy_out %local, %out, %c0, %c1 : !ascend.local<i64>, memref<1xi64>, index, index
  ascend.barrier all
  func.return
}
func.func private @put(%to: !ascend.local<i64>, %x: i64) attributes {ascend.vector_function} {
  %at = arith.constant 0 : i32
  %all = ascend.create_mask : vector<32xi1>
  %0 = ascend.duplicate %x : (i64) -> vector<32xi64>
  ascend.store %to, %at, %0, %all : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
  func.return
}"""


@needs("g++")
def test_scalars_keep_their_width_and_sign_in_cpp(tmp_path):
    compiled, out = ascend.Compiled([SCALARS], tmp_path), np.zeros(1, np.int64)
    for a, b, expected in [(200, 100, -56), (100, 200, 200), (100, 27, 127)]:
        compiled.launch(SCALARS, [out, a, b])
        assert out[0] == 10**10 + expected


@pytest.mark.parametrize("name", ["main", "Reg", "PIPE_V", "int", '"a b"'])
def test_a_kernel_name_that_cpp_cannot_take_is_refused(name):
    with pytest.raises(tilehist.Error, match="the function name"):
        ascend.emitted(SWAPS.replace("@swaps", f"@{name}"))


@needs("g++")
def test_the_model_notices_a_missing_flag(tmp_path):
    case = Case("", np.zeros((1, 9), np.uint8), 0)
    old = "SetFlag<AscendC::HardEvent::MTE2_V>"
    compiled = ascend.Compiled(
        [case.text], tmp_path, lambda code: code.replace(old, "GetBlockIdx();//")
    )
    with pytest.raises(ascend.ModelError, match="WaitFlag never ends"):
        compiled.run(case.text, case.inputs)


MODES = "HistogramsBinType::BIN0, HistogramsType::FREQUENCY"


@needs("g++")
@pytest.mark.parametrize(
    ("statement", "compiles"),
    [
        (f"Histograms<uint8_t, uint16_t, {MODES}>(words, bytes, mask)", True),
        (f"Histograms<uint16_t, uint8_t, {MODES}>(words, bytes, mask)", False),
        (f"Histograms<uint8_t, uint16_t, {MODES}>(words, bytes, CreateMask<uint8_t>())", False),
        ("LoadAlign<uint8_t>(bytes, pointer)", False),
        ("LoadAlign<uint16_t>(bytes, pointer)", False),
        ("Arange<uint16_t>(words, uint16_t(0))", False),
    ],
)
def test_the_model_is_as_strict_as_the_real_signatures(statement, compiles):
    code = f"""#include "kernel_operator.h"
    using namespace AscendC::Reg;
    void f(RegTensor<uint8_t>& bytes, RegTensor<uint16_t>& words, MaskReg& mask, uint16_t* pointer)
    {{ {statement}; }}"""
    command = [*ascend.COMPILER, "-fsyntax-only", "-xc++", "-"]
    done = subprocess.run(command, input=code, capture_output=True, text=True)
    assert (done.returncode == 0) == compiles, done.stderr


def holding(registers):
    """A function in which this many registers are live at once."""
    lines = [f"%r{n} = ascend.duplicate %x : (i8) -> {U8}" for n in range(registers)]
    lines += [
        f"%s{n} = ascend.add %{'r0' if n == 1 else f's{n - 1}'}, %r{n}, %all"
        f" : ({U8}, {U8}, {MASK}) -> {U8}"
        for n in range(1, registers)
    ]
    lines.append(f"func.return %s{registers - 1} : {U8}")
    body = "\n".join(lines)
    return f"func.func @f(%x: i8) -> {U8} {{\n%all = ascend.create_mask : {MASK}\n{body}\n}}"


def test_32_vector_registers_fit_and_33_do_not():
    np.testing.assert_array_equal(tilehist.compile(holding(32))(3), np.full(256, 96))
    with pytest.raises(tilehist.Error, match=r"33 vector registers are live here, but .* has 32"):
        tilehist.compile(holding(33))


def test_a_local_tensor_is_whole_blocks():
    assert "VECCALC, 0, 4);" in ascend.emitted(SCALARS.replace("count = 32", "count = 1"))


def test_a_function_cannot_have_the_name_of_a_launcher():
    with pytest.raises(tilehist.Error, match="'swaps_launch' is needed for launching 'swaps'"):
        ascend.emitted(SWAPS + SCALARS.replace("@scalars", "@swaps_launch"))


CALLER = """
#include "kernel.h"
int main(void) {
  static uint8_t src[5000];
  static uint32_t counts[256], scratch[1 << 15];
  for (int n = 0; n < 5000; ++n) src[n] = n % 100;
  if (kernel_scratch_bytes(1, 5000) > sizeof scratch) return 1;
  kernel_launch(NULL, 2, src, 1, 5000, counts, scratch);
  return counts[9] == 500 && counts[255] == 5000 ? 0 : 2;
}
"""


@needs("gcc", "g++")
def test_a_c_program_calls_a_kernel_through_its_header(tmp_path):
    text = Case("", np.zeros((1, 1), np.uint8), 0, dynamic=True).text
    (tmp_path / "kernel.h").write_text(ascend.emitted(text, True, "header"))
    (tmp_path / "kernel.cpp").write_text(ascend.for_the_model(ascend.emitted(text, True)))
    (tmp_path / "main.c").write_text(CALLER)
    for command in (
        ["gcc", "-Wall", "-Werror", "-c", "main.c"],
        [*ascend.COMPILER, "-include", "kernel.h", "kernel.cpp", "main.o"],
        ["./a.out"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)


def test_a_scalar_function_returns_only_into_its_parameters():
    text = """
    func.func @kernel() {
      %one = func.call @one() : () -> i64
      func.return
    }
    func.func private @one() -> i64 attributes {ascend.scalar_function} {
      %one = arith.constant 1 : i64
      func.return %one : i64
    }"""
    with pytest.raises(tilehist.Error, match="as new values for its last parameters"):
        ascend.emitted(text)
