"""
The bits of a selected zero or NaN in a Dask array.

Both zeros share a key, as do all NaNs, so counting cannot tell which of them has the rank. One
pass counts them in each chunk, which tells the chunk that holds it, and another fetches it.
"""

from dataclasses import dataclass

import numpy as np

from tilehist.api.dask import digits
from tilehist.api.dask.chunks import Chunk, Chunks, Job
from tilehist.runtime.call import Array, unsigned_dtype


def with_own_bits(chunks: Chunks, values: Array, ranks: Array, largest: bool) -> Array:
    """`values`, which have these ranks along one axis, with each zero and NaN fetched."""
    is_nan, is_zero = np.isnan(values), values == 0
    bands = zip(chunks.split(is_zero), chunks.split(is_nan), strict=True)
    fetches = chunks.run([_CountTies(ranks, largest, *kinds) for kinds in bands])
    fetched = chunks.join(chunks.run(fetches)).view(values.dtype)
    return np.where(is_zero | is_nan, fetched, values)


@dataclass(frozen=True)
class _CountTies(Job):
    ranks: Array
    largest: bool
    is_zero: Array
    is_nan: Array

    def scan(self, chunk: Chunk) -> list[tuple[int, Array, Array]]:
        """For each rank, how many of the chunk's elements come before its value, and equal it."""
        rows, element = chunk.rows, chunk.rows.element
        lengths = rows.length() if chunk.lengths is None else chunk.lengths.astype(np.int64)
        nans, zeros = digits.count_nans(rows), digits.count_key(rows, element.sign_bit)
        zero = np.array([[element.sign_bit]], np.uint64)
        negatives = digits.count_digits(rows, zero, element.bits, 2)[:, :1].astype(np.int64)
        below = np.where(self.is_nan, lengths - nans, negatives)
        equal = np.where(self.is_nan, nans, zeros)
        return [(chunk.place[0], lengths - below - equal if self.largest else below, equal)]

    def finish(self, total: list[tuple[int, Array, Array]]) -> Job:
        # Among equals the lower index comes first in both directions.
        nth = (self.ranks - sum(before for _, before, _ in total)) * (self.is_zero | self.is_nan)
        holders, ranks = np.full(nth.shape, -1), np.zeros(nth.shape, np.int64)
        for number, before, equal in sorted(total, key=lambda counted: counted[0]):
            here = (nth > 0) & (nth <= equal)
            holders[here], ranks[here] = number, (before + nth)[here]
            nth = nth - equal
        return _Fetch(holders, ranks, self.largest)


@dataclass(frozen=True)
class _Fetch(Job):
    holders: Array
    """The chunk that holds each element, or -1."""
    ranks: Array
    """The element's rank in that chunk."""
    largest: bool

    def scan(self, chunk: Chunk) -> Array:
        """The bits of the elements that lie here, and zeros, so that their sum has them all."""
        ranks = np.where(self.holders == chunk.place[0], self.ranks, 0)
        bits = unsigned_dtype(chunk.rows.element.bits)
        if not ranks.any():
            return np.zeros(ranks.shape, bits)
        return chunk.rows.kth_values(ranks, self.largest).view(bits)
