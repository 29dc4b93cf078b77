"""
Float attributes that keep every bit.

xDSL holds a float as a Python float, and its way there and back changes a NaN's payload. Here a
NaN's payload leads that of the Python float, whatever its type.
"""

import struct

from xdsl.dialects.builtin import FloatAttr, FloatData

from tilehist.dialects.common.types import ELEMENT_OF_TYPE, FloatType
from tilehist.runtime.elements import ELEMENTS, Element

_DOUBLE = ELEMENTS["f64"]


def float_attribute(bits: int, kind: FloatType) -> FloatAttr:
    element = ELEMENT_OF_TYPE[kind]
    if _is_nan(bits, element):
        (number,) = struct.unpack("d", struct.pack("Q", _moved_nan(bits, element, _DOUBLE)))
        return FloatAttr.new([FloatData(number), kind])
    return FloatAttr(kind.unpack(bits.to_bytes(element.size, "little"), 1)[0], kind)


def float_bits(attribute: FloatAttr) -> int:
    (double,) = struct.unpack("Q", struct.pack("d", attribute.value.data))
    if _is_nan(double, _DOUBLE):
        return _moved_nan(double, _DOUBLE, ELEMENT_OF_TYPE[attribute.type])
    return int.from_bytes(attribute.type.pack([attribute.value.data]), "little")


def _is_nan(bits: int, element: Element) -> bool:
    return (bits & ~element.sign_bit) > element.infinity


def _moved_nan(bits: int, source: Element, target: Element) -> int:
    fraction = bits % (1 << source.fraction_bits)
    payload = (fraction << target.fraction_bits) >> source.fraction_bits
    return (target.sign_bit if bits & source.sign_bit else 0) | target.infinity | payload
