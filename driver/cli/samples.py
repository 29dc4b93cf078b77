"""
Seeded inputs for `tilehist check`.

Random keys would almost never pass a filter. So most keys here share their top bytes with an
*anchor*, either their row's or one for all rows, and the filters ask for those anchors.
"""

from collections.abc import Iterator

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import analyze, is_tile_function
from tilehist.runtime import limits
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.binding import check_memory
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import IndexPort, Signature, TilePort
from tilehist.runtime.sizes import Size, names_in, resolve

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
            if not (op.operands and isinstance(op.operands[0].type, hist.TileType)):
                continue
            cols = resolve(function.shapes[op.operands[0]].valid_cols, sizes)
            for operand, column in _columns_for(op, keys, cols):
                if isinstance(operand, BlockArgument):
                    _set_column(tiles.get(signature.arguments[operand.index].name), column)
    else:
        # Lowered IR does not say which inputs are filters, but they look like this.
        for port in ports[1:]:
            if port.shape.cols == 1 or port.element.name == "ui8":
                _set_column(tiles[port.name], keys.of_rows)
    return [
        np.array(sizes[port.name])
        if isinstance(port, IndexPort)
        else tiles[port.name].view(dtype_of_element(port.element))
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
        bits = _bits_of((anchors >> 64 - element.bits).astype(dtype) ^ noise, element)
        extremes = np.array([0, element.sign_bit - 1, element.sign_bit, element.all_ones], dtype)
        extreme = self.random.random(shape) < 0.05
        bits[extreme] = self.random.choice(extremes, np.count_nonzero(extreme))
        return bits


def _bits_of(keys: Array, element: Element) -> Array:
    if element.kind is Kind.UNSIGNED:
        return keys
    if element.kind is Kind.SIGNED:
        return keys ^ element.sign_bit
    return np.where(keys >= element.sign_bit, keys ^ element.sign_bit, ~keys)


def _columns_for(
    op: hist.TileOp, keys: _Keys, cols: int
) -> Iterator[tuple[SSAValue | None, Array]]:
    """The operands that hold a filter, a length or a rank, each with values that make sense."""
    rows = len(keys.of_rows)
    lengths = keys.random.integers(cols // 2, cols + 1, rows, np.uint64)
    yield getattr(op, "lengths", None), lengths
    for rank in ("rank", "nth", "ties"):
        yield getattr(op, rank, None), keys.random.integers(1, _NUMBER, rows, np.uint64)
    if isinstance(op, hist.PickOp | hist.CollectOp):
        yield op.key, keys.of_rows >> 64 - op.element.bits
    if isinstance(op, hist.HistogramOp) and op.filter is hist.Filter.SHARED_IDX:
        yield op.idx, keys.shared.astype(">u8").view(np.uint8)
    elif isinstance(op, hist.HistogramOp) and op.filter is not hist.Filter.NONE:
        operand = op.idx or op.prefix
        assert operand is not None
        anchors = keys.shared if hist.is_shared(operand) else keys.of_rows
        yield operand, anchors >> 64 - 8 * op.bytes_above


def _set_column(tile: Array | None, values: Array) -> None:
    if tile is not None:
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
    for port in signature.arguments:
        if isinstance(port, TilePort):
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
