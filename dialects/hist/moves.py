"""Ops that put elements in place without computing on them."""

from typing import ClassVar

from xdsl.dialects.builtin import I64, DenseIntOrFPElementsAttr, IndexType, IntegerAttr
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, prop_def, var_operand_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.base import ElementwiseOp, TileOp
from tilehist.dialects.hist.facts import Role
from tilehist.dialects.hist.maps import broadcast
from tilehist.dialects.hist.rules import check_axis, check_element, check_integer
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.dialects.hist.view import ViewOp
from tilehist.runtime.sizes import Size, formula


@irdl_op_definition
class SliceOp(TileOp):
    """
    The `rows` x `cols` elements from position `row`, `col` on, which must lie in the valid region.

        dst[r, c] = src[row + r, col + c]

    All four are indices. A start that is left out is 0. A size that is left out is the result
    type's, or for `?` all the rest. Bufferization makes a slice a view, which copies nothing.

    ```mlir
    %tail = hist.slice %src col %one : (!hist.tile<?x?xsi16>, index) -> !hist.tile<?x?xsi16>
    ```
    """

    name = "hist.slice"
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("row", "col", "rows", "cols")

    src = operand_def(TileType)
    row = opt_operand_def(IndexType)
    col = opt_operand_def(IndexType)
    rows = opt_operand_def(IndexType)
    cols = opt_operand_def(IndexType)
    dst = output()

    @property
    def by_rows(self) -> bool:
        return self.row is None

    @property
    def copied(self) -> SSAValue | None:
        return self.src if len(self.operands) == 1 else None

    def check(self, shapes: Shapes) -> None:
        check_element("the result", self.dst, element_of(self.src))
        rows = self._extent(shapes, 0, self.row, self.rows)
        shapes.produce(self.dst, rows, self._extent(shapes, 1, self.col, self.cols))

    def _extent(
        self, shapes: Shapes, axis: int, start: SSAValue | None, count: SSAValue | None
    ) -> Size:
        there, lines = shapes[self.src].valid[axis], ("rows", "columns")[axis]
        first = 0 if start is None else shapes.count(start, "a slice's start")
        size = tile_type(self.dst).valid[axis] if count is None else shapes.count(count, lines)
        complaint = f"the slice needs {{small}} valid {lines}, found {{large}}"
        shapes.require(first if size is None else formula("add", first, size), there, complaint)
        return formula("sub", there, first) if size is None else size


@irdl_op_definition
class ConcatOp(TileOp):
    """
    Joins tiles of one element type: below each other (axis 0), or side by side (axis 1).

    ```mlir
    %idx = hist.concat %high, %low axis 0
        : (!hist.tile<1x1xui8>, !hist.tile<1x1xui8>) -> !hist.tile<2x1xui8>
    ```
    """

    name = "hist.concat"
    POSITIONAL: ClassVar = ("srcs",)
    CLAUSES: ClassVar = ("axis",)

    srcs = var_operand_def(TileType)
    dst = output()
    axis = prop_def(IntegerAttr[I64])

    @property
    def by_rows(self) -> bool:
        return self.axis.value.data == 1

    @property
    def copied(self) -> SSAValue | None:
        return self.srcs[0] if len(self.srcs) == 1 else None

    def check(self, shapes: Shapes) -> None:
        check_axis(axis := self.axis.value.data)
        if not self.srcs:
            raise VerifyException("it needs at least one tile")
        length, breadth = 0, shapes[self.srcs[0]].valid[1 - axis]
        for src in self.srcs:
            check_element("each operand", src, element_of(self.dst))
            need = f"the operands all need {{}} valid {('columns', 'rows')[axis]}"
            shapes.require_equal(shapes[src].valid[1 - axis], breadth, need)
            length = shapes.compute("add", length, shapes[src].valid[axis])
        shapes.produce(self.dst, *((breadth, length) if axis else (length, breadth)))


@irdl_op_definition
class ReshapeOp(TileOp):
    """
    The same elements, row by row, as `rows` x `cols`. A size that is left out is the result type's.

    The result is valid throughout. Bufferization makes it a view of a source whose rows lie end to
    end, which copies nothing.

    ```mlir
    %flat = hist.reshape %src cols %count : (!hist.tile<?x8xsi32>, index) -> !hist.tile<1x?xsi32>
    ```
    """

    name = "hist.reshape"

    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("rows", "cols")

    src = operand_def(TileType)
    rows = opt_operand_def(IndexType)
    cols = opt_operand_def(IndexType)
    dst = output()

    @property
    def by_rows(self) -> bool:
        return False

    def canonical_form(self) -> TileOp | None:
        earlier = self.src.owner
        if isinstance(earlier, ReshapeOp) and not isinstance(earlier.src.owner, ViewOp):
            return self.with_parts(*self.result_types, src=earlier.src)
        return None

    def check(self, shapes: Shapes) -> None:
        check_element("the result", self.dst, element_of(self.src))
        if tile_type(self.dst).has_valid_region:
            raise VerifyException("the result cannot have a valid region")
        rows = _extent(shapes, self.dst, 0, self.rows)
        cols = _extent(shapes, self.dst, 1, self.cols)
        held = shapes.compute("mul", *shapes[self.src].valid)
        made = shapes.compute("mul", rows, cols)
        shapes.require_equal(made, held, "the result needs {} elements")
        shapes.produce(self.dst, rows, cols)


def _extent(shapes: Shapes, result: SSAValue, axis: int, count: SSAValue | None) -> Size:
    """The size that a clause gives, or else the result's type."""
    name, stated = ("rows", "cols")[axis], tile_type(result).valid[axis]
    if count is not None:
        return shapes.count(count, name)
    if stated is None:
        raise VerifyException(f"a result with `?` {name} needs `{name} %n`")
    return stated


@irdl_op_definition
class GatherOp(ElementwiseOp):
    """
    Looks up each integer of `indices` in the same row of `table`. One out of range gives 0.

        dst[row, col] = table[row, indices[row, col]]

    Where the type of either operand has one valid row, that row serves for all. `fused` is as for
    `hist.map`.
    """

    name = "hist.gather"
    ROLES: ClassVar = {"table": Role.TABLE, "indices": Role.POSITIONS}
    POSITIONAL: ClassVar = ("table", "indices")

    table = operand_def(TileType)
    indices = operand_def(TileType)
    dst = output()

    def check(self, shapes: Shapes) -> None:
        check_integer("the indices", self.indices)
        check_element("the result", self.dst, element_of(self.table))
        rows = broadcast(shapes, (self.table, self.indices), self.dst, 0)
        shapes.produce(self.dst, rows, shapes[self.indices].valid_cols)


@irdl_op_definition
class ConstantOp(TileOp):
    """
    A tile with the elements of a two-dimensional tensor.

    ```mlir
    %weights = hist.constant dense<[[1, 2, 1]]> : tensor<1x3xui8> : () -> !hist.tile<1x3xui8>
    ```
    """

    name = "hist.constant"
    POSITIONAL: ClassVar = ()

    dst = output()
    value = prop_def(DenseIntOrFPElementsAttr)

    @property
    def bytes(self) -> bytes:
        """The elements row by row, little-endian."""
        return self.value.data.data

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        shape, kind = self.value.get_shape(), tile_type(self.dst)
        if len(shape) != 2 or self.value.get_element_type() != kind.element_type:
            found = self.value.type
            raise VerifyException(f"the value must be a matrix of {kind.element}, found {found}")
        shapes.produce(self.dst, *shape)


@irdl_op_definition
class IotaOp(TileOp):
    """
    One row of integers that count up from 0: as many as `cols`, or as the result's type says.

    ```mlir
    %positions = hist.iota cols %count : (index) -> !hist.tile<1x?xsi64>
    ```
    """

    name = "hist.iota"

    POSITIONAL: ClassVar = ()
    CLAUSES: ClassVar = ("cols",)

    cols = opt_operand_def(IndexType)
    dst = output()

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        check_integer("the result", self.dst)
        shapes.produce(self.dst, 1, _extent(shapes, self.dst, 1, self.cols))
