"""`tilehist.kth_value`, `tilehist.topk` and `tilehist.argsort`."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from tilehist.api import long_rows
from tilehist.api.kernels import kernel_for
from tilehist.api.lazy import is_chunked, on_chunks
from tilehist.api.pieces import SORTING_COST, run_on_columns, run_on_rows, suits_column_kth
from tilehist.api.ranks import Ranking
from tilehist.api.repeats import NO_REPEAT, repeat_for
from tilehist.api.rows import Rows
from tilehist.api.traced import Traced, on_tiles
from tilehist.runtime.arrays import as_array, as_integer
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import ChoiceKey, Choices, shows_options


class TopK(NamedTuple):
    """What `topk` returns."""

    values: Array
    indices: Array


@shows_options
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
    repeat = NO_REPEAT
    if lengths is None and type(k) is int:
        repeat = repeat_for("kth_value", x, options, k, largest, axis, keepdims, threads)
        if repeat.run:
            return repeat.run(x)[0][()]
    if isinstance(x, Traced) or isinstance(lengths, Traced):
        return on_tiles(options).kth_value(x, k, largest, lengths, axis, keepdims)
    if type(k) is not int and _is_a_list(k):
        return _at_ranks(x, _ranks(k), bool(largest), lengths, axis, threads, options)
    k = as_integer(k, "k")
    if k < 1:
        raise Error(f"k counts from 1, found {k}")
    if is_chunked(x):
        values = _at_ranks(x, _ranks([k]), bool(largest), lengths, axis, threads, options)
        if keepdims:
            return values.reshape([1] * x.ndim) if axis is None else values
        return values.squeeze(axis)[()]
    rows = Rows(x, axis, any_order=lengths is None)
    column = rows.lengths(lengths)
    check_within(k, rows.cols if column is None else int(column.min(initial=rows.cols)))
    choices = tuple(options.items())
    threads = threads_for(rows.view.size, threads)
    values = kth_of_rows(rows, k, bool(largest), column, threads, choices)
    if axis is None and not rows.array.flags.c_contiguous and _shares_its_key(values, rows.element):
        # Which of several zeros or NaNs is the k-th depends on their order.
        values = kth_of_rows(Rows(rows.array, None), k, bool(largest), column, threads, choices)
    values = rows.as_numbers(values)
    if keepdims:
        values = values.reshape([1] * rows.array.ndim) if axis is None else rows.restore(values)
    else:
        values = rows.restore_column(values)
    if column is None and rows.are_all_of(x):
        kernel = kernel_for("kth_value", rows.element.name, choices, bool(largest), False)
        repeat.learn(x, kernel, rows, (k,), [values], x.size, threads)
    return values


def _is_a_list(k: Any) -> bool:
    """A tensor of one element passes for an integer, whatever its shape, and is taken as one."""
    is_tensor_of_one = hasattr(k, "numel") and k.numel() == 1
    return np.iterable(k) and not is_tensor_of_one and not isinstance(k, str)


def _ranks(k: Any) -> Array:
    ranks, _ = as_array(k, "k")
    if ranks.ndim != 1 or (ranks.size and ranks.dtype.kind not in "iu"):
        found = f"{ranks.dtype} in shape {ranks.shape}"
        raise Error(f"k must be an integer or a vector of integers, found {found}")
    if ranks.min(initial=1) < 1:
        raise Error(f"k counts from 1, found {ranks.min()}")
    return ranks


def _at_ranks(
    x: Any, ranks: Array, largest: bool, lengths: Any, axis: Any, threads: Any, options: Choices
) -> Array:
    if is_chunked(x):
        return on_chunks().kth_value(x, ranks, largest, lengths, axis, threads, options)
    rows = Rows(x, axis)
    column = rows.lengths(lengths)
    shortest = rows.cols if column is None else int(column.min(initial=rows.cols))
    check_within(int(ranks.max(initial=0)), shortest)
    ranking = Ranking(rows, column, threads, tuple(options.items()))
    return rows.restore(ranking.values_at(ranks[None], largest))


def kth_of_rows(
    rows: Rows, k: int, largest: bool, lengths: Array | None, threads: int, choices: ChoiceKey
) -> Array:
    """A column with the k-th element of each row."""
    values, name = rows.new_result(1, rows.view.dtype), rows.element.name
    if lengths is None and suits_column_kth(rows):
        kernel = kernel_for("column_kth", name, choices, largest)
        if kernel.is_native:
            run_on_columns(kernel, rows, k, values, threads)
            return values
    kernel = kernel_for("kth_value", name, choices, largest, lengths is not None)
    if lengths is None and long_rows.kth_value(kernel, rows, k, largest, values, threads):
        return values
    operands = (k,) if lengths is None else (k, lengths)
    run_on_rows(kernel, rows, operands, (values,), rows.view.size, threads)
    return values


def _shares_its_key(value: Array, element: Element) -> bool:
    """Whether a single element is a zero or a NaN."""
    magnitude = int(value.view(unsigned_dtype(element.bits)).item()) & element.sign_bit - 1
    return element.kind is Kind.FLOAT and not 0 < magnitude <= element.infinity


@shows_options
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
    repeat = NO_REPEAT
    if lengths is None:
        repeat = repeat_for("topk", x, options, k, largest, sorted, axis, threads)
        if repeat.run:
            return TopK(*repeat.run(x)[:2])
    if isinstance(x, Traced) or isinstance(lengths, Traced):
        return on_tiles(options).topk(x, k, largest, sorted, lengths, axis)
    k = as_integer(k, "k")
    if k < 0:
        raise Error(f"k must not be negative, found {k}")
    if is_chunked(x):
        return on_chunks().topk(x, k, largest, sorted, lengths, axis, threads, options)
    rows = Rows(x, axis)
    column = rows.lengths(lengths)
    if column is None:
        check_within(k, rows.cols)
    choices = tuple(options.items())
    flags = (bool(largest), bool(sorted), column is not None)
    kernel = kernel_for("topk", rows.element.name, choices, *flags)
    found = min(k, rows.cols)
    values = rows.new_result(found, rows.view.dtype)
    indices = rows.new_result(found, np.int64)
    operands = (found,) if column is None else (found, column)
    work = rows.count * (rows.cols + found * SORTING_COST * bool(sorted))
    threads = threads_for(work, threads)
    if column is not None or not long_rows.topk(kernel, rows, values, indices, threads):
        run_on_rows(kernel, rows, operands, (values, indices), work, threads)
    if found < k:
        check_memory(max(rows.count, 1) * k * (values.itemsize + indices.itemsize))
        unused = [(0, 0), (0, k - found)]
        values, indices = np.pad(values, unused), np.pad(indices, unused, constant_values=-1)
    top = TopK(rows.restore(rows.as_numbers(values)), rows.restore(indices))
    repeat.learn(x, kernel, rows, operands, top, work, threads)
    return top


@shows_options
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
    if (repeat := repeat_for("argsort", x, options, descending, axis, threads)).run:
        return repeat.run(x)[0]
    if isinstance(x, Traced):
        return on_tiles(options).argsort(x, descending, axis)
    rows = Rows(x, axis)
    choices = tuple(options.items())
    kernel = kernel_for("argsort", rows.element.name, choices, bool(descending))
    indices = rows.new_result(rows.cols, np.int64)
    work = indices.size * SORTING_COST
    threads = threads_for(work, threads)
    if not long_rows.argsort(kernel, rows, bool(descending), indices, threads):
        run_on_rows(kernel, rows, (), (indices,), work, threads)
    indices = rows.restore(indices)
    repeat.learn(x, kernel, rows, (), [indices], work, threads)
    return indices


def check_within(k: int, length: int) -> None:
    if k > length:
        raise Error(f"k is {k}, but a row has only {length} element(s)")
