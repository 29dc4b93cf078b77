"""Counting one byte of a row's keys with `Histograms`, without ever overflowing its counters."""

from dataclasses import dataclass, replace

from tilehist.dialects.ascend.base import Counting, Half, lanes_for
from tilehist.dialects.ascend.hardware import COUNTER_LIMIT
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes.ascend import registers as reg
from tilehist.passes.ascend.core import Core, in_pieces
from tilehist.passes.ascend.planes import REPEAT, load_keys, matching
from tilehist.passes.ascend.registers import Repeats, repeats_for, vector_function
from tilehist.passes.ascend.rows import Row
from tilehist.passes.builder import I16, Constant, Value, Var
from tilehist.runtime.elements import Element, Kind, unsigned


@dataclass(frozen=True, eq=False)
class Digit:
    """Which byte to count, and what the bytes above it must be, the lowest first, if anything."""

    element: Element
    byte: int
    wanted: tuple[Value, ...]
    counting: Counting = Counting.ACCUMULATE

    def simplified(self) -> "Digit":
        """A signed key differs only in its top byte, so flip the filter in place of the data."""
        if self.element.kind is not Kind.SIGNED or not self.wanted:
            return self
        wanted = (*self.wanted[:-1], self.wanted[-1] ^ 0x80)
        return replace(self, element=unsigned(self.element.bits), wanted=wanted)


class Counter:
    """Counts rows into 256 totals in local memory, which wrap at the width of `total`."""

    def __init__(self, core: Core, total: Element) -> None:
        self._total = total
        self._counters = core.buffer(16, BINS, "counters")

    def count(self, row: Row, digit: Digit, totals: Value) -> None:
        digit, bits = digit.simplified(), self._total.bits
        if row.resident is not None:
            _count_row(totals, row.resident.data, repeats_for(row.length, REPEAT), digit, bits)
            return
        reg.fill(totals, Constant(0, signless(self._total)), BINS // lanes_for(bits))
        # Widen only when one more piece could overflow a counter.
        batch = COUNTER_LIMIT // row.channel.count * row.channel.count
        with in_pieces(0, row.length, batch, "batch") as (start, count):
            reg.fill(self._counters, Constant(0, I16), BINS // lanes_for(16))
            with row.pieces(start, start + count) as piece:
                _count_piece(self._counters, piece.data, repeats_for(piece.count, REPEAT), digit)
            _widen(totals, self._counters, bits)


@vector_function
def _count_row(totals: Value, data: Value, repeats: Repeats, digit: Digit, bits: int) -> None:
    zeros = [reg.duplicate(Constant(0, I16)) for _ in Half]
    reg.store(totals, 0, _resized(_counted(zeros, data, repeats, digit), bits))


@vector_function
def _count_piece(counters: Value, data: Value, repeats: Repeats, digit: Digit) -> None:
    reg.store(counters, 0, _counted(_load_counters(counters), data, repeats, digit))


@vector_function
def _widen(totals: Value, counters: Value, bits: int) -> None:
    for number, counts in enumerate(_resized(_load_counters(counters), bits)):
        offset = number * lanes_for(bits)
        reg.store(totals, offset, [reg.add(reg.load(totals, offset), counts).named("sums")])


def _load_counters(counters: Value) -> list[Value]:
    return [reg.load(counters, offset) for offset in range(0, BINS, lanes_for(16))]


def _counted(initial: list[Value], data: Value, repeats: Repeats, digit: Digit) -> list[Value]:
    """The inner loop: split into planes, filter, and count each half of the bins."""
    counters = {half: Var(bins, f"{half}_bins") for half, bins in zip(Half, initial, strict=True)}
    for offset, active in reg.each_repeat(repeats, 8):
        counted, *above = load_keys(data, offset, digit.element)[digit.byte :]
        if digit.wanted:
            active = matching(above, digit.wanted, active)
        for half, bins in counters.items():
            bins.set(reg.histograms(bins, counted, active, half, digit.counting))
    return [bins.get() for bins in counters.values()]


def _resized(counters: list[Value], bits: int) -> list[Value]:
    """The 256 counts in order, truncated or zero-extended to `bits`."""
    if bits == 8:
        return [reg.deinterleave(counters[0], counters[1], 8)[0]]
    while counters[0].bits < bits:
        zeros = reg.constant(0, counters[0].bits)
        counters = [wide for narrow in counters for wide in reg.join([narrow, zeros])]
    return counters
