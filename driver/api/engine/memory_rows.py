"""Rows in memory, on which row programs run as kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from tilehist.api.engine import long_rows
from tilehist.api.engine.expression import Expression, Term, traced
from tilehist.api.engine.journal import journal
from tilehist.api.engine.kernels import Sizes, kernel_for
from tilehist.api.engine.layouts import Grid, Lie
from tilehist.api.engine.pieces import PANEL_BYTES, SORTING_COST, Job, Shared
from tilehist.api.engine.rows import How, Link, Matrix, Program, RanksFor, Rows, listed
from tilehist.api.engine.traced_rows import TracedRows
from tilehist.graph import moves
from tilehist.graph.dims import Dim, Size, same_shape
from tilehist.graph.nodes import DType, Given, is_float
from tilehist.graph.plan import Plan, plan_of
from tilehist.graph.recording import Recording
from tilehist.runtime.call import Array
from tilehist.runtime.inputs import check_memory
from tilehist.targets.options import runs_beside_numpy

_SELECTING_COST = 2
"""Selecting takes about as long for an element as counting this many."""


class MemoryRows(Rows):
    def __init__(
        self, sources: Sequence[Expression], axes: Sequence[int], how: How, any_order: bool = False
    ) -> None:
        super().__init__(sources[0].shape, sources[0].dtype, axes, how)
        self.sources = sources
        arrays = [array for source in sources for array in source.arrays]
        self.grid = Grid(arrays, axes, any_order)
        if 0 in arrays[0].strides:  # A broadcast can stand for more than any memory.
            check_memory(arrays[0].nbytes)

    def of(self, matrix: Array, threads: int = 1) -> MemoryRows:
        """Other rows, for the same target."""
        return MemoryRows([Expression.of(matrix)], (1,), self.how._replace(threads=threads))

    @property
    def matrix(self) -> Array | None:
        """The rows, if they are those of one plain matrix."""
        is_plain = self.sources[0].array is not None and self.grid.lies == [Lie.ROWS]
        return self.grid.views[0] if is_plain and self.grid.is_in_place else None

    def run(
        self,
        program: Program,
        *operands: Any,
        work: int | None = None,
        out: Sequence[Array | None] = (),
        **fixed: Any,
    ) -> list[Matrix]:
        """`work` is that for a row, as elements to count. A program that states it selects."""
        job = self.job(program, operands, fixed, is_selection=work is not None)
        journal().runs.append(job)
        return job.run(self.how.threads, self.cols if work is None else work, out)

    def job(
        self, program: Program, operands: Sequence[Any], fixed: Any, is_selection: bool = False
    ) -> Job:
        numbers = [Shared(number) for source in self.sources for number in source.numbers]
        given = [*numbers, *operands]
        kind = _Kind(
            tuple(source.terms for source in self.sources),
            tuple(self.grid.lies),
            self.lengths is not None,
            tuple(map(_kind_of, given)),
            tuple(fixed.items()),
        )
        sizes: Sizes = ()
        if is_selection and not self.how.for_any_shape and Lie.COLUMNS not in kind.lies:
            sizes = (self.count == 1, self.cols, *(x for x in given if type(x) is int))
        name = f"{program.__module__}.{program.__qualname__}"
        plan = partial(_plan, program, kind, len(numbers))
        kernel = kernel_for((name, kind), self.how.choices, plan, len(kind.lies), sizes)
        operands = [x for x in given if x is not None]
        return Job(program.__name__.strip("_"), kernel, self.grid, self.lengths, operands)

    def blocks(self, size: int, most: int) -> Iterator[Rows]:
        grid = self.grid
        if len(grid.row) > 1:  # Each part is a copy.
            most = min(most, max(PANEL_BYTES // self.dtype.itemsize // size, 1))
        whole, rest = divmod(self.cols, size)
        parts = [(first, min(most, whole - first), size) for first in range(0, whole, most)]
        for first, count, width in parts + [(whole, 1, rest)] * (rest > 0 or not whole):
            view = partial(grid.blocks_of, first * size, count, width)
            yield MemoryRows(
                [x.viewed(view) for x in self.sources], [len(grid.batch) + 1], self.how
            )

    def in_order(self, scan: Callable[[Rows], Any], link: Link, size: int, most: int) -> Matrix:
        if len(self.grid.row) > 1 or self.cols > size * most:
            return super().in_order(scan, link, size, most)
        # The short last part goes first. After the long one, the cache has lost all of Python.
        found = [scan(part) for part in reversed([*self.blocks(size, most)])]
        return reduce(link, reversed(found), None)

    def run_steps(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        if runs_beside_numpy(self.how.choices) and not long_rows.are_shared(self, _SELECTING_COST):
            return self.run(program, *operands, work=self.cols * _SELECTING_COST, **fixed)
        return super().run_steps(program, *operands, **fixed)

    def topk(self, k: Size, largest: bool, sorted: bool) -> list[Matrix]:
        assert isinstance(k, int)
        work = self.cols + k * SORTING_COST * sorted
        return long_rows.topk(self, k, largest, sorted) or self.run(
            TracedRows.topk, k, work=work, largest=largest, sorted=sorted
        )

    def argsort(self, descending: bool) -> Matrix:
        if (indices := long_rows.argsort(self, descending)) is not None:
            return indices
        return self.run(TracedRows.argsort, work=self.cols * SORTING_COST, descending=descending)[0]

    def kth_values(self, ranks: Any, largest: bool = False) -> Matrix:
        if (values := long_rows.kth_values(self, ranks, largest)) is not None:
            return values
        work = self.cols * (1 if isinstance(ranks, int) else _SELECTING_COST)
        return self.run(TracedRows.kth_values, self.operand(ranks), work=work, largest=largest)[0]

    def kth_indices(self, ranks: Array) -> Array:
        work = self.cols * _SELECTING_COST
        return self.run(TracedRows.kth_indices, self.operand(ranks), work=work)[0]

    def operand(self, wanted: Any) -> Any:
        """Ranks or keys as an operand: one integer, a row for each of the rows, or one for all."""
        if isinstance(wanted, int):
            return wanted
        matrix = wanted.astype(np.uint64, order="C")
        return Shared(matrix) if len(matrix) == 1 else matrix

    def select(self, ranks_for: RanksFor, skips_nan: bool) -> tuple[Matrix, Matrix]:
        numbers = self.length()
        if is_float(self.dtype):
            numbers = numbers - self.run(TracedRows.count_nans)[0]
        return self.kth_values(ranks_for(numbers if skips_nan else self.length())), numbers


_Operand = tuple[DType, bool, bool] | type[int] | None
"""For a matrix, its type, whether it is `Shared`, and whether it is one column."""


class _Kind(NamedTuple):
    """All that a kernel depends on, besides its program and its target."""

    sources: tuple[tuple[Term, ...], ...]
    lies: tuple[Lie, ...]
    has_lengths: bool
    operands: tuple[_Operand, ...]
    fixed: tuple[tuple[str, Any], ...]


def _kind_of(operand: Any) -> _Operand:
    if operand is None or isinstance(operand, int):
        return None if operand is None else int
    matrix = operand.matrix if isinstance(operand, Shared) else operand
    return matrix.dtype, isinstance(operand, Shared), matrix.shape[1] == 1


def _plan(program: Program, kind: _Kind, numbers: int, sizes: Sizes) -> Plan:
    """Trace the program, on arguments in the order in which a `Job` passes them."""
    is_one_row, cols, *indices = sizes or (False, Dim.named("cols"))
    rows = 1 if is_one_row else Dim.named("rows")
    shapes = {Lie.ROWS: (rows, cols), Lie.COLUMNS: (cols, rows), Lie.ONE_ROW: (1, cols)}
    dtypes = (term.dtype for terms in kind.sources for term in terms if term.rule == "array")
    recording = Recording(is_users=False)

    def operand(number: int, of: _Operand) -> Any:
        if of is None or of is int:
            index = of and recording.index(f"index{number}")
            return indices.pop(0) if of and sizes else index
        assert isinstance(of, tuple)
        dtype, is_shared, is_column = of
        shape = 1 if is_shared else rows, 1 if is_column else Dim.named(f"width{number}")
        return recording.argument(shape, dtype, f"operand{number}")

    with recording.activated():
        arrays: list[Any] = []
        for lie, dtype in zip(kind.lies, dtypes, strict=True):
            array = recording.argument(shapes.get(lie, (rows, 1)), dtype, f"x{len(arrays) or ''}")
            assert isinstance(array.held, Given)
            array.held.is_pitched = lie in (Lie.ROWS, Lie.COLUMNS)
            arrays.append(array.T if lie is Lie.COLUMNS else array)
        lengths = (
            recording.argument((rows, 1), np.dtype("u8"), "lengths") if kind.has_lengths else None
        )
        operands = [operand(*pair) for pair in enumerate(kind.operands)]
        leaves = iter(arrays), iter(operands)
        sources = [_filling(traced(terms, *leaves), rows, cols) for terms in kind.sources]
        found = TracedRows(sources, (1,), How())
        found.lengths = lengths
        results = listed(program(found, *operands[numbers:], **dict(kind.fixed)))
        return plan_of(recording, [_filling(x, rows, x.shape[1]).node for x in results])


def _filling(x: Any, rows: Size, cols: Size) -> Any:
    return x if same_shape(x.shape, (rows, cols)) else moves.broadcast_to(x, (rows, cols))
