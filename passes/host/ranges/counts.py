"""`hist.count_ranges` and `hist.bincount` on the host: slots of either kind go into one tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I1, I8, I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.histogram import popcount
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.histogram.stage import count_directly
from tilehist.passes.host.ranges.blocks import BLOCK, Backlog, blocks
from tilehist.passes.host.ranges.finder import EdgeFinder, Finder, ValueFinder
from tilehist.passes.host.ranges.plan import plan_scratch
from tilehist.passes.host.ranges.tally import Layout, Tally, tally_scratch, tallying
from tilehist.passes.host.ranges.thresholds import LANES
from tilehist.passes.host.simd.blocks import PLAIN_BYTES, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.positions import bincount_row
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_MOST_TALLIED = 1 << 22
"""`bincount` takes more bins in the result itself, so that its scratch stays within 32 MiB."""
_ELEMENTS_PER_BIN = 4
"""A row with fewer does not pay for clearing and reading a table."""
_MOST_RAW_BITS = 16
"""Elements of so many bits in all have few enough values to count each. That table fits in L2."""
_MOST_BINS_IN_BLOCKS = 2048
"""With more, `bincount` waits on the cache, and storing slots ahead only slows it."""
_STAGED = 16384
"""Bytes for one call of the popcount kernel, beside which its set-up is small."""
_NOT_WAITING = b.Constant(0, I1)


def count_ranges_scratch(op: hist.CountRangesOp, shapes: Shapes) -> Sequence[Scratch]:
    sides = (formula("add", shapes[edges].valid_cols, 1) for _, edges in op.pairs)
    plans = (piece for _, edges in op.pairs for piece in plan_scratch(edges, shapes))
    bits = sum(hist.element_of(src).bits for src, _ in op.pairs)
    raw = [Scratch(4, (1 << bits,))] if bits <= _MOST_RAW_BITS and op.weights is None else []
    return [tally_scratch(op, reduce(partial(formula, "mul"), sides)), *plans, *raw]


def count_ranges(isa: Isa, op: hist.CountRangesOp, operands: Operands) -> None:
    src, scratch = operands[op.src], iter(operands.scratch[1:])
    finders = [EdgeFinder(isa, operands, pair, scratch, right=True) for pair in op.pairs]
    *lines, width = (operands[edges].valid_cols for _, edges in op.pairs)
    pitch = width + 1
    layout = Layout(pitch, 1, width)
    if lines:
        layout = Layout((lines[0] + 1) * pitch, pitch + 1, width, lines[0], pitch)
    with b.loop(0, src.valid_rows, name="row") as row:
        for finder in finders:
            finder.start_row(row)
        with tallying(isa, op, operands, row, src.valid_cols, layout) as tally:
            _Row(finders, layout, tally, raw_counts=next(scratch, None)).add()


def bincount_scratch(op: hist.BincountOp, shapes: Shapes) -> Sequence[Scratch]:
    bins = formula("min", shapes[op.dst].valid_cols, _MOST_TALLIED)
    raw = [Scratch(4, (BINS,))] if hist.element_of(op.src).size == 1 and op.weights is None else []
    return [tally_scratch(op, formula("add", bins, 1)), *raw]


def bincount(isa: Isa, op: hist.BincountOp, operands: Operands) -> None:
    src, bins = operands[op.src], operands[op.dst].valid_cols
    finder, layout = ValueFinder(isa, src, bins), Layout(bins + 1, 0, bins)
    with b.loop(0, src.valid_rows, name="row") as row:
        length = operands.row_length(op.src, op.lengths, row)

        def in_a_tally() -> None:
            finder.start_row(row)
            with tallying(isa, op, operands, row, length, layout) as tally:
                _Row([finder], layout, tally, *operands.scratch[1:]).add()

        pays = (length > _ELEMENTS_PER_BIN * bins + LANES) & (bins <= _MOST_TALLIED)
        in_place = partial(bincount_row, Registers(isa.register_bytes), op, operands, row)
        b.either(pays, in_a_tally, in_place)


@dataclass(frozen=True, eq=False)
class _Row:
    """The ways in which a row's elements, of one source or two, get into the tally."""

    finders: Sequence[Finder]
    layout: Layout
    tally: Tally
    raw_counts: Buffer | None = None

    def add(self) -> None:
        tally, length = self.tally, self.tally.stop - self.tally.start
        if self.raw_counts is not None:
            values = b.index(1 << sum(finder.src.element.bits for finder in self.finders))
            by_values = partial(self._add_raw_counts, self.raw_counts, values)
            b.either(length >= _ELEMENTS_PER_BIN * values, by_values, self._add_each)
        elif tally.isa is Isa.AVX512_GFNI and tally.weights is None:
            pays = (self.layout.slots <= BINS) & (length >= 2 * popcount.MIN_LENGTH)
            b.either(pays, self._add_by_popcount, self._add_each)
        else:
            self._add_each()

    def _add_each(self) -> None:
        if isinstance(finder := self.finders[0], ValueFinder):
            singly = partial(self.tally.add, finder.slot_at)
            b.either(self.layout.width > _MOST_BINS_IN_BLOCKS, singly, self._add_blocks)
        else:
            self._add_blocks()

    def _find(
        self, sources: Sequence[Buffer], count: Value, is_waiting: Value, col: Value
    ) -> Buffer:
        """Every caller has a backlog, if only an empty one, so that all share one function."""
        first, *others = self.finders
        first.find(sources[0], count, Backlog(is_waiting, self.tally, col - BLOCK))
        for second in others:
            second.find(sources[1], count)
            pitch = b.index(self.layout.pitch).to(I32)
            for step in Registers(first.isa.register_bytes).steps(count, 32):
                step.store(first.slots, step.load(first.slots) * pitch + step.load(second.slots))
        return first.slots

    def _at(self, col: Value) -> list[Buffer]:
        return [finder.row + col for finder in self.finders]

    def _add_blocks(self) -> None:
        tally, is_waiting = self.tally, Var(_NOT_WAITING, "is_waiting")
        with blocks(tally.start, tally.stop) as (col, count):
            slots = self._find(self._at(col), count, is_waiting.get(), col)
            is_waiting.set(col + 2 * BLOCK <= tally.stop)
            with b.when(~is_waiting):
                replace(tally, start=col, stop=col + count).add(lambda at: slots[at - col])

    def _add_by_popcount(self) -> None:
        tally, stage = self.tally, local_row(_STAGED + popcount.MIN_LENGTH, I8, "stage")
        # The last few join those before them, since that kernel takes no short run.
        last = tally.stop - popcount.MIN_LENGTH
        with b.loop(tally.start, last + 1, _STAGED, name="staged") as start:
            stop = b.where(start + _STAGED > last, tally.stop, start + _STAGED)
            with blocks(start, stop) as (col, count):
                slots, out = (
                    self._find(self._at(col), count, _NOT_WAITING, col),
                    stage + (col - start),
                )
                for step in Registers(tally.isa.register_bytes).steps(count, 32):
                    step.store(out, step.load(slots).to(I8))
            run = Run(tally.isa, stage, stop - start, upcoming=self._at(stop)[0])
            popcount.count_by_popcount(run, PLAIN_BYTES, tally.tables[0])

    def _add_raw_counts(self, counts: Buffer, values: Value) -> None:
        """Count each value, or pair of bytes, and only then find the slots of those."""
        tally, rows = self.tally, [finder.row for finder in self.finders]
        clear(tally.isa, counts, values)
        if values.known == BINS:
            run = Run(tally.isa, rows[0] + tally.start, tally.stop - tally.start)
            count_directly(run, PLAIN_BYTES, counts)
        else:
            replace(tally, tables=(counts,)).add(
                lambda col: reduce(
                    Value.__or__, (r[col].to(I32) << 8 * n for n, r in enumerate(rows))
                )
            )
        parts = [local_row(BLOCK, row.element, "values") for row in rows]
        with blocks(0, values) as (first, count):
            with b.loop(0, count, LANES) as at:
                numbers = b.step(LANES, I32) + (first + at).to(I32)
                for byte, part in enumerate(parts):
                    part.store(at, (numbers >> (8 * byte)).to(part.element))
            slots = self._find(parts, count, _NOT_WAITING, first)
            with b.loop(0, count) as at:
                tally.tables[0][slots[at].to(INDEX)] += counts[first + at]
