"""Building code in the middle of a function that already exists."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects.common.types import INDEX, bits_of, constant_of
from tilehist.passes.builder.functions import erase_unused
from tilehist.passes.builder.scopes import FunctionState, Scope, current_module, inside, located_at
from tilehist.passes.builder.values import Constant, Value


def as_value(ssa: SSAValue | int) -> Value:
    """An existing value or a size, in the builder's terms, so that a constant folds."""
    if isinstance(ssa, int):
        return Constant(ssa, INDEX)
    number = constant_of(ssa)
    return Value(ssa) if number is None else Constant(number, ssa.type)


class Editor:
    """Adds code to one function. Within a block, edits must come in the order of its ops."""

    def __init__(self, function: FuncOp) -> None:
        self._state = FunctionState(current_module(), function.body.block)
        self._scopes: dict[Block | None, Scope] = {}
        for op in function.body.ops:
            if not op.results or (number := constant_of(value := op.results[0])) is None:
                break
            self._state.constants[number % (1 << bits_of(value.type)), value.type] = value
            self._state.last_hoisted = op

    @contextmanager
    def before(self, op: Operation) -> Generator[None]:
        """What is built within this goes just before `op`, and takes its location."""
        scope = self._scopes.setdefault(op.parent, Scope(self._state, Block(), None))
        scope.block = Block()
        with inside(scope), located_at(op):
            yield
        Rewriter.inline_block(scope.block, InsertPoint.before(op))


@contextmanager
def editing(function: FuncOp) -> Generator[Editor]:
    """Afterwards, whatever has become unused is removed."""
    yield Editor(function)
    erase_unused(function.body.block)
