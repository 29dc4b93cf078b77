"""
Finding the key of a rank from a sample, with an exact fall-back.

A sample brackets the wanted key, one pass gathers the few elements inside the bracket, and radix
select finishes among them. A key that the sample shows to be tied is counted, never gathered. If
the counts show that the sample misled, radix select runs on the whole row.
"""

from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace

from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.builder import I1, INDEX, Constant, Value, Var
from tilehist.passes.host.select import brackets
from tilehist.passes.host.select.bit_select import FEW
from tilehist.passes.host.select.brackets import ONE_SIDED_RARITY, TWO_SIDED_RARITY, Sample
from tilehist.passes.host.select.lane_bests import LONGEST_STEP, greatest_key
from tilehist.passes.host.select.radix_select import Answer, Work, select
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import only_if
from tilehist.passes.host.simd.order import KeyRange, Order
from tilehist.passes.host.simd.scans import Hits, gather_range, gather_up_to, locate, tally

_OUTER_SHARE = 6
"""Ranks that are not within a sixth of the row from either end count as its middle."""
_SPARE_ROOM = 4
"""The candidates must have room for a quarter more than the sample leads one to expect."""
_PART_BYTES = 1 << 14
"""Half of a small L1 cache, so that a second look at a part finds it there."""


class LastKey:
    """A run's greatest key, which is looked for while other passes have the run in the cache."""

    def __init__(self, run: Run, order: Order, is_wanted: Value) -> None:
        self._run, self._order = run, order
        self._key = Var(Constant(0, run.elements.element), "last_key")
        self._seen = Var(b.where(is_wanted, 0, run.length), "seen")

    def get(self) -> Value:
        self._look_up_to(self._run.length)
        return self._key.get()

    @contextmanager
    def parts(self) -> Generator[Run]:
        """A loop over the run, for a pass of the caller's."""
        run = self._run
        step = b.where(self._seen < run.length, _PART_BYTES // self._order.element.size, run.length)
        with b.loop(0, run.length, step, name="part") as start:
            end = b.minimum(start + step, run.length)
            yield run.part(start, end - start)
            self._look_up_to(end)

    def _look_up_to(self, end: Value) -> None:
        with b.when(self._seen < end):
            start = b.minimum(self._seen, end - LONGEST_STEP)
            found = greatest_key(self._run.part(start, end - start), self._order)
            b.assign((self._key, self._seen), (b.maximum(self._key, found), end))


@dataclass(frozen=True, eq=False)
class _Edge:
    """One end of the bracket. If the sample has its key more than once, it is left outside."""

    key: Value
    is_tied: Value


def _is_sampled(choice: KernelChoice, run: Run, rank: Value) -> Value:
    can_be = run.length >= brackets.FEWEST_STRETCHES * brackets.STRETCH
    pays = run.length >= brackets.MIN_LENGTH
    if not run.isa.is_avx512:
        # Around the middle of a few keys, the bracket is too wide to gather without a compress.
        is_outer = b.minimum(rank, run.length - rank) * _OUTER_SHARE < run.length
        pays &= (run.length > FEW) | is_outer
    return can_be & choice.prefers("sampling", pays)


def _edge(sample: Sample, rank: Value, order: Order, work: Work, outermost: int) -> _Edge:
    """The sample's key of this rank; the outermost of all keys if the sample has no such rank."""
    key, is_tied = Var(Constant(outermost, signless(order.element))), Var(Constant(0, I1))
    with b.when((rank > 0) & (rank <= sample.size)):
        b.assign((key, is_tied), sample.key_at(rank, order, work))
    return _Edge(key.get(), is_tied.get())


def threshold(
    choice: KernelChoice,
    run: Run,
    order: Order,
    rank: Value,
    work: Work,
    last: LastKey | None = None,
) -> Answer:
    """The element of `rank`, from 1. A pass over the run also serves `last`."""
    kind, is_found = signless(order.element), Var(Constant(0, I1), "is_found")
    answer = [Var(Constant(0, kind), "key"), *(Var(0, name) for name in ("nth", "equal", "kept"))]

    def parts() -> AbstractContextManager[Run]:
        return nullcontext(run) if last is None else last.parts()

    def settle(source: Run, rank: Value, *, tight: bool = True) -> None:
        found = select(source, order, rank, work, tight=tight)
        b.assign((*answer, is_found), (found.key, found.nth, found.equal, found.kept, 1))

    def try_tie(edge: _Edge) -> None:
        with b.when(~is_found & edge.is_tied):
            below, equal = Var(0, "below"), Var(0, "equal")
            with parts() as part:
                more_below, more_equal = tally(part, order, edge.key)
                b.assign((below, equal), (below + more_below, equal + more_equal))
            with b.when((below < rank) & (rank <= below + equal)):
                b.assign((*answer, is_found), (edge.key, rank - below, equal, 0, 1))

    def by_sampling() -> None:
        sample = Sample.plan(run, rank, TWO_SIDED_RARITY, work)
        low = _edge(sample, sample.expected_rank - sample.margin, order, work, outermost=0)
        high = _edge(sample, sample.expected_rank + sample.margin, order, work, outermost=-1)
        between = KeyRange(order, low.key + low.is_tied.to(kind), high.key - high.is_tied.to(kind))
        may_lie_below = Var(Constant(1, I1), "may_lie_below")
        with b.when((low.key < high.key) & (between.low <= between.high)):
            found, below = Var(0, "found"), Var(0, "below")
            with parts() as part, b.when(found <= work.capacity):
                more, more_below = gather_range(part, between, work.after(found.get()))
                b.assign((found, below), (found + more, below + more_below))
            may_lie_below.set(rank <= below)
            with b.when((found <= work.capacity) & (below < rank) & (rank <= below + found)):
                settle(replace(run, elements=work.values, length=found.get()), rank - below)
        with b.when(may_lie_below):
            try_tie(low)
        try_tie(high)

    only_if(_is_sampled(choice, run, rank), by_sampling)
    with b.when(~is_found):
        settle(run, rank, tight=False)
    return Answer(*(part.get() for part in answer))


def top(
    choice: KernelChoice, run: Run, order: Order, best: Hits, candidates: Hits, work: Work
) -> None:
    """Fill `best` with the elements of least key, in the row's order."""
    k, kind = best.capacity, signless(order.element)

    def from_threshold() -> None:
        answer = threshold(choice, run, order, k, work)
        _collect(run, order, answer.key, answer.nth, best)

    def from_bound(sample: Sample, sample_rank: Value) -> None:
        last, is_tied = sample.key_at(sample_rank, order, work)
        found, is_filled = Var(0, "found"), Var(Constant(0, I1), "is_filled")
        with b.when(~is_tied | (last > 0)):
            found.set(gather_up_to(run, order, last - is_tied.to(kind), candidates, b.index(0)))
        with b.when((k <= found) & (found <= candidates.capacity)):
            shortlist = replace(run, elements=candidates.values, length=found.get())
            answer = select(shortlist, order, k, work)
            is_filled.set(_collect(shortlist, order, answer.key, answer.nth, best))
            _look_up_indices(best, candidates)
        with b.when((found < k) & is_tied):
            is_filled.set(_collect(run, order, last, k - found, best))
        with b.when(~is_filled):
            answer = select(run, order, k, work, tight=False)
            _collect(run, order, answer.key, answer.nth, best)

    sample = Sample.plan(run, k, ONE_SIDED_RARITY, work)
    sample_rank = sample.expected_rank + sample.margin
    likely = sample_rank * run.length // sample.size
    fits = (sample_rank <= sample.size) & (likely + likely // _SPARE_ROOM <= candidates.capacity)
    is_bounded = _is_sampled(choice, run, k) & fits
    b.either(is_bounded, lambda: from_bound(sample, sample_rank), from_threshold)


@b.outlined
def _collect(run: Run, order: Order, key: Value, ties: Value, best: Hits) -> Value:
    """Gather all keys below `key` and the first `ties` equal to it. Were there that many ties?"""
    cut, found = locate(run, order, key, ties) + 1, Var(0, "found")
    enough = cut <= run.length
    with b.when(enough):
        found.set(gather_up_to(run.part(0, cut), order, key, best, b.index(0)))
        with b.when(found < best.capacity):
            rest = run.part(cut, run.length - cut)
            found += gather_up_to(rest, order, key - 1, best.after(found.get()), cut)
    # A row that is overwritten meanwhile may yield too few. Every index must still lie in it.
    assert best.indices is not None
    with b.loop(found, best.capacity) as place:
        best.values[place], best.indices[place] = 0, 0
    return enough


def _look_up_indices(best: Hits, candidates: Hits) -> None:
    """Turn places among the candidates into places in the row."""
    places = best.indices
    assert places is not None
    assert candidates.indices is not None
    with b.loop(0, best.capacity) as number:
        places[number] = candidates.indices[places[number].to(INDEX)]
