"""`hist.topk` and `hist.argsort` on the host: which kernel takes which row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import INDEX, Buffer, Operand, Value, Var
from tilehist.passes.host.select import first_best, lane_maxima
from tilehist.passes.host.select.radix_select import ROW_SHARE, Work
from tilehist.passes.host.select.threshold import top
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import Hits
from tilehist.passes.host.sort.index_sort import FEW, Sorting, sort_indices
from tilehist.passes.host.sort.lane_rows import Ranks, ShortRows
from tilehist.passes.kernels.registers import fill, fill_unused
from tilehist.runtime.signature import Scratch

ColumnOfRank = Callable[[Value], Value]

_INDEX_BYTES = 8


def scratch_for(op: hist.TopKOp | hist.ArgsortOp, shapes: Shapes) -> list[Scratch]:
    """In the order in which the lowerings below take the pieces."""
    cols = shapes[op.src].valid_cols
    if isinstance(op, hist.ArgsortOp):
        return [Scratch(_INDEX_BYTES, (cols,))] * (1 + _has_narrow_indices(op))
    work = Work.scratch(op.element.size, cols, _share(op))
    per_result = Scratch(_INDEX_BYTES, (shapes.number(op.k),))
    candidates = [work, replace(work, item_bytes=_INDEX_BYTES)]
    return [work, *candidates, *[per_result] * ((op.sorted is not None) + _has_narrow_indices(op))]


def _has_narrow_indices(op: hist.TopKOp | hist.ArgsortOp) -> bool:
    """The kernels work on 64-bit indices, so narrower ones are copied from the last of scratch."""
    return hist.element_of(op.indices).size < _INDEX_BYTES


def _wide_indices(op: hist.TopKOp | hist.ArgsortOp, operands: Operands, row: Value) -> Buffer:
    return operands.scratch[-1] if _has_narrow_indices(op) else operands[op.indices].row(row)


def _share(op: hist.TopKOp) -> int:
    """A candidate takes two elements and an index. There is room for one per this many elements."""
    return ROW_SHARE * (2 * op.element.size + _INDEX_BYTES) // op.element.size


def _rows(
    isa: Isa, op: hist.TopKOp | hist.ArgsortOp, operands: Operands, order: Order
) -> ShortRows:
    length_of = None if op.lengths is None else partial(operands.row_length, op.src, op.lengths)
    return ShortRows(isa, order, operands[op.src], length_of)


def topk(isa: Isa, op: hist.TopKOp, operands: Operands, choice: KernelChoice) -> None:
    order, k = Order(op.element, reverse=op.smallest is None), operands.number(op.k)
    work_values, candidate_values, candidate_indices, *per_result = operands.scratch
    work = Work.of(work_values, operands[op.src].valid_cols, _share(op))
    candidates = Hits(candidate_values, candidate_indices, work.capacity)

    def write(row: Value, run: Run, column_of: ColumnOfRank, k: Value = k) -> None:
        values, indices = operands[op.values].row(row), operands[op.indices].row(row)
        wanted = k if op.lengths is None else b.minimum(k, run.length)
        with b.loop(0, wanted, name="rank") as rank:
            column = column_of(rank)
            if operands.is_read(op.values):
                values[rank] = run.elements[column]
            if operands.is_read(op.indices):
                indices[rank] = column.to(indices.element)
        if op.lengths is not None:
            fill_unused(values, indices, wanted, k)

    def from_shortlist(row: Value, run: Run, wanted: Value) -> None:
        listed = lane_maxima.shortlist(run, order, wanted)
        columns = listed.indices
        assert columns is not None
        count, most = Var(listed.capacity, "count"), wanted.known and lane_maxima.MOST_LISTED
        if op.sorted is None or (wanted <= FEW).known:
            with b.when(count > (wanted if op.sorted is None else FEW)):
                lane_maxima.keep_best(isa, order, wanted, listed)
                count.set(wanted)
            most = FEW
        if op.sorted is not None:
            chosen = Run(isa, listed.values, count.get())
            sort_indices(Sorting(choice, run, order, chosen, columns, candidate_indices, most))
        write(row, run, lambda rank: columns[rank].to(INDEX))

    def from_threshold(row: Value, run: Run, wanted: Value) -> None:
        values, columns = operands[op.values].row(row), _wide_indices(op, operands, row)
        with b.when(wanted > 0):
            top(choice, run, order, Hits(values, columns, wanted), candidates, work)
        if op.sorted is not None:
            chosen, (spare, *_) = Run(isa, values, wanted), per_result
            sort_indices(Sorting(choice, run, order, chosen, columns, spare, wanted.known))
        if op.sorted is not None or _has_narrow_indices(op):
            write(row, run, lambda rank: columns[rank].to(INDEX))
        else:
            fill_unused(values, columns, wanted, k)

    def top_one(first: Value, run: Run, count: Operand) -> None:
        def write_one(row: Value, column: Value) -> None:
            write(first + row, rows.run(first + row), lambda _: column, b.index(1))

        first_best.each_first(run, order, count, rows.src.cols, write_one)

    def top_several(row: Value, run: Run) -> None:
        wanted = b.minimum(k, run.length)
        b.either(
            lane_maxima.makes_shortlist(choice, run, wanted),
            lambda: from_shortlist(row, run, wanted),
            lambda: from_threshold(row, run, wanted),
        )

    def top_of_own_length(row: Value, run: Run) -> None:
        is_one = first_best.pays(choice, run, k)
        b.either(is_one, lambda: top_one(row, run, 1), lambda: top_several(row, run))

    rows = _rows(isa, op, operands, order)
    ranks = Ranks(k, in_row_order=op.sorted is None)
    longest = Run(isa, rows.src.buffer, rows.src.valid_cols)
    is_one = first_best.pays(choice, longest, k)
    if op.lengths is None:
        b.either(
            is_one,
            lambda: top_one(b.index(0), longest, rows.src.valid_rows),
            lambda: rows.each_row(rows.are_short(choice), ranks, write, top_several),
        )
    else:
        rows.each_row(rows.are_short(choice, ~is_one), ranks, write, top_of_own_length)


def argsort(isa: Isa, op: hist.ArgsortOp, operands: Operands, choice: KernelChoice) -> None:
    order, cols = Order(op.element, reverse=op.descending is not None), operands[op.src].valid_cols
    spare, *_ = operands.scratch

    def write(row: Value, run: Run, column_of: ColumnOfRank) -> None:
        indices = operands[op.indices].row(row)
        with b.loop(0, run.length, name="rank") as rank:
            indices[rank] = column_of(rank).to(indices.element)
        if op.lengths is not None:
            fill(indices, run.length, cols, -1)

    def unordered(row: Value, run: Run) -> None:
        columns = _wide_indices(op, operands, row)
        sort_indices(Sorting(choice, run, order, None, columns, spare, run.length.known))
        if _has_narrow_indices(op):
            write(row, run, lambda rank: columns[rank])
        else:
            fill(columns, run.length, cols, -1)

    rows = _rows(isa, op, operands, order)
    ranks = Ranks(cols, are_all=True)
    columns = operands[op.indices] if op.lengths is None else None
    rows.each_row(rows.are_short(choice), ranks, write, unordered, columns)
