"""
`hist.histogram` on the host: the choice among the kernels.

A choice that depends only on static sizes is made as the IR is built, and leaves no other kernel
behind. Any other is made at run time.
"""

from collections.abc import Callable
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import I8, I32, I64, INDEX, Buffer, Value, Var
from tilehist.passes.host.histogram import float_bytes, hot_nibbles, hot_values, short_rows
from tilehist.passes.host.histogram.counters import NOT_ADDING, clear, write_counts
from tilehist.passes.host.histogram.stage import count_by_compressing, count_directly
from tilehist.passes.host.histogram.subtables import count_in_tables, digits_repeat
from tilehist.passes.host.simd.blocks import CACHE_LINE, Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import UNFORCED, KernelChoice, has_kernel
from tilehist.passes.kernels.histogram import fill_padding
from tilehist.passes.kernels.keys import Digits
from tilehist.runtime.elements import Kind

_WORTH_ALIGNING = 32768
"""From this length on, counting up to 63 elements one by one costs less than unaligned loads."""


def histogram(
    isa: Isa, op: hist.HistogramOp, operands: Operands, choice: KernelChoice = UNFORCED
) -> None:
    src, dst = operands[op.src], operands[op.dst]

    def row_at(row: Value) -> tuple[Run, Digits]:
        length = operands.row_length(op.src, op.lengths, row)
        return Run(isa, src.row(row), length), Digits.of(op, operands, row)

    count_rows(isa, src, row_at, dst, op.cumulative, choice)
    fill_padding(op, operands)


def count_rows(
    isa: Isa,
    src: Tile,
    row_at: Callable[[Value], tuple[Run, Digits]],
    dst: Tile,
    cumulative: bool,
    choice: KernelChoice = UNFORCED,
    adding: Value = NOT_ADDING,
) -> None:
    """Write each row's counts to `dst`. Where `adding` is set, long rows add theirs to it."""

    def count_short_rows() -> None:
        short_rows.count_short_rows(isa, row_at, src.valid_rows, dst, cumulative)

    def count_long_rows() -> None:
        # Counters that wrap at the result's width or beyond lose nothing that it would keep.
        counts = b.local(BINS, I64 if dst.element.bits == 64 else I32, "counts")
        with b.loop(0, src.valid_rows, name="row") as row:
            run, digits = row_at(row)
            raw_bytes = float_bytes.as_raw_bytes(digits)
            clear(isa, counts)
            count = partial(_count_run, raw_bytes or digits, counts, src.valid_cols, choice)
            if raw_bytes is None:
                count(run)
            else:
                float_bytes.count_top_bytes(run, digits.element, counts, count)
            write_counts(isa, counts, dst.row(row), cumulative, adding)

    is_short = src.valid_cols <= short_rows.MAX_LENGTH
    b.either(is_short & choice.prefers("short-rows"), count_short_rows, count_long_rows)


def _count_unaligned_start(run: Run, digits: Digits, counts: Buffer) -> Run:
    """Count a long run up to a cache line's start, so that no later load spans two lines."""
    unaligned = run.elements.elements_before_boundary(CACHE_LINE)
    start = b.where(run.length >= _WORTH_ALIGNING, unaligned, 0).named("unaligned")
    with b.loop(0, start) as position:
        bits = run.elements[position]
        passes = ((digits.candidate(bits) >> 8) == 0).to(counts.element) if digits.filtered else 1
        counts[digits.digit(bits).to(INDEX)] += passes
    return run.part(start, run.length - start)


def _count_run(
    digits: Digits, counts: Buffer, longest: Value, choice: KernelChoice, run: Run
) -> None:
    """Add a run's digits to `counts`. `longest` bounds its length, and may be static."""
    if (longest >= _WORTH_ALIGNING).known != 0:
        run = _count_unaligned_start(run, digits, counts)
    is_forced = choice.forced == "hot-values"
    shortest = hot_nibbles.SHORTEST_START if is_forced else hot_values.MIN_LENGTH
    may_be_hot = choice.prefers("hot-values") & (longest >= shortest)
    if digits.filtered or not has_kernel(run.isa, "hot-values") or may_be_hot.known == 0:
        _count_any_digits(run, digits, counts, choice)
        return
    with b.loop(0, run.length, hot_values.MAX_LENGTH, name="part") as start:
        part = run.part(start, b.minimum(run.length - start, hot_values.MAX_LENGTH))
        done = Var(0, "done")
        with b.when(part.length >= shortest):
            done.set(_count_if_skewed(part, digits, counts, is_forced))
        _count_any_digits(part.part(done, part.length - done), digits, counts, choice)


def _count_if_skewed(run: Run, digits: Digits, counts: Buffer, is_forced: bool) -> Value:
    """Count with hot values as much of the run as pays. Returns how much that was."""
    done = Var(0, "done")
    if run.isa is Isa.AVX512_GFNI:
        hot = b.local(hot_values.HOT, I8, "hot")
        with b.when(hot_values.choose_hot_values(run, digits, hot) | is_forced):
            hot_values.count_with_hot_values(run, digits, hot, counts)
            done.set(run.length)
    else:
        with b.when(digits_repeat(run, digits) | is_forced):
            done.set(hot_nibbles.count_with_hot_nibbles(run, digits, counts, is_forced))
    return done.get()


def _count_any_digits(run: Run, digits: Digits, counts: Buffer, choice: KernelChoice) -> None:
    """Count with a kernel whose speed does not rest on a few digits being common."""
    # A float's key takes many ops, so staging makes the keys once, in a vector loop.
    stages = choice.prefers("staging", digits.element.kind is Kind.FLOAT)
    if digits.filtered or stages.known:
        count_by_compressing(run, digits, counts)
    elif choice.forced == "subtables":
        count_in_tables(run, digits, counts)
    else:
        count_directly(run, digits, counts)
