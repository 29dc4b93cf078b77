"""Selection and sorting on the host, against NumPy's stable sort."""

import itertools
import mmap

import numpy as np
import pytest

from tilehist.backends.interpreter.machine import Monitor
from tilehist.passes.host.select.lane_bests import MOST_STEPS

from support.cases import DTYPES, column, special_floats
from support.engines import prepare
from support.host_selection import ARGSORT, KTH, SORTED_TOP, TOP, awkward_rows, check, kernels
from support.sampler import fooling
from support.selection import SELECTIONS, Selection

# Either side of where one kernel hands over to the next.
LENGTHS = [1, 3, 4, 7, 16, 17, 65, 127, 128, 256, 257, 700, 1536, 4096, 4097, 5120, 5121, 9000]


def wanted_counts(rng, length):
    counts = {1, 2, 128, 129, length, rng.integers(length) + 1, rng.integers(length) // 40 + 1}
    return sorted(int(k) for k in counts if k <= length)


def whole_rows(src):
    return column([src.shape[1]] * len(src), np.uint64)


# Every vector width, width of key, kind of key and direction, without their whole product.
@pytest.mark.parametrize(
    ("isa", "element", "largest", "has_lengths", "ops"),
    [
        ("avx2", "f32", True, True, [KTH, SORTED_TOP, ARGSORT]),
        ("avx2", "ui8", True, False, [TOP, ARGSORT]),
        ("avx512", "f64", False, False, [SORTED_TOP, ARGSORT]),
        ("generic", "si64", True, False, [KTH]),
        ("generic", "si16", False, True, [ARGSORT]),
    ],
)
def test_awkward_rows(isa, element, largest, has_lengths, ops):
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        src = awkward_rows(rng, length, DTYPES[element])
        for number, k in enumerate(wanted_counts(rng, length)):
            lengths = rng.integers(3 * length + 1, size=len(src))
            lengths = column(lengths, np.uint64) if has_lengths else None
            some = [op for op in ops if op != ARGSORT or number == 0]
            check(Selection("", src, k, largest, lengths), some, isa)


@pytest.mark.parametrize(
    ("isa", "element", "largest", "op"),
    [
        ("avx512-gfni", "bf16", True, SORTED_TOP),
        ("avx512-gfni", "si8", False, KTH),
        ("avx512", "ui32", False, ARGSORT),
        ("avx2", "f64", True, ARGSORT),
        ("generic", "f16", False, TOP),
    ],
)
def test_sanitizer_passes_every_kernel(isa, element, largest, op):
    """Also with 32-bit indices, and with more wanted than there are columns."""
    rng = np.random.default_rng(1)
    for length, k, rows in [(3, 5, 12), (21, 4, 12), (300, 1, 3), (300, 3, 12), (5200, 300, 1)]:
        src = awkward_rows(rng, length, DTYPES[element])[:12][-rows:]
        lengths = column([length, length - 2, length] * 4, np.int32)[:rows]
        k = min(k, length) if op == KTH else k
        check(Selection("", src, k, largest, lengths, np.int32), [op], isa, interpret=True)


@pytest.mark.parametrize(
    ("isa", "element", "largest", "op", "step"),
    [("avx2", "ui8", True, TOP, 128), ("avx512", "f64", False, SORTED_TOP, 32)],
)
def test_top_one_in_each_place_of_a_step_a_span_and_a_batch(isa, element, largest, op, step):
    span = MOST_STEPS * step
    for length in (step, step + 1, step + step // 4 + 1, 3 * step, span, span + 1, 2 * span + 9):
        edges = np.add.outer([0, span, length], np.arange(-step - 2, step + 2))
        places = np.unique(edges.clip(0, length - 1))
        src = np.full((len(places), length), 5, DTYPES[element])
        for later in (0, 1, step, span):
            src[np.arange(len(src)), (places + later).clip(max=length - 1)] = 9 if largest else 2
            function = kernels(Selection("", src, 1, largest).text(*op), isa, False, None)
            assert function.run([src, 1])[1].ravel().tolist() == places.tolist()


def test_top_one_in_a_last_short_step_reads_nothing_beyond_the_row():
    src = np.arange(41, dtype=np.uint32)[None]
    check(Selection("", src, 1, True), [TOP], "avx2", interpret=True)


@pytest.mark.parametrize("length", [100, 300, 9000])
def test_each_pair_of_special_floats_among_floats_of_either_sign(length):
    special = special_floats(np.dtype(np.float64))
    pairs = np.array(list(itertools.product(special, special, [-1, 1])))
    src = pairs[:, 2:].repeat(length, axis=1)
    src[:, [37, length - 3]] = pairs[:, :2]
    for k in (1, 2):
        check(Selection("", src, k, False), [SORTED_TOP], "avx512")
        with np.errstate(all="ignore"):
            narrow = src.astype(np.float32)
        check(Selection("", narrow, k, True, whole_rows(src)), [SORTED_TOP], "avx2")


def test_shared_cases():
    for selection in SELECTIONS:
        if selection.src.dtype == np.float32:
            lengths = whole_rows(selection.src) if selection.lengths is None else selection.lengths
            case = Selection("", selection.src, selection.k, True, lengths.astype(np.uint64))
            check(case, [KTH, SORTED_TOP, ARGSORT], "avx2")


def test_every_k_on_rows_of_eight_values_and_on_one_that_fools_the_sample():
    """Some k then falls just inside, and some just outside, whatever the sample has shown."""
    rng = np.random.default_rng(2)
    apart = np.float32([-1, -0.0, 0.0, 1, 2, 3, 4, 5, 6])
    adjacent = np.arange(0x3F80_0000, 0x3F80_0008, dtype=np.uint32).view(np.float32)
    distinct = fooling(np.tile(np.arange(4000, dtype=np.float32), (4, 1)), rng)
    src = np.vstack([rng.choice(apart, 4000), rng.choice(adjacent, 4000), distinct])
    order, lengths = np.argsort(-src, kind="stable"), whole_rows(src)
    in_order, selection = np.take_along_axis(src, order, 1), Selection("", src, 0, True, lengths)
    kth = kernels(selection.text(*KTH), "avx2", False, "sampling")
    top = kernels(selection.text(*TOP), "avx2", False, "sampling")
    is_wanted = np.zeros(src.shape, bool)
    for k in range(1, 4001):
        is_wanted[np.arange(len(src)), order[:, k - 1]] = True
        assert kth.run([src, k, lengths])[0].tobytes() == in_order[:, k - 1].tobytes(), k
        indices = top.run([src, k, lengths])[1]
        assert np.take_along_axis(is_wanted, indices, 1).all(), k
        assert (indices[:, 1:] > indices[:, :-1]).all(), k


def test_rows_longer_than_a_panel_and_than_one_split():
    rng = np.random.default_rng(3)
    src = awkward_rows(rng, 140_001, np.dtype(np.float32))[[0, 1, 2, 5, 10]]
    check(Selection("", src, 50, True, whole_rows(src)), [SORTED_TOP, ARGSORT], "avx2")


def test_keys_that_need_their_last_bit():
    """Clusters within clusters, so that each round of sorting leaves ties for the next."""
    rng = np.random.default_rng(4)
    bits = sum(rng.integers(3, size=(2, 6000), dtype=np.uint64) << n for n in (0, 9, 30, 60))
    check(Selection("", bits.view(np.float64), 3000, False), [SORTED_TOP, ARGSORT], "avx512")


@pytest.mark.parametrize("rank", [3000, 12_000])
def test_a_cluster_among_the_candidates_takes_further_passes(rank):
    """Each bin that holds the rank fits the work buffer, yet has too many keys to finish on."""
    rng = np.random.default_rng(rank)
    bounds = np.repeat([2**12, 2**36, 2**62], [6000, 6000, 188_000])
    src = fooling(rng.integers(-bounds, 0, (1, bounds.size)), rng)
    check(Selection("", src, rank, True), [KTH], "generic")


def test_the_sample_fits_the_smallest_work_buffer():
    """Top-k of bytes has the least room for its row, since indices take most of the scratch."""
    src = np.zeros((1, 370_000), np.uint8)
    check(Selection("", src, 12_000), [TOP], "avx2", interpret=True)


def test_only_a_fooled_sample_costs_passes_over_the_whole_row():
    rng = np.random.default_rng(5)
    ordinary, monitor = rng.permutation(20_000).astype(np.uint16)[None], Monitor()
    text = Selection("", ordinary, 200).text("topk")
    function, loads = prepare(text, "host", monitor, cpu="x86-64-v3", interpret=True), []
    for src in (ordinary, np.zeros_like(ordinary), fooling(ordinary, rng)):
        monitor.profile.clear()
        function.run([src, 200])
        loads.append(monitor.profile["vec.prefetch"] * 32 / src.size)
    assert max(loads[:2]) < 1.5 < 3 < loads[2]


@pytest.mark.parametrize("op", [KTH, SORTED_TOP])
@pytest.mark.parametrize("k", [10, 100_000])
def test_scratch_stops_growing_with_the_row(op, k):
    src = np.zeros((1, 1), np.float32)
    text = Selection("", src, k, True, whole_rows(src)).text(*op)
    signature = kernels(text, "avx2", False, None).signature
    sizes = [signature.scratch_bytes({"src.cols": n, "k": k}) for n in (40 << 30, 1 << 40)]
    assert sizes[0] == sizes[1] < 70 << 20


def test_a_few_from_a_row_longer_than_32_bits_can_count():
    """Pages that were never written take no memory, as in a sparse file."""
    pages = mmap.mmap(-1, 2**32 + 2**20, flags=mmap.MAP_PRIVATE)
    if hasattr(mmap, "MADV_HUGEPAGE"):
        pages.madvise(mmap.MADV_HUGEPAGE)
    src = np.frombuffer(pages, np.uint8)[None]
    src[0, [2**31, 2**32 + 5]] = 7, 9
    top = kernels(Selection("", src, 3).text(*TOP), "avx2", False, None)
    values, indices = top.run([src, 3])
    assert (values.tolist(), indices.tolist()) == ([[0, 7, 9]], [[0, 2**31, 2**32 + 5]])
