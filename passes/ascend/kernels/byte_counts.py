"""Counting one byte of a row's keys with `Histograms`, without ever overflowing its counters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from tilehist.dialects.ascend.base import Counting, Half, lanes_for, local_bits
from tilehist.dialects.ascend.hardware import COUNTER_LIMIT
from tilehist.dialects.common.types import integer
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT, Core, in_pieces
from tilehist.passes.ascend.device.pipes import get_number
from tilehist.passes.ascend.device.rows import Piece, Row
from tilehist.passes.ascend.device.vector_functions import (
    Repeats,
    each_repeat,
    fill,
    repeats_for,
    vector_function,
)
from tilehist.passes.ascend.kernels.planes import load_keys, matching
from tilehist.passes.builder import Value, Var
from tilehist.runtime.elements import Element, Kind, unsigned

Reader = Callable[[Value, Value], tuple[Value, Value]]
"""From a repeat's offset and active lanes to its bytes, and the lanes of those that count."""


class Counted(Protocol):
    """What makes a byte of each element."""

    @property
    def counting(self) -> Counting: ...

    @property
    def halves(self) -> Sequence[Half]:
        """Of the bins, those that may be reached."""
        ...

    def simplified(self) -> "Counted": ...

    def reader(self, data: Value) -> Reader: ...


@dataclass(frozen=True, eq=False)
class Digit:
    """Which byte to count, and what the bytes above it must be, the lowest first, if anything."""

    element: Element
    byte: int
    wanted: tuple[Value, ...] = ()
    counting: Counting = Counting.ACCUMULATE

    def simplified(self) -> "Digit":
        """A signed key differs only in its top byte, so flip the filter in place of the data."""
        if self.element.kind is not Kind.SIGNED or not self.wanted:
            return self
        wanted = (*self.wanted[:-1], self.wanted[-1] ^ 0x80)
        return replace(self, element=unsigned(self.element.bits), wanted=wanted)

    @property
    def halves(self) -> Sequence[Half]:
        return list(Half)

    def reader(self, data: Value) -> Reader:
        def read(offset: Value, active: Value) -> tuple[Value, Value]:
            counted, *above = load_keys(data, offset, self.element)[self.byte :]
            return counted, matching(above, self.wanted, active) if self.wanted else active

        return read


Digits = Callable[[], Iterable[Counted]]
"""Gives the digit to count. If that is chosen at run time, it yields each under its own branch."""


@dataclass(frozen=True, eq=False)
class Totals:
    """256 counts in local memory, which wrap at the width of the pointer's elements."""

    usual: Value
    wide: tuple[Value, Value] | None = None
    """When 32 bits may not do, and the same memory as 64-bit counts, whose lanes are emulated."""

    def pointers(self) -> Iterator[Value]:
        if self.wide is None:
            yield self.usual
            return
        with b.when(self.wide[0]):
            yield self.wide[1]
        with b.otherwise():
            yield self.usual

    def __getitem__(self, bin: Value) -> Value:
        if self.wide is None:
            return get_number(self.usual, bin)
        is_wide = self.wide[0].to(b.INDEX)
        low, high = (get_number(self.usual, (bin << is_wide) + word) for word in (0, is_wide))
        return low | ((high * is_wide) << 32)


class Counter:
    def __init__(self, core: Core) -> None:
        self._counters = core.buffer(16, BINS, "counters")

    def count(self, row: Row, digits: Digits, totals: Totals, is_last_pass: Value) -> None:
        """Count this core's columns of `row`."""

        def at_once() -> None:
            piece = row.whole()
            for digit in digits():
                count_piece(piece, digit, totals.usual)

        def piece_by_piece() -> None:
            for pointer in totals.pointers():
                fill(pointer, b.Constant(0, integer(local_bits(pointer.ssa))), BINS)
            # Widen only when one more piece could overflow a counter.
            batch = COUNTER_LIMIT // row.cache.count * row.cache.count
            note = "Count in 16 bits, and add that to the totals before it can overflow."
            with b.noted(note), in_pieces(row.start, row.stop, batch, "batch") as (start, count):
                fill(self._counters, b.Constant(0, b.I16), BINS)
                with row.pieces(is_last_pass, (start, start + count)) as piece:
                    repeats = repeats_for(piece.count, REPEAT)
                    for digit in digits():
                        _count_more(self._counters, piece.data, repeats, digit.simplified())
                for pointer in totals.pointers():
                    _widen(pointer, self._counters)

        b.either(row.is_one_piece, at_once, piece_by_piece)


def count_piece(piece: Piece, digit: Counted, totals: Value) -> None:
    _count_bytes(totals, piece.data, repeats_for(piece.count, REPEAT), digit.simplified())


@vector_function
def _count_bytes(totals: Value, data: Value, repeats: Repeats, digit: Counted) -> None:
    """Counts one byte of the keys, among those whose higher bytes are the wanted ones, if any."""
    zeros = [reg.duplicate(b.Constant(0, b.I16)) for _ in Half]
    counters = _counted(zeros, data, repeats, digit)
    reg.store(totals, 0, _resized(counters, local_bits(totals.ssa)))


@vector_function
def _count_more(counters: Value, data: Value, repeats: Repeats, digit: Counted) -> None:
    """Adds a piece's counts of one byte of the keys to 256 counters of 16 bits."""
    reg.store(counters, 0, _counted(_load_counters(counters), data, repeats, digit))


@vector_function
def _widen(totals: Value, counters: Value) -> None:
    """Adds 256 counters of 16 bits to the totals."""
    bits = local_bits(totals.ssa)
    for number, counts in enumerate(_resized(_load_counters(counters), bits)):
        offset = number * lanes_for(bits)
        reg.store(
            totals,
            offset,
            [reg.add(reg.load(totals, offset).named("so_far"), counts).named("sums")],
        )


def _load_counters(counters: Value) -> list[Value]:
    return [reg.load(counters, n * lanes_for(16)).named(f"{h}_bins") for n, h in enumerate(Half)]


def _counted(initial: list[Value], data: Value, repeats: Repeats, digit: Counted) -> list[Value]:
    """The inner loop: split into planes, filter, and count each half of the bins."""
    counters = {half: Var(bins, f"{half}_bins") for half, bins in zip(Half, initial, strict=True)}
    read = digit.reader(data)
    for repeat in each_repeat(repeats, 8):
        counted, active = read(*repeat)
        for half in digit.halves:
            bins = counters[half]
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
