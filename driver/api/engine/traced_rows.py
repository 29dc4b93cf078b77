"""Rows that are a tile. Their methods are the ops that select, and the row programs of those."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from tilehist.api.engine.pieces import Shared
from tilehist.api.engine.rows import SHORT_OF_K, How, Matrix, Program, RanksFor, Rows, listed
from tilehist.graph import moves
from tilehist.graph.dims import Dim, Size, at_most, product, same, same_shape
from tilehist.graph.moves import emit
from tilehist.graph.nodes import BOOL, INT64, Index, Mapped, is_float
from tilehist.graph.recorder import active
from tilehist.graph.recording import Recording
from tilehist.graph.tile import Tile, as_tile
from tilehist.runtime.errors import Error


class TracedRows(Rows):
    is_traced = True

    def __init__(self, sources: Sequence[Any], axes: Sequence[int], how: How) -> None:
        first, *_ = tiles = list(map(as_tile, sources))
        super().__init__(first.shape, first.dtype, axes, how)
        order = [*(axis for axis in range(first.ndim) if axis not in axes), *axes]
        turned = (moves.transpose(x, order) for x in tiles)
        self.tiles: list[Any] = [moves.with_shape(x, (self.count, self.cols)) for x in turned]
        """A matrix for each source."""
        self.recording = cast(Recording, active())

    @property
    def x(self) -> Any:
        """The first source. A bool is 0 or 1 here, whatever byte held it."""
        x = self.tiles[0]
        node = getattr(x.node, "base", x.node)
        is_clean = x.dtype != BOOL or (isinstance(node, Mapped) and node.rule != "view")
        return x if is_clean or not self.recording.is_users else x != 0

    def run(self, program: Program, *operands: Any, **fixed: Any) -> list[Matrix]:
        given = (x.matrix if isinstance(x, Shared) else x for x in operands)
        tiles = (as_tile(x) if type(x) is np.ndarray else x for x in given)
        return listed(program(self, *tiles, **fixed))

    run_steps = run

    def blocks(self, size: int, most: int) -> Iterator[Rows]:
        whole, rest = self.cols // size, self.cols % size
        for start, shape in ((0, (whole, size)), (whole * size, (1, rest))):
            parts = (moves.along(x, 1, start, product(shape)) for x in self.tiles)
            sources = [moves.with_shape(x, (self.count, *shape)) for x in parts]
            yield TracedRows(sources, (2,), self.how)

    def emit(self, op: str, *results: tuple[Size, Any], **parts: Any) -> list[Any]:
        """An op on `x`, with the width and the type of each result."""
        kinds = ((self.count, width, dtype) for width, dtype in results)
        return emit(op, *kinds, **{"src": self.x, "lengths": self.lengths} | parts)

    def topk(self, k: Size, largest: bool, sorted: bool) -> list[Matrix]:
        parts = {"k": Index(k), "smallest": not largest, "sorted": sorted}
        values, indices = self.emit("topk", (k, self.dtype), (k, INT64), **parts)
        indices.held.below = self.cols if self.lengths is None else None
        return [values, indices]

    def argsort(self, descending: bool) -> Matrix:
        (indices,) = self.emit("argsort", (self.cols, INT64), descending=descending)
        indices.held.below = self.cols
        return indices

    def kth_values(self, ranks: Any, largest: bool = False) -> Matrix:
        if isinstance(ranks, int | Dim):
            return self.emit("kth_value", (1, self.dtype), k=Index(ranks), largest=largest)[0]
        return self._at_ranks(ranks, largest)[0]

    def kth_indices(self, ranks: Matrix) -> Matrix:
        return self._at_ranks(ranks, False)[1]

    def _at_ranks(self, ranks: Matrix, largest: bool) -> list[Matrix]:
        wanted, width = ranks.astype(np.uint64, copy=False), ranks.shape[1]
        results = (width, self.dtype), (width, INT64)
        return self.emit("kth_values", *results, ranks=wanted, largest=largest)

    def select(self, ranks_for: RanksFor, skips_nan: bool) -> tuple[Matrix, Matrix]:
        numbers = self.length() - self.count_nans() if is_float(self.dtype) else self.length()
        return self.kth_values(ranks_for(numbers if skips_nan else self.length())), numbers

    def count_nans(self) -> Matrix:
        return self.reduce("add", INT64, np.isnan(self.x))

    def reduce(self, by: str, dtype: Any, x: Any = None) -> Matrix:
        """Combine each row of `x`, or of the source, by `add`, `min` or `max`."""
        src = self.x if x is None else x
        return emit("reduce", (self.count, 1, dtype), src=src, by=by, axis=1)[0]

    def length(self) -> Matrix:
        if isinstance(self.cols, Dim):
            return moves.with_shape(as_tile(self.cols), (1, 1))
        return as_tile(super().length())

    def require(self, small: Size, large: Size, complaint: str) -> None:
        self.recording.require(small, large, complaint)

    def require_rank(self, k: Size) -> None:
        self.require(k, self.cols, SHORT_OF_K)
        if self.lengths is not None:
            complaint = f"k is {k}, but `lengths` leaves a row with fewer elements"
            self.check(self.lengths < k, ValueError, complaint)

    def check(self, failing: Any, kind: type[Exception], complaint: str) -> None:
        self.recording.check(failing, kind, complaint)

    def column(self, values: Any, name: str, largest: Size) -> Matrix:
        if not isinstance(values, Tile | Dim):
            known = self._per_row(values, name, largest).astype(np.uint64)
            return self._as_column(as_tile(known), name)
        column = self._as_column(as_tile(values), name)
        if column.dtype.kind not in "iu":
            raise Error(f"{name} must hold integers, found {column.dtype}")
        limits, below = np.iinfo(column.dtype), column.node.below
        failures = [column < 0] if below is None and limits.min else []
        failures += [] if at_most((below or limits.max + 1) - 1, largest) else [column > largest]
        if failures:
            bound = "the length of a row" if name == "lengths" else largest
            failing = failures[0] | failures[1] if len(failures) > 1 else failures[0]
            self.check(failing, ValueError, f"{name} must be from 0 to {bound}")
        if name == "lengths" or at_most(largest, limits.max):
            return column
        return np.maximum(column, 0).astype(np.uint64)  # The op wants room for every prefix.

    def _as_column(self, values: Tile, name: str) -> Any:
        if values.node.is_scalar:
            return moves.with_shape(values, (1, 1))
        long, rows = ([n for n in shape if not same(n, 1)] for shape in (values.shape, self.batch))
        if not same_shape(long, rows):
            raise self._misshapen(name, values.shape)
        return moves.with_shape(values, (self.count, 1))
