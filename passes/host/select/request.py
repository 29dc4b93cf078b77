"""What a selection op asks for, in terms that are the same along rows and down columns."""

from collections.abc import Callable
from dataclasses import dataclass

from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import I1, I64, INDEX, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.order import Order


@dataclass(frozen=True, eq=False)
class Lists:
    """A list of numbers for each line of the source."""

    buffer: Buffer
    line_pitch: Value
    """0 if all lines share one list."""
    pitch: Value

    @staticmethod
    def in_rows(tile: Tile, *, shared: bool = False) -> "Lists":
        return Lists(tile.buffer, b.index(0) if shared else tile.cols, b.index(1))

    @staticmethod
    def in_columns(tile: Tile, *, shared: bool = False) -> "Lists":
        return Lists(tile.buffer, b.index(0 if shared else 1), tile.cols)

    def at(self, line: Operand, number: Operand) -> Buffer:
        return self.buffer + (self.line_pitch * line + self.pitch * number)


@dataclass(frozen=True, eq=False)
class Request:
    """The elements of `count` ranks, from each of some *lines*: rows, or columns."""

    isa: Isa
    choice: KernelChoice
    order: Order
    lines: Value
    longest: Value
    """The elements of a line, unless `length_of` gives fewer."""
    count: Value
    ranks: Lists | Value
    """A value is the one rank of all lines, from 1 to `longest`."""
    values: Lists
    indices: Lists | None = None
    length_of: Callable[[Value], Value] | None = None

    @property
    def shares_ranks(self) -> bool:
        return isinstance(self.ranks, Value) or self.ranks.line_pitch.known == 0

    def length(self, line: Value) -> Value:
        return self.longest if self.length_of is None else self.length_of(line)

    def rank(self, line: Operand, number: Operand, length: Value) -> Value:
        """From 1 to `length`, or 0 where the result is 0."""
        if isinstance(self.ranks, Value):
            return b.minimum(self.ranks, length)
        return b.minimum(self.ranks.at(line, number)[0].to(I64), length.to(I64)).to(INDEX)

    def nearer_end(self) -> tuple[Value, Value]:
        """Whether all ranks are nearer a line's end than its start, and how far in they reach."""
        length = self.longest
        if not self.shares_ranks:
            return Constant(0, I1), length
        if isinstance(self.ranks, Value):
            least = greatest = self.ranks
        else:
            least, greatest = Var(length, "least"), Var(1, "greatest")
            with b.loop(0, self.count, name="number") as number:
                rank = b.maximum(self.rank(0, number, length), 1)
                b.assign((least, greatest), (b.minimum(least, rank), b.maximum(greatest, rank)))
        is_backwards = (length + 1 - least < greatest) & (self.length_of is None)
        return is_backwards, b.where(is_backwards, length + 1 - least, greatest)
