"""Scalars. An index is an `int64_t`, and every other integer is unsigned."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.backends.ascendc.variables import is_expression
from tilehist.backends.ascendc.writer import Binding, Writer, statements, unsigned_type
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
_UNSIGNED_HELPERS: dict[type[Operation], str] = {
    arith.MinUIOp: "MinU",
    arith.MaxUIOp: "MaxU",
    arith.DivUIOp: "DivU",
    arith.RemUIOp: "RemU",
}
"""Functions of the prelude, which a vector function cannot call."""
_BINDINGS = dict.fromkeys("*/%", Binding.PRODUCT) | dict.fromkeys("+-", Binding.SUM)
_LOGIC = {"&": ("&&", Binding.AND), "|": ("||", Binding.OR)}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _is_constant(value: SSAValue) -> bool:
    return isinstance(value.owner, arith.ConstantOp)


def _define(
    op: Operation, writer: Writer, expression: str, binding: Binding = Binding.WHOLE
) -> None:
    (result,) = op.results
    if as_vector(result.type) is not None or as_memref(result.type) is not None:
        raise Error(f"in Ascend C, {op.name} takes only scalars", op)
    if is_expression(result):
        writer.spell(result, expression, binding)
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
    # Large numbers are mostly patterns of bits, such as a float's, unless they are sizes.
    is_pattern = number >= (1 << 20 if op.result.type == INDEX else 1 << 14)
    digits = f"{number:#x}" if is_pattern else str(number)
    if op.result.type == INDEX:
        small = abs(signed(number, 64)) < 1 << 31
        literal = str(signed(number, 64)) if small else f"int64_t({digits})"
    elif bits == 1:
        literal = "true" if number else "false"
    else:
        literal = f"{digits}u" if bits == 32 else f"{unsigned_type(bits)}({digits})"
    writer.spell(op.result, literal, Binding.PRODUCT if literal.startswith("-") else Binding.WHOLE)


@statements(*_OPERATORS)
def _binary(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    sign, bits, is_index = _OPERATORS[type(op)], bits_of(op.result.type), op.result.type == INDEX
    if is_index and type(op) in _UNSIGNED_HELPERS and not writer.in_vector_function:
        _call_helper(op, writer)
        return
    if bits == 1 and sign in "&|^":
        _logic(op, sign, writer)
        return
    binding = _BINDINGS.get(sign, Binding.LOOSE)
    lhs = _bare(op.lhs, writer, Binding.WHOLE if binding is Binding.LOOSE else binding, op.rhs)
    rhs = _bare(
        op.rhs, writer, Binding.PRODUCT if binding is Binding.SUM else Binding.WHOLE, op.lhs
    )
    # C++ computes narrow types as signed ints, and a plain literal is only an int.
    converts = bits < 32
    if is_index and isinstance(op, _NEEDS_UNSIGNED):
        lhs, converts = _as_unsigned(op.lhs, writer), True
    elif is_index and _is_constant(op.lhs) and _is_constant(op.rhs):
        lhs = f"int64_t({lhs})"
    elif bits < 32 and isinstance(op, arith.MuliOp):
        lhs = f"uint32_t({lhs})"
    if converts:
        _define(op, writer, _converted(op.result, f"{lhs} {sign} {rhs}", writer))
    else:
        _define(op, writer, f"{lhs} {sign} {rhs}", binding)


def _bare(value: SSAValue, writer: Writer, loosest: Binding, beside: SSAValue) -> str:
    """An operand. A narrow constant needs no type beside a value that has one."""
    text, bits = writer.operand(value, loosest), bits_of(value.type)
    is_plain = bits in (8, 16) and _is_constant(value) and not _is_constant(beside)
    return text.removeprefix(unsigned_type(bits)).strip("()") if is_plain else text


def _logic(op: arith.SignlessIntegerBinaryOperation, sign: str, writer: Writer) -> None:
    if sign == "^" and writer[op.rhs] == "true":
        _define(op, writer, f"!{writer.operand(op.lhs)}", Binding.PRODUCT)
    elif sign == "^" or writer.in_vector_function:  # A hardware loop has no branch.
        _define(
            op, writer, f"{writer.operand(op.lhs)} {sign} {writer.operand(op.rhs)}", Binding.LOOSE
        )
    else:
        word, binding = _LOGIC[sign]
        loosest = Binding.AND if binding is Binding.AND else Binding.COMPARISON
        lhs, rhs = (writer.operand(value, loosest) for value in op.operands)
        _define(op, writer, f"{lhs} {word} {rhs}", binding)


def _call_helper(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    lhs, rhs = (_bare(a, writer, Binding.LOOSE, b) for a, b in (op.operands, op.operands[::-1]))
    call = f"{_UNSIGNED_HELPERS[type(op)]}({lhs}, {rhs})"
    _define(op, writer, call if op.result.type == INDEX else _converted(op.result, call, writer))


@statements(*_SIGNED_OPERATORS)
def _signed_binary(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    lhs, rhs = as_signed(op.lhs, writer), as_signed(op.rhs, writer)
    if op.result.type == INDEX:
        lhs = f"int64_t({lhs})"
    expression = f"{lhs} {_SIGNED_OPERATORS[type(op)]} {rhs}"
    _define(op, writer, _converted(op.result, expression, writer))


@statements(arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp)
def _extreme(op: arith.SignlessIntegerBinaryOperation, writer: Writer) -> None:
    if type(op) in _UNSIGNED_HELPERS and not writer.in_vector_function:
        _call_helper(op, writer)
        return
    relation = "<" if isinstance(op, arith.MinUIOp | arith.MinSIOp) else ">"
    read = as_signed if isinstance(op, arith.MinSIOp | arith.MaxSIOp) else _as_unsigned
    test = f"{read(op.lhs, writer)} {relation} {read(op.rhs, writer)}"
    _define(op, writer, f"{test} ? {writer[op.lhs]} : {writer[op.rhs]}", Binding.LOOSE)


@statements(arith.CmpiOp)
def _compare(op: arith.CmpiOp, writer: Writer) -> None:
    predicate = Predicate.of(op)
    # As C++ has them, indices are signed and all other integers are not.
    if predicate in (Predicate.EQ, Predicate.NE) or predicate.is_signed == (op.lhs.type == INDEX):
        lhs, rhs = (writer.operand(value, Binding.SUM) for value in op.operands)
    else:
        read = as_signed if predicate.is_signed else _as_unsigned
        lhs, rhs = read(op.lhs, writer), read(op.rhs, writer)
    _define(op, writer, f"{lhs} {_RELATIONS[predicate[-2:]]} {rhs}", Binding.COMPARISON)


@statements(arith.SelectOp)
def _select(op: arith.SelectOp, writer: Writer) -> None:
    condition, if_true, if_false = (writer.operand(value, Binding.OR) for value in op.operands)
    if op.result.type == INDEX and _is_constant(op.lhs) and _is_constant(op.rhs):
        if_true = f"int64_t({if_true})"
    _define(op, writer, f"{condition} ? {if_true} : {if_false}", Binding.LOOSE)


@statements(arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp)
def _resize(op: Operation, writer: Writer) -> None:
    (source,), (result,) = op.operands, op.results
    widens = bits_of(result.type) > bits_of(source.type)
    keeps_sign = widens and not isinstance(op, arith.ExtUIOp)
    expression = as_signed(source, writer) if keeps_sign else writer[source]
    if result.type == INDEX and isinstance(source.owner, arith.ExtUIOp) and is_expression(source):
        expression = writer[source.owner.input]  # Any unsigned type widens with zeros.
    _define(op, writer, _converted(result, expression, writer))
