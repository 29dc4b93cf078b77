"""The pass `hist-legalize-map`: a map's body in the terms that MLIR and the target define."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tilehist.dialects import hist
from tilehist.passes import builder
from tilehist.passes.builder import Value, binary, maximum, minimum, where


@dataclass(frozen=True)
class HistLegalizeMapPass(ModulePass):
    """
    Spells out what the ops of a `hist.map` do where MLIR leaves them undefined.

    A divisor is kept from 0 and a shift from the width, and a `select` gives the map's own result
    in those cases. Signed division becomes unsigned. The map is then `guarded`.
    """

    name = "hist-legalize-map"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with builder.building(op):
            for nested in list(op.walk()):
                if isinstance(nested, hist.MapOp) and nested.needs_guards:
                    _legalize(nested)


def _legalize(op: hist.MapOp) -> None:
    old = op.body.block
    with builder.located_at(op), builder.function("body", old.arg_types) as draft:
        values: dict[SSAValue, Value] = {}
        for argument, new in zip(old.args, draft.args, strict=True):
            values[argument], new.name_hint = Value(new), argument.name_hint
        for step in (step for step in old.ops if step.results):
            with builder.located_at(step):
                values[step.results[0]] = _legal(step, *(values[v] for v in step.operands))
        builder.give_back(values[op.yielded])
    end = draft.body.block.last_op
    assert end is not None
    Rewriter.replace_op(end, new_end := hist.YieldOp(end.operands[0]))
    new_end.location = op.location
    op.body.erase_block(old)
    draft.body.move_blocks(op.body)
    op.guarded = UnitAttr()


def _legal(op: Operation, *operands: Value) -> Value:
    if isinstance(op, arith.ConstantOp):
        return builder.as_value(op.result)
    if isinstance(op, arith.ShLIOp | arith.ShRUIOp | arith.ShRSIOp):
        lhs, rhs = operands
        shifted = binary(type(op), lhs, minimum(rhs, lhs.bits - 1))
        return shifted if isinstance(op, arith.ShRSIOp) else where(rhs < lhs.bits, shifted, 0)
    if isinstance(op, arith.DivUIOp | arith.RemUIOp):
        lhs, rhs = operands
        return where(rhs == 0, 0, binary(type(op), lhs, maximum(rhs, 1)))
    if isinstance(op, arith.DivSIOp | arith.RemSIOp | arith.FloorDivSIOp):
        return _divide_signed(op, *operands)
    return builder.result(op.clone(dict(zip(op.operands, (v.ssa for v in operands), strict=True))))


def _divide_signed(op: Operation, lhs: Value, rhs: Value) -> Value:
    """By magnitudes, since a machine's own division traps on the smallest number over -1."""
    sign_bit = 1 << (lhs.bits - 1)
    if isinstance(op, arith.FloorDivSIOp) and 0 < (rhs.known or 0) < sign_bit:
        sign = binary(arith.ShRSIOp, lhs, lhs.bits - 1)
        return ((lhs ^ sign) // rhs) ^ sign

    def negate_if(negative: Value, value: Value) -> Value:
        return where(negative, 0 - value, value)

    top = negate_if(lhs >= sign_bit, lhs)
    bottom = maximum(negate_if(rhs >= sign_bit, rhs), 1)
    if isinstance(op, arith.RemSIOp):
        return negate_if(lhs >= sign_bit, top % bottom)
    quotient, negative = top // bottom, (lhs ^ rhs) >= sign_bit
    if isinstance(op, arith.FloorDivSIOp):
        quotient = where(negative & (quotient * bottom != top), quotient + 1, quotient)
    return where(rhs == 0, 0, negate_if(negative, quotient))
