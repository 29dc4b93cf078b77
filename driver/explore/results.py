"""Which of a function's results are histograms, so that they can be drawn as such."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import analyze, is_tile_function
from tilehist.runtime.call import Array
from tilehist.runtime.inputs import bind
from tilehist.runtime.signature import Signature
from tilehist.runtime.sizes import resolve

_Histogram = hist.HistogramOp | hist.ColumnHistogramOp


@dataclass(frozen=True)
class Result:
    name: str
    values: Array
    counts: Array | None = None
    """For a histogram, the part of `values` that holds counts: valid rows x 256."""
    cumulative: bool = False

    def frequencies(self) -> Array:
        """How many elements fell in each bin of each row."""
        assert self.counts is not None
        if not self.cumulative:
            return self.counts
        return np.diff(self.counts, axis=1, prepend=self.counts.dtype.type(0))


def explain_results(
    definition: FuncOp, signature: Signature | None, inputs: Sequence[Array], arrays: list[Array]
) -> list[Result]:
    names = [f"result{position}" for position in range(len(arrays))]
    if signature is None:
        return list(map(Result, names, arrays))
    sizes = bind(signature, inputs).sizes
    if not is_tile_function(definition):
        rows = (port.extents(sizes)[2] for port in signature.results)
        return list(map(result_by_looks, names, arrays, rows))
    tiles = analyze(definition)
    results: list[Result] = []
    for name, values, value in zip(names, arrays, tiles.returned, strict=True):
        if (op := _histogram_behind(value)) is None:
            results.append(Result(name, values))
        else:
            src = tiles.shapes[op.src]
            rows = src.valid_rows if isinstance(op, hist.HistogramOp) else src.valid_cols
            counts = values[: resolve(rows, sizes), : hist.BINS]
            results.append(Result(name, values, counts, op.cumulative))
    return results


def result_by_looks(name: str, values: Array, rows: int | None = None) -> Result:
    """Lowered code does not say what it returns; rows of 256 that rise are cumulative counts."""
    if values.ndim == 2 and values.shape[1] == hist.BINS and values.dtype.kind == "u":
        counts = values[:rows]
        if (counts[:, 1:] >= counts[:, :-1]).all():
            return Result(name, values, counts, cumulative=True)
    return Result(name, values)


def _histogram_behind(value: SSAValue) -> _Histogram | None:
    while isinstance(op := value.owner, hist.AddOp | hist.CopyOp):
        computed = [part for part in op.operands if isinstance(part.owner, hist.TileOp)]
        value = (computed or op.operands)[0]
    return op if isinstance(op, _Histogram) else None
