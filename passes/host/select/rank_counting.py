"""
Finding the keys of many ranks in a long run, by radix select for all at once.

One pass counts a digit of up to 16 bits, which tells the bins that hold the ranks. A second copies
the elements of those bins aside. The same two steps go on among those, until so few are left that
a network sorts them. If the bins hold too many to copy, the row is counted again by its next digit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tilehist.dialects.hist.rank_lists import WIDEST_DIGIT
from tilehist.passes import builder as b
from tilehist.passes.builder import I1, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select.prefix_search import Prefixes, enter
from tilehist.passes.host.select.prefixes import copy_matches, count_next_digits
from tilehist.passes.host.select.rank_sorting import (
    Wanted,
    find_by_sorting,
    first_at_least,
    longest_for,
)
from tilehist.passes.host.simd.blocks import BLOCK, Run
from tilehist.passes.host.simd.isa import count_lanes, lanes_for, mask_lanes_for
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import extremes
from tilehist.passes.kernels.keys import has_one_pattern, order_key
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.elements import Kind
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size

_SORTED_PER_LANE = 1024
_NEAR, _MANY_TIES = 64, 3
"""Of the 4,096 pairs that are compared, about four are equal if there are 1,024 values."""
_COPIED_SHARE = 3
"""There is room to copy one element in this many."""
_COUNTERS, _COUNTERS_PER_RANK = 1 << WIDEST_DIGIT, 256
_ELEMENTS_PER_COUNTER = 4
"""More counters than this would take longer to add up than to fill."""
_NARROWEST_DIGIT = 4
_PROBED = 256
_WANTED = 1 << 63
"""Marks the running total of a bin that holds a rank."""


@dataclass(frozen=True, eq=False)
class _Search(Wanted):
    """What is known of each rank, and the room to find out more."""

    bins: Buffer
    next_prefixes: Buffer
    totals: Buffer


def scratch_for(element_bytes: int, length: Size, count: Size) -> list[Scratch]:
    """Room for copies, then the buffers of `_Search`, then those of `Prefixes`."""
    return [
        Scratch(element_bytes, (length,), _COPIED_SHARE),
        *(Scratch(item, (count,), extra=1) for item in (8, element_bytes)),
        Scratch(8, (count, _COUNTERS_PER_RANK), extra=_COUNTERS + 1),
        *Prefixes.scratch(element_bytes, count),
    ]


def most_sorted(run: Run) -> int:
    """Up to this length, `find_by_sorting` is quicker."""
    size = run.elements.element_bytes
    return min(_SORTED_PER_LANE * lanes_for(run.isa, run.elements) ** 2, longest_for(size))


def pays(run: Run, order: Order) -> Value:
    """Floats of a few values fill the wanted bins, so each digit takes a slow pass of its own."""
    pays = Var(run.length > most_sorted(run), "pays")
    if order.element.kind is Kind.FLOAT:
        with b.when(pays & (run.length <= longest_for(order.element.size))):
            ties, width = Var(0, "ties"), mask_lanes_for(run.isa, run.elements)
            middle = run.elements + run.length // 2
            with (
                b.loop(1, _NEAR + 1, name="distance") as distance,
                b.loop(0, BLOCK, width) as position,
            ):
                here, near = (middle.load(position + offset, width) for offset in (0, distance))
                ties += count_lanes(
                    (here == near) & has_one_pattern(order_key(here, order.element), order.element)
                )
            pays.set(ties < _MANY_TIES)
    return pays.get() if (run.length > most_sorted(run)).known != 0 else Constant(0, I1)


def find_by_counting(
    run: Run, order: Order, wanted: Wanted, scratch: Sequence[Buffer], has_indices: bool
) -> None:
    """`scratch` is the room for sorting, followed by what `scratch_for` lists."""
    numbers, listed, aside, bins, next_prefixes, totals, *room = scratch
    search = _Search(wanted.count, wanted.ranks, wanted.keys, bins, next_prefixes, totals)
    capacity = run.length // _COPIED_SHARE
    least, span_bits = _span(run, order)
    low, prefixes, matching = Var(span_bits, "low"), Var(1, "prefixes"), Var(run.length, "matching")
    table = Prefixes(order, least, low, prefixes, *room)
    fill(search.keys, 0, search.count, least)
    search.next_prefixes[0] = 0
    enter(table, search.next_prefixes)

    def narrow(source: Run) -> None:
        b.assign((low, prefixes, matching), _narrow(source, table, search))

    def copy_from(source: Run) -> None:
        with b.when(low > 0):
            found = copy_matches(source, table, aside, capacity)
            matching.set(b.minimum(found, capacity))  # Another thread may change the row.

    with b.repeat_while(lambda: (low > 0) & (matching > capacity)):
        narrow(run)
    copy_from(run)
    with b.repeat_while(lambda: (low > 0) & (matching > most_sorted(run))):
        copies = replace(run, elements=aside, length=matching.get())
        narrow(copies)
        copy_from(copies)
    with b.when((low > 0) & (matching > 0)):
        copies = replace(run, elements=aside, length=matching.get())
        find_by_sorting(copies, order, wanted, (numbers, listed), has_indices, True)


def _span(run: Run, order: Order) -> tuple[Value, Value]:
    """A least key, and how many bits a key less that one can have."""
    every = order.all_keys
    least, greatest = (Var(end) for end in extremes(run.part(0, _PROBED), every))
    # A pass to find the ends pays only if it saves the digits several bits.
    with b.when(((greatest - least) >> (order.element.bits - 4)) == 0):
        b.assign((least, greatest), extremes(run, every))
    with b.otherwise():
        b.assign((least, greatest), (every.low, every.high))
    return least.get(), bit_length(greatest - least)


@b.outlined
def _narrow(run: Run, table: Prefixes, search: _Search) -> tuple[Value, Value, Value]:
    """Lengthen the prefixes by a digit. Returns `low`, their count, and how many keys have them."""
    counters = b.minimum(
        search.count * _COUNTERS_PER_RANK + _COUNTERS, run.length // _ELEMENTS_PER_COUNTER
    )
    affordable = bit_length((counters // table.count) >> 1)
    bits = b.minimum(b.minimum(b.maximum(affordable, _NARROWEST_DIGIT), WIDEST_DIGIT), table.low)
    low, bins, kind = table.low - bits, table.count << bits, table.base.type

    def prefix_of(bin: Value) -> Value:
        digit = bin & ((b.index(1) << bits) - 1)
        return table.prefixes[(bin >> bits) + 1] | (digit.to(kind) << low.to(kind))

    before, through = search.totals, search.totals + 1
    count_next_digits(run, table, bits, b.index(1) << bits, through)
    before[0], total = 0, Var(Constant(0, I64), "total")
    with b.loop(0, bins, name="bin") as bin:
        total += through[bin]
        through[bin] = total
    with b.loop(0, search.count, name="number") as number:
        bin = first_at_least(through.__getitem__, bins, search.ranks[number])
        search.ranks[number] -= before[bin]
        search.bins[number], search.keys[number] = bin.to(I64), prefix_of(bin) + table.base

    count, matching = Var(0, "count"), Var(Constant(0, I64), "matching")
    with b.when(low > 0):
        with b.loop(0, search.count, name="number") as number:
            through[search.bins[number].to(INDEX)] |= _WANTED
        previous = Var(Constant(0, I64), "previous")
        with b.loop(0, bins, name="bin") as bin:
            marked = through[bin]
            with b.when(marked >= _WANTED):
                search.next_prefixes[count], through[bin] = prefix_of(bin), matching
                matching += marked - _WANTED - previous
                count += 1
            previous.set(marked & (_WANTED - 1))
        # Each wanted bin now holds the number of elements in the wanted bins before it.
        with b.loop(0, search.count, name="number") as number:
            search.ranks[number] += through[search.bins[number].to(INDEX)]
        enter(replace(table, low=low, count=count.get()), search.next_prefixes)
    return low, count.get(), matching.to(INDEX)
