"""
Short rows, ordered several at a time: each row takes one lane of the sorting network.

The network sorts 32-bit *tags*, which hold the leading bits of a key above its column. A row's
least key is subtracted first, so that no bit is spent on what all its keys share. Where two tags
agree in those bits though the keys may differ, the whole keys decide.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import I1, I32, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import CACHE_LINE, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import covering, lane_bits, local_row
from tilehist.passes.host.simd.network import QUAD, sort_columns, sort_least, transposed
from tilehist.passes.host.simd.order import Order

_COLUMN_BITS = 8
_KEY_BITS = 32 - _COLUMN_BITS
"""A tag has both."""
MOST_COLUMNS = 1 << _COLUMN_BITS
_COLUMN = MOST_COLUMNS - 1

_COLUMNS_PER_ROW = 64
"""A batch takes as long for one row as for all. So 256 columns need four rows, and 64 need one."""
_MOVES_PER_COLUMN = 4
"""Insertion is quadratic. Beyond this many moves, starting the row afresh is quicker."""


@dataclass(frozen=True, eq=False)
class Ranks:
    """The ranks that are wanted of each row: those from 0 to below `stop`."""

    stop: Value
    in_row_order: bool = False
    """Whether to list the elements of those ranks by column instead."""
    are_all: bool = False
    """Whether they are known to be all the ranks, which spares the code for other cases."""

    @property
    def is_first(self) -> Value:
        """Whether only the least element is wanted, which takes no sorting."""
        return (self.stop == 1) & (not self.are_all)


@dataclass(frozen=True, eq=False)
class ShortRows:
    """A tile whose rows may be short enough for the network."""

    isa: Isa
    order: Order
    src: Tile
    length_of: Callable[[Value], Value] | None
    """Gives a row's length, if the rows do not all fill the valid columns."""

    def run(self, row: Value) -> Run:
        length = self.src.valid_cols if self.length_of is None else self.length_of(row)
        return Run(self.isa, self.src.row(row), length)

    def are_short(self, choice: KernelChoice, pays: Value | bool = True) -> Value:
        """Whether the rows fit the network, and there are enough of them to be worth its lanes."""
        cols, rows = self.src.valid_cols, self.src.valid_rows
        are_enough = (cols <= _COLUMNS_PER_ROW) | (cols <= rows * _COLUMNS_PER_ROW)
        return (cols <= MOST_COLUMNS) & choice.prefers("lane-rows", are_enough & pays)

    def each_row(
        self,
        are_short: Value,
        ranks: Ranks,
        ordered: Callable[[Value, Run, Callable[[Value], Value]], None],
        unordered: Callable[[Value, Run], None],
        columns: Tile | None = None,
    ) -> None:
        """
        Call `ordered(row, run, column_of_rank)` for each row that the network has put in order, and
        `unordered(row, run)` for each other row. If all that `ordered` does is to write the columns
        to a tile, pass that too: it is quicker to write several rows at once.
        """
        width, rows = self.isa.register_bytes // 4, self.src.valid_rows
        tags = local_row(MOST_COLUMNS * width, I32, "tags")

        def column_of(lane: Value, rank: Value) -> Value:
            column = (tags[rank * width + lane] & _COLUMN).to(INDEX)
            # A length is read more than once, and might have been overwritten in between.
            return column if self.length_of is None else b.minimum(column, self.src.valid_cols - 1)

        is_sorted = are_short & (ranks.stop > 0) & (self.src.valid_cols > 0)
        if is_sorted.known == 0:
            with b.loop(0, rows, name="row") as row:
                unordered(row, self.run(row))
            return
        with b.loop(0, rows, width, name="batch") as first:
            left_over = Var(Constant(-1, I64), "left_over")
            count = b.minimum(rows - first, width)
            with b.when(is_sorted):
                batch = _Batch(self, first, tags, width, columns)
                left_over.set(batch.put_in_order(ranks))
                with b.when(~batch.write_columns()), b.loop(0, count, name="lane") as lane:
                    ordered(first + lane, self.run(first + lane), partial(column_of, lane))
            are_exact = self.order.element.bits <= _KEY_BITS or ranks.is_first.known
            if not (is_sorted.known and are_exact):
                with b.when(left_over != 0), b.loop(0, count, name="lane") as lane:
                    with b.when(((left_over >> lane.to(I64)) & 1) != 0):
                        unordered(first + lane, self.run(first + lane))


class _Batch:
    """One row for each lane. A last batch that is short of rows repeats the last one."""

    def __init__(
        self, rows: ShortRows, first: Value, tags: Buffer, width: int, out: Tile | None
    ) -> None:
        self.rows, self.tags, self.width, self.cols = rows, tags, width, rows.src.valid_cols
        self.first, self.out = first, out
        self.keys = b.local(MOST_COLUMNS * width, rows.src.buffer.element, "keys")
        self.lengths: Value | None = None
        if rows.length_of is not None:
            lengths = b.local(width, I32, "lengths")
            with b.loop(0, width, name="lane") as lane:
                lengths[lane] = rows.length_of(self.row_in(lane)).to(I32)
            self.lengths = lengths.load(0, width)

    def row_in(self, lane: Value) -> Value:
        return b.minimum(self.first + lane, self.rows.src.valid_rows - 1)

    def put_in_order(self, ranks: Ranks) -> Value:
        """Leave the wanted columns in the tags. Returns a bit for each lane where that failed."""
        self._transpose()
        least, greatest = self._make_keys()
        failed = Var(Constant(0, I64), "failed")
        with b.when(ranks.is_first):
            self._find_first(least)
        with b.otherwise():
            inexact = self._make_tags(least, greatest)
            if ranks.are_all:
                sort_columns(self.rows.isa, self.tags, self.cols)
            else:
                sort_least(self.rows.isa, self.tags, self.cols, ranks.stop)
            doubtful = self._agreeing(ranks) & inexact
            with b.when(doubtful != 0):
                failed.set(self._settle(doubtful, ranks))
            if ranks.in_row_order:
                self._sort_by_column(b.minimum(ranks.stop, self.cols))
        return failed.get()

    def write_columns(self) -> Value:
        """Write each row's columns to `out` in the order of its tags. Returns whether it could."""
        if self.out is None:
            return Constant(0, I1)
        with b.when(self.cols >= QUAD), b.loop(0, self.width, QUAD, name="lane") as lane:
            rows = [self.out.row(self.row_in(lane + number)) for number in range(QUAD)]
            with covering(self.cols, QUAD) as rank:
                here = self.tags + (rank * self.width + lane)
                square = transposed([here.load(n * self.width, QUAD) for n in range(QUAD)])
                for row, tags in zip(rows, square, strict=True):
                    row.store(rank, (tags & _COLUMN).to(row.element))
        return self.cols >= QUAD

    def _transpose(self) -> None:
        src, width = self.rows.src, self.width
        with b.when(self.cols >= QUAD):
            rows = [src.row(self.row_in(b.index(lane))) for lane in range(width)]
            with covering(self.cols, QUAD) as col:
                for number, vector in enumerate(transposed([row.load(col, QUAD) for row in rows])):
                    self.keys.store((col + number) * width, vector)
        with b.otherwise(), b.loop(0, width, name="lane") as lane:
            with b.loop(0, self.cols, name="col") as col:
                self.keys[col * width + lane] = src.row(self.row_in(lane))[col]

    def _fetch(self, batch: Buffer, col: Value) -> None:
        """Prefetch a column's share of a batch. The CPU cannot follow so many rows by itself."""
        for offset in range(0, self.width, CACHE_LINE // batch.element_bytes):
            batch.prefetch(col * self.width + offset)

    def _within_row(self, col: Value, value: Value, beyond: int) -> Value:
        return value if self.lengths is None else b.where(self.lengths > col.to(I32), value, beyond)

    def _make_keys(self) -> tuple[Value, Value]:
        """Replace the elements by their keys, and return each row's least and greatest."""
        greatest = Var(b.zeros(self.width, self.keys.element), "greatest")
        least = Var(~greatest, "least")
        with b.loop(0, self.cols, name="col") as col:
            self._fetch(self.rows.src.row(self.first + self.width), col)
            keys = self.rows.order.key(self.keys.load(col * self.width, self.width))
            self.keys.store(col * self.width, keys)
            least.set(b.minimum(least, self._within_row(col, keys, -1)))
            greatest.set(b.maximum(greatest, self._within_row(col, keys, 0)))
        return least.get(), greatest.get()

    def _find_first(self, least: Value) -> None:
        first = Var(b.splat(Constant(_COLUMN, I32), self.width), "first")
        with b.loop(0, self.cols, name="col") as col:
            is_least = self.keys.load(col * self.width, self.width) == least
            first.set(b.minimum(first, b.where(is_least, col.to(I32), _COLUMN)))
        self.tags.store(0, first.get())

    def _make_tags(self, least: Value, greatest: Value) -> Value:
        """Returns a bit for each lane whose tags leave out some bits of the keys."""
        dropped_bits = least.bits - _KEY_BITS
        unused_bits = b.leading_zeros((greatest - least) | 1)
        columns = Var(b.zeros(self.width, I32), "columns")
        with b.loop(0, self.cols, name="col") as col:
            if self.out is not None:
                self._fetch(self.out.row(self.first), col)
            keys = self.keys.load(col * self.width, self.width)
            if dropped_bits > 0:
                keys = ((keys - least) << unused_bits) >> dropped_bits
            tags = (keys.to(I32) << _COLUMN_BITS) | columns
            columns += 1
            self.tags.store(col * self.width, self._within_row(col, tags, -1))
        return lane_bits(unused_bits < dropped_bits) if dropped_bits > 0 else Constant(0, I64)

    def _agreeing(self, ranks: Ranks) -> Value:
        """A bit for each lane in which a wanted tag has the same key bits as a neighbour."""
        closest = Var(b.splat(Constant(-1, I32), self.width), "closest")
        with b.loop(1, b.minimum(ranks.stop + 1, self.cols), name="rank") as rank:
            before, after = (self.tags.load((rank - n) * self.width, self.width) for n in (1, 0))
            closest.set(b.minimum(closest, self._within_row(rank, before ^ after, -1)))
        return lane_bits(closest <= _COLUMN)

    def _settle(self, doubtful: Value, ranks: Ranks) -> Value:
        """Order these lanes' wanted tags by whole keys. Returns the lanes where that fails."""
        width, lanes, failed = self.width, Var(doubtful, "lanes"), Var(Constant(0, I64), "failed")
        last_keys, last_tags = (
            b.local(width, self.keys.element, "last_keys"),
            b.local(width, I32, "last"),
        )
        last_ranks = b.local(width, I32, "last_ranks")
        for buffer in (last_keys, last_tags, last_ranks):
            buffer.store(0, b.zeros(width, buffer.element))
        with b.repeat_while(lambda: lanes != 0):
            lane = b.trailing_zeros(lanes).to(INDEX)
            stop = b.maximum(b.minimum(ranks.stop, self.rows.run(self.row_in(lane)).length), 1)
            failed |= (~self._insert(lane, stop)).to(I64) << lane.to(I64)
            last_tags[lane] = tag = self.tags[(stop - 1) * width + lane]
            last_keys[lane], last_ranks[lane] = self._key_of(tag, lane), (stop - 1).to(I32)
            lanes &= lanes - 1
        # An unwanted tag may hide a lesser key. It does not if the last wanted has its true rank.
        if not ranks.are_all:
            found = self._true_ranks(last_keys.load(0, width), last_tags.load(0, width) & _COLUMN)
            failed |= lane_bits(found != last_ranks.load(0, width)) & doubtful
        return failed.get()

    def _key_of(self, tag: Value, lane: Value) -> Value:
        column = b.minimum((tag & _COLUMN).to(INDEX), self.cols - 1)
        return self.keys[column * self.width + lane]

    def _insert(self, lane: Value, stop: Value) -> Value:
        """An insertion sort, which keeps the order of equal keys. Returns whether it finished."""
        width, tags = self.width, self.tags + lane
        moves_left = Var(stop * _MOVES_PER_COLUMN, "moves_left")
        greatest = Var(self._key_of(tags[0], lane), "greatest")
        with b.loop(1, stop, name="rank") as rank:
            tag = tags[rank * width]
            key, place = self._key_of(tag, lane), Var(rank, "place")

            def is_too_late() -> Value:
                before = tags[(b.maximum(place, 1) - 1) * width]
                return (place > 0) & (key < self._key_of(before, lane))

            with b.when((key < greatest) & (moves_left > 0)):
                with b.repeat_while(is_too_late):
                    tags[place * width] = tags[(place - 1) * width]
                    place -= 1
                tags[place * width] = tag
                moves_left -= rank - place
            greatest.set(b.maximum(greatest, key))
        return moves_left > 0

    def _true_ranks(self, keys: Value, columns: Value) -> Value:
        """How many elements of each row come before the one with this key and column."""
        ranks = Var(b.zeros(self.width, I32), "ranks")
        with b.loop(0, self.cols, name="col") as col:
            others = self.keys.load(col * self.width, self.width)
            is_before = (others < keys) | ((others == keys) & (columns > col.to(I32)))
            ranks += self._within_row(col, is_before.to(I32), 0)
        return ranks.get()

    def _sort_by_column(self, count: Value) -> None:
        with b.loop(0, count * self.width, self.width) as position:
            self.tags.store(position, self.tags.load(position, self.width) & _COLUMN)
        sort_columns(self.rows.isa, self.tags, count)
