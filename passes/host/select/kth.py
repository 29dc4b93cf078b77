"""
The four ops that find the elements of given ranks, on the host: which kernel takes which shape.

Another thread may overwrite the input during a call. The results then mean nothing, but no kernel
relies on two reads agreeing to stay within its buffers.
"""

from collections.abc import Sequence
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.host.select import byte_planes, lane_select, row_ranks
from tilehist.passes.host.select.request import Lists, Request
from tilehist.passes.host.simd.isa import Isa, lanes_for
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.transposes import each_panel, panel_scratch
from tilehist.runtime.signature import Scratch

RowOp = hist.KthValueOp | hist.KthValuesOp
ColumnOp = hist.ColumnKthOp | hist.ColumnKthValuesOp

_ELEMENTS_PER_ROW = 32
"""Measured: a strip takes as long as one row on its own for every so many elements of a row."""


def row_scratch(op: RowOp, shapes: Shapes) -> list[Scratch]:
    return row_ranks.scratch_for(
        op.element, shapes[op.src].valid_cols, shapes[op.values].valid_cols
    )


def column_scratch(op: ColumnOp, shapes: Shapes) -> list[Scratch]:
    """Byte planes, a transposed panel, and what its rows need."""
    element, (length, lines) = hist.element_of(op.src), shapes[op.src].valid
    return [
        byte_planes.scratch_for(element, length),
        panel_scratch(element.size, length, lines),
        *row_ranks.scratch_for(element, length, shapes[op.values].valid_rows),
    ]


def along_rows(isa: Isa, op: RowOp, operands: Operands, choice: KernelChoice) -> None:
    src, values, indices = operands[op.src], operands[op.values], None
    if isinstance(op, hist.KthValueOp):
        ranks = operands.number(op.k)
    else:
        ranks = Lists.in_rows(operands[op.ranks], shared=hist.is_shared(op.ranks))
        indices = Lists.in_rows(operands[op.indices]) if operands.is_read(op.indices) else None
    request = Request(
        isa,
        choice,
        Order(op.element, reverse=op.largest is not None),
        lines=src.valid_rows,
        longest=src.valid_cols,
        count=values.valid_cols,
        ranks=ranks,
        values=Lists.in_rows(values),
        indices=indices,
        length_of=None if op.lengths is None else partial(operands.row_length, op.src, op.lengths),
    )

    def one_by_one() -> None:
        with b.loop(0, src.valid_rows, name="row") as row:
            row_ranks.select_in_line(request, row, src.row(row), operands.scratch)

    are_enough = src.valid_cols <= src.valid_rows * _ELEMENTS_PER_ROW
    in_lanes = _fits_lanes(request) & choice.prefers("lane-rows", are_enough) & (indices is None)
    b.either(in_lanes, partial(lane_select.select_in_rows, request, src), one_by_one)


def down_columns(isa: Isa, op: ColumnOp, operands: Operands, choice: KernelChoice) -> None:
    src, values, (planes, *others) = operands[op.src], operands[op.values], operands.scratch
    if isinstance(op, hist.ColumnKthOp):
        ranks = operands.number(op.k)
    else:
        ranks = Lists.in_columns(operands[op.ranks], shared=hist.repeats(op.ranks, 1))
    request = Request(
        isa,
        choice,
        Order(src.element, reverse=op.largest is not None),
        lines=src.valid_cols,
        longest=src.valid_rows,
        count=values.valid_rows,
        ranks=ranks,
        values=Lists.in_columns(values),
    )
    b.either(
        byte_planes.pays(request),
        partial(byte_planes.select_in_columns, request, src, planes),
        lambda: b.either(
            _fits_lanes(request) & (src.valid_cols >= lanes_for(isa, src.buffer)),
            partial(lane_select.select_in_columns, request, src),
            partial(_as_rows, request, src, others),
        ),
    )


def _fits_lanes(request: Request) -> Value:
    longest = lane_select.longest_for(request.order.element)
    return (request.longest > 0) & (request.longest <= longest)


def _as_rows(request: Request, src: Tile, scratch: Sequence[Buffer]) -> None:
    room, *others = scratch
    with each_panel(request.isa, src, room) as (first, panel):
        with b.loop(0, panel.valid_rows, name="row") as row:
            row_ranks.select_in_line(request, first + row, panel.row(row), others)
