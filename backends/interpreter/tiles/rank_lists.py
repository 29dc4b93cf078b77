"""The meaning of the ops that take a list of ranks or prefixes."""

import numpy as np
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.tiles.frame import Frame, meaning_of
from tilehist.backends.interpreter.tiles.keyed import keys_of
from tilehist.dialects import hist
from tilehist.runtime.call import Array


def _list_for(frame: Frame, tile: SSAValue, row: int) -> list[int]:
    return frame[tile][0 if hist.is_shared(tile) else row].tolist()


@meaning_of(hist.KthValuesOp)
def kth_values(op: hist.KthValuesOp, frame: Frame, values: Array, indices: Array) -> None:
    indices.view(f"i{indices.itemsize}")[:] = -1
    for row, bits in frame.rows(op.src, op.lengths):
        order = np.argsort(keys_of(bits, op.element, op.largest is not None), kind="stable")
        for number, rank in enumerate(_list_for(frame, op.ranks, row)):
            if rank and len(bits):
                indices[row, number] = col = order[min(rank, len(bits)) - 1]
                values[row, number] = bits[col]


def _owners(op: hist.CountDigitsOp | hist.SiftOp, frame: Frame, row: int, keys: Array) -> Array:
    """For each key, the number of the first prefix that it has, or -1."""
    ones, owners = op.element.all_ones, np.full(len(keys), -1)
    high_bits = (ones << min(frame.number(op.low), op.element.bits)) & ones
    for number, prefix in enumerate(_list_for(frame, op.prefixes, row)):
        owners[(owners < 0) & (keys & high_bits == prefix & high_bits)] = number
    return owners


@meaning_of(hist.CountDigitsOp)
def count_digits(op: hist.CountDigitsOp, frame: Frame, counts: Array) -> None:
    low, bins = min(frame.number(op.low), op.element.bits), frame.number(op.bins)
    width = min(bins.bit_length() - 1, low)
    for row, bits in frame.rows(op.src, op.lengths):
        keys = keys_of(bits, op.element)
        digits = (keys.astype(np.uint64) >> (low - width)) % (1 << width)
        owners = _owners(op, frame, row, keys)
        places = (owners * bins + digits.astype(np.int64))[owners >= 0]
        counts[row] = np.bincount(places, minlength=counts.shape[1]).astype(counts.dtype)


@meaning_of(hist.SiftOp)
def sift(op: hist.SiftOp, frame: Frame, values: Array, found: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        matching = bits[_owners(op, frame, row, keys_of(bits, op.element)) >= 0]
        found[row] = len(matching)
        values[row, : len(matching)] = matching[: values.shape[1]]
