"""The one error that users see, and where in their source it points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, singledispatch
from typing import Self

_EXCERPT_WIDTH = 160


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1; line 0 is the file as a whole."""

    file: str
    line: int = 0
    column: int = 1
    text: str = ""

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


@singledispatch
def locate(culprit: object) -> Location | None:
    """Where a culprit stands in the user's source. The dialects add the rule for ops."""
    return culprit if isinstance(culprit, Location) else None


class Error(ValueError):
    """A mistake in a program, its inputs or its options. `at` is a `Location` or an op."""

    __module__ = "tilehist"
    kind: type[Exception] = ValueError
    """The class that NumPy would raise for this. The error is of that class too."""

    def __init__(self, message: str, at: object = None) -> None:
        self.message = message
        self.location = locate(at)
        super().__init__(message)

    def __str__(self) -> str:
        return self.location.report("error", self.message) if self.location else self.message

    def __reduce__(self) -> tuple[object, ...]:
        # A worker process sends its errors pickled; what other subclasses add does not travel.
        return error_like, (self.kind, self.message, self.location)

    def with_hint(self, hint: str) -> Self:
        self.message += f"; {hint}"
        return self


def error_like(kind: type[Exception], message: str, at: object = None) -> Error:
    """An `Error` that code which was written for NumPy catches as `kind`."""
    return _also(kind)(message, at)


@cache
def _also(kind: type[Exception]) -> type[Error]:
    if issubclass(Error, kind):
        return Error
    return type("Error", (Error, kind), {"kind": kind, "__module__": Error.__module__})
