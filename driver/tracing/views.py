"""Outside a whole program, the rules for views and masks of what is pending."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from tilehist.graph import moves
from tilehist.graph.nodes import BOOL, is_float
from tilehist.graph.recorder import RULES, NoGain, Refusal, active
from tilehist.graph.tile import Tile, is_tile
from tilehist.graph.ufuncs import copy_of, is_elementwise
from tilehist.tracing.arguments import class_of
from tilehist.tracing.lookups import take
from tilehist.tracing.order import Order
from tilehist.tracing.pending import Masked, View, Viewed

VIEWS = {
    *(np.reshape, np.ndarray.reshape, np.ravel, np.ndarray.ravel),
    *(np.squeeze, np.ndarray.squeeze, np.expand_dims),
}
"""These give a view of any array that a kernel or a ufunc has made."""
_FEWEST = 1 << 12
"""Whoever takes a smaller part of an array will most likely take others, so the array is stored."""
_DENSE = object()
"""Marks a view whose elements still lie end to end."""
_COPIES_NOTHING = "a view copies nothing"
_where: Any = np.where


def rule_for(
    function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Callable[..., Any] | None:
    if any(is_tile(x) and _is_masked(x) for x in arguments):
        if function in _COUNTS_UNDER_MASK and is_tile(arguments[0]) and _is_masked(arguments[0]):
            return _COUNTS_UNDER_MASK[function]
        if is_elementwise(function):
            return partial(_under_the_same_mask, RULES[function])
    if function in VIEWS:
        return partial(_reshaped, function)
    if function is np.ndarray.flatten:
        return lambda x: _reshaped(np.ravel, copy_of(x))  # pyright: ignore
    return _getitem if function is operator.getitem else None


def _viewed(x: Tile, view: View, select: Callable[[], Any] | None = None) -> Tile:
    base, recorder = x.held, active()
    shape = view(np.empty(x.shape, [])).shape  # pyright: ignore
    if base.array is not None or not shape or (np.prod(shape) < _FEWEST and select is None):
        raise NoGain(_COPIES_NOTHING)
    recorder.state_of(base).views += 1  # pyright: ignore
    node = Viewed(shape, x.dtype, base, view, select)
    node.below = base.below
    return Tile(node)


def _reshaped(function: Any, x: Tile, *arguments: Any, **keywords: Any) -> Tile:
    is_dense = not isinstance(x.node, Viewed) or x.node.origin is _DENSE
    if x.node.array is not None:
        raise NoGain(_COPIES_NOTHING)
    if not is_dense or "order" in keywords or any(isinstance(a, str) for a in arguments):
        raise Refusal("a reshape that may copy")
    nothing = np.empty(x.shape, [])  # Its elements take no bytes.  # pyright: ignore
    shape = function(nothing, *arguments, **keywords).shape
    result = _viewed(x, lambda array: array.reshape(shape))
    result.held.origin = _DENSE
    return result


def _getitem(x: Tile, key: Any) -> Any:
    if getattr(key, "dtype", None) == BOOL and key.ndim and is_tile(key):
        return _masked(x, key)
    parts = cast(Sequence[Any], key if type(key) is tuple else [key])
    if not all(map(moves.is_basic, parts)):
        if x.ndim == len(parts) == 1 and isinstance(parts[0], np.ndarray):
            return take(x, parts[0])
        raise Refusal("this kind of indexing")
    key = tuple(map(_with_plain_ends, parts))
    order = x.held.origin
    found = order.after(key) if isinstance(order, Order) else None
    if found is None and x.node.array is not None:
        raise NoGain(_COPIES_NOTHING)
    if callable(found) and x.ndim == 1 and type(key[-1]) is not slice and key[-1] is not None:
        return found()  # A scalar shares no memory.
    result = _viewed(x, operator.itemgetter(key), found if callable(found) else None)
    result.held.origin = None if callable(found) else found
    return result


def _with_plain_ends(part: Any) -> Any:
    if class_of(part) is not slice:
        return part
    ends = (part.start, part.stop, part.step)
    return slice(*(None if end is None else operator.index(end) for end in ends))


def _is_masked(x: Tile) -> bool:
    return isinstance(x.held, Masked) and x.held.array is None


def _masked(x: Tile, mask: Tile) -> Tile:
    if x.shape != mask.shape:
        raise Refusal("a mask over some of the axes")
    return Tile(Masked((0,), x.dtype, [x.node, mask.node]))


def _parts(x: Tile) -> tuple[Any, Any]:
    """The whole array, and the mask."""
    assert isinstance(x.held, Masked)
    whole, mask = map(Tile, x.held.operands)
    return whole, mask


def _whole_arrays(values: Sequence[Any]) -> tuple[list[Any], Any]:
    """The values with each masked array made whole, and their one mask."""
    masks = {_parts(x)[1].held: None for x in values if is_tile(x) and _is_masked(x)}
    others = (x for x in values if not (is_tile(x) and _is_masked(x)))
    if len(masks) > 1 or any(isinstance(x, np.ndarray | list | tuple) for x in others):
        raise Refusal("arrays under different masks")
    (mask,) = masks
    return [_parts(x)[0] if is_tile(x) else x for x in values], Tile(mask)


def _under_the_same_mask(rule: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    wholes, mask = _whole_arrays(arguments)
    result = rule(*wholes, **keywords)
    if any(result is whole for whole in wholes):  # As by `astype(..., copy=False)`.
        return arguments[0]
    return _masked(result, mask)


def _bincount(x: Tile, weights: Any = None, minlength: Any = 0) -> Any:
    """What the mask leaves out goes into an extra first bin. Negative numbers stay an error."""
    (values, weights), mask = _whole_arrays([x, weights])
    if values.dtype.kind not in "iub" or values.dtype == np.uint64 or operator.index(minlength) < 0:
        raise Refusal("this count under a mask")
    wide = values.astype(np.int64 if values.itemsize > 2 else np.int32, copy=False)
    bins = _where(mask, _where(wide < 0, wide, wide + 1), 0).ravel()
    counts = RULES[np.bincount](
        bins, weights if weights is None else weights.ravel(), minlength + 1
    )
    return counts[1:].copy()


def _histogram(a: Tile, bins: Any = 10, range: Any = None, density: Any = None) -> Any:
    """What the mask leaves out becomes NaN, which a given range does not count."""
    if not is_float(a.dtype) or range is None or type(bins) is not int:
        return RULES[np.histogram](a, bins, range, density)
    values, mask = _parts(a)
    return RULES[np.histogram](np.where(mask, values, a.dtype.type(np.nan)), bins, range, density)


def _sum(a: Tile) -> Any:
    values, mask = _parts(a)
    if is_float(a.dtype):
        raise Refusal(f"np.sum in {a.dtype}")
    return _where(mask, values, a.dtype.type(0)).sum()


_COUNTS_UNDER_MASK: dict[object, Callable[..., Any]] = {
    np.bincount: _bincount,
    np.histogram: _histogram,
    np.sum: _sum,
    np.ndarray.sum: _sum,
}
