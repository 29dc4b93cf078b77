"""
Sharing an op whose result is one row, with no core waiting for another.

Each core runs the op on a *slice* of its input. An element-wise op writes the same slice of its
result. Any other writes a whole row of *partial results*, which a later launch combines.
"""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace

from xdsl.ir import Block, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.ascend.hardware import VECTOR_CORES
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import REPEAT
from tilehist.passes.ascend.device.row_shares import Share
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Value
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size, formula

SHORTEST_SLICE = 2048
"""Below this, adding up a byte's counts takes as many instructions as counting them."""
FEWEST_ROWS = 8
"""With slices of so many rows, combining their results adds at most an eighth to the work."""


def most_slices(op: hist.TileOp, shapes: Shapes) -> Size:
    """How many slices are worth their cost. Where that is 0, there is one all the same."""
    rows, cols = shapes[_sliced(op)[0]].valid
    if not op.by_rows:
        return formula("div", rows, FEWEST_ROWS)
    # A slice is at least as long as its partial result, so that those need less room than the row.
    results = 0 if is_elementwise(op) else op.written(shapes, op.outputs[0]).valid_cols
    return formula("div", cols, formula("max", results, SHORTEST_SLICE))


def is_elementwise(op: hist.TileOp) -> bool:
    return op.IN_PLACE or isinstance(op, hist.ElementwiseOp)


def partial_results(op: hist.TileOp, shapes: Shapes) -> Scratch:
    """Room for a row for each slice."""
    (dst,), slices = op.outputs, formula("add", most_slices(op, shapes), 1)
    factors = formula("min", slices, VECTOR_CORES), op.written(shapes, dst).valid_cols
    return Scratch(hist.element_of(dst).size, factors)


@contextmanager
def own_slice(
    op: hist.TileOp, operands: Operands, share: Share, partial: Tile | None
) -> Generator[tuple[Operands, Share]]:
    """A branch for the cores that have a slice, which gives that as the op's operands."""
    sources, places = _sliced(op), dict(operands.places)
    with b.noted(f"Each core takes a slice of the {'row' if op.by_rows else 'rows'}."):
        slices, number, within = _count(op, operands, share, partial), share.core, Share.alone()
        if not op.by_rows and (operands[sources[0]].valid_cols < 2 * SHORTEST_SLICE).known != 1:
            # Where there are cores to spare, those of one slice share its columns.
            mates = (share.cores // slices).named("mates")
            number = (share.core // mates).named("slice")
            within = Share((share.core % mates).named("mate"), mates)
    with b.when(number < slices):
        start, count = _extent(op, operands, slices, number)
        for value in sources if partial else [*sources, *op.outputs]:
            tile = operands[value]
            if op.by_rows:
                places[value] = replace(tile, buffer=tile.buffer + start, valid_cols=count)
            else:
                places[value] = replace(tile, buffer=tile.row(start), valid_rows=count)
        if partial is not None:
            own_row = partial.buffer + (number * partial.cols).named("partial_start")
            places[op.outputs[0]] = replace(partial, buffer=own_row)
        yield replace(operands, places=places), within


def _extent(
    op: hist.TileOp, operands: Operands, slices: Value, number: Value
) -> tuple[Value, Value]:
    """Where a slice starts, and how long it is. Slices of a row start at whole repeats."""
    src = _sliced(op)[0]
    if op.by_rows:
        lengths = next((tile for tile, _ in op.tiles_in(hist.Role.LENGTHS)), None)
        each = b.ceil_div(b.ceil_div(operands[src].valid_cols, REPEAT), slices) * REPEAT
        length = operands.row_length(src, lengths, 0)
    else:
        length = operands[src].valid_rows
        each = b.ceil_div(length, slices)
    start = b.minimum(number * each.named("slice_size"), length).named("slice_start")
    return start, b.minimum(length - start, each).named("own")


def combination(
    op: hist.TileOp, operands: Operands, share: Share, partial: Tile
) -> tuple[hist.ReduceOp, Operands]:
    """The op that makes the result of the partial results, and its operands."""
    kind = hist.TileType.of(partial.element, (None, partial.cols.known))
    src, dst = Block(arg_types=[kind, kind]).args
    by = op.by.data if isinstance(op, hist.ReduceOp) else hist.Reduction.ADD
    places: dict[SSAValue, Tile | Value] = {
        src: replace(partial, valid_rows=_count(op, operands, share, partial)),
        dst: replace(partial, buffer=operands[op.outputs[0]].buffer),
    }
    return hist.ReduceOp.of(src=src, by=by, axis=0, into=[dst]), Operands(places, ())


def _sliced(op: hist.TileOp) -> list[SSAValue]:
    """The inputs that are cut. A map of scalars has none, and goes by its result."""
    cut = [tile for tile, role in op.tiles_in() if role.is_cut]
    return [tile for tile in cut if not (op.by_rows and hist.repeats(tile, 1))] or [*op.outputs]


def _count(op: hist.TileOp, operands: Operands, share: Share, partial: Tile | None) -> Value:
    """`most_slices`, within the cores that there are."""
    whole, shortest = (
        operands[_sliced(op)[0]],
        b.maximum(partial.cols if partial else 0, SHORTEST_SLICE),
    )
    most = whole.valid_cols // shortest if op.by_rows else whole.valid_rows // FEWEST_ROWS
    return b.minimum(b.minimum(b.maximum(most, 1), VECTOR_CORES), share.cores).named("slices")
