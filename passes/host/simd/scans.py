"""The passes over a run that selection and sorting are made of. Each reads it once at most."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I16, I64, INDEX, Buffer, Operand, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run
from tilehist.passes.host.simd.isa import Isa, compress, count_lanes, lanes_for
from tilehist.passes.host.simd.loops import in_groups
from tilehist.passes.host.simd.order import KeyRange, Order

_CHUNK = 4096
"""Elements are fetched after each chunk is searched, while it is still in the nearest cache."""
_USUAL_HITS = 16


@dataclass(frozen=True, eq=False)
class Hits:
    """Room for the elements that a scan finds, and perhaps for their indices."""

    values: Buffer
    indices: Buffer | None
    capacity: Value

    def after(self, used: Value) -> Self:
        indices = None if self.indices is None else self.indices + used
        return replace(
            self, values=self.values + used, indices=indices, capacity=self.capacity - used
        )


@b.outlined
def gather_range(run: Run, keys: KeyRange, hits: Hits) -> tuple[Value, Value]:
    """
    Copy out the elements in a range of keys. `hits` may be the run itself.

    Returns how many there are and how many lie below the range. If they do not fit, it fills
    `hits` and stops early, with a first number above the capacity.
    """
    below = Var(0, "below")

    def wanted(block: Block) -> Value:
        too_low = keys.order.below(block.vectors, keys.low)
        below.set(below + count_lanes(block.restrict(too_low)))
        return keys.order.up_to(block.vectors, keys.high) & ~too_low

    return _gather(run, wanted, hits, 0), below.get()


@b.outlined
def gather_up_to(run: Run, order: Order, last: Value, hits: Hits, first_index: Value) -> Value:
    """Like `gather_range`, for all keys up to and including `last`."""
    return _gather(run, lambda block: order.up_to(block.vectors, last), hits, first_index)


def _gather(
    run: Run, wanted: Callable[[Block], Value], hits: Hits, first_index: Value | int
) -> Value:
    offsets = b.local(_CHUNK + BLOCK, I16, "offsets")
    start, found = Var(0, "start"), Var(0, "found")
    with b.repeat_while(lambda: (start < run.length) & (found <= hits.capacity)):
        chunk, listed = run.part(start, b.minimum(run.length - start, _CHUNK)), Var(0, "listed")

        def search(block: Block) -> None:
            _list_lanes(run.isa, block.restrict(wanted(block)), block.position, offsets, listed)

        chunk.each_block(search)
        out, base = hits.after(found), start + first_index

        def copy(numbers: list[Value]) -> None:
            places = [offsets[number].to(INDEX) for number in numbers]
            values = [chunk.elements[place] for place in places]
            for number, place, value in zip(numbers, places, values, strict=True):
                out.values[number] = value
                if out.indices is not None:
                    out.indices[number] = (base + place).to(I64)

        in_groups(b.minimum(listed, out.capacity), copy)
        found += listed
        start += _CHUNK
    return found.get()


def _list_lanes(isa: Isa, mask: Value, base: Value, offsets: Buffer, listed: Var) -> None:
    """Append `base + lane` for each set bit. Only an unusually full mask takes a branch."""
    out, count = offsets + listed, count_lanes(mask)
    listed += count
    if isa is Isa.AVX512_GFNI:
        lanes = compress(b.step(BLOCK, I8), b.from_bits(mask))
        out.store(0, b.take(lanes, range(_USUAL_HITS)).to(I16) + base.to(I16))
        with b.when(count > _USUAL_HITS):
            out.store(0, lanes.to(I16) + base.to(I16))
        return
    bits = Var(mask, "bits")

    def list_four(first: Value | int) -> None:
        for number in range(4):
            out[first + number] = (b.trailing_zeros(bits).to(INDEX) + base).to(I16)
            bits.set(bits & (bits - 1))

    list_four(0)
    with b.loop(4, count, 4) as first:
        list_four(first)


@b.outlined
def tally(run: Run, order: Order, key: Value) -> tuple[Value, Value]:
    """How many keys are below `key`, and how many equal it."""
    below, through = Var(0, "below"), Var(0, "through")

    def count(block: Block) -> None:
        below.set(below + count_lanes(block.restrict(order.below(block.vectors, key))))
        through.set(through + count_lanes(block.restrict(order.up_to(block.vectors, key))))

    run.each_block(count)
    return below.get(), through - below


@b.outlined
def locate(run: Run, order: Order, key: Value, nth: Value) -> Value:
    """Where the nth element with this key is, counting from 1; the length if there is none."""
    start, missing, place = Var(0, "start"), Var(nth, "missing"), Var(run.length, "place")
    with b.repeat_while(lambda: (start < run.length) & (missing > 0)):

        def search(block: Block) -> None:
            bits = Var(b.to_bits(block.restrict(order.keys(block.vectors) == key)), "bits")
            count = b.popcount(bits).to(INDEX)
            with b.when((missing > 0) & (missing <= count)):
                with b.loop(1, missing):
                    bits.set(bits & (bits - 1))
                place.set(start + block.position + b.trailing_zeros(bits).to(INDEX))
            missing.set(missing - count)

        run.part(start, b.minimum(run.length - start, _CHUNK // 4)).each_block(search)
        start += _CHUNK // 4
    return place.get()


@b.outlined
def extremes(run: Run, keys: KeyRange) -> tuple[Value, Value]:
    """The least and the greatest key within a range that holds at least one."""
    width = run.isa.register_bytes // run.elements.element_bytes
    least, greatest = (
        Var(b.splat(keys.high, width), "least"),
        Var(b.splat(keys.low, width), "greatest"),
    )

    def widen(block: Block) -> None:
        block_keys = keys.order.keys(block.vectors)
        inside = block.restrict(keys.holds(block_keys))
        for part, active in zip(b.split(block_keys, width), b.split(inside, width), strict=True):
            least.set(b.where(active, b.minimum(least, part), least))
            greatest.set(b.where(active, b.maximum(greatest, part), greatest))

    run.each_block(widen)
    return b.reduce("minui", least), b.reduce("maxui", greatest)


@b.outlined
def key_after(run: Run, order: Order, key: Value) -> Value:
    """The least key above `key`. If there is none, the result is not above it."""
    width = lanes_for(run.isa, run.elements)
    least = Var(~b.zeros(width, key.type), "least")

    def narrow(block: Block) -> None:
        distances = order.keys(block.vectors) - (key + 1)  # Those of lesser keys wrap.
        least.set(reduce(b.minimum, b.split(block.padded(distances, -1), width), least))

    run.each_block(narrow)
    return b.reduce("minui", least) + (key + 1)


def store_keys(run: Run, order: Order, keys: Buffer, padding: Operand, flip: Operand = 0) -> None:
    """Write out the run's keys XOR `flip`, and fill up their last block with `padding`."""

    def store(block: Block) -> None:
        own = order.keys(block.vectors).to(keys.element) ^ flip
        keys.store(block.position, block.padded(own, padding))

    run.each_block(store)
