"""Adding up slots in a table in scratch, which also has room for those that are in no bin."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import INDEX, Buffer, Operand, Value
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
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
_ELEMENTS_PER_COUNTER = 8
"""With fewer, clearing and adding up several tables costs more than they save."""
_WINDOW = 1 << 31
"""So many elements cannot overflow a counter."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Of `slots` in all, the bins are `lines` runs of `width`, `pitch` apart from `first` on."""

    slots: Value
    first: Operand
    width: Value
    lines: Operand = 1
    pitch: Operand = 0


@dataclass(frozen=True, eq=False)
class Tally:
    """Takes the slots of a row's elements from column `start` to `stop`."""

    isa: Isa
    tables: tuple[Buffer, ...]
    """Neighbours are often equal, and would wait for each other's increment. So they take turns."""
    weights: Weights | None
    start: Value
    stop: Value

    def add_group(self, col: Value, count: int, slot_at: Callable[[int], Value]) -> None:
        """Add `count` elements from `col` on, without a loop."""
        for turn in range(count):
            # Loading several slots ahead stops Zen from forwarding a counter: 7x slower on runs.
            slot = slot_at(turn).to(INDEX)
            if self.weights is None:
                self.tables[turn % len(self.tables)][slot] += 1
            else:
                self.weights.add(self.tables[0], slot, col + turn)
        if self.weights is not None and count > 1:
            Run(self.isa, self.weights.row, self.stop).prefetch(col, count)

    def add(self, slot_at: Callable[[Value], Value]) -> None:
        """Add them all. `slot_at(col)` gives one slot."""
        whole = self.start + b.round_down(self.stop - self.start, _UNROLL)
        with b.loop(self.start, whole, _UNROLL, name="col") as col:
            self.add_group(col, _UNROLL, lambda turn: slot_at(col + turn))
        with b.loop(whole, self.stop, name="col") as col:
            self.add_group(col, 1, lambda _: slot_at(col))


def tally_scratch(op: hist.Binning, slots: Size) -> Scratch:
    if op.weights is not None:
        return Scratch(hist.element_of(op.dst).size, (slots,))
    return Scratch(4, (formula("max", slots, _CACHED_COUNTERS),), extra=_MOST_TABLES * _STAGGER)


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
            for step in registers.steps(count, dst.element.bits):
                yield step, own, bins

    with summing(registers, op, operands, row):
        if weights is not None:
            registers.fill(table, layout.slots, 0)
            for step, own, bins in each_bin():
                step.store(own, step.load(bins))
            yield Tally(isa, (table,), weights, b.index(0), length)
            for step, own, bins in each_bin():
                step.store(bins, step.load(own))
            return
        with b.loop(0, length, _WINDOW, name="window") as start:
            with _counters(registers, table, layout.slots, length) as tables:
                stop = b.minimum(start + _WINDOW, length)
                yield Tally(isa, tables, None, start, stop)
            for step, own, bins in each_bin():
                step.store(bins, step.load(bins) + step.load(own).to(bins.element))


@contextmanager
def _counters(
    registers: Registers, counters: Buffer, slots: Value, length: Value
) -> Generator[tuple[Buffer, ...]]:
    """As many tables as pay and fit in the L1 cache, which are afterwards added to the first."""
    room = b.minimum(length // _ELEMENTS_PER_COUNTER, _CACHED_COUNTERS)
    size = b.round_down(slots, _STAGGER)  # Or the spare slots would cost 4,096 bins a table.
    last = b.where(size * 2 > room, 0, b.where(size * 4 > room, 1, b.index(3)))
    stride, lanes = size + _STAGGER, registers.lanes(32)
    # The popcount kernel adds to 256 counters, however few the slots.
    with b.loop(0, b.maximum((last + 1) * stride, BINS), lanes, name="slot") as slot:
        counters.store(slot, b.zeros(lanes, counters.element))
    yield tuple(counters + (last & turn) * stride for turn in range(_MOST_TABLES))
    with b.loop(0, last, name="table") as number, b.loop(0, stride, lanes, name="slot") as slot:
        other = counters + (number + 1) * stride
        counters.store(slot, counters.load(slot, lanes) + other.load(slot, lanes))
