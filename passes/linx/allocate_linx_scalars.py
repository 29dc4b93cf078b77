from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import linx
from tilehist.dialects.linx.isa import ARGUMENT_REGISTERS
from tilehist.dialects.linx.types import FREE_REGISTERS
from tilehist.passes.linx.lifetimes import Lifetimes, kernels
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class AllocateLinxScalarsPass(ModulePass):
    """
    Gives each address and number one of the 12 registers that a kernel need not save.

    A pointer that moves stays in its register. Where a loop would overwrite a value that is still
    needed, a `linx.movr` copies it first.
    """

    name = "allocate-linx-scalars"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for kernel in kernels(op):
            lifetimes = Lifetimes(kernel)
            if not all(map(linx.register_of, filter(_is_scalar, lifetimes.start))):
                _Allocator(lifetimes).allocate(kernel)


def _is_scalar(value: SSAValue) -> bool:
    return isinstance(value.type, linx.RegisterType)


class _Allocator:
    """A linear scan. Nothing is spilled, since these instructions include no scalar store."""

    def __init__(self, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        self._register: dict[SSAValue, str] = {}
        self._busy_until: dict[str, float] = dict.fromkeys(FREE_REGISTERS, -1)

    def allocate(self, kernel: FuncOp) -> None:
        self._scan(kernel.body.block)
        for value, register in self._register.items():
            Rewriter.replace_value_with_new_type(value, linx.RegisterType.named(register))

    def _scan(self, block: Block) -> None:
        for op in list(block.ops):
            if isinstance(op, linx.AddressOp):
                self._give(op.rd, ARGUMENT_REGISTERS[op.position])
            elif isinstance(op, linx.LoopOp):
                self._scan_loop(op)
            else:
                for result in filter(_is_scalar, op.results):
                    self._give(
                        result, self._free(op, *map(self._register.__getitem__, op.operands))
                    )

    def _give(self, value: SSAValue, register: str) -> None:
        self._register[value] = register
        self._busy_until[register] = self._lifetimes.end[value]

    def _free(self, op: Operation, *wishes: str, avoid: frozenset[str] = frozenset()) -> str:
        """A register whose value is not needed after `op`."""
        for register in (*wishes, *FREE_REGISTERS):
            if self._busy_until[register] <= self._lifetimes.time[op] and register not in avoid:
                return register
        raise Error(f"this needs more than the {len(FREE_REGISTERS)} scalar registers", op)

    def _scan_loop(self, loop: linx.LoopOp) -> None:
        # The loop changes its counter and all that it carries, so each needs a register to itself.
        places: list[str] = []
        inputs = {n: value for n, value in enumerate(loop.operands) if _is_scalar(value)}
        unread = frozenset(self._register[value] for value in inputs.values())
        for position, value in inputs.items():
            if self._lifetimes.outlives(value, loop) or self._register[value] in places:
                spare = self._free(loop, avoid=unread.union(places))
                value = loop.operands[position] = self._copy(value, spare, loop)
            places.append(self._register[value])
        counter, *homes = places
        carried = [stages for stages in loop.carried if _is_scalar(stages[0])]
        self._busy_until[counter] = self._lifetimes.after(loop)
        for (_, argument, _, _), home in zip(carried, homes, strict=True):
            self._give(argument, home)
        self._scan(loop.body.block)
        self._bring_home(loop.end, homes)
        for (_, _, _, final), home in zip(carried, homes, strict=True):
            self._give(final, home)

    def _bring_home(self, end: linx.YieldOp, homes: list[str]) -> None:
        """Move what a run hands on to the registers in which the next run expects it."""
        positions = [n for n, value in enumerate(end.operands) if _is_scalar(value)]
        astray = {
            position: home
            for position, home in zip(positions, homes, strict=True)
            if self._register[end.operands[position]] != home
        }
        while astray:
            unread = frozenset(self._register[end.operands[position]] for position in astray)
            position = next((n for n, home in astray.items() if home not in unread), None)
            if position is None:  # The rest are cycles: one value steps aside.
                blocked = next(iter(astray.values()))
                position = next(n for n in astray if self._register[end.operands[n]] == blocked)
                register = self._free(end, avoid=unread.union(homes))
            else:
                register = astray.pop(position)
            end.operands[position] = self._copy(end.operands[position], register, end)

    def _copy(self, value: SSAValue, register: str, before: Operation) -> SSAValue:
        move = linx.MoveOp(value)
        move.location = before.location
        Rewriter.insert_op(move, InsertPoint.before(before))
        self._register[move.rd] = register
        return move.rd
