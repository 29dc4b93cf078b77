"""Copies between global and local memory, and the order among a core's pipes."""

from collections.abc import Generator
from contextlib import contextmanager

from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import LocalType, Pipe, PipeAttr, lanes_for, local_bits
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.functions import scalar_function
from tilehist.passes.ascend.device.registers import build
from tilehist.passes.builder import (
    Buffer,
    Operand,
    Value,
    Var,
)

SLOTS = 2
"""One to work on, and one to fill meanwhile."""

Upcoming = tuple[Value, Value]
"""A piece that will be needed: its offset in global memory, and its count."""

# A channel's slots take the flags below these.
_HANDOVER_EVENT = SLOTS
_ARRIVAL_EVENT = SLOTS + 1


def advance(pointer: Value, offset: Operand) -> Value:
    if b.index(offset).known == 0:
        return pointer
    return build(kernel.AdvanceOp, [pointer, b.index(offset)], pointer.type)[0]


def slot_pitch(count: int, bits: int) -> int:
    """Loads read whole registers, so a gap keeps them out of a slot that is being filled."""
    return count + lanes_for(bits)


def _slot(buffer: Value, slot: Value, count: int) -> Value:
    return advance(buffer, b.as_value(slot.ssa) * slot_pitch(count, local_bits(buffer.ssa)))


def copy_in(pointer: Value, source: Buffer, count: Operand) -> None:
    build(kernel.CopyInOp, [pointer, Value(source.memref), b.index(source.offset), b.index(count)])


def copy_out(target: Buffer, pointer: Value, count: Operand) -> None:
    build(kernel.CopyOutOp, [pointer, Value(target.memref), b.index(target.offset), b.index(count)])


def get_number(pointer: Value, offset: Operand) -> Value:
    """An element of local memory, as an index."""
    assert isinstance(pointer.type, LocalType)
    return build(kernel.GetValueOp, [pointer, b.index(offset)], pointer.type.element)[0].to(b.INDEX)


def finish_all_pipes() -> None:
    build(kernel.BarrierOp, [], pipe=PipeAttr(Pipe.ALL))


def wait_for_all_cores() -> None:
    build(kernel.SyncAllOp, [])


def _flag(kind: type[kernel.FlagOp], source: Pipe, target: Pipe, event: Operand) -> None:
    build(kind, [b.index(event)], source=PipeAttr(source), target=PipeAttr(target))


def hand_over(source: Pipe, target: Pipe, event: Operand = _HANDOVER_EVENT) -> None:
    """What `target` is given from here on comes after all that `source` has been given."""
    _flag(kernel.SetFlagOp, source, target, event)
    _flag(kernel.WaitFlagOp, source, target, event)


@contextmanager
def reading_results() -> Generator[None]:
    """Let the scalar unit read what the vector unit has written. It issues nothing meanwhile."""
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
        for slot in range(SLOTS):  # Both start as free.
            _flag(kernel.SetFlagOp, consumer, producer, slot)

    @contextmanager
    def turn(self) -> Generator[list[Value]]:
        _flag(kernel.WaitFlagOp, self._consumer, self._producer, self._slot)
        yield [
            _slot(buffer, self._slot, self.count).named(str(buffer.ssa.name_hint).removesuffix("s"))
            for buffer in self._buffers
        ]
        _flag(kernel.SetFlagOp, self._consumer, self._producer, self._slot)
        self._slot.set(self._slot ^ 1)

    def pass_on(self) -> None:
        hand_over(self._producer, self._consumer, self._slot)

    def close(self) -> None:
        for slot in range(SLOTS):
            _flag(kernel.WaitFlagOp, self._consumer, self._producer, slot)


class Cache:
    """
    Two slots that remember which pieces of one buffer they hold, by the offset of each.

    The vector unit works on one slot while the next piece arrives in the other, the spare. So a
    row of one or two pieces is copied once, however many passes read it.
    """

    def __init__(self, slots: Value, count: int) -> None:
        self.count, self._slots = count, slots
        self._arriving = Var(b.Constant(0, b.I1), "arriving")
        self._state = Var(0, "slot"), Var(-1, "held"), Var(-1, "spare"), self._arriving

    def take(self, source: Buffer, count: Value, upcoming: Upcoming | None = None) -> Value:
        """Where the vector unit finds this piece. The copy of the upcoming one is started."""
        pitch = slot_pitch(self.count, local_bits(self._slots.ssa))
        following, its_count = upcoming or (None, None)
        pieces = Value(source.memref), b.index(source.offset), count, following, its_count
        slot, held, spare, arriving = self._state
        b.assign(self._state, _take_piece(self._slots, pitch, *pieces, slot, held, spare, arriving))
        return _slot(self._slots, slot, self.count).named("piece")

    def close(self) -> None:
        _await_copy(self._arriving)


@scalar_function
def _take_piece(
    slots: Value,
    pitch: int,
    source: Value,
    offset: Value,
    count: Value,
    upcoming: Value | None,
    upcoming_count: Value | None,
    slot: Value,
    held: Value,
    spare: Value,
    arriving: Value,
) -> tuple[Value, ...]:
    """Brings a piece into `slot`. `held` and `spare` are the offsets of what the two slots hold."""
    slot, spare, arriving = Var(slot, "slot"), Var(spare, "spare"), Var(arriving, "arriving")
    held = Var(held, "held")

    def start_copy(offset: Value, count: Value) -> None:
        _await_copy(arriving)
        hand_over(Pipe.V, Pipe.MTE2)
        other = advance(slots, (slot ^ 1) * pitch).named("other_slot")
        copy_in(other, Buffer(source.ssa, offset), count)
        _flag(kernel.SetFlagOp, Pipe.MTE2, Pipe.V, _ARRIVAL_EVENT)
        b.assign([spare, arriving], [offset, 1])

    with b.when((held != offset) & (count > 0)):
        with b.when(spare != offset):
            start_copy(offset, count)
        _await_copy(arriving)
        b.assign([slot, held, spare, arriving], [slot ^ 1, spare, held, 0])
    if upcoming is not None and upcoming_count is not None:
        with b.noted("The next piece arrives while the vector unit works on this one."):
            with b.when((held != upcoming) & (spare != upcoming) & (upcoming_count > 0)):
                start_copy(upcoming, upcoming_count)
    return slot.get(), held.get(), spare.get(), arriving.get()


def _await_copy(arriving: Value) -> None:
    """Make the vector unit wait for the copy that is under way, if any."""
    with b.when(arriving):
        _flag(kernel.WaitFlagOp, Pipe.MTE2, Pipe.V, _ARRIVAL_EVENT)
