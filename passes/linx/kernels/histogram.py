"""`hist.histogram` as bands of THISTOGRAM blocks."""

from collections.abc import Iterator

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS, Filter
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Value, index
from tilehist.passes.kernels.keys import row_prefix
from tilehist.passes.linx.kernels.bands import (
    Band,
    IdxColumn,
    Prefix,
    Rows,
    most_elements,
    most_rows,
)
from tilehist.passes.linx.kernels.copies import fill
from tilehist.passes.linx.kernels.pieces import Piece, rows_per_piece, strips
from tilehist.runtime.elements import Element, Kind


def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    prefix = op.prefix if op.filter is Filter.PREFIX and not _is_loaded_by_row(op) else None
    for row, band in bands(op, operands, op.element, op.lengths, prefix):
        out = Rows(dst.buffer, dst.cols, row)
        counts = band.count(op.byte_number, _filter(op, operands, row, band), out)
        if not op.cumulative:
            take_differences(dst.row(row), dst.cols, counts)
    if op.padding is not None:
        fill(dst.buffer + BINS, dst.cols, src.valid_rows, dst.cols - BINS, op.padding)
        fill(dst.row(src.valid_rows), dst.cols, dst.rows - src.valid_rows, dst.cols, op.padding)


def bands(
    op: hist.HistogramOp | hist.Binning,
    operands: Operands,
    element: Element,
    lengths: SSAValue | None,
    *per_block: SSAValue | None,
    most: int | None = None,
) -> Iterator[tuple[Value, Band]]:
    """A block takes one value of each of these operands. If theirs differ, it has one row."""
    src, work = operands[op.src], operands.scratch[:1]
    by_row = any(tile is not None and not hist.is_shared(tile) for tile in (lengths, *per_block))
    most = most or most_elements(element)
    # A band's rows must fit a tile, and so must their counts.
    fitting = b.minimum(
        rows_per_piece(src.valid_cols, most), most_rows(operands[op.dst].element.size)
    )
    for row, height in strips(src.valid_rows, 1 if by_row else fitting, "row"):
        length = operands.row_length(op.src, lengths, row)
        yield row, Band(element, Rows(src.buffer, src.cols, row), height, length, work, most)


def _is_loaded_by_row(op: hist.HistogramOp) -> bool:
    """Only a 16-bit THISTOGRAM has a filter for each row, and a load cannot turn -1 into 0."""
    if op.prefix is None or hist.is_shared(op.prefix):
        return False
    return op.element.size == 2 and hist.element_of(op.prefix).kind is Kind.UNSIGNED


def _filter(
    op: hist.HistogramOp, operands: Operands, row: Value, band: Band
) -> IdxColumn | Prefix | None:
    def prefix() -> Value:
        found = row_prefix(op, operands, row)
        assert found is not None
        return found

    if op.filter is Filter.NONE:
        return None
    if op.idx is not None and op.element.size == 4:
        return IdxColumn(
            Rows(operands[op.idx].buffer, operands[op.idx].cols), index(op.bytes_above)
        )
    column = op.idx or op.prefix
    if column is not None and (op.filter is Filter.ROW_IDX or _is_loaded_by_row(op)):
        return IdxColumn(Rows(operands[column].buffer, operands[column].cols, row), band.rows)
    return prefix


def take_differences(out: Buffer, pitch: Value, counts: Piece) -> None:
    """Cumulative counts become plain ones. The first of each row already is."""
    rest = Piece(counts.rows, index(BINS - 1), counts.room)
    (rest.load(out + 1, pitch) - rest.load(out, pitch)).store(out + 1, pitch)
