"""
Eight hot values in registers, for skewed digits such as the top byte of float keys.

A sample names the eight commonest digits. A table look-up turns each of those into a *flag*, a
byte with one bit set, and the flags are added bit by bit. The few other digits, the *cold* ones,
are staged and counted as usual, so the result is exact whatever the sample says.

This form needs the `avx512-gfni` family. `hot_nibbles` has the one for AVX2.
"""

from tilehist.dialects.hist import BINS
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I16, I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.histogram.stage import append, staging
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run, digits_in
from tilehist.passes.host.simd.isa import count_bit_positions, look_up
from tilehist.passes.kernels.keys import Digits

HOT = 8
"""One for each bit of a byte."""
MIN_LENGTH = 16384
"""On a shorter run, sampling costs more than it can save."""
MAX_LENGTH = 1 << 19
"""A longer row is cut into parts with a sample each, because its values may drift."""

_SAMPLED_BLOCKS = 3
"""One from the middle of each third of the run."""
_CHUNK = 31 * BLOCK
"""A block adds at most 8 to a byte counter, so 31 blocks cannot overflow it."""


@b.outlined
def choose_hot_values(run: Run, digits: Digits, hot: Buffer) -> Value:
    """Write the sample's commonest digits to `hot`. Returns whether they are common enough."""
    sample, seen = b.local(BLOCK, I8, "sample"), b.local(BINS, I16, "seen")
    # An entry holds a count above its digit, so the greatest entry tells the commonest digit.
    seen.store(0, b.step(BINS, I16))
    with b.loop(0, _SAMPLED_BLOCKS, name="place") as place:
        position = (run.length - BLOCK) * (2 * place + 1) // (2 * _SAMPLED_BLOCKS)
        sample.store(0, digits_in(run.block_at(position, prefetch=False), digits)[0])
        with b.loop(0, BLOCK) as lane:
            seen[sample[lane].to(INDEX)] += 1 << 8

    entries = [Var(part, "entries") for part in b.split(seen.load(0, BINS), 32)]
    covered = Var(0, "covered")
    with b.loop(0, HOT, name="rank") as rank:
        greatest = entries[0].get()
        for part in entries[1:]:
            greatest = b.maximum(greatest, part)
        best = b.reduce("maxui", greatest)
        for part in entries:
            part.set(b.where(part == best, 0, part))
        hot[rank] = best.to(I8)
        covered += (best >> 8).to(INDEX)
    return covered >= _SAMPLED_BLOCKS * BLOCK // 2


@b.outlined
def count_with_hot_values(run: Run, digits: Digits, hot: Buffer, counts: Buffer) -> None:
    """Add every element's digit to `counts`. The run has at most MAX_LENGTH elements."""
    bit_of = b.local(BINS, I8, "bit_of")
    bit_of.store(0, b.zeros(BINS, I8))
    for rank in range(HOT):
        bit_of[hot[rank].to(INDEX)] = 1 << rank
    table = b.split(bit_of.load(0, BINS), BLOCK)
    totals = Var(b.zeros(BLOCK, I32), "totals")

    def gather(chunk: Run, stage: Buffer, size: Var) -> None:
        tally = Var(b.zeros(BLOCK, I8), "tally")

        def count_block(block: Block) -> None:
            values, _ = digits_in(block, digits)
            lower, upper = look_up(table[0], table[1], values), look_up(table[2], table[3], values)
            bits = b.where(b.compare(Predicate.SLT, values, 0), upper, lower)
            append(run.isa, stage, size, values, block.restrict(bits == 0))
            bits = bits if block.active is None else b.where(block.active, bits, 0)
            tally.set(tally + count_bit_positions(bits))

        chunk.each_block(count_block)
        totals.set(totals + tally.to(I32))

    staging(run, counts, _CHUNK, gather)
    first, *others = b.split(totals, HOT)
    by_rank = sum(others, start=first)
    for rank in range(HOT):
        counts[hot[rank].to(INDEX)] += b.extract(by_rank, rank).to(counts.element)
