from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects import memref

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.kernels.moves import move_lowerings
from tilehist.passes.linx.isel.stack_buffers import NO_HEAP, static_count
from tilehist.passes.linx.kernels import copies, histogram, maps, reduction, selection
from tilehist.passes.linx.kernels.bands import work_memory
from tilehist.passes.linx.kernels.mark_radix_select import MarkRadixSelectPass
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.signature import Scratch


@dataclass(frozen=True)
class ConvertHistToLinxPass(TileLowering):
    """
    Lowers tile ops to `linx` tile ops where those can do the work, and otherwise to scalar loops.

    Work that exceeds a tile register is cut into pieces, in loops, so the size of the code does not
    grow with the shape, and any size may be `?`. Loops and addresses stay in `scf`, `arith` and
    `memref` ops, for `convert-scf-to-linx`.
    """

    name = "convert-hist-to-linx"
    target = "linx"
    on_values: ClassVar = (MarkRadixSelectPass(),)
    outlines_ops: ClassVar[bool] = False
    has_floats: ClassVar[bool] = False

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return SCALAR_LOWERINGS | {
            hist.HistogramOp: histogram.histogram,
            hist.BincountOp: histogram.bincount,
            hist.AddOp: copies.add,
            **move_lowerings(copies.move),
            hist.MapOp: maps.map_elements,
            hist.ReduceOp: reduction.reduce,
            hist.FindBinOp: selection.find_bin,
            hist.PickOp: selection.pick,
            hist.KthValuesOp: selection.kth_values,
        }

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        if isinstance(op, hist.BincountOp):
            return histogram.bincount_scratch(op, shapes)
        if isinstance(op, hist.KthValuesOp):
            return selection.kth_values_scratch(op, shapes)
        return work_memory(op.element, shapes[op.src]) if isinstance(op, hist.HistogramOp) else ()

    def refusal(self, source: BufferFunction) -> str | None:
        on_heap = (op for op in source.function.walk() if isinstance(op, memref.AllocOp))
        return NO_HEAP if source.ops and None in map(static_count, on_heap) else None
