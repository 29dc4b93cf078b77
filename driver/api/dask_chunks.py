"""
One pass over a Dask array: a job scans each chunk, and Dask's own `sum` adds up what it finds.

    chunk  chunk  chunk     a band: the chunks that the same rows run through
    chunk  chunk  chunk     another band, with a job of its own

Partial results travel in object arrays of one element, so they may be anything that has `+`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import accumulate, pairwise, product
from math import isnan, prod
from typing import Any

import numpy as np

from tilehist.api.ranks import Ranking
from tilehist.api.rows import Rows
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import ChoiceKey, chosen

_ADDED_AT_ONCE = 8
"""How many partial results one task adds up, and so how many wait for it."""

_dask: Any = import_module("dask.array")


def as_chunked(x: Any, name: str) -> tuple[Any, Element]:
    """A Dask array whose chunks have known sizes, and its element type."""
    _, element = as_array(np.empty(0, x.dtype), name)
    if any(map(isnan, x.shape)):  # As after `x[x > 0]`. Finding them out takes a pass.
        x = x.copy().compute_chunk_sizes()
    return x, element


@dataclass(frozen=True)
class Layout:
    """How the rows are cut into chunks, and how a task calls a kernel."""

    cuts: tuple[tuple[int, ...], ...]
    """For each reduced axis, where each chunk starts and where the last one ends."""
    dtype: np.dtype[Any]
    threads: int
    choices: ChoiceKey

    @property
    def options(self) -> dict[str, Any]:
        return {"threads": self.threads, **dict(self.choices)}


@dataclass(frozen=True)
class Chunk:
    """A chunk as a matrix, with the part of each of its band's rows that lies in it."""

    matrix: Array
    place: tuple[int, ...]
    """Its number along each reduced axis."""
    layout: Layout
    lengths: Array
    """A column of how many elements of each row take part, in this chunk."""

    @property
    def ranking(self) -> Ranking:
        return Ranking(
            Rows(self.matrix, -1), self.lengths, self.layout.threads, self.layout.choices
        )

    def in_whole_row(self, columns: Array) -> Array:
        """Turn columns of this matrix into indices along the flattened axes. -1 stays."""
        indices, rest, stride = np.zeros_like(columns), columns, 1
        for cuts, number in reversed(list(zip(self.layout.cuts, self.place, strict=True))):
            rest, within = np.divmod(rest, max(cuts[number + 1] - cuts[number], 1))
            indices += (cuts[number] + within) * stride
            stride *= cuts[-1]
        return np.where(columns < 0, -1, indices)


class Job(ABC):
    """The work of one pass on one band. Tasks may be run twice, so it must never change."""

    @abstractmethod
    def scan(self, chunk: Chunk) -> Any:
        """A partial result."""

    def finish(self, total: Any) -> Any:
        """What goes back to the caller, given the sum of all partial results."""
        return total


class Chunks:
    """A Dask array, seen as rows along some axes."""

    def __init__(
        self, x: Any, axes: Sequence[int], lengths: Array | None, threads: Any, choices: ChoiceKey
    ) -> None:
        """`lengths` has the shape of the other axes, and needs `axes` to be just one."""
        chosen(choices)  # Refuse bad options here, and not in every task.
        threads_for(0, threads)
        if not axes:
            x, axes = x[..., None], [x.ndim]
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        self._array = x.transpose(*kept, *sorted(axes))
        cuts = [(0, *accumulate(sizes)) for sizes in self._array.chunks]
        self._row_cuts, col_cuts = cuts[: len(kept)], tuple(cuts[len(kept) :])
        # The scheduler has a task for each core already.
        self.layout = Layout(col_cuts, x.dtype.newbyteorder("="), threads or 1, choices)
        self.batch: tuple[int, ...] = self._array.shape[: len(kept)]
        self.cols: int = prod(self._array.shape[len(kept) :])
        self.widest: int = prod(self._array.chunksize[len(kept) :])
        self.per_band: int = prod(self._array.numblocks[len(kept) :])
        self._bands = [
            tuple(slice(*ends) for ends in band) for band in product(*map(pairwise, self._row_cuts))
        ]
        self.lengths = self.share_out(self.cols if lengths is None else lengths.astype(np.int64))

    def share_out(self, per_row: Array | int) -> list[Array]:
        """One number for each row, as a column for each band."""
        return self.split(np.broadcast_to(per_row, self.batch)[..., None])

    def split(self, whole: Array) -> list[Array]:
        """The inverse of `join`."""
        parts = [whole[band] for band in self._bands]
        return [part.reshape(prod(part.shape[:-1]), part.shape[-1]) for part in parts]

    def join(self, matrices: Sequence[Array]) -> Array:
        """A matrix from each band, as one array whose last axis holds their columns."""
        whole = np.empty((*self.batch, matrices[0].shape[1]), matrices[0].dtype)
        for band, matrix in zip(self._bands, matrices, strict=True):
            whole[band] = matrix.reshape(whole[band].shape)
        return whole

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """Compute one pass on the active scheduler. Returns what each band's job made of it."""
        x, first = self._array, len(self._row_cuts)
        shape = (*x.numblocks[:first], *[1] * (x.ndim - first))
        orders = np.fromiter(zip(jobs, self.lengths, strict=True), object).reshape(shape)
        orders = _dask.from_array(orders, chunks=1, name=False)
        boxes = {"dtype": object, "meta": np.empty([0] * x.ndim, object)}
        partials = x.map_blocks(
            _scan, orders, row_cuts=self._row_cuts, layout=self.layout, chunks=[1] * x.ndim, **boxes
        )
        axes = tuple(range(first, x.ndim))
        totals = partials.sum(axes, keepdims=True, split_every=_ADDED_AT_ONCE)
        return list(totals.map_blocks(_finish, orders, **boxes).compute().flat)


def _scan(
    block: Any,
    order: Array,
    row_cuts: list[tuple[int, ...]],
    layout: Layout,
    block_id: tuple[int, ...] = (),
) -> Array:
    job, lengths = order.item()
    array, _ = as_array(block, "a chunk")
    places = zip((*row_cuts, *layout.cuts), block_id, strict=True)
    shape = tuple(cuts[number + 1] - cuts[number] for cuts, number in places)
    if (array.shape, array.dtype) != (shape, layout.dtype):
        raise Error(
            f"chunk {block_id} holds {array.dtype} in shape {array.shape}, "
            f"but its Dask array declares {layout.dtype} in shape {shape}"
        )
    place, cols = block_id[len(row_cuts) :], prod(shape[len(row_cuts) :])
    start = layout.cuts[0][place[0]] if len(place) == 1 else 0
    own = np.clip(lengths - start, 0, cols).astype(np.uint64)
    return _boxed(job.scan(Chunk(array.reshape(len(lengths), cols), place, layout, own)), order)


def _finish(total: Array, order: Array) -> Array:
    job, _ = order.item()
    return _boxed(job.finish(total.item()), order)


def _boxed(value: object, like: Array) -> Array:
    return np.fromiter([value], object).reshape(like.shape)
