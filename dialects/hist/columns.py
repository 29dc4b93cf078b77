"""Ops that read a tile down its columns."""

from typing import ClassVar

from xdsl.dialects.builtin import I64, IndexType, IntegerAttr, UnitAttr
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def

from tilehist.dialects.hist.base import BINS, TileOp
from tilehist.dialects.hist.counts import CountingOp
from tilehist.dialects.hist.facts import Role, Tier
from tilehist.dialects.hist.maps import repeats
from tilehist.dialects.hist.rank_lists import MOST_WANTED
from tilehist.dialects.hist.rules import check_byte, check_element, check_unsigned
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of
from tilehist.runtime.sizes import Size


@irdl_op_definition
class TransposeOp(TileOp):
    """
    Turns columns into rows.

        dst[col, row] = src[row, col]

    ```mlir
    %planes = hist.transpose %pixels : (!hist.tile<?x3xui8>) -> !hist.tile<3x?xui8>
    ```
    """

    name = "hist.transpose"
    POSITIONAL: ClassVar = ("src",)

    src = operand_def(TileType)
    dst = output()

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        check_element("the result", self.dst, element_of(self.src))
        shapes.produce(self.dst, shapes[self.src].valid_cols, shapes[self.src].valid_rows)


@irdl_op_definition
class ColumnHistogramOp(CountingOp):
    """
    An unfiltered `hist.histogram` down each column. The result has a row for each column.

    ```mlir
    %counts = hist.column_histogram %pixels byte 0 : (!hist.tile<?x3xui8>) -> !hist.tile<3x256xui32>
    ```
    """

    name = "hist.column_histogram"
    TIER: ClassVar = Tier.FUSED
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("byte", "frequencies")

    src = operand_def(TileType)
    dst = output()
    byte = prop_def(IntegerAttr[I64])
    frequencies = opt_prop_def(UnitAttr)

    @property
    def cumulative(self) -> bool:
        return self.frequencies is None

    def largest_count(self, shapes: Shapes) -> Size:
        return shapes[self.src].valid_rows

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        check_byte(self.byte.value.data, self.src)
        check_unsigned("the result", self.dst)
        shapes.produce(self.dst, shapes[self.src].valid_cols, BINS)


@irdl_op_definition
class ColumnKthOp(TileOp):
    """
    `hist.kth_value` down each column. The result is one row.

    ```mlir
    %median = hist.column_kth %frames, %k : (!hist.tile<9x?xf32>, index) -> !hist.tile<1x?xf32>
    ```
    """

    name = "hist.column_kth"
    TIER: ClassVar = Tier.FUSED
    POSITIONAL: ClassVar = ("src", "k")
    CLAUSES: ClassVar = ("largest",)

    src = operand_def(TileType)
    k = operand_def(IndexType)
    values = output()
    largest = opt_prop_def(UnitAttr)

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        shape, k = shapes[self.src], shapes.number(self.k)
        shapes.require(1, k, "k counts from 1, found {large}")
        shapes.require(k, shape.valid_rows, "k is {small}, but a column has only {large} elements")
        check_element("the values", self.values, element_of(self.src))
        shapes.produce(self.values, 1, shape.valid_cols)


@irdl_op_definition
class ColumnKthValuesOp(TileOp):
    """
    The values of `hist.kth_values` down each column. Ranks and values have a row for each rank.

        values[j, col] = sort(src[:, col])[min(ranks[j, col], rows) - 1]

    `ranks` may have one column for all.

    ```mlir
    %middles = hist.column_kth_values %frames, %ranks
        : (!hist.tile<10x?xf32>, !hist.tile<2x1xui64>) -> !hist.tile<2x?xf32>
    ```
    """

    name = "hist.column_kth_values"
    TIER: ClassVar = Tier.FUSED
    ROLES: ClassVar = {"ranks": Role.RANKS}
    POSITIONAL: ClassVar = ("src", "ranks")
    CLAUSES: ClassVar = ("largest",)

    src = operand_def(TileType)
    ranks = operand_def(TileType)
    values = output()
    largest = opt_prop_def(UnitAttr)

    @property
    def by_rows(self) -> bool:
        return False

    def check(self, shapes: Shapes) -> None:
        check_unsigned("ranks", self.ranks)
        cols, ranks = shapes[self.src].valid_cols, shapes[self.ranks]
        if not repeats(self.ranks, 1):
            complaint = "ranks needs {small} valid columns, found {large}"
            shapes.require(cols, ranks.valid_cols, complaint)
        complaint = "there are at most {large} ranks for a column, found {small}"
        shapes.require(ranks.valid_rows, MOST_WANTED, complaint)
        check_element("the values", self.values, element_of(self.src))
        shapes.produce(self.values, ranks.valid_rows, cols)
