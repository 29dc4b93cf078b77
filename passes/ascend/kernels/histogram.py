"""`hist.histogram`, and `hist.bincount` as one filtered histogram for each 256 bins."""

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Counting, Pipe
from tilehist.dialects.ascend.hardware import COUNTER_LIMIT
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import Core, Filler, in_pieces
from tilehist.passes.ascend.device.pipes import SLOTS, copy_out
from tilehist.passes.ascend.device.rows import LAST_PASS, Row, Rows
from tilehist.passes.ascend.device.scalar_unit import on_scalar_unit
from tilehist.passes.ascend.device.teams import team_for
from tilehist.passes.ascend.kernels.byte_counts import Counter, Digit, Digits, Totals
from tilehist.passes.ascend.kernels.planes import bytes_of
from tilehist.passes.builder import Buffer, Operand, Value
from tilehist.passes.kernels.keys import row_prefix
from tilehist.runtime.elements import Kind, unsigned

_SLOT_BYTES = 120 << 10
"""Two of these leave 8 KiB of local memory for counters, totals and padding."""
_TEAM_SLOT_BYTES = 112 << 10
"""Less, as a team's inbox needs room too."""


class Histograms:
    """Counts rows, alone or in a team, and copies the counts out."""

    def __init__(
        self, src: SSAValue, lengths: SSAValue | None, dst: SSAValue, core: Core, spared: int = 0
    ) -> None:
        """So many bytes of local memory are `spared` for the caller."""
        slot_bytes = (_TEAM_SLOT_BYTES if core.share.may_wait else _SLOT_BYTES) - spared // SLOTS
        piece = min(slot_bytes // core.operands[src].element.size, COUNTER_LIMIT)
        self.team = team_for(core, core.operands[src])
        self.rows = Rows(core, self.team, src, lengths, piece)
        self._counter = Counter(core)
        self._results = core.channel(Pipe.V, Pipe.MTE3, BINS, totals=core.operands[dst].element)

    def count(
        self, row: Row, digits: Digits, is_last_pass: Value, target: Buffer, bins: Operand
    ) -> None:
        with self._results.turn() as (totals,):
            self._counter.count(row, digits, Totals(totals), is_last_pass)
            self.team.add_up(totals, totals, for_leader=True)
            self._results.pass_on()
            with b.when(self.team.leads):
                copy_out(target, totals, bins)


def histogram(op: hist.HistogramOp, core: Core) -> None:
    dst, histograms = core.operands[op.dst], Histograms(op.src, op.lengths, op.dst, core)
    counting = Counting.ACCUMULATE if op.cumulative else Counting.FREQUENCY
    with histograms.rows.each() as row:
        prefix = row_prefix(op, core.operands, row.number)
        above = range(op.byte_number + 1, op.element.size)
        wanted = () if prefix is None else bytes_of(prefix, above)
        digit = Digit(op.element, op.byte_number, wanted, counting)
        histograms.count(row, lambda: [digit], LAST_PASS, dst.row(row.number), BINS)
    if op.padding is not None:
        padding = Filler(core, dst.element, op.padding, "padding")
        with core.rows(dst.rows) as number:
            counted = number < core.operands[op.src].valid_rows
            padding.fill(dst.row(number), b.where(counted, BINS, 0), dst.cols)


def bincount(op: hist.BincountOp, core: Core) -> None:
    if not op.only_counts:
        on_scalar_unit(op, core)
        return
    element, dst = core.operands[op.src].element, core.operands[op.dst]
    histograms, raw = Histograms(op.src, op.lengths, op.dst, core), unsigned(element.bits)
    # The bits of a negative number must not be taken for a bin.
    values = 1 << min(element.bits - (element.kind is Kind.SIGNED), 62)
    reachable = b.minimum(dst.valid_cols, values).named("reachable")
    note = "One pass for each 256 bins: it counts low bytes, where the higher bytes match."
    passes = in_pieces(0, reachable, BINS, "bin")
    with histograms.rows.each() as row, b.noted(note), passes as (first, bins):
        wanted = bytes_of(first.to(signless(raw)), range(1, raw.size))
        digit, target = Digit(raw, 0, wanted, Counting.FREQUENCY), dst.row(row.number) + first
        histograms.count(
            row, lambda: [digit], (first + bins == reachable).named("is_last"), target, bins
        )
    clear_bins_from(reachable, op.dst, core)


def clear_bins_from(reachable: Value, result: SSAValue, core: Core) -> None:
    dst = core.operands[result]
    with b.when(reachable < dst.valid_cols):
        zeros = Filler(core, dst.element, 0, "zeros")
        with core.rows(dst.valid_rows) as number:
            zeros.fill(dst.row(number), reachable, dst.valid_cols)
