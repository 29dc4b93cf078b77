from collections.abc import Sequence
from typing import Any

from xdsl.dialects import scf

from tilehist.backends.interpreter.machine import (
    Action,
    Fault,
    Machine,
    as_results,
    semantics,
)
from tilehist.dialects.types import bits_of, signed


@semantics(scf.ForOp)
def _for(op: scf.ForOp, machine: Machine) -> Action:
    body, bits = machine.routine(op.body.block), bits_of(op.lb.type)
    mask = (1 << bits) - 1

    def run(start: int, stop: int, step: int, *initial: Any) -> Sequence[Any]:
        if signed(step, bits) <= 0:
            raise Fault(f"the step must be positive, found {signed(step, bits)}")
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

    def run(*initial: Any) -> Sequence[Any]:
        proceed, *carried = test(initial)
        while proceed:
            proceed, *carried = test(body(carried))
        return carried

    return as_results(op, run)
