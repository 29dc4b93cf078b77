"""
`hist.transpose` on the host.

Rows of 16 bytes or more are transposed in squares of 16 bytes a side, in registers. Narrower rows
that lie end to end, such as the pixels of an image, are loaded as vectors and dealt out.
"""

from functools import partial

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Value
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.kernels import columns

_SIDE_BYTES = 16
"""On x86, a shuffle is cheapest if it stays within each 16 bytes of a register."""
MOST_CHANNELS = 4
_ROWS_AHEAD = 32
"""The CPU's own prefetcher does not follow strides of a page or more."""


def transpose(isa: Isa, op: hist.TransposeOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    side, width = _SIDE_BYTES // src.element.size, _lanes(isa, src)
    is_tall = src.valid_rows >= width
    by_channels = partial(deal_channels, isa, src, dst)
    plainly = partial(columns.transpose, op, operands)
    b.either(
        is_tall & has_channels(src),
        by_channels,
        lambda: b.either(
            is_tall & (src.valid_cols >= side),
            partial(_transpose_squares, src, dst, side, width),
            plainly,
        ),
    )


def has_channels(src: Tile) -> Value:
    """Whether the rows lie end to end, and are as narrow as `deal_channels` needs."""
    return (src.cols == src.valid_cols) & (src.cols >= 2) & (src.cols <= MOST_CHANNELS)


def deal_channels(isa: Isa, src: Tile, dst: Tile) -> None:
    """Transpose a tile that has channels, and at least a vector's worth of rows."""
    width = _lanes(isa, src)
    for channels in range(2, MOST_CHANNELS + 1):
        with b.when(src.cols == channels), b.loop(0, src.valid_rows, width, name="row") as start:
            row = b.minimum(
                start, src.valid_rows - width
            )  # The last vector overlaps the one before.
            pixels = src.buffer.load(row * channels, width * channels)
            for channel in range(channels):
                plane = b.take(pixels, range(channel, width * channels, channels))
                dst.row(channel).store(row, plane)


def _lanes(isa: Isa, src: Tile) -> int:
    """Vectors of 64 bytes would double the rows that a tile needs, and the size of the code."""
    return min(isa.register_bytes, 32) // src.element.size


def _transpose_squares(src: Tile, dst: Tile, side: int, width: int) -> None:
    """A vector holds a row of each of a few squares that lie below each other."""
    with b.loop(0, src.valid_rows, width, name="row") as first_row:
        row = b.minimum(first_row, src.valid_rows - width)  # The last squares overlap those before.
        with b.loop(0, src.valid_cols, 64 // src.element.size, name="col") as col:
            with b.loop(row + _ROWS_AHEAD, row + (_ROWS_AHEAD + width), name="ahead") as ahead:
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
