"""Scalar and tile registers, before and after allocation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from xdsl.dialects.builtin import I64, IntAttr, IntegerAttr, StringAttr, i64
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.linx import isa

FREE_REGISTERS = (*isa.TEMPORARY_REGISTERS, *isa.ARGUMENT_REGISTERS)
"""The registers that a function may change without saving them."""
_NAMES = {"", *isa.REGISTERS} - {"ra"}
_STACK_PLACE = re.compile(r"slot(0|[1-9][0-9]{0,5})|arg([89]|[1-9][0-9]{1,3})")


@irdl_attr_definition
class RegisterType(ParametrizedAttribute, TypeAttribute):
    """
    A 64-bit address or number: `!linx.reg`, or once it has a register, `!linx.reg<a0>`.

    A function that names one of s0 to s8 saves and restores it. In place of a register, `slot0`,
    `slot1`, ... are words of the stack frame, and `arg8`, `arg9`, ... are the arguments that arrive
    on the stack. Scalar ops reach those through the queue `t`; tile ops need real registers.
    """

    name = "linx.reg"

    register: StringAttr

    @staticmethod
    @lru_cache(1024)
    def named(register: str = "") -> RegisterType:
        return RegisterType(StringAttr(register))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        if not parser.parse_optional_punctuation("<"):
            return [StringAttr("")]
        register = parser.parse_identifier()
        parser.parse_punctuation(">")
        return [StringAttr(register)]

    def print_parameters(self, printer: Printer) -> None:
        if self.register.data:
            printer.print_string(f"<{self.register.data}>")

    def verify(self) -> None:
        if (name := self.register.data) not in _NAMES and not _STACK_PLACE.fullmatch(name):
            raise VerifyException(f"expected a register other than ra, or a slot, found {name}")


UNALLOCATED = RegisterType.named()


@lru_cache(4096)
def number_attribute(number: int) -> IntegerAttr[I64]:
    return IntegerAttr(number, i64)


def is_on_stack(place: str) -> bool:
    return place.startswith(("slot", "arg"))


def argument_place(position: int) -> str:
    """Where a function's argument arrives."""
    in_register = position < len(isa.ARGUMENT_REGISTERS)
    return isa.ARGUMENT_REGISTERS[position] if in_register else f"arg{position}"


@irdl_attr_definition
class TileType(ParametrizedAttribute, TypeAttribute):
    """
    A tile register. `!linx.tile<600>` needs 600 bytes; `!linx.tile<1024, t>` is `->t<1KB>`.

    A tile is only bytes: each op says how it reads them. An allocated one has a hand (t, u, m or
    n) and a size that is a power of two, from 256 B to 256 KB.
    """

    name = "linx.tile"

    size: IntAttr
    hand: StringAttr

    @staticmethod
    @lru_cache(1024)
    def of(size: int, hand: str = "") -> TileType:
        return TileType(IntAttr(size), StringAttr(hand))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            size = parser.parse_integer(allow_boolean=False, allow_negative=False)
            hand = parser.parse_identifier() if parser.parse_optional_punctuation(",") else ""
        return [IntAttr(size), StringAttr(hand)]

    def print_parameters(self, printer: Printer) -> None:
        hand = f", {self.hand.data}" if self.hand.data else ""
        printer.print_string(f"<{self.size.data}{hand}>")

    def verify(self) -> None:
        size, hand = self.size.data, self.hand.data
        if not 1 <= size <= isa.MAX_TILE_BYTES:
            raise VerifyException(f"a tile holds 1 to {isa.MAX_TILE_BYTES:,} bytes, found {size}")
        if hand not in ("", *isa.HANDS):
            raise VerifyException(f"a hand is t, u, m or n, found {hand}")
        if hand and size != allocated_size(size):
            raise VerifyException(f"an allocated tile is a power of two from 256, found {size}")


def allocated_size(needed: int) -> int:
    return max(isa.MIN_TILE_BYTES, isa.power_of_two_from(needed))


def register_of(value: SSAValue) -> str:
    """The value's register; empty before allocation."""
    assert isinstance(value.type, RegisterType)
    return value.type.register.data


def tile_of(value: SSAValue) -> isa.TileResult:
    """The tile's hand, which is empty before allocation, and its size."""
    assert isinstance(value.type, TileType)
    return isa.TileResult(value.type.hand.data, value.type.size.data)
