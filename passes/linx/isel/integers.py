"""
Integers of any width in 64-bit registers, and the `arith` and `math` ops on them.

The bits above an integer's width are cleared only where they would matter: a sum that is stored
or added to again keeps them, and one that is compared or divided loses them first.
"""

from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.dialects.common.types import bits_of, signed
from tilehist.dialects.linx.isa import REGISTER_MASK
from tilehist.dialects.vec import Predicate
from tilehist.passes.linx.isel.instructions import Instructions, Word

_WRAPPING = {"arith.addi": "add", "arith.subi": "sub", "arith.muli": "mul"}
_BITWISE = {"arith.andi": "and", "arith.ori": "or", "arith.xori": "xor"}
_UNSIGNED = {"arith.divui": "divu", "arith.remui": "remu", "arith.shrui": "srl"}
_SIGNED = {"arith.divsi": "div", "arith.remsi": "rem", "arith.shrsi": "sra"}
_EXTREMES = {
    "arith.minui": Predicate.ULT,
    "arith.maxui": Predicate.UGT,
    "arith.minsi": Predicate.SLT,
    "arith.maxsi": Predicate.SGT,
}
_RELATIONS = {  # And whether the operands change places.
    Predicate.EQ: ("eq", False),
    Predicate.NE: ("ne", False),
    Predicate.SLT: ("lt", False),
    Predicate.SGE: ("ge", False),
    Predicate.SGT: ("lt", True),
    Predicate.SLE: ("ge", True),
    Predicate.ULT: ("ltu", False),
    Predicate.UGE: ("geu", False),
    Predicate.UGT: ("ltu", True),
    Predicate.ULE: ("geu", True),
}
_ONES = REGISTER_MASK // 0xFF
"""A 1 in every byte."""


class Test(NamedTuple):
    relation: str
    left: Word
    right: Word


class _Held(NamedTuple):
    word: Word
    is_clean: bool
    """Whether the bits above the integer's width are 0."""


class Integers:
    """What holds each integer of a function, as that function is translated."""

    def __init__(self, code: Instructions) -> None:
        self._code, self._compute = code, code.compute
        self._held: dict[SSAValue, _Held] = {}

    def define(self, value: SSAValue, word: Word, *, is_clean: bool = True) -> None:
        bits = bits_of(value.type)
        if isinstance(word, int):
            word, is_clean = word % (1 << bits), True
        elif word.name_hint is None and not isinstance(value.owner, arith.ConstantOp):
            word.name_hint = value.name_hint
        self._held[value] = _Held(word, is_clean or bits == 64)

    def low(self, value: SSAValue) -> Word:
        """With any bits above its width."""
        return self._held[value].word

    def unsigned(self, value: SSAValue) -> Word:
        (word, is_clean), bits = self._held[value], bits_of(value.type)
        return word if is_clean else self._cut(word, bits)

    def signed(self, value: SSAValue) -> Word:
        spare = 64 - bits_of(value.type)
        return self._compute("sra", self._compute("sll", self.low(value), spare), spare)

    def _cut(self, word: Word, bits: int) -> Word:
        if bits <= 8:
            return self._compute("and", word, (1 << bits) - 1)
        return self._compute("srl", self._compute("sll", word, 64 - bits), 64 - bits)

    def test(self, condition: SSAValue) -> Test:
        """An `i1` as a branch takes it, so that a comparison needs no register."""
        if isinstance(op := condition.owner, arith.CmpiOp):
            return self._comparison(Predicate.of(op), op.lhs, op.rhs)
        return Test("ne", self.unsigned(condition), 0)

    def _comparison(self, predicate: Predicate, lhs: SSAValue, rhs: SSAValue) -> Test:
        relation, swapped = _RELATIONS[predicate]
        extend = self.signed if predicate.is_signed else self.unsigned
        left, right = extend(lhs), extend(rhs)
        return Test(relation, right, left) if swapped else Test(relation, left, right)

    def _flag(self, test: Test) -> Word:
        return self._compute(f"cmp.{test.relation}", test.left, test.right)

    def choose(self, flag: Word, if_true: Word, if_false: Word) -> Word:
        """By a product, because the sources disagree on which operand `csel` takes."""
        difference = self._compute("sub", if_true, if_false)
        return self._compute("add", if_false, self._compute("mul", flag, difference))

    def translate(self, op: Operation) -> bool:
        """Returns whether `op` is arithmetic that is known here."""
        held = self._arithmetic(op, *op.operands) or self._rare(op, *op.operands)
        if held is not None:
            self.define(op.results[0], held.word, is_clean=held.is_clean)
        return held is not None

    def _arithmetic(self, op: Operation, *operands: SSAValue) -> _Held | None:
        compute, name = self._compute, op.name
        if isinstance(op, arith.ConstantOp) and isa(op.value, IntegerAttr):
            return _Held(op.value.value.data, True)
        if name in _WRAPPING:
            return _Held(compute(_WRAPPING[name], *map(self._near_zero, operands)), False)
        if name in _BITWISE:
            clean = [self._held[value].is_clean for value in operands]
            is_clean = any(clean) if name == "arith.andi" else all(clean)
            return _Held(compute(_BITWISE[name], *map(self.low, operands)), is_clean)
        if name in _UNSIGNED:
            return _Held(compute(_UNSIGNED[name], *map(self.unsigned, operands)), True)
        if name in _SIGNED:
            return _Held(compute(_SIGNED[name], *map(self.signed, operands)), False)
        if name in _EXTREMES:
            return self._select(self._flag(self._comparison(_EXTREMES[name], *operands)), *operands)
        match op:
            case arith.ShLIOp():
                return _Held(compute("sll", self.low(op.lhs), self.unsigned(op.rhs)), False)
            case arith.CmpiOp():
                return _Held(self._flag(self.test(op.result)), True)
            case arith.SelectOp():
                return self._select(self.unsigned(op.cond), op.lhs, op.rhs)
            case arith.ExtUIOp():
                return _Held(self.unsigned(operands[0]), True)
            case arith.ExtSIOp() | arith.IndexCastOp() | arith.TruncIOp():
                widens = bits_of(op.results[0].type) > bits_of(operands[0].type)
                return _Held((self.signed if widens else self.low)(operands[0]), False)
            case _:
                return None

    def _near_zero(self, value: SSAValue) -> Word:
        """As `low`, but an `i16` constant of 65,535 is -1, which fits in an instruction."""
        word = self.low(value)
        return signed(word, bits_of(value.type)) & REGISTER_MASK if isinstance(word, int) else word

    def _select(self, flag: Word, *choices: SSAValue) -> _Held:
        is_clean = all(self._held[value].is_clean for value in choices)
        return _Held(self.choose(flag, *map(self.low, choices)), is_clean)

    def _rare(self, op: Operation, *operands: SSAValue) -> _Held | None:
        """The ops that no one instruction does."""
        compute = self._compute
        match op:
            case arith.FloorDivSIOp():
                left, right = map(self.signed, operands)
                remainder = compute("rem", left, right)
                signs_differ = compute("srl", compute("xor", remainder, right), 63)
                too_high = compute("and", compute("cmp.ne", remainder, 0), signs_differ)
                return _Held(compute("sub", compute("div", left, right), too_high), False)
            case math.CtPopOp():
                return _Held(self._count_ones(self.unsigned(operands[0])), True)
            case math.CountTrailingZerosOp():
                word, bits = self.low(operands[0]), bits_of(operands[0].type)
                below = compute("and", compute("sub", word, 1), compute("xor", word, REGISTER_MASK))
                return _Held(self._count_ones(self._cut(below, bits)), True)
            case math.CountLeadingZerosOp():
                smeared, bits = self.unsigned(operands[0]), bits_of(operands[0].type)
                for step in range(bits.bit_length() - 1):
                    smeared = compute("or", smeared, compute("srl", smeared, 1 << step))
                return _Held(compute("sub", bits, self._count_ones(smeared)), True)
            case _:
                return None

    def _count_ones(self, word: Word) -> Word:
        """Neighbouring counts are added within each byte, and a product sums the bytes."""
        compute = self._compute
        for width, mask in ((1, 0x55 * _ONES), (2, 0x33 * _ONES), (4, 0x0F * _ONES)):
            upper = compute("and", compute("srl", word, width), mask)
            word = compute("add", compute("and", word, mask), upper)
        return compute("srl", compute("mul", word, _ONES), 56)
