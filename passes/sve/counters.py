"""The 16-bit counters that HISTSEG's results add up in, and their way into the result."""

from __future__ import annotations

from dataclasses import dataclass

from tilehist.dialects.hist import BINS
from tilehist.dialects.sve import MAX_VECTOR_BYTES, SEGMENT_BYTES
from tilehist.passes.builder import (
    I16,
    Buffer,
    Operand,
    Value,
    Var,
    last_lane_everywhere,
    local,
    loop,
    running_sums,
    shuffle,
    splat,
    table,
    vscale,
    when,
    zeros,
)
from tilehist.passes.sve.registers import vector_bytes

GROUP_BINS = SEGMENT_BYTES
"""A group is the bins with one high nibble: as many as one HISTSEG counts into."""
GROUPS = BINS // GROUP_BINS
SPARE_GROUP = GROUPS
"""Has counters that nothing reads."""

_LANES = GROUP_BINS // 2
_INTERLEAVED = [lane + half for lane in range(_LANES) for half in (0, _LANES)]


@dataclass(frozen=True, eq=False)
class Counters:
    """
    Two registers for each group: its even bins, and its odd bins.

    Every segment of a register counts the same eight bins, for its own part of the data.
    """

    cells: Buffer

    @staticmethod
    def allocate() -> Counters:
        return Counters(local((GROUPS + 1) * MAX_VECTOR_BYTES, I16, "counters"))

    def _halves(self, group: Operand) -> tuple[Buffer, Buffer]:
        even = self.cells + vector_bytes() * group
        return even, even + vscale() * _LANES

    def load(self, group: Operand) -> tuple[Value, Value]:
        even, odd = (half.load(0, _LANES, scalable=True) for half in self._halves(group))
        return even, odd

    def store(self, group: Operand, even: Value, odd: Value) -> None:
        for half, counts in zip(self._halves(group), (even, odd), strict=True):
            half.store(0, counts)

    def clear(self) -> None:
        nothing = zeros(_LANES, I16, scalable=True)
        with loop(0, GROUPS + 1, name="group") as group:
            self.store(group, nothing, nothing)

    def _across_segments(self, group: Value) -> tuple[Value, Value]:
        halves = self._halves(group)
        even, odd = sums = [Var(half.load(0, _LANES)) for half in halves]
        with loop(_LANES, vscale() * _LANES, _LANES, name="segment") as segment:
            for total, half in zip(sums, halves, strict=True):
                total += half.load(segment, _LANES)
        return even.get().named("even"), odd.get().named("odd")

    def flush(self, out: Buffer, false_zeros: Value, *, add: Value, cumulative: bool) -> None:
        """
        Write the 256 counts to `out`, or where `add` is set, add them to it.

        Bin 0 may have wrapped, but the true counts must total less than 65,536.
        """
        carry = Var(splat(0 - false_zeros.to(I16), _LANES), "carry")
        with loop(0, GROUPS, name="group") as group:
            even, odd = self._across_segments(group)
            if cumulative:
                up_to_odd = running_sums(even + odd) + carry
                even, odd = up_to_odd - odd, up_to_odd
                carry.set(last_lane_everywhere(up_to_odd))
            else:
                even += carry & table([-1] + [0] * (_LANES - 1), I16)
                carry.set(0)
            counts = Var(shuffle(even, odd, _INTERLEAVED).to(out.element), "counts")
            with when(add):
                counts += out.load(group * GROUP_BINS, GROUP_BINS)
            out.store(group * GROUP_BINS, counts.get())
