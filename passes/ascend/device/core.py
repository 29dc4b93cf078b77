"""One core at work on one tile op: its rows, and its local memory."""

from collections.abc import Callable, Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import LocalType, Pipe, lanes_for
from tilehist.dialects.ascend.hardware import BLOCK_BYTES
from tilehist.dialects.common.types import integer, signless
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import pipes
from tilehist.passes.ascend.device.pipes import Cache, Channel, copy_out, hand_over
from tilehist.passes.ascend.device.registers import build
from tilehist.passes.ascend.device.row_shares import Share
from tilehist.passes.ascend.device.vector_functions import fill
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    Buffer,
    Operand,
    Value,
)
from tilehist.runtime.elements import Element

REPEAT = lanes_for(8)
"""Pieces are multiples of this many elements, which fill whole registers at every width."""

_FILL_REGISTERS = 8
"""2 KiB, which fits in the local memory that the largest slots leave."""


class Core:
    """What the lowering of one op works with."""

    def __init__(
        self, operands: Operands, share: Share, most_cols: Callable[[SSAValue], int]
    ) -> None:
        self.operands, self.share, self._most_cols = operands, share, most_cols
        self._free_address = 0
        self._open: list[Channel | Cache] = []

    @contextmanager
    def rows(self, count: Operand) -> Generator[Value]:
        """A loop over this core's share of `count` rows."""
        with self.share.rows(count).each() as (row, _):
            yield row

    def is_huge(self, src: SSAValue, lengths: SSAValue | None) -> Value:
        """Whether the counts of a row may need more than 32 bits."""
        is_capped = lengths is not None and hist.element_of(lengths).bits <= 32
        if is_capped or self._most_cols(src) < 1 << 32:
            return b.Constant(0, b.I1)
        return (self.operands[src].valid_cols >= 1 << 32).named("is_huge")

    def buffer(self, bits: int, count: int, name: str) -> Value:
        size = round_up(count * bits // 8, BLOCK_BYTES)
        pointer = self.next_buffer_as(bits, size * 8 // bits, name)
        self._free_address += size
        return pointer

    def next_buffer_as(self, bits: int, count: int, name: str) -> Value:
        """The memory that the next buffer will get, as other elements."""
        address, elements = IntegerAttr(self._free_address, i64), IntegerAttr(count, i64)
        kind = LocalType(integer(bits))
        return build(kernel.LocalBufferOp, [], kind, address=address, count=elements)[0].named(name)

    def channel(self, producer: Pipe, consumer: Pipe, count: int, **elements: Element) -> Channel:
        """Two slots of `count` elements for each named buffer."""
        buffers = [self._slots(e, count, f"{name}_slots") for name, e in elements.items()]
        self._open.append(channel := Channel(producer, consumer, buffers, count))
        return channel

    def cache(self, element: Element, count: int) -> Cache:
        self._open.append(cache := Cache(self._slots(element, count, "slots"), count))
        return cache

    def finish(self) -> None:
        """Afterwards all local memory is free."""
        with b.noted("Leave no flag raised and no work running."):
            while self._open:
                self._open.pop().close()
            pipes.finish_all_pipes()
        self._free_address = 0

    def _slots(self, element: Element, count: int, name: str) -> Value:
        return self.buffer(element.bits, pipes.slot_pitch(count, element.bits) + count, name)


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def piece_for(cols: Value, largest: int) -> int:
    """Elements per slot: whole repeats, and no more than a row of static length needs."""
    largest -= largest % REPEAT
    return largest if cols.known is None else min(largest, round_up(max(cols.known, 1), REPEAT))


@contextmanager
def in_pieces(
    start: Operand, stop: Operand, piece: int, name: str
) -> Generator[tuple[Value, Value]]:
    """A loop that gives the start and the size of each piece of a range."""
    with b.loop(start, b.index(stop).named(f"{name}_limit"), piece, name=name) as first:
        yield first, b.minimum(b.index(stop) - first, piece).named("count")


class Filler:
    """Writes one value to stretches of global memory, from a local buffer that is full of it."""

    def __init__(self, core: Core, element: Element, value: int, name: str) -> None:
        self._count = _FILL_REGISTERS * lanes_for(element.bits)
        self._buffer = core.buffer(element.bits, self._count, name)
        fill(self._buffer, b.Constant(value, signless(element)), self._count)
        hand_over(Pipe.V, Pipe.MTE3)

    def fill(self, row: Buffer, start: Operand, stop: Operand) -> None:
        with in_pieces(start, stop, self._count, "col") as (col, count):
            copy_out(row + col, self._buffer, count)
