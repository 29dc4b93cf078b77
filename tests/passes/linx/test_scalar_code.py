"""`convert-scf-to-linx` and the scalar allocator, against the interpreter of the stock ops."""

import re

import numpy as np
import pytest

import tilehist

from support.engines import run
from support.linx import compiled, run_assembly
from support.reference import assert_same_bits
from support.scalar_programs import INPUTS, scalar_program

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def inputs_for(seed):
    return [np.random.default_rng(seed).integers(0, 1 << 64, (1, INPUTS), np.uint64)]


def expected_of(text, seed):
    return run(text, inputs_for(seed), "scalar", interpret=True)[0]


@pytest.mark.parametrize("seed", range(2, 11))
def test_random_functions(seed):
    text = scalar_program(seed, variables=(4, 12, 30)[seed % 3])
    (found,) = run(text, inputs_for(seed), "linx", interpret=seed % 4 == 3)
    assert_same_bits(found, expected_of(text, seed))


@pytest.mark.parametrize(
    ("sizes", "instruction"),
    [
        ({"variables": 30, "buffer_words": 5000}, r"sdi t#1, \[u#1, \d+\]"),
        ({"variables": 24, "statements": 30}, r" BSTART\.STD COND"),
    ],
    ids=["far-slots", "far-branches"],
)
def test_what_only_large_functions_need(sizes, instruction):
    text = scalar_program(1, repeats=2, **sizes)
    assembly = compiled(text)
    assert re.search(instruction, assembly)
    assert_same_bits(run_assembly(assembly, inputs_for(1))[0], expected_of(text, 1))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("divsi", [2, -2, -2, 2, -3]),
        ("remsi", [1, -1, 1, -1, 0]),
        ("floordivsi", [2, -3, -3, 2, -3]),
    ],
)
def test_signed_division(name, expected):
    text = f"""
    func.func @f(%x: memref<5xi16>, %y: memref<5xi16>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c5 = arith.constant 5 : index
      scf.for %at = %c0 to %c5 step %c1 {{
        %left = memref.load %x[%at] : memref<5xi16>
        %right = memref.load %y[%at] : memref<5xi16>
        %found = arith.{name} %left, %right : i16
        memref.store %found, %x[%at] : memref<5xi16>
      }}
      func.return
    }}"""
    found, _ = tilehist.compile(text, "linx")([7, -7, 7, -7, -9], [3, 3, -3, -3, 3])
    assert found.view(np.int16).tolist() == expected


SQUARES = """
func.func @squares(%out: memref<2x3xi16>, %first: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = arith.extsi %first : i8 to i16
  scf.for %col = %c0 to %c3 step %c1 {
    %step = arith.index_cast %col : index to i16
    %number = arith.addi %start, %step : i16
    %square = arith.muli %number, %number : i16
    memref.store %square, %out[%c1, %col] : memref<2x3xi16>
  }
  func.return
}
"""


def test_a_function_that_was_written_by_hand():
    program = tilehist.compile(SQUARES, "linx")
    assert program(np.zeros((2, 3), np.uint16), -3).tolist() == [[0, 0, 0], [9, 4, 1]]
    assert "mul " in program.emit("asm")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f(%x: i8) -> i8 { func.return %x : i8 }", "gives nothing back"),
        (SQUARES.replace("2x3", "2x?"), "only its first size may be"),
        (
            SQUARES.replace(
                "func.return", "%v = vector.broadcast %first : i8 to vector<4xi8>\nfunc.return"
            ),
            "no vector registers, which vector.broadcast needs",
        ),
    ],
)
def test_what_cannot_be_a_kernel_says_why(text, message):
    program = tilehist.compile(text, "linx")
    with pytest.raises(tilehist.Error, match=message):
        program.emit("bin")
