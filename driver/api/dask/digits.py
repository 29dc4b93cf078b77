"""The row programs of radix select in chunks. Keys and prefixes are for each row, or for all."""

from typing import Any

import numpy as np

from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph.nodes import INT64, Index
from tilehist.runtime.call import Array


def count_digits(
    rows: MemoryRows, prefixes: Array, low: int, bins: int, dtype: Any = np.uint64
) -> Array:
    """For each prefix, `bins` counts of the next digit of the keys. `low` bits lie below it."""
    return rows.run(_count_digits, rows.operand(prefixes), low, bins, dtype=np.dtype(dtype))[0]


def count_key(rows: MemoryRows, key: int) -> Array:
    """One column of int64."""
    return count_digits(rows, np.array([[key]], np.uint64), 0, 1).view(np.int64)


def count_nans(rows: MemoryRows) -> Array:
    return count_key(rows, rows.element.all_ones)


def sift(rows: MemoryRows, prefixes: Array, low: int, most: int) -> list[Array]:
    """The first `most` elements that have one of the prefixes, and how many there are."""
    return rows.run(_sift, rows.operand(prefixes), low, most)


def _count_digits(rows: TracedRows, prefixes: Any, low: Any, bins: Any, dtype: Any) -> Any:
    parts = {"prefixes": prefixes, "low": Index(low), "bins": Index(bins)}
    return rows.emit("count_digits", (prefixes.shape[1] * bins, dtype), **parts)


def _sift(rows: TracedRows, prefixes: Any, low: Any, k: Any) -> Any:
    parts = {"prefixes": prefixes, "low": Index(low), "k": Index(k)}
    return rows.emit("sift", (k, rows.dtype), (1, INT64), **parts)
