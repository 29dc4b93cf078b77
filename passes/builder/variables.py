"""Variables, which the builder turns into SSA values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import SSAValue

from tilehist.passes.builder.scopes import Slot, current_scope
from tilehist.passes.builder.values import Number, Operand, Value, coerce, index


def _in_place(combine: Callable[[Value, Operand], Value]) -> Callable[[Var, Operand], Var]:
    def update(variable: Var, other: Operand) -> Var:
        variable.set(combine(variable, other))
        return variable

    return update


class Var(Value):
    """
    A mutable variable. Loops and branches that change it carry it as `scf` results.

    It reads as its current value wherever it is used; `get` takes a snapshot.
    """

    def __init__(self, initial: Operand, name: str | None = None) -> None:
        self._slot = Slot()
        self._name = name
        current_scope().declare(self._slot, index(initial).ssa)

    @property
    def ssa(self) -> SSAValue:
        ssa = current_scope().read(self._slot)
        if self._name and ssa.name_hint is None:
            ssa.name_hint = self._name
        return ssa

    def get(self) -> Value:
        return Value(self.ssa)

    def set(self, value: Number) -> None:
        current_scope().write(self._slot, coerce(value, self.type).ssa)

    # Without one of these, Python would bind the name to a plain value, which no loop carries.
    __iadd__ = _in_place(Value.__add__)
    __isub__ = _in_place(Value.__sub__)
    __imul__ = _in_place(Value.__mul__)
    __ifloordiv__ = _in_place(Value.__floordiv__)
    __imod__ = _in_place(Value.__mod__)
    __iand__ = _in_place(Value.__and__)
    __ior__ = _in_place(Value.__or__)
    __ixor__ = _in_place(Value.__xor__)
    __ilshift__ = _in_place(Value.__lshift__)
    __irshift__ = _in_place(Value.__rshift__)


def assign(variables: Sequence[Var], values: Sequence[Operand]) -> None:
    """Set several variables at once, as a tuple assignment would."""
    pairs = zip(variables, values, strict=True)
    for variable, value in [(variable, coerce(value, variable.type)) for variable, value in pairs]:
        variable.set(value)
