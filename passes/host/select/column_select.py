"""
`hist.column_kth` on the host: a column in each lane, so that no key crosses lanes.

A *strip* is 64 neighbouring columns. One of two kernels finds the strip's 64 keys, and neither
takes a branch that depends on the data:

- If the rank is near either end, as it is in any short column, the best keys so far are kept in
  registers, in order, and each row is inserted with minima and maxima.
- Otherwise the keys are written out as one plane per byte, so that a comparison covers 64 keys
  whatever their width. The answer is decided from its top bit down: a bit is set if fewer keys
  than the rank lie below the answer with that bit. After each byte, keys that differ drop out.
"""

from functools import partial

from xdsl.ir import Attribute

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I8, I32, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, CACHE_LINE, Run, byte_planes
from tilehist.passes.host.simd.isa import Isa, lanes_for, mask_lanes_for
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels import columns
from tilehist.passes.kernels.keys import bits_of_key, shares_its_key
from tilehist.runtime.elements import Kind
from tilehist.runtime.signature import Scratch

_DEPTHS = (2, 4, 6, 8, 12)
"""How many keys the variants of insertion keep. AVX2 has registers for no more."""
_MOST_INSERTED = 64
"""Insertion walks down a strip several times, so the strip must stay in the nearest cache."""
_UNROLLED = 4
_BYTE_COUNT = 252
"""The rows that byte counters take at a time: a multiple of _UNROLLED, and below 256."""
_SIGN = 0x80
"""Planes hold their digits with this bit flipped, because AVX2 compares only signed bytes."""
_ROWS_AHEAD = 16


def scratch_for(op: hist.ColumnKthOp, shapes: Shapes) -> list[Scratch]:
    """The planes of one strip, and one more that marks the keys which have dropped out."""
    planes = hist.element_of(op.src).size + 1
    return [Scratch(1, (shapes[op.src].valid_rows, BLOCK * planes))]


def column_kth(isa: Isa, op: hist.ColumnKthOp, operands: Operands) -> None:
    src, out, k = operands[op.src], operands[op.values].buffer, operands.number(op.k)
    order, planes = Order(src.element, reverse=op.largest is not None), operands.scratch[0]
    keys, rows = b.local(BLOCK, signless(src.element), "keys"), src.valid_rows

    def by_planes(col: Value) -> None:
        _write_planes(isa, src, col, order, planes)
        select = partial(_select_by_bits, isa, rows, k, planes, keys)
        b.either(rows <= _BYTE_COUNT, partial(select, I8), partial(select, I32))

    def by_strips() -> None:
        inserts = (rows <= _MOST_INSERTED) & (b.minimum(k, rows + 1 - k) <= max(_DEPTHS))
        with b.loop(0, src.valid_cols, BLOCK, name="strip") as start:
            col = b.minimum(
                start, src.valid_cols - BLOCK
            )  # The last strip overlaps the one before.
            by_insertion = partial(_select_by_insertion, isa, src, col, order, k, keys)
            b.either(inserts, by_insertion, partial(by_planes, col))
            _write_values(isa, src, col, order, k, keys, out)

    suits = (src.valid_cols >= BLOCK) & (rows < (1 << 31))
    b.either(suits, by_strips, partial(columns.column_kth, op, operands))


def _select_by_insertion(
    isa: Isa, src: Tile, col: Value, order: Order, k: Value, keys: Buffer
) -> None:
    width, from_the_end = lanes_for(isa, keys), src.valid_rows + 1 - k
    rank, flip = (
        b.minimum(k, from_the_end),
        b.where(from_the_end < k, Constant(-1, keys.element), 0),
    )
    ranked = b.local(max(_DEPTHS) * width, keys.element, "ranked")
    for fewer, depth in zip((0, *_DEPTHS), _DEPTHS, strict=False):
        with b.when((fewer < rank) & (rank <= depth)), b.loop(0, BLOCK, width, name="lane") as lane:
            best = [Var(~b.zeros(width, keys.element), "best") for _ in range(depth)]
            with b.loop(0, src.valid_rows, name="row") as row:
                here = src.row(row) + (col + lane)
                here.prefetch(2 * BLOCK)
                key = order.key(here.load(0, width)) ^ flip
                for kept in best:
                    key, lesser = b.maximum(kept, key), b.minimum(kept, key)
                    kept.set(lesser)
            for number in range(fewer, depth):
                ranked.store(number * width, best[number])
            keys.store(lane, ranked.load((rank - 1) * width, width) ^ flip)


def _write_planes(isa: Isa, src: Tile, col: Value, order: Order, planes: Buffer) -> None:
    """Write the strip's planes, the top byte's first."""
    size, plane_bytes = src.element.size, src.valid_rows * BLOCK
    # With few rows, fetch a later strip. With many, this strip's later rows are needed sooner.
    ahead = b.where(src.valid_rows <= _MOST_INSERTED, BLOCK, src.cols * _ROWS_AHEAD)
    with b.loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), src.valid_cols)
        for line in range(size + 1):
            run.elements.prefetch(col + ahead + line * CACHE_LINE // size)
        keys = [order.key(vector) for vector in run.block_at(col, prefetch=False).vectors]
        for number, plane in enumerate(reversed(byte_planes(keys))):
            planes.store(plane_bytes * number + row * BLOCK, plane ^ _SIGN)
        planes.store(plane_bytes * size + row * BLOCK, b.zeros(BLOCK, I8))


def _select_by_bits(
    isa: Isa, rows: Value, k: Value, planes: Buffer, keys: Buffer, counter: Attribute
) -> None:
    size, plane_bytes = keys.element_bytes, rows * BLOCK
    rank, digits = Var(b.splat(k.to(counter), BLOCK), "rank"), b.local(size * BLOCK, I8, "digits")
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
    isa: Isa, src: Tile, col: Value, order: Order, k: Value, keys: Buffer, out: Buffer
) -> None:
    element, width = src.element, mask_lanes_for(isa, out)
    with b.loop(0, BLOCK, width, name="lane") as lane:
        key = keys.load(lane, width)
        plain_key = order.unreversed(key)
        values = Var(bits_of_key(plain_key, element), "values")
        if element.kind is Kind.FLOAT:  # Zeros and NaNs must be fetched to keep their bits.
            with b.when(b.to_bits(shares_its_key(plain_key, element)) != 0):
                missing = Var(b.splat(k.to(I32), width), "missing")
                with b.loop(0, src.valid_rows, name="row") as row:
                    missing -= (order.key(src.row(row).load(col + lane, width)) < key).to(I32)
                with b.loop(0, src.valid_rows, name="row") as row:
                    bits = src.row(row).load(col + lane, width)
                    is_next = (order.key(bits) == key) & (missing != 0)
                    values.set(b.where(is_next, bits, values))
                    missing -= is_next.to(I32)
        out.store(col + lane, values)
