"""`hist.between` on the host: one scan of each row, and a second only if k is too small."""

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I64, INDEX, Value, Var
from tilehist.passes.host.simd.blocks import Block, Run
from tilehist.passes.host.simd.isa import Isa, count_lanes
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.order import KeyRange, Order
from tilehist.passes.host.simd.scans import Hits, gather_range
from tilehist.passes.host.sort.index_sort import Sorting, sort_indices
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.signature import Scratch


def scratch_for(op: hist.BetweenOp, shapes: Shapes) -> list[Scratch]:
    return [Scratch(8, (shapes.number(op.k),))] if op.sorts else []


def between(isa: Isa, op: hist.BetweenOp, operands: Operands, choice: KernelChoice) -> None:
    src, k, order = operands[op.src], operands.number(op.k), Order(op.element, reverse=False)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), src.valid_cols)
        values, indices, counts = (operands[result].row(row) for result in op.outputs)
        low, high = (operands.per_row(key, row).to(values.element) for key in (op.low, op.high))
        keys, found, below = KeyRange(order, low, high), Var(0, "found"), Var(0, "below")
        needs_indices = op.sorts or operands.is_read(op.indices)
        hits = Hits(values, indices if needs_indices else None, k)
        b.assign((found, below), gather_range(run, keys, hits))
        kept = b.minimum(found, k)
        with b.when(found > k):  # The scan stopped early, so its counts are not the whole row's.
            b.assign((found, below), _count(run, keys))
        counts[0], counts[1] = below.to(I64), found.to(I64)

        if op.sorts:
            direction = Order(op.element, reverse=op.descending is not None)
            chosen = Run(isa, values, kept)
            sort_indices(Sorting(choice, run, direction, chosen, indices, operands.scratch[0]))
            if operands.is_read(op.values):
                with b.loop(0, kept, name="rank") as rank:
                    values[rank] = run.elements[indices[rank].to(INDEX)]
        fill(values, kept, k, 0)
        if needs_indices:
            fill(indices, kept, k, -1)


def _count(run: Run, keys: KeyRange) -> tuple[Value, Value]:
    """How many keys are in the range, and how many are below it."""
    found, below = Var(0, "found"), Var(0, "below")

    def count(block: Block) -> None:
        too_low = keys.order.below(block.vectors, keys.low)
        inside = keys.order.up_to(block.vectors, keys.high) & ~too_low
        below.set(below + count_lanes(block.restrict(too_low)))
        found.set(found + count_lanes(block.restrict(inside)))

    run.each_block(count)
    return found.get(), below.get()
