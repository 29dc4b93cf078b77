"""
A recording as a list of tile ops on matrices.

A node has any number of dimensions, and a tile has two. Where the memory is the same, one array can
be several matrices, so each map takes the one that its operands already have, or else the one that
its first reader wants. Few reshapes are then needed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from tilehist.graph.dims import Dim, Size, formula_of, product, same, same_shape
from tilehist.graph.nodes import (
    INT64,
    DType,
    Extents,
    Given,
    Index,
    Made,
    Mapped,
    Node,
    Number,
    Op,
    Reshaped,
    as_matrix,
)
from tilehist.graph.places import Place
from tilehist.graph.recording import Recording
from tilehist.runtime import sizes
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.errors import Error

Kind = tuple[DType, int | None, int | None]
"""A tile's type, rows and columns. None is `?`."""


class Step(NamedTuple):
    """One op. Values are numbered as they are made, and one without a `Kind` is an index."""

    op: str
    operands: tuple[tuple[str, tuple[int, ...]], ...] = ()
    clauses: tuple[tuple[str, Any], ...] = ()
    results: tuple[Kind | None, ...] = ()


class Note(NamedTuple):
    """What a step has for people. It changes no code."""

    place: Place | None = None
    names: tuple[str | None, ...] = ()


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list[Step])
    notes: list[Note] = field(default_factory=list[Note])
    hidden: list[Array | int] = field(default_factory=list[Array | int])
    """For a generic plan, the values of the arguments that follow the recording's own."""
    dtypes: list[DType] = field(default_factory=list[DType])
    """Those of the results."""


def plan_of(recording: Recording, results: Sequence[Node], *, is_generic: bool = False) -> Plan:
    """A generic plan takes its sizes and constants at run time, so it serves for others too."""
    return _Planner(recording, is_generic).run(results)


def _base(node: Node) -> Node:
    return node.base if isinstance(node, Reshaped) else node


def _narrow_indices(nodes: Sequence[Node], results: Sequence[Node]) -> None:
    """Have a selection give int32 indices, where all that reads them converts them to that."""
    readers = [(node, x) for node in nodes for x in node.inputs]
    narrow = {
        node
        for node in nodes
        if isinstance(node, Made) and node.op.name in ("topk", "argsort")
        if node is node.op.results[-1]
    } - {*map(_base, results)}
    for reader, x in readers:
        if not (isinstance(reader, Mapped) and (reader.rule, reader.dtype) == ("positive", "i4")):
            narrow.discard(_base(x))
    for x in (x for _, x in readers if _base(x) in narrow):
        x.dtype = _base(x).dtype = np.dtype(np.int32)


def _layouts(node: Mapped) -> Iterator[tuple[Extents, list[Extents]]]:
    """Each way to see a map as a matrix along whose axes every operand is whole, or repeats."""
    padded = [(1,) * (len(node.shape) - len(x.shape)) + x.shape for x in node.operands]
    for cut in (max(len(node.shape) - 1, 0), *range(len(node.shape) + 1)):
        halves = slice(None, cut), slice(cut, None)
        if all(_is_plain(own[half], node.shape[half]) for own in padded for half in halves):
            whole, *parts = ((product(s[:cut]), product(s[cut:])) for s in (node.shape, *padded))
            yield whole, parts


def _is_plain(own: Sequence[Size], whole: Sequence[Size]) -> bool:
    repeats = [same(size, 1) for size, of in zip(own, whole, strict=True) if not same(of, 1)]
    return all(repeats) or not any(repeats)


def _layout(node: Mapped, *wishes: Extents) -> tuple[Extents, list[Extents]]:
    if all(x.is_scalar or same_shape(x.shape, node.shape) for x in node.operands):
        return wishes[0], [(1, 1) if x.is_scalar else wishes[0] for x in node.operands]
    layouts = list(_layouts(node))
    if not layouts:
        shapes = " and ".join(str(x.shape) for x in node.operands)
        message = f"broadcasting {shapes} cannot be traced; it needs more than rows and columns"
        raise Error(message, node.place and node.place.location)
    return [*(way for wish in wishes for way in layouts if same_shape(way[0], wish)), *layouts][0]


class _Planner:
    def __init__(self, recording: Recording, is_generic: bool) -> None:
        self._recording, self._is_generic = recording, is_generic
        self._plan, self._count = Plan(), 0
        self._note = Note()
        self._wishes: dict[Node, Extents] = {}
        self._matrices: dict[Node, list[tuple[Extents, int]]] = {}
        self._sizes: dict[sizes.Size, int] = {}
        self._formulas: dict[tuple[str, int, int], int] = {}
        self._dims: dict[sizes.Size, tuple[int, int]] = {}
        """The argument and the axis that a named size is the extent of."""

    def run(self, results: Sequence[Node]) -> Plan:
        checks = self._recording.checks
        for node in (*results, *(check.failing for check in checks)):
            self._wishes[_base(node)] = as_matrix(node.shape)
        for node in reversed(self._recording.nodes):
            self._wish_for_inputs(node)
        live = [node for node in self._recording.nodes if node in self._wishes]
        _narrow_indices(live, results)
        for argument in self._recording.arguments:
            self._declare(argument)
        for small, large, complaint in self._recording.limits:
            operands = {"small": self._index(small), "large": self._index(large)}
            self._step("require", operands, {"complaint": complaint})
        for node in live:
            if node not in self._matrices:
                self._note = Note(node.place, (node.name,))
                if isinstance(node, Mapped):
                    self._map(node)
                elif isinstance(node, Made):
                    self._op(node.op)
        for failing, kind, complaint, place in checks:
            self._note = Note(place)
            tile = self._matrix(failing, self._own_extents(failing) or as_matrix(failing.shape))
            self._step("check", {"failing": tile}, {"kind": kind.__name__, "complaint": complaint})
        self._note = Note()
        returned = [self._matrix(node, as_matrix(node.shape)) for node in results]
        self._step("return", {"results": returned}, {})
        self._plan.dtypes = [node.dtype for node in results]
        return self._plan

    def _wish_for_inputs(self, node: Node) -> None:
        if node in self._wishes:
            inputs = node.inputs
            natural = [as_matrix(x.shape) for x in inputs]
            wanted = _layout(node, self._wishes[node])[1] if isinstance(node, Mapped) else natural
            self._wishes.update(zip(map(_base, inputs), wanted, strict=True))

    def _step(
        self, op: str, operands: dict[str, Any], clauses: dict[str, Any], *results: Kind | None
    ) -> int:
        """Returns the number of its first result."""
        listed = tuple(
            (key, (v,) if isinstance(v, int) else tuple(v)) for key, v in operands.items()
        )
        self._plan.steps.append(Step(op, listed, tuple(clauses.items()), results))
        self._plan.notes.append(self._note)
        self._count += len(results)
        return self._count - len(results)

    def _is_static(self, size: Size) -> bool:
        return not isinstance(size, Dim) and (size == 1 or not self._is_generic)

    def _kind(self, dtype: DType, extents: Sequence[Size]) -> Kind:
        rows, cols = (int(cast(int, size)) if self._is_static(size) else None for size in extents)
        return dtype, rows, cols

    def _declare(self, argument: Given | str) -> None:
        if isinstance(argument, str):
            self._note = Note(None, (argument,))
            self._sizes[argument] = self._step("argument", {}, {}, None)
            return
        self._note, extents = Note(None, (argument.name,)), as_matrix(argument.shape)
        shape = tuple(map(formula_of, argument.shape))
        clauses = {} if self._is_generic else {"shape": shape, "pitched": argument.is_pitched}
        value = self._step("argument", {}, clauses, self._kind(argument.dtype, extents))
        self._matrices[argument] = [(extents, value)]
        for axis, size in enumerate(extents):
            self._dims.setdefault(formula_of(size), (value, axis))

    def _index(self, size: Size) -> int:
        if self._is_generic:
            self._plan.hidden.append(int(cast(int, size)))
            return self._step("argument", {}, {}, None)

        def leaf(part: sizes.Size) -> int:
            if part not in self._sizes:
                if isinstance(part, int):
                    self._sizes[part] = self._step("number", {}, {"value": part}, None)
                elif part in self._dims:
                    tile, axis = self._dims[part]
                    self._sizes[part] = self._step("dim", {"tile": tile}, {"axis": axis}, None)
                else:
                    self._sizes[part] = self._step("size", {}, {"name": part}, None)
            return self._sizes[part]

        def apply(operator: str, left: int, right: int) -> int:
            if (key := (operator, left, right)) not in self._formulas:
                clauses = {"operator": operator}
                self._formulas[key] = self._step("formula", {"of": [left, right]}, clauses, None)
            return self._formulas[key]

        return sizes.evaluate(formula_of(size), leaf, apply)

    def _own_extents(self, node: Node) -> Extents | None:
        """The matrix that a node was computed as, if it was computed."""
        base = _base(node)
        return None if isinstance(base, Given | Number) else self._matrices[base][0][0]

    def _matrix(self, node: Node, extents: Extents) -> int:
        node = _base(node)
        known = self._matrices.setdefault(node, [])
        for own, value in known:
            if same_shape(own, extents):
                return value
        kind = self._kind(node.dtype, extents)
        if isinstance(node, Number):
            clauses = {"rule": "view", "inputs": ((INT64, INT64, None),)}
            value = self._step("map", {"srcs": self._index(node.size)}, clauses, kind)
        elif node.array is None:
            stated = {
                name: self._index(size)
                for name, size in zip(("rows", "cols"), extents, strict=True)
                if not self._is_static(size)
            }
            value = self._step("reshape", {"src": known[0][1], **stated}, {}, kind)
        elif self._is_generic:
            self._plan.hidden.append(node.array.reshape(cast(Any, extents)))
            value = self._step("argument", {}, {}, kind)
        else:
            value = self._step("constant", {}, {"data": node.array.tobytes()}, kind)
        known.append((extents, value))
        return value

    def _bits_of(self, node: Node) -> int | None:
        """Those of a single number that is compiled in."""
        base = _base(node)
        if not (isinstance(base, Given) and base.array is not None and base.array.size == 1):
            return None
        bits = base.array.view(unsigned_dtype(8 * base.dtype.itemsize)).item()
        return bits if base.is_fixed or not self._is_generic else None

    def _map(self, node: Mapped) -> None:
        whole = (x for x in node.operands if same(product(x.shape), product(node.shape)))
        wishes = (*filter(None, map(self._own_extents, whole)), self._wishes[node])
        extents, wanted = _layout(node, *wishes)
        first = node.operands[0]
        is_same = first.dtype == node.dtype != bool and same_shape(first.shape, node.shape)
        if node.rule == "positive" and is_same:
            self._matrices[node] = [(extents, self._matrix(first, extents))]
            return
        inputs = [
            (x.dtype, to, self._bits_of(x)) for x, to in zip(node.operands, node.types, strict=True)
        ]
        srcs = [
            self._index(x.size) if isinstance(x, Number) else self._matrix(x, own)
            for x, own, (*_, bits) in zip(node.operands, wanted, inputs, strict=True)
            if bits is None
        ]
        # A size that no operand has must come from somewhere: from a tile that is not read.
        for axis, size in enumerate(extents):
            if not self._is_static(size) and all(same(own[axis], 1) for own in wanted):
                line = self._step("iota", {"cols": self._index(size)}, {}, (INT64, 1, None))
                srcs.append(
                    line if axis else self._step("transpose", {"src": line}, {}, (INT64, None, 1))
                )
        clauses = {"rule": node.rule, "inputs": tuple(inputs)}
        value = self._step("map", {"srcs": srcs}, clauses, self._kind(node.dtype, extents))
        self._matrices[node] = [(extents, value)]

    def _op(self, op: Op) -> None:
        operands: dict[str, Any] = {}
        clauses: dict[str, Any] = {}
        for name, part in op.parts.items():
            if isinstance(part, Index):
                if not (part.is_extent and self._is_static(part.size)):
                    operands[name] = self._index(part.size)
            elif isinstance(part, Node | list):
                nodes = [part] if isinstance(part, Node) else cast(list[Node], part)
                operands[name] = [self._matrix(x, as_matrix(x.shape)) for x in nodes]
            else:
                clauses[name] = part
        self._note = Note(self._note.place, tuple(node.name for node in op.results))
        kinds = (self._kind(node.dtype, node.shape) for node in op.results)
        first = self._step(op.name, operands, clauses, *kinds)
        for position, node in enumerate(op.results):
            self._matrices[node] = [(as_matrix(node.shape), first + position)]
