"""Ops that read the sizes of tiles, and ops that make demands of a call."""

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

from tilehist.dialects.hist.tile import TileType, element_of
from tilehist.runtime.elements import Kind
from tilehist.runtime.signature import CHECKED_KINDS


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
class SizeOp(IRDLOperation):
    """
    The size that has this name in the `tilehist.shape` of one of the function's arguments.

    ```mlir
    %heads = hist.size "heads"
    ```
    """

    name = "hist.size"

    called = prop_def(StringAttr)
    size = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "$called attr-dict"

    def __init__(self, called: str) -> None:
        super().__init__(result_types=[IndexType()], properties={"called": StringAttr(called)})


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


@irdl_op_definition
class CheckOp(IRDLOperation):
    """
    Fails the call if any element of an unsigned tile is not 0.

    `kind` is `ValueError`, `IndexError` or `OverflowError`: what a caller in Python gets, with the
    complaint and this op's line. The function still runs to its end. `hist-split-checks` gives it a
    twin that reports the failure.

    ```mlir
    hist.check %is_outside, "IndexError", "an index is out of bounds" : !hist.tile<1x?xui8>
    ```
    """

    name = "hist.check"

    failing = operand_def(TileType)
    kind = prop_def(StringAttr)
    complaint = prop_def(StringAttr)

    assembly_format = "$failing `,` $kind `,` $complaint attr-dict `:` type($failing)"

    def __init__(self, failing: SSAValue, kind: str, complaint: str) -> None:
        properties = {"kind": StringAttr(kind), "complaint": StringAttr(complaint)}
        super().__init__(operands=[failing], properties=properties)

    def verify_(self) -> None:
        if element_of(self.failing).kind is not Kind.UNSIGNED:
            raise VerifyException(f"it takes unsigned elements, found {element_of(self.failing)}")
        if self.kind.data not in CHECKED_KINDS:
            raise VerifyException(f"the kind must be one of: {', '.join(CHECKED_KINDS)}")
        if not self.complaint.data.isprintable() or " @ " in self.complaint.data:
            raise VerifyException("the complaint must be one line of printable text, without ` @ `")
