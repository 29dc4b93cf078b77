"""
What floats have beyond Python's operators. Buffers hold their bits: see `bitcast`.

Every CPU has the arithmetic, `sqrt` and the conversions of f32 and f64. Rounding, `multiply_add`
and f16 need more than baseline x86-64, and compiling them for a CPU that lacks them is an error.

Which NaN an op gives is up to the chip, and LLVM takes one NaN for another even in a `where`. To
settle its bits, choose between integers: `where(is_nan(x), NAN_BITS, bitcast(x, I32))`.
"""

from xdsl.dialects import arith, math
from xdsl.ir import Attribute, Operation

from tilehist.dialects import vec
from tilehist.dialects.common.types import bits_of, like, scalar_of
from tilehist.dialects.vec import FloatPredicate
from tilehist.passes.builder.values import Number, Value, agree, coerce, compare, result


def unary(op: type[Operation], value: Value, element: Attribute | None = None) -> Value:
    """Any op of one number, whose result may be of another element type."""
    kind = value.type if element is None else like(value.type, element)
    return result(op.create(operands=[value.ssa], result_types=[kind]))


def to_float(value: Value, element: Attribute, *, signed: bool = False) -> Value:
    """The float nearest to an integer, or to a float of the next width."""
    if scalar_of(value.type) == element:
        return value
    if value.is_float:
        op = arith.ExtFOp if bits_of(element) > value.bits else arith.TruncFOp
    elif value.is_vector:
        op = vec.SIToFPOp if signed else vec.UIToFPOp
    else:
        op = arith.SIToFPOp if signed else arith.UIToFPOp
    return unary(op, value, element)


def to_integer(value: Value, element: Attribute) -> Value:
    """A float without its fraction, as a signed integer. Every lane must fit, so clamp it first."""
    return unary(vec.FPToSIOp if value.is_vector else arith.FPToSIOp, value, element)


def is_nan(value: Value) -> Value:
    return compare(FloatPredicate.UNO, value, value)


def multiply_add(left: Value, right: Number, addend: Number) -> Value:
    """`left * right + addend`, rounded once."""
    kind = agree(agree(left, right)[0], addend)[0].type
    operands = [coerce(operand, kind).ssa for operand in (left, right, addend)]
    return result(math.FmaOp.create(operands=operands, result_types=[kind]))


def sqrt(value: Value) -> Value:
    return unary(math.SqrtOp, value)


def floor(value: Value) -> Value:
    return unary(math.FloorOp, value)


def ceil(value: Value) -> Value:
    return unary(math.CeilOp, value)


def trunc(value: Value) -> Value:
    return unary(math.TruncOp, value)


def round_even(value: Value) -> Value:
    return unary(math.RoundEvenOp, value)
