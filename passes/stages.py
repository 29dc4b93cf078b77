"""
A *stage* is the code of one tile op. Where people read a target's output, each stage is headed by
its op and its source line, and its tiles keep the names that the source gave them.
"""

from collections import Counter
from collections.abc import Mapping

from xdsl.dialects.builtin import IntegerAttr, UnitAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import BlockArgument, SSAValue
from xdsl.utils.hints import isa

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.common.locations import brief_place, places_in
from tilehist.dialects.common.types import constant_of

Names = Mapping[SSAValue, str]


def tile_names(source: BufferFunction) -> Names:
    """A tile that has no name is called after the op that makes it, or the tile that it is of."""
    names: dict[SSAValue, str] = {}
    held: dict[SSAValue, str] = {}
    made = Counter[str]()
    for op in source.ops:
        for tile, _ in op.tiles_in():
            buffer = buffer_of(tile)
            whole = held.get(buffer) or buffer.name_hint or "tile"
            is_argument = isinstance(buffer, BlockArgument) and tile.name_hint == f"{whole}_tile"
            names.setdefault(tile, whole if is_argument else tile.name_hint or whole)
        for tile, field in zip(op.outputs, op.output_names(), strict=True):
            name = tile.name_hint or (op.short_name() if field == "dst" else field)
            made[name] += 1
            names[tile] = held[buffer_of(tile)] = name if made[name] == 1 else f"{name}{made[name]}"
    return names


def name_results(source: BufferFunction) -> None:
    """Call the buffer of each result after its tile, where that has a name."""
    for tile in (tile for op in source.ops for tile in op.outputs):
        if source.signature and isinstance(buffer := buffer_of(tile), BlockArgument):
            buffer.name_hint = tile.name_hint or buffer.name_hint


def buffer_of(tile: SSAValue) -> SSAValue:
    assert isinstance(tile.owner, hist.ViewOp)
    return tile.owner.buffer


def heading(op: hist.TileOp, names: Names, remark: str = "") -> str:
    """Such as `counts = hist.histogram(keys, byte=1)`, and below that each line it came from."""

    def spell(value: SSAValue) -> str:
        number = constant_of(value)
        return names.get(value, value.name_hint or "size") if number is None else str(number)

    parts = [spell(value) for name in op.POSITIONAL for value in op.named_inputs()[name]]
    for keyword in op.CLAUSES:
        clause = getattr(op, keyword)
        if isinstance(clause, SSAValue):
            parts.append(f"{keyword}={spell(clause)}")  # pyright: ignore[reportUnknownArgumentType]
        elif isa(clause, IntegerAttr):
            parts.append(f"{keyword}={clause.value.data}")
        elif isinstance(clause, EnumAttribute):
            parts.append(f"{keyword}={clause.data}")  # pyright: ignore[reportUnknownMemberType]
        elif isinstance(clause, UnitAttr) and keyword != "fused":
            parts.append(keyword)
    results = ", ".join(names[tile] if op.is_read(tile) else "_" for tile in op.outputs)
    lines = [f"{results} = {op.name}({', '.join(parts)}){remark}"]
    for place in places_in(op.location):
        line = brief_place(place)
        lines.append(" ".join((f"{line}: {place.text}" if place.text else line).split()))
    return "\n".join(dict.fromkeys(lines))
