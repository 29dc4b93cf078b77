"""`tilehist.histogram`."""

from typing import Any, Unpack, cast

import numpy as np

from tilehist.api.dispatch import array_function, as_source, how_of, rows_of
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.repeats import repeatable
from tilehist.api.engine.rows import Matrix, Rows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.dims import Dim
from tilehist.graph.recorder import Refusal
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.targets.options import Choices, UnknownOption

BINS = 256
_UINT32, _UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)
_NUMPYS_KEYWORDS = {"bins", "range", "density", "weights"}
_SEE_NUMPY = "this counts one byte of each key; for NumPy's histogram, use tilehist.numpy.histogram"


@array_function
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

    Every NaN has the largest key, all of whose bytes are 255. For bins over values, as in
    `np.histogram`, see `tilehist.numpy.histogram`.

    >>> histogram(np.uint8([1, 3, 1]))[:5]
    array([0, 2, 2, 3, 3], dtype=uint32)
    """
    for name in _NUMPYS_KEYWORDS.intersection(options):
        raise UnknownOption(f"unexpected keyword {name!r}; {_SEE_NUMPY}")
    sources, how = [as_source(x, "x")], how_of(threads, options)
    rows = rows_of(sources, axis, how, any_order=lengths is None, beside=(prefix, lengths))
    top = rows.element.top_byte
    try:
        byte = top if byte is None else as_integer(byte, "byte")
        if not 0 <= byte <= top:
            raise Error(f"{rows.element.numpy_name} has bytes 0 to {top}, found byte {byte}")
        if prefix is not None:
            prefix = _prefix(rows, prefix, byte)
    except Error as error:
        is_range = type(prefix) in (tuple, list) and len(cast(Any, prefix)) == 2
        is_numpys = not isinstance(byte, int) or not 0 <= byte <= top or is_range
        raise error.with_hint(_SEE_NUMPY) if is_numpys else error from None
    if lengths is not None:
        rows.lengths = rows.column(lengths, "lengths", rows.cols)
    if out is not None:
        _check_out(out, x, rows, dtype)
        dtype = out.dtype.newbyteorder("=")
    what: Any = {"byte": byte, "cumulative": bool(cumulative), "dtype": _count_dtype(dtype, rows)}

    if out is None:
        counts = rows.restore(rows.run(_count_bytes, prefix, **what)[0])
        repeatable()
        return counts
    is_last = list(rows.axes[-1:]) in ([], [len(rows.shape) - 1])
    if isinstance(rows, MemoryRows) and is_last and out.flags.carray and out.dtype.isnative:
        rows.run(_count_bytes, prefix, out=[np.asarray(out).reshape(rows.count, BINS)], **what)
    else:
        out[...] = rows.restore(rows.run(_count_bytes, prefix, **what)[0])
    return out


def _count_bytes(rows: TracedRows, prefix: Matrix, byte: int, cumulative: bool, dtype: Any) -> Any:
    is_unfiltered = prefix is None and byte < rows.element.top_byte
    clauses = {"prefix": prefix, "unfiltered": is_unfiltered, "frequencies": not cumulative}
    return rows.emit("histogram", (BINS, dtype), byte=byte, **clauses)


def _prefix(rows: Rows, prefix: Any, byte: int) -> Matrix | None:
    if above := rows.element.top_byte - byte:
        return rows.column(prefix, "prefix", (1 << (8 * above)) - 1)
    column = rows.column(prefix, "prefix", 0 if rows.is_traced else rows.element.all_ones)
    if not rows.is_traced and column.any():
        raise Error("the top byte has no bytes above it for a prefix to match; name a lower byte")
    return None


def _count_dtype(dtype: Any, rows: Rows) -> np.dtype[Any]:
    if dtype is None:
        if isinstance(rows.cols, Dim):
            rows.require(
                rows.cols, (1 << 32) - 1, "a row of {small} elements needs dtype=np.uint64"
            )
            return _UINT32
        return _UINT64 if rows.cols >> 32 else _UINT32
    try:
        found: np.dtype[Any] = np.dtype(dtype)
    except (TypeError, ValueError):
        raise Error(f"dtype must be a NumPy type, found {dtype!r}") from None
    if found.kind != "u" or not found.isnative:
        raise Error(f"counts must be uint8, uint16, uint32 or uint64, found {found}")
    return found


def _check_out(out: object, x: Any, rows: Rows, dtype: Any) -> None:
    if rows.is_traced:
        raise Refusal("histogram's out=", "use its result")
    kind, is_masked = type(out).__name__, hasattr(out, "mask")
    if is_masked or not isinstance(out, np.ndarray):
        raise Error(f"out must be a plain NumPy array, found {kind}")
    array = cast(Array, out)
    if array.shape != rows.shape_with(BINS):
        raise Error(f"out has shape {array.shape}; expected {rows.shape_with(BINS)}")
    if dtype is not None and (wanted := _count_dtype(dtype, rows)) != array.dtype.newbyteorder("="):
        raise Error(f"out has {array.dtype} elements, but dtype is {wanted}")
    if not array.flags.writeable:
        raise Error("out is read-only")
    if array.size and any(
        size > 1 and not stride for size, stride in zip(array.shape, array.strides, strict=True)
    ):
        raise Error("out overlaps itself")
    read: Any = rows.sources[0].arrays if isinstance(rows, MemoryRows) else []
    read = [cast(Array, x)] if isinstance(x, np.ndarray) else read
    if any(np.shares_memory(array, a) for a in cast(list[Array], read)):
        raise Error("out overlaps x")
