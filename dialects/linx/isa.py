"""What LinxISA 0.56 fixes: registers, data types, limits, and the rules of a tile block."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass

from tilehist.dialects.common.types import signed
from tilehist.dialects.hist import BINS

ARGUMENT_REGISTERS = tuple(f"a{number}" for number in range(8))
SAVED_REGISTERS = tuple(f"s{number}" for number in range(9))
TEMPORARY_REGISTERS = tuple(f"x{number}" for number in range(4))
REGISTERS = ("zero", "sp", *ARGUMENT_REGISTERS, "ra", *SAVED_REGISTERS, *TEMPORARY_REGISTERS)
"""The 64-bit registers, in the order of their codes."""
REGISTER_MASK = (1 << 64) - 1

IMMEDIATE_BITS = 12
UPPER_IMMEDIATE_BITS = 20
"""The immediate fields of `addi` and its like, and of `lui`."""

HANDS = ("t", "u", "m", "n")
HAND_DEPTH = 16
"""A tile source has four bits for its age."""
MAX_DIMENSION = 65_535
"""LB0 to LB2 keep 16 bits."""
MIN_TILE_BYTES = 256
MAX_TILE_BYTES = 256 << 10
LIVE_TILE_BYTES = 512 << 10
"""The manual's limits on one tile, and on all of a thread's together."""

LOADS = {1: "lbu", 2: "lhu", 4: "lwu", 8: "ld"}
STORES = {1: "sb", 2: "sh", 4: "sw", 8: "sd"}
"""By width in bytes. With an offset in place of an index, the mnemonic gains an `i`."""

Function = Callable[[int, int], int]


def _as_signed(function: Function) -> Function:
    return lambda left, right: function(signed(left, 64), signed(right, 64))


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


RELATIONS: dict[str, Function] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": _as_signed(operator.lt),
    "ge": _as_signed(operator.ge),
    "ltu": operator.lt,
    "geu": operator.ge,
}
OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "ltu": "geu", "geu": "ltu"}

ARITHMETIC: dict[str, Function] = {
    **dict.fromkeys(("add", "addi"), operator.add),
    **dict.fromkeys(("sub", "subi"), operator.sub),
    **dict.fromkeys(("and", "andi"), int.__and__),
    **dict.fromkeys(("or", "ori"), int.__or__),
    **dict.fromkeys(("xor", "xori"), int.__xor__),
    **dict.fromkeys(("sll", "slli"), lambda left, right: left << (right % 64)),
    **dict.fromkeys(("srl", "srli"), lambda left, right: left >> (right % 64)),
    **dict.fromkeys(("sra", "srai"), lambda left, right: signed(left, 64) >> (right % 64)),
    "mul": operator.mul,
    "divu": int.__floordiv__,
    "remu": operator.mod,
    "div": _as_signed(_quotient),
    "rem": _as_signed(lambda left, right: left - right * _quotient(left, right)),
    "cmp.eqi": operator.eq,
    "cmp.ltui": operator.lt,
    **{f"cmp.{name}": relation for name, relation in RELATIONS.items()},
}
"""What each instruction makes of two unsigned 64-bit numbers. A register keeps the low 64 bits."""


def spell_size(size: int) -> str:
    return f"{size >> 10}KB" if size and size % 1024 == 0 else f"{size}B"


def power_of_two_from(number: int) -> int:
    """The least power of two that is `number` or more."""
    return 1 << max(0, number - 1).bit_length()


@dataclass(frozen=True)
class DataType:
    name: str
    size: int = 0
    """The bytes of an element; 0 for the types that tilehist encodes but does not compute with."""

    @staticmethod
    def unsigned(size: int) -> DataType:
        return DataType(f"U{8 * size}", size)

    @property
    def is_unsigned(self) -> bool:
        return self.size > 0 and self.name.startswith("U")

    @property
    def is_integer(self) -> bool:
        return self.size > 0 and self.name.startswith(("U", "S"))

    def __str__(self) -> str:
        return self.name


NO_TYPE = DataType("none")


@dataclass(frozen=True)
class TileSource:
    """`t#2.reuse`: the second newest tile of hand T, which stays live after it is read."""

    hand: str
    depth: int
    reuse: bool

    def __str__(self) -> str:
        return f"{self.hand}#{self.depth}{'.reuse' * self.reuse}"


TILE_SOURCES = {
    str(source): source
    for reuse in (False, True)
    for hand in HANDS
    for source in (TileSource(hand, depth + 1, reuse) for depth in range(HAND_DEPTH))
}


@dataclass(frozen=True)
class TileResult:
    """`t<4KB>`: a new tile at the front of hand T."""

    hand: str
    size: int

    def __str__(self) -> str:
        return f"{self.hand}<{spell_size(self.size)}>"


@dataclass(frozen=True)
class Dimensions:
    """LB0, LB1 and LB2 of a block: its valid region, and the pitch of the tile's rows."""

    valid_cols: int
    valid_rows: int
    cols: int

    def tile_bytes(self, element: DataType) -> int:
        return self.valid_rows * self.cols * element.size

    def problem(self, element: DataType, role: str, size: int) -> str | None:
        """Why these cannot describe a tile of `size` bytes, if they cannot."""
        named = {"validCol": self.valid_cols, "validRow": self.valid_rows, "Col": self.cols}
        for name, extent in named.items():
            if not 1 <= extent <= MAX_DIMENSION:
                return f"{name} must be from 1 to {MAX_DIMENSION:,}, found {extent}"
        if self.valid_cols > self.cols:
            return f"validCol is {self.valid_cols}, but Col is only {self.cols}"
        if size < self.tile_bytes(element):
            return (
                f"{role} Size {spell_size(size)} is too small: {self.valid_rows} x {self.cols} "
                f"{element} elements need {spell_size(self.tile_bytes(element))}"
            )
        return None


def counts_of(valid_rows: int) -> Dimensions:
    """The shape of a THISTOGRAM's result."""
    return Dimensions(BINS, valid_rows, BINS)


def histogram_type_problem(source: DataType, counts: DataType, byte: int) -> str | None:
    if source.name not in ("U16", "U32"):
        return f"the source type must be U16 or U32, found {source}"
    if not counts.is_unsigned:
        return f"the count type must be U8, U16, U32 or U64, found {counts}"
    if not 0 <= byte < source.size:
        return f"a {source} source has Byte0 to Byte{source.size - 1}, found Byte{byte}"
    return None
