"""
The interpreter's core. Each op is turned once into a closure, and a block is a list of those.

Integers and indices are unsigned Python ints, vectors are NumPy arrays that nobody changes
(unsigned, or bool for masks), and memrefs are `Memory` objects. Floats are held as their bits.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.rules import Rules
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.common.types import bits_of, is_scalable, lanes_of
from tilehist.runtime import limits
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.errors import Error

T = TypeVar("T")

Action = Callable[..., Any]
"""From operand values to the op's result: None, one value, or a sequence of several."""

semantics: Rules[Callable[[Any, Machine], Action]] = Rules("tilehist.backends.interpreter.ops")
"""Registers `rule(op, machine)`, which returns the op's action."""

STEPS_BETWEEN_REPORTS = 1 << 17


class Fault(Exception):
    """Raised by an action. The machine adds the op's name and place."""


@dataclass
class Monitor:
    """Watches a run."""

    profile: Counter[str] = field(default_factory=Counter[str])
    """How often each kind of op has run."""
    progress: Callable[[int], None] | None = None
    """Called now and then with the number of ops that have run."""
    step_limit: int = limits.INTERPRETER_STEPS
    runs: Counter[Operation] | None = None
    """If given, it counts how often each op has run."""
    warn: Callable[[str], None] = warnings.warn
    """Told of code that runs here, but may do something else on its chip."""


class Machine:
    """The state of one run."""

    def __init__(self, module: ModuleOp, monitor: Monitor, vector_bits: int = 128) -> None:
        self.vscale = vector_bits // 128
        self.steps = 0
        self.next_report = min(STEPS_BETWEEN_REPORTS, monitor.step_limit)
        self.before_call: Callable[[], None] | None = None
        """For a target whose hardware does something of its own between functions."""
        self._monitor, self.warn = monitor, monitor.warn
        self._functions = functions_of(module)
        self._bodies: dict[str, Routine] = {}
        self._routines: list[Routine] = []
        self._devices: dict[type[Any], Any] = {}
        # Calls never recurse, so each SSA value needs just one register.
        self._register_of: dict[SSAValue, int] = {}
        self.registers: list[Any] = []

    def run(self, name: str, arguments: Sequence[Any]) -> Sequence[Any]:
        try:
            return self.function(name)(arguments)
        finally:
            for routine in self._routines:
                routine.add_to(self._monitor)

    def function(self, name: str) -> Routine:
        if name not in self._bodies:
            function = self._functions[name]
            check_runnable(function)
            self._bodies[name] = self.routine(function.body.block)
        return self._bodies[name]

    def routine(self, block: Block) -> Routine:
        self._routines.append(routine := Routine(self, block))
        return routine

    def device(self, kind: type[T]) -> T:
        """This run's one instance of a target's own state."""
        if kind not in self._devices:
            self._devices[kind] = kind()
        return self._devices[kind]

    def lanes(self, kind: Attribute) -> int:
        return lanes_of(kind) * (self.vscale if is_scalable(kind) else 1)

    def register(self, value: SSAValue) -> int:
        if value not in self._register_of:
            self._register_of[value] = len(self.registers)
            self.registers.append(None)
        return self._register_of[value]

    def expect(self, steps: int) -> None:
        """Stop now if this many more steps, which are certain to come, would pass the limit."""
        if self.steps + steps > self._monitor.step_limit:
            raise Fault(f"the interpreter stops at its limit of {self._monitor.step_limit:,} steps")

    def report(self) -> None:
        self.expect(0)
        if self._monitor.progress is not None:
            self._monitor.progress(self.steps)
        self.next_report = min(self.steps + STEPS_BETWEEN_REPORTS, self._monitor.step_limit)


class Routine:
    """A block, ready to run. It takes the block's arguments and gives its terminator's operands."""

    def __init__(self, machine: Machine, block: Block) -> None:
        *body, terminator = self._ops = list(block.ops)
        self._machine = machine
        self._runs = 0
        self._inputs = [machine.register(argument) for argument in block.args]
        self._steps = [_step(machine, op) for op in body]
        self._outputs = [machine.register(operand) for operand in terminator.operands]

    def __call__(self, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        machine, registers = self._machine, self._machine.registers
        self._runs += 1
        machine.steps += len(self._ops)
        for register, argument in zip(self._inputs, arguments, strict=True):
            registers[register] = argument
        step = None
        try:
            if machine.steps > machine.next_report:
                machine.report()
            for step in self._steps:
                step()
        except Fault as fault:
            op = self._ops[0 if step is None else self._steps.index(step)]
            raise Error(f"{op.name}: {fault}", op) from None
        return [registers[register] for register in self._outputs]

    def add_to(self, monitor: Monitor) -> None:
        if self._runs:
            for op in self._ops:
                monitor.profile[op.name] += self._runs
            if monitor.runs is not None:
                monitor.runs.update(dict.fromkeys(self._ops, self._runs))
        self._runs = 0


def _step(machine: Machine, op: Operation) -> Callable[[], None]:
    rule = semantics.find(op)
    if rule is None:
        raise Error(f"the interpreter cannot run {op.name}", op)
    try:
        action = rule(op, machine)
    except Fault as fault:
        raise Error(f"{op.name}: {fault}", op) from None
    registers = machine.registers
    inputs = [machine.register(operand) for operand in op.operands]
    outputs = [machine.register(result) for result in op.results]

    if len(outputs) == 1 and len(inputs) == 2:  # Most ops; worth not building a list for.
        (out,), (left, right) = outputs, inputs

        def step() -> None:
            registers[out] = action(registers[left], registers[right])

    elif len(outputs) == 1:
        (out,) = outputs

        def step() -> None:
            registers[out] = action(*[registers[register] for register in inputs])

    else:

        def step() -> None:
            results = action(*[registers[register] for register in inputs])
            for register, result in zip(outputs, results or (), strict=True):
                registers[register] = result

    return step


def as_results(op: Operation, action: Callable[..., Sequence[Any]]) -> Action:
    """Adapt an action that always returns a sequence to an op that may have just one result."""
    if len(op.results) != 1:
        return action

    def only_result(*operands: Any) -> Any:
        return action(*operands)[0]

    return only_result


def dtype_of(kind: Attribute) -> np.dtype[Any]:
    """How the lanes of a vector, or the cells of a memref, are held."""
    bits = bits_of(kind)
    return np.dtype(np.bool_) if bits == 1 else unsigned_dtype(bits)


def as_signed(lanes: Array) -> Array:
    """The same bits as signed integers. A set lane of a mask is -1."""
    return -lanes.astype(np.int8) if lanes.dtype.kind == "b" else lanes.view(f"i{lanes.itemsize}")
