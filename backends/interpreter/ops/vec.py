import numpy as np

from tilehist.backends.interpreter import floats
from tilehist.backends.interpreter.machine import Action, Machine, as_signed, dtype_of, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.dialects import vec
from tilehist.dialects.common.types import bits_of, signed
from tilehist.runtime.call import Array


@semantics(vec.CompareOp)
def _compare(op: vec.CompareOp, machine: Machine) -> Action:
    predicate = op.predicate.data

    def compare_signed(lhs: Array, rhs: Array) -> Array:
        return predicate.relation(as_signed(lhs), as_signed(rhs))

    return compare_signed if predicate.is_signed else predicate.relation


@semantics(vec.CompareFloatsOp)
def _compare_floats(op: vec.CompareFloatsOp, machine: Machine) -> Action:
    return floats.comparison(op, op.predicate.data)


@semantics(vec.SIToFPOp, vec.UIToFPOp)
def _to_floats(op: vec.SIToFPOp | vec.UIToFPOp, machine: Machine) -> Action:
    return floats.from_integers(op, is_signed=isinstance(op, vec.SIToFPOp))


@semantics(vec.FPToSIOp)
def _to_integers(op: vec.FPToSIOp, machine: Machine) -> Action:
    return floats.to_integers(op)


@semantics(vec.SelectOp)
def _select(op: vec.SelectOp, machine: Machine) -> Action:
    return np.where


@semantics(vec.ResizeOp)
def _resize(op: vec.ResizeOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)

    def resize(lanes: Array) -> Array:
        return (lanes & 1 if dtype.kind == "b" else lanes).astype(dtype)

    return resize


@semantics(vec.RotateOp)
def _rotate(op: vec.RotateOp, machine: Machine) -> Action:
    last_bit = bits_of(op.result.type) - 1

    def rotate(lanes: Array, amount: Array) -> Array:
        left, right = amount & last_bit, -amount & last_bit
        return (lanes << left) | (lanes >> right) if last_bit else lanes

    return rotate


@semantics(vec.ToBitsOp)
def _to_bits(op: vec.ToBitsOp, machine: Machine) -> Action:
    def to_bits(mask: Array) -> int:
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    return to_bits


@semantics(vec.FromBitsOp)
def _from_bits(op: vec.FromBitsOp, machine: Machine) -> Action:
    lanes = machine.lanes(op.mask.type)

    def from_bits(bits: int) -> Array:
        packed = np.frombuffer(bits.to_bytes(8, "little"), np.uint8)
        return np.unpackbits(packed, count=lanes, bitorder="little").view(bool)

    return from_bits


@semantics(vec.StepOp)
def _step(op: vec.StepOp, machine: Machine) -> Action:
    kind = op.result.type
    numbers = np.arange(machine.lanes(kind), dtype=np.uint64) & ((1 << bits_of(kind)) - 1)
    lanes = numbers.astype(dtype_of(kind))
    return lambda: lanes


@semantics(vec.VScaleOp)
def _vscale(op: vec.VScaleOp, machine: Machine) -> Action:
    return lambda: machine.vscale


@semantics(vec.PrefetchOp)
def _prefetch(op: vec.PrefetchOp, machine: Machine) -> Action:
    def prefetch(memory: Memory, position: int) -> None:
        """A hint has no effect, wherever it points."""

    return prefetch


@semantics(vec.GatherOp)
def _gather(op: vec.GatherOp, machine: Machine) -> Action:
    dtype = dtype_of(op.result.type)

    def gather(memory: Memory, start: int, positions: Array, mask: Array) -> Array:
        found = np.zeros(len(mask), dtype)
        places = (signed(start, 64) + offset for offset in as_signed(positions)[mask].tolist())
        found[mask] = [memory.load(place % (1 << 64)) for place in places]
        return found

    return gather
