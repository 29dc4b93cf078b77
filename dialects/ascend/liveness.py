"""Which values are still needed where. It bounds registers, and lets values share a variable."""

from collections.abc import Callable, Iterable

from xdsl.dialects import scf, vector
from xdsl.ir import Block, Operation, SSAValue

Reads = Callable[[Operation], Iterable[SSAValue]]
"""Of the values that matter to the caller, those that an op reads."""


def underlying(value: SSAValue) -> SSAValue:
    """The register that `value` is a view of."""
    while isinstance(value.owner, vector.BitcastOp):
        value = value.owner.source
    return value


def live_after(body: Block, reads: Reads) -> dict[Operation, set[SSAValue]]:
    """For each op in `body`, at any depth, the values that may be read after it."""
    found: dict[Operation, set[SSAValue]] = {}

    def live_before(block: Block, live: set[SSAValue]) -> set[SSAValue]:
        for op in reversed(block.ops):
            found[op] = live
            live = live.difference(op.results)
            if isinstance(op, scf.ForOp | scf.WhileOp):
                live |= _needed_every_turn(op, reads)
            blocks = (nested for region in op.regions for nested in region.blocks)
            live = live.union(reads(op), *(live_before(nested, live) for nested in blocks))
        return live.difference(block.args)

    live_before(body, set())
    return found


def _needed_every_turn(loop: scf.ForOp | scf.WhileOp, reads: Reads) -> set[SSAValue]:
    inner = (op for region in loop.regions for op in region.walk())
    needed = {value for op in inner for value in reads(op) if not loop.is_ancestor(value.owner)}
    bounds = {loop.lb, loop.ub, loop.step} if isinstance(loop, scf.ForOp) else set[SSAValue]()
    return needed | bounds.intersection(reads(loop))
