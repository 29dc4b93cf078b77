"""Floats in maps, scans and reductions: NumPy's bits at tile level, and the same below it."""

import re
from collections import defaultdict

import numpy as np
import pytest

import tilehist

from support.cases import DTYPES, tile
from support.engines import run
from support.floats import FLOATS, hard_floats, hard_operands, maps_of, single_ops, width
from support.reference import assert_same_bits
from support.toolchains import needs_cross_tools

FORMS = defaultdict(list)
for form in single_ops():
    FORMS[form[1]].append(form)

NUMPYS = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide}
NUMPYS |= {"sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}
NUMPYS |= {"roundeven": np.rint, "minimumf": np.minimum, "maximumf": np.maximum}
RELATIONS = {"oeq": np.equal, "une": np.not_equal, "olt": np.less, "oge": np.greater_equal}


def canonical(numbers):
    return np.where(np.isnan(numbers), np.array(np.nan, numbers.dtype), numbers)


@pytest.mark.parametrize("kinds", FORMS, ids="-".join)
def test_the_tile_interpreter_gives_numpys_numbers(kinds):
    bits = hard_operands(np.random.default_rng(0), kinds, 5000)
    results = run(maps_of(FORMS[kinds]), bits, "tile")
    for (text, _, result), found in zip(FORMS[kinds], results, strict=True):
        op, predicate = re.match(r"\w+\.(\w+) (\w*)", text).groups()
        own = DTYPES.get(kinds[0]) or DTYPES["su"[op == "uitofp"] + kinds[0]]
        operands = [row.view(own) for row in bits]
        with np.errstate(all="ignore"):
            if predicate in RELATIONS:
                assert np.array_equal(found, RELATIONS[predicate](*operands)), text
            elif op in NUMPYS:
                np.testing.assert_array_equal(found.view(own), NUMPYS[op](*operands), text)
            elif op == "fptosi":
                fits = np.abs(operands[0]) < 2.0 ** (width(result) - 1)
                expected = operands[0].astype(DTYPES[f"s{result}"]).view(found.dtype)
                assert np.array_equal(found, np.where(fits, expected, 1 << (width(result) - 1)))
            elif op != "cmpf" and (kinds[0], result) != ("f64", "bf16"):  # ml_dtypes rounds twice.
                expected = operands[0].astype(np.float64 if width(result) == 16 else own)
                found, expected = found.view(DTYPES[result]), expected.astype(DTYPES[result])
                assert_same_bits(canonical(found), canonical(expected))


ENGINES = [
    pytest.param("host", {}, 5001, id="host"),
    pytest.param("host", {"cpu": "x86-64"}, 5001, id="baseline"),
    pytest.param("sve2", {"qemu": True}, 5001, id="sve2", marks=needs_cross_tools),
    pytest.param("ascend", {}, 40, id="ascend"),
    pytest.param("linx", {}, 12, id="linx"),
]
engines = pytest.mark.parametrize(("target", "options", "count"), ENGINES)


@engines
@pytest.mark.parametrize("kinds", [("f64", "f64"), ("f32",), ("f16",)], ids="-".join)
def test_each_kind_of_op_runs_on_each_target(kinds, target, options, count):
    forms = [form for form in FORMS[kinds] if "cmpf" not in form[0] or "cmpf ule" in form[0]]
    text, bits = maps_of(forms), hard_operands(np.random.default_rng(1), kinds, count)
    results = run(text, bits, target, **options)
    for form, found, expected in zip(forms, results, run(text, bits, "tile"), strict=True):
        assert found.tolist() == expected.tolist(), form[0]


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3", "armv8-a"])
def test_nothing_is_left_to_a_library(cpu):
    text = maps_of(FORMS["f64",], 1) + maps_of(FORMS["f16",], 1).replace("@f", "@g")
    assembly = tilehist.compile(text, "host", True, cpu=cpu).emit("asm")
    called = set(re.findall(r"\t(?:callq?|bl)\t(\S+)", assembly))
    assert called
    assert all("tilehist." in name for name in called)


def sums_and_extremes(kind):
    whole, row, column = (tile(shape, DTYPES[kind]) for shape in ("??", (1, "?"), ("?", 1)))
    results = ", ".join([whole, whole, column, column, row])
    return f"""func.func @f(%src: {whole}) -> ({results}) {{
      %0 = hist.scan %src : ({whole}) -> {whole}
      %1 = hist.scan %src exclusive : ({whole}) -> {whole}
      %2 = hist.reduce %src by min axis 1 : ({whole}) -> {column}
      %3 = hist.reduce %src by max axis 1 : ({whole}) -> {column}
      %4 = hist.reduce %src by min axis 0 : ({whole}) -> {row}
      func.return %0, %1, %2, %3, %4 : {results}
    }}"""


def rows_of(kind, cols):
    """Hard numbers with NaNs and without, ordinary ones of either sign, and zeros."""
    rng, dtype = np.random.default_rng(2), DTYPES[kind]
    hard, plain = hard_floats(rng, kind, cols).view(dtype), rng.random(cols).astype(dtype)
    with np.errstate(invalid="ignore"):
        numbers = np.where(np.isnan(hard), plain, hard)
    return np.stack([hard, numbers, plain, -plain, np.copysign(0 * plain, numbers)]).astype(dtype)


@pytest.mark.parametrize("kind", FLOATS)
def test_scans_and_extremes_are_numpys(kind):
    src = rows_of(kind, 300)
    sums, exclusive, smallest, largest, down = run(sums_and_extremes(kind), [src], "tile")
    with np.errstate(all="ignore"):
        assert_same_bits(sums, np.hstack([src[:, :1], canonical(src.cumsum(1))[:, 1:]]))
        assert_same_bits(exclusive, np.hstack([np.zeros_like(src[:, :1]), sums[:, :-1]]))
        assert_same_bits(smallest[:4, 0], canonical(src[:4].min(1)))
        assert_same_bits(largest[:4, 0], canonical(src[:4].max(1)))
        assert_same_bits(down[0], canonical(src.min(0)))
    assert np.signbit([smallest[4, 0], largest[4, 0]]).tolist() == [True, False]
    _, _, smallest, largest, _ = run(sums_and_extremes(kind), [src[:1, :0]], "tile")
    assert (smallest.item(), largest.item()) == (np.inf, -np.inf)


@pytest.mark.parametrize(
    ("engine", "kind"), list(zip(ENGINES, [*FLOATS[::-1], "f32"], strict=True))
)
def test_scans_and_extremes_on_each_target(engine, kind):
    target, options, count = engine.values
    text, src = sums_and_extremes(kind), rows_of(kind, min(count, 300))
    for found, expected in zip(
        run(text, [src], target, **options), run(text, [src], "tile"), strict=True
    ):
        assert_same_bits(found, expected)


@pytest.mark.parametrize("by", ["min", "max"])
def test_extremes_of_the_pieces_of_a_stream_are_combined(by):
    whole, column = tile("??", np.float32), tile(("?", 1), np.float32)
    text = f"""func.func @f(%src: !hist.tile<?x?xui32>) -> {column} {{
      %same = hist.map %src : (!hist.tile<?x?xui32>) -> {whole} (%x: i32) {{ hist.yield %x : i32 }}
      %found = hist.reduce %same by {by} axis 1 : ({whole}) -> {column}
      func.return %found : {column}
    }}"""
    numbers = np.float32([-np.inf, -2, -1, -0.0, 0.0, 1, 2, np.inf, np.nan, -np.nan])
    pairs = np.stack(np.meshgrid(numbers, numbers), -1).reshape(-1, 2)
    src = pairs.repeat([1 << 15, 5], axis=1).view(np.uint32)
    assert_same_bits(*run(text, [src], "scalar"), *run(text, [src], "tile"))
