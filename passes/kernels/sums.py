"""`hist.reduce` and `hist.scan`."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless, vector_type
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    Buffer,
    Constant,
    Value,
    Var,
    binary,
    extract,
    last_lane_everywhere,
    loop,
    reduce,
    running_sums,
    where,
)
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Kind


@vector_loops_of(hist.ReduceOp)
def reduce_tile(registers: Registers, op: hist.ReduceOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    if op.by_rows:
        with loop(0, src.valid_rows, name="row") as row:
            dst.row(row)[0] = _reduce_row(registers, op, src.row(row), src.valid_cols)
        return
    registers.fill(dst.buffer, src.valid_cols, op.identity)
    with loop(0, src.valid_rows, name="row") as row:
        elements = src.row(row)
        for step in registers.steps(src.valid_cols, src.element.bits, dst.element.bits):
            more = widen(step.load(elements), src.element, dst.buffer.element)
            step.store(dst.buffer, binary(op.operation, step.load(dst.buffer), more))


def _reduce_row(registers: Registers, op: hist.ReduceOp, elements: Buffer, count: Value) -> Value:
    element, found = hist.element_of(op.src), hist.element_of(op.dst)
    kind, lanes = signless(found), registers.lanes(element.bits, found.bits)
    total = Var(Constant(op.identity, kind), "total")
    if lanes:
        totals = Var(Constant(op.identity, vector_type(lanes, kind, registers.scalable)), "totals")
        for step in registers.vectors(count, lanes):
            combined = binary(op.operation, totals, widen(step.load(elements), element, kind))
            totals.set(combined if step.mask is None else where(step.mask, combined, totals))
        # Lanes compare as unsigned, so signed ones have their sign bit flipped meanwhile.
        adds = op.by.data is hist.Reduction.ADD
        flip = found.sign_bit * (found.kind is Kind.SIGNED and not adds)
        total.set(reduce("add" if adds else f"{op.by.data}ui", totals ^ flip) ^ flip)
    for step in registers.rest(count, lanes):
        total.set(binary(op.operation, total, widen(step.load(elements), element, kind)))
    return total.get()


@vector_loops_of(hist.ScanOp)
def scan(registers: Registers, op: hist.ScanOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    kind = dst.buffer.element
    # Lanes of a scalable vector cannot be shuffled by constants, so those take 128 bits at a time.
    registers = Registers(registers.bytes)
    lanes = min(registers.lanes(dst.element.bits), 16)
    with loop(0, src.valid_rows, name="row") as row:
        elements, out = src.row(row), dst.row(row)
        total = Var(Constant(0, kind), "total")
        if lanes:
            before = Var(Constant(0, vector_type(lanes, kind)), "before")
            for step in registers.vectors(src.valid_cols, lanes):
                own = widen(step.load(elements), src.element, kind)
                sums = running_sums(own)
                step.store(out, before + (sums - own if op.exclusive else sums))
                before += last_lane_everywhere(sums)
            total.set(extract(before, 0))
        for step in registers.rest(src.valid_cols, lanes):
            own = widen(step.load(elements), src.element, kind)
            step.store(out, total if op.exclusive else total + own)
            total += own
