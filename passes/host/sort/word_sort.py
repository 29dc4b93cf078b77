"""
Sorting distinct words of 63 bits: split them into buckets, and give each to the sorting network.

A *segment* is a stretch of the result that holds the right words, but not yet in order. Segments
wait on a stack, and are taken from left to right. Each is copied aside and comes back either split
into smaller segments, or through the network. The network sorts 32-bit *tags*: the leading bits in
which the words differ, above the word's position. Words that those bits could not tell apart make
a new segment.
"""

from dataclasses import dataclass

from tilehist.passes import builder as b
from tilehist.passes.builder import I1, I32, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import (
    bit_length,
    covering,
    in_groups,
    insert_sorted,
    lane_bits,
    local_row,
    low_bits,
)
from tilehist.passes.host.simd.network import QUAD, padded_count, sort_whole, transposed_quads
from tilehist.passes.host.sort import buckets

WORD_BITS = 63
"""With the top bit clear, the sign of a difference tells which of two words is less."""

_FEW = 16
"""Up to this many words are inserted one by one. More fill a vector of tags on any CPU."""
JOINED = 512
"""Neighbouring buckets go through the network together, up to this many words."""
_MOST_TAGS = 4096
"""
The network takes longer for each word as it grows, and beyond this a split is quicker. Words that
differ in all their bits are split sooner: they mostly hold f64 keys, whose exponents crowd a tag.
"""
_STEP = 8
"""The words that a vector loop takes at a time."""


@dataclass(frozen=True, eq=False)
class _Stack:
    """
    The waiting segments. They are kept at the end of the spare words, and always fit there: a
    segment takes two places, and has at least two words that the current segment does not.
    """

    spare: Buffer
    top: Var

    def push(self, start: Value, stop: Value) -> None:
        with b.when(stop - start > 1):
            self.top.set(self.top - 2)
            self.spare[self.top], self.spare[self.top + 1] = start.to(I64), (stop - start).to(I64)

    def pop(self) -> tuple[Value, Value]:
        """The start and the size of the leftmost segment."""
        start, size = self.spare[self.top], self.spare[self.top + 1]
        self.top.set(self.top + 2)
        return start.to(INDEX), size.to(INDEX)


@b.outlined
def sort_words(
    isa: Isa, words: Buffer, out: Buffer, count: Value, bits: Value, keep: Value, splits: bool
) -> None:
    """
    Sort words of no more than `bits` bits into `out`, where only their bits in `keep` remain.

    The words' own buffer is used as spare room. Without `splits`, there are at most `JOINED`.
    """
    waiting = _Stack(words, Var(count, "top"))
    start, size, bits = Var(0, "start"), Var(count, "size"), Var(bits, "bits")
    finished = Var(0, "finished")

    def by_network() -> None:
        _through_network(isa, out, start.get(), size.get(), bits.get(), waiting)

    def by_splitting() -> None:
        ends = local_row(buckets.MOST_BUCKETS, I64, "ends")
        found = buckets.split(words, out + start.get(), size.get(), bits.get(), ends)
        _push_buckets(ends, found, start.get(), size.get(), waiting)

    with b.repeat_while(lambda: size > 0):
        with b.when(size <= _FEW):
            _insert(words, out + start.get(), size.get())
        with b.otherwise():
            fits = size <= b.where(bits < WORD_BITS, _MOST_TAGS, JOINED)
            b.either(fits | (not splits), by_network, by_splitting)
        size.set(0)
        with b.repeat_while(lambda: (size == 0) & (waiting.top < count)):
            next_start, next_size = waiting.pop()
            differing_bits, in_order = _copy_aside(out + next_start, words, next_size)
            start.set(next_start)
            size.set(b.where(in_order, 0, next_size))
            bits.set(differing_bits)
        # What lies to the left is final, and is still in the cache.
        final = b.where(size > 0, start, count)
        keep_bits(out + finished.get(), final - finished, keep)
        finished.set(final)


@b.outlined
def keep_bits(words: Buffer, count: Value, keep: Value) -> None:
    whole = b.round_down(count, _STEP)
    with b.loop(0, whole, _STEP) as position:
        words.store(position, words.load(position, _STEP) & keep)
    with b.loop(whole, count) as position:
        words[position] &= keep


def _insert(words: Buffer, out: Buffer, count: Value) -> None:
    with b.loop(0, count) as position:
        insert_sorted(out, position, words[position])


def _copy_aside(words: Buffer, spare: Buffer, count: Value) -> tuple[Value, Value]:
    """Returns how many low bits it takes to tell the words apart, and whether they are in order."""
    bits, in_order = Var(WORD_BITS, "bits"), Var(Constant(0, I1), "in_order")
    spare[0] = first = words[0]
    with b.when(count <= _FEW), b.loop(1, count) as position:
        spare[position] = words[position]
    with b.otherwise():
        differences, steps = (
            Var(b.zeros(_STEP, I64), "differences"),
            Var(b.zeros(_STEP, I64), "steps"),
        )
        with covering(count - 1, _STEP) as position:
            some = words.load(position + 1, _STEP)
            spare.store(position + 1, some)
            differences |= some ^ first
            steps |= some - words.load(position, _STEP)
        bits.set(bit_length(b.reduce("or", differences)))
        in_order.set((b.reduce("or", steps) >> WORD_BITS) == 0)
    return bits.get(), in_order.get()


def _push_buckets(ends: Buffer, count: Value, start: Value, size: Value, waiting: _Stack) -> None:
    """From the right, as segments. Small buckets are joined."""
    stop = Var(size, "stop")
    with b.loop(1, count + 1, name="from_right") as from_right:
        bucket = count - from_right
        end = ends[bucket].to(INDEX)
        begin = b.where(bucket > 0, ends[b.maximum(bucket, 1) - 1].to(INDEX), 0)
        with b.when(stop - begin > JOINED):
            waiting.push(start + end, start + stop)
            stop.set(end)
    waiting.push(start, start + stop)


def _through_network(
    isa: Isa, result: Buffer, start: Value, count: Value, bits: Value, waiting: _Stack
) -> None:
    words, out, width = waiting.spare, result + start, isa.register_bytes // 4
    columns, tags = local_row(_MOST_TAGS, I32, "columns"), b.local(_MOST_TAGS, I32, "tags")
    vectors = padded_count((count + (width - 1)) // width)
    position_mask = (vectors * width - 1).to(I32)

    with b.loop(b.round_down(count, width), vectors * width, width, name="padding") as position:
        columns.store(position, b.splat(Constant(-1, I32), width))
    with covering(count, width) as position:
        leading = ((words.load(position, width) << (64 - bits).to(I64)) >> 32).to(I32)
        columns.store(
            position, (leading & ~position_mask) | (b.step(width, I32) + position.to(I32))
        )
    sort_whole(isa, columns, vectors)
    with b.loop(0, vectors, QUAD, name="vector") as vector:
        square = transposed_quads([columns.load((vector + n) * width, width) for n in range(QUAD)])
        for number, quads in enumerate(square):
            for lane, quad in zip(range(number, width, QUAD), b.split(quads, QUAD), strict=True):
                tags.store(vectors * lane + vector, quad)

    def fetch(ranks: list[Value]) -> None:
        fetched = [words[(tags[rank] & position_mask).to(INDEX)] for rank in ranks]
        for rank, word in zip(ranks, fetched, strict=True):
            out[rank] = word

    in_groups(count, fetch)
    closest = Var(b.splat(Constant(-1, I32), width), "closest")
    with covering(count - 1, width) as rank:
        closest.set(b.minimum(closest, tags.load(rank, width) ^ tags.load(rank + 1, width)))
    with b.when(b.reduce("minui", closest) <= position_mask):
        _push_undecided(tags, position_mask, out, start, count, waiting)


def _push_undecided(
    tags: Buffer, position_mask: Value, out: Buffer, start: Value, count: Value, waiting: _Stack
) -> None:
    """From the right, each stretch of words that is out of order because their tags agree."""
    rank = Var(count - 1, "rank")

    def agrees(place: Value, tag: Value) -> Value:
        return (tags[b.minimum(place, count - 1)] ^ tag) <= position_mask

    with b.repeat_while(lambda: rank > 0):
        # Skip ahead by vectors, which never go below the first word.
        first = b.maximum(rank, _STEP) - _STEP
        steps = out.load(first + 1, _STEP) - out.load(first, _STEP)
        falls = lane_bits((steps >> WORD_BITS) != 0) & low_bits(rank - first)
        rank.set(first)
        with b.when(falls != 0):
            high = Var(first + bit_length(falls), "high")
            tag = tags[high]
            rank.set(high)
            with b.repeat_while(lambda: (rank > 0) & agrees(rank - 1, tag)):
                rank -= 1
            with b.repeat_while(lambda: (high < count) & agrees(high, tag)):
                high += 1
            waiting.push(start + rank, start + high)
