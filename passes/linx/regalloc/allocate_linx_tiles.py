from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tilehist.dialects import linx
from tilehist.dialects.linx.isa import HAND_DEPTH, HANDS, LIVE_TILE_BYTES, TileSource, spell_size
from tilehist.dialects.linx.types import allocated_size
from tilehist.passes.linx.regalloc.hands import Hands
from tilehist.passes.linx.regalloc.lifetimes import Lifetimes, kernels
from tilehist.runtime.errors import Error


@dataclass(frozen=True)
class AllocateLinxTilesPass(ModulePass):
    """
    Gives each tile a hand and a size, and each read its `#n` and, unless it is the last, `.reuse`.

    A kernel that needs more than four hands of 16 tiles, or 512 KB at once, is an error.
    """

    name = "allocate-linx-tiles"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for kernel in kernels(ctx, op):
            blocks = (block for block in kernel.walk() if isinstance(block, linx.BlockOp))
            if not all(block.is_allocated for block in blocks):
                _allocate(kernel)


def _allocate(kernel: FuncOp) -> None:
    lifetimes = Lifetimes(kernel)
    hands = Hands(kernel, lifetimes).choose()
    _Numbering(hands, lifetimes).follow(kernel.body.block)
    for tile, hand in hands.items():
        Rewriter.replace_value_with_new_type(tile, linx.TileType.of(_size(tile), hand))


def _size(tile: SSAValue) -> int:
    return allocated_size(linx.tile_of(tile).size)


class _Numbering:
    """Follows the hands through a kernel, to number each read and weigh the live tiles."""

    def __init__(self, hands: dict[SSAValue, str], lifetimes: Lifetimes) -> None:
        self._hands, self._lifetimes = hands, lifetimes
        self._queues: dict[str, list[SSAValue]] = {hand: [] for hand in HANDS}
        self._held: dict[SSAValue, int] = {}

    def follow(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, linx.CarryingOp):
                carried = [versions for versions in op.carried if versions[0] in self._hands]
                for initial, argument, _, _ in carried:
                    self._hand_on(initial, argument, op)
                self.follow(op.body.block)
                for _, _, yielded, final in carried:
                    self._hand_on(yielded, final, op.end)
            elif isinstance(op, linx.IfOp):
                self.follow(op.then.block)
                self.follow(op.otherwise.block)
            elif isinstance(op, linx.BlockOp):
                self._run(op)

    def _run(self, op: linx.BlockOp) -> None:
        sources = [self._source(tile, op) for tile in op.tiles]
        op.reads = ArrayAttr(StringAttr(str(source)) for source in sources) if sources else None
        for tile in op.results:
            self._hold(tile, op)
            queue = self._queues[self._hands[tile]]
            queue.insert(0, tile)
            if len(queue) > HAND_DEPTH:
                self._held.pop(queue.pop(), None)
        for tile, source in zip(op.tiles, sources, strict=True):
            if not source.reuse:
                self._held.pop(tile, None)

    def _source(self, tile: SSAValue, op: Operation) -> TileSource:
        hand = self._hands[tile]
        depth = self._queues[hand].index(tile) + 1
        return TileSource(hand, depth, self._lifetimes.outlives(tile, op))

    def _hand_on(self, tile: SSAValue, successor: SSAValue, op: Operation) -> None:
        queue = self._queues[self._hands[tile]]
        if queue[0] is not tile or self._lifetimes.outlives(tile, op):
            raise Error("a tile that a loop carries on must not be read again afterwards", op)
        queue[0] = successor
        del self._held[tile]
        self._hold(successor, op)

    def _hold(self, tile: SSAValue, op: Operation) -> None:
        # A tile without a last read is never released, so each run of a loop leaves one behind.
        released = any(not self._lifetimes.outlives(tile, use.operation) for use in tile.uses)
        block = tile.owner if isinstance(tile.owner, Block) else tile.owner.parent
        repeated = block is not None and not isinstance(block.parent_op(), FuncOp)
        self._held[tile] = _size(tile) * (HAND_DEPTH if repeated and not released else 1)
        if (total := sum(self._held.values())) > LIVE_TILE_BYTES:
            raise Error(
                f"the live tiles need {spell_size(total)} here, "
                f"but there are only {spell_size(LIVE_TILE_BYTES)}",
                op,
            )
