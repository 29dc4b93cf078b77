from functools import partial

import numpy as np

from tilehist.backends.interpreter.machine import Action, Fault, Machine, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.interpreter.ops.ascend.core import Core, Pointer, core_of
from tilehist.backends.interpreter.ops.ascend.traffic import address_of
from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import Pipe, local_bits
from tilehist.dialects.ascend.hardware import LOCAL_MEMORY_BYTES
from tilehist.dialects.common.types import signed


@semantics(kernel.CoreIndexOp)
def _core_index(op: kernel.CoreIndexOp, machine: Machine) -> Action:
    core = core_of(machine)
    return lambda: core.index


@semantics(kernel.CoreCountOp)
def _core_count(op: kernel.CoreCountOp, machine: Machine) -> Action:
    core = core_of(machine)
    return lambda: core.launch.cores


@semantics(kernel.StreamBytesOp)
def _stream_bytes(op: kernel.StreamBytesOp, machine: Machine) -> Action:
    core = core_of(machine)

    def stream_bytes() -> int:
        if core.last_stream is None:
            raise Fault("no stream has been flushed")
        size, epoch = core.last_stream
        core.pipes.require_finished(Pipe.S, Pipe.V, epoch, "pipe v may still be writing the stream")
        return size

    return stream_bytes


@semantics(kernel.LocalBufferOp)
def _local_buffer(op: kernel.LocalBufferOp, machine: Machine) -> Action:
    if op.end > LOCAL_MEMORY_BYTES:
        raise Fault(f"it ends at byte {op.end:,}, but local memory has {LOCAL_MEMORY_BYTES:,}")
    name = f"%{op.result.name_hint or 'buffer'}"
    pointer = Pointer(name, range(op.start, op.end), op.start, local_bits(op.result) // 8)
    return lambda: pointer


@semantics(kernel.AdvanceOp)
def _advance(op: kernel.AdvanceOp, machine: Machine) -> Action:
    def advance(pointer: Pointer, offset: int) -> Pointer:
        return pointer + signed(offset, 64)

    return advance


def _start_copy(core: Core, pipe: Pipe, memory: Memory, offset: int, count: int) -> None:
    if not 1 <= count <= LOCAL_MEMORY_BYTES:
        raise Fault(f"a copy moves from 1 element to a whole buffer, found {signed(count, 64)}")
    core.touch(pipe, memory, offset, count, writes=pipe is Pipe.MTE3)


@semantics(kernel.CopyInOp)
def _copy_in(op: kernel.CopyInOp, machine: Machine) -> Action:
    core = core_of(machine)

    def copy_in(pointer: Pointer, memory: Memory, offset: int, count: int) -> None:
        _start_copy(core, Pipe.MTE2, memory, offset, count)
        core.write(Pipe.MTE2, pointer.aligned(), memory.load_many(offset, count).view(np.uint8))
        core.spoil_block((pointer + count).address)

    return copy_in


@semantics(kernel.CopyOutOp)
def _copy_out(op: kernel.CopyOutOp, machine: Machine) -> Action:
    core = core_of(machine)

    def copy_out(pointer: Pointer, memory: Memory, offset: int, count: int) -> None:
        _start_copy(core, Pipe.MTE3, memory, offset, count)
        data = core.read(Pipe.MTE3, pointer.aligned(), count * pointer.element_bytes)
        memory.store_many(offset, data.view(memory.data.dtype))

    return copy_out


@semantics(kernel.GetValueOp)
def _get_value(op: kernel.GetValueOp, machine: Machine) -> Action:
    core = core_of(machine)

    def get_value(memory: Pointer | Memory, offset: int) -> int:
        if isinstance(memory, Pointer):
            data = core.read(Pipe.S, memory + signed(offset, 64), memory.element_bytes)
            return int.from_bytes(data.tobytes(), "little")
        if memory.writable and address_of(memory) in core.launch.written_buffers:
            raise Fault(f"the kernel has written {memory.name}, so the cache may hold stale data")
        core.touch(Pipe.S, memory, offset, 1, writes=False)
        return memory.load(offset)

    return get_value


@semantics(kernel.ReadGlobalOp)
def _read_global(op: kernel.ReadGlobalOp, machine: Machine) -> Action:
    core = core_of(machine)

    def read_global(memory: Memory, offset: int) -> int:
        core.touch(Pipe.S, memory, offset, 1, writes=False)
        return memory.load(offset)

    return read_global


@semantics(kernel.SetValueOp)
def _set_value(op: kernel.SetValueOp, machine: Machine) -> Action:
    core = core_of(machine)

    def set_value(memory: Pointer | Memory, offset: int, value: int) -> None:
        if isinstance(memory, Pointer):
            data = np.frombuffer(value.to_bytes(memory.element_bytes, "little"), np.uint8)
            core.write(Pipe.S, memory + signed(offset, 64), data)
        else:
            core.touch(Pipe.S, memory, offset, 1, writes=True)
            memory.store(offset, value)

    return set_value


@semantics(kernel.SetFlagOp, kernel.WaitFlagOp)
def _flag(op: kernel.FlagOp, machine: Machine) -> Action:
    core, sets = core_of(machine), isinstance(op, kernel.SetFlagOp)

    def flag(source: Pipe, target: Pipe, event: int) -> None:
        (core.pipes.set_flag if sets else core.pipes.wait_flag)(source, target, event)

    return partial(flag, op.source.data, op.target.data)


@semantics(kernel.BarrierOp)
def _barrier(op: kernel.BarrierOp, machine: Machine) -> Action:
    core = core_of(machine)
    return lambda: core.pipes.barrier(op.pipe.data)


@semantics(kernel.SyncAllOp)
def _sync_all(op: kernel.SyncAllOp, machine: Machine) -> Action:
    core = core_of(machine)

    def sync_all() -> None:
        core.pipes.barrier(Pipe.ALL)
        core.meet()

    return sync_all
