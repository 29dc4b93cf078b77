"""Adding, copying and filling memory, a tile at a time."""

from collections.abc import Iterator, Sequence

from xdsl.ir import SSAValue

from tilehist.dialects import hist, linx
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx.isa import LIVE_TILE_BYTES, DataType, Dimensions
from tilehist.passes.builder import emit
from tilehist.passes.linx.regions import (
    MAX_COLS,
    Region,
    col_strips,
    dimensions,
    known,
    row_strips,
    rows_per_tile,
)
from tilehist.passes.tiles import Operands, Tile

# A sum has three tiles live at once.
_TILE_BYTES = LIVE_TILE_BYTES // 4


def tile_sum(lhs: SSAValue, rhs: SSAValue, shape: Dimensions, element: DataType) -> SSAValue:
    return emit(linx.TileAddOp.of([lhs, rhs], shape, element, shape.tile_bytes(element))).dst


def add(op: hist.AddOp, operands: Operands) -> None:
    tiles = operands[op.lhs], operands[op.rhs], operands[op.dst]
    for shape, (lhs, rhs, dst) in _valid_pieces(tiles):
        dst.store(tile_sum(lhs.load(shape), rhs.load(shape), shape, dst.element), shape)


def copy(op: hist.CopyOp, operands: Operands) -> None:
    for shape, (src, dst) in _valid_pieces([operands[op.src], operands[op.dst]]):
        dst.store(src.load(shape), shape)


def fill(area: Region, rows: int, cols: int, pad: Pad, spare: Region) -> None:
    """
    Write a pad value all over `area`. Two elements at `spare` are overwritten on the way.

    No operation here makes a constant, and there may be no input to read. But TLOAD pads: loading
    whatever `spare` holds and storing it with its neighbour leaves one pad value in memory, and
    loading that gives a tile of nothing else.
    """
    if rows == 0 or cols == 0:
        return
    one, two = dimensions(1, 1), dimensions(1, 2)
    spare.store(spare.load(one, pad), two)
    largest = dimensions(*_piece_size(rows, cols, area.element))
    filled = spare.at(0, 1).load(one, pad, room=largest.tile_bytes(area.element))
    for shape, (piece,) in _pieces(rows, cols, area):
        piece.store(filled, shape)


def _piece_size(rows: int, cols: int, element: DataType) -> tuple[int, int]:
    cols = min(cols, MAX_COLS, _TILE_BYTES // element.size)
    return min(rows, rows_per_tile(cols, element, _TILE_BYTES)), cols


def _pieces(rows: int, cols: int, *regions: Region) -> Iterator[tuple[Dimensions, list[Region]]]:
    if rows == 0 or cols == 0:
        return
    most_rows, most_cols = _piece_size(rows, cols, regions[0].element)
    for height, band in row_strips(rows, most_rows, *regions):
        for width, piece in col_strips(cols, most_cols, *band):
            yield dimensions(height, width), piece


def _valid_pieces(tiles: Sequence[Tile]) -> Iterator[tuple[Dimensions, list[Region]]]:
    rows, cols = known(tiles[0].valid_rows), known(tiles[0].valid_cols)
    return _pieces(rows, cols, *map(Region.of, tiles))
