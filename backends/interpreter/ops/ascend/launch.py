"""
Running a function's kernels on several cores, which share global memory.

One core runs at a time, up to its next `ascend.sync_all` or its end. The order cannot hide a
fault, because any two cores that touch the same bytes in one launch, with no barrier between, are
refused.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.lowered import (
    check_results_written,
    guarded_memories,
    guarded_parameters,
)
from tilehist.backends.interpreter.machine import Fault, Machine, Monitor
from tilehist.backends.interpreter.ops.ascend.core import Launch, core_of
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.ascend.functions import launches_in, waits_for_other_cores
from tilehist.runtime.call import Call, Runner
from tilehist.runtime.errors import Error

_Meet = Callable[[], None]


def kernel_interpreter(module: ModuleOp, function: FuncOp, monitors: Sequence[Monitor]) -> Runner:
    """Runs each kernel on one core for each monitor. Cores may share a monitor."""
    functions = functions_of(module)
    launches = [
        (functions[call.callee.string_value()], call.operands)
        for call in launches_in(function, functions)
    ]
    in_step = len(monitors) > 1 and waits_for_other_cores(function, functions)

    def run(call: Call) -> None:
        memories = guarded_memories(call)
        given = dict[SSAValue, Any](
            zip(function.args, guarded_parameters(call, memories), strict=True)
        )
        # Preparing a machine takes longer than most runs, so one serves core after core.
        prepared = {id(monitor): Machine(module, monitor) for monitor in monitors}
        try:
            for kernel, operands in launches or [(function, function.args)]:
                launch, arguments = Launch(len(monitors)), [given[value] for value in operands]
                work = partial(_run_core, launch, kernel, arguments)
                if in_step:
                    machines = enumerate(Machine(module, monitor) for monitor in monitors)
                    _run_in_step([_Turns(partial(work, *each)) for each in machines], launch)
                else:
                    for index, monitor in enumerate(monitors):
                        work(index, prepared[id(monitor)])
        except Fault as fault:
            raise Error(str(fault), function) from None
        check_results_written(call, memories, function)

    return run


def _run_core(
    launch: Launch,
    kernel: FuncOp,
    arguments: Sequence[Any],
    index: int,
    machine: Machine,
    meet: _Meet | None = None,
) -> None:
    core = core_of(machine)
    core.start(index, launch, meet)
    machine.run(kernel.sym_name.data, arguments)
    core.pipes.check_idle()


class _Abandoned(BaseException):
    """Unwinds a core that waits at a barrier which will never open."""


class _Turns:
    """A core that can stop at a barrier. A thread keeps its place, and runs only when told to."""

    def __init__(self, work: Callable[[_Meet], None]) -> None:
        self._may_run: SimpleQueue[bool] = SimpleQueue()
        self._outcome: SimpleQueue[bool | Exception] = SimpleQueue()
        Thread(target=self._main, args=(work,), daemon=True).start()

    def run_to_barrier(self) -> bool:
        """Whether the core came to a barrier, and not to its end."""
        self._may_run.put(True)
        if isinstance(outcome := self._outcome.get(), Exception):
            raise outcome
        return outcome

    def abandon(self) -> None:
        self._may_run.put(False)

    def _main(self, work: Callable[[_Meet], None]) -> None:
        with suppress(_Abandoned):
            try:
                self._await_turn()
                work(self._meet)
                self._outcome.put(False)
            except Exception as error:
                self._outcome.put(error)

    def _meet(self) -> None:
        self._outcome.put(True)
        self._await_turn()

    def _await_turn(self) -> None:
        if not self._may_run.get():
            raise _Abandoned


def _run_in_step(cores: Sequence[_Turns], launch: Launch) -> None:
    try:
        while any(waiting := [core.run_to_barrier() for core in cores]):
            if not all(waiting):
                raise Fault(
                    f"core {waiting.index(False)} misses an ascend.sync_all, "
                    f"so core {waiting.index(True)} would wait there for ever"
                )
            launch.traffic.forget()
    finally:
        for core in cores:
            core.abandon()
