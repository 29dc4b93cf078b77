"""`tilehist.kth_value`, `tilehist.topk` and `tilehist.argsort`."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from tilehist.api.dispatch import array_function, as_size, as_source, how_of, rows_of
from tilehist.api.engine.repeats import repeatable
from tilehist.graph.dims import Dim, least
from tilehist.runtime.arrays import as_array, as_numbers
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.targets.options import Choices

_FROM_ONE = "k counts from 1, found {large}"


class TopK(NamedTuple):
    """What `topk` returns."""

    values: Array
    indices: Array


@array_function
def kth_value(
    x: Any,
    k: Any,
    *,
    largest: bool = False,
    lengths: Any = None,
    axis: int | None = -1,
    keepdims: bool = False,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The k-th smallest element along `axis`, or the k-th largest; k counts from 1.

    NaNs are the largest, and the element keeps its own bits. The axis is dropped, unless
    `keepdims`; if `k` is a list of ranks, their elements take its place. With `lengths`, one
    integer or one per row, only the start of each row takes part. The remaining options are
    `compile`'s.

    >>> kth_value([7, np.nan, 2, 5], [1, 3, 4])
    array([ 2.,  7., nan])
    """
    sources, how = [as_source(x, "x")], how_of(threads, options)
    is_list = type(k) not in (int, Dim) and _is_a_list(k)
    ranks: Any = _ranks(k) if is_list else as_size(k, "k")

    def select(any_order: bool) -> tuple[Any, Any]:
        rows = rows_of(sources, axis, how, any_order=any_order, beside=(k, lengths))
        if lengths is not None:
            rows.lengths = rows.column(lengths, "lengths", rows.cols)
        rows.require(1, int(ranks.min(initial=1)) if is_list else ranks, _FROM_ONE)
        rows.require_rank(int(ranks.max(initial=0)) if is_list else ranks)
        found = as_numbers(rows.kth_values(ranks[None] if is_list else ranks, bool(largest)))
        return rows, rows.restore(found) if is_list else rows.restore_column(found, keepdims)

    is_free = axis is None and lengths is None and not _is_in_order(sources[0])
    rows, values = select(is_free)
    if not is_free:
        repeatable()
    elif rows.element.kind is Kind.FLOAT and ((values == 0) | np.isnan(values)).any():
        _, values = select(False)  # Which zero or NaN is the k-th depends on their order.
    return values


def _is_in_order(source: Any) -> bool:
    """Whether a flattened source is read as easily in its own order as in any other."""
    return all(array.flags.c_contiguous for array in getattr(source, "arrays", ()))


def _is_a_list(k: Any) -> bool:
    """A tensor of one element passes for an integer, whatever its shape, and is taken as one."""
    is_tensor_of_one = hasattr(k, "numel") and k.numel() == 1
    return np.iterable(k) and not is_tensor_of_one and not isinstance(k, str)


def _ranks(k: Any) -> Array:
    ranks, _ = as_array(k, "k")
    if ranks.ndim != 1 or (ranks.size and ranks.dtype.kind not in "iu"):
        found = f"{ranks.dtype} in shape {ranks.shape}"
        raise Error(f"k must be an integer or a vector of integers, found {found}")
    return ranks


@array_function
def topk(
    x: Any,
    k: int,
    *,
    largest: bool = True,
    sorted: bool = True,
    lengths: Any = None,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> TopK:
    """
    The k largest elements along `axis`, or the k smallest, and their int64 indices.

    Among equals the lower index wins. Results come best first, or if not `sorted` in the row's
    own order. With `lengths`, one integer or one per row, only the start of each row takes part,
    and a row short of k ends in values of 0 and indices of -1. The rest are `compile`'s options.

    NaNs are the largest.

    >>> topk([7, np.nan, 2, 7], 2)
    TopK(values=array([nan,  7.]), indices=array([1, 0]))
    """
    k = as_size(k, "k")
    rows = rows_of([as_source(x, "x")], axis, how_of(threads, options), beside=(k, lengths))
    rows.require(0, k, "k must not be negative, found {large}")
    if lengths is None:
        rows.require_rank(k)
    else:
        rows.lengths = rows.column(lengths, "lengths", rows.cols)
    found = k if rows.is_traced else least(k, rows.cols)
    values, indices = rows.topk(found, bool(largest), bool(sorted))
    values = as_numbers(values)
    if found is k or found == k:
        repeatable()
    else:
        check_memory(max(rows.count, 1) * k * (values.itemsize + indices.itemsize))
        unused: Any = [(0, 0), (0, k - found)]
        values, indices = np.pad(values, unused), np.pad(indices, unused, constant_values=-1)
    return TopK(rows.restore(values), rows.restore(indices))


@array_function
def argsort(
    x: Any,
    *,
    descending: bool = False,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Array:
    """
    The int64 indices that sort `x` along `axis`.

    NaNs are the largest, and among equals the lower index comes first, in both directions. The
    remaining options are `compile`'s.

    >>> argsort([7, np.nan, 2, 7])
    array([2, 0, 3, 1])
    """
    rows = rows_of([as_source(x, "x")], axis, how_of(threads, options))
    indices = rows.restore(rows.argsort(bool(descending)))
    repeatable()
    return indices
