"""
Counting under a filter: gather the digits that pass into a buffer, the *stage*, and count that.

A filter that few keys pass then costs little more than reading the row, and no branch depends on
a single key.
"""

from collections.abc import Callable

from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I32, Buffer, Value, Var
from tilehist.passes.host.histogram import popcount as positional
from tilehist.passes.host.histogram.subtables import count_in_one_table, count_in_tables
from tilehist.passes.host.simd.blocks import BLOCK, PLAIN_BYTES, Run, digits_in
from tilehist.passes.host.simd.byte_lists import Listing
from tilehist.passes.host.simd.isa import Isa, compress, count_lanes
from tilehist.passes.host.simd.order import KeyRange
from tilehist.passes.kernels.keys import Digits

_STAGED = 16384
"""The stage is counted once it holds this many digits, beside which a kernel's set-up is small."""
_CHUNK = 8192
"""So many staged digits stay in the L1 cache, beside the counters."""
_SPARSE = 20
"""Without shuffles, listed blocks are compacted only if fewer digits than this pass in each."""
_NEARLY_EMPTY, _NEARLY_FULL = 4, 61
"""
With shuffles, blocks in which fewer digits pass are compacted bit by bit. Those in which more pass
are counted as they are. All three limits are averages per listed block, and were measured.
"""


def count_directly(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`, by the family's best kernel for any digits."""
    if run.isa is Isa.AVX512_GFNI:
        b.either(
            run.length >= positional.MIN_LENGTH,
            lambda: positional.count_by_popcount(run, digits, counts),
            lambda: count_in_one_table(run, digits, counts),
        )
    else:
        count_in_tables(run, digits, counts)


def append(isa: Isa, stage: Buffer, size: Var, values: Value, mask: Value | None) -> None:
    """Append the active bytes to the stage. Up to 64 bytes past its new end are overwritten."""
    if mask is None:
        stage.store(size, values)
        size += BLOCK
    elif isa is Isa.AVX512_GFNI:
        stage.store(size, compress(values, mask))
        size += count_lanes(mask)
    else:
        assert isa.is_avx512
        for part, active in zip(b.split(values, 16), b.split(mask, 16), strict=True):
            stage.store(size, compress(part.to(I32), active).to(I8))
            size += count_lanes(active)


def staging(
    run: Run, counts: Buffer, chunk: int, gather: Callable[[Run, Buffer, Var], None]
) -> None:
    """Let `gather` stage digits from each chunk of the run, and count the stage when it is full."""
    # A view has a dynamic size, as a row has, so one outlined function counts both.
    capacity = _STAGED + chunk + BLOCK
    stage, size = b.view(b.local(capacity, I8, "stage"), 0, capacity, I8), Var(0, "staged")
    with b.loop(0, run.length, chunk, name="chunk") as start:
        gather(run.part(start, b.minimum(run.length - start, chunk)), stage, size)
        with b.when((size >= _STAGED) | (start + chunk >= run.length)):
            staged = Run(run.isa, stage, size.get(), upcoming=run.elements + (start + chunk))
            count_directly(staged, PLAIN_BYTES, counts)
            size.set(0)


@b.outlined
def count_by_compressing(run: Run, digits: Digits | KeyRange, counts: Buffer) -> None:
    """Add the digits that pass the filter to `counts`."""

    def compress_chunk(chunk: Run, stage: Buffer, size: Var) -> None:
        chunk.each_block(lambda block: append(run.isa, stage, size, *digits_in(block, digits)))

    def list_chunk(chunk: Run, stage: Buffer, size: Var) -> None:
        _stage_by_listing(chunk, digits, counts, stage, size)

    staging(run, counts, _CHUNK, compress_chunk if run.isa.is_avx512 else list_chunk)


def _stage_by_listing(
    chunk: Run, digits: Digits | KeyRange, counts: Buffer, stage: Buffer, size: Var
) -> None:
    """Without a compress instruction: list the blocks in which anything passes, then compact."""
    listing = Listing(stage + size, _CHUNK)
    chunk.each_block(lambda block: listing.add(*digits_in(block, digits)))
    blocks, matches, can_shuffle = listing.blocks, listing.matches, chunk.isa is Isa.AVX2
    with b.when(matches < blocks * (_NEARLY_FULL if can_shuffle else _SPARSE)):
        b.either(
            (matches > blocks * _NEARLY_EMPTY) & can_shuffle,
            listing.compact_by_shuffling,
            listing.compact_bit_by_bit,
        )
        size += matches
    with b.otherwise():
        # The rejected lanes stay, as zeros that bin 0 must not keep.
        size += blocks * BLOCK
        counts[0] -= (blocks * BLOCK - matches).to(counts.element)
