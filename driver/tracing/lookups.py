"""The rules for indexing by arrays of integers."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from tilehist.api.lookups import are_within, looked_up
from tilehist.graph.dims import broadcast, product, same, same_shape
from tilehist.graph.nodes import element_for
from tilehist.graph.recorder import Refusal, active, rule_for
from tilehist.graph.tile import as_operand


def _table_and_indices(table: Any, indices: Any) -> tuple[Any, Any]:
    table, indices = as_operand(table), as_operand(indices)
    element_for(table.dtype)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, found {indices.dtype}")
    return table, indices


@rule_for(np.take, np.ndarray.take)
def take(a: Any, indices: Any, axis: Any = None) -> Any:
    table, picks = _table_and_indices(a, indices)
    if axis is None or (table.ndim == 1 and axis in (0, -1)):
        return looked_up(picks, table.reshape(1, table.size), are_within(picks, table.size))
    if not active().is_whole:
        raise Refusal("taking whole rows or columns")
    axis = normalize_axis_index(axis, table.ndim)
    rows = np.moveaxis(table, axis, -1)
    flat = picks.reshape((1,) * (table.ndim - 1) + (picks.size,))
    found = np.moveaxis(take_along_axis(rows, flat), -1, axis)
    return found.reshape(table.shape[:axis] + picks.shape + table.shape[axis + 1 :])


@rule_for(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    table, picks = _table_and_indices(np.ravel(arr) if axis is None else arr, indices)
    if table.ndim != picks.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    axis = normalize_axis_index(-1 if axis is None else axis, table.ndim)
    is_safe = are_within(picks, table.shape[axis])
    if axis < table.ndim - 1:
        if not active().is_whole:
            raise Refusal("np.take_along_axis down columns")
        turned = (np.moveaxis(x, axis, -1) for x in (table, picks))
        return np.moveaxis(take_along_axis(*turned), -1, axis)
    batch = broadcast(table.shape[:-1], picks.shape[:-1])
    if not same_shape(batch, picks.shape[:-1]):
        picks = _repeated(picks, batch)
    if not same(product(table.shape[:-1]), 1) and not same_shape(batch, table.shape[:-1]):
        table = _repeated(table, batch)
    return looked_up(picks, table.reshape(product(table.shape[:-1]), table.shape[-1]), is_safe)


def _repeated(rows: Any, batch: Any) -> Any:
    shape: Any = (*batch, rows.shape[-1])
    return np.broadcast_to(rows, shape)
