"""The ops that read down columns, as plain loops."""

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Constant, Value, Var
from tilehist.passes.kernels.keys import Digits, order_key
from tilehist.passes.kernels.table import loops_of


@loops_of(hist.TransposeOp)
def transpose(op: hist.TransposeOp, operands: Operands) -> None:
    transpose_elements(operands[op.src], operands[op.dst])


def transpose_elements(src: Tile, dst: Tile) -> None:
    with b.loop(0, src.valid_cols, name="col") as col, b.loop(0, src.valid_rows, name="row") as row:
        dst.row(col)[row] = src.row(row)[col]


@loops_of(hist.ColumnHistogramOp)
def column_histogram(op: hist.ColumnHistogramOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    digits = Digits(src.element, 8 * op.byte.value.data)
    with b.loop(0, src.valid_cols, name="col") as col:
        counts = dst.row(col)
        with b.loop(0, hist.BINS, name="bin") as bin:
            counts[bin] = 0
        with b.loop(0, src.valid_rows, name="row") as row:
            counts[digits.digit(src.row(row)[col]).to(b.INDEX)] += 1
        if op.cumulative:
            with b.loop(1, hist.BINS, name="bin") as bin:
                counts[bin] += counts[bin - 1]


@loops_of(hist.ColumnKthOp)
def column_kth(op: hist.ColumnKthOp, operands: Operands) -> None:
    src, k = operands[op.src], operands.number(op.k)
    with b.loop(0, src.valid_cols, name="col") as col:
        operands[op.values].row(0)[col] = _kth(src, col, k, op.largest is not None)


@loops_of(hist.ColumnKthValuesOp)
def column_kth_values(op: hist.ColumnKthValuesOp, operands: Operands) -> None:
    src, ranks, values = operands[op.src], operands[op.ranks], operands[op.values]
    with b.loop(0, src.valid_cols, name="col") as col:
        with b.loop(0, ranks.valid_rows, name="number") as number:
            rank = ranks.row(number)[0 if hist.repeats(op.ranks, 1) else col].to(b.I64)
            k = b.minimum(rank, src.valid_rows.to(b.I64)).to(b.INDEX)
            values.row(number)[col] = _kth(src, col, k, op.largest is not None)


def _kth(src: Tile, col: Value, k: Value, largest: bool) -> Value:
    """Decide the key from its top bit down: a bit is set if fewer than k keys are below that."""
    kind = signless(src.element)

    def key_of(bits: Value) -> Value:
        key = order_key(bits, src.element)
        return ~key if largest else key

    key, passed = Var(Constant(0, kind), "key"), Var(0, "passed")
    bit = Var(Constant(src.element.sign_bit, kind), "bit")
    with b.loop(0, src.element.bits):
        below = Var(0, "below")
        with b.loop(0, src.valid_rows, name="row") as row:
            below += (key_of(src.row(row)[col]) < (key | bit)).to(b.INDEX)
        key.set(b.where(below < k, key | bit, key))
        passed.set(b.where(below < k, below, passed))
        bit >>= 1
    # Equal keys may differ in their bits, so fetch the one that is k-th in the column's order.
    value = Var(Constant(0, kind), "value")
    with b.loop(0, src.valid_rows, name="row") as row:
        bits = src.row(row)[col]
        is_next = (key_of(bits) == key) & (passed < k)
        value.set(b.where(is_next, bits, value))
        passed += is_next.to(b.INDEX)
    return value.get()
