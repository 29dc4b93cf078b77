import numpy as np

from tilehist.backends.interpreter.machine import Action, Machine, semantics
from tilehist.dialects import avx
from tilehist.runtime.call import Array


@semantics(avx.TernaryLogicOp)
def _ternary_logic(op: avx.TernaryLogicOp, machine: Machine) -> Action:
    true_rows = [row for row in range(8) if (op.table.value.data >> row) & 1]

    def combine(a: Array, b: Array, c: Array) -> Array:
        result = np.zeros_like(a)
        for row in true_rows:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        return result

    return combine


@semantics(avx.CompressOp)
def _compress(op: avx.CompressOp, machine: Machine) -> Action:
    def compress(source: Array, mask: Array) -> Array:
        result, kept = np.zeros_like(source), source[mask]
        result[: len(kept)] = kept
        return result

    return compress


@semantics(avx.LookUpOp)
def _look_up(op: avx.LookUpOp, machine: Machine) -> Action:
    def look_up(low: Array, indices: Array, high: Array) -> Array:
        return np.concatenate((low, high))[indices % 128]

    return look_up


@semantics(avx.AffineOp)
def _affine(op: avx.AffineOp, machine: Machine) -> Action:
    def multiply(source: Array, matrices: Array) -> Array:
        products = source.reshape(8, 8, 1) & matrices.reshape(8, 1, 8)
        return np.packbits(np.bitwise_count(products) & 1, axis=2, bitorder="big").reshape(64)

    return multiply


@semantics(avx.ShuffleBytesOp)
def _shuffle_bytes(op: avx.ShuffleBytesOp, machine: Machine) -> Action:
    def shuffle(source: Array, indices: Array) -> Array:
        return source[np.arange(len(source)) // 16 * 16 + indices % 16] * (indices < 128)

    return shuffle


@semantics(avx.PermuteOp)
def _permute(op: avx.PermuteOp, machine: Machine) -> Action:
    def permute(source: Array, indices: Array) -> Array:
        return source[indices % 8]

    return permute
