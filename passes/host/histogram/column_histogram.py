"""
`hist.column_histogram` on the host.

Most tiles are transposed a *panel* at a time, for the kernels of rows. Scalar counting can also
read long columns where they lie, which pays for the channels of narrow pixels: two to four that lie
end to end in one pass, others one by one. Rows are taken a chunk at a time, so that memory is read
once for all columns.
"""

from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I32, I64, INDEX, Buffer, Value
from tilehist.passes.hist.hist_choose import takes_scratch
from tilehist.passes.host.histogram.counters import clear, write_counts
from tilehist.passes.host.histogram.row_histogram import count_rows
from tilehist.passes.host.histogram.subtables import count_every_nth, count_interleaved
from tilehist.passes.host.simd.blocks import CACHE_LINE, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import has_kernel
from tilehist.passes.host.simd.loops import local_row, only_if
from tilehist.passes.host.simd.transposes import (
    MOST_CHANNELS,
    each_panel,
    has_channels,
    panel_scratch,
)
from tilehist.passes.kernels.keys import Digits
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_CHUNK_BYTES = 1 << 18
"""Half of a small L2 cache."""
_FEWEST_ROWS = 8192
"""Each column of a chunk has tables to clear and add up, which should be little beside it."""
_WIDEST_PIXEL = 32
"""In pixels of more bytes, a channel has so little of each cache line that transposing wins."""
_PANEL_ROWS = 1 << 14
"""A panel then has up to 1 MiB, and rows that are long enough for every kernel."""
_STACK_BYTES = 1 << 16
"""A panel's room in a function that has no scratch. The kernels of rows need twice that beside."""


def scratch_for(op: hist.ColumnHistogramOp, shapes: Shapes) -> list[Scratch]:
    """The op alone gives no function a scratch parameter."""
    rows, cols = shapes[op.src].valid
    if not takes_scratch(op):
        return []
    return [panel_scratch(hist.element_of(op.src).size, formula("min", rows, _PANEL_ROWS), cols)]


def column_histogram(isa: Isa, op: hist.ColumnHistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    digits, size = Digits(src.element, 8 * op.byte.value.data), src.element.size
    counts = b.local(MOST_CHANNELS * BINS, I64 if dst.element.bits == 64 else I32, "counts")

    def one_by_one() -> None:
        height = b.maximum(b.index(_CHUNK_BYTES) // b.maximum(src.cols * size, 1), _FEWEST_ROWS)
        with b.loop(0, src.valid_rows, height, name="chunk") as first:
            with b.loop(0, src.valid_cols, name="col") as col:
                column = Run(isa, src.row(first) + col, b.minimum(src.valid_rows - first, height))
                clear(isa, counts)
                count_every_nth(column, digits, counts, src.cols)
                write_counts(isa, counts, dst.row(col), op.cumulative, first > 0)

    def interleaved() -> None:
        clear(isa, counts, MOST_CHANNELS * BINS)
        pixels = Run(isa, src.buffer, src.valid_rows * src.cols)
        for channels in range(2, MOST_CHANNELS + 1):
            count = partial(count_interleaved, pixels, digits, counts, channels)
            only_if(src.cols == channels, count)
        with b.loop(0, src.valid_cols, name="col") as col:
            write_counts(isa, counts + col * BINS, dst.row(col), op.cumulative)

    def in_panels() -> None:
        room, most = _room_for_panels(src, operands)
        # Chunks are about equally long, so that only a lone one has short rows.
        chunks = b.maximum(b.ceil_div(src.valid_rows, most), 1)
        with b.loop(0, chunks, name="chunk") as chunk:
            even, spare = src.valid_rows // chunks, src.valid_rows % chunks
            start, height = chunk * even + b.minimum(chunk, spare), even + (chunk < spare).to(INDEX)
            with each_panel(isa, src.part(start, 0, height, src.valid_cols), room) as (col, panel):

                def row_at(row: Value) -> tuple[Run, Digits]:
                    return Run(isa, panel.row(row), panel.valid_cols), digits

                out = dst.part(col, 0, panel.valid_rows, dst.valid_cols)
                count_rows(isa, panel, row_at, out, op.cumulative, adding=chunk > 0)

    is_narrow = (src.valid_rows >= _FEWEST_ROWS) & (src.cols * size <= _WIDEST_PIXEL)
    if has_kernel(isa, "popcount"):  # It is worth dealing channels out for.
        b.either(is_narrow & ~has_channels(src), one_by_one, in_panels)
    else:
        b.either(
            is_narrow, partial(b.either, has_channels(src), interleaved, one_by_one), in_panels
        )


def _room_for_panels(src: Tile, operands: Operands) -> tuple[Buffer, Value]:
    """A buffer, and how many rows of the source a panel in it may take."""
    if operands.scratch:
        return operands.scratch[0], b.index(_PANEL_ROWS)
    size, per_line = src.element.size, CACHE_LINE // src.element.size
    room = local_row(_STACK_BYTES // size + 2 * per_line * per_line, src.buffer.element, "panel")
    return room, b.index(_STACK_BYTES // size) // b.maximum(b.minimum(src.valid_cols, per_line), 1)
