"""
The rules for sorting and partitioning, and for `argmax`.

People sort to get a few elements, as in `np.argsort(x)[:, :k]`. So a sorted array remembers its
`Order`, and a slice from either end of it becomes a selection.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from tilehist import numpy as tnp
from tilehist.api.selection import kth_value, topk
from tilehist.graph import moves
from tilehist.graph.dims import Dim, Size, is_negative, same
from tilehist.graph.nodes import INT64, Node, is_float
from tilehist.graph.recorder import RULES, Refusal, active, rule_for
from tilehist.graph.tile import Tile

_SHARE_SELECTED = 4
"""A top-k of more than a quarter of a row takes about as long as sorting it."""


@dataclass(frozen=True)
class Order:
    """An array's elements or their indices, sorted stably along an axis."""

    source: Node
    axis: int
    gives_indices: bool
    has_ties_in_order: bool
    """Whether it shows which of equal elements come first. Among values, only zeros and NaNs do."""
    is_reversed: bool = False

    def after(self, key: Any) -> Order | Callable[[], Any] | None:
        """For the sorted array's `[key]`: another order, what selects it, or neither."""
        parts = moves.per_axis(key, len(self.source.shape))
        own = [at for at, part in enumerate(parts) if part is not None][self.axis]
        part, length = parts[own], self.source.shape[self.axis]
        others = parts[:own] + parts[own + 1 :]
        if not all(map(moves.is_basic, parts)) or not all(map(_takes_all, others)):
            return None
        if type(part) is slice and part.start is part.stop is None and same(part.step, -1):
            is_plain = len(parts) == len(self.source.shape)
            return replace(self, is_reversed=not self.is_reversed) if is_plain else None
        if (span := _from_an_end(part)) is None:
            return None
        from_last, start, stop = span
        is_one = type(part) is not slice and not self.gives_indices
        most = length if is_one or isinstance(length, Dim) else length // _SHARE_SELECTED
        if not isinstance(most, Dim) and (isinstance(stop, Dim) or stop > most):
            return None
        parts[own] = slice(None, None, -1 if from_last else 1) if type(part) is slice else 0
        return partial(self._selected, from_last != self.is_reversed, start, stop, is_one, parts)

    def _selected(self, largest: bool, start: int, stop: Any, is_one: bool, parts: Any) -> Any:
        x: Any = Tile(self.source)
        axis, along = self.axis, (slice(None),) * self.axis
        # A stable sort ends with the last of equals.
        is_turned = largest and self.has_ties_in_order
        x = x[(*along, slice(None, None, -1))] if is_turned else x
        if is_one:
            found = kth_value(x, stop, largest=largest, axis=axis, keepdims=True)
        else:
            found = topk(x, stop, largest=largest, axis=axis)[self.gives_indices]
        if is_turned and self.gives_indices:
            found = (x.shape[axis] - 1) - found
        if not is_one and start:
            found = found[(*along, slice(start, None))]
        found = found[tuple(parts)]
        if self.gives_indices and isinstance(found, Tile):
            found.held.below = x.shape[axis]
        return found


def _takes_all(part: Any) -> bool:
    return part is None or (type(part) is slice and part.start is part.stop is part.step is None)


def _from_an_end(part: Any) -> tuple[bool, int, Size] | None:
    """Whether a slice or an index counts from the last place, and its range from that end."""
    if type(part) is not slice:
        if isinstance(part, Dim):
            return None
        distance = ~int(part) if part < 0 else int(part)
        return bool(part < 0), distance, distance + 1
    start, stop = (
        end if end is None or isinstance(end, Dim) else operator.index(end)
        for end in (part.start, part.stop)
    )
    if part.step is not None or isinstance(start, Dim) or (start is None and stop is None):
        return None
    if start is not None and start < 0:
        return (True, 0, -start) if stop is None else None
    if stop is None or is_negative(stop) or (not isinstance(stop, Dim) and stop <= (start or 0)):
        return None
    return False, start or 0, stop


def _sorting(function: Callable[..., Any], gives_indices: bool, is_partition: bool) -> Any:
    whole = tnp.argsort if gives_indices else tnp.sort

    def rule(a: Any, *arguments: Any, **keywords: Any) -> Any:
        kth, rest = (arguments[:1], arguments[1:]) if is_partition else ((), arguments)
        axis = rest[0] if rest else keywords.get("axis", -1)
        if not a.ndim:
            raise Refusal("sorting a single number")
        x = a.ravel() if axis is None else a
        axis = normalize_axis_index(-1 if axis is None else axis, x.ndim)
        _check(function, x, axis, kth, rest[1:], keywords)
        is_stable = keywords.get("stable") or any(
            kind in ("stable", "mergesort") for kind in (keywords.get("kind"), *rest[1:2])
        )
        order = Order(
            x.node, axis, gives_indices, gives_indices or (is_stable and is_float(x.dtype))
        )
        dtype = INT64 if gives_indices else x.dtype
        recorder: Any = active()
        if recorder.is_whole:  # A sorted array is a partitioned one too.
            found = whole(x, axis)
            found.held.origin = order
            return found
        options = {**keywords, "axis": axis}
        made = (
            partial(_partitioned, function, kth, options)
            if is_partition
            else partial(whole, axis=axis)
        )
        return recorder.later(x.shape, dtype, made, x, order)

    return rule


def _check(function: Any, x: Any, axis: int, kth: Any, rest: Any, keywords: Any) -> None:
    """NumPy's own complaints about the other arguments, raised where the call stands."""
    keywords = {name: value for name, value in keywords.items() if name != "axis"}
    for place in np.ravel(kth or keywords.pop("kth", ())).tolist():
        operator.index(place)
        needed = -place if place < 0 else place + 1
        complaint = f"kth(={place}) out of bounds ({{large}})"
        if isinstance(x.shape[axis], Dim):
            moves.require(needed, x.shape[axis], complaint)
        elif needed > x.shape[axis]:
            raise ValueError(complaint.format(large=x.shape[axis]))
    function(
        np.zeros(1), *[0] * (function in (np.partition, np.argpartition)), -1, *rest, **keywords
    )


def _partitioned(function: Any, kth: Any, keywords: Any, x: Any) -> Any:
    why = "it is faster at partitioning whole rows"
    return x.recorder.by_numpy(function, f"np.{function.__name__}", (x, *kth), keywords, why)


for _function, _indices, _partitions in [
    (np.sort, False, False),
    (np.argsort, True, False),
    (np.partition, False, True),
    (np.argpartition, True, True),
]:
    RULES[_function] = _sorting(_function, _indices, _partitions)
RULES[np.ndarray.argsort], RULES[np.ndarray.argpartition] = (
    RULES[np.argsort],
    RULES[np.argpartition],
)


@rule_for(operator.getitem, whole_only=True)
def getitem(x: Tile, key: Any) -> Any:
    order = x.node.origin
    found = order.after(key) if isinstance(order, Order) else None
    if callable(found):
        selected = found()
        return Tile(selected.node, x.memory) if selected.memory else selected
    if found is not None and found.is_reversed and not found.has_ties_in_order:
        length: Any = x.shape[found.axis]
        whole: Any = topk(Tile(found.source), length, axis=found.axis)[0]
        result = Tile(whole.node, x.memory)
    else:
        result = moves.getitem(x, key)
    result.held.origin = found or result.held.origin
    return result


def _first(largest: bool) -> Callable[..., Any]:
    def rule(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if not a.ndim:
            raise Refusal("np.argmax of a single number")
        is_negated = is_float(a.dtype) and not largest  # The first NaN wins either way.
        found = topk(-a if is_negated else a, 1, largest=largest or is_negated, axis=axis).indices
        if axis is None:
            return found.reshape((1,) * a.ndim * keepdims)[()]
        return found if keepdims else found.squeeze(axis)[()]

    return rule


rule_for(np.argmax, np.ndarray.argmax)(_first(largest=True))
rule_for(np.argmin, np.ndarray.argmin)(_first(largest=False))
