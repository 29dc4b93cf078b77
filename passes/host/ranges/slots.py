"""Finding slots by a plan, a block of elements at a time; and `hist.search`, which is just that."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I32, I64, INDEX, Buffer, Value, Var
from tilehist.passes.host.ranges.plan import CROWDED, Method, Plan, make_plan, plan_scratch
from tilehist.passes.host.ranges.rulers import wide_key
from tilehist.passes.host.ranges.thresholds import Thresholds, lanes_of
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.loops import local_row
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.signature import Scratch

BLOCK = int(os.environ.get("BLK", 512))
"""So many slots are found in one call. Their vectors each have a bit in one 64-bit word."""
_WIDEST_LISTED = 16
"""For a type of up to so many bits, the slot of every value can be listed."""


def finder_scratch(edges: SSAValue, shapes: Shapes) -> list[Scratch]:
    element = hist.element_of(edges)
    values = 1 << element.bits if element.bits <= _WIDEST_LISTED else 0
    return [*plan_scratch(element, shapes[edges].valid_cols), Scratch(4, (values,))]


class Finder:
    """The slots of one source. Edges that all rows share are planned for once."""

    def __init__(
        self,
        isa: Isa,
        operands: Operands,
        pair: tuple[SSAValue, SSAValue],
        scratch: Iterator[Buffer],
        *,
        right: bool,
    ) -> None:
        self.src, self._edges = operands[pair[0]], operands[pair[1]]
        keys, self._table, self.by_value = next(scratch), next(scratch), next(scratch)
        self._thresholds = Thresholds(isa, self.src.element, right, keys, self._edges.valid_cols)
        self._slots = local_row(BLOCK, I32, "slots")
        self._is_shared = hist.is_shared(pair[1])
        if self._is_shared:
            self._prepare(b.index(0), self.src.valid_rows * self.src.valid_cols)

    def start_row(self, row: Value) -> None:
        self.elements = self.src.row(row)
        if not self._is_shared:
            self._prepare(row, self.src.valid_cols)

    def _prepare(self, row: Value, elements: Value) -> None:
        self.plan = make_plan(self._thresholds, self._edges.row(row), self._table, elements)
        self.is_listed = b.Constant(0, b.I1)
        if self.src.element.bits <= _WIDEST_LISTED:
            # Listing a value costs as much as finding an element.
            self.is_listed = elements >= 2 << self.src.element.bits
            with b.when(self.is_listed):
                _list_values(self.plan, self.by_value, self.src.buffer)

    def block(self, start: Value, count: Value) -> Buffer:
        """The slots of up to `BLOCK` elements of the row, until the next call."""
        find_slots(self.plan, self.elements + start, count, self._slots)
        return self._slots

    def listed(self, col: Value) -> Value:
        """One element's slot, if `is_listed`."""
        return self.by_value[self.elements[col].to(INDEX)]


@contextmanager
def blocks(start: Value | int, stop: Value, size: int = BLOCK) -> Generator[tuple[Value, Value]]:
    with b.loop(start, stop, size, name="block") as first:
        yield first, b.minimum(stop - first, size).named("count")


def _list_values(plan: Plan, slots: Buffer, like: Buffer) -> None:
    values, lanes = local_row(BLOCK, like.element, "values"), lanes_of(plan.thresholds.isa)
    with blocks(0, b.index(1 << plan.thresholds.element.bits)) as (first, count):
        with b.loop(0, count, lanes) as at:
            values.store(at, b.step(lanes, like.element) + (first + at).to(like.element))
        find_slots(plan, values, count, slots + first)


@b.outlined
def find_slots(plan: Plan, elements: Buffer, count: Value, slots: Buffer) -> None:
    """Write the slots of 1 to `BLOCK` elements, and junk up to a vector's end if they are fewer."""
    lanes = lanes_of(plan.thresholds.isa)
    with b.when(count >= lanes):
        _find_in_vectors(plan, elements, count, slots)
    with b.otherwise():
        padded = local_row(lanes, elements.element, "padded")
        padded.store(0, b.splat(elements[0], lanes))
        with b.loop(1, count) as at:
            padded[at] = elements[at]
        _find_in_vectors(plan, padded, b.index(lanes), slots)


@b.outlined
def _find_in_vectors(plan: Plan, elements: Buffer, count: Value, slots: Buffer) -> None:
    """The last vector moves back to overlap the one before it, which does no harm to either pass."""
    thresholds, lanes = plan.thresholds, lanes_of(plan.thresholds.isa)
    fraction = (b.Constant(1, I32) << plan.fraction_bits) - 1
    doubtful = Var(b.Constant(0, I64), "doubtful")
    for method, ruler in plan.rulers.items():
        with b.when(plan.method == method), b.loop(0, count, lanes) as position:
            at = b.minimum(position, count - lanes)
            Run(thresholds.isa, elements, count).prefetch(at, lanes)
            guess = ruler.place(elements.load(at, lanes))
            if method is Method.EQUAL_BINS:
                slots.store(at, guess >> plan.fraction_bits)
            else:
                guess = plan.table.gather(guess >> plan.fraction_bits) + (guess & fraction)
                slots.store(at, (guess & ~CROWDED) >> plan.fraction_bits)
            in_doubt = b.compare(Predicate.SLT, guess & (fraction | CROWDED), plan.doubt)
            doubtful.set((doubtful << 1) | (b.to_bits(in_doubt) != 0).to(I64))

    # Each step goes through all vectors, so that their gathers need not wait for each other.
    last = b.round_down(count - 1, lanes)
    with b.loop(0, b.where(doubtful == 0, 0, plan.steps), name="step") as step:
        stride, left = (b.index(1) << (plan.steps - 1 - step)).to(I32), Var(doubtful, "left")
        with b.repeat_while(lambda: left != 0):
            at = b.minimum(last - b.trailing_zeros(left).to(INDEX) * lanes, count - lanes)
            keys, most = (
                wide_key(elements.load(at, lanes), thresholds.element),
                slots.load(at, lanes),
            )
            probe = b.binary(arith.MaxSIOp, most - stride, 0)
            passes = thresholds.passed_by(keys, thresholds.keys.gather(probe))
            slots.store(at, b.where(passes, most, probe))
            left &= left - 1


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
                out[col] = finder.listed(col).to(out.element)

        def by_blocks() -> None:
            with blocks(0, dst.valid_cols) as (start, count):
                slots = finder.block(start, count)
                for step in Registers(isa.register_bytes).steps(count, 32, dst.element.bits):
                    step.store(out + start, step.load(slots).to(out.element))

        b.either(finder.is_listed & ~finder.plan.seldom_gathers, from_the_list, by_blocks)
