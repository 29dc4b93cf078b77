"""Writing the body of a `hist.map` with Python's operators."""

from __future__ import annotations

from dataclasses import dataclass, replace

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.common.types import integer, signed

Binary = type[arith.SignlessIntegerBinaryOperation]


class Body:
    def __init__(self) -> None:
        self._block = Block()

    def argument(self, width: int) -> Bits:
        return Bits(self, self._block.insert_arg(integer(width), len(self._block.args)), width)

    def constant(self, number: int, width: int) -> Bits:
        return Bits(self, number % (1 << width), width)

    def add(self, op: Operation) -> SSAValue:
        self._block.add_op(op)
        return op.results[0]

    def ending_in(self, result: Bits) -> Region:
        self._block.add_op(hist.YieldOp(result.value))
        return Region(self._block)


@dataclass(frozen=True, eq=False)
class Bits:
    """An integer in a body. Operators wrap, and follow `is_signed`. A flag has width 1."""

    body: Body
    source: SSAValue | int
    """A constant stays a Python number until an op needs it."""
    width: int
    is_signed: bool = False

    @property
    def value(self) -> SSAValue:
        if isinstance(self.source, SSAValue):
            return self.source
        number = signed(self.source, self.width)
        return self.body.add(arith.ConstantOp(IntegerAttr(number, self.width)))

    def signed(self, is_signed: bool = True) -> Bits:
        return replace(self, is_signed=is_signed)

    def like(self, other: Bits | int) -> Bits:
        """A Python number takes this one's type."""
        return replace(self, source=other % (1 << self.width)) if isinstance(other, int) else other

    def resized(self, width: int) -> Bits:
        if width == self.width:
            return self
        extend = arith.ExtSIOp if self.is_signed else arith.ExtUIOp
        cast = (arith.TruncIOp if width < self.width else extend)(self.value, integer(width))
        return replace(self, source=self.body.add(cast), width=width)

    def choose(self, yes: Bits, no: Bits | int) -> Bits:
        """`yes` where this flag is set, and elsewhere `no`."""
        select = arith.SelectOp(self.value, yes.value, yes.like(no).value)
        return replace(yes, source=self.body.add(select))

    def compare(self, relation: str, other: Bits | int) -> Bits:
        """`relation` is one of eq, ne, lt, le, gt and ge."""
        if self.width == 1:
            return self.resized(8).compare(relation, self.like(other).resized(8))
        prefix = "" if relation in ("eq", "ne") else "us"[self.is_signed]
        op = arith.CmpiOp(self.value, self.like(other).value, prefix + relation)
        return Bits(self.body, self.body.add(op), 1)

    def is_nonzero(self) -> Bits:
        return self.compare("ne", 0)

    def _apply(self, other: Bits | int, op: Binary, if_signed: Binary | None = None) -> Bits:
        op = if_signed if if_signed and self.is_signed else op
        return replace(self, source=self.body.add(op(self.value, self.like(other).value)))

    def __add__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.AddiOp)

    def __sub__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.SubiOp)

    def __mul__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.MuliOp)

    def __floordiv__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.DivUIOp, arith.FloorDivSIOp)

    def __mod__(self, other: Bits) -> Bits:
        """As in Python, the remainder has the divisor's sign."""
        if not self.is_signed:
            return self._apply(other, arith.RemUIOp)
        rest = self._apply(other, arith.RemSIOp)
        return (rest.is_nonzero() & ((rest ^ other) < 0)).choose(rest + other, rest)

    def __and__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.AndIOp)

    def __or__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.OrIOp)

    def __xor__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.XOrIOp)

    def __lshift__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.ShLIOp)

    def __rshift__(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.ShRUIOp, arith.ShRSIOp)

    def minimum(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.MinUIOp, arith.MinSIOp)

    def maximum(self, other: Bits | int) -> Bits:
        return self._apply(other, arith.MaxUIOp, arith.MaxSIOp)

    def __neg__(self) -> Bits:
        return self.like(0) - self

    def __abs__(self) -> Bits:
        return self.maximum(-self) if self.is_signed else self

    def __invert__(self) -> Bits:
        return self.resized(8).compare("eq", 0) if self.width == 1 else self ^ -1

    def __lt__(self, other: Bits | int) -> Bits:
        return self.compare("lt", other)

    def __gt__(self, other: Bits | int) -> Bits:
        return self.compare("gt", other)
