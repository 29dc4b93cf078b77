"""The lowerings that vectors share, on rows long enough for their vector loops and their pieces."""

import numpy as np
import pytest

import tilehist
from tilehist.passes.hist.hist_fuse import PIECE

from support.engines import needs, prepare, run, run_on_junk

ON_QEMU = needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
VECTOR_ENGINES = pytest.mark.parametrize(
    ("target", "options"),
    [
        ("host", {}),
        ("host", {"cpu": "icelake-server", "interpret": True}),
        ("host", {"cpu": "x86-64-v4", "interpret": True}),
        ("sve2", {"vector_bits": 2048}),
        pytest.param("sve2", {"vector_bits": 384, "qemu": True}, marks=ON_QEMU),
    ],
)


@VECTOR_ENGINES
def test_a_table_of_bytes(target, options):
    text = """
    !bytes = !hist.tile<?x?xui8>
    func.func @look_up(%table: !bytes, %indices: !bytes) -> !bytes {
      %found = hist.gather %table, %indices : (!bytes, !bytes) -> !bytes
      func.return %found : !bytes
    }"""
    rng, function = np.random.default_rng(0), prepare(text, target, **options)
    indices = np.array([rng.permutation(333) % 256 for _ in range(2)], np.uint8)
    for entries in (0, 200, 300):
        table = rng.integers(1, 256, (2, entries), np.uint8)
        expected = np.take_along_axis(np.pad(table, [(0, 0), (0, 256)]), indices, 1)
        assert (run_on_junk(function, [table, indices])[0] == expected).all()


@pytest.mark.parametrize("bins", [1000, 4096, 5000, 65536])
def test_many_bins(bins):
    text = """
    func.func @count(%src: !hist.tile<?x?xui16>, %bins: index) -> !hist.tile<?x?xsi64> {
      %counts = hist.bincount %src bins %bins
          : (!hist.tile<?x?xui16>, index) -> !hist.tile<?x?xsi64>
      func.return %counts : !hist.tile<?x?xsi64>
    }"""
    src = np.random.default_rng(1).integers(0, 1 << 16, (2, 270_003), np.uint16)
    expected = [np.bincount(row, minlength=1 << 16)[:bins] for row in src]
    assert (run(text, [src, bins], "host")[0] == expected).all()


READERS = {
    "histogram": (
        "hist.histogram %sum byte 0 prefix %n lengths %n : (!any, !column, !column)",
        "?x256xui32",
        lambda row, n: np.bincount(row[:n][row[:n] >> 8 == n % 256] & 255, minlength=256).cumsum(),
    ),
    "bincount": (
        "hist.bincount %sum lengths %n : (!any, !column)",
        "?x300xsi64",
        lambda row, n: np.bincount(row[:n], minlength=300)[:300],
    ),
    "minimum": ("hist.reduce %sum by min axis 1 : (!any)", "?x1xui16", lambda row, n: [row.min()]),
}


@pytest.mark.parametrize("target", ["scalar", "host"])
@pytest.mark.parametrize("reader", READERS)
def test_a_fused_map_is_read_piece_by_piece(reader, target):
    op, kind, by_numpy = READERS[reader]
    text = f"""
    !any = !hist.tile<?x?xui16>
    !row = !hist.tile<1x?xui16>
    !column = !hist.tile<?x1xui32>
    func.func @f(%a: !any, %b: !row, %n: !column) -> !hist.tile<{kind}> {{
      %sum = hist.map %a, %b : (!any, !row) -> !any (%x: i16, %y: i16) {{
        %z = arith.addi %x, %y : i16
        hist.yield %z : i16
      }}
      %found = {op} -> !hist.tile<{kind}>
      func.return %found : !hist.tile<{kind}>
    }}"""
    rng, cols = np.random.default_rng(2), 2 * PIECE + 77
    a, b = (rng.integers(20, 600, (rows, cols), np.uint16) for rows in (5, 1))
    a[0, -1] = a[1, PIECE] = b[0, -1] = b[0, PIECE] = 1
    lengths = [0, PIECE, PIECE + 1, 2 * PIECE + 2, 3 * PIECE + 3]
    function = prepare(text, target)
    (found,) = run_on_junk(function, [a, b, np.uint32(lengths)])
    assert found.tolist() == [list(by_numpy(row, n)) for row, n in zip(a + b, lengths, strict=True)]
    assert function.signature.scratch_bytes({}) < 4 * PIECE


@pytest.mark.parametrize("target", ["scalar", "host"])
def test_a_piece_takes_many_short_rows(target):
    text = """
    !any = !hist.tile<?x?xui16>
    !row = !hist.tile<1x?xui16>
    !column = !hist.tile<?x1xui16>
    func.func @f(%a: !any, %b: !row, %c: !column) -> !column {
      %each = hist.map %a, %b, %c : (!any, !row, !column) -> !any (%x: i16, %y: i16, %z: i16) {
        %product = arith.muli %x, %y : i16
        %sum = arith.addi %product, %z : i16
        hist.yield %sum : i16
      }
      %most = hist.reduce %each by max axis 1 : (!any) -> !column
      func.return %most : !column
    }"""
    rng, function = np.random.default_rng(4), prepare(text, target)
    for rows, cols in ((25_003, 3), (1100, 64), (1100, 65), (3, PIECE + 1), (0, 5), (9, 0)):
        shapes = (rows, cols), (1, cols), (rows, 1)
        a, b, c = (rng.integers(0, 1 << 16, shape, np.uint16) for shape in shapes)
        (found,) = run_on_junk(function, [a, b, c])
        assert found[:, 0].tolist() == (a * b + c).max(axis=1, initial=0).tolist()


@VECTOR_ENGINES
@pytest.mark.parametrize("element", ["si8", "ui16"])
def test_narrow_sums_do_not_overflow_at_any_shape(element, target, options):
    text = f"""
    !src = !hist.tile<?x?x{element}>
    func.func @f(%src: !src) -> (!hist.tile<?x1xsi64>, !hist.tile<1x?xsi64>) {{
      %along = hist.reduce %src by add axis 1 : (!src) -> !hist.tile<?x1xsi64>
      %down = hist.reduce %src by add axis 0 : (!src) -> !hist.tile<1x?xsi64>
      func.return %along, %down : !hist.tile<?x1xsi64>, !hist.tile<1x?xsi64>
    }}"""
    rng, function = np.random.default_rng(5), prepare(text, target, **options)
    extreme = np.int8(-128) if element == "si8" else np.uint16(65535)
    for shape in ((600, 1), (300, 3), (17, 33), (9, 256), (9, 257), (1, 33_003)):
        src = np.where(rng.random(shape) < 0.002, extreme // 3, extreme)
        along, down = run_on_junk(function, [src])
        assert along[:, 0].tolist() == src.sum(axis=1).tolist()
        assert down[0].tolist() == src.sum(axis=0).tolist()


def test_a_minlength_that_is_not_the_bound():
    src = np.arange(5000) % 100
    src[-1] = 300
    assert tilehist.bincount(src, minlength=100).tolist() == np.bincount(src).tolist()
    with pytest.raises(tilehist.Error, match="negative"):
        tilehist.bincount(src - 1, minlength=300)


@VECTOR_ENGINES
def test_sums_and_extremes_over_several_vectors_and_a_tail(target, options):
    text = """
    !src = !hist.tile<?x?xsi16>
    !column = !hist.tile<?x1xsi16>
    func.func @f(%src: !src) -> (!column, !column, !hist.tile<?x?xsi32>) {
      %least = hist.reduce %src by min axis 1 : (!src) -> !column
      %most = hist.reduce %src by max axis 1 : (!src) -> !column
      %sums = hist.scan %src : (!src) -> !hist.tile<?x?xsi32>
      func.return %least, %most, %sums : !column, !column, !hist.tile<?x?xsi32>
    }"""
    # Each row has one sign, so the zero of a lane beyond its end would be an extreme.
    src = np.random.default_rng(3).integers(1, 30_000, 301, np.int16) * np.int16([[1], [-1]])
    least, most, sums = run(text, [src], target, **options)
    assert least[:, 0].tolist() == src.min(axis=1).tolist()
    assert most[:, 0].tolist() == src.max(axis=1).tolist()
    assert sums.tolist() == src.cumsum(axis=1).tolist()


@VECTOR_ENGINES
@pytest.mark.parametrize("largest", [False, True])
def test_the_bin_of_every_rank(largest, target, options):
    text = f"""
    !counts = !hist.tile<?x256xui32>
    !column = !hist.tile<?x1xui64>
    func.func @f(%counts: !counts, %ranks: !column) -> (!column, !column) {{
      %bin, %rank = hist.find_bin %counts, %ranks {"largest" * largest}
          : (!counts, !column) -> (!column, !column)
      func.return %bin, %rank : !column, !column
    }}"""
    digits = [0, 0, 1, 77, 77, 77, 254, 255, 255]
    counts = np.tile(np.bincount(digits).cumsum().astype(np.uint32), (len(digits), 1))
    ranks = np.arange(1, len(digits) + 1, dtype=np.uint64)
    bins, within = run(text, [counts, ranks], target, **options)
    order = sorted(digits, reverse=largest)
    assert bins[:, 0].tolist() == order
    assert within[:, 0].tolist() == [order[: at + 1].count(bin) for at, bin in enumerate(order)]
