"""An op's place in the user's source, kept in its xDSL location."""

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, NameLoc, StringAttr
from xdsl.ir import Operation

from tilehist.runtime.errors import Location, locate


@locate.register
def location_of(op: Operation) -> Location | None:
    """Where `op`, or the nearest op around it, came from."""
    place, text = op.location, ""
    if isinstance(place, NameLoc):
        place, text = place.location, place.desc.data
    if isinstance(place, FileLineColLoc):
        return Location(place.filename.data, place.line.data, place.column.data, text)
    parent = op.parent_op()
    return None if parent is None else location_of(parent)


def stamp(op: Operation, at: Location) -> None:
    """Record a place on `op`. The source line rides along as the location's name."""
    place = FileLineColLoc(StringAttr(at.file), IntAttr(at.line), IntAttr(at.column))
    op.location = NameLoc(StringAttr(at.text), place)
