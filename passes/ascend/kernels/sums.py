"""`hist.reduce` and `hist.scan`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe, lanes_for
from tilehist.dialects.common.types import integer, signless
from tilehist.dialects.hist import Reduction
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT, Core, in_pieces
from tilehist.passes.ascend.device.pipes import copy_in, copy_out
from tilehist.passes.ascend.device.scalar_unit import on_scalar_unit
from tilehist.passes.ascend.device.vector_functions import (
    Repeats,
    each_register,
    each_repeat,
    fill,
    registers_for,
    repeats_for,
    vector_function,
)
from tilehist.passes.ascend.device.words import load_as, store_as
from tilehist.passes.ascend.kernels.elementwise import piece_to_hold
from tilehist.passes.ascend.kernels.lanes import Lanes
from tilehist.passes.builder import Value, Var
from tilehist.passes.floats.extremes import last_number
from tilehist.runtime.elements import Element, Kind


@dataclass(frozen=True)
class _Combining:
    """How an element joins a running result. Only the target's bits of a sum are right."""

    by: Reduction
    source: Element
    target: Element

    @property
    def bits(self) -> int:
        return max(self.source.bits, self.target.bits, 16)

    @property
    def instruction(self) -> str:
        if self.by is Reduction.ADD:
            return "sum"
        return "max" if self.target.kind is Kind.FLOAT else str(self.by)

    def ordered(self, value: Value) -> Value:
        """The form in which unsigned instructions find the extremes. A float's is its distance."""
        if self.target.kind is Kind.FLOAT:
            infinity, sign = self.target.infinity, self.target.sign_bit
            bits = reg.xor(value, sign) if self.by is Reduction.MIN else value
            below = reg.subtract(reg.constant(sign | infinity, self.bits), bits)
            return reg.select(reg.compare(bits, "ge", sign), below, reg.add(bits, infinity + 1))
        if self.by is Reduction.ADD or self.target.kind is not Kind.SIGNED:
            return value
        return reg.xor(value, self.target.sign_bit)

    def unordered(self, value: Value) -> Value:
        if self.target.kind is not Kind.FLOAT:
            return self.ordered(value)
        infinity, sign = self.target.infinity, self.target.sign_bit
        below = reg.subtract(reg.constant(sign | infinity, self.bits), value)
        above = reg.subtract(value, infinity + 1)
        bits = reg.select(reg.compare(value, "le", infinity), below, above)
        bits = reg.xor(bits, sign) if self.by is Reduction.MIN else bits
        is_nan = reg.compare(value, "gt", last_number(self.target))
        return reg.select(is_nan, reg.constant(self.target.nan, self.bits), bits)

    def __call__(self, lanes: Lanes, values: Sequence[Value]) -> Value:
        so_far, element = values
        if self.by is Reduction.ADD:
            return reg.add(so_far, lanes.converted(element, self.source, self.target))
        choose = reg.smaller if self.instruction == "min" else reg.larger
        return self.unordered(choose(self.ordered(so_far), self.ordered(element)))


def reduce(op: hist.ReduceOp, core: Core) -> None:
    combining = _Combining(op.by.data, hist.element_of(op.src), hist.element_of(op.dst))
    (_along_rows if op.by_rows else _down_columns)(op, core, combining)


def _along_rows(op: hist.ReduceOp, core: Core, combining: _Combining) -> None:
    """Each lane keeps a result of its own, and they are combined at the end of the row."""
    src, dst, bits = core.operands[op.src], core.operands[op.dst], combining.bits
    piece = piece_to_hold(src.valid_cols, [src.element])
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, piece=src.element)
    results = core.channel(Pipe.V, Pipe.MTE3, REPEAT, result=dst.element)
    partials = core.buffer(bits, lanes_for(bits), "partials")
    with core.rows(src.valid_rows) as row:
        fill(partials, b.Constant(op.identity, integer(bits)), lanes_for(bits))
        with in_pieces(0, src.valid_cols, piece, "col") as (col, count), inputs.turn() as (data,):
            copy_in(data, src.row(row) + col, count)
            inputs.pass_on()
            _reduce_piece(partials, data, repeats_for(count, lanes_for(bits)), combining)
        with results.turn() as (result,):
            _reduce_lanes(result, partials, combining)
            results.pass_on()
            copy_out(dst.row(row), result, 1)


@vector_function
def _reduce_piece(partials: Value, data: Value, repeats: Repeats, combining: _Combining) -> None:
    """Combines a piece's elements with each lane's result so far."""
    bits, lanes = combining.bits, Lanes(combining.bits)
    so_far = Var(reg.load(partials, 0), "so_far")
    for offset, active in each_repeat(repeats, bits):
        joined = combining(lanes, [so_far, load_as(data, offset, bits)])
        is_whole = active.ssa is reg.all_lanes(bits).ssa
        so_far.set(joined if is_whole else reg.select(active, joined, so_far))
    reg.store(partials, 0, [so_far])


@vector_function
def _reduce_lanes(result: Value, partials: Value, combining: _Combining) -> None:
    """Combines the lanes' results into one."""
    found = reg.reduce(combining.instruction, combining.ordered(reg.load(partials, 0)))
    reg.store(result, 0, [combining.unordered(found)])


def _down_columns(op: hist.ReduceOp, core: Core, combining: _Combining) -> None:
    """Cores share the pieces of the one row of results."""
    src, dst, bits = core.operands[op.src], core.operands[op.dst], combining.bits
    piece = piece_to_hold(src.valid_cols, [src.element, dst.element])
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, piece=src.element)
    results = core.channel(Pipe.V, Pipe.MTE3, piece, results=dst.element)
    with core.rows(b.ceil_div(src.valid_cols, piece)) as number, results.turn() as (so_far,):
        col = (number * piece).named("col")
        count = b.minimum(src.valid_cols - col, piece).named("count")
        fill(so_far, b.Constant(op.identity, signless(dst.element)), count)
        with b.loop(0, src.valid_rows, name="source_row") as row, inputs.turn() as (data,):
            copy_in(data, src.row(row) + col, count)
            inputs.pass_on()
            _combine_row(so_far, data, registers_for(count, bits), combining)
        results.pass_on()
        copy_out(dst.row(0) + col, so_far, count)


@vector_function
def _combine_row(so_far: Value, data: Value, registers: Value, combining: _Combining) -> None:
    """Combines a row with each column's result so far."""
    bits = combining.bits
    with each_register(registers, bits) as offset:
        values = [load_as(source, offset, bits) for source in (so_far, data)]
        store_as(so_far, offset, combining(Lanes(bits), values))


def scan(op: hist.ScanOp, core: Core) -> None:
    src, dst = core.operands[op.src], core.operands[op.dst]
    if src.element.kind is Kind.FLOAT:  # Each sum waits for the one before it.
        on_scalar_unit(op, core)
        return
    adding = _Combining(Reduction.ADD, src.element, dst.element)
    piece, bits = piece_to_hold(src.valid_cols, [src.element, dst.element]), adding.bits
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, piece=src.element)
    results = core.channel(Pipe.V, Pipe.MTE3, piece, sums=dst.element)
    carry, exclusive = core.buffer(bits, lanes_for(bits), "carry"), op.exclusive is not None
    with core.rows(src.valid_rows) as row:
        fill(carry, b.Constant(0, integer(bits)), lanes_for(bits))
        with in_pieces(0, src.valid_cols, piece, "col") as (col, count):
            with inputs.turn() as (data,), results.turn() as (sums,):
                copy_in(data, src.row(row) + col, count)
                inputs.pass_on()
                _scan_piece(sums, carry, data, registers_for(count, bits), adding, exclusive)
                results.pass_on()
                copy_out(dst.row(row) + col, sums, count)


@vector_function
def _scan_piece(
    sums: Value, carry: Value, data: Value, registers: Value, adding: _Combining, exclusive: bool
) -> None:
    """Running sums: each step adds the lanes some way below, twice as far as the step before."""
    bits = adding.bits
    part_bits = min(bits, 32)  # 64 bits move as halves.
    parts, lane = bits // part_bits, reg.arange(b.Constant(0, integer(part_bits))).named("lane")
    last = reg.either(lane, lanes_for(part_bits) - parts).named("last")
    distances = [parts << step for step in range(lanes_for(bits).bit_length() - 1)]
    before = Var(reg.load(carry, 0), "before")
    with each_register(registers, bits) as offset:
        own = Lanes(bits).converted(load_as(data, offset, bits), adding.source, adding.target)
        running = own.named("own")
        for distance in distances:
            origins = reg.subtract(lane, distance).named("origins")
            below = reg.permute(b.bitcast(running, integer(part_bits)), origins).named("moved")
            exists = reg.compare(lane, "ge", distance).named("exists")
            below = reg.select(exists, below, reg.constant(0, part_bits)).named("below")
            running = reg.add(running, b.bitcast(below, integer(bits))).named("running")
        running = reg.add(running, before).named("inclusive")
        store_as(
            sums, offset, reg.subtract(running, own).named("exclusive") if exclusive else running
        )
        total = reg.permute(b.bitcast(running, integer(part_bits)), last)
        before.set(b.bitcast(total, integer(bits)))
    reg.store(carry, 0, [before])
