"""How to draw a function's results: which are histograms, and along which axis each one runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, is_tile_function
from tilehist.runtime.call import Array
from tilehist.runtime.inputs import bind
from tilehist.runtime.signature import Signature
from tilehist.runtime.sizes import resolve


@dataclass(frozen=True)
class Result:
    name: str
    values: Array
    counts: Array | None = None
    """For a histogram, the part of `values` that holds counts, with the bins along each row."""
    cumulative: bool = False
    by_column: bool = False
    """Whether it runs down the columns of `values`, as a histogram along axis 0 does."""

    def series(self) -> Array:
        """What a chart draws, with one series in each row. For a histogram, each bin's count."""
        if self.counts is not None:
            if not self.cumulative:
                return self.counts
            return np.diff(self.counts, axis=1, prepend=self.counts.dtype.type(0))
        values = np.atleast_2d(self.values)
        values = values.reshape(int(np.prod(values.shape[:-1])), values.shape[-1])
        return values.T if self.by_column else values

    @property
    def series_noun(self) -> str:
        return "column" if self.by_column else "row"

    @property
    def position_noun(self) -> str:
        """What a place within a series is called."""
        if self.counts is not None:
            return "bin"
        return "row" if self.by_column else "column"

    @property
    def counts_bytes(self) -> bool:
        """Whether the bins are best named in hexadecimal."""
        return self.counts is not None and self.counts.shape[1] == hist.BINS

    def bin_name(self, number: int) -> str:
        return f"0x{number:02x}" if self.counts_bytes else f"{number:,}"


@dataclass(frozen=True)
class _Layout:
    """What the ops that made a tile say about it."""

    by_column: bool = False
    counted: tuple[int, int] | None = None
    """If it holds counts: how many histograms, and how many bins in each."""
    cumulative: bool = False


def explain_results(
    definition: FuncOp, signature: Signature | None, inputs: Sequence[Array], arrays: list[Array]
) -> list[Result]:
    names = [f"result{position}" for position in range(len(arrays))]
    if signature is None:
        return list(map(_plain, names, arrays))
    sizes = bind(signature, inputs).sizes
    if not is_tile_function(definition):
        rows = (port.extents(sizes)[2] for port in signature.results)
        return list(map(result_by_looks, names, arrays, rows))
    tiles = analyze(definition)
    layouts = _layouts(tiles, sizes)
    returned = (layouts.get(value, _Layout()) for value in tiles.returned)
    return list(map(_laid_out, names, arrays, returned))


def result_by_looks(name: str, values: Array, rows: int | None = None) -> Result:
    """Lowered code does not say what it returns; 256 numbers that rise are cumulative counts."""
    if values.ndim == 2 and values.dtype.kind == "u":
        for by_column, counts in enumerate((values[:rows], values[:rows].T)):
            if counts.shape[1] == hist.BINS and (counts[:, 1:] >= counts[:, :-1]).all():
                return Result(name, values, counts, cumulative=True, by_column=bool(by_column))
    return _plain(name, values)


def _plain(name: str, values: Array, by_column: bool = False) -> Result:
    if values.ndim == 2 and 1 in values.shape:  # One series, and not many of a single value.
        by_column = len(values) > 1
    return Result(name, values, by_column=by_column)


def _laid_out(name: str, values: Array, layout: _Layout) -> Result:
    if layout.counted is not None:
        histograms, bins = layout.counted
        counts = (values.T if layout.by_column else values)[:histograms, :bins]
        if bins and counts.min(initial=0) >= 0:  # Signed counts may have wrapped.
            return Result(name, values, counts, layout.cumulative, layout.by_column)
    return _plain(name, values, layout.by_column)


def _layouts(tiles: TileFunction, sizes: Mapping[str, int]) -> dict[SSAValue, _Layout]:
    """Arguments, and what is made of them element by element, have no layout."""

    def extents(value: SSAValue) -> tuple[int, int]:
        shape = tiles.shapes[value]
        return resolve(shape.valid_rows, sizes), resolve(shape.valid_cols, sizes)

    layouts: dict[SSAValue, _Layout] = {}

    def layout_of(op: hist.TileOp) -> _Layout | None:
        known = {value: layouts[value] for value in op.operands if value in layouts}
        first = next(iter(known.values()), None)
        if isinstance(op, hist.HistogramOp):  # Its result may have room to spare.
            return _Layout(counted=(extents(op.src)[0], hist.BINS), cumulative=op.cumulative)
        if isinstance(op, hist.CountingOp) and op.only_counts:
            return _Layout(counted=extents(op.results[0]), cumulative=op.cumulative)
        if isinstance(op, hist.AddOp | hist.CopyOp):
            return first
        if isinstance(op, hist.TransposeOp):
            return first and replace(first, by_column=not first.by_column)
        if isinstance(op, hist.ElementwiseOp | hist.SliceOp | hist.ConcatOp):
            matrices = (each for value, each in known.items() if 1 not in extents(value))
            return next((_Layout(each.by_column) for each in matrices), None)
        if isinstance(op, hist.ReduceOp) and first and first.counted:
            adds_histograms = op.by.data is hist.Reduction.ADD and op.by_rows == first.by_column
            has_padding = extents(op.src)[first.by_column] != first.counted[0]
            may_have_wrapped = hist.element_of(op.src).bits < 32
            if adds_histograms and not has_padding and not may_have_wrapped:
                return replace(first, counted=(1, first.counted[1]))
        return _Layout()

    for op in tiles.ops:
        if (layout := layout_of(op)) is not None:
            layouts |= dict.fromkeys(op.results, layout)
    return layouts
