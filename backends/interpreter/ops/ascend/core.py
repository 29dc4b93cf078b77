"""The state of one core: its local memory, its pipes and its stream."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.random import default_rng

from tilehist.backends.interpreter.machine import Fault, Machine
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.interpreter.ops.ascend.pipes import Pipes
from tilehist.backends.interpreter.ops.ascend.traffic import Traffic, address_of
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.ascend.hardware import BLOCK_BYTES, LOCAL_MEMORY_BYTES, REGISTER_BYTES
from tilehist.runtime.call import Array


@dataclass(frozen=True)
class Pointer:
    """A byte address in local memory, and the buffer that it belongs to."""

    name: str
    buffer: range
    address: int
    element_bytes: int

    def __add__(self, elements: int) -> "Pointer":
        address = self.address + elements * self.element_bytes
        return Pointer(self.name, self.buffer, address, self.element_bytes)

    def aligned(self) -> "Pointer":
        if self.address % BLOCK_BYTES:
            raise Fault(
                f"misaligned: byte {self.address - self.buffer.start} of {self.name} "
                f"is not on a {BLOCK_BYTES}-byte boundary"
            )
        return self


@dataclass
class Stream:
    pointer: Pointer | None = None
    parts: list[Array] = field(default_factory=list[Array])
    squeezed: int | None = None
    """The bytes that the last squeeze kept, until they are appended."""


@cache
def junk() -> Array:
    """What local memory holds where nothing was written."""
    return default_rng(0).integers(0, 256, LOCAL_MEMORY_BYTES, np.uint8)


def junk_register(dtype: np.dtype[Any]) -> Array:
    return junk()[:REGISTER_BYTES].view(dtype)


@dataclass
class Launch:
    """What the cores of one launch share."""

    cores: int = 1
    traffic: Traffic = field(default_factory=Traffic)
    written_buffers: set[int] = field(default_factory=set[int])
    """The addresses of the buffers in global memory that the kernel has written."""


def core_of(machine: Machine) -> "Core":
    core = machine.device(Core)
    machine.before_call = core.order_vector_work
    return core


class Core:
    def __init__(self) -> None:
        self.start(0, Launch())

    def start(self, index: int, launch: Launch, meet: Callable[[], None] | None = None) -> None:
        """Become a fresh core. `meet` returns once all cores have come to a barrier."""
        self.index, self.launch, self.meet = index, launch, meet or launch.traffic.forget
        self.pipes = Pipes()
        self.stream: Stream | None = None
        self.last_stream: tuple[int, int] | None = None
        """The bytes of the stream that ended last, and the vector unit's epoch then."""
        self._bytes = junk().copy()
        self._written = np.zeros(LOCAL_MEMORY_BYTES, np.bool_)

    def order_vector_work(self) -> None:
        self.pipes.barrier(Pipe.V)

    def touch(self, pipe: Pipe, memory: Memory, offset: int, count: int, *, writes: bool) -> None:
        """Check and record an access to global memory."""
        span = range(offset, offset + count)
        self.launch.traffic.access(self.index, self.pipes, pipe, memory, span, writes=writes)
        if writes:
            self.launch.written_buffers.add(address_of(memory))

    def load(self, pointer: Pointer, size: int) -> Array:
        """A register's read. It may run past its buffer, where it finds junk."""
        start, stop = pointer.address, pointer.address + size
        if start < pointer.buffer.start:
            raise Fault(f"the load starts before {pointer.name}")
        if stop > LOCAL_MEMORY_BYTES:
            raise Fault(
                f"the load ends at byte {stop:,}, but local memory has {LOCAL_MEMORY_BYTES:,}"
            )
        data, end = self._bytes[start:stop].copy(), max(start, min(stop, pointer.buffer.stop))
        data[end - start :] = junk()[end:stop]
        if end > start:
            self.pipes.access_local(Pipe.V, pointer.name, slice(start, end), writes=False)
        return data

    def read(self, pipe: Pipe, pointer: Pointer, size: int, used: Array | None = None) -> Array:
        """A read in which every byte counts, or every byte that `used` indexes."""
        span = _span(pointer, size, "read")
        self.pipes.access_local(pipe, pointer.name, span, writes=False)
        missing = ~self._written[span]
        if (missing if used is None else missing[used]).any():
            first = np.argmax(missing) if used is None else used[missing[used]].min()
            byte = span.start - pointer.buffer.start + int(first)
            raise Fault(f"read of byte {byte} of {pointer.name}, which was never written")
        return self._bytes[span].copy()

    def write(
        self,
        pipe: Pipe,
        pointer: Pointer,
        data: Array,
        active: Array | None = None,
        *,
        in_place: bool = False,
    ) -> None:
        """Write bytes, or only those that `active` indexes."""
        span = _span(pointer, len(data), "write")
        self.pipes.access_local(pipe, pointer.name, span, writes=True, in_place=in_place)
        chosen = slice(None) if active is None else active
        self._bytes[span][chosen] = data[chosen]
        self._written[span][chosen] = True

    def spoil_block(self, address: int) -> None:
        """Leave junk from `address` to the end of its block."""
        rest = slice(address, address + -address % BLOCK_BYTES)
        self._bytes[rest], self._written[rest] = junk()[rest], False


def _span(pointer: Pointer, size: int, access: str) -> slice:
    start, stop, buffer = pointer.address, pointer.address + size, pointer.buffer
    if start < buffer.start or stop > buffer.stop:
        raise Fault(
            f"{access} out of bounds: bytes {start - buffer.start} to {stop - buffer.start} "
            f"of {pointer.name}, which has {len(buffer)}"
        )
    return slice(start, stop)
