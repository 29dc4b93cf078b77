"""The line of the user's Python that is being traced, and refusals that point at it."""

import inspect
import linecache
from collections.abc import Callable, Iterator
from functools import wraps
from types import FrameType
from typing import ParamSpec, TypeVar

from tilehist.runtime.errors import Error, Location

P = ParamSpec("P")
T = TypeVar("T")

_LIBRARIES = ("tilehist", "numpy")


def _frames() -> Iterator[FrameType]:
    """From here outwards, ending with the first that belongs to the user."""
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        if _library_of(frame) not in _LIBRARIES:
            return
        frame = frame.f_back


def _library_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def users_frame() -> FrameType:
    *_, frame = _frames()
    return frame


def called_by_user() -> str | None:
    """The function of NumPy's or ours that the user's line is in, unless it is the tracer's."""
    *_, called, _ = _frames()
    if str(called.f_globals.get("__name__")).startswith(str(__package__)):
        return None
    return f"{_library_of(called)}.{called.f_code.co_name}"


def here() -> Location:
    """The expression that the user's code is evaluating."""
    frame = users_frame()
    position = inspect.getframeinfo(frame, context=0).positions
    text = _line(frame.f_code.co_filename, frame.f_lineno)
    offset = position.col_offset or 0 if position else 0  # Python counts it in bytes.
    column = len(text.encode()[:offset].decode(errors="ignore")) + 1
    return Location(frame.f_code.co_filename, frame.f_lineno, column, text)


def definition_of(function: Callable[..., object]) -> Location:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return here()
    line = code.co_firstlineno
    while _line(code.co_filename, line).lstrip().startswith("@"):
        line += 1
    return Location(code.co_filename, line, 1, _line(code.co_filename, line))


def _line(file: str, number: int) -> str:
    return linecache.getline(file, number).rstrip("\n")


def refusal(what: str, instead: str = "") -> Error:
    return Error(f"{what} cannot be traced" + (instead and f"; {instead}"), here())


def at_users_line(function: Callable[P, T]) -> Callable[P, T]:
    """Turns what NumPy or the tracer objects to into an `Error` at the line being traced."""

    @wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except Error as error:
            found = Error(error.message, error.location or here())
        except (ValueError, TypeError, OverflowError, IndexError, MemoryError) as error:
            found = Error(str(error).strip(), here())
        raise found

    return guarded
