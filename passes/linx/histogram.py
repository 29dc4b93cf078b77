"""
`hist.histogram` as THISTOGRAM blocks, over bands of rows and strips of columns.

THISTOGRAM counts a byte of 16-bit or 32-bit keys, and filters by all the bytes above that one.
Every other histogram is first brought to that form, by tile instructions:

    signed and floating-point elements   become unsigned keys
    8-bit keys                           are widened
    an `unfiltered` byte                 is moved to the top, by a product
    64-bit keys                          become 16 bits: whether they fail the filter, and the digit
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue

from tilehist.dialects import hist, linx
from tilehist.dialects.hist import BINS, Filter
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.linx.blocks import unsigned_type
from tilehist.passes.builder import I8, Buffer, Value, Var, emit, index, minimum
from tilehist.passes.keys import row_prefix
from tilehist.passes.linx.moving import fill
from tilehist.passes.linx.pieces import (
    TILE_BYTES,
    Lanes,
    Piece,
    capacity,
    extent,
    pointer,
    register,
    rows_per_piece,
    strips,
)
from tilehist.passes.tiles import Operands
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import Scratch

_IDX_COLS = 4
"""The vendor's model looks for `idx[row, 0]` at byte `4 * row`."""


def scratch(op: hist.HistogramOp, shapes: Shapes) -> list[Scratch]:
    """Room for one piece of 64-bit keys."""
    if op.element.size < 8:
        return []
    most, (rows, cols) = _most_elements(op.element), shapes[op.src].sizes[2:]
    if isinstance(rows, int) and isinstance(cols, int):
        most = min(most, rows * cols)
    return [Scratch(2, (4 * most,))]


def _most_elements(element: Element) -> int:
    """Making keys of floats takes many tiles at once, so those are smaller."""
    return capacity(max(2, element.size), TILE_BYTES // (2 if element.kind is Kind.FLOAT else 1))


def order_keys(bits: Lanes, element: Element) -> Lanes:
    """`keys.order_key`, in the arithmetic that tiles have."""
    if element.kind is Kind.UNSIGNED:
        return bits
    sign_bit = bits.like(element.sign_bit)
    flipped = bits + sign_bit
    if element.kind is Kind.SIGNED:
        return flipped
    with_sign = bits.maximum(flipped)
    is_positive = bits.maximum(element.sign_bit + 1) - bits.maximum(sign_bit)  # So is -0.0.
    infinity, one = element.sign_bit + element.infinity, bits.like(1)
    is_number = with_sign.maximum(infinity + 1) - with_sign.maximum(infinity)
    # A positive number's key is `with_sign`, a negative one's -1 - `with_sign`, and a NaN's -1.
    return ((is_positive + is_positive - one) * with_sign + is_positive) * is_number - one


def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    most, most_rows = _most_elements(op.element), capacity(dst.element.size) // BINS
    rows_differ = any(map(_differs_by_row, (op.lengths, _prefix_of_whole_block(op))))
    band = 1 if rows_differ else minimum(rows_per_piece(src.valid_cols, most), most_rows)
    for row, height in strips(src.valid_rows, band, "row"):
        counts = Piece.within(height, index(BINS), most_rows * BINS)
        _Band(op, operands, row, counts).count().store(dst.row(row), dst.cols)
        if not op.cumulative:
            _take_differences(dst.row(row), dst.cols, counts)
    if op.padding is not None:
        fill(dst.buffer + BINS, dst.cols, src.valid_rows, dst.cols - BINS, op.padding)
        fill(dst.row(src.valid_rows), dst.cols, dst.rows - src.valid_rows, dst.cols, op.padding)


def _is_loaded_by_row(op: hist.HistogramOp) -> bool:
    """Only a 16-bit THISTOGRAM has a filter for each row, and a load cannot turn -1 into 0."""
    if op.prefix is None or hist.is_shared(op.prefix):
        return False
    return op.element.size == 2 and hist.element_of(op.prefix).kind is Kind.UNSIGNED


def _prefix_of_whole_block(op: hist.HistogramOp) -> SSAValue | None:
    return op.prefix if op.filter is Filter.PREFIX and not _is_loaded_by_row(op) else None


def _differs_by_row(column: SSAValue | None) -> bool:
    return column is not None and not hist.is_shared(column)


def _take_differences(out: Buffer, pitch: Value, counts: Piece) -> None:
    """Cumulative counts become plain ones. The first of each row already is."""
    rest = Piece(counts.rows, index(BINS - 1), counts.room)
    (rest.load(out + 1, pitch) - rest.load(out, pitch)).store(out + 1, pitch)


@dataclass(frozen=True, eq=False)
class _Band:
    """The rows from `row` on that are counted together."""

    op: hist.HistogramOp
    operands: Operands
    row: Value
    counts: Piece

    def count(self) -> Lanes:
        """The cumulative counts of a row's strips simply add."""
        op, most = self.op, _most_elements(self.op.element)
        length = self.operands.row_length(op.src, op.lengths, self.row)
        self._spell_out_prefix()
        if 0 < (length.known or 0) <= most:
            return self._count_strip(index(0), length)
        zeros = self.counts.full(0, hist.element_of(op.dst).size)
        total = Var(Value(zeros.ssa), "total")
        for col, width in strips(length, most, "col"):
            partial = self._count_strip(col, width)
            total.set(Value((zeros.holding(total) + partial).ssa))
        return zeros.holding(total)

    def _count_strip(self, col: Value, width: Value) -> Lanes:
        op, src = self.op, self.operands[self.op.src]
        piece = Piece.within(self.counts.rows, width, _most_elements(op.element))
        is_filtered = op.filter is not Filter.NONE
        idx = self._idx() if is_filtered and op.element.size < 8 else self._same_idx(index(0))
        keys = order_keys(piece.load(src.row(self.row) + col, src.cols), op.element)
        if keys.size == 8:
            keys, byte = self._top_halfwords(keys), int(not is_filtered)
        elif keys.size == 1 or is_filtered:
            keys, byte = keys.to(max(2, keys.size)), op.byte_number
        else:
            keys, byte = keys * 256**op.bytes_above, op.element.top_byte
        size = hist.element_of(op.dst).size
        block = linx.HistogramOp.of(
            [keys.ssa, idx],
            piece.extents(),
            keys.size,
            self.counts.room * size,
            byte=IntegerAttr(byte, i64),
            counts=unsigned_type(size),
        )
        return Lanes(emit(block).dst, self.counts, size)

    def _top_halfwords(self, keys: Lanes) -> Lanes:
        """
        Unfiltered, the digit is the high byte of each. Filtered, it is the low byte, and the high
        byte is 0 only where the key passes.
        """
        op, piece = self.op, keys.piece
        if (prefix := row_prefix(op, self.operands, self.row)) is None:
            keys *= 256**op.bytes_above
        else:
            keys = (keys - prefix).minimum(256 ** (op.byte_number + 1)) * 256 ** (
                op.bytes_above - 1
            )
        # No tile instruction here shifts right. But a load can skip the low bytes of each element.
        (work,) = self.operands.scratch
        keys.store(work, piece.cols * 4)
        column = Piece(piece.rows * piece.cols, index(1), piece.room)
        column.load(work + 3, index(4)).store(work, index(1))
        return piece.load(work, piece.cols)

    def _idx(self) -> SSAValue:
        op, operands = self.op, self.operands
        if op.idx is not None and op.filter is Filter.SHARED_IDX:
            return _load_idx(operands[op.idx].buffer, operands[op.idx].cols, index(op.bytes_above))
        column = op.idx or op.prefix
        assert column is not None
        if op.idx is not None or _is_loaded_by_row(op):
            tile = operands[column]
            return _load_idx(tile.row(self.row), tile.cols, self.counts.rows, self._most_rows)
        if op.bytes_above == 1:
            return self._same_idx(operands.per_row(column, self.row))
        return _load_idx(operands[op.dst].row(self.row), index(1), index(op.bytes_above))

    @property
    def _most_rows(self) -> int:
        return self.counts.room // BINS

    def _same_idx(self, byte: Value) -> SSAValue:
        """One byte for every row. Where nothing is filtered, idx must still be a live tile."""
        shape = extent(self.counts.rows), _IDX_COLS, _IDX_COLS
        return emit(
            linx.ExpandOp.of([register(byte.to(I8))], shape, 1, _IDX_COLS * self._most_rows)
        ).dst

    def _spell_out_prefix(self) -> None:
        """idx lists a prefix's bytes from the top down. They wait where the counts will go."""
        op = self.op
        column = _prefix_of_whole_block(op)
        if column is not None and op.element.size == 4 and op.bytes_above > 1:
            prefix, out = (
                self.operands.per_row(column, self.row),
                self.operands[op.dst].row(self.row),
            )
            for position in range(op.bytes_above):
                out[position] = (prefix >> 8 * (op.bytes_above - 1 - position)).to(out.element)


def _load_idx(start: Buffer, pitch: Value, rows: Value, most_rows: int = 3) -> SSAValue:
    """The low byte of each row's first element."""
    place = [pointer(start), *([] if rows.known == 1 else [register(pitch * start.element_bytes)])]
    return emit(linx.LoadOp.of(place, (extent(rows), 1, _IDX_COLS), 1, _IDX_COLS * most_rows)).dst
