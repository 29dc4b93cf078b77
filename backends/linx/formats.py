"""
The one table of instruction formats, and encoding, decoding and printing by it.

docs/targets/linx.md says where each word comes from, and how far it is confirmed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tilehist.backends.linx import operands as codes
from tilehist.backends.linx.fields import BranchTarget, Choice, Field, Number, Offset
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
        return (1 << (8 * self.size)) - 1 - sum(part.mask for part in self.fields)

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


def _modified(bits: str, shifts: range, inverse: str = ".neg") -> Choice:
    expected = f"a register and <<{shifts[0]}" if shifts[0] else "a register"
    return Choice("rr", bits, expected, codes.modified_sources(shifts, inverse))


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


def _address_in_brackets(spelled: Spelled) -> str:
    address = f"[{spelled['base']}, {spelled.get('rr') or spelled['offset']}]"
    return f"{address}, {spelled['rd']}" if "rd" in spelled else f"{spelled['value']}, {address}"


def _family(opcode: int, functions: Mapping[str, int], *fields: Field) -> dict[str, Format]:
    """Scalar instructions of 32 bits that differ only in their function, bits 14:12."""
    arrange = _address_in_brackets if _BASE in fields or _STORE_BASE in fields else _with_commas
    return {
        mnemonic: Format(mnemonic, 4, (function << 12) | opcode, fields, arrange)
        for mnemonic, function in functions.items()
    }


def _accesses(size: int, load: str, function: int, store: str) -> dict[str, Format]:
    """The loads and stores of one width, with an index and with an offset."""
    shift = size.bit_length() - 1
    scaled = _modified("26:20", range(shift, shift + 1))
    offset, split = (Offset("offset", bits, "an offset", size) for bits in ("31:20", "11:7 31:25"))
    return {
        **_family(0x09, {load: function}, _BASE, _SHIFTED, _RD),
        **_family(0x19, {f"{load}i": function}, _BASE, offset, _RD),
        **_family(0x49, {store: shift}, _source("value", "31:27"), _BASE, scaled),
        **_family(0x59, {f"{store}i": shift}, _source("value", "19:15"), _STORE_BASE, split),
    }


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
_FAR_TARGET = BranchTarget("target", "31:7", "a label or .+BYTES")
_UNSIGNED = Number("imm", "31:20", "a number")
_SIGNED = Number("imm", "31:20", "a number", is_signed=True)
_RD = _result("11:7")
_RS, _RL = _source("rs", "19:15"), _source("rl", "19:15")
_RR = Choice("rr", "24:20", "a register", codes.PLAIN_SOURCES)
_BASE, _STORE_BASE = _source("base", "19:15"), _source("base", "24:20")
_SHIFTED, _UNSHIFTED = _modified("31:20", range(32)), _modified("26:20", range(1))
_RELATIONS = {"eq": 0, "ne": 1, "lt": 4, "ge": 5, "ltu": 6, "geu": 7}

# fmt: off
TEPL = Format("BSTART.TEPL", 4, 0x19181, (
    Choice("operation", "26:20", "an operation such as TADD, or a selector from 0 to 127",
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
FAR_JUMP     = Format("BSTART.STD",   4, 0x0011, (_keyword("DIRECT"), _FAR_TARGET))
FAR_BRANCH   = Format("BSTART.STD",   4, 0x0021, (_keyword("COND"), _FAR_TARGET))
STOP_SHORT   = Format("C.BSTOP",      2, 0x0000)
STOP         = Format("BSTOP",        4, 0x0001)

SCALARS = {
    **_family(0x05, {"add": 0, "sub": 1}, _RL, _SHIFTED, _RD),
    **_family(0x05, {"and": 2, "or": 3, "xor": 4}, _RL, _modified("31:20", range(32), ".not"), _RD),
    **_family(0x05, {"srl": 5, "sra": 6, "sll": 7}, _RL, _RR, _RD),
    **_family(0x47, {"mul": 0}, _RL, _RR, _RD),
    **_family(0x57, {"div": 0, "divu": 1, "rem": 4, "remu": 5}, _RL, _RR, _RD),
    **_family(0x45, {f"cmp.{name}": n for name, n in _RELATIONS.items()}, _RL, _UNSHIFTED, _RD),
    **_family(0x65, {f"setc.{name}": n for name, n in _RELATIONS.items()}, _RL, _UNSHIFTED),
    **_family(0x15, {"addi": 0, "subi": 1}, _RS, _UNSIGNED, _RD),
    **_family(0x15, {"andi": 2, "ori": 3, "xori": 4}, _RS, _SIGNED, _RD),
    **_family(0x15, {"srli": 5, "srai": 6, "slli": 7}, _RS, Number("imm", "25:20", "a shift"), _RD),
    **_family(0x55, {"cmp.eqi": 0}, _RS, _SIGNED, _RD),
    **_family(0x55, {"cmp.ltui": 6}, _RS, _UNSIGNED, _RD),
    **_accesses(1, "lbu", 4, "sb"),
    **_accesses(2, "lhu", 5, "sh"),
    **_accesses(4, "lwu", 6, "sw"),
    **_accesses(8, "ld", 3, "sd"),
    "lui":        Format("lui", 4, 0x17, (Number("imm", "31:12", "a number", is_signed=True), _RD)),
    "c.movr":     Format("c.movr", 2, 0x06, (_source("rs", "10:6"), _result("15:11"))),
    "c.setc.tgt": Format("c.setc.tgt", 2, 0x1C, (_source("rs", "10:6"),)),
}
"""By mnemonic."""
# fmt: on

TILE_STARTS = (TEPL, TMA)
SCALAR_STARTS = (FALL_THROUGH, RETURN, JUMP, BRANCH, FAR_JUMP, FAR_BRANCH)
STOPS = (STOP_SHORT, STOP)
BOUNDARIES = (*TILE_STARTS, *SCALAR_STARTS, *STOPS)
"""Each of these ends the block before it."""
DESCRIPTORS = (DATR, DIM, DIM_REGISTER, DIM_SHORT, *IOT, IOR)
FORMATS = (*BOUNDARIES, *DESCRIPTORS, *SCALARS.values())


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
