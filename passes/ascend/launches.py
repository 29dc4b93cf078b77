"""
Which cores run each op of a function, and where one launch must end and the next begin.

Within a launch no core waits for another, so none may touch memory that another writes. Each op
therefore says, of each buffer, which core touches which part. Two ops that agree can run in one
launch. Otherwise, if either writes the buffer, the later op goes in a later launch:

    ids = topk(logits)         each core writes its rows of ids          launch 1
    flat = reshape(ids)        a view: the same memory as one row
    counts = bincount(flat)    each core counts a slice of that row      launch 2
                               core 0 adds up the cores' counts          launch 3
    starts = scan(counts)      core 0 reads what it wrote itself         launch 3

Every op takes the earliest launch that it can, so ops that do not depend on each other share one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from math import prod

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.common.types import constant_of
from tilehist.passes.ascend.device.slices import SHORTEST_SLICE, is_elementwise, most_slices
from tilehist.passes.stages import buffer_of
from tilehist.runtime import limits
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import Size


class Sharing(Enum):
    """How the cores share a stage."""

    ONE_CORE = auto()
    ROWS = auto()
    """Each takes some rows of the result. An op that does not go by rows has its own measure."""
    TEAMS = auto()
    """The same, but several may work on one row, and wait for each other."""
    SLICES = auto()
    """Each takes a slice of the only row, or of the rows that `hist.reduce` goes down."""


@dataclass(frozen=True)
class Needs:
    """What the plan must know of an op's lowering."""

    scratch: Sequence[Scratch]
    is_scalar: bool
    has_teams: bool
    skips_unread: bool


@dataclass(frozen=True)
class Stage:
    op: hist.TileOp
    sharing: Sharing
    combines: bool = False
    """Whether this is an op's second stage, which combines the results for its slices."""
    is_bottleneck: bool = False
    """Whether it is large, and on one core all the same."""

    @property
    def has_partial_results(self) -> bool:
        return self.sharing is Sharing.SLICES and not is_elementwise(self.op)


@dataclass
class Launch:
    stages: list[Stage] = field(default_factory=list[Stage])
    takes_turns: bool = False
    """Whether cores take rows in turn, and not in bands. `Share` has both ways."""


@dataclass(frozen=True)
class _Access:
    memory: Hashable
    owners: Hashable | None
    """Equal for two accesses in which the same core touches each element. None is any core."""
    writes: bool


def plan(
    source: BufferFunction, needs: dict[hist.TileOp, Needs], *, may_wait: bool
) -> list[Launch]:
    """If cores `may_wait`, each stage stands alone, and a barrier will do for a launch's end."""
    planner = _Planner(source, needs, may_wait)
    for op in source.ops:
        stage = planner.add(planner.choices(op))
        if stage.has_partial_results:
            sharing = Sharing.ROWS if planner.is_wide(op) else Sharing.ONE_CORE
            planner.add([Stage(op, sharing, combines=True)])
    return planner.finish()


def upper_bound(source: BufferFunction, size: Size) -> int:
    """The most that the function's requirements let a size be."""
    if isinstance(size, int):
        return size
    rules = source.signature.requirements if source.signature else ()
    bounds = (rule.large for rule in rules if rule.small == size and isinstance(rule.large, int))
    return min(bounds, default=limits.TILE_ELEMENTS)


class _Planner:
    def __init__(
        self, source: BufferFunction, needs: dict[hist.TileOp, Needs], may_wait: bool
    ) -> None:
        self._source, self._shapes, self._needs = source, source.shapes, needs
        self._may_wait = may_wait
        # A function that needs no scratch otherwise may be called without any.
        self._has_scratch = bool(source.signature and source.signature.scratch) or any(
            each.scratch for each in needs.values()
        )
        counts = [op for op in source.ops if isinstance(op, hist.CountingOp)]
        bins = {self._result(op)[1] for op in counts}
        counted = {self._shapes[tile].valid_cols for op in counts for tile in _along(op)}
        self._bins = {size for size in bins - counted if isinstance(size, str)}
        """Run-time numbers of bins, which do not grow with the data."""
        self._launches: list[Launch] = []
        self._latest = defaultdict[Hashable, dict[_Access, int]](dict)
        """For each buffer, the last launch that has each kind of access to it."""

    def choices(self, op: hist.TileOp) -> list[Stage]:
        """The ways to share the op, the best first."""
        needs, alone = self._needs[op], Stage(op, Sharing.ONE_CORE)
        if needs.has_teams and self._may_wait:
            return [Stage(op, Sharing.TEAMS)]
        tiles = [*op.outputs, *_along(op)]
        is_large = any(self._is_large(*self._shapes[tile].valid) for tile in tiles)
        if op.by_rows and self._result(op)[0] != 1:
            # A launch takes longer than core 0 does over a few elements.
            return [Stage(op, Sharing.ROWS), *[alone] * (is_elementwise(op) and not is_large)]
        if not is_large:
            return [alone]
        if self._can_slice(op):
            return [Stage(op, Sharing.SLICES)]
        if not op.by_rows and not needs.is_scalar and self._has_parts(op, tiles):
            return [Stage(op, Sharing.ROWS)]
        return [replace(alone, is_bottleneck=True)]

    def add(self, choices: Sequence[Stage]) -> Stage:
        """Take the choice that can start soonest."""
        stage = min(choices, key=self._earliest_launch)
        number = self._earliest_launch(stage)
        if number == len(self._launches):
            self._launches.append(Launch())
        self._launches[number].stages.append(stage)
        for access in self._accesses(stage):
            latest = self._latest[access.memory]
            latest[access] = max(number, latest.get(access, 0))
        return stage

    def finish(self) -> list[Launch]:
        for launch in self._launches:
            by_rows = [s for s in launch.stages if s.sharing in (Sharing.ROWS, Sharing.TEAMS)]
            launch.takes_turns = any(map(_has_uneven_rows, by_rows)) or self._differ(by_rows)
        return self._launches

    def is_wide(self, op: hist.TileOp) -> bool:
        """Whether the op's result has enough columns for cores to share."""
        return self._is_large(1, self._result(op)[1])

    def _result(self, op: hist.TileOp) -> tuple[Size, Size]:
        return op.written(self._shapes, op.outputs[0]).valid

    def _is_large(self, rows: Size, cols: Size) -> bool:
        """Whether there may be work for two cores."""
        most = (
            1 if size in self._bins else upper_bound(self._source, size) for size in (rows, cols)
        )
        return prod(most) >= 2 * SHORTEST_SLICE

    def _can_slice(self, op: hist.TileOp) -> bool:
        if is_elementwise(op):
            return self.is_wide(op)
        if not (isinstance(op, hist.ReduceOp) or op.combiner is arith.AddiOp):
            return False
        return self._has_scratch and most_slices(op, self._shapes) not in (0, 1)

    def _has_parts(self, op: hist.TileOp, tiles: Sequence[SSAValue]) -> bool:
        """Of the ops that do not go by rows, a reduction shares columns, and copies share rows."""
        if isinstance(op, hist.ReduceOp):
            return self.is_wide(op)
        return any(self._shapes[tile].valid_rows != 1 for tile in tiles)

    def _earliest_launch(self, stage: Stage) -> int:
        if self._may_wait:
            return len(self._launches)
        numbers = [
            number + (access.owners is None or access.owners != earlier.owners)
            for access in self._accesses(stage)
            for earlier, number in self._latest[access.memory].items()
            if access.writes or earlier.writes
        ]
        return max(numbers, default=0)

    def _accesses(self, stage: Stage) -> Iterator[_Access]:
        op, needs = stage.op, self._needs[stage.op]
        alone = Sharing.ONE_CORE if stage.sharing is Sharing.ONE_CORE else None
        if stage.has_partial_results or stage.combines:
            yield _Access(op, alone, writes=not stage.combines)
        if not stage.has_partial_results:
            for tile in filter(op.is_read, op.outputs) if needs.skips_unread else op.outputs:
                yield _Access(buffer_of(tile), alone or self._owners(stage, tile), writes=True)
        if not stage.combines:
            for tile, role in op.tiles_in():
                owners = alone or self._owners(stage, tile, role)
                yield _Access(buffer_of(tile), owners, writes=False)
            # Ops that ask for equal pieces get the same memory, and keep a row of it for each row.
            in_rows = Sharing.ROWS if stage.sharing is Sharing.ROWS and op.by_rows else None
            for piece in needs.scratch:
                yield _Access(piece, alone or in_rows, writes=True)

    def _owners(
        self, stage: Stage, tile: SSAValue, role: hist.Role = hist.Role.ELEMENTS
    ) -> Hashable | None:
        view, shape = tile.owner, self._shapes[tile]
        assert isinstance(view, hist.ViewOp)
        if not stage.op.by_rows or stage.combines or role is hist.Role.COMMON:
            return None
        start = 0 if view.offset is None else constant_of(view.offset)
        if stage.sharing is Sharing.SLICES:
            is_cut = role.is_cut and not hist.repeats(tile, 1) and start == 0
            return (shape.valid_cols, most_slices(stage.op, self._shapes)) if is_cut else None
        stays_in_its_row = start == 0
        if start and isinstance(shape.cols, int) and isinstance(shape.valid_cols, int):
            stays_in_its_row = start > 0 and start + shape.valid_cols <= shape.cols
        return (Sharing.ROWS, shape.cols) if stays_in_its_row and not hist.is_shared(tile) else None

    def _differ(self, stages: Sequence[Stage]) -> bool:
        """Whether two ops that pass rows on may differ in their number, and so in their bands."""
        heights = defaultdict[Hashable, set[Hashable]](set)
        written: set[Hashable] = set()
        for stage in stages:
            for access in self._accesses(stage):
                heights[access.memory].add(stage.op if stage.op.pads else self._result(stage.op)[0])
                written.update([access.memory] * access.writes)
        return any(len(heights[memory]) > 1 for memory in written)


def _along(op: hist.TileOp) -> list[SSAValue]:
    return [tile for tile, role in op.tiles_in() if role.is_cut]


def _has_uneven_rows(stage: Stage) -> bool:
    return not all(hist.is_shared(tile) for tile, _ in stage.op.tiles_in(hist.Role.LENGTHS))
