"""
Scalar counting, into sub-tables where that pays, as in Yann Collet's FSE and zstd.

Neighbouring elements go to different tables, so that repeats do not wait for each other's stores.
Where digits seldom repeat, one table is faster: it has nothing to merge and fewer cache lines.
"""

from tilehist.dialects.hist import BINS
from tilehist.passes.builder import (
    INDEX,
    Buffer,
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
from tilehist.passes.host.blocks import BLOCK, Run, digits_in
from tilehist.passes.host.counters import clear, lanes_for
from tilehist.passes.host.isa import count_lanes
from tilehist.passes.keys import Digits

_TABLES = 8
_STRIDE = BINS + 16
"""Tables a power of two apart would compete for the same cache sets."""
_WORTH_CLEARING = 1024
_SEGMENT = 1 << 16
"""The choice of tables is made anew at this interval."""
_NEAR = 4
_MANY_REPEATS = 8
"""Of 256 pairs of near neighbours, evenly spread digits make one equal."""


@outlined
def count_in_tables(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`."""
    with loop(0, run.length, _SEGMENT, name="segment") as start:
        segment = run.part(start, minimum(run.length - start, _SEGMENT))
        with when(_repeats(segment, digits) < _MANY_REPEATS):
            count_in_one_table(segment, digits, counts)
        with otherwise():
            tables = local(_TABLES * _STRIDE, counts.element, "tables")
            clear(run.isa, tables, _TABLES * _STRIDE)
            _count_scalar(segment, digits, tables, _STRIDE)
            width = lanes_for(run.isa, counts)
            with loop(0, BINS, width, name="bin") as bin:
                parts = (tables.load(bin + table * _STRIDE, width) for table in range(_TABLES))
                counts.store(bin, sum(parts, start=counts.load(bin, width)))


@outlined
def count_in_one_table(run: Run, digits: Digits, counts: Buffer) -> None:
    _count_scalar(run, digits, counts, 0)


def _count_scalar(run: Run, digits: Digits, tables: Buffer, stride: int) -> None:
    """Count into tables `stride` apart, in turn. With no stride they are all the same table."""
    whole = round_down(run.length, _TABLES)
    with loop(0, whole, _TABLES) as position:
        here = run.elements + position
        if run.upcoming is not None:
            run.prefetch(position, _TABLES)
        for lane in range(_TABLES):
            tables[digits.digit(here[lane]).to(INDEX) + lane * stride] += 1
    with loop(whole, run.length) as position:
        tables[digits.digit(run.elements[position]).to(INDEX)] += 1


def _repeats(run: Run, digits: Digits) -> Value:
    """How often a digit in the middle of the run equals one of the next few."""
    repeats = Var(0, "repeats")
    with when(run.length >= _WORTH_CLEARING):

        def digits_at(position: Value) -> Value:
            return digits_in(run.block_at(position, prefetch=False), digits)[0]

        middle = run.length // 2 - BLOCK
        first = digits_at(middle)
        with loop(middle + 1, middle + 1 + _NEAR) as position:
            repeats += count_lanes(digits_at(position) == first)
    return repeats.get()
