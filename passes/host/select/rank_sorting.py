"""
Finding the keys of many ranks by a quicksort that leaves out every *segment* that holds none.

    keys    5 1 8 3 9 2 7 4    ranks 1 and 2
    split   1 3 2 4 | 5 8 9 7    The right segment holds no rank, and is dropped.
    sort    1 2 3 4              A segment with few keys for each rank goes to the network.

Segments are taken from right to left, so the network's padding overwrites nothing that is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd import network
from tilehist.passes.host.simd.blocks import BLOCK, CACHE_LINE, Run
from tilehist.passes.host.simd.isa import lanes_for
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.partition import partition, partition_singly
from tilehist.passes.host.simd.scans import store_keys
from tilehist.passes.kernels.keys import shares_its_key
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_SORTED_VECTORS, _SORTED_PER_RANK = 16, 16
"""Measured: a segment of this many vectors, or this many keys for each rank, is not split."""
_MOST_SORTED = 4096
"""The network takes longer for each key as it grows."""
_LONGEST = 1 << 24
"""A run is copied, so this bounds the scratch."""
_LONGEST_NARROW = 1 << 14
"""Counting finds any rank of 8 or 16 bits in one pass, which wins from here on."""
_MOST_SAMPLED_SPLITS = 48
"""Deeper down, pivots halve the range of keys. That bounds the time on any input, and the stack."""


@dataclass(frozen=True, eq=False)
class Wanted:
    """`count` ranks, and room for their keys."""

    count: Value
    ranks: Buffer
    """Each rank among the elements still in question. In the end, among those with its key."""
    keys: Buffer


@dataclass(frozen=True, eq=False)
class _Segment:
    """The keys from `start` to `stop`, which hold the listed ranks from `first` to `last`."""

    start: Value
    stop: Value
    first: Value
    last: Value
    low: Value
    high: Value
    """No key is below `low` or above `high`."""
    depth: Value


class _Stack:
    """The segments that wait. Each split adds at most one."""

    def __init__(self, whole: _Segment) -> None:
        self._types = [value.type for value in vars(whole).values()]
        most = _MOST_SAMPLED_SPLITS + whole.low.bits + 2
        self._words, self.size = b.local(most * len(self._types), I64, "waiting"), Var(0, "size")
        self.push(whole)

    def push(self, part: _Segment) -> None:
        """Keep the segment, if it holds a rank."""
        for offset, value in enumerate(vars(part).values()):
            self._words[self.size * len(self._types) + offset] = value.to(I64)
        self.size += (part.first < part.last).to(INDEX)

    def pop(self) -> _Segment:
        self.size -= 1
        words = self._words + self.size * len(self._types)
        return _Segment(*(words[offset].to(kind) for offset, kind in enumerate(self._types)))


def longest_for(element_bytes: int) -> int:
    return _LONGEST if element_bytes >= 4 else _LONGEST_NARROW


def sorting_scratch(element_bytes: int, length: Size, count: Size) -> list[Scratch]:
    """Keys, in lanes of 32 bits or more and with room for padding; and a list of the ranks."""
    keys = formula("min", length, longest_for(element_bytes))
    padded = formula("add", keys, formula("min", length, _MOST_SORTED))
    return [
        Scratch(max(element_bytes, 4), (padded,), extra=network.GROUP * BLOCK),
        Scratch(8, (count,)),
    ]


@b.outlined
def find_by_sorting(
    run: Run,
    order: Order,
    wanted: Wanted,
    scratch: tuple[Buffer, ...],
    has_indices: bool,
    splits: bool,
) -> None:
    """Without `splits`, the run must be short enough for the network alone."""
    room, listed = scratch
    numbers = room + room.elements_before_boundary(CACHE_LINE)
    bias, width = network.bias_for(numbers), lanes_for(run.isa, numbers)
    store_keys(run, order, numbers, network.padding_for(numbers), bias)
    with b.loop(0, wanted.count, name="number") as number:
        listed[number] = number.to(I64)

    def settle(part: _Segment, key_at: Callable[[Value], Value]) -> None:
        with b.loop(part.first, part.last, name="place") as place:
            number = listed[place].to(INDEX)
            rank = b.minimum(wanted.ranks[number].to(INDEX), run.length) - part.start
            wanted.keys[number] = key = key_at(b.maximum(rank, 1) - 1)
            with b.when(must_be_located(key, order, has_indices)):
                wanted.ranks[number] = (rank - first_at_least(key_at, rank, key)).to(I64)

    def sort(part: _Segment) -> None:
        start, size = Var(part.start, "start"), part.stop - part.start
        with b.when(size >= width):  # Move the first few keys to the end, to start on a boundary.
            numbers.store(part.stop, numbers.load(part.start, width))
            start.set(b.ceil_div(part.start, width) * width)
        own, vectors = numbers + start.get(), network.padded_count(b.ceil_div(size, width))
        with b.loop(size, vectors * width, width) as position:
            own.store(position, b.splat(network.padding_for(numbers), width))
        network.sort_whole(run.isa, own, vectors)

        def key_at(place: Value) -> Value:
            found = own[(place & (vectors - 1)) * width + (place >> bit_length(vectors - 1))]
            return (found ^ bias).to(wanted.keys.element)

        settle(part, key_at)

    zero, greatest = b.index(0), Constant(order.element.all_ones, numbers.element)
    whole = _Segment(
        zero, run.length, zero, wanted.count, Constant(0, numbers.element), greatest, zero
    )
    if not splits:
        sort(whole)
        return
    waiting = _Stack(whole)
    with b.repeat_while(lambda: waiting.size > 0):
        part = waiting.pop()
        for_ranks = b.minimum((part.last - part.first) * _SORTED_PER_RANK, _MOST_SORTED)
        with b.when(part.low == part.high):
            settle(part, lambda _: part.low.to(wanted.keys.element))
        with b.otherwise():
            with b.when(part.stop - part.start <= b.maximum(for_ranks, _SORTED_VECTORS * width)):
                sort(part)
            with b.otherwise():
                pivot = _pivot(numbers, part)
                middle = part.start + partition(
                    run.isa, numbers + part.start, part.stop - part.start, pivot ^ bias
                )
                split = part.first + partition_singly(
                    listed + part.first,
                    part.last - part.first,
                    lambda number: wanted.ranks[number.to(INDEX)] <= middle.to(I64),
                )
                depth = part.depth + 1
                waiting.push(replace(part, stop=middle, last=split, high=pivot - 1, depth=depth))
                waiting.push(replace(part, start=middle, first=split, low=pivot, depth=depth))


def _pivot(numbers: Buffer, part: _Segment) -> Value:
    """A key above `part.low`: usually Tukey's median of three medians of three."""

    def median(x: Value, y: Value, z: Value) -> Value:
        return b.maximum(b.minimum(x, y), b.minimum(b.maximum(x, y), z))

    spacing = (part.stop - part.start) // 9
    sample = [numbers[part.start + spacing * n] ^ network.bias_for(numbers) for n in range(9)]
    guess = median(*(median(*sample[n::3]) for n in range(3)))
    halfway = part.high - ((part.high - part.low) >> 1)
    return b.where(part.depth < _MOST_SAMPLED_SPLITS, b.maximum(guess, part.low + 1), halfway)


def must_be_located(key: Value, order: Order, has_indices: bool) -> Value:
    """The zeros share a key, as do the NaNs, so those have to be fetched to keep their bits."""
    return shares_its_key(order.unreversed(key), order.element) | has_indices


def first_at_least(item: Callable[[Value], Value], count: Value, wanted: Value) -> Value:
    """Where `count` ascending items first reach `wanted`; the last place if they never do."""
    first, last = Var(0, "first"), Var(count - 1, "last")
    with b.repeat_while(lambda: first < last):
        middle = (first + last) >> 1
        short = item(middle) < wanted
        b.assign((first, last), (b.where(short, middle + 1, first), b.where(short, last, middle)))
    return first.get()
