"""Building scalar instructions: the shortest form of each, and none twice in a row."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.dialects.builtin import LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.dialects import linx
from tilehist.dialects.common.types import signed
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import IMMEDIATE_BITS, REGISTER_MASK
from tilehist.dialects.linx.scalar import fits_offset
from tilehist.dialects.linx.types import UNALLOCATED, number_attribute

OpT = TypeVar("OpT", bound=Operation)

Word = SSAValue | int
"""64 bits: a register, or an unsigned constant that has no register yet."""

_COMMUTATIVE = ("add", "mul", "and", "or", "xor", "cmp.eq", "cmp.ne")
_DIVISIONS = ("div", "divu", "rem", "remu")
_UNCHANGED_BY_ZERO = ("add", "sub", "or", "xor", "sll", "srl", "sra")


@dataclass(frozen=True)
class Address:
    base: Word
    offset: int = 0
    """In bytes. It waits here, since a load or a store can often add it for nothing."""


@dataclass
class _Hoisting:
    """A loop whose invariant instructions go before it."""

    before: Block
    varying: set[SSAValue]
    known: dict[Hashable, SSAValue] = field(default_factory=dict[Hashable, SSAValue])


class Instructions:
    """
    Appends to one function's blocks.

    A result is used again only until the next tile op, loop or branch. That keeps few registers
    busy, and where it matters, in innermost loops, what does not change is computed beforehand.
    """

    def __init__(self, entry: Block, location: LocationAttr) -> None:
        self.location = location
        self._block = entry
        self._known: dict[Hashable, SSAValue] = {}
        self._hoisting: _Hoisting | None = None
        self._zero = self.add(linx.ZeroOp.create(result_types=[UNALLOCATED])).rd

    def add(self, op: OpT) -> OpT:
        op.location = self.location
        self._block.add_op(op)
        if self._hoisting is not None:
            self._hoisting.varying.update(op.results)
        if op.regions or isinstance(op, linx.BlockOp):
            self._known = {}
        return op

    @contextmanager
    def inside(self, block: Block, *, repeats: bool, hoists: bool = False) -> Generator[None]:
        """Build the block of an op that is added afterwards."""
        outer = self._block, self._known, self._hoisting, self.location
        if hoists:
            self._hoisting = _Hoisting(self._block, set(block.args))
        self._block, self._known = block, {} if repeats else dict(self._known)
        yield
        self._block, self._known, self._hoisting, self.location = outer

    def is_invariant(self, word: Word) -> bool:
        """Whether what is computed from this alone goes before the current loop."""
        return self._hoisting is not None and word not in self._hoisting.varying

    def register(self, word: Word) -> SSAValue:
        return self._zero if word == 0 else self.real_register(word)

    def real_register(self, word: Word) -> SSAValue:
        """A register other than `zero`, as a tile op needs."""
        if not isinstance(word, int):
            return word
        number = signed(word, 64)
        high, low = divmod(number, 1 << IMMEDIATE_BITS)
        if abs(number) < 1 << IMMEDIATE_BITS:
            return self._immediate("subi" if number < 0 else "addi", None, abs(number))
        if high in linx.LuiOp.RANGE:
            upper = self._pure(linx.LuiOp, (), imm=high)
        else:
            zeros = (high & -high).bit_length() - 1
            leading = self.register((high >> zeros) & REGISTER_MASK)
            upper = self._immediate("slli", leading, IMMEDIATE_BITS + zeros)
        return self._immediate("addi", upper, low) if low else upper

    def compute(self, mnemonic: str, left: Word, right: Word) -> Word:
        """Any of `isa.ARITHMETIC` on two registers, such as `add` or `cmp.ltu`."""
        if (
            isinstance(left, int)
            and isinstance(right, int)
            and (right or mnemonic not in _DIVISIONS)
        ):
            return isa.ARITHMETIC[mnemonic](left, right) & REGISTER_MASK
        if isinstance(left, int) and mnemonic in _COMMUTATIVE:
            left, right = right, left
        if (
            isinstance(right, int)
            and (short := self._with_number(mnemonic, left, right)) is not None
        ):
            return short
        operands = self.register(left), self.register(right)
        if mnemonic.startswith("cmp."):
            return self._pure(linx.CompareOp, operands, relation=mnemonic.removeprefix("cmp."))
        if mnemonic in _DIVISIONS:  # A branch around it may be all that keeps the divisor from 0.
            return self.add(_create(linx.BINARY_OPS[mnemonic], operands)).results[0]
        return self._pure(linx.BINARY_OPS[mnemonic], operands)

    def _with_number(self, mnemonic: str, left: Word, right: int) -> Word | None:
        number, power = signed(right, 64), right.bit_length() - 1
        if right == 0 and mnemonic in (*_UNCHANGED_BY_ZERO, "mul", "and"):
            return left if mnemonic in _UNCHANGED_BY_ZERO else 0
        if right.bit_count() == 1 and mnemonic in ("mul", "divu"):
            return self.compute("sll" if mnemonic == "mul" else "srl", left, power)
        if right.bit_count() == 1 and mnemonic == "remu":
            return self.compute("and", left, right - 1)
        if number < 0 and mnemonic in ("add", "sub"):
            mnemonic, number = "sub" if mnemonic == "add" else "add", -number
        kind = linx.IMMEDIATE_OPS.get(f"{mnemonic}i")
        if kind is not None and number in kind.RANGE:
            return self._immediate(f"{mnemonic}i", self.register(left), number)
        return None

    def advance(self, address: Address, index: Word, size: int) -> Address:
        """The address that is `index` elements of `size` bytes further on."""
        if isinstance(index, int):
            return Address(address.base, address.offset + signed(index, 64) * size)
        shift = {"shl": size.bit_length() - 1} if size > 1 else {}
        base = self._pure(linx.AddOp, (self.register(address.base), index), **shift)
        return Address(base, address.offset)

    def resolve(self, address: Address) -> Word:
        return self.compute("add", address.base, address.offset & REGISTER_MASK)

    def load(self, address: Address, index: Word, size: int) -> SSAValue:
        operands, properties = self._access(address, index, size)
        return self.add(_create(linx.ScalarLoadOp, operands, **properties)).results[0]

    def store(self, value: Word, address: Address, index: Word, size: int) -> None:
        operands, properties = self._access(address, index, size)
        operands = [self.register(value), *operands]
        self.add(linx.ScalarStoreOp.create(operands=operands, properties=_attributes(properties)))

    def _access(
        self, address: Address, index: Word, size: int
    ) -> tuple[list[SSAValue], dict[str, int]]:
        if not isinstance(index, int) and (self.is_invariant(address.base) or not address.offset):
            return [self.register(self.resolve(address)), index], {"bytes": size}
        address = self.advance(address, index, size)
        if address.offset and fits_offset(address.offset, size):
            return [self.register(address.base)], {"bytes": size, "offset": address.offset}
        return [self.register(self.resolve(address))], {"bytes": size}

    def _immediate(self, mnemonic: str, rs: SSAValue | None, number: int) -> SSAValue:
        return self._pure(linx.IMMEDIATE_OPS[mnemonic], () if rs is None else (rs,), imm=number)

    def _pure(
        self, kind: type[linx.ScalarOp], operands: Sequence[SSAValue], **properties: int | str
    ) -> SSAValue:
        key = (kind, *operands, *properties.values())
        loop = self._hoisting
        if loop is not None and loop.varying.isdisjoint(operands):
            if key not in loop.known:
                loop.before.add_op(op := _create(kind, operands, **properties))
                op.location, loop.known[key] = self.location, op.rd
            return loop.known[key]
        if key not in self._known:
            self._known[key] = self.add(_create(kind, operands, **properties)).rd
        return self._known[key]


def _create(kind: type[OpT], operands: Sequence[SSAValue], **properties: int | str) -> OpT:
    return kind.create(
        operands=operands, result_types=[UNALLOCATED], properties=_attributes(properties)
    )


def _attributes(properties: dict[str, int] | dict[str, int | str]) -> dict[str, Attribute]:
    return {
        name: StringAttr(value) if isinstance(value, str) else number_attribute(value)
        for name, value in properties.items()
    }
