"""
Sizes of tiles, static or not.

Each op states its size rules once, against `Shapes`. A rule between two numbers is checked on the
spot, by the verifier. Any other is kept as a `Requirement`, and checked at every call.
"""

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import INDEX, constant_of
from tilehist.dialects.hist.size_ops import CheckOp, DimOp, RequireOp, SizeOp
from tilehist.dialects.hist.tile import check_tile_size, tile_type
from tilehist.dialects.hist.view import ViewOp
from tilehist.runtime import limits
from tilehist.runtime.signature import Requirement, Shape
from tilehist.runtime.sizes import Size, formula

ARITHMETIC: dict[type[arith.SignlessIntegerBinaryOperation], str] = {
    arith.AddiOp: "add",
    arith.SubiOp: "sub",
    arith.MuliOp: "mul",
    arith.DivUIOp: "div",
    arith.RemUIOp: "rem",
    arith.MinUIOp: "min",
    arith.MaxUIOp: "max",
}
"""The ops that a function of tiles may apply to indices, and their names in formulas."""


class Shapes:
    """The shape of every tile seen so far, and what those shapes must satisfy."""

    def __init__(self) -> None:
        self.requirements: dict[Requirement, None] = {}
        self._shapes: dict[SSAValue, Shape] = {}
        self._numbers: dict[SSAValue, Size] = {}
        self.sources: dict[str, SSAValue] = {}
        """The index value behind each name that stands for one."""
        self.names: set[str] = set()
        """The sizes that the arguments' shapes name."""

    def __getitem__(self, tile: SSAValue) -> Shape:
        if tile not in self._shapes:
            self.declare_tile(tile, f"tile{len(self._shapes)}")
        return self._shapes[tile]

    def number(self, index: SSAValue) -> Size:
        """The value of an operand of type `index`."""
        if (constant := constant_of(index)) is not None:
            return constant
        if index not in self._numbers:
            self.declare_number(index, f"index.{len(self._numbers)}")
        return self._numbers[index]

    def count(self, index: SSAValue, name: str) -> Size:
        """Like `number`, for an operand that must not be negative."""
        self.require(0, self.number(index), name + " must not be negative, found {large}")
        return self.number(index)

    def declare_number(self, index: SSAValue, size: Size) -> None:
        self._numbers[index] = size
        if isinstance(size, str):
            self.sources.setdefault(size, index)

    def declare_shape(self, tile: SSAValue, shape: Shape) -> None:
        self._record(tile, "the view", shape)

    def follow(self, op: Operation) -> bool:
        """Take in an op on sizes. Returns False for any other op."""
        if isinstance(op, ViewOp):
            sizes = (size if isinstance(size, int) else self.number(size) for size in op.extents)
            self.declare_shape(op.tile, Shape(*sizes))
        elif isinstance(op, DimOp):
            self._numbers[op.size] = self[op.tile].sizes[op.position]
        elif isinstance(op, SizeOp):
            if op.called.data not in self.names:
                raise VerifyException(f"no argument's shape has a size named {op.called}")
            self._numbers[op.size] = op.called.data
        elif isinstance(op, CheckOp):
            pass
        elif isinstance(op, RequireOp):
            self.require(self.number(op.small), self.number(op.large), op.complaint.data)
        elif isinstance(op, tuple(ARITHMETIC)) and op.result_types == (INDEX,):
            left, right = (self.count(operand, "a size") for operand in op.operands)
            self._numbers[op.results[0]] = self.compute(ARITHMETIC[type(op)], left, right)
        else:
            return isinstance(op, arith.ConstantOp) and op.result.type == INDEX
        return True

    def compute(self, operator: str, left: Size, right: Size) -> Size:
        """Arithmetic on sizes, which may neither fall below zero nor overflow."""
        if operator == "sub":
            self.require(right, left, "a size must not be negative, found {large} - {small}")
        elif operator in ("div", "rem"):
            self.require(1, right, "a size cannot be divided by {large}")
        size = formula(operator, left, right)
        if len(str(size)) > limits.FORMULA_CHARACTERS:
            raise VerifyException("the formula of this size is too long")
        if operator in ("add", "mul"):
            self.require(size, limits.TILE_ELEMENTS, "a size is at most {large}, found {small}")
        return size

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
        kind, is_view = tile_type(result), isinstance(result.owner, ViewOp)
        valid_rows, valid_cols = _known_or(kind.valid[0], rows), _known_or(kind.valid[1], cols)
        if is_view:
            valid_rows, valid_cols = self[result].valid
        for axis, needed, found in (("rows", rows, valid_rows), ("columns", cols, valid_cols)):
            if roomy:
                complaint = f"the result needs at least {{small}} valid {axis}, found {{large}}"
                self.require(needed, found, complaint)
            else:
                self.require_equal(found, needed, f"the result needs {{}} valid {axis}")
        if is_view:
            return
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
        """`need` states the rule in words, with `{}` for the needed size."""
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
