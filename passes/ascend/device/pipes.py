"""Copies between global and local memory, and the order among a core's pipes."""

from collections.abc import Generator
from contextlib import contextmanager

from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import LocalType, Pipe, PipeAttr, lanes_for, local_bits
from tilehist.passes.ascend.device.registers import build
from tilehist.passes.builder import I1, INDEX, Buffer, Constant, Operand, Value, Var, index, when

SLOTS = 2

# A channel's slots take the flags below these.
_HANDOVER_EVENT = SLOTS
_ARRIVAL_EVENT = SLOTS + 1


def advance(pointer: Value, offset: Operand) -> Value:
    if index(offset).known == 0:
        return pointer
    return build(kernel.AdvanceOp, [pointer, index(offset)], pointer.type)[0]


def slot_pitch(count: int, bits: int) -> int:
    """Loads read whole registers, so a gap keeps them out of a slot that is being filled."""
    return count + lanes_for(bits)


def _slot(buffer: Value, slot: Value, count: int) -> Value:
    return advance(buffer, slot * slot_pitch(count, local_bits(buffer.ssa)))


def copy_in(pointer: Value, source: Buffer, count: Operand) -> None:
    build(kernel.CopyInOp, [pointer, Value(source.memref), index(source.offset), index(count)])


def copy_out(target: Buffer, pointer: Value, count: Operand) -> None:
    build(kernel.CopyOutOp, [pointer, Value(target.memref), index(target.offset), index(count)])


def get_number(pointer: Value, offset: Operand) -> Value:
    """An element of local memory, as an index."""
    assert isinstance(pointer.type, LocalType)
    return build(kernel.GetValueOp, [pointer, index(offset)], pointer.type.element)[0].to(INDEX)


def finish_all_pipes() -> None:
    build(kernel.BarrierOp, [], pipe=PipeAttr(Pipe.ALL))


def wait_for_all_cores() -> None:
    build(kernel.SyncAllOp, [])


def _flag(kind: type[kernel.FlagOp], source: Pipe, target: Pipe, event: Operand) -> None:
    build(kind, [index(event)], source=PipeAttr(source), target=PipeAttr(target))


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
        for slot in range(SLOTS):
            _flag(kernel.SetFlagOp, consumer, producer, slot)

    @contextmanager
    def turn(self) -> Generator[list[Value]]:
        _flag(kernel.WaitFlagOp, self._consumer, self._producer, self._slot)
        yield [
            _slot(buffer, self._slot, self.count).named(f"{buffer.ssa.name_hint}_slot")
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
        self.count = count
        self._slots, self._slot = slots, Var(0, "slot")
        self._held, self._spare = Var(-1, "held"), Var(-1, "spare")
        self._arriving = Var(Constant(0, I1), "arriving")

    def take(self, source: Buffer, count: Value) -> Value:
        """Where the vector unit finds this piece."""
        with when((self._held != source.offset) & (count > 0)):
            self.ask_for(source, count)
            self.close()
            held = self._held.get()
            self._held.set(self._spare)
            self._spare.set(held)
            self._slot.set(self._slot ^ 1)
        return _slot(self._slots, self._slot, self.count).named("piece")

    def ask_for(self, source: Buffer, count: Value) -> None:
        """Start the copy of a piece that will be taken next, unless it is there or empty."""
        with when((self._held != source.offset) & (self._spare != source.offset) & (count > 0)):
            self.close()
            hand_over(Pipe.V, Pipe.MTE2)
            copy_in(_slot(self._slots, self._slot ^ 1, self.count), source, count)
            _flag(kernel.SetFlagOp, Pipe.MTE2, Pipe.V, _ARRIVAL_EVENT)
            self._arriving.set(1)
            self._spare.set(source.offset)

    def close(self) -> None:
        """Make the vector unit wait for the copy that is under way, if any."""
        with when(self._arriving):
            _flag(kernel.WaitFlagOp, Pipe.MTE2, Pipe.V, _ARRIVAL_EVENT)
        self._arriving.set(0)
