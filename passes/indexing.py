"""The tile ops whose elements are positions: `gather` reads there, and `bincount` counts there."""

from collections.abc import Callable

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.arithmetic import widen
from tilehist.passes.builder import (
    I1,
    I8,
    I64,
    INDEX,
    Buffer,
    Constant,
    Value,
    either,
    index,
    local,
    loop,
    minimum,
    otherwise,
    round_down,
    when,
    where,
)
from tilehist.passes.stepping import Registers
from tilehist.passes.tiles import Operands, Tile
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.signature import Scratch

ByteTable = Callable[[Buffer], Callable[[Value], Value]]
"""A target's way with a table of 256 bytes: it gives the function that looks up a register."""

_BYTE_VALUES = 256
_UNROLL = 4
_CACHED_BINS = 4096
"""As many 64-bit counters as fill an L1 cache of 32 KiB."""


def _each_position(
    registers: Registers,
    row: Buffer,
    length: Value,
    element: Element,
    limit: Value,
    use: Callable[[Value, Value], None],
    skip: Callable[[Value], None] = lambda col: None,
) -> None:
    """`use(col, position)` for each element from 0 to below `limit`, and `skip(col)` for others."""

    def one(col: Value, checked: bool) -> None:
        position = widen(row[col], element, I64)
        with when(position < limit.to(I64) if checked else Constant(1, I1)):
            use(col, position.to(INDEX))
        with otherwise():
            skip(col)

    def sweep(checked: bool) -> None:
        whole = round_down(length, _UNROLL) if registers.bytes else index(0)
        with loop(0, whole, _UNROLL, name="col") as col:
            for number in range(_UNROLL):
                one(col + number, checked)
        with loop(whole, length, name="col") as col:
            one(col, checked)

    if registers.bytes and element in (unsigned(8), unsigned(16)):
        either(limit > element.all_ones, lambda: sweep(False), lambda: sweep(True))
    else:
        sweep(True)


def bincount_scratch(op: hist.BincountOp, shapes: Shapes) -> list[Scratch]:
    """Counters of half the result's width, so that more of them stay in the cache."""
    is_wide = hist.element_of(op.dst).bits == 64
    return [Scratch(4, (shapes[op.dst].valid_cols,))] if is_wide else []


def bincount(registers: Registers, op: hist.BincountOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    bins = dst.valid_cols

    def count(elements: Buffer, length: Value, counts: Buffer) -> None:
        def add_one(col: Value, bin: Value) -> None:
            counts[bin] += 1

        registers.fill(counts, bins, 0)
        _each_position(registers, elements, length, src.element, bins, add_one)

    with loop(0, src.valid_rows, name="row") as row:
        elements, out = src.row(row), dst.row(row)
        length = operands.row_length(op.src, op.lengths, row)

        def count_narrow() -> None:
            (narrow,) = operands.scratch
            count(elements, length, narrow)
            for step in registers.steps(bins, 32, 64):
                step.store(out, step.load(narrow).to(I64))

        pays = Constant(0, I1)
        if operands.scratch:
            pays = where(bins > _CACHED_BINS, (length > bins) & (length < 1 << 32), pays)
        either(pays, count_narrow, lambda: count(elements, length, out))


def gather(
    registers: Registers, op: hist.GatherOp, operands: Operands, byte_table: ByteTable | None
) -> None:
    table, indices, dst = operands[op.table], operands[op.indices], operands[op.dst]
    with loop(0, dst.valid_rows, name="row") as row:
        entries = table.row(0 if hist.repeats(op.table, 0) else row)
        wanted, out = indices.row(0 if hist.repeats(op.indices, 0) else row), dst.row(row)

        def fetch(col: Value, position: Value) -> None:
            out[col] = entries[position]

        def miss(col: Value) -> None:
            out[col] = 0

        def one_by_one() -> None:
            _each_position(
                registers, wanted, dst.valid_cols, indices.element, table.valid_cols, fetch, miss
            )

        def in_registers() -> None:
            assert byte_table is not None
            padded = _padded(registers, entries, table)
            look_up, lanes = byte_table(padded), registers.lanes(8)
            for step in registers.vectors(dst.valid_cols, lanes):
                step.store(out, look_up(step.load(wanted)))
            for step in registers.rest(dst.valid_cols, lanes):
                step.store(out, padded[step.load(wanted).to(INDEX)])

        if byte_table and table.element.bits == 8 and indices.element == unsigned(8):
            either(dst.valid_cols >= _BYTE_VALUES, in_registers, one_by_one)
        else:
            one_by_one()


def _padded(registers: Registers, entries: Buffer, table: Tile) -> Buffer:
    """A row of bytes as a table with an entry for every byte."""
    padded = local(_BYTE_VALUES, I8, "table")
    registers.fill(padded, _BYTE_VALUES, 0)
    for step in registers.steps(minimum(table.valid_cols, _BYTE_VALUES), 8):
        step.store(padded, step.load(entries))
    return padded
