"""
Counting one byte of some rows' keys with THISTOGRAM, a strip of columns at a time.

THISTOGRAM counts a byte of 16-bit or 32-bit keys, and filters by all the bytes above that one.
Everything else is first brought to that form, by tile instructions:

    signed and floating-point elements   become unsigned keys
    8-bit keys                           are widened
    a lower byte with no filter          is moved to the top, by a product
    64-bit keys                          become 16 bits: whether they fail the filter, and the digit
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue

from tilehist.dialects import linx
from tilehist.dialects.hist import BINS
from tilehist.dialects.linx.blocks import unsigned_type
from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Operand, Value, Var
from tilehist.passes.linx.kernels.pieces import (
    TILE_BYTES,
    Lanes,
    Piece,
    capacity,
    extent,
    pointer,
    register,
    strips,
)
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import Scratch, Shape

_IDX_COLS = 4
"""The vendor's model looks for `idx[row, 0]` at byte `4 * row`."""


def most_elements(element: Element) -> int:
    """Making keys of floats takes many tiles at once, so those are smaller."""
    return capacity(max(2, element.size), TILE_BYTES // (2 if element.kind is Kind.FLOAT else 1))


def most_rows(count_bytes: int) -> int:
    return capacity(count_bytes) // BINS


def work_memory(element: Element, shape: Shape) -> list[Scratch]:
    """Room for one piece of 64-bit keys. Narrower ones need none."""
    most = most_elements(element)
    if isinstance(shape.valid_rows, int) and isinstance(shape.valid_cols, int):
        most = min(most, shape.valid_rows * shape.valid_cols)
    return [Scratch(2, (4 * most,))] if element.size == 8 else []


def order_keys(bits: Lanes, element: Element) -> Lanes:
    """`keys.order_key`, in the arithmetic that tiles have."""
    if element.kind is Kind.UNSIGNED:
        return bits
    sign_bit = bits.like(element.sign_bit)
    flipped = bits + sign_bit
    if element.kind is Kind.SIGNED:
        return flipped
    with_sign = bits.maximum(flipped)
    # max(x, c + 1) - max(x, c) is 1 where x <= c, and otherwise 0.
    is_positive = bits.maximum(element.sign_bit + 1) - bits.maximum(sign_bit)  # So is -0.0.
    infinity, one = element.sign_bit + element.infinity, bits.like(1)
    is_number = with_sign.maximum(infinity + 1) - with_sign.maximum(infinity)
    # A positive number's key is `with_sign`, a negative one's -1 - `with_sign`, and a NaN's -1.
    return ((is_positive + is_positive - one) * with_sign + is_positive) * is_number - one


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a buffer from `first` on."""

    buffer: Buffer
    pitch: Value
    first: Operand = 0

    def start(self) -> Buffer:
        """Computed anew for each use, so that it holds no register meanwhile."""
        return self.buffer + self.pitch * self.first


@dataclass(frozen=True, eq=False)
class IdxColumn:
    """A filter in memory, as THISTOGRAM wants it: in the low byte of each row's first element."""

    place: Rows
    rows: Value
    along_a_row: bool = False
    """Whether its elements stand side by side instead."""


Prefix = Callable[[], Value]
"""
Builds the bytes that a key needs above the counted one, in place. It is called where they are
used, so that they hold no register meanwhile.
"""


@dataclass(frozen=True, eq=False)
class Band:
    """Rows that are counted together. With several, they fit one tile."""

    element: Element
    place: Rows
    rows: Value
    length: Value
    work: Sequence[Buffer]
    """What `work_memory` asked for."""
    most: int
    """The elements of a piece."""

    def keys_of(self, bits: Lanes) -> Lanes:
        return order_keys(bits, self.element)

    def count(self, byte: int, filter: IdxColumn | Prefix | None, out: Rows) -> Piece:
        """Write 256 cumulative counts for each row. Those of a row's strips simply add."""
        size, most = out.buffer.element_bytes, self.most
        counts = Piece.within(self.rows, b.index(BINS), most_rows(size) * BINS)
        if callable(filter) and self.element.size == 4 and byte < 2:
            filter = _spell_out(filter(), byte, out)
        if 0 < (self.length.known or 0) <= most:
            found = self._count_strip(byte, filter, b.index(0), self.length, counts, size)
        else:
            zeros = counts.full(0, size)
            total = Var(Value(zeros.ssa), "total")
            for col, width in strips(self.length, most, "col"):
                partial = self._count_strip(byte, filter, col, width, counts, size)
                total.set(Value((zeros.holding(total) + partial).ssa))
            found = zeros.holding(total)
        with b.noted("Store the counts."):
            found.store(out.start(), out.pitch)
        return counts

    def _count_strip(
        self,
        byte: int,
        filter: IdxColumn | Prefix | None,
        col: Value,
        width: Value,
        counts: Piece,
        size: int,
    ) -> Lanes:
        piece = Piece.within(self.rows, width, self.most)
        with b.noted("The filter's tile, which the count needs even if it filters nothing."):
            idx = self._idx(byte, filter, counts.room // BINS)
        with b.noted("Load a piece, and make keys of 16 or 32 bits that have the byte to count."):
            keys = piece.load(self.place.start() + col, self.place.pitch)
            keys, byte = self._countable(self.keys_of(keys), byte, filter)
        clauses = {"byte": IntegerAttr(byte, i64), "counts": unsigned_type(size)}
        with b.noted("Count the piece."):
            shape, result_bytes = piece.extents(), counts.room * size
            block = linx.HistogramOp.of([keys.ssa, idx], shape, keys.size, result_bytes, **clauses)
            return Lanes(b.emit(block).dst, counts, size)

    def _countable(
        self, keys: Lanes, byte: int, filter: IdxColumn | Prefix | None
    ) -> tuple[Lanes, int]:
        """Keys that THISTOGRAM takes, and which of their bytes it must count."""
        if keys.size == 8:
            assert not isinstance(filter, IdxColumn)
            return self._top_halfwords(keys, byte, filter), int(filter is None)
        if keys.size == 1:
            return keys.to(2), byte
        if filter is None:
            return keys * 256 ** (self.element.top_byte - byte), self.element.top_byte
        return keys, byte

    def _idx(self, byte: int, filter: IdxColumn | Prefix | None, rows: int) -> SSAValue:
        room = _IDX_COLS * max(rows, self.element.top_byte)
        if isinstance(filter, IdxColumn):
            place = [pointer(filter.place.start())]
            if filter.rows.known != 1:
                pitch = b.index(1) if filter.along_a_row else filter.place.pitch
                place.append(register(pitch * filter.place.buffer.element_bytes))
            return b.emit(linx.LoadOp.of(place, (extent(filter.rows), 1, _IDX_COLS), 1, room)).dst
        # One byte for every row. Where nothing is filtered, idx must still be a live tile.
        wanted = (
            b.index(0) if filter is None or self.element.size == 8 else filter() >> (8 * (byte + 1))
        )
        scalar, shape = register(wanted.to(b.I8)), (extent(self.rows), _IDX_COLS, _IDX_COLS)
        return b.emit(linx.ExpandOp.of([scalar], shape, 1, room)).dst

    def _top_halfwords(self, keys: Lanes, byte: int, prefix: Prefix | None) -> Lanes:
        """
        With no filter, the digit is the high byte of each. With one, it is the low byte, and the
        high byte is 0 only where the key passes.
        """
        above, piece = self.element.top_byte - byte, keys.piece
        if prefix is None:
            keys *= 256**above
        else:
            keys = (keys - prefix()).minimum(256 ** (byte + 1)) * 256 ** (above - 1)
        # No tile instruction here shifts right. But a load can skip the low bytes of each element.
        (work,) = self.work
        keys.store(work, piece.cols * 4)
        column = Piece(piece.rows * piece.cols, b.index(1), piece.room)
        column.load(work + 3, b.index(4)).store(work, b.index(1))
        return piece.load(work, piece.cols)


def _spell_out(prefix: Value, byte: int, out: Rows) -> IdxColumn:
    """idx lists a 32-bit key's prefix from the top down. It waits where the counts will go."""
    count, start = 3 - byte, out.start()
    prefix >>= 8 * (byte + 1)
    for position in reversed(range(count)):
        start[position] = prefix.to(start.element)
        prefix >>= 8
    return IdxColumn(out, b.index(count), along_a_row=True)
