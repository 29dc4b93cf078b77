"""
Files that version 0.1.0 wrote still run. Never edit or regenerate them.

`low_byte` is examples/low_byte.mlir, and `best` is a top-2 of six bytes.
"""

from pathlib import Path

import numpy as np
import pytest

from tilehist import cli

from support import reference
from support.cases import crowded, matching_idx

STORED = Path(__file__).parent / "data" / "released"
SRC = crowded(np.random.default_rng(1), (2, 128), np.uint16)
IDX = matching_idx(SRC, 0)
CASES = {
    "low_byte": ([SRC, IDX], [reference.thistogram(SRC, IDX, 0, 2, 128)]),
    "best": ([np.uint8([[5, 9, 1, 5, 200, 7]])], [[[9, 200]], [[1, 4]]]),
}
BUFFERS = ["--argument", "2x128xui16", "--argument", "2x1xui8", "--result", "2x256xui32"]


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_it_runs(path, tmp_path, monkeypatch):
    inputs, expected = CASES[path.name.partition(".")[0]]
    monkeypatch.chdir(tmp_path)
    names = [f"input{position}.npy" for position in range(len(inputs))]
    for name, array in zip(names, inputs, strict=True):
        np.save(name, array)
    flags = BUFFERS if path.suffix == ".bin" else []
    assert cli.main(["run", str(path), *names, *flags, "-o", "results.npz"]) == 0
    with np.load("results.npz") as results:
        assert [result.tolist() for result in results.values()] == expected
