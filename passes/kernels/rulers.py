"""
A *ruler* gives each element a *place*: a number below 2^31 that never falls as keys rise.

Nothing else is asked of it, so its rounding cannot make a result wrong. An element whose place is
above an edge's is above that edge, and only equal places leave a doubt.
"""

import math
from dataclasses import dataclass

from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.builder import I32, I64, Value
from tilehist.passes.kernels.keys import bits_of_key, order_key
from tilehist.runtime.elements import Element, Kind


def wide_key(bits: Value, element: Element) -> Value:
    """The key in at least 32 bits, which is what can be gathered."""
    return order_key(bits, element).to(I64 if element.bits == 64 else I32)


def is_native_float(element: Element) -> bool:
    return element.kind is Kind.FLOAT and element.bits >= 32


@dataclass(frozen=True, eq=False)
class KeyRuler:
    """The top bits of a key's distance from `low`: even for integers, logarithmic for floats."""

    element: Element
    low: Value
    high: Value
    shift: Value

    def bits_of(self, keys: Value) -> Value:
        return bits_of_key(keys.to(signless(self.element)), self.element)

    def place(self, bits: Value) -> Value:
        keys = b.minimum(b.maximum(wide_key(bits, self.element), self.low), self.high)
        # With a place of 0, everything below `low` would look like a tie at the start of a cell.
        return ((keys - self.low) >> self.shift).to(I32) + 1


@dataclass(frozen=True, eq=False)
class EvenRuler:
    """Equal steps of value. A type that the CPU cannot compute in is first measured by its keys."""

    keys: KeyRuler
    origin: Value
    factor: Value
    bottom: Value
    top: Value
    offset: Value

    @staticmethod
    def between(
        keys: KeyRuler, first: Value, last: Value, cells: Value, unit: Value
    ) -> "EvenRuler":
        """Puts `first` at `unit`, and `last` so many `cells` of that size further on."""
        origin, end = _number(keys, first), _number(keys, last)
        length, margin = (
            b.to_float(n, origin.type, signed=True) for n in (cells * unit, unit >> 1)
        )
        factor = length / (end - origin)
        # Only a finite origin and a finite, positive factor keep the order.
        rises = (factor > 0.0) & (factor < math.inf)
        origin, factor = b.where(rises, origin, 0.0), b.where(rises, factor, 1.0)
        return EvenRuler(keys, origin, factor, 0.0 - margin, length + margin, unit)

    def place(self, bits: Value) -> Value:
        distance = (_number(self.keys, bits) - self.origin) * self.factor
        within = b.maximum(b.minimum(distance, self.top), self.bottom)  # A NaN becomes `top`.
        return b.to_integer(within, I32) + self.offset


def _number(keys: KeyRuler, bits: Value) -> Value:
    if is_native_float(keys.element):
        return b.bitcast(bits, b.F64 if keys.element.bits == 64 else b.F32)
    return b.to_float(keys.place(bits), b.F32, signed=True)


Ruler = KeyRuler | EvenRuler
