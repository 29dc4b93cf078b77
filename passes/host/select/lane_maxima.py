"""
Finding a few best elements in one read of the row, from the best key in each lane of each chunk.

The bests of different lanes belong to different elements, so the k-th best of them is a certain
bound: no sample can mislead. Only the lanes whose best is within the bound are read again.
"""

from dataclasses import replace

from tilehist.passes import builder as b
from tilehist.passes.builder import I1, I16, I32, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select.bit_select import select_among_few
from tilehist.passes.host.select.lane_bests import LONGEST_STEP, best_keys, fetch_ahead
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa, mask_lanes_for
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import bit_length, lane_bits, local_row
from tilehist.passes.host.simd.network import GROUP, padded_count, sort_whole
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import Hits, gather_up_to

CHUNK = LONGEST_STEP
MOST_WANTED = 128
MOST_LISTED = 2 * MOST_WANTED + 2 * CHUNK
"""The list is cut back to k once it has twice that and half a chunk. A chunk may come on top."""

_CHUNKS_PER_BOUND = 512
"""The chunks between two updates of the bound. They are still in the cache when read again."""
_CHUNKS_FETCHED = 32
"""Memory is idle while lanes are read again, so up to this many chunks are fetched meanwhile."""
_LEADERS_PER_WANTED = 2
"""With twice as many lanes as wanted elements, about 1.4 times as many are within the bound."""


def makes_shortlist(choice: KernelChoice, run: Run, k: Value) -> Value:
    """Whether to call `shortlist`. With too few lanes, the bound would leave little out."""
    # Measured: for the largest k, a sample wins until the row is four times that long.
    needed = k * b.where(k > MOST_WANTED // 2, 4 * _LEADERS_PER_WANTED, _LEADERS_PER_WANTED)
    has_lanes = run.length // CHUNK * mask_lanes_for(run.isa, run.elements) >= needed
    return (k > 0) & (k <= MOST_WANTED) & choice.prefers("lane-maxima", has_lanes)


def shortlist(run: Run, order: Order, k: Value) -> Hits:
    """A few elements in the row's order, among which are the k best. They fill their buffers."""
    values = local_row(MOST_LISTED, run.elements.element, "listed_values")
    hits = Hits(values, local_row(MOST_LISTED, I64, "listed_indices"), b.index(MOST_LISTED))
    return replace(hits, capacity=_shortlist(run, order, k, hits))


@b.outlined
def _shortlist(run: Run, order: Order, k: Value, hits: Hits) -> Value:
    kind, width, tag_width = (
        run.elements.element,
        mask_lanes_for(run.isa, run.elements),
        run.isa.register_bytes // 4,
    )
    bests = b.local(_CHUNKS_PER_BOUND * width, kind, "bests")
    listed = b.local(_CHUNKS_PER_BOUND + 1, I16, "listed")
    leaders = b.local(max(MOST_WANTED * _LEADERS_PER_WANTED, GROUP * tag_width), kind, "leaders")
    leader_count = padded_count((k * _LEADERS_PER_WANTED - 1) // tag_width + 1) * tag_width
    with b.loop(0, leader_count, width) as position:
        leaders.store(position, b.splat(Constant(-1, kind), width))

    found, start, whole = Var(0, "found"), Var(0, "start"), b.round_down(run.length, CHUNK)
    bound, can_improve = Var(Constant(-1, kind), "bound"), Var(Constant(1, I1), "can_improve")

    def gather(first: Value, count: Value | int) -> None:
        some = run.part(first, count)
        found.set(found + gather_up_to(some, order, bound.get(), hits.after(found.get()), first))

    with b.repeat_while(lambda: (start < whole) & can_improve):
        chunks = b.minimum((whole - start) // CHUNK, _CHUNKS_PER_BOUND)
        with b.loop(0, chunks, name="chunk") as chunk:
            keys = best_keys(run.part(start + chunk * CHUNK, CHUNK), order, width)
            bests.store(chunk * width, keys)
            place = (chunk * width) & (leader_count - 1)
            leaders.store(place, b.minimum(leaders.load(place, width), keys))
        bound.set(b.minimum(bound, _at_least_kth(run, leaders, leader_count, k)))

        def lanes_within(chunk: Value) -> Value:
            return lane_bits(bests.load(chunk * width, width) <= bound.get())

        count = Var(0, "count")
        with b.loop(0, chunks, name="chunk") as chunk:
            listed[count] = chunk.to(I16)
            count += (lanes_within(chunk) != 0).to(INDEX)
        with b.loop(0, count, name="number") as number:
            with b.when(number < _CHUNKS_FETCHED):
                fetch_ahead(run.elements + (start + (chunks + number) * CHUNK), CHUNK)
            chunk = listed[number].to(INDEX)
            lanes, first = lanes_within(chunk), start + chunk * CHUNK
            with b.when((lanes != 0) & can_improve):
                with b.when((lanes & (lanes - 1)) == 0):
                    lane = first + b.trailing_zeros(lanes).to(INDEX)
                    _gather_lane(run, order, lane, bound.get(), hits, found)
                with b.otherwise():
                    gather(first, CHUNK)
                # Ties, mostly. With k elements in hand, only a better key is of any use.
                with b.when(found >= 2 * k + CHUNK // 2):
                    last = keep_best(run.isa, order, k, replace(hits, capacity=found.get()))
                    found.set(k)
                    can_improve.set(last > 0)
                    bound.set(b.minimum(bound, last - 1))
        start += chunks * CHUNK
    with b.when((whole < run.length) & can_improve):
        gather(whole, run.length - whole)
    # A row that is overwritten meanwhile may yield too few.
    assert hits.indices is not None
    with b.loop(found, k) as place:
        hits.values[place], hits.indices[place] = 0, 0
    return b.maximum(found, k)


def _gather_lane(run: Run, order: Order, first: Value, last: Value, hits: Hits, found: Var) -> None:
    """Append the elements up to the key `last`, from one lane of a chunk."""
    width, lane = mask_lanes_for(run.isa, run.elements), run.elements + first
    elements = b.concatenate([lane.load(position, 1) for position in range(0, CHUNK, width)])
    within = Var(lane_bits(order.key(elements) <= last), "within")
    assert hits.indices is not None
    with b.repeat_while(lambda: within != 0):
        position = b.trailing_zeros(within).to(INDEX) * width
        hits.values[found], hits.indices[found] = lane[position], (first + position).to(I64)
        found += 1
        within &= within - 1


def _at_least_kth(run: Run, keys: Buffer, count: Value, k: Value) -> Value:
    """The k-th least key. For 64-bit keys, which the network cannot hold, a little more."""
    width = run.isa.register_bytes // 4
    tags = local_row(max(MOST_WANTED * _LEADERS_PER_WANTED, GROUP * width), I32, "tags")
    is_wide = keys.element == I64
    least, shift = _scale(keys, count, width) if is_wide else (Constant(0, keys.element),) * 2
    with b.loop(0, count, width) as position:
        offsets = (keys.load(position, width) - least) >> shift
        tags.store(position, (b.minimum(offsets, 0xFFFFFFFF) if is_wide else offsets).to(I32))
    vectors = count // width
    sort_whole(run.isa, tags, vectors)
    vector, lane = (k - 1) & (vectors - 1), (k - 1) >> bit_length(vectors - 1)
    tag = tags[vector * width + lane]
    if not is_wide:
        return tag.to(keys.element)
    offset = b.where(tag == -1, -1, ((tag.to(I64) + 1) << shift) - 1)
    return least + b.minimum(offset, ~least)


def _scale(keys: Buffer, count: Value, width: int) -> tuple[Value, Value]:
    """The least key, and a shift that fits the distance to any other in 31 bits."""
    greatest = Var(b.zeros(width, I64), "greatest")
    least = Var(~greatest, "least")
    with b.loop(0, count, width) as position:
        some = keys.load(position, width)
        least.set(b.minimum(least, some))
        greatest.set(b.maximum(greatest, some + 1))  # The key of an unused lane wraps to 0.
    low = b.reduce("minui", least)
    return low, (b.maximum(bit_length(b.reduce("maxui", greatest) - low), 31) - 31).to(I64)


@b.outlined
def keep_best(isa: Isa, order: Order, k: Value, listed: Hits) -> Value:
    """Move the k best to the front of a shortlist, in their order. Returns the last one's key."""
    last, nth, _ = select_among_few(Run(isa, listed.values, listed.capacity), order, k)
    kept, ties = Var(0, "kept"), Var(nth, "ties")
    assert listed.indices is not None
    with b.loop(0, listed.capacity) as position:
        value = listed.values[position]
        listed.values[kept], listed.indices[kept] = value, listed.indices[position]
        key = order.key(value)
        is_wanted_tie = (key == last) & (ties > 0)
        kept += ((key < last) | is_wanted_tie).to(INDEX)
        ties -= is_wanted_tie.to(INDEX)
    return last
