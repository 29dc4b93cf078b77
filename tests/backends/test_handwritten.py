"""Low-level IR written by hand: the interpreter and LLVM agree on each op, and with Python."""

import operator

import numpy as np
import pytest

import tilehist

LANES = 16


def signed(number, bits):
    return number - (number >> (bits - 1) << bits)


def on_signed(function):
    return lambda a, b, bits: function(signed(a, bits), signed(b, bits))


def on_unsigned(function):
    return lambda a, b, bits: function(a, b)


# %odd is b | 1, and %small is b modulo the width.
ARITHMETIC = {
    "arith.addi %a, %b": on_unsigned(operator.add),
    "arith.subi %a, %b": on_unsigned(operator.sub),
    "arith.muli %a, %b": on_unsigned(operator.mul),
    "arith.andi %a, %b": on_unsigned(operator.and_),
    "arith.ori %a, %b": on_unsigned(operator.or_),
    "arith.xori %a, %b": on_unsigned(operator.xor),
    "arith.minui %a, %b": on_unsigned(min),
    "arith.maxui %a, %b": on_unsigned(max),
    "arith.minsi %a, %b": on_signed(min),
    "arith.maxsi %a, %b": on_signed(max),
    "arith.divui %a, %odd": lambda a, b, bits: a // (b | 1),
    "arith.remui %a, %odd": lambda a, b, bits: a % (b | 1),
    "arith.shli %a, %small": lambda a, b, bits: a << b % bits,
    "arith.shrui %a, %small": lambda a, b, bits: a >> b % bits,
    "arith.shrsi %a, %small": lambda a, b, bits: signed(a, bits) >> b % bits,
    "math.ctpop %a": lambda a, b, bits: f"{a:b}".count("1"),
    "math.ctlz %a": lambda a, b, bits: bits - len(f"{a:b}".lstrip("0")),
    "math.cttz %a": lambda a, b, bits: bits - len(f"{a:0{bits}b}".rstrip("0")),
}
PREDICATES = {"eq": on_unsigned(operator.eq), "ne": on_unsigned(operator.ne)} | {
    sign + name: read(getattr(operator, name))
    for sign, read in (("s", on_signed), ("u", on_unsigned))
    for name in ("lt", "le", "gt", "ge")
}

widths = pytest.mark.parametrize("bits", [8, 16, 32, 64])


def operands(bits):
    """Every pair of some telling numbers."""
    half = 1 << (bits - 1)
    numbers = [0, 1, 6, bits - 1, half - 1, half, 2 * half - 1, 0x9E3779B97F4A7C15 % (2 * half)]
    return [grid.ravel() for grid in np.meshgrid(*[np.array(numbers, f"u{bits // 8}")] * 2)]


def both_ways(text, *inputs):
    """What the buffers hold afterwards, which must not depend on the engine."""
    programs = [tilehist.compile(text, "scalar", interpret) for interpret in (True, False)]
    assert ["native" in repr(program) for program in programs] == [False, True]
    interpreted, native = (program(*inputs) for program in programs)
    np.testing.assert_equal(interpreted, native)
    return native


def check(bits, lanes, cases):
    """Each case is IR that makes `%r` of `%a` and `%b`, and what each lane should then hold."""
    element, (xs, ys) = f"i{bits}", operands(bits)
    kind, buffer = f"vector<{lanes}x{element}>" if lanes else element, f"memref<64x{element}>"
    table = f"memref<{len(cases)}x64x{element}>"
    dialect, also = ("vector", f", {kind}") if lanes else ("memref", "")
    lines = [
        f"%one = arith.constant {'dense<1>' if lanes else 1} : {kind}",
        f"%most = arith.constant {f'dense<{bits - 1}>' if lanes else bits - 1} : {kind}",
        f"%a = {dialect}.load %xs[%i] : {buffer}{also}",
        f"%b = {dialect}.load %ys[%i] : {buffer}{also}",
        f"%odd = arith.ori %b, %one : {kind}",
        f"%small = arith.andi %b, %most : {kind}",
    ]
    for row, code in enumerate(cases):
        lines += [
            code.replace("%r", f"%r{row}").replace("%t", f"%t{row}").replace("$", kind),
            f"%row{row}x = arith.constant {row} : index",
            f"{dialect}.store %r{row}, %out[%row{row}x, %i] : {table}{also}",
        ]
    body = "\n".join(lines)
    text = f"""func.func @f(%xs: {buffer}, %ys: {buffer}, %out: {table}, %c0: index, %n: index) {{
        %step = arith.constant {lanes or 1} : index
        scf.for %i = %c0 to %n step %step {{ {body} }}
        func.return
    }}"""
    *_, out = both_ways(text, xs, ys, np.zeros((len(cases), 64), xs.dtype), 0, 64)
    for row, (code, meaning) in zip(out.tolist(), cases.items(), strict=True):
        pairs = zip(xs.tolist(), ys.tolist(), strict=True)
        assert row == [meaning(a, b, bits) % 2**bits for a, b in pairs], code


def choosing(predicate):
    return lambda a, b, bits: a if PREDICATES[predicate](a, b, bits) else b | 1


@widths
def test_scalar_ops(bits):
    cases = {f"%r = {op} : $": meaning for op, meaning in ARITHMETIC.items()}
    for name in PREDICATES:
        code = f"%t = arith.cmpi {name}, %a, %b : $ %r = arith.select %t, %a, %odd : $"
        cases[code] = choosing(name)
    narrow = "%t = arith.trunci %a : $ to i1 "
    cases[narrow + "%r = arith.extui %t : i1 to $"] = lambda a, b, bits: a & 1
    cases[narrow + "%r = arith.extsi %t : i1 to $"] = lambda a, b, bits: -(a & 1)
    cases[
        "%t = arith.index_cast %a : $ to index %t_ = arith.shrui %t, %step : index "
        "%r = arith.index_cast %t_ : index to $"
    ] = lambda a, b, bits: signed(a, bits) % 2**64 >> 1
    check(bits, 0, cases)


@widths
def test_lane_by_lane_ops(bits):
    mask = f"vector<{LANES}xi1>"
    cases = {f"%r = {op} : $": meaning for op, meaning in ARITHMETIC.items()}
    select = f"%r = vec.select %t, %a, %odd : ({mask}, $, $) -> $"
    for name in PREDICATES:
        cases[f"%t = vec.cmp {name}, %a, %b : ($, $) -> {mask} {select}"] = choosing(name)
    cases["%r = vec.rotate %a, %b : ($, $) -> $"] = lambda a, b, bits: (
        a << b % bits | a >> -b % bits
    )
    cases[f"%t = vec.resize %a : ($) -> {mask} %r = vec.resize %t : ({mask}) -> $"] = (
        lambda a, b, bits: a & 1
    )
    check(bits, LANES, cases)


V, M = "vector<8xi16>", "vector<8xi1>"
ROW = [3, 0xFFFF, 8, 0x8000, 5, 0x0102, 9, 12]
MASK = f"%m = vector.create_mask %n : {M} "
EVERYWHERE = f" %r = vector.broadcast %x : i16 to {V}"
REDUCED = {"add": sum(ROW) % 2**16, "minui": 3, "maxui": 0xFFFF, "and": 0, "or": 0xFFFF}
REDUCED["xor"] = int(np.bitwise_xor.reduce(ROW))
# %a is ROW, loaded from %in, and %n is 3.
ACROSS_LANES = {
    f"%r = vec.step : {V}": list(range(8)),
    f"%r = arith.constant dense<[1, -1, 2, 3, 4, 5, 6, 7]> : {V}": [1, 0xFFFF, *range(2, 8)],
    f"%s = vec.step : {V} %r = vector.shuffle %a, %s [15, 0, 0, 9, 7, 2, 8, 1] : {V}, {V}": (
        [7, 3, 3, 1, 12, 8, 0, 0xFFFF]
    ),
    f"%x = vector.extract %a[5] : i16 from {V}" + EVERYWHERE: [0x0102] * 8,
    f"%x = vector.extract %a[%n] : i16 from {V}" + EVERYWHERE: [0x8000] * 8,
    MASK + f"%r = vector.maskedload %in[%n], %m, %a : memref<8xi16>, {M}, {V} into {V}": (
        ROW[3:6] + ROW[3:]
    ),
    MASK + f"vector.maskedstore %in[%n], %m, %a : memref<8xi16>, {M}, {V} "
    f"%r = vector.load %in[%c0] : memref<8xi16>, {V}": ROW[:3] * 2 + ROW[6:],
    f"%below = arith.subi %c0, %n : index %m = vector.create_mask %below : {M} "
    f"%r = vec.resize %m : ({M}) -> {V}": [0] * 8,
    MASK + f"%b = vec.to_bits %m : ({M}) -> i8 %x = arith.extui %b : i8 to i16" + EVERYWHERE: (
        [0b111] * 8
    ),
    f"%b = arith.constant 6 : i8 %m = vec.from_bits %b : (i8) -> {M} "
    f"%r = vec.resize %m : ({M}) -> {V}": [0, 1, 1, 0, 0, 0, 0, 0],
    f"%b = vector.bitcast %a : {V} to vector<16xi8> "
    "%c = vector.shuffle %b, %b [0, 1, 2, 3, 6, 7, 10, 11] : vector<16xi8>, vector<16xi8> "
    f"%r = vec.resize %c : (vector<8xi8>) -> {V}": [3, 0, 255, 255, 0, 128, 2, 1],
    "%bytes = memref.alloca() : memref<32xi8> %at = arith.addi %n, %n : index "
    "%view = memref.view %bytes[%at][] : memref<32xi8> to memref<8xi16> "
    f"vector.store %a, %view[%c0] : memref<8xi16>, {V} vec.prefetch %view[%at] : memref<8xi16> "
    "%b = memref.load %bytes[%at] : memref<32xi8> %x = arith.extui %b : i8 to i16" + EVERYWHERE: (
        [3] * 8
    ),
    **{
        f"%x = vector.reduction <{kind}>, %a : {V} into i16" + EVERYWHERE: [number] * 8
        for kind, number in REDUCED.items()
    },
}


@pytest.mark.parametrize(("code", "expected"), ACROSS_LANES.items(), ids=range(len(ACROSS_LANES)))
def test_ops_across_lanes(code, expected):
    text = f"""func.func @f(%in: memref<8xi16>, %out: memref<8xi16>, %n: index) {{
        %c0 = arith.constant 0 : index
        %a = vector.load %in[%c0] : memref<8xi16>, {V}
        {code}
        vector.store %r, %out[%c0] : memref<8xi16>, {V}
        func.return
    }}"""
    assert both_ways(text, ROW, [0] * 8, 3)[1].tolist() == expected


def test_control_flow_and_calls():
    text = """
    func.func private @divide(%a: i32, %b: i32) -> (i32, i32) {
      %quotient = arith.divui %a, %b : i32
      %remainder = arith.remui %a, %b : i32
      func.return %quotient, %remainder : i32, i32
    }
    func.func @gcd(%a: i32, %b: i32, %out: memref<i32>) {
      %zero = arith.constant 0 : i32
      %gcd, %rest = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %y, %zero : i32
        scf.condition(%more) %x, %y : i32, i32
      } do {
      ^bb0(%x: i32, %y: i32):
        %quotient, %remainder = func.call @divide(%x, %y) : (i32, i32) -> (i32, i32)
        scf.yield %y, %remainder : i32, i32
      }
      memref.store %gcd, %out[] : memref<i32>
      func.return
    }"""
    assert both_ways(text, 1071, 462, 0) == 21


IDENTITY = "func.func @f(%v: {0}) -> {0} {{ func.return %v : {0} }}"


def test_results_come_back_and_scalable_vectors_grow():
    program = tilehist.compile(IDENTITY.format("vector<[2]xi64>"), vector_bits=256)
    assert program([1, 2, 3, 2**64 - 1]).tolist() == [1, 2, 3, 2**64 - 1]


def test_qemu_is_refused_and_not_quietly_replaced():
    with pytest.raises(tilehist.Error, match="QEMU runs only functions of buffers and scalars"):
        tilehist.compile(IDENTITY.format("i8"), "sve2", qemu=True)


def test_signless_integers_take_negative_numbers():
    assert tilehist.compile(IDENTITY.format("vector<2xi8>"))([-128, 255]).tolist() == [128, 255]


def test_the_callers_buffer_is_left_alone():
    mine = np.zeros(8, np.uint16)
    text = f"""func.func @f(%out: memref<8xi16>, %i: index) {{
        %r = vec.step : {V} vector.store %r, %out[%i] : memref<8xi16>, {V} func.return }}"""
    assert (both_ways(text, mine, 0).sum(), mine.sum()) == (28, 0)


@pytest.mark.parametrize(
    ("kind", "inputs", "message"),
    [
        ("vector<2xi8>", [[1, 2, 3]], r"%v has shape \(3,\); expected \(2\)"),
        ("vector<2xi8>", [np.zeros(2, np.uint16)], "%v has uint16 elements; expected uint8"),
        ("vector<2xi8>", [[1, 256]], "256, which does not fit"),
        ("vector<2xi8>", [[1, -129]], "-129, which does not fit"),
        ("vector<2xi1>", [[1, 2]], "%v must hold only 0 and 1"),
        ("i32", [], r"expected 1 input\(s\) \(i32\), found 0"),
        ("f32", [1.0], "a public function takes and returns floats as their bits"),
        ("i128", [1], "numbers must be index, i1, i8, i16, i32, i64, f16, f32 or f64"),
        ("vector<2x2xi8>", [0], "vectors must have one dimension"),
        ("memref<4xi8, strided<[2]>>", [0], "in the default layout"),
    ],
)
def test_mistakes(kind, inputs, message):
    with pytest.raises(tilehist.Error, match=message):
        tilehist.compile(IDENTITY.format(kind))(*inputs)
