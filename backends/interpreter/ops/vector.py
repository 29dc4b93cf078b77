from typing import Any

import numpy as np
from xdsl.dialects import vector

from tilehist.backends.interpreter.machine import (
    Action,
    Fault,
    Machine,
    dtype_of,
    semantics,
)
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects.common.types import signed
from tilehist.runtime.call import Array

_REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "minui": np.minimum,
    "maxui": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


@semantics(vector.LoadOp)
def _load(op: vector.LoadOp, machine: Machine) -> Action:
    lanes = machine.lanes(op.result.type)

    def load(memory: Memory, *indices: int) -> Array:
        return memory.load_many(memory.position(indices), lanes)

    return load


@semantics(vector.StoreOp)
def _store(op: vector.StoreOp, machine: Machine) -> Action:
    def store(value: Array, memory: Memory, *indices: int) -> None:
        memory.store_many(memory.position(indices), value)

    return store


@semantics(vector.MaskedLoadOp)
def _masked_load(op: vector.MaskedLoadOp, machine: Machine) -> Action:
    def load(memory: Memory, *operands: Any) -> Array:
        *indices, mask, inactive = operands
        loaded, active = inactive.copy(), np.flatnonzero(mask)
        if len(active):
            loaded[active] = memory.gather(memory.position(indices), active)
        return loaded

    return load


@semantics(vector.MaskedStoreOp)
def _masked_store(op: vector.MaskedStoreOp, machine: Machine) -> Action:
    def store(memory: Memory, *operands: Any) -> None:
        *indices, mask, value = operands
        if len(active := np.flatnonzero(mask)):
            memory.scatter(memory.position(indices), active, value[active])

    return store


@semantics(vector.CreateMaskOp)
def _create_mask(op: vector.CreateMaskOp, machine: Machine) -> Action:
    numbers = np.arange(machine.lanes(op.mask_vector.type))

    def create(active: int) -> Array:
        return numbers < signed(active, 64)

    return create


@semantics(vector.BroadcastOp)
def _broadcast(op: vector.BroadcastOp, machine: Machine) -> Action:
    lanes, dtype = machine.lanes(op.vector.type), dtype_of(op.vector.type)

    def broadcast(number: int) -> Array:
        return np.full(lanes, number, dtype)

    return broadcast


@semantics(vector.ShuffleOp)
def _shuffle(op: vector.ShuffleOp, machine: Machine) -> Action:
    picks = np.array(op.mask.get_values())

    def shuffle(first: Array, second: Array) -> Array:
        return np.concatenate((first, second))[picks]

    return shuffle


@semantics(vector.BitcastOp)
def _bitcast(op: vector.BitcastOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)

    def bitcast(lanes: Array) -> Array:
        return np.ascontiguousarray(lanes).view(dtype)

    return bitcast


@semantics(vector.ExtractOp)
def _extract(op: vector.ExtractOp, machine: Machine) -> Action:
    (position,) = op.get_mixed_position()

    def extract(lanes: Array, lane: int = position if isinstance(position, int) else 0) -> int:
        if not 0 <= lane < len(lanes):
            raise Fault(f"lane {lane} is out of bounds for {len(lanes)} lanes")
        return int(lanes[lane])

    return extract


@semantics(vector.ReductionOp)
def _reduction(op: vector.ReductionOp, machine: Machine) -> Action:
    combine = _REDUCTIONS[op.kind.data]

    def reduce(lanes: Array) -> int:
        return int(combine.reduce(lanes, dtype=lanes.dtype))

    return reduce
