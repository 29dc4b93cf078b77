"""
Quicksort's step, in place: moving the numbers below a pivot to the front.

Each vector is reordered so that its lesser numbers come first, and is stored twice: at the left end
of the room that is free, and at the right end. Each end then moves past its own share.

    vector 7 2 9 4, pivot 5    . . 2 4 9 7 _ _ _ 2 4 9 7 . .
                                       ^ left        ^ right

Setting the first and the last few vectors aside makes that room, as in Bérenger Bramas's sort.
"""

from collections.abc import Callable

from tilehist.passes import builder as b
from tilehist.passes.builder import I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.simd.isa import Isa, compress, count_lanes, lanes_for, permute
from tilehist.passes.host.simd.loops import lane_bits
from tilehist.passes.host.simd.network import is_less

_UNROLLED = 8
"""The vectors that are read from one end at a time. Choosing the end takes as long as six."""


def partition_singly(items: Buffer, count: Value, goes_first: Callable[[Value], Value]) -> Value:
    """Lomuto's partition, without a branch. Returns how many items go first."""
    front = Var(0, "front")
    with b.loop(0, count) as position:
        item = items[position]
        items[position], items[front] = items[front], item
        front += goes_first(item).to(INDEX)
    return front.get()


def partition(isa: Isa, numbers: Buffer, count: Value, pivot: Value) -> Value:
    """Returns how many are below the pivot. They are the network's, and fill 16 vectors or more."""
    if isa is Isa.GENERIC:
        return partition_singly(numbers, count, lambda number: is_less(number, pivot))
    width = lanes_for(isa, numbers)
    step, reorder = _UNROLLED * width, _by_compressing if isa.is_avx512 else _by_table(width)
    aside = b.local(3 * step, numbers.element, "aside")
    left, right = Var(0, "left"), Var(count, "right")

    def place(vector: Value) -> None:
        ordered, lesser = reorder(vector, is_less(vector, pivot))
        numbers.store(left, ordered)
        numbers.store(right - width, ordered)
        b.assign((left, right), (left + lesser, right - width + lesser))

    aside.store(0, numbers.load(0, step))
    aside.store(step, numbers.load(count - step, step))
    start, stop = Var(step, "start"), Var(count - step, "stop")
    with b.repeat_while(lambda: stop - start >= step):
        is_left_tighter = start - left <= right - stop
        some = numbers + b.where(is_left_tighter, start, stop - step)
        start += b.where(is_left_tighter, step, 0)
        stop -= b.where(is_left_tighter, 0, step)
        for vector in [some.load(position, width) for position in range(0, step, width)]:
            place(vector)

    aside.store(2 * step, numbers.load(start, step))
    rest = right - left
    with b.loop(b.round_down(rest, width), rest) as position:
        numbers[left] = numbers[right - 1] = number = aside[position]
        lesser = is_less(number, pivot).to(INDEX)
        b.assign((left, right), (left + lesser, right - 1 + lesser))
    with b.loop(0, b.round_down(rest, width), width) as position:
        place(aside.load(position, width))
    return left.get()


def _by_compressing(vector: Value, first: Value) -> tuple[Value, Value]:
    others = b.take(compress(vector, ~first), reversed(range(b.lanes(vector))))
    return compress(vector, first) | others, count_lanes(first)


def _by_table(width: int) -> Callable[[Value, Value], tuple[Value, Value]]:
    """For each mask, a word has the new order of a register's eight parts, a nibble for each."""

    def order_for(mask: int) -> int:
        parts = sorted(range(8), key=lambda part: not (mask >> (part * width // 8)) & 1)
        return sum(part << (4 * place) for place, part in enumerate(parts))

    orders = b.local(1 << width, I32, "orders")
    orders.store(0, b.table([order_for(mask) for mask in range(1 << width)], I32))

    def reorder(vector: Value, first: Value) -> tuple[Value, Value]:
        bits = lane_bits(first)
        indices = b.splat(orders[bits.to(INDEX)], 8) >> b.table(range(0, 32, 4), I32)
        return permute(vector, indices), count_lanes(bits)

    return reorder
