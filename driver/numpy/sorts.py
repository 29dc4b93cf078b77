"""`sort` and `argsort`. Among equal elements, `argsort` always keeps the order: it is stable."""

from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from tilehist.api.dispatch import as_source, how_of, is_chunked, rows_of
from tilehist.api.engine.pieces import SORTING_COST
from tilehist.api.engine.repeats import Repeat, repeatable, repeatable_as
from tilehist.api.engine.rows import How, Matrix
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.api.handover import is_small, may_hand_over, must_hand_over
from tilehist.graph.dims import at_most
from tilehist.numpy.inputs import as_input, numpy_function, real, stand_in, without_kernel
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.targets.options import Choices

_FEW = 1 << 12
"""NumPy sorts so many elements in the time that it takes to reach a kernel."""
_FEW_STABLY = 1 << 7
"""Up to so many, its stable sort is as fast as its default one and a look for ties."""
_LONGEST_ROW = {1: 255, 2: 32, 4: 32, 8: 16}
"""By the bytes of an element. On longer rows, NumPy's sort of integers is faster than ours."""


@numpy_function
def sort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    A sorted copy of an array, with NaNs last in either direction.

    >>> sort([[3, 1, 2], [0, -1, 5]]).tolist()
    [[1, 2, 3], [-1, 0, 5]]
    """
    how, a = how_of(threads, options), as_input(a)
    lacking = without_kernel(a, takes_bfloat16=True)
    is_plain = a.dtype.kind != "V" and not descending
    if must_hand_over(lacking, how) or (is_plain and is_small(a.size, _FEW, how)):
        keywords = {"axis": axis, "kind": kind, "order": order, "stable": stable}
        by_numpy = partial(np.sort, **keywords, **_direction(descending))
        if lacking is None:  # Objects may fail to compare, and that error must become ours.
            repeatable_as(by_numpy)
        return by_numpy(real(a))
    a, axis = _checked(np.sort, a, axis, kind, order, stable, descending)
    is_stable = bool(stable) or (kind is not None and str(kind)[0] in "sSmM")
    if descending:
        values = _mirrored(sorted_copy(_mirrored(a), axis, is_stable, how))
        return values.astype(a.dtype, copy=False)
    if (by_numpy := _numpys_sort(a, axis, is_stable, how)) is not None:
        repeatable_as(by_numpy)
        return by_numpy(real(a))
    values = sorted_copy(a, axis, is_stable, how)
    repeatable()
    return values


def _numpys_sort(a: Any, axis: int | None, is_stable: bool, how: How) -> Repeat | None:
    """NumPy's sort of an array like this, if that is the faster."""
    has_twins = a.dtype.kind in "fV"  # Zeros and NaNs are equal without being the same.
    is_ours = has_twins and (is_stable or a.dtype.itemsize == 2)
    length = a.size if axis is None else a.shape[axis]
    is_long = not is_ours and not at_most(length, _LONGEST_ROW[a.dtype.itemsize])
    if is_long and may_hand_over("it sorts the values of long rows faster", how):
        return partial(np.sort, axis=axis, stable=a.dtype.itemsize == 1)  # That is a radix sort.
    return None


def sorted_copy(a: Any, axis: int | None, is_stable: bool, how: How) -> Any:
    if (by_numpy := _numpys_sort(a, axis, is_stable, how)) is not None:
        return by_numpy(real(a))
    rows = rows_of([as_source(a, "a")], axis, how)
    work = {} if rows.is_traced else {"work": rows.cols * SORTING_COST}
    return rows.restore(rows.run(_sorted, **work)[0]).astype(a.dtype, copy=False)


def _sorted(rows: TracedRows) -> Matrix:
    return rows.topk(rows.cols, largest=False, sorted=True)[0]


@numpy_function
def argsort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    The indices that would sort an array. Among equals the lower index comes first.

    >>> argsort([7, np.nan, 2, 7])
    array([2, 0, 3, 1])
    """
    how, given, a = how_of(threads, options), a, as_input(a)
    lacking = without_kernel(a, takes_bfloat16=True)
    if a is not given and _sorts_itself(given):
        lacking, a = f"an array of class {type(given).__name__}", given
    if must_hand_over(lacking, how):
        is_default = kind is None and stable is None and type(a) is np.ndarray
        stable = True if is_default else stable
        return np.argsort(real(a), axis, kind, order, stable=stable, **_direction(descending))
    a, axis = _checked(np.argsort, a, axis, kind, order, stable, descending)
    a = _mirrored(a) if descending else a
    if a.dtype.kind != "V" and is_small(a.size, _FEW, how, is_repeatable=True):
        return _order_of_few(real(a), axis)
    rows = rows_of([as_source(a, "a")], axis, how)
    indices = rows.restore(rows.argsort(False))
    if not descending:
        repeatable()
    return indices


def _sorts_itself(a: object) -> bool:
    """Whether NumPy would call its own method, as that of a pandas column."""
    return hasattr(a, "argsort") and not (is_chunked(a) or isinstance(a, np.ndarray | np.generic))


def _mirrored(a: Any) -> Any:
    """Elements in the opposite order, but for NaNs. Done twice, this gives the same bits."""
    a = real(a)
    return -a if a.dtype.kind in "fV" else ~a


def _direction(descending: Any) -> dict[str, Any]:
    """Before 2.5, NumPy lacks this keyword."""
    return {} if descending is None else {"descending": descending}


def _checked(
    function: Any, a: Any, axis: Any, kind: Any, order: Any, stable: Any, descending: Any
) -> Any:
    """The array in memory, and its axis. NumPy says what is wrong, if anything is."""
    if kind is not None and descending is not None:
        raise Error("`kind` cannot be given with `descending`; use `stable`")
    if not (kind is order is stable is None) or not a.ndim:
        function(stand_in(a), axis, kind, order, stable=stable)
    axis = None if axis is None or not a.ndim else normalize_axis_index(axis, a.ndim)
    return real(a) if is_chunked(a) else a, axis


def _order_of_few(a: Any, axis: int | None) -> Any:
    if a.ndim == 1 and a.size > _FEW_STABLY and a.itemsize > 2:
        ordered = a[indices := a.argsort()]
        if np.count_nonzero(ordered[:-1] < ordered[1:]) == a.size - 1:
            return indices
    return a.argsort(axis, stable=True)


def few_in_order(x: Array) -> Array:
    """All elements, by NumPy. For bytes it has no vector sort, but its stable one counts them."""
    return np.sort(x, axis=None, kind="stable" if x.itemsize == 1 else None)
