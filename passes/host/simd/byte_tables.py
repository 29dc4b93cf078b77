"""Looking up a register of bytes in a table of 256, on the families that can shuffle bytes."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise

from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.host.simd.isa import Isa, look_up, look_up_nibbles
from tilehist.passes.kernels.registers import ByteTable


def byte_table_for(isa: Isa) -> ByteTable | None:
    if isa is Isa.GENERIC:
        return None
    return _by_permutes if isa is Isa.AVX512_GFNI else _by_shuffles


def _by_permutes(table: Buffer) -> Callable[[Value], Value]:
    first, second, third, fourth = (table.load(start, 64) for start in range(0, 256, 64))
    return lambda bytes: b.where(
        bytes < 128, look_up(first, second, bytes), look_up(third, fourth, bytes)
    )


def _by_shuffles(table: Buffer) -> Callable[[Value], Value]:
    """
    A shuffle looks up one line of 16 entries, and gives 0 for a negative index. So shuffle j, by
    the index less 16 j, answers for every index from line j on. It holds that line XOR the one
    before, and the XOR of all answers leaves the index's own line. Each half of the table is
    looked up apart.
    """
    halves: list[list[Value]] = []
    for half in (0, 128):
        lines = [table.load(half + start, 16) for start in range(0, 128, 16)]
        halves.append([lines[0], *(earlier ^ later for earlier, later in pairwise(lines))])

    def look_up_32(bytes: Value) -> Value:
        indices = [(bytes & 127) - 16 * line for line in range(8)]
        low, high = (reduce(Value.__xor__, map(look_up_nibbles, half, indices)) for half in halves)
        return b.where(bytes < 128, low, high)

    return lambda bytes: b.concatenate(list(map(look_up_32, b.split(bytes, 32))))
