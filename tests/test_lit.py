"""Most lit tests run inside pytest's process. That must pass and fail just where lit does."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support.lit_in_process import first_failure, pipelines_of

RUN_TEST = Path(__file__).parent / "run" / "add.mlir"


def test_lit_itself_runs_a_run_test():
    lit = shutil.which("lit", path=sysconfig.get_path("scripts"))
    done = subprocess.run([lit, "-a", RUN_TEST], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "engines agree" in done.stdout


@pytest.mark.parametrize(
    ("right", "wrong", "culprit"),
    [("3 44 0", "3 44", "$ filecheck"), ("1,200,255", "1,200,256", "$ tilehist check")],
)
def test_a_wrong_test_fails(tmp_path, right, wrong, culprit):
    (test := tmp_path / "add.mlir").write_text(RUN_TEST.read_text().replace(right, wrong))
    assert first_failure(pipelines_of(test)).startswith(culprit)


@pytest.mark.parametrize(
    "header",
    [
        "",
        "RUN: tilehist-opt %s -o %t",
        "RUN: not tilehist-opt %s",
        "RUN: tilehist-opt %s 2>&1 | filecheck %s",
        "REQUIRES: g++\n// RUN: tilehist-opt %s",
    ],
)
def test_what_needs_lit_is_left_to_it(tmp_path, header):
    (test := tmp_path / "test.mlir").write_text(f"// {header}\n")
    assert pipelines_of(test) is None
