from collections.abc import Mapping
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.passes.floats.unit import FloatUnit
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import loops_for


@dataclass(frozen=True)
class ConvertHistToScfPass(TileLowering):
    """Lowers tile ops to scalar loops, in stock `func`, `scf`, `arith`, `math` and `memref` ops."""

    name = "convert-hist-to-scf"
    target = "scalar"

    @property
    def floats(self) -> FloatUnit:
        return FloatUnit.BASIC

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return loops_for(Registers(0, floats=self.floats))
