"""Walking along a row: an element at a time, or a vector at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from xdsl.ir import Attribute

from tilehist.dialects.common.types import like, vector_type
from tilehist.passes.builder import (
    Buffer,
    Operand,
    Value,
    coerce,
    first_lanes,
    index,
    loop,
    round_down,
    vscale,
    when,
)
from tilehist.passes.floats.unit import FloatUnit

ByteTable = Callable[[Buffer], Callable[[Value], Value]]
"""Loads a table of 256 bytes, and returns a function that looks up each lane of a register."""

_MOST_REGISTERS = 4
"""How many registers one step's widest values may fill."""


@dataclass(frozen=True, eq=False)
class Step:
    """What one turn of a loop takes: `lanes` elements from `col` on, or for 0 lanes, one."""

    col: Value
    lanes: int = 0
    mask: Value | None = None
    """The lanes that lie within the row, unless all do."""

    def load(self, row: Buffer) -> Value:
        if self.mask is not None:
            return row.load_masked(self.col, self.mask)
        return row.load(self.col, self.lanes) if self.lanes else row[self.col]

    def store(self, row: Buffer, value: Operand) -> None:
        if self.lanes:
            row.store(self.col, self.spread(value, row.element), self.mask)
        else:
            row[self.col] = value

    def spread(self, value: Operand, element: Attribute) -> Value:
        """A value in as many lanes as this step takes."""
        if self.mask is not None:
            return coerce(value, like(self.mask.type, element))
        return coerce(value, vector_type(self.lanes, element) if self.lanes else element)


@dataclass(frozen=True)
class Registers:
    """A target's vector registers and float instructions. Scalable ones have `bytes * vscale`."""

    bytes: int
    scalable: bool = False
    byte_table: ByteTable | None = None
    floats: FloatUnit = FloatUnit.NONE
    masks: bool = False
    """Whether a fixed-length load or store can leave out lanes, at next to no cost."""

    def lanes(self, *bits: int) -> int:
        """How many elements a step takes, where values of these widths are at work."""
        return 8 * self.bytes // max(min(bits), max(bits) // _MOST_REGISTERS)

    def vectors(self, count: Operand, lanes: int) -> Iterator[Step]:
        """A loop over a row's first `covered` elements, if there are vectors."""
        if self.scalable:
            with loop(0, count, vscale() * lanes, name="col") as col:
                yield Step(col, lanes, first_lanes(index(count) - col, lanes, scalable=True))
        elif lanes:
            with loop(0, self.covered(count, lanes), lanes, name="col") as col:
                yield Step(col, lanes)

    def covered(self, count: Operand, lanes: int) -> Value:
        if self.scalable:
            return index(count)
        return round_down(count, lanes) if lanes else index(0)

    def rest(self, count: Operand, lanes: int) -> Iterator[Step]:
        """A loop over the elements that fill no vector."""
        if not self.scalable:
            with loop(self.covered(count, lanes), count, name="col") as col:
                yield Step(col)

    def steps(self, count: Operand, *bits: int) -> Iterator[Step]:
        """Loops over a whole row. The caller's `for` builds the body of each."""
        lanes = self.lanes(*bits)
        yield from self.vectors(count, lanes)
        if not self.masks or index(count).known == 1:
            yield from self.rest(count, lanes)
            return
        col = self.covered(count, lanes)
        with when(col < count):
            yield Step(col, lanes, first_lanes(index(count) - col, lanes))

    def fill(self, row: Buffer, count: Operand, value: int) -> None:
        for step in self.steps(count, 8 * row.element_bytes):
            step.store(row, value)


SCALARS = Registers(0)


def fill(buffer: Buffer, start: Operand, stop: Operand, value: Operand) -> None:
    with loop(start, stop) as position:
        buffer[position] = value


def fill_unused(values: Buffer, indices: Buffer, start: Operand, stop: Operand) -> None:
    """Mark results that no element reached."""
    fill(values, start, stop, 0)
    fill(indices, start, stop, -1)
