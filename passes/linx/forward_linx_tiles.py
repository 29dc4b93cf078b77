from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import inf

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import is_side_effect_free

from tilehist.dialects import linx
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.common.types import as_memref, bits_of, constant_of
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx.isa import HAND_DEPTH, LIVE_TILE_BYTES
from tilehist.dialects.linx.types import allocated_size


@dataclass(frozen=True)
class ForwardLinxTilesPass(ModulePass):
    """
    Keeps tiles in their registers between ops, where they fit.

    A TLOAD of what a tile register already holds, from an earlier TSTORE or TLOAD of the same
    static shape, gives way to that register. A TSTORE to the scratch buffer that nothing reads any
    more then goes too. The pass works on tile ops among stock ops, as `convert-hist-to-linx` leaves
    them, and takes it that the buffers of a function's arguments do not overlap.
    """

    name = "forward-linx-tiles"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.ops:
            if isinstance(function, FuncOp) and _is_before_allocation(function):
                for block in function.body.blocks:
                    _Forwarding(block).run()
                _erase_unread_stores(function)


def _is_before_allocation(function: FuncOp) -> bool:
    """Whether it has tile ops, and every address of theirs is plainly that of a buffer."""
    ops = [op for op in function.walk() if op.dialect_name() == linx.LINX.name]
    plain = all(isinstance(op, linx.BlockOp | linx.PointerOp | linx.NumberOp) for op in ops)
    return plain and any(isinstance(op, linx.BlockOp) and not op.is_allocated for op in ops)


@dataclass(frozen=True)
class _Span:
    """The bytes of a buffer that an op may touch. With no buffer, any byte of any."""

    buffer: SSAValue | None
    start: float = 0
    stop: float = inf

    @staticmethod
    def of(buffer: SSAValue) -> _Span:
        if isinstance(view := buffer.owner, memref.ViewOp):
            whole, shift = _Span.of(view.source), constant_of(view.byte_shift)
            if shift is None or whole.buffer is not view.source:
                return _Span(whole.buffer)
            count = constant_of(view.sizes[0]) if len(view.sizes) == 1 == _rank(buffer) else None
            return _Span(
                whole.buffer, shift, inf if count is None else shift + count * _size(buffer)
            )
        is_argument = isinstance(buffer.owner, Block) and isinstance(
            buffer.owner.parent_op(), FuncOp
        )
        return _Span(buffer if is_argument or isinstance(buffer.owner, memref.AllocaOp) else None)

    def overlaps(self, other: _Span) -> bool:
        if self.buffer is None or other.buffer is None:
            return True
        return self.buffer is other.buffer and self.start < other.stop and other.start < self.stop


def _size(buffer: SSAValue) -> int:
    return bits_of(buffer.type) // 8


def _rank(buffer: SSAValue) -> int:
    kind = as_memref(buffer.type)
    assert kind is not None
    return kind.get_num_dims()


def _buffers(op: Operation) -> Iterator[SSAValue]:
    for value in op.operands:
        if isinstance(value.owner, linx.PointerOp):
            yield value.owner.buffer
        elif as_memref(value.type):
            yield value


_ADDRESSING = (linx.PointerOp, memref.ViewOp)


def _written(op: Operation) -> list[_Span]:
    harmless = (*_ADDRESSING, linx.LoadOp, memref.LoadOp)
    writers = (inner for inner in op.walk() if not isinstance(inner, harmless))
    return [_Span.of(buffer) for writer in writers for buffer in _buffers(writer)]


def _read(op: Operation) -> list[_Span]:
    harmless = (*_ADDRESSING, linx.StoreOp, memref.StoreOp)
    readers = (inner for inner in op.walk() if not isinstance(inner, harmless))
    return [_Span.of(buffer) for reader in readers for buffer in _buffers(reader)]


def _contents(op: linx.LoadOp | linx.StoreOp) -> Hashable | None:
    """What the op moves, in a form that is equal for equal memory; None unless that is static."""
    pointer, *stride = (value.owner for value in op.scalars)
    if not isinstance(pointer, linx.PointerOp) or len(op.registers) > len(op.scalars):
        return None
    numbers = [constant_of(pointer.position)]
    numbers += [constant_of(n.number) if isinstance(n, linx.NumberOp) else None for n in stride]
    if None in numbers or op.padding is not Pad.NULL:
        return None
    return pointer.buffer, *numbers, op.least_dimensions, op.element


def _bytes(tile: SSAValue) -> int:
    return allocated_size(linx.tile_of(tile).size)


class _Forwarding:
    """One block, from top to bottom. No tile is kept across a loop or a branch with tile ops."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._held: dict[Hashable, tuple[SSAValue, _Span]] = {}
        """The tile that holds each piece of memory."""
        self._ops = list(block.ops)
        self._time = {op: time for time, op in enumerate(self._ops)}
        self._live_bytes = [0] * len(self._ops)
        self._last_use: dict[SSAValue, int] = {}
        self._writes = 0
        self._writes_before: dict[SSAValue, int] = {}
        for time, op in enumerate(self._ops):
            for tile in op.results:
                if isinstance(tile.type, linx.TileType):
                    self._last_use[tile] = time - 1
                    self._keep(tile, max([time, *map(self._time_of, _users(tile))]))

    def _time_of(self, user: Operation) -> int:
        statement = self._block.find_ancestor_op_in_block(user)
        return len(self._ops) - 1 if statement is None else self._time[statement]

    def _keep(self, tile: SSAValue, until: int) -> None:
        for time in range(self._last_use[tile] + 1, until + 1):
            self._live_bytes[time] += _bytes(tile)
        self._last_use[tile] = max(self._last_use[tile], until)

    def run(self) -> None:
        for op in self._ops:
            if isinstance(op, linx.LoadOp) and self._forward(op):
                continue
            if op.regions and any(isinstance(inner, linx.BlockOp) for inner in op.walk()):
                self._held.clear()
            elif self._held and (op.regions or not is_side_effect_free(op)):
                spans = _written(op)
                self._held = {
                    key: (tile, span)
                    for key, (tile, span) in self._held.items()
                    if not any(map(span.overlaps, spans)) and self._is_in_reach(tile)
                }
            for tile in filter(self._last_use.__contains__, op.results):
                self._writes_before[tile] = self._writes
                self._writes += 1
            if isinstance(op, linx.LoadOp | linx.StoreOp) and (key := _contents(op)) is not None:
                (tile,), (buffer,) = (*op.tiles, *op.results), _buffers(op)
                if tile in self._writes_before:
                    self._held[key] = tile, _Span.of(buffer)

    def _is_in_reach(self, tile: SSAValue) -> bool:
        """Whether it would still be in its hand, even if all later tiles had gone there too."""
        return self._writes - self._writes_before[tile] < HAND_DEPTH

    def _forward(self, load: linx.LoadOp) -> bool:
        tile, _ = self._held.get(_contents(load), (None, None))
        until = self._last_use[load.dst]
        if tile is None or _bytes(tile) != _bytes(load.dst):
            return False
        meanwhile = self._ops[self._time[load] + 1 : until + 1]
        writes = sum(isinstance(op, linx.BlockOp) and bool(op.results) for op in meanwhile)
        waiting = self._live_bytes[self._last_use[tile] + 1 : self._time[load]]
        if (
            any(op.regions for op in meanwhile)
            or self._writes + writes - self._writes_before[tile] > HAND_DEPTH
            or max(waiting, default=0) + _bytes(tile) > LIVE_TILE_BYTES
        ):
            return False
        for time in range(self._time[load], until + 1):
            self._live_bytes[time] -= _bytes(tile)
        self._keep(tile, until)
        Rewriter.replace_op(load, [], [tile])
        return True


def _users(tile: SSAValue) -> Iterator[Operation]:
    return (use.operation for use in tile.uses)


def _erase_unread_stores(function: FuncOp) -> None:
    if (signature := signature_of(function)) is None or not signature.scratch:
        return
    read_later: set[_Span] = set()
    for op in list(reversed(function.body.block.ops)):
        if isinstance(op, linx.StoreOp) and not op.tiles[0].has_one_use():
            spans = _written(op)
            in_scratch = [span.buffer for span in spans] == [function.args[-1]]
            if in_scratch and not any(map(spans[0].overlaps, read_later)):
                Rewriter.erase_op(op)
                continue
        read_later.update(_read(op))
