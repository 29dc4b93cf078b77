"""Operations across the lanes of a vector, and on the bits of a lane."""

from collections.abc import Iterable, Sequence
from math import isnan

from xdsl.dialects import arith, math, vector
from xdsl.dialects.builtin import DenseArrayBase, i64
from xdsl.ir import Attribute

from tilehist.dialects import vec
from tilehist.dialects.common.float_constants import float_attribute
from tilehist.dialects.common.types import (
    INDEX,
    FloatType,
    bits_of,
    integer,
    is_float,
    is_scalable,
    lanes_of,
    like,
    scalar_of,
    vector_type,
)
from tilehist.passes.builder.values import I1, Constant, Operand, Value, coerce, index, result


def lanes(value: Value) -> int:
    return lanes_of(value.type)


def splat(value: Value, count: int, *, scalable: bool = False) -> Value:
    return coerce(value, vector_type(count, value.type, scalable))


def zeros(count: int, element: Attribute, *, scalable: bool = False) -> Value:
    return Constant(0, vector_type(count, element, scalable))


def step(count: int, element: Attribute, *, scalable: bool = False) -> Value:
    """0, 1, 2, ..."""
    return result(vec.StepOp([], vector_type(count, element, scalable)))


def vscale() -> Value:
    return result(vec.VScaleOp([], INDEX))


def first_lanes(active: Operand, count: int, *, scalable: bool = False) -> Value:
    """A mask of the first `active` lanes. A negative number gives none."""
    return result(vector.CreateMaskOp([index(active).ssa], vector_type(count, I1, scalable)))


def bitcast(value: Value, element: Attribute) -> Value:
    """The same bytes as a float or an integer, or as integers of another width, little-endian."""
    if scalar_of(value.type) == element:
        return value
    if isinstance(element, FloatType) and value.known is not None:
        number = float_attribute(value.known, element).value.data
        if not isnan(number):
            return Constant(number, like(value.type, element))
    if value.is_float or is_float(element):
        return result(arith.BitcastOp(value.ssa, like(value.type, element)))
    count = lanes(value) * value.bits // bits_of(element)
    return result(vector.BitcastOp(value.ssa, vector_type(count, element, is_scalable(value.type))))


def shuffle(first: Value, second: Value, picks: Iterable[int]) -> Value:
    """The picked lanes of `first` followed by `second`."""
    mask = DenseArrayBase.from_list(i64, list(picks))
    kind = vector_type(len(mask), scalar_of(first.type))
    return result(vector.ShuffleOp(first.ssa, second.ssa, mask, result_type=kind))


def take(value: Value, picks: Iterable[int]) -> Value:
    return shuffle(value, value, picks)


def split(value: Value, count: int) -> list[Value]:
    """Consecutive pieces of `count` lanes."""
    if lanes(value) == count:
        return [value]
    return [take(value, range(start, start + count)) for start in range(0, lanes(value), count)]


def concatenate(parts: Sequence[Value]) -> Value:
    """Join a power-of-two number of equal vectors."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    low, high = concatenate(parts[:half]), concatenate(parts[half:])
    return shuffle(low, high, range(2 * lanes(low)))


def _shift_lanes_up(value: Value, distance: int) -> Value:
    """Move each lane `distance` places towards the top, with zeros coming in."""
    count = lanes(value)
    return shuffle(Constant(0, value.type), value, range(count - distance, 2 * count - distance))


def running_sums(value: Value) -> Value:
    """The inclusive prefix sum of the lanes, in log2(lanes) shifts and adds."""
    distance = 1
    while distance < lanes(value):
        value = value + _shift_lanes_up(value, distance)
        distance *= 2
    return value


def last_lane_everywhere(value: Value) -> Value:
    return take(value, [lanes(value) - 1] * lanes(value))


def extract(value: Value, lane: Operand) -> Value:
    position = lane if isinstance(lane, int) else lane.ssa
    return result(vector.ExtractOp(value.ssa, [position], scalar_of(value.type)))


def reduce(kind: str, value: Value) -> Value:
    """Combine the lanes by `add`, `minui`, `maxui`, `and`, `or` or `xor`."""
    properties = {"kind": vector.CombiningKindAttr(vector.CombiningKindFlag(kind))}
    types = [scalar_of(value.type)]
    return result(
        vector.ReductionOp.create(operands=[value.ssa], result_types=types, properties=properties)
    )


def to_bits(mask: Value) -> Value:
    return result(vec.ToBitsOp([mask.ssa], integer(lanes(mask))))


def from_bits(bits: Value) -> Value:
    return result(vec.FromBitsOp([bits.ssa], vector_type(bits.bits, I1)))


def rotate_left(value: Value, amount: Value) -> Value:
    return result(vec.RotateOp([value.ssa, amount.ssa], value.type))


def popcount(value: Value) -> Value:
    return result(math.CtPopOp(value.ssa))


def trailing_zeros(value: Value) -> Value:
    return result(math.CountTrailingZerosOp(value.ssa))


def leading_zeros(value: Value) -> Value:
    return result(math.CountLeadingZerosOp(value.ssa))
