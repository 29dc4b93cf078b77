from pathlib import Path

import pytest


def test_the_page_is_named_after_the_file_and_lowered_ir_keeps_its_target(tilehist):
    assert tilehist("compile top_byte.mlir --target scalar -o loops.mlir").status == 0
    done = tilehist("explore loops.mlir 1,2,3")
    assert (done.status, done.out, done.err) == (0, "", "wrote loops.html\n")
    assert Path("loops.html").read_text("utf-8").startswith("<!doctype html>")
    assert "already lowered for scalar" in tilehist("explore loops.mlir --target sve2").error


def test_without_o_only_a_page_of_ours_is_replaced(tilehist):
    line, page = "explore top_byte.mlir --target scalar", Path("top_byte.html")
    page.write_text("<!doctype html><title>Notes</title>")
    assert "top_byte.html: error: it exists, and is not a page" in tilehist(line).error
    assert page.read_text() == "<!doctype html><title>Notes</title>"
    assert tilehist(f"{line} -o top_byte.html").status == 0
    first = page.read_bytes()
    assert tilehist(f"{line} 1,2,3").status == 0
    assert page.read_bytes() != first


@pytest.mark.parametrize("command", ["explore", "run", "compile", "check"])
def test_a_python_file_gets_a_pointer_to_tracing(tilehist, command):
    Path("mine.py").write_text("import numpy as np\n")
    error = tilehist(f"{command} mine.py").error
    assert error.startswith("mine.py: error: found Python")
    assert "tilehist.trace" in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("topk.mlir 1,2,3", "expected 2 input(s)"),
        ("topk.mlir 1,2,3 4", "k is 4, but a row has only 3"),
        ("topk.mlir --function best", "there is no function 'best'"),
        ("topk.mlir --target gpu", "unknown target 'gpu'"),
        ("topk.mlir -o topk.mlir", "it is also an input"),
        ("topk.mlir -o missing/page.html", "its folder does not exist"),
        ("kernel.s", "a LinxISA kernel has no steps"),
    ],
)
def test_mistakes(tilehist, arguments, message):
    assert message in tilehist(f"explore {arguments}").error
    assert not list(Path().glob("*.html"))
