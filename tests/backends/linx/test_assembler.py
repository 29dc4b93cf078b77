"""Spellings, labels and comments, and the errors of both directions."""

import pytest

from tilehist import Error
from tilehist.backends.linx.assembler import assemble
from tilehist.backends.linx.disassembler import disassemble


def histogram(parameters="LB0:64, LB1:4, LB2:64, u32, u32, Byte1", tiles="T#1, U#1, ->T<4KB>"):
    return f"THISTOGRAM <{parameters}>, {tiles}"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("B.IOT T#3.reuse, U#1, last, ->T<4KB>", "b.iot\t[t#3.reuse, u#1], last\t->t<4KB>"),
        ("B.IOT last, ->T<4KB>", "B.IOT [], last, -> t<4096B>"),
        ("B.IOR a0, a1", "B.IOR [a0,a1],[]"),
        ("B.IOR a0, ->a1", "B.IOR [a0], [a1]"),
        ("C.B.DIM 64, ->LB0", "C.B.DIMI 0x40, ->lb0"),
        ("B.DIM 64, ->LB0", "B.DIM zero, 64, ->lb0"),
        ("BSTART.TEPL THISTOGRAM, u32", "BSTART.TEPL 0b1101000, U32"),
        ("B.DATR NORM.normal, Null", "B.DATR"),
        ("BSTOP # t#1\n; é\n/* a\nb */ C.BSTOP // x; y", ".text\nBSTOP; C.BSTOP"),
        ("top: BSTOP\nC.BSTART.STD COND, top", "BSTOP\nC.BSTART.STD COND, .-4"),
        ("C.BSTART.STD DIRECT, end\nBSTOP\nend:", "C.BSTART.STD DIRECT, .+6\nBSTOP"),
        (
            histogram("LB0:255, LB1: a3, LB2:256, u16, u8, Byte0, Max"),
            "BSTART.TEPL THISTOGRAM, U16; B.DATR U8, Byte0, Max; C.B.DIMI 255, ->lb0;"
            "C.B.DIM a3, ->lb1; B.DIM zero, 256, ->lb2; B.IOT [t#1, u#1], last, ->t<4KB>",
        ),
    ],
)
def test_spellings_agree(one, other):
    code = assemble(one).code
    assert code
    assert assemble(other).code == code
    assert assemble(disassemble(code)).code == code


def test_a_long_dimension_stays_long():
    block = disassemble(assemble(histogram()).code, expand_blocks=True)
    code = assemble(block.replace("C.B.DIMI", "B.DIM zero,")).code
    assert len(code) == 24
    assert assemble(disassemble(code)).code == code


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("THISTGRAM <", 1, "unknown mnemonic 'THISTGRAM'; the nearest is THISTOGRAM"),
        ("BSTOP ; the end", 9, "a comment starts with //"),
        ("C.B.DIMI 256, ->lb0", 10, "from 0 to 255 here, found 256"),
        ("B.DIM zero, 65536, ->lb0", 7, "from 0 to 65535, found 65536"),
        ("B.DIM a0, 131072, ->lb0", 11, "from 0 to 131071"),
        ("B.DIM zero, 1, ->lb3", 16, "->lb0, ->lb1 or ->lb2"),
        ("addi a0, -1, ->a0", 10, "from 0 to 4095"),
        ("addi a0, 010, ->a0", 10, "expected a number"),
        ("addi a0, 1", 11, "found nothing"),
        ("lwui [a0, 6], ->a1", 11, "a multiple of 4 from -8192 to 8188"),
        ("sh a1, [a0, a2]", 13, "expected a register and <<1"),
        ("lui 524288, ->a0", 5, "from -524288 to 524287"),
        ("B.IOT T#17, last", 7, "#1 to #16"),
        ("B.IOT last, ->T<3KB>", 13, "a power of two"),
        ("C.BSTART.STD COND, .+4096", 20, "from -4096 to 4094"),
        ("C.BSTART.STD COND, .+3", 20, "an even number"),
        ("C.BSTART.STD COND, far;" + "BSTOP;" * 1024 + "far:", 1, "found 4098"),
        ("C.BSTART.STD COND, nowhere", 1, "no label 'nowhere'"),
        ("a: a:", 4, "defined twice"),
        (".word 1", 1, "directives"),
        ("BSTOP /* ", 7, "never closed"),
        (histogram("LB0:65536, LB1:1, LB2:4, u16, u8, Byte0"), 13, "from 0 to 65535"),
        (histogram("LB1:4, LB0:4, LB2:4, u16, u8, Byte0"), 13, "expected LB0:"),
        (histogram("LB0:8, LB1:1, LB2:4, u16, u8, Byte0"), 1, "validCol is 8, but Col is only 4"),
        (histogram("LB0:4, LB1:1, LB2:4, u16, u32, Byte2"), 1, "Byte0 to Byte1, found Byte2"),
        (histogram("LB0:4, LB1:1, LB2:4, u8, u32, Byte0"), 1, "U16 or U32, found U8"),
        (histogram("LB0:4, LB1:1, LB2:4, u16, fp32, Byte0"), 1, "count type"),
        (histogram(tiles="T#1, U#1, ->T<2KB>"), 1, "Size 2KB is too small: 4 x 256 U32"),
        (histogram(tiles="T#1, ->T<4KB>"), 59, "expected a tile"),
        ("BSTART.TEPL THISTOGRAM, U16; B.DATR U32, Byte2, Null", 1, "found Byte2"),
        (
            "BSTART.TEPL THISTOGRAM, U16; B.IOT T#1, U#1, last, ->T<1KB>;"
            "B.DIM 2, ->LB1; B.DATR U32",
            1,
            "too small",
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_assembly_error(line, column, message):
    with pytest.raises(Error) as caught:
        assemble(f"// first\n{line}\n", "k.s")
    assert str(caught.value).startswith(f"k.s:2:{column}: error: ")
    assert message in caught.value.message


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("00 08 81 91 81", "offset 2: truncated instruction: 81 91 81 begins one of 4 bytes"),
        ("00", "offset 0: truncated"),
        ("00 08 7f ff ff ff ff ff ff ff", "offset 2: unknown instruction 7f ff"),
        ("81 91 81 7e", "offset 0: unknown .* BSTART.TEPL, its bits 31:27 are reserved"),
        ("13 50 0a 04", "offset 0: unknown"),  # A second source, in a B.IOT that has one.
        ("93 53 09 02", "offset 0: unknown"),  # A size, in a B.IOT without a result.
    ],
)
def test_disassembly_error(code, message):
    with pytest.raises(Error, match=message):
        disassemble(bytes.fromhex(code))
