"""Giving each result of a tile op a buffer, and the op a view of that buffer to write into."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.views import part_of, place_of, view_of
from tilehist.passes.builder import Buffer, Editor, as_value, editing, emit
from tilehist.passes.hist.hist_choose import takes_scratch
from tilehist.passes.hist.hist_fuse import reader_of_pieces
from tilehist.runtime.signature import Scratch


def place_results(
    function: FuncOp,
    stays_a_value: Callable[[hist.TileOp], bool],
    returned: Mapping[SSAValue, Buffer] | None = None,
    skip_unread: Collection[str] = (),
) -> None:
    """
    `returned` is given for what was a function of tiles, and has its results' buffers. In such a
    function no tile changes while it is in use, so slices and reshapes can be views of it.
    """
    source = BufferFunction.of(function)
    with editing(function) as editor:
        _Placement(source, editor, stays_a_value, returned, skip_unread).run()


class _Placement:
    def __init__(
        self,
        source: BufferFunction,
        editor: Editor,
        stays_a_value: Callable[[hist.TileOp], bool],
        returned: Mapping[SSAValue, Buffer] | None,
        skip_unread: Collection[str],
    ) -> None:
        self._source, self._editor, self._stays_a_value = source, editor, stays_a_value
        self._arena, self._skip_unread = Arena(source, editor), skip_unread
        self._returned, self._tiles_are_fixed = dict(returned or {}), returned is not None
        self._aliases = set(filter(self._is_alias, source.ops))

    def run(self) -> None:
        self._replace_dims()
        self._erase_dead_ops()
        if self._tiles_are_fixed and takes_scratch(self._source.function):
            self._arena.reserve()
            self._write_through_reshapes()
        self._place_block(self._source.function.body.block)
        self._arena.finish()

    def _replace_dims(self) -> None:
        # An arena remembers the sizes that it has built, so each sweep needs its own.
        sizes = Arena(self._source, self._editor)
        for op in [op for op in self._source.function.walk() if isinstance(op, hist.DimOp)]:
            size = sizes.size(self._source.shapes.number(op.size), op)
            with self._editor.before(op):
                op.size.replace_all_uses_with(size.ssa)
            Rewriter.erase_op(op)

    def _erase_dead_ops(self) -> None:
        for op in reversed(self._source.ops):
            if op.results and not any(map(self._is_read, op.results)):
                Rewriter.erase_op(op)

    def _write_through_reshapes(self) -> None:
        """A tile that is only made to be returned in another shape is made in the result."""
        for tile in list(self._returned):
            op = tile.owner
            if isinstance(op, hist.ReshapeOp) and isinstance(maker := op.src.owner, hist.TileOp):
                is_own = maker not in self._aliases and op.src not in self._returned
                if is_own and not (hist.tile_type(op.src).has_valid_region or maker.pads):
                    self._returned[op.src] = self._returned.pop(tile)
                    self._aliases.add(op)

    def _is_read(self, tile: SSAValue) -> bool:
        return tile.first_use is not None or tile in self._returned

    def _is_alias(self, op: hist.TileOp) -> bool:
        if not self._tiles_are_fixed or op.outputs[0] in self._returned:
            return False
        if isinstance(op, hist.ReshapeOp):
            shape = self._source.shapes[op.src]
            is_dense = shape.cols == shape.valid_cols and not isinstance(op.src.owner, hist.SliceOp)
            return is_dense or shape.valid_rows == 1
        return isinstance(op, hist.SliceOp)

    def _place_block(self, block: Block) -> None:
        if self._tiles_are_fixed:
            for op in [op for op in reversed(block.ops) if isinstance(op, hist.TileOp)]:
                if self._stays_a_value(op) and (user := reader_of_pieces(op)):
                    op.detach()
                    block.insert_op_before(op, user)
        ops = list(block.ops)
        last_use = self._last_uses(block, ops)
        expiring: dict[int, list[Buffer]] = defaultdict(list)
        for position, op in enumerate(ops):
            for buffer in expiring.pop(position - 1, ()):
                self._arena.release(buffer, op)
            if not isinstance(op, hist.TileOp):
                for nested in (nested for region in op.regions for nested in region.blocks):
                    self._place_block(nested)
            elif op in self._aliases:
                self._alias(op)
            elif op.results and not self._stays_a_value(op):
                for tile, buffer in self._place(op).items():
                    expiring[last_use[tile]].append(buffer)

    def _last_uses(self, block: Block, ops: list[Operation]) -> dict[SSAValue, int]:
        """The position of the last op that reads each result, or a slice or fused op of it."""
        reads_until: dict[Operation | None, int] = {op: at for at, op in enumerate(ops)}
        last_use: dict[SSAValue, int] = {}
        for op in reversed([op for op in ops if isinstance(op, hist.TileOp)]):
            for tile in op.results:
                users = (block.find_ancestor_op_in_block(use.operation) for use in tile.uses)
                last_use[tile] = max(reads_until[user] for user in (op, *users))
            if op.results and (op in self._aliases or self._stays_a_value(op)):
                reads_until[op] = last_use[op.results[0]]
        return last_use

    def _alias(self, op: hist.TileOp) -> None:
        (tile,), kind = op.results, hist.tile_type(op.results[0])
        rows, cols = (self._arena.size(size, op) for size in self._source.shapes[tile].valid)
        with self._editor.before(op):
            if isinstance(op, hist.SliceOp):
                start = as_value(op.row or 0), as_value(op.col or 0)
                view = part_of(op.src, start, (rows, cols), kind.valid)
            else:
                view = view_of(place_of(op.operands[0])[0], kind, (rows, cols))
        Rewriter.replace_op(op, [], [view])

    def _place(self, op: hist.TileOp) -> dict[SSAValue, Buffer]:
        buffers: dict[SSAValue, Buffer] = {}
        views: list[SSAValue] = []
        for tile in op.results:
            shape = self._source.shapes[tile]
            is_stored = self._is_read(tile) or op.short_name() not in self._skip_unread
            piece = Scratch(hist.element_of(tile).size, shape.storage if is_stored else (0,))
            buffers[tile] = self._returned.get(tile) or self._arena.borrow(piece, op)
            sizes = [self._arena.size(size, op) for size in shape.sizes]
            with self._editor.before(op):
                views.append(view_of(buffers[tile], hist.tile_type(tile), sizes))
        unread = [at for at, tile in enumerate(op.results) if not self._is_read(tile)]
        with self._editor.before(op):
            emit(op.with_parts(into=views, unread=unread[0] if unread else None))
        Rewriter.replace_op(op, [], views)
        return buffers
