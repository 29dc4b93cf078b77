"""`hist.search` and `hist.count_ranges` by bisection."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Value, Var
from tilehist.passes.kernels.keys import order_key
from tilehist.passes.kernels.registers import SCALARS
from tilehist.passes.kernels.table import loops_of
from tilehist.passes.kernels.weights import summing
from tilehist.runtime.elements import Element


@dataclass(frozen=True, eq=False)
class Edges:
    """One row of edges, where it lies."""

    row: Buffer
    count: Value
    element: Element
    is_sorted: Value

    def slot_of(self, bits: Value, *, right: bool) -> Value:
        """Each probe takes the middle of the edges that are left, or if unsorted, the first."""
        key, slot, left = order_key(bits, self.element), Var(0, "slot"), Var(self.count, "left")
        with b.repeat_while(lambda: left != 0):
            skipped = b.where(self.is_sorted, left >> 1, 0)
            edge = order_key(self.row[slot + skipped], self.element)
            passes = edge <= key if right else edge < key
            slot += b.where(passes, skipped + 1, 0)
            left.set(b.where(passes, left - skipped - 1, skipped))
        return slot.get()


class EdgeRows:
    """Gives the edges of each row. Those that all rows share are examined once."""

    def __init__(self, edges: SSAValue, operands: Operands) -> None:
        self._tile = operands[edges]
        self._shared = self._examine(b.index(0)) if hist.is_shared(edges) else None

    def __getitem__(self, row: Value) -> Edges:
        return self._shared or self._examine(row)

    def _examine(self, row: Value) -> Edges:
        edges, count, element = self._tile.row(row), self._tile.valid_cols, self._tile.element
        is_sorted = Var(b.Constant(1, b.I1), "is_sorted")
        with b.loop(1, count, name="edge") as edge:
            is_sorted &= order_key(edges[edge - 1], element) <= order_key(edges[edge], element)
        return Edges(edges, count, element, is_sorted.get())


@loops_of(hist.SearchOp)
def search(op: hist.SearchOp, operands: Operands) -> None:
    src, dst, all_edges = operands[op.src], operands[op.dst], EdgeRows(op.edges, operands)
    with b.loop(0, dst.valid_rows, name="row") as row:
        edges, elements, out = all_edges[row], src.row(row), dst.row(row)
        with b.loop(0, dst.valid_cols, name="col") as col:
            out[col] = edges.slot_of(elements[col], right=op.right is not None).to(out.element)


@loops_of(hist.CountRangesOp)
def count_ranges(op: hist.CountRangesOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    all_edges = [EdgeRows(edges, operands) for _, edges in op.pairs]
    with b.loop(0, src.valid_rows, name="row") as row:
        edges = [rows[row] for rows in all_edges]
        with summing(SCALARS, op, operands, row) as add:
            with b.loop(0, src.valid_cols, name="col") as col:
                bin, is_counted = b.index(0), b.Constant(1, b.I1)
                for (source, _), own in zip(op.pairs, edges, strict=True):
                    slot = own.slot_of(operands[source].row(row)[col], right=True)
                    bin, is_counted = bin * own.count + (slot - 1), is_counted & (slot != 0)
                with b.when(is_counted & (bin < dst.valid_cols)):
                    add(col, bin)
