import numpy as np

from tilehist.backends.interpreter.machine import Action, Machine, semantics
from tilehist.dialects import sve
from tilehist.runtime.call import Array


@semantics(sve.HistSegOp)
def _histseg(op: sve.HistSegOp, machine: Machine) -> Action:
    def histseg(bins: Array, data: Array) -> Array:
        # Indexed by segment, lane of `bins` and lane of `data`.
        equal = bins.reshape(-1, sve.SEGMENT_BYTES, 1) == data.reshape(-1, 1, sve.SEGMENT_BYTES)
        return equal.sum(axis=2, dtype=np.uint8).reshape(-1)

    return histseg


@semantics(sve.UnzipEvenOp, sve.UnzipOddOp)
def _unzip(op: sve.UnzipOp, machine: Machine) -> Action:
    start = int(isinstance(op, sve.UnzipOddOp))

    def unzip(first: Array, second: Array) -> Array:
        return np.concatenate((first[start::2], second[start::2]))

    return unzip


@semantics(sve.AddWideEvenOp, sve.AddWideOddOp)
def _add_wide(op: sve.AddWideOp, machine: Machine) -> Action:
    start = int(isinstance(op, sve.AddWideOddOp))

    def add_wide(wide: Array, narrow: Array) -> Array:
        return wide + narrow[start::2]

    return add_wide


@semantics(sve.TableOp)
def _table(op: sve.TableOp, machine: Machine) -> Action:
    def look_up(table: Array, indices: Array) -> Array:
        return np.pad(table, (0, sve.MAX_VECTOR_BYTES - len(table)))[indices]

    return look_up


@semantics(sve.CountActiveOp)
def _count_active(op: sve.CountActiveOp, machine: Machine) -> Action:
    def count_active(mask: Array) -> int:
        return int(np.count_nonzero(mask))

    return count_active
