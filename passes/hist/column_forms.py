"""
What an op becomes when its tiles are transposed, so that it works down columns.

    kth_value(transpose(x), k)  =  transpose(column_kth(x, k))
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist import TileType

Transposer = Callable[[SSAValue], SSAValue]
"""Gives a tile's transpose. An index stays as it is."""


@dataclass(frozen=True)
class ColumnForm:
    kind: type[hist.TileOp]
    """The op that it makes."""
    make: Callable[[Any, Transposer], hist.TileOp]
    applies: Callable[[Any], bool] = lambda op: True
    transposes_result: bool = True
    summarizes: bool = True
    """Whether the result is much smaller than the source, and so cheap to transpose back."""


def transposed_type(tile: SSAValue) -> TileType:
    rows, cols = hist.tile_type(tile).valid
    return TileType.of(hist.element_of(tile), (cols, rows))


def _map(op: hist.MapOp, transposed: Transposer) -> hist.TileOp:
    return op.with_parts(transposed_type(op.dst), srcs=list(map(transposed, op.srcs)), fused=None)


def _slice(op: hist.SliceOp, transposed: Transposer) -> hist.TileOp:
    region = {"row": op.col, "col": op.row, "rows": op.cols, "cols": op.rows}
    return op.with_parts(transposed_type(op.dst), src=transposed(op.src), **region)


def _reduce(op: hist.ReduceOp, transposed: Transposer) -> hist.TileOp:
    other_axis = 1 - op.axis.value.data
    return op.with_parts(transposed_type(op.dst), src=transposed(op.src), axis=other_axis)


def _histogram(op: hist.HistogramOp, transposed: Transposer) -> hist.TileOp:
    clauses = {"byte": op.byte, "frequencies": op.frequencies}
    return hist.ColumnHistogramOp.of(op.dst.type, src=transposed(op.src), **clauses)


def _counts_everything(op: hist.HistogramOp) -> bool:
    return op.filter is hist.Filter.NONE and op.lengths is None and not op.pads


def _kth_value(op: hist.KthValueOp, transposed: Transposer) -> hist.TileOp:
    parts = {"src": transposed(op.src), "k": op.k, "largest": op.largest}
    return hist.ColumnKthOp.of(transposed_type(op.values), **parts)


def _kth_values(op: hist.KthValuesOp, transposed: Transposer) -> hist.TileOp:
    parts = {"src": transposed(op.src), "ranks": transposed(op.ranks), "largest": op.largest}
    return hist.ColumnKthValuesOp.of(transposed_type(op.values), **parts)


COLUMN_FORMS: dict[type[hist.TileOp], ColumnForm] = {
    hist.MapOp: ColumnForm(hist.MapOp, _map, summarizes=False),
    hist.SliceOp: ColumnForm(hist.SliceOp, _slice, summarizes=False),
    hist.ReduceOp: ColumnForm(hist.ReduceOp, _reduce),
    hist.HistogramOp: ColumnForm(
        hist.ColumnHistogramOp, _histogram, _counts_everything, transposes_result=False
    ),
    hist.KthValueOp: ColumnForm(hist.ColumnKthOp, _kth_value, lambda op: op.lengths is None),
    hist.KthValuesOp: ColumnForm(
        hist.ColumnKthValuesOp,
        _kth_values,
        lambda op: op.lengths is None and op.indices.first_use is None,
    ),
}
