"""The left side of the page: the user's own text, and a module whose ops are located in it."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePath

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tilehist import source
from tilehist.backends.listing import origin_of
from tilehist.dialects import hist
from tilehist.dialects.common.locations import location_of, stamp
from tilehist.explore.excerpts import excerpts_around
from tilehist.explore.listings import Listing
from tilehist.runtime.errors import Location
from tilehist.source.parser import Text, parse_module

_NOT_PART_OF_AN_OP = re.compile(r"\s*(//|[!#][\w$.-]+\s*=|}?\s*$)")


@dataclass(frozen=True)
class Source:
    listing: Listing
    module: ModuleOp
    """An op's line is its row in the listing, plus 1."""


def ir_source(text: str, name: str) -> Source:
    """Verified IR. Locations that it has would lead off the page, so its own lines replace them."""
    module = parse_module(source.new_context(), Text(text, name, 1, keeps_locations=False))
    lines = text.rstrip().expandtabs(2).split("\n")
    starts: dict[int, Operation] = {}
    for op in module.body.walk():
        starts.setdefault(origin_of(op) - 1, op)
        parent = op.parent_op()
        if isinstance(parent, hist.TileOp):  # A body is lowered as one with its op.
            op.location = parent.location
    listing = Listing(name, "mlir", lines, [[] for _ in lines], [""] * len(lines))
    op = None
    for row, line in enumerate(lines):
        op = starts.get(row, op)
        if op is not None and not _NOT_PART_OF_AN_OP.match(line):
            listing.origins[row], listing.ops[row] = [origin_of(op) - 1], op.name
    for function in (op for op in module.ops if isinstance(op, FuncOp)):
        first, last = origin_of(function) - 1, max(map(origin_of, function.walk())) - 1
        if last > first:
            closed = [line.strip() for line in lines[last + 1 : last + 2]] == ["}"]
            listing.folds.append((first, last + closed))
    return Source(listing, module)


def python_source(traced: ModuleOp) -> Source:
    """The traced function as Python, and below it each other function that made an op."""
    module = traced.clone()
    places = {op: place for op in module.body.walk() if (place := location_of(op)) and place.line}
    name = next((f"{op.sym_name.data}()" for op in module.ops if isinstance(op, FuncOp)), "")
    excerpts = excerpts_around(places.values())
    lines: list[str] = []
    numbers: list[int] = []
    folds: list[tuple[int, int]] = []
    rows: dict[tuple[str, int], int] = {}
    for before, excerpt in zip([None, *excerpts], excerpts, strict=False):
        if before is not None:
            lines.append("" if before.file == excerpt.file else f"# {PurePath(excerpt.file).name}")
            numbers.append(0)
        if len(excerpt.lines) > 1:
            folds.append((len(lines), len(lines) + len(excerpt.lines) - 1))
        rows |= {(excerpt.file, n): row for row, n in enumerate(excerpt.numbers, len(lines))}
        lines += excerpt.lines
        numbers += excerpt.numbers

    made: dict[int, list[str]] = defaultdict(list)
    for op, place in places.items():
        row = rows[place.file, place.line]
        stamp(op, replace(place, line=row + 1))
        made[row] += [op.name] if isinstance(op, hist.TileOp | FuncOp) else []
    stamp(module, Location(name))

    origins = [[row] if row in made else [] for row in range(len(lines))]
    for excerpt in excerpts:
        for span in excerpt.long_parts:  # The other lines of a long call go with its ops.
            part = [rows[excerpt.file, n] for n in span]
            for row in part:
                origins[row] = origins[row] or [each for each in part if each in made]
    ops = [" ".join(dict.fromkeys(op for row in each for op in made[row])) for each in origins]
    return Source(Listing(name, "python", lines, origins, ops, folds, numbers), module)
