"""Radix select for lists of ranks, and the steps that `mark-radix-select` spares a scan."""

from functools import partial

from xdsl.dialects.builtin import IntegerAttr
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    Buffer,
    Value,
)
from tilehist.passes.kernels import rank_lists, select_steps
from tilehist.passes.kernels.keys import bits_of_key, has_one_pattern
from tilehist.passes.kernels.registers import SCALARS
from tilehist.passes.linx.kernels.bands import Band, Rows, most_elements, work_memory
from tilehist.passes.linx.kernels.mark_radix_select import ASCENDING, PRESENT_UP_TO
from tilehist.runtime.signature import Scratch


def find_bin(op: hist.FindBinOp, operands: Operands) -> None:
    select_steps.find_bin(SCALARS, op, operands, ascending=ASCENDING in op.attributes)


def pick(op: hist.PickOp, operands: Operands) -> None:
    """A key that is present gives its element at once, unless it is that of the zeros or NaNs."""
    if not isa(most_cols := op.attributes.get(PRESENT_UP_TO), IntegerAttr):
        select_steps.pick(SCALARS, op, operands)
        return
    src, element = operands[op.src], op.element
    with b.loop(0, src.valid_rows, name="row") as row:
        key, out = operands.per_row(op.key, row).to(signless(element)), operands[op.values].row(row)
        is_enough = (src.valid_cols <= most_cols.value.data) & has_one_pattern(key, element)

        def from_key() -> None:
            out[0] = b.where(operands.per_row(op.nth, row) == 0, 0, bits_of_key(key, element))

        def by_scanning() -> None:
            out[0] = select_steps.nth_with_key(SCALARS, op, operands, row)

        b.either(is_enough, from_key, by_scanning)


def kth_values_scratch(op: hist.KthValuesOp, shapes: Shapes) -> list[Scratch]:
    return [*work_memory(op.element, shapes[op.src]), Scratch(8, (BINS,))]


def kth_values(op: hist.KthValuesOp, operands: Operands) -> None:
    rank_lists.kth_values(op, operands, partial(_radix_select, operands.scratch))


def _radix_select(
    scratch: tuple[Buffer, ...], op: hist.KthValuesOp, elements: Buffer, length: Value, rank: Value
) -> tuple[Value, Value]:
    *work, counts = scratch
    place, most = Rows(elements, length), most_elements(op.element)
    row, largest = Band(op.element, place, b.index(1), length, work, most), op.largest is not None
    key, rank = b.Constant(0, b.I64), b.minimum(rank, length.to(b.I64))
    for byte in reversed(range(op.element.size)):
        prefix = None if byte == op.element.top_byte else partial(key.to, signless(op.element))
        row.count(byte, prefix, Rows(counts, b.index(BINS)))
        bins, passed = select_steps.pass_bins_by_halves(counts, counts[BINS - 1], rank, largest)
        key, rank = key | ((bins ^ ((BINS - 1) * largest)) << (8 * byte)), rank - passed
    return key, rank
