"""The `sve` ops, and whole-register loads and masks, for the builder."""

from collections.abc import Generator
from contextlib import contextmanager

from tilehist.dialects import sve
from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.builder import INDEX, Buffer, Operand, Value, Var


def vector_bytes() -> Value:
    return (b.vscale() * SEGMENT_BYTES).named("vector_bytes")


@contextmanager
def whole_steps(done: Var, length: Value, stride: Value) -> Generator[Value]:
    """Advance `done` while a whole stride fits in `length`. That needs no division."""
    with b.loop(done, length - stride + 1, stride, name="at") as at:
        yield at
        done.set(at + stride)


def first_bytes(count: Operand) -> Value:
    return b.first_lanes(count, SEGMENT_BYTES, scalable=True)


def load_registers(source: Buffer, count: int, limit: Value | None = None) -> list[Value]:
    """Consecutive registers. Elements from `limit` on are not read, and come as zeros."""
    lanes = SEGMENT_BYTES // source.element_bytes
    stride = b.vscale() * lanes
    starts = [stride * number for number in range(count)]
    if limit is None:
        return [source.load(start, lanes, scalable=True) for start in starts]
    masks = (b.first_lanes(limit - start, lanes, scalable=True) for start in starts)
    return list(map(source.load_masked, starts, masks))


def histseg(bins: Value, data: Value) -> Value:
    return b.result(sve.HistSegOp([bins.ssa, data.ssa], sve.BYTES))


def even_lanes(first: Value, second: Value) -> Value:
    return b.result(sve.UnzipEvenOp([first.ssa, second.ssa], first.type))


def odd_lanes(first: Value, second: Value) -> Value:
    return b.result(sve.UnzipOddOp([first.ssa, second.ssa], first.type))


def add_even_bytes(wide: Value, narrow: Value) -> Value:
    return b.result(sve.AddWideEvenOp([wide.ssa, narrow.ssa], sve.HALFWORDS))


def add_odd_bytes(wide: Value, narrow: Value) -> Value:
    return b.result(sve.AddWideOddOp([wide.ssa, narrow.ssa], sve.HALFWORDS))


def count_active(mask: Value) -> Value:
    return b.result(sve.CountActiveOp([mask.ssa], INDEX))
