"""The one table of instruction formats, and encoding, decoding and printing by it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tilehist.backends.linx import operands as codes
from tilehist.backends.linx.fields import BranchTarget, Choice, Field, Number
from tilehist.dialects.linx.isa import NO_TYPE
from tilehist.runtime.errors import Error

Spelled = dict[str, str]
"""The text of each operand that is to be printed."""


def _with_commas(spelled: Spelled) -> str:
    return ", ".join(spelled.values())


@dataclass(frozen=True, eq=False)
class Format:
    mnemonic: str
    size: int
    opcode: int
    """The whole word, with every field 0."""
    fields: tuple[Field, ...] = ()
    """In the order in which they are written."""
    arrange: Callable[[Spelled], str] = _with_commas
    shown: Callable[[Mapping[str, Any]], set[str]] | None = None
    """The operands to print even when they have their default value."""
    also: str | None = None
    """The manual's mnemonic, where it is another."""

    @cached_property
    def opcode_mask(self) -> int:
        return (1 << 8 * self.size) - 1 - sum(part.mask for part in self.fields)

    def __call__(self, **operands: Any) -> Instruction:
        return Instruction(self, {f.name: operands.get(f.name, f.default) for f in self.fields})


@dataclass(frozen=True)
class Instruction:
    format: Format
    operands: Mapping[str, Any] = field(hash=False)

    def __getitem__(self, name: str) -> Any:
        return self.operands[name]

    def but(self, **operands: Any) -> Instruction:
        return Instruction(self.format, {**self.operands, **operands})

    def encode(self) -> bytes:
        word = self.format.opcode | sum(part.pack(self[part.name]) for part in self.format.fields)
        return word.to_bytes(self.format.size, "little")

    def __str__(self) -> str:
        shown = self.format.shown(self.operands) if self.format.shown else ()
        spelled = {
            part.name: part.spell(self[part.name])
            for part in self.format.fields
            if self[part.name] != part.default or part.name in shown
        }
        return f"{self.format.mnemonic} {self.format.arrange(spelled)}".rstrip()


def _keyword(word: str) -> Choice:
    return Choice("kind", "", word, {0: word})


def _register(name: str, bits: str, **options: Any) -> Choice:
    return Choice(name, bits, f"{options.get('prefix', '')}a register", codes.REGISTERS, **options)


def _source(name: str, bits: str) -> Choice:
    return Choice(name, bits, "a register", codes.SCALAR_SOURCES)


def _result(bits: str) -> Choice:
    return Choice("rd", bits, "a result such as ->a0", codes.SCALAR_RESULTS, prefix="->")


def _modified(bits: str, shifts: int) -> Choice:
    return Choice("rr", bits, "a register", codes.modified_sources(shifts))


def _data_type(bits: str) -> Choice:
    return Choice("type", bits, "a data type such as U32", codes.DATA_TYPES, default=NO_TYPE)


def _bound(bits: str) -> Choice:
    return Choice("lb", bits, "->lb0, ->lb1 or ->lb2", {0: 0, 1: 1, 2: 2}, prefix="->lb")


def _tile(name: str, bits: str) -> Choice:
    return Choice(name, bits, "a tile (t, u, m or n, #1 to #16)", codes.TILE_SOURCES)


def _shown_attributes(operands: Mapping[str, Any]) -> set[str]:
    if operands["type"] == NO_TYPE:
        return {"layout", "pad"}
    return {"byte", "pad"} if operands["layout"] == codes.ROW_MAJOR else {"pad"}


def _tiles_in_brackets(spelled: Spelled) -> str:
    sources = [spelled.pop(name) for name in ("src0", "src1") if name in spelled]
    return ", ".join([f"[{', '.join(sources)}]", *spelled.values()])


def _shown_registers(operands: Mapping[str, Any]) -> set[str]:
    """An absent source must still be written if one after it is present."""
    if operands["src2"] != "zero":
        return {"src0", "src1"}
    return {"src0"} if operands["src1"] != "zero" else set()


def _registers_in_brackets(spelled: Spelled) -> str:
    result = spelled.pop("dst", "").removeprefix("->")
    return f"[{','.join(spelled.values())}],[{result}]"


DATA_TYPE = _data_type("31:27")
BYTE = Choice("byte", "19:18", "Byte0 to Byte3", {n: n for n in range(4)}, prefix="Byte", default=0)
PAD = Choice("pad", "28:27", "Zero, Max, Min or Null", codes.PADS, default="Null")
SOURCE_0, SOURCE_1 = _tile("src0", "10 25:20"), _tile("src1", "11 31:26")
RESULT = Choice(
    "dst",
    "18:15 9:7",
    "a result such as ->t<4KB> (a power of two from 32B to 512KB)",
    codes.TILE_RESULTS,
    prefix="->",
    default=codes.NO_RESULT,
    aliases=codes.RESULTS_IN_BYTES,
)
_LAST = Choice("last", "19", "last", {0: "", 1: "last"}, default="")
_TARGET = BranchTarget("target", "15:4", "a label or .+BYTES")
_IMMEDIATE = Number("imm", "31:20", "a number")

# fmt: off
TEPL = Format("BSTART.TEPL", 4, 0x19181, (
    Choice("operation", "26:20", "THISTOGRAM, TADD or a selector from 0 to 127",
           codes.TEPL_OPERATIONS, numbered=True),
    DATA_TYPE,
))
TMA = Format("BSTART.TMA", 4, 0x11181, (
    Choice("operation", "24:20", "TLOAD, TSTORE, TMOV, MGATHER or MSCATTER", codes.TMA_OPERATIONS),
    DATA_TYPE,
))
DATR = Format("B.DATR", 4, 0x1023, (
    Choice("layout", "25 11:7", "a layout such as NORM.normal", codes.LAYOUTS,
           default=codes.ROW_MAJOR, aliases=codes.BARE_LAYOUTS),
    _data_type("24:20"),
    BYTE,
    PAD,
    Number("cmode", "31:29", "cmode=N", prefix="cmode=", default=0),
    Number("rmode", "17:15", "rmode=N", prefix="rmode=", default=0),
    Choice("sat", "26", "sat", {0: "", 1: "sat"}, default=""),
), shown=_shown_attributes)

DIM = Format("B.DIM", 4, 0x43, (
    _register("reg", "19:15", default="zero"),
    Number("imm", "11:7 31:20", "a number", default=0),
    _bound("14:12"),
), shown=lambda _: {"reg", "imm"})
DIM_REGISTER = Format("C.B.DIM", 2, 0xC03C, (_register("reg", "10:6"), _bound("12:11")))
DIM_SHORT = Format("C.B.DIMI", 2, 0x003C, (Number("imm", "13:6", "a number"), _bound("15:14")),
                   also="C.B.DIM")

IOT = (
    Format("B.IOT", 4, 0x6013, (_LAST, RESULT), _tiles_in_brackets),
    Format("B.IOT", 4, 0x5013, (SOURCE_0, _LAST, RESULT), _tiles_in_brackets),
    Format("B.IOT", 4, 0x4013, (SOURCE_0, SOURCE_1, _LAST, RESULT), _tiles_in_brackets),
)
"""By the number of sources."""
IOR = Format("B.IOR", 4, 0x13, (
    _register("src0", "19:15", default="zero"),
    _register("src1", "24:20", default="zero"),
    _register("src2", "31:27", default="zero"),
    _register("dst", "11:7", default="zero", prefix="->"),
), _registers_in_brackets, _shown_registers)

FALL_THROUGH = Format("C.BSTART.STD", 2, 0x0800)
RETURN       = Format("C.BSTART.STD", 2, 0x3800, (_keyword("RET"),))
JUMP         = Format("C.BSTART.STD", 2, 0x0002, (_keyword("DIRECT"), _TARGET))
BRANCH       = Format("C.BSTART.STD", 2, 0x0004, (_keyword("COND"), _TARGET))
STOP_SHORT   = Format("C.BSTOP",      2, 0x0000)
STOP         = Format("BSTOP",        4, 0x0001)

ADDI = Format("addi", 4, 0x0015, (_source("rs", "19:15"), _IMMEDIATE, _result("11:7")))
SUBI = Format("subi", 4, 0x1015, (_source("rs", "19:15"), _IMMEDIATE, _result("11:7")))
LUI  = Format("lui",  4, 0x0017, (Number("imm", "31:12", "a number", is_signed=True),
                                  _result("11:7")))
ADD  = Format("add",  4, 0x0005, (_source("rl", "19:15"), _modified("31:20", 32), _result("11:7")))
MOVE = Format("c.movr", 2, 0x0006, (_source("rs", "10:6"), _result("15:11")))
SET_TARGET  = Format("c.setc.tgt", 2, 0x001C, (_source("rs", "10:6"),))
SET_UNEQUAL = Format("setc.ne",    4, 0x1065, (_source("rl", "19:15"), _modified("26:20", 1)))
SET_BELOW   = Format("setc.ltu",   4, 0x6065, (_source("rl", "19:15"), _modified("26:20", 1)))
# fmt: on

TILE_STARTS = (TEPL, TMA)
SCALAR_STARTS = (FALL_THROUGH, RETURN, JUMP, BRANCH)
STOPS = (STOP_SHORT, STOP)
BOUNDARIES = (*TILE_STARTS, *SCALAR_STARTS, *STOPS)
"""Each of these ends the block before it."""
DESCRIPTORS = (DATR, DIM, DIM_REGISTER, DIM_SHORT, *IOT, IOR)
SCALARS = (ADDI, SUBI, LUI, ADD, MOVE, SET_TARGET, SET_UNEQUAL, SET_BELOW)
FORMATS = (*BOUNDARIES, *DESCRIPTORS, *SCALARS)


def length_of(first_byte: int) -> int:
    return (6 if first_byte & 0x0E == 0x0E else 2) + 2 * (first_byte & 1)


def decode(code: bytes, offset: int = 0) -> Instruction:
    """The instruction at `offset`. An error does not say where; the caller knows better."""
    size = length_of(code[offset])
    raw = code[offset : offset + size]
    if len(raw) < size:
        raise Error(f"truncated instruction: {raw.hex(' ')} begins one of {size} bytes")
    word, detail = int.from_bytes(raw, "little"), ""
    for kind in FORMATS:
        if kind.size == size and word & kind.opcode_mask == kind.opcode:
            operands = {part.name: part.unpack(word) for part in kind.fields}
            unknown = [part for part in kind.fields if operands[part.name] is None]
            if not unknown:
                return Instruction(kind, operands)
            detail = detail or f": as {kind.mnemonic}, its bits {unknown[0].bits} are reserved"
    raise Error(f"unknown instruction {raw.hex(' ')}{detail}")


def decode_all(code: bytes) -> Iterator[tuple[int, Instruction]]:
    offset = 0
    while offset < len(code):
        try:
            instruction = decode(code, offset)
        except Error as error:
            raise Error(f"{spell_offset(offset)}: {error.message}") from None
        yield offset, instruction
        offset += instruction.format.size


def spell_offset(offset: int) -> str:
    return f"offset {offset} ({offset:#x})" if offset > 9 else f"offset {offset}"
