"""
A rank, its neighbour and the last rank of many columns that are too long for the network.

A *strip* is 64 neighbouring columns, each in a lane. Its keys are written out as one *plane* per
byte, so that a comparison covers 64 keys whatever their width. The answer is decided from its top
bit down: a bit is set if fewer keys than the rank lie below the answer with that bit. After each
byte, keys that differ drop out. No branch depends on the data.

    keys 5 2 7 4, rank 3    1 key is below 100, so set the bit; 3 are below 110, so do not;
                            2 are below 101, so set it. The answer is 101.
"""

from functools import partial

from xdsl.ir import Attribute

from tilehist.dialects.common.types import integer
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import I8, I16, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.select.request import Request
from tilehist.passes.host.simd.blocks import BLOCK, CACHE_LINE, Run, byte_planes
from tilehist.passes.host.simd.isa import Isa, lanes_for, mask_lanes_for
from tilehist.passes.host.simd.loops import covering
from tilehist.passes.host.simd.network import GROUP
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels.keys import bits_of_key, shares_its_key
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

_MOST_RANKS = 3
"""As many as a median has. For more, the network or a transpose is quicker."""
_LONGEST_BYTES = 1 << 14
"""The planes of a strip then fill an L2 cache of 1 MiB."""
_LONGEST_SORTED = {1: 16, 2: 32, 4: 32, 8: 16}
"""Measured, for each size of element: the network is quicker on columns up to this length."""
_FEW_ROWS = 64
_UNROLLED = 4
_BYTE_COUNT = 252
"""The rows that byte counters take at a time: a multiple of _UNROLLED, and below 256."""
_SIGN = 0x80
"""Planes hold their digits with this bit flipped, because AVX2 compares only signed bytes."""
_ROWS_AHEAD = 16


def scratch_for(element: Element, length: Size) -> Scratch:
    """The planes of one strip, and one more that marks the keys which have dropped out."""
    rows = formula("min", length, _LONGEST_BYTES // element.size)
    return Scratch(1, (rows, BLOCK * (element.size + 1)))


def pays(request: Request) -> Value:
    size, length = request.order.element.size, request.longest
    suits = (length > _LONGEST_SORTED[size]) & (length <= _LONGEST_BYTES // size)
    is_near_an_end = (length <= _FEW_ROWS) & (request.nearer_end()[1] < GROUP)
    return suits & ~is_near_an_end & (request.lines >= BLOCK) & (request.count <= _MOST_RANKS)


def select_in_columns(request: Request, src: Tile, planes: Buffer) -> None:
    isa, order, rows = request.isa, request.order, request.longest
    keys, ranks = b.local(BLOCK, src.buffer.element, "keys"), b.local(BLOCK, I16, "ranks")

    def search(strip: Tile) -> None:
        _write_planes(isa, strip, order, planes)
        select = partial(_select_by_bits, isa, rows, ranks, planes, keys)
        b.either(rows <= _BYTE_COUNT, partial(select, I8), partial(select, I16))

    with covering(request.lines, BLOCK) as col:
        strip, earlier = src.part(0, col, rows, b.index(BLOCK)), Var(b.zeros(BLOCK, I16), "earlier")
        keys.store(0, b.zeros(BLOCK, keys.element))
        with b.loop(0, request.count, name="number") as number:
            if request.shares_ranks:
                ranks.store(0, b.splat(request.rank(0, number, rows).to(I16), BLOCK))
            else:
                with b.loop(0, BLOCK, name="lane") as lane:
                    ranks[lane] = request.rank(col + lane, number, rows).to(I16)
            wanted = ranks.load(0, BLOCK)
            is_near = b.to_bits((wanted - earlier <= 1) | (wanted == rows.to(I16))) == -1
            b.either(
                is_near & (request.count > 1),
                partial(_step, isa, strip, order, ranks, keys),
                partial(search, strip),
            )
            earlier.set(wanted)
            _write_values(isa, strip, order, ranks, keys, request.values.at(col, number))


def _step(isa: Isa, strip: Tile, order: Order, ranks: Buffer, keys: Buffer) -> None:
    """Go from the keys of the ranks before to those of the same ranks, the next, or the last."""
    width, counter = CACHE_LINE // keys.element_bytes, integer(max(order.element.bits, 16))
    with b.loop(0, BLOCK, width, name="lane") as lane:
        key, through = keys.load(lane, width), Var(b.zeros(width, counter), "through")
        following, last = Var(~b.zeros(width, keys.element), "following"), Var(key, "last")
        with b.loop(0, strip.valid_rows, name="row") as row:
            strip.row(row + _ROWS_AHEAD).prefetch(lane)
            own = order.key(strip.row(row).load(lane, width))
            through += (own <= key).to(counter)
            following.set(b.where(own <= key, following, b.minimum(following, own)))
            last.set(b.maximum(last, own))
        rank = ranks.load(lane, width).to(counter)
        near = b.where(rank <= through, key, following)
        keys.store(lane, b.where(rank == strip.valid_rows.to(counter), last, near))


def _write_planes(isa: Isa, src: Tile, order: Order, planes: Buffer) -> None:
    """Write the strip's planes, the top byte's first."""
    size, plane_bytes = src.element.size, src.valid_rows * BLOCK
    # With few rows, fetch a later strip. With many, this strip's later rows are needed sooner.
    ahead = b.where(src.valid_rows <= _FEW_ROWS, BLOCK, src.cols * _ROWS_AHEAD)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), src.valid_cols)
        for line in range(size + 1):
            run.elements.prefetch(ahead + line * CACHE_LINE // size)
        keys = [order.key(vector) for vector in run.block_at(b.index(0), prefetch=False).vectors]
        for number, plane in enumerate(reversed(byte_planes(keys))):
            planes.store(plane_bytes * number + row * BLOCK, plane ^ _SIGN)
        planes.store(plane_bytes * size + row * BLOCK, b.zeros(BLOCK, I8))


def _select_by_bits(
    isa: Isa, rows: Value, ranks: Buffer, planes: Buffer, keys: Buffer, counter: Attribute
) -> None:
    size, plane_bytes = keys.element_bytes, rows * BLOCK
    rank, digits = (
        Var(ranks.load(0, BLOCK).to(counter), "rank"),
        b.local(size * BLOCK, I8, "digits"),
    )
    with b.loop(0, size, name="byte") as byte:
        plane = planes + plane_bytes * byte
        digit, bit = Var(b.zeros(BLOCK, I8) ^ _SIGN, "digit"), Var(b.zeros(BLOCK, I8) | 0x80, "bit")
        passed = Var(b.zeros(BLOCK, counter), "passed")
        with b.loop(0, 8):
            below = _count_below(plane, plane_bytes, digit ^ bit, counter)
            digit.set(b.where(below < rank, digit ^ bit, digit))
            passed.set(b.where(below < rank, below, passed))
            bit >>= 1
        rank -= passed
        digits.store(byte * BLOCK, digit ^ _SIGN)
        with b.when(byte + 1 < size):
            _drop_others(plane, plane_bytes, digit, planes + plane_bytes * size)
    width = lanes_for(isa, keys)
    with b.loop(0, BLOCK, width, name="lane") as lane:
        key = digits.load(lane, width).to(keys.element)
        for number in range(1, size):
            key = (key << 8) | digits.load(lane + number * BLOCK, width).to(keys.element)
        keys.store(lane, key)


def _count_below(plane: Buffer, plane_bytes: Value, bound: Value, counter: Attribute) -> Value:
    def count(start: Operand, stop: Value) -> Value:
        below = Var(b.zeros(BLOCK, I8), "below")
        whole = b.round_down(stop, _UNROLLED * BLOCK)
        for first, last, rows in ((start, whole, _UNROLLED), (whole, stop, 1)):
            with b.loop(first, last, rows * BLOCK) as position:
                for row in range(rows):
                    digits = plane.load(position + row * BLOCK, BLOCK)
                    below += b.compare(Predicate.SLT, digits, bound).to(I8)
        return below.get()

    if counter == I8:
        return count(0, plane_bytes)
    total = Var(b.zeros(BLOCK, counter), "total")
    with b.loop(0, plane_bytes, _BYTE_COUNT * BLOCK) as start:
        total += count(start, b.minimum(start + _BYTE_COUNT * BLOCK, plane_bytes)).to(counter)
    return total.get()


def _drop_others(plane: Buffer, plane_bytes: Value, digit: Value, dropped: Buffer) -> None:
    """In the next plane, give keys that have dropped out the last digit, which is below none."""
    following = plane + plane_bytes
    with b.loop(0, plane_bytes, BLOCK) as position:
        differs = b.where(plane.load(position, BLOCK) == digit, 0, Constant(-1, I8))
        is_out = dropped.load(position, BLOCK) | differs
        dropped.store(position, is_out)
        following.store(position, ((following.load(position, BLOCK) ^ _SIGN) | is_out) ^ _SIGN)


def _write_values(
    isa: Isa, strip: Tile, order: Order, ranks: Buffer, keys: Buffer, out: Buffer
) -> None:
    element, width = strip.element, mask_lanes_for(isa, out)
    with b.loop(0, BLOCK, width, name="lane") as lane:
        key, rank = keys.load(lane, width), ranks.load(lane, width).to(keys.element)
        values = Var(bits_of_key(order.unreversed(key), element), "values")
        if element.kind is Kind.FLOAT:  # Zeros and NaNs must be fetched to keep their bits.
            with b.when(b.to_bits(shares_its_key(order.unreversed(key), element)) != 0):
                missing = Var(rank, "missing")
                with b.loop(0, strip.valid_rows, name="row") as row:
                    missing -= (order.key(strip.row(row).load(lane, width)) < key).to(keys.element)
                with b.loop(0, strip.valid_rows, name="row") as row:
                    bits = strip.row(row).load(lane, width)
                    is_next = (order.key(bits) == key) & (missing != 0)
                    values.set(b.where(is_next, bits, values))
                    missing -= is_next.to(keys.element)
        out.store(lane, b.where(ranks.load(lane, width) == 0, 0, values))
