"""`hist.map`, whose body `hist-legalize-map` has made safe to translate op by op."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import bits_of, constant_of, integer
from tilehist.dialects.hist.bodies import has_floats
from tilehist.dialects.vec import FloatPredicate, Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I1, Constant, Value, where
from tilehist.passes.kernels.broadcasts import walk
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Element, Kind


def widen(value: Value, element: Element, kind: Attribute) -> Value:
    """An integer element as another integer type, as C converts it."""
    return b.sign_extend(value, kind) if element.kind is Kind.SIGNED else value.to(kind)


@vector_loops_of(hist.MapOp)
def map_elements(registers: Registers, op: hist.MapOp, operands: Operands) -> None:
    for step, elements, out in walk(registers, op.srcs, op.dst, operands, widths_in(op)):
        step.store(out, apply_body(op, elements))


@vector_loops_of(hist.AddOp)
def add(registers: Registers, op: hist.AddOp, operands: Operands) -> None:
    widths = [hist.element_of(op.dst).bits]
    for step, (lhs, rhs), out in walk(registers, (op.lhs, op.rhs), op.dst, operands, widths):
        step.store(out, lhs + rhs)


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
        return b.compare(Predicate.of(op), *operands)
    if isinstance(op, arith.SelectOp):
        condition, yes, no = operands
        return (condition & yes) | (~condition & no) if kind == I1 else where(condition, yes, no)
    if has_floats(op):
        return _apply_to_floats(op, *operands)
    if isinstance(op, arith.SignlessIntegerBinaryOperation):
        return b.binary(type(op), *operands)
    (value,) = operands
    if kind == I1:
        return (value & 1) != 0
    if value.bits == 1:
        return where(value, Constant(-1 if isinstance(op, arith.ExtSIOp) else 1, kind), 0)
    return b.sign_extend(value, kind) if isinstance(op, arith.ExtSIOp) else value.to(kind)


def _apply_to_floats(op: Operation, *operands: Value) -> Value:
    kind = op.results[0].type
    if isinstance(op, arith.ConstantOp) and isa(op.value, FloatAttr):
        return b.bitcast(Constant(float_bits(op.value), integer(bits_of(kind))), kind)
    if isinstance(op, arith.CmpfOp):
        return b.compare(FloatPredicate.of(op), *operands)
    if isinstance(op, arith.FloatingPointLikeBinaryOperation):
        return b.binary(type(op), *operands)
    (value,) = operands
    if isinstance(op, arith.BitcastOp):
        return b.bitcast(value, kind)
    if isinstance(op, arith.FPToSIOp):
        return b.to_integer(value, kind)
    if op.dialect_name() == "math":
        return b.unary(type(op), value)
    return b.to_float(value, kind, signed=isinstance(op, arith.SIToFPOp))
