"""The line of the user's Python that is running."""

import inspect
import linecache
from collections.abc import Callable
from itertools import islice
from types import CodeType, FrameType
from typing import NamedTuple

from tilehist.runtime.errors import Location

_LIBRARIES = ("tilehist", "numpy")


class Place(NamedTuple):
    """An instruction of the user's. It is quick to note, and its text is read only if needed."""

    code: CodeType
    line: int
    instruction: int

    @property
    def location(self) -> Location:
        text = _line(self.code.co_filename, self.line)
        *_, offset, _ = next(islice(self.code.co_positions(), self.instruction // 2, None))
        column = len(text.encode()[: offset or 0].decode(errors="ignore")) + 1  # It is in bytes.
        return Location(self.code.co_filename, self.line, column, text)


def users_frame() -> FrameType:
    """The innermost frame that is neither ours nor NumPy's."""
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return frame


def here() -> Place:
    frame = users_frame()
    return Place(frame.f_code, frame.f_lineno, frame.f_lasti)


def definition_of(function: Callable[..., object]) -> Location:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return here().location
    line = code.co_firstlineno
    while _line(code.co_filename, line).lstrip().startswith("@"):
        line += 1
    return Location(code.co_filename, line, 1, _line(code.co_filename, line))


def _line(file: str, number: int) -> str:
    return linecache.getline(file, number).rstrip("\n")
