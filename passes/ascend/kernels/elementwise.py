"""The ops that make each element of a row from those in the same column: map, add and copies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import LocalType, Pipe
from tilehist.dialects.common.types import integer
from tilehist.dialects.hist.maps import repeats
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import Core, in_pieces, piece_for
from tilehist.passes.ascend.device.pipes import SLOTS, Channel, copy_in, copy_out
from tilehist.passes.ascend.device.scalar_unit import on_scalar_unit
from tilehist.passes.ascend.device.vector_functions import (
    each_register,
    registers_for,
    vector_function,
)
from tilehist.passes.ascend.device.words import load_as, store_as
from tilehist.passes.ascend.kernels.lanes import Lanes, lane_bits
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import Buffer, Value
from tilehist.passes.kernels.moves import dense_like
from tilehist.runtime.elements import Element

_ALL_SLOTS_BYTES = 192 << 10
"""Three quarters of the core's 256 KiB. Each slot has a register's worth of gap besides."""

Body = Callable[[Lanes, Sequence[Value]], Value]


def piece_to_hold(cols: Value, elements: Sequence[Element]) -> int:
    """The elements per slot when there are channels for all of these."""
    return piece_for(cols, _ALL_SLOTS_BYTES // (SLOTS * sum(element.size for element in elements)))


def map_elements(op: hist.MapOp, core: Core) -> None:
    if (bits := lane_bits(op.body.block)) is None:
        on_scalar_unit(op, core)
    else:
        _map_rows(core, op.dst, op.srcs, bits, lambda lanes, xs: lanes.evaluate(op.body.block, xs))


def add(op: hist.AddOp, core: Core) -> None:
    _map_rows(core, op.dst, (op.lhs, op.rhs), core.operands[op.dst].element.bits, _sum)


def _sum(lanes: Lanes, terms: Sequence[Value]) -> Value:
    return reg.add(*terms).named("sums")


def _map_rows(
    core: Core, result: SSAValue, srcs: Sequence[SSAValue], bits: int, body: Body
) -> None:
    """An operand that is the same along a row reaches the vector unit as a scalar."""
    operands, dst = core.operands, core.operands[result]
    tiles = [src for src in srcs if isinstance(src.type, hist.TileType)]
    streamed = {src: operands[src] for src in tiles if not repeats(src, 1)}
    elements = {f"source{n}": tile.element for n, tile in enumerate(streamed.values())}
    piece = piece_to_hold(dst.valid_cols, [dst.element, *elements.values()])
    inputs = core.channel(Pipe.MTE2, Pipe.V, piece, **elements)
    results = core.channel(Pipe.V, Pipe.MTE3, piece, results=dst.element)
    with core.rows(dst.valid_rows) as row, in_pieces(0, dst.valid_cols, piece, "col") as (col, n):
        rows = {src: operands[src].row(0 if repeats(src, 0) else row) for src in tiles}
        sources = {src: operands.number(src).to(b.I64) for src in srcs if src not in rows}
        sources |= {src: rows[src][0] for src in rows if src not in streamed}
        with inputs.turn() as slots, results.turn() as (target,):
            for src, slot in zip(streamed, slots, strict=True):
                copy_in(slot, rows[src] + col, n)
                sources[src] = slot
            inputs.pass_on()
            _map_piece(
                target, tuple(sources[src] for src in srcs), registers_for(n, bits), bits, body
            )
            results.pass_on()
            copy_out(dst.row(row) + col, target, n)


@vector_function
def _map_piece(
    target: Value, sources: tuple[Value, ...], registers: Value, bits: int, body: Body
) -> None:
    """Computes each element of a piece. A source is a pointer, or a scalar for all lanes."""
    shared = [
        None if isinstance(source.type, LocalType) else reg.duplicate(source.to(integer(bits)))
        for source in sources
    ]
    with each_register(registers, bits) as offset:
        pairs = zip(sources, shared, strict=True)
        values = [load_as(source, offset, bits) if same is None else same for source, same in pairs]
        store_as(target, offset, body(Lanes(bits), values))


def copy(op: hist.CopyOp, core: Core) -> None:
    _join(core, [core.operands[op.src]], core.operands[op.dst], axis=1)


def slice(op: hist.SliceOp, core: Core) -> None:
    src, dst = core.operands[op.src], core.operands[op.dst]
    row, col = (0 if start is None else core.operands.number(start) for start in (op.row, op.col))
    _join(core, [replace(src, buffer=src.row(row) + col, valid_cols=dst.valid_cols)], dst, axis=1)


def reshape(op: hist.ReshapeOp, core: Core) -> None:
    """It goes by the source's rows, unless there is only one."""
    src, dst = core.operands[op.src], core.operands[op.dst]
    if src.valid_rows.known == 1:
        _join(core, [dense_like(dst, src.buffer)], dst, axis=1)
    else:
        _join(core, [src], dense_like(src, dst.buffer), axis=1)


def concat(op: hist.ConcatOp, core: Core) -> None:
    _join(core, [core.operands[src] for src in op.srcs], core.operands[op.dst], op.axis.value.data)


def _join(core: Core, srcs: Sequence[Tile], dst: Tile, axis: int) -> None:
    piece = piece_to_hold(dst.valid_cols, [dst.element])
    channel = core.channel(Pipe.MTE2, Pipe.MTE3, piece, piece=dst.element)
    with core.rows(dst.valid_rows) as row:
        start = b.index(0)
        for src in srcs:
            if axis == 1:
                _copy_row(channel, dst.row(row) + start, src.row(row), src.valid_cols)
            else:
                with b.when((row >= start) & (row < start + src.valid_rows)):
                    _copy_row(channel, dst.row(row), src.row(row - start), src.valid_cols)
            start = start + (src.valid_cols if axis == 1 else src.valid_rows)


def _copy_row(channel: Channel, target: Buffer, source: Buffer, cols: Value) -> None:
    with in_pieces(0, cols, channel.count, "col") as (col, count), channel.turn() as (data,):
        copy_in(data, source + col, count)
        channel.pass_on()
        copy_out(target + col, data, count)
