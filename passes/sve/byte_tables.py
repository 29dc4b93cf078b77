"""Looking up a register of bytes in a table of 256."""

from collections.abc import Callable
from functools import reduce

from tilehist.dialects import sve
from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.sve.registers import first_bytes


def byte_table(table: Buffer) -> Callable[[Value], Value]:
    """One TBL for each 16 entries, which any vector length holds. All but one of them give 0."""
    starts, segment = range(0, 256, SEGMENT_BYTES), first_bytes(SEGMENT_BYTES)
    lines = [table.load_masked(start, segment) for start in starts]

    def look_up(bytes: Value) -> Value:
        pairs = zip(lines, starts, strict=True)
        found = [
            b.result(sve.TableOp([line.ssa, (bytes - at).ssa], sve.BYTES)) for line, at in pairs
        ]
        return reduce(Value.__or__, found)

    return look_up
