"""
Edges of any type, as *thresholds* of the data's own type.

A threshold is the least value that passes its edge. Mixed types and the closed last bin then
vanish: a kernel only ever asks whether an element is at or above a value of its own type.
"""

from typing import Any

import numpy as np

from tilehist.graph.nodes import DType
from tilehist.runtime.call import Array


def mixes_signs(first: DType, second: DType) -> bool:
    """Whether NumPy would compare two types of integer as floats, and so round them."""
    return first.kind + second.kind in ("iu", "ui") and np.promote_types(first, second).kind == "f"


def bin_thresholds(edges: Array, dtype: DType) -> Array:
    """Where each bin starts, and where the last one ends, which holds its upper edge."""
    if edges.dtype == dtype and dtype.kind == "f" and dtype.isnative and len(edges):
        with np.errstate(all="ignore"):
            if edges[-1] < np.inf:  # The usual case, in a tenth of the steps.
                return np.concatenate([edges[:-1], np.nextafter(edges[-1:], np.inf)])
    return thresholds(edges, dtype, np.arange(len(edges)) == len(edges) - 1)


def thresholds(edges: Array, dtype: DType, strictly: Any) -> Array:
    """
    For each sorted edge, the least value at or above it; or where `strictly`, above it.

    NaN is above every number. Edges that no value of the type passes are left out, from the end.
    """
    dtype = np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")
    with np.errstate(all="ignore"):
        if dtype.kind != "f" and edges.dtype.kind != "f":
            return _of_integers(edges, dtype, strictly)
        compared = edges.astype(np.promote_types(edges.dtype, dtype), copy=False)
        if dtype.kind == "f":
            return _among_floats(compared, dtype, strictly)
        return _among_integers(
            compared.astype(np.promote_types(compared.dtype, float)), dtype, strictly
        )


def _of_integers(edges: Array, dtype: DType, strictly: Any) -> Array:
    limits, edges = np.iinfo(dtype), edges.astype(np.uint8) if edges.dtype == bool else edges
    found = np.where(edges < limits.min, limits.min, edges.astype(dtype) + strictly)
    return found[np.where(strictly, edges < limits.max, edges <= limits.max)]


def _among_floats(edges: Array, dtype: DType, strictly: Any) -> Array:
    nearest = edges.astype(dtype)
    fails = (nearest < edges) | ((nearest == edges) & strictly)
    following = np.where(nearest == np.inf, np.nan, np.nextafter(nearest, np.inf))
    return np.where(fails, following, nearest)[~(np.isnan(edges) & strictly)]


def _among_integers(edges: Array, dtype: DType, strictly: Any) -> Array:
    """As in NumPy, an integer is rounded to the edges' type first. That matters beyond 2^53."""
    low, high = (edges.dtype.type(end) for end in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    edges = np.where(strictly, np.nextafter(edges, np.inf), edges)
    edges = edges[edges <= high]
    below = np.nextafter(edges, -np.inf)
    halfway = np.floor(below).astype(dtype) + ((edges - below) / 2).astype(dtype)
    return np.where(edges <= low, np.iinfo(dtype).min, halfway + (halfway < edges))
