"""Writing the body of a `hist.map` with Python's operators."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple


class Instruction(NamedTuple):
    """An op of the body, or an `argument`. Operands are the positions of earlier ones."""

    name: str
    type: str
    operands: tuple[int, ...] = ()
    detail: int | str | None = None
    """A constant's bits, or a predicate."""


class Body(list[Instruction]):
    def add(self, *parts: object) -> int:
        self.append(Instruction(*parts))  # pyright: ignore[reportArgumentType]
        return len(self) - 1

    def argument(self, width: int) -> Bits:
        return Bits(self, width, self.add("argument", f"i{width}"))

    def constant(self, number: int, width: int) -> Bits:
        return Bits(self, width, known=number % (1 << width))


@dataclass(frozen=True, eq=False)
class Bits:
    """An integer in a body. Operators wrap, and follow `is_signed`. A flag has width 1."""

    body: Body
    width: int
    position: int = -1
    known: int | None = None
    """A constant stays a Python number until an op needs it."""
    is_signed: bool = False

    @property
    def value(self) -> int:
        if self.known is None:
            return self.position
        return self.body.add("arith.constant", f"i{self.width}", (), self.known)

    def made(self, name: str, width: int, *operands: int, detail: str | None = None) -> Bits:
        position = self.body.add(name, f"i{width}", operands, detail)
        return Bits(self.body, width, position, is_signed=self.is_signed and width > 1)

    def signed(self, is_signed: bool = True) -> Bits:
        return replace(self, is_signed=is_signed)

    def like(self, other: Bits | int) -> Bits:
        """A Python number takes this one's type."""
        return replace(self, known=other % (1 << self.width)) if isinstance(other, int) else other

    def resized(self, width: int) -> Bits:
        if width == self.width:
            return self
        extend = "arith.extsi" if self.is_signed else "arith.extui"
        return self.made("arith.trunci" if width < self.width else extend, width, self.value)

    def choose(self, yes: Bits, no: Bits | int) -> Bits:
        """`yes` where this flag is set, and elsewhere `no`."""
        return yes.made("arith.select", yes.width, self.value, yes.value, yes.like(no).value)

    def compare(self, relation: str, other: Bits | int) -> Bits:
        """`relation` is one of eq, ne, lt, le, gt and ge."""
        if self.width == 1:
            return self.resized(8).compare(relation, self.like(other).resized(8))
        predicate = relation if relation in ("eq", "ne") else "us"[self.is_signed] + relation
        return self.made("arith.cmpi", 1, self.value, self.like(other).value, detail=predicate)

    def is_nonzero(self) -> Bits:
        return self.compare("ne", 0)

    def _apply(self, other: Bits | int, name: str, if_signed: str = "") -> Bits:
        name = if_signed if if_signed and self.is_signed else name
        return self.made(f"arith.{name}", self.width, self.value, self.like(other).value)

    def __add__(self, other: Bits | int) -> Bits:
        return self._apply(other, "addi")

    def __sub__(self, other: Bits | int) -> Bits:
        return self._apply(other, "subi")

    def __mul__(self, other: Bits | int) -> Bits:
        return self._apply(other, "muli")

    def __floordiv__(self, other: Bits | int) -> Bits:
        return self._apply(other, "divui", "floordivsi")

    def __mod__(self, other: Bits) -> Bits:
        """As in Python, the remainder has the divisor's sign."""
        if not self.is_signed:
            return self._apply(other, "remui")
        rest = self._apply(other, "remsi")
        return (rest.is_nonzero() & ((rest ^ other) < 0)).choose(rest + other, rest)

    def __and__(self, other: Bits | int) -> Bits:
        if self.known is not None and isinstance(other, int):
            return self.like(self.known & other)
        return self._apply(other, "andi")

    def __or__(self, other: Bits | int) -> Bits:
        return self._apply(other, "ori")

    def __xor__(self, other: Bits | int) -> Bits:
        return self._apply(other, "xori")

    def __lshift__(self, other: Bits | int) -> Bits:
        return self._apply(other, "shli")

    def __rshift__(self, other: Bits | int) -> Bits:
        return self._apply(other, "shrui", "shrsi")

    def minimum(self, other: Bits | int) -> Bits:
        return self._apply(other, "minui", "minsi")

    def maximum(self, other: Bits | int) -> Bits:
        return self._apply(other, "maxui", "maxsi")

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
