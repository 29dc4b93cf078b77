"""
Scalar counting, into sub-tables where that pays, as in Yann Collet's FSE and zstd.

Neighbouring elements go to different tables, so that repeats do not wait for each other's stores.
Where digits seldom repeat, one table is faster: it has nothing to merge and fewer cache lines.
"""

from tilehist.dialects.hist import BINS
from tilehist.passes.builder import (
    INDEX,
    Buffer,
    Operand,
    Value,
    Var,
    local,
    loop,
    minimum,
    otherwise,
    outlined,
    round_down,
    when,
)
from tilehist.passes.host.blocks import BLOCK, Run
from tilehist.passes.host.counters import clear, lanes_for, mask_lanes_for
from tilehist.passes.host.isa import count_lanes
from tilehist.passes.keys import Digits, order_key

_TABLES = 8
_STRIDE = BINS + 16
"""Tables a power of two apart would compete for the same cache sets."""
_WORTH_CLEARING = 1024
"""On a shorter run, clearing and adding up eight tables costs more than they can save."""
_SEGMENT = 1 << 16
"""A run is cut into segments of this length, each with its own choice of one table or eight."""
_AHEAD = 512
"""How many elements of a column to fetch ahead."""
_NEAR = 4
_MANY_REPEATS = 8
"""Of the 256 pairs of neighbours that are compared, about one is equal if digits are uniform."""


@outlined
def count_in_tables(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`."""
    with loop(0, run.length, _SEGMENT, name="segment") as start:
        segment = run.part(start, minimum(run.length - start, _SEGMENT))
        with when(~digits_repeat(segment, digits)):
            count_in_one_table(segment, digits, counts)
        with otherwise():
            _count_in_eight_tables(segment, 1, digits, counts)


@outlined
def count_in_one_table(run: Run, digits: Digits, counts: Buffer) -> None:
    _count_scalar(run, 1, digits, counts, 0)


@outlined
def count_every_nth(run: Run, pitch: Value, digits: Digits, counts: Buffer) -> None:
    """Count `run.length` elements that lie `pitch` apart."""
    _count_in_eight_tables(run, pitch, digits, counts)


def _count_in_eight_tables(run: Run, pitch: Operand, digits: Digits, counts: Buffer) -> None:
    tables = local(_TABLES * _STRIDE, counts.element, "tables")
    clear(run.isa, tables, _TABLES * _STRIDE)
    _count_scalar(run, pitch, digits, tables, _STRIDE)
    width = lanes_for(run.isa, counts)
    with loop(0, BINS, width, name="bin") as bin:
        parts = (tables.load(bin + table * _STRIDE, width) for table in range(_TABLES))
        counts.store(bin, sum(parts, start=counts.load(bin, width)))


def _count_scalar(run: Run, pitch: Operand, digits: Digits, tables: Buffer, stride: int) -> None:
    """Count into tables `stride` apart, in turn. With no stride they are all the same table."""
    whole = round_down(run.length, _TABLES)
    with loop(0, whole, _TABLES) as position:
        here = run.elements + position * pitch
        if run.upcoming is not None:
            run.prefetch(position, _TABLES)
        elif isinstance(pitch, Value):
            here.prefetch(pitch * _AHEAD)
        # Loading all the digits before the first store measures 5% faster.
        bins = [digits.digit(here[lane * pitch]).to(INDEX) for lane in range(_TABLES)]
        for table, bin in enumerate(bins):
            tables[bin + table * stride] += 1
    with loop(whole, run.length) as position:
        tables[digits.digit(run.elements[position * pitch]).to(INDEX)] += 1


def digits_repeat(run: Run, digits: Digits) -> Value:
    """Whether the run is long, and digits in its middle often equal one of the next few."""
    repeats, width = Var(0, "repeats"), mask_lanes_for(run.isa, run.elements)
    with when(run.length >= _WORTH_CLEARING):
        middle = run.elements + run.length // 2
        with loop(1, _NEAR + 1, name="distance") as distance, loop(0, BLOCK, width) as position:
            here, near = (middle.load(position + offset, width) for offset in (0, distance))
            differences = order_key(here, digits.element) ^ order_key(near, digits.element)
            repeats += count_lanes(differences & 0xFF << digits.shift == 0)
    return repeats >= _MANY_REPEATS
