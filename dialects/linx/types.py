"""Scalar and tile registers, before and after allocation."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntAttr, StringAttr
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.linx import isa

FREE_REGISTERS = (*isa.TEMPORARY_REGISTERS, *isa.ARGUMENT_REGISTERS)
"""The registers that a function may change without saving them."""


@irdl_attr_definition
class RegisterType(ParametrizedAttribute, TypeAttribute):
    """
    A 64-bit address or number: `!linx.reg`, or once it has a register, `!linx.reg<a0>`.

    The register is one that the caller saves: a0 to a7, or x0 to x3.
    """

    name = "linx.reg"

    register: StringAttr

    @staticmethod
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
        if self.register.data not in ("", *FREE_REGISTERS):
            raise VerifyException(f"a register is a0 to a7 or x0 to x3, found {self.register.data}")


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
