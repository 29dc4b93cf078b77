"""
`hist.count_digits` and `hist.sift` on the host: one pass that looks for several prefixes.

The keys of each chunk are worked out with vectors. If they all share one prefix, as on the first
pass of a selection or in a stretch of equal values, one look-up serves the whole chunk. Otherwise
a filter on the prefixes' lowest 16 bits lists the few keys that may match, and a hash table tells
which prefix each of those has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce as fold

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.builder import (
    I16,
    I32,
    I64,
    INDEX,
    Buffer,
    Constant,
    Value,
    Var,
    ceil_div,
    index,
    local,
    loop,
    minimum,
    otherwise,
    outlined,
    reduce,
    repeat_while,
    round_down,
    split,
    to_bits,
    trailing_zeros,
    when,
    where,
    zeros,
)
from tilehist.passes.host.blocks import BLOCK, Block, Run
from tilehist.passes.host.counters import lanes_for
from tilehist.passes.host.isa import Isa, count_lanes
from tilehist.passes.host.network import bit_length
from tilehist.passes.host.order import Order
from tilehist.passes.rank_loops import digit_bits, list_for, prefix_mask
from tilehist.passes.scalar_ops import fill
from tilehist.passes.tiles import Operands
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size

_CHUNK = 512
_UNROLLED = 8
_COMPARED = 12
"""Up to this many prefixes are compared with whole vectors. For more, each key is looked up."""
_CROWDED = _CHUNK // 8
"""If more keys of a chunk than this pass the filter, many are likely to be equal."""
_HASHES = 1 << 16
_HASHES_PER_PREFIX = 256
"""So about one key in this many passes the filter in vain."""


Filter = Callable[[Value], Value]
"""From the position of a block in its chunk, to a mask of the keys that may have a prefix."""


@dataclass(frozen=True, eq=False)
class Prefixes:
    """
    `count` prefixes of keys less `base`, in a chained hash table.

    They are numbered from 1, so that 0 can end a chain.
    """

    order: Order
    base: Value
    low: Value
    """How many bits lie below a prefix."""
    count: Value
    prefixes: Buffer
    links: Buffer
    heads: Buffer

    @staticmethod
    def scratch(element_bytes: int, count: Size) -> list[Scratch]:
        """Room for the last three fields."""
        lists = [Scratch(size, (count,), extra=1) for size in (element_bytes, 4)]
        return [*lists, Scratch(4, (_HASHES,))]

    @property
    def mask(self) -> Value:
        return prefix_mask(self.order.element, self.low).to(self.base.type)

    @property
    def shift(self) -> Value:
        return minimum(self.low, self.order.element.bits - 1).to(self.base.type)

    @property
    def last_hash(self) -> Value:
        wanted = where(self.count > _COMPARED, self.count * _HASHES_PER_PREFIX, BLOCK)
        return (index(1) << bit_length(minimum(wanted, _HASHES) - 1)) - 1

    def hash(self, key: Value) -> Value:
        return (key >> self.shift).to(INDEX) & self.last_hash

    def number_of(self, key: Value) -> Value:
        """The first prefix that the key has, or 0."""
        prefix = key & self.mask
        number = Var(self.heads[self.hash(prefix)].to(INDEX), "number")
        with repeat_while(lambda: (number != 0) & (self.prefixes[number] != prefix)):
            number.set(self.links[number].to(INDEX))
        return number.get()


@outlined
def enter(table: Prefixes, given: Buffer) -> None:
    """Fill the table with the first `table.count` of the given prefixes."""
    fill(table.heads, 0, table.last_hash + 1, 0)
    table.prefixes[0] = 0
    with loop(0, table.count) as from_end:
        number = table.count - from_end
        prefix = given[number - 1].to(table.base.type) & table.mask
        head = table.heads + table.hash(prefix)
        table.prefixes[number], table.links[number] = prefix, head[0]
        head[0] = number.to(I32)


@dataclass(frozen=True, eq=False)
class _Chunk:
    run: Run
    keys: Buffer
    """The last block is filled up with the first key."""
    differing: Value
    """The bits in which some key differs from the first."""

    def fields(self, shift: Value, mask: Value) -> Buffer:
        """`key >> shift & mask` for each key, in 16 bits."""
        fields, mask = local(_CHUNK, I16, "fields"), mask.to(self.keys.element)
        with loop(0, self.run.length, BLOCK, name="block") as position:
            fields.store(position, (self.keys.load(position, BLOCK) >> shift & mask).to(I16))
        return fields


def _each_match(
    run: Run,
    table: Prefixes,
    visit_all: Callable[[_Chunk, Value], None],
    visit_one: Callable[[_Chunk, Value, Value], None],
    visit_ties: Callable[[Value, Value, Value], None] | None = None,
) -> None:
    """
    In order, `visit_all(chunk, prefix's number)` or `visit_one(chunk, number, place)`.

    With `visit_ties(key, number, count)`, a key that crowded the chunk before, as the zeros of
    sparse data do, is counted with vectors and visited once.
    """
    keys = local(_CHUNK, run.elements.element, "keys")
    places = local(_CHUNK + _UNROLLED, I16, "places")
    # A short list repeats its last prefix.
    compared = [table.prefixes[minimum(n + 1, table.count)] for n in range(_COMPARED)]
    hashes = [(prefix >> table.shift).to(I16) for prefix in compared]
    tied, passed = Var(Constant(0, keys.element), "tied"), Var(0, "passed")
    with loop(0, run.length, _CHUNK, name="start") as start:
        chunk = _with_keys(run.part(start, minimum(run.length - start, _CHUNK)), table, keys)
        with when(chunk.differing & table.mask == 0):
            number = table.number_of(keys[0])
            with when(number != 0):
                visit_all(chunk, number - 1)
        with otherwise():
            listed, ties = Var(0, "listed"), Var(0, "ties")
            is_crowded = (passed > _CROWDED) & (chunk.run.length == _CHUNK) & bool(visit_ties)
            with when(table.count <= _COMPARED):
                passes = _by_comparing(chunk, table, hashes)
                _list(chunk, passes, places, listed, (is_crowded, tied, ties))
            with otherwise():
                passes = _by_looking_up(chunk, table)
                _list(chunk, passes, places, listed, (is_crowded, tied, ties))
            if visit_ties is not None:
                with when(ties > 0):
                    number = table.number_of(tied)
                    with when(number != 0):
                        visit_ties(tied, number - 1, ties)
                passed.set(listed + ties)
                with when(listed > ties):
                    tied.set(keys[places[0].to(INDEX)])
            with loop(0, listed, name="hit") as hit:
                place = places[hit].to(INDEX)
                number = table.number_of(keys[place])
                with when((number != 0) & (place < chunk.run.length)):
                    visit_one(chunk, number - 1, place)


def _with_keys(run: Run, table: Prefixes, keys: Buffer) -> _Chunk:
    width, first = lanes_for(run.isa, keys), table.order.key(run.elements[0]) - table.base
    differing = Var(zeros(width, keys.element), "differing")

    def store(block: Block) -> None:
        found = table.order.keys(block.vectors) - table.base
        if block.active is not None:
            found = where(block.active, found, first)
        keys.store(block.position, found)
        differing.set(fold(Value.__or__, split(found ^ first, width), differing))

    run.each_block(store)
    return _Chunk(run, keys, reduce("or", differing))


def _by_comparing(chunk: _Chunk, table: Prefixes, hashes: list[Value]) -> Filter:
    def passes(position: Value) -> Value:
        own = (chunk.keys.load(position, BLOCK) >> table.shift).to(I16)
        return fold(Value.__or__, [own == wanted for wanted in hashes])

    return passes


def _by_looking_up(chunk: _Chunk, table: Prefixes) -> Filter:
    # Storing at fixed places, and listing afterwards, is twice as fast as listing at once.
    hashes, heads = chunk.fields(table.shift, table.last_hash), local(_CHUNK, I32, "found_heads")
    with loop(0, ceil_div(chunk.run.length, BLOCK) * BLOCK, _UNROLLED, name="start") as start:
        for place in (start + offset for offset in range(_UNROLLED)):
            heads[place] = table.heads[hashes[place].to(INDEX)]
    return lambda position: heads.load(position, BLOCK) != 0


def _list(
    chunk: _Chunk, passes: Filter, places: Buffer, listed: Var, crowd: tuple[Value, Value, Var]
) -> None:
    """List the places of the keys that pass, but in a crowded chunk only count the tied ones."""
    is_crowded, tied, ties = crowd
    with loop(0, chunk.run.length, BLOCK, name="block") as position:
        bits = Var(to_bits(passes(position)), "bits")
        with when(is_crowded):
            equal = to_bits(chunk.keys.load(position, BLOCK) == tied)
            ties += count_lanes(equal)
            bits &= ~equal
        # Several at a time, even if fewer are left, so that the branch is easier to predict.
        end = listed + count_lanes(bits)
        with loop(listed.get(), end, _UNROLLED, name="first") as first:
            for offset in range(_UNROLLED):
                places[first + offset] = (position + trailing_zeros(bits).to(INDEX)).to(I16)
                bits &= bits - 1
        listed.set(end)


@outlined
def count_next_digits(run: Run, table: Prefixes, bits: Value, bins: Value, counts: Buffer) -> None:
    """For each prefix, fill `bins` counters by the digit of `bits` bits that follows it."""
    kind = table.base.type
    shift = minimum(table.low - bits, table.order.element.bits - 1).to(kind)
    last_digit = ((index(1) << bits) - 1).to(kind)

    def counter(number: Value, key: Value) -> Buffer:
        return counts + number * bins + (key >> shift & last_digit).to(INDEX)

    def count_one(chunk: _Chunk, number: Value, place: Value) -> None:
        counter(number, chunk.keys[place])[0] += 1

    def count_equal(key: Value, number: Value, count: Value) -> None:
        counter(number, key)[0] += count.to(counts.element)

    def count_all(chunk: _Chunk, number: Value) -> None:
        length = chunk.run.length
        with when(chunk.differing >> shift & last_digit == 0):
            count_equal(chunk.keys[0], number, length)
        with otherwise():
            digits, own = chunk.fields(shift, last_digit), counts + number * bins
            whole = round_down(length, _UNROLLED)
            with loop(0, whole, _UNROLLED, name="place") as place:
                for offset in range(_UNROLLED):
                    own[digits[place + offset].to(INDEX)] += 1
            with loop(whole, length, name="place") as place:
                own[digits[place].to(INDEX)] += 1

    fill(counts, 0, table.count * bins, 0)
    _each_match(run, table, count_all, count_one, count_equal)


@outlined
def copy_matches(run: Run, table: Prefixes, values: Buffer, capacity: Value) -> Value:
    """Copy as many as fit, perhaps within the run itself. Returns how many elements match."""
    found = Var(0, "found")

    def copy_one(chunk: _Chunk, number: Value, place: Value) -> None:
        with when(found < capacity):
            values[found] = chunk.run.elements[place]
        found.set(found + 1)

    def copy_all(chunk: _Chunk, number: Value) -> None:
        with loop(0, chunk.run.length, name="place") as place:
            copy_one(chunk, number, place)

    _each_match(run, table, copy_all, copy_one)
    return found.get()


def scratch_for(op: hist.CountDigitsOp | hist.SiftOp, shapes: Shapes) -> list[Scratch]:
    return Prefixes.scratch(op.element.size, shapes[op.prefixes].valid_cols)


def _table_for(op: hist.CountDigitsOp | hist.SiftOp, operands: Operands) -> Prefixes:
    order, base = Order(op.element, reverse=False), Constant(0, operands[op.src].buffer.element)
    low = minimum(operands.number(op.low), op.element.bits)
    return Prefixes(order, base, low, operands[op.prefixes].valid_cols, *operands.scratch)


def count_digits(isa: Isa, op: hist.CountDigitsOp, operands: Operands) -> None:
    src, table, bins = operands[op.src], _table_for(op, operands), operands.number(op.bins)
    bits = digit_bits(table.low, bins)
    with loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        enter(table, list_for(operands, op.prefixes, row))
        count_next_digits(run, table, bits, bins, operands[op.counts].row(row))


def sift(isa: Isa, op: hist.SiftOp, operands: Operands) -> None:
    src, table, k = operands[op.src], _table_for(op, operands), operands.number(op.k)
    with loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        values = operands[op.values].row(row)
        enter(table, list_for(operands, op.prefixes, row))
        found = copy_matches(run, table, values, k)
        fill(values, found, k, 0)
        operands[op.found].row(row)[0] = found.to(I64)
