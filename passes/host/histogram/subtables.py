"""
Scalar counting, into sub-tables where that pays, as in Yann Collet's FSE and zstd.

Neighbouring elements go to different tables, so that repeats do not wait for each other's stores.
Where digits seldom repeat, one table is faster: it has nothing to merge and fewer cache lines.
"""

from collections.abc import Sequence

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import INDEX, Buffer, Operand, Value, Var
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.simd.blocks import BLOCK, Run
from tilehist.passes.host.simd.isa import count_lanes, lanes_for, mask_lanes_for
from tilehist.passes.kernels.keys import Digits, order_key

_TABLES = 8
"""Neighbouring digits go to different tables, so that equal ones do not wait for each other."""
_STRIDE = BINS + 16
"""Tables a power of two apart would compete for the same cache sets."""
_WORTH_CLEARING = 1024
"""On a shorter run, clearing and adding up eight tables costs more than they can save."""
_PART = 1 << 16
"""A run is cut into parts of this length, each with its own choice of one table or eight."""
_AHEAD = 512
"""How many elements of a column to fetch ahead."""
_USUAL_PITCHES = range(2, 5)
"""Those of one channel of an image."""
_NEAR = 4
_MANY_REPEATS = 8
"""Of the 256 pairs of neighbours that are compared, about one is equal if digits are uniform."""


@b.outlined
def count_in_tables(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`."""
    with b.loop(0, run.length, _PART, name="part") as start:
        part = run.part(start, b.minimum(run.length - start, _PART))
        with b.when(~digits_repeat(part, digits)):
            count_in_one_table(part, digits, counts)
        with b.otherwise():
            _count_in_subtables(part, digits, counts)


@b.outlined
def count_in_one_table(run: Run, digits: Digits, counts: Buffer) -> None:
    _count_scalar(run, digits, counts, [0] * _TABLES)


@b.outlined
def count_every_nth(run: Run, digits: Digits, counts: Buffer, pitch: Value) -> None:
    """Count `run.length` elements that lie `pitch` apart."""
    _count_in_subtables(run, digits, counts, pitch=pitch)


@b.outlined
def count_interleaved(run: Run, digits: Digits, counts: Buffer, channels: int) -> None:
    """Count elements that belong to each channel in turn. `counts` has 256 bins per channel."""
    _count_in_subtables(run, digits, counts, channels=channels)


def _count_in_subtables(
    run: Run, digits: Digits, counts: Buffer, *, pitch: Operand = 1, channels: int = 1
) -> None:
    starts = range(0, -(-_TABLES // channels) * channels * _STRIDE, _STRIDE)
    tables, width = b.local(starts.stop, counts.element, "tables"), lanes_for(run.isa, counts)
    clear(run.isa, tables, starts.stop)
    _count_scalar(run, digits, tables, starts, pitch)
    with b.loop(0, BINS, width, name="bin") as bin:
        for channel in range(channels):
            own = counts + channel * BINS
            parts = (tables.load(bin + start, width) for start in starts[channel::channels])
            own.store(bin, sum(parts, start=own.load(bin, width)))


def _count_scalar(
    run: Run, digits: Digits, tables: Buffer, starts: Sequence[int], pitch: Operand = 1
) -> None:
    """Count into the tables at `starts` in turn. Those are evenly spaced, or all the same."""
    whole = b.round_down(run.length, len(starts))

    def count_groups(spacing: Operand) -> None:
        with b.loop(0, whole, len(starts)) as position:
            here = run.elements + position * spacing
            if run.upcoming is not None:
                run.prefetch(position, len(starts))
            elif isinstance(spacing, Value):
                here.prefetch(spacing * _AHEAD)
            # Loading all the digits before the first store measures 5% faster.
            bins = [digits.digit(here[lane * spacing]).to(INDEX) for lane in range(len(starts))]
            for start, bin in zip(starts, bins, strict=True):
                tables[bin + start] += 1

    if isinstance(pitch, Value):
        # With a constant pitch, no load waits for the sum that gives its address.
        for usual in _USUAL_PITCHES:
            with b.when(pitch == usual):
                count_groups(usual)
        with b.when((pitch < _USUAL_PITCHES.start) | (pitch >= _USUAL_PITCHES.stop)):
            count_groups(pitch)
    else:
        count_groups(pitch)
    with b.loop(whole, run.length) as position:
        bin = digits.digit(run.elements[position * pitch]).to(INDEX)
        tables[bin + (position - whole) * starts[1]] += 1


def digits_repeat(run: Run, digits: Digits) -> Value:
    """Whether the run is long, and digits in its middle often equal one of the next few."""
    repeats, width = Var(0, "repeats"), mask_lanes_for(run.isa, run.elements)
    with b.when(run.length >= _WORTH_CLEARING):
        middle = run.elements + run.length // 2
        with b.loop(1, _NEAR + 1, name="distance") as distance, b.loop(0, BLOCK, width) as position:
            here, near = (middle.load(position + offset, width) for offset in (0, distance))
            differences = order_key(here, digits.element) ^ order_key(near, digits.element)
            repeats += count_lanes((differences & (0xFF << digits.shift)) == 0)
    return repeats >= _MANY_REPEATS
