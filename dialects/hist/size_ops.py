"""Ops on the sizes of tiles."""

from xdsl.dialects.builtin import I64, IndexType, IntegerAttr, StringAttr, UnitAttr, i64
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.tile import TileType


@irdl_op_definition
class DimOp(IRDLOperation):
    """
    A tile's valid rows (axis 0) or columns (axis 1), or with `stored` those of its storage.

    ```mlir
    %cols = hist.dim %src axis 1 : !hist.tile<?x?xf32>
    ```
    """

    name = "hist.dim"

    tile = operand_def(TileType)
    axis = prop_def(IntegerAttr[I64])
    stored = opt_prop_def(UnitAttr)
    size = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "$tile `axis` $axis (`stored` $stored^)? attr-dict `:` type($tile)"

    def __init__(self, tile: SSAValue, axis: int, *, stored: bool = False) -> None:
        properties = {"axis": IntegerAttr(axis, i64), "stored": UnitAttr() if stored else None}
        super().__init__(operands=[tile], result_types=[IndexType()], properties=properties)

    @property
    def position(self) -> int:
        """Which it is of rows, columns, valid rows and valid columns."""
        return self.axis.value.data + 2 * (self.stored is None)

    def verify_(self) -> None:
        if self.axis.value.data not in (0, 1):
            raise VerifyException(f"a tile has axes 0 and 1, found axis {self.axis.value.data}")


@irdl_op_definition
class RequireOp(IRDLOperation):
    """
    Refuses, before anything runs, a call in which `small <= large` does not hold.

    The complaint may mention the two as `{small}` and `{large}`. Optimisation leaves one in place
    of an op that it removes, so that inputs which that op refused are still refused.

    ```mlir
    hist.require %k, %cols, "k is {small}, but a row has only {large} elements"
    ```
    """

    name = "hist.require"

    small = operand_def(IndexType)
    large = operand_def(IndexType)
    complaint = prop_def(StringAttr)

    assembly_format = "$small `,` $large `,` $complaint attr-dict"

    def __init__(self, small: SSAValue, large: SSAValue, complaint: str) -> None:
        super().__init__(operands=[small, large], properties={"complaint": StringAttr(complaint)})

    def verify_(self) -> None:
        if not self.complaint.data.isprintable():
            raise VerifyException("the complaint must be one line of printable text")
