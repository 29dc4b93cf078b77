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
    bitcast,
    either,
    local,
    loop,
    minimum,
    otherwise,
    outlined,
    popcount,
    repeat_while,
    split,
    table,
    to_bits,
    trailing_zeros,
    view,
    when,
    where,
)
from tilehist.passes.host import popcount as positional
from tilehist.passes.host.blocks import BLOCK, PLAIN_BYTES, Block, Run, digits_in
from tilehist.passes.host.isa import Isa, compress, count_lanes, shuffle_bytes
from tilehist.passes.host.order import KeyRange
from tilehist.passes.host.subtables import count_in_one_table, count_in_tables
from tilehist.passes.keys import Digits

_STAGED = 16384
"""Bytes to gather before counting them: enough to hide the counter's set-up."""
_CHUNK = 8192
_SPARSE = 20
"""Matches per listed block below which compacting bit by bit beats counting the rejects too."""
_NEARLY_EMPTY, _NEARLY_FULL = 2, 61
"""Matches per listed block between which compacting by shuffles beats both."""


def count_directly(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`, by the best general method."""
    if run.isa is Isa.AVX512_GFNI:
        either(
            run.length >= positional.MIN_LENGTH,
            lambda: positional.count_by_popcount(run, digits, counts),
            lambda: count_in_one_table(run, digits, counts),
        )
    else:
        count_in_tables(run, digits, counts)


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
            staged = Run(run.isa, stage, size.get(), upcoming=run.elements + (start + chunk))
            count_directly(staged, PLAIN_BYTES, counts)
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
    """Without a compress instruction: list the blocks in which anything matches, then compact."""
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
    can_shuffle = chunk.isa is Isa.AVX2
    with when(matches < blocks * (_NEARLY_FULL if can_shuffle else _SPARSE)):
        either(
            (matches > blocks * _NEARLY_EMPTY) & can_shuffle,
            lambda: _compact_by_shuffling(listed, masks, blocks),
            lambda: _compact_bit_by_bit(listed, masks, blocks),
        )
        size += matches
    with otherwise():
        # The rejected lanes stay, as zeros that bin 0 must not keep.
        size += blocks * BLOCK
        counts[0] -= (blocks * BLOCK - matches).to(counts.element)


def _compact_by_shuffling(listed: Buffer, masks: Buffer, blocks: Value) -> None:
    """Eight bytes at a time, with a table that has a shuffle for each mask of eight bits."""
    active_lanes = (bytes(lane for lane in range(8) if mask >> lane & 1) for mask in range(256))
    shuffles = local(256, I64, "shuffles")
    shuffles.store(0, table([int.from_bytes(lanes, "little") for lanes in active_lanes], I64))
    kept = Var(0, "kept")
    with loop(0, blocks, name="listed") as number:
        bits, block = masks[number], listed + number * BLOCK
        for lane in range(0, BLOCK, 8):
            mask = bits >> lane & 255
            indices = bitcast(shuffles.load(mask.to(INDEX), 1), I8)
            listed.store(kept, shuffle_bytes(block.load(lane, 8), indices))
            kept += popcount(mask).to(INDEX)


def _compact_bit_by_bit(listed: Buffer, masks: Buffer, blocks: Value) -> None:
    kept = Var(0, "kept")
    with loop(0, blocks, name="listed") as number:
        bits, block = Var(masks[number], "bits"), listed + number * BLOCK
        with repeat_while(lambda: bits != 0):
            listed[kept] = block[trailing_zeros(bits).to(INDEX)]
            bits.set(bits & (bits - 1))
            kept += 1
