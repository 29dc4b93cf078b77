"""When each value of a `linx` function is live, for both allocators."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue

from tilehist.dialects import linx
from tilehist.dialects.common.types import as_memref
from tilehist.runtime.errors import Error


def kernels(module: ModuleOp) -> Iterator[FuncOp]:
    """The functions that use the `linx` dialect, each checked to use no other."""
    for function in module.ops:
        if not isinstance(function, FuncOp):
            continue
        ops = list(function.body.walk())
        if not any(op.dialect_name() == linx.LINX.name for op in ops):
            continue
        for op in ops:
            if op.dialect_name() != linx.LINX.name and not isinstance(op, ReturnOp):
                raise Error(f"a LinxISA kernel holds only linx ops, found {op.name}", op)
        kind = function.function_type
        if kind.outputs or not all(map(as_memref, kind.inputs)) or len(function.body.blocks) > 1:
            raise Error(
                "a LinxISA kernel is one block that takes memrefs and gives nothing", function
            )
        yield function


class Lifetimes:
    """
    Ops are numbered in order, a loop before its body. A value lives from `start` to `end`.

    One that a loop reads from outside is needed by the next run too, so it outlives that loop.
    """

    def __init__(self, function: FuncOp) -> None:
        self.time: dict[Operation, float] = {op: n for n, op in enumerate(function.body.walk())}
        self.start: dict[SSAValue, float] = {}
        self.end: dict[SSAValue, float] = {}
        self._visit(function.body.block, [])

    def outlives(self, value: SSAValue, op: Operation) -> bool:
        return self.end[value] > self.time[op]

    def after(self, loop: linx.LoopOp) -> float:
        """The moment between a loop's last run and the next op."""
        return self.time[loop.end] + 0.5

    def _define(self, value: SSAValue, time: float) -> None:
        self.start[value] = self.end[value] = time

    def _visit(self, block: Block, around: list[linx.LoopOp]) -> None:
        for op in block.ops:
            for value in op.operands:
                if value in self.start:
                    entered = (loop for loop in around if self.time[loop] > self.start[value])
                    until = next(map(self.after, entered), self.time[op])
                    self.end[value] = max(self.end[value], until)
            defined = self.time[op]
            if isinstance(op, linx.LoopOp):
                for argument in op.body.block.args:
                    self._define(argument, defined)
                self._visit(op.body.block, [*around, op])
                defined = self.after(op)
            for result in op.results:
                self._define(result, defined)
