"""Comparing elements in the order in which they are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass

from tilehist.dialects.common.types import signless
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import Constant, Value
from tilehist.passes.kernels.keys import order_key
from tilehist.runtime.elements import Element, Kind


@dataclass(frozen=True, eq=False)
class Order:
    """The wanted elements have the least keys. Reversed, those are the largest elements."""

    element: Element
    reverse: bool

    def key(self, bits: Value) -> Value:
        key = order_key(bits, self.element)
        return ~key if self.reverse else key

    def unreversed(self, key: Value) -> Value:
        """The element's key in ascending order, as `bits_of_key` takes it."""
        return ~key if self.reverse else key.get()

    def keys(self, vectors: Sequence[Value]) -> Value:
        return b.concatenate([self.key(vector) for vector in vectors])

    def below(self, vectors: Sequence[Value], bound: Value) -> Value:
        """`keys(vectors) < bound`, one bit per element."""
        if self.element.kind is not Kind.FLOAT:
            return b.to_bits(self.keys(vectors) < bound)
        if self.reverse:
            return b.where(bound == 0, 0, self.up_to(vectors, bound - 1))
        return self._floats_below(vectors, bound)

    def up_to(self, vectors: Sequence[Value], last: Value) -> Value:
        """`keys(vectors) <= last`, one bit per element."""
        if self.element.kind is not Kind.FLOAT:
            return b.to_bits(self.keys(vectors) <= last)
        if self.reverse:
            return ~self._floats_below(vectors, ~last)
        return b.where(last == -1, -1, self.below(vectors, last + 1))

    def _floats_below(self, vectors: Sequence[Value], bound: Value) -> Value:
        """
        Which floats have an unreversed key below `bound`, at half the cost of making the keys.

        Flipping every float as the bound's own sign demands puts those of the other sign on the
        right side too. Only -0.0, by moving the bound, and NaNs need more care.
        """
        sign, infinity = self.element.sign_bit, self.element.infinity
        flip = b.where(bound > sign, sign, Constant(-1, bound.type))
        bound = b.where(bound == sign, sign - 1, b.minimum(bound, (sign | infinity) + 1))
        # Signed, because that is the only comparison that AVX2 has.
        below = [b.compare(Predicate.SLT, v ^ (flip ^ sign), bound ^ sign) for v in vectors]
        negative_nan = [v > (sign | infinity) for v in vectors]
        return b.to_bits(
            b.concatenate([less & ~nan for less, nan in zip(below, negative_nan, strict=True)])
        )

    @property
    def all_keys(self) -> "KeyRange":
        kind = signless(self.element)
        return KeyRange(self, Constant(0, kind), Constant(-1, kind))


@dataclass(frozen=True, eq=False)
class KeyRange:
    """The keys from `low` to `high`, both included."""

    order: Order
    low: Value
    high: Value

    def holds(self, keys: Value) -> Value:
        return keys - self.low <= self.high - self.low

    @property
    def shift(self) -> Value:
        """How far to shift an offset from `low` for the whole range to fit in 256 bins."""
        return (self.order.element.bits - 8) - b.leading_zeros((self.high - self.low) | 0xFF)
