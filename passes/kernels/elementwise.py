"""The general tile ops as loops, written once for scalars and for vectors of any width."""

from itertools import pairwise

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless, vector_type
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import (
    I64,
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
    table,
    where,
)
from tilehist.passes.kernels.map_body import apply_body, widen, widths_in
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.elements import Kind

_CONSTANT_LANES = 256


def move(
    registers: Registers, src: Tile, source: Buffer, dst: Tile, target: Buffer, like: Tile
) -> None:
    with loop(0, like.valid_rows, name="row") as row:
        elements, out = source + src.cols * row, target + dst.cols * row
        for step in registers.steps(like.valid_cols, like.element.bits):
            step.store(out, step.load(elements))


def add(registers: Registers, op: hist.AddOp, operands: Operands) -> None:
    lhs, rhs, dst = operands[op.lhs], operands[op.rhs], operands[op.dst]
    with loop(0, dst.valid_rows, name="row") as row:
        left, right, out = lhs.row(row), rhs.row(row), dst.row(row)
        for step in registers.steps(dst.valid_cols, dst.element.bits):
            step.store(out, step.load(left) + step.load(right))


def map_elements(registers: Registers, op: hist.MapOp, operands: Operands) -> None:
    dst = operands[op.dst]
    with loop(0, dst.valid_rows, name="row") as row:
        # Each operand is a row to walk along, or one value for the whole row.
        sources: list[Buffer | Value] = []
        for src in op.srcs:
            if isinstance(src.type, hist.TileType):
                elements = operands[src].row(0 if hist.repeats(src, 0) else row)
                sources.append(elements[0] if hist.repeats(src, 1) else elements)
            else:
                sources.append(operands.number(src).to(I64))
        out = dst.row(row)
        for step in registers.steps(dst.valid_cols, *widths_in(op)):
            loaded = [step.load(src) if isinstance(src, Buffer) else src for src in sources]
            step.store(out, apply_body(op, loaded))


def reduce_tile(registers: Registers, op: hist.ReduceOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    if op.along_rows:
        with loop(0, src.valid_rows, name="row") as row:
            dst.row(row)[0] = _reduce_row(registers, op, src.row(row), src.valid_cols)
        return
    registers.fill(dst.buffer, src.valid_cols, op.identity)
    with loop(0, src.valid_rows, name="row") as row:
        elements = src.row(row)
        for step in registers.steps(src.valid_cols, src.element.bits, dst.element.bits):
            more = widen(step.load(elements), src.element, dst.buffer.element)
            step.store(dst.buffer, binary(op.combiner, step.load(dst.buffer), more))


def _reduce_row(registers: Registers, op: hist.ReduceOp, elements: Buffer, count: Value) -> Value:
    element, found = hist.element_of(op.src), hist.element_of(op.dst)
    kind, lanes = signless(found), registers.lanes(element.bits, found.bits)
    total = Var(Constant(op.identity, kind), "total")
    if lanes:
        totals = Var(Constant(op.identity, vector_type(lanes, kind, registers.scalable)), "totals")
        for step in registers.vectors(count, lanes):
            combined = binary(op.combiner, totals, widen(step.load(elements), element, kind))
            totals.set(combined if step.mask is None else where(step.mask, combined, totals))
        # Lanes compare as unsigned, so signed ones have their sign bit flipped meanwhile.
        adds = op.by.data is hist.Reduction.ADD
        flip = found.sign_bit * (found.kind is Kind.SIGNED and not adds)
        total.set(reduce("add" if adds else f"{op.by.data}ui", totals ^ flip) ^ flip)
    for step in registers.rest(count, lanes):
        total.set(binary(op.combiner, total, widen(step.load(elements), element, kind)))
    return total.get()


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


def constant(registers: Registers, op: hist.ConstantOp, operands: Operands) -> None:
    """A loop for a row that rises in equal steps, such as a fill; otherwise constants, stored."""
    dst, size = operands[op.dst], operands[op.dst].element.size
    (rows, cols), data = op.value.get_shape(), op.bytes
    numbers = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    for row in range(rows):
        out, values = dst.row(row), numbers[row * cols : (row + 1) * cols]
        rises = {(later - earlier) & dst.element.all_ones for earlier, later in pairwise(values)}
        if len(rises) == 1:
            with loop(0, cols, name="col") as col:
                out[col] = col.to(out.element) * rises.pop() + values[0]
        elif registers.bytes:
            for start in range(0, cols, _CONSTANT_LANES):
                out.store(start, table(values[start : start + _CONSTANT_LANES], out.element))
        else:
            for col, value in enumerate(values):
                out[col] = value
