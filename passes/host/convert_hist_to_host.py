from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.floats.unit import FloatUnit
from tilehist.passes.host.histogram import column_histogram
from tilehist.passes.host.histogram.row_histogram import histogram
from tilehist.passes.host.ranges import counts, finder
from tilehist.passes.host.select import between, kth, prefixes, row_select
from tilehist.passes.host.simd import transposes
from tilehist.passes.host.simd.byte_tables import byte_table_for
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.lowering import OpLowering, TileLowering
from tilehist.passes.scalar_ops import loops_for
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Scratch

_SCRATCH: dict[type[hist.TileOp], Callable[[Any, Shapes], Sequence[Scratch]]] = {
    hist.BincountOp: counts.bincount_scratch,
    hist.CountRangesOp: counts.count_ranges_scratch,
    hist.SearchOp: finder.search_scratch,
    hist.BetweenOp: between.scratch_for,
    hist.ColumnHistogramOp: column_histogram.scratch_for,
    **dict.fromkeys([hist.KthValueOp, hist.KthValuesOp], kth.row_scratch),
    **dict.fromkeys([hist.ColumnKthOp, hist.ColumnKthValuesOp], kth.column_scratch),
    **dict.fromkeys([hist.CountDigitsOp, hist.SiftOp], prefixes.scratch_for),
    **dict.fromkeys([hist.TopKOp, hist.ArgsortOp], row_select.scratch_for),
}


@dataclass(frozen=True)
class ConvertHistToHostPass(TileLowering):
    """
    Lowers tile ops to tuned vector code for a family of CPUs.

    `isa` is `avx512-gfni` (Ice Lake, Zen 4 and later), `avx512`, `avx2` or `generic`. The last
    uses only portable ops. The `host` target picks the best family that its CPU can run.

    `kernel` forces one kernel, for tests and benchmarks. It is then used wherever it gives the
    right result, however slowly. An unknown name gets the list of known ones.
    """

    name = "convert-hist-to-host"
    target = "host"
    fused_ops = ("column_histogram", "column_kth", "column_kth_values")

    isa: str = Isa.AVX512_GFNI.value
    kernel: str | None = None

    def __post_init__(self) -> None:
        known = [isa.value for isa in Isa]
        if self.isa not in known:
            raise Error(f"unknown isa {self.isa!r}; choose one of: {', '.join(known)}")
        KernelChoice(self.kernel).check(Isa(self.isa))

    @property
    def floats(self) -> FloatUnit:
        return FloatUnit.BASIC if Isa(self.isa) is Isa.GENERIC else FloatUnit.FULL

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        choice = KernelChoice(self.kernel)
        tuned = {
            hist.HistogramOp: partial(histogram, choice=choice),
            hist.BincountOp: counts.bincount,
            hist.CountRangesOp: counts.count_ranges,
            hist.SearchOp: finder.search,
            hist.ColumnHistogramOp: column_histogram.column_histogram,
            hist.BetweenOp: partial(between.between, choice=choice),
            hist.ColumnKthOp: partial(kth.down_columns, choice=choice),
            hist.ColumnKthValuesOp: partial(kth.down_columns, choice=choice),
            hist.TransposeOp: transposes.transpose,
            hist.KthValueOp: partial(kth.along_rows, choice=choice),
            hist.KthValuesOp: partial(kth.along_rows, choice=choice),
            hist.CountDigitsOp: prefixes.count_digits,
            hist.SiftOp: prefixes.sift,
            hist.TopKOp: partial(row_select.topk, choice=choice),
            hist.ArgsortOp: partial(row_select.argsort, choice=choice),
        }
        isa = Isa(self.isa)
        registers = Registers(
            isa.register_bytes,
            byte_table=byte_table_for(isa),
            floats=self.floats,
            masks=isa.is_avx512,
        )
        return loops_for(registers) | {op: partial(lower, isa) for op, lower in tuned.items()}

    def scratch(self, op: hist.TileOp, shapes: Shapes) -> Sequence[Scratch]:
        return _SCRATCH[type(op)](op, shapes) if type(op) in _SCRATCH else ()
