"""The builder's floats and gathers give NumPy's numbers, on every engine of the CPUs."""

import operator
import re
from fractions import Fraction

import numpy as np
import pytest
from xdsl.dialects.builtin import MemRefType, ModuleOp

import tilehist
from tilehist import source
from tilehist.dialects.common.types import integer
from tilehist.dialects.vec import FloatPredicate
from tilehist.passes import builder as b
from tilehist.passes.kernels.registers import Registers

from support.toolchains import needs_cross_tools

COUNT = 256
KINDS = {2: b.F16, 4: b.F32, 8: b.F64}
RELATIONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def build(registers, bits, cases):
    """A function that stores a row of results for each case, given two rows of floats."""
    module, row = ModuleOp([]), MemRefType(integer(bits), [COUNT])
    results = MemRefType(b.I64, [COUNT * len(cases)])
    with b.building(module):
        with b.function("f", [row, row, results]) as function:
            *rows, out = map(b.Buffer, function.args)
            for step in registers.steps(COUNT, 64):
                x, y = (b.bitcast(step.load(row), KINDS[bits // 8]) for row in rows)
                for number, case in enumerate(cases):
                    found = case(x, y)
                    if found.is_float:
                        found = b.where(b.is_nan(found), -1, b.bitcast(found, integer(found.bits)))
                    step.store(out + number * COUNT, found.to(b.I64))
            b.give_back()
        module.body.block.add_op(function)
    return source.to_text(module)


def pairs(dtype):
    info = np.finfo(dtype)
    numbers = [0.0, -0.0, 0.1, -0.5, 1.5, 2.5, -3.7, 1 + info.eps, 65519.9, 1e-7, 3e9, np.nan]
    numbers += [info.max, info.smallest_subnormal, np.inf, -np.inf]
    return [grid.ravel() for grid in np.meshgrid(*[np.array(numbers, dtype)] * 2)]


def rounding_error(x, y):
    """What a fused `x * y - round(x * y)` gives. The product's own error is always a float."""

    def one(x, y):
        if not (np.isfinite(x) and np.isfinite(y)):
            return np.nan
        if np.isinf(x * y):
            return -(x * y)
        return float(Fraction(float(x)) * Fraction(float(y)) - Fraction(float(x * y)))

    return np.array(list(map(one, x, y))).astype(x.dtype)


def cases_for(dtype):
    """Each case in the builder's terms, and in NumPy's."""
    size = np.dtype(dtype).itemsize
    own, other, bits = KINDS[size], KINDS[12 - size], integer(8 * size)
    alike = [operator.add, operator.sub, operator.mul, operator.truediv, *RELATIONS]
    cases = {function: function for function in [*alike, lambda x, y: 0.1 - x * y * 3]}
    unary = {b.sqrt: np.sqrt, b.floor: np.floor, b.ceil: np.ceil, b.trunc: np.trunc}
    for ours, numpys in (unary | {b.round_even: np.rint}).items():
        cases[lambda x, y, f=ours: f(x)] = lambda x, y, f=numpys: f(x)
    if dtype is np.float32:
        cases[lambda x, y: b.to_float(b.to_float(x, b.F16), own)] = lambda x, y: np.float32(
            np.float16(x)
        )
    return cases | {
        b.minimum: lambda x, y: np.where(x < y, x, y),
        b.maximum: lambda x, y: np.where(x > y, x, y),
        lambda x, y: b.compare(FloatPredicate.UGE, x, y): lambda x, y: ~(x < y),
        lambda x, y: b.compare(FloatPredicate.ONE, x, y): lambda x, y: (x < y) | (x > y),
        lambda x, y: b.multiply_add(x, y, x * y * -1): rounding_error,
        lambda x, y: b.to_float(x, other): lambda x, y: x.astype(f"f{12 - size}"),
        lambda x, y: b.to_float(b.bitcast(x, bits), b.F32): lambda x, y: np.float32(
            x.view(f"u{size}")
        ),
        lambda x, y: b.to_float(b.bitcast(x, bits), own, signed=True): lambda x, y: dtype(
            x.view(f"i{size}")
        ),
        lambda x, y: b.to_integer(b.minimum(b.maximum(x, -9), 1e9), b.I32): lambda x, y: np.int32(
            np.fmin(np.fmax(x, -9), 1e9)
        ),
    }


ENGINES = [
    pytest.param(Registers(0), {"target": "scalar", "interpret": True}, id="scalars interpreted"),
    pytest.param(Registers(0), {"target": "scalar"}, id="scalars"),
    pytest.param(Registers(64), {"target": "scalar", "interpret": True}, id="vectors interpreted"),
    pytest.param(Registers(64), {"target": "scalar"}, id="vectors"),
    pytest.param(
        Registers(16, scalable=True),
        {"target": "sve2", "qemu": True, "vector_bits": 384},
        marks=needs_cross_tools,
        id="scalable",
    ),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("registers", "options"), ENGINES)
def test_arithmetic(dtype, registers, options):
    (x, y), cases = pairs(dtype), cases_for(dtype)
    program = tilehist.compile(build(registers, 8 * x.itemsize, cases), **options)
    given = (v.view(f"u{x.itemsize}") for v in (x, y))
    *_, rows = program(*given, np.zeros(COUNT * len(cases), np.uint64))
    for number, (row, meaning) in enumerate(
        zip(rows.reshape(-1, COUNT), cases.values(), strict=True)
    ):
        with np.errstate(all="ignore"):
            expected = meaning(x, y)
        bits = expected.view(f"u{expected.itemsize}")
        assert row.tolist() == np.where(np.isnan(expected), ~(bits & 0), bits).tolist(), number


@pytest.mark.parametrize(("registers", "options"), ENGINES[2:])
def test_gather(registers, options):
    table = np.arange(COUNT, dtype=np.uint32) * 7
    positions = np.random.default_rng(0).integers(-100, 400, COUNT, np.int32)
    module = ModuleOp([])
    with b.building(module):
        with b.function("f", [MemRefType(b.I32, [COUNT])] * 2) as function:
            cells, row = map(b.Buffer, function.args)
            for step in registers.vectors(COUNT, registers.lanes(32)):
                at = step.load(row)
                step.store(
                    row, (cells + 100).gather(at, at + 100 < COUNT) + cells.gather(at.to(b.I8))
                )
            b.give_back()
        module.body.block.add_op(function)
    _, found = tilehist.compile(source.to_text(module), **options)(table, positions.view("u4"))
    expected = np.pad(table, (0, 300))[positions + 100] + table[positions % 256]
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("case", "feature"),
    [
        (lambda x, y: b.floor(x), "math.floor needs sse4.1"),
        (lambda x, y: b.multiply_add(x, y, 1), "math.fma needs fma"),
        (lambda x, y: b.to_float(b.to_float(x, b.F16), b.F32), "arith.truncf needs f16c"),
    ],
)
def test_what_a_cpu_lacks_is_refused_and_not_called_in_a_library(case, feature):
    text = build(Registers(16), 32, [case])
    with pytest.raises(tilehist.Error, match=f"{feature}, which x86-64 lacks"):
        tilehist.compile(text, "scalar", cpu="x86-64").emit("asm")
    for cpu in ("x86-64-v3", "armv8-a"):
        assembly = tilehist.compile(text, "scalar", True, cpu=cpu).emit("asm")
        assert not re.search(r"\t(callq?|bl)\t", assembly)


def test_the_interpreter_stops_at_a_float_that_fits_no_integer():
    text = build(Registers(16), 32, [lambda x, y: b.to_integer(x, b.I32)])
    x = np.full(COUNT, 2**31, np.float32).view(np.uint32)
    with pytest.raises(
        tilehist.Error, match=r"2147483648\.0 does not fit in a signed integer of 32"
    ):
        tilehist.compile(text, "scalar", True)(x, x, np.zeros(COUNT, np.uint64))
