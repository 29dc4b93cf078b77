"""Operands: where each lies in an instruction's word, and how it is spelled."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tilehist.dialects.common.types import signed
from tilehist.runtime.errors import Error

# A leading zero means octal to some assemblers and nothing to others, so it is refused.
_NUMBER = re.compile(r"[+-]?(0x[0-9a-f]{1,32}|0b[01]{1,64}|0|[1-9][0-9]{0,31})", re.IGNORECASE)
LABEL = r"[A-Za-z_.$][A-Za-z0-9_.$]*"


def parse_number(text: str) -> int | None:
    return int(text, 0) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True, eq=False)
class Field(ABC):
    name: str
    bits: str
    """Ranges such as `11:7 31:20`, from the most significant part of the code to the least."""
    expected: str
    """What may be written here, for error messages."""
    default: Any = field(default=None, kw_only=True)
    """The value where the text names none. None makes the operand required."""
    prefix: str = field(default="", kw_only=True)

    @cached_property
    def _ranges(self) -> list[tuple[int, int]]:
        """The lowest bit and the width of each range, least significant first."""
        ends = [[int(end) for end in part.split(":")] for part in reversed(self.bits.split())]
        return [(part[-1], part[0] - part[-1] + 1) for part in ends]

    @cached_property
    def width(self) -> int:
        return sum(width for _, width in self._ranges)

    @cached_property
    def mask(self) -> int:
        return sum(((1 << width) - 1) << low for low, width in self._ranges)

    def pack(self, value: Any) -> int:
        code, word = self.code(value), 0
        for low, width in self._ranges:
            word |= (code & ((1 << width) - 1)) << low
            code >>= width
        return word

    def unpack(self, word: int) -> Any:
        """The operand, or None if these bits have no meaning."""
        code = 0
        for low, width in reversed(self._ranges):
            code = (code << width) | ((word >> low) & ((1 << width) - 1))
        return self.value(code)

    def spell(self, value: Any) -> str:
        return f"{self.prefix}{value}"

    @abstractmethod
    def code(self, value: Any) -> int:
        """The operand's bits. One that does not fit is an error."""

    @abstractmethod
    def value(self, code: int) -> Any: ...

    @abstractmethod
    def parse(self, text: str) -> Any:
        """The operand that `text` spells, or None."""


@dataclass(frozen=True, eq=False)
class Choice(Field):
    """One of a table of values, each spelled as it prints."""

    values: Mapping[int, Any]
    aliases: Mapping[str, Any] = field(default_factory=dict[str, Any], kw_only=True)
    numbered: bool = field(default=False, kw_only=True)
    """Whether the code itself may be written."""

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {value: code for code, value in self.values.items()}

    @cached_property
    def _spellings(self) -> dict[str, Any]:
        return {self.spell(value).lower(): value for value in self._codes} | dict(self.aliases)

    def code(self, value: Any) -> int:
        if value not in self._codes:
            raise Error(f"expected {self.expected}, found {self.spell(value)}")
        return self._codes[value]

    def value(self, code: int) -> Any:
        return self.values.get(code)

    def parse(self, text: str) -> Any:
        if self.numbered and (code := parse_number(text)) is not None:
            return self.values.get(code)
        return self._spellings.get(text.lower())


@dataclass(frozen=True, eq=False)
class Number(Field):
    is_signed: bool = field(default=False, kw_only=True)

    @cached_property
    def range(self) -> range:
        lowest = -(1 << (self.width - 1)) if self.is_signed else 0
        return range(lowest, lowest + (1 << self.width))

    def code(self, value: int) -> int:
        if value not in self.range:
            raise Error(
                f"{self.expected} must be from {self.range[0]} to {self.range[-1]} here, "
                f"found {value}"
            )
        return value % (1 << self.width)

    def value(self, code: int) -> int:
        return signed(code, self.width) if self.is_signed else code

    def parse(self, text: str) -> int | str | None:
        has_prefix = text.lower().startswith(self.prefix)
        return parse_number(text[len(self.prefix) :]) if has_prefix else None


@dataclass(frozen=True, eq=False)
class Offset(Number):
    """A distance in bytes from a base register, held in units of the access."""

    unit: int
    is_signed: bool = field(default=True, kw_only=True)

    def code(self, value: int) -> int:
        if value % self.unit or value // self.unit not in self.range:
            raise Error(
                f"the offset must be a multiple of {self.unit} from {self.unit * self.range[0]} "
                f"to {self.unit * self.range[-1]}, found {value}"
            )
        return super().code(value // self.unit)

    def value(self, code: int) -> int:
        return self.unit * super().value(code)


@dataclass(frozen=True, eq=False)
class BranchTarget(Number):
    """A distance in bytes from the instruction, held in halfwords; until linking, a label."""

    is_signed: bool = field(default=True, kw_only=True)

    def code(self, value: int) -> int:
        if value % 2 or value // 2 not in self.range:
            raise Error(
                f"a branch goes an even number of bytes from {2 * self.range[0]} to "
                f"{2 * self.range[-1]}, found {value}"
            )
        return super().code(value // 2)

    def value(self, code: int) -> int:
        return 2 * super().value(code)

    def spell(self, value: int | str) -> str:
        return value if isinstance(value, str) else f".{value:+}"

    def parse(self, text: str) -> int | str | None:
        if text == "." or text.startswith((".+", ".-")):
            return parse_number(text[1:] or "0")
        return text if re.fullmatch(LABEL, text) else None
