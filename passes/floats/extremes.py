"""
The minimum or maximum of floats, as an unsigned maximum of integers.

A float's *distance* counts the steps to it from the infinity that every number would beat, through
both zeros to the other infinity. All NaNs lie beyond that, so any one of them wins.
"""

from xdsl.dialects import arith

from tilehist.passes import builder as b
from tilehist.passes.builder import Value
from tilehist.runtime.elements import Element


def last_number(element: Element) -> int:
    """The distance of the far infinity."""
    return 2 * element.infinity + 1


def _in_order(bits: Value, element: Element) -> Value:
    """Signed integers that ascend as the floats do. The same step leads back."""
    return bits ^ (b.binary(arith.ShRSIOp, bits, element.bits - 1) & (element.sign_bit - 1))


def distance(bits: Value, element: Element, start: int) -> Value:
    """`start` has the bits of -inf for a maximum, and of inf for a minimum."""
    place = _in_order(bits, element)
    return element.infinity - place if start == element.infinity else place - ~element.infinity


def at(steps: Value, element: Element, start: int) -> Value:
    """The float at a distance."""
    place = element.infinity - steps if start == element.infinity else steps + ~element.infinity
    return b.where(steps > last_number(element), element.nan, _in_order(place, element))
