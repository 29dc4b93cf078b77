"""
Float arithmetic with `hist.map`'s meaning, in whatever instructions a target has.

```python
x, y = (registers.floats.of(bits, element) for bits in (sums[bin], weights[col]))
sums[bin] = (x + y).bits
```
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from xdsl.dialects import arith, math
from xdsl.ir import Operation

from tilehist.dialects.common.float_constants import float_attribute
from tilehist.dialects.common.types import FloatType, integer, is_float, signless, type_of_element
from tilehist.dialects.vec import FloatPredicate
from tilehist.passes import builder as b
from tilehist.passes.builder import Value, where
from tilehist.passes.floats import hard, soft
from tilehist.passes.floats.bounds import Bounds, bounds_after
from tilehist.runtime.elements import ELEMENTS, Element

_HALF, _SINGLE = ELEMENTS["f16"], ELEMENTS["f32"]
ROUNDINGS = (math.FloorOp, math.CeilOp, math.TruncOp, math.RoundEvenOp)
_ARITHMETIC = {
    arith.AddfOp: (np.add, soft.add),
    arith.SubfOp: (np.subtract, soft.subtract),
    arith.MulfOp: (np.multiply, soft.multiply),
    arith.DivfOp: (np.divide, soft.divide),
}
_UNKNOWN = Bounds()
Arithmetic = type[arith.AddfOp | arith.SubfOp | arith.MulfOp | arith.DivfOp]


class FloatUnit(StrEnum):
    """The float instructions that a target has."""

    NONE = auto()
    BASIC = auto()
    """Those of every CPU: `+ - * /`, `sqrt`, comparisons and conversions, on f32 and f64."""
    FULL = auto()
    """Also rounding to whole numbers, a fused multiply-add, and conversions between f16 and f32."""

    def has(self, op: Operation) -> bool:
        """Whether an op of a map's body needs no expansion."""
        floats = {kind for kind in (*op.operand_types, *op.result_types) if is_float(kind)}
        if not floats or self is FloatUnit.NONE:
            return not floats
        if floats <= {b.F32, b.F64} and not isinstance(op, ROUNDINGS):
            return not isinstance(op, arith.MinimumfOp | arith.MaximumfOp)
        return self is FloatUnit.FULL and (floats <= {b.F16, b.F32} or floats == {b.F64})

    def computes_in(self, element: Element) -> bool:
        return self is not FloatUnit.NONE and element.bits >= 32

    def of(self, bits: Value, element: Element) -> Float:
        number = b.bitcast(bits, type_of_element(element)) if self.computes_in(element) else bits
        if bits.known is None or soft.is_nan(bits, element).known:
            return Float(self, element, number.get(), bits.get(), bits.get())
        kind = type_of_element(element)
        assert isinstance(kind, FloatType)
        constant = float_attribute(bits.known, kind).value.data
        return Float(self, element, number, None, bits, Bounds(constant, constant))

    def result(self, number: Value, element: Element) -> Float:
        """What arithmetic gives: a `Float.number` whose NaN, if it is one, stands for `np.nan`."""
        return Float(self, element, number.get(), b.Constant(element.nan, signless(element)))

    def from_integer(self, number: Value, element: Element, *, signed: bool) -> Float:
        """The nearest f32 or f64."""
        if self is FloatUnit.NONE:
            found = soft.from_integer(number, element, signed=signed)
        else:
            found = b.to_float(number, type_of_element(element), signed=signed)
        count = 2.0**number.bits
        bounds = Bounds(-count / 2, count / 2) if signed else Bounds(0, count)
        return Float(self, element, found, None, b.bitcast(found, signless(element)), bounds)


@dataclass(frozen=True, eq=False)
class Float:
    """
    A float, or one for each lane.

    Chips differ in which NaN they give, so a NaN's bits are kept apart from the arithmetic, and
    only `bits` puts the two together. The builder drops whatever of them goes unused.
    """

    unit: FloatUnit
    element: Element
    number: Value
    """A float if the unit computes in this type, and otherwise bits. One NaN stands for all."""
    nan: Value | None
    """The bits that it has if it is a NaN. None if it cannot be one."""
    known_bits: Value | None = None
    bounds: Bounds = _UNKNOWN

    @property
    def bits(self) -> Value:
        if self.known_bits is not None:
            return self.known_bits
        bits = b.bitcast(self.number, signless(self.element))
        return bits if self.nan is None else where(self.is_nan(), self.nan, bits)

    def is_nan(self) -> Value:
        if self.nan is None:
            return b.Constant(0, b.I1)
        if self.number.is_float:
            return b.is_nan(self.number)
        return soft.is_nan(self.number, self.element)

    def __add__(self, other: Float) -> Float:
        return self.combine(arith.AddfOp, other)

    def combine(self, op: Arithmetic, other: Float) -> Float:
        if self.element.bits < 32:  # An f32 is so much longer that rounding twice does no harm.
            return self.to(_SINGLE).combine(op, other.to(_SINGLE)).to(self.element)
        (in_numpy, in_integers), x, y = _ARITHMETIC[op], self.number, other.number
        number = b.binary(op, x, y) if x.is_float else in_integers(x, y, self.element)
        if op is arith.DivfOp and other.bounds.low <= 0 <= other.bounds.high:
            return self.unit.result(number, self.element)
        bounds = bounds_after(in_numpy, self.element, self.bounds, other.bounds)
        return self._result(number, bounds, other)

    def sqrt(self) -> Float:
        x = self.number
        number = b.sqrt(x) if x.is_float else soft.sqrt(x, self.element)
        return self._result(number, bounds_after(np.sqrt, self.element, self.bounds))

    def rounded(self, how: type[Operation]) -> Float:
        """By one of `ROUNDINGS`."""
        bounds = Bounds(np.floor(self.bounds.low), np.ceil(self.bounds.high))
        if self.unit is FloatUnit.FULL:
            return self._result(b.unary(how, self.number), bounds)
        expand = hard.round_whole if self.number.is_float else soft.round_whole
        return self._result(expand(how, self.number, self.element), bounds)

    def _result(self, number: Value, bounds: Bounds, *others: Float) -> Float:
        found = replace(self.unit.result(number, self.element), bounds=bounds)
        is_number = bounds.is_finite and all(operand.nan is None for operand in (self, *others))
        return replace(found, nan=None) if is_number else found

    def compare(self, predicate: FloatPredicate, other: Float) -> Value:
        if self.number.is_float:
            return b.compare(predicate, self.number, other.number)
        return soft.compare(predicate, self.number, other.number, self.element)

    def extreme(self, other: Float, *, largest: bool) -> Float:
        """As `np.minimum` and `np.maximum` on x86: a NaN wins, and among equals the second."""
        beats = self.compare(FloatPredicate.OGT if largest else FloatPredicate.OLT, other)
        bounds = self.bounds.paired(other.bounds, max if largest else min)
        return replace(self.where(beats | self.is_nan(), other), bounds=bounds)

    def where(self, condition: Value, other: Float) -> Float:
        """This one where the condition holds, and elsewhere the other."""
        nan = other.nan if self.nan is None else self.nan
        if self.nan is not None and other.nan is not None:
            nan = where(condition, self.nan, other.nan)
        bits = None
        if self.known_bits is not None and other.known_bits is not None:
            bits = where(condition, self.known_bits, other.known_bits)
        number, bounds = (
            where(condition, self.number, other.number),
            self.bounds.union(other.bounds),
        )
        return Float(self.unit, self.element, number, nan, bits, bounds)

    def to_integer(self, bits: int) -> Value:
        """Without its fraction. A NaN, or a number that does not fit, gives the smallest."""
        x, limit = self.number, 2.0 ** (bits - 1)
        if not x.is_float:
            return soft.to_integer(x, self.element, bits)
        if self.bounds.high >= limit:
            x = where(x < limit, x, -limit)
        if self.bounds.low < -limit or self.nan is not None:
            x = b.maximum(x, -limit)
        return b.to_integer(x, integer(bits))

    def to(self, target: Element) -> Float:
        """The nearest float of another type. A NaN keeps its sign and payload, and is quiet."""
        source, unit = self.element, self.unit
        if source == target:
            return self
        if source.bits == 16 and target != _SINGLE:
            return self.to(_SINGLE).to(target)
        nan = None if self.nan is None else soft.moved_nan(self.nan, source, target)
        if unit.computes_in(target):
            number = self.number if source.bits > 16 else self._single()
            bounds = bounds_after(np.positive, target, self.bounds)
            return Float(
                unit, target, b.to_float(number, type_of_element(target)), nan, None, bounds
            )
        if self.number.is_float:
            bits = self._sixteen_bits(target)
        else:
            bits = soft.convert(self.number, source, target)
        if nan is not None:
            bits = where(self.is_nan(), nan, bits)
        return replace(unit.of(bits, target), nan=nan)

    def _single(self) -> Value:
        """The number of an f16 or a bf16, as an f32."""
        if self.element != _HALF:
            return b.bitcast(soft.convert(self.number, self.element, _SINGLE), b.F32)
        if self.unit is FloatUnit.FULL:
            return b.to_float(b.bitcast(self.number, b.F16), b.F32)
        return hard.from_half(self.number)

    def _sixteen_bits(self, target: Element) -> Value:
        single = self.number if self.element == _SINGLE else hard.to_odd_single(self.number)
        if target != _HALF:
            return soft.convert(b.bitcast(single, b.I32), _SINGLE, target)
        if self.unit is FloatUnit.FULL:
            return b.bitcast(b.to_float(single, b.F16), b.I16)
        return hard.to_half(single)
