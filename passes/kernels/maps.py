"""`hist.map`, whose body `hist-legalize-map` has made safe to translate op by op."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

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
from tilehist.passes.builder import I1, Buffer, Constant, Value, loop, where
from tilehist.passes.kernels.registers import Registers, Step
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Element, Kind


def widen(value: Value, element: Element, kind: Attribute) -> Value:
    """An integer element as another integer type, as C converts it."""
    return b.sign_extend(value, kind) if element.kind is Kind.SIGNED else value.to(kind)


@vector_loops_of(hist.MapOp)
def map_elements(registers: Registers, op: hist.MapOp, operands: Operands) -> None:
    for step, elements, out in _walk(registers, op.srcs, op.dst, operands, widths_in(op)):
        step.store(out, apply_body(op, elements))


@vector_loops_of(hist.AddOp)
def add(registers: Registers, op: hist.AddOp, operands: Operands) -> None:
    widths = [hist.element_of(op.dst).bits]
    for step, (lhs, rhs), out in _walk(registers, (op.lhs, op.rhs), op.dst, operands, widths):
        step.store(out, lhs + rhs)


def _walk(
    registers: Registers,
    srcs: Sequence[SSAValue],
    result: SSAValue,
    operands: Operands,
    widths: Sequence[int],
) -> Iterator[tuple[Step, list[Value], Buffer]]:
    """Loops over a result. Gives each step, what it reads of each operand, and the row to write."""
    dst = operands[result]
    rows, cols = dst.valid_rows, dst.valid_cols
    tiles = [src for src in srcs if isinstance(src.type, hist.TileType)]
    varying = [src for src in tiles if not (hist.repeats(src, 0) and hist.repeats(src, 1))]
    # A column beside columns repeats nothing.
    walked = [src for src in varying if not hist.repeats(src, 1) or cols.known == 1]
    if registers.bytes and walked == varying and not any(hist.repeats(src, 0) for src in walked):
        # Rows that lie end to end are one long row, and so are vector code however short they are.
        joined = reduce(and_, (operands[tile].is_dense for tile in (*walked, result)))
        rows, cols = where(joined, 1, rows), where(joined, rows * cols, cols)
    with loop(0, rows, name="row") as row:
        # Each operand is a row to walk along, or one value for the whole row.
        sources: list[Buffer | Value] = []
        for src in srcs:
            if src in tiles:
                elements = operands[src].row(0 if hist.repeats(src, 0) else row)
                sources.append(elements if src in walked else elements[0])
            else:
                sources.append(operands.number(src).to(b.I64))
        out = dst.row(row)
        for step in registers.steps(cols, *widths):
            yield step, [step.load(src) if isinstance(src, Buffer) else src for src in sources], out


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
