"""Every example at tile level runs, and computes what its comment says."""

from pathlib import Path

import numpy as np
import pytest

from support import reference
from support.cases import DTYPES, crowded, matching_idx, special_floats
from support.engines import run

EXAMPLES = Path(__file__).parent.parent / "examples"


def second_digit(rng):
    src = crowded(rng, (4, 64), np.uint32)
    idx = matching_idx(src, 1)
    return [src, idx], [reference.thistogram(src, idx, 1, 4, 64)]


def low_byte(rng):
    src = crowded(rng, (2, 128), np.uint16)
    idx = matching_idx(src, 0)
    return [src, idx], [reference.thistogram(src, idx, 0, 2, 128)]


def top_byte(rng):
    src = crowded(rng, (3, 999), np.uint32)
    return [src], [reference.thistogram(src, None, 3, 3, 999)]


def radix_select(rng):
    keys = crowded(rng, (3, 500), np.uint16)
    return [keys, 123], [np.sort(keys)[:, 122:123].tolist()]


def topk(rng):
    scores = rng.integers(-50, 50, (3, 500)).astype(np.float32)
    columns = np.argsort(-scores, kind="stable")[:, :20]
    return [scores, 20], [np.take_along_axis(scores, columns, 1).tolist(), columns.tolist()]


def count_in_chunks(rng):
    data = rng.integers(0, 256, 5000, np.uint8)
    totals = np.bincount(data, minlength=256)
    return [data, len(data), np.zeros(256, np.uint64)], [data.tolist(), totals.tolist()]


CASES = {
    case.__name__: case
    for case in (count_in_chunks, second_digit, low_byte, top_byte, radix_select, topk)
}


@pytest.mark.parametrize("target", ["tile", "scalar", "host"])
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.mlir")), ids=lambda path: path.stem)
def test_example(path, target):
    inputs, expected = CASES[path.stem](np.random.default_rng(0))
    assert [result.tolist() for result in run(path.read_text(), inputs, target)] == expected


@pytest.mark.parametrize("element", ["si16", "f16", "bf16"])
def test_radix_select_works_for_any_16_bit_key(element):
    keys = special_floats(DTYPES["bf16"]).view(DTYPES[element])
    text = (EXAMPLES / "radix_select.mlir").read_text().replace("xui16", f"x{element}")
    found = [run(text, [keys, k], "tile")[0][0] for k in range(1, len(keys) + 1)]
    reference.assert_same_bits(np.concatenate(found), keys[reference.stable_order(keys)])
