"""The meaning of the general ops, in NumPy's own terms."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from tilehist.backends.interpreter.machine import as_signed
from tilehist.backends.interpreter.tiles import floats
from tilehist.backends.interpreter.tiles.frame import Frame, meaning_of
from tilehist.dialects import hist
from tilehist.dialects.common.types import bits_of, constant_of
from tilehist.dialects.hist.bodies import has_floats
from tilehist.dialects.vec import Predicate
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Kind


def _truncated_quotient(lhs: Array, rhs: Array) -> Array:
    return (lhs - np.fmod(lhs, rhs)) // rhs


_UNSIGNED: dict[type[Operation], Callable[..., Any]] = {
    arith.AddiOp: np.add,
    arith.SubiOp: np.subtract,
    arith.MuliOp: np.multiply,
    arith.DivUIOp: np.floor_divide,
    arith.RemUIOp: np.remainder,
    arith.AndIOp: np.bitwise_and,
    arith.OrIOp: np.bitwise_or,
    arith.XOrIOp: np.bitwise_xor,
    arith.ShLIOp: np.left_shift,
    arith.ShRUIOp: np.right_shift,
    arith.MinUIOp: np.minimum,
    arith.MaxUIOp: np.maximum,
    arith.SelectOp: np.where,
    arith.ExtUIOp: np.asarray,
    arith.TruncIOp: np.asarray,
}
_SIGNED: dict[type[Operation], Callable[..., Any]] = {
    arith.DivSIOp: _truncated_quotient,
    arith.RemSIOp: np.fmod,
    arith.FloorDivSIOp: np.floor_divide,
    arith.ShRSIOp: np.right_shift,
    arith.MinSIOp: np.minimum,
    arith.MaxSIOp: np.maximum,
    arith.ExtSIOp: np.asarray,
}


def _evaluate(op: Operation, operands: list[Array]) -> Array:
    bits = bits_of(op.results[0].type)
    if (number := constant_of(op.results[0])) is not None:
        found = np.array([[number % (1 << bits)]], np.uint64)
    elif has_floats(op):
        found = floats.evaluate(op, operands)
    elif isinstance(op, arith.CmpiOp):
        predicate = Predicate.of(op)
        found = predicate.relation(*(map(as_signed, operands) if predicate.is_signed else operands))
    elif type(op) in _SIGNED:
        found = _SIGNED[type(op)](*map(as_signed, operands))
    else:
        found = _UNSIGNED[type(op)](*operands)
    return (found & 1).astype(bool) if bits == 1 else found.astype(unsigned_dtype(bits))


@meaning_of(hist.MapOp)
def map_tile(op: hist.MapOp, frame: Frame, dst: Array) -> None:
    values: dict[SSAValue, Array] = {}
    for argument, src in zip(op.body.block.args, op.srcs, strict=True):
        is_tile = isinstance(src.type, hist.TileType)
        values[argument] = (
            frame[src] if is_tile else np.array([[frame.number(src) % (1 << 64)]], np.uint64)
        )
    with np.errstate(all="ignore"):
        for step in op.body.ops:
            if step.results:
                values[step.results[0]] = _evaluate(step, [values[v] for v in step.operands])
    dst[:] = values[op.yielded]


@meaning_of(hist.AddOp)
def add(op: hist.AddOp, frame: Frame, dst: Array) -> None:
    dst[:] = frame[op.lhs] + frame[op.rhs]


@meaning_of(hist.CopyOp)
def copy(op: hist.CopyOp, frame: Frame, dst: Array) -> None:
    dst[:] = frame[op.src]


@meaning_of(hist.ReduceOp)
def reduce(op: hist.ReduceOp, frame: Frame, dst: Array) -> None:
    element, axis = hist.element_of(op.src), op.axis.value.data
    if element.kind is Kind.FLOAT:
        largest = op.by.data is hist.Reduction.MAX
        dst[:] = floats.extremes(frame[op.src], element, axis, largest=largest)
        return
    src = frame.integers(op.src)
    if op.by.data is hist.Reduction.ADD:
        found = src.astype(dst.dtype).sum(axis, dst.dtype, keepdims=True)
    elif op.by.data is hist.Reduction.MIN:
        found = src.min(axis, keepdims=True, initial=np.iinfo(src.dtype).max)
    else:
        found = src.max(axis, keepdims=True, initial=np.iinfo(src.dtype).min)
    dst[:] = found.astype(dst.dtype)


@meaning_of(hist.ScanOp)
def scan(op: hist.ScanOp, frame: Frame, dst: Array) -> None:
    if (element := hist.element_of(op.src)).kind is Kind.FLOAT:
        sums = floats.running_sums(frame[op.src], element)
    else:
        sums = frame.integers(op.src).astype(dst.dtype).cumsum(1, dst.dtype)
    dst[:] = sums if op.exclusive is None else np.pad(sums, ((0, 0), (1, 0)))[:, :-1]


@meaning_of(hist.SliceOp)
def slice_tile(op: hist.SliceOp, frame: Frame, dst: Array) -> None:
    row, col = (0 if start is None else frame.number(start) for start in (op.row, op.col))
    dst[:] = frame[op.src][row : row + dst.shape[0], col : col + dst.shape[1]]


@meaning_of(hist.ConcatOp)
def concat(op: hist.ConcatOp, frame: Frame, dst: Array) -> None:
    dst[:] = np.concatenate([frame[src] for src in op.srcs], op.axis.value.data)


@meaning_of(hist.ReshapeOp)
def reshape(op: hist.ReshapeOp, frame: Frame, dst: Array) -> None:
    dst[:] = frame[op.src].reshape(dst.shape)


@meaning_of(hist.IotaOp)
def iota(op: hist.IotaOp, frame: Frame, dst: Array) -> None:
    dst[:] = np.arange(int(dst.shape[1])).astype(dst.dtype)


@meaning_of(hist.GatherOp)
def gather(op: hist.GatherOp, frame: Frame, dst: Array) -> None:
    table, indices = frame[op.table], frame.integers(op.indices)
    inside = (indices >= 0) & (indices < table.shape[1])
    if inside.any():
        safe = np.where(inside, indices, 0).astype(np.intp)
        dst[:] = np.where(inside, np.take_along_axis(table, safe, 1), 0)


@meaning_of(hist.ConstantOp)
def constant(op: hist.ConstantOp, frame: Frame, dst: Array) -> None:
    dst[:] = np.frombuffer(op.bytes, dst.dtype.newbyteorder("<")).reshape(dst.shape)


@meaning_of(hist.TransposeOp)
def transpose(op: hist.TransposeOp, frame: Frame, dst: Array) -> None:
    dst[:] = frame[op.src].T
