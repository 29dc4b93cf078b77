"""
The body of a `hist.map` as register instructions.

All its values sit in lanes of one width, the widest that it uses, with zeros above their own
bits; a value of `i1` is a mask. The instructions are unsigned, so signed ones flip sign bits.
"""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from tilehist.dialects.ascend.liveness import live_after
from tilehist.dialects.common.types import bits_of, constant_of, integer
from tilehist.dialects.vec import Predicate
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT
from tilehist.passes.builder import Constant, Value
from tilehist.runtime.elements import Element, Kind

# Of 32 vector and 8 mask registers, the rest are for the steps of one op.
_KEPT_CONSTANTS = 10
_LIVE_VALUES = 14
_LIVE_FLAGS = 3
"""A body that keeps more alive might not fit in the 32 vector and 8 mask registers."""


class Lanes:
    """Arithmetic on numbers of `bits` bits, or fewer, with `hist.map`'s meaning."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self._kept: set[int] = set()

    def number(self, number: int) -> Value:
        if len(self._kept) < _KEPT_CONSTANTS:
            self._kept.add(number)
        if number in self._kept:
            return reg.constant(number, self.bits)
        return reg.duplicate(Constant(number, integer(self.bits)))

    def wrapped(self, value: Value, bits: int) -> Value:
        return value if bits == self.bits else reg.both(value, self.number((1 << bits) - 1))

    def biased(self, value: Value, bits: int) -> Value:
        """With the sign bit flipped, signed numbers are in the order of unsigned ones."""
        return reg.xor(value, self.number(1 << (bits - 1)))

    def sign_extended(self, value: Value, bits: int, to: int) -> Value:
        return self.wrapped(
            reg.subtract(self.biased(value, bits), self.number(1 << (bits - 1))), to
        )

    def converted(self, value: Value, source: Element, target: Element) -> Value:
        """Right in the target's bits. Any above those are left as they fall."""
        if source.kind is Kind.SIGNED and source.bits < target.bits:
            return self.sign_extended(value, source.bits, self.bits)
        return value

    def evaluate(self, body: Block, arguments: Sequence[Value]) -> Value:
        values: dict[SSAValue, Value] = dict(zip(body.args, arguments, strict=True))

        def value_of(value: SSAValue) -> Value:
            number = constant_of(value)
            return values[value] if number is None else self._constant(number, bits_of(value.type))

        *ops, end = body.ops
        for op in ops:
            if not isinstance(op, arith.ConstantOp):
                made = self._apply(op, *map(value_of, op.operands))
                values[op.results[0]] = made.named(op.results[0].name_hint or "lanes")
        return value_of(end.operands[0])

    def _constant(self, number: int, bits: int) -> Value:
        number %= 1 << bits
        return reg.first_lanes(REPEAT * number, self.bits) if bits == 1 else self.number(number)

    def _apply(self, op: Operation, *operands: Value) -> Value:
        bits, first = bits_of(op.operands[-1].type), operands[0]
        if isinstance(op, arith.SelectOp):
            return self._select(*operands)
        if isinstance(op, arith.ExtUIOp | arith.ExtSIOp | arith.TruncIOp):
            return self._resize(first, bits, bits_of(op.result.type), isinstance(op, arith.ExtSIOp))
        if isinstance(op, arith.CmpiOp):
            predicate = Predicate.of(op)
            lhs, rhs = (self.biased(v, bits) if predicate.is_signed else v for v in operands)
            return reg.compare(lhs, predicate[-2:], rhs)
        if type(op) in _EXACT:
            return _EXACT[type(op)](*operands)
        if type(op) in _WRAPPING:
            return self.wrapped(_WRAPPING[type(op)](*operands), bits)
        if type(op) in _SIGNED:
            return self.biased(_SIGNED[type(op)](*(self.biased(v, bits) for v in operands)), bits)
        return self._shift(op, first, operands[1], bits)

    def _select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        if if_true.bits > 1:
            return reg.select(condition, if_true, if_false)
        return reg.xor(reg.differing(if_true, if_false, condition), if_false)

    def _resize(self, value: Value, bits: int, to: int, signed: bool) -> Value:
        if bits == 1:
            return reg.select(value, self.number((1 << to) - 1 if signed else 1), self.number(0))
        if to == 1:
            return reg.compare(self.wrapped(value, 1), "ne", 0)
        if signed:
            return self.sign_extended(value, bits, to)
        return self.wrapped(value, to) if to < bits else value

    def _shift(self, op: Operation, value: Value, distance: Value, bits: int) -> Value:
        if isinstance(op, arith.ShLIOp):
            return self.wrapped(reg.shift_left(value, distance), bits)
        if isinstance(op, arith.ShRUIOp):
            return reg.shift_right(value, distance)
        bias = reg.shift_right(self.number(1 << (bits - 1)), distance)
        shifted = reg.shift_right(self.biased(value, bits), distance)
        return self.wrapped(reg.subtract(shifted, bias), bits)


def _remainder(lhs: Value, rhs: Value) -> Value:
    return reg.subtract(lhs, reg.multiply(reg.divide(lhs, rhs), rhs))


_Rules = dict[type[Operation], Callable[[Value, Value], Value]]

_EXACT: _Rules = {
    arith.AndIOp: reg.both,
    arith.OrIOp: reg.either,
    arith.XOrIOp: reg.xor,
    arith.MinUIOp: reg.smaller,
    arith.MaxUIOp: reg.larger,
    arith.DivUIOp: reg.divide,
    arith.RemUIOp: _remainder,
}
_WRAPPING: _Rules = {arith.AddiOp: reg.add, arith.SubiOp: reg.subtract, arith.MuliOp: reg.multiply}
_SIGNED: _Rules = {arith.MinSIOp: reg.smaller, arith.MaxSIOp: reg.larger}
_MULTIPLYING = (arith.MuliOp, arith.DivUIOp, arith.RemUIOp)
"""These have no instructions for lanes of 8 bits."""


def lane_bits(body: Block) -> int | None:
    """The width of the lanes for this body, or None if it does not suit the vector unit."""
    for live in live_after(body, _variables_read).values():
        flags = sum(bits_of(value.type) == 1 for value in live)
        # An argument that all lanes share keeps its register throughout the loop.
        if flags > _LIVE_FLAGS or len(live.union(body.args)) - flags > _LIVE_VALUES:
            return None
    widths = [bits_of(value.type) for op in body.ops for value in (*op.operands, *op.results)]
    multiplies = any(isinstance(op, _MULTIPLYING) for op in body.ops)
    return max(16 if multiplies else 8, *widths, *map(bits_of, body.arg_types))


def _variables_read(op: Operation) -> list[SSAValue]:
    return [value for value in op.operands if constant_of(value) is None]
