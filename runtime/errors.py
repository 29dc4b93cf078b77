"""The one error that users see, and where in their source it points."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from tilehist.dialects.hist import TileOp

_EXCERPT_WIDTH = 160


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1; line 0 is the file as a whole."""

    file: str
    line: int = 0
    column: int = 1
    text: str = ""

    @staticmethod
    def of(op: Operation) -> Location | None:
        """Where `op`, or the nearest op around it, came from."""
        from xdsl.dialects.builtin import FileLineColLoc, NameLoc

        place, text = op.location, ""
        if isinstance(place, NameLoc):
            place, text = place.location, place.desc.data
        if isinstance(place, FileLineColLoc):
            return Location(place.filename.data, place.line.data, place.column.data, text)
        parent = op.parent_op()
        return None if parent is None else Location.of(parent)

    def stamp(self, op: Operation) -> None:
        """Record this place on `op`. The source line rides along as the location's name."""
        from xdsl.dialects.builtin import FileLineColLoc, IntAttr, NameLoc, StringAttr

        place = FileLineColLoc(StringAttr(self.file), IntAttr(self.line), IntAttr(self.column))
        op.location = NameLoc(StringAttr(self.text), place)

    def report(self, severity: str, message: str) -> str:
        """`file:line:column: severity: message`, then the source line and a caret."""
        if not self.line:
            return f"{self.file}: {severity}: {message}"
        heading = f"{self.file}:{self.line}:{self.column}: {severity}: {message}"
        if not self.text:
            return heading
        start = max(0, self.column - _EXCERPT_WIDTH)
        excerpt = self.text[start : start + 2 * _EXCERPT_WIDTH]
        printable = "".join(c if c.isprintable() else " " for c in excerpt)
        return f"{heading}\n{printable}\n{' ' * (self.column - 1 - start)}^"


class Error(ValueError):
    """A mistake in a program, its inputs or its options."""

    __module__ = "tilehist"

    def __init__(self, message: str, at: Location | Operation | None = None) -> None:
        self.message = message
        self.location = at if at is None or isinstance(at, Location) else Location.of(at)
        super().__init__(message)

    def __str__(self) -> str:
        return self.location.report("error", self.message) if self.location else self.message

    def __reduce__(self) -> tuple[type[Error], tuple[str, Location | None]]:
        # A worker process sends its errors pickled; what subclasses add does not travel.
        return Error, (self.message, self.location)

    def with_hint(self, hint: str) -> Self:
        self.message += f"; {hint}"
        return self


class Unsupported(Error):
    """A valid tile op that one target cannot lower."""

    def __init__(self, op: TileOp, target: str, reason: str) -> None:
        super().__init__(f"target {target} cannot lower {op.name}: {reason}", op)
        self.op, self.target = op, target
