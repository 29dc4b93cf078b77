"""The 16-bit counters that HISTSEG's results add up in, and their way into the result."""

from __future__ import annotations

from dataclasses import dataclass

from tilehist.dialects.hist import BINS
from tilehist.dialects.sve import MAX_VECTOR_BYTES, SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.builder import I16, I64, Buffer, Operand, Value, Var
from tilehist.passes.sve.registers import vector_bytes

GROUP_BINS = SEGMENT_BYTES
"""A group is the bins with one high nibble: as many as one HISTSEG counts into."""
GROUPS = BINS // GROUP_BINS
SPARE_GROUP = GROUPS
"""Groups are counted in pairs. This one completes an odd pair, and nothing reads it."""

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
        return Counters(b.local((GROUPS + 1) * MAX_VECTOR_BYTES, I16, "counters"))

    def _halves(self, group: Operand) -> tuple[Buffer, Buffer]:
        even = self.cells + vector_bytes() * group
        return even, even + b.vscale() * _LANES

    def load(self, group: Operand) -> tuple[Value, Value]:
        even, odd = (half.load(0, _LANES, scalable=True) for half in self._halves(group))
        return even, odd

    def store(self, group: Operand, even: Value, odd: Value) -> None:
        for half, counts in zip(self._halves(group), (even, odd), strict=True):
            half.store(0, counts)

    def clear(self) -> None:
        nothing = b.zeros(_LANES, I16, scalable=True)
        with b.loop(0, GROUPS + 1, name="group") as group:
            self.store(group, nothing, nothing)

    def _add_up_segments(self) -> None:
        """Leave each register's totals in its first segment."""
        in_low_half = (b.step(2, I64, scalable=True) & 1) == 0
        with b.loop(0, GROUPS, name="group") as group:
            for half, counts in zip(self._halves(group), self.load(group), strict=True):
                # No total passes 16 bits, so one 64-bit sum adds four counters side by side.
                fours = b.bitcast(counts, I64)
                low = b.reduce("add", b.where(in_low_half, fours, 0))
                high = b.reduce("add", b.where(in_low_half, 0, fours))
                half.store(0, b.bitcast(b.concatenate([b.splat(low, 1), b.splat(high, 1)]), I16))

    def flush(self, out: Buffer, false_zeros: Value, *, add: Value, cumulative: bool) -> None:
        """
        Write the 256 counts to `out`, or where `add` is set, add them to it.

        The counts, false zeros included, must total less than 65,536.
        """
        with b.when(b.vscale() > 1):
            self._add_up_segments()
        carry = Var(b.splat(0 - false_zeros.to(I16), _LANES), "carry")
        with b.loop(0, GROUPS, name="group") as group:
            even, odd = (half.load(0, _LANES) for half in self._halves(group))
            if cumulative:
                up_to_odd = b.running_sums(even + odd) + carry
                even, odd = up_to_odd - odd, up_to_odd
                carry.set(b.last_lane_everywhere(up_to_odd))
            else:
                even += carry & b.table([-1] + [0] * (_LANES - 1), I16)
                carry.set(0)
            counts = Var(b.shuffle(even, odd, _INTERLEAVED).to(out.element), "counts")
            with b.when(add):
                counts += out.load(group * GROUP_BINS, GROUP_BINS)
            out.store(group * GROUP_BINS, counts.get())
