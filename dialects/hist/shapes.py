"""
Sizes of tiles, static or not.

Each op states its size rules once, against `Shapes`. A rule between two numbers is checked on the
spot, by the verifier. Any other is kept as a `Requirement`, and checked at every call.
"""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects.hist.tile import check_tile_size, tile_type
from tilehist.runtime.signature import Requirement, Shape, Size


class Shapes:
    """The shape of every tile seen so far, and what those shapes must satisfy."""

    def __init__(self) -> None:
        self.requirements: dict[Requirement, None] = {}
        self._shapes: dict[SSAValue, Shape] = {}
        self._numbers: dict[SSAValue, Size] = {}

    def __getitem__(self, tile: SSAValue) -> Shape:
        if tile not in self._shapes:
            self.declare_tile(tile, f"tile{len(self._shapes)}")
        return self._shapes[tile]

    def number(self, index: SSAValue) -> Size:
        """The value of an operand of type `index`."""
        if isinstance(index.owner, arith.ConstantOp) and isa(index.owner.value, IntegerAttr):
            return index.owner.value.value.data
        return self._numbers.setdefault(index, f"index{len(self._numbers)}")

    def declare_number(self, index: SSAValue, name: str) -> None:
        self._numbers[index] = name

    def declare_tile(self, tile: SSAValue, name: str) -> None:
        """Name the `?` sizes of a tile that comes from outside."""
        kind = tile_type(tile)
        rows = _known_or(kind.storage[0], f"{name}.rows")
        cols = _known_or(kind.storage[1], f"{name}.cols")
        valid_rows, valid_cols = rows, cols
        if kind.has_valid_region:
            # Spare rows at the end change no address, so `?` stored rows are the valid ones.
            unknown_rows = rows if isinstance(rows, str) else f"{name}.valid_rows"
            valid_rows = _known_or(kind.valid[0], unknown_rows)
            valid_cols = _known_or(kind.valid[1], f"{name}.valid_cols")
        self._record(tile, name, Shape(rows, cols, valid_rows, valid_cols))

    def produce(self, result: SSAValue, rows: Size, cols: Size, *, roomy: bool = False) -> None:
        """An op writes `rows` x `cols`: the result's valid region, or if `roomy` a part of it."""
        kind = tile_type(result)
        valid_rows, valid_cols = _known_or(kind.valid[0], rows), _known_or(kind.valid[1], cols)
        for axis, needed, found in (("rows", rows, valid_rows), ("columns", cols, valid_cols)):
            if roomy:
                complaint = f"the result needs at least {{small}} valid {axis}, found {{large}}"
                self.require(needed, found, complaint)
            else:
                self.require_equal(found, needed, f"the result needs {{}} valid {axis}")
        stored_rows = _known_or(kind.storage[0], valid_rows)
        stored_cols = _known_or(kind.storage[1], valid_cols)
        self._record(result, "the result", Shape(stored_rows, stored_cols, valid_rows, valid_cols))

    def require(self, small: Size, large: Size, complaint: str) -> None:
        requirement = Requirement(small, large, complaint)
        if isinstance(small, int) and isinstance(large, int):
            if small > large:
                raise VerifyException(requirement.explain(small, large))
        elif small not in (0, large):  # No size passed at run time is negative.
            self.requirements[requirement] = None

    def require_equal(self, found: Size, needed: Size, need: str) -> None:
        """`need` words the rule, with `{}` for the needed size."""
        self.require(found, needed, need.format("{large}") + ", found {small}")
        self.require(needed, found, need.format("{small}") + ", found {large}")

    def _record(self, tile: SSAValue, name: str, shape: Shape) -> None:
        self.require(shape.valid_rows, shape.rows, name + " needs {small} rows, but holds {large}")
        self.require(
            shape.valid_cols, shape.cols, name + " needs {small} columns, but holds {large}"
        )
        # The type has checked its own numbers, but not those that fill in for its `?`.
        rows, cols, valid_rows, valid_cols = (
            s if isinstance(s, int) else None for s in shape.sizes
        )
        check_tile_size((rows or valid_rows, cols or valid_cols))
        self._shapes[tile] = shape


def _known_or(extent: int | None, otherwise: Size) -> Size:
    return otherwise if extent is None else extent
