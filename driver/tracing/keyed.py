"""Our own array functions, on tiles. Each takes what its namesake in `tilehist.api` takes."""

from typing import Any

import numpy as np

from tilehist.api.selecting import TopK, check_within
from tilehist.dialects import hist
from tilehist.runtime import limits
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.errors import Error
from tilehist.targets.options import chosen
from tilehist.tracing.places import at_users_line, refusal
from tilehist.tracing.recording import is_float, recording
from tilehist.tracing.rows import Rows
from tilehist.tracing.tile import Tile, name_variables, value_of

_INT64 = np.dtype(np.int64)

check_options = at_users_line(chosen)
"""A call's own options change no result and are ignored. A misspelt keyword must not be."""


def _rows(x: Any, axis: Any) -> Rows:
    name_variables()
    return Rows(x, axis)


def _is_whole_matrix(x: Any, axis: Any) -> bool:
    return axis is None and np.ndim(x) == 2 and 1 not in np.shape(x)


@at_users_line
def histogram(
    x: Any, byte: Any, prefix: Any, lengths: Any, cumulative: Any, dtype: Any, out: Any, axis: Any
) -> Tile:
    if out is not None:
        raise refusal("histogram's out=", "use its result")
    if _is_whole_matrix(x, axis) and lengths is None and np.size(prefix) == 1:
        dtype = _count_type(dtype, np.size(x))
        return histogram(x, byte, prefix, None, cumulative, dtype, None, 1).sum(0, dtype)
    rows = _rows(x, axis)
    top = rows.dtype.itemsize - 1
    byte = top if byte is None else as_integer(byte, "byte")
    if not 0 <= byte <= top:
        raise Error(f"{rows.dtype} has bytes 0 to {top}, found byte {byte}")
    column = None if prefix is None else rows.column(prefix, "prefix", 256 ** (top - byte) - 1)
    dtype = _count_type(dtype, rows.cols)
    counts = recording().emit(
        hist.HistogramOp,
        rows.result(hist.BINS, dtype),
        src=rows.src,
        byte=byte,
        prefix=column if byte < top else None,
        unfiltered=column is None and byte < top,
        lengths=rows.lengths(lengths),
        frequencies=not cumulative,
    )
    return rows.restore(counts, dtype)


def _count_type(dtype: Any, most: int) -> np.dtype[Any]:
    found: np.dtype[Any] = np.dtype(("u8" if most >> 32 else "u4") if dtype is None else dtype)
    if found.kind != "u":
        raise Error(f"counts must be uint8, uint16, uint32 or uint64, found {found}")
    return found


@at_users_line
def bincount(x: Any, minlength: Any, axis: Any) -> Tile:
    if _is_whole_matrix(x, axis):
        return bincount(x, minlength, 1).sum(0)
    bins = as_integer(minlength, "minlength")
    if bins == 0:
        raise refusal("bincount without minlength", "give it, as the number of bins")
    if not 0 <= bins <= limits.BINCOUNT_BINS:
        raise Error(f"minlength must be from 0 to {limits.BINCOUNT_BINS:,}, found {bins}")
    rows = _rows(x, axis)
    if is_float(rows.dtype):
        raise Error(f"x must hold integers, found {rows.dtype}")
    counts = recording().emit(hist.BincountOp, rows.result(bins, _INT64), src=rows.src)
    return rows.restore(counts, _INT64)


@at_users_line
def kth_value(x: Any, k: Any, largest: Any, lengths: Any, axis: Any, keepdims: Any) -> Tile:
    rows, is_list = _rows(x, axis), np.ndim(k) > 0
    ranks = [as_integer(rank, "k") for rank in (k if is_list else [k])]
    column = rows.lengths(lengths)
    known = rows.cols if lengths is None or isinstance(lengths, Tile) else lengths
    if min(ranks, default=1) < 1:
        raise Error(f"k counts from 1, found {min(ranks)}")
    check_within(max(ranks, default=0), int(min(np.ravel(known), default=rows.cols)))
    kind = rows.result(len(ranks), rows.dtype)
    parts = {"src": rows.src, "lengths": column, "largest": bool(largest)}
    if is_list:
        wanted = value_of(np.array(ranks, np.uint64))
        op = hist.KthValuesOp.of(kind, rows.result(len(ranks), _INT64), ranks=wanted, **parts)
        recording().add(op)
        return rows.restore(op.values, rows.dtype)
    found = recording().emit(hist.KthValueOp, kind, k=recording().index(ranks[0]), **parts)
    if keepdims and axis is None:
        return Tile(found, (1,) * np.ndim(x), rows.dtype)
    return (rows.restore if keepdims else rows.restore_column)(found, rows.dtype)


@at_users_line
def topk(x: Any, k: Any, largest: Any, sorted: Any, lengths: Any, axis: Any) -> TopK:
    rows, k = _rows(x, axis), as_integer(k, "k")
    if k < 0:
        raise Error(f"k must not be negative, found {k}")
    if lengths is None:
        check_within(k, rows.cols)
    op = hist.TopKOp.of(
        rows.result(k, rows.dtype),
        rows.result(k, _INT64),
        src=rows.src,
        k=recording().index(k),
        lengths=rows.lengths(lengths),
        smallest=not largest,
        sorted=bool(sorted),
    )
    recording().add(op)
    found: Any = rows.restore(op.values, rows.dtype), rows.restore(op.indices, _INT64)
    return TopK(*found)


@at_users_line
def argsort(x: Any, descending: Any, axis: Any) -> Tile:
    rows = _rows(x, axis)
    kind = rows.result(rows.cols, _INT64)
    order = recording().emit(hist.ArgsortOp, kind, src=rows.src, descending=bool(descending))
    return rows.restore(order, _INT64)
