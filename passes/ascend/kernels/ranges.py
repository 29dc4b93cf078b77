"""
`hist.count_ranges`, in one pass for each 256 bins.

The keys of 256 edges are one register for each byte, so `Gather` within a register takes a step of
bisection for 256 elements at once. The bins go from there straight into `Histograms`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Counting, Half, Pipe
from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.core import REPEAT, Core, in_pieces
from tilehist.passes.ascend.device.pipes import copy_in, hand_over
from tilehist.passes.ascend.device.scalar_unit import on_scalar_unit
from tilehist.passes.ascend.device.vector_functions import fill, vector_function
from tilehist.passes.ascend.kernels.byte_counts import Reader
from tilehist.passes.ascend.kernels.histogram import Histograms, clear_bins_from
from tilehist.passes.ascend.kernels.planes import load_keys
from tilehist.passes.builder import I8, I16, Value, Var
from tilehist.runtime.elements import Element

_STEPS = 8
"""Of bisection among 256 edges."""


def count_ranges(op: hist.CountRangesOp, core: Core) -> None:
    if not op.only_counts or op.src2 is not None:
        on_scalar_unit(op, core)
        return
    edges, dst, is_shared = core.operands[op.edges], core.operands[op.dst], hist.is_shared(op.edges)
    element, plane_bytes = edges.element, edges.element.size * REPEAT
    histograms = Histograms(op.src, None, op.dst, core, spared=5 * plane_bytes)
    given = core.buffer(element.bits, 2 * REPEAT, "edges")
    table = _Table(*(core.buffer(8, plane_bytes, name) for name in ("keys", "lowest", "end")))
    reachable = b.minimum(dst.valid_cols, edges.valid_cols).named("reachable")
    is_stale = Var(b.Constant(1, b.I1), "is_stale")
    note = "One pass for each 256 bins: it finds each element's bin among their edges."
    passes = in_pieces(0, reachable, BINS, "bin")
    with histograms.rows.each() as row, b.noted(note), passes as (first, bins):
        count = b.minimum(edges.valid_cols - first, bins + 1).named("edge_count")
        last = (b.minimum(count, BINS) - 1).named("last_edge")
        with b.when(is_stale):
            hand_over(Pipe.V, Pipe.MTE2)
            copy_in(given, edges.row(0 if is_shared else row.number) + first, count)
            hand_over(Pipe.MTE2, Pipe.V)
            with b.when(first == 0):
                fill(table.end, b.Constant(0, I8), plane_bytes)
            _make_table(table, given, last.to(I8), element)
            is_stale.set(reachable > BINS if is_shared else 1)
        steps = sum(((last >> step) != 0).to(b.INDEX) for step in range(_STEPS))
        steps = b.index(steps).named("steps")
        stride = ((b.index(1) << steps) >> 1).to(I8).named("stride")
        bisection = element, table, last.to(I8), steps.to(I16), stride

        def digits() -> Iterator[_Bin]:
            with b.when(count <= BINS // 2):
                yield _Bin(*bisection, None)
            with b.otherwise():
                yield _Bin(*bisection, b.where(count > BINS, REPEAT, b.index(0)).to(b.I32))

        is_last = (first + bins == reachable).named("is_last")
        histograms.count(row, digits, is_last, dst.row(row.number) + first, bins)
    clear_bins_from(reachable, op.dst, core)


@dataclass(frozen=True, eq=False)
class _Table:
    """The planes of some keys, in local memory."""

    keys: Value
    """Of up to 256 edges, and then of the last again."""
    lowest: Value
    """Of the first, in every lane."""
    end: Value
    """Of the 257th, in every lane. The next pass starts from it."""


def _load(planes: Value, element: Element) -> Iterator[Value]:
    """Each plane is loaded as it is used: three 64-bit keys would not fit the registers."""
    return (reg.load(planes, n * REPEAT).named("edge_bytes") for n in range(element.size))


def _picked(planes: Sequence[Value], lanes: Value) -> Iterator[Value]:
    return (reg.permute(plane, lanes).named("picked") for plane in planes)


def _reaches(keys: Iterable[Value], edges: Iterable[Value]) -> Value:
    """The lanes whose key is at least the edge's. A higher byte overrules those below it."""
    pairs = zip(keys, edges, strict=True)
    key, edge = next(pairs)
    reaches = reg.compare(key, "ge", edge).named("reaches")
    for key, edge in pairs:
        still = reg.compare(key, "ge", edge, reaches).named("still")
        reaches = reg.either(still, reg.compare(key, "gt", edge).named("above")).named("reaches")
    return reaches


def _larger(first: Iterable[Value], second: Iterable[Value]) -> list[Value]:
    first, second = list(first), list(second)
    is_first = _reaches(first, second)
    return [reg.select(is_first, *pair).named("larger") for pair in zip(first, second, strict=True)]


@vector_function
def _make_table(table: _Table, edges: Value, last: Value, element: Element) -> None:
    """Makes keys of the edges, and takes their running maximum, so that any edges are in order."""
    lanes = reg.arange(b.Constant(0, I8)).named("lanes")
    own = _picked(
        load_keys(edges, b.Constant(0, b.I32), element), reg.smaller(lanes, reg.duplicate(last))
    )
    keys = [Var(plane, "keys") for plane in _larger(own, _load(table.end, element))]
    distance = Var(reg.constant(1, 8), "distance")
    with b.loop(0, b.Constant(_STEPS, I16), name="step"):
        earlier = reg.subtract(reg.larger(lanes, distance), distance).named("earlier")
        b.assign(keys, _larger(keys, _picked(keys, earlier)))
        distance.set(reg.add(distance, distance))
    reg.store(table.keys, 0, keys)
    reg.store(table.lowest, 0, list(map(reg.broadcast, keys)))
    highest = _picked(keys, reg.constant(BINS - 1, 8))
    following = list(map(reg.broadcast, load_keys(edges, b.Constant(REPEAT, b.I32), element)))
    reg.store(table.end, 0, _larger(highest, following))


@dataclass(frozen=True, eq=False)
class _Bin:
    """The byte to count is the number of the last edge that an element reaches."""

    element: Element
    table: _Table
    last: Value
    steps: Value
    stride: Value
    ending: Value | None
    """How many lanes the table's `end` applies to: all or none. None for up to 128 edges."""
    counting: Counting = Counting.FREQUENCY

    @property
    def halves(self) -> Sequence[Half]:
        return list(Half)[: 1 if self.ending is None else 2]

    def simplified(self) -> "_Bin":
        return self

    def reader(self, data: Value) -> Reader:
        edges = list(_load(self.table.keys, self.element))
        last, first_stride = reg.duplicate(self.last), reg.duplicate(self.stride)

        def read(offset: Value, active: Value) -> tuple[Value, Value]:
            keys = load_keys(data, offset, self.element)
            active = reg.both(active, _reaches(keys, _load(self.table.lowest, self.element)))
            if self.ending is not None:
                beyond = _reaches(keys, _load(self.table.end, self.element))
                active = reg.differing(
                    active, reg.both(beyond, reg.first_lanes(self.ending, 8)), active
                )
            bins, stride = Var(reg.constant(0, 8), "bins"), Var(first_stride, "stride")
            with b.loop(0, self.steps, name="step"):
                probes = reg.either(bins, stride).named("probes")
                bins.set(reg.select(_reaches(keys, _picked(edges, probes)), probes, bins))
                stride.set(reg.shift_right(stride, 1))
            return reg.smaller(bins, last).named("bins"), active.named("counted")

        return read
