"""
From 256 elements in local memory to their keys, as *planes*: one register for each byte.

`Histograms` counts bytes, so all work on keys is done in planes, 256 lanes at a time. Planes come
lowest first, and the instructions for those that go unused are dropped.
"""

from collections.abc import Sequence
from functools import reduce

from tilehist.dialects.ascend.base import lanes_for
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT
from tilehist.passes.builder import I8, Value
from tilehist.runtime.elements import Element, Kind

_SIGN, _ONES = 0x80, 0xFF
"""Of one byte."""


def bytes_of(number: Value, positions: range) -> tuple[Value, ...]:
    return tuple(
        (number >> (8 * position)).to(I8).named(f"byte{position}") for position in positions
    )


def load_keys(data: Value, offset: Value, element: Element) -> list[Value]:
    planes = _load_planes(data, offset, element)
    for number, plane in enumerate(planes):
        plane.named(f"byte{number}s")
    if element.kind is Kind.FLOAT:
        return _float_keys(planes, element)
    if element.kind is Kind.SIGNED:
        planes[-1] = reg.xor(planes[-1], _SIGN).named("key")
    return planes


def _load_planes(data: Value, offset: Value, element: Element) -> list[Value]:
    if element.size == 1:
        return [reg.load(data, offset)]
    starts = range(0, REPEAT, 2 * lanes_for(element.bits))
    return _planes_of([reg.load_deinterleaved(data, offset + n, element.bits // 2) for n in starts])


def _planes_of(pairs: Sequence[Sequence[Value]]) -> list[Value]:
    """Each pair holds the low and the high halves of some elements. Halve those down to bytes."""
    planes: list[Value] = []
    for name, words in zip(("lows", "highs"), zip(*pairs, strict=True), strict=True):
        if len(words) == 1:
            planes += words
        else:
            bits = words[0].bits // 2
            twos = zip(words[::2], words[1::2], strict=True)
            halves = [reg.deinterleave(a.named(name), b.named(name), bits) for a, b in twos]
            planes += _planes_of(halves)
    return planes


def _float_keys(planes: list[Value], element: Element) -> list[Value]:
    *lower, second, top = planes
    infinity_top, infinity_second = divmod(element.infinity >> (element.bits - 16), 256)
    # A comparison with an even byte needs only one more bit: whether anything below it is set.
    below_top = reg.either(second, reg.smaller(reduce(reg.either, lower), 1)) if lower else second
    sticky = reg.smaller(below_top, 1).named("sticky")
    signed = reg.either(top, _SIGN).named("with_sign")
    if infinity_second:
        huge = reg.compare(signed, "eq", _SIGN | infinity_top).named("huge")
        is_nan = reg.compare(below_top, "gt", infinity_second, among=huge).named("is_nan")
    else:
        is_nan = reg.compare(reg.either(signed, sticky), "gt", _SIGN | infinity_top).named("is_nan")
    # -0.0 is the sign bit alone, so it counts as positive here and takes the key of +0.0.
    negative = reg.compare(reg.either(top, sticky), "gt", _SIGN).named("negative")
    ones = reg.constant(_ONES, 8)
    flip = reg.select(negative, ones, reg.constant(0, 8)).named("flip")
    flipped = (reg.xor(plane, flip) for plane in (*lower, second, signed))
    return [reg.select(is_nan, ones, plane).named("key") for plane in flipped]


def matching(planes: Sequence[Value], wanted: Sequence[Value], among: Value) -> Value:
    """The lanes whose planes hold the wanted bytes. Each comparison masks the next."""
    for plane, byte in zip(planes, wanted, strict=True):
        among = reg.compare(plane, "eq", byte.named("wanted"), among).named("matches")
    return among
