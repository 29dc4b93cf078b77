"""
Cutting a tile in memory into pieces that fit a tile register, and computing on such a piece.

Every block has Col equal to validCol, and every stride is positive. The manual and the vendor's
emulator then agree on what the block does.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from xdsl.ir import SSAValue

from tilehist.dialects import linx
from tilehist.dialects.common.types import integer
from tilehist.dialects.linx.blocks import Extent, unsigned_type
from tilehist.dialects.linx.isa import LIVE_TILE_BYTES, MAX_DIMENSION, power_of_two_from
from tilehist.dialects.linx.types import UNALLOCATED
from tilehist.passes import builder as b
from tilehist.passes.builder import (
    Buffer,
    Operand,
    Value,
)

TILE_BYTES = LIVE_TILE_BYTES // 8
"""The largest tile that a kernel makes, so that eight can be live."""
_MOST_ELEMENTS = power_of_two_from(MAX_DIMENSION) // 2
"""The largest power of two that a dimension can be."""


def capacity(element_bytes: int, tile_bytes: int = TILE_BYTES) -> int:
    """The most elements in a piece. Any row or column of it then fits a dimension."""
    return min(_MOST_ELEMENTS, tile_bytes // element_bytes)


def register(number: Operand) -> SSAValue:
    return b.emit(
        linx.NumberOp.create(operands=[b.index(number).ssa], result_types=[UNALLOCATED])
    ).rd


def pointer(buffer: Buffer) -> SSAValue:
    operands = [buffer.memref, buffer.address()]
    return b.emit(linx.PointerOp.create(operands=operands, result_types=[UNALLOCATED])).rd


def extent(size: Value) -> Extent:
    return register(size) if size.known is None else size.known


def strips(total: Value, most: Operand, name: str) -> Iterator[tuple[Value, Value]]:
    """
    The start and the size of each strip of `total`. The caller's `for` builds a loop's body.

    Static sizes stay static: the last strip, if it is short, gets code of its own.
    """
    most = b.index(1 if total.known in (0, 1) else most)
    if total.known is None or most.known is None:
        with b.loop(0, total, most, name=name) as start:
            yield (
                start,
                most if most.known == 1 else b.minimum(total - start, most).named(f"{name}s"),
            )
        return
    rest = total.known % most.known
    if total.known >= most.known:
        with b.loop(0, total - rest, most, name=name) as start:
            yield start, most
    if rest:
        yield total - rest, b.index(rest)


def rows_per_piece(cols: Value, most: int) -> Value:
    """How many rows of up to `cols` columns fit in `most` elements."""
    return b.index(most) // b.minimum(b.maximum(cols, 1), most)


def pieces(
    rows: Value, cols: Value, most: int, *, by_row: bool = False
) -> Iterator[tuple[Value, Value, Piece]]:
    """The first row, the first column and the shape of each piece."""
    if 0 in (rows.known, cols.known):
        return
    for row, height in strips(rows, 1 if by_row else rows_per_piece(cols, most), "row"):
        for col, width in strips(cols, most, "col"):
            yield row, col, Piece.within(height, width, most)


@dataclass(frozen=True, eq=False)
class Piece:
    """The shape of some tile registers. It has at least one element, and at most `room`."""

    rows: Value
    cols: Value
    room: int

    @staticmethod
    def within(rows: Value, cols: Value, most: int) -> Piece:
        return Piece(rows, cols, min(most, (rows.known or most) * (cols.known or most)))

    def extents(self) -> tuple[Extent, Extent, Extent]:
        cols = extent(self.cols)
        return extent(self.rows), cols, cols

    def place(self, start: Buffer, pitch: Value, size: int) -> list[SSAValue]:
        """The base, and unless the rows follow one another, the stride in bytes."""
        base, stride = pointer(start), pitch * start.element_bytes
        is_dense = self.cols.known is not None and stride.known == self.cols.known * size
        return [base] if is_dense or self.rows.known == 1 else [base, register(stride)]

    def load(self, start: Buffer, pitch: Value) -> Lanes:
        size = start.element_bytes
        return self.block(linx.LoadOp, self.place(start, pitch, size), size)

    def full(self, number: Operand, size: int) -> Lanes:
        """A tile of one number, in elements of `size` bytes."""
        kind = integer(8 * size)
        scalar = b.Constant(number, kind) if isinstance(number, int) else number.to(kind)
        return self.block(linx.ExpandOp, [register(scalar)], size)

    def block(self, kind: type[linx.BlockOp], operands: list[SSAValue], size: int) -> Lanes:
        op = b.emit(kind.of(operands, self.extents(), size, self.room * size))
        return Lanes(op.results[0], self, size)


@dataclass(frozen=True, eq=False)
class Lanes:
    """
    A piece in a tile register, as unsigned numbers of `size` bytes that wrap.

    It is all built from TADD, TSUB, TMUL, TMULS, TMAX, TCVT and TEXPANDS, which the vendor's
    emulator runs. It runs no comparison or bitwise operation, so a flag here is a number, 0 or 1.
    """

    ssa: SSAValue
    piece: Piece
    size: int

    @property
    def sign_bit(self) -> int:
        return 1 << (8 * self.size - 1)

    def like(self, other: Lanes | Operand) -> Lanes:
        return other if isinstance(other, Lanes) else self.piece.full(other, self.size)

    def _pairwise(self, kind: type[linx.BlockOp], other: Lanes | Operand) -> Lanes:
        return self.piece.block(kind, [self.ssa, self.like(other).ssa], self.size)

    def __add__(self, other: Lanes | Operand) -> Lanes:
        return self._pairwise(linx.TileAddOp, other)

    def __sub__(self, other: Lanes | Operand) -> Lanes:
        return self._pairwise(linx.TileSubOp, other)

    def __rsub__(self, other: int) -> Lanes:
        return self.like(other) - self

    def __mul__(self, other: Lanes | int) -> Lanes:
        if isinstance(other, Lanes):
            return self._pairwise(linx.TileMulOp, other)
        if other == 1:
            return self
        factor = register(b.Constant(other, integer(8 * self.size)))
        return self.piece.block(linx.ScaleOp, [self.ssa, factor], self.size)

    def maximum(self, other: Lanes | Operand) -> Lanes:
        return self._pairwise(linx.TileMaxOp, other)

    def excess(self, other: Lanes | Operand) -> Lanes:
        """How far each number is above `other`; 0 where it is not."""
        other = self.like(other)
        return self.maximum(other) - other

    def minimum(self, other: Lanes | Operand) -> Lanes:
        return self - self.excess(other)

    def to(self, size: int) -> Lanes:
        """Zero-extended or cut."""
        if size == self.size:
            return self
        into = unsigned_type(size)
        shape, result_bytes = self.piece.extents(), self.piece.room * size
        op = b.emit(linx.ConvertOp.of([self.ssa], shape, self.size, result_bytes, into=into))
        return Lanes(op.dst, self.piece, size)

    def signed_to(self, size: int) -> Lanes:
        """Sign-extended or cut."""
        if size <= self.size:
            return self.to(size)
        return (self + self.sign_bit).to(size) - self.sign_bit

    def holding(self, variable: Value) -> Lanes:
        """The tile of this shape that a loop carries in `variable`."""
        return replace(self, ssa=variable.ssa)

    def store(self, start: Buffer, pitch: Value) -> None:
        place = self.piece.place(start, pitch, self.size)
        b.emit(linx.StoreOp.of([self.ssa, *place], self.piece.extents(), self.size, None))
