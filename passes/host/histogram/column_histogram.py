"""
`hist.column_histogram` on the host, which is meant for few columns, such as an image's channels.

The rows are taken a chunk at a time, so that memory is read once for all columns. Scalar counting
reads the columns where they lie: two to four that lie end to end in one pass, others one by one.
The popcount kernel needs them dealt out first, and is worth that.
"""

from dataclasses import replace
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I32, I64, Buffer, Value
from tilehist.passes.host.histogram.counters import clear, write_counts
from tilehist.passes.host.histogram.stage import count_directly
from tilehist.passes.host.histogram.subtables import count_every_nth, count_interleaved
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import has_kernel
from tilehist.passes.host.simd.transposes import MOST_CHANNELS, deal_channels, has_channels
from tilehist.passes.kernels.keys import Digits

_CHUNK_BYTES = 1 << 18
_FEWEST_ROWS = 8192
"""Each column of a chunk has tables to clear and add up, which should be little beside it."""
_DEALT_BYTES = 1 << 16


def column_histogram(isa: Isa, op: hist.ColumnHistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    digits = Digits(src.element, 8 * op.byte.value.data)
    counts = b.local(MOST_CHANNELS * BINS, I64 if dst.element.bits == 64 else I32, "counts")

    def add_to_result(col: Value, counts: Buffer = counts) -> None:
        write_counts(isa, counts, dst.row(col), op.cumulative, adding=True)

    def one_by_one() -> None:
        height = b.maximum(
            b.index(_CHUNK_BYTES) // b.maximum(src.cols * src.element.size, 1), _FEWEST_ROWS
        )
        with b.loop(0, src.valid_rows, height, name="chunk") as first:
            with b.loop(0, src.valid_cols, name="col") as col:
                column = Run(isa, src.row(first) + col, b.minimum(src.valid_rows - first, height))
                clear(isa, counts)
                count_every_nth(column, digits, counts, src.cols)
                add_to_result(col)

    def interleaved() -> None:
        clear(isa, counts, MOST_CHANNELS * BINS)
        pixels = Run(isa, src.buffer, src.valid_rows * src.cols)
        for channels in range(2, MOST_CHANNELS + 1):
            with b.when(src.cols == channels):
                count_interleaved(pixels, digits, counts, channels)
        with b.loop(0, src.valid_cols, name="col") as col:
            add_to_result(col, counts + col * BINS)

    def dealt_out() -> None:
        room = _DEALT_BYTES // src.element.size
        height, planes = room // MOST_CHANNELS, b.local(room, src.buffer.element, "planes")
        panel = Tile(src.element, planes, src.cols, b.index(height), src.cols, b.index(height))
        with b.loop(0, src.valid_rows, height, name="chunk") as first:
            # A last chunk of few rows is dealt out with those before it, which are not counted.
            start = b.minimum(first, src.valid_rows - height)
            deal_channels(isa, replace(src, buffer=src.row(start), valid_rows=panel.cols), panel)
            with b.loop(0, src.valid_cols, name="col") as col:
                plane = Run(isa, panel.row(col) + (first - start), height - (first - start))
                clear(isa, counts)
                count_directly(plane, digits, counts)
                add_to_result(col)

    with b.loop(0, src.valid_cols, name="col") as col:
        clear(isa, dst.row(col))
    is_tall = src.valid_rows >= _DEALT_BYTES // src.element.size // MOST_CHANNELS
    b.either(
        has_channels(src),
        partial(b.either, is_tall & has_kernel(isa, "popcount"), dealt_out, interleaved),
        one_by_one,
    )
