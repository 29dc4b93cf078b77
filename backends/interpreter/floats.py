"""Running NumPy's float arithmetic on the bits in which the interpreter holds floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Operation

from tilehist.backends.interpreter.machine import Action, Fault, dtype_of
from tilehist.dialects.common.types import as_vector, bits_of, is_float
from tilehist.dialects.vec import FloatPredicate
from tilehist.runtime.call import Array


def float_dtype(kind: Attribute) -> np.dtype[Any]:
    return np.dtype(f"f{bits_of(kind) // 8}")


def on_numbers(op: Operation, function: Callable[..., Array]) -> Action:
    """The action of an op on scalars or vectors, given what it does to arrays of its numbers."""
    source, result = op.operand_types[0], op.result_types[0]
    bits, held = dtype_of(source), dtype_of(result)
    numbers = float_dtype(source) if is_float(source) else bits
    is_vector = as_vector(result) is not None

    def action(*operands: Any) -> Any:
        with np.errstate(all="ignore"):
            found = function(*(np.array(x, bits, ndmin=1).view(numbers) for x in operands))
        return found.view(held) if is_vector else int(found.view(held)[0])

    return action


def arithmetic(op: Operation, function: Callable[..., Array]) -> Action:
    """The same, with junk for a NaN's sign and payload: chips differ in which NaN they give."""
    junk = ~np.zeros(1, dtype_of(op.result_types[0]))

    def compute(*operands: Array) -> Array:
        found = function(*operands)
        return np.where(np.isnan(found), junk, found.view(junk.dtype))

    return on_numbers(op, compute)


def comparison(op: Operation, predicate: FloatPredicate) -> Action:
    equal, greater, less, unordered = predicate.outcomes

    def compare(lhs: Array, rhs: Array) -> Array:
        return np.select([lhs == rhs, lhs > rhs, lhs < rhs], [equal, greater, less], unordered)

    return on_numbers(op, compare)


def from_integers(op: Operation, *, is_signed: bool) -> Action:
    dtype = float_dtype(op.result_types[0])

    def convert(bits: Array) -> Array:
        return (bits.view(f"i{bits.itemsize}") if is_signed else bits).astype(dtype)

    return on_numbers(op, convert)


def to_integers(op: Operation) -> Action:
    bits = bits_of(op.result_types[0])
    limit = 2.0 ** (bits - 1)

    def convert(numbers: Array) -> Array:
        whole = np.trunc(numbers)
        if not (fits := (-limit <= whole) & (whole < limit)).all():
            raise Fault(f"{numbers[~fits][0]} does not fit in a signed integer of {bits} bits")
        return whole.astype(f"i{bits // 8}")

    return on_numbers(op, convert)
