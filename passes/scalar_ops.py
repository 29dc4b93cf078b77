"""Tile ops as plain loops. Every CPU target starts from these, and replaces what it does better."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes.arithmetic import widen
from tilehist.passes.builder import (
    I64,
    INDEX,
    Buffer,
    Constant,
    Operand,
    Value,
    Var,
    local,
    loop,
    minimum,
    otherwise,
    repeat_while,
    when,
    where,
)
from tilehist.passes.column_loops import COLUMN_LOWERINGS
from tilehist.passes.general_ops import general_lowerings
from tilehist.passes.keys import Digits, order_key
from tilehist.passes.lowering import OpLowering
from tilehist.passes.rank_loops import RANK_LOWERINGS
from tilehist.passes.stepping import SCALARS
from tilehist.passes.tiles import Operands


def fill(buffer: Buffer, start: Operand, stop: Operand, value: Operand) -> None:
    with loop(start, stop) as position:
        buffer[position] = value


def fill_unused(values: Buffer, indices: Buffer, start: Operand, stop: Operand) -> None:
    """Mark results that no element reached."""
    fill(values, start, stop, 0)
    fill(indices, start, stop, -1)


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


def bincount(op: hist.BincountOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    with loop(0, src.valid_rows, name="row") as row:
        elements, counts = src.row(row), dst.row(row)
        fill(counts, 0, dst.valid_cols, 0)
        with loop(0, operands.row_length(op.src, op.lengths, row), name="col") as col:
            bin = widen(elements[col], src.element, I64)
            with when(bin < dst.valid_cols.to(I64)):
                counts[bin.to(INDEX)] += 1


def find_rank(cumulative: Buffer, rank: Value, largest: bool) -> tuple[Value, Value]:
    """The bin that holds the rank-th element, and the element's rank within that bin."""
    total = cumulative[BINS - 1].to(I64)
    rank = minimum(rank, total)
    passed_bins, passed = Var(Constant(0, I64), "passed_bins"), Var(Constant(0, I64), "passed")
    with loop(0, BINS - 1, name="bin") as bin:
        reached = total - cumulative[BINS - 2 - bin].to(I64) if largest else cumulative[bin].to(I64)
        short = reached < rank
        passed_bins += short.to(I64)
        passed.set(where(short, reached, passed))
    return (BINS - 1 - passed_bins if largest else passed_bins.get()), rank - passed


def find_bin(op: hist.FindBinOp, operands: Operands) -> None:
    counts = operands[op.counts]
    with loop(0, counts.valid_rows, name="row") as row:
        rank = operands.per_row(op.rank, row)
        bin, rank = find_rank(counts.row(row), rank, op.largest is not None)
        prefix = bin if op.prefix is None else operands.per_row(op.prefix, row) << 8 | bin
        operands[op.next_prefix].row(row)[0] = prefix
        operands[op.next_rank].row(row)[0] = rank


def pick(op: hist.PickOp, operands: Operands) -> None:
    src = operands[op.src]
    with loop(0, src.valid_rows, name="row") as row:
        elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
        key = operands.per_row(op.key, row).to(signless(src.element))
        col, wanted = Var(0, "col"), Var(operands.per_row(op.nth, row), "wanted")
        last = Var(Constant(0, signless(src.element)), "last")
        with repeat_while(lambda: (wanted != 0) & (col < length)):
            last.set(elements[col])
            wanted -= (order_key(last, src.element) == key).to(I64)
            col += 1
        operands[op.values].row(row)[0] = where(wanted == 0, last, 0)


def collect(op: hist.CollectOp, operands: Operands) -> None:
    src, k = operands[op.src], operands.number(op.k)
    with loop(0, src.valid_rows, name="row") as row:
        elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
        values, indices = operands[op.values].row(row), operands[op.indices].row(row)
        threshold = operands.per_row(op.key, row).to(signless(src.element))
        col, found = Var(0, "col"), Var(0, "found")
        ties = Var(operands.per_row(op.ties, row), "ties")
        with repeat_while(lambda: (found < k) & (col < length)):
            bits = elements[col]
            key = order_key(bits, src.element)
            beyond = key > threshold if op.largest is not None else key < threshold
            wanted_tie = (key == threshold) & (ties != 0)
            with when(beyond | wanted_tie):
                values[found], indices[found] = bits, col.to(indices.element)
                found += 1
                ties -= wanted_tie.to(I64)
            col += 1
        fill_unused(values, indices, found, k)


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
        fill_unused(values, indices, 0, src.valid_cols)
        with loop(0, length, name="col") as col:
            bits = elements[col]
            bin = digits.digit(bits).to(INDEX)
            position = next_free[bin]
            next_free[bin] = position + 1
            with when(position < length.to(I64)):
                carried = op.carry and operands[op.carry].row(row)
                origin = col.to(indices.element) if carried is None else carried[col]
                values[position.to(INDEX)], indices[position.to(INDEX)] = bits, origin


SCALAR_LOWERINGS: dict[type[hist.TileOp], OpLowering] = {
    hist.HistogramOp: histogram,
    hist.BincountOp: bincount,
    hist.FindBinOp: find_bin,
    hist.PickOp: pick,
    hist.CollectOp: collect,
    hist.ScatterOp: scatter,
    **RANK_LOWERINGS,
    **general_lowerings(SCALARS),
    **COLUMN_LOWERINGS,
}
