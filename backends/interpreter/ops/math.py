from collections.abc import Callable

import numpy as np
from xdsl.dialects import math
from xdsl.ir import Operation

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


@semantics(*_COUNTS)
def _count_bits(op: Operation, machine: Machine) -> Action:
    kind = op.results[0].type
    count, bits = _COUNTS[type(op)], bits_of(kind)

    def scalar(number: int) -> int:
        return count(number, bits)

    def vector(lanes: Array) -> Array:
        return np.array([count(lane, bits) for lane in lanes.tolist()], lanes.dtype)

    return scalar if as_vector(kind) is None else vector
