"""Selection and sorting on the host, against NumPy's stable sort."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilehist.backends.interpreter.machine import Monitor

from support.cases import DTYPES, column, crowded, special_floats, uniform
from support.engines import by_name, prepare, run_on_junk
from support.reference import as_numbers, assert_same_bits
from support.sampler import fooling
from support.selection import SELECTIONS, Selection

OPS = [("kth_value", False), ("topk", False), ("topk", True), ("argsort", False)]


@cache
def compiled(text, cpu, interpret):
    return prepare(text, "host", cpu=cpu, interpret=interpret)


def check(selection, ops, cpu=None, interpret=False):
    for op, sorted in ops:
        function = compiled(selection.text(op, sorted), cpu, interpret)
        found = run_on_junk(function, selection.inputs(op))
        for result, expected in zip(found, selection.expected(op, sorted), strict=True):
            assert_same_bits(result, expected)


def awkward_rows(rng, length, dtype):
    """Spread out, crowded, tied, sorted either way, all equal, and two that fool the sampler."""
    spread = uniform(rng, (1, length), dtype)[0]
    ordered = spread[np.argsort(as_numbers(spread), kind="stable")]
    few = spread[: rng.integers(2, 30)]
    if dtype.kind not in "iu":
        few = np.concatenate([special_floats(dtype), few[:3]])
    rows = [spread, crowded(rng, (1, length), dtype, 0.2)[0], rng.choice(few, length)]
    rows += [rng.choice(spread[:2], length), ordered, ordered[::-1], np.full(length, spread[0])]
    if length >= 1536:
        ranks = np.arange(length)[None]
        rows += [ordered[fooling(ranks, rng, largest)[0]] for largest in (False, True)]
    return np.array(rows, dtype)


@pytest.mark.parametrize("selection", SELECTIONS, ids=by_name)
def test_shared_case(selection):
    cpu = ["icelake-server", "x86-64-v4", "x86-64-v3", "x86-64"][SELECTIONS.index(selection) % 4]
    check(selection, [OPS[0], OPS[2], OPS[3]], cpu, interpret=True)


# Every family of CPU, width of key, kind of key and direction, without their whole product.
@pytest.mark.parametrize(
    ("cpu", "element", "largest"),
    [
        ("icelake-server", "f32", True),
        ("icelake-server", "bf16", False),
        ("icelake-server", "si64", True),
        ("icelake-server", "ui8", False),
        ("x86-64-v4", "f16", True),
        ("x86-64-v3", "f32", False),
        ("x86-64-v3", "si8", True),
        ("x86-64", "f64", False),
    ],
)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_awkward_rows(seed, cpu, element, largest):
    rng = np.random.default_rng(seed)
    length = int(rng.choice([rng.integers(1, 200), rng.integers(1, 3000), rng.integers(1, 40_000)]))
    src = awkward_rows(rng, length, DTYPES[element])
    k = int(rng.choice([1, length, rng.integers(length) + 1, rng.integers(length) // 50 + 1]))
    lengths = np.where(rng.random(len(src)) < 0.8, length, rng.integers(length + 1, size=len(src)))
    check(Selection("", src, k, largest, column(lengths, np.uint64)), [OPS[0], *OPS[2:]], cpu)


@pytest.mark.parametrize(("cpu", "k"), [("icelake-server", 40), ("x86-64-v3", 4500)])
def test_sanitizer_passes_sampled_rows(cpu, k):
    src = awkward_rows(np.random.default_rng(k), 6000, np.dtype(np.float16))[[0, 3, 6, 8]]
    check(Selection("", src, k), OPS[:2], cpu, interpret=True)


@pytest.mark.parametrize("rank", [3000, 12_000])
def test_a_cluster_among_the_candidates_takes_further_passes(rank):
    """Each bin that holds the rank fits the work buffer, yet has too many keys to finish on."""
    rng = np.random.default_rng(rank)
    bounds = np.repeat([2**12, 2**36, 2**62], [6000, 6000, 188_000])
    src = fooling(rng.integers(-bounds, 0, (1, bounds.size)), rng)
    check(Selection("", src, rank, True), OPS[:1], "icelake-server")


def test_the_sample_fits_the_smallest_work_buffer():
    """Top-k of bytes has the least room for its row, since indices take most of the scratch."""
    src = np.zeros((1, 370_000), np.uint8)
    check(Selection("", src, 12_000), [OPS[1]], "x86-64-v3", interpret=True)


def test_only_a_fooled_sample_costs_passes_over_the_whole_row():
    rng = np.random.default_rng(5)
    ordinary = rng.permutation(20_000).astype(np.uint16)[None]
    loads = []
    for src in (ordinary, np.zeros_like(ordinary), fooling(ordinary, rng)):
        selection, monitor = Selection("", src, 100), Monitor()
        prepare(selection.text("topk"), "host", monitor, cpu="x86-64-v3", interpret=True).run(
            [src, 100]
        )
        loads.append(monitor.profile["vec.prefetch"] * 32 / src.size)
    assert max(loads[:2]) < 1.5 < 3 < loads[2]
