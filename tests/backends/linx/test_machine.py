"""Hand-written kernels, and the faults of the tile register model."""

import re

import numpy as np
import pytest

from tilehist import Error
from tilehist.backends.interpreter.machine import Monitor

from support import reference
from support.cases import crowded, matching_idx
from support.linx import EXAMPLE, RETURN, run_assembly

SRC = crowded(np.random.default_rng(4), (2, 256), np.uint16)
IDX = matching_idx(SRC, 0)
ROW = np.arange(1, 9, dtype=np.uint8)[None]
BUFFERS = "// @argument 1x8xui8\n// @result 1x8xui8\n"


def load(result="t<256B>", cols=8, base="a0", kind="U8", pad="Null"):
    return (
        f"BSTART.TMA TLOAD, {kind}; B.DATR {pad}; B.DIM {cols}, ->lb0; "
        f"B.IOT last, ->{result}; B.IOR {base}\n"
    )


def store(source="t#1", cols=8, base="a1"):
    return f"BSTART.TMA TSTORE, U8; B.DIM {cols}, ->lb0; B.IOT {source}, last; B.IOR {base}\n"


def add(sources):
    return f"BSTART.TEPL TADD, U8; B.DIM 8, ->lb0; B.IOT {sources}, last, ->t<256B>\n"


def tepl(operation, tiles, scalar=None, kind="U8"):
    registers = f"; B.IOR {scalar}" if scalar else ""
    return f"BSTART.TEPL {operation}, {kind}; B.DIM 8, ->lb0; B.IOT {tiles}, ->t<256B>{registers}\n"


def run(body, monitor=None):
    return run_assembly(BUFFERS + body + RETURN, [ROW], monitor)[0].ravel().tolist()


def test_example_follows_the_manual():
    monitor = Monitor()
    (counts,) = run_assembly(EXAMPLE, [SRC, IDX], monitor)
    assert counts.tolist() == reference.thistogram(SRC, IDX, 0, 2, 256)
    assert [monitor.profile[f"linx.{name}"] for name in ("thistogram", "tload", "b.iot")] == [
        2,
        3,
        7,
    ]


def test_a_released_tile_keeps_its_place():
    doubled = load() + add("t#1, t#1.reuse") + store("t#1")
    assert run(doubled + store("t#2")) == ROW.ravel().tolist()


@pytest.mark.parametrize(
    ("kind", "pad", "padding"),
    [
        ("U8", "Zero", [0, 0]),
        ("U16", "Max", [255, 255]),
        ("S16", "Max", [255, 127]),
        ("S16", "Min", [0, 128]),
    ],
)
def test_tload_pads(kind, pad, padding):
    cols = 6 if kind == "U8" else 3
    assert run(load(cols=cols, kind=kind, pad=pad) + store()) == [1, 2, 3, 4, 5, 6, *padding]


def test_scalar_code_steers_a_loop():
    """Adds the row to itself five times, counting through the block-local queues."""
    body = (
        "C.BSTART.STD; c.movr zero, ->x0; lui 1, ->t; subi t#1, 4088, ->a2\n"
        + load("u<256B>", cols="a2")
        + load()
        + f"again: {add('t#1, u#1.reuse')}"
        + "C.BSTART.STD COND, again; subi zero, 1, ->u; add x0, u#1.neg<<1, ->x0\n"
        + "addi zero, 10, ->t; setc.ltu x0, t#1.uw\n"
        + f"C.BSTART.STD DIRECT, done\n{load()}done: {store()}"
    )
    assert run(body) == (6 * ROW).ravel().tolist()


@pytest.mark.parametrize(
    ("operation", "function"),
    [
        ("TSUBS", np.subtract),
        ("TANDS", np.bitwise_and),
        ("TORS", np.bitwise_or),
        ("TXORS", np.bitwise_xor),
        ("TSHLS", np.left_shift),
        ("TSHRS", np.right_shift),
    ],
)
def test_a_tile_and_a_scalar(operation, function):
    body = "C.BSTART.STD; addi zero, 2, ->a2\n" + load() + tepl(operation, "t#1, last", "a2")
    assert run(body + store()) == function(ROW, 2).ravel().tolist()


def test_scalar_loads_and_stores():
    """Reverses the row, through the stack."""
    body = """
        C.BSTART.STD; subi sp, 16, ->sp; ldi [a0, 0], ->t; sdi t#1, [sp, 8]; c.movr zero, ->x0
        next: C.BSTART.STD COND, next; addi sp, 15, ->t; lbu [t#1, x0.neg], ->u; sb u#1, [a1, x0]
        addi x0, 1, ->x0; addi zero, 8, ->t; setc.lt x0, t#1
        C.BSTART.STD; addi sp, 16, ->sp
    """
    assert run(body) == [8, 7, 6, 5, 4, 3, 2, 1]


def two_rows(stride):
    """Loads 2 x 2 bytes from the row's third, with Col 4."""
    return (
        f"C.BSTART.STD; addi a0, 2, ->x0; {stride}, ->x1\n"
        "BSTART.TMA TLOAD, U8; B.DATR Zero; B.DIM 2, ->lb0; B.DIM 2, ->lb1; B.DIM 4, ->lb2\n"
        "B.IOT last, ->t<256B>; B.IOR x0, x1\n"
    )


PADDED_COUNTS = "THISTOGRAM <LB0:4, LB1:1, LB2:4, u16, u8, Byte1, Max>, T#1, T#1, ->T<512B>\n"


@pytest.mark.parametrize(
    ("body", "expected", "warning"),
    [
        (two_rows("addi zero, 2"), [3, 4, 0, 0, 5, 6, 0, 0], None),
        (two_rows("addi zero, 0"), [3, 4, 0, 0, 3, 4, 0, 0], "kernel.s:4:1: .* a stride of 0"),
        (two_rows("subi zero, 2"), [3, 4, 0, 0, 1, 2, 0, 0], "this stride is negative"),
        (
            two_rows("addi zero, 2")
            + "BSTART.TEPL TADD, U8; B.DATR Zero; B.DIM 2, ->lb0; B.DIM 2, ->lb1; B.DIM 4, ->lb2\n"
            + "B.IOT t#1, t#1, last, ->t<256B>\n",
            [6, 8, 0, 0, 10, 12, 0, 0],
            "Col = 4 apart here, but validCol = 2 apart",
        ),
        (load(cols=4, kind="U16") + PADDED_COUNTS, [0, 0, 1, 1, 2, 2, 3, 3], None),
        (
            load(cols=4, kind="U16")
            + PADDED_COUNTS
            + "C.BSTART.STD; addi zero, 4, ->x0\n"
            + "BSTART.TMA TSTORE, U8; B.DIM 4, ->lb0; B.DIM 2, ->lb1; B.DIM 256, ->lb2\n"
            + "B.IOT t#1, last; B.IOR a1, x0\n"
            + load(base="a1"),
            [0, 0, 1, 1, 255, 255, 255, 255],
            "the PadValue of a THISTOGRAM",
        ),
        (load(base="a1") + load(), [*range(1, 9)], "loads memory that was never written"),
        (load() + "C.BSTART.STD; c.movr a0, ->s3\n", [*range(1, 9)], "its caller's s3"),
    ],
    ids=range(8),
)
def test_a_disputed_point_keeps_the_manuals_meaning_and_warns(body, expected, warning):
    warnings = []
    assert run(body + store(), Monitor(warn=warnings.append)) == expected
    assert [bool(re.search(warning, text)) for text in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (load() + store() + store(), "t#1 was released"),
        (load() + store("t#2"), "t#2 was never written"),
        (load("t<256KB>") * 2 + load(), "the live tiles need"),
        (load("t<512KB>"), "at most 256KB"),
        (load("t<32B>", kind="U64"), "Size 32B is too small"),
        (load("acc<256B>"), "only the hands"),
        (load(cols=9), "read out of bounds: bytes 0 to 9 of %arg0"),
        (load(cols=0), "validCol must be from 1"),
        (load(base="a5"), "a5 is read, but it holds no argument"),
        (load(base="s0"), "none of the kernel's buffers"),
        ("C.BSTART.STD; addi a0, 1, ->a0\n" + load(cols=1, kind="U16"), "misaligned"),
        (load() + store(base="a0"), "which is an input"),
        (load() + store(cols=7), r"result0\[0, 7\] was never written"),
        (load(cols=7) + store(), r"result0\[0, 7\] was never written"),
        (load(base="a1") + add("t#1, t#1"), r"a source\[0, 0\] was never written"),
        (load() + load(cols=4) + add("t#1, t#2"), "same type, shape and valid shape"),
        (load().replace("last,", ""), "must say `last`"),
        (load().replace("TLOAD", "MGATHER"), "but not MGATHER"),
        (load() + "addi a0, 1, ->a0\n", "cannot stand in a tile block"),
        ("addi a0, 1, ->a0", "outside a block"),
        ("C.BSTART.STD; addi t#1, 1, ->a0", "this block has not written it"),
        ("C.BSTART.STD; ldi [a0, 8], ->a2", "read out of bounds: bytes 8 to 16 of %arg0"),
        ("C.BSTART.STD; addi a0, 1, ->t; lhui [t#1, 0], ->a2", "misaligned for 2 bytes"),
        ("C.BSTART.STD; ldi [sp, -8], ->a2", "of the stack, which was never written"),
        ("C.BSTART.STD; sbi a0, [a0, 0]", "which is an input"),
        ("C.BSTART.STD; divu a0, zero, ->a2", "division by zero"),
        (tepl("TEXPANDS", "last", "zero"), "one register other than zero"),
        (load(kind="S8") + tepl("TSHRS", "t#1, last", "a0", "S8"), "does not say"),
        ("C.BSTART.STD COND, .+2", "needs a setc"),
        ("C.BSTART.STD DIRECT, .+400", "leaves its code"),
        (f"top: {load()} C.BSTART.STD DIRECT, top", "never ends"),
        ("top: C.BSTART.STD DIRECT, top; addi a0, 1, ->a0", "limit of 1,000 steps"),
    ],
    ids=lambda value: value[-30:],
)
def test_fault(body, message):
    with pytest.raises(Error, match=message):
        run(body, Monitor(step_limit=1000, warn=print))


def test_only_an_inputs_valid_region_is_read():
    text = BUFFERS.replace("ui8", "ui8, valid = [1, 7]", 1) + load() + store() + RETURN
    with pytest.raises(Error, match=r"kernel\.s:3:1: .* outside its valid region"):
        run_assembly(text, [ROW])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("U#1.reuse, ->", "U#1, ->", r"kernel\.s:38:3: error: THISTOGRAM: u#1 was released"),
        (
            "LB1:2, LB2:128, u16, u32, Byte0>, T#1",
            "LB1:x0, LB2:128, u16, u32, Byte0>, T#1",
            "valid shape",
        ),
        (
            "LB1:2, LB2:128, u16, u32, Byte0>, T#1",
            "LB1:x0+2, LB2:128, u16, u32, Byte0>, T#1",
            "Size 2KB is too small",
        ),
        ("1, ->LB0\n    C.B.DIM 2", "1, ->LB0\n    C.B.DIM 1", r"idx\[1, 0\] was never written"),
    ],
)
def test_damaged_example(old, new, message):
    with pytest.raises(Error, match=message):
        run_assembly(EXAMPLE.replace(old, new), [SRC, IDX])
