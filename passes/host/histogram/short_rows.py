"""
Rows of at most 255 elements, where clearing, summing and writing 256 bins is most of the work.

A *group* of four rows is counted in one interleaved loop, which keeps repeats apart as sub-tables
would. No count or sum exceeds 255, so prefix sums are taken on several bytes of a word at once.
"""

from collections.abc import Callable

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import I8, I32, I64, INDEX, Buffer, Value, Var
from tilehist.passes.host.histogram.counters import clear
from tilehist.passes.host.histogram.stage import append
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run, digits_in
from tilehist.passes.host.simd.isa import Isa, count_lanes
from tilehist.passes.kernels.keys import Digits

MAX_LENGTH = 255
"""Every count then fits in a byte."""

_GROUP = 4
_BURST = 4
"""Elements of one row counted back to back, so that their stores often share a cache line."""
_STRIDE = BINS + BLOCK


def count_short_rows(
    isa: Isa,
    row_at: Callable[[Value], tuple[Run, Digits]],
    rows: Value,
    dst: Tile,
    cumulative: bool,
) -> None:
    staged = b.local(_GROUP * _STRIDE, I8, "staged")
    sizes = b.local(_GROUP, INDEX, "sizes")
    # A group is written out after the next is counted, so wide loads do not wait on narrow stores.
    tables = (_WordTables if isa is Isa.AVX2 else _ByteTables)(isa, cumulative)

    with b.loop(0, rows + _GROUP, _GROUP, name="first") as first:
        with b.when(first < rows):
            longest = Var(0, "longest")
            with b.loop(0, _GROUP, name="member") as member:
                # The last group is filled up with copies of the last row.
                run, digits = row_at(b.minimum(first + member, rows - 1))
                size, counted = _stage(run, digits, staged + member * _STRIDE)
                sizes[member] = counted
                longest.set(b.maximum(longest, size))
            tables.count(first, staged, sizes, b.ceil_div(longest, _BURST) * _BURST)
        with b.when(first > 0):
            tables.write(first - _GROUP, rows, dst)


def _stage(run: Run, digits: Digits, stage: Buffer) -> tuple[Value, Value]:
    """
    Write a row's digits to the stage, with zeros for the elements that do not count.

    Returns how many bytes of the stage are in use, and how many of those are real digits.
    """
    stage.store(0, b.zeros(BINS, I8))
    size, rejected = Var(0, "size"), Var(0, "rejected")

    def stage_block(block: Block) -> None:
        values, mask = digits_in(block, digits)
        if mask is not None and digits.filtered and run.isa.is_avx512:
            append(run.isa, stage, size, values, mask)
            return
        stage.store(block.position, values if mask is None else b.where(mask, values, 0))
        if mask is not None and digits.filtered:
            present = b.minimum(run.length - block.position, BLOCK)
            rejected.set(rejected + present - count_lanes(mask))
        size.set(run.length)

    run.each_block(stage_block)
    return size.get(), size - rejected


class _ByteTables:
    """Counters are single bytes, so a whole table is only 256 bytes."""

    def __init__(self, isa: Isa, cumulative: bool) -> None:
        self._isa, self._cumulative = isa, cumulative
        self._tables = b.local(2 * _GROUP * BINS, I8, "tables")

    def _table_of(self, row: Value) -> Buffer:
        return self._tables + row % (2 * _GROUP) * BINS

    def count(self, first: Value, staged: Buffer, sizes: Buffer, length: Value) -> None:
        tables = self._table_of(first)
        clear(self._isa, tables, _GROUP * BINS)
        for member in range(_GROUP):
            # The stage's filling zeros will be counted too, so bin 0 starts that far below zero.
            tables[member * BINS] = (sizes[member] - length).to(I8)
        with b.loop(0, length, _BURST) as position:
            for member in range(_GROUP):
                for lane in range(_BURST):
                    digit = staged[position + (member * _STRIDE + lane)]
                    tables[digit.to(INDEX) + member * BINS] += 1

    def write(self, first: Value, rows: Value, dst: Tile) -> None:
        with b.loop(first, b.minimum(first + _GROUP, rows), name="row") as row:
            self._write_row(self._table_of(row), dst.row(row))

    def _write_row(self, table: Buffer, out: Buffer) -> None:
        width = self._isa.register_bytes
        below = Var(b.zeros(width // 8, I64), "below")
        with b.loop(0, BINS, width, name="bin") as bin:
            counts = table.load(bin, width)
            if self._cumulative:
                words = b.bitcast(counts, I64)
                for shift in (8, 16, 32):
                    words = words + (words << shift)
                totals = words >> 56
                sums = b.running_sums(totals)
                before = b.bitcast(sums - totals + below, I8)
                counts = b.bitcast(words, I8) + b.take(
                    before, (lane // 8 * 8 for lane in range(width))
                )
                below += b.last_lane_everywhere(sums)
            per_store = width // out.element_bytes
            for number, part in enumerate(b.split(counts, per_store)):
                out.store(bin + number * per_store, part.to(out.element))


class _WordTables:
    """
    Counters are 32-bit words, which Zen 3 increments twice as fast as bytes. Each member counts in
    another byte of its words, so the sum of the group's tables has them side by side.
    """

    _PITCH = BINS + 16

    def __init__(self, isa: Isa, cumulative: bool) -> None:
        self._width, self._cumulative = isa.register_bytes // 4, cumulative
        self._tables = b.local(2 * _GROUP * self._PITCH, I32, "tables")
        clear(isa, self._tables, 2 * _GROUP * self._PITCH)

    def _tables_of(self, first: Value) -> list[Buffer]:
        group = self._tables + first % (2 * _GROUP) * self._PITCH
        return [group + member * self._PITCH for member in range(_GROUP)]

    def count(self, first: Value, staged: Buffer, sizes: Buffer, length: Value) -> None:
        tables = self._tables_of(first)
        for member, table in enumerate(tables):
            # Bin 0 starts below zero by as many filling zeros as it will count.
            table[0] = (sizes[member] - length).to(I32) << (8 * member)
        places = [(member, lane) for lane in range(2) for member in range(_GROUP)]
        with b.loop(0, length, 2) as position:
            digits = [staged[position + (member * _STRIDE + lane)] for member, lane in places]
            for (member, _), digit in zip(places, digits, strict=True):
                tables[member][digit.to(INDEX)] += 1 << (8 * member)

    def write(self, first: Value, rows: Value, dst: Tile) -> None:
        """This also clears the tables."""
        tables, width = self._tables_of(first), self._width
        outs = [dst.row(b.minimum(first + member, rows - 1)) for member in range(_GROUP)]
        below = Var(b.zeros(width, I32), "below")
        with b.loop(0, BINS, width, name="bin") as bin:
            counts = sum((table.load(bin, width) for table in tables), start=b.zeros(width, I32))
            for table in tables:
                table.store(bin, b.zeros(width, I32))
            if self._cumulative:
                sums = b.running_sums(counts)
                counts = sums + below
                below += b.last_lane_everywhere(sums)
            for member, out in enumerate(outs):
                out.store(bin, ((counts >> (8 * member)) & 255).to(out.element))
