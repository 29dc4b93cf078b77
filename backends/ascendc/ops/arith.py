"""Scalars. An index is an `int64_t`, and every other integer is unsigned."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.backends.ascendc.variables import is_expression
from tilehist.backends.ascendc.writer import Writer, statements, unsigned_type
from tilehist.dialects.common.types import INDEX, as_memref, as_vector, bits_of, signed
from tilehist.dialects.vec import Predicate
from tilehist.runtime.errors import Error

_OPERATORS: dict[type[Operation], str] = {
    arith.AddiOp: "+",
    arith.SubiOp: "-",
    arith.MuliOp: "*",
    arith.AndIOp: "&",
    arith.OrIOp: "|",
    arith.XOrIOp: "^",
    arith.DivUIOp: "/",
    arith.RemUIOp: "%",
    arith.ShLIOp: "<<",
    arith.ShRUIOp: ">>",
}
_SIGNED_OPERATORS: dict[type[Operation], str] = {
    arith.DivSIOp: "/",
    arith.RemSIOp: "%",
    arith.ShRSIOp: ">>",
}
_NEEDS_UNSIGNED = (arith.DivUIOp, arith.RemUIOp, arith.ShLIOp, arith.ShRUIOp)
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _is_constant(value: SSAValue) -> bool:
    return isinstance(value.owner, arith.ConstantOp)


def _define(op: Operation, writer: Writer, expression: str, *, compound: bool = True) -> None:
    (result,) = op.results
    if as_vector(result.type) is not None or as_memref(result.type) is not None:
        raise Error(f"in Ascend C, {op.name} takes only scalars", op)
    if is_expression(result):
        writer.spell(result, expression, compound=compound)
    else:
        writer.assign(result, expression)


def _as_unsigned(value: SSAValue, writer: Writer) -> str:
    return f"uint64_t({writer[value]})" if value.type == INDEX else writer.operand(value)


def as_signed(value: SSAValue, writer: Writer) -> str:
    if value.type == INDEX:
        return writer.operand(value)
    bits = bits_of(value.type)
    return f"-int8_t({writer[value]})" if bits == 1 else f"int{bits}_t({writer[value]})"


def _converted(result: SSAValue, expression: str, writer: Writer) -> str:
    if bits_of(result.type) == 1:
        return f"bool(({expression}) & 1)"
    return f"{writer.type_of(result)}({expression})"


@statements(arith.ConstantOp)
def _constant(op: arith.ConstantOp, writer: Writer) -> None:
    if not isa(op.value, IntegerAttr):
        raise Error("in Ascend C, a constant is a scalar; for a register use ascend.duplicate", op)
    bits = bits_of(op.result.type)
    number = op.value.value.data % (1 << bits)
    digits = f"{number:#x}" if number >= 1 << 20 else str(number)
    if op.result.type == INDEX:
        small = abs(signed(number, 64)) < 1 << 31
        literal = str(signed(number, 64)) if small else f"int64_t({digits})"
    elif bits == 1:
        literal = "true" if number else "false"
    else:
        literal = f"{digits}u" if bits == 32 else f"{unsigned_type(bits)}({digits})"
    writer.spell(op.result, literal, compound=literal.startswith("-"))


@statements(*_OPERATORS)
def _binary(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    lhs, rhs, bits = writer.operand(op.lhs), writer.operand(op.rhs), bits_of(op.result.type)
    # C++ computes narrow types as signed ints, and a plain literal is only an int.
    is_logic = bits == 1 and isinstance(op, arith.AndIOp | arith.OrIOp | arith.XOrIOp)
    converts = bits < 32 and not is_logic
    if op.result.type == INDEX and isinstance(op, _NEEDS_UNSIGNED):
        lhs, converts = _as_unsigned(op.lhs, writer), True
    elif op.result.type == INDEX and _is_constant(op.lhs) and _is_constant(op.rhs):
        lhs = f"int64_t({lhs})"
    elif bits < 32 and isinstance(op, arith.MuliOp):
        lhs = f"uint32_t({lhs})"
    expression = f"{lhs} {_OPERATORS[type(op)]} {rhs}"
    if converts:
        _define(op, writer, _converted(op.result, expression, writer), compound=False)
    else:
        _define(op, writer, expression)


@statements(*_SIGNED_OPERATORS)
def _signed_binary(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    lhs, rhs = as_signed(op.lhs, writer), as_signed(op.rhs, writer)
    if op.result.type == INDEX:
        lhs = f"int64_t({lhs})"
    expression = f"{lhs} {_SIGNED_OPERATORS[type(op)]} {rhs}"
    _define(op, writer, _converted(op.result, expression, writer), compound=False)


@statements(arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp)
def _extreme(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    relation = "<" if isinstance(op, arith.MinUIOp | arith.MinSIOp) else ">"
    read = as_signed if isinstance(op, arith.MinSIOp | arith.MaxSIOp) else _as_unsigned
    test = f"{read(op.lhs, writer)} {relation} {read(op.rhs, writer)}"
    _define(op, writer, f"{test} ? {writer[op.lhs]} : {writer[op.rhs]}")


@statements(arith.CmpiOp)
def _compare(op: arith.CmpiOp, writer: Writer) -> None:
    predicate = Predicate.of(op)
    if predicate in (Predicate.EQ, Predicate.NE):
        lhs, rhs = writer.operand(op.lhs), writer.operand(op.rhs)
    else:
        read = as_signed if predicate.is_signed else _as_unsigned
        lhs, rhs = read(op.lhs, writer), read(op.rhs, writer)
    _define(op, writer, f"{lhs} {_RELATIONS[predicate[-2:]]} {rhs}")


@statements(arith.SelectOp)
def _select(op: arith.SelectOp, writer: Writer) -> None:
    condition, if_true, if_false = map(writer.operand, op.operands)
    if op.result.type == INDEX and _is_constant(op.lhs) and _is_constant(op.rhs):
        if_true = f"int64_t({if_true})"
    _define(op, writer, f"{condition} ? {if_true} : {if_false}")


@statements(arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp)
def _resize(op: Operation, writer: Writer) -> None:
    (source,), (result,) = op.operands, op.results
    widens = bits_of(result.type) > bits_of(source.type)
    keeps_sign = widens and not isinstance(op, arith.ExtUIOp)
    expression = as_signed(source, writer) if keeps_sign else writer[source]
    _define(op, writer, _converted(result, expression, writer), compound=False)
