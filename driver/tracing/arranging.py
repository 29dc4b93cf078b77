"""Slicing, joining and looking up: what moves elements without computing on them."""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.runtime.errors import Error
from tilehist.tracing.bits import Bits
from tilehist.tracing.mapping import mapped
from tilehist.tracing.places import refusal
from tilehist.tracing.recording import DType, Extents, extents_of, recording, tile_of
from tilehist.tracing.tile import (
    Memory,
    Operand,
    Shape,
    Tile,
    as_matrix,
    as_operand,
    check_dimensions,
    stand_in,
    traces,
    value_of,
)


@traces(operator.getitem)
def getitem(x: Tile, key: Any) -> Tile:
    parts = cast(tuple[Any, ...], key if isinstance(key, tuple) else (key,))
    if not all(map(_is_basic, parts)):
        if x.ndim == len(parts) == 1 and as_operand(parts[0]).dtype != bool:
            return take(x, parts[0])
        what = "indexing with a mask, or indexing a matrix with an array,"
        raise refusal(what, "use np.where or np.take_along_axis")
    found = stand_in(x)[key]
    check_dimensions(shape := found.shape)

    named = [part for part in parts if part is not None]
    gap = next((at for at, part in enumerate(named) if part is ...), len(named))
    before, after = named[:gap], named[gap + 1 :]
    per_axis = [*before, *[slice(None)] * (x.ndim - len(before) - len(after)), *after]
    spans = [_span(part, size) for part, size in zip(per_axis, x.shape, strict=True)]
    *_, rows, cols = (range(1), range(1), *spans)
    if extents_of(x.value) != as_matrix(x.shape):
        rows, cols = cols, rows
    memory = x.memory or Memory() if isinstance(found, np.ndarray) else None
    return Tile(_sliced(x.value, rows, cols), shape, x.dtype, memory)


def _is_basic(part: object) -> bool:
    is_integer = isinstance(part, int | np.integer) and not isinstance(part, bool)
    return is_integer or part is None or part is ... or isinstance(part, slice)


def _span(part: Any, size: int) -> range:
    if not isinstance(part, slice):
        return range(int(part) % size, int(part) % size + 1)
    if (span := range(size)[part]).step != 1:
        raise refusal(f"a slice of step {span.step}", "only step 1 is")
    return span


def _sliced(value: SSAValue, rows: range, cols: range) -> SSAValue:
    if (extents := (len(rows), len(cols))) == extents_of(value):
        return value
    row, col = (recording().index(span.start) if span.start else None for span in (rows, cols))
    kind = hist.TileType.of(hist.element_of(value), extents)
    return recording().emit(hist.SliceOp, kind, src=value, row=row, col=col)


@traces(np.ndarray.reshape, np.reshape)
def reshape(x: Tile, shape: Any, *more: int) -> Tile:
    wanted: Shape = stand_in(x).reshape(shape, *more).shape
    check_dimensions(wanted)
    if [size for size in wanted if size != 1] != [size for size in x.shape if size != 1]:
        what = f"reshaping {x.shape} to {wanted}"
        raise refusal(what, "only axes of size 1 can come and go, so reshape before the call")
    return Tile(x.value, wanted, x.dtype, x.memory)


@traces(np.ravel)
def ravel(x: Tile) -> Tile:
    return reshape(x, -1)


@traces(np.transpose)
def transpose(x: Tile) -> Tile:
    value = x.value if 1 in as_matrix(x.shape) else recording().transposed(x.value)
    return Tile(value, x.shape[::-1], x.dtype, x.memory)


@traces(np.concatenate)
def concatenate(
    arrays: Any, /, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind"
) -> Tile:
    parts: list[Operand] = [
        as_operand(part if axis is not None else np.ravel(part)) for part in arrays
    ]
    if any(part.ndim == 0 for part in parts):
        raise Error("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis or 0, parts[0].ndim)
    empty = [np.empty(_resized(part.shape, axis, 0), part.dtype) for part in parts]
    joined = np.concatenate(empty, axis, dtype=dtype, casting=casting)
    lengths: list[int] = [part.shape[axis] for part in parts]
    shape = _resized(joined.shape, axis, sum(lengths))
    srcs = [value_of(part.astype(joined.dtype, copy=False)) for part in parts]
    kind, along = tile_of(joined.dtype, as_matrix(shape)), axis + 2 - len(shape)
    return Tile(recording().emit(hist.ConcatOp, kind, srcs=srcs, axis=along), shape, joined.dtype)


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    return tuple(size if position == axis else old for position, old in enumerate(shape))


@traces(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Tile:
    table, picks = as_operand(np.ravel(arr) if axis is None else arr), as_operand(indices)
    if table.ndim != picks.ndim:
        raise Error("`indices` and `arr` must have the same number of dimensions")
    if normalize_axis_index(-1 if axis is None else axis, table.ndim) < table.ndim - 1:
        return transpose(take_along_axis(table.T, picks.T))
    shape = (*np.broadcast_shapes(table.shape[:-1], picks.shape[:-1]), picks.shape[-1])
    return Tile(_gathered(table, picks, as_matrix(shape)), shape, table.dtype)


@traces(np.take)
def take(a: Any, indices: Any) -> Tile:
    table, picks = as_operand(np.ravel(a)), as_operand(indices)
    return Tile(_gathered(table, picks, as_matrix(picks.shape)), picks.shape, table.dtype)


def _gathered(table: Operand, picks: Operand, extents: Extents) -> SSAValue:
    if picks.dtype.kind not in "iu":
        raise Error(f"indices must be integers, found {picks.dtype}")
    indices = value_of(_from_the_start(picks, table.shape[-1]))
    kind = tile_of(table.dtype, extents)
    return recording().emit(hist.GatherOp, kind, table=value_of(table), indices=indices)


def _from_the_start(picks: Operand, length: int) -> Operand:
    """A negative index counts from the end. To NumPy, so does a uint64 with its top bit set."""
    if not isinstance(picks, Tile):
        return np.asarray(np.arange(length)[picks])
    is_narrow_unsigned = picks.dtype.kind == "u" and picks.itemsize < 8
    if is_narrow_unsigned or isinstance(picks.value.owner, hist.ArgsortOp):
        return picks
    dtype: DType = np.dtype(f"i{max(picks.itemsize, np.min_scalar_type(-length - 1).itemsize)}")

    def wrapped(index: Bits) -> Bits:
        return (index < 0).choose(index + length, index)

    return mapped(wrapped, [picks], [dtype], dtype)


def _on_stand_ins(function: Callable[..., Any]) -> Callable[..., Any]:
    def rule(*arguments: Any, **keywords: Any) -> Any:
        named = {name: stand_in(value) for name, value in keywords.items()}
        return function(*map(stand_in, arguments), **named)

    return rule


def _like(function: Callable[..., Any]) -> Callable[..., Tile]:
    def rule(a: Tile, *arguments: Any, **keywords: Any) -> Tile:
        filled = as_operand(function(stand_in(a), *arguments, **keywords))
        return Tile(value_of(filled), filled.shape, filled.dtype, Memory())

    return rule


# These look only at a shape and a type.
for _function in (np.shape, np.ndim, np.size, np.result_type):
    traces(_function)(_on_stand_ins(_function))
for _function in (np.zeros_like, np.ones_like, np.full_like):
    traces(_function)(_like(_function))
