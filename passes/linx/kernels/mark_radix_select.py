from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, UnitAttr, i64
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.runtime.limits import TILE_ELEMENTS

ASCENDING = "linx.ascending"
PRESENT_UP_TO = "linx.present_up_to"


@dataclass(frozen=True)
class MarkRadixSelectPass(ModulePass):
    """
    Notes what the steps of a radix select may take for granted, so that they need not scan.

    A `hist.find_bin` whose counts are a cumulative histogram that cannot wrap is `linx.ascending`,
    and can bisect. A `hist.pick` whose key comes from a whole radix select of its own source gets
    `linx.present_up_to = N`: in rows of up to N columns no count wraps, so the key is there.
    """

    name = "mark-radix-select"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for step in (step for function in tile_functions(op) for step in function.body.ops):
            if isinstance(step, hist.FindBinOp) and _ascends(step.counts):
                step.attributes[ASCENDING] = UnitAttr()
            elif isinstance(step, hist.PickOp) and (cols := _present_up_to(step)):
                step.attributes[PRESENT_UP_TO] = IntegerAttr(cols, i64)


def _cumulative(counts: SSAValue) -> hist.HistogramOp | None:
    """The op that made these counts, if every valid row of them is a cumulative histogram."""
    op = counts.owner
    is_plain = isinstance(op, hist.HistogramOp) and op.cumulative and not op.has_spare_valid
    return op if is_plain and isinstance(op, hist.HistogramOp) else None


def _ascends(counts: SSAValue) -> bool:
    if (op := _cumulative(counts)) is None:
        return False
    kind = hist.tile_type(op.src)
    return (kind.valid[1] or kind.storage[1] or TILE_ELEMENTS) <= hist.element_of(counts).all_ones


def _present_up_to(pick: hist.PickOp) -> int:
    """Follows the steps back from the lowest byte. Returns 0 if they are not a radix select."""
    prefix, rank, cols = pick.key, pick.nth, TILE_ELEMENTS
    for byte in range(pick.element.size):
        step = prefix and prefix.owner
        if not isinstance(step, hist.FindBinOp) or (prefix, rank) != tuple(step.results):
            return 0
        counting, prefix, rank = _cumulative(step.counts), step.prefix, step.rank
        if counting is None or counting.idx is not None or counting.unfiltered is not None:
            return 0
        found = counting.src, counting.lengths, counting.prefix, counting.byte_number
        if found != (pick.src, pick.lengths, prefix, byte):
            return 0
        cols = min(cols, hist.element_of(step.counts).all_ones)
    # A k that `rank` names is at least 1, so only an empty row leaves the last rank at 0.
    return cols if prefix is None and rank is pick.rank else 0
