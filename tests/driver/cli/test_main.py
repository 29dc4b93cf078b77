import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tilehist.targets import TARGETS


@pytest.mark.parametrize("command", ["", "compile", "run", "check", "targets", "asm", "disasm"])
def test_help_has_an_example(tilehist, command):
    done = tilehist(f"{command} --help")
    assert done.status == 0
    assert f"  tilehist {command}" in done.out.partition("example")[2]


def test_version(tilehist):
    assert tilehist("--version").out == f"tilehist {version('tilehist')}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND; see `tilehist --help`"),
        ("build", "invalid choice: 'build'"),
        ("run", "required: FILE; see `tilehist run --help`"),
        ("run top_byte.mlir --cores many", "invalid int value: 'many'"),
        ("compile top_byte.mlir --fast", "unrecognized arguments: --fast"),
    ],
)
def test_a_mistake_on_the_command_line(tilehist, line, message):
    assert message in tilehist(line).error


def test_targets(tilehist):
    entries = dict(zip(TARGETS, tilehist("targets").out.split("\n\n"), strict=True))
    assert entries["host"].startswith("host (default)")
    assert "native" in entries["scalar"]
    assert "hist.topk" in entries["scalar"]
    assert "hist.topk" in entries["linx"]
    assert "cpp" in entries["ascend"]


def test_ctrl_c_while_writing_is_quiet_and_leaves_nothing(tilehist, monkeypatch):
    def interrupted(path, data):
        path.write_text("half")
        raise KeyboardInterrupt

    before = sorted(os.listdir())
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    done = tilehist("compile low_byte.mlir --target scalar -o out.mlir")
    assert (done.status, done.out, done.err) == (130, "", "")
    assert sorted(os.listdir()) == before


def test_a_closed_pipe_is_quiet(tilehist):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tilehist", "compile", "low_byte.mlir", "--target", "scalar"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
