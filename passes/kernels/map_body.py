"""The body of a `hist.map` as code, for scalars or vectors, with every op defined everywhere."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.ir import Attribute, Operation, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.common.types import bits_of, constant_of
from tilehist.dialects.vec import Predicate
from tilehist.passes.builder import (
    I1,
    Constant,
    Value,
    binary,
    compare,
    minimum,
    sign_extend,
    where,
)
from tilehist.runtime.elements import Element, Kind


def widen(value: Value, element: Element, kind: Attribute) -> Value:
    """An integer element as another integer type, as C converts it."""
    return sign_extend(value, kind) if element.kind is Kind.SIGNED else value.to(kind)


def widths_in(op: hist.MapOp) -> list[int]:
    """The bits of each kind of number that the body works on."""
    block = op.body.block
    values = (*block.args, *(value for step in block.ops for value in step.results))
    return [bits_of(value.type) for value in values if value.type != I1]


def apply_body(op: hist.MapOp, elements: Sequence[Value]) -> Value:
    values: dict[SSAValue, Value] = dict(zip(op.body.block.args, elements, strict=True))
    for step in op.body.ops:
        if step.results:
            values[step.results[0]] = _apply(step, *(values[v] for v in step.operands))
    return values[op.yielded]


def _apply(op: Operation, *operands: Value) -> Value:
    kind = op.results[0].type
    if (number := constant_of(op.results[0])) is not None:
        return Constant(number, kind)
    if isinstance(op, arith.CmpiOp):
        return compare(Predicate.of(op), *operands)
    if isinstance(op, arith.SelectOp):
        condition, yes, no = operands
        return (condition & yes) | (~condition & no) if kind == I1 else where(condition, yes, no)
    if isinstance(op, arith.SignlessIntegerBinaryOperation):
        return _binary(op, *operands)
    (value,) = operands
    if kind == I1:
        return (value & 1) != 0
    if value.bits == 1:
        return where(value, Constant(-1 if isinstance(op, arith.ExtSIOp) else 1, kind), 0)
    return sign_extend(value, kind) if isinstance(op, arith.ExtSIOp) else value.to(kind)


def _binary(op: arith.SignlessIntegerBinaryOperation, lhs: Value, rhs: Value) -> Value:
    if isinstance(op, arith.ShLIOp | arith.ShRUIOp | arith.ShRSIOp):
        shifted = binary(type(op), lhs, minimum(rhs, lhs.bits - 1))
        return shifted if isinstance(op, arith.ShRSIOp) else where(rhs < lhs.bits, shifted, 0)
    if isinstance(op, arith.DivUIOp | arith.RemUIOp):
        return where(rhs == 0, 0, binary(type(op), lhs, where(rhs == 0, 1, rhs)))
    if isinstance(op, arith.DivSIOp | arith.RemSIOp | arith.FloorDivSIOp):
        return _divide_signed(op, lhs, rhs)
    return binary(type(op), lhs, rhs)


def _divide_signed(op: Operation, lhs: Value, rhs: Value) -> Value:
    """By magnitudes, since a machine's own division traps on the smallest number over -1."""
    sign_bit = 1 << lhs.bits - 1
    if isinstance(op, arith.FloorDivSIOp) and 0 < (rhs.known or 0) < sign_bit:
        sign = binary(arith.ShRSIOp, lhs, lhs.bits - 1)
        return (lhs ^ sign) // rhs ^ sign

    def negate_if(negative: Value, value: Value) -> Value:
        return where(negative, 0 - value, value)

    top = negate_if(lhs >= sign_bit, lhs)
    bottom = where(rhs == 0, 1, negate_if(rhs >= sign_bit, rhs))
    if isinstance(op, arith.RemSIOp):
        return negate_if(lhs >= sign_bit, top % bottom)
    quotient, negative = top // bottom, (lhs ^ rhs) >= sign_bit
    if isinstance(op, arith.FloorDivSIOp):
        quotient = where(negative & (quotient * bottom != top), quotient + 1, quotient)
    return where(rhs == 0, 0, negate_if(negative, quotient))
