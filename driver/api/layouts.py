"""What an array's strides allow, and cutting an array into boxes. Nothing here reads an element."""

from collections.abc import Iterator

import numpy as np

from tilehist.runtime.call import Array


def pitch_of(matrix: Array) -> int | None:
    """The elements from one row's start to the next, if a kernel can read the rows in place."""
    if matrix.ndim != 2:
        return None
    rows, cols = matrix.shape
    if matrix.flags.c_contiguous:
        return cols
    pitch = matrix.strides[0] // matrix.itemsize
    is_dense = cols == 1 or matrix.strides[1] == matrix.itemsize
    return pitch if is_dense and pitch >= cols and rows > 1 else None


def merged(array: Array, keep: int = 0) -> Array:
    """A view with as few dimensions as the strides allow. The last `keep` stay as they are."""
    leading = array.ndim - keep
    sizes: list[int] = []
    outer_stride = 0
    for size, stride in zip(array.shape[:leading], array.strides, strict=False):
        if size == 1:
            continue
        if sizes and (outer_stride == size * stride or not array.size):
            sizes[-1] *= size
        else:
            sizes.append(size)
        outer_stride = stride
    return array.reshape(*(sizes or [1]), *array.shape[leading:])


def in_memory_order(array: Array) -> Array:
    """A view of the same elements in which later ones lie further on in memory."""
    forwards = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in array.strides)]
    return forwards.transpose(np.argsort([-step for step in forwards.strides], kind="stable"))


def boxes(array: Array, most: int, start: int = 0) -> Iterator[tuple[int, Array]]:
    """Views of at most `most` elements that cover `array` in order, each with its flat start."""
    inner = array.size // max(len(array), 1)
    if inner > most:
        for number, part in enumerate(array):
            yield from boxes(part, most, start + number * inner)
    elif inner:
        step = even_share(len(array), most // inner)
        for first in range(0, len(array), step):
            yield start + first * inner, array[first : first + step]


def even_share(total: int, most: int) -> int:
    """The size of the fewest equal shares, each of at most `most`, that make up `total`."""
    return -(-total // -(-total // most))
