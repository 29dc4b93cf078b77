"""Finding the keys of many ranks in a short run, by sorting all its keys."""

from collections.abc import Callable
from dataclasses import dataclass

from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, Run
from tilehist.passes.host.simd.isa import lanes_for
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.simd.network import GROUP, padded_count, sort_whole
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import store_keys
from tilehist.passes.kernels.keys import shares_its_key
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_SORTED, _SORTED_PER_RANK = 4096, 512
"""Measured: up to this many elements, and some more for each rank, sorting beats counting."""


@dataclass(frozen=True, eq=False)
class Wanted:
    """`count` ranks, and room for their keys."""

    count: Value
    ranks: Buffer
    """Each rank among the elements still in question. In the end, among those with its key."""
    keys: Buffer


def most_sorted(count: Value) -> Value:
    return count * _SORTED_PER_RANK + _SORTED


def sorting_scratch(element_bytes: int, length: Size, count: Size) -> Scratch:
    """The network pads to a power of two, and needs lanes of 32 bits or more."""
    most = formula("add", formula("mul", count, _SORTED_PER_RANK), _SORTED)
    return Scratch(max(element_bytes, 4), (formula("min", most, length), 2), extra=GROUP * BLOCK)


@b.outlined
def find_by_sorting(
    run: Run, order: Order, wanted: Wanted, numbers: Buffer, has_indices: bool
) -> None:
    width, padding = lanes_for(run.isa, numbers), Constant(-1, numbers.element)
    vectors = padded_count(b.ceil_div(run.length, width))

    def key_at(place: Value) -> Value:
        lane = place >> bit_length(vectors - 1)
        return numbers[(place & (vectors - 1)) * width + lane].to(wanted.keys.element)

    store_keys(run, order, numbers, padding)
    with b.loop(b.ceil_div(run.length, BLOCK) * BLOCK, vectors * width, width) as position:
        numbers.store(position, b.splat(padding, width))
    sort_whole(run.isa, numbers, vectors)
    with b.loop(0, wanted.count, name="number") as number:
        rank = b.minimum(wanted.ranks[number].to(INDEX), run.length)
        wanted.keys[number] = key = key_at(b.maximum(rank, 1) - 1)
        with b.when(must_be_located(key, order, has_indices)):
            wanted.ranks[number] = (rank - first_at_least(key_at, rank, key)).to(I64)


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
