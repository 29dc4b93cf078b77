from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.host import prefixes, ranks, selection, sorting
from tilehist.passes.host.histogram import histogram
from tilehist.passes.host.isa import Isa
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Scratch


@dataclass(frozen=True)
class ConvertHistToHostPass(TileLowering):
    """
    Lowers tile ops to tuned vector code for a family of CPUs.

    `isa` is `avx512-gfni` (Ice Lake, Zen 4 and later), `avx512`, `avx2` or `generic`. The last
    uses only portable ops. The `host` target picks the best family that its CPU can run.
    """

    name = "convert-hist-to-host"
    target = "host"

    isa: str = Isa.AVX512_GFNI.value

    def __post_init__(self) -> None:
        known = [isa.value for isa in Isa]
        if self.isa not in known:
            raise Error(f"unknown isa {self.isa!r}; choose one of: {', '.join(known)}")

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        tuned = {
            hist.HistogramOp: histogram,
            hist.KthValueOp: selection.kth_value,
            hist.KthValuesOp: ranks.kth_values,
            hist.CountDigitsOp: prefixes.count_digits,
            hist.SiftOp: prefixes.sift,
            hist.TopKOp: selection.topk,
            hist.ArgsortOp: sorting.argsort,
        }
        isa = Isa(self.isa)
        return SCALAR_LOWERINGS | {op: partial(lower, isa) for op, lower in tuned.items()}

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        if isinstance(op, hist.KthValuesOp):
            return ranks.scratch_for(op, shapes)
        if isinstance(op, hist.CountDigitsOp | hist.SiftOp):
            return prefixes.scratch_for(op, shapes)
        if isinstance(op, hist.KthValueOp | hist.TopKOp):
            return selection.scratch_for(op, shapes)
        return sorting.scratch_for(op, shapes) if isinstance(op, hist.ArgsortOp) else ()
