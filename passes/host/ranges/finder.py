"""The slots of a whole source, row by row; and `hist.search`, which is just that."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I32, INDEX, Buffer, Operand, Value
from tilehist.passes.host.ranges.blocks import BLOCK, Backlog, find_slots
from tilehist.passes.host.ranges.plan import make_plan, plan_scratch
from tilehist.passes.host.ranges.thresholds import LANES, Thresholds
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.signature import Scratch

_WIDEST_LISTED = 16
"""For a type of up to so many bits, the slot of every value can be listed."""


def finder_scratch(edges: SSAValue, shapes: Shapes) -> list[Scratch]:
    element = hist.element_of(edges)
    by_value = [Scratch(4, (1 << element.bits,))] if element.bits <= _WIDEST_LISTED else []
    return [*plan_scratch(element, shapes[edges].valid_cols), *by_value]


class Finder:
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
        self._src, self._edges = operands[pair[0]], operands[pair[1]]
        element, keys, self._table = self._src.element, next(scratch), next(scratch)
        self._thresholds = Thresholds(isa, element, right, keys, self._edges.valid_cols)
        self._by_value = next(scratch) if element.bits <= _WIDEST_LISTED else None
        self.slots = local_row(BLOCK, I32, "slots")
        self._is_shared = hist.is_shared(pair[1])
        if self._is_shared:
            self._prepare(b.index(0), self._src.valid_rows * self._src.valid_cols)

    def start_row(self, row: Value) -> None:
        self.elements = self._src.row(row)
        if not self._is_shared:
            self._prepare(row, self._src.valid_cols)

    def find(self, col: Value, count: Value, backlog: Backlog | None = None) -> None:
        """Put those of a block of the row in `slots`."""
        find_slots(self.plan, self.elements + col, count, self.slots, backlog)

    def listed(self, bits: Value) -> Value:
        """One value's slot, if `is_listed`."""
        assert self._by_value is not None
        return self._by_value[bits.to(INDEX)]

    def _prepare(self, row: Value, elements: Value) -> None:
        self.plan = make_plan(self._thresholds, self._edges.row(row), self._table, elements)
        self.is_listed = b.Constant(0, b.I1)
        if self._by_value is None:
            return
        kind, all_values = self._src.buffer.element, b.index(1 << self._src.element.bits)
        self.is_listed = elements >= 2 * all_values  # A value costs as much as an element.
        with b.when(self.is_listed), blocks(0, all_values) as (first, count):
            values = local_row(BLOCK, kind, "values")
            with b.loop(0, count, LANES) as at:
                values.store(at, b.step(LANES, kind) + (first + at).to(kind))
            find_slots(self.plan, values, count, self._by_value + first, None)


@contextmanager
def blocks(start: Operand, stop: Value) -> Generator[tuple[Value, Value]]:
    """A loop that gives the first column and the size of each block."""
    with b.loop(start, stop, BLOCK, name="block") as col:
        yield col, b.minimum(stop - col, BLOCK).named("count")


def search_scratch(op: hist.SearchOp, shapes: Shapes) -> Sequence[Scratch]:
    return finder_scratch(op.edges, shapes)


def search(isa: Isa, op: hist.SearchOp, operands: Operands) -> None:
    dst, pair = operands[op.dst], (op.src, op.edges)
    finder = Finder(isa, operands, pair, iter(operands.scratch), right=op.right is not None)
    with b.loop(0, dst.valid_rows, name="row") as row:
        finder.start_row(row)
        out = dst.row(row)

        def from_the_list() -> None:
            with b.loop(0, dst.valid_cols, name="col") as col:
                out[col] = finder.listed(finder.elements[col]).to(out.element)

        def by_blocks() -> None:
            with blocks(0, dst.valid_cols) as (col, count):
                finder.find(col, count)
                for step in Registers(isa.register_bytes).steps(count, 32):
                    step.store(out + col, step.load(finder.slots).to(out.element))

        b.either(finder.is_listed & ~finder.plan.seldom_looks_up, from_the_list, by_blocks)
