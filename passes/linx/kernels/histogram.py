"""`hist.histogram`, and a `hist.bincount` of up to 256 bins, as bands of THISTOGRAM blocks."""

from collections.abc import Iterator

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS, Filter
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Constant, Value, index
from tilehist.passes.kernels.keys import row_prefix
from tilehist.passes.linx.kernels.bands import (
    Band,
    IdxColumn,
    Prefix,
    Rows,
    band_rows,
    most_rows,
    work_memory,
)
from tilehist.passes.linx.kernels.copies import fill
from tilehist.passes.linx.kernels.pieces import Piece, strips
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.elements import Element, Kind, unsigned
from tilehist.runtime.signature import Scratch


def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    prefix = op.prefix if op.filter is Filter.PREFIX and not _is_loaded_by_row(op) else None
    for row, band in _bands(op, operands, op.element, op.lengths, prefix):
        out = Rows(dst.buffer, dst.cols, row)
        counts = band.count(op.byte_number, _filter(op, operands, row, band), out)
        if not op.cumulative:
            _take_differences(dst.row(row), dst.cols, counts)
    if op.padding is not None:
        fill(dst.buffer + BINS, dst.cols, src.valid_rows, dst.cols - BINS, op.padding)
        fill(dst.row(src.valid_rows), dst.cols, dst.rows - src.valid_rows, dst.cols, op.padding)


def _bands(
    op: hist.HistogramOp | hist.BincountOp,
    operands: Operands,
    element: Element,
    *per_block: SSAValue | None,
) -> Iterator[tuple[Value, Band]]:
    """A block takes one value of each operand in `per_block`. If theirs differ, it has one row."""
    src, work = operands[op.src], operands.scratch[:1]
    by_row = any(column is not None and not hist.is_shared(column) for column in per_block)
    most = 1 if by_row else band_rows(element, src.valid_cols, hist.element_of(op.dst).size)
    for row, height in strips(src.valid_rows, most, "row"):
        length = operands.row_length(op.src, op.lengths, row)
        yield row, Band(element, Rows(src.buffer, src.cols, row), height, length, work)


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


def _take_differences(out: Buffer, pitch: Value, counts: Piece) -> None:
    """Cumulative counts become plain ones. The first of each row already is."""
    rest = Piece(counts.rows, index(BINS - 1), counts.room)
    (rest.load(out + 1, pitch) - rest.load(out, pitch)).store(out + 1, pitch)


def _few_bins(op: hist.BincountOp) -> int | None:
    """The number of bins, if an element's low byte says which one it belongs to."""
    bins, element = hist.tile_type(op.dst).valid[1], hist.element_of(op.src)
    most = min(BINS, element.sign_bit) if element.kind is Kind.SIGNED else BINS
    return bins if bins and bins <= most and op.only_counts else None


def bincount_scratch(op: hist.BincountOp, shapes: Shapes) -> list[Scratch]:
    """Also room for a band's 256 counts."""
    if _few_bins(op) is None:
        return []
    size, shape = hist.element_of(op.dst).size, shapes[op.src]
    rows = most_rows(size)
    rows = min(rows, shape.valid_rows) if isinstance(shape.valid_rows, int) else rows
    return [
        *work_memory(unsigned(hist.element_of(op.src).bits), shape),
        Scratch(size, (rows, BINS)),
    ]


def bincount(op: hist.BincountOp, operands: Operands) -> None:
    """The low bytes of the elements whose other bytes are 0."""
    if (bins := _few_bins(op)) is None:
        SCALAR_LOWERINGS[hist.BincountOp](op, operands)
        return
    element, dst = unsigned(hist.element_of(op.src).bits), operands[op.dst]
    zeros = (lambda: Constant(0, signless(element))) if element.size > 1 else None
    all_bins, pitch = operands.scratch[-1], index(BINS)
    for row, band in _bands(op, operands, element, op.lengths):
        counts = band.count(0, zeros, Rows(all_bins, pitch))
        _take_differences(all_bins, pitch, counts)
        wanted = Piece(counts.rows, index(bins), counts.room)
        wanted.load(all_bins, pitch).store(dst.row(row), dst.cols)
