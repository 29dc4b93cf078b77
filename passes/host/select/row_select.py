"""
`hist.kth_value`, `hist.topk` and `hist.argsort` on the host: which kernel takes which row.

Another thread may overwrite the input during a call. The results then mean nothing, but no kernel
relies on two reads agreeing to stay within its buffers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import INDEX, Buffer, Constant, Operand, Value, Var
from tilehist.passes.host.select import first_best, lane_maxima
from tilehist.passes.host.select.bit_select import select_among_few
from tilehist.passes.host.select.threshold import threshold, top
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.simd.kernel_choice import KernelChoice
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.scans import Hits, locate
from tilehist.passes.host.sort.index_sort import Sorting, sort_indices
from tilehist.passes.host.sort.lane_rows import Ranks, ShortRows
from tilehist.passes.kernels.keys import bits_of_key, has_one_pattern
from tilehist.passes.kernels.registers import fill, fill_unused
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

Selection = hist.KthValueOp | hist.TopKOp
ColumnOfRank = Callable[[Value], Value]

_ROW_SHARE = 5
"""Candidates get a fifth of a row's bytes, which is several times what a sample's bracket needs."""
_SPARE_CANDIDATES = 4096
"""Room beyond that share, so that short rows have enough too."""
_MOST_CANDIDATES = 1 << 22
"""The share stops growing here. The bracket of a median still fits up to 300 million elements."""
_INDEX_BYTES = 8


def scratch_for(op: Selection | hist.ArgsortOp, shapes: Shapes) -> list[Scratch]:
    """In the order in which the lowerings below take the pieces."""
    cols, size = shapes[op.src].valid_cols, op.element.size
    if isinstance(op, hist.ArgsortOp):
        return [Scratch(_INDEX_BYTES, (cols,))] * (1 + _has_narrow_indices(op))
    shared = formula("min", cols, _MOST_CANDIDATES * _share(op))
    work = Scratch(size, (shared,), _share(op), _SPARE_CANDIDATES)
    if isinstance(op, hist.KthValueOp):
        return [work]
    per_result = Scratch(_INDEX_BYTES, (shapes.number(op.k),))
    candidates = [work, replace(work, item_bytes=_INDEX_BYTES)]
    return [work, *candidates, *[per_result] * ((op.sorted is not None) + _has_narrow_indices(op))]


def _has_narrow_indices(op: hist.TopKOp | hist.ArgsortOp) -> bool:
    """The kernels work on 64-bit indices, so narrower ones are copied from the last of scratch."""
    return hist.element_of(op.indices).size < _INDEX_BYTES


def _wide_indices(op: hist.TopKOp | hist.ArgsortOp, operands: Operands, row: Value) -> Buffer:
    return operands.scratch[-1] if _has_narrow_indices(op) else operands[op.indices].row(row)


def _share(op: Selection) -> int:
    """There is room for one candidate per this many elements."""
    size = op.element.size
    candidate_bytes = size if isinstance(op, hist.KthValueOp) else 2 * size + _INDEX_BYTES
    return _ROW_SHARE * candidate_bytes // size


def _capacity(op: Selection, operands: Operands) -> Value:
    return (
        b.minimum(operands[op.src].valid_cols // _share(op), _MOST_CANDIDATES) + _SPARE_CANDIDATES
    )


def _rows(isa: Isa, op: Selection | hist.ArgsortOp, operands: Operands, order: Order) -> ShortRows:
    length_of = None if op.lengths is None else partial(operands.row_length, op.src, op.lengths)
    return ShortRows(isa, order, operands[op.src], length_of)


def kth_value(isa: Isa, op: hist.KthValueOp, operands: Operands, choice: KernelChoice) -> None:
    order, k = Order(op.element, reverse=op.largest is not None), operands.number(op.k)
    (work_values,) = operands.scratch
    work, values = Hits(work_values, None, _capacity(op, operands)), operands[op.values]

    def ordered(row: Value, run: Run, column_of: ColumnOfRank) -> None:
        values.row(row)[0] = 0
        with b.when(run.length > 0):
            values.row(row)[0] = run.elements[column_of(b.minimum(k, run.length) - 1)]

    def unordered(row: Value, run: Run) -> None:
        values.row(row)[0] = 0
        with b.when(run.length > 0):
            values.row(row)[0] = _element_of_rank(
                choice, run, order, b.minimum(k, run.length), work
            )

    rows = _rows(isa, op, operands, order)
    ranks = Ranks(k - 1 if op.lengths is None else b.index(0), k)
    rows.each_row(rows.are_short(choice), ranks, ordered, unordered)


def _element_of_rank(
    choice: KernelChoice, run: Run, order: Order, rank: Value, work: Hits
) -> Value:
    element = order.element
    key, nth = Var(Constant(0, signless(element)), "key"), Var(0, "nth")
    with b.when(lane_maxima.makes_shortlist(choice, run, rank)):
        listed = lane_maxima.shortlist(run, order, rank)
        found = select_among_few(Run(run.isa, listed.values, listed.capacity), order, rank)
        b.assign((key, nth), found[:2])
    with b.otherwise():
        b.assign((key, nth), threshold(choice, run, order, rank, work))
    plain_key = order.unreversed(key)
    value = Var(bits_of_key(plain_key, element), "value")
    with b.when(~has_one_pattern(plain_key, element)):
        column = locate(run, order, key.get(), nth.get())
        value.set(run.elements[b.minimum(column, run.length - 1)])
    return value.get()


def topk(isa: Isa, op: hist.TopKOp, operands: Operands, choice: KernelChoice) -> None:
    order, k = Order(op.element, reverse=op.smallest is None), operands.number(op.k)
    work_values, candidate_values, candidate_indices, *per_result = operands.scratch
    work = Hits(work_values, None, _capacity(op, operands))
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
        if op.sorted is not None:
            chosen = Run(isa, listed.values, listed.capacity)
            sort_indices(Sorting(choice, run, order, chosen, columns, candidate_indices))
        else:
            with b.when(listed.capacity > wanted):
                lane_maxima.keep_best(isa, order, wanted, listed)
        write(row, run, lambda rank: columns[rank].to(INDEX))

    def from_threshold(row: Value, run: Run, wanted: Value) -> None:
        values, columns = operands[op.values].row(row), _wide_indices(op, operands, row)
        with b.when(wanted > 0):
            top(choice, run, order, Hits(values, columns, wanted), candidates, work)
        if op.sorted is not None:
            chosen, (spare, *_) = Run(isa, values, wanted), per_result
            sort_indices(Sorting(choice, run, order, chosen, columns, spare))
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
    ranks = Ranks(b.index(0), k, in_row_order=op.sorted is None)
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
        sort_indices(Sorting(choice, run, order, None, columns, spare))
        if _has_narrow_indices(op):
            write(row, run, lambda rank: columns[rank])
        else:
            fill(columns, run.length, cols, -1)

    rows = _rows(isa, op, operands, order)
    ranks = Ranks(b.index(0), cols, are_all=True)
    columns = operands[op.indices] if op.lengths is None else None
    rows.each_row(rows.are_short(choice), ranks, write, unordered, columns)
