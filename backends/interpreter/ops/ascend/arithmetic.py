import operator
from collections.abc import Callable

import numpy as np
from xdsl.ir import Operation

from tilehist.backends.interpreter.machine import Action, Machine, semantics
from tilehist.backends.interpreter.ops.ascend.core import junk_register
from tilehist.dialects.ascend import arithmetic
from tilehist.runtime.call import Array

_Binary = Callable[[Array, Array], Array]


def _divide(lhs: Array, rhs: Array) -> Array:
    return np.where(rhs != 0, lhs // np.maximum(rhs, 1), junk_register(lhs.dtype))


def _shift(function: _Binary) -> _Binary:
    def shift(lhs: Array, rhs: Array) -> Array:
        return np.where(rhs < 8 * lhs.itemsize, function(lhs, rhs), junk_register(lhs.dtype))

    return shift


_BINARY: dict[type[Operation], _Binary] = {
    arithmetic.AddOp: np.add,
    arithmetic.SubOp: np.subtract,
    arithmetic.MulOp: np.multiply,
    arithmetic.DivOp: _divide,
    arithmetic.ShiftLeftOp: _shift(np.left_shift),
    arithmetic.ShiftRightOp: _shift(np.right_shift),
    arithmetic.MinOp: np.minimum,
    arithmetic.MaxOp: np.maximum,
    arithmetic.AndOp: np.bitwise_and,
    arithmetic.OrOp: np.bitwise_or,
    arithmetic.XorOp: np.bitwise_xor,
}


@semantics(*_BINARY)
def _binary(op: arithmetic.BinaryOp, machine: Machine) -> Action:
    function = _BINARY[type(op)]

    def binary(lhs: Array, rhs: Array, mask: Array) -> Array:
        return function(lhs, rhs) * mask

    return binary


@semantics(arithmetic.ComparesOp, arithmetic.CompareOp)
def _compare(op: arithmetic.ComparesOp | arithmetic.CompareOp, machine: Machine) -> Action:
    relation = getattr(operator, op.relation.data)

    def compare(lhs: Array, rhs: Array | int, mask: Array) -> Array:
        return relation(lhs, rhs) & mask

    return compare


@semantics(arithmetic.SelectOp)
def _select(op: arithmetic.SelectOp, machine: Machine) -> Action:
    def select(if_true: Array, if_false: Array, mask: Array) -> Array:
        return np.where(mask, if_true, if_false)

    return select
