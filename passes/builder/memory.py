"""Flat buffers, indexed like arrays and advanced like pointers."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith, memref, vector
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute, SSAValue

from tilehist.dialects import vec
from tilehist.dialects.common.types import as_vector, bits_of, like, scalar_of, vector_type
from tilehist.passes.builder.operations import where
from tilehist.passes.builder.scopes import emit, hoist
from tilehist.passes.builder.values import I1, I32, Constant, Operand, Value, coerce, index, result


@dataclass(frozen=True, eq=False)
class Buffer:
    """A position in a one-dimensional memref. `buffer + n` starts n elements further on."""

    memref: SSAValue
    offset: Operand = 0

    @property
    def element(self) -> Attribute:
        return scalar_of(self.memref.type)

    @property
    def element_bytes(self) -> int:
        return bits_of(self.element) // 8

    def address(self, position: Operand = 0) -> SSAValue:
        """The memref's own index for `position`."""
        return (index(self.offset) + position).ssa

    def __add__(self, distance: Operand) -> Buffer:
        return Buffer(self.memref, index(self.offset) + distance)

    def __getitem__(self, position: Operand) -> Value:
        return result(memref.LoadOp.get(self.memref, [self.address(position)]))

    def __setitem__(self, position: Operand, value: Operand) -> None:
        stored = coerce(value, self.element).ssa
        emit(memref.StoreOp.get(stored, self.memref, [self.address(position)]))

    def load(self, position: Operand, lanes: int, *, scalable: bool = False) -> Value:
        kind = vector_type(lanes, self.element, scalable)
        return result(vector.LoadOp(self.memref, [self.address(position)], kind))

    def load_masked(self, position: Operand, mask: Value) -> Value:
        """A vector whose inactive lanes are zero. Their memory is not touched."""
        kind = as_vector(like(mask.type, self.element))
        assert kind is not None
        where, zeros = [self.address(position)], Constant(0, kind).ssa
        return result(vector.MaskedLoadOp(self.memref, where, mask.ssa, zeros, kind))

    def gather(self, positions: Value, mask: Value | None = None) -> Value:
        """The element at each position, or 0 in an inactive lane. 32 bits and more are signed."""
        wide = positions.to(I32) if positions.bits < 32 else positions
        active = Constant(1, like(wide.type, I1)) if mask is None else mask
        operands = [self.memref, self.address(), wide.ssa, active.ssa]
        return result(vec.GatherOp(operands=operands, result_types=[like(wide.type, self.element)]))

    def store(self, position: Operand, value: Value, mask: Value | None = None) -> None:
        """Store a vector, or only its active lanes."""
        assert scalar_of(value.type) == self.element, f"cannot store {value.type} in {self.element}"
        where = [self.address(position)]
        if mask is None or mask.known == 1:
            emit(vector.StoreOp(value.ssa, self.memref, where))
        else:
            emit(vector.MaskedStoreOp(self.memref, where, mask.ssa, value.ssa))

    def elements_before_boundary(self, alignment: int) -> Value:
        """How many elements come before the first whose address is a multiple of `alignment`."""
        base = result(memref.ExtractAlignedPointerAsIndexOp.get(self.memref))
        start = base + index(self.offset) * self.element_bytes
        return (0 - start) % alignment // self.element_bytes

    def prefetch(self, position: Operand) -> None:
        emit(vec.PrefetchOp(operands=[self.memref, self.address(position)]))


def local(count: int, element: Attribute, name: str) -> Buffer:
    """An uninitialised, 64-byte-aligned buffer on the current function's stack."""
    allocation = hoist(memref.AllocaOp.get(element, alignment=64, shape=[count])).memref
    allocation.name_hint = name
    return Buffer(allocation)


def view(source: Buffer, byte_offset: Operand, count: Operand, element: Attribute) -> Buffer:
    """`count` elements that start `byte_offset` into a buffer of bytes."""
    kind = MemRefType(element, [DYNAMIC_INDEX])
    op = memref.ViewOp(source.memref, source.address(byte_offset), [index(count).ssa], kind)
    return Buffer(emit(op).result)


def either_buffer(condition: Value, if_true: Buffer, if_false: Buffer) -> Buffer:
    """One of two buffers of one element type, chosen at run time."""
    if condition.known is not None:
        return if_true if condition.known else if_false
    kind = MemRefType(if_true.element, [DYNAMIC_INDEX])
    memrefs = (
        buffer.memref
        if buffer.memref.type == kind
        else emit(memref.CastOp.get(buffer.memref, kind)).dest
        for buffer in (if_true, if_false)
    )
    chosen = emit(arith.SelectOp(condition.ssa, *memrefs)).result
    return Buffer(chosen, where(condition, if_true.offset, if_false.offset))


def on_heap(count: Operand, element: Attribute, name: str) -> Buffer:
    """An uninitialised buffer of any size, which lives until `free`."""
    allocation = memref.AllocOp([index(count).ssa], [], MemRefType(element, [DYNAMIC_INDEX]))
    allocation.memref.name_hint = name
    return Buffer(emit(allocation).memref)


def free(buffer: Buffer) -> None:
    emit(memref.DeallocOp.get(buffer.memref))
