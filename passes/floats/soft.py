"""
IEEE 754 in integer ops, written once for all widths. Each function takes and gives bits.

A finite number is worked on as `digits * 2**(exponent - bias)`, with the binary point below the top
bit of `digits`. Whatever is shifted out at the bottom leaves a 1 there, so that a number just above
a tie is not taken for one. A result that is a NaN may be any NaN.
"""

from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from tilehist.dialects.common.types import integer, signless
from tilehist.dialects.vec import FloatPredicate, Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import Value, where
from tilehist.runtime.elements import Element


class _Finite(NamedTuple):
    digits: Value
    exponent: Value
    """Biased, and signed, as it may lie outside the format's range."""


def magnitude(x: Value, element: Element) -> Value:
    return x & (element.sign_bit - 1)


def is_nan(x: Value, element: Element) -> Value:
    return magnitude(x, element) > element.infinity


def _bit(flag: Value, like: Value) -> Value:
    return where(flag, b.Constant(1, like.type), 0)


def _unpacked(size: Value, element: Element, width: int = 0) -> _Finite:
    """A magnitude, in `width` bits if those are more than it has."""
    size, fraction = size.to(integer(max(width, size.bits))), element.fraction_bits
    exponent = b.maximum(size >> fraction, 1)
    return _Finite((size - ((exponent - 1) << fraction)) << (size.bits - 1 - fraction), exponent)


def _normalized(number: _Finite, most: int = 64) -> _Finite:
    """With a 1 for its top bit, which is at most `most` places away. A binary search finds it."""
    digits, exponent = number
    for power in reversed(range(min(most, digits.bits - 1).bit_length())):
        has_room = digits < (1 << (digits.bits - (1 << power)))
        digits = where(has_room, digits << (1 << power), digits)
        exponent = where(has_room, exponent - (1 << power), exponent)
    return _Finite(digits, exponent)


def _shifted_down(digits: Value, distance: Value) -> Value:
    distance = b.minimum(distance, digits.bits - 1)
    kept = digits >> distance
    return kept | _bit((kept << distance) != digits, kept)


def _rounded(number: _Finite, element: Element, *, may_underflow: bool = True) -> Value:
    """The magnitude that is nearest to a normalized number. A tie goes to the even one."""
    (digits, exponent), fraction = number, element.fraction_bits
    if may_underflow:
        exponent = b.binary(arith.MaxSIOp, exponent, 1)
        digits = _shifted_down(digits, exponent - number.exponent)
    kept, dropped = digits >> (digits.bits - 1 - fraction), digits << (fraction + 1)
    goes_up = (dropped | (kept & 1)) > (1 << (digits.bits - 1))
    # The leading 1 adds itself to the exponent's field, and so does a carry from rounding up.
    field = b.minimum(exponent - 1, element.infinity >> fraction)
    size = b.minimum((field << fraction) + kept + _bit(goes_up, kept), element.infinity)
    return where(digits == 0, 0, size).to(signless(element))


def add(x: Value, y: Value, element: Element) -> Value:
    sizes = magnitude(x, element), magnitude(y, element)
    larger, smaller = b.maximum(*sizes), b.minimum(*sizes)
    large, small = _unpacked(larger, element), _unpacked(smaller, element)
    # Both are halved, to leave room for a carry.
    first = large.digits >> 1
    second = _shifted_down(small.digits, large.exponent - small.exponent + 1)
    subtracts = (x ^ y) >= element.sign_bit
    digits = where(subtracts, first - second, first + second).named("total")
    total = _Finite(digits, large.exponent + 1)
    size = where(larger < element.infinity, _rounded(_normalized(total), element), larger)
    size = where(subtracts & (smaller == element.infinity), element.nan, size)
    sign = where(larger == smaller, x & y, where(sizes[0] == larger, x, y))
    return size | (sign & element.sign_bit)


def subtract(x: Value, y: Value, element: Element) -> Value:
    return add(x, y ^ element.sign_bit, element)


def multiply(x: Value, y: Value, element: Element) -> Value:
    sizes = magnitude(x, element), magnitude(y, element)
    larger, smaller = b.maximum(*sizes), b.minimum(*sizes)
    # If the larger one is subnormal too, the product is far too small to be anything but zero.
    large, small = _unpacked(larger, element), _normalized(_unpacked(smaller, element))
    exponent = large.exponent + small.exponent - (element.bias - 1)
    product = _Finite(_upper_product(large.digits, small.digits), exponent)
    finite = _rounded(_normalized(product, most=1), element)
    size = where(larger < element.infinity, finite, where(smaller == 0, element.nan, larger))
    return size | ((x ^ y) & element.sign_bit)


def _upper_product(x: Value, y: Value) -> Value:
    """The upper half of the full product, by long multiplication of halves."""
    half = x.bits // 2
    lower = (1 << half) - 1
    (x1, x0), (y1, y0) = ((number >> half, number & lower) for number in (x, y))
    first = x1 * y0 + ((x0 * y0) >> half)
    second = x0 * y1 + (first & lower)
    return (x1 * y1 + (first >> half) + (second >> half)) | _bit(x * y != 0, x)


def divide(x: Value, y: Value, element: Element) -> Value:
    """Long division, by as many bits at a time as there is room for above a remainder."""
    above, below = magnitude(x, element), magnitude(y, element)
    top, bottom = (_normalized(_unpacked(size, element)) for size in (above, below))
    room = element.bits - 1 - element.fraction_bits
    divisor = (bottom.digits | element.sign_bit) >> room  # Never 0, whatever y is.
    quotient, rest = b.Constant(0, x.type), top.digits >> room
    places = element.fraction_bits + 2  # The quotient may be below 1, and needs a bit to round by.
    for done in range(0, places, room):
        step = min(room, places - done)
        rest = rest << step
        digits = rest // divisor
        quotient, rest = (quotient << step) + digits, rest - digits * divisor
    digits = (quotient << (element.bits - 1 - places)) | _bit(rest != 0, rest)
    exact = _Finite(digits, top.exponent - bottom.exponent + element.bias)
    size = where(below == element.infinity, 0, _rounded(_normalized(exact, most=1), element))
    is_infinite = (above == element.infinity) | (below == 0)
    size = where(
        is_infinite, where(above == below, b.Constant(element.nan, x.type), element.infinity), size
    )
    size = where(b.maximum(above, below) > element.infinity, element.nan, size)
    return size | ((x ^ y) & element.sign_bit)


def sqrt(x: Value, element: Element) -> Value:
    """As by hand: each two bits of the number give one of its root."""
    digits, exponent = _normalized(_unpacked(magnitude(x, element), element))
    doubled = exponent + element.bias
    digits = where((doubled & 1) == 0, digits >> 1, digits)
    root = rest = b.Constant(0, x.type)
    places = element.fraction_bits + 2
    for _ in range(places):
        rest, digits = (rest << 2) | (digits >> (element.bits - 2)), digits << 2
        trial = (root << 2) | 1
        fits = rest >= trial
        root, rest = (root << 1) | _bit(fits, root), where(fits, rest - trial, rest)
    exact = _Finite((root << (element.bits - places)) | _bit(rest != 0, rest), doubled >> 1)
    special = where(x > element.sign_bit, element.nan, x)
    return where(x < element.infinity, _rounded(exact, element, may_underflow=False), special)


def round_whole(how: type[Operation], x: Value, element: Element) -> Value:
    """By `math.floor`, `ceil`, `trunc` or `roundeven`."""
    size, fraction = magnitude(x, element), element.fraction_bits
    one = element.bias << fraction
    whole_places = b.minimum((size >> fraction) - element.bias, fraction)
    below_point = b.Constant((1 << fraction) - 1, x.type) >> whole_places
    if how is math.RoundEvenOp:
        is_odd = (size & (below_point + 1)) != 0
        nudge = ((below_point >> 1) + _bit(is_odd, size)) & below_point
        becomes_one = size > one - (1 << fraction)
    else:
        is_negative = x >= element.sign_bit
        outwards = {math.FloorOp: is_negative, math.CeilOp: ~is_negative}
        grows = outwards[how] if how in outwards else b.Constant(0, b.I1)
        nudge, becomes_one = where(grows, below_point, 0), grows & (size != 0)
    small = where(becomes_one, b.Constant(one, x.type), 0)
    return where(size < one, small, (size + nudge) & ~below_point) | (x & element.sign_bit)


_AS_INTEGERS = {
    (True, False, False): Predicate.EQ,
    (False, True, True): Predicate.NE,
    (False, True, False): Predicate.SGT,
    (True, True, False): Predicate.SGE,
    (False, False, True): Predicate.SLT,
    (True, False, True): Predicate.SLE,
}
"""By whether a comparison holds of equal, greater and lesser numbers."""


def compare(predicate: FloatPredicate, x: Value, y: Value, element: Element) -> Value:
    def in_order(number: Value) -> Value:
        return where(number < element.sign_bit, number, element.sign_bit - number)

    equal, greater, less, unordered = predicate.outcomes
    if (relation := _AS_INTEGERS.get((equal, greater, less))) is None:
        holds = b.Constant(equal, b.I1)
    else:
        holds = b.compare(relation, in_order(x), in_order(y))
    larger = b.maximum(magnitude(x, element), magnitude(y, element))
    return (
        holds | (larger > element.infinity) if unordered else holds & (larger <= element.infinity)
    )


def from_integer(number: Value, element: Element, *, signed: bool) -> Value:
    is_negative = number >= (1 << (number.bits - 1)) if signed else b.Constant(0, b.I1)
    size = where(is_negative, 0 - number, number).to(integer(max(number.bits, element.bits)))
    exponent = b.Constant(element.bias + number.bits - 1, size.type)
    exact = _normalized(_Finite(size << (size.bits - number.bits), exponent), number.bits - 1)
    bits = _rounded(exact, element, may_underflow=False)
    return where(is_negative, bits | element.sign_bit, bits)


def to_integer(x: Value, element: Element, bits: int) -> Value:
    """Without its fraction. A NaN, or a number that does not fit, gives the smallest integer."""
    digits, exponent = _unpacked(magnitude(x, element), element, bits)
    # The digits are halved first, so that the longest shift that there is leaves nothing.
    distance = b.minimum((element.bias + digits.bits - 2) - exponent, digits.bits - 1)
    size = ((digits >> 1) >> distance).to(integer(bits))
    whole = where(x < element.sign_bit, size, 0 - size)
    return where(exponent < element.bias + bits - 1, whole, 1 << (bits - 1))


def convert(x: Value, source: Element, target: Element) -> Value:
    """The nearest float of another width. A NaN gives junk."""
    extra = target.bits - source.bits
    if source.bias == target.bias:  # As between bf16 and f32, only the fraction's length changes.
        if extra > 0:
            return x.to(signless(target)) << extra
        below_half = (1 << (-extra - 1)) - 1
        return ((x + below_half + ((x >> -extra) & 1)) >> -extra).to(signless(target))
    size = magnitude(x, source)
    digits, exponent = _unpacked(size, source, target.bits)
    exact = _Finite(digits, exponent + (target.bias - source.bias))
    if extra > 0:
        exact = _normalized(exact, source.fraction_bits)
    finite = _rounded(exact, target, may_underflow=extra < 0)
    return where(size < source.infinity, finite, target.infinity) | moved_sign(x, source, target)


def moved_sign(x: Value, source: Element, target: Element) -> Value:
    return _moved(x, target, target.bits - source.bits) & target.sign_bit


def moved_nan(x: Value, source: Element, target: Element) -> Value:
    """The quiet NaN of another width that has this one's sign and leading payload."""
    payload = _moved(x, target, target.fraction_bits - source.fraction_bits)
    return moved_sign(x, source, target) | magnitude(payload, target) | target.nan


def _moved(x: Value, target: Element, places: int) -> Value:
    kind = signless(target)
    return x.to(kind) << places if places >= 0 else (x >> -places).to(kind)
