"""
Seeded inputs for `tilehist check`.

Random keys would almost never pass a filter. So most keys here share their top bytes with an
*anchor*, either their row's or one for all rows, and the filters ask for those anchors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import analyze, is_tile_function
from tilehist.dialects.hist import Role
from tilehist.dialects.hist.shapes import Shapes
from tilehist.runtime import limits
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.keys import bits_of_keys, keys_of
from tilehist.runtime.signature import IndexPort, Signature, TilePort
from tilehist.runtime.sizes import Size, Sizes, names_in, resolve

_SEED = 256
# An odd row that is longer than the longest vector has both a body and a tail.
_ROWS, _COLS, _NUMBER = 3, 333, 7
_WORKING_BYTES = 48
"""The memory that making one element takes."""


def sample_inputs(definition: FuncOp, signature: Signature) -> list[Array]:
    sizes = _choose_sizes(signature)
    ports = [port for port in signature.arguments if isinstance(port, TilePort)]
    shapes = {port.name: _input_shape(port, sizes) for port in ports}
    check_memory(_WORKING_BYTES * sum(rows * cols for rows, cols in shapes.values()))
    at_tile_level = is_tile_function(definition)
    keys = _Keys(max((rows for rows, _ in shapes.values()), default=0), varied=at_tile_level)
    tiles = {port.name: keys.tile(port.element, *shapes[port.name]) for port in ports}

    if at_tile_level:
        function = analyze(definition)
        for op in function.ops:
            for operand, role in op.tiles_in(*_FILLERS):
                if isinstance(operand, BlockArgument):
                    tile = tiles[signature.arguments[operand.index].name]
                    _FILLERS[role](_Use(op, operand, tile, keys, function.shapes, sizes))
    else:
        # Lowered IR does not say which inputs are filters, but they look like this.
        for port in ports[1:]:
            if port.shape.cols == 1 or port.element.name == "ui8":
                _set_column(tiles[port.name], keys.of_rows)
    return [
        np.array(sizes[port.name])
        if isinstance(port, IndexPort)
        else tiles[port.name]
        .view(dtype_of_element(port.element))
        .reshape([resolve(dim, sizes) for dim in port.dims] or shapes[port.name])
        for port in signature.arguments
    ]


class _Keys:
    """Anchors have 64 bits, and a narrower key takes their top bytes."""

    def __init__(self, rows: int, varied: bool) -> None:
        self.random = np.random.default_rng(_SEED)
        # A float whose key starts with one of these bytes is no NaN, and so keeps that key.
        digits = self.random.integers(0x20, 0xE0, (rows + 1, 8), np.uint8)
        anchors = (digits if varied else np.full_like(digits, 0x5A)).view(np.uint64)[:, 0]
        self.shared, self.of_rows = anchors[:1], anchors[1:]

    def tile(self, element: Element, rows: int, cols: int) -> Array:
        shape, dtype = (rows, cols), unsigned_dtype(element.bits)
        anchors = np.where(self.random.random(shape) < 0.5, self.shared, self.of_rows[:rows, None])
        masks = np.array([(1 << 8 * free) - 1 for free in range(element.size + 1)], dtype)
        noise = self.random.integers(0, 1 << element.bits, shape, dtype)
        noise &= self.random.choice(masks[[0, *range(1, len(masks)), *range(1, len(masks))]], shape)
        bits = bits_of_keys((anchors >> 64 - element.bits) ^ noise, element)
        extremes = np.array([0, element.sign_bit - 1, element.sign_bit, element.all_ones], dtype)
        extreme = self.random.random(shape) < 0.05
        bits[extreme] = self.random.choice(extremes, np.count_nonzero(extreme))
        return bits


@dataclass(frozen=True)
class _Use:
    """An input, as one op's operand. `tile` holds random keys so far."""

    op: hist.TileOp
    operand: SSAValue
    tile: Array
    keys: _Keys
    shapes: Shapes
    sizes: Sizes

    def cols_of(self, tile: SSAValue) -> int:
        return resolve(self.shapes[tile].valid_cols, self.sizes)

    def draw(self, start: int, stop: int) -> Array:
        numbers = self.keys.random.integers(start, stop, self.tile.shape, np.uint64)
        return numbers.astype(self.tile.dtype)

    def anchors(self, bits: int) -> Array:
        """The top bits of the anchor that the keys of each of the operand's rows have."""
        anchors = self.keys.shared if hist.is_shared(self.operand) else self.keys.of_rows
        return anchors >> 64 - bits


def _positions(use: _Use) -> None:
    """Bring about half of the elements into range. Another op may want the rest as keys."""
    tables = [table for table, _ in use.op.tiles_in(Role.TABLE)]
    limit = use.cols_of([*tables, *use.op.outputs][0])
    np.copyto(use.tile, use.draw(0, limit + 1), where=use.draw(0, 2) == 0)


def _edges(use: _Use) -> None:
    element = hist.element_of(use.operand)
    use.tile[:] = np.take_along_axis(use.tile, keys_of(use.tile, element).argsort(), 1)


def _lengths(use: _Use) -> None:
    cols = use.cols_of(use.op.operands[0])
    use.tile[:] = use.draw(cols // 2, cols + 1)


def _ranks(use: _Use) -> None:
    """Column 0 may be a rank among equal keys, which are few."""
    use.tile[:] = use.draw(0, use.cols_of(use.op.operands[0]) + 2)
    use.tile[:, :1] = use.draw(1, _NUMBER)[:, :1]


def _keys(use: _Use) -> None:
    """Where an op takes several, they rise, up to the anchor."""
    later = [tile for tile, _ in use.op.tiles_in(Role.KEYS)][::-1].index(use.operand)
    _set_column(use.tile, use.anchors(hist.element_of(use.op.operands[0]).bits) >> later)


def _filter(use: _Use) -> None:
    if isinstance(use.op, hist.HistogramOp) and use.op.bytes_above:
        _set_column(use.tile, use.anchors(8 * use.op.bytes_above))


def _common(use: _Use) -> None:
    _set_column(use.tile, use.keys.shared.astype(">u8").view(np.uint8))


_FILLERS: dict[Role, Callable[[_Use], None]] = {
    Role.POSITIONS: _positions,
    Role.EDGES: _edges,
    Role.LENGTHS: _lengths,
    Role.RANKS: _ranks,
    Role.KEYS: _keys,
    Role.FILTER: _filter,
    Role.COMMON: _common,
}
"""What gives an operand values that make sense, where random keys would not."""


def _set_column(tile: Array, values: Array) -> None:
    tile[:, :1] = np.resize(values, (len(tile), 1)).astype(tile.dtype)


def _input_shape(port: TilePort, sizes: dict[str, int]) -> tuple[int, int]:
    """The storage shape, except that an input's own extent gives a valid size of `?`."""
    rows, cols, valid_rows, valid_cols = port.shape.sizes
    return (
        resolve(valid_rows if isinstance(valid_rows, str) else rows, sizes),
        resolve(valid_cols if isinstance(valid_cols, str) else cols, sizes),
    )


def _choose_sizes(signature: Signature) -> dict[str, int]:
    """Small values for the run-time sizes, moved as far as the signature's rules demand."""
    sizes = dict.fromkeys(signature.run_time_sizes, _NUMBER)
    rules: list[tuple[Size, Size]] = [(rule.small, rule.large) for rule in signature.requirements]
    for port in reversed(signature.arguments):  # The first to have a name says what it is.
        if isinstance(port, TilePort) and port.dims:
            sizes.update(dict.fromkeys(port.run_time_sizes, _ROWS))
            sizes.update({dim: _COLS for dim in port.dims[-1:] if isinstance(dim, str)})
    for port in signature.arguments:
        if isinstance(port, TilePort) and not port.dims:
            rows, cols, valid_rows, valid_cols = port.shape.sizes
            for stored, valid, usual in ((rows, valid_rows, _ROWS), (cols, valid_cols, _COLS)):
                sizes.update({size: usual for size in (stored, valid) if isinstance(size, str)})
                rules.append((valid, stored))
                if isinstance(stored, str) and isinstance(valid, str):  # One input gives both.
                    rules.append((stored, valid))

    most = dict.fromkeys(sizes, limits.TILE_ELEMENTS)
    for _ in sizes:
        for small, large in rules:
            if isinstance(small, str) and small in sizes:
                most[small] = min(most[small], resolve(large, most))
    sizes = {name: min(size, most[name]) for name, size in sizes.items()}
    for _ in most:
        for small, large in rules:
            # Where the larger side is a formula, its first size most likely makes it grow.
            if (lack := resolve(small, sizes) - resolve(large, sizes)) > 0 and names_in(large):
                sizes[min(names_in(large), key=str(large).index)] += lack
    return sizes
