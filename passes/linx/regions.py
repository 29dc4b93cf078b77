"""Rectangles of memory: cutting them into strips, and moving those to and from tile registers."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa as is_a

from tilehist.dialects import linx
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx.isa import MAX_DIMENSION, DataType, Dimensions, power_of_two_from
from tilehist.passes.builder import Value, Var, emit, hoist, index
from tilehist.passes.linx.scalars import Pointer, constant, repeat
from tilehist.passes.tiles import Tile

MAX_COLS = power_of_two_from(MAX_DIMENSION) // 2
"""The widest strip. Like the vendor's toolchain, we keep Col a power of two, and at least 4."""
_MIN_COLS = 4

_pointers: ContextVar[dict[SSAValue, Pointer]] = ContextVar("pointers")


@contextmanager
def fresh_pointers() -> Generator[None]:
    """Within this, all regions of one buffer share one pointer."""
    token = _pointers.set({})
    try:
        yield
    finally:
        _pointers.reset(token)


def known(size: Value) -> int:
    assert size.known is not None, "LinxISA kernels have static shapes"
    return size.known


def dimensions(rows: int, cols: int) -> Dimensions:
    """How a tile register holds `rows` x `cols` elements."""
    return Dimensions(cols, rows, max(_MIN_COLS, power_of_two_from(cols)))


def rows_per_tile(cols: int, element: DataType, tile_bytes: int) -> int:
    return tile_bytes // dimensions(1, cols).tile_bytes(element)


@dataclass(frozen=True)
class Region:
    """Elements from `offset` bytes into a buffer, in rows that are `stride` bytes apart."""

    pointer: Pointer
    offset: int
    stride: int
    element: DataType

    @staticmethod
    def of(tile: Tile) -> Region:
        buffer, offset = tile.buffer.memref, known(index(tile.buffer.offset)) * tile.element.size
        if isinstance(view := buffer.owner, memref.ViewOp):  # A piece of the scratch buffer.
            shift = view.byte_shift.owner
            assert isinstance(shift, arith.ConstantOp)
            assert is_a(shift.value, IntegerAttr)
            buffer, offset = view.source, offset + shift.value.value.data
        pointers = _pointers.get()
        if buffer not in pointers:
            address = hoist(linx.AddressOp(buffer)).rd
            address.name_hint = f"{buffer.name_hint}_address"
            pointers[buffer] = Pointer.at(address)
        size = tile.element.size
        return Region(pointers[buffer], offset, known(tile.cols) * size, DataType.unsigned(size))

    def at(self, row: int, col: int = 0) -> Region:
        return replace(self, offset=self.offset + row * self.stride + col * self.element.size)

    def load(self, shape: Dimensions, pad: Pad = Pad.NULL, room: int = 0) -> SSAValue:
        """A tile of at least `room` bytes."""
        size = max(room, shape.tile_bytes(self.element))
        return emit(linx.LoadOp.of(self._place(shape), shape, self.element, size, pad)).dst

    def store(self, tile: SSAValue, shape: Dimensions) -> None:
        emit(linx.StoreOp.of([tile, *self._place(shape)], shape, self.element, None))

    def _place(self, shape: Dimensions) -> list[SSAValue | None]:
        base = self.pointer.move_to(self.offset)
        dense = shape.valid_cols == shape.cols and self.stride == shape.cols * self.element.size
        return [base, None if dense or shape.valid_rows == 1 else constant(self.stride)]


Strips = Iterator[tuple[int, list[Region]]]
"""For each piece of code to build: how many rows or columns it takes, and where they start."""


def row_strips(rows: int, most: int, *regions: Region) -> Strips:
    return _strips(rows, most, [(region, region.stride) for region in regions], ())


def col_strips(cols: int, most: int, *regions: Region, carrying: Sequence[Var] = ()) -> Strips:
    return _strips(cols, most, [(region, region.element.size) for region in regions], carrying)


def _strips(
    total: int, most: int, walks: Sequence[tuple[Region, int]], carrying: Sequence[Var]
) -> Strips:
    """
    Yields at most twice: in a loop over the full strips, and after it for the last one.

    The last strip stays out of the loop even when it is full. A tile that every strip reads is
    then released by a final read, which no block inside a loop could be.
    """

    def after(strips: int) -> list[Region]:
        return [replace(r, offset=r.offset + strips * most * unit) for r, unit in walks]

    if total == 0:
        return
    times = (total - 1) // most
    if times == 1:
        yield most, after(0)
    elif times > 1:
        with _walking(times, [(region, most * unit) for region, unit in walks], carrying) as inner:
            yield most, inner
    yield total - times * most, after(times)


@contextmanager
def _walking(
    times: int, walks: Sequence[tuple[Region, int]], carrying: Sequence[Var]
) -> Generator[list[Region]]:
    """A loop in which each region moves on by its step. The body may use no other region."""
    walkers: dict[tuple[Pointer, int], Pointer] = {}
    for region, step in walks:
        pointer = region.pointer
        if pointer not in walkers.values():
            pointer.move_to(region.offset)
            walkers[pointer, step] = pointer
        elif (pointer, step) not in walkers:
            walkers[pointer, step] = Pointer.at(pointer.register.ssa, pointer.position)
    starts = {walker: (walker.position, step) for (_, step), walker in walkers.items()}
    with repeat(times, [*(walker.register for walker in starts), *carrying]):
        yield [replace(region, pointer=walkers[region.pointer, step]) for region, step in walks]
        for walker, (start, step) in starts.items():
            walker.move_to(start + step)
    for walker, (start, step) in starts.items():
        walker.position = start + times * step
