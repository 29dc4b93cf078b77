"""Adding up slots in a table in scratch, which also has room for those that are in no bin."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I8, INDEX, Buffer, Operand, Value
from tilehist.passes.host.histogram import popcount
from tilehist.passes.host.ranges.slots import blocks
from tilehist.passes.host.simd.blocks import PLAIN_BYTES, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.registers import Registers, Step
from tilehist.passes.kernels.weights import Weights, summing
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_UNROLL = 8
_MOST_TABLES = 4
_CACHED_COUNTERS = 8192
"""As many 32-bit counters as fill an L1 cache of 32 KiB."""
_STAGGER = 16
"""Keeps equal slots of two tables from being a whole number of pages apart."""
_ELEMENTS_PER_SLOT = 32
"""With fewer, clearing and adding up several tables costs more than they save."""
_WINDOW = 1 << 31
"""So many elements cannot overflow a counter."""
_STAGED = 16384
"""Bytes for one call of the popcount kernel, beside which its set-up is small."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Of `slots` in all, the bins are `lines` runs of `width`, `pitch` apart from `first` on."""

    slots: Value
    first: Operand
    width: Value
    lines: Operand = 1
    pitch: Operand = 0


def tally_scratch(op: hist.Binning, slots: Size) -> Scratch:
    if op.weights is not None:
        return Scratch(hist.element_of(op.dst).size, (slots,))
    return Scratch(4, (formula("max", slots, _CACHED_COUNTERS),), extra=_MOST_TABLES * _STAGGER)


@dataclass(frozen=True, eq=False)
class Tally:
    """Takes the slots of a row's elements from `start` to `stop`."""

    isa: Isa
    slots: Value
    tables: list[Buffer]
    """Neighbours are often equal, and would wait for each other's increment. So they take turns."""
    weights: Weights | None
    start: Value
    stop: Value

    def add(self, slot_at: Callable[[Value], Value]) -> None:
        """`slot_at(col)` gives one slot."""
        self._add(self.start, self.stop - self.start, lambda at: slot_at(self.start + at))

    def add_blocks(self, block_at: Callable[[Value, Value], Buffer], source: Buffer) -> None:
        """`block_at(col, count)` gives up to `BLOCK` slots, which it makes of `source`."""

        def one_by_one() -> None:
            with blocks(self.start, self.stop) as (col, count):
                self._add(col, count, block_at(col, count).__getitem__)

        def as_bytes() -> None:
            stage = local_row(_STAGED + popcount.MIN_LENGTH, I8, "stage")
            # The last few join those before them, since that kernel takes no short run.
            last = self.stop - popcount.MIN_LENGTH
            with b.loop(self.start, last + 1, _STAGED, name="staged") as start:
                stop = b.where(start + _STAGED > last, self.stop, start + _STAGED)
                with blocks(start, stop) as (col, count):
                    slots, bytes = block_at(col, count), stage + (col - start)
                    for step in Registers(self.isa.register_bytes).steps(count, 32):
                        step.store(bytes, step.load(slots).to(I8))
                run = Run(self.isa, stage, stop - start, upcoming=source + stop)
                popcount.count_by_popcount(run, PLAIN_BYTES, self.tables[0])

        has_popcount = self.isa is Isa.AVX512_GFNI and self.weights is None
        pays = (self.slots <= BINS) & (self.stop - self.start >= 2 * popcount.MIN_LENGTH)
        b.either(pays & has_popcount, as_bytes, one_by_one)

    def _add(self, first: Value, count: Value, slot_at: Callable[[Value], Value]) -> None:
        def add_some(at: Value, turns: int) -> None:
            # A load may have to wait until the addresses of earlier stores are known.
            slots = [slot_at(at + turn).to(INDEX) for turn in range(turns)]
            for turn, slot in enumerate(slots):
                if self.weights is None:
                    self.tables[turn % len(self.tables)][slot] += 1
                else:
                    self.weights.add(self.tables[0], slot, first + at + turn)

        whole = b.round_down(count, _UNROLL)
        with b.loop(0, whole, _UNROLL) as at:
            if self.weights is not None:
                Run(self.isa, self.weights.row, count).prefetch(first + at, _UNROLL)
            add_some(at, _UNROLL)
        with b.loop(whole, count) as at:
            add_some(at, 1)


@contextmanager
def tallying(
    isa: Isa, op: hist.Binning, operands: Operands, row: Value, length: Value, layout: Layout
) -> Generator[Tally]:
    """Write a row of the result, from what the caller adds to the tally. Its table is scratch 0."""
    registers, table, dst = Registers(isa.register_bytes), operands.scratch[0], operands[op.dst]
    weights, out = Weights.of(op, operands, row), dst.row(row)

    def each_bin() -> Iterator[tuple[Step, Buffer, Buffer]]:
        with b.loop(0, layout.lines, name="line") as line:
            first = b.minimum(line * layout.width, dst.valid_cols)
            count = b.minimum(layout.width, dst.valid_cols - first)
            own, bins = table + (line * layout.pitch + layout.first), out + first
            for step in registers.steps(count, 8 * table.element_bytes, dst.element.bits):
                yield step, own, bins

    with summing(registers, op, operands, row):
        if weights is not None:
            registers.fill(table, layout.slots, 0)
            for step, own, bins in each_bin():
                step.store(own, step.load(bins))
            yield Tally(isa, layout.slots, [table], weights, b.index(0), length)
            for step, own, bins in each_bin():
                step.store(bins, step.load(own))
            return
        with b.loop(0, length, _WINDOW, name="window") as start:
            with _counters(registers, table, layout.slots, length) as tables:
                stop = b.minimum(start + _WINDOW, length)
                yield Tally(isa, layout.slots, tables, None, start, stop)
            for step, own, bins in each_bin():
                step.store(bins, step.load(bins) + step.load(own).to(bins.element))


@contextmanager
def _counters(
    registers: Registers, counters: Buffer, slots: Value, length: Value
) -> Generator[list[Buffer]]:
    """As many tables as pay and fit in the L1 cache, which are afterwards added to the first."""
    room = b.minimum(length // _ELEMENTS_PER_SLOT, _CACHED_COUNTERS // _MOST_TABLES) * _MOST_TABLES
    last = b.where(slots * 2 > room, 0, b.where(slots * 4 > room, 1, b.index(3)))
    stride, lanes = b.round_down(slots, _STAGGER) + _STAGGER, registers.lanes(32)
    # The byte kernels add to 256 counters, however few the slots.
    with b.loop(0, b.maximum((last + 1) * stride, BINS), lanes, name="slot") as slot:
        counters.store(slot, b.zeros(lanes, counters.element))
    yield [counters + (last & turn) * stride for turn in range(_MOST_TABLES)]
    with b.loop(0, last, name="table") as number, b.loop(0, stride, lanes, name="slot") as slot:
        other = counters + (number + 1) * stride
        counters.store(slot, counters.load(slot, lanes) + other.load(slot, lanes))
