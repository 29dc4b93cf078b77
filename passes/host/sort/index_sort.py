"""
Stable sorting of indices by their elements' keys.

One pass surveys the keys, and what it finds chooses the method. Keys that span few values are
counted. Otherwise each index travels in a word, below as much of its key as fits, so that sorting
the words is stable.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import count_lanes
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.loops import bit_length, covering, low_bits, only_if
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.sort import counting_sort, nearly_sorted
from tilehist.passes.host.sort.word_sort import JOINED, WORD_BITS, keep_bits, sort_words

FEW = 16
"""Up to this many keys are placed by comparing each with all. More fill a step of any loop here."""


@dataclass(frozen=True, eq=False)
class Sorting:
    """Some elements of a row, whose indices are to be sorted."""

    choice: KernelChoice
    row: Run
    order: Order
    chosen: Run | None
    """The elements, in the order of the indices; None for the whole row, with no indices yet."""
    indices: Buffer
    spare: Buffer
    """As many 64-bit words as there are indices."""
    most: int | None = None
    """A static bound on the number of indices, which spares the code for more."""

    def has_at_most(self, count: int) -> bool:
        return self.most is not None and self.most <= count

    @property
    def run(self) -> Run:
        return self.row if self.chosen is None else self.chosen

    @property
    def step(self) -> int:
        """The elements that a vector loop takes at a time."""
        return min(max(self.row.isa.register_bytes // self.order.element.size, 8), FEW)

    @property
    def index_bits(self) -> Value:
        return bit_length(self.row.length - 1)


@dataclass(frozen=True, eq=False)
class _Survey:
    least: Value
    greatest: Value
    falls: Value
    """How many keys are less than the one before them."""


def sort_indices(job: Sorting) -> None:
    """Among equal keys, the indices must come in ascending order, and keep it."""
    # In a function of its own, the sort would not see static sizes.
    (b.outlined(_sort_indices) if job.most is None else _sort_indices)(job)


def _sort_indices(job: Sorting) -> None:
    are_few = (job.run.length <= FEW) | job.has_at_most(FEW)
    b.either(are_few, partial(_place_by_comparing, job), partial(_sort_many, job))


def _sort_many(job: Sorting) -> None:
    count, keys = job.run.length, _survey(job)
    is_sorted = keys.falls == 0
    if job.chosen is None:
        is_reversed = keys.falls == count - 1
        is_sorted = is_sorted | is_reversed
        with b.when(is_sorted):
            _count_off(job.indices, count, is_reversed)
    with b.when(~is_sorted):
        b.either(
            job.choice.prefers("counting") & (job.order.element.size == 1),
            lambda: _count_bytes(job),
            lambda: _sort_as_words(job, keys),
        )


def _survey(job: Sorting) -> _Survey:
    run, width = job.run, job.step
    first = b.splat(job.order.key(run.elements[0]), width)
    least, greatest, falls = Var(first, "least"), Var(first, "greatest"), Var(0, "falls")
    seen = Var(0, "seen")
    with covering(run.length - 1, width) as position:
        before, after = (job.order.key(run.elements.load(position + n, width)) for n in (0, 1))
        least.set(b.minimum(least, after))
        greatest.set(b.maximum(greatest, after))
        falls += count_lanes(b.to_bits(after < before).to(I64) >> (seen - position).to(I64))
        seen += width
    return _Survey(b.reduce("minui", least), b.reduce("maxui", greatest), falls.get())


def _count_off(indices: Buffer, count: Value, backwards: Value) -> None:
    first, stride = b.where(backwards, count - 1, 0).to(I64), b.where(backwards, -1, 1).to(I64)
    numbers, whole = Var(b.step(8, I64) * stride + first, "numbers"), b.round_down(count, 8)
    with b.loop(0, whole, 8) as position:
        indices.store(position, numbers.get())
        numbers += stride * 8
    with b.loop(whole, count) as position:
        indices[position] = position.to(I64) * stride + first


def _set_indices_aside(job: Sorting) -> Callable[[Value], Value]:
    """Free the result for writing. Returns what gives the index of the element at a position."""
    if job.chosen is None:
        return lambda position: position.to(I64)
    with b.loop(0, job.run.length) as position:
        job.spare[position] = job.indices[position]
    return lambda position: job.spare[position]


def _place_by_comparing(job: Sorting) -> None:
    run, index_at = job.run, _set_indices_aside(job)
    keys = b.local(FEW, run.elements.element, "keys")
    keys.store(0, b.zeros(FEW, keys.element))
    with b.loop(0, run.length) as position:
        keys[position] = run.elements[position]
    all_keys = job.order.key(keys.load(0, FEW))
    keys.store(0, all_keys)
    present = low_bits(run.length)
    with b.loop(0, run.length) as position:
        own, earlier = keys[position], low_bits(position)
        less, equal = b.to_bits(all_keys < own).to(I64), b.to_bits(all_keys == own).to(I64)
        job.indices[count_lanes((less & present) | (equal & earlier))] = index_at(position)


def _count_bytes(job: Sorting) -> None:
    run, index_at = job.run, _set_indices_aside(job)
    counting_sort.sort_bytes(run, job.order, index_at, job.indices)


@dataclass(frozen=True, eq=False)
class _Packing:
    """How keys from `least` to `greatest` go into words, above their indices."""

    least: Value
    greatest: Value
    index_bits: Value

    @property
    def dropped_bits(self) -> Value:
        """The low bits of a key for which there is no room."""
        return bit_length(self.greatest - self.least) + self.index_bits - self.word_bits

    @property
    def word_bits(self) -> Value:
        return b.minimum(bit_length(self.greatest - self.least) + self.index_bits, WORD_BITS)

    def word(self, key: Value, origin: Value) -> Value:
        offset = (key - self.least).to(I64) >> self.dropped_bits.to(I64)
        # The mask changes nothing, unless the row was overwritten after it was surveyed.
        return ((offset << self.index_bits.to(I64)) | origin) & low_bits(self.word_bits)


@b.outlined
def _pack(job: Sorting, packing: _Packing, words: Buffer) -> None:
    """`words` may be the indices themselves."""
    run, width, index_mask = job.run, job.step, low_bits(packing.index_bits)
    with covering(run.length, width) as position:
        counted = b.step(width, I64) + position.to(I64)
        origins = counted if job.chosen is None else job.indices.load(position, width) & index_mask
        keys = job.order.key(run.elements.load(position, width))
        words.store(position, packing.word(keys, origins))


def _sort_as_words(job: Sorting, keys: _Survey) -> None:
    count, packing = job.run.length, _Packing(keys.least, keys.greatest, job.index_bits)
    key_bits = bit_length(keys.greatest - keys.least)
    is_nearly_sorted = job.choice.prefers(
        "nearly-sorted", keys.falls * nearly_sorted.RARITY <= count
    )
    with b.when(~is_nearly_sorted & counting_sort.takes(job.choice, key_bits, count)):
        pack = partial(_pack, job, packing)
        counting_sort.sort_digits(pack, job.indices, job.spare, count, key_bits, job.index_bits)
    with b.otherwise():
        _pack(job, packing, job.spare)
        # An index has at most 40 bits, so 16 more always fit.
        may_drop = (job.index_bits + job.order.element.bits > WORD_BITS) & (
            job.order.element.bits > 16
        )
        has_dropped = may_drop & (packing.dropped_bits > 0)
        keep = b.where(has_dropped, -1, low_bits(job.index_bits))
        splits = not job.has_at_most(JOINED)
        arguments = (job.row.isa, job.spare, job.indices, count, packing.word_bits, keep, splits)
        b.either(
            is_nearly_sorted,
            partial(nearly_sorted.sort_nearly_sorted, *arguments, keys.falls),
            partial(sort_words, *arguments),
        )
        only_if(has_dropped, partial(_settle_ties, job))


def _settle_ties(job: Sorting) -> None:
    """Sort again each stretch of words that agree in the part of the key that they hold."""
    words, count, index_mask = job.indices, job.run.length, low_bits(job.index_bits)
    start = Var(0, "start")
    with b.repeat_while(lambda: start + 1 < count):
        first = b.minimum(start, count - 9)
        agree = b.to_bits((words.load(first, 8) ^ words.load(first + 1, 8)) <= index_mask)
        ahead = agree.to(I64) >> (start - first).to(I64)
        with b.when(ahead == 0):
            start += 8
        with b.otherwise():
            start += b.trailing_zeros(ahead).to(INDEX)
            word, stop = words[start], Var(start + 2, "stop")
            with b.repeat_while(
                lambda: (stop < count) & ((words[b.minimum(stop, count - 1)] ^ word) <= index_mask)
            ):
                stop += 1
            is_settled = _sort_again(job, words + start.get(), stop - start)
            start.set(b.where(is_settled, stop, start))
    keep_bits(words, count, index_mask)


def _sort_again(job: Sorting, words: Buffer, count: Value) -> Value:
    """Sort by the keys, within their own narrower range. Returns whether all of them fitted."""
    index_mask = low_bits(job.index_bits)
    least, greatest = Var(Constant(-1, I64), "least"), Var(Constant(0, I64), "greatest")
    with b.loop(0, count) as position:
        key = job.order.key(job.row.elements[(words[position] & index_mask).to(INDEX)]).to(I64)
        job.spare[position] = key
        least.set(b.minimum(least, key))
        greatest.set(b.maximum(greatest, key))
    packing = _Packing(least.get(), greatest.get(), job.index_bits)
    with b.when(least < greatest):
        with b.loop(0, count) as position:
            job.spare[position] = packing.word(job.spare[position], words[position] & index_mask)
        all_bits, splits = Constant(-1, I64), not job.has_at_most(JOINED)
        sort_words(job.row.isa, job.spare, words, count, packing.word_bits, all_bits, splits)
    return packing.dropped_bits == 0
