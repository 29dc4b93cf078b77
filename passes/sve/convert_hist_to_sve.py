from collections.abc import Mapping
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.passes.sve.histogram import histogram


@dataclass(frozen=True)
class ConvertHistToSvePass(TileLowering):
    """
    Lowers `hist.histogram` to `sve.histseg` on scalable vectors, and other tile ops to loops.

    The result is right at every vector length from 128 to 2048 bits.
    """

    name = "convert-hist-to-sve"
    target = "sve2"
    expands_select = True

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return {**SCALAR_LOWERINGS, hist.HistogramOp: histogram}
