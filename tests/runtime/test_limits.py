"""Each limit admits real use, and refuses what lies beyond it by name."""

import re
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.runtime import limits

from support.engines import prepare

TILE = "!hist.tile<1x1xui8>"


def function(body, name="f", arguments="%c: i1"):
    return f"func.func @{name}({arguments}) {{\n{body}\nfunc.return\n}}\n"


def nested(depth, innermost=""):
    return "scf.if %c {\n" * depth + innermost + "}\n" * depth


def chain(length, calls=1, kind="i1", depth=0):
    """Functions that each call the next, `calls` times."""
    bodies = [f"func.call @f{n + 1}(%c) : ({kind}) -> ()\n" * calls for n in range(length - 1)]
    return "".join(
        function(nested(depth, body), f"f{n}", f"%c: {kind}")
        for n, body in enumerate([*bodies, ""])
    )


def aliases(count, uses):
    lines = [f"#a{n + 1} = [{', '.join([f'#a{n}'] * uses)}]\n" for n in range(count)]
    return "#a0 = 0\n" + "".join(lines) + f"module attributes {{a = #a{count}}} {{}}"


def arguments(count, kind):
    return function("", arguments=", ".join(f"%a{n}x: {kind}" for n in range(count)))


BEYOND = {
    "source": (lambda: " " * limits.SOURCE_BYTES + function(""), "larger than the limit of 16,777"),
    "regions": (lambda: function(nested(100_000)), "brackets nest more than 64 deep"),
    "types": (lambda: function("", arguments="%t: " + "tuple<" * 999), "brackets nest more than"),
    "calls": (lambda: chain(65), "nest over 64 deep"),
    "calls-in-regions": (lambda: chain(3, depth=30), "nest over 64 deep"),
    "inlining": (lambda: chain(40, 2, TILE), "would copy over 100,000 ops"),
    "alias-size": (lambda: aliases(50, 2), "aliases expand past the limit"),
    "alias-depth": (lambda: aliases(2000, 1), "brackets nest more than 64 deep"),
    "affine": (
        lambda: arguments(1, f"memref<4xi8, affine_map<(d) -> ({'d mod 3 + ' * 3000}d)>>"),
        "at most 64 operators",
    ),
    "integer": (lambda: function("%x = arith.constant 1 : i99999999999"), "at most 4,096 bits"),
    "constant": (
        lambda: function("%x = arith.constant dense<0> : vector<99999999999xi8>"),
        "dense constants hold at most",
    ),
    "tile": (lambda: arguments(1, "!hist.tile<2x1099511627776xui8>"), "a tile holds at most"),
    "tiles": (lambda: arguments(1024, TILE), "fewer than 1,024 tiles and run-time sizes"),
    "arguments": (lambda: arguments(1025, "i8"), "at most 1,024 arguments"),
    "lanes": (lambda: arguments(1, "vector<4097xi8>"), "1 to 4096 lanes"),
    "stack": (
        lambda: function("%x = memref.alloca() : memref<262145xi32>"),
        "at most 1,048,576 bytes",
    ),
}


@pytest.mark.parametrize(("text", "message"), BEYOND.values(), ids=BEYOND)
def test_beyond_a_limit(text, message):
    with pytest.raises(tilehist.Error, match=message):
        tilehist.compile(text(), "scalar")


@pytest.mark.parametrize("interpret", [True, False])
@pytest.mark.parametrize("text", [function(nested(63)), chain(64)], ids=["regions", "calls"])
def test_the_deepest_nesting_still_runs_and_prints(text, interpret):
    assert prepare(text, "scalar", interpret=interpret).run([1]) == []
    assert source.to_text(source.parse(text)).count("{") > 64


def test_the_most_tiles_still_run_natively():
    names = [f"%a{n}x" for n in range(1021)]
    text = f"""func.func @f({", ".join(f"{name}: {TILE}" for name in names)}) -> {TILE} {{
      %first = hist.copy {names[0]} : ({TILE}) -> {TILE}
      %sum = hist.add %first, {names[-1]} : ({TILE}, {TILE}) -> {TILE}
      func.return %sum : {TILE}
    }}"""
    assert tilehist.compile(text, "scalar")(3, *[0] * 1019, 4).tolist() == [[7]]


@pytest.mark.parametrize(
    ("returned", "target"), [("%counts", "tile"), ("%src", "tile"), ("%counts", "scalar")]
)
def test_a_tile_too_large_for_memory(returned, target):
    huge = "!hist.tile<4294967296x256xui64, valid = [1, 256]>"
    kind = huge if returned == "%counts" else TILE
    text = f"""func.func @f(%src: {TILE}) -> {kind} {{
      %counts = hist.histogram %src byte 0 pad max : ({TILE}) -> {huge}
      func.return {returned} : {kind}
    }}"""
    with pytest.raises(tilehist.Error, match=r"this needs 8,796,093,022,\d+ bytes of memory"):
        prepare(text, target).run([7])


def test_a_broadcast_input_too_large_for_memory():
    program = tilehist.compile(Path(__file__).parents[2] / "examples/top_byte.mlir", "scalar")
    with pytest.raises(tilehist.Error, match="bytes of memory"):
        program(np.broadcast_to(np.uint32(1), (1, 1 << 40)))


@pytest.mark.parametrize("target", ["scalar", "linx"])
def test_empty_tiles_with_a_huge_extent(target):
    kind = "!hist.tile<?x?xui8>"
    text = f"func.func @f(%a: {kind}) -> {kind} {{ func.return %a : {kind} }}"
    program = tilehist.compile(text, target, interpret=True)
    assert program(np.empty((1 << 40, 0), np.uint8)).shape == (1 << 40, 0)
    with pytest.raises(tilehist.Error, match=r"a tile holds at most .*, but a has 0 x"):
        program(np.empty((0, 1 << 62), np.uint8))


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", page)}
    assert {getattr(limits, name) for name in dir(limits) if name.isupper()} <= stated
