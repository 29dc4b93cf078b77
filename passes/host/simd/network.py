"""
Batcher's bitonic sorting network, for vectors of any width.

The numbers lie in a buffer of vectors. A *column* is one lane of all of them, so comparing two
vectors is a step in every column at once, and needs no shuffle:

    vector 0    5 2 9 4       sort_columns    1 2 3 0       sort_whole    0 2 4 7
    vector 1    1 7 3 0       ----------->    5 7 9 4       --------->    1 3 5 9

Eight vectors at a time pass through three stages in registers. The rest is loops, so the code is
the same for any count. Equal numbers are not told apart. They are unsigned, except that those of 64
bits are signed, since AVX2 compares no others.
"""

from collections.abc import Sequence

from xdsl.dialects import arith

from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I64, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.simd.isa import Isa, lanes_for
from tilehist.passes.host.simd.loops import bit_length

GROUP = 8
"""The vectors that are in registers together. AVX2 has 16 registers, and needs some to spare."""
QUAD = 4
"""Transposing works on squares of this size, whose 32-bit lanes need only the cheap shuffles."""


def bias_for(numbers: Buffer) -> Value:
    """XOR with this turns a key into a number that sorts in the same place, and back."""
    return Constant((numbers.element == I64) << 63, numbers.element)


def padding_for(numbers: Buffer) -> Value:
    """The greatest number."""
    return ~bias_for(numbers)


def is_less(lhs: Value, rhs: Value) -> Value:
    return b.compare(Predicate.SLT if lhs.bits == 64 else Predicate.ULT, lhs, rhs)


def _lesser(lhs: Value, rhs: Value) -> Value:
    return b.binary(arith.MinSIOp if lhs.bits == 64 else arith.MinUIOp, lhs, rhs)


def _greater(lhs: Value, rhs: Value) -> Value:
    return b.binary(arith.MaxSIOp if lhs.bits == 64 else arith.MaxUIOp, lhs, rhs)


def padded_count(count: Operand) -> Value:
    """How many vectors the network works on to sort `count` of them: a power of two."""
    return b.index(1) << bit_length(b.maximum(count, GROUP) - 1)


def in_order(vectors: Sequence[Value]) -> list[Value]:
    """Sort each lane of a few vectors in registers, by Batcher's merge exchange."""
    vectors, count, size = list(vectors), len(vectors), 1
    while size < count:
        distance = size
        while distance:
            for start in range(distance % size, count - distance, 2 * distance):
                for low in range(start, min(start + distance, count - distance)):
                    if low // (2 * size) == (low + distance) // (2 * size):
                        _exchange(vectors, low, low + distance)
            distance //= 2
        size *= 2
    return vectors


def insert(least: Sequence[Var], numbers: Value) -> None:
    """Keep each lane's least numbers so far, in order."""
    for kept in least:
        numbers, lesser = _greater(kept, numbers), _lesser(kept, numbers)
        kept.set(lesser)


def sort_columns(isa: Isa, numbers: Buffer, count: Value) -> None:
    """Sort each column of `count` vectors. The buffer must have room for `padded_count(count)`."""
    _sort_stretches(isa, numbers, count, padded_count(count))


def sort_least(isa: Isa, numbers: Buffer, count: Value, wanted: Value) -> None:
    """Like `sort_columns`, but only the vectors up to and including number `wanted` are right."""
    width, size = lanes_for(isa, numbers), padded_count(b.minimum(wanted, count))
    _sort_stretches(isa, numbers, count, size)
    with b.when(size < count):
        stretch = size * width
        end = Var(((count + size - 1) & (0 - size)) * width, "end")
        next_least = Var(b.splat(padding_for(numbers), width), "next_least")
        # Of two stretches, a merge's first stage finds the lesser half. The other is dropped.
        with b.repeat_while(lambda: end > stretch):
            merged = (end // 2) & (0 - stretch)
            with b.loop(0, merged, width) as position:
                pair = [numbers.load(place, width) for place in (position, end - width - position)]
                numbers.store(position, _lesser(*pair))
                next_least.set(_lesser(next_least, _greater(*pair)))
            _finish_merges(isa, numbers, merged, stretch)
            end -= merged
        numbers.store(stretch, next_least.get())


@b.outlined
def _sort_stretches(isa: Isa, numbers: Buffer, count: Value, size: Value) -> None:
    """Sort the columns of each `size` vectors, after filling up the last with padding."""
    width = lanes_for(isa, numbers)
    end = count * width
    with b.loop(end, ((count + size - 1) & (0 - size)) * width, width, name="padding") as position:
        numbers.store(position, b.splat(padding_for(numbers), width))
    with b.loop(0, end, GROUP * width, name="group") as start:
        places = [number * width for number in range(GROUP)]
        group = numbers + start
        _store(group, places, in_order([group.load(place, width) for place in places]))

    # Padding never moves, so steps that would touch nothing else are left out.
    half = Var(GROUP * width, "half")
    with b.repeat_while(lambda: half < size * width):
        stride = half // (GROUP // 2)
        with b.loop(0, end - half, 2 * half, name="pair") as start:
            _begin_merge(numbers + start, stride, width)
        _finish_merges(isa, numbers, end, stride)
        half.set(half * 2)


@b.outlined
def sort_whole(isa: Isa, numbers: Buffer, count: Value) -> None:
    """
    Sort all the numbers in `count` vectors, which must be a `padded_count`.

    They end up column after column: the one of rank r is in lane r // count of vector r % count.
    """
    width = lanes_for(isa, numbers)
    end = count * width
    sort_columns(isa, numbers, count)
    for level in range(1, width.bit_length()):
        with b.loop(0, end // 2, width) as position:
            places = [position, end - width - position]
            first, last = (numbers.load(place, width) for place in places)
            _store(numbers, places, _merge_columns(first, last, 1 << level))
        _finish_merges(isa, numbers, end, end)


def transposed(quads: Sequence[Value]) -> list[Value]:
    """Four lanes from each of many rows, as four vectors that have one lane for each row."""
    return transposed_quads([b.concatenate(quads[row::QUAD]) for row in range(QUAD)])


def transposed_quads(vectors: Sequence[Value]) -> list[Value]:
    """Transpose each square that four neighbouring lanes of four vectors make."""
    width = b.lanes(vectors[0])

    def mix(first: Value, second: Value, picks: Sequence[int]) -> Value:
        """The same picks from each pair of quads, whose lanes are numbered 0 to 7."""
        lane_of = [pick % QUAD + pick // QUAD * width for pick in picks]
        return b.shuffle(first, second, (q + n for q in range(0, width, QUAD) for n in lane_of))

    pairs = [
        [mix(vectors[row], vectors[row + 1], picks) for row in (0, 2)]
        for picks in ([0, 4, 1, 5], [2, 6, 3, 7])
    ]
    return [mix(top, low, picks) for top, low in pairs for picks in ([0, 1, 4, 5], [2, 3, 6, 7])]


def _exchange(vectors: list[Value], low: int, high: int) -> None:
    pair = vectors[low], vectors[high]
    vectors[low], vectors[high] = _lesser(*pair), _greater(*pair)


def _halve(vectors: list[Value], distances: Sequence[int]) -> list[Value]:
    """The stages of a merge that compare vectors at these distances."""
    for distance in distances:
        for low in range(GROUP):
            if not low & distance:
                _exchange(vectors, low, low + distance)
    return vectors


def _store(numbers: Buffer, places: Sequence[Operand], vectors: Sequence[Value]) -> None:
    for place, vector in zip(places, vectors, strict=True):
        numbers.store(place, vector)


def _begin_merge(pair: Buffer, stride: Value, width: int) -> None:
    """The first three stages of merging two sorted halves. The first compares mirror images."""
    steps = [stride * number for number in range(GROUP)]
    with b.loop(0, stride, width) as offset:
        mirrored = stride - width - offset
        places = [step + (offset if n < GROUP // 2 else mirrored) for n, step in enumerate(steps)]
        vectors = [pair.load(place, width) for place in places]
        for low in range(GROUP // 2):
            _exchange(vectors, low, GROUP - 1 - low)
        _store(pair, places, _halve(vectors, [2, 1]))


@b.outlined
def _finish_merges(isa: Isa, numbers: Buffer, end: Value, unsorted: Value) -> None:
    """The remaining stages, once each number is in the right stretch of `unsorted` numbers."""
    width, stride = lanes_for(isa, numbers), Var(unsorted, "stride")
    with b.repeat_while(lambda: stride > width):
        # The last three stages may repeat some that are done, which changes nothing.
        stride.set(b.maximum(stride // GROUP, width))
        places, start = [stride * number for number in range(GROUP)], Var(0, "start")
        other_members = stride * (GROUP - 1)
        with b.repeat_while(lambda: start < end):
            group = numbers + start.get()
            _store(group, places, _halve([group.load(p, width) for p in places], [4, 2, 1]))
            start.set(((start | other_members) + width) & ~other_members)


def _merge_columns(first: Value, last: Value, columns: int) -> list[Value]:
    """For a vector and its mirror image, the stages across lanes that merge sets of `columns`."""
    width = b.lanes(first)

    def partners(vector: Value, flip: int) -> Value:
        return b.take(vector, (lane ^ flip for lane in range(width)))

    def blend(low: Value, high: Value, bit: int) -> Value:
        return b.shuffle(low, high, (lane + width * bool(lane & bit) for lane in range(width)))

    distance, mirrored = columns // 2, partners(last, columns - 1)
    low, high = _lesser(first, mirrored), _greater(first, mirrored)
    vectors = [blend(low, high, distance), partners(blend(high, low, distance), columns - 1)]
    while distance := distance // 2:
        pairs = [(vector, partners(vector, distance)) for vector in vectors]
        vectors = [blend(_lesser(*pair), _greater(*pair), distance) for pair in pairs]
    return vectors
