"""Passes over rows, piece by piece, with the next piece always on its way."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.ir import SSAValue

from tilehist.passes.ascend.device.core import Core, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import Cache
from tilehist.passes.ascend.device.teams import Solo
from tilehist.passes.builder import (
    I1,
    Buffer,
    Constant,
    Value,
    Var,
    index,
    loop,
    minimum,
    when,
    where,
)

LAST_PASS, MORE_PASSES = Constant(1, I1), Constant(0, I1)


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
    next_elements: Buffer
    next_length: Value
    """The row that this core takes next. If there is none, the length is 0."""

    @property
    def own_length(self) -> Value:
        return self.stop - self.start

    @contextmanager
    def pieces(
        self,
        is_last_pass: Value,
        part: tuple[Value, Value] | None = None,
        *,
        only_while: Callable[[], Value] = lambda: Constant(1, I1),
    ) -> Generator[Piece]:
        """A loop over the row or a part of it. Pieces that `only_while` rejects are not fetched."""
        with in_pieces(*(part or (self.start, self.stop)), self.cache.count, "col") as (col, count):
            with when(only_while()):
                yield self.piece(col, count, is_last_pass)

    def piece(self, col: Value, count: Value, is_last_pass: Value) -> Piece:
        """
        Take a piece, and ask for the one after it: the row's next, its first again, or the next
        row's first. That copy is issued before any wait of the scalar unit could hold it up.
        """
        data, size = self.cache.take(self.elements + col, count), self.cache.count
        goes_on = col + size < self.stop
        stays = goes_on | (~is_last_pass & (self.own_length > size))
        after = where(goes_on, col + size, self.start)
        offset = where(stays, index(self.elements.offset) + after, self.next_elements.offset)
        left = where(stays, self.stop - after, self.next_length)
        upcoming = Buffer(self.elements.memref, offset.named("upcoming"))
        self.cache.ask_for(upcoming, minimum(left, size).named("upcoming_count"))
        return Piece(data, col, count)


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
        with loop(self._team.first_row, self._team.row_limit, name="row") as number:
            length, next_length = self._length(number), Var(0, "next_length")
            with when(number + 1 < self._team.row_limit):
                next_length.set(self._length(number + 1))
            start, stop = self._team.slice_of(length)
            elements, following = self._tile.row(number), self._tile.row(number + 1)
            # With 2^32 columns, even a short row takes the way that has 64-bit totals.
            cols = self._tile.valid_cols
            fits = (cols <= self.piece) | ((stop - start <= self.piece) & (cols < 1 << 32))
            own = start, stop, fits.named("is_one_piece")
            yield Row(number, elements, length, *own, self._cache, following, next_length)

    def _length(self, number: Value) -> Value:
        return self._core.operands.row_length(self._src, self._lengths, number)
