from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes.floats.unit import FloatUnit
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import loops_for
from tilehist.passes.sve import bins, slots
from tilehist.passes.sve.byte_tables import byte_table
from tilehist.passes.sve.histogram import histogram
from tilehist.runtime.signature import Scratch


@dataclass(frozen=True)
class ConvertHistToSvePass(TileLowering):
    """
    Lowers histograms, and other counts of up to 256 bins, to `sve.histseg` on scalable vectors, and
    other tile ops to loops of portable vector ops.

    The result is right at every vector length from 128 to 2048 bits.
    """

    name = "convert-hist-to-sve"
    target = "sve2"

    @property
    def floats(self) -> FloatUnit:
        return FloatUnit.FULL

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        registers = Registers(
            SEGMENT_BYTES, scalable=True, byte_table=byte_table, floats=self.floats
        )
        return loops_for(registers) | {
            hist.HistogramOp: histogram,
            hist.BincountOp: bins.bincount,
            hist.CountRangesOp: bins.count_ranges,
            hist.SearchOp: slots.search,
        }

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        if isinstance(op, hist.CountRangesOp):
            return bins.count_ranges_scratch(op, shapes)
        return slots.search_scratch(op, shapes) if isinstance(op, hist.SearchOp) else ()
