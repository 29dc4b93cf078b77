"""`hist.copy`, `hist.slice` and `hist.concat`, for any target that can copy a rectangle."""

from collections.abc import Callable
from functools import partial

from tilehist.dialects import hist
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer
from tilehist.passes.lowering import OpLowering

Move = Callable[[Tile, Buffer, Tile, Buffer, Tile], None]
"""
`move(src, source, dst, target, like)` copies from the place `source` in `src` to the place
`target` in `dst`, as many rows and columns as are valid in `like`.
"""


def move_lowerings(move: Move) -> dict[type[hist.TileOp], OpLowering]:
    lowerings = {hist.CopyOp: _copy, hist.SliceOp: _slice, hist.ConcatOp: _concat}
    return {op: partial(lower, move) for op, lower in lowerings.items()}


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
