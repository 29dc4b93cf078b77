"""
Splitting 64-bit words into buckets of about equal size, by their leading bits.

Those bits alone would not do: most floats share a few exponents. So the leading bits choose a
*cell*, and a cell is divided by as many further bits as its share of a sample calls for.
Where the sample shows the cells to be about equally full, they are the buckets.
"""

from dataclasses import dataclass

from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I32, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.sort.counting_sort import WIDEST_DIGIT, by_digit, distribute, find_starts
from tilehist.passes.kernels.registers import fill

_BUCKET_WORDS = 96
"""The size to aim at. Small buckets can be joined to fill the sorting network well."""
_MOST_SAMPLES = 1024
_SAMPLES_PER_BUCKET = 2
_EVEN_SAMPLES = 8
"""Chance puts up to this many in one of equally full cells."""
_MOST_CELL_BITS = 12
"""Enough for the sign and the exponent of an f64."""
_WORDS_PER_CELL = 64
"""A cell costs about as much as two words, even if it is empty."""
MOST_BUCKETS = (1 << _MOST_CELL_BITS) + _MOST_SAMPLES


@dataclass(frozen=True, eq=False)
class _Cells:
    """The bucket of a word in cell c is `(word >> shifts[c]) + offsets[c]`."""

    count: Value
    shift: Value
    shifts: Buffer
    offsets: Buffer

    def cell_of(self, word: Value) -> Value:
        return (word >> self.shift).to(INDEX) & (self.count - 1)

    def bucket_of(self, word: Value) -> Value:
        cell = self.cell_of(word)
        return ((word >> self.shifts[cell].to(I64)).to(I32) + self.offsets[cell]).to(INDEX)


def split(words: Buffer, out: Buffer, count: Value, bits: Value, ends: Buffer) -> Value:
    """
    Copy words that differ only in their low `bits` to `out`, bucket after bucket.

    Returns the number of buckets, and leaves in `ends` where each one ends.
    """
    cell_bits = b.minimum(
        bit_length((count // _WORDS_PER_CELL) | 1), b.minimum(bits, _MOST_CELL_BITS)
    )
    cells = _Cells(
        b.index(1) << cell_bits,
        (bits - cell_bits).to(I64),
        b.local(1 << _MOST_CELL_BITS, I8, "shifts"),
        b.local(1 << _MOST_CELL_BITS, I32, "offsets"),
    )
    buckets = Var(0, "buckets")

    def look_at(position: Value) -> tuple[Value, Value]:
        word = words[position]
        return cells.bucket_of(word), word

    with b.when(_sample_is_even(cells, words, count)):
        digit_bits = b.minimum(cell_bits, WIDEST_DIGIT)
        by_digit(words, out, count, bits - digit_bits, digit_bits, Constant(-1, I64), ends)
        buckets.set(b.index(1) << digit_bits)
    with b.otherwise():
        buckets.set(_divide(cells, words))
        find_starts(count, look_at, ends, buckets.get())
        distribute(count, look_at, out, ends)
    return buckets.get()


def _sample_is_even(cells: _Cells, words: Buffer, count: Value) -> Value:
    """Count a sample of the words in `cells.offsets`, and tell whether no cell has many."""
    samples = b.minimum(count * _SAMPLES_PER_BUCKET // _BUCKET_WORDS + 1, _MOST_SAMPLES)
    spacing, seen, most = count // samples, cells.offsets, Var(Constant(0, I32), "most")
    fill(seen, 0, cells.count, 0)
    with b.loop(0, samples, name="sample") as sample:
        cell = cells.cell_of(words[sample * spacing])
        seen[cell] = found = seen[cell] + 1
        most.set(b.maximum(most, found))
    return most.to(INDEX) <= b.minimum(samples // 4, _EVEN_SAMPLES)


def _divide(cells: _Cells, words: Buffer) -> Value:
    """Give each sampled cell a power of two of buckets, and return how many that makes."""
    seen = cells.offsets
    first_cell = (words[0] >> cells.shift) & ~(cells.count - 1).to(I64)
    buckets = Var(Constant(0, I64), "buckets")
    with b.loop(0, cells.count, name="cell") as cell:
        # Three quarters of the share, rounded up to a power of two, is the nearest one to it.
        share = seen[cell] * 3 // (4 * _SAMPLES_PER_BUCKET)
        more_bits = b.minimum(bit_length(share).to(I64), cells.shift)
        cells.shifts[cell] = (cells.shift - more_bits).to(I8)
        cells.offsets[cell] = (buckets - ((first_cell + cell.to(I64)) << more_bits)).to(I32)
        buckets += Constant(1, I64) << more_bits
    return buckets.to(INDEX)
