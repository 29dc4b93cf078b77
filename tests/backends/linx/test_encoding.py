"""Encodings, against words that the vendor's toolchain produced and the manual's examples."""

import random

import pytest

from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import assemble
from tilehist.backends.linx.disassembler import disassemble

# From the linx64v5 LLVM toolchain, in memory order, by way of the PTO-ISA/SuperNPUBench repository:
# its objdump listings (*.diss) of June and July 2026, and for the words with a ByteId, its
# qli_radix_issues_found.md at commit 8f97c698cce4.
TOOLCHAIN_WORDS = {
    "B.DATR U32, Byte0, Null": "23 10 90 19",
    "B.DATR U32, Byte1, Null": "23 10 94 19",
    "B.DATR U32, Byte2, Null": "23 10 98 19",
    "B.DATR U32, Byte3, Null": "23 10 9c 19",
    "B.DATR DN2NZ.normal, Null": "a3 14 f0 19",
    "B.DATR DN2ZN.normal, Null": "23 14 f0 19",
    "B.DATR ND2NZ.normal, Null": "23 12 f0 19",
    "B.DATR ND2ZN.normal, Null": "a3 11 f0 19",
    "B.DATR NORM.normal, Null": "23 10 f0 19",
    "B.DATR NZ2DN.canon, BF16, Null": "23 1e 50 1a",
    "B.DATR NZ2DN.canon, FP32, Null": "23 1e 10 1a",
    "B.DATR NZ2ND.canon, FP32, Null": "a3 1d 10 1a",
    "B.DIM zero, 1298, ->lb0": "43 00 20 51",
    "B.IOR [a0,a1],[]": "13 00 31 00",
    "B.IOR [a1,a0,s0],[]": "13 80 21 58",
    "B.IOR [a2],[]": "13 00 02 00",
    "B.IOT [] ->s<32KB>": "93 e2 05 00",
    "B.IOT [], last ->m<1KB>": "13 61 0b 00",
    "B.IOT [m#1, n#1.reuse], last ->acc<64KB>": "13 4a 0e c2",
    "B.IOT [m#1, n#1], last ->acc<64KB>": "13 42 0e c2",
    "B.IOT [m#1, t#1] ->t<4KB>": "13 40 04 02",
    "B.IOT [m#1.reuse, n#1], last ->acc<16KB>": "13 46 0d c2",
    "B.IOT [m#10, n#10]": "93 43 90 e6",
    "B.IOT [m#16], last ->m<8KB>": "13 d1 fc 02",
    "B.IOT [m#1], last": "93 53 08 02",
    "B.IOT [m#2] ->u<4KB>": "93 50 14 02",
    "B.IOT [m#7, t#3.reuse], last": "93 4b 68 0a",
    "B.IOT [n#1, n#1.reuse] ->t<32KB>": "13 c8 05 c3",
    "B.IOT [t#1, t#2], last": "93 43 08 04",
    "B.IOT [t#1.reuse, t#7] ->t<32KB>": "13 c4 05 18",
    "B.IOT [t#1.reuse], last ->m<2KB>": "13 d5 0b 00",
    "B.IOT [u#1.reuse] ->u<32KB>": "93 d4 05 01",
    "BSTART.TMA MGATHER, FP16": "81 11 41 20",
    "BSTART.TMA MSCATTER, FP16": "81 11 51 20",
    "BSTART.TMA TLOAD, BF16": "81 11 01 28",
    "BSTART.TMA TLOAD, HiF4x2": "81 11 01 70",
    "BSTART.TMA TLOAD, U32": "81 11 01 c8",
    "BSTART.TMA TMOV,": "81 11 21 f8",
    "BSTART.TMA TSTORE, BF16": "81 11 11 28",
    "BSTART.TMA TSTORE, U32": "81 11 11 c8",
    "C.B.DIM a3, ->lb0": "7c c1",
    "C.B.DIMI 1, ->lb1": "7c 40",
    "C.BSTART.STD": "00 08",
    "C.BSTART.STD RET": "00 38",
    "C.BSTOP": "00 00",
    "c.setc.tgt ra": "9c 02",
    "C.BSTART.STD COND, .+396": "64 0c",
    "C.BSTART.STD DIRECT, .+718": "72 16",
    "C.BSTART.STD DIRECT, .-598": "52 ed",
    "C.BSTART.STD COND, .-182": "54 fa",
    "add a3, t#2, ->a2": "05 82 92 01",
    "add t#1, x2<<1, ->s3": "05 07 6c 09",
    "addi a0, 802, ->a6": "15 04 21 32",
    "addi zero, 131, ->t": "95 0f 30 08",
    "c.movr s5, ->s7": "06 94",
    "c.movr zero, ->s7": "06 90",
    "c.setc.tgt x0": "1c 05",
    "lui 8192, ->t": "97 0f 00 02",
    "lui -18957, ->t": "97 3f 5f fb",
    "setc.ltu t#1, s5": "65 60 0c 01",
    "setc.ltu t#1, a0.uw": "65 60 2c 04",
    "setc.ne t#1, a2.sw": "65 10 4c 02",
    "subi t#2, 724, ->t": "95 9f 4c 2d",
    "sub t#1, u#3.uw, ->t": "85 1f ec 05",
    "and t#1, u#1.not, ->t": "85 2f cc 07",
    "or zero, t#1.sw, ->s6": "85 38 80 03",
    "xor s6, t#1, ->s6": "85 c8 88 01",
    "srl t#4, t#3, ->t": "85 df ad 01",
    "sll u#4, u#1, ->u": "05 ff cf 01",
    "cmp.eq u#2, t#1, ->t": "c5 8f 8e 01",
    "cmp.ne s1, s3.sw, ->s1": "45 16 e6 02",
    "cmp.ltu t#1, a7.sw, ->t": "c5 6f 9c 02",
    "mul t#3, t#1, ->t": "c7 0f 8d 01",
    "divu t#3, t#1, ->a2": "57 12 8d 01",
    "lbu [t#2, zero], ->t": "89 cf 0c 00",
    "lhu [t#4, t#1.uw<<1], ->t": "89 df 8d 0d",
    "lwu [s1, s3.uw<<2], ->t": "89 6f e6 14",
    "ld [t#1, s1<<3], ->a2": "09 32 cc 18",
    "andi u#1, 223, ->t": "95 2f fe 0d",
    "ori u#2, 0, ->u": "15 bf 0e 00",
    "xori t#1, -1, ->a6": "15 44 fc ff",
    "srli t#1, 33, ->a0": "15 51 1c 02",
    "srai u#1, 63, ->u": "15 6f fe 03",
    "slli t#1, 36, ->a4": "15 73 4c 02",
    "cmp.eqi t#4, 103, ->a5": "d5 83 7d 06",
    "cmp.ltui t#1, 511, ->t": "d5 6f fc 1f",
    "lbui [t#1, -1470], ->t": "99 4f 2c a4",
    "lhui [s4, 14], ->a1": "99 d1 77 00",
    "lwui [a2, -168], ->a2": "19 62 62 fd",
    "ldi [s0, -184], ->t": "99 bf 95 fe",
    "sbi t#3, [t#1, -1780]": "59 09 8d 19",
    "swi zero, [s0, -152]": "d9 2f b0 b4",
    "sdi t#4, [s0, -224]": "d9 bf bd c8",
    "sb zero, [zero, zero]": "49 00 00 00",
    "sh a1, [t#1, s3.sw<<1]": "49 10 ec 1a",
    "sw t#1, [a7, zero<<2]": "49 a0 04 c0",
    "sd t#1, [s0, zero<<3]": "49 b0 05 c0",
    "setc.geu t#1, s1.sw": "65 70 cc 02",
    "cmp.lt t#1, a7.sw, ->x0": "45 4a 9c 02",
    "cmp.ge a3, a2, ->t": "c5 df 42 00",
    "cmp.geu s2, s1, ->t": "c5 ff c6 00",
    "setc.lt t#1, s8.sw": "65 40 3c 03",
    "setc.ge t#1, t#2": "65 50 9c 01",
    "BSTART.STD COND, .-5680": "21 74 fa ff",
    "BSTART.STD DIRECT, .+4100": "11 01 04 00",
}

# The lines are the manual's. No toolchain has confirmed the whole blocks: their bytes were worked
# out from the documented layouts, apart from this encoder.
MANUAL_EXAMPLES = {
    "THISTOGRAM <LB0:64, LB1:4, LB2:64, u32, u32, Byte1>, T#3.reuse, U#1, ->T<4KB>": (
        "81 91 81 ce  23 10 94 19  3c 10  3c 41  3c 90  13 44 2c 40"
    ),
    "THISTOGRAM <LB0:128, LB1:2, LB2:128, u16, u32, Byte0>, M#1, N#2.reuse, ->T<2KB>": (
        "81 91 81 d6  23 10 90 19  3c 20  bc 40  3c a0  13 c8 0b c6"
    ),
}


@pytest.mark.parametrize(("text", "word"), TOOLCHAIN_WORDS.items())
def test_toolchain_word(text, word):
    code = bytes.fromhex(word)
    assert assemble(text).code == code
    # Listings have no comma before a tile result, and leave one after a BSTART without a type.
    printed = str(formats.decode(code))
    assert printed.replace(", ->", " ->") == text.replace(", ->", " ->").rstrip(",")


@pytest.mark.parametrize(("line", "block"), MANUAL_EXAMPLES.items())
def test_manual_example(line, block):
    code = bytes.fromhex(block)
    assert assemble(line).code == assemble(line.lower()).code == assemble(line.upper()).code == code
    assert disassemble(code).strip() == line
    expanded = disassemble(code, expand_blocks=True, show_encoding=True)
    assert len(expanded.splitlines()) == 6
    assert assemble(expanded).code == code


def test_formats_claim_each_bit_once():
    for kind in formats.FORMATS:
        claimed = 0
        for part in kind.fields:
            assert not claimed & part.mask, (kind.mnemonic, part.name)
            claimed |= part.mask
        assert not claimed & kind.opcode, kind.mnemonic
        assert formats.length_of(kind.opcode & 255) == kind.size


def operand_values(part, rng):
    """Every value of a narrow field; of a wide one, each single bit, the extremes and a sample."""
    top = 1 << part.width
    codes = range(top)
    if part.width > 7:
        single_bits = [1 << bit for bit in range(part.width)]
        codes = [0, top - 1, top // 2 - 1, *single_bits, *rng.sample(codes, 20)]
    return [value for value in map(part.value, codes) if value is not None]


@pytest.mark.parametrize("kind", formats.FORMATS, ids=lambda kind: kind.mnemonic)
def test_every_field_round_trips(kind):
    rng = random.Random(kind.opcode)
    choices = {part.name: operand_values(part, rng) for part in kind.fields}
    cases = [{name: value} for name, values in choices.items() for value in values]
    for chosen in cases or [{}]:
        instruction = kind(
            **{name: rng.choice(values) for name, values in choices.items()} | chosen
        )
        code, operands = instruction.encode(), instruction.operands
        assert formats.decode(code) == instruction
        # These two are valid words, but mistakes that the assembler refuses.
        too_wide = kind is formats.DIM and operands["reg"] == "zero" and operands["imm"] > 65_535
        histogram = operands.get("operation") == "THISTOGRAM"
        if not too_wide and not (histogram and operands["type"].name not in ("U16", "U32")):
            assert assemble(str(instruction)).code == code
