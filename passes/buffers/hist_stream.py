"""The pass `hist-stream`."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import is_side_effect_free

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction, buffer_functions
from tilehist.passes import builder as b
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.operands import Operands, place_in_memory
from tilehist.passes.buffers.views import part_of, place_of, view_of
from tilehist.passes.builder import Buffer, Editor, Operand, Value
from tilehist.passes.hist.hist_fuse import PIECE, reader_of_pieces
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

_PIECE_PER_RESULT = 8
"""Each piece has a result to clear and combine, which should be little beside its elements."""


@dataclass(frozen=True)
class HistStreamPass(ModulePass):
    """
    Computes the `fused` ops that `hist-bufferize` has left, a piece of a row at a time.

        for each row:
            map and count the first piece, into the row's result
            for each further piece: map it, count it, and add that to the row's result

    Where results do not add up exactly, as with float weights, each further piece is counted `onto`
    the row's result. A piece has 32,768 elements, or more where the result is wide. Where a row's
    result is one number, a piece takes as many short rows as it can hold.
    """

    name = "hist-stream"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with b.building(op):
            for source in map(BufferFunction.of, buffer_functions(op)):
                readers = [reader for reader in source.ops if _ends_a_stream(reader)]
                if readers:
                    with b.editing(source.function) as editor:
                        arena = Arena(source, editor)
                        for reader in readers:
                            _stream(reader, source, editor, arena)
                        arena.finish()


def is_fused(op: Operation) -> bool:
    return isinstance(op, hist.ElementwiseOp) and bool(op.fused and reader_of_pieces(op))


def can_stream(op: Operation) -> bool:
    """Whether the op is fused, and nothing between it and its last reader can write to memory."""
    if not is_fused(op):
        return False
    reader, later = reader_of_pieces(op), op.next_op
    while later is not None and later is not reader:
        is_harmless = can_stream if isinstance(later, hist.TileOp) else is_side_effect_free
        if not is_harmless(later):
            return False
        later = later.next_op
    return later is not None and (not is_fused(later) or can_stream(later))


def _ends_a_stream(op: hist.TileOp) -> bool:
    makers = [tile.owner for tile in op.inputs if isinstance(tile.owner, hist.TileOp)]
    return bool(op.into and makers) and all(map(can_stream, makers))


def _makers(op: hist.TileOp) -> Iterator[hist.TileOp]:
    """The fused ops that lead to this one, each after those that it reads."""
    for tile in dict.fromkeys(op.inputs):
        if isinstance(tile.owner, hist.TileOp):
            yield from _makers(tile.owner)
            yield tile.owner


def _stream(reader: hist.TileOp, source: BufferFunction, editor: Editor, arena: Arena) -> None:
    (found,), makers, combiner = reader.outputs, list(_makers(reader)), reader.combiner
    width = reader.written(source.shapes, found).valid_cols
    piece = formula("max", formula("mul", width, _PIECE_PER_RESULT), PIECE)
    buffers: dict[SSAValue, Buffer] = {
        tile: arena.borrow(Scratch(hist.element_of(tile).size, (piece,)), reader)
        for maker in makers
        for tile in maker.results
    }
    one_result = Scratch(hist.element_of(found).size, (width,))
    partial = [arena.borrow(one_result, reader)] if combiner else []
    sizes = (*source.shapes[makers[-1].results[0]].valid, width, piece)
    rows, cols, results, step = (arena.size(size, reader) for size in sizes)

    takes_rows = width == 1 and rows.known != 1 and not reader.tiles_in(hist.Role.LENGTHS)

    with editor.before(reader), _bands(rows, step, cols if takes_rows else None) as (row, height):
        length = _length(reader, row, cols)
        total = part_of(found, (row, 0), (height, results), (height.known, results.known))
        first = _Piece(row, height, 0, b.minimum(length, step), buffers)
        first.read(reader, total)
        with b.loop(step, length, step, name="start") as start:
            later = replace(first, col=start, count=b.minimum(length - start, step))
            if combiner is None:
                (onto,) = (name for name, role in reader.ROLES.items() if role is hist.Role.START)
                later.read(reader, total, **{onto: total})
            else:
                more = view_of(partial[0], hist.tile_type(total), (height, results) * 2)
                later.read(reader, more)
                b.emit(hist.MapOp.of_one_op(combiner, total, more, into=[total]))
    assert reader.next_op is not None
    for buffer in (*buffers.values(), *partial):
        arena.release(buffer, reader.next_op)
    for op in (reader, *reversed(makers)):
        Rewriter.erase_op(op)


@contextmanager
def _bands(rows: Value, piece: Value, cols: Value | None) -> Generator[tuple[Value, Value]]:
    """The first row and the height of each band that fits a piece; without `cols`, of one row."""
    most = b.index(1) if cols is None else b.maximum(piece // b.maximum(cols, 1), 1)
    with b.loop(0, rows, most, name="row") as row:
        yield row, most if most.known == 1 else b.minimum(rows - row, most)


def _length(reader: hist.TileOp, row: Value, cols: Value) -> Value:
    for lengths, _ in reader.tiles_in(hist.Role.LENGTHS):
        operands = Operands({lengths: place_in_memory(lengths)}, ())
        return b.minimum(operands.per_row(lengths, row).to(cols.type), cols)
    return cols


@dataclass(frozen=True, eq=False)
class _Piece:
    """`count` elements of `height` rows, from `col` on, and room for those of each fused op."""

    row: Value
    height: Value
    col: Operand
    count: Value
    buffers: dict[SSAValue, Buffer]

    def read(self, reader: hist.TileOp, into: SSAValue, **clauses: SSAValue) -> None:
        for maker in _makers(reader):
            self._apply(maker, self._made(maker.results[0]), fused=None)
        self._apply(reader, into, **clauses)

    def _apply(self, op: hist.TileOp, into: SSAValue, **clauses: SSAValue | None) -> None:
        parts = {
            name: [self._part(value, op.role_of(name)) for value in values]
            for name, values in op.named_inputs().items()
        }
        for name in (name for name in parts if op.role_of(name) is hist.Role.LENGTHS):
            parts[name] = []  # The piece lies within them.
        b.emit(op.with_parts(into=[into], **parts | clauses))

    def _made(self, tile: SSAValue) -> SSAValue:
        kind = hist.TileType.of(hist.element_of(tile), (self.height.known, None))
        return view_of(self.buffers[tile], kind, (self.height, self.count))

    def _part(self, tile: SSAValue, role: hist.Role) -> SSAValue:
        if tile in self.buffers:
            return self._made(tile)
        if not isinstance(tile.type, hist.TileType) or role is hist.Role.COMMON:
            return tile
        row, height = (0, b.index(1)) if hist.repeats(tile, 0) else (self.row, self.height)
        if role.is_cut and not hist.repeats(tile, 1):
            return part_of(tile, (row, self.col), (height, self.count), (height.known, None))
        _, (*_, cols) = place_of(tile)
        return part_of(tile, (row, 0), (height, cols), (height.known, tile.type.valid[1]))
