"""
Sorting one piece in local memory. The elements stay put, and a list of their positions is sorted.

Each bit of the keys, from the lowest, splits the list stably in two with `Squeeze`. The scalar
unit never waits for the result.
"""

from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.registers import Stream
from tilehist.passes.ascend.device.rows import Piece
from tilehist.passes.ascend.device.vector_functions import (
    Repeats,
    each_register,
    each_repeat,
    registers_for,
    repeats_for,
    vector_function,
)
from tilehist.passes.ascend.device.words import WORD_LANES
from tilehist.passes.ascend.kernels.planes import load_keys
from tilehist.passes.builder import Value
from tilehist.runtime.elements import Element

BYTES_PER_ELEMENT = 6
"""Two lists of positions, and 16 bits of each key."""


class Order:
    def __init__(self, core: Core, element: Element, piece: int, descending: bool) -> None:
        self._element, self._descending = element, descending
        self.positions = core.buffer(16, piece, "positions")
        self._spare = core.buffer(16, piece, "spare_positions")
        self._digits = core.buffer(16, piece, "digits")

    def sort(self, piece: Piece, bytes: range) -> None:
        """List the piece's positions in the order of these bytes of its keys."""
        _list_all(self.positions, registers_for(piece.count, 16))
        repeats, turns = (
            repeats_for(piece.count, WORD_LANES),
            registers_for(piece.count, 8).named("turns"),
        )
        for low in bytes[::2]:
            high = min(low + 1, bytes[-1])
            with b.noted(f"Sort the piece's positions by bits {8 * low} to {8 * high + 7}."):
                _make_digits(self._digits, piece.data, turns, self._element, (low, high))
                self._split_by(8 * (high - low + 1), repeats)

    def _split_by(self, bits: int, repeats: Repeats) -> None:
        """Two bits at a time, so that the list ends in the buffer that it began in."""
        with b.loop(0, bits, 2, name="bit") as bit:
            mask = (b.Constant(1, b.I16) << bit.to(b.I16)).named("mask")
            lists = self.positions, self._spare
            for (source, target), tested in ((lists, mask), (lists[::-1], mask << 1)):
                _split(target, source, self._digits, repeats, tested, self._descending)


@vector_function
def _list_all(positions: Value, registers: Value) -> None:
    """Lists the positions 0, 1, 2 and so on."""
    with each_register(registers, 16) as offset:
        reg.store(positions, offset, [reg.arange(offset.to(b.I16)).named("here")])


@vector_function
def _make_digits(
    digits: Value, data: Value, turns: Value, element: Element, bytes: tuple[int, int]
) -> None:
    """Stores two bytes of each element's key, as one 16-bit digit."""
    with each_register(turns, 8) as offset:
        planes = load_keys(data, offset, element)
        reg.store(digits, offset, reg.join([planes[byte] for byte in bytes]))


@vector_function
def _split(
    target: Value, source: Value, digits: Value, repeats: Repeats, mask: Value, ones_first: bool
) -> None:
    """Splits a list of positions stably in two, by one bit of their digits."""
    stream, tested = Stream(target), reg.duplicate(mask).named("tested")
    for relation in ("ne", "eq") if ones_first else ("eq", "ne"):
        for offset, active in each_repeat(repeats, 16):
            here = reg.load(source, offset).named("here")
            bit = reg.both(reg.gather(digits, here, active).named("digit"), tested).named("bit")
            stream.append(here, reg.compare(bit, relation, 0, active).named("is_next"))
    stream.flush()
