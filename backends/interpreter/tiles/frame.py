"""The tiles and sizes that ops work on. A tile is an array of its elements' unsigned bits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Kind
from tilehist.runtime.sizes import Sizes, resolve

Meaning = TypeVar("Meaning", bound=Callable[..., None])

MEANINGS: dict[type[hist.TileOp], Callable[..., None]] = {}


def meaning_of(kind: type[hist.TileOp]) -> Callable[[Meaning], Meaning]:
    """Marks `function(op, frame, *outputs)`, which fills outputs that start as zeros."""

    def register(function: Meaning) -> Meaning:
        MEANINGS[kind] = function
        return function

    return register


@dataclass(frozen=True)
class Frame:
    shapes: Shapes
    sizes: Sizes
    storage: dict[SSAValue, Array]

    def __getitem__(self, tile: SSAValue) -> Array:
        """The tile's valid region."""
        shape = self.shapes[tile]
        rows, cols = resolve(shape.valid_rows, self.sizes), resolve(shape.valid_cols, self.sizes)
        return self.storage[tile][:rows, :cols]

    def integers(self, tile: SSAValue) -> Array:
        """The valid region, signed if the tile's elements are."""
        element = hist.element_of(tile)
        return self[tile].view(f"i{element.size}") if element.kind is Kind.SIGNED else self[tile]

    def number(self, index: SSAValue) -> int:
        return resolve(self.shapes.number(index), self.sizes)

    def allocate(self, tile: SSAValue) -> Array:
        shape = [resolve(size, self.sizes) for size in self.shapes[tile].storage]
        self.storage[tile] = np.zeros(shape, unsigned_dtype(hist.element_of(tile).bits))
        return self[tile]

    def per_row(self, column: SSAValue, row: int) -> int:
        if not isinstance(column.type, hist.TileType):
            return self.number(column)
        return max(0, int(self.integers(column)[0 if hist.is_shared(column) else row, 0]))

    def rows(self, src: SSAValue, lengths: SSAValue | None) -> Iterator[tuple[int, Array]]:
        for row, bits in enumerate(self[src]):
            length = len(bits) if lengths is None else min(self.per_row(lengths, row), len(bits))
            yield row, bits[:length]
