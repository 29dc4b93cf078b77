"""A Python function for each register instruction."""

from collections.abc import Callable, Sequence

from xdsl.ir import Attribute
from xdsl.irdl import IRDLOperation

from tilehist.dialects.ascend import arithmetic, compute, memory
from tilehist.dialects.ascend.base import (
    Counting,
    CountingAttr,
    Half,
    HalfAttr,
    Reduction,
    ReductionAttr,
    Relation,
    RelationAttr,
    StreamType,
    lanes_for,
    local_bits,
    mask_bits,
    mask_type,
    register_type,
)
from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b
from tilehist.passes.builder import (
    Operand,
    Value,
)
from tilehist.passes.builder.scopes import current_scope


def build(
    kind: type[IRDLOperation],
    operands: Sequence[Value],
    *result_types: Attribute,
    **properties: Attribute,
) -> list[Value]:
    values = [operand.ssa for operand in operands]
    op = b.emit(kind.build(operands=values, result_types=result_types, properties=properties))
    return [Value(result) for result in op.results]


def _once(
    kind: type[IRDLOperation], numbers: Sequence[Value], result: Attribute, name: str
) -> Value:
    """An op on constants, placed ahead of all loops and shared by the whole function."""
    shared, key = current_scope().function.constants, (kind, name)
    if key not in shared:
        operands = [number.ssa for number in numbers]
        shared[key] = b.hoist(kind.build(operands=operands, result_types=[result])).results[0]
    return Value(shared[key]).named(name)


def all_lanes(bits: int) -> Value:
    return _once(compute.CreateMaskOp, [], mask_type(bits), f"all_b{bits}")


def constant(number: int, bits: int) -> Value:
    scalar = b.Constant(number, integer(bits))
    return _once(compute.DuplicateOp, [scalar], register_type(bits), f"x{number:x}_b{bits}")


def first_lanes(count: Operand, bits: int) -> Value:
    return build(compute.UpdateMaskOp, [b.coerce(count, b.I32)], mask_type(bits), b.I32)[0]


def duplicate(scalar: Value) -> Value:
    return build(compute.DuplicateOp, [scalar], register_type(scalar.bits))[0]


def arange(start: Value) -> Value:
    return build(compute.ArangeOp, [start], register_type(start.bits))[0]


def _binary(kind: type[arithmetic.BinaryOp]) -> Callable[[Value, Operand], Value]:
    def apply(lhs: Value, rhs: Operand) -> Value:
        bits = mask_bits(lhs.ssa) if lhs.bits == 1 else lhs.bits
        other = constant(rhs, bits) if isinstance(rhs, int) else rhs
        return build(kind, [lhs, other, all_lanes(bits)], lhs.type)[0]

    return apply


add, subtract = _binary(arithmetic.AddOp), _binary(arithmetic.SubOp)
multiply, divide = _binary(arithmetic.MulOp), _binary(arithmetic.DivOp)
shift_left, shift_right = _binary(arithmetic.ShiftLeftOp), _binary(arithmetic.ShiftRightOp)
smaller, larger = _binary(arithmetic.MinOp), _binary(arithmetic.MaxOp)
both, either, xor = _binary(arithmetic.AndOp), _binary(arithmetic.OrOp), _binary(arithmetic.XorOp)


def differing(lhs: Value, rhs: Value, among: Value) -> Value:
    """The lanes of `among` that are in one of two masks only."""
    return build(arithmetic.XorOp, [lhs, rhs, among], lhs.type)[0]


def compare(source: Value, relation: str, other: Operand, among: Value | None = None) -> Value:
    """The lanes, of all or of `among`, that stand in `relation` to a scalar or a register."""
    among = all_lanes(source.bits) if among is None else among
    attribute = RelationAttr(Relation(relation))
    if isinstance(other, Value) and other.is_vector:
        return build(arithmetic.CompareOp, [source, other, among], among.type, relation=attribute)[
            0
        ]
    operands = [source, b.coerce(other, integer(source.bits)), among]
    return build(arithmetic.ComparesOp, operands, among.type, relation=attribute)[0]


def reduce(how: str, source: Value, among: Value | None = None) -> Value:
    """The `sum`, `min` or `max` of all lanes or of `among`, in lane 0."""
    among = all_lanes(source.bits) if among is None else among
    kind = register_type(max(source.bits, 32) if how == "sum" else source.bits)
    attribute = ReductionAttr(Reduction(how))
    return build(compute.ReduceOp, [source, among], kind, reduction=attribute)[0]


def population(mask: Value) -> Value:
    """The number of active lanes, in lane 0 of a register that the mask could govern."""
    bits = mask_bits(mask.ssa)
    return b.bitcast(reduce("sum", constant(1, bits), mask).named("population"), integer(bits))


def broadcast(source: Value) -> Value:
    return build(compute.BroadcastOp, [source, all_lanes(source.bits)], source.type)[0]


def active_below(mask: Value) -> Value:
    return build(compute.UnsqueezeOp, [mask], register_type(mask_bits(mask.ssa)))[0]


def permute(source: Value, indices: Value) -> Value:
    return build(compute.PermuteOp, [source, indices], source.type)[0]


def select(mask: Value, if_true: Value, if_false: Value) -> Value:
    return build(arithmetic.SelectOp, [if_true, if_false, mask], if_true.type)[0]


def interleave(lhs: Value, rhs: Value) -> list[Value]:
    return build(compute.InterleaveOp, [lhs, rhs], lhs.type, lhs.type)


def deinterleave(lhs: Value, rhs: Value, bits: int) -> list[Value]:
    """The even and the odd `bits`-wide lanes of two registers."""
    operands = [b.bitcast(register, integer(bits)) for register in (lhs, rhs)]
    return build(compute.DeinterleaveOp, operands, register_type(bits), register_type(bits))


def join(words: Sequence[Value]) -> list[Value]:
    """Registers of wide elements, in order, from one register per word, the lowest first."""
    if len(words) == 1:
        return list(words)
    low, high = join(words[: len(words) // 2]), join(words[len(words) // 2 :])
    wide = integer(2 * low[0].bits)
    pairs = zip(low, high, strict=True)
    return [
        b.bitcast(register.named("joined"), wide)
        for pair in pairs
        for register in interleave(*pair)
    ]


def histograms(counters: Value, source: Value, mask: Value, half: Half, how: Counting) -> Value:
    properties = {"half": HalfAttr(half), "counting": CountingAttr(how)}
    return build(compute.HistogramsOp, [counters, source, mask], counters.type, **properties)[0]


def load(pointer: Value, offset: Operand) -> Value:
    kind = register_type(local_bits(pointer.ssa))
    return build(memory.LoadOp, [pointer, b.coerce(offset, b.I32)], kind)[0]


def load_deinterleaved(pointer: Value, offset: Operand, bits: int) -> list[Value]:
    kind = register_type(bits)
    return build(memory.LoadDeinterleavedOp, [pointer, b.coerce(offset, b.I32)], kind, kind)


def store(pointer: Value, offset: Operand, registers: Sequence[Value]) -> None:
    """Store whole registers end to end."""
    for number, register in enumerate(registers):
        place = b.coerce(offset, b.I32) + number * lanes_for(local_bits(pointer.ssa))
        # The API emulates a store of 64-bit lanes with three instructions.
        lanes = b.bitcast(register, integer(min(register.bits, 32)))
        build(memory.StoreOp, [pointer, place, lanes, all_lanes(lanes.bits)])


def store_lanes(pointer: Value, offset: Operand, register: Value, count: int) -> None:
    mask = first_lanes(count, register.bits)
    build(memory.StoreOp, [pointer, b.coerce(offset, b.I32), register, mask])


def gather(pointer: Value, indices: Value, mask: Value) -> Value:
    return build(memory.GatherOp, [pointer, indices, mask], register_type(16))[0]


class Stream:
    """Lanes packed one after another into local memory."""

    def __init__(self, pointer: Value) -> None:
        self._pointer = pointer
        self._state = build(memory.OpenStreamOp, [], StreamType())[0].named("stream")

    def append(self, source: Value, mask: Value) -> None:
        kept = build(memory.SqueezeOp, [source, mask], source.type)[0].named("kept")
        build(memory.AppendOp, [self._pointer, kept, self._state])

    def flush(self) -> None:
        build(memory.FlushOp, [self._pointer, self._state])
