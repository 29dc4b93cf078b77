"""
Elements of any width, in lanes of another.

Positions in local memory are 16 bits wide, so whatever lists or fetches elements handles them as
*words*: one register for each 16 bits of 128 elements, the lowest first. A byte is one word.
"""

from collections.abc import Sequence

from tilehist.dialects.ascend.base import lanes_for, local_bits
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.builder import I16, Operand, Value

WORD_LANES = lanes_for(16)
"""The words in a register."""


def words_of(number: Value) -> tuple[Value, ...]:
    return tuple((number >> shift).to(I16) for shift in range(0, number.bits, 16))


def load_as(pointer: Value, offset: Operand, bits: int) -> Value:
    """As many elements as fill a register when zero-extended to `bits`."""
    lanes = reg.load(pointer, offset)
    while lanes.bits < bits:
        lanes = reg.join([lanes, reg.constant(0, lanes.bits)])[0]
    return lanes


def store_as(pointer: Value, offset: Operand, lanes: Value) -> None:
    """Store each lane as one element, truncated if that is narrower."""
    narrow = lanes
    while narrow.bits > local_bits(pointer.ssa):
        narrow = reg.deinterleave(narrow, narrow, narrow.bits // 2)[0].named("packed")
    if narrow is lanes:
        reg.store(pointer, offset, [lanes])
    else:
        reg.store_lanes(pointer, offset, narrow, lanes_for(lanes.bits))


def load_words(pointer: Value, offset: Value) -> list[Value]:
    bits = local_bits(pointer.ssa)
    if bits <= 16:
        return [load_as(pointer, offset, 16)]
    if bits == 32:
        return reg.load_deinterleaved(pointer, offset, 16)
    first, second = (reg.load_deinterleaved(pointer, offset + n, 32) for n in (0, WORD_LANES // 2))
    return [
        word for pair in zip(first, second, strict=True) for word in reg.deinterleave(*pair, 16)
    ]


def gather_words(pointer: Value, positions: Value, active: Value) -> list[Value]:
    """The elements at some positions. They must lie within the first 65,536 words."""
    count, first = max(local_bits(pointer.ssa) // 16, 1), positions
    if count > 1:
        first = reg.shift_left(positions, count.bit_length() - 1).named("first_word")
    places = (reg.either(first, word) if word else first for word in range(count))
    return [reg.gather(pointer, place, active).named("word") for place in places]


def store_words(pointer: Value, offset: Value, words: Sequence[Value]) -> None:
    if len(words) == 1:
        store_as(pointer, offset, words[0])
    else:
        reg.store(pointer, offset, reg.join(words))
