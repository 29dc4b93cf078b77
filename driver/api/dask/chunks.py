"""
One pass over a Dask array: a job scans each chunk, and Dask's own `sum` adds up what it finds.

    chunk  chunk  chunk     a band: the chunks that the same rows run through
    chunk  chunk  chunk     another band, with a job of its own

Partial results travel in object arrays of one element, so they may be anything that has `+`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from importlib import import_module
from itertools import accumulate, pairwise, product
from math import isnan, prod
from typing import Any

import numpy as np

from tilehist.api.engine.expression import Expression
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import How, Link
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import chosen

_ADDED_AT_ONCE = 8
"""How many partial results one task adds up, and so how many wait for it."""

_dask: Any = import_module("dask.array")


def as_chunked(x: Any, name: str) -> Any:
    """A Dask array whose chunks have known sizes."""
    as_array(np.empty(0, x.dtype), name)
    if any(map(isnan, x.shape)):  # As after `x[x > 0]`. Finding them out takes a pass.
        x = x.copy().compute_chunk_sizes()
    return x


@dataclass(frozen=True)
class Layout:
    """How the rows are cut into chunks, and how a task calls a kernel."""

    cuts: tuple[tuple[int, ...], ...]
    """For each reduced axis, where each chunk starts and where the last one ends."""
    dtypes: Sequence[np.dtype[Any]]
    how: How


@dataclass(frozen=True)
class Chunk:
    """A chunk as a matrix, with the part of each of its band's rows that lies in it."""

    matrices: Sequence[Array]
    """One for each source."""
    place: tuple[int, ...]
    """Its number along each reduced axis."""
    layout: Layout
    lengths: Array | None
    """A column of how many elements of each row take part in this chunk, if not all."""

    @cached_property
    def rows(self) -> MemoryRows:
        rows = MemoryRows(list(map(Expression.of, self.matrices)), (1,), self.layout.how)
        rows.lengths = self.lengths
        return rows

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
    """Dask arrays of one shape, seen as rows along some axes."""

    def __init__(
        self, arrays: Sequence[Any], axes: Sequence[int], lengths: Array | None, how: How
    ) -> None:
        """`lengths` is a column, and needs `axes` to be just one."""
        chosen(how.choices)  # Refuse bad options here, and not in every task.
        threads_for(0, how.threads)
        if not axes:
            arrays, axes = [x[..., None] for x in arrays], [arrays[0].ndim]
        kept = [axis for axis in range(arrays[0].ndim) if axis not in axes]
        self._array, *self._others = (
            x.rechunk(arrays[0].chunks).transpose(*kept, *sorted(axes)) for x in arrays
        )
        cuts = [(0, *accumulate(sizes)) for sizes in self._array.chunks]
        self._row_cuts, col_cuts = cuts[: len(kept)], tuple(cuts[len(kept) :])
        # The scheduler has a task for each core already, and the chunks may have many shapes.
        how = how._replace(threads=how.threads or 1, for_any_shape=True)
        self.layout = Layout(col_cuts, [x.dtype.newbyteorder("=") for x in arrays], how)
        self.batch: tuple[int, ...] = self._array.shape[: len(kept)]
        self.cols: int = prod(self._array.shape[len(kept) :])
        self.widest: int = prod(self._array.chunksize[len(kept) :])
        self.per_band: int = prod(self._array.numblocks[len(kept) :])
        self._bands = [
            tuple(slice(*ends) for ends in band) for band in product(*map(pairwise, self._row_cuts))
        ]
        self._has_lengths = lengths is not None
        every = np.broadcast_to(self.cols, (prod(self.batch), 1))
        self.lengths = self.split(every if lengths is None else lengths.astype(np.int64))

    def split(self, whole: Array) -> list[Array]:
        """A matrix with a row for each row, as one for each band."""
        whole = whole.reshape(*self.batch, whole.shape[1])
        parts = [whole[band] for band in self._bands]
        return [part.reshape(prod(part.shape[:-1]), part.shape[-1]) for part in parts]

    def join(self, matrices: Sequence[Array]) -> Array:
        """The inverse of `split`. Bands that have fewer columns than others end in zeros."""
        width = max(matrix.shape[1] for matrix in matrices)
        check_memory(prod(self.batch) * width * matrices[0].itemsize)
        whole = np.zeros((*self.batch, width), matrices[0].dtype)
        for band, matrix in zip(self._bands, matrices, strict=True):
            place = whole[(*band, slice(matrix.shape[1]))]
            place[...] = matrix.reshape(place.shape)
        return whole.reshape(prod(self.batch), width)

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """Compute one pass on the active scheduler. Returns what each band's job made of it."""
        x, first = self._array, len(self._row_cuts)
        shape = (*x.numblocks[:first], *[1] * (x.ndim - first))
        orders = np.fromiter(zip(jobs, self.lengths, strict=True), object).reshape(shape)
        orders = _dask.from_array(orders, chunks=1, name=False)
        boxes = {"dtype": object, "meta": np.empty([0] * x.ndim, object)}
        known = {
            "row_cuts": self._row_cuts,
            "layout": self.layout,
            "has_lengths": self._has_lengths,
        }
        partials = x.map_blocks(_scan, orders, *self._others, chunks=[1] * x.ndim, **known, **boxes)
        axes = tuple(range(first, x.ndim))
        totals = partials.sum(axes, keepdims=True, split_every=_ADDED_AT_ONCE)
        return list(totals.map_blocks(_finish, orders, **boxes).compute().flat)

    def chain(self, scan: Callable[[MemoryRows], list[Any]], link: Link) -> list[Any]:
        """One pass in which each band links what its chunks give, strictly from first to last."""
        dask: Any = import_module("dask")
        blocks = [x.to_delayed(optimize_graph=False) for x in (self._array, *self._others)]
        totals: dict[tuple[int, ...], Any] = {}
        for place in np.ndindex(self._array.numblocks):
            read = partial(_scan_rows, scan, self._row_cuts, self.layout, place)
            found, band = dask.delayed(read)(*(x[place] for x in blocks)), place[:-1]
            totals[band] = dask.delayed(partial(reduce, link))(found, totals.get(band))
        return list(dask.compute(*totals.values()))


def _scan(
    block: Any,
    order: Array,
    *others: Any,
    row_cuts: list[tuple[int, ...]],
    layout: Layout,
    has_lengths: bool,
    block_id: tuple[int, ...] = (),
) -> Array:
    job, lengths = order.item()
    matrices = _matrices((block, *others), row_cuts, layout, block_id)
    place, cols = block_id[len(row_cuts) :], matrices[0].shape[1]
    own = None
    if has_lengths:
        own = np.clip(lengths - layout.cuts[0][place[0]], 0, cols).astype(np.uint64)
    return _boxed(job.scan(Chunk(matrices, place, layout, own)), order)


def _scan_rows(scan: Any, row_cuts: Any, layout: Layout, block_id: Any, *blocks: Any) -> Any:
    return scan(Chunk(_matrices(blocks, row_cuts, layout, block_id), (), layout, None).rows)


def _matrices(
    blocks: Sequence[Any], row_cuts: list[tuple[int, ...]], layout: Layout, block_id: Sequence[int]
) -> list[Array]:
    arrays = [as_array(block, "a chunk")[0] for block in blocks]
    places = zip((*row_cuts, *layout.cuts), block_id, strict=True)
    shape = tuple(cuts[number + 1] - cuts[number] for cuts, number in places)
    for array, dtype in zip(arrays, layout.dtypes, strict=True):
        if (array.shape, array.dtype) != (shape, dtype):
            raise Error(
                f"chunk {block_id} holds {array.dtype} in shape {array.shape}, "
                f"but its Dask array declares {dtype} in shape {shape}"
            )
    extents = prod(shape[: len(row_cuts)]), prod(shape[len(row_cuts) :])
    return [array.reshape(extents) for array in arrays]


def _finish(total: Array, order: Array) -> Array:
    job, _ = order.item()
    return _boxed(job.finish(total.item()), order)


def _boxed(value: object, like: Array) -> Array:
    return np.fromiter([value], object).reshape(like.shape)
