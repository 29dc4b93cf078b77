import io
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from tilehist.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def values(self):
        assert self.status == 0, self.err
        return np.loadtxt(io.StringIO(self.out), np.int64, ndmin=2)

    @property
    def error(self):
        assert (self.status, self.out) == (1, "")
        return self.err


@pytest.fixture
def tilehist(capsys, monkeypatch, tmp_path, request):
    """Runs a command line in this process, in a scratch folder that holds the examples."""
    for example in (request.config.rootpath / "examples").glob("*.mlir"):
        (tmp_path / example.name).write_bytes(example.read_bytes())
    monkeypatch.chdir(tmp_path)

    def run(line, stdin=b"", terminal=False):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setenv("COLUMNS", "80")
            for stream in (sys.stdout, sys.stderr):
                patch.setattr(stream, "isatty", lambda: terminal)
            return Outcome(main(line.split()), *capsys.readouterr())

    return run
