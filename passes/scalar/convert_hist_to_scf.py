from collections.abc import Mapping
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS


@dataclass(frozen=True)
class ConvertHistToScfPass(TileLowering):
    """Lowers tile ops to scalar loops, in stock `func`, `scf`, `arith` and `memref` ops only."""

    name = "convert-hist-to-scf"
    target = "scalar"

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return SCALAR_LOWERINGS
