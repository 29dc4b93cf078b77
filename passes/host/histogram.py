"""
`hist.histogram` on the host: the choice among the kernels.

A choice on a static size folds away as the IR is built. Any other is made at run time.
"""

from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist import BINS
from tilehist.passes.builder import (
    I8,
    I32,
    I64,
    Buffer,
    Value,
    either,
    local,
    loop,
    minimum,
    otherwise,
    when,
)
from tilehist.passes.host import hot_values, short_rows
from tilehist.passes.host.blocks import Run
from tilehist.passes.host.counters import clear, write_counts
from tilehist.passes.host.isa import Isa
from tilehist.passes.host.staging import count_by_compressing, count_directly
from tilehist.passes.keys import Digits
from tilehist.passes.scalar_ops import fill_padding
from tilehist.passes.tiles import Operands
from tilehist.runtime.elements import Kind


def histogram(isa: Isa, op: hist.HistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]

    def row_at(row: Value) -> tuple[Run, Digits]:
        length = operands.row_length(op.src, op.lengths, row)
        return Run(isa, src.row(row), length), Digits.of(op, operands, row)

    def count_short_rows() -> None:
        short_rows.count_short_rows(isa, row_at, src.valid_rows, dst, op.cumulative)

    def count_long_rows() -> None:
        # Counters that wrap at the result's width or beyond lose nothing that it would keep.
        counts = local(BINS, I64 if dst.element.bits == 64 else I32, "counts")
        with loop(0, src.valid_rows, name="row") as row:
            clear(isa, counts)
            _count_row(*row_at(row), counts, longest=src.valid_cols)
            write_counts(isa, counts, dst.row(row), op.cumulative)

    either(src.valid_cols <= short_rows.MAX_LENGTH, count_short_rows, count_long_rows)
    fill_padding(op, operands)


def _count_row(run: Run, digits: Digits, counts: Buffer, longest: Value) -> None:
    """Add a row's digits to `counts`. `longest` bounds its length, and may be static."""
    if run.isa is Isa.AVX512_GFNI and not digits.filtered:
        _count_by_sample(run, digits, counts, longest)
    else:
        _count_generally(run, digits, counts)


def _count_generally(run: Run, digits: Digits, counts: Buffer) -> None:
    # Floats' keys take many ops, so they are made in one vector loop, not within each counter.
    if digits.filtered or digits.element.kind is Kind.FLOAT:
        count_by_compressing(run, digits, counts)
    else:
        count_directly(run, digits, counts)


def _count_by_sample(run: Run, digits: Digits, counts: Buffer, longest: Value) -> None:
    hot = local(hot_values.HOT, I8, "hot")
    with loop(0, run.length, hot_values.MAX_LENGTH, name="segment") as start:
        segment = run.part(start, minimum(run.length - start, hot_values.MAX_LENGTH))
        generally = partial(_count_generally, segment, digits, counts)

        def sample_first() -> None:
            with when(hot_values.choose_hot_values(segment, digits, hot)):
                hot_values.count_with_hot_values(segment, digits, hot, counts)
            with otherwise():
                generally()

        is_long = (longest >= hot_values.MIN_LENGTH) & (segment.length >= hot_values.MIN_LENGTH)
        either(is_long, sample_first, generally)
