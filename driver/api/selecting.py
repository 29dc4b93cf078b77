"""`tilehist.kth_value`, `tilehist.topk` and `tilehist.argsort`."""

from typing import Any, Unpack

import numpy as np

from tilehist.api.kernels import COLUMN, Kernel, compiled_once, matrix_of
from tilehist.api.rows import Rows
from tilehist.dialects import hist
from tilehist.dialects.common.types import INDEX
from tilehist.dialects.hist import INDEX_ELEMENT
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.binding import check_memory
from tilehist.runtime.call import Array
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.errors import Error
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import ChoiceKey, Choices, shows_options

_SORTING_COST = 32
"""Sorting an element takes about as long as counting this many."""


@shows_options
def kth_value(
    x: Any,
    k: int,
    *,
    largest: bool = False,
    lengths: Any = None,
    axis: int | None = -1,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The k-th smallest element along `axis`, or the k-th largest; k counts from 1.

    The element keeps its own bits, and the axis is dropped. With `lengths`, one integer or one
    per row, only the start of each row takes part. The remaining options are `compile`'s.
    """
    rows, k = Rows(x, axis), as_integer(k, "k")
    if k < 1:
        raise Error(f"k counts from 1, found {k}")
    column = rows.lengths(lengths)
    _check_within(k, rows.cols if column is None else int(column.min(initial=rows.cols)))
    choices = tuple(options.items())
    kernel = _kth_value_kernel(rows.element.name, bool(largest), column is not None, choices)
    values = rows.new_result(1, rows.matrix.dtype)
    operands = (k,) if column is None else (k, column)
    kernel(rows.matrix, rows.pitch, operands, (values,), threads_for(rows.matrix.size, threads))
    return rows.restore_column(rows.as_numbers(values))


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
) -> tuple[Array, Array]:
    """
    The k largest elements along `axis`, or the k smallest, and their int64 indices.

    Among equals the lower index wins. Results come best first, or if not `sorted` in the row's
    own order. With `lengths`, one integer or one per row, only the start of each row takes part,
    and a row short of k ends in values of 0 and indices of -1. The rest are `compile`'s options.
    """
    rows, k = Rows(x, axis), as_integer(k, "k")
    if k < 0:
        raise Error(f"k must not be negative, found {k}")
    column = rows.lengths(lengths)
    if column is None:
        _check_within(k, rows.cols)
    choices = tuple(options.items())
    flags = (bool(largest), bool(sorted), column is not None)
    kernel = _topk_kernel(rows.element.name, flags, choices)
    found = min(k, rows.cols)
    values = rows.new_result(found, rows.matrix.dtype)
    indices = rows.new_result(found, np.int64)
    operands = (found,) if column is None else (found, column)
    work = rows.count * (rows.cols + found * _SORTING_COST * bool(sorted))
    kernel(rows.matrix, rows.pitch, operands, (values, indices), threads_for(work, threads))
    if found < k:
        check_memory(max(rows.count, 1) * k * (values.itemsize + indices.itemsize))
        unused = [(0, 0), (0, k - found)]
        values, indices = np.pad(values, unused), np.pad(indices, unused, constant_values=-1)
    return rows.restore(rows.as_numbers(values)), rows.restore(indices)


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

    Among equals the lower index comes first, in both directions. The remaining options are
    `compile`'s.
    """
    rows = Rows(x, axis)
    choices = tuple(options.items())
    kernel = _argsort_kernel(rows.element.name, bool(descending), choices)
    indices = rows.new_result(rows.cols, np.int64)
    threads = threads_for(indices.size * _SORTING_COST, threads)
    kernel(rows.matrix, rows.pitch, (), (indices,), threads)
    return rows.restore(indices)


def _check_within(k: int, length: int) -> None:
    if k > length:
        raise Error(f"k is {k}, but a row has only {length} element(s)")


@compiled_once
def _kth_value_kernel(
    element_name: str, largest: bool, lengths: bool, choices: ChoiceKey
) -> Kernel:
    element = ELEMENTS[element_name]
    operands = {"k": INDEX, "lengths": COLUMN if lengths else None}
    results = [matrix_of(element, 1)]
    return Kernel(hist.KthValueOp, element, operands, results, {"largest": largest}, choices)


@compiled_once
def _topk_kernel(element_name: str, flags: tuple[bool, bool, bool], choices: ChoiceKey) -> Kernel:
    element, (largest, sorted, lengths) = ELEMENTS[element_name], flags
    operands = {"k": INDEX, "lengths": COLUMN if lengths else None}
    results = [matrix_of(element), matrix_of(INDEX_ELEMENT)]
    clauses = {"smallest": not largest, "sorted": sorted}
    return Kernel(hist.TopKOp, element, operands, results, clauses, choices)


@compiled_once
def _argsort_kernel(element_name: str, descending: bool, choices: ChoiceKey) -> Kernel:
    element, results = ELEMENTS[element_name], [matrix_of(INDEX_ELEMENT)]
    return Kernel(hist.ArgsortOp, element, {}, results, {"descending": descending}, choices)
