"""From elements to a buffer of digits, which is what HISTSEG can count."""

import functools
from collections.abc import Sequence

from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, Buffer, Value, Var
from tilehist.passes.kernels.keys import Digits, order_key
from tilehist.passes.sve.registers import (
    count_active,
    even_lanes,
    first_bytes,
    load_registers,
    odd_lanes,
    vector_bytes,
    whole_steps,
)

_UNROLL = 4


def byte_planes(keys: Sequence[Value]) -> list[Value]:
    """From n registers of n-byte keys to a register of each key's byte 0, one of byte 1, ..."""
    if len(keys) == 1:
        return list(keys)
    halves = [b.bitcast(register, integer(register.bits // 2)) for register in keys]
    low = list(map(even_lanes, halves[::2], halves[1::2]))
    high = list(map(odd_lanes, halves[::2], halves[1::2]))
    return byte_planes(low) + byte_planes(high)


def stage(digits: Digits, elements: Buffer, length: Value, staged: Buffer) -> tuple[Value, Value]:
    """
    Write the elements' digits to `staged`. Returns how many bytes that took, and how many passed.

    HISTSEG takes no predicate, so a key that fails the filter leaves a zero, which the caller
    takes off bin 0 again. A register in which every key fails is overwritten by the next.
    """
    element, byte, width = digits.element, digits.shift // 8, vector_bytes()
    filled, passed = Var(0, "filled"), Var(0, "passed")

    def stage_register(col: Value, limit: Value | None = None) -> None:
        loaded = load_registers(elements + col, element.size, limit)
        planes = byte_planes([order_key(bits, element) for bits in loaded])
        if digits.prefix is None:
            staged.store(col, planes[byte])
            return
        conditions = [] if limit is None else [first_bytes(limit)]
        for above in range(byte + 1, element.size):
            conditions.append(planes[above] == (digits.prefix >> (8 * above)).to(I8))
        passes = functools.reduce(Value.__and__, conditions).named("passes")
        staged.store(filled.get(), b.where(passes, planes[byte], 0))
        passed.set(passed + count_active(passes))
        filled.set(filled + b.where(b.reduce("or", passes), width, 0))

    done = Var(0, "done")
    with whole_steps(done, length, width * _UNROLL) as col:
        for number in range(_UNROLL):
            stage_register(col + width * number)
    with b.loop(done, length, width, name="col") as col:
        stage_register(col, length - col)
    return (filled.get(), passed.get()) if digits.filtered else (length, length)
