"""
Radix select among few keys, one bit at a time.

No counter is cleared: the keys still in question are the bits of one mask per block. They move only
when few are left.
"""

from tilehist.passes import builder as b
from tilehist.passes.builder import I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, Run, byte_planes
from tilehist.passes.host.simd.isa import count_lanes, lanes_for
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import store_keys

FEW = 5120
"""Up to this many keys, eight bits take less time than one pass over 256 bins."""
_SPARSE = 4
"""With no more keys left in a block, moving them takes less time than eight more bits."""


@b.outlined
def select_among_few(run: Run, order: Order, rank: Value) -> tuple[Value, Value, Value]:
    """The key of `rank`, that element's rank among its equals, and their number."""
    keys = Run(run.isa, b.local(FEW, run.elements.element, "keys"), run.length)
    store_keys(run, order, keys.elements, padding=order.key(run.elements[0]))
    blocks = Var(0, "blocks")
    alive, clear_bits = b.local(FEW // BLOCK, I64, "alive"), b.local(8 * FEW // BLOCK, I64, "clear")

    def revive(count: Value) -> None:
        blocks.set(b.ceil_div(count, BLOCK))
        with b.loop(0, blocks, name="block") as block:
            alive[block] = b.to_bits(b.first_lanes(count - block * BLOCK, BLOCK))

    revive(run.length)
    rank, count = Var(rank, "rank"), Var(run.length, "count")
    shift = Var(_differing_bits(keys, blocks), "shift")
    with b.repeat_while(lambda: (shift > 0) & (count > 1)):
        shift.set(b.maximum(shift, 8) - 8)
        with b.loop(0, blocks, name="block") as block:
            vectors = keys.block_at(block * BLOCK, prefetch=False).vectors
            digits = byte_planes([vector >> shift for vector in vectors])[0]
            for bit in range(8):
                clear_bits[block * 8 + bit] = b.to_bits(digits < 128)
                digits += digits
        with b.loop(0, 8, name="bit") as bit:
            below = Var(0, "below")
            with b.loop(0, blocks, name="block") as block:
                below += count_lanes(alive[block] & clear_bits[block * 8 + bit])
            goes_up = rank > below
            count.set(b.where(goes_up, count - below, below))
            rank -= b.where(goes_up, below, 0)
            flip = b.where(goes_up, Constant(-1, I64), 0)
            with b.loop(0, blocks, name="block") as block:
                alive[block] &= clear_bits[block * 8 + bit] ^ flip
        with b.when((shift > 0) & (count > 1) & (count <= (blocks - 1) * _SPARSE)):
            _move_together(keys.elements, alive, blocks.get())
            revive(count.get())

    survivor = Var(0, "survivor")
    with b.loop(0, blocks, name="block") as block:
        first = block * BLOCK + b.trailing_zeros(alive[block]).to(INDEX)
        survivor.set(b.where(alive[block] != 0, first, survivor))
    return keys.elements[survivor], rank.get(), count.get()


def _move_together(keys: Buffer, alive: Buffer, blocks: Value) -> None:
    kept = Var(0, "kept")
    with b.loop(0, blocks, name="block") as block:
        bits = Var(alive[block], "bits")
        with b.repeat_while(lambda: bits != 0):
            keys[kept] = keys[block * BLOCK + b.trailing_zeros(bits).to(INDEX)]
            kept += 1
            bits &= bits - 1


def _differing_bits(keys: Run, blocks: Value) -> Value:
    """How many low bits it takes to tell the keys apart: all share the bits above those."""
    first, width = keys.elements[0], lanes_for(keys.isa, keys.elements)
    differences = Var(b.zeros(width, first.type), "differences")
    with b.loop(0, blocks * BLOCK, width) as position:
        differences.set(differences | (keys.elements.load(position, width) ^ first))
    return first.bits - b.leading_zeros(b.reduce("maxui", differences))
