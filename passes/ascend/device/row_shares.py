"""Which rows each core takes."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.dialects.ascend.kernel import CoreCountOp, CoreIndexOp
from tilehist.passes import builder as b
from tilehist.passes.builder import Operand, Value


def core_index() -> Value:
    return b.result(CoreIndexOp(result_types=[b.INDEX])).named("core")


def core_count() -> Value:
    return b.result(CoreCountOp(result_types=[b.INDEX])).named("cores")


@dataclass(frozen=True, eq=False)
class OwnRows:
    """A core has a row for each step from `start` to `stop`."""

    start: Value
    stop: Value
    row_at: Callable[[Value], Value] | None = None
    """Without this, a step is a row's number."""

    def row(self, step: Value) -> Value:
        return step if self.row_at is None else self.row_at(step)

    @contextmanager
    def each(self) -> Generator[tuple[Value, Value]]:
        """A loop that gives each row, and its step."""
        with b.loop(self.start, self.stop, name="turn" if self.row_at else "row") as step:
            yield self.row(step).named("row"), step


@dataclass(frozen=True, eq=False)
class Share:
    """
    A core takes one *band* of consecutive rows, as the card serialises nearby writes.

    If cores take turns, they get a row each, and every second turn goes backwards. That evens out
    rows whose lengths rise or fall, and a row's core does not depend on how many rows there are:

        row     0 1 2 3 4 5 6 7 8
        core    0 1 2 2 1 0 0 1 2
    """

    core: Value
    cores: Value
    takes_turns: bool = False
    may_wait: bool = False
    """Whether cores may wait for each other, and so work on one row together."""

    @staticmethod
    def alone() -> "Share":
        return Share(b.index(0), b.index(1))

    def rows(self, count: Operand) -> OwnRows:
        if self.cores.known == 1:
            return OwnRows(b.index(0), b.index(count))
        if self.takes_turns:
            return self._in_turns(b.index(count))
        with b.noted("Each core takes a band of rows."):
            band = b.ceil_div(count, self.cores).named("band")
            first = b.minimum(self.core * band, count).named("first_row")
            return OwnRows(first, b.minimum(first + band, count).named("row_limit"))

    def _in_turns(self, count: Value) -> OwnRows:
        def row_at(turn: Value) -> Value:
            return turn * self.cores + b.where((turn & 1) == 0, self.core, mirrored)

        with b.noted("Cores take a row each in turn, and every second turn goes backwards."):
            mirrored = (self.cores - 1 - self.core).named("mirrored")
            full = (count // self.cores).named("full_turns")
            has_more = row_at(full).named("extra_row") < count
            turns = (full + has_more.to(b.INDEX)).named("turns")
        return OwnRows(b.index(0), turns, row_at)
