"""
From SSA values to C++ variables.

A nameless scalar on the way to one statement needs no variable. Values that loops and branches
pass to each other share one, as do the counters of `Histograms` before and after, unless both are
needed at once.
"""

from collections.abc import Iterator

from xdsl.dialects import arith, scf, vector
from xdsl.ir import Block, Operation, SSAValue

from tilehist.dialects.ascend.compute import HistogramsOp
from tilehist.dialects.ascend.liveness import live_after, underlying

# These would evaluate an expression twice, or while its variables change.
_REREADING = (scf.YieldOp, scf.ForOp, arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp)
_LOOP_BOUNDS = 3
_YIELDING = (scf.ForOp, scf.IfOp)


def is_expression(value: SSAValue) -> bool:
    """Whether `value` is spelled out where it is used."""
    op = value.owner
    if isinstance(op, arith.ConstantOp | vector.BitcastOp):
        return True
    if not isinstance(op, Operation) or op.dialect_name() != "arith" or value.name_hint:
        return False
    user = value.get_user_of_unique_use()
    return user is not None and user.parent is op.parent and not isinstance(user, _REREADING)


def variables_in(value: SSAValue) -> Iterator[SSAValue]:
    """The values whose variables the text of `value` reads."""
    pending = [value]
    while pending:
        part = pending.pop()
        if is_expression(part) and isinstance(part.owner, Operation):
            pending += part.owner.operands
        else:
            yield part


def _reads(op: Operation) -> list[SSAValue]:
    if len(op.results) == 1 and is_expression(op.results[0]):
        return []
    return [variable for operand in op.operands for variable in variables_in(operand)]


class Variables:
    """Groups the values of one function. Each group becomes one variable."""

    def __init__(self, body: Block) -> None:
        self._groups: dict[SSAValue, list[SSAValue]] = {}
        self._live_at_definition: dict[SSAValue, set[SSAValue]] = {}
        live = live_after(body, _reads)
        copies: list[tuple[SSAValue, SSAValue]] = []
        self._define(body.args, set())
        for op in body.walk():
            self._define(op.results, live[op])
            if isinstance(op, scf.ForOp):
                carried, terminator = op.body.block.args[1:], op.body.block.last_op
                assert terminator is not None
                self._define(carried, live[terminator])
                for argument, result in zip(carried, op.results, strict=True):
                    self._merge(argument, result)
                copies += zip(carried, op.iter_args, strict=True)
            elif isinstance(op, scf.YieldOp) and isinstance(parent := op.parent_op(), _YIELDING):
                copies += zip(parent.results, op.operands, strict=False)
            elif isinstance(op, HistogramsOp):
                self._define(op.results, live[op] | {underlying(op.source)})
                copies.append((op.result, op.counters))
        # Inner copies run most often, so they get the first choice.
        for target, source in reversed(copies):
            if source in self._groups and not self._conflict(target, source):
                self._merge(target, source)

    def group(self, value: SSAValue) -> list[SSAValue]:
        return self._groups.get(value, [value])

    def is_only_passed_on(self, value: SSAValue) -> bool:
        """Whether a variable takes results of loops or branches that no other op reads."""
        group = self.group(value)
        uses = (use for member in group for use in member.uses)
        return any(isinstance(member.owner, (*_YIELDING, scf.WhileOp)) for member in group) and all(
            isinstance(use.operation, scf.YieldOp)
            or (isinstance(use.operation, scf.ForOp) and use.index >= _LOOP_BOUNDS)
            for use in uses
        )

    def _define(self, values: tuple[SSAValue, ...], live: set[SSAValue]) -> None:
        for value in values:
            if not is_expression(value):
                self._groups[value] = [value]
                self._live_at_definition[value] = live.union(values)

    def _conflict(self, first: SSAValue, second: SSAValue) -> bool:
        groups = self._groups[first], self._groups[second]
        return any(
            not self._live_at_definition[value].isdisjoint(others)
            for group, others in (groups, groups[::-1])
            for value in group
        )

    def _merge(self, first: SSAValue, second: SSAValue) -> None:
        merged = self._groups[first] + self._groups[second]
        self._groups.update(dict.fromkeys(merged, merged))
