"""
`hist.histogram` with HISTSEG.

One HISTSEG counts a whole register of bytes into one group of 16 bins, each segment for itself.
So a row is cut into *batches*, whose digits are staged in a buffer that stays in the cache and
are then read once for each pair of groups. The batches of a *window* add up in 16-bit counters.
A prefix sum is linear, so each window takes its own and adds it to the result.
"""

from tilehist.dialects import hist
from tilehist.dialects.sve import MAX_VECTOR_BYTES
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I8, Var
from tilehist.passes.kernels.histogram import fill_padding
from tilehist.passes.kernels.keys import Digits
from tilehist.passes.sve.counters import Counters
from tilehist.passes.sve.digit_buffer import stage
from tilehist.passes.sve.histseg import BLOCK, count_bytes
from tilehist.passes.sve.registers import vector_bytes
from tilehist.runtime.elements import unsigned

BATCH = 2 * BLOCK * MAX_VECTOR_BYTES
WINDOW = 8 * BATCH
"""With the last batch's padding, still less than 65,536."""


def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    counters, staged = Counters.allocate(), b.local(BATCH, I8, "staged")
    batch = b.round_down(BATCH, vector_bytes() * BLOCK).named("batch")
    with b.loop(0, src.valid_rows, name="row") as row:
        digits, length = Digits.of(op, operands, row), operands.row_length(op.src, op.lengths, row)
        # An empty row has one window too, which writes its zeros.
        with b.loop(0, b.maximum(length, 1), WINDOW, name="window") as window:
            end = b.minimum(window + WINDOW, length).named("end")
            counters.clear()
            false_zeros = Var(0, "false_zeros")
            with b.loop(window, end, batch, name="start") as start:
                elements, size = src.row(row) + start, b.minimum(batch, end - start).named("size")
                if op.element == unsigned(8):
                    false_zeros += count_bytes(elements, size, counters)
                else:
                    filled, passed = stage(digits, elements, size, staged)
                    false_zeros += count_bytes(staged, filled, counters) + (filled - passed)
            counters.flush(dst.row(row), false_zeros, add=window > 0, cumulative=op.cumulative)
    fill_padding(op, operands)
