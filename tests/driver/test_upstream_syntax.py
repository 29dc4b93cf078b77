"""What `mlir-opt` writes reads back in, and the locations of an input are kept."""

from io import StringIO

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp
from xdsl.printer import Printer

import tilehist
from tilehist import source
from tilehist.compiler import pipeline
from tilehist.dialects.common.locations import location_of, places_in
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

from support.engines import needs, run
from support.toolchains import tool

needs_mlir = needs("mlir-opt-22")
GENERIC, DEBUGINFO = "--mlir-print-op-generic", "--mlir-print-debuginfo"
CLEAN_UPS = ["--inline", "--sccp", "--canonicalize", "--cse", "--loop-invariant-code-motion"]

SORT = """
!keys = !hist.tile<1x5xui16>
func.func @sort(%keys: !keys) -> !hist.tile<1x5xsi64> {
  %order = hist.argsort %keys : (!keys) -> !hist.tile<1x5xsi64>
  func.return %order : !hist.tile<1x5xsi64>
}"""
KEYS, ORDER = np.uint16([[700, 2, 300, 2, 256]]), [[1, 3, 4, 2, 0]]

LOCATED = """
!keys = !hist.tile<2x64xui16>
!counts = !hist.tile<2x256xui32>
func.func @f(%keys: !keys) -> !counts {
  %counts = hist.histogram %keys byte 1 : (!keys) -> !counts loc(#count)
  %twice = hist.add %counts, %counts : (!counts, !counts) -> !counts loc("sum"("model.py":8:5))
  func.return %twice : !counts loc("model.py":9:5)
} loc("model.py":6:1)
#count = loc("model.py":7:14)
"""


def mlir_opt(text, *flags):
    return tool(None, "mlir-opt-22", "--allow-unregistered-dialect", *flags, given=text.encode())


def generic(text):
    printed = StringIO()
    Printer(printed, print_generic_format=True).print_op(source.parse(text))
    return printed.getvalue()


@needs_mlir
@pytest.mark.parametrize("flags", [[], [GENERIC], [DEBUGINFO], [GENERIC, DEBUGINFO]], ids=str)
def test_tile_ir_and_cleaned_up_scalar_ir_come_back(flags):
    (order,) = run(mlir_opt(generic(SORT), *flags).decode(), [KEYS], "tile")
    assert order.tolist() == ORDER
    lowered = tilehist.compile(SORT, "scalar", interpret=True).emit("mlir")
    cleaned = mlir_opt(lowered, *CLEAN_UPS, *flags).decode()
    assert "memref.cast" in cleaned
    assert "arith.trunci" in cleaned
    (order,) = run(cleaned, [KEYS], "scalar", interpret=GENERIC in flags)
    assert order.tolist() == ORDER


@needs_mlir
def test_bytecode_is_named(tmp_path):
    (tmp_path / "sort.mlirbc").write_bytes(mlir_opt(generic(SORT), "--emit-bytecode"))
    with pytest.raises(tilehist.Error, match="MLIR bytecode, which mlir-opt turns into text"):
        tilehist.compile(tmp_path / "sort.mlirbc")


@pytest.mark.parametrize("target", TARGETS)
def test_locations_are_kept_through_every_pass(target):
    def check(step, module):
        ops = [op for op in module.walk() if not isinstance(op, ModuleOp)]
        files = {op.name: {place.file for place in places_in(op.location)} for op in ops}
        assert [name for name, found in files.items() if found != {"model.py"}] == [], step
        assert {location_of(op).line for op in ops} >= {6, 7, 8}, step

    pipeline.lower(source.parse(LOCATED), find_target(target), Options(), check)


@needs_mlir
def test_locations_go_out_to_upstream_and_come_back():
    text = tilehist.compile(LOCATED, "scalar", interpret=True).emit("mlir", print_debuginfo=True)
    module = source.parse(mlir_opt(text, "--canonicalize", DEBUGINFO).decode())
    stores = [location_of(op) for op in module.walk() if op.name == "memref.store"]
    assert {(place.file, place.line) for place in stores} == {("model.py", 7), ("model.py", 8)}


@needs_mlir
def test_a_while_loop_with_a_location_reads_back():
    module = source.parse("""func.func @f(%again: i1) {
      scf.while : () -> () { scf.condition(%again) } do { scf.yield } loc("model.py":7:14)
      func.return
    }""")
    stock = StringIO()
    Printer(stock, print_debuginfo=True).print_op(module)
    through_mlir = mlir_opt(source.to_text(module, print_debuginfo=True), DEBUGINFO).decode()
    for text in (stock.getvalue(), through_mlir):
        loop = next(op for op in source.parse(text).walk() if op.name == "scf.while")
        assert location_of(loop).line == 7


@pytest.mark.parametrize(
    ("location", "place"),
    [
        ('"model.py":7:14', "model.py:7:14"),
        ('"model.py":7:14 to :20', "model.py:7:14"),
        ('"model.py":7:14 to 9:2', "model.py:7:14"),
        ('"model.py":7', "model.py:7:1"),
        ('"count"("model.py":7:14)', "model.py:7:14"),
        ('callsite("lib.py":2:3 at "model.py":7:14)', "lib.py:2:3"),
        ('fused<"why">[unknown, "model.py":7:14, "lib.py":2:3]', "model.py:7:14"),
        ("unknown", "<string>:5:3"),
        ('"only a name"', "<string>:5:3"),
    ],
)
def test_an_error_uses_the_location(location, place):
    text = LOCATED.replace("byte 1", "byte 2").replace('"model.py":7:14', location)
    with pytest.raises(tilehist.Error) as raised:
        source.parse(text)
    heading, *excerpt = str(raised.value).splitlines()
    assert heading.startswith(f"{place}: error: hist.histogram")
    assert bool(excerpt) == place.startswith("<string>")


@pytest.mark.parametrize(
    "definitions",
    ["", "#count = loc(#count)", "#count = 3", "#count = loc(unknown)\n#count = loc(unknown)"],
)
def test_a_bad_alias_is_an_error(definitions):
    with pytest.raises(tilehist.Error, match=r"<string>:\d+:\d+: error: .*(alias|count)"):
        source.parse(LOCATED.replace('#count = loc("model.py":7:14)', definitions))


@pytest.mark.parametrize(
    ("to", "message"),
    [("2xi8", "has the shape .3., so it is no memref<2xi8>"), ("?x?xi8", "shapes must agree")],
)
def test_a_wrong_cast_is_caught(to, message):
    text = f"""func.func @f(%a: memref<?xi8>) {{
      %b = memref.cast %a : memref<?xi8> to memref<{to}>
      func.return
    }}"""
    with pytest.raises(tilehist.Error, match=message):
        run(text, [[1, 2, 3]], "scalar", interpret=True)
