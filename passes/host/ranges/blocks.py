"""Slots are found a block at a time, and each block is tallied while the next is read."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Operand, Value
from tilehist.passes.host.ranges.tally import Tally
from tilehist.passes.host.ranges.thresholds import LANES
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import covering

BLOCK = 32 * LANES
"""Each vector of a block has a bit in one 32-bit word, which says whether it is in doubt."""


@contextmanager
def blocks(start: Operand, stop: Value) -> Generator[tuple[Value, Value]]:
    """A loop that gives the first column and the size of each block."""
    with b.loop(start, stop, BLOCK, name="block") as col:
        yield col, b.minimum(stop - col, BLOCK).named("count")


@dataclass(frozen=True, eq=False)
class Backlog:
    """
    Whether the buffer of slots still holds the block from `col` on, which is yet to be tallied.

    Tallying is all stores, and finding is loads and arithmetic, so one loop does both in little
    more than the time of the first. Both blocks must be whole.
    """

    is_waiting: Value
    tally: Tally
    col: Value


def vectors_of(
    isa: Isa, elements: Buffer, count: Value, slots: Buffer, backlog: Backlog | None
) -> Iterator[tuple[Value, Value]]:
    """A loop that gives each vector of a block with its position, where `slots` is then free."""
    with covering(count, LANES) as at:
        if backlog is not None:
            with b.when(backlog.is_waiting):
                backlog.tally.add_group(backlog.col + at, LANES, lambda lane: slots[at + lane])
        Run(isa, elements, count).prefetch(at, LANES)
        yield at, elements.load(at, LANES)
