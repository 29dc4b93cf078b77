"""
Telling the keys above a threshold from the rest, without making any key.

The scalar unit turns the threshold into a bound on raw bits, once. For floats, read as unsigned:

    0 ... +inf  +NaN ...   -0 ... -inf   -NaN ...
                           [ negative ]

The keys above a threshold of zero or more are the bits above a bound, but for the negative ones.
The keys *not* above a negative threshold are the bits above a bound, and only the negative ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.words import WORD_LANES, words_of
from tilehist.passes.builder import Value
from tilehist.runtime.elements import Element, Kind

_NO = b.Constant(0, b.I1)
_WORD_SIGN = 0x8000
"""The top bit of a 16-bit word."""


@dataclass(frozen=True, eq=False)
class Cut:
    """The elements whose bits are above `bound`, or if `inverted` all others."""

    element: Element
    bound: Value
    inverted: Value
    negative: Value
    """For floats: whether only negative numbers can be above the bound, or only the others."""

    @staticmethod
    def above(element: Element, key: Value) -> "Cut":
        if element.kind is not Kind.FLOAT:
            return Cut(element, key, _NO, _NO)
        negative = (key < element.sign_bit).named("negative")
        positive = b.where(
            key == element.all_ones, key, b.minimum(key ^ element.sign_bit, element.infinity)
        )
        bound = b.where(negative, b.maximum(~key - 1, element.sign_bit), positive)
        return Cut(element, bound.named("bound"), negative, negative)

    @staticmethod
    def beyond(element: Element, key: Value, largest: bool, with_equals: Value) -> "Cut":
        """The keys above `key`, or below it unless `largest`, and perhaps those equal to it."""
        steps_down = with_equals if largest else ~with_equals
        # One step down from key 0 is all ones. Nothing is above that, where everything should be.
        cut = Cut.above(element, (key - steps_down.to(key.type)).named("floor_key"))
        inverted = cut.inverted ^ (steps_down & (key == 0)) ^ int(not largest)
        return replace(cut, inverted=inverted.named("inverted"))

    @staticmethod
    def negative_nans(element: Element) -> "Cut":
        minus_infinity = b.Constant(element.sign_bit | element.infinity, signless(element))
        return Cut(element, minus_infinity, _NO, _NO)


class CutTest:
    """A cut inside a vector function. Make it ahead of the loops."""

    def __init__(self, cut: Cut) -> None:
        self._element, self._bounds = cut.element, words_of(cut.bound)
        self._inversion = reg.first_lanes(cut.inverted.to(b.I32) * WORD_LANES, 16).named(
            "inversion"
        )
        # With its sign bit flipped, the top word of a negative number is at most that of infinity.
        # With all other bits flipped instead, the comparison turns round.
        infinity = (cut.element.infinity >> max(cut.element.bits - 16, 0)) & 0x7FFF
        turn = (0 - cut.negative.to(b.I16)).named("turn")
        self._side_flip = reg.duplicate(turn ^ _WORD_SIGN).named("side_flip")
        self._side_bound = ((turn ^ infinity) + turn).named("side_bound")

    def passing(self, words: Sequence[Value], active: Value) -> Value:
        *lower, top = (word.named("word") for word in words)
        among = active
        if self._element.kind is Kind.SIGNED:
            top = reg.xor(top, min(self._element.sign_bit, _WORD_SIGN))
        elif self._element.kind is Kind.FLOAT:
            # Infinity's top word is even, so one more bit says all about the lower words.
            rounded = reg.either(top, reg.smaller(reduce(reg.either, lower), 1)) if lower else top
            side = reg.xor(rounded, self._side_flip).named("side")
            among = reg.compare(side, "gt", self._side_bound, active).named("on_side")
        above = None
        for word, bound in zip((*lower, top), self._bounds, strict=True):
            greater = reg.compare(word, "gt", bound.named("bound"), among).named("greater")
            if above is not None:
                greater = reg.either(greater, reg.compare(word, "eq", bound, above))
            above = greater.named("above")
        assert above is not None
        return reg.differing(above, self._inversion, active).named("passing")
