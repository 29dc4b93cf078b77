"""Numbers and vectors of numbers, with Python's operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import NoReturn, Self

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    f16,
    f32,
    f64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.dialects import vec
from tilehist.dialects.common.float_constants import float_attribute, float_bits
from tilehist.dialects.common.types import (
    INDEX,
    FloatType,
    as_vector,
    bits_of,
    integer,
    is_float,
    is_scalable,
    like,
    scalar_of,
    signed,
    vector_type,
)
from tilehist.dialects.vec import FloatPredicate, Predicate
from tilehist.passes.builder.scopes import current_scope, emit, hoist

I1, I8, I16, I32, I64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
F16, F32, F64 = f16, f32, f64


class Value:
    """
    An integer, an index, a float or a vector. Operators emit ops, and fold integer constants.

    Integers are unsigned and wrap. Only indices compare as signed, like the bounds of `scf.for`.
    Floats follow IEEE 754, and compare as Python's do; which NaN they give is left to the chip.
    A Python number or a scalar beside a vector stands for that value in every lane.
    """

    def __init__(self, ssa: SSAValue) -> None:
        self._ssa = ssa

    @property
    def ssa(self) -> SSAValue:
        return self._ssa

    @property
    def type(self) -> Attribute:
        return self.ssa.type

    @property
    def known(self) -> int | None:
        """The value of an integer constant, or of every lane of a vector one; otherwise None."""
        return None

    @property
    def bits(self) -> int:
        return bits_of(self.type)

    @property
    def is_vector(self) -> bool:
        return as_vector(self.type) is not None

    @property
    def is_float(self) -> bool:
        return is_float(self.type)

    def get(self) -> Value:
        """The value as it is now. Only a variable can change later."""
        return self

    def named(self, name: str) -> Self:
        """Name the value in printed IR."""
        if self.known is None and self.ssa.name_hint is None:
            self.ssa.name_hint = name
        return self

    def to(self, element: Attribute) -> Value:
        """Zero-extend or truncate to `element`, lane by lane."""
        source, kind = scalar_of(self.type), like(self.type, element)
        if source == element:
            return self
        assert not self.is_float, "use `to_float` or `to_integer`"
        if self.known is not None:
            return Constant(self.known, kind)
        if self.is_vector:
            return result(vec.ResizeOp([self.ssa], kind))
        if element == INDEX:
            # index_cast sign-extends, so widen first.
            return result(arith.IndexCastOp(self.to(I64).ssa, INDEX))
        assert isa(element, IntegerType)
        if source == INDEX:
            return result(arith.IndexCastOp(self.ssa, element))
        resize = arith.ExtUIOp if bits_of(element) > self.bits else arith.TruncIOp
        return result(resize(self.ssa, element))

    def __add__(self, other: Number) -> Value:
        return binary(arith.AddfOp if self.is_float else arith.AddiOp, self, other)

    def __radd__(self, other: float) -> Value:
        return self + other

    def __sub__(self, other: Number) -> Value:
        return binary(arith.SubfOp if self.is_float else arith.SubiOp, self, other)

    def __rsub__(self, other: float) -> Value:
        return coerce(other, self.type) - self

    def __mul__(self, other: Number) -> Value:
        return binary(arith.MulfOp if self.is_float else arith.MuliOp, self, other)

    def __rmul__(self, other: float) -> Value:
        return self * other

    def __truediv__(self, other: Number) -> Value:
        assert self.is_float, "integers divide by `//`"
        return binary(arith.DivfOp, self, other)

    def __floordiv__(self, other: Operand) -> Value:
        return binary(arith.DivUIOp, self, other)

    def __mod__(self, other: Operand) -> Value:
        return binary(arith.RemUIOp, self, other)

    def __and__(self, other: Operand) -> Value:
        return binary(arith.AndIOp, self, other)

    def __or__(self, other: Operand) -> Value:
        return binary(arith.OrIOp, self, other)

    def __xor__(self, other: Operand) -> Value:
        return binary(arith.XOrIOp, self, other)

    def __lshift__(self, other: Operand) -> Value:
        return binary(arith.ShLIOp, self, other)

    def __rshift__(self, other: Operand) -> Value:
        return binary(arith.ShRUIOp, self, other)

    def __invert__(self) -> Value:
        return self ^ -1

    def __eq__(self, other: Number) -> Value:  # pyright: ignore[reportIncompatibleMethodOverride]
        return compare(FloatPredicate.OEQ if self.is_float else Predicate.EQ, self, other)

    def __ne__(self, other: Number) -> Value:  # pyright: ignore[reportIncompatibleMethodOverride]
        return compare(FloatPredicate.UNE if self.is_float else Predicate.NE, self, other)

    def __lt__(self, other: Number) -> Value:
        return self._in_order("lt", other)

    def __le__(self, other: Number) -> Value:
        return self._in_order("le", other)

    def __gt__(self, other: Number) -> Value:
        return self._in_order("gt", other)

    def __ge__(self, other: Number) -> Value:
        return self._in_order("ge", other)

    def _in_order(self, relation: str, other: Number) -> Value:
        if self.is_float:
            return compare(FloatPredicate(f"o{relation}"), self, other)
        return compare(Predicate(("s" if self.type == INDEX else "u") + relation), self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError("an IR value has no truth while it is being built: use `when` or `where`")


Operand = Value | int
Number = Value | float


class Constant(Value):
    """A number, or one per lane. It becomes an op, once per function, only if it is used."""

    def __init__(self, number: float | Sequence[int], kind: Attribute) -> None:
        scalar, mask = scalar_of(kind), (1 << bits_of(kind)) - 1
        self._is_float = isinstance(scalar, FloatType)
        if isinstance(scalar, FloatType):
            assert isinstance(number, int | float), "make a table of floats from their bits"
            number = float_bits(FloatAttr(float(number), scalar))
        assert not isinstance(number, float), f"{number} is no {kind}"
        self._number = number & mask if isinstance(number, int) else tuple(n & mask for n in number)
        self._type = kind

    @property
    def type(self) -> Attribute:
        return self._type

    @property
    def known(self) -> int | None:
        return self._number if isinstance(self._number, int) and not self._is_float else None

    @property
    def ssa(self) -> SSAValue:
        constants = current_scope().function.constants
        key = (self._number, self._type)
        if key not in constants:
            constants[key] = self._materialize()
        return constants[key]

    def _materialize(self) -> SSAValue:
        numbers = (self._number,) if isinstance(self._number, int) else self._number
        if isinstance(scalar := scalar_of(self._type), FloatType):
            attribute = float_attribute(numbers[0], scalar)
            if (kind := as_vector(self._type)) is None:
                return hoist(arith.ConstantOp(attribute)).result
            return hoist(
                vector.BroadcastOp(Constant(attribute.value.data, scalar).ssa, kind)
            ).vector
        values = [signed(number, self.bits) for number in numbers]
        if (kind := as_vector(self._type)) is None:
            assert isa(self._type, IntegerType | IndexType)
            ssa = hoist(arith.ConstantOp(IntegerAttr(values[0], self._type))).result
            suffix = "" if self._type == INDEX else f"_i{self.bits}"
            ssa.name_hint = f"c{values[0]}{suffix}"
            return ssa
        if is_scalable(kind) or self.bits == 1:
            # Dense constants have a fixed length, and xDSL packs those of i1 inconsistently.
            assert self.known is not None
            return hoist(
                vector.BroadcastOp(Constant(self.known, kind.element_type).ssa, kind)
            ).vector
        dense = DenseIntOrFPElementsAttr.from_list(kind, values)  # pyright: ignore
        return hoist(arith.ConstantOp(dense)).result  # pyright: ignore[reportUnknownArgumentType]


def result(op: Operation) -> Value:
    """Emit `op`, and return its one result."""
    (ssa,) = emit(op).results
    return Value(ssa)


def index(value: Operand) -> Value:
    """A Python int as an index; a value as it is."""
    return Constant(value, INDEX) if isinstance(value, int) else value


def table(numbers: Sequence[int], element: Attribute) -> Value:
    """A constant vector with these lanes."""
    return Constant(numbers, vector_type(len(numbers), element))


def coerce(value: Number, kind: Attribute) -> Value:
    """`value` as a `kind`: Python numbers become constants, and scalars fill vectors."""
    if not isinstance(value, Value):
        return Constant(value, kind)
    if value.type == kind:
        return value.get()
    target = as_vector(kind)
    assert target is not None, f"expected {kind}, found {value.type}"
    assert value.type == target.element_type, f"expected {kind}, found {value.type}"
    if value.known is not None:
        return Constant(value.known, kind)
    return result(vector.BroadcastOp(value.ssa, target))


def agree(lhs: Number, rhs: Number) -> tuple[Value, Value]:
    """Both operands in one type: that of a vector, if either is one."""
    values = [operand for operand in (lhs, rhs) if isinstance(operand, Value)]
    vectors = [value for value in values if value.is_vector]
    kind = (vectors or values)[0].type if values else INDEX
    return coerce(lhs, kind), coerce(rhs, kind)


_Binary = type[arith.SignlessIntegerBinaryOperation | arith.FloatingPointLikeBinaryOperation]

_FOLDS: dict[_Binary, Callable[[int, int], int]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.DivUIOp: int.__floordiv__,
    arith.RemUIOp: operator.mod,
    arith.AndIOp: int.__and__,
    arith.OrIOp: int.__or__,
    arith.XOrIOp: int.__xor__,
    arith.ShLIOp: int.__lshift__,
    arith.ShRUIOp: int.__rshift__,
    arith.MinUIOp: min,
    arith.MaxUIOp: max,
}
_COMMUTATIVE = (arith.AddiOp, arith.MuliOp, arith.AndIOp, arith.OrIOp, arith.XOrIOp)
_RIGHT_UNIT: dict[_Binary, int] = {
    **dict.fromkeys((arith.AddiOp, arith.SubiOp, arith.OrIOp, arith.XOrIOp), 0),
    **dict.fromkeys((arith.ShLIOp, arith.ShRUIOp), 0),
    **dict.fromkeys((arith.MuliOp, arith.DivUIOp), 1),
    arith.AndIOp: -1,
}
_RIGHT_ZERO: dict[_Binary, int] = {arith.MuliOp: 0, arith.AndIOp: 0, arith.OrIOp: -1}


def binary(op: _Binary, left: Number, right: Number) -> Value:
    """Any `arith` op of two numbers, for those that no operator stands for."""
    lhs, rhs = agree(left, right)
    if op in _COMMUTATIVE and lhs.known is not None:
        lhs, rhs = rhs, lhs
    if rhs.known is not None:
        divides_by_zero = rhs.known == 0 and op in (arith.DivUIOp, arith.RemUIOp)
        if lhs.known is not None and op in _FOLDS and not divides_by_zero:
            return Constant(_FOLDS[op](lhs.known, rhs.known), lhs.type)
        mask = (1 << lhs.bits) - 1
        if op in _RIGHT_UNIT and rhs.known == _RIGHT_UNIT[op] & mask:
            return lhs
        if op in _RIGHT_ZERO and rhs.known == _RIGHT_ZERO[op] & mask:
            return rhs
    # Half of all ops come through here, and `create` takes half the constructor's time.
    return result(op.create(operands=(lhs.ssa, rhs.ssa), result_types=(lhs.type,)))


def compare(predicate: Predicate | FloatPredicate, left: Number, right: Number) -> Value:
    lhs, rhs = agree(left, right)
    if isinstance(predicate, FloatPredicate):
        if not lhs.is_vector:
            return result(arith.CmpfOp(lhs.ssa, rhs.ssa, predicate.value))
        kind, attribute = like(lhs.type, I1), vec.FloatPredicateAttr(predicate)
        return result(vec.CompareFloatsOp([lhs.ssa, rhs.ssa], kind, predicate=attribute))
    if lhs.known is not None and rhs.known is not None:
        a, b = lhs.known, rhs.known
        if predicate.is_signed:
            a, b = signed(a, lhs.bits), signed(b, lhs.bits)
        return Constant(int(predicate.relation(a, b)), like(lhs.type, I1))
    if lhs.is_vector:
        attribute = vec.PredicateAttr(predicate)
        return result(vec.CompareOp([lhs.ssa, rhs.ssa], like(lhs.type, I1), predicate=attribute))
    return result(arith.CmpiOp(lhs.ssa, rhs.ssa, predicate.value))
