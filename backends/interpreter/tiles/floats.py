"""The meaning of floats at tile level: NumPy's arithmetic, on arrays of their bits."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import FloatAttr
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from tilehist.backends.interpreter.machine import as_signed
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import ELEMENT_OF_TYPE, bits_of
from tilehist.dialects.vec import FloatPredicate
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element

_ARITHMETIC: dict[type[Operation], Callable[..., Any]] = {
    arith.AddfOp: np.add,
    arith.SubfOp: np.subtract,
    arith.MulfOp: np.multiply,
    arith.DivfOp: np.divide,
    math.SqrtOp: np.sqrt,
    math.FloorOp: np.floor,
    math.CeilOp: np.ceil,
    math.TruncOp: np.trunc,
    math.RoundEvenOp: np.rint,
}


def _numbers(bits: Array, element: Element) -> Array:
    """NumPy has no bf16, but each is the upper half of an f32."""
    if element.name == "bf16":
        return (bits.astype(np.uint32) << 16).view(np.float32)
    return bits.view(element.numpy_name)


def _bits(numbers: Array, element: Element) -> Array:
    """The nearest floats of a type. Every NaN becomes `np.nan`."""
    if element.name == "bf16":
        wide = numbers.astype(np.float64)
        exponent = np.maximum(np.frexp(wide)[1] - 1, 1 - element.bias) - element.fraction_bits
        single = np.ldexp(np.rint(np.ldexp(wide, -exponent)), exponent).astype(np.float32)
        bits = (single.view(np.uint32) >> 16).astype(np.uint16)
    else:
        bits = numbers.astype(element.numpy_name).view(unsigned_dtype(element.bits))
    return np.where(np.isnan(numbers), element.nan, bits)


def evaluate(op: Operation, operands: list[Array]) -> Array:
    """An op of a map's body that takes or gives floats."""
    kind = op.result_types[0]
    if isinstance(op, arith.ConstantOp) and isa(op.value, FloatAttr):
        return np.array([[float_bits(op.value)]], np.uint64)
    if isinstance(op, arith.BitcastOp | arith.SelectOp):
        return operands[0] if isinstance(op, arith.BitcastOp) else np.where(*operands)
    if isinstance(op, arith.SIToFPOp | arith.UIToFPOp):
        whole = as_signed(operands[0]) if isinstance(op, arith.SIToFPOp) else operands[0]
        return _bits(whole, ELEMENT_OF_TYPE[kind])
    element = ELEMENT_OF_TYPE[op.operand_types[0]]
    numbers = [_numbers(operand, element) for operand in operands]
    x, y = numbers[0], numbers[-1]
    if isinstance(op, arith.CmpfOp):
        *ordered, unordered = FloatPredicate.of(op).outcomes
        return np.select([x == y, x > y, x < y], ordered, unordered)
    if isinstance(op, arith.MinimumfOp | arith.MaximumfOp):
        beats = x < y if isinstance(op, arith.MinimumfOp) else x > y
        return np.where(beats | np.isnan(x), *operands)
    if isinstance(op, arith.FPToSIOp):
        limit = 2.0 ** (bits_of(kind) - 1)
        return np.where(np.abs(x) < limit, x, -limit).astype(np.int64)
    if isinstance(op, arith.ExtFOp | arith.TruncFOp):
        target = ELEMENT_OF_TYPE[kind]
        return np.where(np.isnan(x), _moved_nan(operands[0], element, target), _bits(x, target))
    return _bits(_ARITHMETIC[type(op)](*numbers), element)


def _moved_nan(bits: Array, source: Element, target: Element) -> Array:
    wide = bits.astype(np.uint64)
    payload = (wide << (64 - source.fraction_bits)) >> (64 - target.fraction_bits)
    return ((wide >> (source.bits - 1)) << (target.bits - 1)) | target.nan | payload


def extremes(bits: Array, element: Element, axis: int, *, largest: bool) -> Array:
    x = _numbers(bits, element)
    with np.errstate(all="ignore"):
        found = (np.max if largest else np.min)(
            x, axis, keepdims=True, initial=-np.inf if largest else np.inf
        )
        # NumPy gives whichever zero its loop met last.
        has_best_zero = ((x == 0) & (np.signbit(x) != largest)).any(axis, keepdims=True)
        zero = np.where(has_best_zero == largest, 0.0, -0.0)
        return _bits(np.where(found == 0, zero, found), element)


def running_sums(bits: Array, element: Element) -> Array:
    with np.errstate(all="ignore"):
        sums = _bits(_numbers(bits, element).cumsum(1), element)
        sums[:, :1] = bits[:, :1]
        if element.name == "bf16":  # Each sum is rounded before the next.
            for col in range(1, bits.shape[1]):
                total = _numbers(sums[:, col - 1], element) + _numbers(bits[:, col], element)
                sums[:, col] = _bits(total, element)
    return sums
