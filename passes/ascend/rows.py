"""Bringing rows into local memory: whole where they fit, and otherwise piece by piece."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.ir import SSAValue

from tilehist.dialects.ascend.base import Pipe
from tilehist.passes.ascend.core import Channel, Core, copy_in, in_pieces, piece_for
from tilehist.passes.builder import I1, Buffer, Constant, Operand, Value, index, otherwise, when

Condition = Callable[[], Value]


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
    channel: Channel
    resident: Piece | None
    """The whole row, if it stays in local memory however often it is read."""

    @contextmanager
    def pieces(
        self,
        start: Operand = 0,
        stop: Operand | None = None,
        *,
        only_while: Condition | None = None,
    ) -> Generator[Piece]:
        """A loop over the row or a part of it. Pieces that `only_while` rejects are not fetched."""
        if self.resident is not None:
            yield self.resident
            return
        stop = self.length if stop is None else stop
        with in_pieces(start, stop, self.channel.count, "col") as (col, count):
            with when(Constant(1, I1) if only_while is None else only_while()):
                with self.channel.turn() as (data,):
                    copy_in(data, self.elements + col, count)
                    self.channel.pass_on()
                    yield Piece(data, col, count)


class Rows:
    """This core's rows of a source tile."""

    def __init__(self, core: Core, src: SSAValue, lengths: SSAValue | None, piece: int) -> None:
        self._core, self._src, self._lengths = core, src, lengths
        self._tile = core.operands[src]
        self.piece = piece_for(self._tile.valid_cols, piece)
        self._channel = core.channel(Pipe.MTE2, Pipe.V, self.piece, piece=self._tile.element)

    def __iter__(self) -> Iterator[Row]:
        """Loop over the rows. With run-time sizes the body is built twice, for short and long."""
        fits = self._tile.valid_cols <= self.piece
        if fits.known is not None:
            yield from self._resident() if fits.known else self._streamed()
            return
        with when(fits):
            yield from self._resident()
        with otherwise():
            yield from self._streamed()

    def _streamed(self) -> Iterator[Row]:
        with self._core.rows(self._tile.valid_rows) as number:
            length = self._core.operands.row_length(self._src, self._lengths, number)
            yield Row(number, self._tile.row(number), length, self._channel, None)

    def _resident(self) -> Iterator[Row]:
        for row in self._streamed():
            with self._channel.turn() as (data,):
                with when(row.length > 0):
                    copy_in(data, row.elements, row.length)
                self._channel.pass_on()
                whole = Piece(data, index(0), row.length)
                yield Row(row.number, row.elements, row.length, self._channel, whole)
