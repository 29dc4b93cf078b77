"""Seeded random tile programs of several ops, valid by construction, with inputs for them."""

import itertools
from dataclasses import dataclass

import numpy as np

from support import general_ops, reference
from support.cases import DTYPES, column, crowded, special_floats, tile, uniform

UNSIGNED = [np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)]


@dataclass(frozen=True)
class Style:
    """What a program may use. The narrow styles keep to what the narrow targets take."""

    ops: tuple[str, ...]
    sources: tuple[np.dtype, ...]
    extensions: bool = True
    """Whether histograms may have `unfiltered`, `lengths` and `frequencies`."""
    sorts: bool = True
    loose: bool = False
    """Whether there may be `si32` indices, signed columns, any payload, and k beyond a row."""


_COUNTING = ("histogram", "histogram", "histogram", "add", "copy")
_STEPS = ("find_bin", "pick", "collect", "scatter")
_MANUAL_TYPES = (DTYPES["ui16"], DTYPES["ui32"])
_EVERY_TYPE = tuple(DTYPES.values())

STYLES = {
    "thistogram": Style(("histogram",), _MANUAL_TYPES, extensions=False),
    "sums": Style(_COUNTING, _MANUAL_TYPES, extensions=False),
    "counting": Style(_COUNTING, _EVERY_TYPE),
    "unsorted": Style((*_COUNTING, "kth_value", "topk"), _EVERY_TYPE, sorts=False),
    "steps": Style(("histogram", *_STEPS), _EVERY_TYPE),
    "everything": Style((*_COUNTING, *_STEPS, "kth_value", "topk", "argsort"), _EVERY_TYPE),
    "loose": Style(
        ("histogram", *_STEPS, "kth_value", "topk", "topk", "argsort"), _EVERY_TYPE, loose=True
    ),
    "general": Style((*general_ops.NAMES, "histogram", "add", "topk"), _EVERY_TYPE, loose=True),
    "chains": Style(
        (*["map"] * 5, "slice", "slice", "add", "histogram", "bincount", "reduce"), _EVERY_TYPE
    ),
}


@dataclass(frozen=True)
class RandomProgram:
    style: str
    text: str
    inputs: list


@dataclass(frozen=True, eq=False)
class _Value:
    """A tile or an index. `rows` x `cols` is a tile's valid region in this program's one call."""

    name: str
    type: str
    dtype: np.dtype | None = None
    rows: int = 0
    cols: int = 0
    shared: bool = False
    data: np.ndarray | None = None
    """Known for arguments, so that filters can be made to match."""
    one_column: bool = False


def random_program(seed, style=None, max_ops=6, max_cols=400):
    rng = np.random.default_rng(seed)
    style = style or list(STYLES)[rng.integers(len(STYLES))]
    writer = _Writer(rng, STYLES[style], max_cols)
    for _ in range(min(writer.choose(2, 2, 2, 2, 2, 3, 3, 4) + 2 * (style == "chains"), max_ops)):
        getattr(writer, writer.choose(*STYLES[style].ops))()
    return RandomProgram(style, writer.function(), writer.inputs)


class _Writer(general_ops.GeneralOps):
    def __init__(self, rng, style, max_cols):
        self.rng, self.style, self.max_cols = rng, style, max_cols
        self.dynamic = self.chance(0.4)
        self.arguments, self.inputs, self.lines = [], [], []
        self.tiles, self.unread, self.names = [], [], itertools.count()

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def choose(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def size(self, number):
        return "?" if self.dynamic and self.chance(0.6) else number

    def new_tile(self, dtype, rows, cols, data=None):
        """A tile in any of the spellings that give this valid region, and its stored extents."""
        stored = rows, cols
        valid = storage = self.size(rows), self.size(cols)
        if self.chance(0.3):
            stored = rows + self.between(0, 2), cols + self.between(0, 9)
            storage = self.size(stored[0]), self.size(stored[1])
        kind = tile(storage, dtype, None if valid is storage else valid)
        value = _Value(
            f"%t{next(self.names)}", kind, dtype, rows, cols, valid[0] == 1, data, valid[1] == 1
        )
        self.tiles.append(value)
        return value, stored, valid

    def argument(self, data):
        value, stored, valid = self.new_tile(data.dtype, *data.shape, data)
        array = uniform(self.rng, stored, data.dtype)
        array[: value.rows, : value.cols] = data
        # An input gives each `?` valid extent by its own shape.
        rows, cols = (
            size if spelled == "?" else None
            for size, spelled in zip(data.shape, valid, strict=True)
        )
        self.arguments.append(value)
        self.inputs.append(array[:rows, :cols])
        return value

    def index(self, number):
        """An argument or a constant; for None, just a name for the caller to define."""
        value = _Value(f"%k{next(self.names)}", "index")
        if number is None:
            return value
        if self.dynamic and self.chance(0.7):
            self.arguments.append(value)
            self.inputs.append(number)
        else:
            self.lines.append(f"{value.name} = arith.constant {number} : index")
        return value

    def existing(self, suits, probability):
        found = [value for value in self.tiles if suits(value)]
        return self.choose(*found) if found and self.chance(probability) else None

    def source(self, min_cols=0):
        def suits(value):
            return value.dtype in self.style.sources and value.cols >= min_cols

        if found := self.existing(suits, 0.75):
            return found
        dtype = self.choose(*self.style.sources)
        rows = self.choose(0, *[1, 1, 2, 2, 3] * 4)
        cols = max(min_cols, self.between(0, self.choose(3, 70, 70, self.max_cols)))
        data = crowded(self.rng, (rows, cols), dtype, self.choose(0.0, 0.05, 0.3, 1.0))
        if dtype.kind not in "iu" and self.chance(0.5):
            special = self.rng.random(data.shape) < 0.4
            data[special] = self.rng.choice(special_floats(dtype), special.sum())
        return self.argument(data)

    def per_row(self, rows, number, min_bytes=1):
        """An earlier tile, whatever it holds, or a new column of `number(row)`."""

        def suits(value):
            wide = value.dtype in UNSIGNED and value.dtype.itemsize >= min_bytes
            return wide and value.cols > 0 and (value.shared or value.rows >= max(rows, 1))

        if found := self.existing(suits, 0.35):
            return found
        dtype = self.choose(*(dtype for dtype in UNSIGNED if dtype.itemsize >= min_bytes))
        numbers = [number(row) % 256**dtype.itemsize for row in range(max(rows, 1))]
        if self.style.loose and dtype.itemsize > min_bytes and self.chance(0.4):
            numbers = [n if self.chance(0.8) else 256**dtype.itemsize - 1 for n in numbers]
            return self.argument(column(numbers, dtype).view(f"i{dtype.itemsize}"))
        return self.argument(column(numbers, dtype))

    def some_key(self, src, row):
        if src.data is None or not src.data.size:
            return self.between(0, 40)  # The results of ops are mostly small counts.
        return reference.keys(src.data[row, self.between(0, src.cols - 1)][None])[0]

    def lengths(self, src):
        if self.style.extensions and self.chance(0.25):
            return self.per_row(src.rows, lambda row: self.between(0, src.cols + 2))
        return None

    def counts(self, rows=0):
        """Real counts, which may belong to other data, or numbers that no histogram could give."""

        def suits(value):
            return value.dtype in UNSIGNED and value.cols >= 256 and value.rows >= rows

        if found := self.existing(suits, 0.8):
            return found
        shape, dtype = (rows or self.between(1, 2), 256), self.choose(*UNSIGNED)
        small = self.rng.integers(0, 40, shape).astype(dtype)
        return self.argument(self.choose(small, np.sort(small), uniform(self.rng, shape, dtype)))

    def emit(self, name, operands, results, **clauses):
        """Write an op. `results` are (dtype, rows, cols); clauses that are None are left out."""
        operands = [value for value in operands if value is not None]
        words = [", ".join(value.name for value in operands)]
        for keyword in self.rng.permutation(list(clauses)) if clauses else ():
            part = clauses[keyword]
            if isinstance(part, _Value):
                operands.append(part)
                words.append(f"{keyword} {part.name}")
            elif part is not None and part is not False:
                words.append(keyword if part is True else f"{keyword} {part}")
        made = [r if isinstance(r, _Value) else self.new_tile(*r)[0] for r in results]
        self.unread = [value for value in self.unread if value not in operands] + made
        self.lines.append(
            f"{_names(made)} = hist.{name} {' '.join(words)} : "
            f"({_types(operands)}) -> ({_types(made)})"
        )
        return made

    def histogram(self):
        src, beyond = self.source(), self.style.extensions
        byte = self.between(0, src.dtype.itemsize - 1)
        above = src.dtype.itemsize - 1 - byte
        kind = self.choose("idx", "prefix", "prefix", "unfiltered" if beyond else "idx")
        idx = prefix = None
        if kind == "idx" and (above or self.chance(0.2)):
            idx = self.idx(src, above)
        elif kind == "prefix" and above:
            prefix = self.per_row(src.rows, lambda r: self.some_key(src, r) >> 8 * byte + 8, above)
        lengths = self.lengths(src)
        self.emit(
            "histogram",
            [src, idx],
            [self.room_for_counts(src.rows)],
            byte=byte,
            pad=self.choose(None, None, "zero", "max", "min", "null"),
            prefix=prefix,
            unfiltered=kind == "unfiltered",
            lengths=lengths,
            frequencies=beyond and self.chance(0.2),
        )

    def idx(self, src, above):
        rows = src.rows if src.dtype.itemsize == 2 else above

        def suits(value):
            return value.dtype == np.uint8 and value.rows >= rows and value.cols > 0

        if found := self.existing(suits, 0.4):
            return found
        if src.dtype.itemsize == 2:
            return self.argument(column([self.some_key(src, row) >> 8 for row in range(rows)]))
        return self.argument(column(list(self.some_key(src, 0).to_bytes(src.dtype.itemsize))))

    def room_for_counts(self, rows):
        dtype = self.choose(*UNSIGNED)
        if self.chance(0.75):
            return dtype, rows, 256
        dynamic, self.dynamic = self.dynamic, False  # A `?` would be exactly as large as needed.
        roomy = self.new_tile(dtype, rows + self.between(0, 2), self.choose(256, 256, 259))[0]
        self.dynamic = dynamic
        return roomy

    def add(self):
        lhs = self.existing(lambda value: value.dtype in UNSIGNED, 0.9) or self.counts()
        like = lhs.dtype, lhs.rows, lhs.cols
        rhs = self.existing(lambda value: (value.dtype, value.rows, value.cols) == like, 0.6)
        self.emit("add", [lhs, rhs or self.argument(uniform(self.rng, like[1:], like[0]))], [like])

    def copy(self):
        src = self.source()
        self.emit("copy", [src], [(src.dtype, src.rows, src.cols)])

    def kth_value(self):
        src = self.source(min_cols=1)
        k, results = self.index(self.between(1, src.cols)), [(src.dtype, src.rows, 1)]
        clauses = {"largest": self.chance(0.5), "lengths": self.lengths(src)}
        self.emit("kth_value", [src, k], results, **clauses)

    def values_and_indices(self, src, cols):
        index = np.int32 if self.style.loose and self.chance(0.5) else np.int64
        return [(src.dtype, src.rows, cols), (np.dtype(index), src.rows, cols)]

    def k(self, src, lengths):
        return self.between(0, src.cols + (5 if self.style.loose and lengths else 0))

    def topk(self):
        src = self.source()
        in_order, lengths = self.style.sorts and self.chance(0.5), self.lengths(src)
        k = self.k(src, lengths)
        clauses = {"smallest": self.chance(0.5), "sorted": in_order, "lengths": lengths}
        self.emit("topk", [src, self.index(k)], self.values_and_indices(src, k), **clauses)

    def argsort(self):
        src = self.source()
        clauses = {"descending": self.chance(0.5), "lengths": self.lengths(src)}
        self.emit("argsort", [src], self.values_and_indices(src, src.cols)[1:], **clauses)

    def find_bin(self):
        counts = self.counts()

        def rank(row=0):
            return self.between(0, self.choose(3, 50, 2**40))

        ranks = self.index(rank()) if self.chance(0.5) else self.per_row(counts.rows, rank)
        prefix = self.per_row(counts.rows, rank) if self.chance(0.5) else None
        results = [(UNSIGNED[3], counts.rows, 1)] * 2
        self.emit("find_bin", [counts, ranks], results, prefix=prefix, largest=self.chance(0.5))

    def key_and_count(self, src):
        key = self.per_row(src.rows, lambda row: self.some_key(src, row), src.dtype.itemsize)
        return key, self.per_row(src.rows, lambda row: self.choose(0, 1, 1, 2, 9, 2**64 - 1))

    def pick(self):
        src = self.source()
        operands, results = [src, *self.key_and_count(src)], [(src.dtype, src.rows, 1)]
        rank = self.index(self.between(1, src.cols)) if src.cols and self.chance(0.3) else None
        self.emit("pick", operands, results, rank=rank, lengths=self.lengths(src))

    def collect(self):
        src = self.source()
        lengths = self.lengths(src)
        k = self.k(src, lengths)
        operands = [src, *self.key_and_count(src), self.index(k)]
        clauses = {"largest": self.chance(0.5), "lengths": lengths}
        self.emit("collect", operands, self.values_and_indices(src, k), **clauses)

    def scatter(self):
        src = self.source()
        byte, lengths = self.between(0, src.dtype.itemsize - 1), self.lengths(src)
        if self.chance(0.5):
            counts = self.counts(src.rows)
        else:
            room, clauses = self.room_for_counts(src.rows), {"byte": byte, "lengths": lengths}
            (counts,) = self.emit("histogram", [src], [room], unfiltered=True, **clauses)
        results = self.values_and_indices(src, src.cols)
        carry = self.existing(lambda value: (value.dtype, value.rows, value.cols) == results[1], 1)
        if carry is None and self.chance(0.4):
            payload = self.choose(*_EVERY_TYPE) if self.style.loose else np.dtype(np.int64)
            carry = self.argument(uniform(self.rng, (src.rows, src.cols), payload))
            results[1] = payload, src.rows, src.cols
        clauses = {"descending": self.chance(0.5), "carry": carry, "lengths": lengths}
        self.emit("scatter", [src, counts], results, byte=byte, **clauses)

    def function(self):
        """Returns nearly all that nothing reads, and maybe arguments and other tiles again."""
        returned = [value for value in self.unread[:-1] if self.chance(0.9)] + self.unread[-1:]
        returned += [self.choose(*self.tiles) for _ in range(self.choose(0, 0, 1, 2))]
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        body = [*self.lines, f"func.return {_names(returned)} : {_types(returned)}"]
        heading = f"func.func @kernel({arguments}) -> ({_types(returned)}) {{"
        return "\n  ".join([heading, *body]) + "\n}\n"


def _names(values):
    return ", ".join(value.name for value in values)


def _types(values):
    return ", ".join(value.type for value in values)
