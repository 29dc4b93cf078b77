"""What an array function sees of its input: rows along some axes, wherever they are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tilehist.api.engine.pieces import Shared, merge_into
from tilehist.graph.dims import Shape, Size, product, same_shape
from tilehist.graph.nodes import DType, element_for
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.signature import Requirement
from tilehist.targets.options import ChoiceKey

Matrix = Any
"""A NumPy matrix, or while a program is traced a tile. It has a row for each of the rows."""

where: Callable[..., Matrix] = np.where
"""Type checkers cannot choose among NumPy's overloads for a `Matrix`."""

Program = Callable[..., Any]
"""
`program(rows, *operands, **fixed)` gives a matrix, or a sequence of them.

An operand is an integer, a matrix, a `Shared` one or None, and its value compiles nothing. What is
`fixed` is compiled in.
"""

RanksFor = Callable[[Matrix], Matrix]
"""From a column that says how many elements take part, to the ranks that are wanted, from 1."""

Link = Callable[[Matrix | None, Any], Matrix]


class How(NamedTuple):
    threads: Any = None
    choices: ChoiceKey = ()
    for_any_shape: bool = False
    """Whether even the first kernel must serve all shapes."""


@dataclass(frozen=True)
class Totals:
    """The results for a part of the rows, which can be added to those for another part."""

    matrices: list[Array]
    merges: Sequence[str] | None

    def __add__(self, other: Totals) -> Totals:
        assert self.merges is not None
        merged: list[Array] = []
        for *pair, merge in zip(self.matrices, other.matrices, self.merges, strict=True):
            narrow, wide = sorted(pair, key=lambda matrix: matrix.shape[1])  # Bins may be missing.
            merged.append(total := wide.copy())
            merge_into(total[:, : narrow.shape[1]], narrow, merge)
        return Totals(merged, self.merges)


class Rows(ABC):
    """`count` rows of `cols` elements. There may be several sources, all of one shape."""

    is_traced: ClassVar[bool] = False
    lengths: Matrix | None = None
    """A column of how many elements at the start of each row take part, if not all."""

    def __init__(self, shape: Shape, dtype: DType, axes: Sequence[int], how: How) -> None:
        self.shape, self.dtype, self.axes, self.how = shape, dtype, axes, how
        self.element = element_for(dtype)
        self.batch = tuple(size for axis, size in enumerate(shape) if axis not in axes)
        self.count: Any = product(self.batch)
        self.cols: Any = product(shape[axis] for axis in axes)

    @abstractmethod
    def run(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        """Where rows are cut into chunks, the program's results must be ones that can be merged."""

    def fold(self, scan: Callable[..., Totals], *operands: Any) -> list[Matrix]:
        """The sum of `scan(part, *operands)` over parts of the rows that are in memory."""
        return scan(self, *operands).matrices

    def blocks(self, size: int, most: int) -> Iterator[Rows]:
        """
        The rows in parts, from first to last. A part has up to `most` blocks of `size` elements
        from each row, as rows of their own along a new last axis. The very last block is shorter.
        """
        raise NotImplementedError

    def in_order(self, scan: Callable[[Rows], Any], link: Link, size: int, most: int) -> Matrix:
        """`total = link(total, scan(part))` for each part of `blocks`, starting from None."""
        return reduce(link, map(scan, self.blocks(size, most)), None)

    def run_steps(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        """For a program of only these methods and NumPy. It is compiled whole if that pays."""
        with np.errstate(all="ignore"):
            given = (x.matrix if isinstance(x, Shared) else x for x in operands)
            return listed(program(self, *given, **fixed))

    @abstractmethod
    def topk(self, k: Size, largest: bool, sorted: bool) -> list[Matrix]:
        """Values and indices."""

    @abstractmethod
    def argsort(self, descending: bool) -> Matrix: ...

    @abstractmethod
    def kth_values(self, ranks: Any, largest: bool = False) -> Matrix:
        """The elements of these ranks: one integer, or a matrix with a row for each or for all."""

    @abstractmethod
    def select(self, ranks_for: RanksFor, skips_nan: bool) -> tuple[Matrix, Matrix]:
        """The elements at the ranks, and a column of how many elements are no NaN."""

    def length(self) -> Matrix:
        """`cols`, as a matrix of one int64."""
        return np.array([[self.cols]], np.int64)

    def require(self, small: Size, large: Size, complaint: str) -> None:
        """Refuse the call unless `small <= large`. The complaint may name `{small}`, `{large}`."""
        assert isinstance(small, int)
        assert isinstance(large, int)
        if small > large:
            raise Error(Requirement(small, large, complaint).explain(small, large))

    def check(self, failing: Any, kind: type[Exception], complaint: str) -> None:
        """Refuse the call if any of `failing` is true."""
        if failing.any():
            raise error_like(kind, complaint)

    def require_rank(self, k: Size) -> None:
        """Refuse the call if a row is short of k elements."""
        shortest = self.cols if self.lengths is None else int(self.lengths.min(initial=self.cols))
        self.require(k, shortest, SHORT_OF_K)

    def column(self, values: Any, name: str, largest: Size) -> Matrix:
        """One integer, or one per row, from 0 to `largest`, as a column."""
        column = np.empty((self.count, 1), np.uint64)
        array = self._per_row(values, name, largest)
        try:
            column.reshape(self.batch)[...] = array  # pyright: ignore[reportArgumentType, reportCallIssue]
        except ValueError:
            raise self._misshapen(name, array.shape) from None
        return column

    def _per_row(self, values: Any, name: str, largest: Size) -> Any:
        array: Any = np.array(values, object) if type(values) is int else as_array(values, name)[0]
        if array.size and type(values) is not int and array.dtype.kind not in "iu":
            raise Error(f"{name} must hold integers, found {array.dtype}")
        for extreme in (int(array.min(initial=0)), int(array.max(initial=0))):
            complaint = f"{name} must be from 0 to {largest}, found {extreme}"
            self.require(0, extreme, complaint)
            self.require(extreme, largest, complaint)
        is_kept = len(self.axes) == 1 and same_shape(array.shape, self.shape_with(1))
        return array.reshape(self.batch) if is_kept else array

    def _misshapen(self, name: str, shape: Shape) -> Error:
        expected = f"expected one integer, or one per row in shape {self.batch}"
        return Error(f"{name} has shape {shape}; {expected}")

    def shape_with(self, width: Size) -> Shape:
        """The input's shape, with `width` in place of the axes."""
        first = min(self.axes, default=0)
        return (*self.batch[:first], width, *self.batch[first:])

    def restore(self, result: Matrix) -> Any:
        """A result in the input's own layout, with its columns in place of the axes."""
        result, first = result.reshape((*self.batch, result.shape[1])), min(self.axes, default=0)
        last = len(self.batch)
        return (
            result if first == last else result.transpose(*range(first), last, *range(first, last))
        )

    def restore_column(self, result: Matrix, keepdims: bool = False) -> Any:
        """One value for each row: a NumPy scalar if no axis is left."""
        return result.reshape(self.reduced_shape(keepdims))[()]

    def reduced_shape(self, keepdims: bool) -> Shape:
        ones = tuple(1 if axis in self.axes else size for axis, size in enumerate(self.shape))
        return ones if keepdims else self.batch


SHORT_OF_K = "k is {small}, but a row has only {large} element(s)"


def listed(results: Any) -> list[Matrix]:
    return list(results) if type(results) in (list, tuple) else [results]
