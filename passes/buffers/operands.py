"""Tiles in memory, as the lowering of one op sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.passes.buffers.views import place_of
from tilehist.passes.builder import I64, INDEX, Buffer, Operand, Value, as_value, minimum, where
from tilehist.runtime.elements import Element, Kind


@dataclass(frozen=True, eq=False)
class Tile:
    """A row-major tile in a flat buffer. Static sizes are constants."""

    element: Element
    buffer: Buffer
    rows: Value
    cols: Value
    valid_rows: Value
    valid_cols: Value

    def row(self, number: Operand) -> Buffer:
        return self.buffer + self.cols * number

    @property
    def is_dense(self) -> Value:
        """Whether each row's valid elements end where the next row's start."""
        return self.cols == self.valid_cols

    def part(self, row: Operand, col: Operand, rows: Value, cols: Value) -> "Tile":
        return Tile(self.element, self.row(row) + col, rows, self.cols, rows, cols)


def place_in_memory(operand: SSAValue) -> Tile | Value:
    """What a view or an index stands for."""
    if not isinstance(operand.type, hist.TileType):
        return as_value(operand)
    buffer, sizes = place_of(operand)
    return Tile(operand.type.element, buffer, *sizes)


@dataclass(frozen=True, eq=False)
class Operands:
    """Where an op's operands and results are, and the scratch that its lowering asked for."""

    places: dict[SSAValue, Tile | Value]
    scratch: tuple[Buffer, ...]
    unread: SSAValue | None = None

    def is_read(self, result: SSAValue) -> bool:
        """False for a result that need not be written. It has a buffer all the same."""
        return result is not self.unread

    def __getitem__(self, tile: SSAValue) -> Tile:
        place = self.places[tile]
        assert isinstance(place, Tile)
        return place

    def number(self, index: SSAValue) -> Value:
        place = self.places[index]
        assert isinstance(place, Value)
        return place

    def per_row(self, column: SSAValue, row: Operand) -> Value:
        """What a per-row operand, tile or index, holds for `row`, as 64 bits and at least 0."""
        place = self.places[column]
        if isinstance(place, Value):
            return place.to(I64)
        value = place.row(0 if hist.is_shared(column) else row)[0]
        if place.element.kind is Kind.SIGNED:
            value = where(value < place.element.sign_bit, value, 0)
        return value.to(I64)

    def row_length(self, src: SSAValue, lengths: SSAValue | None, row: Operand) -> Value:
        """How many elements of a row take part."""
        if lengths is None:
            return self[src].valid_cols
        return minimum(self.per_row(lengths, row).to(INDEX), self[src].valid_cols).named("length")


OpLowering = Callable[[Any, Operands], None]
"""Emits the code for one op, whose class is the first argument's type."""
