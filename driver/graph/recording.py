"""Recording a whole program: nothing is computed while the Python runs, and NumPy does nothing."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tilehist.graph import moves, ufuncs  # noqa: F401  # pyright: ignore[reportUnusedImport]
from tilehist.graph.dims import Dim, Shape, Size, at_most
from tilehist.graph.nodes import DType, Given, Node, element_for
from tilehist.graph.places import Place, here, users_frame
from tilehist.graph.recorder import ACTIVE, RULES, WHOLE_RULES, Recorder, Refusal, left_over
from tilehist.graph.tile import Memory, Tile, is_tile
from tilehist.runtime.call import Array
from tilehist.runtime.errors import error_like
from tilehist.runtime.signature import Requirement

_UNKNOWN_YET = "its elements are not known until the compiled code runs"
_INSTEAD = {
    **dict.fromkeys([".hstack", ".vstack", ".append", ".pad"], "use np.concatenate"),
    **dict.fromkeys([".nonzero", ".flatnonzero", ".unique"], "its shape would depend on values"),
    ".diff": "subtract one slice from another",
    " or not": "use np.where",
    " Python number": _UNKNOWN_YET,
    " do,": "pass a table as an argument, or use np.take_along_axis",
}
"""Advice, by how the name of what was refused ends."""


class Check(NamedTuple):
    """The call fails if any of `failing` is not 0."""

    failing: Node
    kind: type[Exception]
    complaint: str
    place: Place | None


class Limit(NamedTuple):
    small: Size
    large: Size
    complaint: str


class Recording(Recorder):
    is_whole = True

    def __init__(self, *, is_users: bool) -> None:
        """Nodes of a user's function note their lines, and its variables' names."""
        self.is_users = is_users
        self.nodes: list[Node] = []
        self.arguments: list[Given | str] = []
        """Tiles, and the names of indices."""
        self.checks: list[Check] = []
        self.limits: list[Limit] = []
        self.has_swapped_bytes = False

    @contextmanager
    def activated(self) -> Generator[None]:
        token = ACTIVE.set(self)
        try:
            yield
        except Exception:
            if self.refused is None:
                raise
        finally:
            ACTIVE.reset(token)
        if self.refused is not None:
            raise self.refused from None

    def argument(self, shape: Shape, dtype: DType, name: str, *, is_scalar: bool = False) -> Tile:
        element_for(dtype)
        self.arguments.append(node := Given(shape, dtype))
        node.name = name
        return Tile(node, None if is_scalar else Memory(is_argument=True))

    def index(self, name: str) -> Dim:
        self.arguments.append(name)
        return Dim.named(name)

    def require(
        self, small: Size, large: Size, complaint: str, kind: type[Exception] = ValueError
    ) -> None:
        if not isinstance(small, Dim) and not isinstance(large, Dim) and small > large:
            raise error_like(kind, Requirement(small, large, complaint).explain(small, large))
        if not at_most(small, large):
            self.limits.append(Limit(small, large, complaint))

    def check(self, failing: Tile, kind: type[Exception], complaint: str) -> None:
        self.checks.append(Check(failing.node, kind, complaint, here() if self.is_users else None))

    def add(self, node: Node) -> None:
        self.nodes.append(node)
        if self.is_users:
            node.place = here()

    def constant(self, array: Array) -> Node:
        element_for(array.dtype)
        node = Given(array.shape, array.dtype)
        node.array = np.array(array, order="C")
        return node

    def node_of(self, tile: Tile) -> Node:
        if not tile.recorder.is_whole:
            return self.constant(np.asarray(tile))
        if tile.recorder is not ACTIVE.get():
            raise left_over()
        if tile.memory and tile.memory.writes != tile.writes_seen:
            what = "reading an array after a slice or view of its memory was changed in place"
            raise Refusal(what, "write `a = a + b` for `a += b`, or change a `.copy()`")
        return tile.held

    def apply(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        if function in (repr, str) or (function is format and not arguments[1]):
            return f"<traced tile of {arguments[0].dtype}, shape {arguments[0].shape}>"
        if ACTIVE.get() is not self:
            raise left_over()
        if function is operator.index and arguments[0].ndim:  # `array[tile]` tries this first.
            raise error_like(TypeError, "only a single integer can be an index", here().location)
        rule = WHOLE_RULES.get(function) or RULES.get(function) or getattr(function, "rule", None)
        if rule is None:
            raise Refusal(name, next((v for end, v in _INSTEAD.items() if name.endswith(end)), ""))
        if self.is_users:
            self._name_variables()
        try:
            return call_rule(rule, name, arguments, keywords)
        except Refusal:
            raise
        except (ValueError, TypeError, OverflowError, IndexError, MemoryError) as error:
            place = getattr(error, "location", None) or here().location
            kind = getattr(error, "kind", type(error))
            failure = error_like(kind, getattr(error, "message", str(error).strip()), place)
        raise failure

    def _name_variables(self) -> None:
        """Name values in the IR after the Python variables that hold them."""
        for name, value in list(users_frame().f_locals.items()):
            if is_tile(value):
                node = getattr(value.held, "base", value.held)
                node.name = node.name or name


def call_rule(
    rule: Callable[..., Any], name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    keywords = {key: value for key, value in keywords.items() if key != "out" or value is not None}
    try:
        return rule(*arguments, **keywords)
    except TypeError:
        try:
            inspect.signature(rule).bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"this call of {name}", f"it {str(error).removeprefix('it ')}") from None
        raise
