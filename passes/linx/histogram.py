"""`hist.histogram` as THISTOGRAM blocks, over bands of rows and strips of columns."""

from dataclasses import dataclass, replace

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue

from tilehist.dialects import hist, linx
from tilehist.dialects.hist import BINS, Filter, Pad
from tilehist.dialects.linx.isa import MAX_TILE_BYTES, DataType, counts_of
from tilehist.passes.builder import Value, Var, emit
from tilehist.passes.linx.elementwise import fill, tile_sum
from tilehist.passes.linx.regions import (
    MAX_COLS,
    Region,
    col_strips,
    dimensions,
    known,
    row_strips,
    rows_per_tile,
)
from tilehist.passes.tiles import Operands

_BYTE = DataType.unsigned(1)
# Beside the largest source and idx, this is the most that still fits among the live tiles.
_COUNT_TILE_BYTES = MAX_TILE_BYTES // 2


def refusal(op: hist.HistogramOp) -> str | None:
    if op.element.name not in ("ui16", "ui32"):
        return f"THISTOGRAM takes ui16 or ui32 sources, not {op.element}"
    if op.filter is Filter.NONE and op.bytes_above:
        return "THISTOGRAM always filters a lower byte, so it has no `unfiltered`"
    if op.lengths is not None:
        return "THISTOGRAM counts the same columns in every row, so it has no `lengths`"
    if not op.cumulative:
        return "THISTOGRAM gives cumulative counts, not `frequencies`"
    return None


def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    rows, cols = known(operands[op.src].valid_rows), known(operands[op.src].valid_cols)
    dst_rows, dst_cols = known(operands[op.dst].rows), known(operands[op.dst].cols)
    src, dst = Region.of(operands[op.src]), Region.of(operands[op.dst])
    pad = Pad.NULL if op.pad is None else op.pad.data
    keys = _Filter.of(op, operands)

    most_counts = rows_per_tile(BINS, dst.element, _COUNT_TILE_BYTES)
    band = min(most_counts, rows_per_tile(min(cols, MAX_COLS), src.element, MAX_TILE_BYTES))
    if keys.per_row and op.element.bits == 32:
        band = 1  # A 32-bit THISTOGRAM has one prefix for all its rows.
    # A lone block pads the rows below its counts itself.
    alone = 0 < rows <= band and 0 < cols <= MAX_COLS and dst_rows <= most_counts
    spare_rows = dst_rows - rows if alone and pad is not Pad.NULL else 0

    if pad is not Pad.NULL:
        covered = rows + spare_rows
        fill(dst.at(0, BINS), covered, dst_cols - BINS, pad, spare=dst)
        fill(dst.at(covered), dst_rows - covered, dst_cols, pad, spare=dst)
    if rows == 0 or cols == 0:
        fill(dst, rows, BINS, Pad.ZERO, spare=dst)
        return

    counter = _Counter(op, dst.element, pad if alone else Pad.NULL, spare_rows)
    shared_idx = None if keys.per_row else keys.load(keys.region, min(rows, band))
    walked = [src, dst, keys.region] if keys.per_row else [src, dst]
    for height, (elements, out, *key) in row_strips(rows, band, *walked):
        idx = shared_idx or keys.load(key[0], height)
        out.store(counter.band(elements, height, cols, idx), counts_of(height + spare_rows))


@dataclass(frozen=True)
class _Filter:
    """Where the bytes of the idx tile are in memory."""

    region: Region
    per_row: bool
    """Whether `region` moves down with the rows of the source."""
    step: int
    """The distance in bytes from one row of idx to the next."""
    count: int | None
    """The rows of idx; None for one to each row of the source."""

    @staticmethod
    def of(op: hist.HistogramOp, operands: Operands) -> "_Filter":
        if op.filter is Filter.NONE:
            # idx must be a live tile even so. Any byte that may be read will do.
            return _Filter(Region.of(operands[op.src]), False, 0, 1)
        column = op.idx or op.prefix
        assert column is not None
        region = Region.of(operands[column])
        if op.filter is Filter.SHARED_IDX:
            return _Filter(region, False, region.stride, op.bytes_above)
        per_row = not hist.is_shared(column)
        if op.element.bits == 16:
            return _Filter(region, per_row, region.stride if per_row else 0, None)
        # idx runs from the top byte down, which is backwards through a little-endian prefix.
        top = replace(region, offset=region.offset + op.bytes_above - 1)
        return _Filter(top, per_row, -1, op.bytes_above)

    def load(self, start: Region, source_rows: int) -> SSAValue:
        column = replace(start, stride=self.step, element=_BYTE)
        return column.load(dimensions(self.count or source_rows, 1))


@dataclass(frozen=True)
class _Counter:
    op: hist.HistogramOp
    counts: DataType
    pad: Pad
    spare_rows: int

    def band(self, src: Region, rows: int, cols: int, idx: SSAValue) -> SSAValue:
        """The counts of whole rows. Cumulative counts of their strips simply add."""
        first = min(cols, MAX_COLS)
        total = Var(Value(self._strip(src, rows, first, idx)))
        rest = col_strips(cols - first, MAX_COLS, src.at(0, first), carrying=[total])
        for width, (strip,) in rest:
            partial = self._strip(strip, rows, width, idx)
            total.set(Value(tile_sum(total.ssa, partial, counts_of(rows), self.counts)))
        return total.ssa

    def _strip(self, src: Region, rows: int, cols: int, idx: SSAValue) -> SSAValue:
        shape = dimensions(rows, cols)
        block = linx.HistogramOp.of(
            [src.load(shape), idx],
            shape,
            src.element,
            counts_of(rows + self.spare_rows).tile_bytes(self.counts),
            self.pad,
            byte=IntegerAttr(self.op.byte_number, i64),
            counts=hist.tile_type(self.op.dst).element_type,
        )
        return emit(block).dst
