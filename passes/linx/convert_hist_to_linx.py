from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue
from xdsl.traits import is_side_effect_free

from tilehist.dialects import hist, linx
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.common.locations import notes_in, with_note
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.kernels.moves import move_lowerings
from tilehist.passes.linx.isel.stack_buffers import NO_HEAP, static_count
from tilehist.passes.linx.kernels import bins, copies, histogram, maps, reduction, selection
from tilehist.passes.linx.kernels.bands import work_memory
from tilehist.passes.linx.kernels.mark_radix_select import MarkRadixSelectPass
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.passes.stages import buffer_of, heading, name_results, tile_names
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
    counts_grids: ClassVar[bool] = False

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return SCALAR_LOWERINGS | {
            hist.HistogramOp: histogram.histogram,
            hist.BincountOp: bins.bincount,
            hist.CountRangesOp: bins.count_ranges,
            hist.AddOp: copies.add,
            **move_lowerings(copies.move),
            hist.MapOp: maps.map_elements,
            hist.ReduceOp: reduction.reduce,
            hist.FindBinOp: selection.find_bin,
            hist.PickOp: selection.pick,
            hist.KthValuesOp: selection.kth_values,
        }

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        if isinstance(op, hist.Binning):
            return bins.scratch(op, shapes)
        if isinstance(op, hist.KthValuesOp):
            return selection.kth_values_scratch(op, shapes)
        return work_memory(op.element, shapes[op.src]) if isinstance(op, hist.HistogramOp) else ()

    def lower_function(self, source: BufferFunction) -> None:
        """Notes say which stage an op is of, and which tile it touches."""
        names, tiles = tile_names(source), dict[str, dict[SSAValue, str]]()
        name_results(source)
        for number, op in enumerate(source.ops, 1):
            note = f"Stage {number}: {heading(op, names)}"
            tiles[note] = {buffer_of(tile): names[tile] for tile in op.operands if tile in names}
            for part in (op, *_preparation_of(op)):
                part.location = with_note(part.location, note)
        super().lower_function(source)
        for op in source.function.walk():
            if (buffer := _buffer_touched(op)) is not None and (notes := notes_in(op.location)):
                name = tiles.get(notes[0], {}).get(buffer) or buffer.name_hint or "buffer"
                op.location = with_note(op.location, name)

    def refusal(self, source: BufferFunction) -> str | None:
        on_heap = (op for op in source.function.walk() if isinstance(op, memref.AllocOp))
        return NO_HEAP if source.ops and None in map(static_count, on_heap) else None


def _preparation_of(op: Operation) -> Iterator[Operation]:
    """The ops just before a tile op, which find its sizes and its buffers."""
    earlier = op.prev_op
    while earlier is not None and not earlier.regions and is_side_effect_free(earlier):
        yield earlier
        earlier = earlier.prev_op


def _buffer_touched(op: Operation) -> SSAValue | None:
    if isinstance(op, memref.LoadOp | memref.StoreOp):
        return op.memref
    makers = (value.owner for value in op.operands)
    return next((maker.buffer for maker in makers if isinstance(maker, linx.PointerOp)), None)
