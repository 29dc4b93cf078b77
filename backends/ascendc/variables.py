"""
From SSA values to C++ variables.

A nameless scalar on the way to one statement needs no variable. Values that loops and branches
pass to each other share one, as do the counters of `Histograms` before and after, unless both are
needed at once.
"""

from collections.abc import Iterator

from xdsl.dialects import arith, memref, scf, vector
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Block, Operation, SSAValue, Use

from tilehist.dialects.ascend.compute import HistogramsOp, UpdateMaskOp
from tilehist.dialects.ascend.liveness import live_after, underlying

# These would evaluate an expression twice, or while its variables change.
_REREADING = (scf.YieldOp, scf.ForOp, arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp)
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


def _is_read(use: Use) -> bool:
    """Not if it is only carried along by a loop or a branch, or is the size of a view."""
    if isinstance(op := use.operation, scf.ForOp | memref.ViewOp):
        return use.index < len(op.operands) - len(
            op.iter_args if isinstance(op, scf.ForOp) else op.sizes
        )
    return not isinstance(op, scf.YieldOp)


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

    def may_go_unread(self, value: SSAValue) -> bool:
        """Whether a variable is one that C++ might warn of. Unused parameters draw no warning."""
        group = self.group(value)
        is_number = isinstance(value.type, IndexType | IntegerType)
        is_computed = any(isinstance(member.owner, Operation) for member in group)
        is_read = any(_is_read(use) for member in group for use in member.uses)
        return (
            is_number and is_computed and not is_read and not isinstance(value.owner, UpdateMaskOp)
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
