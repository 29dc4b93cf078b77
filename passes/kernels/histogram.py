"""`hist.histogram`, and `hist.scatter`, which deals a row out by its histogram."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    I64,
    INDEX,
    Constant,
    Value,
    Var,
    local,
    loop,
    minimum,
    otherwise,
    when,
)
from tilehist.passes.kernels.keys import Digits
from tilehist.passes.kernels.registers import fill
from tilehist.passes.kernels.table import loops_of


def fill_padding(op: hist.HistogramOp, operands: Operands) -> None:
    """Write the pad value beside and below the counts."""
    if op.padding is None:
        return
    dst, rows = operands[op.dst], operands[op.src].valid_rows
    with when(dst.cols > BINS), loop(0, rows, name="row") as row:
        fill(dst.row(row), BINS, dst.cols, op.padding)
    fill(dst.buffer, rows * dst.cols, dst.rows * dst.cols, op.padding)


def bin_of(digits: Digits, bits: Value) -> Value:
    """An element's bin, without a branch: keys that fail the filter go to the spare bin 256."""
    if not digits.filtered:
        return digits.digit(bits).to(INDEX)
    return minimum(digits.candidate(bits), BINS).to(INDEX)


@loops_of(hist.HistogramOp)
def histogram(op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    # The result wraps, so counters of its own width lose nothing that it would keep.
    count_type = signless(dst.element)
    counts = local(BINS + 1, count_type, "counts")
    with loop(0, src.valid_rows, name="row") as row:
        digits, elements, out = Digits.of(op, operands, row), src.row(row), dst.row(row)
        fill(counts, 0, BINS + 1, 0)
        with loop(0, operands.row_length(op.src, op.lengths, row), name="col") as col:
            bin = bin_of(digits, elements[col])
            counts[bin] += 1
        total = Var(Constant(0, count_type), "total")
        with loop(0, BINS, name="bin") as bin:
            if op.cumulative:
                total += counts[bin]
                out[bin] = total
            else:
                out[bin] = counts[bin]
    fill_padding(op, operands)


@loops_of(hist.ScatterOp)
def scatter(op: hist.ScatterOp, operands: Operands) -> None:
    src = operands[op.src]
    digits = Digits(src.element, 8 * op.byte_number)
    next_free = local(BINS, I64, "next_free")
    with loop(0, src.valid_rows, name="row") as row:
        elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
        values, indices = operands[op.values].row(row), operands[op.indices].row(row)
        cumulative = operands[op.counts].row(row)
        with loop(0, BINS, name="bin") as bin:
            if op.descending is not None:
                next_free[bin] = cumulative[BINS - 1].to(I64) - cumulative[bin].to(I64)
            else:
                with when(bin == 0):
                    next_free[bin] = 0
                with otherwise():
                    next_free[bin] = cumulative[bin - 1].to(I64)
        for result, out, unused in ((op.values, values, 0), (op.indices, indices, -1)):
            if operands.is_read(result):
                fill(out, 0, src.valid_cols, unused)
        with loop(0, length, name="col") as col:
            bits = elements[col]
            bin = digits.digit(bits).to(INDEX)
            position = next_free[bin]
            next_free[bin] = position + 1
            with when(position < length.to(I64)):
                if operands.is_read(op.values):
                    values[position.to(INDEX)] = bits
                if operands.is_read(op.indices):
                    carried = op.carry and operands[op.carry].row(row)
                    origin = col.to(indices.element) if carried is None else carried[col]
                    indices[position.to(INDEX)] = origin
