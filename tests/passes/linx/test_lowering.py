"""The shared cases, and shapes beyond one tile, from encoded bytes and from lowered IR."""

import re
from dataclasses import replace

import numpy as np
import pytest
from xdsl.context import Context

import tilehist
from tilehist import source
from tilehist.backends.interpreter.lowered import interpreter
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.linx.assembler import assemble
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.runtime.inputs import bind, results_of
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support.cases import CASES, Case, crowded, matching_idx, random_case, tile, uniform
from support.engines import by_name, check_case, prepare, run
from support.examples import EXAMPLES, check_example
from support.linx import compiled, run_assembly
from support.programs import random_program
from support.reference import assert_same_bits
from support.selection import SELECTIONS

# The model warns of anything that the manual and the vendor's emulator read differently.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")
both_ways = pytest.mark.parametrize("interpret", [False, True])


def _large_cases(rng):
    def prefixes(src, byte, dtype):
        return (src[:, :1] >> 8 * (byte + 1)).astype(dtype)

    tall = crowded(rng, (1000, 40), np.uint16)
    yield Case("1000-rows", tall, 0, prefixes(tall, 0, np.uint8), valid=(1000, 37))
    yield Case("1000-rows-shared-prefix", tall, 0, prefix=prefixes(tall[:1], 0, np.uint32))
    tall = crowded(rng, (1000, 9), np.uint32)
    yield Case("1000-rows-u32", tall, 1, matching_idx(tall, 1), counts=np.uint64)
    yield Case("1000-prefixes", tall, 0, prefix=prefixes(tall, 0, np.uint32), counts=np.uint8)
    yield Case("70000-rows", tall[:1], 3, pad="max", dst_shape=(70_000, 257), counts=np.uint8)
    yield Case("wide-padding", tall[:4], 3, pad="max", dst_shape=(7, 100_000), counts=np.uint64)
    yield Case("no-columns", tall, 3, valid=(900, 0), pad="max", dst_shape=(1000, 259))
    wide = crowded(rng, (7, 140_000), np.uint32)
    yield Case("nested-loops", wide, 2, matching_idx(wide[:, :99], 2), valid=(7, 139_999))
    yield Case("whole-strips", wide[:3, :131_072], 1, prefix=prefixes(wide[:3], 1, np.uint16))


LARGE = list(_large_cases(np.random.default_rng(7)))


@pytest.mark.parametrize("case", [*CASES, *LARGE], ids=by_name)
def test_case(case):
    check_case(case, "linx")


@pytest.mark.parametrize("case", [*CASES[::12], *LARGE[::4]], ids=by_name)
def test_case_as_ir(case):
    check_case(case, "linx", interpret=True)


def test_random_cases():
    for seed in range(20):
        check_case(random_case(seed), "linx")


@pytest.mark.parametrize("number", range(len(SELECTIONS)), ids=map(by_name, SELECTIONS))
def test_selection(number):
    SELECTIONS[number].check(("kth_value", "topk", "kth_value", "argsort")[number % 4], "linx")


@pytest.mark.parametrize("dtype", [np.float16, np.int64])
def test_a_list_of_ranks(dtype):
    src = np.array([[3, -0.0, -7, 0, 300, -0.0]]).astype(dtype)
    found = tilehist.kth_value(src, [6, 2, 3], target="linx")
    assert_same_bits(found, src[:, [4, 1, 3]])


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    check_example(name, "ir", "linx")


@pytest.mark.parametrize("style", ["general", "chains"])
@pytest.mark.parametrize("seed", range(4))
def test_random_programs(seed, style):
    program = random_program(seed, style, max_cols=60)
    expected = run(program.text, program.inputs, "tile")
    for found, wanted in zip(run(program.text, program.inputs, "linx"), expected, strict=True):
        assert_same_bits(found, wanted)


@pytest.mark.parametrize("left_out", [4, 2, 1, 0])
def test_each_stage_is_saved_and_runs(left_out):
    case = LARGE[-2]
    module = source.parse(case.text)
    steps = find_target("linx").pipeline(Options())
    for step in steps[: len(steps) - left_out]:
        step.apply(Context(), module)
    saved = source.to_text(module)
    module = source.parse(saved)
    (function,) = module.ops
    call = bind(signature_of(function), case.inputs)
    interpreter(module, function, Monitor(), 128)(call)
    assert_same_bits(results_of(call)[0], case.expected)
    assert_same_bits(tilehist.compile(saved)(*case.inputs), case.expected)


@pytest.mark.parametrize("options", [{}, {"expand_blocks": True, "show_encoding": True}])
def test_assembly_runs_like_its_source(options):
    case = LARGE[0]
    text = compiled(case.text, **options)
    assert ("THISTOGRAM <" in text) == (not options)
    assert assemble(text).code == compiled(case.text, "bin")
    assert_same_bits(run_assembly(text, case.inputs)[0], case.expected)


def test_an_input_may_end_at_its_last_valid_element():
    case = Case("", uniform(np.random.default_rng(1), (3, 64), np.uint16), 1, valid=(2, 33))
    function = prepare(case.text, "linx")
    call = bind(function.signature, case.inputs)
    call = replace(call, buffers=call.buffers | {"src": call.buffers["src"][: 64 + 33]})
    function.engine.run(call)
    assert_same_bits(results_of(call)[0], case.expected)


def top_byte(rows, cols):
    src, dst = tile((rows, cols), np.uint32), tile((rows, 256), np.uint32)
    return (
        f"func.func @f(%src: {src}) -> {dst} {{\n"
        f"  %dst = hist.histogram %src byte 3 : ({src}) -> {dst}\n  func.return %dst : {dst}\n}}\n"
    )


def test_code_size_is_bounded():
    shapes = [(100, 10**6), (10**6, 10**6), (7, 10**11), (4 * 10**9, 200)]
    assert max(len(compiled(top_byte(*shape), "bin")) for shape in shapes) < 700


@pytest.mark.parametrize("name", ['"a b"', '"f:\\0ABSTOP"', "int"])
def test_an_unsafe_name_runs_but_is_no_symbol(name):
    text = top_byte(1, 1).replace("@f", f"@{name}")
    assert run(text, [np.zeros((1, 1), np.uint32)], "linx")[0].all()
    with pytest.raises(tilehist.Error, match="cannot be a symbol"):
        compiled(text)


@pytest.mark.parametrize("name", ["a0", "last", "THISTOGRAM"])
def test_a_name_may_look_like_assembly(name):
    text = top_byte(1000, 4).replace("@f", f"@{name}")
    assert assemble(compiled(text)).code == compiled(text, "bin")


def sums(arguments, shape, dtype=np.uint16):
    """Gives twice the sum of its arguments, and the first one. Two rounds read each argument."""
    kind = tile(shape, dtype)
    lines = [f"%s0 = hist.copy %x0 : ({kind}) -> {kind}"]
    for step in range(1, 2 * arguments):
        lines += [
            f"%c{step} = hist.copy %x{step % arguments} : ({kind}) -> {kind}",
            f"%s{step} = hist.add %s{step - 1}, %c{step} : ({kind}, {kind}) -> {kind}",
        ]
    parameters = ", ".join(f"%x{n}: {kind}" for n in range(arguments))
    lines.append(f"func.return %s{2 * arguments - 1}, %x0 : {kind}, {kind}")
    return f"func.func @f({parameters}) -> ({kind}, {kind}) {{\n" + "\n".join(lines) + "\n}"


@pytest.mark.parametrize("shape", [(2, 3), (0, 3), (900, 130), (4, 100_001)])
def test_many_ops_with_every_argument_register(shape):
    rng = np.random.default_rng(5)
    inputs = [uniform(rng, shape, np.uint16) for _ in range(5)]
    total, first = run(sums(5, shape), inputs, "linx")
    assert_same_bits(total, sum(inputs) * 2)
    assert_same_bits(first, inputs[0])


@both_ways
def test_more_buffers_than_registers(interpret):
    rng = np.random.default_rng(5)
    inputs = [uniform(rng, (2, 3), np.uint16) for _ in range(24)]
    total, _ = run(sums(24, (2, 3)), inputs, "linx", interpret=interpret)
    assert_same_bits(total, sum(inputs) * 2)


@pytest.mark.parametrize("shape", [(2, 3), (900, 130), (40, 100_001)])
def test_what_fits_the_free_registers_uses_no_stack(shape):
    assert "sp" not in compiled(sums(5, shape))


@pytest.mark.parametrize("case", LARGE, ids=by_name)
def test_a_static_histogram_uses_no_stack_or_scratch(case):
    assert not re.search(r"\bsp\b|@scratch", compiled(case.text))


def test_a_tile_of_unknown_size_in_a_function_of_memrefs_is_refused():
    text = """
    !t = !hist.tile<1x?xui8>
    func.func @f(%x: memref<?xi8>, %n: index) {
      %tile = hist.view %x sizes(%n) : memref<?xi8> to !t
      %twice = hist.add %tile, %tile : (!t, !t) -> !t
      hist.copy %twice into %tile : (!t) -> !t
      func.return
    }"""
    with pytest.raises(tilehist.Error, match=r"has no heap.* take it: host, scalar"):
        tilehist.compile(text, "linx")


def test_several_functions():
    text = top_byte(400, 2) + top_byte(500, 3).replace("@f", "@g")
    src = uniform(np.random.default_rng(3), (500, 3), np.uint32)
    assert_same_bits(tilehist.compile(text, "linx")["g"](src), Case("", src, 3).expected)
    program = assemble(compiled(text))
    assert program.code == compiled(text, "bin")
    assert program.labels["g"] == len(compiled(top_byte(400, 2), "bin"))
