"""
Several cores on one row. Each takes a *slice* of it, and they add up what they count.

To add up, each core writes its numbers to its own slot of global memory, all wait for each other,
and each reads its team's slots. Two sets of slots take turns, so a core that hurries on cannot
overwrite what another has yet to read, and one barrier is enough.
"""

from collections.abc import Sequence

from tilehist.dialects.ascend.base import Pipe, lanes_for, local_bits
from tilehist.dialects.ascend.hardware import VECTOR_CORES
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT, Core, in_pieces
from tilehist.passes.ascend.device.pipes import (
    copy_in,
    copy_out,
    get_number,
    hand_over,
    wait_for_all_cores,
)
from tilehist.passes.ascend.device.row_shares import OwnRows
from tilehist.passes.ascend.device.slices import SHORTEST_SLICE
from tilehist.passes.ascend.device.vector_functions import fill, vector_function
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import (
    Buffer,
    Value,
    Var,
)
from tilehist.runtime.signature import Scratch

_INBOX_BYTES = 4 << 10
"""Four cores' 32-bit totals at once, within what a team's histogram leaves of local memory."""
_YES = b.Constant(1, b.I1)


def slots_for(total_bytes: int) -> Scratch:
    return Scratch(total_bytes, (2, VECTOR_CORES, BINS))


class Solo:
    """A core that has its rows to itself."""

    def __init__(self, core: Core, src: Tile) -> None:
        self.rows = core.share.rows(src.valid_rows)
        self.leads: Value = _YES
        """Whether this core writes what only one of a team should."""

    def slice_of(self, length: Value) -> tuple[Value, Value]:
        return b.index(0), length

    def add_up(
        self, own: Value, sums: Value, wanted: Value = _YES, *, for_leader: bool = False
    ) -> None:
        """Make `sums` the team's 256 totals. For a core alone it must be the same as `own`."""

    def running_sums(self, numbers: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        """The sums of each number over the cores before this one, and over the whole team."""
        return [b.index(0) for _ in numbers], list(numbers)


class Team(Solo):
    """
    With fewer rows than cores, each long row gets an equal number of them. Otherwise each is solo.

    Every core must come to every barrier, so those that are left over follow the last team, with
    empty slices.
    """

    def __init__(self, core: Core, src: Tile, slots: Buffer) -> None:
        super().__init__(core, src)
        rows, cols, self._core = src.valid_rows, src.valid_cols, core.share.core
        available = b.minimum(core.share.cores, VECTOR_CORES) // b.maximum(rows, 1)
        self._size = b.maximum(b.minimum(available, cols // SHORTEST_SLICE), 1).named("team_size")
        # The totals of a team fit 32 bits.
        self.together = ((self._size > 1) & (rows > 0) & (cols < 1 << 32)).named("together")
        row = b.minimum(self._core // self._size, rows - 1)
        self._first_core = (row * self._size).named("first_core")
        self._member = b.where(self.together, self._core - self._first_core, 0).named("member")
        self._has_slot = (self._member < self._size).named("has_slot")
        alone = self.rows
        self.rows = OwnRows(
            b.where(self.together, row, alone.start).named("first_row"),
            b.where(self.together, row + 1, alone.stop).named("row_limit"),
            alone.row_at and (lambda step: b.where(self.together, step, alone.row(step))),
        )
        self.leads = (self._member == 0).named("leads")
        self._slots, self._turn = slots, Var(0, "turn")
        self._slots_at_once = _INBOX_BYTES // (BINS * slots.element_bytes)
        self._inbox = core.buffer(8 * slots.element_bytes, self._slots_at_once * BINS, "inbox")

    def slice_of(self, length: Value) -> tuple[Value, Value]:
        each = b.where(self.together, b.ceil_div(length, self._size * REPEAT) * REPEAT, length)
        start = b.minimum(self._member * each, length).named("start")
        return start, b.minimum(start + each, length).named("stop")

    def add_up(
        self, own: Value, sums: Value, wanted: Value = _YES, *, for_leader: bool = False
    ) -> None:
        with b.noted("The cores of a team add up their counts."), b.when(self.together):
            slots = self._next_set()
            with b.when(wanted & self._has_slot):
                hand_over(Pipe.V, Pipe.MTE3)
                copy_out(slots + self._core * BINS, own, BINS)
            wait_for_all_cores()
            with b.when(wanted & self.leads if for_leader else wanted):
                fill(sums, b.Constant(0, slots.element), BINS)
                with in_pieces(0, self._size, self._slots_at_once, "mate") as (mate, count):
                    hand_over(Pipe.V, Pipe.MTE2)
                    copy_in(self._inbox, slots + (self._first_core + mate) * BINS, count * BINS)
                    hand_over(Pipe.MTE2, Pipe.V)
                    _add_slots(sums, self._inbox, count.to(b.I16))

    def running_sums(self, numbers: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        before = [Var(0, "before") for _ in numbers]
        totals = [Var(number, "total") for number in numbers]
        with (
            b.noted("Each core learns how many its team's earlier cores have."),
            b.when(self.together),
        ):
            slots, width = self._next_set(), len(numbers)
            with b.when(self._has_slot):
                for place, number in enumerate(numbers):
                    slots[self._core * width + place] = number.to(slots.element)
            wait_for_all_cores()
            copy_in(self._inbox, slots + self._first_core * width, self._size * width)
            hand_over(Pipe.MTE2, Pipe.S)
            for place, (earlier, total) in enumerate(zip(before, totals, strict=True)):
                total.set(0)
                with b.loop(0, self._size, name="mate") as mate:
                    total += get_number(self._inbox, mate * width + place)
                    earlier.set(b.where(mate < self._member, total, earlier))
        return [earlier.get() for earlier in before], [total.get() for total in totals]

    def _next_set(self) -> Buffer:
        self._turn.set(self._turn ^ 1)
        return self._slots + self._turn * (VECTOR_CORES * BINS)


def team_for(core: Core, src: Tile) -> Solo:
    """The slots are the first scratch of an op whose rows can be split."""
    return Team(core, src, core.operands.scratch[0]) if core.share.may_wait else Solo(core, src)


@vector_function
def _add_slots(sums: Value, slots: Value, count: Value) -> None:
    """Adds `count` cores' 256 totals to the sums."""
    offsets = range(0, BINS, lanes_for(local_bits(sums.ssa)))
    parts = [Var(reg.load(sums, offset), "sum") for offset in offsets]
    with b.loop(0, count, name="slot") as slot:
        for offset, part in zip(offsets, parts, strict=True):
            part.set(reg.add(part, reg.load(slots, slot.to(b.I32) * BINS + offset)))
    reg.store(sums, 0, parts)
