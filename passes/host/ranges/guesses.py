"""
Finding the slots of a block of elements by a plan.

Tables are read by scalar loads, in passes of their own. On Zen 5 those take 1 cycle for each
element, and a gather takes 1.5 alone, or 3.5 in the middle of a long chain of vector ops.
"""

from collections.abc import Iterator

from xdsl.dialects import arith

from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.ranges.blocks import BLOCK, Backlog, vectors_of
from tilehist.passes.host.ranges.plan import CROWDED, Method, Plan
from tilehist.passes.host.ranges.thresholds import LANES
from tilehist.passes.host.simd.loops import covering
from tilehist.passes.kernels.rulers import Ruler, wide_key


@b.outlined
def find_slots(
    plan: Plan, elements: Buffer, count: Value, slots: Buffer, backlog: Backlog | None
) -> None:
    bits, doubts = plan.fraction_bits, Var(b.zeros(LANES, I32), "doubts")
    own_bit = Var(b.zeros(LANES, I32) + 1, "own_bit")
    fraction = (b.Constant(1, I32) << bits) - 1

    def places(ruler: Ruler) -> Iterator[tuple[Value, Value]]:
        for at, vector in vectors_of(plan.thresholds.isa, elements, count, slots, backlog):
            yield at, ruler.place(vector)

    def note_doubt(guess: Value) -> None:
        in_doubt = b.compare(Predicate.SLT, guess & (fraction | CROWDED), plan.doubt)
        b.assign((doubts, own_bit), (b.where(in_doubt, doubts | own_bit, doubts), own_bit << 1))

    with b.when(plan.method == Method.EQUAL_BINS):
        for at, guess in places(plan.ruler):
            slots.store(at, guess >> bits)
            note_doubt(guess)
    with b.otherwise():
        cells, fractions = b.local(BLOCK, I32, "cells"), b.local(BLOCK, I32, "fractions")
        for ruler in plan.table_ruler():
            for at, place in places(ruler):
                cells.store(at, place >> bits)
                fractions.store(at, place & fraction)
        entries = b.local(BLOCK, I32, "entries")
        with covering(count, LANES) as at:
            _look_up(plan.table, cells + at, entries + at)
        with covering(count, LANES) as at:
            guess = entries.load(at, LANES) + fractions.load(at, LANES)
            slots.store(at, (guess & ~CROWDED) >> bits)
            note_doubt(guess)
    with b.when((doubtful := b.reduce("or", doubts)) != 0):
        _settle(plan, elements, count, slots, doubtful)


def _settle(plan: Plan, elements: Buffer, count: Value, slots: Buffer, doubtful: Value) -> None:
    """Bisect downwards from each guess. A step does no harm to a slot that is right already."""
    thresholds = plan.thresholds
    probes, edges = b.local(BLOCK, I32, "probes"), b.local(BLOCK, thresholds.keys.element, "edges")

    def vectors_in_doubt() -> Iterator[Value]:
        left = Var(doubtful, "left")
        with b.repeat_while(lambda: left != 0):
            yield b.minimum(b.trailing_zeros(left).to(INDEX) * LANES, count - LANES)
            left &= left - 1

    with b.loop(0, plan.steps, name="step") as step:
        stride = (b.index(1) << (plan.steps - 1 - step)).to(I32)
        for at in vectors_in_doubt():
            probes.store(at, b.binary(arith.MaxSIOp, slots.load(at, LANES) - stride, 0))
        for at in vectors_in_doubt():
            _look_up(thresholds.keys, probes + at, edges + at)
        for at in vectors_in_doubt():
            keys = wide_key(elements.load(at, LANES), thresholds.element)
            passes = thresholds.passed_by(keys, edges.load(at, LANES))
            slots.store(at, b.where(passes, slots.load(at, LANES), probes.load(at, LANES)))


def _look_up(table: Buffer, positions: Buffer, out: Buffer) -> None:
    for lane in range(LANES):
        out[lane] = table[positions[lane].to(INDEX)]
