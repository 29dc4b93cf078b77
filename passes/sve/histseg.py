"""Counting a buffer of bytes with HISTSEG, one pair of groups at a time."""

from collections.abc import Callable, Sequence

from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I16, I32, INDEX, Buffer, Constant, Value, Var
from tilehist.passes.sve.counters import GROUP_BINS, GROUPS, SPARE_GROUP, Counters
from tilehist.passes.sve.registers import (
    add_even_bytes,
    add_odd_bytes,
    first_bytes,
    histseg,
    load_registers,
    vector_bytes,
    whole_steps,
)

BLOCK = 15
"""How many results of HISTSEG can be added up in bytes. Each is at most 16 in a lane."""
_TAIL_STEP = 3
"""Divides `BLOCK`, so that a padded tail is never longer than a block."""
_SURVEY_STEP = 4
_SAMPLE = 4
"""Both are in registers."""
_TOO_MANY_TO_SKIP = GROUPS - 2
"""Finding the absent groups costs about as much as counting two."""


def _combine(operation: Callable[[Value, Value], Value], values: Sequence[Value]) -> Value:
    """A balanced tree, which waits less than a chain."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    return operation(_combine(operation, values[:half]), _combine(operation, values[half:]))


def _lane_in_segment() -> Value:
    return b.step(SEGMENT_BYTES, I8, scalable=True) & (SEGMENT_BYTES - 1)


def _groups_in(data: Buffer, length: Value) -> Value:
    """A bit for each group that a byte falls into, from a histogram of the high nibbles."""
    width, lane = vector_bytes(), _lane_in_segment()
    # Even lanes look for groups 0 to 7 and odd lanes for the rest, so a pair makes a 16-bit mask.
    nibbles, bit = (lane >> 1) | ((lane & 1) << 3), Constant(1, lane.type) << (lane >> 1)
    seen = Var(b.zeros(SEGMENT_BYTES, I8, scalable=True), "seen")
    done = Var(0, "done")
    with whole_steps(done, length, width * _SURVEY_STEP) as at:
        found = [histseg(nibbles, part >> 4) for part in load_registers(data + at, _SURVEY_STEP)]
        seen.set(seen | _combine(Value.__or__, found))
    with b.loop(done, length, width, name="at") as at:
        active = first_bytes(length - at)
        seen.set(
            seen | histseg(nibbles, b.where(active, data.load_masked(at, active) >> 4, GROUPS))
        )
    return b.reduce("or", b.bitcast(b.where(seen == 0, 0, bit), I16)).to(I32)


def _groups_to_count(data: Buffer, length: Value) -> Value:
    """The groups that occur, or all of them if the first few bytes already show nearly all."""
    sampled = b.minimum(length, vector_bytes() * _SAMPLE)
    groups = Var(_groups_in(data, sampled), "groups")
    with b.when(sampled < length):
        with b.when(b.popcount(groups) >= _TOO_MANY_TO_SKIP):
            groups.set((1 << GROUPS) - 1)
        with b.otherwise():
            groups.set(groups | _groups_in(data + sampled, length - sampled))
    return groups.get()


class _Group:
    """One group's counters, held in registers during a pass over the data."""

    def __init__(self, counters: Counters, number: Value) -> None:
        self._counters, self._number = counters, number
        self._bins = (_lane_in_segment() + (number * GROUP_BINS).to(I8)).named("bins")
        even, odd = counters.load(number)
        self._even, self._odd = Var(even, "even"), Var(odd, "odd")

    def matches(self, registers: Sequence[Value]) -> Value:
        return _combine(Value.__add__, [histseg(self._bins, data) for data in registers])

    def add(self, matches: Value) -> None:
        self._even.set(add_even_bytes(self._even, matches))
        self._odd.set(add_odd_bytes(self._odd, matches))

    def put_back(self) -> None:
        self._counters.store(self._number, self._even, self._odd)


def _take_lowest(groups: Var) -> Value:
    lowest = b.trailing_zeros(groups | Constant(1 << SPARE_GROUP, I32))
    groups.set(groups & (groups - 1))
    return lowest.to(INDEX).named("group")


@b.outlined
def count_bytes(data: Buffer, length: Value, counters: Counters) -> Value:
    """Add the bytes to the counters. Returns how many zeros of padding were counted with them."""
    width = vector_bytes()
    block, tail_step = width * BLOCK, width * _TAIL_STEP
    groups = _groups_to_count(data, length)
    remaining, done = Var(groups, "remaining"), Var(0, "done")
    with b.repeat_while(lambda: remaining != 0):
        # Two groups share each load, which leaves the vector pipes as the only limit.
        pair = [_Group(counters, _take_lowest(remaining)) for _ in range(2)]
        done.set(0)
        with whole_steps(done, length, block) as at:
            registers = load_registers(data + at, BLOCK)
            for group in pair:
                group.add(group.matches(registers))
        with b.when(done < length):
            tails = [Var(b.zeros(SEGMENT_BYTES, I8, scalable=True), "tail") for _ in pair]
            with b.loop(done, length, tail_step, name="at") as at:
                registers = load_registers(data + at, _TAIL_STEP, length - at)
                for group, tail in zip(pair, tails, strict=True):
                    tail += group.matches(registers)
                done.set(at + tail_step)
            for group, tail in zip(pair, tails, strict=True):
                group.add(tail)
        for group in pair:
            group.put_back()
    return b.where((groups & 1) == 0, 0, done - length)
