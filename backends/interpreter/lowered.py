"""Interpreting a lowered function on the buffers of a call."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.interpreter.machine import Machine, Monitor
from tilehist.backends.interpreter.memory import Memory
from tilehist.runtime.call import Call, Runner
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import TilePort


def interpreter(module: ModuleOp, function: FuncOp, monitor: Monitor, vector_bits: int) -> Runner:
    def run(call: Call) -> None:
        memories = guarded_memories(call)
        Machine(module, monitor, vector_bits).run(
            function.sym_name.data, guarded_parameters(call, memories)
        )
        check_results_written(call, memories, function)

    return run


def guarded_memories(call: Call) -> dict[str, Memory]:
    """The call's buffers, by port. Only the inputs' valid regions count as written."""
    memories: dict[str, Memory] = {}
    for port in call.signature.arguments:
        if isinstance(port, TilePort):
            memory = memories[port.name] = Memory.unwritten(
                f"%{port.name}", call.buffers[port.name]
            )
            call.valid_region(port, memory.written)[:] = memory.all_ones
            memory.writable = False
    for port in call.signature.results:
        memories[port.name] = Memory.unwritten(f"%{port.name}", call.buffers[port.name])
    return memories


def guarded_parameters(call: Call, memories: dict[str, Memory]) -> list[Memory | int]:
    parameters = [
        call.sizes[parameter] if isinstance(parameter, str) else memories[parameter.name]
        for parameter in call.signature.parameters
    ]
    if call.signature.scratch:
        parameters.append(Memory.unwritten("%scratch", call.scratch))
    return parameters


def check_results_written(call: Call, memories: dict[str, Memory], function: FuncOp) -> None:
    if problem := unwritten_result(call, memories):
        raise Error(problem, function)


def unwritten_result(call: Call, memories: dict[str, Memory]) -> str | None:
    """A message about the first valid element of a result that was never written, if any."""
    for port in call.signature.results:
        memory = memories[port.name]
        unwritten = call.valid_region(port, memory.written) != memory.all_ones
        if unwritten.any():
            row, col = divmod(int(unwritten.argmax()), unwritten.shape[1])
            return f"{memory.name}[{row}, {col}] was never written"
    return None
