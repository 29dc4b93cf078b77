"""Histograms, and the ops that add and copy them."""

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Counting, Pipe, lanes_for
from tilehist.dialects.ascend.hardware import COUNTER_LIMIT
from tilehist.dialects.hist import BINS
from tilehist.passes.ascend import registers as reg
from tilehist.passes.ascend.core import Core, Filler, copy_in, copy_out, in_pieces, piece_for
from tilehist.passes.ascend.counting import Counter, Digit
from tilehist.passes.ascend.planes import REPEAT, bytes_of
from tilehist.passes.ascend.registers import vector_function
from tilehist.passes.ascend.rows import Rows
from tilehist.passes.builder import I16, I32, Value, ceil_div, loop, where
from tilehist.passes.keys import row_prefix

_SOURCE_SLOT_BYTES = 120 << 10
"""Two of these leave 8 KiB of local memory for counters, totals and padding."""
_ELEMENTWISE_SLOT_BYTES = 32 << 10


def histogram(op: hist.HistogramOp, core: Core) -> None:
    dst = core.operands[op.dst]
    piece = min(_SOURCE_SLOT_BYTES // op.element.size, COUNTER_LIMIT // REPEAT * REPEAT)
    rows, counter = Rows(core, op.src, op.lengths, piece), Counter(core, dst.element)
    results = core.channel(Pipe.V, Pipe.MTE3, BINS, totals=dst.element)
    counting = Counting.ACCUMULATE if op.cumulative else Counting.FREQUENCY
    for row in rows:
        prefix = row_prefix(op, core.operands, row.number)
        above = range(op.byte_number + 1, op.element.size)
        wanted = () if prefix is None else bytes_of(prefix, above)
        with results.turn() as (totals,):
            counter.count(row, Digit(op.element, op.byte_number, wanted, counting), totals)
            results.pass_on()
            copy_out(dst.row(row.number), totals, BINS)
    if op.padding is not None:
        padding = Filler(core, dst.element, op.padding, "padding")
        with core.rows(dst.rows) as number:
            counted = number < core.operands[op.src].valid_rows
            padding.fill(dst.row(number), where(counted, BINS, 0), dst.cols)


def add(op: hist.AddOp, core: Core) -> None:
    lhs, rhs, dst = (core.operands[tile] for tile in (op.lhs, op.rhs, op.dst))
    element = dst.element
    piece = piece_for(dst.valid_cols, _ELEMENTWISE_SLOT_BYTES // element.size)
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, left=element, right=element)
    results = core.channel(Pipe.V, Pipe.MTE3, piece, sums=element)
    with core.rows(dst.valid_rows) as row, in_pieces(0, dst.valid_cols, piece, "col") as (col, n):
        with inputs.turn() as (left, right), results.turn() as (sums,):
            copy_in(left, lhs.row(row) + col, n)
            copy_in(right, rhs.row(row) + col, n)
            inputs.pass_on()
            _add_piece(
                sums, left, right, ceil_div(n, lanes_for(element.bits)).to(I16), element.bits
            )
            results.pass_on()
            copy_out(dst.row(row) + col, sums, n)


@vector_function
def _add_piece(sums: Value, left: Value, right: Value, repeats: Value, bits: int) -> None:
    """Needs no tail mask: the sums of junk past the end are not copied out."""
    with loop(0, repeats, name="repeat") as repeat:
        offset = (repeat.to(I32) * lanes_for(bits)).named("offset")
        reg.store(sums, offset, [reg.add(reg.load(left, offset), reg.load(right, offset))])


def copy(op: hist.CopyOp, core: Core) -> None:
    src, dst = core.operands[op.src], core.operands[op.dst]
    piece = piece_for(dst.valid_cols, _ELEMENTWISE_SLOT_BYTES // dst.element.size)
    channel = core.channel(Pipe.MTE2, Pipe.MTE3, piece, piece=dst.element)
    with core.rows(dst.valid_rows) as row, in_pieces(0, dst.valid_cols, piece, "col") as (col, n):
        with channel.turn() as (data,):
            copy_in(data, src.row(row) + col, n)
            channel.pass_on()
            copy_out(dst.row(row) + col, data, n)
