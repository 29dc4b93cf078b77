"""`hist.count_ranges` and `hist.bincount` on the host: slots of either kind go into one tally."""

from collections.abc import Callable, Sequence
from functools import reduce

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I32, I64, INDEX, Buffer, Value
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.histogram.stage import count_directly
from tilehist.passes.host.ranges.slots import BLOCK, Finder, finder_scratch
from tilehist.passes.host.ranges.tally import Layout, Tally, tally_scratch, tallying
from tilehist.passes.host.simd.blocks import PLAIN_BYTES, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.positions import bincount_row
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.elements import Element
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_MOST_TALLIED = 1 << 22
"""More bins are counted in the result itself, so that their scratch stays within 16 MiB."""
_ELEMENTS_PER_BIN = 4
"""So are those of a row that is too short to pay for clearing and copying a table."""


def count_ranges_scratch(op: hist.CountRangesOp, shapes: Shapes) -> Sequence[Scratch]:
    sides = (formula("add", shapes[edges].valid_cols, 1) for _, edges in op.pairs)
    slots = reduce(lambda left, right: formula("mul", left, right), sides)
    own = (piece for _, edges in op.pairs for piece in finder_scratch(edges, shapes))
    return [tally_scratch(op, slots), *own]


def count_ranges(isa: Isa, op: hist.CountRangesOp, operands: Operands) -> None:
    src, scratch = operands[op.src], iter(operands.scratch[1:])
    finders = [Finder(isa, operands, pair, scratch, right=True) for pair in op.pairs]
    *lines, width = (operands[edges].valid_cols for _, edges in op.pairs)
    pitch = width + 1
    layout = Layout(pitch, 1, width)
    if lines:
        layout = Layout((lines[0] + 1) * pitch, pitch + 1, width, lines[0], pitch)

    def joined(slots: Sequence[Value]) -> Value:
        return reduce(lambda line, slot: line * pitch.to(I32) + slot, slots)

    def block_at(col: Value, count: Value) -> Buffer:
        found = [finder.block(col, count) for finder in finders]
        if lines:
            for step in Registers(isa.register_bytes).steps(count, 32):
                step.store(found[0], joined([step.load(slots) for slots in found]))
        return found[0]

    with b.loop(0, src.valid_rows, name="row") as row:
        for finder in finders:
            finder.start_row(row)
        elements, is_listed = src.row(row), reduce(Value.__and__, (f.is_listed for f in finders))
        with tallying(isa, op, operands, row, src.valid_cols, layout) as tally:

            def by_blocks() -> None:
                tally.add_blocks(block_at, elements)

            def from_lists() -> None:
                tally.add(lambda col: joined([finder.listed(col) for finder in finders]))

            if src.element.size == 1 and not lines and op.weights is None:
                by_value = finders[0].by_value.__getitem__
                b.either(is_listed, lambda: _add_bytes(tally, elements, by_value), by_blocks)
            else:
                is_quick = reduce(Value.__and__, (f.plan.seldom_gathers for f in finders))
                b.either(is_listed & ~is_quick, from_lists, by_blocks)


def _add_bytes(tally: Tally, elements: Buffer, slot_of: Callable[[Value], Value]) -> None:
    """Count each of the 256 values, and only then look at their slots."""
    counts, run = local_row(BINS, I32, "counts"), Run(tally.isa, elements, tally.stop)
    clear(tally.isa, counts)
    count_directly(run.part(tally.start, tally.stop - tally.start), PLAIN_BYTES, counts)
    with b.loop(0, BINS, name="value") as value:
        tally.tables[0][slot_of(value).to(INDEX)] += counts[value]


def bincount_scratch(op: hist.BincountOp, shapes: Shapes) -> Sequence[Scratch]:
    bins = formula("min", shapes[op.dst].valid_cols, _MOST_TALLIED)
    return [tally_scratch(op, formula("add", bins, 1))] if op.weights is None else []


def bincount(isa: Isa, op: hist.BincountOp, operands: Operands) -> None:
    src, bins = operands[op.src], operands[op.dst].valid_cols
    with b.loop(0, src.valid_rows, name="row") as row:
        length = operands.row_length(op.src, op.lengths, row)

        def in_a_tally() -> None:
            with tallying(isa, op, operands, row, length, Layout(bins + 1, 0, bins)) as tally:
                _add_values(tally, src.row(row), src.element, bins)

        def in_place() -> None:
            bincount_row(Registers(isa.register_bytes), op, operands, row)

        pays = (length > _ELEMENTS_PER_BIN * bins) & (bins <= _MOST_TALLIED)
        b.either(pays & (op.weights is None), in_a_tally, in_place)


def _add_values(tally: Tally, elements: Buffer, element: Element, bins: Value) -> None:
    """Each value is its own slot, and the one after the bins takes all others."""

    def slot_of(values: Value) -> Value:
        wide = widen(values, element, I64 if element.bits == 64 else I32)
        return b.minimum(wide, bins.to(I64 if element.bits == 64 else I32)).to(I32)

    def block_at(col: Value, count: Value) -> Buffer:
        slots, run = local_row(BLOCK, I32, "slots"), Run(tally.isa, elements + col, count)
        for step in Registers(tally.isa.register_bytes).steps(count, 32, max(element.bits, 32)):
            if step.lanes:
                run.prefetch(step.col, step.lanes)
            step.store(slots, slot_of(step.load(run.elements)))
        return slots

    if element.size == 1:
        _add_bytes(tally, elements, lambda value: slot_of(value.to(elements.element)))
    else:
        tally.add_blocks(block_at, elements)
