"""One table of histogram cases, for every engine. Each holds IR, inputs and the right answer."""

from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

from support import reference

DTYPES = {
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"si{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
}
ELEMENT_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def tile(shape, dtype, valid=None):
    region = "" if valid is None else f", valid = [{valid[0]}, {valid[1]}]"
    return f"!hist.tile<{shape[0]}x{shape[1]}x{ELEMENT_NAMES[np.dtype(dtype)]}{region}>"


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    src: np.ndarray
    byte: int
    idx: np.ndarray | None = None
    prefix: np.ndarray | None = None
    lengths: np.ndarray | None = None
    valid: tuple[int, int] | None = None
    counts: type = np.uint32
    pad: str | None = None
    dst_shape: tuple[int, int] | None = None
    frequencies: bool = False
    dynamic: bool = False

    @property
    def region(self):
        return self.valid or self.src.shape

    @property
    def filtered(self):
        has_filter = self.idx is not None or self.prefix is not None
        return has_filter and self.byte < self.src.itemsize - 1

    @property
    def is_thistogram(self):
        """Whether the manual's pseudocode covers this case as it stands."""
        plain = self.prefix is None and self.lengths is None and not self.frequencies
        top = self.byte == self.src.itemsize - 1
        return plain and self.src.dtype in (np.uint16, np.uint32) and (top or self.filtered)

    @property
    def inputs(self):
        src = self.src[: self.region[0], : self.region[1]] if self.dynamic else self.src
        return [src, *(a for a in (self.idx, self.prefix, self.lengths) if a is not None)]

    @property
    def text(self):
        src = tile(self.src.shape, self.src.dtype, self.valid)
        dst = tile(self.dst_shape or (self.region[0], 256), self.counts)
        if self.dynamic:
            src = tile("??", self.src.dtype, "??" if self.valid else None)
            dst = tile(self.dst_shape or ("?", 256), self.counts)
        types, op = {"src": src}, "%src" if self.idx is None else "%src, %idx"
        op += f" byte {self.byte}" + (f" pad {self.pad}" if self.pad else "")
        for name in ("idx", "prefix", "lengths"):
            if (array := getattr(self, name)) is not None:
                rows = "?" if self.dynamic and len(array) > 1 else len(array)
                types[name] = tile((rows, array.shape[1]), array.dtype)
                op += "" if name == "idx" else f" {name} %{name}"
        if self.idx is None and self.prefix is None and self.byte < self.src.itemsize - 1:
            op += " unfiltered"
        op += " frequencies" * self.frequencies
        arguments = ", ".join(f"%{name}: {kind}" for name, kind in types.items())
        return (
            f"func.func @kernel({arguments}) -> {dst} {{\n"
            f"  %dst = hist.histogram {op} : ({', '.join(types.values())}) -> {dst}\n"
            f"  func.return %dst : {dst}\n}}\n"
        )

    @cached_property
    def expected(self):
        rows, cols = self.region
        if self.is_thistogram:
            counts = reference.thistogram(self.src, self.idx, self.byte, rows, cols)
        else:
            counts = [self._row_by_definition(row) for row in range(rows)]
        fill = np.iinfo(self.counts).max if self.pad == "max" else 0
        dst = np.full(self.dst_shape or (rows, 256), fill, self.counts)
        dst[:rows, :256] = np.array(counts, np.uint64).reshape(rows, 256).astype(self.counts)
        return dst

    def _row_by_definition(self, row):
        def per_row(column):
            return int(column[row if len(column) > 1 else 0, 0])

        above, prefix = self.src.itemsize - 1 - self.byte, None
        if self.filtered and self.prefix is not None:
            prefix = per_row(self.prefix) % 256**above
        elif self.filtered:
            wanted = self.idx[row : row + 1, 0] if self.src.itemsize == 2 else self.idx[:above, 0]
            prefix = int.from_bytes(wanted.tobytes(), "big")
        elements = self.src[row, : self.region[1]]
        if self.lengths is not None:
            elements = elements[: min(per_row(self.lengths), len(elements))]
        return reference.histogram(elements, self.byte, prefix, not self.frequencies)


def column(values, dtype=np.uint8):
    return np.array(values, dtype).reshape(-1, 1)


def uniform(rng, shape, dtype):
    """Every bit pattern alike, NaNs included."""
    dtype = np.dtype(dtype)
    return rng.integers(0, 256, (shape[0], shape[1] * dtype.itemsize), np.uint8).view(dtype)


def crowded(rng, shape, dtype, spread=0.4):
    """Rows whose elements mostly share their bytes, so that filters on any prefix really match."""
    size = np.dtype(dtype).itemsize
    parts = np.tile(rng.integers(0, 256, size, np.uint8), (*shape, 1))
    changed = rng.random(parts.shape) < spread
    parts[changed] = rng.integers(0, 256, changed.sum(), np.uint8)
    return parts.reshape(shape[0], shape[1] * size).view(dtype)


def special_floats(dtype):
    """Both zeros, both infinities, NaNs of both signs, and the extremes of the finite numbers."""
    dtype = np.dtype(dtype)
    bits = np.dtype(f"u{dtype.itemsize}")
    sign, infinity = 1 << (8 * dtype.itemsize - 1), int(np.array(np.inf, dtype).view(bits))
    magnitudes = [0, 1, infinity - 1, infinity, infinity + 1, sign - 1]
    return np.array([m | s for m in magnitudes for s in (0, sign)], bits).view(dtype)


def commonest_prefix(row, byte):
    prefixes = [key >> 8 * (byte + 1) for key in reference.keys(row)] or [0]
    return max(sorted(set(prefixes)), key=prefixes.count)


def matching_idx(src, byte):
    """An idx tile that the data really matches."""
    if src.itemsize == 2:
        return column([commonest_prefix(row, 0) for row in src])
    above = max(1, src.itemsize - 1 - byte)
    prefix = commonest_prefix(src[0], min(byte, src.itemsize - 2))
    return column(list(prefix.to_bytes(above, "big")))


def matching_prefix(src, byte, dtype=np.uint64):
    return column([commonest_prefix(row, byte) for row in src], dtype)


def _known_faults(rng):
    """Kinds of fault that have been reported against other kernels."""
    for count in (255, 256, 65_535, 65_536, 70_000):
        yield Case(f"{count}-equal-u16", np.full((1, count), 0x07FF, np.uint16), 1)
    yield Case("70000-equal-u8", np.full((1, 70_000), 255, np.uint8), 0)
    equal = np.full((1, 70_000), 0x01020304, np.uint32)
    yield Case("70000-equal-filtered", equal, 0, column([1, 2, 3]))
    yield Case("first-and-last-bin", np.array([[0, 255]], np.uint8), 0)
    padded = np.array([[0x0100, 0x0100, 0x0200, 0, 0xFFFF, 0x0100, 0x0200, 7]], np.uint16)
    yield Case("padding-lands-in-no-bin", padded, 1, valid=(1, 3))
    yield Case("two-bytes", np.array([[3, 3]], np.uint8), 0)
    yield Case("one-byte", np.array([[5]], np.uint8), 0)
    for cols in (1, 2, 4, 8):
        yield Case(f"row-of-{cols}", uniform(rng, (1, cols), np.uint16), 1)
    yield Case("byte-selector", np.array([[0x0102, 0x0203]], np.uint16), 0, column([2]))
    rows = uniform(rng, (3, 700), np.uint16)
    yield Case("long-short-long", rows, 1, lengths=column([700, 1, 700], np.uint32))


def _manual(rng):
    for dtype, byte in [(np.uint16, b) for b in (1, 0)] + [(np.uint32, b) for b in (3, 2, 1, 0)]:
        src, name = crowded(rng, (3, 600), dtype), f"{np.dtype(dtype)}-byte{byte}"
        yield Case(name, src, byte, matching_idx(src, byte), valid=(2, 531))
    src = crowded(rng, (4, 64), np.uint32)
    yield Case("manual-example-1", src, 1, matching_idx(src, 1))
    src = crowded(rng, (2, 128), np.uint16)
    yield Case("manual-example-2", src, 0, matching_idx(src, 0))
    roomy_idx = np.hstack([matching_idx(src, 0), uniform(rng, (2, 4), np.uint8)])
    yield Case("idx-larger-than-needed", src, 0, np.vstack([roomy_idx, roomy_idx + 1]))
    for value in (0, 0xFFFFFFFF):
        src = np.where(rng.random((2, 300)) < 0.5, value, uniform(rng, (2, 300), np.uint32))
        yield Case(f"prefix-{value:x}", src, 0, column([value & 255] * 3))
    yield Case("nothing-matches", np.full((2, 300), 0x0101, np.uint16), 0, column([2, 3]))
    for counts in (np.uint8, np.uint16, np.uint64):
        yield Case(
            f"{np.dtype(counts)}-counts", crowded(rng, (2, 777), np.uint16), 1, counts=counts
        )
    wraps = np.full((1, 66_000), 0x0900, np.uint16)
    yield Case("uint16-counts-wrap", wraps, 1, counts=np.uint16)
    src = uniform(rng, (4, 40), np.uint32)
    for pad in ("zero", "max", "min", "null"):
        yield Case(f"pad-{pad}", src, 3, valid=(2, 33), pad=pad, dst_shape=(4, 256))
    yield Case("pad-columns", src, 3, valid=(3, 9), pad="max", dst_shape=(5, 300), counts=np.uint16)
    yield Case("no-valid-columns", src, 3, valid=(4, 0))
    yield Case("no-valid-rows", src, 3, valid=(0, 40), pad="max", dst_shape=(2, 256))
    src = crowded(rng, (19, 130), np.uint16)
    yield Case("many-rows", src, 0, matching_idx(src, 0))
    yield Case("dynamic", src, 0, matching_idx(src, 0), dynamic=True)
    yield Case("dynamic-pitch", src, 1, valid=(5, 101), dynamic=True)
    yield Case("dynamic-padded", src[:3], 1, dynamic=True, pad="max", dst_shape=(4, 260))
    yield Case("dynamic-empty", src[:0], 1, dynamic=True)


def _extensions(rng):
    for name, dtype in DTYPES.items():
        src = crowded(rng, (2, 333), dtype)
        if "f" in name:
            src[:, 100:112] = special_floats(dtype)
        yield Case(f"{name}-top", src, dtype.itemsize - 1)
        if dtype.itemsize > 1:
            yield Case(f"{name}-prefix", src, 0, prefix=matching_prefix(src, 0))
    src = crowded(rng, (2, 300), np.uint64)
    yield Case("u64-idx", src, 2, matching_idx(src, 2))
    yield Case("u64-unfiltered", src, 4)
    src = np.vstack([crowded(rng, (1, 400), np.uint32) for _ in range(3)])
    yield Case("u32-prefix-per-row", src, 1, prefix=matching_prefix(src, 1, np.uint16))
    yield Case("u32-shared-prefix", src, 2, prefix=matching_prefix(src[:1], 2, np.uint8))
    yield Case("prefix-with-spare-bits", src, 2, prefix=matching_prefix(src, 2) + 0x700)
    yield Case("u32-unfiltered", src, 1)
    yield Case("frequencies", src, 3, frequencies=True)
    mostly_255 = np.where(rng.random((2, 500)) < 0.5, 0x01FF, 0x02FF).astype(np.uint16)
    yield Case("frequencies-filtered", mostly_255, 0, column([1, 2]), frequencies=True)
    yield Case("lengths", src, 3, lengths=column([0, 257, 2**40], np.uint64), dynamic=True)
    yield Case("shared-length", src, 3, lengths=column([77]))


CASES = [
    case
    for group in (_known_faults, _manual, _extensions)
    for case in group(np.random.default_rng(2026))
]


def random_case(seed, dtypes=None, max_cols=700):
    """A case with a random shape, valid region, types, byte, filter and skew."""
    rng = np.random.default_rng(seed)

    def choose(*options):
        return options[rng.integers(len(options))]

    dtype = np.dtype(choose(*(dtypes or DTYPES.values())))
    shape = int(rng.integers(1, 5)), int(choose(rng.integers(1, 70), rng.integers(1, max_cols)))
    src = crowded(rng, shape, dtype, spread=choose(0.0, 0.02, 0.3, 1.0))
    valid = choose(None, (int(rng.integers(shape[0] + 1)), int(rng.integers(shape[1] + 1))))
    byte = int(rng.integers(dtype.itemsize))
    parts = {}
    if byte < dtype.itemsize - 1:
        idx, prefix = {"idx": matching_idx(src, byte)}, {"prefix": matching_prefix(src, byte)}
        parts = choose(idx, idx, prefix, {})
    if rng.random() < 0.2:
        parts["lengths"] = column(rng.integers(0, shape[1] + 2, shape[0]), np.uint32)
    if rng.random() < 0.3:
        parts["pad"] = choose("zero", "max", "min", "null")
        parts["dst_shape"] = shape[0] + int(rng.integers(3)), choose(256, 256, 261)
    return Case(
        f"seed-{seed}",
        src,
        byte,
        valid=valid,
        counts=choose(np.uint8, np.uint16, np.uint32, np.uint64),
        frequencies=bool(rng.random() < 0.2),
        dynamic=bool(rng.random() < 0.3),
        **parts,
    )
