"""The left side of the page: the user's own text, and a module whose ops are located in it."""

import inspect
import linecache
import re
from dataclasses import dataclass, replace
from textwrap import dedent

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tilehist import source
from tilehist.backends.listing import origin_of
from tilehist.dialects import hist
from tilehist.dialects.common.locations import location_of, stamp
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
    """The traced function as Python, with each line of another function that made an op."""
    module = traced.clone()
    places = {op: place for op in module.body.walk() if (place := location_of(op)) and place.line}
    shown: dict[tuple[str, int], str] = {}
    for op, place in places.items():
        if isinstance(op, FuncOp):
            block = inspect.getblock(linecache.getlines(place.file)[place.line - 1 :])
            shown |= {(place.file, n): text for n, text in enumerate(block, place.line)}
        shown.setdefault((place.file, place.line), place.text or f"# {place.file}:{place.line}")
    rows = {key: row for row, key in enumerate(shown)}
    lines = dedent("\n".join(text.rstrip().expandtabs(4) for text in shown.values())).split("\n")
    name = next((f"{op.sym_name.data}()" for op in module.ops if isinstance(op, FuncOp)), "")
    listing = Listing(name, "python", lines, [[] for _ in lines], [""] * len(lines))
    listing.numbers = [line for _, line in shown]
    for op, place in places.items():
        row = rows[place.file, place.line]
        stamp(op, replace(place, line=row + 1))
        listing.origins[row] = [row]
        if isinstance(op, hist.TileOp | FuncOp) and op.name not in listing.ops[row].split():
            listing.ops[row] = f"{listing.ops[row]} {op.name}".lstrip()
    stamp(module, Location(name))
    return Source(listing, module)
