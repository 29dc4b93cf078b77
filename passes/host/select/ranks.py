"""
`hist.kth_values` on the host: radix select for all ranks at once.

One pass counts a digit of up to 16 bits, which tells the bins that hold the ranks. A second copies
the elements of those bins aside. The same two steps go on among those, until so few are left that
a network sorts them. If the bins hold too many to copy, the row is counted again by its next digit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tilehist.dialects import hist
from tilehist.dialects.hist.rank_lists import WIDEST_DIGIT
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I1, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select.prefix_search import Prefixes, enter
from tilehist.passes.host.select.prefixes import copy_matches, count_next_digits
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run
from tilehist.passes.host.simd.isa import Isa, lanes_for
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.simd.network import GROUP, padded_count, sort_whole
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import extremes, locate
from tilehist.passes.kernels.keys import bits_of_key
from tilehist.passes.kernels.rank_lists import list_for
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.elements import Kind
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_SORTED, _SORTED_PER_RANK = 4096, 512
"""Up to this many elements, and some more for each rank, are faster to sort than count."""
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
class _Search:
    """What is known of each of `count` ranks, and the room to find out more."""

    count: Value
    ranks: Buffer
    """Each rank among the elements still in question. In the end, among those with its key."""
    keys: Buffer
    bins: Buffer
    next_prefixes: Buffer
    totals: Buffer
    sorted: Buffer
    copies: Buffer
    capacity: Value
    """How many copies fit."""

    @property
    def most_sorted(self) -> Value:
        return self.count * _SORTED_PER_RANK + _SORTED


def scratch_for(op: hist.KthValuesOp, shapes: Shapes) -> list[Scratch]:
    """The buffers of `_Search`, then those of `Prefixes`."""
    size, count = op.element.size, shapes[op.ranks].valid_cols
    cols, per_rank = shapes[op.src].valid_cols, formula("mul", count, _SORTED_PER_RANK)
    most_sorted = formula("add", per_rank, _SORTED)
    return [
        *(Scratch(item, (count,), extra=1) for item in (8, size, 8, size)),
        Scratch(8, (count, _COUNTERS_PER_RANK), extra=_COUNTERS + 1),
        # The network pads to a power of two, and needs lanes of 32 bits or more.
        Scratch(max(size, 4), (formula("min", most_sorted, cols), 2), extra=GROUP * BLOCK),
        Scratch(size, (cols,), _COPIED_SHARE),
        *Prefixes.scratch(size, count),
    ]


def kth_values(isa: Isa, op: hist.KthValuesOp, operands: Operands) -> None:
    src, count = operands[op.src], operands[op.ranks].valid_cols
    order, all_indices = Order(op.element, op.largest is not None), operands.is_read(op.indices)
    ranks, keys, bins, prefixes, totals, sorted, copies, *table = operands.scratch
    capacity = src.valid_cols // _COPIED_SHARE
    search = _Search(count, ranks, keys, bins, prefixes, totals, sorted, copies, capacity)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        given, values = list_for(operands, op.ranks, row), operands[op.values].row(row)
        indices = operands[op.indices].row(row) if all_indices else None
        with b.when((run.length > 0) & (count > 0)):
            with b.loop(0, count, name="number") as number:
                ranks[number] = b.maximum(b.minimum(given[number].to(I64), run.length.to(I64)), 1)
            with b.when(run.length <= search.most_sorted):
                _find_by_sorting(run, order, search, all_indices)
            with b.otherwise():
                _find_by_counting(run, order, search, tuple(table), all_indices)
            _fetch(run, order, search, values, indices)
        with b.loop(0, count, name="number") as number:
            with b.when((given[number] == 0) | (run.length == 0)):
                values[number] = 0
                if indices is not None:
                    indices[number] = -1


def _find_by_counting(
    run: Run, order: Order, search: _Search, room: tuple[Buffer, ...], all_indices: bool
) -> None:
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
            found = copy_matches(source, table, search.copies, search.capacity)
            matching.set(b.minimum(found, search.capacity))  # Another thread may change the row.

    with b.repeat_while(lambda: (low > 0) & (matching > search.capacity)):
        narrow(run)
    copy_from(run)
    with b.repeat_while(lambda: (low > 0) & (matching > search.most_sorted)):
        copies = replace(run, elements=search.copies, length=matching.get())
        narrow(copies)
        copy_from(copies)
    with b.when((low > 0) & (matching > 0)):
        copies = replace(run, elements=search.copies, length=matching.get())
        _find_by_sorting(copies, order, search, all_indices)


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
        bin = _first_at_least(through.__getitem__, bins, search.ranks[number])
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


def _first_at_least(item: Callable[[Value], Value], count: Value, wanted: Value) -> Value:
    """Where `count` ascending items first reach `wanted`; the last place if they never do."""
    first, last = Var(0, "first"), Var(count - 1, "last")
    with b.repeat_while(lambda: first < last):
        middle = (first + last) >> 1
        short = item(middle) < wanted
        b.assign((first, last), (b.where(short, middle + 1, first), b.where(short, last, middle)))
    return first.get()


@b.outlined
def _find_by_sorting(run: Run, order: Order, search: _Search, all_indices: bool) -> None:
    numbers, width = search.sorted, lanes_for(run.isa, search.sorted)
    vectors, padding = padded_count(b.ceil_div(run.length, width)), Constant(-1, numbers.element)

    def store(block: Block) -> None:
        keys = order.keys(block.vectors).to(numbers.element)
        numbers.store(
            block.position, keys if block.active is None else b.where(block.active, keys, padding)
        )

    def key_at(place: Value) -> Value:
        lane = place >> bit_length(vectors - 1)
        return numbers[(place & (vectors - 1)) * width + lane].to(search.keys.element)

    run.each_block(store)
    with b.loop(b.ceil_div(run.length, BLOCK) * BLOCK, vectors * width, width) as position:
        numbers.store(position, b.splat(padding, width))
    sort_whole(run.isa, numbers, vectors)
    with b.loop(0, search.count, name="number") as number:
        rank = b.minimum(search.ranks[number].to(INDEX), run.length)
        search.keys[number] = key = key_at(b.maximum(rank, 1) - 1)
        with b.when(_must_be_located(key, order, all_indices)):
            search.ranks[number] = (rank - _first_at_least(key_at, rank, key)).to(I64)


def _must_be_located(key: Value, order: Order, all_indices: bool) -> Value:
    """The zeros share a key, as do the NaNs, so those have to be fetched to keep their bits."""
    element = order.element
    if all_indices or element.kind is not Kind.FLOAT:
        return Constant(int(all_indices), I1)
    return (order.unreversed(key) == element.sign_bit) | (order.unreversed(key) == element.all_ones)


def _fetch(run: Run, order: Order, search: _Search, values: Buffer, indices: Buffer | None) -> None:
    """Turn the keys into elements. Ascending ranks among equal keys share one pass."""
    last_key, passed, col = Var(search.keys[0], "last_key"), Var(0, "passed"), Var(0, "col")
    with b.loop(0, search.count, name="number") as number:
        key = search.keys[number]
        values[number] = bits_of_key(order.unreversed(key), order.element)
        with b.when(_must_be_located(key, order, indices is not None)):
            nth = search.ranks[number].to(INDEX)
            with b.when((key != last_key) | (nth <= passed)):
                b.assign((passed, col), (0, 0))
            distance = locate(run.part(col, run.length - col), order, key, nth - passed)
            b.assign(
                (last_key, passed, col), (key, nth - 1, b.minimum(col + distance, run.length - 1))
            )
            values[number] = run.elements[col]
            if indices is not None:
                indices[number] = col.to(indices.element)
