"""The front end that lowerings share: from elements to keys, digits and filter matches."""

from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I1, I8, Constant, Operand, Value, where
from tilehist.runtime.elements import Element, Kind


def order_key(bits: Value, element: Element) -> Value:
    """The unsigned key that sorts as `element` does, for a scalar or for each lane."""
    if element.kind is Kind.UNSIGNED:
        return bits
    if element.kind is Kind.SIGNED:
        return bits ^ element.sign_bit
    # -0.0 is the sign bit alone, so it counts as positive here and takes the key of +0.0.
    key = where(bits > element.sign_bit, ~bits, bits | element.sign_bit)
    is_nan = (bits & (element.sign_bit - 1)) > element.infinity
    return where(is_nan, element.all_ones, key)


def bits_of_key(key: Value, element: Element) -> Value:
    """The inverse of `order_key`, for the keys that stand for one bit pattern only."""
    if element.kind is Kind.FLOAT:
        return where(key < element.sign_bit, ~key, key ^ element.sign_bit)
    return order_key(key, element)


def has_one_pattern(key: Value, element: Element) -> Value:
    """Whether only one element has this key. Both zeros share one, and so do all NaNs."""
    if element.kind is Kind.FLOAT:
        return (key != element.sign_bit) & (key != element.all_ones)
    return Constant(1, I1)


def shares_its_key(key: Value, element: Element) -> Value:
    """The opposite of `has_one_pattern`."""
    if element.kind is Kind.FLOAT:
        return (key == element.sign_bit) | (key == element.all_ones)
    return Constant(0, I1)


def row_prefix(op: hist.HistogramOp, operands: Operands, row: Operand) -> Value | None:
    """The bytes that a key of this row needs above the counted one, in place; None if any do."""
    key_type = signless(op.element)
    if op.filter is hist.Filter.NONE:
        return None
    if op.prefix is not None:
        prefix = operands.per_row(op.prefix, row).to(key_type)
    else:
        assert op.idx is not None
        rows = [row] if op.filter is hist.Filter.ROW_IDX else range(op.bytes_above)
        prefix = Constant(0, key_type)
        for idx_row in rows:
            prefix = (prefix << 8) | operands[op.idx].row(idx_row)[0].to(key_type)
    return (prefix << 8 * (op.byte_number + 1)).named("prefix")


@dataclass(frozen=True, eq=False)
class Digits:
    """
    Which byte of which keys to count.

    XOR with the prefix and a shift leave a *candidate* that is below 256 exactly when the key
    passes the filter, and is then the digit. One comparison replaces the manual's cascade.
    """

    element: Element
    shift: int
    """The digit's lowest bit."""
    prefix: Value | None = None

    @staticmethod
    def of(op: hist.HistogramOp, operands: Operands, row: Operand) -> "Digits":
        return Digits(op.element, 8 * op.byte_number, row_prefix(op, operands, row))

    @property
    def filtered(self) -> bool:
        return self.prefix is not None

    def candidate(self, bits: Value) -> Value:
        key = order_key(bits, self.element)
        return (key if self.prefix is None else key ^ self.prefix) >> self.shift

    def digit(self, bits: Value) -> Value:
        """The counted byte, whether or not the key passes."""
        return (order_key(bits, self.element) >> self.shift).to(I8)
