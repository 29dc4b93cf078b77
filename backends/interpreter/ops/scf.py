from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from tilehist.backends.interpreter.machine import (
    Action,
    Fault,
    Machine,
    as_results,
    semantics,
)
from tilehist.dialects.common.types import bits_of, signed


@semantics(scf.ForOp)
def _for(op: scf.ForOp, machine: Machine) -> Action:
    body, bits = machine.routine(op.body.block), bits_of(op.lb.type)
    mask = (1 << bits) - 1
    least_steps = _least_steps(op, op, machine)

    def run(start: int, stop: int, step: int, *initial: Any) -> Sequence[Any]:
        if signed(step, bits) <= 0:
            raise Fault(f"the step must be positive, found {signed(step, bits)}")
        machine.expect(least_steps())
        carried: Sequence[Any] = initial
        for counter in range(signed(start, bits), signed(stop, bits), step):
            carried = body((counter & mask, *carried))
        return carried

    return as_results(op, run)


@semantics(scf.IfOp)
def _if(op: scf.IfOp, machine: Machine) -> Action:
    then = machine.routine(op.true_region.block)
    otherwise = machine.routine(op.false_region.block) if op.false_region.blocks else None

    def run(condition: int) -> Sequence[Any]:
        arm = then if condition else otherwise
        return () if arm is None else arm()

    return as_results(op, run)


@semantics(scf.WhileOp)
def _while(op: scf.WhileOp, machine: Machine) -> Action:
    test, body = machine.routine(op.before_region.block), machine.routine(op.after_region.block)
    terminator = op.before_region.block.last_op
    assert terminator is not None
    always_alike = _invariant(terminator.operands[0], op, machine) is not None

    def run(*initial: Any) -> Sequence[Any]:
        proceed, *carried = test(initial)
        if proceed and always_alike:
            raise Fault("the loop never ends, so it would pass the limit on steps")
        while proceed:
            proceed, *carried = test(body(carried))
        return carried

    return as_results(op, run)


def _invariant(value: SSAValue, loop: Operation, machine: Machine) -> Callable[[], int] | None:
    """A way to read `value`, as signed, before `loop` starts; None if it arises in the loop."""
    bits = bits_of(value.type)
    if isinstance(value.owner, arith.ConstantOp) and isa(value.owner.value, IntegerAttr):
        number = signed(value.owner.value.value.data % (1 << bits), bits)
        return lambda: number
    if loop.is_ancestor(value.owner):
        return None
    registers, register = machine.registers, machine.register(value)
    return lambda: signed(registers[register], bits)


def _least_steps(loop: scf.ForOp, outermost: scf.ForOp, machine: Machine) -> Callable[[], int]:
    """The steps that a nest of loops is sure to take, as known when `outermost` starts."""
    start, stop, step = (_invariant(v, outermost, machine) for v in (loop.lb, loop.ub, loop.step))
    if start is None or stop is None or step is None:
        return lambda: 0
    ops = list(loop.body.ops)
    inner = [_least_steps(op, outermost, machine) for op in ops if isinstance(op, scf.ForOp)]

    def least_steps() -> int:
        iterations = max(0, stop() - start()) // step() if step() > 0 else 0
        return iterations * (len(ops) + sum(steps() for steps in inner))

    return least_steps
