"""The general tile ops and the steps of sorting, against the tile interpreter."""

import numpy as np
import pytest

from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects import hist
from tilehist.passes import scalar_ops
from tilehist.passes.ascend import convert_hist_to_ascend
from tilehist.passes.builder import I32, local, outlined

from support import ascend
from support.cases import column, crowded, tile, uniform
from support.engines import needs, run
from support.reference import assert_same_bits

BINARY = (
    "addi subi muli divui remui divsi remsi floordivsi shli shrui shrsi minui maxui minsi maxsi"
)


def program(inputs, *ops):
    """Each op is its text, with `%a`, `%b`, ... for the inputs, its results' types, and a body."""
    types = {
        f"%{name}": tile(array.shape, array.dtype)
        for name, array in zip("abcde", inputs, strict=False)
    }
    arguments, lines, results = dict(types), [], {}
    for text, kinds, *body in ops:
        made = {f"%r{len(results) + n}": kind for n, kind in enumerate(kinds)}
        used = [types[word] for word in text.replace(",", "").split() if word in types]
        signature = f"({', '.join(used)}) -> ({', '.join(kinds)})"
        lines.append(f"{', '.join(made)} = hist.{text} : {signature} {''.join(body)}")
        results |= made
        types |= made
    returned = ", ".join(results.values())
    heading = f"func.func @kernel({', '.join(f'{n}: {t}' for n, t in arguments.items())})"
    lines.append(f"func.return {', '.join(results)} : {returned}")
    return f"{heading} -> ({returned}) {{\n" + "\n".join(lines) + "\n}", inputs


def awkward(rng, shape, dtype):
    limits = np.iinfo(dtype)
    edges = np.array([0, 1, 2, 7, limits.bits, limits.max, limits.min, limits.max - 1], dtype)
    return np.where(
        rng.random(shape) < 0.6, rng.choice([*edges, *~edges], shape), uniform(rng, shape, dtype)
    )


def every_binary_op(bits, result):
    """The results are mixed by multiplying, so that a wrong one shows."""
    lines = [f"%mix0 = arith.constant 0 : i{result}", f"%odd = arith.constant 29 : i{result}"]
    for n, name in enumerate(BINARY.split()):
        lines.append(f"%v{n} = arith.{name} %x, %y : i{bits}")
        wide = f"%v{n}"
        if result > bits:
            lines.append(f"%w{n} = arith.ext{'us'[n % 2]}i %v{n} : i{bits} to i{result}")
            wide = f"%w{n}"
        lines.append(f"%m{n} = arith.muli %mix{n}, %odd : i{result}")
        lines.append(f"%mix{n + 1} = arith.addi %m{n}, {wide} : i{result}")
    return (
        f"(%x: i{bits}, %y: i{bits}) {{\n"
        + "\n".join(lines)
        + f"\nhist.yield %mix{n + 1} : i{result}\n}}"
    )


FLAGS = """(%x: i16, %y: i16, %z: i8) {
  %true = arith.constant true
  %less = arith.cmpi slt, %x, %y : i16
  %more = arith.cmpi uge, %x, %y : i16
  %odd = arith.trunci %z : i8 to i1
  %either = arith.select %odd, %less, %more : i1
  %not = arith.xori %either, %true : i1
  %ones = arith.extsi %not : i1 to i8
  %low = arith.trunci %x : i16 to i8
  %out = arith.select %less, %ones, %low : i8
  hist.yield %out : i8
}"""


def crowded_body(count):
    """This many values are live at once."""
    lines = [
        f"%c{n} = arith.constant {n + 2} : i16\n%v{n} = arith.muli %x, %c{n} : i16"
        for n in range(count)
    ]
    lines += [
        f"%s{n} = arith.xori %{'v0' if n == 1 else f's{n - 1}'}, %v{n} : i16"
        for n in range(1, count)
    ]
    return "(%x: i16) {\n" + "\n".join(lines) + f"\nhist.yield %s{count - 1} : i16\n}}"


def _programs(rng):
    for source, result in (("i1", "i1"), ("i2", "i4"), ("i8", "i8")):
        pair = [awkward(rng, (2, 300), source) for _ in range(2)]
        body = every_binary_op(8 * int(source[1]), 8 * int(result[1]))
        yield f"map-{source}", program(pair, ("map %a, %b", [tile((2, 300), result)], body))

    shorts = awkward(rng, (3, 200), np.int16)
    yield (
        "map-flags-and-repeats",
        program(
            [shorts, awkward(rng, (1, 200), np.int16), column([1, 2, 5])],
            ("map %a, %b, %c", [tile((3, 200), "u1")], FLAGS),
            ("map %a", [tile((3, 200), "i2")], crowded_body(12)),
        ),
    )
    few = shorts[:2, :9].copy()
    yield "map-too-crowded", program([few], ("map %a", [tile((2, 9), "i2")], crowded_body(40)))

    yield (
        "sums",
        program(
            [
                awkward(rng, (3, 333), np.int8),
                awkward(rng, (2, 13_000), np.int64),
                shorts[:, :2].copy(),
            ],
            ("reduce %a by add axis 1", [tile((3, 1), "i8")]),
            ("reduce %a by min axis 1", [tile((3, 1), "i1")]),
            ("reduce %a by max axis 0", [tile((1, 333), "i1")]),
            ("reduce %a by add axis 0", [tile((1, 333), "u4")]),
            ("reduce %b by max axis 1", [tile((2, 1), "i8")]),
            ("reduce %c by add axis 1", [tile((3, 1), "u1")]),
            ("scan %a", [tile((3, 333), "i2")]),
            ("scan %a exclusive", [tile((3, 333), "i8")]),
        ),
    )
    yield (
        "long-scan",
        program([uniform(rng, (1, 12_500), np.uint32)], ("scan %a", [tile((1, 12_500), "u4")])),
    )

    wanted = rng.integers(-100, 17_100, (2, 150))
    yield (
        "gather",
        program(
            [
                uniform(rng, (1, 17_000), np.float32),
                wanted,
                uniform(rng, (2, 200), np.uint8),
                wanted.astype("i1"),
            ],
            ("gather %a, %b", [tile((2, 150), "f4")]),
            ("gather %c, %d", [tile((2, 150), "u1")]),
        ),
    )
    yield (
        "bincount",
        program(
            [rng.integers(-5, 700, (2, 4200)).astype("i2"), awkward(rng, (2, 90), np.int8)],
            ("bincount %a", [tile((2, 600), "i8")]),
            ("bincount %b", [tile((2, 300), "u1")]),
        ),
    )
    yield (
        "across-rows",
        program(
            [shorts, shorts[:1] + 1],
            ("concat %a, %b, %a axis 0", [tile((7, 200), "i2")]),
            ("concat %r0, %r0 axis 1", [tile((7, 400), "i2")]),
            ("slice %r1", [tile((5, 6), "i2")]),
            ("transpose %r2", [tile((6, 5), "i2")]),
        ),
    )

    keys, counts = crowded(rng, (2, 8300), np.uint16), tile((2, 256), "u4")
    wrong = np.sort(rng.integers(0, 60, (2, 256), np.uint32))
    yield (
        "scatter",
        program(
            [keys, uniform(rng, (2, 8300), np.float64), keys[:, :50].copy(), wrong],
            ("histogram %a byte 0 unfiltered", [counts]),
            (
                "scatter %a, %r0 byte 0 descending carry %b",
                [tile((2, 8300), "u2"), tile((2, 8300), "f8")],
            ),
            ("scatter %c, %d byte 1", [tile((2, 50), "u2"), tile((2, 50), "i4")]),
        ),
    )
    yield (
        "steps",
        program(
            [
                keys[:, :300].copy(),
                column([40, 299], np.uint64),
                np.array([[0, 7, 301]], np.uint16),
                wrong[:, ::-1].astype("u1"),
            ],
            ("histogram %a byte 1", [counts]),
            ("find_bin %r0, %b", [tile((2, 1), "u8")] * 2),
            ("histogram %a byte 0 prefix %r1", [counts]),
            ("find_bin %r3, %r2 prefix %r1", [tile((2, 1), "u8")] * 2),
            ("pick %a, %r4, %r5", [tile((2, 1), "u2")]),
            ("find_bin %d, %b largest", [tile((2, 1), "u8")] * 2),
            ("kth_values %a, %c", [tile((2, 3), "u2"), tile((2, 3), "i8")]),
        ),
    )


PROGRAMS = dict(_programs(np.random.default_rng(3)))
SPLIT = ("bincount", "across-rows")
RUNS = [*((name, False) for name in PROGRAMS), *((name, True) for name in SPLIT)]


def check(name, split_rows, runner, cores):
    text, inputs = PROGRAMS[name]
    expected = run(text, inputs, "tile")
    for found, wanted in zip(runner(text, inputs, cores, split_rows), expected, strict=True):
        assert_same_bits(found, wanted)


@pytest.mark.parametrize(("name", "split_rows"), RUNS)
def test_program(name, split_rows):
    check(name, split_rows, ascend.interpret, 5 if split_rows else 3)


@needs("g++")
def test_programs_as_cpp(tmp_path):
    texts = {name: text for name, (text, _) in PROGRAMS.items()}
    compiled = ascend.Compiled(texts.values(), tmp_path, split=[texts[name] for name in SPLIT])
    for name, split_rows in RUNS:
        print(name)
        for cores in (1, 4):
            check(name, split_rows, compiled.run, cores)


@pytest.mark.parametrize(
    "name", ["map-i1", "map-flags-and-repeats", "long-scan", "gather", "bincount"]
)
def test_whole_rows_stay_off_the_scalar_unit(name):
    monitor = Monitor()
    ascend.interpret(*PROGRAMS[name], monitors=[monitor])
    assert monitor.profile["ascend.set_value"] == 0


def test_an_op_with_only_a_scalar_lowering_may_use_helpers_and_local_buffers(monkeypatch):
    @outlined
    def move(target, source):
        kept = local(1, I32, "kept")
        kept[0] = source[0]
        target[0] = kept[0]

    def transpose(op, operands):
        for n in range(2):
            move(operands[op.dst].row(n), operands[op.src].row(0) + n)

    monkeypatch.setitem(scalar_ops.SCALAR_LOWERINGS, hist.TransposeOp, transpose)
    assert hist.TransposeOp not in convert_hist_to_ascend._LOWERINGS
    text, inputs = program([np.array([[5, 6]], np.uint32)], ("transpose %a", [tile((2, 1), "u4")]))
    assert_same_bits(ascend.interpret(text, inputs, 2)[0], inputs[0].T)
    assert "SetValue" in ascend.emitted(text)
