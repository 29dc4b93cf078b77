"""Building `hist.view` ops."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.tile import Extents
from tilehist.passes.builder import Buffer, Operand, Value, as_value, emit, index


def view_of(buffer: Buffer, kind: hist.TileType, sizes: Sequence[Operand]) -> SSAValue:
    """`sizes` are the rows, columns, valid rows and valid columns."""
    pairs = zip(kind.extents, sizes, strict=False)
    unknown = [index(size).ssa for stated, size in pairs if stated is None]
    offset = None if index(buffer.offset).known == 0 else buffer.address()
    return emit(hist.ViewOp(buffer.memref, offset, unknown, kind)).tile


def place_of(view: SSAValue) -> tuple[Buffer, list[Value]]:
    """Where a view starts, and its four sizes."""
    op = view.owner
    assert isinstance(op, hist.ViewOp)
    return Buffer(op.buffer, as_value(op.offset or 0)), list(map(as_value, op.extents))


def part_of(
    view: SSAValue, start: tuple[Operand, Operand], size: tuple[Operand, Operand], stated: Extents
) -> SSAValue:
    """A rectangle within a view, as a view whose type states these valid sizes."""
    buffer, (_, pitch, _, _) = place_of(view)
    whole, (rows, cols) = hist.tile_type(view), size
    if stated[0] == 1:  # With one row the pitch is of no account.
        kind, sizes = hist.TileType.of(whole.element, stated), (rows, cols)
    else:
        kind = hist.TileType.of(whole.element, (stated[0], whole.storage[1]), stated)
        sizes = (rows, pitch, rows, cols)
    return view_of(buffer + (pitch * start[0] + start[1]), kind, sizes)
