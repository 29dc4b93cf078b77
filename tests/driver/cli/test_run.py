import re
import sys
from pathlib import Path

import numpy as np
import pytest

from tilehist.cli.output import chart, progress
from tilehist.explore.results import Result

KEYS = np.random.default_rng(1).integers(0, 2**32, (2, 100), np.uint32)
COUNTS = np.array([np.bincount(row >> 24, minlength=256).cumsum() for row in KEYS])
RUN = "run --target scalar top_byte.mlir"

SEVERAL = """
func.func @top(%src: !hist.tile<1x?xf32>, %k: index) -> (!hist.tile<1x?xf32>, !hist.tile<1x?xsi64>)
{
  %v, %i = hist.topk %src, %k sorted
      : (!hist.tile<1x?xf32>, index) -> (!hist.tile<1x?xf32>, !hist.tile<1x?xsi64>)
  func.return %v, %i : !hist.tile<1x?xf32>, !hist.tile<1x?xsi64>
}
func.func @padded(%src: !hist.tile<1x4xui8>) -> !hist.tile<2x300xui16> {
  %dst = hist.histogram %src byte 0 pad max frequencies
      : (!hist.tile<1x4xui8>) -> !hist.tile<2x300xui16>
  func.return %dst : !hist.tile<2x300xui16>
}
"""
TOP = "run several.mlir --target scalar --interpret --function top floats.csv"


@pytest.fixture(autouse=True)
def _files(tilehist):
    np.save("keys.npy", KEYS)
    Path("several.mlir").write_text(SEVERAL)
    Path("floats.csv").write_text("0.5\n2.25\n-1\n7\n")


@pytest.mark.parametrize(
    "line",
    [
        "run top_byte.mlir keys.npy",
        "run top_byte.mlir --target scalar keys.npy --interpret",
        "run top_byte.mlir --target sve2 --vector-bits 384 keys.npy",
        "run top_byte.mlir keys.npy --target ascend --cores 2",
        "run top_byte.mlir keys.npy --target linx",
    ],
)
def test_a_pipe_gets_plain_values(tilehist, line):
    np.testing.assert_array_equal(tilehist(line).values, COUNTS)


def test_a_real_binary_file(tilehist):
    library = Path(np._core._multiarray_umath.__file__).read_bytes()
    words = np.frombuffer(library, "<u4", len(library) // 4)
    words.tofile("library.so")
    (found,) = tilehist(f"{RUN} library.so").values
    np.testing.assert_array_equal(found, np.bincount(words >> 24, minlength=256).cumsum())


def test_any_layout_of_npy(tilehist):
    np.save("odd.npy", np.asfortranarray(KEYS.astype(">u4")))
    np.testing.assert_array_equal(tilehist(f"{RUN} odd.npy").values, COUNTS)


def test_standard_input(tilehist):
    np.testing.assert_array_equal(
        tilehist(f"{RUN} -", Path("keys.npy").read_bytes()).values, COUNTS
    )
    assert tilehist(f"{RUN} -", b"0x01000000 0\n").values[0, :3].tolist() == [1, 2, 2]
    assert "only once" in tilehist("run - -").error


def test_saved_lowered_ir_keeps_its_inputs_and_its_target(tilehist):
    tilehist("compile top_byte.mlir --target scalar -o low.mlir")
    np.testing.assert_array_equal(tilehist("run low.mlir keys.npy").values, COUNTS)
    assert "200 counted" in tilehist("run low.mlir keys.npy", terminal=True).out
    assert "already lowered for scalar" in tilehist("run low.mlir keys.npy --target sve2").error


def test_a_linx_kernel(tilehist):
    Path("fixed.mlir").write_text(
        Path("top_byte.mlir").read_text().replace("?x?", "2x100").replace("?x", "2x")
    )
    tilehist("compile fixed.mlir --target linx --emit asm -o kernel.s")
    np.testing.assert_array_equal(tilehist("run kernel.s keys.npy").values, COUNTS)


def test_a_handwritten_function(tilehist):
    Path("add.mlir").write_text("""
        func.func @add(%a: vector<4xi8>, %b: vector<4xi8>) -> vector<4xi8> {
          %sum = arith.addi %a, %b : vector<4xi8>
          func.return %sum : vector<4xi8>
        }""")
    assert tilehist("run add.mlir 1,2,3,255 10,20,30,2").out == "11 22 33 1\n"


def test_an_index_and_several_results(tilehist):
    assert tilehist(f"{TOP} 2").out == "7.0 2.25\n\n3 1\n"
    assert "only a .npz file can hold" in tilehist(f"{TOP} 2 -o top.npy").error
    assert tilehist(f"{TOP} 2 -o top.npz").out == ""
    with np.load("top.npz") as saved:
        assert (saved["result0"].tolist(), saved["result1"].tolist()) == ([[7, 2.25]], [[3, 1]])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (RUN, "expected 1 input(s) (src: ?x?xui32), found 0"),
        (f"{RUN} absent.npy", "absent.npy: error: cannot read it: No such file"),
        (f"{RUN} keys.npy -o keys.npy", "keys.npy: error: cannot write it: it is also an input"),
        (f"{RUN} keys.npy -o absent/o.npy", "its folder does not exist"),
        (f"{RUN} keys.npy --plot o.doc", "must end in one of: .png"),
        (f"{RUN} keys.npy --qemu", "--qemu runs the target sve2, not scalar"),
        (f"{RUN} keys.npy --vector-bits 100", "a multiple of 128"),
        (
            "run --target scalar second_digit.mlir keys.npy 1,2",
            "keys.npy: error: src has shape (2, 100); expected (4, 64)",
        ),
        (
            "run --target scalar low_byte.mlir keys.npy 1,2",
            "keys.npy: error: src has uint32 elements; expected uint16",
        ),
        ("run several.mlir floats.csv 1", "name one of: top, padded"),
        (f"{TOP} 5", "k is 5, but a row has only 4 elements"),
        (f"{TOP} -1", "k must be from 0"),
        (f"{TOP} 1.5", "'1.5' is not a whole number"),
    ],
)
def test_mistakes(tilehist, line, message):
    assert message in tilehist(line).error


def test_a_failed_run_leaves_the_earlier_output(tilehist):
    assert tilehist(f"{RUN} keys.npy -o out.npy").status == 0
    assert tilehist(f"{RUN} floats.csv -o out.npy").status == 1
    np.testing.assert_array_equal(np.load("out.npy"), COUNTS.astype(np.uint64), strict=True)


def test_the_profile_counts_interpreted_ops(tilehist):
    done = tilehist(f"{RUN} keys.npy --profile")
    np.testing.assert_array_equal(done.values, COUNTS)
    counts = {name: int(count) for count, name in map(str.split, done.err.splitlines())}
    assert counts["arith.shrui"] == KEYS.size
    assert counts["func.return"] == 1


def test_progress_shows_only_on_a_terminal(tilehist, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    np.save("long.npy", np.zeros(20_000, np.uint32))
    assert tilehist(f"{RUN} long.npy --interpret").err == ""
    shown = tilehist(f"{RUN} long.npy --interpret", terminal=True).err
    assert re.search(r"interpreting: [\d,]+ ops.*\r\x1b\[K$", shown)


def test_a_terminal_gets_a_chart_of_the_counts_without_the_padding(tilehist):
    line = "run several.mlir --target scalar --function padded 0,0,0,255"
    lines = tilehist(line, terminal=True).out.splitlines()
    assert "4 counted in 2 bins; fullest: 0x00 (75.0%), 0xff (25.0%)" in lines
    bars = [line[7:].ljust(64) for line in lines if line[6:7] in ("│", "┤")]
    assert "".join(bar[0] for bar in bars) == "████████"
    assert "".join(bar[63] for bar in bars) == "     ▆██"


@pytest.mark.parametrize("width", [60, 80, 200, 400])
def test_the_chart_fits_any_terminal(width):
    counts = np.arange(1, 257, dtype=np.uint32)[None].repeat(20, axis=0)
    text = chart.summary("title", [Result("result0", counts, counts, True)], width, "ascii")
    assert text.isascii()
    assert max(len(line) for line in text.splitlines() if "|" in line) <= width
    assert "and 12 more rows" in text


def test_plots(tilehist):
    pytest.importorskip("matplotlib")
    assert tilehist(f"{RUN} keys.npy --plot keys.svg").status == 0
    assert "200 elements in 2 rows" in Path("keys.svg").read_text()
    assert tilehist(f"{TOP} 2 --plot top.png").status == 0
    assert Path("top.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_without_matplotlib_names_the_extra(tilehist, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "extra `plot`" in tilehist(f"{RUN} keys.npy --plot keys.png").error


def test_inline_data_may_start_with_a_minus(tilehist):
    done = tilehist("run topk.mlir -1.5,2,-3 2 --target scalar")
    assert done.out.split() == ["2.0", "-1.5", "1", "0"]
