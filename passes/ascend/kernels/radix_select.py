"""
Radix select: one histogram per byte narrows down the k-th element of a row.

No key is made. Raw bits are in the keys' order within each sign, apart from turning round for
negative floats. So once the top byte's counts tell how many elements are negative, the rank among
keys becomes a rank among raw bits, and the search goes on as for unsigned numbers. The floats that
break this rule, NaNs and zeros, are counted in passes of their own, and only when they matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.pipes import advance, reading_results
from tilehist.passes.ascend.device.rows import MORE_PASSES, Row
from tilehist.passes.ascend.device.teams import Solo, Team
from tilehist.passes.ascend.kernels.bins import BinFinder
from tilehist.passes.ascend.kernels.byte_counts import Counter, Digit, Digits, Totals
from tilehist.passes.ascend.kernels.cuts import Cut
from tilehist.passes.ascend.kernels.planes import bytes_of
from tilehist.passes.ascend.kernels.position_lists import Positions
from tilehist.passes.builder import (
    Value,
    Var,
)
from tilehist.passes.kernels.keys import order_key, shares_its_key
from tilehist.runtime.elements import Kind, unsigned

_LAST_POSITIVE_BIN = b.index(BINS // 2 - 1)
"""The last value of a top byte whose sign bit is clear."""


@dataclass(frozen=True, eq=False)
class Threshold:
    """Where the best k of a row end, and this core's part in them."""

    bits: Value
    """Those of the k-th element, unless it is a zero or a NaN, or the search stopped early."""
    key: Value
    ties: Value
    """How many elements with that key are among the k, and in this core's columns."""
    leaves_ties: Value
    """Whether this core's columns have more of them."""
    has_last_tie: Value
    first: Value
    count: Value
    """This core's columns give `count` of the k, after the `first` from earlier columns."""


class RadixSelect:
    """With `stops_early`, the search ends at a bin whose elements are all among the k."""

    def __init__(
        self,
        core: Core,
        team: Solo,
        positions: Positions,
        op: hist.KthValueOp | hist.KthValuesOp | hist.TopKOp,
        *,
        largest: bool,
        stops_early: bool,
    ) -> None:
        self.element, self.largest, self.stops_early = op.element, largest, stops_early
        self.team, self.positions = team, positions
        self.counter, self.finder = Counter(core), BinFinder(core)
        is_huge = core.is_huge(op.src, op.lengths)
        wide = (
            None if is_huge.known == 0 else (is_huge, core.next_buffer_as(64, BINS, "wide_totals"))
        )
        self.own = self.all = Totals(core.buffer(32, 2 * BINS, "totals"), wide)
        if isinstance(team, Team):
            sums = advance(self.own.usual, team.together.to(b.INDEX) * BINS).named("team_totals")
            self.all = Totals(sums, wide)

    def bits(self, row: Row, k: Value) -> Value:
        """The k-th element of a row of integers, or 0 if k is 0."""
        return self._search(row, k).bits.get()

    def _search(self, row: Row, k: Value) -> "_Search":
        """`k` is at most the row's length. Every core of a team meets the same barriers."""
        with b.noted("Radix select: find the k-th element's bits, a byte at a time from the top."):
            search = _Search(self, row, k)
            search.top_byte()
            with b.loop(1, self.element.size, name="step") as step:
                search.lower_byte((self.element.top_byte - step).named("byte"))
        return search

    def threshold(self, row: Row, k: Value) -> Threshold:
        search = self._search(row, k)
        with b.noted("The threshold's key, and how many elements are beyond it and equal to it."):
            key, beyond, equal = search.outcome()
        bits = search.bits.get()
        if not isinstance(self.team, Team):
            ties = (k - beyond).named("ties")
            return Threshold(
                bits, key, ties, (ties < equal).named("leaves_ties"), ties > 0, b.index(0), k
            )
        (beyond_before, equal_before), (all_beyond, _) = self.team.running_sums([beyond, equal])
        all_ties = (k - all_beyond).named("all_ties")
        ties = b.minimum(b.maximum(all_ties, equal_before) - equal_before, equal).named("ties")
        has_last_tie = (ties > 0) & (equal_before + ties == all_ties)
        first = (beyond_before + b.minimum(equal_before, all_ties)).named("first")
        return Threshold(
            bits, key, ties, (ties < equal).named("leaves_ties"), has_last_tie, first, beyond + ties
        )


class _Search:
    """The state of the search in one row. Ranks count from the smallest, and from 1."""

    def __init__(self, select: RadixSelect, row: Row, k: Value) -> None:
        self._select, self._row, self._element = select, row, select.element
        self._rank = Var(row.length - k + 1 if select.largest else k, "rank")
        # Taking a whole row needs no search: its threshold is the worst key there is.
        self._needed = ((k > 0) & (k < row.length) if select.stops_early else k > 0).named("needed")
        self._goes_on = Var(self._needed, "goes_on")
        self.bits = Var(b.Constant(0, signless(self._element)), "bits")
        self._negative_nans = Var(0, "negative_nans")
        # In this core's columns:
        self._below, self._equal = Var(0, "below"), Var(row.own_length, "equal")
        self._positives, self._own_nans = Var(0, "positives"), Var(0, "own_nans")

    def top_byte(self) -> None:
        raw = unsigned(self._element.bits)
        with b.noted("Count the top byte."):
            self._count(lambda: [Digit(raw, raw.top_byte)], b.index(raw.top_byte))
        if self._element.kind is not Kind.UNSIGNED:
            with b.noted("The counts are of raw bits, where negatives come last: adjust the rank."):
                self._rank_among_raw_bits()
        self._narrow(b.index(raw.top_byte))

    def lower_byte(self, byte: Value) -> None:
        raw = unsigned(self._element.bits)

        def digits() -> Iterator[Digit]:
            for number in range(raw.top_byte):
                with b.when(byte == number):
                    yield Digit(raw, number, bytes_of(self.bits, range(number + 1, raw.size)))

        with b.noted("Count the next byte, among the elements that have the bytes found so far."):
            self._count(digits, byte)
        self._narrow(byte)

    def outcome(self) -> tuple[Value, Value, Value]:
        """The key, and how many of this core's elements are beyond it and equal to it."""
        element, largest, length = self._element, self._select.largest, self._row.own_length
        less, negative = self._below.get(), (self.bits >= element.sign_bit).named("is_negative")
        if element.kind is Kind.SIGNED:
            less = less - self._positives + b.where(negative, 0, length)
        elif element.kind is Kind.FLOAT:
            numbers = (length - self._own_nans).named("own_numbers")
            less = b.where(negative, numbers - less - self._equal, numbers + less - self._positives)
        worst = 0 if largest else element.all_ones
        found, less = order_key(self.bits.get(), element).named("found_key"), less.named("less")
        key = b.where(self._needed, found, worst).named("key")
        beyond = Var(
            b.where(self._needed, length - less - self._equal if largest else less, 0), "beyond"
        )
        note = "Zeros and NaNs have several patterns: recount with the equal keys, then without."
        with b.noted(note), b.when(self._needed & shares_its_key(key, element)):
            with b.loop(0, 2, name="strictly") as strictly:
                self._equal.set(beyond)
                beyond.set(
                    self._tally(
                        Cut.beyond(element, key, largest, (strictly == 0).named("with_equals"))
                    )
                )
            self._equal -= beyond
        return key, beyond.get(), self._equal.get()

    def _count(self, digits: Digits, byte: Value) -> None:
        select = self._select
        with b.when(self._goes_on):
            is_last_pass = MORE_PASSES if select.stops_early else byte == 0
            select.counter.count(self._row, digits, select.own, is_last_pass)
        select.team.add_up(select.own.usual, select.all.usual, self._goes_on.get())

    def _rank_among_raw_bits(self) -> None:
        element, totals, length = self._element, self._select.all, self._row.length
        positives, may_have_nans = (
            Var(0, "all_positives"),
            Var(b.Constant(0, b.I1), "may_have_nans"),
        )
        with b.when(self._goes_on), reading_results():
            positives.set(totals[_LAST_POSITIVE_BIN])
            own = self._select.own
            self._positives.set(positives if own is totals else own[_LAST_POSITIVE_BIN])
            if element.kind is Kind.FLOAT:
                first_bin = (element.sign_bit | element.infinity) >> (element.bits - 8)
                may_have_nans.set(totals[b.index(first_bin - 1)] < length)
        rank = self._rank.get()
        if element.kind is Kind.SIGNED:
            negatives = (length - positives).named("negatives")
            self._rank.set(b.where(rank <= negatives, positives + rank, rank - negatives))
            return
        with b.noted("Negative NaNs come last in both orders."), b.when(may_have_nans):
            self._own_nans.set(self._tally(Cut.negative_nans(element)))
        self._negative_nans.set(self._select.team.running_sums([self._own_nans.get()])[1][0])
        numbers = (length - self._negative_nans).named("numbers")
        negatives = (numbers - positives).named("negatives")
        among_numbers = b.where(rank <= negatives, numbers - rank + 1, rank - negatives)
        self._rank.set(b.where(rank <= numbers, among_numbers, rank))

    def _narrow(self, byte: Value) -> None:
        select, kind, rank = self._select, signless(self._element), self._rank
        with b.noted("Go into the bin that holds the rank."), b.when(self._goes_on):
            for pointer in select.all.pointers():
                select.finder.start(pointer, rank.get())
            with reading_results():
                bin = select.finder.passed()
                below, equal = _around(select.all, bin)
                own = (below, equal) if select.own is select.all else _around(select.own, bin)
            rank -= below
            self._equal.set(own[1])
            shift = (byte * 8).to(kind).named("shift")
            if byte.known == self._element.top_byte:
                b.assign([self._below, self.bits], [own[0], bin.to(kind) << shift])
            else:
                self._below += own[0]
                self.bits |= bin.to(kind) << shift
            if select.stops_early and byte.known != 0:
                with b.noted("If the whole bin is taken, its far edge will do as the threshold."):
                    self._stop_if_bin_is_taken(equal, (b.Constant(1, kind) << shift) - 1)

    def _stop_if_bin_is_taken(self, equal: Value, lower_bits: Value) -> None:
        element, upwards = self._element, b.Constant(int(self._select.largest), b.I1)
        if element.kind is Kind.FLOAT:
            upwards = (upwards ^ (self.bits >= element.sign_bit)).named("upwards")
        edge = b.where(upwards, self.bits, self.bits | lower_bits).named("edge")
        is_taken = (self._rank == b.where(upwards, 1, equal)).named("is_taken")
        is_shared = shares_its_key(order_key(edge, element).named("edge_key"), element)
        is_plain = (~is_shared & (self._negative_nans == 0)).named("is_plain")
        self._goes_on.set(~(is_taken & is_plain))
        self.bits.set(b.where(self._goes_on, self.bits, edge))

    def _tally(self, cut: Cut) -> Value:
        tally = Var(0, "tally")
        with self._row.pieces(MORE_PASSES) as piece:
            tally += self._select.positions.find(piece, cut)
        return tally.get()


def _around(totals: Totals, bin: Value) -> tuple[Value, Value]:
    """How many elements are below a bin, and in it."""
    below = b.where(bin == 0, 0, totals[b.maximum(bin, 1) - 1]).named("before_bin")
    return below, (totals[bin] - below).named("in_bin")
