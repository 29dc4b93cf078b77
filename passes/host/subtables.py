"""
Scalar counting into sub-tables, as in Yann Collet's FSE and zstd.

Neighbouring elements go to different tables, so that repeats do not wait for each other's stores.
"""

from tilehist.dialects.hist import BINS
from tilehist.passes.builder import (
    INDEX,
    Buffer,
    Var,
    local,
    loop,
    outlined,
    round_down,
    when,
)
from tilehist.passes.host.blocks import Run
from tilehist.passes.host.counters import clear, lanes_for
from tilehist.passes.keys import Digits

import os

_TABLES = int(os.environ.get("T", 4))
_UNROLL = int(os.environ.get("U", 8))
_STRIDE = BINS + int(os.environ.get("P", 16))
"""Tables a power of two apart would compete for the same cache sets."""
_WORTH_CLEARING = 768


def count_one_by_one(run: Run, digits: Digits, counts: Buffer) -> None:
    with loop(0, run.length) as position:
        counts[digits.digit(run.elements[position]).to(INDEX)] += 1


@outlined
def count_in_subtables(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`."""
    tables = local(_TABLES * _STRIDE, counts.element, "tables")
    done = Var(0, "done")
    with when(run.length >= _WORTH_CLEARING):
        clear(run.isa, tables, _TABLES * _STRIDE)
        done.set(round_down(run.length, _UNROLL))
        with loop(0, done, _UNROLL) as position:
            here = run.elements + position
            for lane in range(_UNROLL):
                tables[digits.digit(here[lane]).to(INDEX) + lane % _TABLES * _STRIDE] += 1
        width = lanes_for(run.isa, counts)
        with loop(0, BINS, width, name="bin") as bin:
            parts = (tables.load(bin + table * _STRIDE, width) for table in range(_TABLES))
            counts.store(bin, sum(parts, start=counts.load(bin, width)))
    count_one_by_one(run.part(done, run.length - done), digits, counts)
