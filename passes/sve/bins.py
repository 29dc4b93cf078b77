"""
`hist.count_ranges` and `hist.bincount`: vectors find each element's bin, and HISTSEG counts them.

With weights, or with more than 256 bins, the bins that were found are added up one by one.
"""

from collections.abc import Callable, Sequence
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I8, I32, I64, INDEX, Buffer, Value, Var
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.positions import bincount_row
from tilehist.passes.kernels.registers import Step
from tilehist.passes.kernels.weights import start_sums, summing
from tilehist.passes.sve.counters import Counters
from tilehist.passes.sve.histogram import BATCH, WINDOW
from tilehist.passes.sve.histseg import BLOCK, count_bytes
from tilehist.passes.sve.registers import count_active, first_bytes, vector_bytes, whole_steps
from tilehist.passes.sve.slots import REGISTERS, Finder, keys_scratch
from tilehist.runtime.signature import Scratch

BinsAt = Callable[[Step], Value]
"""Gives the bins of a register of bytes' worth of elements. A negative one counts as huge."""

_LISTED = 1024
"""Bins that are found before they are added up: four of the longest registers' worth."""


def count_ranges_scratch(op: hist.CountRangesOp, shapes: Shapes) -> Sequence[Scratch]:
    return [keys_scratch(edges, shapes) for _, edges in op.pairs]


def count_ranges(op: hist.CountRangesOp, operands: Operands) -> None:
    src, pairs = operands[op.src], zip(op.pairs, operands.scratch, strict=True)
    finders = [Finder(edges, operands, keys, right=True) for (_, edges), keys in pairs]
    with b.loop(0, src.valid_rows, name="row") as row:
        for finder in finders:
            finder.start_row(row)

        def bins_at(step: Step) -> Value:
            found = finders[0].slots(step.load(src.row(row))) - 1
            for finder, (other, edges) in zip(finders[1:], op.pairs[1:], strict=True):
                slots = finder.slots(step.load(operands[other].row(row)))
                cells = found * operands[edges].valid_cols.to(I32) + (slots - 1)
                found = b.where(slots == 0, -1, cells)
            return found

        in_turn = partial(_add_in_turn, op, operands, row, src.valid_cols, bins_at)
        by_histseg = partial(_count, op, operands, row, src.valid_cols, bins_at)
        b.either(_suits_histseg(op, operands), by_histseg, in_turn)


def bincount(op: hist.BincountOp, operands: Operands) -> None:
    src = operands[op.src]
    kind = I64 if src.element.bits == 64 else I32
    with b.loop(0, src.valid_rows, name="row") as row:

        def bins_at(step: Step) -> Value:
            return widen(step.load(src.row(row)), src.element, kind)

        length = operands.row_length(op.src, op.lengths, row)
        by_histseg = partial(_count, op, operands, row, length, bins_at)
        in_turn = partial(bincount_row, REGISTERS, op, operands, row)
        b.either(_suits_histseg(op, operands), by_histseg, in_turn)


def _suits_histseg(op: hist.Binning, operands: Operands) -> Value:
    return (operands[op.dst].valid_cols <= BINS) if op.weights is None else b.Constant(0, b.I1)


def _count(
    op: hist.Binning, operands: Operands, row: Value, length: Value, bins_at: BinsAt
) -> None:
    """As `hist.histogram` does it."""
    dst, counters, staged = operands[op.dst], Counters.allocate(), b.local(BATCH, I8, "staged")
    counts, out = b.local(BINS, dst.buffer.element, "counts"), dst.row(row)
    batch = b.round_down(BATCH, vector_bytes() * BLOCK).named("batch")
    start_sums(REGISTERS, op, operands, row)
    with b.loop(0, length, WINDOW, name="window") as window:
        end = b.minimum(window + WINDOW, length).named("end")
        counters.clear()
        false_zeros = Var(0, "false_zeros")
        with b.loop(window, end, batch, name="start") as start:
            size = b.minimum(batch, end - start).named("size")
            counted = _stage(bins_at, start, size, dst.valid_cols, staged)
            false_zeros += count_bytes(staged, size, counters) + (size - counted)
        counters.flush(counts, false_zeros, add=b.Constant(0, b.I1), cumulative=False)
        for step in REGISTERS.steps(dst.valid_cols, dst.element.bits):
            step.store(out, step.load(out) + step.load(counts))


def _stage(bins_at: BinsAt, start: Value, size: Value, bins: Value, staged: Buffer) -> Value:
    """An element that is in no bin leaves a zero. Returns how many are in one."""
    counted, done = Var(0, "counted"), Var(0, "done")

    def stage_register(at: Value, active: Value) -> None:
        found = bins_at(Step(start + at, SEGMENT_BYTES, active))
        limit = bins.to(I64 if found.bits == 64 else I32)
        is_counted = (found < limit) & active
        staged.store(at, b.where(is_counted, found.to(I8), 0))
        counted.set(counted + count_active(is_counted))

    with whole_steps(done, size, vector_bytes()) as at:
        stage_register(at, b.splat(b.Constant(1, b.I1), SEGMENT_BYTES, scalable=True))
    with b.when(done < size):
        stage_register(done.get(), first_bytes(size - done))
    return counted.get()


def _add_in_turn(
    op: hist.Binning, operands: Operands, row: Value, length: Value, bins_at: BinsAt
) -> None:
    listed = b.local(_LISTED, I32, "bins")
    bins = b.minimum(operands[op.dst].valid_cols, 1 << 31)  # Beyond are the negative ones.
    with summing(REGISTERS, op, operands, row) as add, b.loop(0, length, _LISTED) as start:
        size = b.minimum(length - start, _LISTED).named("size")
        for step in REGISTERS.vectors(size, SEGMENT_BYTES):
            step.store(listed, bins_at(Step(start + step.col, step.lanes, step.mask)))
        with b.loop(0, size, name="at") as at, b.when((bin := listed[at].to(INDEX)) < bins):
            add(start + at, bin)
