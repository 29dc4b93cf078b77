"""What the reference says that the body of a `hist.map` gives, in the solver's own theories."""

import z3

from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import bits_of, is_float

from proofs.symbolic import (
    CONVERSIONS,
    FLOAT_OPS,
    INTEGER_OPS,
    RELATIONS,
    SORTS,
    Float,
    as_float,
    bit,
    bits_of_number,
    choose,
    compare_floats,
    fits_integer,
    predicate_of,
    resized,
    short_name,
)


def _floor_divide(x, y):
    return z3.If(z3.And(z3.SRem(x, y) != 0, (x < 0) != (y < 0)), x / y - 1, x / y)


DIVISIONS = {
    "divui": z3.UDiv,
    "remui": z3.URem,
    "divsi": lambda x, y: x / y,
    "remsi": z3.SRem,
    "floordivsi": _floor_divide,
}


def body_on(op, elements):
    values = dict(zip(op.body.block.args, elements, strict=True))
    for step in (step for step in op.body.ops if step.results):
        values[step.results[0]] = _apply(step, *(values[value] for value in step.operands))
    return values[op.yielded]


def numpys_nan(sort):
    return z3.BitVecVal(
        ((2 << sort.ebits()) - 1) << (sort.sbits() - 2), sort.ebits() + sort.sbits()
    )


def result_of(number):
    return Float(number, bits_of_number(number, numpys_nan(number.sort())))


def _apply(op, x=None, y=None, z=None):
    name, kind = short_name(op), op.result_types[0]
    if name == "constant":
        bits = z3.BitVecVal(
            float_bits(op.value) if is_float(kind) else op.value.value.data, bits_of(kind)
        )
        return as_float(bits, kind.name) if is_float(kind) else bits
    if name in DIVISIONS:
        return z3.If(y == 0, 0, DIVISIONS[name](x, y))
    if name in INTEGER_OPS:  # The solver's shifts by the width or more are NumPy's already.
        return INTEGER_OPS[name](x, y)
    if name in FLOAT_OPS:
        return result_of(FLOAT_OPS[name](*(v.number for v in (x, y) if v is not None)))
    match name:
        case "cmpi":
            return bit(RELATIONS[predicate_of(op)](x, y))
        case "cmpf":
            return bit(compare_floats(predicate_of(op), x.number, y.number))
        case "select":
            return choose(x, lambda: y, lambda: z)
        case "extui" | "extsi" | "trunci":
            return resized(x, bits_of(kind), signed=name == "extsi")
        case "bitcast":
            return as_float(x, kind.name) if is_float(kind) else x.bits
        case "minimumf" | "maximumf":
            beats = (z3.fpLT if name == "minimumf" else z3.fpGT)(x.number, y.number)
            return choose(bit(z3.Or(z3.fpIsNaN(x.number), beats)), lambda: x, lambda: y)
        case "fptosi":
            whole = z3.fpToSBV(z3.RTZ(), x.number, z3.BitVecSort(bits_of(kind)))
            return z3.If(fits_integer(x.number, whole.size()), whole, 1 << (whole.size() - 1))
    number = CONVERSIONS[name](x, SORTS[kind.name])
    if name in ("sitofp", "uitofp"):
        return result_of(number)
    return Float(number, bits_of_number(number, _same_nan(x, number.sort())))


def _same_nan(x, sort):
    """With the sign of `x` and as much of its payload as fits, and quiet."""
    top, length = x.bits.size() - 1, sort.sbits() - 2
    payload = z3.Concat(z3.Extract(x.number.sbits() - 3, 0, x.bits), z3.BitVecVal(0, length))
    leading = z3.Extract(payload.size() - 1, payload.size() - length, payload)
    return z3.Concat(z3.Extract(top, top, x.bits), z3.BitVecVal(-1, sort.ebits() + 1), leading)
