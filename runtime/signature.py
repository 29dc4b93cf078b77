"""
What a function takes and returns, at any level.

A lowered function has flat buffers and plain sizes, in this order: each argument, followed by the
run-time sizes that it is the first to have; each result;
and one scratch buffer if it needs any.
"""

from __future__ import annotations

import linecache
from dataclasses import dataclass, replace
from math import prod

from tilehist.runtime import limits
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error, Location, error_like
from tilehist.runtime.sizes import Size, Sizes, resolve

SCRATCH_ALIGNMENT = 64


@dataclass(frozen=True)
class Shape:
    rows: Size
    cols: Size
    valid_rows: Size
    valid_cols: Size

    @property
    def sizes(self) -> tuple[Size, Size, Size, Size]:
        return self.rows, self.cols, self.valid_rows, self.valid_cols

    @property
    def storage(self) -> tuple[Size, Size]:
        return self.rows, self.cols

    @property
    def valid(self) -> tuple[Size, Size]:
        return self.valid_rows, self.valid_cols


@dataclass(frozen=True)
class Requirement:
    """`small <= large`. The complaint mentions the two as `{small}` and `{large}`."""

    small: Size
    large: Size
    complaint: str

    def explain(self, small: int, large: int) -> str:
        return self.complaint.replace("{small}", str(small)).replace("{large}", str(large))


CHECKED_KINDS = {kind.__name__: kind for kind in (ValueError, IndexError, OverflowError)}


@dataclass(frozen=True)
class Check:
    """A rule on the values in a tile. `kind` names the exception that NumPy raises for it."""

    kind: str
    complaint: str
    place: Location | None = None

    def __str__(self) -> str:
        at = self.place
        return f"{self.kind}: {self.complaint}" + (
            f" @ {at.file}:{at.line}:{at.column}" if at else ""
        )

    def error(self) -> Error:
        place = self.place and replace(
            self.place, text=linecache.getline(self.place.file, self.place.line).rstrip("\n")
        )
        return error_like(CHECKED_KINDS[self.kind], self.complaint, place)


@dataclass(frozen=True)
class TilePort:
    """A tile argument or result. A result's valid region is the part that the function writes."""

    name: str
    element: Element
    shape: Shape
    dims: tuple[Size, ...] = ()
    """If given, the shape of the array that an argument stands for. Others may share its names."""

    @property
    def run_time_sizes(self) -> list[str]:
        sizes = self.dims or self.shape.sizes
        return list(dict.fromkeys(size for size in sizes if isinstance(size, str)))

    def extents(self, sizes: Sizes) -> tuple[int, int, int, int]:
        """Rows, columns, valid rows and valid columns in one call."""
        rows, cols, valid_rows, valid_cols = (resolve(size, sizes) for size in self.shape.sizes)
        return rows, cols, valid_rows, valid_cols

    def __str__(self) -> str:
        rows, cols, valid_rows, valid_cols = self.shape.sizes
        whole = (rows, cols) == (valid_rows, valid_cols)
        valid = "" if whole else f" valid [{valid_rows}, {valid_cols}]"
        dims = f" as ({', '.join(map(str, self.dims))})" if self.dims else ""
        return f"{self.name}: {self.element}[{rows}, {cols}]{valid}{dims}"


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
    checks: tuple[Check, ...] = ()
    """With any, the last result is a status: 0, or the first that failed, counted from 1."""

    @property
    def parameters(self) -> list[TilePort | str]:
        """The lowered function's parameters before the scratch: buffers, and sizes by name."""
        parameters: list[TilePort | str] = []
        for port in self.arguments:
            parameters += (
                [port.name] if isinstance(port, IndexPort) else [port, *port.run_time_sizes]
            )
        return [*dict.fromkeys(parameters), *self.results]

    @property
    def run_time_sizes(self) -> list[str]:
        return [parameter for parameter in self.parameters if isinstance(parameter, str)]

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
