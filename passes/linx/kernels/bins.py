"""`hist.bincount` and `hist.count_ranges`: THISTOGRAM counts up to 256 bins, and loops any more."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Constant, Value, Var
from tilehist.passes.kernels.keys import order_key
from tilehist.passes.linx.kernels.bands import (
    Band,
    Rows,
    most_elements,
    most_rows,
    order_keys,
    work_memory,
)
from tilehist.passes.linx.kernels.histogram import bands, take_differences
from tilehist.passes.linx.kernels.pieces import Lanes, Piece
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.runtime.elements import Element, Kind, unsigned
from tilehist.runtime.signature import Scratch


def _most_bins(op: hist.Binning) -> int:
    """So many at most, if a low byte is to say which one an element belongs to."""
    if not op.only_counts or (isinstance(op, hist.CountRangesOp) and op.src2 is not None):
        return 0
    element = hist.element_of(op.src)
    is_signed = isinstance(op, hist.BincountOp) and element.kind is Kind.SIGNED
    most = min(BINS, element.sign_bit) if is_signed else BINS
    return most if hist.tile_type(op.dst).valid[1] in (None, *range(1, most + 1)) else 0


def scratch(op: hist.Binning, shapes: Shapes) -> list[Scratch]:
    """Also room for a band's 256 counts."""
    if not _most_bins(op):
        return []
    size, shape = hist.element_of(op.dst).size, shapes[op.src]
    rows = most_rows(size)
    rows = min(rows, shape.valid_rows) if isinstance(shape.valid_rows, int) else rows
    is_counted_raw = isinstance(op, hist.BincountOp)
    work = work_memory(unsigned(hist.element_of(op.src).bits), shape) if is_counted_raw else []
    return [*work, Scratch(size, (rows, BINS))]


def bincount(op: hist.BincountOp, operands: Operands) -> None:
    element = unsigned(hist.element_of(op.src).bits)
    _count(op, operands, lambda: bands(op, operands, element, op.lengths))


def count_ranges(op: hist.CountRangesOp, operands: Operands) -> None:
    edges, element = operands[op.edges], hist.element_of(op.src)

    def binned() -> Iterable[tuple[Value, Band]]:
        count = b.minimum(edges.valid_cols, operands[op.dst].valid_cols + 1)
        most = most_elements(element) // 2  # The keys and the bins stay live beside all the rest.
        for row, band in bands(op, operands, unsigned(16), None, op.edges, most=most):
            own = Rows(edges.buffer, edges.cols, 0 if hist.is_shared(op.edges) else row)
            yield row, _Binned(**vars(band), source=element, edges=own, edge_count=count)

    _count(op, operands, binned)


def _count(
    op: hist.Binning, operands: Operands, banded: Callable[[], Iterable[tuple[Value, Band]]]
) -> None:
    """The low bytes of the keys whose other bytes are 0."""
    dst, in_loops = operands[op.dst], partial(SCALAR_LOWERINGS[type(op)], op, operands)

    def by_thistogram() -> None:
        all_bins, pitch = operands.scratch[-1], b.index(BINS)
        for row, band in banded():
            zeros = partial(Constant, 0, signless(band.element)) if band.element.size > 1 else None
            counts = band.count(0, zeros, Rows(all_bins, pitch))
            take_differences(all_bins, pitch, counts)
            wanted = Piece(counts.rows, dst.valid_cols, counts.room)
            wanted.load(all_bins, pitch).store(dst.row(row), dst.cols)

    if most := _most_bins(op):
        b.either(dst.valid_cols - 1 < most, by_thistogram, in_loops)
    else:
        in_loops()


@dataclass(frozen=True, eq=False)
class _Binned(Band):
    """A band whose keys are the bins of its elements; -1 for those below the first edge."""

    source: Element
    edges: Rows
    edge_count: Value

    def keys_of(self, bits: Lanes) -> Lanes:
        """Tiles cannot gather. So start from the last bin, and take 1 for each edge above."""
        keys = order_keys(bits, self.source).to(max(bits.size, 2))
        start = keys.like(self.edge_count - 1)
        bins = Var(Value(start.ssa), "bins")
        highest = Var(Constant(0, signless(self.source)), "highest")

        def lowered() -> Lanes:
            is_below = keys.maximum(highest.get()) - keys.maximum(b.maximum(highest, 1) - 1)
            return start.holding(bins) - is_below

        # The loop is one edge behind, since only a read after it releases the keys' tile.
        with b.loop(0, self.edge_count, name="edge") as edge:
            bins.set(Value(lowered().ssa))
            # The first edge to reach a key is also the first whose running maximum does.
            highest.set(b.maximum(highest, order_key(self.edges.start()[edge], self.source)))
        return lowered().to(2)
