"""Thin calls of the kernels that select several ranks at once, and of their two steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tilehist.api.kernels import Kernel, Operand, kernel_for
from tilehist.api.pieces import run_on_rows
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import ChoiceKey

_COST = 2
"""These kernels take about as long for an element as counting this many."""


@dataclass(frozen=True)
class Ranking:
    """
    Rows to select from, and how. Ranks count from 1, and a rank of 0 gives 0.

    Ranks and prefixes are matrices with one row for each row, or one for all.
    """

    rows: Rows
    lengths: Array | None
    threads: Any
    choices: ChoiceKey

    def values_at(self, ranks: Array, largest: bool = False) -> Array:
        values = self.rows.new_result(ranks.shape[1], self.rows.view.dtype)
        self._run(self._kernel("kth_values", largest, False), ranks, (), (values,))
        return self.rows.as_numbers(values)

    def indices_at(self, ranks: Array) -> Array:
        indices = self.rows.new_result(ranks.shape[1], np.int64)
        self._run(self._kernel("kth_values", False, True), ranks, (), (indices,))
        return indices

    def count_digits(self, prefixes: Array, low: int, bins: int, dtype: Any = np.uint64) -> Array:
        """For each prefix, `bins` counts of the next digit of the keys. `low` bits lie below it."""
        counts = self.rows.new_result(prefixes.shape[1] * bins, dtype)
        kernel = self._kernel("count_digits", 8 * counts.itemsize)
        self._run(kernel, prefixes, (low, bins), (counts,))
        return counts

    def count_nans(self) -> Array:
        """One column of int64."""
        nan_key = np.array([[self.rows.element.all_ones]], np.uint64)
        return self.count_digits(nan_key, 0, 1).view(np.int64)

    def sift(self, prefixes: Array, low: int, most: int) -> tuple[Array, Array]:
        """The first `most` elements that have one of the prefixes, and how many there are."""
        values = self.rows.new_result(most, self.rows.view.dtype)
        found = self.rows.new_result(1, np.int64)
        self._run(self._kernel("sift"), prefixes, (low, most), (values, found))
        return values, found

    def _kernel(self, program: str, *variant: int) -> Kernel:
        return kernel_for(program, self.rows.element.name, self.choices, *variant)

    def _run(
        self, kernel: Kernel, wanted: Array, numbers: tuple[int, ...], results: tuple[Array, ...]
    ) -> None:
        rows = self.rows
        per_row = rows.new_result(wanted.shape[1], np.uint64)
        per_row[:] = wanted
        # Always passing lengths costs next to nothing, and halves the kernels to compile.
        lengths = rows.lengths(rows.cols) if self.lengths is None else self.lengths
        assert lengths is not None
        operands: list[Operand] = [per_row, *numbers, lengths]
        work = rows.count * (rows.cols + results[0].shape[1]) * _COST
        run_on_rows(kernel, rows, operands, results, work, threads_for(work, self.threads))
