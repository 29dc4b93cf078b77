"""Reads the 64-bit, little-endian ELF objects that LLVM writes."""

import struct
from dataclasses import dataclass

_SYMBOL_TABLE, _RELOCATIONS, _NO_BITS = 2, 4, 8
_WRITABLE, _LOADED = 1, 2
_UNDEFINED = 0


@dataclass(frozen=True)
class Section:
    name: str
    kind: int
    flags: int
    applies_to: int
    """For relocations, the number of the section that they patch."""
    alignment: int
    content: bytes

    @property
    def is_code_or_constants(self) -> bool:
        is_for_tools = self.name == ".eh_frame" or self.name.startswith(".note")
        return self.flags & (_LOADED | _WRITABLE) == _LOADED and not is_for_tools


@dataclass(frozen=True)
class Symbol:
    name: str
    section: int
    offset: int

    @property
    def is_defined(self) -> bool:
        return self.section != _UNDEFINED


@dataclass(frozen=True)
class Relocation:
    section: int
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class ElfObject:
    def __init__(self, content: bytes) -> None:
        table_at, entry_bytes, count, names_index = struct.unpack_from("<40xQ10xHHH", content)
        headers = [
            struct.unpack_from("<IIQ8xQQIIQ", content, table_at + number * entry_bytes)
            for number in range(count)
        ]

        def string(table: int, offset: int) -> str:
            start = headers[table][3] + offset
            return content[start : content.index(0, start)].decode()

        self.sections: list[Section] = []
        self.symbols: list[Symbol] = []
        for name, kind, flags, start, size, link, info, alignment in headers:
            data = b"" if kind == _NO_BITS else content[start : start + size]
            section = Section(string(names_index, name), kind, flags, info, alignment or 1, data)
            self.sections.append(section)
            if kind == _SYMBOL_TABLE:
                rows = struct.iter_unpack("<I2xHQ8x", data)
                self.symbols = [Symbol(string(link, at), home, value) for at, home, value in rows]

    @property
    def text(self) -> bytes:
        return next(section.content for section in self.sections if section.name == ".text")

    @property
    def relocations(self) -> list[Relocation]:
        return [
            Relocation(section.applies_to, offset, kind, self.symbols[symbol], addend)
            for section in self.sections
            if section.kind == _RELOCATIONS
            for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", section.content)
        ]
