"""
What a function takes and returns, at any level.

A lowered function has flat buffers and plain sizes, in this order: each argument, followed by its
run-time sizes; each result; and one scratch buffer if it needs any. It keeps its tile-level
meaning in the attribute `tilehist.signature`, so that it runs on the same inputs as its source.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DictionaryAttr,
    IndexType,
    MemRefType,
    StringAttr,
    i8,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from tilehist.dialects.hist.shapes import Requirement, Shape, Size
from tilehist.runtime import limits
from tilehist.runtime.elements import ELEMENTS, Element
from tilehist.runtime.errors import Error

ATTRIBUTE = "tilehist.signature"
SCRATCH_ALIGNMENT = 64

Sizes = Mapping[str, int]
"""The run-time sizes of one call, by name."""


def resolve(size: Size, sizes: Sizes) -> int:
    return size if isinstance(size, int) else sizes[size]


@dataclass(frozen=True)
class TilePort:
    """A tile argument or result. A result's valid region is the part that the function writes."""

    name: str
    element: Element
    shape: Shape

    @property
    def run_time_sizes(self) -> list[str]:
        return list(dict.fromkeys(size for size in self.shape.sizes if isinstance(size, str)))

    @property
    def buffer_type(self) -> MemRefType:
        return MemRefType(self.element.signless, [DYNAMIC_INDEX])

    def extents(self, sizes: Sizes) -> tuple[int, int, int, int]:
        """Rows, columns, valid rows and valid columns in one call."""
        rows, cols, valid_rows, valid_cols = (resolve(size, sizes) for size in self.shape.sizes)
        return rows, cols, valid_rows, valid_cols

    def __str__(self) -> str:
        rows, cols, valid_rows, valid_cols = self.shape.sizes
        whole = (rows, cols) == (valid_rows, valid_cols)
        valid = "" if whole else f" valid [{valid_rows}, {valid_cols}]"
        return f"{self.name}: {self.element}[{rows}, {cols}]{valid}"


@dataclass(frozen=True)
class IndexPort:
    """An argument that is one non-negative number, such as k."""

    name: str

    def __str__(self) -> str:
        return f"{self.name}: index"


Port = TilePort | IndexPort


@dataclass(frozen=True)
class Scratch:
    """A piece of the scratch buffer: `product of factors // divisor + extra` items."""

    item_bytes: int
    factors: tuple[Size, ...]
    divisor: int = 1
    extra: int = 0

    def bytes(self, sizes: Sizes) -> int:
        """The piece's size, rounded up so that the next piece is aligned."""
        items = prod(resolve(factor, sizes) for factor in self.factors) // self.divisor + self.extra
        return -(-items * self.item_bytes // SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT

    def __str__(self) -> str:
        product = " * ".join(map(str, self.factors))
        return f"{self.item_bytes} * ({product} / {self.divisor} + {self.extra})"


@dataclass(frozen=True)
class Signature:
    arguments: tuple[Port, ...]
    results: tuple[TilePort, ...]
    requirements: tuple[Requirement, ...] = ()
    scratch: tuple[Scratch, ...] = ()

    @property
    def parameters(self) -> list[TilePort | str]:
        """The lowered function's parameters before the scratch: buffers, and sizes by name."""
        parameters: list[TilePort | str] = []
        for port in self.arguments:
            parameters += (
                [port.name] if isinstance(port, IndexPort) else [port, *port.run_time_sizes]
            )
        return [*parameters, *self.results]

    @property
    def run_time_sizes(self) -> list[str]:
        return [parameter for parameter in self.parameters if isinstance(parameter, str)]

    @property
    def parameter_types(self) -> list[Attribute]:
        types = [IndexType() if isinstance(p, str) else p.buffer_type for p in self.parameters]
        return [*types, MemRefType(i8, [DYNAMIC_INDEX])] if self.scratch else [*types]

    def scratch_bytes(self, sizes: Sizes) -> int:
        return sum(piece.bytes(sizes) for piece in self.scratch)

    def check(self, sizes: Sizes) -> None:
        """Refuse sizes on which the function is not defined."""
        for requirement in self.requirements:
            small, large = resolve(requirement.small, sizes), resolve(requirement.large, sizes)
            if small > large:
                raise Error(requirement.explain(small, large))
        for port in self.parameters:
            if not isinstance(port, TilePort):
                continue
            rows, cols, valid_rows, valid_cols = port.extents(sizes)
            if (rows or 1) * (cols or 1) > limits.TILE_ELEMENTS:
                most = f"a tile holds at most {limits.TILE_ELEMENTS:,} elements"
                raise Error(f"{most}, but {port.name} has {rows} x {cols}")
            if valid_rows > rows or valid_cols > cols:
                raise Error(f"the valid region of {port.name} exceeds its storage")

    def attach(self, function: FuncOp) -> None:
        """Store this on `function`, in builtin attributes only, which any MLIR tool accepts."""
        entries = {
            "arguments": self.arguments,
            "results": self.results,
            "requires": [f"{r.small} <= {r.large}: {r.complaint}" for r in self.requirements],
            "scratch": self.scratch,
        }
        function.attributes[ATTRIBUTE] = DictionaryAttr(
            {
                key: ArrayAttr(StringAttr(str(item)) for item in items)
                for key, items in entries.items()
                if items
            }
        )

    @staticmethod
    def attached_to(function: FuncOp) -> Signature | None:
        """The signature of a lowered function; None for one that was not lowered from tiles."""
        attribute = function.attributes.get(ATTRIBUTE)
        if attribute is None:
            return None
        try:
            signature = _parse(attribute)
        except ValueError as error:
            raise Error(f"malformed {ATTRIBUTE}: {error}", function) from None
        if function.function_type.outputs or signature.parameter_types != list(
            function.function_type.inputs
        ):
            raise Error(f"{ATTRIBUTE} does not match the function's type", function)
        return signature


_SIZE = r"(\d{1,19}|[A-Za-z][\w.]*)"
_PAIR = rf"\[{_SIZE}, {_SIZE}\]"
_TILE = re.compile(rf"([A-Za-z]\w*): ({'|'.join(ELEMENTS)}){_PAIR}(?: valid {_PAIR})?", re.ASCII)
_INDEX = re.compile(r"([A-Za-z]\w*): index", re.ASCII)
_REQUIREMENT = re.compile(rf"{_SIZE} <= {_SIZE}: (.*)", re.ASCII)
_SCRATCH = re.compile(r"(\d+) \* \(([\w.* ]{1,400}) / ([1-9]\d*) \+ (\d+)\)", re.ASCII)


def _fields(pattern: re.Pattern[str], text: str) -> Sequence[str]:
    if (match := pattern.fullmatch(text)) is None:
        raise ValueError(f"cannot read {text!r}")
    return [field for field in match.groups() if field is not None]


def _number(text: str) -> int:
    if (number := int(text)) >> 63:
        raise ValueError(f"{text} is too large for a size")
    return number


def _size(text: str) -> Size:
    return _number(text) if text.isdigit() else text


def _tile_port(text: str) -> TilePort:
    name, element, *sizes = _fields(_TILE, text)
    return TilePort(name, ELEMENTS[element], Shape(*map(_size, sizes[:2] + sizes[-2:])))


def _port(text: str) -> Port:
    return IndexPort(match[1]) if (match := _INDEX.fullmatch(text)) else _tile_port(text)


def _requirement(text: str) -> Requirement:
    small, large, complaint = _fields(_REQUIREMENT, text)
    return Requirement(_size(small), _size(large), complaint)


def _scratch(text: str) -> Scratch:
    item_bytes, product, divisor, extra = _fields(_SCRATCH, text)
    factors = tuple(map(_size, product.split(" * ")))
    return Scratch(_number(item_bytes), factors, _number(divisor), _number(extra))


def _parse(attribute: Attribute) -> Signature:
    if not isinstance(attribute, DictionaryAttr):
        raise ValueError("expected a dictionary")
    entries: dict[str, list[str]] = {"arguments": [], "results": [], "requires": [], "scratch": []}
    for key, items in attribute.data.items():
        if key not in entries or not isa(items, ArrayAttr[StringAttr]):
            raise ValueError(f"'{key}' is not one of its lists of strings")
        entries[key] = [item.data for item in items]
    signature = Signature(
        tuple(map(_port, entries["arguments"])),
        tuple(map(_tile_port, entries["results"])),
        tuple(map(_requirement, entries["requires"])),
        tuple(map(_scratch, entries["scratch"])),
    )
    _check_sizes(signature)
    _check_ports(signature)
    return signature


def _check_sizes(signature: Signature) -> None:
    """Each run-time size comes from one extent of one argument."""
    used = [
        *(size for port in signature.results for size in port.shape.sizes),
        *(size for rule in signature.requirements for size in (rule.small, rule.large)),
        *(size for piece in signature.scratch for size in piece.factors),
    ]
    given = Counter[Size]()
    for port in signature.arguments:
        if isinstance(port, IndexPort):
            given[port.name] += 1
        else:
            given.update({port.shape.rows, port.shape.valid_rows})
            given.update({port.shape.cols, port.shape.valid_cols})
    for size in (*given, *used):
        if isinstance(size, str) and given[size] != 1:
            raise ValueError(f"one argument must give the size '{size}', found {given[size]}")


def _check_ports(signature: Signature) -> None:
    ports = (*signature.arguments, *signature.results)
    if len({port.name for port in ports}) < len(ports):
        raise ValueError("two of its arguments or results have one name")
    for port in ports:
        if isinstance(port, TilePort):
            rows, cols, valid_rows, valid_cols = port.shape.sizes
            for stored, valid in ((rows, valid_rows), (cols, valid_cols)):
                if isinstance(stored, int) and isinstance(valid, int) and valid > stored:
                    raise ValueError(f"the valid region of {port.name} exceeds its storage")
            if any(isinstance(n, int) and n > limits.TILE_ELEMENTS for n in port.shape.sizes):
                raise ValueError(f"a tile holds at most {limits.TILE_ELEMENTS:,} elements")
