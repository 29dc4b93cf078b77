"""
Walking over a result, and over operands that may repeat a row or a column along it.

Rows that lie end to end are taken several at a time, as one *run*, so that they are vector code
however short they are. What an operand repeats is then written out on the stack: a row `a b c` as
`a b c a b c ...`, and a column `x y ...` as `x x x y y y ...`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer, Value, loop, where
from tilehist.passes.kernels.registers import Registers, Step

_RUN = 1024
"""The elements that are written out for one operand. A few such fit in L1."""
_SHORT_ROW = 64
"""A longer row spends most of its time in whole vectors as it is."""
_MOST_REPEATED = 8
"""Operands that are written out, which keeps the stack small."""

_Reader = Callable[[Step], Value]


def walk(
    registers: Registers,
    srcs: Sequence[SSAValue],
    result: SSAValue,
    operands: Operands,
    widths: Sequence[int],
) -> Iterator[tuple[Step, list[Value], Buffer]]:
    """Gives each step, what it reads of each operand, and where its run of the result starts."""
    dst, lanes = operands[result], registers.lanes(*widths)
    rows, cols = dst.valid_rows, dst.valid_cols
    tiles = {src: operands[src] for src in srcs if isinstance(src.type, hist.TileType)}
    same_rows = {src: None for src in tiles if hist.repeats(src, 0)}
    # A column beside columns repeats nothing.
    same_cols = {
        src for src in tiles if hist.repeats(src, 1) and (cols.known != 1 or src in same_rows)
    }
    repeated = [src for src in tiles if (src in same_rows) != (src in same_cols)]

    joins = b.Constant(bool(lanes) and rows.known != 1, b.I1) & dst.is_dense
    for src in (src for src in tiles if src not in same_rows and src not in same_cols):
        joins &= tiles[src].is_dense
    height = b.maximum(rows, 1)
    if repeated:
        can_write_out = not registers.scalable and len(repeated) <= _MOST_REPEATED
        joins &= (cols <= _SHORT_ROW) & can_write_out
        height = b.round_down(b.index(_RUN) // b.maximum(cols, 1), _RUN // _SHORT_ROW)
    height = where(joins, height, 1)

    patterns = {
        src: _repeated_row(tiles[src], joins, b.minimum(height, rows))
        for src in repeated
        if src in same_rows
    }
    with loop(0, rows, height, name="row") as row:
        count = height if height.known == 1 else b.minimum(rows - row, height)

        def reader(src: SSAValue) -> _Reader:
            if src not in tiles:
                return _always(operands.number(src).to(b.I64))
            start = patterns.get(src) or tiles[src].row(0 if src in same_rows else row)
            if src not in same_cols:
                return lambda step: step.load(start)
            if src in same_rows or joins.known == 0:
                return _always(start[0])
            column = replace(tiles[src], buffer=start)
            return _repeated_column(registers, column, joins, count, cols, lanes)

        readers, out = {src: reader(src) for src in dict.fromkeys(srcs)}, dst.row(row)
        for step in registers.steps(count * cols, *widths):
            yield step, [readers[src](step) for src in srcs], out


def _always(value: Value) -> _Reader:
    return lambda step: value


def _repeated_row(tile: Tile, joins: Value, times: Value) -> Buffer:
    if joins.known == 0:
        return tile.buffer
    copies, cols = b.local(_RUN, tile.buffer.element, "rows"), tile.valid_cols
    with b.when(joins), loop(0, times, name="copy") as copy, loop(0, cols, name="col") as col:
        copies[copy * cols + col] = tile.buffer[col]
    return b.either_buffer(joins, copies, tile.buffer)


def _repeated_column(
    registers: Registers, tile: Tile, joins: Value, rows: Value, cols: Value, lanes: int
) -> _Reader:
    """Beside a row that is taken alone, one vector is written out, and every step reads that."""
    at_once = min(lanes, registers.lanes(tile.element.bits))
    copies = b.local(_RUN + at_once, tile.buffer.element, "columns")
    with loop(0, rows, name="copy") as row:
        same = b.splat(tile.row(row)[0], at_once)
        with loop(0, where(joins, cols, lanes), at_once, name="col") as col:
            copies.store(row * cols + col, same)
    return lambda step: replace(step, col=where(joins, step.col, 0)).load(copies)
