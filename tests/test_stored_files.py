"""
Files that releases wrote still run. Never edit or regenerate them.

`low_byte` is examples/low_byte.mlir, and `best` is a top-2 of six bytes. The pickles, and the files
with `v2` in their names, are of format version 2. The others are of version 1.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

from tilehist import cli

from support import reference
from support.cases import crowded, matching_idx

STORED = Path(__file__).parent / "data" / "released"
FILES = sorted(path for path in STORED.iterdir() if path.suffix != ".pickle")
SRC = crowded(np.random.default_rng(1), (2, 128), np.uint16)
IDX = matching_idx(SRC, 0)
CASES = {
    "low_byte": ([SRC, IDX], [reference.thistogram(SRC, IDX, 0, 2, 128)]),
    "best": ([np.uint8([[5, 9, 1, 5, 200, 7]])], [[[9, 200]], [[1, 4]]]),
}
BUFFERS = ["--argument", "2x128xui16", "--argument", "2x1xui8", "--result", "2x256xui32"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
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


@pytest.mark.parametrize("name", ["low_byte.linx", "low_byte.scalar", "negative.jit"])
def test_a_pickle_opens(name):
    inputs, (expected,) = CASES.get(name.partition(".")[0], ([SRC], [(-SRC).tolist()]))
    assert pickle.loads((STORED / f"{name}.pickle").read_bytes())(*inputs).tolist() == expected
