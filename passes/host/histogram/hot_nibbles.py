"""
Counting skewed digits with AVX2: the 16 commonest, the *hot* ones, are counted in vectors.

Each hot digit has a *flag*, one bit of a byte, so there are two *octets* of them. Counting is then
adding up flags, bit by bit. AVX2's look-up tables have only 16 entries, so a digit finds its flag
by looking up each nibble, as in Wojciech Muła and Geoff Langdale's parsers. If 0x3A has the flag
01 and 0x3C has 10:

    digit   high nibble   low nibble   in both
    0x3A    3 -> 11       A -> 01      01
    0x4C    4 -> 00       C -> 10      00, so it is cold

The start of the run is counted plainly, and names the hot digits. The cold ones are counted one by
one, so the result is exact whatever the start says.
"""

from tilehist.dialects.hist import BINS
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I32, INDEX, Buffer, Operand, Value, Var
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.histogram.subtables import count_in_one_table
from tilehist.passes.host.simd.blocks import BLOCK, Run, digits_in
from tilehist.passes.host.simd.byte_lists import Listing
from tilehist.passes.host.simd.isa import count_lanes, look_up_nibbles
from tilehist.passes.kernels.keys import Digits

SHORTEST_START, _LONGEST_START = 256, 2048
"""The start is a 16th of the run, within these bounds, and what more leaves whole steps."""

_OCTETS, _OCTET = 2, 8
_HOT = _OCTETS * _OCTET
_NIBBLES = 16
_CHUNK = 4096
"""The flags and cold digits of so many elements take 12 KiB, and stay in the L1 cache."""
_MOST_COLD_ONE_IN = 5
"""With more cold digits than this, scalar counting is faster."""
_WIDTH = 32
"""The bytes that one shuffle looks up."""
_LEVELS = 4
"""The sums' bits of weight 1, 2, 4 and 8 are kept. A step carries out those of 16."""
_STEP = _WIDTH << _LEVELS
"""The flags that go through the tree of adders at once."""
_FLAGS_PER_FETCHED = 8
"""Memory would be idle while flags are added, so some elements are fetched meanwhile."""


@b.outlined
def count_with_hot_nibbles(run: Run, digits: Digits, counts: Buffer, forced: bool) -> Value:
    """
    Add the digits of the first part of a run to `counts`, and return that part's length.

    That is all of the run if `forced`. Otherwise it stops where too many digits are cold.
    """
    start = b.minimum(b.maximum(run.length // 16, SHORTEST_START), _LONGEST_START)
    start += (run.length - start) % _STEP
    hot, done = b.local(_HOT, I8, "hot"), Var(start, "done")
    covered = _count_start(run.part(0, start), digits, hot, counts)
    pays = Var(((start - covered) * _MOST_COLD_ONE_IN <= start) | forced, "pays")
    tables = _nibble_tables(hot)
    flags, cold = b.local(_OCTETS * _CHUNK, I8, "flags"), b.local(_CHUNK + BLOCK, I8, "cold")
    sums, totals = b.local(_OCTETS * _LEVELS * _WIDTH, I8, "sums"), b.local(_HOT, INDEX, "totals")
    sums.store(0, b.zeros(_OCTETS * _LEVELS * _WIDTH, I8))
    totals.store(0, b.zeros(_HOT, INDEX))

    with b.repeat_while(lambda: pays & (done < run.length)):
        size, listing = b.minimum(run.length - done, _CHUNK), Listing(cold, _CHUNK)
        with b.loop(0, size, BLOCK, name="block") as position:
            values, _ = digits_in(run.block_at(done + position), digits)
            first, second = (_flags_of(values, *octet) for octet in tables)
            flags.store(position, first)
            flags.store(position + _CHUNK, second)
            listing.add(values, (first | second) == 0)
        pays.set((listing.matches * _MOST_COLD_ONE_IN <= size) | forced)
        with b.when(pays):
            listing.compact_bit_by_bit()
            with b.loop(0, listing.matches) as position:
                counts[cold[position].to(INDEX)] += 1
            with b.loop(0, _OCTETS, name="octet") as octet:
                own_sums, own_totals = sums + octet * (_LEVELS * _WIDTH), totals + octet * _OCTET
                ahead = run.part(done + size + octet * (_CHUNK // _FLAGS_PER_FETCHED), 0)
                _add_flags(flags + octet * _CHUNK, size, own_sums, own_totals, ahead)
            done += size

    with b.loop(0, _OCTETS * _LEVELS) as number:
        octet, level = number // _LEVELS, number % _LEVELS
        _add_bit_counts(totals + octet * _OCTET, sums.load(number * _WIDTH, _WIDTH), level)
    with b.loop(0, _HOT, name="rank") as rank:
        counts[hot[rank].to(INDEX)] += totals[rank].to(counts.element)
    return done.get()


def _count_start(start: Run, digits: Digits, hot: Buffer, counts: Buffer) -> Value:
    """Add to `counts`, and write the commonest digits to `hot`. Returns how often those occur."""
    seen, entries = b.local(BINS, counts.element, "seen"), b.local(BINS, I32, "entries")
    clear(start.isa, seen)
    count_in_one_table(start, digits, seen)
    width = _WIDTH // 4
    with b.loop(0, BINS, width, name="bin") as bin:
        found = seen.load(bin, width)
        counts.store(bin, counts.load(bin, width) + found)
        # An entry holds a count above its digit, so the greatest entry tells the commonest digit.
        entries.store(bin, (found.to(I32) << 8) | (b.step(width, I32) + bin.to(I32)))
    covered = Var(0, "covered")
    with b.loop(0, _HOT, name="rank") as rank:
        greatest = Var(b.zeros(_WIDTH, I32), "greatest")
        with b.loop(0, BINS, _WIDTH, name="bin") as bin:
            greatest.set(b.maximum(greatest, entries.load(bin, _WIDTH)))
        best = b.reduce("maxui", greatest)
        hot[rank], entries[(best & 255).to(INDEX)] = best.to(I8), 0
        covered += (best >> 8).to(INDEX)
    return covered.get()


def _nibble_tables(hot: Buffer) -> list[list[Value]]:
    """For each octet, the flags by low nibble and by high nibble."""
    per_octet = 2 * _NIBBLES
    tables = b.local(_OCTETS * per_octet, I8, "nibble_tables")
    tables.store(0, b.zeros(_OCTETS * per_octet, I8))
    with b.loop(0, _HOT, name="rank") as rank:
        own, digit = tables + rank // _OCTET * per_octet, hot[rank].to(INDEX)
        flag = (b.index(1) << (rank % _OCTET)).to(I8)
        own[digit % _NIBBLES] |= flag
        own[digit // _NIBBLES + _NIBBLES] |= flag
    return [
        b.split(tables.load(octet * per_octet, per_octet), _NIBBLES) for octet in range(_OCTETS)
    ]


def _flags_of(values: Value, by_low: Value, by_high: Value) -> Value:
    parts = b.split(values, _WIDTH)
    return b.concatenate(
        [look_up_nibbles(by_low, part & 15) & look_up_nibbles(by_high, part >> 4) for part in parts]
    )


def _add_flags(flags: Buffer, count: Value, sums: Buffer, totals: Buffer, ahead: Run) -> None:
    """Add one octet's flags bit by bit, with Harley and Seal's tree of full adders."""
    levels = [Var(sums.load(n * _WIDTH, _WIDTH), f"times{1 << n}") for n in range(_LEVELS)]
    with b.loop(0, count, _STEP, name="step") as start:
        ahead.prefetch(start // _FLAGS_PER_FETCHED, _STEP // _FLAGS_PER_FETCHED)
        vectors = [flags.load(start + offset, _WIDTH) for offset in range(0, _STEP, _WIDTH)]
        for level in levels:
            carries: list[Value] = []
            for x, y in zip(vectors[::2], vectors[1::2], strict=True):
                odd = x ^ y
                carries.append((x & y) | (odd & level))
                level.set(odd ^ level)
            vectors = carries
        _add_bit_counts(totals, vectors[0], _LEVELS)
    for number, level in enumerate(levels):
        sums.store(number * _WIDTH, level)


def _add_bit_counts(totals: Buffer, flags: Value, level: Operand) -> None:
    """For each member of an octet, add `2 ** level` for each byte that has its flag."""
    for member in reversed(range(_OCTET)):
        totals[member] += count_lanes(b.compare(Predicate.SLT, flags, 0)) << level
        flags = flags + flags
