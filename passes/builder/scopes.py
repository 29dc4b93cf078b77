"""Where the next op goes: the function and the block that are being built."""

from __future__ import annotations

from collections.abc import Generator, Hashable
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.dialects.builtin import LocationAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from tilehist.dialects.common.locations import with_note

OpT = TypeVar("OpT", bound=Operation)


@dataclass
class ModuleState:
    module: ModuleOp
    names: set[str]
    location: LocationAttr
    """Stamped on every new op, so that a fault in lowered IR points at the user's source."""
    outlined: dict[Hashable, FuncOp] = field(default_factory=dict[Hashable, FuncOp])


@dataclass
class FunctionState:
    module: ModuleState
    entry: Block
    constants: dict[Hashable, SSAValue] = field(default_factory=dict[Hashable, SSAValue])
    last_hoisted: Operation | None = None


class Slot:
    """The identity of a mutable variable."""


class Scope:
    """A block being filled, and what each variable holds at its end so far."""

    def __init__(
        self, function: FunctionState, block: Block, parent: Scope | None, *, repeats: bool = False
    ) -> None:
        self.function = function
        self.block = block
        self.parent = parent
        self.repeats = repeats
        self.values: dict[Slot, SSAValue] = {}
        self.assigned: dict[Slot, None] = {}
        """The variables of outer scopes that this one changes, in order."""
        self.carried: dict[Slot, BlockArgument] = {}
        """In a loop body: what each outer variable holds when an iteration starts."""
        self.declared: set[Slot] = set()
        self.open_branch: object = None

    def nest(self, *, repeats: bool = False) -> Scope:
        return Scope(self.function, Block(), self, repeats=repeats)

    def declare(self, slot: Slot, value: SSAValue) -> None:
        self.declared.add(slot)
        self.values[slot] = value

    def read(self, slot: Slot) -> SSAValue:
        if slot not in self.values:
            assert self.parent is not None, "a variable is used outside the block that declared it"
            outer = self.parent.read(slot)
            if not self.repeats:
                return outer
            # The body may yet assign it. If it does not, closing the loop drops the argument.
            argument = self.block.insert_arg(outer.type, len(self.block.args))
            self.values[slot] = self.carried[slot] = argument
        return self.values[slot]

    def write(self, slot: Slot, value: SSAValue) -> None:
        assert self.read(slot).type == value.type, f"a variable cannot become {value.type}"
        self.values[slot] = value
        if slot not in self.declared:
            self.assigned[slot] = None


_module: ContextVar[ModuleState] = ContextVar("module")
_scope: ContextVar[Scope] = ContextVar("scope")


def current_module() -> ModuleState:
    return _module.get()


def current_scope() -> Scope:
    return _scope.get()


@contextmanager
def inside(scope: Scope) -> Generator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


@contextmanager
def inside_module(state: ModuleState) -> Generator[None]:
    token = _module.set(state)
    try:
        yield
    finally:
        _module.reset(token)


def located_at(op: Operation) -> AbstractContextManager[None]:
    """Give the ops built here the source location of `op`."""
    return located(op.location)


def noted(note: str) -> AbstractContextManager[None]:
    """Say what the ops built here are for, to the reader of a target's output."""
    return located(with_note(current_module().location, note))


@contextmanager
def located(location: LocationAttr) -> Generator[None]:
    state = current_module()
    outer, state.location = state.location, location
    try:
        yield
    finally:
        state.location = outer


def emit(op: OpT) -> OpT:
    """Append `op` to the current block."""
    scope = current_scope()
    op.location = scope.function.module.location
    scope.block.add_op(op)
    scope.open_branch = None
    return op


def hoist(op: OpT) -> OpT:
    """Put `op`, which has no operands, at the top of the current function."""
    function = current_scope().function
    op.location = function.module.location
    if function.last_hoisted is not None:
        function.entry.insert_op_after(op, function.last_hoisted)
    elif function.entry.first_op is not None:
        function.entry.insert_op_before(op, function.entry.first_op)
    else:
        function.entry.add_op(op)
    function.last_hoisted = op
    return op
