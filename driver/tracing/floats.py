"""Floats, as integer operations on their bits: comparing them, and converting to them exactly."""

import numpy as np

from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import unsigned_dtype
from tilehist.runtime.elements import ELEMENTS, Element
from tilehist.tracing.bits import Bits

_F32, _BF16 = ELEMENTS["f32"], ELEMENTS["bf16"]


def magnitude(x: Bits, element: Element) -> Bits:
    mask = element.sign_bit - 1
    return x.like(x.source & mask) if isinstance(x.source, int) else x & mask


def compare(relation: str, lhs: Bits, rhs: Bits, element: Element) -> Bits:
    """The zeros are equal, and a NaN is unequal to everything and in no order with it."""
    sizes = [magnitude(x, element) for x in (lhs, rhs)]
    holds = _in_order(lhs, sizes[0]).compare(relation, _in_order(rhs, sizes[1]))
    for size in sizes:
        if isinstance(size.source, int) and size.source <= element.infinity:
            continue
        if relation == "ne":
            holds |= size > element.infinity
        else:
            holds &= size < element.infinity + 1
    return holds


def _in_order(x: Bits, size: Bits) -> Bits:
    """A signed integer that is ordered as the float is: its magnitude, with its sign."""
    if isinstance(x.source, int) and isinstance(size.source, int):
        return x.like(size.source if x.source == size.source else -size.source).signed()
    return (x.signed() < 0).choose(-size, size).signed()


def from_integer(x: Bits, element: Element) -> Bits:
    """Rounded to nearest, and on a tie to even."""
    if element == _BF16:  # ml_dtypes rounds twice, on its way through float32.
        wide = from_integer(x, _F32)
        return ((wide + 0x7FFF + ((wide >> 16) & 1)) >> 16).resized(16)
    size = abs(x).signed(False).resized(max(x.width, element.bits))
    bits = _rounded(size, 0, element).resized(element.bits)
    return (x < 0).choose(bits | element.sign_bit, bits) if x.is_signed else bits


def widened(x: Bits, source: Element, target: Element) -> Bits:
    """The same number in a float type that has room for it."""
    if (source, target) == (_BF16, _F32):
        return x.resized(32) << 16
    size = magnitude(x, source).resized(target.bits)
    moved = size << target.fraction_bits - source.fraction_bits
    normal = moved + (_bias(target) - _bias(source) << target.fraction_bits)
    subnormal = _rounded(size, 1 - _bias(source) - source.fraction_bits, target)
    special = moved | target.infinity
    if _quiets_nans(source, target):
        special = (size > source.infinity).choose(special | _quiet_bit(target), special)
    finite = (size < 1 << source.fraction_bits).choose(subnormal, normal)
    bits = (size < source.infinity).choose(finite, special)
    return (x.signed() < 0).choose(bits | target.sign_bit, bits)


def _rounded(size: Bits, scale: int, element: Element) -> Bits:
    """The float nearest to `size * 2**scale`, which is zero or too large to be subnormal."""
    digits, width, fraction = size, size.width, element.fraction_bits
    # The leading 1 adds itself to the exponent, so that starts one too low.
    exponent = size.like(width - 1 + scale + _bias(element) - 1)
    for step in (width >> halvings for halvings in range(1, width.bit_length())):
        has_room = digits < 1 << width - step
        digits = has_room.choose(digits << step, digits)
        exponent = has_room.choose(exponent - step, exponent)
    kept, dropped = digits >> width - 1 - fraction, digits << fraction + 1
    goes_up = (dropped | (kept & 1)) > 1 << width - 1
    bits = (exponent << fraction) + kept + goes_up.resized(width)
    return size.is_nonzero().choose(bits.minimum(element.infinity), 0)


def _bias(element: Element) -> int:
    return element.infinity >> element.fraction_bits + 1


def _quiet_bit(element: Element) -> int:
    return 1 << element.fraction_bits - 1


def _quiets_nans(source: Element, target: Element) -> bool:
    """NumPy converts some types in software, and those keep a signalling NaN as it is."""
    nan = np.array([source.infinity | 1], unsigned_dtype(source.bits))
    with np.errstate(invalid="ignore"):
        converted = nan.view(dtype_of_element(source)).astype(dtype_of_element(target))
    return bool(converted.view(unsigned_dtype(target.bits))[0] & _quiet_bit(target))
