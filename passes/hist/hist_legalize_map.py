"""The pass `hist-legalize-map`: a map's body in the terms that MLIR and the target define."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import FloatAttr, ModuleOp, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.transforms.common_subexpression_elimination import cse
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import ELEMENT_OF_TYPE, bits_of, is_float, signless
from tilehist.dialects.hist.bodies import has_floats
from tilehist.dialects.vec import FloatPredicate
from tilehist.passes import builder as b
from tilehist.passes.builder import Value, where
from tilehist.passes.floats.unit import ROUNDINGS, Float, FloatUnit
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class HistLegalizeMapPass(ModulePass):
    """
    Spells out what the ops of a `hist.map` do where MLIR leaves them undefined.

    A divisor is kept from 0, a shift from the width and a float from overflowing an integer, and a
    `select` gives the map's own result in those cases. Signed division becomes unsigned. A NaN gets
    its bits where it leaves the arithmetic. The map is then `guarded`.

    `floats` names the target's float instructions, and what it lacks is expanded. With `none` that
    is everything, into integer ops. `basic` is what every CPU has. `full` adds rounding and `f16`.
    """

    name = "hist-legalize-map"

    floats: str = FloatUnit.FULL.value

    def __post_init__(self) -> None:
        if self.floats not in list(FloatUnit):
            raise Error(f"unknown floats {self.floats!r}; choose one of: {', '.join(FloatUnit)}")

    def changes(self, op: Operation) -> bool:
        has = FloatUnit(self.floats).has
        return isinstance(op, hist.MapOp) and (op.needs_guards or not all(map(has, op.body.ops)))

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with b.building(op):
            for nested in list(op.walk()):
                if isinstance(nested, hist.MapOp) and self.changes(nested):
                    _legalize(nested, FloatUnit(self.floats))


def _legalize(op: hist.MapOp, unit: FloatUnit) -> None:
    old = op.body.block
    with b.located_at(op), b.function("body", old.arg_types) as draft:
        body = _Body(unit)
        for argument, new in zip(old.args, draft.args, strict=True):
            body.integers[argument], new.name_hint = Value(new), argument.name_hint
        for step in (step for step in old.ops if step.results):
            with b.located_at(step):
                body.translate(step)
        b.give_back(body.integers[op.yielded])
    if body.floats:
        cse(draft.body.block)  # Expansions take their common operands apart anew.
    end = draft.body.block.last_op
    assert end is not None
    Rewriter.replace_op(end, new_end := hist.YieldOp(end.operands[0]))
    new_end.location = op.location
    op.body.erase_block(old)
    draft.body.move_blocks(op.body)
    op.guarded = UnitAttr()


class _Body:
    """What stands for each value of the old body."""

    def __init__(self, unit: FloatUnit) -> None:
        self.unit = unit
        self.integers: dict[SSAValue, Value] = {}
        self.floats: dict[SSAValue, Float] = {}

    def translate(self, op: Operation) -> None:
        (result,) = op.results
        if is_float(result.type):
            self.floats[result] = self._float(op)
        elif has_floats(op):
            self.integers[result] = _from_floats(op, *(self.floats[v] for v in op.operands))
        else:
            self.integers[result] = _on_integers(op, *(self.integers[v] for v in op.operands))

    def _float(self, op: Operation) -> Float:
        element = ELEMENT_OF_TYPE[op.result_types[0]]
        if isinstance(op, arith.ConstantOp) and isa(op.value, FloatAttr):
            return self.unit.of(b.Constant(float_bits(op.value), signless(element)), element)
        if isinstance(op, arith.BitcastOp):
            # Between merged maps a float becomes its bits, and then a float again.
            cast = op.input.owner
            if isinstance(cast, arith.BitcastOp) and cast.input.type == op.result.type:
                return self.floats[cast.input]
            return self.unit.of(self.integers[op.input], element)
        if isinstance(op, arith.SIToFPOp | arith.UIToFPOp):
            signed = isinstance(op, arith.SIToFPOp)
            return self.unit.from_integer(self.integers[op.input], element, signed=signed)
        if isinstance(op, arith.SelectOp):
            return self.floats[op.lhs].where(self.integers[op.cond], self.floats[op.rhs])
        x, y = self.floats[op.operands[0]], self.floats[op.operands[-1]]
        if isinstance(op, arith.AddfOp | arith.SubfOp | arith.MulfOp | arith.DivfOp):
            return x.combine(type(op), y)
        if isinstance(op, arith.MinimumfOp | arith.MaximumfOp):
            return x.extreme(y, largest=isinstance(op, arith.MaximumfOp))
        if isinstance(op, ROUNDINGS):
            return x.rounded(type(op))
        return x.sqrt() if isinstance(op, math.SqrtOp) else x.to(element)


def _from_floats(op: Operation, x: Float, *others: Float) -> Value:
    if isinstance(op, arith.CmpfOp):
        return x.compare(FloatPredicate.of(op), *others)
    return x.to_integer(bits_of(op.result.type)) if isinstance(op, arith.FPToSIOp) else x.bits


def _on_integers(op: Operation, *operands: Value) -> Value:
    if isinstance(op, arith.ConstantOp):
        return b.as_value(op.result)
    if isinstance(op, arith.ShLIOp | arith.ShRUIOp | arith.ShRSIOp):
        lhs, rhs = operands
        shifted = b.binary(type(op), lhs, b.minimum(rhs, lhs.bits - 1))
        return shifted if isinstance(op, arith.ShRSIOp) else where(rhs < lhs.bits, shifted, 0)
    if isinstance(op, arith.DivUIOp | arith.RemUIOp):
        lhs, rhs = operands
        return where(rhs == 0, 0, b.binary(type(op), lhs, b.maximum(rhs, 1)))
    if isinstance(op, arith.DivSIOp | arith.RemSIOp | arith.FloorDivSIOp):
        return _divide_signed(op, *operands)
    return b.result(op.clone(dict(zip(op.operands, (v.ssa for v in operands), strict=True))))


def _divide_signed(op: Operation, lhs: Value, rhs: Value) -> Value:
    """By magnitudes, since a machine's own division traps on the smallest number over -1."""
    sign_bit = 1 << (lhs.bits - 1)
    if isinstance(op, arith.FloorDivSIOp) and 0 < (rhs.known or 0) < sign_bit:
        sign = b.binary(arith.ShRSIOp, lhs, lhs.bits - 1)
        return ((lhs ^ sign) // rhs) ^ sign

    def negate_if(negative: Value, value: Value) -> Value:
        return where(negative, 0 - value, value)

    top = negate_if(lhs >= sign_bit, lhs)
    bottom = b.maximum(negate_if(rhs >= sign_bit, rhs), 1)
    if isinstance(op, arith.RemSIOp):
        return negate_if(lhs >= sign_bit, top % bottom)
    quotient, negative = top // bottom, (lhs ^ rhs) >= sign_bit
    if isinstance(op, arith.FloorDivSIOp):
        quotient = where(negative & (quotient * bottom != top), quotient + 1, quotient)
    return where(rhs == 0, 0, negate_if(negative, quotient))
