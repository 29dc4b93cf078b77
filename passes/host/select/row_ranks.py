"""
Some ranks of one line, whose elements lie side by side.

Each of three methods finds the ranks' keys. A few ranks are searched for one by one, and the
neighbour of a rank, or the last rank, needs no search of its own. For more, a short line is sorted
and a long one is counted.
"""

from collections.abc import Sequence
from dataclasses import replace

from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.builder import I1, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select import lane_maxima, rank_counting
from tilehist.passes.host.select.bit_select import select_among_few
from tilehist.passes.host.select.radix_select import Work
from tilehist.passes.host.select.rank_sorting import (
    Wanted,
    find_by_sorting,
    must_be_located,
    sorting_scratch,
)
from tilehist.passes.host.select.request import Request
from tilehist.passes.host.select.threshold import LastKey, threshold
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.loops import insert_sorted
from tilehist.passes.host.simd.scans import key_after, locate, tally
from tilehist.passes.kernels.keys import bits_of_key
from tilehist.runtime.elements import Element
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_MOST_SEARCHES = 3
_MOST_LISTED = 2 * _MOST_SEARCHES + 1
"""Each search may come with a neighbour, and the last rank with all of them."""
_SORTED_PER_SEARCH = 256
"""Measured: sorting this many elements takes as long as one search among them."""
_LONGEST_SORTED = 4096
"""Measured: two searches take as long as sorting, up to this many elements."""
_NUMBER_BITS = 4
"""Enough to number `_MOST_LISTED` ranks."""


def scratch_for(element: Element, length: Size, count: Size) -> list[Scratch]:
    """The buffers of `Wanted`, of `Work`, and of the methods that this many ranks may need."""
    pieces = [Scratch(size, (count,), extra=1) for size in (8, element.size)]
    pieces.append(Work.scratch(element.size, length))
    if count != 1:
        sorted_length = length if _has_many(count) else formula("min", length, _LONGEST_SORTED)
        pieces += sorting_scratch(element.size, sorted_length, count)
    if _has_many(count):
        pieces += rank_counting.scratch_for(element.size, length, count)
    return pieces


def _has_many(count: Size | None) -> bool:
    """Whether there may be more ranks than a search for each would pay for."""
    return not isinstance(count, int) or count > _MOST_SEARCHES


def select_in_line(
    request: Request, line: Value, elements: Buffer, scratch: Sequence[Buffer]
) -> None:
    ranks, keys, candidates, *others = scratch
    run, order = Run(request.isa, elements, request.length(line)), request.order
    count, has_indices = request.count, request.indices is not None
    wanted, has_many = Wanted(count, ranks, keys), len(others) > 2
    search = _Search(request, run, wanted, Work.of(candidates, request.longest))

    def by_sorting() -> None:
        find_by_sorting(run, order, wanted, tuple(others[:2]), has_indices, has_many)

    def by_counting() -> None:
        rank_counting.find_by_counting(run, order, wanted, others, has_indices)

    def all_at_once() -> None:
        b.either(
            rank_counting.pays(run, order) if has_many else Constant(0, I1), by_counting, by_sorting
        )

    def several() -> None:
        searches, length = search.list_ranks(), run.length
        longest = b.where(
            searches > 1,
            _LONGEST_SORTED * (searches - 1) if has_many else _LONGEST_SORTED,
            _SORTED_PER_SEARCH,
        )
        is_short = (length <= _SORTED_PER_SEARCH) | (length <= longest)
        b.either(
            is_short | ((searches > _MOST_SEARCHES) & has_many), all_at_once, search.one_by_one
        )

    with b.when((run.length > 0) & (count > 0)):
        with b.loop(0, count, name="number") as number:
            ranks[number] = b.maximum(request.rank(line, number, run.length), 1).to(I64)
        if others:
            several()
        else:
            search.only_one()
        _fetch(request, line, run, wanted)
    with b.loop(0, count, name="number") as number:
        with b.when(request.rank(line, number, run.length) == 0):
            request.values.at(line, number)[0] = 0
            if request.indices is not None:
                request.indices.at(line, number)[0] = -1


class _Search:
    def __init__(self, request: Request, run: Run, wanted: Wanted, work: Work) -> None:
        self._request, self._run, self._wanted, self._work = request, run, wanted, work
        self._order, self._kind = request.order, signless(request.order.element)
        self._listed = b.local(_MOST_LISTED, I64, "listed")

    def list_ranks(self) -> Value:
        """List the ranks from the least, each above its number. Returns the searches they need."""
        wanted, listed, searches = self._wanted, self._listed, Var(_MOST_SEARCHES + 1, "searches")
        with b.when((wanted.count <= _MOST_LISTED) & (self._run.length > _SORTED_PER_SEARCH)):
            with b.loop(0, wanted.count, name="number") as number:
                insert_sorted(
                    listed, number, (wanted.ranks[number] << _NUMBER_BITS) | number.to(I64)
                )
            searches.set(0)
            reached = Var(0, "reached")
            with b.loop(0, wanted.count, name="place") as place:
                rank = (listed[place] >> _NUMBER_BITS).to(INDEX)
                is_new = (rank > reached) & (rank < self._run.length)
                searches += is_new.to(INDEX)
                reached.set(b.where(is_new, rank + 1, reached))
        return b.maximum(searches, 1)

    def only_one(self) -> None:
        request, wanted = self._request, self._wanted
        is_given = isinstance(request.ranks, Value) and request.length_of is None
        rank = request.rank(0, 0, request.longest) if is_given else wanted.ranks[0].to(INDEX)
        found = self._find(rank, Constant(0, I1), None)
        wanted.keys[0], wanted.ranks[0] = found[0], found[1].to(I64)

    def one_by_one(self) -> None:
        wanted, run, order = self._wanted, self._run, self._order

        def rank_at(place: Value) -> Value:
            return (self._listed[b.minimum(place, wanted.count - 1)] >> _NUMBER_BITS).to(INDEX)

        last = LastKey(run, order, rank_at(wanted.count) == run.length)
        searched, nth = Var(-1, "searched"), Var(0, "nth")
        key, following = (Var(Constant(0, self._kind), name) for name in ("key", "following"))
        with b.loop(0, wanted.count, name="place") as place:
            rank, number = rank_at(place), self._listed[place].to(INDEX) % (1 << _NUMBER_BITS)
            with b.when((rank > searched + 1) & (rank == run.length)):
                greatest, equal = last.get(), Var(1, "equal")
                with b.when(must_be_located(greatest, order, self._request.indices is not None)):
                    equal.set(tally(run, order, greatest)[1])
                wanted.keys[number], wanted.ranks[number] = greatest, equal.to(I64)
            with b.otherwise():
                with b.when(rank > searched + 1):
                    has_neighbour = Var(Constant(0, I1), "has_neighbour")
                    with b.loop(place, wanted.count, name="later") as later:
                        has_neighbour |= rank_at(later) == rank + 1
                    b.assign((key, nth, following), self._find(rank, has_neighbour.get(), last))
                    searched.set(rank)
                is_next = rank > searched
                wanted.keys[number] = own = b.where(is_next, following, key)
                wanted.ranks[number] = b.where(own == key, nth + is_next.to(INDEX), 1).to(I64)

    def _find(self, rank: Value, has_neighbour: Value, last: LastKey | None) -> list[Value]:
        """The key of a rank, its rank among its equals, and if asked for, the next rank's key."""
        request, run, order = self._request, self._run, self._order
        key, following = (Var(Constant(0, self._kind), name) for name in ("key", "following"))
        nth, depth = Var(0, "nth"), rank + has_neighbour.to(INDEX)

        def settle(own: Value, own_nth: Value, equal: Value, near: Run) -> None:
            b.assign((key, nth, following), (own, own_nth, own))
            if has_neighbour.known != 0:
                with b.when(has_neighbour & (own_nth >= equal)):
                    following.set(key_after(near, order, own))
                    with b.when(following <= own):
                        following.set(key_after(run, order, own))

        def from_shortlist() -> None:
            listed = lane_maxima.shortlist(run, order, depth)
            near = Run(run.isa, listed.values, listed.capacity)
            settle(*select_among_few(near, order, rank), near)

        def from_threshold() -> None:
            found = threshold(request.choice, run, order, rank, self._work, last)
            near = replace(run, elements=self._work.values, length=found.kept)
            settle(found.key, found.nth, found.equal, near)

        is_listed = lane_maxima.makes_shortlist(request.choice, run, depth)
        b.either(is_listed, from_shortlist, from_threshold)
        return [key.get(), nth.get(), following.get()]


def _fetch(request: Request, line: Value, run: Run, wanted: Wanted) -> None:
    """Turn the keys into elements. Ascending ranks among equal keys share one pass."""
    order, indices = request.order, request.indices
    previous, passed, col = Var(wanted.keys[0], "previous"), Var(0, "passed"), Var(0, "col")
    with b.loop(0, wanted.count, name="number") as number:
        key, out = wanted.keys[number], request.values.at(line, number)
        out[0] = bits_of_key(order.unreversed(key), order.element)
        with b.when(must_be_located(key, order, indices is not None)):
            nth = wanted.ranks[number].to(INDEX)
            with b.when((key != previous) | (nth <= passed)):
                b.assign((passed, col), (0, 0))
            distance = locate(run.part(col, run.length - col), order, key, nth - passed)
            found = b.minimum(col + distance, run.length - 1)
            b.assign((previous, passed, col), (key, nth - 1, found))
            out[0] = run.elements[col]
            if indices is not None:
                indices.at(line, number)[0] = col.to(indices.buffer.element)
