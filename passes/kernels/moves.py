"""The ops that put elements in place. A target that can copy a rectangle has most of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from tilehist.dialects import hist
from tilehist.passes.buffers.operands import Operands, OpLowering, Tile
from tilehist.passes.builder import (
    Buffer,
    loop,
    table,
)
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import loops_of, vector_loops_of

_CONSTANT_LANES = 256
"""A constant is stored this many elements at a time: LLVM is slow on longer vectors."""

Move = Callable[[Tile, Buffer, Tile, Buffer, Tile], None]
"""
`move(src, source, dst, target, like)` copies from the place `source` in `src` to the place
`target` in `dst`, as many rows and columns as are valid in `like`.
"""


def move_lowerings(move: Move) -> dict[type[hist.TileOp], OpLowering]:
    return {kind: partial(lower, move) for kind, lower in _BY_RECTANGLES.items()}


def _copy(move: Move, op: hist.CopyOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    move(src, src.buffer, dst, dst.buffer, dst)


def _slice(move: Move, op: hist.SliceOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    row, col = (0 if start is None else operands.number(start) for start in (op.row, op.col))
    move(src, src.row(row) + col, dst, dst.buffer, dst)


def _concat(move: Move, op: hist.ConcatOp, operands: Operands) -> None:
    dst = operands[op.dst]
    target = dst.buffer
    for src in map(operands.__getitem__, op.srcs):
        move(src, src.buffer, dst, target, src)
        target += src.valid_cols if op.axis.value.data else dst.cols * src.valid_rows


def dense_like(src: Tile, buffer: Buffer) -> Tile:
    """A tile of the same valid sizes whose rows lie end to end."""
    return replace(src, buffer=buffer, rows=src.valid_rows, cols=src.valid_cols)


def _reshape(move: Move, op: hist.ReshapeOp, operands: Operands) -> None:
    src, target = operands[op.src], operands[op.dst].buffer
    move(src, src.buffer, dense_like(src, target), target, src)


_BY_RECTANGLES: dict[type[hist.TileOp], Callable[[Move, Any, Operands], None]] = {
    hist.CopyOp: _copy,
    hist.SliceOp: _slice,
    hist.ConcatOp: _concat,
    hist.ReshapeOp: _reshape,
}


@vector_loops_of(hist.CopyOp)
@vector_loops_of(hist.SliceOp)
@vector_loops_of(hist.ConcatOp)
@vector_loops_of(hist.ReshapeOp)
def _in_loops(registers: Registers, op: hist.TileOp, operands: Operands) -> None:
    def move(src: Tile, source: Buffer, dst: Tile, target: Buffer, like: Tile) -> None:
        with loop(0, like.valid_rows, name="row") as row:
            elements, out = source + src.cols * row, target + dst.cols * row
            for step in registers.steps(like.valid_cols, like.element.bits):
                step.store(out, step.load(elements))

    _BY_RECTANGLES[type(op)](move, op, operands)


@vector_loops_of(hist.ConstantOp)
def constant(registers: Registers, op: hist.ConstantOp, operands: Operands) -> None:
    """A loop for a row that rises in equal steps, such as a fill; otherwise constants, stored."""
    dst, size = operands[op.dst], operands[op.dst].element.size
    (rows, cols), data = op.value.get_shape(), op.bytes
    numbers = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    for row in range(rows):
        out, values = dst.row(row), numbers[row * cols : (row + 1) * cols]
        rises = {(later - earlier) & dst.element.all_ones for earlier, later in pairwise(values)}
        if len(rises) == 1:
            with loop(0, cols, name="col") as col:
                out[col] = col.to(out.element) * rises.pop() + values[0]
        elif registers.bytes:
            for start in range(0, cols, _CONSTANT_LANES):
                out.store(start, table(values[start : start + _CONSTANT_LANES], out.element))
        else:
            for col, value in enumerate(values):
                out[col] = value


@loops_of(hist.IotaOp)
def iota(op: hist.IotaOp, operands: Operands) -> None:
    dst = operands[op.dst]
    with loop(0, dst.valid_cols, name="col") as col:
        dst.buffer[col] = col.to(dst.buffer.element)
