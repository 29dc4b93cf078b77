"""The functions that the allocators work on, and when each of their tiles is live."""

from collections.abc import Iterator

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tilehist.dialects import linx
from tilehist.passes.linx.isel.convert_scf_to_linx import ConvertScfToLinxPass, is_instruction
from tilehist.runtime.errors import Error


def kernels(ctx: Context, module: ModuleOp) -> Iterator[FuncOp]:
    """The functions that use the `linx` dialect, once any stock ops in them are converted too."""
    ConvertScfToLinxPass().apply(ctx, module)
    for function in module.ops:
        if not isinstance(function, FuncOp):
            continue
        ops = list(function.body.walk())
        if not any(op.dialect_name() == linx.LINX.name for op in ops):
            continue
        for op in ops:
            if not is_instruction(op):
                raise Error(f"a LinxISA kernel holds only linx ops, found {op.name}", op)
        kind = function.function_type
        takes_registers = any(isinstance(t, linx.RegisterType | linx.TileType) for t in kind.inputs)
        if kind.outputs or takes_registers or len(function.body.blocks) > 1:
            message = (
                "a LinxISA kernel is one block that takes memrefs and integers, and gives nothing"
            )
            raise Error(message, function)
        yield function


class Lifetimes:
    """
    Ops are numbered in order, a loop or a branch before its body. A tile lives from `start` to
    `end`. One that a body reads from outside outlives that body, which may run again or not at all.
    """

    def __init__(self, function: FuncOp) -> None:
        self.time: dict[Operation, float] = {op: n for n, op in enumerate(function.body.walk())}
        self.start: dict[SSAValue, float] = {}
        self.end: dict[SSAValue, float] = {}
        self._visit(function.body.block, [])

    def outlives(self, tile: SSAValue, op: Operation) -> bool:
        return self.end[tile] > self.time[op]

    def _after(self, op: Operation) -> float:
        """The moment between the end of an op's last body and the next op."""
        return self.time[linx.end_of(op.regions[-1].block)] + 0.5

    def _define(self, value: SSAValue, time: float) -> None:
        if isinstance(value.type, linx.TileType):
            self.start[value] = self.end[value] = time

    def _visit(self, block: Block, around: list[Operation]) -> None:
        for op in block.ops:
            for value in op.operands:
                if value in self.start:
                    entered = (outer for outer in around if self.time[outer] > self.start[value])
                    until = next(map(self._after, entered), self.time[op])
                    self.end[value] = max(self.end[value], until)
            for region in op.regions:
                for argument in region.block.args:
                    self._define(argument, self.time[op])
                self._visit(region.block, [*around, op])
            for result in op.results:
                self._define(result, self._after(op) if op.regions else self.time[op])
