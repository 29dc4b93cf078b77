"""`hist.scan`."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import vector_type
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Constant, Value, Var, loop
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Kind


@vector_loops_of(hist.ScanOp)
def scan(registers: Registers, op: hist.ScanOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    with loop(0, src.valid_rows, name="row") as row:
        scan_row = _scan_floats if src.element.kind is Kind.FLOAT else _scan_integers
        scan_row(registers, op, src.row(row), dst.row(row), src.valid_cols)


def _scan_integers(
    registers: Registers, op: hist.ScanOp, elements: Buffer, out: Buffer, count: Value
) -> None:
    element, kind = hist.element_of(op.src), out.element
    # Lanes of a scalable vector cannot be shuffled by constants, so those take 128 bits at a time.
    registers = Registers(registers.bytes)
    lanes = min(registers.lanes(8 * out.element_bytes), 16)
    total = Var(Constant(0, kind), "total")
    if lanes:
        before = Var(Constant(0, vector_type(lanes, kind)), "before")
        for step in registers.vectors(count, lanes):
            own = widen(step.load(elements), element, kind)
            sums = b.running_sums(own)
            step.store(out, before + (sums - own if op.exclusive else sums))
            before += b.last_lane_everywhere(sums)
        total.set(b.extract(before, 0))
    for step in registers.rest(count, lanes):
        own = widen(step.load(elements), element, kind)
        step.store(out, total if op.exclusive else total + own)
        total += own


def _scan_floats(
    registers: Registers, op: hist.ScanOp, elements: Buffer, out: Buffer, count: Value
) -> None:
    """Each sum waits for the one before it, so vectors would gain nothing."""
    element, unit = hist.element_of(op.src), registers.floats
    if op.exclusive:
        with b.when(count > 0):
            out[0] = 0
        out, count = out + 1, count - 1
    with b.when(count > 0):
        out[0] = first = elements[0]
        total = Var(unit.of(first, element).number, "total")
        with loop(1, count, name="col") as col:
            more = unit.result(total, element) + unit.of(elements[col], element)
            total.set(more.number)
            out[col] = more.bits
