"""The ops that read down columns, as plain loops."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import INDEX, Constant, Value, Var, loop, where
from tilehist.passes.kernels.keys import Digits, order_key
from tilehist.passes.kernels.table import loops_of


@loops_of(hist.TransposeOp)
def transpose(op: hist.TransposeOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    with loop(0, src.valid_cols, name="col") as col, loop(0, src.valid_rows, name="row") as row:
        dst.row(col)[row] = src.row(row)[col]


@loops_of(hist.ColumnHistogramOp)
def column_histogram(op: hist.ColumnHistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    digits = Digits(src.element, 8 * op.byte.value.data)
    with loop(0, src.valid_cols, name="col") as col:
        counts = dst.row(col)
        with loop(0, hist.BINS, name="bin") as bin:
            counts[bin] = 0
        with loop(0, src.valid_rows, name="row") as row:
            counts[digits.digit(src.row(row)[col]).to(INDEX)] += 1
        if op.cumulative:
            with loop(1, hist.BINS, name="bin") as bin:
                counts[bin] += counts[bin - 1]


@loops_of(hist.ColumnKthOp)
def column_kth(op: hist.ColumnKthOp, operands: Operands) -> None:
    """Decide the key from its top bit down: a bit is set if fewer than k keys are below that."""
    src, k = operands[op.src], operands.number(op.k)
    kind = signless(src.element)

    def key_of(bits: Value) -> Value:
        key = order_key(bits, src.element)
        return key if op.largest is None else ~key

    with loop(0, src.valid_cols, name="col") as col:
        key, passed = Var(Constant(0, kind), "key"), Var(0, "passed")
        bit = Var(Constant(src.element.sign_bit, kind), "bit")
        with loop(0, src.element.bits):
            below = Var(0, "below")
            with loop(0, src.valid_rows, name="row") as row:
                below += (key_of(src.row(row)[col]) < key | bit).to(INDEX)
            key.set(where(below < k, key | bit, key))
            passed.set(where(below < k, below, passed))
            bit >>= 1
        # Equal keys may differ in their bits, so fetch the one that is k-th in the column's order.
        value = Var(Constant(0, kind), "value")
        with loop(0, src.valid_rows, name="row") as row:
            bits = src.row(row)[col]
            is_next = (key_of(bits) == key) & (passed < k)
            value.set(where(is_next, bits, value))
            passed += is_next.to(INDEX)
        operands[op.values].row(0)[col] = value
