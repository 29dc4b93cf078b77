"""
Rows of at most 255 elements, where clearing, summing and writing 256 bins is most of the work.

Counters are single bytes, so a whole table is only 256 bytes. A *group* of four rows is counted in
one interleaved loop, which keeps repeats apart as sub-tables would, with nothing to merge.
"""

from collections.abc import Callable

from tilehist.dialects.hist import BINS
from tilehist.passes.builder import (
    I8,
    I64,
    INDEX,
    Buffer,
    Value,
    Var,
    bitcast,
    ceil_div,
    last_lane_everywhere,
    local,
    loop,
    maximum,
    minimum,
    running_sums,
    split,
    take,
    when,
    where,
    zeros,
)
from tilehist.passes.host.blocks import BLOCK, Block, Run, digits_in
from tilehist.passes.host.counters import clear
from tilehist.passes.host.isa import Isa, count_lanes
from tilehist.passes.host.staging import append
from tilehist.passes.keys import Digits
from tilehist.passes.tiles import Tile

MAX_LENGTH = 255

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
    staged = local(_GROUP * _STRIDE, I8, "staged")
    sizes = local(_GROUP, INDEX, "sizes")
    # A group is written out after the next is counted, so wide loads do not wait on byte stores.
    tables = local(2 * _GROUP * BINS, I8, "tables")

    def tables_of(first_row: Value) -> Buffer:
        return tables + first_row % (2 * _GROUP) * BINS

    with loop(0, rows + _GROUP, _GROUP, name="first") as first:
        with when(first < rows):
            longest = Var(0, "longest")
            with loop(0, _GROUP, name="member") as member:
                # The last group is filled up with copies of the last row.
                run, digits = row_at(minimum(first + member, rows - 1))
                size, counted = _stage(run, digits, staged + member * _STRIDE)
                sizes[member] = counted
                longest.set(maximum(longest, size))
            _count_group(isa, staged, sizes, longest, tables_of(first))
        with when(first > 0):
            previous = first - _GROUP
            with loop(previous, minimum(first, rows), name="row") as row:
                _write_row(isa, tables_of(row), dst.row(row), cumulative)


def _stage(run: Run, digits: Digits, stage: Buffer) -> tuple[Value, Value]:
    """
    Write a row's digits to the stage, with zeros for the elements that do not count.

    Returns how many bytes of the stage are in use, and how many of those are real digits.
    """
    stage.store(0, zeros(BINS, I8))
    size, rejected = Var(0, "size"), Var(0, "rejected")

    def stage_block(block: Block) -> None:
        values, mask = digits_in(block, digits)
        if mask is not None and digits.filtered and run.isa.is_avx512:
            append(run.isa, stage, size, values, mask)
            return
        stage.store(block.position, values if mask is None else where(mask, values, 0))
        if mask is not None and digits.filtered:
            present = minimum(run.length - block.position, BLOCK)
            rejected.set(rejected + present - count_lanes(mask))
        size.set(run.length)

    run.each_block(stage_block)
    return size.get(), size - rejected


def _count_group(isa: Isa, staged: Buffer, sizes: Buffer, longest: Value, tables: Buffer) -> None:
    longest = ceil_div(longest, _BURST) * _BURST
    clear(isa, tables, _GROUP * BINS)
    for member in range(_GROUP):
        # The stage's filling zeros will be counted too, so bin 0 starts that far below zero.
        tables[member * BINS] = (sizes[member] - longest).to(I8)
    with loop(0, longest, _BURST) as position:
        for member in range(_GROUP):
            for lane in range(_BURST):
                digit = staged[position + (member * _STRIDE + lane)]
                tables[digit.to(INDEX) + member * BINS] += 1


def _write_row(isa: Isa, table: Buffer, out: Buffer, cumulative: bool) -> None:
    width = isa.register_bytes
    below = Var(zeros(width // 8, I64), "below")
    with loop(0, BINS, width, name="bin") as bin:
        counts = table.load(bin, width)
        if cumulative:
            # No sum exceeds 255, so bytes can be added eight at a time without carries.
            words = bitcast(counts, I64)
            for shift in (8, 16, 32):
                words = words + (words << shift)
            totals = words >> 56
            sums = running_sums(totals)
            before = bitcast(sums - totals + below, I8)
            counts = bitcast(words, I8) + take(before, (lane // 8 * 8 for lane in range(width)))
            below += last_lane_everywhere(sums)
        per_store = width // out.element_bytes
        for number, part in enumerate(split(counts, per_store)):
            out.store(bin + number * per_store, part.to(out.element))
