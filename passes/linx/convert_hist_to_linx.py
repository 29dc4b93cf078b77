from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.linx.isa import ARGUMENT_REGISTERS
from tilehist.passes.linx import elementwise, histogram
from tilehist.passes.linx.regions import fresh_pointers
from tilehist.passes.lowering import OpLowering, TileLowering, Unsupported
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class ConvertHistToLinxPass(TileLowering):
    """
    Lowers tile ops of static shape to TLOAD, THISTOGRAM, TADD and TSTORE, in the `linx` dialect.

    Work that exceeds a tile register or a dimension is cut into strips, in loops, so the size of
    the code does not grow with the shape. Tiles between ops lie in the scratch buffer.
    """

    name = "convert-hist-to-linx"
    target = "linx"
    outlines_ops: ClassVar[bool] = False
    takes_stock_ops: ClassVar[bool] = False

    def lowerings(self) -> Mapping[type[hist.TileOp], OpLowering]:
        return {
            hist.HistogramOp: histogram.histogram,
            hist.AddOp: elementwise.add,
            hist.CopyOp: elementwise.copy,
        }

    def refusal(self, op: hist.TileOp) -> str | None:
        return histogram.refusal(op) if isinstance(op, hist.HistogramOp) else super().refusal(op)

    def lower_function(self, source: BufferFunction) -> None:
        assert source.signature is not None
        if unknown := source.signature.run_time_sizes:
            raise Error(
                f"target linx needs static shapes, but {unknown[0]} is known only at run time; "
                "write a number for each `?`, or run it, which compiles it for its inputs",
                source.function,
            )
        _check_buffer_count(len(source.function.args), source)
        with fresh_pointers():
            super().lower_function(source)


def _check_buffer_count(count: int, source: BufferFunction) -> None:
    if count <= len(ARGUMENT_REGISTERS):
        return
    reason = (
        f"its function needs {count} buffers (arguments, results, and one for any tiles between "
        f"ops), but there are only {len(ARGUMENT_REGISTERS)} argument registers"
    )
    if source.ops:
        raise Unsupported(source.ops[-1], ConvertHistToLinxPass.target, reason)
    raise Error(f"target linx cannot lower an empty body: {reason}", source.function)
