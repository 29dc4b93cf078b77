"""The arithmetic on values that Python has no operator for."""

from xdsl.dialects import arith
from xdsl.ir import Attribute

from tilehist.dialects import vec
from tilehist.dialects.common.types import bits_of, integer, like, scalar_of, signed
from tilehist.passes.builder.values import (
    Constant,
    Operand,
    Value,
    agree,
    binary,
    coerce,
    index,
    result,
)


def minimum(lhs: Operand, rhs: Operand) -> Value:
    """The unsigned minimum, for indices too."""
    return binary(arith.MinUIOp, lhs, rhs)


def maximum(lhs: Operand, rhs: Operand) -> Value:
    """The unsigned maximum, for indices too."""
    return binary(arith.MaxUIOp, lhs, rhs)


def round_down(value: Operand, multiple: Operand) -> Value:
    return index(value) // multiple * multiple


def ceil_div(value: Operand, divisor: Operand) -> Value:
    return (index(value) + (divisor - 1)) // divisor


def where(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    """Choose without a branch: lane by lane under a mask, otherwise as a whole."""
    yes, no = agree(if_true, if_false)
    if condition.is_vector:
        kind = like(condition.type, scalar_of(yes.type))
        yes, no = coerce(yes, kind), coerce(no, kind)
    if condition.known is not None:
        return yes if condition.known else no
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
