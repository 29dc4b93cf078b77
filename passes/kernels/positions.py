"""The tile ops whose elements are positions: `gather` reads there, and `bincount` counts there."""

from collections.abc import Callable

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.buffers.operands import Operands, Tile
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
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.passes.kernels.weights import summing
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_BYTE_VALUES = 256
_UNROLL = 8
_MOST_TABLES = 4
_CACHED_COUNTERS = 8192
"""As many 32-bit counters as fill an L1 cache of 32 KiB."""
_MOST_COUNTERS = 1 << 22
"""Keeps the scratch of a static function within what an object file can hold."""
_STAGGER = 16
"""Keeps equal bins of two tables from being a whole number of pages apart."""


def _each_position(
    registers: Registers,
    row: Buffer,
    length: Value,
    element: Element,
    limit: Value,
    use: Callable[[Value, int, Value], None],
    skip: Callable[[Value], None] = lambda col: None,
) -> None:
    """
    `use(col, turn, position)` for each element from 0 to below `limit`, and `skip(col)` for others.

    The turn is the element's place in the unrolled loop.
    """

    def one(col: Value, turn: int, checked: bool) -> None:
        position = widen(row[col], element, I64)
        with when(position < limit.to(I64) if checked else Constant(1, I1)):
            use(col, turn, position.to(INDEX))
        with otherwise():
            skip(col)

    def sweep(checked: bool) -> None:
        whole = round_down(length, _UNROLL) if registers.bytes else index(0)
        with loop(0, whole, _UNROLL, name="col") as col:
            for turn in range(_UNROLL):
                one(col + turn, turn, checked)
        with loop(whole, length, name="col") as col:
            one(col, 0, checked)

    if registers.bytes and element in (unsigned(8), unsigned(16)):
        either(limit > element.all_ones, lambda: sweep(False), lambda: sweep(True))
    else:
        sweep(True)


def bincount_scratch(op: hist.BincountOp, shapes: Shapes) -> list[Scratch]:
    """Room for `_count_in_tables`."""
    counters = formula("max", shapes[op.dst].valid_cols, _CACHED_COUNTERS)
    counters = formula("min", counters, _MOST_COUNTERS)
    return [Scratch(4, (counters,), extra=_MOST_TABLES * _STAGGER)]


@vector_loops_of(hist.BincountOp)
def bincount(registers: Registers, op: hist.BincountOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    bins = dst.valid_cols
    with loop(0, src.valid_rows, name="row") as row:
        elements, out = src.row(row), dst.row(row)
        length = operands.row_length(op.src, op.lengths, row)

        def in_place() -> None:
            with summing(registers, op, operands, row) as add:
                _each_position(
                    registers, elements, length, src.element, bins, lambda col, _, at: add(at, col)
                )

        def in_tables() -> None:
            (tables,) = operands.scratch
            _count_in_tables(registers, elements, length, src.element, bins, tables, out)

        pays = (length > _MOST_TABLES * bins) & (length < 1 << 32) & (bins <= _MOST_COUNTERS)
        either(
            pays if operands.scratch and op.only_counts else Constant(0, I1), in_tables, in_place
        )


def _count(
    registers: Registers,
    row: Buffer,
    length: Value,
    element: Element,
    bins: Value,
    tables: list[Buffer],
) -> None:
    def add_one(col: Value, turn: int, bin: Value) -> None:
        tables[turn % len(tables)][bin] += 1

    _each_position(registers, row, length, element, bins, add_one)


def _count_in_tables(
    registers: Registers,
    row: Buffer,
    length: Value,
    element: Element,
    bins: Value,
    counters: Buffer,
    out: Buffer,
) -> None:
    """
    Count in 32 bits, so that more counters stay in the cache. Neighbours are often equal, and then
    wait for each other's increment, so they take turns at as many tables as fit in the L1 cache.
    """
    last = where(bins * 2 > _CACHED_COUNTERS, 0, where(bins * 4 > _CACHED_COUNTERS, 1, index(3)))
    stride = bins + _STAGGER
    registers.fill(counters, (last + 1) * stride, 0)
    tables = [counters + (last & turn) * stride for turn in range(_MOST_TABLES)]
    _count(registers, row, length, element, bins, tables)
    with loop(0, last, name="table") as number:
        other = counters + (number + 1) * stride
        for step in registers.steps(bins, 32):
            step.store(counters, step.load(counters) + step.load(other))
    for step in registers.steps(bins, 32, 8 * out.element_bytes):
        step.store(out, step.load(counters).to(out.element))


@vector_loops_of(hist.GatherOp)
def gather(registers: Registers, op: hist.GatherOp, operands: Operands) -> None:
    byte_table = registers.byte_table
    table, indices, dst = operands[op.table], operands[op.indices], operands[op.dst]
    with loop(0, dst.valid_rows, name="row") as row:
        entries = table.row(0 if hist.repeats(op.table, 0) else row)
        wanted, out = indices.row(0 if hist.repeats(op.indices, 0) else row), dst.row(row)

        def fetch(col: Value, turn: int, position: Value) -> None:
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
