"""
Eight hot values in registers, for skewed digits such as the top byte of float keys.

A sample names the eight commonest digits. A table look-up turns each of those into a *flag*, a
byte with one bit set, and the flags are added bit by bit. The few other digits, the *cold* ones,
are set aside and counted as usual, so the result is exact whatever the sample says.
"""

from collections.abc import Sequence

from tilehist.dialects.hist import BINS
from tilehist.dialects.vec import Predicate
from tilehist.passes.builder import (
    I1,
    I8,
    I16,
    I32,
    INDEX,
    Buffer,
    Constant,
    Operand,
    Value,
    Var,
    compare,
    concatenate,
    extract,
    index,
    local,
    loop,
    maximum,
    minimum,
    outlined,
    reduce,
    repeat_while,
    round_down,
    split,
    step,
    when,
    where,
    zeros,
)
from tilehist.passes.host.blocks import BLOCK, Block, Run, digits_in
from tilehist.passes.host.isa import Isa, count_bit_positions, count_lanes, look_up, look_up_nibbles
from tilehist.passes.host.listing import Listing
from tilehist.passes.host.staging import append, staging
from tilehist.passes.keys import Digits

HOT = 8
MAX_LENGTH = 1 << 19
"""A longer row is cut into segments with a sample each, because its values may drift."""

_SAMPLED_BLOCKS = 3
_SAMPLE = _SAMPLED_BLOCKS * BLOCK
_PERMUTING_CHUNK = 31 * BLOCK
"""A block adds at most 8 to a byte counter, so 31 blocks cannot overflow it."""
_SHUFFLING_CHUNK = 4096
_MOST_COLD_ONE_IN = 3
"""With more cold digits than this in a chunk, scalar counting is faster than shuffling."""
_WIDTH = 32
"""The bytes that one shuffle looks up."""
_LEVELS = 4
"""The sums' bits of weight 1, 2, 4 and 8 stay in registers. A step carries out those of 16."""
_STEP = _WIDTH << _LEVELS
"""The flags that go through the tree of adders at once."""


def min_length(isa: Isa) -> int:
    """On a shorter row, sampling costs more than it can save."""
    return 16384 if isa is Isa.AVX512_GFNI else 4096


@outlined
def choose_hot_values(run: Run, digits: Digits, hot: Buffer) -> Value:
    """Write the sample's commonest digits to `hot`. Returns whether they are common enough."""
    sample, seen = local(BLOCK, I8, "sample"), local(BINS, I16, "seen")
    # An entry holds a count above its digit, so the greatest entry tells the commonest digit.
    seen.store(0, step(BINS, I16))
    with loop(0, _SAMPLED_BLOCKS, name="place") as place:
        position = (run.length - BLOCK) * (2 * place + 1) // (2 * _SAMPLED_BLOCKS)
        sample.store(0, digits_in(run.block_at(position, prefetch=False), digits)[0])
        with loop(0, BLOCK) as lane:
            seen[sample[lane].to(INDEX)] += 1 << 8

    entries = [Var(part, "entries") for part in split(seen.load(0, BINS), 32)]
    covered = Var(0, "covered")
    with loop(0, HOT, name="rank") as rank:
        greatest = entries[0].get()
        for part in entries[1:]:
            greatest = maximum(greatest, part)
        best = reduce("maxui", greatest)
        for part in entries:
            part.set(where(part == best, 0, part))
        hot[rank] = best.to(I8)
        covered += (best >> 8).to(INDEX)
    # Without a compress instruction, each cold digit costs more to stage.
    return covered >= (_SAMPLE // 2 if run.isa is Isa.AVX512_GFNI else _SAMPLE * 3 // 4)


def count_with_hot_values(run: Run, digits: Digits, hot: Buffer, counts: Buffer) -> Value:
    """
    Add digits to `counts`, from the start of a run of at most MAX_LENGTH elements.

    Returns how many. Without AVX-512 it leaves the last few, and stops where the sample misled.
    """
    if run.isa is not Isa.AVX512_GFNI:
        return _count_hot_by_shuffling(run, digits, hot, counts)
    _count_hot_by_permuting(run, digits, hot, counts)
    return run.length


@outlined
def _count_hot_by_permuting(run: Run, digits: Digits, hot: Buffer, counts: Buffer) -> None:
    """With AVX-512, the table has an entry for every digit, and the cold ones are staged."""
    bit_of = local(BINS, I8, "bit_of")
    bit_of.store(0, zeros(BINS, I8))
    for rank in range(HOT):
        bit_of[hot[rank].to(INDEX)] = 1 << rank
    table = split(bit_of.load(0, BINS), BLOCK)
    totals = Var(zeros(BLOCK, I32), "totals")

    def gather(chunk: Run, stage: Buffer, size: Var) -> None:
        tally = Var(zeros(BLOCK, I8), "tally")

        def count_block(block: Block) -> None:
            values, _ = digits_in(block, digits)
            lower, upper = look_up(table[0], table[1], values), look_up(table[2], table[3], values)
            bits = where(compare(Predicate.SLT, values, 0), upper, lower)
            append(run.isa, stage, size, values, block.restrict(bits == 0))
            bits = bits if block.active is None else where(block.active, bits, 0)
            tally.set(tally + count_bit_positions(bits))

        chunk.each_block(count_block)
        totals.set(totals + tally.to(I32))

    staging(run, counts, _PERMUTING_CHUNK, gather)
    first, *others = split(totals, HOT)
    by_rank = sum(others, start=first)
    for rank in range(HOT):
        counts[hot[rank].to(INDEX)] += extract(by_rank, rank).to(counts.element)


@outlined
def _count_hot_by_shuffling(run: Run, digits: Digits, hot: Buffer, counts: Buffer) -> Value:
    """
    With AVX2, a table has only 16 entries, so there are two, as in Muła and Langdale's parsers.

    Each nibble of a digit looks up the flags of the hot values that have that nibble. A flag in
    both answers is the digit's own.
    """
    tables = local(2 * 16, I8, "nibble_tables")
    tables.store(0, zeros(2 * 16, I8))
    with loop(0, HOT, name="rank") as rank:
        value, bit = hot[rank].to(INDEX), (index(1) << rank).to(I8)
        tables[value % 16] |= bit
        tables[16 + value // 16] |= bit
    by_low, by_high = split(tables.load(0, 2 * 16), 16)

    def flag(values: Value) -> Value:
        return look_up_nibbles(by_low, values & 15) & look_up_nibbles(by_high, values >> 4)

    flags, cold = local(_SHUFFLING_CHUNK, I8, "flags"), local(_SHUFFLING_CHUNK + BLOCK, I8, "cold")
    levels = [Var(zeros(_WIDTH, I8), f"times{1 << level}") for level in range(_LEVELS)]
    totals = local(HOT, INDEX, "totals")
    totals.store(0, zeros(HOT, INDEX))

    done, still_pays = Var(0, "done"), Var(Constant(1, I1), "still_pays")
    with repeat_while(lambda: still_pays & (run.length - done >= _STEP)):
        size = minimum(round_down(run.length - done, _STEP), _SHUFFLING_CHUNK)
        listing = Listing(cold, _SHUFFLING_CHUNK)
        with loop(0, size, BLOCK, name="block") as position:
            values, _ = digits_in(run.block_at(done + position), digits)
            bits = concatenate([flag(part) for part in split(values, _WIDTH)])
            flags.store(position, bits)
            listing.add(values, bits == 0)
        still_pays.set(listing.matches * _MOST_COLD_ONE_IN <= size)
        with when(still_pays):
            listing.compact_bit_by_bit()
            with loop(0, listing.matches) as position:
                counts[cold[position].to(INDEX)] += 1
            with loop(0, size, _STEP, name="step") as start:
                _add_bit_counts(totals, _add_step(flags + start, levels), _LEVELS)
            done += size

    for number, level in enumerate(levels):
        flags.store(number * _WIDTH, level)
    with loop(0, _LEVELS, name="level") as number:
        _add_bit_counts(totals, flags.load(number * _WIDTH, _WIDTH), number)
    with loop(0, HOT, name="rank") as rank:
        counts[hot[rank].to(INDEX)] += totals[rank].to(counts.element)
    return done.get()


def _add_step(flags: Buffer, levels: Sequence[Var]) -> Value:
    """Add 16 vectors bit by bit, with Harley and Seal's tree of full adders. Returns the carry."""
    vectors = [flags.load(offset, _WIDTH) for offset in range(0, _STEP, _WIDTH)]
    for level in levels:
        carries: list[Value] = []
        for a, b in zip(vectors[::2], vectors[1::2], strict=True):
            odd = a ^ b
            carries.append(a & b | odd & level)
            level.set(odd ^ level)
        vectors = carries
    return vectors[0]


def _add_bit_counts(totals: Buffer, flags: Value, level: Operand) -> None:
    """For each hot value, add `2 ** level` for each byte that has its bit set."""
    for rank in reversed(range(HOT)):
        totals[rank] += count_lanes(compare(Predicate.SLT, flags, 0)) << level
        flags = flags + flags
