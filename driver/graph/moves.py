"""The rules for what moves elements without computing on them, or only looks at shapes."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tilehist.graph import dims
from tilehist.graph.dims import Dim, Shape, Size, product, same, same_shape
from tilehist.graph.nodes import INT64, DType, Extents, Index, Made, Node, Op, Reshaped, element_for
from tilehist.graph.recorder import Refusal, active, rule_for
from tilehist.graph.tile import Memory, Tile, as_node, as_tile
from tilehist.graph.ufuncs import astype, copy_of, mapped


def emit(name: str, *results: tuple[Size, Size, Any], **parts: Any) -> list[Tile]:
    """One op of the dialect `hist`, with the rows, columns and type of each result."""
    op = Op(name, {key: _part(part) for key, part in parts.items() if _is_given(part)})
    for rows, cols, dtype in results:
        element_for(np.dtype(dtype))
        op.results.append(Made((rows, cols), np.dtype(dtype), op))
    return list(map(Tile, op.results))


def _is_given(part: object) -> bool:
    return part is not None and part is not False


def _part(part: Any) -> Any:
    if type(part) is list:
        return list(map(_part, cast(list[Any], part)))
    return as_node(part) if isinstance(part, Tile | np.ndarray) else part


def require(small: Size, large: Size, complaint: str) -> None:
    """Refuse sizes, now or at each call, unless `small <= large`."""
    cast(Any, active()).require(small, large, complaint)


def iota(count: Size) -> Tile:
    """0, 1, 2 and so on, as a vector."""
    (row,) = emit("iota", (1, count, INT64), cols=Index(count, is_extent=True))
    row.held.below = count
    return with_shape(row, (count,))


def with_shape(x: Tile, shape: Shape) -> Tile:
    node = x.node
    base = node.base if isinstance(node, Reshaped) else node
    if not same_shape(shape, node.shape):
        node = base if same_shape(shape, base.shape) else Reshaped(shape, x.dtype, base)
        node.below = base.below
    return Tile(node, x.memory)


@rule_for(np.reshape, np.ndarray.reshape, whole_only=True)
def reshape(x: Tile, shape: Any, *more: Size) -> Tile:
    given = cast(Sequence[Any], shape if isinstance(shape, tuple | list) else (shape, *more))
    wanted = [size if isinstance(size, Dim) else operator.index(size) for size in given]
    stated = [size for size in wanted if not dims.is_negative(size)]
    if len(wanted) - len(stated) == 1 and not same(product(stated), 0):
        # Sizes that both shapes have are left out first, so that no quotient is needed for them.
        own, others = (Counter(map(dims.formula_of, sizes)) for sizes in (x.shape, stated))
        named = {dims.formula_of(size): size for size in (*x.shape, *stated)}
        top, bottom = (map(named.__getitem__, n.elements()) for n in (own - others, others - own))
        unknown = dims.quotient(product(top), product(bottom))
        wanted = [unknown if dims.is_negative(size) else size for size in wanted]
    complaint = f"cannot reshape an array of shape {x.shape} into shape {tuple(given)}"
    if any(map(dims.is_negative, wanted)):
        raise ValueError(complaint)
    require(product(wanted), x.size, complaint)
    require(x.size, product(wanted), complaint)
    return with_shape(Tile(x.node, x.memory or Memory()), tuple(wanted))


@rule_for(np.ravel, np.ndarray.ravel, whole_only=True)
def ravel(x: Tile) -> Tile:
    return reshape(x, x.size)


@rule_for(np.ndarray.flatten, whole_only=True)
def flatten(x: Tile) -> Tile:
    return ravel(copy_of(x))


@rule_for(np.expand_dims, whole_only=True)
def expand_dims(a: Tile, axis: int) -> Tile:
    at = normalize_axis_index(axis, a.ndim + 1)
    return with_shape(a, (*a.shape[:at], 1, *a.shape[at:]))


@rule_for(np.squeeze, np.ndarray.squeeze, whole_only=True)
def squeeze(a: Tile, axis: Any = None) -> Tile:
    every = (at for at, size in enumerate(a.shape) if size == 1)
    axes = tuple(every) if axis is None else normalize_axis_tuple(axis, a.ndim)
    return reshape(a, [size for at, size in enumerate(a.shape) if at not in axes])


@rule_for(np.transpose, np.ndarray.transpose, np.ndarray.T.__get__, whole_only=True)  # pyright: ignore
def transpose(x: Tile, axes: Any = None, *more: int) -> Tile:
    given = (axes, *more) if more else axes
    order = range(x.ndim)[::-1] if axes is None else normalize_axis_tuple(given, x.ndim)
    if len(order) != x.ndim:
        raise ValueError("axes don't match array")
    shape = tuple(x.shape[axis] for axis in order)
    long = [axis for axis in order if not same(x.shape[axis], 1)]
    if long == sorted(long):
        return with_shape(x, shape)
    turn = long.index(min(long))
    if long[turn:] + long[:turn] != sorted(long):
        instead = "only leading axes can change places with the trailing ones"
        raise Refusal(f"taking the axes of shape {x.shape} in the order {tuple(order)}", instead)
    rows, cols = product(x.shape[: long[0]]), product(x.shape[long[0] :])
    node = (matrix := with_shape(x, (rows, cols))).node
    if isinstance(node, Made) and node.op.name == "transpose":
        return with_shape(Tile(node.op.parts["src"], x.memory), shape)
    (turned,) = emit("transpose", (cols, rows, x.dtype), src=matrix)
    turned.held.below = node.below
    return with_shape(Tile(turned.held, x.memory), shape)


@rule_for(np.moveaxis, whole_only=True)
def moveaxis(a: Tile, source: int, destination: int) -> Tile:
    order = list(range(a.ndim))
    moved = order.pop(normalize_axis_index(source, a.ndim))
    order.insert(normalize_axis_index(destination, a.ndim), moved)
    return transpose(a, order)


def is_basic(part: object) -> bool:
    """Whether it is a part of an index that gives a view."""
    return type(part) in (int, slice, Dim, type(None), type(...)) or issubclass(
        type(part), np.integer
    )


def per_axis(key: Any, dimensions: int) -> list[Any]:
    """The parts of an index, with a slice for each axis that it leaves out."""
    parts = list(cast(tuple[Any, ...], key)) if type(key) is tuple else [key]
    gaps = [at for at, part in enumerate(parts) if part is ...]
    missing = dimensions - sum(part is not None and part is not ... for part in parts)
    if missing < 0 or len(gaps) > 1:
        raise IndexError(f"too many indices for an array of {dimensions} dimension(s)")
    at = gaps[0] if gaps else len(parts)
    return [*parts[:at], *[slice(None)] * missing, *parts[at + 1 :]]


@rule_for(operator.getitem, whole_only=True)
def getitem(x: Tile, key: Any) -> Tile:
    parts, axis = per_axis(key, x.ndim), 0
    arrays = [part for part in parts if not is_basic(part)]
    if any(as_tile(part).dtype.kind == "b" for part in arrays):
        raise Refusal("indexing with a mask", "the result's shape would depend on values")
    if arrays and sum(part is not None and type(part) is not slice for part in parts) > 1:
        raise Refusal("indexing several axes with arrays", "use np.take_along_axis")
    has_gap = key is ... or (type(key) is tuple and any(part is ... for part in key))  # pyright: ignore
    result = Tile(x.node, x.memory or Memory())
    for part in parts:
        if part is None:
            result, axis = expand_dims(result, axis), axis + 1
        elif isinstance(part, slice):
            result, axis = _sliced(result, axis, part), axis + 1  # pyright: ignore
        elif is_basic(part):
            result = squeeze(along(result, axis, _position(part, result.shape[axis]), 1), axis)
        else:
            result, axis = cast(Tile, np.take(cast(Any, result), part, axis)), axis + np.ndim(part)
    return result if result.ndim or has_gap else Tile(result.node)


def _position(index: Any, length: Size) -> Size:
    index = index if isinstance(index, Dim) else int(index)
    needed = -index if dims.is_negative(index) else index + 1
    complaint = f"index {index} is out of bounds for an axis of size {{large}}"
    cast(Any, active()).require(needed, length, complaint, IndexError)
    return index + length if dims.is_negative(index) else index


def span_of(part: Any, length: Size) -> tuple[Size, Size, int]:
    """A slice's first position, count and step."""
    if not any(isinstance(size, Dim) for size in (part.start, part.stop, length)):
        found = range(cast(int, length))[cast(slice, part)]
        return max(found.start, 0), len(found), found.step
    step = 1 if part.step is None else operator.index(part.step)
    if step < 0:
        if part.start is not None or part.stop is not None:
            raise Refusal("a backward slice of a named size, with a start or a stop")
        return length - 1, (length - step - 1) // -step, step

    def end(given: Any, otherwise: Size) -> Size:
        if given is None:
            return otherwise
        given = given if isinstance(given, Dim) else operator.index(given)
        if dims.is_negative(given):
            return length - dims.least(-given, length)
        return dims.least(given, length)

    start, stop = end(part.start, 0), end(part.stop, length)
    count = stop - (start if part.stop is None else dims.least(start, stop))
    return start, (count + step - 1) // step, step


def _sliced(x: Tile, axis: int, part: Any) -> Tile:
    start, count, step = span_of(part, x.shape[axis])
    if step == 1:
        return along(x, axis, start, count)
    positions = cast(Any, iota(count)) * step + start
    positions.held.below = x.shape[axis]
    return Tile(cast(Tile, np.take(cast(Any, x), positions, axis)).node, x.memory)


def along(x: Tile, axis: int, start: Size, count: Size) -> Tile:
    if same(count, x.shape[axis]) and same(start, 0):
        return x
    outer, inner = product(x.shape[:axis]), product(x.shape[axis + 1 :])
    if same(outer, 1) and axis < x.ndim - 1:
        whole, extents, first = (x.shape[axis], inner), (count, inner), {"row": start}
    else:
        whole, extents = (outer, x.shape[axis] * inner), (outer, count * inner)
        first = {"col": start * inner}
    ((name, position),) = first.items()
    parts = {
        name: None if same(position, 0) else Index(position),
        f"{name}s": Index(extents[name == "col"], is_extent=True),
    }
    (piece,) = emit("slice", (extents[0], extents[1], x.dtype), src=with_shape(x, whole), **parts)
    piece.held.below = x.node.below
    return with_shape(Tile(piece.held, x.memory), (*x.shape[:axis], count, *x.shape[axis + 1 :]))


@rule_for(np.concatenate, whole_only=True)
def concatenate(
    arrays: Any, /, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind"
) -> Tile:
    parts = [as_tile(part) if axis is not None else ravel(as_tile(part)) for part in arrays]
    empty = [np.empty([0] * part.ndim, part.dtype) for part in parts]
    kind: DType = np.concatenate(empty, axis or 0, dtype=dtype, casting=casting).dtype
    axis, first = normalize_axis_index(axis or 0, parts[0].ndim), parts[0].shape
    for shape in (part.shape for part in parts):
        for at in (at for at in range(len(first)) if at != axis):
            complaint = f"shapes {first} and {shape} must match except along axis {axis}"
            require(shape[at], first[at], complaint)
            require(first[at], shape[at], complaint)
    outer, inner = product(first[:axis]), product(first[axis + 1 :])
    lengths: list[Size] = [part.shape[axis] for part in parts]

    def extents(length: Size) -> Extents:
        return (length, inner) if axis == 0 < len(first) - 1 else (outer, length * inner)

    srcs = [with_shape(astype(x, kind), extents(n)) for x, n in zip(parts, lengths, strict=True)]
    along, total = int(not axis == 0 < len(first) - 1), sum(lengths)
    (joined,) = emit("concat", (*extents(total), kind), srcs=srcs, axis=along)
    return with_shape(joined, (*first[:axis], total, *first[axis + 1 :]))


@rule_for(np.stack, whole_only=True)
def stack(arrays: Any, axis: int = 0) -> Tile:
    return concatenate([expand_dims(as_tile(part), axis) for part in arrays], axis)


@rule_for(np.broadcast_to, whole_only=True)
def broadcast_to(array: Any, shape: Any) -> Tile:
    node: Node = as_node(array)
    wanted = tuple(cast(Shape, shape)) if isinstance(shape, tuple | list) else (shape,)
    if not same_shape(dims.broadcast(wanted, node.shape), wanted):
        raise ValueError(f"shape {node.shape} cannot be broadcast to {wanted}")
    return Tile(mapped("view", [node], [node.dtype], node.dtype, wanted).held, Memory())


def _like(function: Callable[..., Any]) -> Callable[..., Tile]:
    def rule(a: Tile, *arguments: Any, shape: Any = None, **keywords: Any) -> Tile:
        filled = np.shape(arguments[0]) if function is np.full_like and arguments else ()
        fill = function(np.empty(filled, a.dtype), *arguments, **keywords)
        return broadcast_to(fill, a.shape if shape is None else shape)

    return rule


for _function in (np.zeros_like, np.ones_like, np.full_like):
    rule_for(_function, whole_only=True)(_like(_function))


@rule_for(np.shape)
def shape_of(a: Tile) -> Shape:
    return a.shape


@rule_for(np.ndim)
def ndim_of(a: Tile) -> int:
    return a.ndim


@rule_for(np.size)
def size_of(a: Tile, axis: int | None = None) -> Size:
    return a.size if axis is None else a.shape[axis]


@rule_for(np.result_type)
def result_type(*operands: Any) -> DType:
    return np.result_type(*(x.dtype if isinstance(x, Tile) else x for x in operands))
