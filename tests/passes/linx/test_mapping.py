"""Each op that a `hist.map` can do in tile arithmetic, on every pair of bytes."""

import numpy as np
import pytest

from support.engines import run
from support.linx import compiled, run_assembly
from support.reference import assert_same_bits

X, Y = np.indices((256, 256), np.uint8)
PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLAGS = "%p = arith.cmpi ult, %x, %y : i8\n%q = arith.cmpi slt, %x, %y : i8\n"
WIDE = "%w = arith.extsi %x : i8 to i16\n"
BODIES = {
    **{
        name: f"%z = arith.{name} %x, %y : i8"
        for name in ("subi", "muli", "minui", "maxui", "minsi", "maxsi")
    },
    **{
        name: f"%p = arith.cmpi {name}, %x, %y : i8\n%z = arith.extsi %p : i1 to i8"
        for name in PREDICATES
    },
    **{
        f"flags-{name}": f"{FLAGS}%r = arith.{name} %p, %q : i1\n%z = arith.select %r, %x, %y : i8"
        for name in ("andi", "ori", "xori")
    },
    **{
        f"{name}{number}": f"%c = arith.constant {number} : i8\n%z = arith.{name} %x, %c : i8"
        for name, number in (
            *(("shli", 3), ("shli", 8), ("xori", -128)),
            *(("xori", -1), ("ori", -128), ("andi", 127)),
        )
    },
    "low-byte": f"{WIDE}%c = arith.constant 255 : i16\n%low = arith.andi %w, %c : i16\n"
    "%p = arith.cmpi eq, %low, %w : i16\n%z = arith.extui %p : i1 to i8",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_map(body):
    text = f"""
    !t = !hist.tile<256x256xui8>
    func.func @f(%a: !t, %b: !t) -> !t {{
      %out = hist.map %a, %b : (!t, !t) -> !t (%x: i8, %y: i8) {{
        {body}
        hist.yield %z : i8
      }}
      func.return %out : !t
    }}"""
    assembly = compiled(text)
    assert "lbu" not in assembly
    assert_same_bits(run_assembly(assembly, [X, Y])[0], run(text, [X, Y], "tile")[0])
