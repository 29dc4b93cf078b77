"""Filling, copying and adding tiles in memory, a piece at a time."""

from tilehist.dialects import hist
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.linx.pieces import capacity, pieces
from tilehist.passes.tiles import Operands, Tile


def fill(start: Buffer, pitch: Value, rows: Value, cols: Value, number: int) -> None:
    for row, col, piece in pieces(rows, cols, capacity(start.element_bytes)):
        piece.full(number, start.element_bytes).store(start + (pitch * row + col), pitch)


def _move(src: Tile, source: Buffer, dst: Tile, target: Buffer, like: Tile) -> None:
    """Copy as many rows and columns as are valid in `like`, from a place in one tile to another."""
    for row, col, piece in pieces(like.valid_rows, like.valid_cols, capacity(like.element.size)):
        moved = piece.load(source + (src.cols * row + col), src.cols)
        moved.store(target + (dst.cols * row + col), dst.cols)


def copy(op: hist.CopyOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    _move(src, src.buffer, dst, dst.buffer, dst)


def add(op: hist.AddOp, operands: Operands) -> None:
    tiles = operands[op.lhs], operands[op.rhs]
    dst = operands[op.dst]
    for row, col, piece in pieces(dst.valid_rows, dst.valid_cols, capacity(dst.element.size)):
        lhs, rhs = (piece.load(tile.row(row) + col, tile.cols) for tile in tiles)
        (lhs + rhs).store(dst.row(row) + col, dst.cols)


def slice(op: hist.SliceOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    row, col = (0 if start is None else operands.number(start) for start in (op.row, op.col))
    _move(src, src.row(row) + col, dst, dst.buffer, dst)


def concat(op: hist.ConcatOp, operands: Operands) -> None:
    dst = operands[op.dst]
    target = dst.buffer
    for src in map(operands.__getitem__, op.srcs):
        _move(src, src.buffer, dst, target, src)
        target += src.valid_cols if op.axis.value.data else dst.cols * src.valid_rows
