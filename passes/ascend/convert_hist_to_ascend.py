from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.passes.ascend import histogram, selection
from tilehist.passes.ascend.core import Core, core_index, is_input
from tilehist.passes.builder import I1, Constant, when
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.tiles import Operands

_CoreLowering = Callable[[Any, Core], None]

_LOWERINGS: dict[type[hist.TileOp], _CoreLowering] = {
    hist.HistogramOp: histogram.histogram,
    hist.AddOp: histogram.add,
    hist.CopyOp: histogram.copy,
    hist.KthValueOp: selection.kth_value,
    hist.TopKOp: selection.topk,
}


@dataclass(frozen=True)
class ConvertHistToAscendPass(TileLowering):
    """
    Lowers each function of tiles to one Ascend kernel, and the vector functions that it calls.

    Rows are dealt out to the cores in turn, and stream through local memory in double-buffered
    pieces. Cores never wait for each other, so a function in which all rows read one computed
    value, such as a shared filter, runs on core 0 alone.

    It takes `hist.histogram`, `hist.add`, `hist.copy`, `hist.kth_value` and unsorted `hist.topk`.
    """

    name = "convert-hist-to-ascend"
    target = "ascend"
    outlines_ops = False
    takes_stock_ops = False
    shares_rows: ClassVar[bool] = True

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return {kind: partial(self._lower_op, lowering) for kind, lowering in _LOWERINGS.items()}

    def refusal(self, op: hist.TileOp) -> str | None:
        if isinstance(op, hist.TopKOp) and op.sorted is not None:
            return "it has no sort, so it takes top-k only without `sorted`"
        return super().refusal(op)

    def lower_function(self, source: BufferFunction) -> None:
        if self.shares_rows and any(map(_reads_across_rows, source.ops)):
            return _OnOneCore().lower_function(source)
        return super().lower_function(source)

    def _lower_op(self, lowering: _CoreLowering, op: hist.TileOp, operands: Operands) -> None:
        with when(Constant(1, I1) if self.shares_rows else core_index() == 0):
            core = Core(operands, shares_rows=self.shares_rows)
            lowering(op, core)
            core.finish()


@dataclass(frozen=True)
class _OnOneCore(ConvertHistToAscendPass):
    shares_rows = False


def _reads_across_rows(op: hist.TileOp) -> bool:
    """Whether a row of `op` needs another row of a tile that the same kernel computes."""
    per_row: list[SSAValue | None] = [getattr(op, name, None) for name in ("lengths", "prefix")]
    shared = [tile for tile in per_row if tile is not None and hist.is_shared(tile)]
    if isinstance(op, hist.HistogramOp) and op.idx and op.filter is hist.Filter.SHARED_IDX:
        shared.append(op.idx)
    return any(not is_input(tile) for tile in shared)
