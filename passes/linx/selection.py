"""The steps of radix select, where `mark-radix-select` has shown that they need not scan."""

from xdsl.dialects.builtin import IntegerAttr
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.passes import select_steps
from tilehist.passes.builder import INDEX, Constant, either, loop, where
from tilehist.passes.keys import bits_of_key
from tilehist.passes.linx.mark_radix_select import ASCENDING, PRESENT_UP_TO
from tilehist.passes.stepping import SCALARS
from tilehist.passes.tiles import Operands
from tilehist.runtime.elements import Kind


def find_bin(op: hist.FindBinOp, operands: Operands) -> None:
    select_steps.find_bin(SCALARS, op, operands, ascending=ASCENDING in op.attributes)


def pick(op: hist.PickOp, operands: Operands) -> None:
    """A key that is present gives its element at once, unless it is that of the zeros or NaNs."""
    if not isa(most_cols := op.attributes.get(PRESENT_UP_TO), IntegerAttr):
        select_steps.pick(SCALARS, op, operands)
        return
    src, element = operands[op.src], op.element
    with loop(0, src.valid_rows, name="row") as row:
        key, out = operands.per_row(op.key, row).to(signless(element)), operands[op.values].row(row)
        is_enough = src.valid_cols <= Constant(most_cols.value.data, INDEX)
        if element.kind is Kind.FLOAT:
            is_enough &= (key != element.sign_bit) & (key != element.all_ones)

        def from_key() -> None:
            out[0] = where(operands.per_row(op.nth, row) == 0, 0, bits_of_key(key, element))

        def by_scanning() -> None:
            out[0] = select_steps.nth_with_key(SCALARS, op, operands, row)

        either(is_enough, from_key, by_scanning)
