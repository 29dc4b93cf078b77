"""
How the host's kernels read memory.

A *run* is consecutive elements, such as a row or a part of one. It is read in *blocks* of 64
elements. A block gives 64 digits, and a mask of those to count.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, Buffer, Operand, Value
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.order import KeyRange
from tilehist.passes.kernels.keys import Digits, order_key
from tilehist.runtime.elements import unsigned

BLOCK = 64
"""The digits of so many elements fill an AVX-512 register, and their mask a 64-bit word."""
CACHE_LINE = 64
_PREFETCH_BYTES = 8192
"""Two pages ahead, since the CPU's own prefetcher stops at the end of one."""

PLAIN_BYTES = Digits(unsigned(8), 0)


@dataclass(frozen=True, eq=False)
class Block:
    """64 consecutive elements, in vectors of 64 bytes."""

    isa: Isa
    position: Value
    vectors: Sequence[Value]
    active: Value | None = None
    """In a row's last block, the lanes that exist."""

    def restrict(self, mask: Value) -> Value:
        """A mask, or its bits, without the lanes that do not exist."""
        if self.active is None:
            return mask
        return mask & (self.active if mask.is_vector else b.to_bits(self.active))

    def padded(self, values: Value, padding: Operand) -> Value:
        """64 values, with `padding` in the lanes that do not exist."""
        return values if self.active is None else b.where(self.active, values, padding)


@dataclass(frozen=True, eq=False)
class Run:
    """Consecutive elements in memory, and the CPU that reads them."""

    isa: Isa
    elements: Buffer
    length: Value
    upcoming: Buffer | None = None
    """For a run that is in cache already: what will be read after it, to be fetched meanwhile."""

    def part(self, start: Operand, length: Operand) -> Run:
        upcoming = None if self.upcoming is None else self.upcoming + start
        return Run(self.isa, self.elements + start, b.index(length), upcoming)

    def prefetch(self, position: Value, count: int) -> None:
        """Fetch `count` elements from far enough ahead to hide the wait for memory."""
        ahead = (self.elements if self.upcoming is None else self.upcoming) + position
        for offset in range(0, count * ahead.element_bytes, CACHE_LINE):
            ahead.prefetch((offset + _PREFETCH_BYTES) // ahead.element_bytes)

    def block_at(self, position: Value, *, prefetch: bool = True) -> Block:
        size = self.elements.element_bytes
        here, per_line = self.elements + position, CACHE_LINE // size
        if prefetch:
            self.prefetch(position, BLOCK)
        vectors = [here.load(line * per_line, per_line) for line in range(size)]
        return Block(self.isa, position, vectors)

    def each_block(self, visit: Callable[[Block], None]) -> None:
        whole = b.round_down(self.length, BLOCK)
        with b.loop(0, whole, BLOCK, name="block") as position:
            visit(self.block_at(position))
        with b.when(whole < self.length):
            self.prefetch(whole, BLOCK)
            visit(self.last_block(whole))

    def last_block(self, start: Operand) -> Block:
        """The 64 elements or fewer that end the run. Nothing beyond them is read."""
        position = b.index(start)
        here, count = self.elements + position, self.length - position
        active, per_line = b.first_lanes(count, BLOCK), CACHE_LINE // here.element_bytes
        if self.isa.is_avx512:
            masks = enumerate(b.split(active, per_line))
            vectors = [here.load_masked(line * per_line, mask) for line, mask in masks]
            return Block(self.isa, position, vectors, active)
        padded = b.local(BLOCK, here.element, "last_block")
        padded.store(0, b.zeros(BLOCK, here.element))
        with b.loop(0, count) as lane:
            padded[lane] = here[lane]
        copy = replace(self, elements=padded).block_at(b.index(0), prefetch=False)
        return Block(self.isa, position, copy.vectors, active)


def byte_planes(vectors: Sequence[Value]) -> list[Value]:
    """Byte 0 of all 64 elements, then byte 1, and so on. Planes that go unused cost nothing."""
    if len(vectors) == 1:
        return list(vectors)
    halves = [b.bitcast(vector, integer(vector.bits // 2)) for vector in vectors]
    pairs, count = list(zip(halves[::2], halves[1::2], strict=True)), 2 * b.lanes(halves[0])
    low, high = ([b.shuffle(*pair, range(odd, count, 2)) for pair in pairs] for odd in (0, 1))
    return byte_planes(low) + byte_planes(high)


def _mixed_byte_planes(vectors: Sequence[Value]) -> list[Value]:
    """Like `byte_planes`, but all in one other order, which takes shifts in place of shuffles."""
    if len(vectors) == 1:
        return list(vectors)
    half = vectors[0].bits // 2
    pairs, low_half = list(zip(vectors[::2], vectors[1::2], strict=True)), (1 << half) - 1
    low = [b.bitcast((x & low_half) | (y << half), integer(half)) for x, y in pairs]
    high = [b.bitcast((x >> half) | (y & ~low_half), integer(half)) for x, y in pairs]
    return _mixed_byte_planes(low) + _mixed_byte_planes(high)


def digits_in(block: Block, digits: Digits | KeyRange) -> tuple[Value, Value | None]:
    """The block's 64 digits, in any order, and a mask of those to count, or None for all."""
    if isinstance(digits, KeyRange):
        keys = [digits.order.key(vector) for vector in block.vectors]
        bins = byte_planes([(key - digits.low) >> digits.shift for key in keys])[0]
        return bins, block.restrict(digits.holds(b.concatenate(keys)))
    # AVX-512 has the shuffles to keep the order, and a mask of the lanes that exist needs it.
    in_order = block.isa.is_avx512 or block.active is not None
    keys = [order_key(vector, digits.element) for vector in block.vectors]
    planes = byte_planes(keys) if in_order else _mixed_byte_planes(keys)
    byte, mask = digits.shift // 8, block.active
    if digits.prefix is not None:
        for above in range(byte + 1, len(planes)):
            equal = planes[above] == (digits.prefix >> (8 * above)).to(I8)
            mask = equal if mask is None else mask & equal
    return planes[byte], mask
