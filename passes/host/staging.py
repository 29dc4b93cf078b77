"""
Compare and compress: gather the digits that matter into a buffer of bytes, and count that.

A selective filter then costs little more than reading the row, and no branch depends on one key.
"""

from collections.abc import Callable

from tilehist.passes.builder import (
    I8,
    I32,
    I64,
    INDEX,
    Buffer,
    Constant,
    Value,
    Var,
    local,
    loop,
    minimum,
    otherwise,
    outlined,
    popcount,
    repeat_while,
    split,
    to_bits,
    trailing_zeros,
    view,
    when,
    where,
)
from tilehist.passes.host import popcount as positional
from tilehist.passes.host.blocks import BLOCK, PLAIN_BYTES, Block, KeyRange, Run, digits_in
from tilehist.passes.host.isa import Isa, compress, count_lanes
from tilehist.passes.host.subtables import count_in_subtables, count_one_by_one
from tilehist.passes.keys import Digits

import os

_STAGED = int(os.environ.get("STAGED", 16384))
"""Bytes to gather before counting them: enough to hide the counter's set-up."""
_CHUNK = 8192
_SPARSE = 12
"""With fewer matches than this in an average listed block, visiting them beats counting all 64."""


def count_directly(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`, by the best general method."""
    if run.isa is not Isa.AVX512_GFNI:
        count_in_subtables(run, digits, counts)
        return
    with when(run.length >= positional.MIN_LENGTH):
        positional.count_by_popcount(run, digits, counts)
    with otherwise():
        count_one_by_one(run, digits, counts)


def append(isa: Isa, stage: Buffer, size: Var, values: Value, mask: Value | None) -> None:
    """Add the active bytes to the stage, which may be overwritten up to 64 bytes further on."""
    if mask is None:
        stage.store(size, values)
        size += BLOCK
    elif isa is Isa.AVX512_GFNI:
        stage.store(size, compress(values, mask))
        size += count_lanes(mask)
    else:
        assert isa.is_avx512
        for part, active in zip(split(values, 16), split(mask, 16), strict=True):
            stage.store(size, compress(part.to(I32), active).to(I8))
            size += count_lanes(active)


def staging(
    run: Run, counts: Buffer, chunk: int, gather: Callable[[Run, Buffer, Var], None]
) -> None:
    """Let `gather` append bytes from each chunk of the run, and count them as they mount up."""
    # Seen without its size, the stage shares the code that counts rows of bytes.
    capacity = _STAGED + chunk + BLOCK
    stage, size = view(local(capacity, I8, "stage"), 0, capacity, I8), Var(0, "staged")
    with loop(0, run.length, chunk, name="chunk") as start:
        gather(run.part(start, minimum(run.length - start, chunk)), stage, size)
        with when((size >= _STAGED) | (start + chunk >= run.length)):
            count_directly(Run(run.isa, stage, size.get()), PLAIN_BYTES, counts)
            size.set(0)


@outlined
def count_by_compressing(run: Run, digits: Digits | KeyRange, counts: Buffer) -> None:
    """Add the digits that pass the filter to `counts`."""

    def compress_chunk(chunk: Run, stage: Buffer, size: Var) -> None:
        chunk.each_block(lambda block: append(run.isa, stage, size, *digits_in(block, digits)))

    def list_chunk(chunk: Run, stage: Buffer, size: Var) -> None:
        _list_blocks(chunk, digits, counts, stage, size)

    staging(run, counts, _CHUNK, compress_chunk if run.isa.is_avx512 else list_chunk)


def _list_blocks(
    chunk: Run, digits: Digits | KeyRange, counts: Buffer, stage: Buffer, size: Var
) -> None:
    """Without a compress instruction: drop only the blocks in which nothing matches."""
    masks, listed = local(_CHUNK // BLOCK + 1, I64, "masks"), stage + size
    blocks, matches = Var(0, "blocks"), Var(0, "matches")

    def list_block(block: Block) -> None:
        values, mask = digits_in(block, digits)
        bits = Constant(-1, I64) if mask is None else to_bits(mask)
        listed.store(blocks * BLOCK, values if mask is None else where(mask, values, 0))
        masks[blocks] = bits
        blocks.set(blocks + (bits != 0).to(INDEX))
        matches.set(matches + popcount(bits).to(INDEX))

    chunk.each_block(list_block)
    with when(matches < blocks * _SPARSE):
        with loop(0, blocks, name="listed") as number:
            bits = Var(masks[number], "bits")
            with repeat_while(lambda: bits != 0):
                counts[listed[number * BLOCK + trailing_zeros(bits).to(INDEX)].to(INDEX)] += 1
                bits.set(bits & (bits - 1))
    with otherwise():
        # The rejected lanes stay, as zeros that bin 0 must not keep.
        size += blocks * BLOCK
        counts[0] -= (blocks * BLOCK - matches).to(counts.element)
