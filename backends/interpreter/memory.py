"""Buffers that know which of their cells have been written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.dialects.common.types import signed
from tilehist.runtime.call import Array


class Memory:
    """
    A memref: flat unsigned `data`, and beside it `written`, whose cells are all ones once set.

    The two have one type, so that a view of another width tracks the same bytes.
    """

    def __init__(
        self,
        name: str,
        data: Array,
        written: Array,
        shape: Sequence[int] | None = None,
        *,
        writable: bool = True,
    ) -> None:
        self.name = name
        self.data = data
        self.written = written
        self.shape = (len(data),) if shape is None else tuple(shape)
        self.writable = writable
        self.all_ones = int(np.iinfo(data.dtype).max)
        # Memory views give Python ints several times faster than NumPy does.
        self._cells, self._marks = data.data, written.data

    @staticmethod
    def unwritten(name: str, data: Array, shape: Sequence[int] | None = None) -> Memory:
        return Memory(name, data, np.zeros(data.shape, data.dtype), shape)

    def view(self, byte_offset: int, count: int, dtype: np.dtype[Any]) -> Memory:
        stop = byte_offset + count * dtype.itemsize
        if stop > self.data.nbytes:
            raise Fault(
                f"bytes {byte_offset} to {stop} exceed the {self.data.nbytes} of {self.name}"
            )
        if byte_offset % dtype.itemsize:
            raise Fault(f"offset {byte_offset} is misaligned for {dtype.itemsize}-byte elements")
        data, written = (a.view(np.uint8)[byte_offset:stop] for a in (self.data, self.written))
        return Memory(self.name, data.view(dtype), written.view(dtype), writable=self.writable)

    def position(self, indices: Sequence[int]) -> int:
        """The flat position for one index per dimension. The access itself checks the last."""
        position = 0
        for dimension, (index, size) in enumerate(zip(indices, self.shape, strict=True)):
            if index >= size and len(self.shape) > 1:
                raise Fault(
                    f"index {signed(index, 64)} is out of bounds for dimension {dimension} "
                    f"of {self.name}, which has size {size}"
                )
            position = position * size + index
        return position

    def load(self, position: int) -> int:
        if position >= len(self._cells):
            raise self._out_of_bounds("read", position)
        if self._marks[position] != self.all_ones:
            raise self._never_written(position)
        return self._cells[position]

    def store(self, position: int, value: int) -> None:
        if position >= len(self._cells) or not self.writable:
            raise self._bad_write(position)
        self._cells[position] = value
        self._marks[position] = self.all_ones

    def load_many(self, start: int, count: int) -> Array:
        if start + count > len(self.data):
            raise self._out_of_bounds("read", max(start, len(self.data)))
        marks = self.written[start : start + count]
        if count and marks.min() != self.all_ones:
            raise self._never_written(start + int(np.argmax(marks != self.all_ones)))
        return self.data[start : start + count].copy()

    def store_many(self, start: int, values: Array) -> None:
        stop = start + len(values)
        if stop > len(self.data) or not self.writable:
            raise self._bad_write(max(start, len(self.data)))
        self.data[start:stop] = values
        self.written[start:stop] = self.all_ones

    def gather(self, start: int, lanes: Array) -> Array:
        """The cells at `start + lanes`, where `lanes` is ascending and not empty."""
        if (last := start + int(lanes[-1])) >= len(self.data):
            raise self._out_of_bounds("read", last)
        unset = self.written[start + lanes] != self.all_ones
        if unset.any():
            raise self._never_written(start + int(lanes[np.argmax(unset)]))
        return self.data[start + lanes]

    def scatter(self, start: int, lanes: Array, values: Array) -> None:
        if (last := start + int(lanes[-1])) >= len(self.data) or not self.writable:
            raise self._bad_write(last)
        self.data[start + lanes] = values
        self.written[start + lanes] = self.all_ones

    def _bad_write(self, position: int) -> Fault:
        if self.writable:
            return self._out_of_bounds("write", position)
        return Fault(f"write to {self.name}, which is an input")

    def _out_of_bounds(self, access: str, position: int) -> Fault:
        return Fault(
            f"{access} out of bounds: element {signed(position % (1 << 64), 64)} of {self.name}, "
            f"which has {len(self.data)}"
        )

    def _never_written(self, position: int) -> Fault:
        return Fault(f"read of element {position} of {self.name}, which was never written")
