"""Which scalar values of a `linx` function may share a register, and which should."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import linx

_RUNS_PER_LOOP = 8
"""A guess, which only ranks values by how often they are used."""


def is_scalar(value: SSAValue) -> bool:
    return isinstance(value.type, linx.RegisterType)


def move_before(op: Operation, value: SSAValue) -> linx.MoveOp:
    move = linx.MoveOp.create(operands=[value], result_types=[value.type])
    move.location, move.rd.name_hint = op.location, value.name_hint
    Rewriter.insert_op(move, InsertPoint.before(op))
    return move


def isolate(function: FuncOp) -> list[list[SSAValue]]:
    """
    Copy every value whose place is tied to another's, so that the ties never conflict.

    Returns the webs that must share a place: the versions of what a loop carries or a branch
    gives. Most of the copies vanish again, when they get the place of their source.
    """
    webs: list[list[SSAValue]] = []
    parameters = [op.rd for op in function.body.ops if isinstance(op, linx.ParameterOp)]
    for op in list(function.body.walk()):
        if isinstance(op, linx.CarryingOp):
            count = len(op.final)
            _copy_last_operands(op, count + isinstance(op, linx.LoopOp))
            _copy_last_operands(op.end, count)
            _use_copies(op.body.block.args, op.body.block)
            webs += [list(versions) for versions in op.carried if is_scalar(versions[0])]
        elif isinstance(op, linx.IfOp):
            ends = [linx.end_of(region.block) for region in op.regions]
            for end in ends:
                _copy_last_operands(end, len(op.results))
            webs += map(list, zip(op.results, *(end.values for end in ends), strict=True))
    _use_copies(parameters, function.body.block)
    return webs


def _copy_last_operands(op: Operation, count: int) -> None:
    for position in range(len(op.operands) - count, len(op.operands)):
        if is_scalar(op.operands[position]):
            op.operands[position] = move_before(op, op.operands[position]).rd


def _use_copies(values: Sequence[SSAValue], block: Block) -> None:
    first = next(op for op in block.ops if not isinstance(op, linx.FixedOp))
    for value in filter(is_scalar, values):
        uses, copy = list(value.uses), move_before(first, value).rd
        for use in uses:
            use.operation.operands[use.index] = copy


class Interference:
    """Two values are rivals if one is written while the other is still needed."""

    def __init__(self, function: FuncOp) -> None:
        self.rivals: dict[SSAValue, set[SSAValue]] = defaultdict(set)
        self.weight: dict[SSAValue, float] = defaultdict(float)
        """Roughly how often each value is read or written."""
        self.moves: list[tuple[float, linx.MoveOp]] = []
        """Each copy, with roughly how often it runs."""
        self._outer_values: dict[Operation, set[SSAValue]] = {}
        self._scan(function.body.block, set(), 1)

    def _scan(self, block: Block, needed_after: set[SSAValue], runs: float) -> set[SSAValue]:
        """Walks backwards. Returns what is needed when the block starts."""
        needed = set(needed_after)
        for op in reversed(block.ops):
            results = list(filter(is_scalar, op.results))
            if isinstance(op, linx.MoveOp):
                self.moves.append((runs, op))
                self._write(op.rd, needed - {op.rs})
                needed.discard(op.rd)
            else:
                self._write_all(results, needed)
            if isinstance(op, linx.IfOp):
                arms = [self._scan(region.block, needed, runs / 2) for region in op.regions]
                needed = arms[0] | arms[1]
            elif isinstance(op, linx.CarryingOp):
                needed = self._scan_loop(op, needed, runs * _RUNS_PER_LOOP)
            operands = list(filter(is_scalar, op.operands))
            needed.update(operands)
            for value in (*operands, *results):
                self.weight[value] += runs
        return needed

    def _scan_loop(self, loop: linx.CarryingOp, after: set[SSAValue], runs: float) -> set[SSAValue]:
        throughout = after | self._read_from_outside(loop)
        if isinstance(loop, linx.LoopOp):  # Every run writes the counter.
            self._write(loop.times, throughout)
            throughout.add(loop.times)
        needed = self._scan(loop.body.block, throughout, runs)
        self._write_all(list(filter(is_scalar, loop.body.block.args)), needed)
        return needed

    def _read_from_outside(self, op: Operation) -> set[SSAValue]:
        if op not in self._outer_values:
            read: set[SSAValue] = set()
            for region in op.regions:
                for inner in reversed(region.block.ops):
                    read.difference_update(inner.results)
                    read.update(filter(is_scalar, inner.operands))
                    read.update(self._read_from_outside(inner) if inner.regions else ())
                read.difference_update(region.block.args)
            self._outer_values[op] = read
        return self._outer_values[op]

    def _write_all(self, values: Sequence[SSAValue], needed: set[SSAValue]) -> None:
        """The values are written at one moment, before which they are not needed."""
        needed.update(values)
        for value in values:
            self._write(value, needed)
        needed.difference_update(values)

    def _write(self, value: SSAValue, needed: Iterable[SSAValue]) -> None:
        rivals = self.rivals[value]
        for other in needed:
            if other is not value:
                rivals.add(other)
                self.rivals[other].add(value)
