"""
Stable sorts of rows of any length: `hist.scatter`, `hist.argsort` and sorted top-k.

A row that fits a piece is sorted by all its bytes in local memory. A longer one takes a pass
through global memory for each byte, in which each piece is sorted by that byte and each bin's run
is copied to where that bin has got to.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import Core, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import (
    SLOTS,
    copy_in,
    finish_all_pipes,
    get_number,
    hand_over,
    reading_results,
    wait_for_all_cores,
)
from tilehist.passes.ascend.device.rows import Piece
from tilehist.passes.ascend.device.scalar_unit import lower_rows
from tilehist.passes.ascend.kernels import local_sort
from tilehist.passes.ascend.kernels.byte_counts import Digit, count_piece
from tilehist.passes.ascend.kernels.position_lists import LARGEST_PIECE, Pair, Writer
from tilehist.passes.ascend.kernels.selection import results_of, unsorted_topk
from tilehist.passes.builder import (
    Buffer,
    Value,
    Var,
)
from tilehist.passes.kernels.registers import fill
from tilehist.runtime.elements import Element
from tilehist.runtime.signature import Scratch

_PIECE_BYTES = 208 << 10
"""What is left of local memory beside the results on their way out."""


def _largest_piece(values: Element, indices: Element) -> int:
    """A power of two, whose 16-bit words a gather can all reach."""
    each = SLOTS * (values.size + indices.size) + local_sort.BYTES_PER_ELEMENT
    return min(1 << ((_PIECE_BYTES // each).bit_length() - 1), LARGEST_PIECE)


class _Sorter:
    def __init__(
        self,
        core: Core,
        op: hist.ScatterOp | hist.ArgsortOp | hist.TopKOp,
        cols: Value,
        *,
        descending: bool,
    ) -> None:
        values, indices = op.element, hist.element_of(op.indices)
        self._element, self._descending = values, descending
        self._piece = piece_for(cols, _largest_piece(values, indices))
        self._always_fits = b.Constant(
            int(cols.known is not None and cols.known <= self._piece), b.I1
        )
        self._inputs = core.channel(Pipe.MTE2, Pipe.V, self._piece, piece=values, payload=indices)
        self._order = local_sort.Order(core, values, self._piece, descending)
        self._totals = core.buffer(32, BINS, "totals")
        self._places = b.local(BINS, b.I64, "places")
        self.writer = Writer(core, values, indices, cols, pads=op.lengths is not None)

    def sort(self, stops: Sequence[Pair], length: Value, bytes: range) -> None:
        """From the first stop to the last. A long row goes to the next one after each byte."""

        def byte_by_byte() -> None:
            for byte, source, target in zip(bytes, stops, stops[1:], strict=False):
                with b.noted(f"A long row takes a pass through global memory for byte {byte}."):
                    self.count(source, length, byte)
                    self._distribute(source, target, length, byte)
                finish_all_pipes()

        at_once = partial(self._at_once, stops[0], stops[-1], length, bytes)
        b.either(self._always_fits | (length <= self._piece), at_once, byte_by_byte)

    def sort_counted(self, source: Pair, target: Pair, length: Value, byte: int) -> None:
        """One pass, by the byte that has just been counted."""
        b.either(
            self._always_fits | (length <= self._piece),
            partial(self._at_once, source, target, length, range(byte, byte + 1)),
            partial(self._distribute, source, target, length, byte),
        )

    def count(self, source: Pair, length: Value, byte: int) -> Buffer:
        """The row's cumulative histogram, for the scalar unit."""
        with b.noted("Count the byte over the whole row."):
            fill(self._places, 0, BINS, 0)
            with self._pieces(replace(source, indices=None), length) as (piece, _):
                count_piece(piece, Digit(self._element, byte), self._totals)
                with reading_results(), b.loop(0, BINS, name="bin") as bin:
                    self._places[bin] += get_number(self._totals, bin).to(b.I64)
        return self._places

    def _at_once(self, source: Pair, target: Pair, length: Value, bytes: range) -> None:
        note = "A row that fits one piece is sorted in local memory."
        with b.noted(note), self._pieces(source, length) as (piece, payload):
            self._order.sort(piece, bytes)
            self.writer.write(
                target, b.index(0), self._order.positions, (0, length), piece, payload
            )

    def _distribute(self, source: Pair, target: Pair, length: Value, byte: int) -> None:
        places, below = self._places, Var(b.Constant(0, b.I64), "below")
        with b.noted("Where each bin starts."), b.loop(0, BINS, name="bin") as bin:
            through = places[bin].named("through")
            places[bin] = length.to(b.I64) - through if self._descending else below
            below.set(through)
        with self._pieces(source, length) as (piece, payload):
            count_piece(piece, Digit(self._element, byte), self._totals)
            hand_over(Pipe.V, Pipe.S)
            self._order.sort(piece, range(byte, byte + 1))
            start = Var(0, "start")
            note = "Append each bin's run to what the bin has so far."
            with b.noted(note), b.loop(0, BINS, name="bin") as bin:
                stop, place = (
                    get_number(self._totals, bin).named("stop"),
                    places[bin].named("place"),
                )
                run = (
                    (piece.count - stop, piece.count - start)
                    if self._descending
                    else (start.get(), stop)
                )
                self.writer.write(
                    target,
                    place.to(b.INDEX).named("bin_start"),
                    self._order.positions,
                    run,
                    piece,
                    payload,
                )
                places[bin] = place + (stop - start).to(b.I64)
                start.set(stop)
            hand_over(Pipe.S, Pipe.V)

    @contextmanager
    def _pieces(self, source: Pair, length: Value) -> Generator[tuple[Piece, Value | None]]:
        assert source.values is not None
        with in_pieces(0, length, self._piece, "col") as (col, count):
            with self._inputs.turn() as (data, payload):
                copy_in(data, source.values + col, count)
                if source.indices is not None:
                    copy_in(payload, source.indices + col, count)
                self._inputs.pass_on()
                yield Piece(data, col, count), None if source.indices is None else payload


def scatter(op: hist.ScatterOp, core: Core) -> None:
    """The sort goes by the true counts. If the given ones differ, the scalar unit takes the row."""
    operands, byte = core.operands, op.byte_number
    src = operands[op.src]
    sorter = _Sorter(core, op, src.valid_cols, descending=op.descending is not None)
    with core.rows(src.valid_rows) as row:
        source = Pair(src.row(row), None if op.carry is None else operands[op.carry].row(row))
        target, length = results_of(op, core)(row), operands.row_length(op.src, op.lengths, row)
        true_counts, given = sorter.count(source, length, byte), operands[op.counts].row(row)
        agree = Var(b.Constant(1, b.I1), "agree")
        with b.loop(0, BINS, name="bin") as bin:
            agree &= true_counts[bin] == given[bin].to(b.I64)
        with b.when(agree):
            sorter.sort_counted(source, target, length, byte)
            sorter.writer.pad(target, length, src.valid_cols)
        with b.otherwise():
            lower_rows(op, operands, row, b.index(1))


def argsort(op: hist.ArgsortOp, core: Core) -> None:
    src, indices = core.operands[op.src], core.operands[op.indices]
    sorter = _Sorter(core, op, src.valid_cols, descending=op.descending is not None)
    with core.rows(src.valid_rows) as row:
        length = core.operands.row_length(op.src, op.lengths, row)
        target = Pair.of(None, indices.row(row))
        between = _stops_between(op, core, row * src.valid_cols, op.element.size - 1)
        sorter.sort([Pair.of(src.row(row), None), *between, target], length, range(op.element.size))
        sorter.writer.pad(target, length, src.valid_cols)


def topk(op: hist.TopKOp, core: Core) -> None:
    if op.sorted is None:
        unsorted_topk(op, core, results_of(op, core), pads=op.lengths is not None)
        return
    operands, k, size = core.operands, core.operands.number(op.k), op.element.size
    unsorted_topk(op, core, lambda row: _stops_between(op, core, row * k, 1)[0], pads=False)
    core.finish()
    if core.share.may_wait:
        wait_for_all_cores()
    sorter = _Sorter(core, op, k, descending=op.smallest is None)
    with b.noted("Sort each row's winners."), core.rows(operands[op.src].valid_rows) as row:
        length = b.minimum(k, operands.row_length(op.src, op.lengths, row)).named("winners")
        target = results_of(op, core)(row)
        sorter.sort([*_stops_between(op, core, row * k, size), target], length, range(size))
        sorter.writer.pad(target, length, k)


def scratch_for(op: hist.ArgsortOp | hist.TopKOp, shapes: Shapes) -> list[Scratch]:
    """Values and indices for each stop between passes. Two stops take turns."""
    indices, shape = hist.element_of(op.indices), shapes[op.indices]
    rows, cols = shape.valid_rows, shape.valid_cols
    pair = [Scratch(element.size, (rows, cols)) for element in (op.element, indices)]
    return pair * _stops(op, cols if isinstance(cols, int) else None)


def _stops(op: hist.ArgsortOp | hist.TopKOp, cols: int | None) -> int:
    """A top-k needs one for its unsorted result, and a long row one between each two passes."""
    fits = cols is not None and cols <= _largest_piece(op.element, hist.element_of(op.indices))
    return min(isinstance(op, hist.TopKOp) + (0 if fits else op.element.size - 1), 2)


def _stops_between(
    op: hist.ArgsortOp | hist.TopKOp, core: Core, offset: Value, count: int
) -> list[Pair]:
    stops = _stops(op, core.operands[op.indices].valid_cols.known)
    own = core.operands.scratch[len(core.operands.scratch) - 2 * stops :]
    buffers = [buffer + offset.named("work_start") for buffer in own]
    pairs = [Pair(*buffers[n : n + 2]) for n in range(0, len(buffers), 2)]
    return list(islice(cycle(pairs), count))
