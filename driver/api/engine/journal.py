"""What a call did, for whoever is listening: `explain`, or the memory of repeated calls."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Journal:
    runs: list[Any] = field(default_factory=list[Any])
    """A `Job` for each row program that ran."""
    left_to_numpy: list[str] = field(default_factory=list[str])
    """Why NumPy was given the work, each time that it was."""
    compile_seconds: float = 0
    constants: int | None = None
    """Set by `repeatable`."""
    short_cut: Any = None
    """Set by `repeatable_as`."""
    recurs: bool = False
    """Whether a call like this one came before, and this one could teach a short cut."""


_CURRENT: ContextVar[Journal | None] = ContextVar("journal", default=None)


def journal() -> Journal:
    return _CURRENT.get() or Journal()


@contextmanager
def listening() -> Generator[Journal]:
    outer, token = journal(), _CURRENT.set(inner := Journal())
    try:
        yield inner
    finally:
        _CURRENT.reset(token)
        outer.runs += inner.runs
        outer.left_to_numpy += inner.left_to_numpy
        outer.compile_seconds += inner.compile_seconds
