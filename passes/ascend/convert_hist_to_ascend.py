from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.ascend.device import row_shares, teams
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.scalar_unit import convert_accesses, on_scalar_unit
from tilehist.passes.ascend.kernels import (
    bins,
    elementwise,
    histogram,
    lookup,
    selection,
    sorts,
    sums,
)
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar.convert_hist_to_scf import ConvertHistToScfPass
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.signature import Scratch

_CoreLowering = Callable[[Any, Core], None]

_LOWERINGS: dict[type[hist.TileOp], _CoreLowering] = {
    hist.HistogramOp: histogram.histogram,
    hist.BincountOp: histogram.bincount,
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
    Lowers each function of tiles to one Ascend kernel, and the vector functions that it calls.

    Each core takes a block of rows, which stream through its local memory in pieces. Cores never
    wait for each other, so a function in which a row needs another row of a computed tile runs on
    core 0 alone.

    With `split_rows=true` cores do wait: between ops, and within a histogram, a k-th value or a
    top-k whose long rows they split. Such a kernel takes no more cores than the card has.
    """

    name = "convert-hist-to-ascend"
    target = "ascend"
    outlines_ops = False
    takes_stock_ops = False
    has_floats = False

    split_rows: bool = False

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return self._lowerings_under(row_shares.Plan())

    def lowerings_for(self, source: BufferFunction) -> Mapping[type[hist.TileOp], OpLowering]:
        return self._lowerings_under(row_shares.Plan.of(source, may_wait=self.split_rows))

    def _lowerings_under(self, plan: row_shares.Plan) -> Mapping[type[hist.TileOp], OpLowering]:
        return dict.fromkeys((*SCALAR_LOWERINGS, *_LOWERINGS), partial(_lower_op, plan))

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        if type(op) not in _LOWERINGS:
            return ConvertHistToScfPass().scratch(op, shapes)
        pieces: list[Scratch] = []
        if self.split_rows and isinstance(op, hist.HistogramOp | hist.BincountOp):
            pieces.append(teams.slots_for(hist.element_of(op.dst).size))
        elif self.split_rows and isinstance(op, hist.KthValueOp | hist.KthValuesOp | hist.TopKOp):
            pieces.append(teams.slots_for(4))
        if isinstance(op, hist.ArgsortOp) or (isinstance(op, hist.TopKOp) and op.sorted):
            pieces += sorts.scratch_for(op, shapes)
        return pieces


def _lower_op(plan: row_shares.Plan, op: hist.TileOp, operands: Operands) -> None:
    lowering = on_scalar_unit if _is_small(op) else _LOWERINGS.get(type(op), on_scalar_unit)
    with plan.share_of(op) as share:
        core = Core(operands, share)
        lowering(op, core)
        convert_accesses(core, plan.written.union(buffer.memref for buffer in operands.scratch))
        core.finish()


def _is_small(op: hist.TileOp) -> bool:
    if not isinstance(op, hist.ElementwiseOp | hist.AddOp | hist.ScanOp | hist.ReduceOp):
        return False
    cols = hist.tile_type(op.src if isinstance(op, hist.ReduceOp) else op.outputs[0]).valid[1]
    return cols is not None and cols <= _FEW_COLUMNS
