"""Tables of 256 counters: clearing them, and writing them out with a vector prefix sum."""

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import I1, Buffer, Operand, Value, Var
from tilehist.passes.host.simd.isa import Isa, lanes_for

NOT_ADDING = b.Constant(0, I1)


def clear(isa: Isa, counters: Buffer, count: Operand = BINS) -> None:
    width = lanes_for(isa, counters)
    with b.loop(0, count, width, name="bin") as bin:
        counters.store(bin, b.zeros(width, counters.element))


def write_counts(
    isa: Isa, counts: Buffer, out: Buffer, cumulative: bool, adding: Value = NOT_ADDING
) -> None:
    """Write the counts to `out`, or if `adding` add them. It may be `counts`, or be narrower."""
    width = lanes_for(isa, counts)
    below = Var(b.zeros(width, counts.element), "below")
    with b.loop(0, BINS, width, name="bin") as bin:
        values = counts.load(bin, width)
        if cumulative:
            sums = b.running_sums(values)
            values = sums + below
            below += b.last_lane_everywhere(sums)
        values = values.to(out.element)
        with b.when(adding):
            out.store(bin, values + out.load(bin, width))
        with b.otherwise():  # It may never have been written, so it is not read.
            out.store(bin, values)
