"""Filling, copying and adding tiles in memory, a piece at a time."""

from tilehist.dialects import hist
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.linx.kernels.pieces import capacity, pieces


def fill(start: Buffer, pitch: Value, rows: Value, cols: Value, number: int) -> None:
    for row, col, piece in pieces(rows, cols, capacity(start.element_bytes)):
        piece.full(number, start.element_bytes).store(start + (pitch * row + col), pitch)


def move(src: Tile, source: Buffer, dst: Tile, target: Buffer, like: Tile) -> None:
    for row, col, piece in pieces(like.valid_rows, like.valid_cols, capacity(like.element.size)):
        moved = piece.load(source + (src.cols * row + col), src.cols)
        moved.store(target + (dst.cols * row + col), dst.cols)


def add(op: hist.AddOp, operands: Operands) -> None:
    tiles = operands[op.lhs], operands[op.rhs]
    dst = operands[op.dst]
    for row, col, piece in pieces(dst.valid_rows, dst.valid_cols, capacity(dst.element.size)):
        lhs, rhs = (piece.load(tile.row(row) + col, tile.cols) for tile in tiles)
        (lhs + rhs).store(dst.row(row) + col, dst.cols)
