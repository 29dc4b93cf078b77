"""Building vector functions: a Python function for each register instruction."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import ParamSpec

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute
from xdsl.irdl import IRDLOperation

from tilehist.dialects.ascend import arithmetic, compute, memory
from tilehist.dialects.ascend.base import (
    VECTOR_FUNCTION,
    Counting,
    CountingAttr,
    Half,
    HalfAttr,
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
from tilehist.passes.builder import (
    I16,
    I32,
    Constant,
    Operand,
    Value,
    bitcast,
    call_outlined,
    coerce,
    emit,
    hoist,
    index,
    loop,
)
from tilehist.passes.builder.scopes import current_scope

P = ParamSpec("P")


def build(
    kind: type[IRDLOperation],
    operands: Sequence[Value],
    *result_types: Attribute,
    **properties: Attribute,
) -> list[Value]:
    values = [operand.ssa for operand in operands]
    op = emit(kind.build(operands=values, result_types=result_types, properties=properties))
    return [Value(result) for result in op.results]


def vector_function(body: Callable[P, None]) -> Callable[P, None]:
    """Make each use of `body` a call to a vector function, specialised for its constants."""

    @wraps(body)
    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        assert not kwargs, "vector functions take positional arguments"
        attributes: dict[str, Attribute] = {VECTOR_FUNCTION: UnitAttr()}
        name = body.__name__.lstrip("_")
        call_outlined(name, body, body, args, attributes, keep_constants=True)

    return call


def _once(
    kind: type[IRDLOperation], numbers: Sequence[Value], result: Attribute, name: str
) -> Value:
    """An op on constants, placed ahead of all loops and shared by the whole function."""
    shared, key = current_scope().function.constants, (kind, name)
    if key not in shared:
        operands = [number.ssa for number in numbers]
        shared[key] = hoist(kind.build(operands=operands, result_types=[result])).results[0]
    return Value(shared[key]).named(name)


def all_lanes(bits: int) -> Value:
    return _once(compute.CreateMaskOp, [], mask_type(bits), f"all_b{bits}")


def constant(number: int, bits: int) -> Value:
    scalar = Constant(number, integer(bits))
    return _once(compute.DuplicateOp, [scalar], register_type(bits), f"x{number:x}_b{bits}")


def first_lanes(count: Value, bits: int) -> Value:
    return build(compute.UpdateMaskOp, [count], mask_type(bits), I32)[0]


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


add, smaller = _binary(arithmetic.AddOp), _binary(arithmetic.MinOp)
either, xor = _binary(arithmetic.OrOp), _binary(arithmetic.XorOp)


def compare(source: Value, relation: str, scalar: Operand, among: Value | None = None) -> Value:
    """The lanes, of all or of those in `among`, that stand in `relation` to `scalar`."""
    among = all_lanes(source.bits) if among is None else among
    operands = [source, coerce(scalar, integer(source.bits)), among]
    attribute = RelationAttr(Relation(relation))
    return build(arithmetic.ComparesOp, operands, among.type, relation=attribute)[0]


def select(mask: Value, if_true: Value, if_false: Value) -> Value:
    return build(arithmetic.SelectOp, [if_true, if_false, mask], if_true.type)[0]


def unpack_mask(mask: Value, half: Half) -> Value:
    wider = mask_type(2 * mask_bits(mask.ssa))
    return build(compute.UnpackMaskOp, [mask], wider, half=HalfAttr(half))[0]


def interleave(lhs: Value, rhs: Value) -> list[Value]:
    return build(compute.InterleaveOp, [lhs, rhs], lhs.type, lhs.type)


def deinterleave(lhs: Value, rhs: Value, bits: int) -> list[Value]:
    """The even and the odd `bits`-wide lanes of two registers."""
    operands = [bitcast(register, integer(bits)) for register in (lhs, rhs)]
    return build(compute.DeinterleaveOp, operands, register_type(bits), register_type(bits))


def join(words: Sequence[Value]) -> list[Value]:
    """Registers of wide elements, in order, from one register per word, the lowest first."""
    if len(words) == 1:
        return list(words)
    low, high = join(words[: len(words) // 2]), join(words[len(words) // 2 :])
    wide = integer(2 * low[0].bits)
    pairs = zip(low, high, strict=True)
    return [bitcast(register, wide) for pair in pairs for register in interleave(*pair)]


def histograms(counters: Value, source: Value, mask: Value, half: Half, how: Counting) -> Value:
    properties = {"half": HalfAttr(half), "counting": CountingAttr(how)}
    return build(compute.HistogramsOp, [counters, source, mask], counters.type, **properties)[0]


def load(pointer: Value, offset: Operand) -> Value:
    kind = register_type(local_bits(pointer.ssa))
    return build(memory.LoadOp, [pointer, coerce(offset, I32)], kind)[0]


def load_deinterleaved(pointer: Value, offset: Operand, bits: int) -> list[Value]:
    kind = register_type(bits)
    return build(memory.LoadDeinterleavedOp, [pointer, coerce(offset, I32)], kind, kind)


def store(pointer: Value, offset: Operand, registers: Sequence[Value]) -> None:
    """Store whole registers end to end."""
    for number, register in enumerate(registers):
        place = coerce(offset, I32) + number * lanes_for(local_bits(pointer.ssa))
        build(memory.StoreOp, [pointer, place, register, all_lanes(register.bits)])


def store_lanes(pointer: Value, offset: Value, register: Value, count: int) -> None:
    mask = first_lanes(Constant(count, I32), register.bits)
    build(memory.StoreOp, [pointer, offset, register, mask])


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


Repeats = tuple[Value, Value, Value]
"""The whole repeats, the partial ones (0 or 1) and the lanes of the partial one."""


def repeats_for(count: Operand, lanes: int) -> Repeats:
    """Worked out by the kernel, so that the vector function gets plain loop bounds."""
    count = index(count).to(I32).named("elements")
    whole, rest = (count // lanes).to(I16).named("whole"), (count % lanes).named("rest")
    return whole, (rest != 0).to(I16), rest


def each_repeat(repeats: Repeats, bits: int) -> Iterator[tuple[Value, Value]]:
    """
    Loop over elements a register of `bits`-wide lanes at a time, giving the offset and the mask.

    The tail is peeled, so that the main loop spends nothing on masks. It is a loop of at most one
    turn, because a branch would not be a hardware loop.
    """
    whole, partial, rest = repeats
    with loop(0, whole.named("whole"), name="repeat") as repeat:
        yield (repeat.to(I32) * lanes_for(bits)).named("offset"), all_lanes(bits)
    with loop(0, partial.named("partial"), name="repeat"):
        offset = (whole.to(I32) * lanes_for(bits)).named("offset")
        yield offset, first_lanes(rest.named("rest"), bits).named("tail")


@vector_function
def fill(buffer: Value, value: Value, registers: int) -> None:
    """Put `value` in every element of some registers' worth of `buffer`."""
    filled = duplicate(value).named("filled")
    with loop(0, Constant(registers, I16), name="repeat") as repeat:
        store(buffer, repeat.to(I32) * lanes_for(value.bits), [filled])
