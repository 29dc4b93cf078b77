"""
Keeping some bytes of each block, on CPUs that have no compress instruction.

The first pass *lists* the blocks that have any byte to keep, each with its mask, and takes no
branch. A second pass, over those blocks only, moves the kept bytes together.
"""

from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I64, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK
from tilehist.passes.host.simd.isa import shuffle_bytes


class Listing:
    """Blocks of at most `capacity` bytes in all, listed in `room`, which has a block to spare."""

    def __init__(self, room: Buffer, capacity: int) -> None:
        self._room = room
        self._masks = b.local(capacity // BLOCK + 1, I64, "masks")
        self.blocks = Var(0, "blocks")
        self.matches = Var(0, "matches")

    def add(self, values: Value, mask: Value | None) -> None:
        """List a block, with zeros in its other lanes. The next block overwrites an empty one."""
        bits = Constant(-1, I64) if mask is None else b.to_bits(mask)
        self._room.store(self.blocks * BLOCK, values if mask is None else b.where(mask, values, 0))
        self._masks[self.blocks] = bits
        self.blocks += (bits != 0).to(INDEX)
        self.matches += b.popcount(bits).to(INDEX)

    def compact_by_shuffling(self) -> None:
        """Move eight bytes at a time, with a table that has a shuffle for each mask of 8 bits."""
        active = (bytes(lane for lane in range(8) if (mask >> lane) & 1) for mask in range(256))
        shuffles = b.local(256, I64, "shuffles")
        shuffles.store(0, b.table([int.from_bytes(lanes, "little") for lanes in active], I64))
        kept = Var(0, "kept")
        with b.loop(0, self.blocks, name="listed") as number:
            bits, block = self._masks[number], self._room + number * BLOCK
            for lane in range(0, BLOCK, 8):
                mask = (bits >> lane) & 255
                indices = b.bitcast(shuffles.load(mask.to(INDEX), 1), I8)
                self._room.store(kept, shuffle_bytes(block.load(lane, 8), indices))
                kept += b.popcount(mask).to(INDEX)

    def compact_bit_by_bit(self) -> None:
        """Move four bytes at a time, even if fewer are left, so that few blocks take a branch."""
        self._room[self.blocks * BLOCK] = 0  # A mask with no bits left points past its block.
        kept = Var(0, "kept")
        with b.loop(0, self.blocks, name="listed") as number:
            bits, block = Var(self._masks[number], "bits"), self._room + number * BLOCK
            end = kept + b.popcount(bits).to(INDEX)
            with b.loop(kept, end, 4) as position:
                for offset in range(4):
                    self._room[position + offset] = block[b.trailing_zeros(bits).to(INDEX)]
                    bits.set(bits & (bits - 1))
            kept.set(end)
