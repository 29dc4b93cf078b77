"""
What each tile operation means, by the manual. Both ways of running share these.

The vendor's emulator reads a few things otherwise. `disputes` names those that a block relies on.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.linx.blocks import HISTOGRAM
from tilehist.backends.linx.memory import AddressSpace
from tilehist.backends.linx.tiles import Tile
from tilehist.dialects.common.types import signed
from tilehist.dialects.hist import BINS, Pad
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import DataType, Dimensions
from tilehist.runtime.call import Array


@dataclass(frozen=True)
class Request:
    """One run of a block, with its operands read."""

    operation: str
    shape: Dimensions
    element: DataType
    sources: Sequence[Tile]
    scalars: Sequence[int]
    result_bytes: int
    result_type: DataType
    byte: int
    pad: Pad

    @property
    def stride(self) -> int | None:
        return self.scalars[1] if len(self.scalars) > 1 else None

    def new_tile(self, element: DataType, shape: Dimensions | None = None) -> Tile:
        return Tile.new(self.result_bytes, shape or self.shape, element, self.pad)

    def values(self, source: Tile) -> Array:
        if not self.element.is_integer:
            raise Fault(f"tilehist computes only on integer tiles, not {self.element}")
        return source.values(self.shape, self.element, "a source")


def _load(request: Request, memory: AddressSpace) -> Tile:
    """Bytes that were never written stay undefined, and fault only if they are used."""
    dst = request.new_tile(request.element)
    data, marks = dst.region(dst.shape, dst.element)
    data[:], marks[:] = memory.read(request.scalars[0], request.stride, dst.shape, dst.element)
    return dst


def _store(request: Request, memory: AddressSpace) -> None:
    stored = request.sources[0].region(request.shape, request.element)
    data, marks = memory.write(request.scalars[0], request.stride, request.shape, request.element)
    data[:], marks[:] = stored


def _expand(request: Request, memory: AddressSpace) -> Tile:
    return request.new_tile(request.element).holding(np.array(request.scalars, np.uint64))


def _convert(request: Request, memory: AddressSpace) -> Tile:
    if not request.result_type.is_integer:
        raise Fault(f"tilehist converts only to integer types, not {request.result_type}")
    return request.new_tile(request.result_type).holding(request.values(request.sources[0]))


def _histogram(request: Request, memory: AddressSpace) -> Tile:
    (src, idx), element, byte = request.sources, request.element, request.byte
    rows, above = request.shape.valid_rows, element.size - 1 - byte
    dst = request.new_tile(request.result_type, isa.counts_of(rows))
    values = src.values(request.shape, element, "the source")
    bins = ((values >> (8 * byte)) & 255) + np.arange(rows)[:, None] * BINS
    if above and element.size == 2:
        bins = bins[values >> 8 == idx.first_column(rows)[:, None]]
    elif above:
        prefix = int.from_bytes(idx.first_column(above).tobytes(), "big")
        bins = bins[values >> (8 * (byte + 1)) == prefix]
    counts = np.bincount(bins.reshape(-1), minlength=rows * BINS).reshape(rows, BINS)
    padded = request.pad is not Pad.NULL
    return replace(dst.holding(counts.cumsum(axis=1)), has_disputed_padding=padded)


class Operation(NamedTuple):
    run: Callable[[Request, AddressSpace], Tile | None]
    sources: int
    scalars: tuple[int, ...] = (0,)
    """How many registers its B.IOR may give."""
    results: int = 1


def _of_two_tiles(function: Callable[[Array, Array], Array]) -> Operation:
    def run(request: Request, memory: AddressSpace) -> Tile:
        dst, (lhs, rhs) = request.new_tile(request.element), request.sources
        if (lhs.element, lhs.shape) != (rhs.element, rhs.shape):
            raise Fault("the two sources must have the same type, shape and valid shape")
        return dst.holding(function(request.values(lhs), request.values(rhs)))

    return Operation(run, 2)


def _with_scalar(function: Callable[[Array, Array], Array]) -> Operation:
    def run(request: Request, memory: AddressSpace) -> Tile:
        dst, values = request.new_tile(request.element), request.values(request.sources[0])
        scalar = np.array(request.scalars, np.uint64).astype(values.dtype)
        return dst.holding(function(values, scalar))

    return Operation(run, 1, (1,))


def _along_rows(function: np.ufunc) -> Operation:
    def run(request: Request, memory: AddressSpace) -> Tile:
        values = request.values(request.sources[0])
        dst = request.new_tile(request.element, Dimensions(1, len(values), 1))
        return dst.holding(function.reduce(values, axis=1, keepdims=True))

    return Operation(run, 1)


def _shift_right(values: Array, amount: Array) -> Array:
    if values.dtype.kind == "i":
        raise Fault("the manual does not say whether a signed tile keeps its sign")
    return values >> amount


_FUNCTIONS = {
    "TADD": np.add,
    "TSUB": np.subtract,
    "TMUL": np.multiply,
    "TAND": np.bitwise_and,
    "TOR": np.bitwise_or,
    "TXOR": np.bitwise_xor,
}
OPERATIONS = {
    "TLOAD": Operation(_load, 0, (1, 2)),
    "TSTORE": Operation(_store, 1, (1, 2), results=0),
    HISTOGRAM: Operation(_histogram, 2),
    "TEXPANDS": Operation(_expand, 0, (1,)),
    "TCVT": Operation(_convert, 1),
    "TMAX": _of_two_tiles(np.maximum),
    **{name: _of_two_tiles(function) for name, function in _FUNCTIONS.items()},
    **{f"{name}S": _with_scalar(function) for name, function in _FUNCTIONS.items()},
    "TROWSUM": _along_rows(np.add),
    "TROWMAX": _along_rows(np.maximum),
    "TROWMIN": _along_rows(np.minimum),
    "TSHLS": _with_scalar(np.left_shift),
    "TSHRS": _with_scalar(_shift_right),
}


def disputes(request: Request, result: Tile | None) -> Iterator[str]:
    """Why a block that has just run may give other numbers elsewhere."""
    shape, several_rows = request.shape, request.shape.valid_rows > 1
    moves_memory = request.operation in ("TLOAD", "TSTORE")
    if moves_memory and several_rows and request.stride is not None:
        if request.stride == 0:
            yield "a stride of 0 repeats a row here, but means contiguous rows to the emulator"
        elif signed(request.stride, 64) < 0:
            yield "this stride is negative, and the manual never says that a stride has a sign"
    if not moves_memory and request.sources and several_rows and shape.cols != shape.valid_cols:
        yield (
            f"its rows are Col = {shape.cols} apart here, "
            f"but validCol = {shape.valid_cols} apart to the emulator"
        )
    if any(_reads_padding(request, source) for source in request.sources):
        yield "it reads the PadValue of a THISTOGRAM, which the emulator does not write"
    loaded = result if request.operation == "TLOAD" else None
    if loaded is not None and not loaded.region(shape, request.element)[1].all():
        yield "it loads memory that was never written"


def _reads_padding(request: Request, source: Tile) -> bool:
    reach = request.shape.tile_bytes(request.element)
    return source.has_disputed_padding and reach > source.shape.tile_bytes(source.element)
