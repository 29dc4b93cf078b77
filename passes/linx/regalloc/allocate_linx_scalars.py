from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tilehist.dialects import linx
from tilehist.dialects.linx.isa import SAVED_REGISTERS
from tilehist.dialects.linx.types import FREE_REGISTERS, is_on_stack
from tilehist.passes.linx.regalloc.interference import Interference, is_scalar, isolate, move_before
from tilehist.passes.linx.regalloc.lifetimes import kernels

_REGISTERS = (*FREE_REGISTERS, *SAVED_REGISTERS)
"""In order of preference, since the last nine cost a save and a restore."""


@dataclass(frozen=True)
class AllocateLinxScalarsPass(ModulePass):
    """
    Gives each address and number a register, or when those run out, a slot on the stack.

    The 12 registers that need no saving come first, so a kernel that fits them uses no stack. Then
    come s0 to s8. Beyond 21, the values that are used least often get the slots. A `linx.movr`
    remains only where a value that a loop or a branch hands on has to change places.
    """

    name = "allocate-linx-scalars"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for kernel in kernels(ctx, op):
            if not all(map(linx.register_of, _scalars(kernel))):
                _allocate(kernel)


def _scalars(kernel: FuncOp) -> Iterator[SSAValue]:
    """In the order in which they are written."""
    for op in kernel.body.walk():
        arguments = (value for region in op.regions for value in region.block.args)
        yield from filter(is_scalar, chain(arguments, op.results))


def _allocate(kernel: FuncOp) -> None:
    webs = _Webs(kernel, isolate(kernel))
    blocks = [op for op in kernel.walk() if isinstance(op, linx.BlockOp)]
    places, spare = webs.places(webs.in_order, _REGISTERS), ()
    if any(is_on_stack(places[leader]) for leader in webs.in_order):
        # A tile op reads only real registers, so a few are kept for its operands.
        kept = max((len(set(op.registers)) for op in blocks), default=0)
        spare, rest = _REGISTERS[:kept], _REGISTERS[kept:]
        places = webs.places(webs.busiest_first, rest)
    for op in blocks:
        stacked = dict.fromkeys(value for value in op.registers if is_on_stack(places[value]))
        copies = {value: move_before(op, value).rd for value in stacked}
        places.update(zip(copies.values(), spare, strict=False))
        op.operands = [copies.get(value, value) for value in op.operands]
    for move in [op for op in kernel.walk() if isinstance(op, linx.MoveOp)]:
        if places[move.rd] == places[move.rs]:
            del places[move.rd]
            Rewriter.replace_op(move, [], [move.rs])
    for value, place in places.items():
        Rewriter.replace_value_with_new_type(value, linx.RegisterType.named(place))


class _Webs:
    """A *web* is values that will share a place. One of them, its leader, stands for it."""

    def __init__(self, kernel: FuncOp, tied: Sequence[Sequence[SSAValue]]) -> None:
        graph, values = Interference(kernel), list(_scalars(kernel))
        self._rivals, self._weight = graph.rivals, graph.weight
        self._leader = {value: value for value in values}
        self._members = {value: [value] for value in values}
        self._fixed: dict[SSAValue, str] = {
            op.rd: op.place for op in kernel.walk() if isinstance(op, linx.FixedOp)
        }
        for first, *others in tied:
            for other in others:
                self._merge(first, other)
        for _, move in sorted(graph.moves, key=lambda move: -move[0]):
            source, copy = self._leader[move.rs], self._leader[move.rd]
            if source not in self._fixed and copy not in self._rivals[source]:
                self._merge(source, copy)
        self._arrives = {
            self._leader[move.rd]: move.rs.owner.place
            for _, move in graph.moves
            if isinstance(move.rs.owner, linx.ParameterOp)
        }
        leaders = dict.fromkeys(self._leader[value] for value in values)
        self.in_order = [leader for leader in leaders if leader not in self._fixed]
        self.busiest_first = sorted(self.in_order, key=lambda leader: -self._weight[leader])

    def _merge(self, one: SSAValue, other: SSAValue) -> None:
        pair = self._leader[one], self._leader[other]
        gone, kept = sorted(pair, key=lambda leader: len(self._rivals[leader]))
        if gone is kept:
            return
        for rival in self._rivals.pop(gone):
            self._rivals[rival].remove(gone)
            self._rivals[rival].add(kept)
            self._rivals[kept].add(rival)
        self._leader.update(dict.fromkeys(self._members[gone], kept))
        self._members[kept] += self._members.pop(gone)
        self._weight[kept] += self._weight[gone]

    def places(self, order: Sequence[SSAValue], registers: Sequence[str]) -> dict[SSAValue, str]:
        """Each web in turn takes the first place that none of its rivals has."""
        chosen = dict(self._fixed)
        for leader in order:
            taken = set(map(chosen.get, self._rivals[leader]))
            arrives = self._arrives.get(leader, "")
            wishes = chain(
                [arrives] * (arrives in registers),
                registers,
                [arrives] * is_on_stack(arrives),
                (f"slot{number}" for number in count()),
            )
            chosen[leader] = next(place for place in wishes if place not in taken)
        return {value: chosen[leader] for value, leader in self._leader.items()}
