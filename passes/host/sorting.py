"""
Stable sorting of indices on the host: least-significant-digit radix sort.

Each index travels in one 64-bit word with as much of its key as fits above it. Only the bits in
which the keys can differ are sorted, in digits as wide as the row's length makes worthwhile.
"""

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.builder import (
    I1,
    I64,
    INDEX,
    Buffer,
    Constant,
    Operand,
    Value,
    Var,
    ceil_div,
    first_lanes,
    index,
    leading_zeros,
    local,
    loop,
    minimum,
    otherwise,
    outlined,
    repeat_while,
    round_down,
    step,
    to_bits,
    when,
    where,
)
from tilehist.passes.host.blocks import BLOCK, Run
from tilehist.passes.host.counters import clear
from tilehist.passes.host.isa import Isa, count_lanes
from tilehist.passes.host.order import Order
from tilehist.passes.host.scans import extremes, store_keys
from tilehist.passes.scalar_ops import fill
from tilehist.passes.tiles import Operands
from tilehist.runtime.signature import Scratch

_FEW = 2 * BLOCK
"""Up to this many keys are compared directly, which is quicker than any pass over 256 bins."""
_WIDEST_DIGIT = 11
_PREFETCH_WORDS = 16
"""There are too many write streams for the CPU to follow by itself."""


def scratch_for(op: hist.ArgsortOp, shapes: Shapes) -> list[Scratch]:
    return [Scratch(8, (shapes[op.src].valid_cols,))]


def argsort(isa: Isa, op: hist.ArgsortOp, operands: Operands) -> None:
    src, order = operands[op.src], Order(op.element, reverse=op.descending is not None)
    with loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        indices = operands[op.indices].row(row)
        rises, falls = _trend(run, order)
        with when(falls & ~rises):
            _count_off(indices, run.length, run.length - 1, -1)
        with otherwise():
            _count_off(indices, run.length, 0, 1)
            with when(falls):
                sort_indices(run, order, run, indices, operands.scratch[0])
        fill(indices, run.length, src.valid_cols, -1)


def _trend(run: Run, order: Order) -> tuple[Value, Value]:
    """Whether some key is at least the one before it, and whether some key is less."""
    rises, falls, start = Var(Constant(0, I1), "rises"), Var(Constant(0, I1), "falls"), Var(0)
    with repeat_while(lambda: (start + BLOCK < run.length) & ~(rises & falls)):
        before, after = (
            order.keys(run.block_at(start + n, prefetch=not n).vectors) for n in (0, 1)
        )
        falling = to_bits(after < before)
        rises.set(rises | (falling != -1))
        falls.set(falls | (falling != 0))
        start += BLOCK
    with repeat_while(lambda: (start + 1 < run.length) & ~(rises & falls)):
        falling = order.key(run.elements[start + 1]) < order.key(run.elements[start])
        rises.set(rises | ~falling)
        falls.set(falls | falling)
        start += 1
    return rises.get(), falls.get()


def _count_off(indices: Buffer, count: Value, first: Operand, stride: int) -> None:
    whole, origin = round_down(count, 8), index(first).to(I64)
    with loop(0, whole, 8) as position:
        indices.store(position, (step(8, I64) + position.to(I64)) * stride + origin)
    with loop(whole, count) as position:
        indices[position] = position.to(I64) * stride + origin


@outlined
def sort_indices(row: Run, order: Order, chosen: Run, indices: Buffer, spare: Buffer) -> None:
    """Sort ascending `indices` into `row` by their keys. `chosen` holds their elements."""
    with when(chosen.length <= _FEW):
        _place_by_comparing(chosen, order, indices, spare)
    with otherwise():
        _radix_sort(row, order, chosen, indices, spare)


def _place_by_comparing(chosen: Run, order: Order, indices: Buffer, spare: Buffer) -> None:
    keys = local(_FEW, chosen.elements.element, "keys")
    store_keys(chosen, order, keys, padding=-1)
    with loop(0, chosen.length) as position:
        spare[position] = indices[position]
    with loop(0, chosen.length) as position:
        own, place = keys[position], Var(0, "place")
        with loop(0, chosen.length, BLOCK, name="block") as start:
            others, earlier = keys.load(start, BLOCK), first_lanes(position - start, BLOCK)
            place += count_lanes((others < own) | (others == own) & earlier)
        indices[place] = spare[position]


def _bit_length(number: Value) -> Value:
    return (64 - leading_zeros(number.to(I64))).to(INDEX)


def _radix_sort(row: Run, order: Order, chosen: Run, indices: Buffer, spare: Buffer) -> None:
    count = chosen.length
    least, greatest = extremes(chosen, order.all_keys)
    key_bits, index_bits = _bit_length(greatest - least), _bit_length(row.length - 1)
    widest = where(count < 1 << _WIDEST_DIGIT, 8, _WIDEST_DIGIT)
    counts = local(1 << _WIDEST_DIGIT, I64, "counts")
    next_free = local(1 << _WIDEST_DIGIT, I64, "next_free")

    # A key too long for the word is sorted a piece at a time, low piece first.
    piece_bits = round_down(64 - index_bits, widest)
    with loop(0, key_bits, piece_bits, name="piece") as lowest:
        bits = minimum(key_bits - lowest, piece_bits)
        passes = ceil_div(bits, widest)
        width = ceil_div(bits, passes)
        bins = ceil_div(index(1) << width, 8) * 8
        digit_mask = (Constant(1, I64) << width.to(I64)) - 1

        def pack(words: Buffer) -> None:
            with loop(0, count) as position:
                source = indices[position]
                piece = (order.key(row.elements[source.to(INDEX)]) - least).to(I64) >> lowest.to(
                    I64
                )
                counts[(piece & digit_mask).to(INDEX)] += 1
                words[position] = piece << index_bits.to(I64) | source

        # The words swap buffers at each pass, and must end up in `indices`.
        clear(row.isa, counts, bins)
        with when(passes % 2 == 1):
            pack(spare)
        with otherwise():
            pack(indices)
        with loop(0, passes, name="pass") as number:
            total = Var(Constant(0, I64), "total")
            with loop(0, bins, name="bin") as bin:
                next_free[bin] = total
                total += counts[bin]
                counts[bin] = 0
            is_last = number == passes - 1
            keep = where(is_last, (Constant(1, I64) << index_bits.to(I64)) - 1, -1)
            digit = ((index_bits + number * width).to(I64), width.to(I64), keep)
            with when((passes - number) % 2 == 1):
                _scatter(spare, indices, count, digit, next_free, counts)
            with otherwise():
                _scatter(indices, spare, count, digit, next_free, counts)


@outlined
def _scatter(
    words: Buffer,
    out: Buffer,
    count: Value,
    digit: tuple[Value, Value, Value],
    next_free: Buffer,
    next_counts: Buffer,
) -> None:
    """Move the words by one digit, keeping only some of their bits, and count the next digit."""
    shift, width, keep = digit
    mask = (Constant(1, I64) << width) - 1

    def move(word: Value) -> None:
        bin = (word >> shift & mask).to(INDEX)
        place = next_free[bin].to(INDEX)
        next_free[bin] = (place + 1).to(I64)
        out[place] = word & keep
        out.prefetch(place + _PREFETCH_WORDS)

    is_last = keep != -1
    with when(is_last), loop(0, count) as position:
        move(words[position])
    with otherwise(), loop(0, count) as position:
        word = words[position]
        move(word)
        next_counts[(word >> shift >> width & mask).to(INDEX)] += 1
