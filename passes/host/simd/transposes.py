"""
`hist.transpose` on the host.

Rows of 16 bytes or more are transposed in squares of 16 bytes a side, in registers. Narrower rows
that lie end to end, such as the pixels of an image, are loaded as vectors and dealt out.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import partial

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.host.simd.blocks import CACHE_LINE
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import covering, only_if
from tilehist.passes.kernels import columns
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_SIDE_BYTES = 16
"""On x86, a shuffle is cheapest if it stays within each 16 bytes of a register."""
MOST_CHANNELS = 4
ROWS_AHEAD = 32
"""The CPU's own prefetcher does not follow strides of a page or more."""


def transpose(isa: Isa, op: hist.TransposeOp, operands: Operands) -> None:
    transpose_tile(isa, operands[op.src], operands[op.dst])


def transpose_tile(isa: Isa, src: Tile, dst: Tile) -> None:
    side, width = _SIDE_BYTES // src.element.size, _lanes(isa, src)
    is_tall = src.valid_rows >= width
    by_channels = partial(_deal_channels, isa, src, dst)
    plainly = partial(columns.transpose_elements, src, dst)
    b.either(
        is_tall & has_channels(src),
        by_channels,
        lambda: b.either(
            is_tall & (src.valid_cols >= side),
            partial(_transpose_squares, src, dst, side, width),
            plainly,
        ),
    )


def panel_scratch(element_bytes: int, rows: Size, cols: Size) -> Scratch:
    """Room for `each_panel` of a tile of these sizes."""
    per_line = CACHE_LINE // element_bytes
    factors = (formula("min", cols, per_line), rows)
    return Scratch(element_bytes, factors, extra=2 * per_line * per_line)


@contextmanager
def each_panel(isa: Isa, src: Tile, room: Buffer) -> Generator[tuple[Value, Tile]]:
    """A loop over the columns that share a cache line. Gives the first, and their transpose."""
    length, per_line = src.valid_rows, CACHE_LINE // src.element.size
    # An odd number of lines apart, the rows do not compete for the same cache sets.
    pitch = (b.ceil_div(length, per_line) | 1) * per_line
    with b.loop(0, src.valid_cols, per_line, name="panel") as first:
        count = b.minimum(src.valid_cols - first, per_line)
        panel = Tile(src.element, room, count, pitch, count, length)
        transpose_tile(isa, src.part(0, first, length, count), panel)
        yield first, panel


def has_channels(src: Tile) -> Value:
    """Whether the rows lie end to end, and are as narrow as `_deal_channels` needs."""
    return (src.cols == src.valid_cols) & (src.cols >= 2) & (src.cols <= MOST_CHANNELS)


def _deal_channels(isa: Isa, src: Tile, dst: Tile) -> None:
    """Transpose a tile that has channels, and at least a vector's worth of rows."""
    width = _lanes(isa, src)

    def deal(channels: int) -> None:
        with covering(src.valid_rows, width) as row:
            pixels = src.buffer.load(row * channels, width * channels)
            for channel in range(channels):
                plane = b.take(pixels, range(channel, width * channels, channels))
                dst.row(channel).store(row, plane)

    for channels in range(2, MOST_CHANNELS + 1):
        only_if(src.cols == channels, partial(deal, channels))


def interleaved(planes: Sequence[Value]) -> Value:
    """Lane 0 of each of up to four vectors, then lane 1 of each, and so on."""
    width, count = b.lanes(planes[0]), len(planes)
    whole = b.concatenate([*planes, planes[-1]] if count == 3 else planes)
    return b.take(whole, (plane * width + lane for lane in range(width) for plane in range(count)))


def _lanes(isa: Isa, src: Tile) -> int:
    """Vectors of 64 bytes would double the rows that a tile needs, and the size of the code."""
    return min(isa.register_bytes, 32) // src.element.size


def _transpose_squares(src: Tile, dst: Tile, side: int, width: int) -> None:
    """A vector holds a row of each of a few squares that lie below each other."""
    with b.loop(0, src.valid_rows, width, name="row") as first_row:
        row = b.minimum(first_row, src.valid_rows - width)  # The last squares overlap those before.
        with b.loop(0, src.valid_cols, CACHE_LINE // src.element.size, name="col") as col:
            with b.loop(row + ROWS_AHEAD, row + (ROWS_AHEAD + width), name="ahead") as ahead:
                src.row(ahead).prefetch(col)
        with b.loop(0, src.valid_cols, side, name="col") as first_col:
            col = b.minimum(first_col, src.valid_cols - side)
            lines = [src.row(row + number).load(col, side) for number in range(width)]
            vectors = [b.concatenate(lines[number::side]) for number in range(side)]
            for _ in range(side.bit_length() - 1):
                vectors = _interleave(vectors, width)
            for number, vector in enumerate(vectors):
                dst.row(col + number).store(row, vector)


def _interleave(vectors: list[Value], width: int) -> list[Value]:
    """A perfect shuffle of each square's elements. log2(side) of them transpose it."""
    side, half = len(vectors), len(vectors) // 2

    def picks(start: int) -> list[int]:
        return [n // side * side + start + n % side // 2 + n % 2 * width for n in range(width)]

    pairs = zip(vectors[:half], vectors[half:], strict=True)
    return [b.shuffle(upper, lower, picks(start)) for upper, lower in pairs for start in (0, half)]
