"""`hist.count_ranges` and `hist.bincount` on the host: slots of either kind go into one tally."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I1, I8, I32, I64, INDEX, Buffer, Value, Var
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.histogram.stage import count_directly
from tilehist.passes.host.ranges.blocks import BLOCK, Backlog
from tilehist.passes.host.ranges.finder import Finder, blocks, finder_scratch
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
    own = (piece for _, edges in op.pairs for piece in finder_scratch(edges, shapes))
    return [tally_scratch(op, reduce(partial(formula, "mul"), sides)), *own]


def count_ranges(isa: Isa, op: hist.CountRangesOp, operands: Operands) -> None:
    src, scratch = operands[op.src], iter(operands.scratch[1:])
    finders = [Finder(isa, operands, pair, scratch, right=True) for pair in op.pairs]
    *lines, width = (operands[edges].valid_cols for _, edges in op.pairs)
    pitch = width + 1
    layout = Layout(pitch, 1, width)
    if lines:
        layout = Layout((lines[0] + 1) * pitch, pitch + 1, width, lines[0], pitch)
    with b.loop(0, src.valid_rows, name="row") as row:
        for finder in finders:
            finder.start_row(row)
        with tallying(isa, op, operands, row, src.valid_cols, layout) as tally:
            _Ranges(finders, pitch.to(I32), tally).add_all()


@dataclass(frozen=True, eq=False)
class _Ranges:
    """A row's way into the tally. In two dimensions, the first slot picks a line of `pitch`."""

    finders: Sequence[Finder]
    pitch: Value
    tally: Tally

    def add_all(self) -> None:
        first, *others = self.finders
        is_listed = reduce(Value.__and__, (finder.is_listed for finder in self.finders))
        is_quick = reduce(Value.__and__, (finder.plan.seldom_looks_up for finder in self.finders))
        if first.elements.element == I8 and not others and self.tally.weights is None:
            by_values = partial(_add_bytes, self.tally, first.elements, first.listed)
            b.either(is_listed, by_values, self._add_blocks)
            return

        def by_plans() -> None:
            by_popcount = partial(self.tally.add_as_bytes, self._stage, first.elements)
            suits = b.Constant(0, I1) if others else self.tally.suits_popcount
            b.either(suits, by_popcount, self._add_blocks)

        b.either(is_listed & ~is_quick, partial(self.tally.add, self._listed), by_plans)

    def _joined(self, slots: Sequence[Value]) -> Value:
        return reduce(lambda line, slot: line * self.pitch + slot, slots)

    def _listed(self, col: Value) -> Value:
        return self._joined([finder.listed(finder.elements[col]) for finder in self.finders])

    def _add_blocks(self) -> None:
        (first, *others), tally = self.finders, self.tally
        is_waiting = Var(b.Constant(0, I1), "is_waiting")
        with blocks(tally.start, tally.stop) as (col, count):
            first.find(col, count, Backlog(is_waiting.get(), tally, col - BLOCK))
            for second in others:
                second.find(col, count)
                for step in Registers(tally.isa.register_bytes).steps(count, 32):
                    both = step.load(first.slots), step.load(second.slots)
                    step.store(first.slots, self._joined(both))
            is_waiting.set(col + 2 * BLOCK <= tally.stop)
            with b.when(~is_waiting):
                replace(tally, start=col, stop=col + count).add(lambda at: first.slots[at - col])

    def _stage(self, stage: Run, start: Value) -> None:
        (finder,) = self.finders
        with blocks(0, stage.length) as (at, count):
            # An empty backlog lets this share its code with `_add_blocks`.
            finder.find(start + at, count, Backlog(b.Constant(0, I1), self.tally, at))
            for step in Registers(stage.isa.register_bytes).steps(count, 32):
                step.store(stage.elements + at, step.load(finder.slots).to(I8))


def _add_bytes(tally: Tally, elements: Buffer, slot_of: Callable[[Value], Value]) -> None:
    """Count each of the 256 values, and only then look at their slots."""
    counts, run = local_row(BINS, I32, "counts"), Run(tally.isa, elements, tally.stop)
    clear(tally.isa, counts)
    count_directly(run.part(tally.start, tally.stop - tally.start), PLAIN_BYTES, counts)
    with b.loop(0, BINS, name="value") as value:
        tally.tables[0][slot_of(value.to(I8)).to(INDEX)] += counts[value]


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

        pays = (length > _ELEMENTS_PER_BIN * bins) & (bins <= _MOST_TALLIED)
        in_place = partial(bincount_row, Registers(isa.register_bytes), op, operands, row)
        b.either(pays & (op.weights is None), in_a_tally, in_place)


def _add_values(tally: Tally, elements: Buffer, element: Element, bins: Value) -> None:
    """Each value is its own slot, and the one after the bins takes all others."""
    kind = I64 if element.bits == 64 else I32

    def slot_of(values: Value) -> Value:
        return b.minimum(widen(values, element, kind), bins.to(kind))

    def stage(run: Run, start: Value) -> None:
        source = replace(run, elements=elements + start, upcoming=None)
        for step in Registers(run.isa.register_bytes).steps(run.length, 32):
            source.prefetch(step.col, step.lanes)
            step.store(run.elements, slot_of(step.load(source.elements)).to(I8))

    def one_by_one() -> None:
        tally.add(lambda col: slot_of(elements[col]), elements)

    if element.size == 1:
        suits = tally.stop - tally.start >= _ELEMENTS_PER_BIN * BINS
        b.either(suits, partial(_add_bytes, tally, elements, slot_of), one_by_one)
    else:
        b.either(tally.suits_popcount, partial(tally.add_as_bytes, stage, elements), one_by_one)
