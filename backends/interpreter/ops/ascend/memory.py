import numpy as np
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.machine import Action, Fault, Machine, dtype_of, semantics
from tilehist.backends.interpreter.ops.ascend.compute import even_and_odd
from tilehist.backends.interpreter.ops.ascend.core import Core, Pointer, Stream, core_of
from tilehist.dialects.ascend import memory
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.ascend.hardware import REGISTER_BYTES
from tilehist.runtime.call import Array

_Load = memory.LoadOp | memory.LoadDeinterleavedOp


def _bytes_of(register: Array) -> Array:
    return np.ascontiguousarray(register).view(np.uint8)


def _is_updated(pointer: SSAValue) -> bool:
    """A load and a store through one pointer count as an update, which registers keep in order."""
    return any(isinstance(use.operation, _Load) for use in pointer.uses)


@semantics(memory.LoadOp)
def _load(op: memory.LoadOp, machine: Machine) -> Action:
    core, dtype = core_of(machine), dtype_of(op.result.type)

    def load(pointer: Pointer, offset: int) -> Array:
        return core.load((pointer + offset).aligned(), REGISTER_BYTES).view(dtype)

    return load


@semantics(memory.LoadDeinterleavedOp)
def _load_deinterleaved(op: memory.LoadDeinterleavedOp, machine: Machine) -> Action:
    core, dtype = core_of(machine), dtype_of(op.even.type)

    def load(pointer: Pointer, offset: int) -> tuple[Array, Array]:
        return even_and_odd(core.load((pointer + offset).aligned(), 2 * REGISTER_BYTES).view(dtype))

    return load


@semantics(memory.StoreOp)
def _store(op: memory.StoreOp, machine: Machine) -> Action:
    core = core_of(machine)
    in_place = _is_updated(op.pointer)

    def store(pointer: Pointer, offset: int, source: Array, mask: Array) -> None:
        target = (pointer + offset).aligned()
        active = np.flatnonzero(np.repeat(mask, source.itemsize))
        if len(active):
            data = _bytes_of(source)[: active[-1] + 1]
            core.write(Pipe.V, target, data, active, in_place=in_place)

    return store


@semantics(memory.GatherOp)
def _gather(op: memory.GatherOp, machine: Machine) -> Action:
    core, size = core_of(machine), op.word_bits // 8

    def gather(pointer: Pointer, indices: Array, mask: Array) -> Array:
        gathered, wanted = np.zeros_like(indices), indices[mask].astype(np.int64)
        if len(wanted):
            used = wanted[:, None] * size + np.arange(size)
            data = core.read(Pipe.V, pointer.aligned(), int(used.max()) + 1, used)
            gathered[mask] = data.view(f"u{size}")[wanted]
        return gathered

    return gather


@semantics(memory.OpenStreamOp)
def _open_stream(op: memory.OpenStreamOp, machine: Machine) -> Action:
    core = core_of(machine)

    def open_stream() -> Stream:
        if core.stream is not None:
            raise Fault("the last stream was never flushed")
        core.stream, core.last_stream = Stream(), None
        return core.stream

    return open_stream


@semantics(memory.SqueezeOp)
def _squeeze(op: memory.SqueezeOp, machine: Machine) -> Action:
    core = core_of(machine)

    def squeeze(source: Array, mask: Array) -> Array:
        if core.stream is None or core.stream.squeezed is not None:
            raise Fault("it must alternate with ascend.append, in an open stream")
        kept, packed = source[mask], np.zeros_like(source)
        packed[: len(kept)], core.stream.squeezed = kept, kept.nbytes
        return packed

    return squeeze


def _continue(core: Core, stream: Stream, pointer: Pointer) -> None:
    if stream is not core.stream:
        raise Fault("the stream is already flushed")
    if stream.pointer not in (None, pointer):
        raise Fault("a stream must keep to one pointer")
    stream.pointer = pointer


@semantics(memory.AppendOp)
def _append(op: memory.AppendOp, machine: Machine) -> Action:
    core = core_of(machine)

    def append(pointer: Pointer, source: Array, stream: Stream) -> None:
        _continue(core, stream, pointer)
        if stream.squeezed is None:
            raise Fault("it must follow an ascend.squeeze")
        stream.parts.append(_bytes_of(source)[: stream.squeezed])
        stream.squeezed = None

    return append


@semantics(memory.FlushOp)
def _flush(op: memory.FlushOp, machine: Machine) -> Action:
    core = core_of(machine)
    in_place = _is_updated(op.pointer)

    def flush(pointer: Pointer, stream: Stream) -> None:
        _continue(core, stream, pointer)
        if stream.squeezed is not None:
            raise Fault("the last ascend.squeeze has no ascend.append")
        if size := sum(map(len, stream.parts)):
            core.write(Pipe.V, pointer, np.concatenate(stream.parts), in_place=in_place)
        core.stream, core.last_stream = None, (size, core.pipes.epoch(Pipe.V))

    return flush


@semantics(memory.MemoryBarrierOp)
def _memory_barrier(op: memory.MemoryBarrierOp, machine: Machine) -> Action:
    return core_of(machine).order_vector_work
