from math import prod

import numpy as np
from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.machine import Action, Fault, Machine, dtype_of, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects.common.types import as_memref, signed
from tilehist.runtime import limits
from tilehist.runtime.inputs import check_memory


def _shape(buffer: SSAValue, dynamic_sizes: tuple[int, ...]) -> list[int]:
    kind = as_memref(buffer.type)
    assert kind is not None
    sizes = iter(dynamic_sizes)
    return [next(sizes) if size == DYNAMIC_INDEX else size for size in kind.get_shape()]


@semantics(memref.AllocaOp)
def _allocate(op: memref.AllocaOp, machine: Machine) -> Action:
    dtype, name = dtype_of(op.memref.type), f"%{op.memref.name_hint or 'alloca'}"
    shape = _shape(op.memref, ())
    return lambda: Memory.unwritten(name, np.empty(prod(shape), dtype), shape)


@semantics(memref.AllocOp)
def _allocate_on_heap(op: memref.AllocOp, machine: Machine) -> Action:
    dtype, name = dtype_of(op.memref.type), f"%{op.memref.name_hint or 'alloc'}"

    def allocate(*dynamic_sizes: int) -> Memory:
        shape = _shape(op.memref, dynamic_sizes)
        check_memory(2 * prod(shape) * dtype.itemsize)
        return Memory.unwritten(name, np.empty(prod(shape), dtype), shape)

    return allocate


@semantics(memref.DeallocOp)
def _free(op: memref.DeallocOp, machine: Machine) -> Action:
    def free(memory: Memory) -> None:
        memory.written[:] = 0  # So that a later read is caught.

    return free


@semantics(memref.ViewOp)
def _view(op: memref.ViewOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)

    def view(source: Memory, byte_offset: int, *dynamic_sizes: int) -> Memory:
        shape = _shape(op.result, dynamic_sizes)
        if max(shape, default=0) > limits.TILE_ELEMENTS:
            raise Fault(f"{signed(max(shape) % (1 << 64), 64)} cannot be a size")
        memory = source.view(byte_offset, prod(shape), dtype)
        memory.shape = tuple(shape)
        return memory

    return view


@semantics(memref.CastOp)
def _cast(op: memref.CastOp, machine: Machine) -> Action:
    kind = as_memref(op.dest.type)
    assert kind is not None

    def cast(memory: Memory) -> Memory:
        sizes = zip(kind.get_shape(), memory.shape, strict=True)
        if any(size not in (DYNAMIC_INDEX, found) for size, found in sizes):
            raise Fault(f"{memory.name} has the shape {list(memory.shape)}, so it is no {kind}")
        return memory

    return cast


@semantics(memref.DimOp)
def _dim(op: memref.DimOp, machine: Machine) -> Action:
    def dim(memory: Memory, dimension: int) -> int:
        if dimension >= len(memory.shape):
            raise Fault(f"{memory.name} has no dimension {dimension}")
        return memory.shape[dimension]

    return dim


@semantics(memref.LoadOp)
def _load(op: memref.LoadOp, machine: Machine) -> Action:
    def load(memory: Memory, *indices: int) -> int:
        return memory.load(memory.position(indices))

    return Memory.load if len(op.indices) == 1 else load


@semantics(memref.StoreOp)
def _store(op: memref.StoreOp, machine: Machine) -> Action:
    def store_flat(value: int, memory: Memory, position: int) -> None:
        memory.store(position, value)

    def store(value: int, memory: Memory, *indices: int) -> None:
        memory.store(memory.position(indices), value)

    return store_flat if len(op.indices) == 1 else store


@semantics(memref.ExtractAlignedPointerAsIndexOp)
def _address(op: memref.ExtractAlignedPointerAsIndexOp, machine: Machine) -> Action:
    def address(memory: Memory) -> int:
        return memory.data.ctypes.data

    return address
