"""
Radix select, rescaled: exact on any input, in a bounded number of passes.

Each pass spreads the keys still in question over 256 bins, and keeps the bin that holds the rank.
Spreading the actual range, not a fixed byte, wastes no pass on high bits that all keys share.
The last few keys are left to `bit_select`.
"""

from dataclasses import dataclass, replace

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.histogram.counters import clear, write_counts
from tilehist.passes.host.histogram.stage import count_by_compressing
from tilehist.passes.host.select.bit_select import FEW, select_among_few
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import count_lanes
from tilehist.passes.host.simd.order import KeyRange, Order
from tilehist.passes.host.simd.scans import Hits, extremes, gather_range
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

ROW_SHARE = 5
"""Candidates get a fifth of a row's bytes, which is several times what a sample's bracket needs."""
_SPARE_CANDIDATES = 4096
"""Room beyond that share, so that short rows have enough too."""
_MOST_CANDIDATES = 1 << 22
"""The share stops growing here. The bracket of a median still fits up to 300 million elements."""


@dataclass(frozen=True, eq=False)
class Answer:
    """The element of some rank is the `nth`, from 1, of the `equal` elements that have `key`."""

    key: Value
    nth: Value
    equal: Value
    kept: Value
    """So many elements now lie at the start of the work buffer: all in a range around `key`."""


@dataclass(frozen=True, eq=False)
class Work(Hits):
    """Room for the candidates of one row."""

    is_few: bool
    """Whether the row is known to be so short that `bit_select` does all the work."""

    @staticmethod
    def scratch(item_bytes: int, length: Size, share: int = ROW_SHARE) -> Scratch:
        """There is room for one candidate per `share` elements."""
        shared = formula("min", formula("div", length, share), _MOST_CANDIDATES)
        capacity = formula("min", formula("add", shared, _SPARE_CANDIDATES), length)
        return Scratch(item_bytes, (capacity,))

    @staticmethod
    def of(values: Buffer, length: Value, share: int = ROW_SHARE) -> "Work":
        capacity = b.minimum(length // share, _MOST_CANDIDATES) + _SPARE_CANDIDATES
        return Work(values, None, b.minimum(capacity, length), (length <= FEW).known == 1)


def select(run: Run, order: Order, rank: Value, work: Work, *, tight: bool = True) -> Answer:
    """
    The element of `rank`, from 1. The run is left alone, unless it lies in `work`.

    `tight` spends a pass on finding the range of the keys, which pays for any but a long row.
    """
    answer = [Var(Constant(0, run.elements.element), "key")]
    answer += [Var(0, name) for name in ("nth", "equal", "kept")]

    def among_few() -> None:
        kept = run.length if run.elements is work.values else 0
        b.assign(answer, (*select_among_few(run, order, rank), kept))

    def among_many() -> None:
        keys = KeyRange(order, *extremes(run, order.all_keys)) if tight else order.all_keys
        b.assign(answer, _radix_select(run, keys, rank, work))

    b.either((run.length <= FEW) | work.is_few, among_few, among_many)
    return Answer(*(part.get() for part in answer))


@b.outlined
def _radix_select(run: Run, keys: KeyRange, rank: Value, work: Work) -> tuple[Value, ...]:
    low, high, rank, count = Var(keys.low), Var(keys.high), Var(rank, "rank"), Var(run.length)
    keys, in_work = KeyRange(keys.order, low, high), Var(0, "in_work")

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
        in_work.set(count)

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
    return low.get(), rank.get(), count.get(), in_work.get()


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
    high = low + b.minimum(span, keys.high - low)
    return low, high, rank - before, counts[bin].to(INDEX) - before
