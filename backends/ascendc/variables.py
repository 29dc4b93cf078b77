"""
From SSA values to C++ variables.

A nameless scalar on the way to one statement needs no variable. Values that loops and branches
pass to each other share one, as does what `Histograms` or a call changes, before and after, unless
both are needed at once.
"""

from collections.abc import Iterator, Sequence, Sized

from xdsl.dialects import arith, func, memref, scf, vector
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Block, Operation, SSAValue, Use

from tilehist.dialects.analysis.calls import function_around
from tilehist.dialects.ascend.compute import HistogramsOp, UpdateMaskOp
from tilehist.dialects.ascend.functions import is_vector_function
from tilehist.dialects.ascend.liveness import live_after, underlying

# These would evaluate an expression twice, or while its variables change.
_REREADING = (scf.YieldOp, scf.ForOp, func.ReturnOp, arith.MinSIOp, arith.MaxSIOp)
_REREADING_IN_VECTOR_FUNCTIONS = (arith.MinUIOp, arith.MaxUIOp)
_YIELDING = (scf.ForOp, scf.IfOp)


def is_expression(value: SSAValue) -> bool:
    """Whether `value` is spelled out where it is used."""
    op = value.owner
    if isinstance(op, arith.ConstantOp | vector.BitcastOp):
        return True
    if not isinstance(op, Operation) or op.dialect_name() != "arith" or value.name_hint:
        return False
    user, *others = [use.operation for use in value.uses if not _is_size_of_view(use)] or [None]
    if user is None:
        return value.first_use is not None  # Nothing spells it out.
    if others or user.parent is not op.parent or isinstance(user, _REREADING):
        return False
    if isinstance(user, _REREADING_IN_VECTOR_FUNCTIONS):
        return (function := function_around(user)) is not None and not is_vector_function(function)
    return True


def changed_by(values: Sequence[SSAValue], results: Sized) -> Sequence[SSAValue]:
    """Of a function's parameters or a call's operands, those whose new values are its results."""
    return values[len(values) - len(results) :]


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


def _is_size_of_view(use: Use) -> bool:
    """A pointer has no use for it."""
    return isinstance(op := use.operation, memref.ViewOp) and use.index >= len(op.operands) - len(
        op.sizes
    )


class Variables:
    """Joins the values of one function into *webs*, each of which becomes one variable."""

    def __init__(self, body: Block) -> None:
        self._webs: dict[SSAValue, list[SSAValue]] = {}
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
            elif isinstance(op, func.CallOp):
                kept = op.operands[: len(op.operands) - len(op.results)]
                self._define(op.results, live[op].union(*map(variables_in, kept)))
                copies += zip(op.results, changed_by(op.operands, op.results), strict=False)
            elif isinstance(op, func.ReturnOp):
                copies += zip(changed_by(body.args, op.operands), op.operands, strict=False)
        # Inner copies run most often, so they get the first choice.
        for target, source in reversed(copies):
            if source in self._webs and not self._conflict(target, source):
                self._merge(target, source)

    def web(self, value: SSAValue) -> list[SSAValue]:
        return self._webs.get(value, [value])

    def may_go_unread(self, value: SSAValue) -> bool:
        """Whether a variable is one that C++ might warn of. Unused parameters draw no warning."""
        web = self.web(value)
        is_number = isinstance(value.type, IndexType | IntegerType)
        is_computed = any(isinstance(member.owner, Operation) for member in web)
        is_read = any(self._is_read(use) for member in web for use in member.uses)
        return (
            is_number and is_computed and not is_read and not isinstance(value.owner, UpdateMaskOp)
        )

    def _is_read(self, use: Use) -> bool:
        """Not if a loop or a branch only carries it along in the same variable."""
        op, value = use.operation, use.operation.operands[use.index]
        if isinstance(op, scf.ForOp) and use.index >= len(op.operands) - len(op.results):
            return op.results[use.index - len(op.operands)] not in self.web(value)
        if isinstance(op, scf.YieldOp) and isinstance(parent := op.parent_op(), _YIELDING):
            return parent.results[use.index] not in self.web(value)
        if len(op.results) == 1 and is_expression(op.results[0]):
            return not all(map(_is_size_of_view, op.results[0].uses))
        return not _is_size_of_view(use)

    def _define(self, values: tuple[SSAValue, ...], live: set[SSAValue]) -> None:
        for value in values:
            if not is_expression(value):
                self._webs[value] = [value]
                self._live_at_definition[value] = live.union(values)

    def _conflict(self, first: SSAValue, second: SSAValue) -> bool:
        webs = self._webs[first], self._webs[second]
        return any(
            not self._live_at_definition[value].isdisjoint(others)
            for web, others in (webs, webs[::-1])
            for value in web
        )

    def _merge(self, first: SSAValue, second: SSAValue) -> None:
        merged = self._webs[first] + self._webs[second]
        self._webs.update(dict.fromkeys(merged, merged))
