"""
Running a function beside NumPy: the work that grows with the data is compiled, and the rest is not.

Element-wise steps and views of large arrays stay *pending*, until a count, a selection or a sum
takes them in. Anything else computes its operands and calls NumPy. A pending step must read its
arrays as they were, so it is computed before anything that may write to them.
"""

from __future__ import annotations

import inspect
import operator
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from tilehist.api.engine.expression import Expression
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import How
from tilehist.graph.nodes import DType, Given, Held, Mapped, Node, element_for, is_float
from tilehist.graph.places import here
from tilehist.graph.recorder import ACTIVE, RULES, Recorder, Refusal
from tilehist.graph.recording import call_rule
from tilehist.graph.tile import Memory, Tile, as_real, is_tile
from tilehist.runtime.arrays import element_of_dtype
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.tracing import views
from tilehist.tracing.arguments import replace_in_place, replaced
from tilehist.tracing.calls import LARGE, has_large, only_reads, small_operands, watches_floats
from tilehist.tracing.exposure import Exposure
from tilehist.tracing.pending import (
    Later,
    Masked,
    Pending,
    Viewed,
    arrays_read_by,
    can_fuse,
    expression_of,
)

TOO_SMALL = f"its arrays have fewer than {LARGE:,} elements"

_MOST_STEPS = 48
"""Longer chains of pending steps, as loops make, are cut. That bounds the time to compile."""
_MOST_READS = 2
"""A step that kernels have taken in this often is stored the next time."""
_QUIET = frozenset(["absolute", "negative", "where", "view", "isnan", "isinf", "isfinite"])
"""These raise no floating-point flag, nor do comparisons."""
_HARMLESS: Any = (type(None), int, float, complex, str, bytes, np.generic, np.dtype)
"""A result of one of these types cannot lead to an array's memory."""
_MEMORY = Memory()
"""Real arrays see each other's writes, so no tile needs its own count of them."""


class Deferral(Recorder):
    is_whole = False

    def __init__(self, how: How, divisors: dict[object, object]) -> None:
        """`divisors` has the first that each place in the function had, over all its calls."""
        self.how, self._divisors = how, divisors
        self._pending: weakref.WeakKeyDictionary[Node, Pending] = weakref.WeakKeyDictionary()
        self._exposed = Exposure()
        self._lock = threading.RLock()  # The user's threads may share a tile.
        self._is_open = True

    def tile_for(self, array: Any) -> Any:
        """A tile for an array that nothing else can write to, if we have kernels for its type."""
        is_usable = array.ndim and array.dtype.isnative and array.flags.aligned
        if not (self._is_open and is_usable and element_of_dtype(array.dtype)):
            self.expose(array)
            return array
        return Tile(Held(array), _MEMORY, self)

    def expose(self, array: Array) -> None:
        if array.size:
            self._compute_readers_of(array)
            with self._lock:
                self._exposed.add(array)

    def close(self, returned: Any) -> Any:
        """The function's result with real arrays. Tiles that live on then act as their arrays."""
        try:
            returned = replace_in_place(returned, self.real)
            self._compute_readers_of(None)
            return returned
        finally:
            self._is_open = False

    def real(self, value: Any) -> Any:
        if not is_tile(value):
            return value
        return self.compute(value.held) if value.recorder is self else np.asarray(value)

    def add(self, node: Node) -> None:
        if not isinstance(node, Given):
            steps = 1 + sum(self._pending[x].steps for x in node.inputs if x in self._pending)
            with self._lock:
                self._pending[node] = Pending(steps=steps)

    def constant(self, array: Array) -> Node:
        element_for(array.dtype)
        if array.size < LARGE or not array.flags.aligned:
            return Held(array.copy("K"))
        self.expose(array)
        return Held(array)

    def node_of(self, tile: Tile) -> Node:
        if tile.recorder is not self:
            return self.constant(np.asarray(tile))
        node = tile.held
        if node.array is None and (not can_fuse(node) or self._pending[node].steps > _MOST_STEPS):
            self.compute(node)
        return node

    def later(self, shape: Any, dtype: DType, make: Any, x: Tile, origin: object) -> Tile:
        """A tile for `make(x)`, which is called when its elements are needed."""
        node = Later(shape, dtype, [source := x.node])
        node.origin = origin
        self._pending[node].replay = lambda: make(Tile(source))
        return Tile(node)

    def state_of(self, node: Node) -> Pending:
        return self._pending[node]

    def apply(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        """Loops over bins take thousands of small steps, so the plainest go straight to NumPy."""
        has_readers = function is operator.setitem and self._pending
        if not has_readers and (given := small_operands(function, arguments, keywords, self)):
            found = function(*given, **keywords)
            return self.tile_for(found) if type(found) is np.ndarray else found
        return self.decide(function, name, arguments, keywords)

    def decide(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        if hasattr(function, "rule"):
            return self.by_kernel(function.rule, name, arguments, keywords)
        why = TOO_SMALL
        if self._is_open and has_large((*arguments, *keywords.values())):
            try:
                return self.by_rule(function, name, arguments, keywords)
            except Refusal as refusal:
                why = refusal.why
            except (ValueError, TypeError, OverflowError, IndexError) as error:
                if isinstance(error, Error) and isinstance(error, OverflowError):
                    raise  # NumPy would wrap a sum.
                why = "its arguments are at fault"  # NumPy then says how, in its own words.
        return self.by_numpy(function, name, arguments, keywords, why)

    def by_rule(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        rule = views.rule_for(function, arguments, keywords) or RULES.get(function)
        if rule is None:
            raise Refusal(name)
        result = self._inside(partial(call_rule, rule, name, arguments, keywords))
        is_new = is_tile(result) and not any(result is x for x in arguments)
        if is_new and (node := result.held).array is None:
            state = self._pending[node]
            state.tile = weakref.ref(result)
            if isinstance(node, Mapped | Masked) and state.replay is None:
                self._check_can_wait(node.operands[0] if isinstance(node, Masked) else node)
                state.replay, state.replayed = self._replay(function, name, arguments, keywords)
            if self._exposed and any(map(self._exposed.covers_part_of, arrays_read_by(node))):
                self.compute(node)
        return result

    def by_kernel(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        """Call one of our array functions, which takes pending steps in."""

        def source(value: Any) -> Any:
            if not is_tile(value) or value.recorder is not self or value.node.array is not None:
                return self.real(value)
            expression = self._expression(node := value.node)
            if expression.array is not None:
                return expression.array
            return replace(expression, compute=partial(self.compute, node))

        if is_tile(out := keywords.get("out")):
            self._compute_readers_of(self.real(out))
        given, named = replaced((tuple(arguments), dict(keywords)), source)
        found = self._inside(partial(function, *given, **named))
        return self._with_tiles(found, [out] if out is not None else [])

    def by_numpy(
        self,
        function: Any,
        name: str,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        why: str,
    ) -> Any:
        operands: list[Any] = []

        def real(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                operands.append(value)
            return self.real(value)

        given, named = replaced((tuple(arguments), dict(keywords)), real)
        tiles = [x for x in operands if is_tile(x) and x.recorder is self]
        may_write = not only_reads(function, arguments, keywords)
        for tile in tiles if may_write else ():
            self._compute_readers_of(tile.held.array)
        for tile in tiles if any(map(inspect.isroutine, (*given, *named.values()))) else ():
            self.expose(self.real(tile))  # A callback may keep what it is given.
        found = self.call_numpy(partial(function, *given, **named), name, why)
        for node in (tile.held for tile in tiles if may_write):  # As by `x.shape = ...`.
            node.shape, node.dtype, node.below = node.array.shape, node.array.dtype, None
        if function is as_real:
            self.expose(found)
            return found
        return self._with_tiles(found, operands)

    def call_numpy(self, call: Callable[[], Any], name: str, why: str) -> Any:
        return call()

    def compute(self, node: Node) -> Array:
        if node.array is None:
            with self._lock:
                if (state := self._pending.get(node)) is not None:
                    array = self.real(self._inside(partial(self.evaluate, node, state)))
                    vars(node).update(shape=array.shape, has_shape=True, origin=None, array=array)
                    del self._pending[node]
                    vars(node).update(operands=(), base=None, select=None)  # To free them.
        return cast(Array, node.array)

    def evaluate(self, node: Node, state: Pending) -> Any:
        if isinstance(node, Viewed):
            if node.select is not None and self._is_only_view(node):
                return node.select()
            return node.view(self.compute(node.base))
        is_one_step = all(x.array is not None for x in state.replayed)
        if state.replay is not None and (is_one_step or not isinstance(node, Mapped)):
            return state.replay()
        state.reads = 0
        expression = self._expression(node)
        if expression.array is not None:
            return expression.array.copy()
        is_flat = all(array.flags.c_contiguous for array in expression.arrays)
        axes = range(expression.ndim) if is_flat else [expression.ndim - 1]
        return MemoryRows([expression], axes, self.how).run(_elements)[0].reshape(expression.shape)

    def take_in(self, node: Node) -> bool:
        """A kernel is about to take a step in. Returns False if it was stored instead."""
        state = self._pending[node]
        state.reads += 1
        if state.reads > _MOST_READS and state.tile() is not None:
            self.compute(node)
        return node.array is None

    def _expression(self, node: Node) -> Expression:
        with self._lock:
            return expression_of(node, self.take_in)

    def _is_only_view(self, node: Node) -> bool:
        """Whether nothing else can see the memory that it is a view of."""
        while isinstance(node, Viewed):
            state = self._pending.get(node := node.base)
            if state is None or state.tile() is not None or state.views > 1:
                return False
        return True

    def _inside(self, work: Callable[[], Any]) -> Any:
        token = ACTIVE.set(self)
        try:
            return work()
        finally:
            ACTIVE.reset(token)

    def _with_tiles(self, found: Any, operands: Sequence[Any]) -> Any:
        """What comes from a tile stays a tile, small or not, so that `table[image]` is seen."""

        def tile_for(value: Any) -> Any:
            if isinstance(value, _HARMLESS):
                return value
            for operand in operands:
                if value is (operand.held.array if is_tile(operand) else operand):
                    return operand
            if type(value) is np.ndarray:
                plain = (x for x in operands if not is_tile(x))
                return (
                    value
                    if any(np.may_share_memory(value, x) for x in plain)
                    else self.tile_for(value)
                )
            for operand in filter(is_tile, operands):  # Such as `x.flat`, or a masked array.
                self.expose(self.real(operand))
            return value

        return found if _is_of_numbers(found) else replaced(found, tile_for)

    def _compute_readers_of(self, array: Array | None) -> None:
        """The last first: the steps that they take in then need not be stored."""
        with self._lock:
            for reference in reversed(self._pending.keyrefs()):
                if (node := reference()) is not None and node.array is None:
                    read = arrays_read_by(node)
                    if array is None or any(np.may_share_memory(array, x) for x in read):
                        self.compute(node)

    def _check_can_wait(self, node: Node) -> None:
        """Refuses a step that a kernel would do differently from NumPy, or more slowly."""
        if not isinstance(node, Mapped):
            return
        for x in (x.array for x in node.operands if x.array is not None and x.array.ndim > 1):
            steps = [
                abs(step)
                for step, size in zip(x.strides, x.shape, strict=True)
                if step and size > 1
            ]
            if steps != sorted(steps, reverse=True):
                raise Refusal("a result in Fortran's order")
        last, divides = node.operands[-1], node.rule in ("floor_divide", "remainder")
        if isinstance(last, Given) and last.is_fixed:
            number = cast(Array, last.array).item()
            last.is_fixed = self._divisors.setdefault(here(), number) == number
        if divides and not getattr(last, "is_fixed", False):
            raise Refusal("a division by anything but a constant")
        has_floats = any(is_float(x.dtype) for x in (node, *node.operands))
        is_quiet = node.rule in _QUIET or (node.dtype == bool and node.rule != "positive")
        if (divides or (has_floats and not is_quiet)) and watches_floats():
            raise Refusal("arithmetic whose floating-point errors are raised or recorded")

    def _replay(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Callable[[], Any], list[Node]]:
        nodes: list[Node] = []

        def frozen(value: Any) -> Any:
            if is_tile(value) and value.recorder is self:
                nodes.append(value.held)
                return value.held
            return value.copy() if type(value) is np.ndarray and value.size < LARGE else value

        def thawed(value: Any) -> Any:
            return self.compute(value) if isinstance(value, Node) else value

        given, errors = replaced((tuple(arguments), dict(keywords)), frozen), np.geterr()
        given = [deepcopy(x) if type(x) is list else x for x in given[0]], given[1]

        def replay() -> Any:
            real, named = replaced(given, thawed)
            with np.errstate(**errors):
                why = "a step that stands alone gains nothing by a kernel"
                return self.call_numpy(partial(function, *real, **named), name, why)

        return replay, nodes


def _elements(rows: Any) -> Any:
    return rows.tiles[0]


def _is_of_numbers(found: Any) -> bool:
    """Whether it is a list as `tolist` gives, which is too long to search."""
    while type(found) is list and found:
        found = cast(Any, found)[0]
    return isinstance(found, _HARMLESS)
