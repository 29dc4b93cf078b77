"""
Radix select, rescaled: exact on any input, in a bounded number of passes.

Each pass spreads the keys still in question over 256 bins, and keeps the bin that holds the rank.
Spreading the actual range, not a fixed byte, wastes no pass on high bits that all keys share.
The last few keys are left to `bit_select`.
"""

from dataclasses import dataclass, replace

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Constant, Value, Var
from tilehist.passes.host.histogram.counters import clear, write_counts
from tilehist.passes.host.histogram.stage import count_by_compressing
from tilehist.passes.host.select.bit_select import FEW, select_among_few
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import count_lanes
from tilehist.passes.host.simd.order import KeyRange, Order
from tilehist.passes.host.simd.scans import Hits, extremes, gather_range


@dataclass(frozen=True, eq=False)
class Answer:
    """The element of some rank is the `nth`, from 1, of the `equal` elements that have `key`."""

    key: Value
    nth: Value
    equal: Value


def select(run: Run, order: Order, rank: Value, work: Hits, *, tight: bool = True) -> Answer:
    """
    The element of `rank`, from 1. The run is left alone, unless it lies in `work`.

    `tight` spends a pass on finding the range of the keys, which pays for any but a long row.
    """
    answer = [Var(Constant(0, run.elements.element), "key"), Var(0, "nth"), Var(0, "equal")]
    with b.when(run.length <= FEW):
        b.assign(answer, select_among_few(run, order, rank))
    with b.otherwise():
        keys = KeyRange(order, *extremes(run, order.all_keys)) if tight else order.all_keys
        b.assign(answer, _radix_select(run, keys, rank, work))
    return Answer(*(part.get() for part in answer))


@b.outlined
def _radix_select(run: Run, keys: KeyRange, rank: Value, work: Hits) -> tuple[Value, Value, Value]:
    low, high, rank, count = Var(keys.low), Var(keys.high), Var(rank, "rank"), Var(run.length)
    keys = KeyRange(keys.order, low, high)

    def narrow(source: Run) -> None:
        b.assign((low, high, rank, count), _narrow(source, keys, rank))

    def tighten(source: Run) -> None:
        b.assign((low, high), extremes(source, keys))

    # Until the bin fits in the work buffer, each pass reads the whole run.
    with b.when(low < high):
        narrow(run)
    with b.repeat_while(lambda: (low < high) & (count > work.capacity)):
        tighten(run)
        with b.when(low < high):
            narrow(run)

    def keep_bin(source: Run) -> None:
        # This is the bin's count again, unless the row was overwritten in the meantime.
        count.set(b.minimum(gather_range(source, keys, work)[0], work.capacity))

    kept = replace(run, elements=work.values, length=count)
    with b.when(low < high):
        keep_bin(run)
    with b.repeat_while(lambda: (low < high) & (count > FEW)):
        whole = replace(kept, length=count.get())
        tighten(whole)
        with b.when(low < high):
            narrow(whole)
            keep_bin(whole)
    with b.when((low < high) & (count > 0)):
        b.assign((low, rank, count), select_among_few(kept, keys.order, rank))
    return low.get(), rank.get(), count.get()


@b.outlined
def _narrow(run: Run, keys: KeyRange, rank: Value) -> tuple[Value, Value, Value, Value]:
    """The least and greatest key of the bin that holds the rank, the rank in it, and its size."""
    counts = b.local(BINS, I64, "counts")
    clear(run.isa, counts)
    count_by_compressing(run, keys, counts)
    write_counts(run.isa, counts, counts, cumulative=True)
    bin, rank = Var(0, "bin"), b.minimum(rank, counts[BINS - 1].to(INDEX))
    with b.loop(0, BINS, 32) as position:
        bin += count_lanes(counts.load(position, 32) < rank.to(I64))
    before = b.where(bin > 0, counts[b.maximum(bin, 1) - 1], 0).to(INDEX)
    low = keys.low + (bin.to(I64).to(keys.low.type) << keys.shift)
    span = (Constant(1, low.type) << keys.shift) - 1
    return (
        low,
        low + b.minimum(span, keys.high - low),
        rank - before,
        counts[bin].to(INDEX) - before,
    )
