"""`hist.reduce` and `hist.scan`."""

from dataclasses import dataclass

from xdsl.ir import Attribute

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless, vector_type
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Constant, Value, Var, loop, where
from tilehist.passes.floats import extremes
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Element, Kind


@dataclass(frozen=True, eq=False)
class _Combining:
    """A reduction as one of integers. Floats are combined by their distance from the identity."""

    op: hist.ReduceOp

    @property
    def element(self) -> Element:
        return hist.element_of(self.op.dst)

    @property
    def kind(self) -> Attribute:
        return signless(self.element)

    @property
    def on_floats(self) -> bool:
        return self.element.kind is Kind.FLOAT

    @property
    def identity(self) -> int:
        return 0 if self.on_floats else self.op.identity

    def term(self, bits: Value) -> Value:
        if self.on_floats:
            return extremes.distance(bits, self.element, self.op.identity)
        return widen(bits, hist.element_of(self.op.src), self.kind)

    def join(self, lhs: Value, rhs: Value) -> Value:
        return b.maximum(lhs, rhs) if self.on_floats else b.binary(self.op.operation, lhs, rhs)

    def of_lanes(self, totals: Value) -> Value:
        if self.op.by.data is hist.Reduction.ADD:
            return b.reduce("add", totals)
        # Lanes compare as unsigned, so signed ones have their sign bit flipped meanwhile.
        flip = self.element.sign_bit * (self.element.kind is Kind.SIGNED)
        return b.reduce("maxui" if self.on_floats else f"{self.op.by.data}ui", totals ^ flip) ^ flip

    def result(self, total: Value) -> Value:
        return extremes.at(total, self.element, self.op.identity) if self.on_floats else total


@vector_loops_of(hist.ReduceOp)
def reduce_tile(registers: Registers, op: hist.ReduceOp, operands: Operands) -> None:
    src, dst, combining = operands[op.src], operands[op.dst], _Combining(op)
    if op.by_rows:
        with loop(0, src.valid_rows, name="row") as row:
            dst.row(row)[0] = _reduce_row(registers, combining, src.row(row), src.valid_cols)
        return
    registers.fill(dst.buffer, src.valid_cols, combining.identity)
    with loop(0, src.valid_rows, name="row") as row:
        elements = src.row(row)
        for step in registers.steps(src.valid_cols, src.element.bits, dst.element.bits):
            more = combining.term(step.load(elements))
            step.store(dst.buffer, combining.join(step.load(dst.buffer), more))
    if combining.on_floats:
        for step in registers.steps(src.valid_cols, dst.element.bits):
            step.store(dst.buffer, combining.result(step.load(dst.buffer)))


def _reduce_row(
    registers: Registers, combining: _Combining, elements: Buffer, count: Value
) -> Value:
    kind, identity = combining.kind, combining.identity
    lanes = registers.lanes(8 * elements.element_bytes, combining.element.bits)
    total = Var(Constant(identity, kind), "total")
    if lanes:
        totals = Var(Constant(identity, vector_type(lanes, kind, registers.scalable)), "totals")
        for step in registers.vectors(count, lanes):
            combined = combining.join(totals, combining.term(step.load(elements)))
            totals.set(combined if step.mask is None else where(step.mask, combined, totals))
        total.set(combining.of_lanes(totals))
    for step in registers.rest(count, lanes):
        total.set(combining.join(total, combining.term(step.load(elements))))
    return combining.result(total.get())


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
