"""Running a kernel on several cores, which share global memory and never wait for each other."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.interpreter.lowered import (
    check_results_written,
    guarded_memories,
    guarded_parameters,
)
from tilehist.backends.interpreter.machine import Fault, Machine, Monitor
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.interpreter.ops.ascend.core import Core
from tilehist.runtime.call import Call, Runner
from tilehist.runtime.errors import Error


def kernel_interpreter(module: ModuleOp, function: FuncOp, monitor: Monitor, cores: int) -> Runner:
    """
    The cores run in turn, but each sees only the inputs and its own writes. So reading what
    another core wrote is a read of something never written, in whatever order they run.
    """

    def run(call: Call) -> None:
        memories = guarded_memories(call)
        shared = guarded_parameters(call, memories)
        machine = Machine(module, monitor)
        core = machine.device(Core)
        for index in range(cores):
            core.start(index, cores)
            own = [_unwritten_again(parameter) for parameter in shared]
            machine.run(function.sym_name.data, own)
            try:
                core.pipes.check_idle()
                for whole, part in zip(shared, own, strict=True):
                    if isinstance(whole, Memory) and isinstance(part, Memory) and whole.writable:
                        _merge_writes(whole, part, index)
            except Fault as fault:
                raise Error(str(fault), function) from None
        check_results_written(call, memories, function)

    return run


def _unwritten_again(parameter: Memory | int) -> Memory | int:
    if isinstance(parameter, Memory) and parameter.writable:
        return Memory.unwritten(parameter.name, parameter.data)
    return parameter


def _merge_writes(whole: Memory, part: Memory, core: int) -> None:
    if len(both := np.flatnonzero(whole.written & part.written)):
        raise Fault(f"core {core} writes element {both[0]} of {whole.name}, as another core does")
    whole.written |= part.written
