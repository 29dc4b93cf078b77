from collections.abc import Callable
from fractions import Fraction

import numpy as np
from xdsl.dialects import math
from xdsl.ir import Operation

from tilehist.backends.interpreter import floats
from tilehist.backends.interpreter.machine import Action, Machine, semantics
from tilehist.dialects.common.types import as_vector, bits_of
from tilehist.runtime.call import Array

_COUNTS: dict[type[Operation], Callable[[int, int], int]] = {
    math.CtPopOp: lambda number, bits: number.bit_count(),
    math.CountLeadingZerosOp: lambda number, bits: bits - number.bit_length(),
    math.CountTrailingZerosOp: lambda number, bits: (
        (number & -number).bit_length() - 1 if number else bits
    ),
}
_ON_FLOATS: dict[type[Operation], np.ufunc] = {
    math.SqrtOp: np.sqrt,
    math.FloorOp: np.floor,
    math.CeilOp: np.ceil,
    math.TruncOp: np.trunc,
    math.RoundEvenOp: np.rint,
}


@semantics(*_COUNTS)
def _count_bits(op: Operation, machine: Machine) -> Action:
    kind = op.results[0].type
    count, bits = _COUNTS[type(op)], bits_of(kind)

    def scalar(number: int) -> int:
        return count(number, bits)

    def vector(lanes: Array) -> Array:
        return np.array([count(lane, bits) for lane in lanes.tolist()], lanes.dtype)

    return scalar if as_vector(kind) is None else vector


@semantics(*_ON_FLOATS)
def _float_unary(op: Operation, machine: Machine) -> Action:
    return floats.arithmetic(op, _ON_FLOATS[type(op)])


@semantics(math.FmaOp)
def _multiply_add(op: math.FmaOp, machine: Machine) -> Action:
    def fused(a: Array, b: Array, c: Array) -> Array:
        finite_factors = np.isfinite(a) & np.isfinite(b)
        # Where nothing is left to round, as with infinities and sums of zero, this is right.
        found = np.where(finite_factors & np.isinf(c), c, a * b + c)
        for lane in np.flatnonzero(finite_factors & np.isfinite(c)):
            x, y, z = (Fraction(float(operand[lane])) for operand in (a, b, c))
            if exact := x * y + z:
                found[lane] = _nearest(exact, found)
        return found

    return floats.arithmetic(op, fused)


def _nearest(exact: Fraction, like: Array) -> float:
    """`exact`, rounded once to the type of `like`."""
    info, size = np.finfo(like.dtype), abs(exact)
    # The denominator is a power of two.
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(size / unit) * unit
    magnitude = float(rounded) if rounded <= float(info.max) else np.inf
    return magnitude if exact > 0 else -magnitude
