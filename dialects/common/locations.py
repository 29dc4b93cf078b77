"""An op's place in the user's source, kept in its xDSL location."""

from functools import reduce
from pathlib import PureWindowsPath
from typing import TypeGuard, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from tilehist.runtime.errors import Location, locate

_MOST_FUSED = 32
"""Every op that is lowered from a fused one carries its location, so that must stay small."""
_NOTE = "// "
"""A location whose name starts with this holds a note."""


@locate.register
def location_of(op: Operation) -> Location | None:
    """Where `op`, or the nearest op around it, came from."""
    parent = op.parent_op()
    return next(iter(places_in(op.location)), None) or (parent and location_of(parent))


def places_in(location: Attribute) -> list[Location]:
    """The places in files that a location names, the innermost first."""
    match location:
        case FileLineColLoc(filename=file, line=line, column=column):
            return [Location(file.data, line.data, max(1, column.data))]
        case NameLoc(desc=name, location=FileLineColLoc() as place) if name.data.endswith("\n"):
            (at,) = places_in(place)
            return [Location(at.file, at.line, at.column, name.data[:-1])]
        case NameLoc():
            return places_in(location.location)
        case CallSiteLoc():
            return places_in(location.callee) + places_in(location.caller)
        case FusedLoc(locations=parts) if isa(parts, ArrayAttr):
            return [place for part in parts for place in places_in(part)]
        case _:
            return []


def brief_place(place: Location) -> str:
    """`file:line`, without the folders. A Windows path ends at either kind of slash."""
    return f"{PureWindowsPath(place.file).name}:{place.line}"


def fused_location(*ops: Operation) -> LocationAttr:
    """The location of an op that does the work of all these. Errors point at the first."""
    parts: list[Attribute] = []
    for location in (op.location for op in ops):
        if isinstance(location, FusedLoc) and isinstance(location.metadata, NoneAttr):
            assert isa(location.locations, ArrayAttr)
            parts += location.locations
        elif not isinstance(location, UnknownLoc):
            parts.append(location)
    distinct = tuple(dict.fromkeys(parts))[:_MOST_FUSED]
    return FusedLoc(distinct, NoneAttr()) if distinct else ops[0].location


def stamp(op: Operation, at: Location) -> None:
    """
    Record a place on `op`, which keeps its notes.

    The source line rides along as the location's name. It ends in a newline, which tells it from
    the names that other tools give.
    """
    place = FileLineColLoc(StringAttr(at.file), IntAttr(at.line), IntAttr(at.column))
    named = NameLoc(StringAttr(at.text + "\n"), place)
    op.location = reduce(with_note, notes_in(op.location), named)


def stamp_unless_placed(op: Operation, at: Location) -> None:
    """Keep the location that `op` has, and add this place if it names none."""
    given = op.location
    if not places_in(given):
        stamp(op, at)
        if not isinstance(given, UnknownLoc):
            op.location = FusedLoc((given, op.location), NoneAttr())


def with_note(location: LocationAttr, note: str) -> LocationAttr:
    """A *note* says what some ops are for. An emitter prints it above them, as a comment."""
    return NameLoc(StringAttr(_NOTE + note), location)


def notes_in(location: Attribute) -> list[str]:
    """Notes nest, and the widest comes first."""
    if not _is_note(location):
        return []
    return [*notes_in(location.location), location.desc.data.removeprefix(_NOTE)]


def without_notes(location: LocationAttr) -> LocationAttr:
    return without_notes(cast(LocationAttr, location.location)) if _is_note(location) else location


def _is_note(location: Attribute) -> TypeGuard[NameLoc]:
    name = location.desc.data if isinstance(location, NameLoc) else ""
    return name.startswith(_NOTE) and not name.endswith("\n")
