"""Listing where the chosen elements of a piece stand, and writing listed elements out."""

from dataclasses import dataclass

from tilehist.dialects.ascend.base import Pipe, lanes_for, local_bits
from tilehist.dialects.ascend.kernel import StreamBytesOp
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import Core, Filler, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import copy_out, get_number, reading_results
from tilehist.passes.ascend.device.registers import Stream
from tilehist.passes.ascend.device.rows import Piece
from tilehist.passes.ascend.device.vector_functions import (
    Repeats,
    each_repeat,
    repeats_for,
    vector_function,
)
from tilehist.passes.ascend.device.words import WORD_LANES, gather_words, load_words, store_words
from tilehist.passes.ascend.kernels.cuts import Cut, CutTest
from tilehist.passes.builder import (
    Buffer,
    Operand,
    Value,
    Var,
)
from tilehist.runtime.elements import Element

LARGEST_PIECE = 1 << 15
"""A position, and a number of positions, fits a 16-bit lane."""
_RESULT_PIECE = 512
"""Two slots of so many values and indices take at most 17 KiB."""


class Positions:
    """A list in local memory of 16-bit positions within one piece, in ascending order."""

    def __init__(self, core: Core, piece: int) -> None:
        self.list = core.buffer(16, piece, "positions")
        self._ties = core.buffer(16, WORD_LANES, "ties_seen")

    def find(self, piece: Piece, cut: Cut) -> Value:
        """List the elements that pass `cut`. Returns how many."""
        _list_passing(self.list, piece.data, repeats_for(piece.count, WORD_LANES), cut)
        with reading_results():
            return _stream_length()

    def thin(self, piece: Piece, listed: Value, sure: Cut, ties: Var, *, keep_sure: bool) -> Value:
        """
        Of the listed elements that fail `sure`, keep only the first `ties`, and count those off.
        Returns the new length of the list.
        """
        quota, repeats = b.minimum(ties, listed).named("quota"), repeats_for(listed, WORD_LANES)
        _thin(self.list, self._ties, piece.data, repeats, sure, quota.to(b.I16), keep_sure)
        with reading_results():
            ties -= b.minimum(get_number(self._ties, 0), quota)
            return _stream_length()


def _stream_length() -> Value:
    return (b.result(StreamBytesOp(result_types=[b.INDEX])).named("stream_bytes") // 2).named(
        "listed"
    )


@vector_function
def _list_passing(positions: Value, data: Value, repeats: Repeats, cut: Cut) -> None:
    """Lists the positions of the elements whose bits are above a bound, or of all the others."""
    test, stream = CutTest(cut), Stream(positions)
    for offset, active in each_repeat(repeats, 16):
        passing = test.passing(load_words(data, offset), active)
        stream.append(reg.arange(offset.to(b.I16)).named("here"), passing)
    stream.flush()


@vector_function
def _thin(
    positions: Value,
    ties_seen: Value,
    data: Value,
    repeats: Repeats,
    sure: Cut,
    quota: Value,
    keep_sure: bool,
) -> None:
    """Drops from a list the ties beyond a quota. The stream never overtakes its own loads."""
    test, stream, seen = CutTest(sure), Stream(positions), Var(reg.constant(0, 16), "seen")
    for offset, active in each_repeat(repeats, 16):
        here = reg.load(positions, offset).named("here")
        passing = test.passing(gather_words(data, here, active), active)
        ties = reg.xor(passing, active).named("ties")
        earlier = reg.add(reg.active_below(ties).named("ties_below"), seen).named("earlier_ties")
        kept = reg.compare(earlier, "lt", quota, ties).named("in_quota")
        stream.append(here, reg.either(kept, passing) if keep_sure else kept)
        seen.set(reg.add(seen, reg.broadcast(reg.population(ties))))
    stream.flush()
    reg.store(ties_seen, 0, [seen])


@dataclass(frozen=True, eq=False)
class Pair:
    """A row of values in global memory, and the row of indices or payload that goes with it."""

    values: Buffer | None
    """None if nobody reads them."""
    indices: Buffer | None
    """In a source, None stands for the numbers of the columns."""

    @staticmethod
    def of(values: Buffer | None, indices: Buffer | None) -> "Pair":
        """The same, with names for where the rows start."""
        for row, name in ((values, "values_start"), (indices, "indices_start")):
            if row is not None:
                b.index(row.offset).named(name)
        return Pair(values, indices)


class Writer:
    """Gathers listed elements and their indices, and copies them out."""

    def __init__(
        self, core: Core, values: Element, indices: Element, most: Value, *, pads: bool
    ) -> None:
        piece = piece_for(most, _RESULT_PIECE)
        self._results = core.channel(Pipe.V, Pipe.MTE3, piece, values=values, indices=indices)
        self._fillers: list[Filler] = []
        if pads:
            self._fillers = [Filler(core, values, 0, "zeros"), Filler(core, indices, -1, "ones")]

    def write(
        self,
        target: Pair,
        column: Value,
        positions: Value,
        part: tuple[Operand, Operand],
        piece: Piece,
        payload: Value | None = None,
    ) -> None:
        """Write the elements of a part of the list, from `column` of the target on."""
        with in_pieces(*part, self._results.count, "entry") as (first, count):
            with self._results.turn() as (values, indices):
                listed = _Listed(
                    positions, first.to(b.I16).named("skipped"), repeats_for(count, WORD_LANES)
                )
                if target.values is not None:
                    _fetch(values, piece.data, listed)
                if target.indices is not None and payload is not None:
                    _fetch(indices, payload, listed)
                elif target.indices is not None:
                    halves = range(0, local_bits(indices.ssa), 32)
                    _list_columns(
                        indices, tuple((piece.start >> n).to(b.I32) for n in halves), listed
                    )
                self._results.pass_on()
                place = (column + first - b.index(part[0])).named("column")
                for row, slot in ((target.values, values), (target.indices, indices)):
                    if row is not None:
                        copy_out(row + place, slot, count)

    def pad(self, target: Pair, start: Operand, stop: Operand) -> None:
        """Mark results that no element reached, if the writer was made to."""
        for row, filler in zip((target.values, target.indices), self._fillers, strict=False):
            if row is not None:
                with b.noted("Results that no element reached get the value 0 and the index -1."):
                    filler.fill(row, start, stop)


@dataclass(frozen=True, eq=False)
class _Listed:
    positions: Value
    first: Value
    repeats: Repeats

    def at(self, offset: Value, active: Value) -> Value:
        """A gather, since a load would need `first` to be aligned."""
        places = reg.arange(self.first.named("first") + offset.to(b.I16)).named("entries")
        return reg.gather(self.positions.named("positions"), places, active).named("here")


@vector_function
def _fetch(target: Value, data: Value, listed: _Listed) -> None:
    """Gathers the listed elements."""
    for offset, active in each_repeat(listed.repeats, 16):
        store_words(target, offset, gather_words(data, listed.at(offset, active), active))


@vector_function
def _list_columns(target: Value, start: tuple[Value, ...], listed: _Listed) -> None:
    """Gives the columns of the listed elements, whose piece crosses no multiple of 2^32."""
    low, *high = (reg.duplicate(half.named("start")).named("starts") for half in start)
    for offset, active in each_repeat(listed.repeats, 16):
        for half, here in enumerate(reg.join([listed.at(offset, active), reg.constant(0, 16)])):
            columns = reg.add(here, low).named("columns")
            reg.store(target, offset + half * lanes_for(32), reg.join([columns, *high]))
