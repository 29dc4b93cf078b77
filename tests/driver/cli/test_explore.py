from pathlib import Path

import pytest


def test_the_page_is_named_after_the_file_and_lowered_ir_keeps_its_target(tilehist):
    assert tilehist("compile top_byte.mlir --target scalar -o loops.mlir").status == 0
    done = tilehist("explore loops.mlir 1,2,3")
    assert (done.status, done.out, done.err) == (0, "", "wrote loops.html\n")
    assert Path("loops.html").read_text("utf-8").startswith("<!doctype html>")
    assert "already lowered for scalar" in tilehist("explore loops.mlir --target sve2").error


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
