"""Loops and branches as context managers. Those with constant conditions leave no op behind."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.ir import Operation, Region, SSAValue

from tilehist.passes.builder.scopes import Scope, Slot, current_scope, emit, inside
from tilehist.passes.builder.values import Operand, Value, coerce, index


@contextmanager
def loop(start: Operand, stop: Operand, step: Operand = 1, *, name: str = "i") -> Generator[Value]:
    """`for i in range(start, stop, step)`, with a positive step."""
    kind = next((bound for bound in (stop, start, step) if isinstance(bound, Value)), index(0)).type
    start, stop, step = (coerce(bound, kind) for bound in (start, stop, step))
    if start.known is not None and stop.known is not None:
        if (start >= stop).known:
            with _unreachable():
                yield start
            return
        if step.known is not None and (start + step >= stop).known:
            yield start
            return

    outer = current_scope()
    body = outer.nest(repeats=True)
    with inside(body):
        yield Value(body.block.insert_arg(kind, 0)).named(name)
    changed = list(body.assigned)
    _terminate(body, scf.YieldOp, changed)
    _keep_arguments(body, changed)
    initial = [outer.read(slot) for slot in changed]
    _finish(scf.ForOp(start.ssa, stop.ssa, step.ssa, initial, body.block), changed)


@contextmanager
def repeat_while(condition: Callable[[], Value]) -> Generator[None]:
    """`while condition()`. The condition is built once, and must not assign variables."""
    outer = current_scope()
    test = outer.nest(repeats=True)
    with inside(test):
        proceed = condition().ssa
    body = test.nest(repeats=True)
    with inside(body):
        yield
    changed = list(body.assigned)
    _terminate(body, scf.YieldOp, changed)
    _keep_arguments(body, changed)
    _terminate(test, lambda *values: scf.ConditionOp(proceed, *values), changed)
    _keep_arguments(test, changed)
    initial = [outer.read(slot) for slot in changed]
    types = [value.type for value in initial]
    _finish(scf.WhileOp(initial, types, Region(test.block), Region(body.block)), changed)


@dataclass
class _Branch:
    """An `scf.if` that `otherwise` may still take apart and give an else."""

    op: scf.IfOp
    then: Scope
    values_before: dict[Slot, SSAValue]


@contextmanager
def when(condition: Value) -> Generator[None]:
    """`if condition`."""
    outer = current_scope()
    if condition.known is not None:
        with _only_if(bool(condition.known)):
            yield
        outer.open_branch = bool(condition.known)
        return
    test = condition.ssa
    then = outer.nest()
    with inside(then):
        yield
    before = {slot: outer.read(slot) for slot in then.assigned}
    outer.open_branch = _Branch(_join(test, then, outer.nest()), then, before)


@contextmanager
def otherwise() -> Generator[None]:
    """`else`, directly after a `when`."""
    outer = current_scope()
    branch, outer.open_branch = outer.open_branch, None
    if isinstance(branch, bool):
        with _only_if(not branch):
            yield
        return
    assert isinstance(branch, _Branch), "`otherwise` must directly follow a `when`"
    test, then = branch.op.cond, branch.then
    branch.op.true_region.detach_block(then.block)
    assert then.block.last_op is not None
    then.block.erase_op(then.block.last_op)
    outer.block.erase_op(branch.op)
    outer.values.update(branch.values_before)
    alternative = outer.nest()
    with inside(alternative):
        yield
    _join(test, then, alternative)


def either(condition: Value, then: Callable[[], object], alternative: Callable[[], object]) -> None:
    """`when` and `otherwise` for arms that are large: one that cannot be reached is never built."""
    if condition.known is not None:
        (then if condition.known else alternative)()
        return
    with when(condition):
        then()
    with otherwise():
        alternative()


def _join(test: SSAValue, then: Scope, alternative: Scope) -> scf.IfOp:
    changed = list(then.assigned | alternative.assigned)
    needs_else = bool(changed) or alternative.block.first_op is not None
    _terminate(then, scf.YieldOp, changed)
    _terminate(alternative, scf.YieldOp, changed)
    types = [then.read(slot).type for slot in changed]
    else_region = Region(alternative.block) if needs_else else Region()
    op = scf.IfOp(test, types, Region(then.block), else_region)
    _finish(op, changed)
    return op


@contextmanager
def _only_if(reached: bool) -> Generator[None]:
    if reached:
        yield
    else:
        with _unreachable():
            yield


@contextmanager
def _unreachable() -> Generator[None]:
    """A `with` cannot skip its body, so build it aside and throw it away."""
    aside = current_scope().nest()
    with inside(aside):
        yield
    aside.block.drop_all_references()


def _terminate(scope: Scope, terminator: Callable[..., Operation], slots: Sequence[Slot]) -> None:
    with inside(scope):
        emit(terminator(*(scope.read(slot) for slot in slots)))


def _keep_arguments(scope: Scope, changed: Sequence[Slot]) -> None:
    """Leave a loop body one argument per changed variable, in order; the rest are invariant."""
    assert scope.parent is not None
    block = scope.block
    kept = {slot: block.insert_arg(scope.carried[slot].type, len(block.args)) for slot in changed}
    for slot, provisional in scope.carried.items():
        provisional.replace_all_uses_with(kept[slot] if slot in kept else scope.parent.read(slot))
        block.erase_arg(provisional)


def _finish(op: Operation, changed: Sequence[Slot]) -> None:
    for slot, value in zip(changed, emit(op).results, strict=True):
        current_scope().write(slot, value)
