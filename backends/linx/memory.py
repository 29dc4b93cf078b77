"""A kernel's buffers, at addresses far enough apart that no stray access finds a neighbour."""

from struct import Struct

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects.common.types import signed
from tilehist.dialects.linx.isa import DataType, Dimensions
from tilehist.runtime.call import Array

_SPACING_BITS = 48
"""Buffers lie 2^48 bytes apart, more than the largest tile, so an address tells its buffer."""
DEFINED = 0xFF
"""The mark of a byte that holds a value. Any other is 0."""
STACK_BYTES = 8 << 20
"""As on Linux by default."""
_NUMBERS = {size: Struct(f"<{code}") for size, code in {1: "B", 2: "H", 4: "I", 8: "Q"}.items()}


class AddressSpace:
    def __init__(self) -> None:
        self._buffers: list[Memory] = []
        self._addresses: dict[Memory, int] = {}
        self.loads = 0
        """How many scalar loads have run."""

    def place(self, buffer: Memory) -> int:
        """The address of `buffer`."""
        if buffer not in self._addresses:
            self._buffers.append(buffer)
            self._addresses[buffer] = len(self._buffers) << _SPACING_BITS
        return self._addresses[buffer]

    def place_stack(self, size: int) -> int:
        """The lowest address of a new stack."""
        return self.place(Memory.unwritten("the stack", np.empty(size, np.uint8)))

    def load(self, address: int, size: int) -> int:
        buffer, start = self._element("read", address, size)
        unpack = _NUMBERS[size].unpack_from
        if unpack(buffer.written.data, start)[0] != (1 << (8 * size)) - 1:
            why = "was never written" if buffer.writable else "is outside its valid region"
            raise Fault(f"read of byte {start} of {buffer.name}, which {why}")
        self.loads += 1
        return unpack(buffer.data.data, start)[0]

    def store(self, address: int, size: int, number: int) -> None:
        buffer, start = self._element("write", address, size)
        if not buffer.writable:
            raise Fault(f"write to {buffer.name}, which is an input")
        pack, all_ones = _NUMBERS[size].pack_into, (1 << (8 * size)) - 1
        pack(buffer.data.data, start, number & all_ones)
        pack(buffer.written.data, start, all_ones)

    def read(
        self, base: int, stride: int | None, shape: Dimensions, element: DataType
    ) -> tuple[Array, Array]:
        """The bytes of each row, and their marks. Of an input, only the valid region is read."""
        buffer, data, marks = self._rows("read", base, stride, shape, element)
        if not buffer.writable and not marks.all():
            row = int(np.argmin(marks.all(axis=1)))
            raise Fault(f"row {row} reads {buffer.name} outside its valid region")
        return data, marks

    def write(
        self, base: int, stride: int | None, shape: Dimensions, element: DataType
    ) -> tuple[Array, Array]:
        """Where the bytes of each row go, and their marks."""
        buffer, data, marks = self._rows("write", base, stride, shape, element)
        if not buffer.writable:
            raise Fault(f"write to {buffer.name}, which is an input")
        if len(data) > 1 and abs(data.strides[0]) < data.shape[1]:
            raise Fault(f"rows of {data.shape[1]} bytes overlap at a stride of {data.strides[0]}")
        return data, marks

    def _rows(
        self, access: str, base: int, stride: int | None, shape: Dimensions, element: DataType
    ) -> tuple[Memory, Array, Array]:
        rows, width = shape.valid_rows, shape.valid_cols * element.size
        step = width if stride is None or rows == 1 else signed(stride, 64)
        buffer, start = self._locate(access, base)
        low, high = sorted((start, start + (rows - 1) * step))
        if low < 0 or high + width > buffer.data.nbytes:
            raise _out_of_bounds(access, buffer, low, high + width)
        if start % element.size or step % element.size:
            raise Fault(f"offset {start} or stride {step} is misaligned for {element} elements")
        data, marks = (
            np.ndarray((rows, width), np.uint8, flat, start, (step, 1))
            for flat in (buffer.data, buffer.written)
        )
        return buffer, data, marks

    def _element(self, access: str, address: int, size: int) -> tuple[Memory, int]:
        buffer, start = self._locate(access, address)
        if not 0 <= start <= buffer.data.nbytes - size:
            raise _out_of_bounds(access, buffer, start, start + size)
        if start % size:
            raise Fault(f"offset {start} of {buffer.name} is misaligned for {size} bytes")
        return buffer, start

    def _locate(self, access: str, address: int) -> tuple[Memory, int]:
        """The nearest buffer, and how far into it the address is."""
        nearest = (address + (1 << (_SPACING_BITS - 1))) >> _SPACING_BITS
        if not 1 <= nearest <= len(self._buffers):
            raise Fault(
                f"{access} at address {address:#x}, which is in none of the kernel's buffers"
            )
        return self._buffers[nearest - 1], address - (nearest << _SPACING_BITS)


def _out_of_bounds(access: str, buffer: Memory, start: int, stop: int) -> Fault:
    return Fault(
        f"{access} out of bounds: bytes {start} to {stop} of {buffer.name}, "
        f"which has {buffer.data.nbytes}"
    )
