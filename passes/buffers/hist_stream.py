"""
Computing a `fused` map a piece of a row at a time, in loops around ops on small views.

    for each row:
        map and count the first piece, into the row's result
        for each further piece: map it, count it, and add that to the row's result
"""

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import is_side_effect_free

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.operands import Operands, place_in_memory
from tilehist.passes.buffers.views import part_of, view_of
from tilehist.passes.builder import Buffer, Editor, Operand, Value, editing, emit, loop, minimum
from tilehist.passes.hist.hist_fuse import PIECE, can_take_pieces
from tilehist.runtime.signature import Scratch

_Reader = hist.HistogramOp | hist.BincountOp | hist.ReduceOp


def can_stream(op: hist.TileOp) -> bool:
    """Whether this is a fused map, and no op between it and its reader can write to memory."""
    if not (isinstance(op, hist.MapOp) and op.fused and can_take_pieces(op)):
        return False
    reader = op.next_op
    while (
        reader is not None and not isinstance(reader, hist.TileOp) and is_side_effect_free(reader)
    ):
        reader = reader.next_op
    return reader is not None and reader is op.dst.get_user_of_unique_use()


def stream_fused_maps(function: FuncOp) -> None:
    source = BufferFunction.of(function)
    with editing(function) as editor:
        arena = Arena(source, editor)
        for op in source.ops:
            if isinstance(op, hist.MapOp) and op.results:
                reader = op.dst.get_user_of_unique_use()
                assert isinstance(reader, _Reader)
                _stream(op, reader, source, editor, arena)
        arena.finish()


def _stream(
    op: hist.MapOp, reader: _Reader, source: BufferFunction, editor: Editor, arena: Arena
) -> None:
    element, found = hist.element_of(op.dst), hist.element_of(reader.dst)
    width = hist.BINS if isinstance(reader, hist.HistogramOp) else _columns_of(reader)
    rows, cols = (arena.size(size, reader) for size in source.shapes[op.dst].valid)
    elements = arena.borrow(Scratch(element.size, (PIECE,)), reader)
    partial = arena.borrow(Scratch(found.size, (width,)), reader)
    combiner = reader.combiner if isinstance(reader, hist.ReduceOp) else arith.AddiOp

    with editor.before(reader), loop(0, rows, name="row") as row:
        length = _length(reader, row, cols)
        total = part_of(reader.dst, (row, 0), (1, width), (1, width))
        _read_piece(op, reader, (row, 0), minimum(length, PIECE), elements, total)
        with loop(PIECE, length, PIECE, name="start") as start:
            more = view_of(partial, hist.tile_type(total), (1, width))
            _read_piece(op, reader, (row, start), minimum(length - start, PIECE), elements, more)
            emit(hist.MapOp.of_one_op(combiner, total, more, into=[total]))
    assert reader.next_op is not None
    for buffer in (elements, partial):
        arena.release(buffer, reader.next_op)
    Rewriter.erase_op(reader)
    Rewriter.erase_op(op)


def _columns_of(reader: _Reader) -> int:
    return 1 if isinstance(reader, hist.ReduceOp) else hist.tile_type(reader.dst).valid[1] or 0


def _length(reader: _Reader, row: Value, cols: Value) -> Value:
    if isinstance(reader, hist.ReduceOp) or reader.lengths is None:
        return cols
    operands = Operands({reader.lengths: place_in_memory(reader.lengths)}, ())
    return minimum(operands.per_row(reader.lengths, row).to(cols.type), cols)


def _read_piece(
    op: hist.MapOp,
    reader: _Reader,
    start: tuple[Value, Operand],
    count: Value,
    elements: Buffer,
    into: SSAValue,
) -> None:
    row, col = start

    def one(tile: SSAValue) -> SSAValue:
        return part_of(tile, (0 if hist.repeats(tile, 0) else row, 0), (1, 1), (1, 1))

    def piece(src: SSAValue) -> SSAValue:
        if not isinstance(src.type, hist.TileType):
            return src
        if hist.repeats(src, 1):
            return one(src)
        return part_of(src, (0 if hist.repeats(src, 0) else row, col), (1, count), (1, None))

    mapped = view_of(elements, hist.TileType.of(hist.element_of(op.dst), (1, None)), (1, count))
    emit(op.with_parts(srcs=list(map(piece, op.srcs)), fused=None, into=[mapped]))
    changed: dict[str, SSAValue | None] = {"src": mapped}
    if not isinstance(reader, hist.ReduceOp):
        changed["lengths"] = None
    if isinstance(reader, hist.HistogramOp) and reader.filter is hist.Filter.PREFIX:
        changed["prefix"] = reader.prefix and one(reader.prefix)
    if isinstance(reader, hist.HistogramOp) and reader.filter is hist.Filter.ROW_IDX:
        changed["idx"] = reader.idx and one(reader.idx)
    emit(reader.with_parts(into=[into], **changed))
