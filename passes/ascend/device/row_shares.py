"""How the cores share the rows of a function."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.ascend.kernel import CoreCountOp, CoreIndexOp
from tilehist.dialects.common.types import constant_of
from tilehist.passes.ascend.device.pipes import wait_for_all_cores
from tilehist.passes.builder import (
    INDEX,
    Operand,
    Value,
    as_value,
    ceil_div,
    index,
    maximum,
    minimum,
    result,
    when,
    where,
)
from tilehist.runtime.signature import TilePort

_Use = tuple[hist.TileOp, hist.ViewOp]


@dataclass(frozen=True, eq=False)
class Share:
    """Which rows a core takes. They are consecutive, as the card serialises nearby writes."""

    core: Value
    cores: Value
    block: Value | None = None
    """The rows per core, where all ops must agree on it. The last core takes any that are over."""
    may_wait: bool = False
    """Whether cores may wait for each other, and so work on one row together."""

    def bounds(self, rows: Operand) -> tuple[Value, Value]:
        block = ceil_div(rows, self.cores) if self.block is None else self.block
        first = minimum(self.core * block, rows).named("first_row")
        stop = where(self.core + 1 == self.cores, rows, minimum(first + block, rows))
        return first, stop.named("row_limit")


@dataclass(frozen=True)
class Plan:
    """
    Cores that never wait for each other must find each computed row where they left it. So all
    ops use one size of block, and if a row needs another computed row, core 0 does everything.
    """

    written: frozenset[SSAValue] = frozenset()
    first_op: hist.TileOp | None = None
    may_wait: bool = False
    on_one_core: bool = False
    heights: tuple[int | SSAValue, ...] = ()
    """The rows of each argument, where all ops must agree: blocks are cut to suit the most."""

    @staticmethod
    def of(source: BufferFunction, *, may_wait: bool) -> "Plan":
        outputs = (tile.owner for op in source.ops for tile in op.outputs)
        written = frozenset(view.buffer for view in outputs if isinstance(view, hist.ViewOp))
        if may_wait or len(source.ops) <= 1:
            return Plan(written, next(iter(source.ops), None), may_wait)
        if not all(map(_stays_in_its_rows, _buffers_passed_on(source.ops, written))):
            return Plan(written, on_one_core=True)
        assert source.signature is not None
        sizes = (p.shape.valid_rows for p in source.signature.arguments if isinstance(p, TilePort))
        heights = (size if isinstance(size, int) else source.shapes.sources[size] for size in sizes)
        return Plan(written, heights=tuple(dict.fromkeys((1, *heights))))

    @contextmanager
    def share_of(self, op: hist.TileOp) -> Generator[Share]:
        core = result(CoreIndexOp(result_types=[INDEX])).named("core")
        if self.on_one_core:
            with when(core == 0):
                yield Share(index(0), index(1))
            return
        if self.may_wait and op is not self.first_op:
            wait_for_all_cores()
        cores, block = result(CoreCountOp(result_types=[INDEX])).named("cores"), None
        if self.heights:
            block = ceil_div(reduce(maximum, map(as_value, self.heights)), cores).named("block")
        yield Share(core, cores, block, self.may_wait)


def _buffers_passed_on(
    ops: Sequence[hist.TileOp], written: frozenset[SSAValue]
) -> list[list[_Use]]:
    """The uses of each buffer that is written, and also read or written again."""
    uses = defaultdict[SSAValue, list[_Use]](list)
    for op in ops:
        for tile in op.operands:
            if isinstance(view := tile.owner, hist.ViewOp) and view.buffer in written:
                uses[view.buffer].append((op, view))
    return [each for each in uses.values() if len(each) > 1]


def _stays_in_its_rows(uses: Sequence[_Use]) -> bool:
    """Whether each row of a buffer is touched only for the same row of each op's results."""
    pitches = {_number(view.extents[1]) for _, view in uses}
    return len(pitches) == 1 and all(_row_for_row(op, view) for op, view in uses)


def _row_for_row(op: hist.TileOp, view: hist.ViewOp) -> bool:
    is_common = any(tile is view.tile for tile, _ in op.tiles_in(hist.Role.COMMON))
    if is_common or not op.by_rows:
        return False
    if hist.is_shared(view.tile) and not hist.is_shared(op.outputs[0]):
        return False
    if view.offset is None:
        return True
    start, pitch, cols = map(_number, (view.offset, view.extents[1], view.extents[3]))
    if isinstance(start, int) and isinstance(pitch, int) and isinstance(cols, int):
        return start + cols <= pitch
    return False


def _number(size: int | SSAValue) -> int | SSAValue:
    number = size if isinstance(size, int) else constant_of(size)
    return size if number is None else number
