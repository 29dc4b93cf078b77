"""The tile ops whose elements are positions: `gather` reads there, and `bincount` counts there."""

from collections.abc import Callable

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I1, I8, I64, INDEX, Buffer, Value
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.passes.kernels.weights import summing
from tilehist.runtime.elements import Element, unsigned

_BYTE_VALUES = 256
_UNROLL = 8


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
        with b.when(position < limit.to(I64) if checked else b.Constant(1, I1)):
            use(col, position.to(INDEX))
        with b.otherwise():
            skip(col)

    def sweep(checked: bool) -> None:
        whole = b.round_down(length, _UNROLL) if registers.bytes else b.index(0)
        with b.loop(0, whole, _UNROLL, name="col") as col:
            for turn in range(_UNROLL):
                one(col + turn, checked)
        with b.loop(whole, length, name="col") as col:
            one(col, checked)

    if registers.bytes and element in (unsigned(8), unsigned(16)):
        b.either(limit > element.all_ones, lambda: sweep(False), lambda: sweep(True))
    else:
        sweep(True)


@vector_loops_of(hist.BincountOp)
def bincount(registers: Registers, op: hist.BincountOp, operands: Operands) -> None:
    with b.loop(0, operands[op.src].valid_rows, name="row") as row:
        bincount_row(registers, op, operands, row)


def bincount_row(registers: Registers, op: hist.BincountOp, operands: Operands, row: Value) -> None:
    src, bins = operands[op.src], operands[op.dst].valid_cols
    length = operands.row_length(op.src, op.lengths, row)
    with summing(registers, op, operands, row) as add:
        _each_position(registers, src.row(row), length, src.element, bins, add)


@vector_loops_of(hist.GatherOp)
def gather(registers: Registers, op: hist.GatherOp, operands: Operands) -> None:
    byte_table = registers.byte_table
    table, indices, dst = operands[op.table], operands[op.indices], operands[op.dst]
    with b.loop(0, dst.valid_rows, name="row") as row:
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
            b.either(dst.valid_cols >= _BYTE_VALUES, in_registers, one_by_one)
        else:
            one_by_one()


def _padded(registers: Registers, entries: Buffer, table: Tile) -> Buffer:
    """A row of bytes as a table with an entry for every byte."""
    padded = b.local(_BYTE_VALUES, I8, "table")
    registers.fill(padded, _BYTE_VALUES, 0)
    for step in registers.steps(b.minimum(table.valid_cols, _BYTE_VALUES), 8):
        step.store(padded, step.load(entries))
    return padded
