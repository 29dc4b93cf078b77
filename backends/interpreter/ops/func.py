from collections.abc import Sequence
from typing import Any

from xdsl.dialects import func

from tilehist.backends.interpreter.machine import Action, Machine, as_results, semantics


@semantics(func.CallOp)
def _call(op: func.CallOp, machine: Machine) -> Action:
    callee = machine.function(op.callee.string_value())

    def call(*arguments: Any) -> Sequence[Any]:
        if machine.before_call is not None:
            machine.before_call()
        return callee(arguments)

    return as_results(op, call)
