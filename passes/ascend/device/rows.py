"""Passes over rows, piece by piece, with the next piece always on its way."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.ir import SSAValue

from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import Core, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import Cache, Upcoming
from tilehist.passes.ascend.device.teams import Solo
from tilehist.passes.builder import (
    Buffer,
    Value,
    Var,
)

LAST_PASS, MORE_PASSES = b.Constant(1, b.I1), b.Constant(0, b.I1)


@dataclass(frozen=True, eq=False)
class Piece:
    """`count` elements of a row, from column `start`, ready for the vector unit at `data`."""

    data: Value
    start: Value
    count: Value


@dataclass(frozen=True, eq=False)
class Row:
    number: Value
    elements: Buffer
    length: Value
    start: Value
    stop: Value
    """This core works on the columns from `start` to `stop`: all, unless it is in a team."""
    is_one_piece: Value
    cache: Cache
    next_row: Upcoming
    """The first piece of the row that this core takes next. If there is none, it is empty."""
    next_pass: Upcoming
    """What to fetch during a pass's last piece, if another pass over this row follows."""

    @property
    def own_length(self) -> Value:
        return self.stop - self.start

    @contextmanager
    def pieces(
        self,
        is_last_pass: Value,
        part: tuple[Value, Value] | None = None,
        *,
        only_while: Callable[[], Value] = lambda: b.Constant(1, b.I1),
    ) -> Generator[Piece]:
        """A loop over the row or a part of it. Pieces that `only_while` rejects are not fetched."""
        with in_pieces(*(part or (self.start, self.stop)), self.cache.count, "col") as (col, count):
            with b.when(only_while()):
                yield self._piece(col, count, is_last_pass)

    def whole(self) -> Piece:
        """The only piece of a row that has one."""
        data = self.cache.take(self.elements + self.start, self.own_length, self.next_row)
        return Piece(data, self.start, self.own_length)

    def _piece(self, col: Value, count: Value, is_last_pass: Value) -> Piece:
        """
        Take a piece, and ask for the one after it: the row's next, its first again, or the next
        row's first. That copy is issued before any wait of the scalar unit could hold it up.
        """
        source, upcoming = self.elements + col, self.next_row
        offset = b.index(source.offset).named("offset")
        if self.is_one_piece.known != 1:
            size = self.cache.count
            left = (self.stop - col - size).named("left")
            ending = _choose(is_last_pass, self.next_row, self.next_pass, "ending")
            upcoming = _choose(
                (left > 0).named("has_more"),
                (offset + size, b.minimum(left, size)),
                ending,
                "upcoming",
            )
        return Piece(self.cache.take(source, count, upcoming), col, count)


def _choose(condition: Value, first: Upcoming, second: Upcoming, name: str) -> Upcoming:
    offset, count = (b.where(condition, *pair) for pair in zip(first, second, strict=True))
    return offset.named(name), count.named(f"{name}_count")


class Rows:
    """This core's rows of a source tile."""

    def __init__(
        self, core: Core, team: Solo, src: SSAValue, lengths: SSAValue | None, piece: int
    ) -> None:
        self._core, self._team, self._src, self._lengths = core, team, src, lengths
        self._tile = core.operands[src]
        self.piece = piece_for(self._tile.valid_cols, piece)
        self._cache = core.cache(self._tile.element, self.piece)

    @contextmanager
    def each(self) -> Generator[Row]:
        rows, cols, piece = self._team.rows, self._tile.valid_cols, self.piece
        is_huge = self._core.is_huge(self._src, self._lengths)
        with rows.each() as (number, step):
            length, elements = self._length(number), self._tile.row(number)
            row_start = b.index(elements.offset).named("row_start")
            start, stop = self._team.slice_of(length)
            is_short = (stop - start <= piece).named("is_short")
            if cols.known is not None and cols.known <= piece:
                is_short = b.Constant(1, b.I1)
            with b.noted("What to fetch ahead: the next row, or a long row's start again."):
                next_row = self._first_piece((step + 1).named("next"))
                again = row_start + start, b.index(piece)
                next_pass = _choose(is_short, next_row, again, "next_pass")
            # In a huge tile, even a short row takes the way that has 64-bit totals.
            own = start, stop, (is_short & ~is_huge).named("is_one_piece")
            yield Row(number, elements, length, *own, self._cache, next_row, next_pass)

    def _first_piece(self, step: Value) -> Upcoming:
        number, exists = self._team.rows.row(step).named("next_row"), step < self._team.rows.stop
        if self._lengths is None:
            count = b.where(exists, b.minimum(self._tile.valid_cols, self.piece), 0)
        else:
            count = Var(0, "next_count")
            with b.when(exists):
                count.set(b.minimum(self._length(number), self.piece))
        return b.index(self._tile.row(number).offset).named("next_start"), count.named("next_count")

    def _length(self, number: Value) -> Value:
        return self._core.operands.row_length(self._src, self._lengths, number)
