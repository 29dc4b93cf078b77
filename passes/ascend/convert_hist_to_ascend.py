from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.ascend.device import teams
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.functions import merge_equal_functions
from tilehist.passes.ascend.device.scalar_unit import on_scalar_unit
from tilehist.passes.ascend.kernel_layout import build_kernels
from tilehist.passes.ascend.kernels import (
    bins,
    elementwise,
    histogram,
    lookup,
    ranges,
    selection,
    sorts,
    sums,
)
from tilehist.passes.ascend.launches import Needs
from tilehist.passes.lowering import TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.signature import Scratch

_CoreLowering = Callable[[Any, Core], None]

_LOWERINGS: dict[type[hist.TileOp], _CoreLowering] = {
    hist.HistogramOp: histogram.histogram,
    hist.BincountOp: histogram.bincount,
    hist.CountRangesOp: ranges.count_ranges,
    hist.FindBinOp: bins.find_bin,
    hist.PickOp: selection.pick,
    hist.CollectOp: selection.collect,
    hist.KthValueOp: selection.kth_values,
    hist.KthValuesOp: selection.kth_values,
    hist.TopKOp: sorts.topk,
    hist.ScatterOp: sorts.scatter,
    hist.ArgsortOp: sorts.argsort,
    hist.MapOp: elementwise.map_elements,
    hist.AddOp: elementwise.add,
    hist.CopyOp: elementwise.copy,
    hist.SliceOp: elementwise.slice,
    hist.ReshapeOp: elementwise.reshape,
    hist.ConcatOp: elementwise.concat,
    hist.ReduceOp: sums.reduce,
    hist.ScanOp: sums.scan,
    hist.GatherOp: lookup.gather,
}

_FEW_COLUMNS = 4
"""Rows this short are not worth a copy in, a vector function and a copy out."""


@dataclass(frozen=True)
class ConvertHistToAscendPass(TileLowering):
    """
    Lowers each function of tiles to Ascend kernels, with a function for each op.

    Cores share an op's rows, which stream through their local memory in pieces. They never wait
    for each other. Where an op needs what another core has written, a kernel ends, and the
    function becomes a list of kernels for the host to launch in order.

    With `split_rows=true` cores do wait: between ops, and within a histogram, a k-th value or a
    top-k whose long rows they split. That is one kernel, on no more cores than the card has.
    """

    name = "convert-hist-to-ascend"
    target = "ascend"
    takes_stock_ops = False
    has_floats = False
    counts_grids = False
    skips_unread: ClassVar = (hist.TopKOp, hist.CollectOp, hist.ScatterOp)

    split_rows: bool = False

    def lowerings(self) -> Mapping[type[hist.TileOp], Callable[[Any, Any], None]]:
        return dict.fromkeys(SCALAR_LOWERINGS, on_scalar_unit) | _LOWERINGS

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        pieces = _team_slots(op) if self.split_rows else []
        if isinstance(op, hist.ArgsortOp) or (isinstance(op, hist.TopKOp) and op.sorted):
            pieces += sorts.scratch_for(op, shapes)
        return pieces

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        older = list(functions_of(op))
        super().apply(ctx, op)
        merge_equal_functions(op, older)

    def lower_function(self, source: BufferFunction) -> None:
        needs = {
            op: Needs(
                self.scratch(op, source.shapes),
                is_scalar=type(op) not in _LOWERINGS,
                has_teams=bool(_team_slots(op)),
                skips_unread=type(op) in self.skips_unread,
            )
            for op in source.ops
        }
        build_kernels(source, needs, _lower_op, may_wait=self.split_rows)


def _team_slots(op: hist.TileOp) -> list[Scratch]:
    """Where cores that split a row leave their counts. Empty for an op that cannot split any."""
    if isinstance(op, hist.HistogramOp | hist.Binning) and op.only_counts:
        return [teams.slots_for(hist.element_of(op.dst).size)]
    selects = isinstance(op, hist.KthValueOp | hist.KthValuesOp | hist.TopKOp)
    return [teams.slots_for(4)] if selects else []


def _lower_op(op: hist.TileOp, core: Core) -> None:
    (on_scalar_unit if _is_small(op) else _LOWERINGS.get(type(op), on_scalar_unit))(op, core)


def _is_small(op: hist.TileOp) -> bool:
    if not isinstance(op, hist.ElementwiseOp | hist.AddOp | hist.ScanOp | hist.ReduceOp):
        return False
    cols = hist.tile_type(op.src if isinstance(op, hist.ReduceOp) else op.outputs[0]).valid[1]
    return cols is not None and cols <= _FEW_COLUMNS
