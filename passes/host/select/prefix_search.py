"""
One pass over a run that looks for several prefixes of keys at once.

The keys of each chunk are worked out with vectors. If they all share one prefix, as on the first
pass of a selection or in a stretch of equal values, one look-up serves the whole chunk. Otherwise
a filter on the prefixes' lowest 16 bits lists the few keys that may match, and a hash table tells
which prefix each of those has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce as fold

from tilehist.passes import builder as b
from tilehist.passes.builder import I16, I32, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run
from tilehist.passes.host.simd.isa import count_lanes, lanes_for
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels.rank_lists import prefix_mask
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size

_CHUNK = 512
UNROLLED = 8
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
        return b.minimum(self.low, self.order.element.bits - 1).to(self.base.type)

    @property
    def last_hash(self) -> Value:
        wanted = b.where(self.count > _COMPARED, self.count * _HASHES_PER_PREFIX, BLOCK)
        return (b.index(1) << bit_length(b.minimum(wanted, _HASHES) - 1)) - 1

    def hash(self, key: Value) -> Value:
        return (key >> self.shift).to(INDEX) & self.last_hash

    def number_of(self, key: Value) -> Value:
        """The first prefix that the key has, or 0."""
        prefix = key & self.mask
        number = Var(self.heads[self.hash(prefix)].to(INDEX), "number")
        with b.repeat_while(lambda: (number != 0) & (self.prefixes[number] != prefix)):
            number.set(self.links[number].to(INDEX))
        return number.get()


@b.outlined
def enter(table: Prefixes, given: Buffer) -> None:
    """Fill the table with the first `table.count` of the given prefixes."""
    fill(table.heads, 0, table.last_hash + 1, 0)
    table.prefixes[0] = 0
    with b.loop(0, table.count) as from_end:
        number = table.count - from_end
        prefix = given[number - 1].to(table.base.type) & table.mask
        head = table.heads + table.hash(prefix)
        table.prefixes[number], table.links[number] = prefix, head[0]
        head[0] = number.to(I32)


@dataclass(frozen=True, eq=False)
class Chunk:
    run: Run
    keys: Buffer
    """The last block is filled up with the first key."""
    differing: Value
    """The bits in which some key differs from the first."""

    def fields(self, shift: Value, mask: Value) -> Buffer:
        """`key >> shift & mask` for each key, in 16 bits."""
        fields, mask = b.local(_CHUNK, I16, "fields"), mask.to(self.keys.element)
        with b.loop(0, self.run.length, BLOCK, name="block") as position:
            fields.store(position, ((self.keys.load(position, BLOCK) >> shift) & mask).to(I16))
        return fields


def each_match(
    run: Run,
    table: Prefixes,
    visit_all: Callable[[Chunk, Value], None],
    visit_one: Callable[[Chunk, Value, Value], None],
    visit_ties: Callable[[Value, Value, Value], None] | None = None,
) -> None:
    """
    In order, `visit_all(chunk, prefix's number)` or `visit_one(chunk, number, place)`.

    With `visit_ties(key, number, count)`, a key that crowded the chunk before, as the zeros of
    sparse data do, is counted with vectors and visited once.
    """
    keys = b.local(_CHUNK, run.elements.element, "keys")
    places = b.local(_CHUNK + UNROLLED, I16, "places")
    # A short list repeats its last prefix.
    compared = [table.prefixes[b.minimum(n + 1, table.count)] for n in range(_COMPARED)]
    hashes = [(prefix >> table.shift).to(I16) for prefix in compared]
    tied, passed = Var(Constant(0, keys.element), "tied"), Var(0, "passed")
    with b.loop(0, run.length, _CHUNK, name="start") as start:
        chunk = _with_keys(run.part(start, b.minimum(run.length - start, _CHUNK)), table, keys)
        with b.when((chunk.differing & table.mask) == 0):
            number = table.number_of(keys[0])
            with b.when(number != 0):
                visit_all(chunk, number - 1)
        with b.otherwise():
            listed, ties = Var(0, "listed"), Var(0, "ties")
            is_crowded = (passed > _CROWDED) & (chunk.run.length == _CHUNK) & bool(visit_ties)
            with b.when(table.count <= _COMPARED):
                passes = _by_comparing(chunk, table, hashes)
                _list(chunk, passes, places, listed, (is_crowded, tied, ties))
            with b.otherwise():
                passes = _by_looking_up(chunk, table)
                _list(chunk, passes, places, listed, (is_crowded, tied, ties))
            if visit_ties is not None:
                with b.when(ties > 0):
                    number = table.number_of(tied)
                    with b.when(number != 0):
                        visit_ties(tied, number - 1, ties)
                passed.set(listed + ties)
                with b.when(listed > ties):
                    tied.set(keys[places[0].to(INDEX)])
            with b.loop(0, listed, name="hit") as hit:
                place = places[hit].to(INDEX)
                number = table.number_of(keys[place])
                with b.when((number != 0) & (place < chunk.run.length)):
                    visit_one(chunk, number - 1, place)


def _with_keys(run: Run, table: Prefixes, keys: Buffer) -> Chunk:
    width, first = lanes_for(run.isa, keys), table.order.key(run.elements[0]) - table.base
    differing = Var(b.zeros(width, keys.element), "differing")

    def store(block: Block) -> None:
        found = table.order.keys(block.vectors) - table.base
        if block.active is not None:
            found = b.where(block.active, found, first)
        keys.store(block.position, found)
        differing.set(fold(Value.__or__, b.split(found ^ first, width), differing))

    run.each_block(store)
    return Chunk(run, keys, b.reduce("or", differing))


def _by_comparing(chunk: Chunk, table: Prefixes, hashes: list[Value]) -> Filter:
    def passes(position: Value) -> Value:
        own = (chunk.keys.load(position, BLOCK) >> table.shift).to(I16)
        return fold(Value.__or__, [own == wanted for wanted in hashes])

    return passes


def _by_looking_up(chunk: Chunk, table: Prefixes) -> Filter:
    # Storing at fixed places, and listing afterwards, is twice as fast as listing at once.
    hashes, heads = chunk.fields(table.shift, table.last_hash), b.local(_CHUNK, I32, "found_heads")
    with b.loop(0, b.ceil_div(chunk.run.length, BLOCK) * BLOCK, UNROLLED, name="start") as start:
        for place in (start + offset for offset in range(UNROLLED)):
            heads[place] = table.heads[hashes[place].to(INDEX)]
    return lambda position: heads.load(position, BLOCK) != 0


def _list(
    chunk: Chunk, passes: Filter, places: Buffer, listed: Var, crowd: tuple[Value, Value, Var]
) -> None:
    """List the places of the keys that pass, but in a crowded chunk only count the tied ones."""
    is_crowded, tied, ties = crowd
    with b.loop(0, chunk.run.length, BLOCK, name="block") as position:
        bits = Var(b.to_bits(passes(position)), "bits")
        with b.when(is_crowded):
            equal = b.to_bits(chunk.keys.load(position, BLOCK) == tied)
            ties += count_lanes(equal)
            bits &= ~equal
        # Several at a time, even if fewer are left, so that the branch is easier to predict.
        end = listed + count_lanes(bits)
        with b.loop(listed.get(), end, UNROLLED, name="first") as first:
            for offset in range(UNROLLED):
                places[first + offset] = (position + b.trailing_zeros(bits).to(INDEX)).to(I16)
                bits &= bits - 1
        listed.set(end)
