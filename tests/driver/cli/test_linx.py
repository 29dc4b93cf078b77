"""`asm`, `disasm`, and `run` on a kernel."""

from pathlib import Path

import numpy as np
import pytest

from support import reference
from support.cases import crowded, matching_idx
from support.linx import EXAMPLE

SRC = crowded(np.random.default_rng(8), (2, 256), np.uint16)
IDX = matching_idx(SRC, 0)
COUNTS = reference.thistogram(SRC, IDX, 0, 2, 256)


@pytest.fixture
def kernel(tilehist):
    np.save("src.npy", SRC)
    np.save("idx.npy", IDX)
    np.savetxt("src.csv", SRC, "%d", ",")
    Path("k.s").write_text(EXAMPLE)
    assert tilehist("asm k.s -o k.bin").status == 0
    return Path("k.bin").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "k.s src.npy idx.npy",
        f"k.s src.csv {IDX[0, 0]},{IDX[1, 0]} --function two_halves --target linx",
        "k.bin src.npy idx.npy --result 2x256xui32",
        "k.bin src.csv idx.npy --argument 2x256xui16 --argument 2x1xui8 --result 2x256xui32",
    ],
)
def test_run(tilehist, kernel, line):
    assert tilehist(f"run {line}").values.tolist() == COUNTS


def test_profile(tilehist, kernel):
    assert "2 linx.thistogram\n" in tilehist("run k.s src.npy idx.npy --profile").err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
def test_files_as_editors_save_them(tilehist, kernel, encoding):
    text = EXAMPLE.replace("Strides", "步长").replace(" ", "\t").replace("\n", "\r\n")
    Path("saved.s").write_bytes(text.encode(encoding))
    assert tilehist("asm - -o saved.bin", stdin=text.encode(encoding)).status == 0
    assert Path("saved.bin").read_bytes() == kernel
    assert tilehist("run saved.s src.npy idx.npy").values.tolist() == COUNTS


def test_disassembly_assembles_again(tilehist, kernel):
    Path("again.s").write_text(tilehist("disasm - --show-encoding", stdin=kernel).out)
    assert tilehist("asm again.s", terminal=True).out == kernel.hex(" ") + "\n"


def test_compiled_assembly_takes_the_inputs_of_its_source(tilehist, kernel):
    source = Path("low_byte.mlir").read_text().replace("2x128", "2x256")
    Path("two.mlir").write_text(Path("second_digit.mlir").read_text() + source)
    assert tilehist("compile two.mlir --target linx --emit asm -o two.s").status == 0
    assert "--function: second_digit, low_byte" in tilehist("run two.s src.csv idx.npy").error
    assert tilehist("run two.s src.csv idx.npy --function low_byte").values.tolist() == COUNTS


def test_compiled_assembly_takes_any_shape(tilehist):
    assert tilehist("compile radix_select.mlir --target linx --emit asm -o select.s").status == 0
    assert tilehist("run select.s 5,300,7,9 3").values.tolist() == [[9]]
    assert tilehist("run select.s 8,1;2,4 2").values.tolist() == [[8], [4]]
    assert "k is 5, but a row has only 4" in tilehist("run select.s 5,300,7,9 5").error
    assert "must give the size 'k'" in tilehist("run select.s 5,300 --argument 1x2xui16").error


def test_a_disputed_point_is_a_warning(tilehist, kernel):
    Path("k.s").write_text(EXAMPLE.replace("addi zero, 1, ->x0", "addi zero, 0, ->x0"))
    done = tilehist("run k.s src.npy idx.npy")
    assert done.status == 0
    assert done.err.startswith("k.s:15:3: warning: TLOAD: a stride of 0")


def test_a_stray_declaration_does_not_move_the_entry(tilehist, kernel):
    Path("k.s").write_text(EXAMPLE.replace("// The first half", "// @result 1x1xui8 //"))
    assert "k.s:36:6: error: declare buffers before" in tilehist("run k.s src.npy idx.npy").error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run k.bin src.npy idx.npy", "k.bin: error: say what the kernel writes"),
        ("run k.bin src.npy idx.npy --result 256", "expected a tile such as 2x256xui32"),
        (
            "run k.bin src.npy idx.npy --result 1x256xui32",
            "k.bin: error: offset 122 (0x7a): TSTORE",
        ),
        ("run k.s src.npy", "expected 2 input(s)"),
        ("run k.s idx.npy idx.npy", "idx.npy: error:"),
        ("run k.s src.npy idx.npy --function main", "neither a label nor an offset"),
        ("run k.s src.npy idx.npy --target sve2", "cannot run on sve2"),
        ("disasm k.s", "k.s: error: offset 0: unknown instruction"),
        ("asm low_byte.mlir -o k.bin", "low_byte.mlir:3:1: error: unknown mnemonic 'func.func'"),
    ],
)
def test_mistakes(tilehist, kernel, line, message):
    assert message in tilehist(line).error
    assert Path("k.bin").read_bytes() == kernel


@pytest.mark.parametrize(("command", "name"), [("asm", "k.s"), ("disasm", "k.bin")])
def test_the_output_never_replaces_the_input(tilehist, kernel, command, name):
    before = Path(name).read_bytes()
    assert "it is also an input" in tilehist(f"{command} {name} -o {name}").err
    assert Path(name).read_bytes() == before
