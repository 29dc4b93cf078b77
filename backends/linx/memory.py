"""A kernel's buffers, at addresses far enough apart that no stray access finds a neighbour."""

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects.common.types import signed
from tilehist.dialects.linx.isa import DataType, Dimensions
from tilehist.runtime.call import Array

_SPACING_BITS = 48
DEFINED = 0xFF
"""The mark of a byte that holds a value. Any other is 0."""


class AddressSpace:
    def __init__(self) -> None:
        self._buffers: list[Memory] = []

    def place(self, buffer: Memory) -> int:
        """The address of `buffer`."""
        self._buffers.append(buffer)
        return len(self._buffers) << _SPACING_BITS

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
        nearest = (base + (1 << _SPACING_BITS - 1)) >> _SPACING_BITS
        if not 1 <= nearest <= len(self._buffers):
            raise Fault(f"{access} at address {base:#x}, which is in none of the kernel's buffers")
        buffer, start = self._buffers[nearest - 1], base - (nearest << _SPACING_BITS)
        low, high = sorted((start, start + (rows - 1) * step))
        if low < 0 or high + width > buffer.data.nbytes:
            raise Fault(
                f"{access} out of bounds: bytes {low} to {high + width} of {buffer.name}, "
                f"which has {buffer.data.nbytes}"
            )
        if start % element.size or step % element.size:
            raise Fault(f"offset {start} or stride {step} is misaligned for {element} elements")
        data, marks = (
            np.ndarray((rows, width), np.uint8, flat, start, (step, 1))
            for flat in (buffer.data, buffer.written)
        )
        return buffer, data, marks
