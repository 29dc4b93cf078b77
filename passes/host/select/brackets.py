"""Guessing from a sample where a rank lies, after Floyd and Rivest. Callers check the guess."""

from dataclasses import dataclass, replace
from math import isqrt
from typing import TypeVar

from tilehist.passes import builder as b
from tilehist.passes.builder import Value, Var
from tilehist.passes.host.select.radix_select import Work, select
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.order import Order

Number = TypeVar("Number", int, Value)

MIN_LENGTH = 1536
"""A shorter row is not worth sampling."""
STRETCH = 16
"""A sample is taken in stretches of this many neighbours, which cost no more to fetch than one."""

ONE_SIDED_RARITY, TWO_SIDED_RARITY = 64, 32
"""A sample has one in this many elements. For a bracket, both ends' errors add, so it has more."""

FEWEST_STRETCHES, MOST_STRETCHES = 16, 4096


def padded_length(length: Number) -> Number:
    """Up to 32,768 elements, a sample pays to be as large as that of a row of this length."""
    return length * 3 // 4 + 8192


def stretch_start(number: Number, spacing: Number) -> Number:
    """One stretch per `spacing` elements, at a scrambled place so as not to beat with a pattern."""
    scrambled = (number + 1) * 40503 % 65536
    return number * spacing + scrambled * (spacing - STRETCH + 1) // 65536


def _square_root(number: Value) -> Value:
    """Rounded up, and at least 1."""
    if number.known is not None:
        return b.index(isqrt(max(number.known, 1) - 1) + 1)
    root = Var(1, "root")
    with b.repeat_while(lambda: root * root < number):
        root += 1
    return root.get()


@dataclass(frozen=True, eq=False)
class Sample:
    """One in `rarity` of a run's elements, within bounds, and where a rank should fall in it."""

    run: Run
    size: Value
    expected_rank: Value
    margin: Value
    """About 3.5 standard deviations of the rank in the sample, and a little more."""

    @staticmethod
    def plan(run: Run, rank: Value, rarity: int, work: Work) -> "Sample":
        stretches = (
            b.minimum(b.maximum(run.length, padded_length(run.length)) // rarity, work.capacity)
            // STRETCH
        )
        size = b.minimum(b.maximum(stretches, FEWEST_STRETCHES), MOST_STRETCHES) * STRETCH
        expected = rank * size // b.maximum(run.length, 1)
        deviation = _square_root(expected * (size - expected) // size)
        return Sample(run, size, expected, deviation * 7 // 2 + 4)

    def key_at(self, rank: Value, order: Order, work: Work) -> tuple[Value, Value]:
        """The sample's key of this rank, and whether it occurs more than once."""
        stretches = self.size // STRETCH
        spacing = self.run.length // stretches
        with b.loop(0, stretches, name="stretch") as number:
            stretch = self.run.elements.load(stretch_start(number, spacing), STRETCH)
            work.values.store(number * STRETCH, stretch)
        taken = replace(self.run, elements=work.values, length=self.size)
        answer = select(taken, order, rank, work)
        return answer.key, answer.equal > 1
