"""Stable counting sorts: of bytes, straight from the row, and of words by one or two digits."""

from collections.abc import Callable

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import in_groups, local_row, low_bits
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels.registers import fill

LookAt = Callable[[Value], tuple[Value, Value]]
"""Gives the bucket of the item at a position, and what to put there."""

WIDEST_DIGIT = 10
"""With more places to write to at once, two passes are slower than a split and the network."""
_FEWEST_FOR_TWO_DIGITS = 1025
"""Up to here, the network alone is quicker than two passes."""
_PREFETCH_WORDS = 8
"""A cache line ahead. There are too many write streams for the CPU to follow by itself."""


def find_starts(count: Value, look_at: LookAt, starts: Buffer, buckets: Operand) -> None:
    """Count the items of each bucket, to tell where it starts."""

    def tally(positions: list[Value]) -> None:
        for bucket, _ in [look_at(position) for position in positions]:
            starts[bucket] += 1

    fill(starts, 0, buckets, 0)
    in_groups(count, tally)
    total = Var(Constant(0, I64), "total")
    with b.loop(0, buckets, name="bucket") as bucket:
        size = starts[bucket]
        starts[bucket] = total
        total += size


def distribute(
    count: Value, look_at: LookAt, out: Buffer, starts: Buffer, *, may_overflow: bool = False
) -> None:
    """Put each item in its bucket. Each start moves on, and ends up as the bucket's end."""

    def take_place(bucket: Value) -> Value:
        place = starts[bucket]
        starts[bucket] = place + 1
        return b.minimum(place.to(INDEX), count - 1) if may_overflow else place.to(INDEX)

    def move(positions: list[Value]) -> None:
        items = [look_at(position) for position in positions]
        for place, item in [(take_place(bucket), item) for bucket, item in items]:
            out[place] = item
            out.prefetch(place + _PREFETCH_WORDS)

    in_groups(count, move)


def sort_bytes(run: Run, order: Order, index_at: Callable[[Value], Value], out: Buffer) -> None:
    """Write the indices of a run of bytes in sorted order."""

    def look_at(position: Value) -> tuple[Value, Value]:
        return order.key(run.elements[position]).to(INDEX), index_at(position)

    starts, ends = b.local(BINS + 1, I64, "starts"), b.local(BINS, I64, "ends")
    find_starts(run.length, look_at, starts, BINS + 1)
    with b.loop(0, BINS, 8, name="bucket") as bucket:
        ends.store(bucket, starts.load(bucket + 1, 8))
    distribute(run.length, look_at, out, starts, may_overflow=True)

    # If the row was overwritten between the two passes, some places got no index.
    differences = Var(b.zeros(8, I64), "differences")
    with b.loop(0, BINS, 8, name="bucket") as bucket:
        differences |= starts.load(bucket, 8) ^ ends.load(bucket, 8)
    with b.when(b.reduce("or", differences) != 0):
        fill(out, 0, run.length, 0)


def takes(choice: KernelChoice, key_bits: Value, count: Value) -> Value:
    """Whether to call `sort_digits`."""
    one_pays = (key_bits <= WIDEST_DIGIT) & ((count >> b.minimum(key_bits, WIDEST_DIGIT)) > 0)
    pays = one_pays | (count >= _FEWEST_FOR_TWO_DIGITS)
    return (key_bits <= 2 * WIDEST_DIGIT) & choice.prefers("counting", pays)


def sort_digits(
    pack: Callable[[Buffer], None],
    out: Buffer,
    spare: Buffer,
    count: Value,
    key_bits: Value,
    index_bits: Value,
) -> None:
    """Sort the words that `pack` writes by their keys, low digit first, and keep their indices."""
    ends = local_row(1 << WIDEST_DIGIT, I64, "ends")
    with b.when(key_bits <= WIDEST_DIGIT):
        pack(spare)
        by_digit(spare, out, count, index_bits, key_bits, low_bits(index_bits), ends)
    with b.otherwise():
        low = key_bits // 2
        pack(out)
        by_digit(out, spare, count, index_bits, low, Constant(-1, I64), ends)
        by_digit(spare, out, count, index_bits + low, key_bits - low, low_bits(index_bits), ends)


@b.outlined
def by_digit(
    words: Buffer, out: Buffer, count: Value, shift: Value, bits: Value, keep: Value, ends: Buffer
) -> None:
    """Copy words to `out` in the order of some of their bits, and keep only those in `keep`."""
    mask = low_bits(bits)

    def look_at(position: Value) -> tuple[Value, Value]:
        word = words[position]
        return ((word >> shift.to(I64)) & mask).to(INDEX), word & keep

    find_starts(count, look_at, ends, b.index(1) << bits)
    distribute(count, look_at, out, ends)
