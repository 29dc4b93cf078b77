"""Tile ops on views of memrefs, each run whole by the tile interpreter's rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.backends.interpreter.machine import Action, Fault, Machine, as_results, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.interpreter.tiles import evaluate
from tilehist.backends.interpreter.tiles.frame import Frame
from tilehist.dialects import hist
from tilehist.dialects.common.types import signed
from tilehist.dialects.hist.shapes import Shapes
from tilehist.runtime.call import Array
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.signature import Shape
from tilehist.runtime.sizes import resolve


@dataclass(frozen=True)
class _Tile:
    memory: Memory
    offset: int
    sizes: Sequence[int]
    """Rows, columns, valid rows and valid columns."""

    def read(self) -> Array:
        _, pitch, rows, cols = self.sizes
        check_memory(rows * cols * self.memory.data.itemsize)
        valid = np.empty((rows, cols), self.memory.data.dtype)
        for row in range(rows if cols else 0):
            valid[row] = self.memory.load_many(self.offset + row * pitch, cols)
        return valid

    def write(self, values: Array) -> None:
        for row in range(len(values) if values.size else 0):
            self.memory.store_many(self.offset + row * self.sizes[1], values[row])


@semantics(hist.ViewOp)
def _view(op: hist.ViewOp, machine: Machine) -> Action:
    def view(*operands: Any) -> _Tile:
        given = dict(zip(op.operands, operands, strict=True))
        sizes = [size if isinstance(size, int) else given[size] for size in op.extents]
        if max(sizes) >> 63:
            raise Fault(f"{signed(max(sizes), 64)} cannot be a size")
        return _Tile(given[op.buffer], given[op.offset] if op.offset else 0, sizes)

    return view


@semantics(hist.DimOp)
def _dim(op: hist.DimOp, machine: Machine) -> Action:
    def dim(tile: _Tile) -> int:
        return tile.sizes[op.position]

    return dim


@semantics(*(op for op in hist.HIST.operations if issubclass(op, hist.TileOp)))
def _tile_op(op: hist.TileOp, machine: Machine) -> Action:
    def run(*operands: _Tile | int) -> list[_Tile]:
        given = dict(zip(op.operands, operands, strict=True))
        tiles = {value: tile for value, tile in given.items() if isinstance(tile, _Tile)}
        shapes = _checked(op, given)
        frame = Frame(
            shapes, {}, {value: tiles[value].read() for value in op.inputs if value in tiles}
        )
        sizes = {tile: [resolve(size, {}) for size in shapes[tile].sizes] for tile in op.outputs}
        check_memory(sum(rows * cols * 8 for rows, cols, _, _ in sizes.values()))
        evaluate(op, frame)
        for view in filter(op.is_read, op.into):
            rows, cols = op.written(shapes, view).valid
            tiles[view].write(frame.storage[view][: resolve(rows, {}), : resolve(cols, {})])
        return [_Tile(_holding(frame.storage[tile]), 0, sizes[tile]) for tile in op.results]

    return as_results(op, run)


def _checked(op: hist.TileOp, given: dict[SSAValue, _Tile | int]) -> Shapes:
    """The op's rules for sizes, applied to the sizes that it has now."""
    shapes = Shapes()
    try:
        for value, operand in given.items():
            if isinstance(operand, _Tile):
                shapes.declare_shape(value, Shape(*operand.sizes))
            else:
                shapes.declare_number(value, signed(operand, 64))
        op.check(shapes)
    except VerifyException as error:
        raise Fault(str(error)) from None
    return shapes


def _holding(values: Array) -> Memory:
    cells = values.reshape(-1)
    return Memory("a tile", cells, np.full_like(cells, np.iinfo(cells.dtype).max))
