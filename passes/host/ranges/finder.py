"""What gives the slots of a source, row by row; and `hist.search`, which is just that."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I32, I64, Buffer, Value
from tilehist.passes.host.ranges.blocks import BLOCK, Backlog, blocks, vectors_of
from tilehist.passes.host.ranges.guesses import find_slots
from tilehist.passes.host.ranges.plan import make_plan, plan_scratch
from tilehist.passes.host.ranges.thresholds import LANES, Thresholds
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.elements import Element
from tilehist.runtime.signature import Scratch


class Finder(ABC):
    def __init__(self, isa: Isa, src: Tile) -> None:
        self.isa, self.src = isa, src
        self.slots = local_row(BLOCK, I32, "slots")

    def start_row(self, row: Value) -> None:
        self.row = self.src.row(row)

    def find(self, elements: Buffer, count: Value, backlog: Backlog | None = None) -> None:
        """Put the slots of 1 to `BLOCK` elements in `slots`."""
        with b.when(count >= LANES):
            self._find_in_vectors(elements, count, backlog)
        with b.otherwise():
            padded = local_row(LANES, elements.element, "padded")
            padded.store(0, b.splat(elements[0], LANES))
            with b.loop(1, count) as at:
                padded[at] = elements[at]
            self._find_in_vectors(padded, b.index(LANES), backlog)

    @abstractmethod
    def _find_in_vectors(self, elements: Buffer, count: Value, backlog: Backlog | None) -> None: ...


class ValueFinder(Finder):
    """Each value is its own slot, and the one after the bins takes all others."""

    def __init__(self, isa: Isa, src: Tile, bins: Value) -> None:
        super().__init__(isa, src)
        self._bins = bins

    def slot_at(self, col: Value) -> Value:
        return b.minimum(widen(self.row[col], self.src.element, I64), self._bins.to(I64))

    def _find_in_vectors(self, elements: Buffer, count: Value, backlog: Backlog | None) -> None:
        _clamp(self.isa, self.src.element, self._bins, elements, count, self.slots, backlog)


@b.outlined
def _clamp(
    isa: Isa,
    element: Element,
    bins: Value,
    elements: Buffer,
    count: Value,
    slots: Buffer,
    backlog: Backlog | None,
) -> None:
    kind = I64 if element.bits == 64 else I32
    for at, values in vectors_of(isa, elements, count, slots, backlog):
        slots.store(at, b.minimum(widen(values, element, kind), bins.to(kind)).to(I32))


class EdgeFinder(Finder):
    """Edges that all rows share are planned for once, and others as each row starts."""

    def __init__(
        self,
        isa: Isa,
        operands: Operands,
        pair: tuple[SSAValue, SSAValue],
        scratch: Iterator[Buffer],
        *,
        right: bool,
    ) -> None:
        super().__init__(isa, operands[pair[0]])
        self._edges, self._is_shared = operands[pair[1]], hist.is_shared(pair[1])
        keys, self._table = next(scratch), next(scratch)
        self._thresholds = Thresholds(isa, self.src.element, right, keys, self._edges.valid_cols)
        if self._is_shared:
            self._make_plan(b.index(0), self.src.valid_rows * self.src.valid_cols)

    def start_row(self, row: Value) -> None:
        super().start_row(row)
        if not self._is_shared:
            self._make_plan(row, self.src.valid_cols)

    def _make_plan(self, row: Value, elements: Value) -> None:
        self._plan = make_plan(self._thresholds, self._edges.row(row), self._table, elements)

    def _find_in_vectors(self, elements: Buffer, count: Value, backlog: Backlog | None) -> None:
        find_slots(self._plan, elements, count, self.slots, backlog)


def search_scratch(op: hist.SearchOp, shapes: Shapes) -> Sequence[Scratch]:
    return plan_scratch(op.edges, shapes)


def search(isa: Isa, op: hist.SearchOp, operands: Operands) -> None:
    dst, pair = operands[op.dst], (op.src, op.edges)
    finder = EdgeFinder(isa, operands, pair, iter(operands.scratch), right=op.right is not None)
    with b.loop(0, dst.valid_rows, name="row") as row:
        finder.start_row(row)
        with blocks(0, dst.valid_cols) as (col, count):
            finder.find(finder.row + col, count)
            out = dst.row(row) + col
            for step in Registers(isa.register_bytes).steps(count, 32):
                step.store(out, step.load(finder.slots).to(out.element))
