"""What a CPU has no one instruction for, out of the float instructions that every CPU has."""

from xdsl.dialects import math
from xdsl.ir import Operation

from tilehist.dialects.common.types import integer, scalar_of, signless
from tilehist.dialects.vec import FloatPredicate
from tilehist.passes import builder as b
from tilehist.passes.builder import Value, where
from tilehist.passes.floats.soft import magnitude, moved_sign
from tilehist.runtime.elements import ELEMENTS, Element

_HALF, _SINGLE, _DOUBLE = ELEMENTS["f16"], ELEMENTS["f32"], ELEMENTS["f64"]
_EXTRA_PLACES = _SINGLE.fraction_bits - _HALF.fraction_bits
_EXTRA_BIAS = (_SINGLE.bias - _HALF.bias) << _SINGLE.fraction_bits
_SMALLEST_HALF = 2.0**-24


def _bits(x: Value) -> Value:
    return b.bitcast(x, integer(x.bits))


def _absolute(x: Value, element: Element) -> Value:
    return b.bitcast(magnitude(_bits(x), element), scalar_of(x.type))


def round_whole(how: type[Operation], x: Value, element: Element) -> Value:
    """From 2**fraction_bits on, floats have no fraction. So adding that much rounds one away."""
    kind, large = scalar_of(x.type), 2.0**element.fraction_bits

    def with_sign(number: Value) -> Value:
        return b.bitcast(_bits(number) | (_bits(x) & element.sign_bit), kind)

    size = _absolute(x, element)
    whole = where(size < large, (size + large) - large, size)
    if how is math.TruncOp:
        whole = where(whole > size, whole - 1, whole)
    whole = with_sign(whole)
    if how is math.FloorOp:
        return where(whole > x, whole - 1, whole)
    return with_sign(where(whole < x, whole + 1, whole)) if how is math.CeilOp else whole


def to_odd_single(x: Value) -> Value:
    """
    The f32 next to an f64 whose last bit is 1, unless one is equal to it.

    That never makes a tie, so rounding it again, to 16 bits, gives what one rounding would.
    """
    nearest = b.to_float(x, b.F32)
    back = b.to_float(nearest, b.F64)
    bits = _bits(nearest)
    inwards = where(_absolute(back, _DOUBLE) > _absolute(x, _DOUBLE), bits - 1, bits)
    return b.bitcast(where(b.compare(FloatPredicate.ONE, back, x), inwards | 1, bits), b.F32)


def from_half(bits: Value) -> Value:
    """The f32 for the bits of an f16."""
    size = magnitude(bits, _HALF).to(b.I32)
    moved = size << _EXTRA_PLACES
    normal = where(size < _HALF.infinity, moved + _EXTRA_BIAS, moved | _SINGLE.infinity)
    subnormal = _bits(b.to_float(size, b.F32, signed=True) * _SMALLEST_HALF)
    wide = where(size < (1 << _HALF.fraction_bits), subnormal, normal)
    return b.bitcast(wide | moved_sign(bits, _HALF, _SINGLE), b.F32)


def to_half(x: Value) -> Value:
    """The bits of the f16 that is nearest to an f32. A NaN gives junk."""
    size = magnitude(_bits(x), _SINGLE)
    below_half = (1 << (_EXTRA_PLACES - 1)) - 1
    normal = (size + (below_half - _EXTRA_BIAS) + ((size >> _EXTRA_PLACES) & 1)) >> _EXTRA_PLACES
    # Above this number, f32s lie as far apart as subnormal f16s do, so that the sum rounds right.
    spacer = _SMALLEST_HALF * 2**_SINGLE.fraction_bits
    subnormal = _bits(b.bitcast(size, b.F32) + spacer)
    is_normal = size >= _EXTRA_BIAS + (1 << _SINGLE.fraction_bits)
    narrow = where(is_normal, b.minimum(normal, _HALF.infinity), subnormal).to(signless(_HALF))
    return narrow | moved_sign(_bits(x), _SINGLE, _HALF)
