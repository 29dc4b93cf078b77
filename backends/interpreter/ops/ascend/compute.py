import operator

import numpy as np

from tilehist.backends.interpreter.machine import Action, Fault, Machine, dtype_of, semantics
from tilehist.backends.interpreter.ops.ascend.core import junk_register
from tilehist.dialects.ascend import compute
from tilehist.dialects.ascend.base import Counting, Half, Reduction
from tilehist.dialects.ascend.hardware import COUNTER_LIMIT
from tilehist.dialects.common.types import lanes_of
from tilehist.runtime.call import Array


def _half(half: Half, lanes: int) -> slice:
    return slice(0, lanes) if half is Half.LOW else slice(lanes, 2 * lanes)


@semantics(compute.HistogramsOp)
def _histograms(op: compute.HistogramsOp, machine: Machine) -> Action:
    bins, accumulates = _half(op.half.data, 128), op.counting.data is Counting.ACCUMULATE

    def histograms(counters: Array, source: Array, mask: Array) -> Array:
        counts = np.bincount(source[mask], minlength=256)
        sums = counters + (counts.cumsum() if accumulates else counts)[bins]
        if sums.max() > COUNTER_LIMIT:
            lane = int(np.argmax(sums > COUNTER_LIMIT))
            raise Fault(
                f"overflow: the counter of bin {bins.start + lane} would reach {sums[lane]:,}, "
                f"and holds at most {COUNTER_LIMIT:,}"
            )
        return sums.astype(np.uint16)

    return histograms


@semantics(compute.CreateMaskOp)
def _create_mask(op: compute.CreateMaskOp, machine: Machine) -> Action:
    mask = np.ones(lanes_of(op.result.type), np.bool_)
    return lambda: mask


@semantics(compute.UpdateMaskOp)
def _update_mask(op: compute.UpdateMaskOp, machine: Machine) -> Action:
    lanes = np.arange(lanes_of(op.result.type))

    def update_mask(count: int) -> tuple[Array, int]:
        return lanes < count, max(count - len(lanes), 0)

    return update_mask


@semantics(compute.UnpackMaskOp)
def _unpack_mask(op: compute.UnpackMaskOp, machine: Machine) -> Action:
    return operator.itemgetter(_half(op.half.data, lanes_of(op.result.type)))


@semantics(compute.DuplicateOp, compute.ArangeOp)
def _from_scalar(op: compute.DuplicateOp | compute.ArangeOp, machine: Machine) -> Action:
    lanes, dtype = lanes_of(op.result.type), dtype_of(op.result.type)
    steps = (np.arange if isinstance(op, compute.ArangeOp) else np.zeros)(lanes, dtype=dtype)

    def from_scalar(scalar: int) -> Array:
        return steps + dtype.type(scalar)

    return from_scalar


@semantics(compute.InterleaveOp)
def _interleave(op: compute.InterleaveOp, machine: Machine) -> Action:
    def interleave(lhs: Array, rhs: Array) -> tuple[Array, Array]:
        both = np.empty(2 * len(lhs), lhs.dtype)
        both[::2], both[1::2] = lhs, rhs
        return both[: len(lhs)], both[len(lhs) :]

    return interleave


def even_and_odd(lanes: Array) -> tuple[Array, Array]:
    return lanes[::2].copy(), lanes[1::2].copy()


@semantics(compute.DeinterleaveOp)
def _deinterleave(op: compute.DeinterleaveOp, machine: Machine) -> Action:
    def deinterleave(lhs: Array, rhs: Array) -> tuple[Array, Array]:
        return even_and_odd(np.concatenate([lhs, rhs]))

    return deinterleave


@semantics(compute.ReduceOp)
def _reduce(op: compute.ReduceOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)
    combine, identity = {
        Reduction.SUM: (np.add, 0),
        Reduction.MAX: (np.maximum, 0),
        Reduction.MIN: (np.minimum, np.iinfo(dtype).max),
    }[op.reduction.data]

    def reduce(source: Array, mask: Array) -> Array:
        lanes = junk_register(dtype).copy()
        lanes[0] = combine.reduce(source[mask], dtype=dtype, initial=identity)
        return lanes

    return reduce


@semantics(compute.BroadcastOp)
def _broadcast(op: compute.BroadcastOp, machine: Machine) -> Action:
    def broadcast(source: Array, mask: Array) -> Array:
        return source[0] * mask

    return broadcast


@semantics(compute.UnsqueezeOp)
def _unsqueeze(op: compute.UnsqueezeOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)

    def unsqueeze(mask: Array) -> Array:
        return mask.cumsum(dtype=dtype) - mask

    return unsqueeze


@semantics(compute.PermuteOp)
def _permute(op: compute.PermuteOp, machine: Machine) -> Action:
    def permute(source: Array, indices: Array) -> Array:
        return source[indices & (len(source) - 1)]

    return permute
