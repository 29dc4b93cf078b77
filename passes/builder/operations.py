"""The arithmetic on values that Python has no operator for."""

from xdsl.dialects import arith
from xdsl.ir import Attribute

from tilehist.dialects import vec
from tilehist.dialects.common.types import bits_of, integer, like, scalar_of, signed
from tilehist.passes.builder.values import (
    Constant,
    Number,
    Operand,
    Value,
    agree,
    binary,
    coerce,
    index,
    result,
)


def minimum(left: Number, right: Number) -> Value:
    """Unsigned, for indices too. Floats that are equal or in no order give `right`, as on x86."""
    lhs, rhs = agree(left, right)
    return where(lhs < rhs, lhs, rhs) if lhs.is_float else binary(arith.MinUIOp, lhs, rhs)


def maximum(left: Number, right: Number) -> Value:
    """Unsigned, for indices too. Floats that are equal or in no order give `right`, as on x86."""
    lhs, rhs = agree(left, right)
    return where(lhs > rhs, lhs, rhs) if lhs.is_float else binary(arith.MaxUIOp, lhs, rhs)


def round_down(value: Operand, multiple: Operand) -> Value:
    return index(value) // multiple * multiple


def ceil_div(value: Operand, divisor: Operand) -> Value:
    return (index(value) + (divisor - 1)) // divisor


def where(condition: Value, if_true: Number, if_false: Number) -> Value:
    """Choose without a branch: lane by lane under a mask, otherwise as a whole."""
    yes, no = agree(if_true, if_false)
    if condition.is_vector:
        kind = like(condition.type, scalar_of(yes.type))
        yes, no = coerce(yes, kind), coerce(no, kind)
    if condition.known is not None:
        return yes if condition.known else no
    if yes.known is not None and yes.known == no.known:
        return yes
    if condition.is_vector:
        return result(vec.SelectOp([condition.ssa, yes.ssa, no.ssa], yes.type))
    return result(arith.SelectOp(condition.ssa, yes.ssa, no.ssa))


def sign_extend(value: Value, element: Attribute) -> Value:
    """Like `Value.to`, but a wider element gets copies of the sign bit."""
    extra = bits_of(element) - value.bits
    if extra <= 0:
        return value.to(element)
    if value.known is not None:
        return Constant(signed(value.known, value.bits), like(value.type, element))
    if value.is_vector:  # LLVM knows this pair of shifts.
        return binary(arith.ShRSIOp, value.to(element) << extra, extra)
    return result(arith.ExtSIOp(value.ssa, integer(bits_of(element))))
