"""Constants, pointers and counted loops, from the few scalar instructions that a kernel has."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.ir import SSAValue

from tilehist.dialects import linx
from tilehist.dialects.linx.isa import IMMEDIATE_BITS
from tilehist.passes.builder import Value, Var, emit
from tilehist.passes.builder.scopes import current_scope, inside


def constant(number: int) -> SSAValue:
    """A register that holds `number`. It needs no second register, however wide."""
    if abs(number) in linx.AddiOp.RANGE:
        return _nudged(None, number)
    high, low = divmod(number, 1 << IMMEDIATE_BITS)
    if high in linx.LuiOp.RANGE:
        return plus(emit(linx.LuiOp(high)).rd, low)
    return plus(emit(linx.ShiftOp(IMMEDIATE_BITS, constant(high))).rd, low)


def plus(register: SSAValue, number: int) -> SSAValue:
    if abs(number) not in linx.AddiOp.RANGE:
        return emit(linx.AddOp(register, constant(number))).rd
    return _nudged(register, number) if number else register


def _nudged(register: SSAValue | None, number: int) -> SSAValue:
    return emit((linx.SubiOp if number < 0 else linx.AddiOp)(abs(number), register)).rd


@dataclass(eq=False)
class Pointer:
    """
    A register that stands `position` bytes into a buffer.

    It is moved to each access, never copied, so a buffer costs one register however it is walked.
    """

    register: Var
    position: int = 0

    @staticmethod
    def at(address: SSAValue, position: int = 0) -> Pointer:
        return Pointer(Var(Value(address)), position)

    def move_to(self, position: int) -> SSAValue:
        self.register.set(Value(plus(self.register.ssa, position - self.position)))
        self.position = position
        return self.register.ssa


@contextmanager
def repeat(times: int, carried: Sequence[Var]) -> Generator[None]:
    """Run the body `times` times, which is at least 1. It may change only `carried`."""
    count, initial = constant(times), [variable.ssa for variable in carried]
    body = current_scope().nest()
    with inside(body):
        for variable in carried:
            variable.set(Value(body.block.insert_arg(variable.type, len(body.block.args))))
        yield
        emit(linx.YieldOp(*(variable.ssa for variable in carried)))
    assert len(body.assigned) == len(carried), "the loop changes a variable that it does not carry"
    loop = emit(linx.LoopOp(count, initial, body.block))
    for variable, final in zip(carried, loop.final, strict=True):
        variable.set(Value(final))
