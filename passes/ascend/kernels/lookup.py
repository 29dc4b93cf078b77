"""`hist.gather`. A table that outgrows local memory streams past each piece of indices."""

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist.maps import repeats
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import Core, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import copy_in, copy_out
from tilehist.passes.ascend.device.vector_functions import (
    each_register,
    fill,
    registers_for,
    vector_function,
)
from tilehist.passes.ascend.device.words import gather_words, load_words, store_words, words_of
from tilehist.passes.ascend.kernels.position_lists import LARGEST_PIECE
from tilehist.passes.builder import Value
from tilehist.runtime.elements import Kind

_TABLE_SLOT_BYTES = 64 << 10
"""As far as 16-bit positions reach in a table of bytes."""
_PIECE_BYTES = 48 << 10
"""For one slot of indices and one of results. With two of each, all slots take 224 KiB."""


def gather(op: hist.GatherOp, core: Core) -> None:
    table, indices, dst = (core.operands[tile] for tile in (op.table, op.indices, op.dst))
    # The bits of a negative index must not be taken for a column.
    values = 1 << min(indices.element.bits - (indices.element.kind is Kind.SIGNED), 62)
    reachable = b.minimum(table.valid_cols, values).named("reachable")
    part = piece_for(reachable, min(_TABLE_SLOT_BYTES // table.element.size, LARGEST_PIECE))
    is_whole = 0 < (reachable.known or 0) <= part
    piece = piece_for(dst.valid_cols, _PIECE_BYTES // (indices.element.size + dst.element.size))
    entries = core.cache(table.element, part)
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, indices=indices.element)
    results = core.channel(Pipe.V, Pipe.MTE3, piece, results=dst.element)
    with core.rows(dst.valid_rows) as row, in_pieces(0, dst.valid_cols, piece, "col") as (col, n):
        with inputs.turn() as (wanted,), results.turn() as (found,):
            copy_in(wanted, indices.row(0 if repeats(op.indices, 0) else row) + col, n)
            inputs.pass_on()
            if not is_whole:
                fill(found, b.Constant(0, signless(dst.element)), n)
            with in_pieces(0, reachable, part, "entry") as (first, count):
                data = entries.take(table.row(0 if repeats(op.table, 0) else row) + first, count)
                span = words_of(first.to(signless(indices.element))), count.to(b.I16)
                _look_up(found, wanted, registers_for(n, 16), data, *span, is_whole)
            results.pass_on()
            copy_out(dst.row(row) + col, found, n)


@vector_function
def _look_up(
    found: Value,
    indices: Value,
    registers: Value,
    entries: Value,
    first: tuple[Value, ...],
    count: Value,
    is_whole: bool,
) -> None:
    """Looks up the indices that fall in a part of the table, which crosses no multiple of 2^16."""
    low_start = reg.duplicate(first[0]).named("low_start")
    with each_register(registers, 16) as offset:
        low, *higher = load_words(indices, offset)
        here = reg.subtract(low, low_start).named("here")
        hits = reg.compare(here, "lt", count).named("hits")
        for word, wanted in zip(higher, first[1:], strict=True):
            hits = reg.compare(word, "eq", wanted, hits).named("hits")
        words = gather_words(entries, here, hits)
        if not is_whole:
            words = list(map(reg.either, words, load_words(found, offset)))
        store_words(found, offset, words)
