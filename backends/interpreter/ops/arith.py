import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from tilehist.backends.interpreter import floats
from tilehist.backends.interpreter.machine import (
    Action,
    Fault,
    Machine,
    as_signed,
    dtype_of,
    semantics,
)
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import as_vector, bits_of, is_float, signed
from tilehist.dialects.vec import FloatPredicate, Predicate
from tilehist.runtime.call import Array

_Function = Callable[[Any, Any], Any]

# What each op does to unsigned scalars and to unsigned vectors.
_PLAIN: dict[type[Operation], tuple[_Function, _Function]] = {
    arith.AddiOp: (operator.add, np.add),
    arith.SubiOp: (operator.sub, np.subtract),
    arith.MuliOp: (operator.mul, np.multiply),
    arith.AndIOp: (int.__and__, np.bitwise_and),
    arith.OrIOp: (int.__or__, np.bitwise_or),
    arith.XOrIOp: (int.__xor__, np.bitwise_xor),
    arith.MinUIOp: (min, np.minimum),
    arith.MaxUIOp: (max, np.maximum),
    arith.DivUIOp: (int.__floordiv__, np.floor_divide),
    arith.RemUIOp: (operator.mod, np.remainder),
    arith.ShLIOp: (int.__lshift__, np.left_shift),
    arith.ShRUIOp: (int.__rshift__, np.right_shift),
}
_SIGNED: dict[type[Operation], type[Operation]] = {
    arith.MinSIOp: arith.MinUIOp,
    arith.MaxSIOp: arith.MaxUIOp,
    arith.ShRSIOp: arith.ShRUIOp,
}
_ON_FLOATS: dict[type[Operation], np.ufunc] = {
    arith.AddfOp: np.add,
    arith.SubfOp: np.subtract,
    arith.MulfOp: np.multiply,
    arith.DivfOp: np.divide,
}
_SHIFTS = (arith.ShLIOp, arith.ShRUIOp, arith.ShRSIOp)
_BITWISE = (arith.AndIOp, arith.OrIOp, arith.XOrIOp)


@semantics(arith.ConstantOp)
def _constant(op: arith.ConstantOp, machine: Machine) -> Action:
    kind = op.result.type
    mask = (1 << bits_of(kind)) - 1
    if isa(op.value, IntegerAttr):
        number = op.value.value.data & mask
        return lambda: number
    if isa(op.value, FloatAttr):
        bits = float_bits(op.value)
        return lambda: bits
    if not isa(op.value, DenseIntOrFPElementsAttr) or as_vector(kind) is None or is_float(kind):
        raise Fault(f"cannot interpret the constant {op.value}")
    numbers: list[Any] = list(op.value.get_values())
    lanes = np.resize(np.array([n & mask for n in numbers], dtype_of(kind)), machine.lanes(kind))
    return lambda: lanes


@semantics(*_PLAIN, *_SIGNED)
def _binary(op: arith.SignlessIntegerBinaryOperation, machine: Machine) -> Action:
    bits, is_vector = bits_of(op.result.type), as_vector(op.result.type) is not None
    mask = (1 << bits) - 1
    function = _PLAIN[_SIGNED.get(type(op), type(op))][is_vector]
    if is_vector and bits == 1 and not isinstance(op, _BITWISE):
        raise Fault("masks take only andi, ori and xori")

    def scalar(lhs: int, rhs: int) -> int:
        return function(lhs, rhs) & mask

    def signed_scalar(lhs: int, rhs: int) -> int:
        return function(signed(lhs, bits), signed(rhs, bits)) & mask

    def signed_vector(lhs: Array, rhs: Array) -> Array:
        return function(as_signed(lhs), as_signed(rhs)).view(lhs.dtype)

    if type(op) in _SIGNED:
        action: Action = signed_vector if is_vector else signed_scalar
    else:
        action = function if is_vector else scalar

    def shift(lhs: Any, rhs: Any) -> Any:
        if (amount := rhs.max() if is_vector else rhs) >= bits:
            raise Fault(f"a shift by {amount} is undefined for {bits} bits")
        return action(lhs, rhs)

    def divide(lhs: Any, rhs: Any) -> Any:
        if (rhs.min() if is_vector else rhs) == 0:
            raise Fault("division by zero")
        return action(lhs, rhs)

    if isinstance(op, arith.DivUIOp | arith.RemUIOp):
        return divide
    return shift if isinstance(op, _SHIFTS) else action


@semantics(arith.CmpiOp)
def _compare(op: arith.CmpiOp, machine: Machine) -> Action:
    predicate, bits = Predicate.of(op), bits_of(op.lhs.type)

    def compare_signed(lhs: int, rhs: int) -> int:
        return int(predicate.relation(signed(lhs, bits), signed(rhs, bits)))

    def compare_unsigned(lhs: int, rhs: int) -> int:
        return int(predicate.relation(lhs, rhs))

    return compare_signed if predicate.is_signed else compare_unsigned


@semantics(arith.SelectOp)
def _select(op: arith.SelectOp, machine: Machine) -> Action:
    def select(condition: int, if_true: Any, if_false: Any) -> Any:
        return if_true if condition else if_false

    return select


@semantics(arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp)
def _resize(op: Operation, machine: Machine) -> Action:
    bits, mask = bits_of(op.operands[0].type), (1 << bits_of(op.results[0].type)) - 1

    def sign_extend(number: int) -> int:
        return signed(number, bits) & mask

    return sign_extend if isinstance(op, arith.ExtSIOp | arith.IndexCastOp) else mask.__and__


@semantics(arith.BitcastOp)
def _bitcast(op: arith.BitcastOp, machine: Machine) -> Action:
    def same_bits(bits: Any) -> Any:
        return bits

    return same_bits


@semantics(*_ON_FLOATS)
def _float_binary(op: Operation, machine: Machine) -> Action:
    return floats.arithmetic(op, _ON_FLOATS[type(op)])


@semantics(arith.CmpfOp)
def _compare_floats(op: arith.CmpfOp, machine: Machine) -> Action:
    return floats.comparison(op, FloatPredicate.of(op))


@semantics(arith.ExtFOp, arith.TruncFOp)
def _resize_float(op: Operation, machine: Machine) -> Action:
    dtype = floats.float_dtype(op.result_types[0])

    def resize(numbers: Array) -> Array:
        return numbers.astype(dtype)

    return floats.arithmetic(op, resize)


@semantics(arith.SIToFPOp, arith.UIToFPOp)
def _to_float(op: Operation, machine: Machine) -> Action:
    return floats.from_integers(op, is_signed=isinstance(op, arith.SIToFPOp))


@semantics(arith.FPToSIOp)
def _to_integer(op: arith.FPToSIOp, machine: Machine) -> Action:
    return floats.to_integers(op)
