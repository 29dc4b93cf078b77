"""`hist.count_digits` and `hist.sift` on the host, which `hist.kth_values` is made of too."""

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select.prefix_search import UNROLLED, Chunk, Prefixes, each_match, enter
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels.rank_lists import digit_bits, list_for
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.signature import Scratch


@b.outlined
def count_next_digits(run: Run, table: Prefixes, bits: Value, bins: Value, counts: Buffer) -> None:
    """For each prefix, fill `bins` counters by the digit of `bits` bits that follows it."""
    kind = table.base.type
    shift = b.minimum(table.low - bits, table.order.element.bits - 1).to(kind)
    last_digit = ((b.index(1) << bits) - 1).to(kind)

    def counter(number: Value, key: Value) -> Buffer:
        return counts + number * bins + ((key >> shift) & last_digit).to(INDEX)

    def count_one(chunk: Chunk, number: Value, place: Value) -> None:
        counter(number, chunk.keys[place])[0] += 1

    def count_equal(key: Value, number: Value, count: Value) -> None:
        counter(number, key)[0] += count.to(counts.element)

    def count_all(chunk: Chunk, number: Value) -> None:
        length = chunk.run.length
        with b.when(((chunk.differing >> shift) & last_digit) == 0):
            count_equal(chunk.keys[0], number, length)
        with b.otherwise():
            digits, own = chunk.fields(shift, last_digit), counts + number * bins
            whole = b.round_down(length, UNROLLED)
            with b.loop(0, whole, UNROLLED, name="place") as place:
                for offset in range(UNROLLED):
                    own[digits[place + offset].to(INDEX)] += 1
            with b.loop(whole, length, name="place") as place:
                own[digits[place].to(INDEX)] += 1

    fill(counts, 0, table.count * bins, 0)
    each_match(run, table, count_all, count_one, count_equal)


@b.outlined
def copy_matches(run: Run, table: Prefixes, values: Buffer, capacity: Value) -> Value:
    """Copy as many as fit, perhaps within the run itself. Returns how many elements match."""
    found = Var(0, "found")

    def copy_one(chunk: Chunk, number: Value, place: Value) -> None:
        with b.when(found < capacity):
            values[found] = chunk.run.elements[place]
        found.set(found + 1)

    def copy_all(chunk: Chunk, number: Value) -> None:
        with b.loop(0, chunk.run.length, name="place") as place:
            copy_one(chunk, number, place)

    each_match(run, table, copy_all, copy_one)
    return found.get()


def scratch_for(op: hist.CountDigitsOp | hist.SiftOp, shapes: Shapes) -> list[Scratch]:
    return Prefixes.scratch(op.element.size, shapes[op.prefixes].valid_cols)


def _table_for(op: hist.CountDigitsOp | hist.SiftOp, operands: Operands) -> Prefixes:
    order, base = Order(op.element, reverse=False), Constant(0, operands[op.src].buffer.element)
    low = b.minimum(operands.number(op.low), op.element.bits)
    return Prefixes(order, base, low, operands[op.prefixes].valid_cols, *operands.scratch)


def count_digits(isa: Isa, op: hist.CountDigitsOp, operands: Operands) -> None:
    src, table, bins = operands[op.src], _table_for(op, operands), operands.number(op.bins)
    bits = digit_bits(table.low, bins)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        enter(table, list_for(operands, op.prefixes, row))
        count_next_digits(run, table, bits, bins, operands[op.counts].row(row))


def sift(isa: Isa, op: hist.SiftOp, operands: Operands) -> None:
    src, table, k = operands[op.src], _table_for(op, operands), operands.number(op.k)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        values = operands[op.values].row(row)
        enter(table, list_for(operands, op.prefixes, row))
        found = copy_matches(run, table, values, k)
        fill(values, found, k, 0)
        operands[op.found].row(row)[0] = found.to(I64)
