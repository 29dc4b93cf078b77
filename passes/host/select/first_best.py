"""
Top 1: the first element of least key, in each of a few rows.

One loop scans the rows for their best element and the step in which it came, and a second finds it
within that step. As two loops, their bodies are short enough for the CPU to overlap several rows.
A long row is scanned one *span* of steps at a time.
"""

from collections.abc import Callable

from tilehist.passes import builder as b
from tilehist.passes.builder import INDEX, Operand, Value, Var
from tilehist.passes.host.select.lane_bests import MOST_STEPS, best_element, step_for
from tilehist.passes.host.simd.blocks import BLOCK, Run
from tilehist.passes.host.simd.isa import lanes_for
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import lane_bits
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import locate
from tilehist.passes.kernels.keys import order_key, shares_its_key

_BATCH = 16


def _width(run: Run) -> int:
    return lanes_for(run.isa, run.elements)


def pays(choice: KernelChoice, run: Run, k: Value) -> Value:
    """Whether to call `each_first`. Rows short of a step go side by side in the lanes instead."""
    return (k == 1) & (run.length >= step_for(_width(run))) & choice.prefers("lane-maxima")


def each_first(
    run: Run, order: Order, rows: Operand, pitch: Operand, visit: Callable[[Value, Value], None]
) -> None:
    """Call `visit(row, column)` for `run` and the rows like it that follow, `pitch` apart."""
    bests = b.local(_BATCH, run.elements.element, "bests")
    spans, steps = b.local(_BATCH, INDEX, "span_starts"), b.local(_BATCH, INDEX, "step_starts")
    step = step_for(_width(run))
    span = MOST_STEPS * step
    # Rows of several spans go one by one, so that memory is read in order.
    height = b.where(run.length <= span, b.index(_BATCH), 1)
    with b.loop(0, rows, height, name="batch") as first:
        count = b.minimum(rows - first, height)

        def row(member: Value) -> Run:
            return run.part((first + member) * pitch, run.length)

        with b.loop(0, run.length, span, name="span") as position:
            start = b.minimum(position, run.length - step)
            with b.loop(0, count, name="member") as member:
                part = row(member).part(start, b.minimum(run.length - start, span))
                best, offset = best_element(part, order, _width(run))
                is_better = Var(position == 0, "is_better")
                with b.when(position > 0):
                    is_better.set(order.key(best) < order.key(bests[member]))
                with b.when(is_better):
                    bests[member], spans[member], steps[member] = best, start, start + offset
        with b.loop(0, count, name="member") as member:
            column = _column_of(row(member), order, bests[member], spans[member], steps[member])
            visit(first + member, column)


def _column_of(run: Run, order: Order, best: Value, span: Value, start: Value) -> Value:
    """The element is in the step at `start`. Another with its key may be earlier in the `span`."""
    column, step = Var(start, "column"), step_for(_width(run))
    with b.when(shares_its_key(order_key(best, order.element), order.element)):
        rest = run.part(span, run.length - span)
        column.set(
            span + b.minimum(locate(rest, order, order.key(best), b.index(1)), rest.length - 1)
        )
    with b.otherwise():
        size = min(step, BLOCK)
        for offset in reversed(range(0, step, size)):
            equal = lane_bits(run.elements.load(start + offset, size) == best)
            # The remainder changes nothing, unless the row was overwritten after it was scanned.
            found = start + offset + b.trailing_zeros(equal).to(INDEX) % size
            column.set(found if offset + size == step else b.where(equal != 0, found, column))
    return column.get()
