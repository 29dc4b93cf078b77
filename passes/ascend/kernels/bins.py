"""Finding, on the vector unit, the bin of a cumulative histogram in which a rank falls."""

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe, lanes_for, local_bits
from tilehist.dialects.common.types import integer
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.pipes import copy_in, get_number, hand_over, reading_results
from tilehist.passes.ascend.device.vector_functions import vector_function
from tilehist.passes.ascend.device.words import WORD_LANES, load_as
from tilehist.passes.builder import Operand, Value

_NEAREST = WORD_LANES
"""The answer is two registers. Lane 0 of the first has the count, and of the second this bin."""


class BinFinder:
    """Counts the bins that a rank passes over. The scalar unit reads the answer afterwards."""

    def __init__(self, core: Core) -> None:
        self._answer = core.buffer(16, 2 * WORD_LANES, "answer")

    def start(self, totals: Value, rank: Value, lowest: Operand = 0, nearest: str = "") -> None:
        """
        The bins passed over are those, of all but the last, whose total is one of the `rank`
        numbers from `lowest`. With `nearest`, their `min` or `max` is found too.
        """
        kind = integer(max(local_bits(totals.ssa), 16))
        _pass_over_bins(self._answer, totals, b.index(lowest).to(kind), rank.to(kind), nearest)

    def passed(self) -> Value:
        return get_number(self._answer, 0).named("passed")

    def nearest(self) -> Value:
        return get_number(self._answer, _NEAREST).named("nearest")


@vector_function
def _pass_over_bins(answer: Value, totals: Value, lowest: Value, rank: Value, nearest: str) -> None:
    """Counts the bins whose cumulative total falls short of the rank: that is the rank's bin."""
    lanes, count, extreme = lanes_for(rank.bits), None, None
    for offset in range(0, BINS, lanes):
        reached = load_as(totals, offset, rank.bits).named("reached")
        if lowest.known != 0:
            reached = reg.subtract(reached, reg.duplicate(lowest))
        among = reg.first_lanes(lanes - 1, rank.bits) if offset + lanes == BINS else None
        short = reg.compare(reached, "lt", rank, among).named("falls_short")
        count = (
            reg.population(short)
            if count is None
            else reg.add(count, reg.population(short)).named("passed")
        )
        if nearest:
            here = reg.reduce(nearest, reg.arange(b.Constant(offset, rank.type)), short)
            combine = reg.smaller if nearest == "min" else reg.larger
            extreme = here if extreme is None else combine(extreme, here)
    reg.store(answer, 0, [part for part in (count, extreme) if part is not None])


def find_bin(op: hist.FindBinOp, core: Core) -> None:
    """The counts may be any numbers, so the last bin passed over need not be next to the answer."""
    operands, largest = core.operands, op.largest is not None
    counts = operands[op.counts]
    inputs, finder = core.channel(Pipe.MTE2, Pipe.V, BINS, totals=counts.element), BinFinder(core)
    with core.rows(counts.valid_rows) as row, inputs.turn() as (totals,):
        copy_in(totals, counts.row(row), BINS)
        inputs.pass_on()
        hand_over(Pipe.MTE2, Pipe.S)
        total = get_number(totals, BINS - 1).named("total")
        rank = b.minimum(operands.per_row(op.rank, row).to(b.INDEX), total).named("rank")
        finder.start(totals, rank, total - rank + 1 if largest else 0, "min" if largest else "max")
        with reading_results():
            passed = finder.passed()
            reached = get_number(totals, finder.nearest() & (BINS - 1))
        bin = (BINS - 1 - passed if largest else passed).to(b.I64)
        prefix = bin if op.prefix is None else (operands.per_row(op.prefix, row) << 8) | bin
        behind = b.where(passed == 0, 0, total - reached if largest else reached)
        operands[op.next_prefix].row(row)[0] = prefix
        operands[op.next_rank].row(row)[0] = (rank - behind).to(b.I64)
