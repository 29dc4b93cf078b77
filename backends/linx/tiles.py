"""The tile registers. Both ways of running share them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.linx.memory import DEFINED
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import DataType, Dimensions, TileResult, TileSource, spell_size
from tilehist.runtime.call import Array

_JUNK = 0xCD
"""Any byte but 0 would do, for what a tile register holds where nothing was written."""


def _refuse(problem: str | None) -> None:
    if problem is not None:
        raise Fault(problem)


def _dtype(element: DataType) -> np.dtype[Any]:
    return np.dtype(f"<u{element.size}")


@dataclass(frozen=True, eq=False)
class Tile:
    """Bytes, each marked as defined or not, and the type and shape that they were written with."""

    data: Array
    marks: Array
    element: DataType
    shape: Dimensions
    has_disputed_padding: bool = False
    """Whether what lies outside its valid region is a THISTOGRAM's PadValue."""

    @staticmethod
    def new(size: int, shape: Dimensions, element: DataType, pad: Pad) -> Tile:
        """A result, before its valid region is written."""
        _refuse(shape.problem(element, "the result's", size))
        if size > isa.MAX_TILE_BYTES:
            raise Fault(f"a tile is at most {spell_size(isa.MAX_TILE_BYTES)}")
        data = np.full(size, _JUNK, np.uint8)
        if pad is not Pad.NULL:
            data[: size - size % element.size].view(_dtype(element))[:] = _pad_bits(pad, element)
        return Tile(data, np.full(size, DEFINED * (pad is not Pad.NULL), np.uint8), element, shape)

    def region(self, shape: Dimensions, element: DataType) -> tuple[Array, Array]:
        """The bytes of each valid row, and their marks, as a block of this shape sees them."""
        _refuse(shape.problem(element, "the source's", len(self.data)))
        extents = (shape.valid_rows, shape.valid_cols * element.size)
        strides = (shape.cols * element.size, 1)
        data, marks = (
            np.ndarray(extents, np.uint8, a, 0, strides) for a in (self.data, self.marks)
        )
        return data, marks

    def values(self, shape: Dimensions, element: DataType, role: str) -> Array:
        data, marks = self.region(shape, element)
        if not marks.all():
            row, byte = np.argwhere(marks == 0)[0]
            raise Fault(f"{role}[{row}, {byte // element.size}] was never written")
        return data.view(f"<{'u' if element.is_unsigned else 'i'}{element.size}")

    def holding(self, values: Array) -> Tile:
        """Write the valid region, keeping the low bits of each value."""
        data, marks = self.region(self.shape, self.element)
        data.view(_dtype(self.element))[:], marks[:] = values, DEFINED
        return self

    def first_column(self, rows: int) -> Array:
        """`idx[0, 0]` to `idx[rows - 1, 0]`. No operand gives idx a pitch, so it keeps its own."""
        pitch = self.shape.cols * self.element.size
        if (held := -(-len(self.data) // pitch)) < rows:
            raise Fault(f"idx needs {rows} rows, but its tile holds {held}")
        if not (marks := self.marks[::pitch][:rows]).all():
            raise Fault(f"idx[{np.argmin(marks)}, 0] was never written")
        return self.data[::pitch][:rows]


def _pad_bits(pad: Pad, element: DataType) -> int:
    ones = (1 << (8 * element.size)) - 1
    if pad is Pad.ZERO or element.is_unsigned:
        return ones if pad is Pad.MAX else 0
    if not element.is_integer:
        raise Fault(f"tilehist does not pad {element} tiles with their {pad}")
    return ones // 2 + (pad is Pad.MIN)


class TileRegisters:
    """Four hands, newest tile first. A released tile keeps its place, as None."""

    def __init__(self) -> None:
        self._hands: dict[str, list[Tile | None]] = {hand: [] for hand in isa.HANDS}
        self._live_bytes = 0

    def read(self, source: TileSource) -> Tile:
        hand = self._hands[source.hand]
        name = f"{source.hand}#{source.depth}"
        if source.depth > len(hand):
            raise Fault(f"{name} was never written: the hand has had {len(hand)} tile(s)")
        if (tile := hand[source.depth - 1]) is None:
            raise Fault(f"{name} was released by an earlier read without .reuse")
        return tile

    def commit(self, sources: Sequence[TileSource], result: tuple[TileResult, Tile] | None) -> None:
        """Release what the block read for the last time, then append its result."""
        if result is not None:
            if result[0].hand not in self._hands:
                raise Fault(f"tilehist runs only the hands t, u, m and n, not {result[0].hand}")
            if (needed := self._live_bytes + result[0].size) > isa.LIVE_TILE_BYTES:
                limit = spell_size(isa.LIVE_TILE_BYTES)
                raise Fault(f"the live tiles need {spell_size(needed)}, but there are only {limit}")
        kept = {(source.hand, source.depth) for source in sources if source.reuse}
        for source in sources:
            if (source.hand, source.depth) not in kept:
                self._release(self._hands[source.hand], source.depth - 1)
        if result is not None:
            place, tile = result
            hand = self._hands[place.hand]
            hand.insert(0, tile)
            self._live_bytes += place.size
            if len(hand) > isa.HAND_DEPTH:
                self._release(hand, -1)
                hand.pop()

    def _release(self, hand: list[Tile | None], position: int) -> None:
        if (tile := hand[position]) is not None:
            self._live_bytes -= len(tile.data)
            hand[position] = None
