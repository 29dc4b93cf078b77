"""`tilehist.histogram`."""

from typing import Any, Unpack, cast

import numpy as np

from tilehist.api.kernels import kernel_for
from tilehist.api.lazy import is_chunked, on_chunks
from tilehist.api.repeats import NO_REPEAT, repeat_for
from tilehist.api.rows import Rows
from tilehist.api.slices import BINS, count_channels, count_rows, has_channels
from tilehist.api.traced import Traced, on_tiles
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import Choices, shows_options

_UINT32, _UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)


@shows_options
def histogram(
    x: Any,
    byte: int | None = None,
    prefix: Any = None,
    *,
    lengths: Any = None,
    cumulative: bool = True,
    dtype: Any = None,
    out: Array | None = None,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    Count one byte of each element's key along `axis`, into 256 bins that take the axis's place.

    `byte` counts from the least significant, and defaults to the top one. With `prefix`, only
    keys whose bytes above `byte` have that value are counted; with `lengths`, only the start of
    each row. Each is one integer or one per row. Counts are cumulative unless told otherwise.
    They have the unsigned type `dtype`, in which they wrap: by default uint32, or uint64 where a
    row is too long for that. `out` receives them. The remaining options are `compile`'s.

    Every NaN has the largest key, all of whose bytes are 255.

    >>> histogram(np.uint8([1, 3, 1]))[:5]
    array([0, 2, 2, 3, 3], dtype=uint32)
    """
    repeat = NO_REPEAT
    if lengths is None and out is None and (prefix is None or type(prefix) is int):
        repeat = repeat_for("histogram", x, options, byte, prefix, cumulative, dtype, axis, threads)
        if repeat.run:
            return repeat.run(x)[0]
    if isinstance(x, Traced) or isinstance(prefix, Traced) or isinstance(lengths, Traced):
        return on_tiles(options).histogram(x, byte, prefix, lengths, cumulative, dtype, out, axis)
    if is_chunked(x):
        what = {"byte": byte, "cumulative": cumulative, "dtype": dtype}
        return on_chunks().histogram(x, what, prefix, lengths, out, axis, threads, options)
    rows = Rows(x, axis, any_order=lengths is None)
    top = rows.view.itemsize - 1
    byte = top if byte is None else as_integer(byte, "byte")
    if not 0 <= byte <= top:
        raise Error(f"{rows.element.numpy_name} has bytes 0 to {top}, found byte {byte}")
    columns: list[Array] = []
    filtered = prefix is not None and byte < top
    if filtered:
        columns.append(rows.column(prefix, "prefix", (1 << 8 * (top - byte)) - 1))
    elif prefix is not None and rows.column(prefix, "prefix", rows.element.all_ones).any():
        raise Error("the top byte has no bytes above it for a prefix to match; name a lower byte")
    if lengths is not None:
        columns.append(rows.column(lengths, "lengths", rows.cols))
    if out is not None:
        _check_out(out, x, rows, dtype)
        dtype = out.dtype.newbyteorder("=")
    dtype = (_UINT64 if rows.cols >> 32 else _UINT32) if dtype is None else _count_dtype(dtype)

    choices = tuple(options.items())
    work = rows.count * (rows.cols + BINS)
    threads = threads_for(work, threads)
    in_place = out is not None and rows.along_last_axis and out.flags.carray and out.dtype.isnative
    if out is not None and in_place:
        counts = np.asarray(out).reshape(rows.count, BINS)
    else:
        counts = rows.new_result(BINS, dtype)
    variant = (rows.element.name, choices, byte, 8 * dtype.itemsize)
    if (
        rows.pitch is None
        and not columns
        and has_channels(rows)
        and (kernel := kernel_for("column_histogram", *variant, bool(cumulative))).is_native
    ):
        count_channels(kernel, rows, counts, threads)
    else:
        kernel = kernel_for("histogram", *variant, filtered, lengths is not None, bool(cumulative))
        count_rows(kernel, rows, columns, lengths is not None, counts, threads)
    if out is None:
        counts = rows.restore(counts)
        repeat.learn(x, kernel, rows, columns, [counts], work, threads)
        return counts
    if not in_place:
        out[...] = rows.restore(counts)
    return out


def _count_dtype(dtype: Any) -> np.dtype[Any]:
    try:
        found: np.dtype[Any] = np.dtype(dtype)
    except (TypeError, ValueError):
        raise Error(f"dtype must be a NumPy type, found {dtype!r}") from None
    if found.kind != "u" or not found.isnative:
        raise Error(f"counts must be uint8, uint16, uint32 or uint64, found {found}")
    return found


def _check_out(out: object, x: Any, rows: Rows, dtype: Any) -> None:
    kind, is_masked = type(out).__name__, hasattr(out, "mask")
    if is_masked or not isinstance(out, np.ndarray):
        raise Error(f"out must be a plain NumPy array, found {kind}")
    array = cast(Array, out)
    if array.shape != rows.shape_with(BINS):
        raise Error(f"out has shape {array.shape}; expected {rows.shape_with(BINS)}")
    if dtype is not None and _count_dtype(dtype) != array.dtype.newbyteorder("="):
        raise Error(f"out has {array.dtype} elements, but dtype is {_count_dtype(dtype)}")
    if not array.flags.writeable:
        raise Error("out is read-only")
    if array.size and any(
        size > 1 and not stride for size, stride in zip(array.shape, array.strides, strict=True)
    ):
        raise Error("out overlaps itself")
    if np.shares_memory(array, cast(Array, x) if isinstance(x, np.ndarray) else rows.array):
        raise Error("out overlaps x")
