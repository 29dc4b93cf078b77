"""One core at work on one tile op: its rows, its local memory, and the order among its pipes."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import LocalType, Pipe, PipeAttr, lanes_for
from tilehist.dialects.ascend.hardware import BLOCK_BYTES
from tilehist.dialects.common.types import INDEX, integer, signless
from tilehist.passes.ascend import registers
from tilehist.passes.ascend.registers import build
from tilehist.passes.builder import (
    Buffer,
    Constant,
    Operand,
    Value,
    Var,
    index,
    loop,
    minimum,
    result,
)
from tilehist.passes.tiles import Operands, Tile
from tilehist.runtime.elements import Element

_SLOTS = 2
_HANDOVER_EVENT = _SLOTS
_FILL_REGISTERS = 8


def advance(pointer: Value, offset: Operand) -> Value:
    if index(offset).known == 0:
        return pointer
    return build(kernel.AdvanceOp, [pointer, index(offset)], pointer.type)[0]


def copy_in(pointer: Value, source: Buffer, count: Operand) -> None:
    build(kernel.CopyInOp, [pointer, Value(source.memref), index(source.offset), index(count)])


def copy_out(target: Buffer, pointer: Value, count: Operand) -> None:
    build(kernel.CopyOutOp, [pointer, Value(target.memref), index(target.offset), index(count)])


def get_value(pointer: Value, offset: Operand) -> Value:
    assert isinstance(pointer.type, LocalType)
    return build(kernel.GetValueOp, [pointer, index(offset)], pointer.type.element)[0]


def barrier(pipe: Pipe) -> None:
    build(kernel.BarrierOp, [], pipe=PipeAttr(pipe))


def _flag(kind: type[kernel.FlagOp], source: Pipe, target: Pipe, event: Operand) -> None:
    build(kind, [index(event)], source=PipeAttr(source), target=PipeAttr(target))


def hand_over(source: Pipe, target: Pipe, event: Operand = _HANDOVER_EVENT) -> None:
    """What `target` is given from here on comes after all that `source` has been given."""
    _flag(kernel.SetFlagOp, source, target, event)
    _flag(kernel.WaitFlagOp, source, target, event)


@contextmanager
def reading_results() -> Generator[None]:
    """Let the scalar unit read what the vector unit has written."""
    hand_over(Pipe.V, Pipe.S)
    yield
    hand_over(Pipe.S, Pipe.V)


class Channel:
    """
    Double buffering: one pipe fills a slot while another still works on the other slot.

    A turn is `with channel.turn() as buffers:`, the producer's work, `channel.pass_on()`, and the
    consumer's work. Each slot has one flag that says it is full and one that says it is free.
    """

    def __init__(self, producer: Pipe, consumer: Pipe, buffers: list[Value], count: int) -> None:
        self.count = count
        self._producer, self._consumer, self._buffers = producer, consumer, buffers
        self._slot = Var(0, "in_slot" if producer is Pipe.MTE2 else "out_slot")
        for slot in range(_SLOTS):
            _flag(kernel.SetFlagOp, consumer, producer, slot)

    @contextmanager
    def turn(self) -> Generator[list[Value]]:
        _flag(kernel.WaitFlagOp, self._consumer, self._producer, self._slot)
        yield [
            advance(buffer, self._slot * self.count).named(f"{buffer.ssa.name_hint}_slot")
            for buffer in self._buffers
        ]
        _flag(kernel.SetFlagOp, self._consumer, self._producer, self._slot)
        self._slot.set(self._slot ^ 1)

    def pass_on(self) -> None:
        hand_over(self._producer, self._consumer, self._slot)

    def close(self) -> None:
        for slot in range(_SLOTS):
            _flag(kernel.WaitFlagOp, self._consumer, self._producer, slot)


class Core:
    """
    What the lowering of one op works with. Row `r` of every tile belongs to core `r % cores`, so
    a core finds the intermediates of its rows where it left them.
    """

    def __init__(self, operands: Operands, *, shares_rows: bool) -> None:
        self._free_address = 0
        self._channels: list[Channel] = []
        self._first_row, self._row_step = index(0), index(1)
        if shares_rows:
            self._first_row = core_index()
            self._row_step = result(kernel.CoreCountOp(result_types=[INDEX])).named("cores")
        places = dict(operands.places)
        for value, place in places.items():
            if isinstance(place, Tile):
                staging = None
                if not is_input(value):
                    staging = self.buffer(place.element.bits, 1, "staging")
                buffer = _Readable(place.buffer.memref, place.buffer.offset, staging)
                places[value] = replace(place, buffer=buffer)
        self.operands = replace(operands, places=places)

    def rows(self, count: Operand) -> AbstractContextManager[Value]:
        """A loop over this core's share of `count` rows."""
        return loop(self._first_row, index(count), self._row_step, name="row")

    def buffer(self, bits: int, count: int, name: str) -> Value:
        address = self._free_address
        self._free_address += round_up(count * bits // 8, BLOCK_BYTES)
        properties = {"address": IntegerAttr(address, i64), "count": IntegerAttr(count, i64)}
        kind = LocalType(integer(bits))
        return build(kernel.LocalBufferOp, [], kind, **properties)[0].named(name)

    def channel(self, producer: Pipe, consumer: Pipe, count: int, **elements: Element) -> Channel:
        """Two slots of `count` elements for each named buffer."""
        buffers = [self.buffer(e.bits, _SLOTS * count, name) for name, e in elements.items()]
        self._channels.append(Channel(producer, consumer, buffers, count))
        return self._channels[-1]

    def finish(self) -> None:
        """Leave no flag raised and no work running, so that the next op starts afresh."""
        for channel in self._channels:
            channel.close()
        barrier(Pipe.ALL)


def is_input(view: SSAValue) -> bool:
    """Whether a view shows an argument of the kernel, which no op writes."""
    assert isinstance(view.owner, hist.ViewOp)
    buffer, function = view.owner.buffer, view.owner.parent_op()
    assert isinstance(function, FuncOp)
    signature = signature_of(function)
    assert signature is not None
    return buffer in function.args[: len(signature.parameters) - len(signature.results)]


def core_index() -> Value:
    return result(kernel.CoreIndexOp(result_types=[INDEX])).named("core")


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def piece_for(cols: Value, largest: int) -> int:
    """Elements per slot: whole repeats of 256, and no more than a row of static length needs."""
    return largest if cols.known is None else min(largest, round_up(max(cols.known, 1), 256))


@contextmanager
def in_pieces(
    start: Operand, stop: Operand, piece: int, name: str
) -> Generator[tuple[Value, Value]]:
    """A loop that gives the start and the size of each piece of a range."""
    with loop(start, stop, piece, name=name) as first:
        yield first, minimum((index(stop) - first).named("left"), piece).named("count")


class Filler:
    """Writes one value to stretches of global memory, from a local buffer that is full of it."""

    def __init__(self, core: Core, element: Element, value: int, name: str) -> None:
        self._count = _FILL_REGISTERS * lanes_for(element.bits)
        self._buffer = core.buffer(element.bits, self._count, name)
        registers.fill(self._buffer, Constant(value, signless(element)), _FILL_REGISTERS)
        hand_over(Pipe.V, Pipe.MTE3)

    def fill(self, row: Buffer, start: Operand, stop: Operand) -> None:
        with in_pieces(start, stop, self._count, "col") as (col, count):
            copy_out(row + col, self._buffer, count)


@dataclass(frozen=True, eq=False)
class _Readable(Buffer):
    """Global memory whose elements the scalar unit can read, for filters and lengths."""

    staging: Value | None = None
    """The scalar cache misses what the kernel has written, so that goes through local memory."""

    def __add__(self, distance: Operand) -> _Readable:
        return replace(self, offset=index(self.offset) + distance)

    def __getitem__(self, position: Operand) -> Value:
        if self.staging is None:
            place = [Value(self.memref), index(self.offset) + position]
            return build(kernel.GetValueOp, place, self.element)[0]
        copy_in(self.staging, self + position, 1)
        hand_over(Pipe.MTE2, Pipe.S)
        value = get_value(self.staging, 0)
        hand_over(Pipe.S, Pipe.MTE2)
        return value
