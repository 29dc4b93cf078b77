"""What receives all that is done to tiles, and the rules that it may apply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, TypeVar

from tilehist.graph.places import here
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error

F = TypeVar("F", bound=Callable[..., Any])

ACTIVE: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
"""The recorder that new nodes belong to."""

RULES: dict[object, Callable[..., Any]] = {}
"""What each of NumPy's functions, methods and operators does on tiles."""
WHOLE_RULES: dict[object, Callable[..., Any]] = {}
"""More of those, for what NumPy does as well as we could wherever it is there to do it."""


def rule_for(*functions: object, whole_only: bool = False) -> Callable[[F], F]:
    def register(rule: F) -> F:
        (WHOLE_RULES if whole_only else RULES).update(dict.fromkeys(functions, rule))
        return rule

    return register


class Recorder(ABC):
    is_whole: ClassVar[bool]
    """Whether all must become one program, so that no tile has elements while Python runs."""
    refused: Refusal | None = None
    """In a whole program, the first refusal. It stands even if the user's code has caught it."""

    @abstractmethod
    def apply(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        """`function` on arguments among which are tiles."""

    @abstractmethod
    def node_of(self, tile: Any) -> Any:
        """The node that stands for a tile's elements now."""

    @abstractmethod
    def constant(self, array: Array) -> Any:
        """A node for an array that is no tile, with the elements that it has now."""

    @abstractmethod
    def add(self, node: Any) -> None:
        """Take note of a new node."""


def active() -> Recorder:
    if (recorder := ACTIVE.get()) is None:
        raise left_over()
    return recorder


def left_over() -> Error:
    message = "a tile has no value outside the call, and the thread, that traces it"
    return Error(message, here().location)


class Refusal(Error):
    """What cannot be compiled with NumPy's meaning. Outside a whole program, NumPy then does it."""

    def __init__(self, what: str, instead: str = "") -> None:
        self.why = f"we have no kernel for {what}"
        recorder, place = ACTIVE.get(), None
        if recorder is not None and recorder.is_whole:
            recorder.refused, place = recorder.refused or self, here().location
        super().__init__(f"{what} cannot be traced" + (instead and f"; {instead}"), place)


class NoGain(Refusal):
    """Outside a whole program, what is better left to NumPy."""

    def __init__(self, why: str) -> None:
        super().__init__("this step")
        self.why = why
