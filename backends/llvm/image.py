"""Links objects into a raw image: code, then constants, to be loaded at any multiple of 4 KiB."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tilehist.runtime.elf import ElfObject
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class _Field:
    """Bits of a 32-bit word that take a value worked out from the target and the word's place."""

    value: Callable[[int, int], int]
    lowest_bit: int
    bits: int


def _pages(target: int, place: int) -> int:
    return (target >> 12) - (place >> 12)


def _offset_in_page(scale: int) -> list[_Field]:
    return [_Field(lambda target, place: (target & 0xFFF) >> scale, 10, 12)]


_DISTANCE = [_Field(lambda target, place: target - place, 0, 32)]
_BRANCH = [_Field(lambda target, place: (target - place) >> 2, 0, 26)]
_PAGE = [_Field(_pages, 29, 2), _Field(lambda target, place: _pages(target, place) >> 2, 5, 19)]

# By their numbers in the two processors' ELF supplements, which do not overlap.
_RELOCATIONS = {
    2: _DISTANCE,  # R_X86_64_PC32
    4: _DISTANCE,  # R_X86_64_PLT32
    261: _DISTANCE,  # R_AARCH64_PREL32
    275: _PAGE,  # R_AARCH64_ADR_PREL_PG_HI21
    277: _offset_in_page(0),  # R_AARCH64_ADD_ABS_LO12_NC
    278: _offset_in_page(0),  # R_AARCH64_LDST8_ABS_LO12_NC
    282: _BRANCH,  # R_AARCH64_JUMP26
    283: _BRANCH,  # R_AARCH64_CALL26
    284: _offset_in_page(1),  # R_AARCH64_LDST16_ABS_LO12_NC
    285: _offset_in_page(2),  # R_AARCH64_LDST32_ABS_LO12_NC
    286: _offset_in_page(3),  # R_AARCH64_LDST64_ABS_LO12_NC
    299: _offset_in_page(4),  # R_AARCH64_LDST128_ABS_LO12_NC
}


def link_image(objects: Sequence[ElfObject]) -> bytes:
    """The first object's code stands at the start, so its symbols' values are their offsets."""
    image = bytearray()
    starts: dict[tuple[ElfObject, int], int] = {}
    for elf in objects:
        for number, section in enumerate(elf.sections):
            if section.is_code_or_constants:
                image += bytes(-len(image) % section.alignment)
                starts[elf, number] = len(image)
                image += section.content
    by_name = {
        symbol.name: starts[elf, symbol.section] + symbol.offset
        for elf in objects
        for symbol in elf.symbols
        if (elf, symbol.section) in starts
    }
    for elf in objects:
        for relocation in (r for r in elf.relocations if (elf, r.section) in starts):
            symbol = relocation.symbol
            home = starts.get((elf, symbol.section))
            target = by_name.get(symbol.name) if home is None else home + symbol.offset
            if target is None or relocation.kind not in _RELOCATIONS:
                raise Error(f"a raw image cannot refer to {symbol.name or 'this data'}; emit obj")
            place = starts[elf, relocation.section] + relocation.offset
            word = int.from_bytes(image[place : place + 4], "little")
            for field in _RELOCATIONS[relocation.kind]:
                value = field.value(target + relocation.addend, place)
                word |= value % (1 << field.bits) << field.lowest_bit
            image[place : place + 4] = word.to_bytes(4, "little")
    return bytes(image)
