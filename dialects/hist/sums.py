"""Combining the elements along an axis: into one, or into running sums."""

from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import I64, IntegerAttr, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def

from tilehist.dialects.hist.base import TileOp
from tilehist.dialects.hist.clauses import Reduction, ReductionAttr
from tilehist.dialects.hist.facts import Combiner
from tilehist.dialects.hist.rules import check_axis, check_element, check_integer
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of
from tilehist.runtime.elements import Kind


@irdl_op_definition
class ReduceOp(TileOp):
    """
    Combines elements `by add`, `min` or `max`: down each column (axis 0) or along each row (1).

        dst[row, 0] = src[row, 0] + src[row, 1] + ...

    A sum may have another integer type, to which each element is first converted, and in which it
    wraps. Of no elements, the sum is 0, the minimum is the type's largest value, and the maximum
    its smallest.

    Floats have only `min` and `max`. Any NaN among them gives `np.nan`, -0.0 is below 0.0, and no
    elements give an infinity.

    ```mlir
    %totals = hist.reduce %src by add axis 1 : (!hist.tile<4x9xui8>) -> !hist.tile<4x1xui64>
    ```
    """

    name = "hist.reduce"
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("by", "axis")

    src = operand_def(TileType)
    dst = output()
    by = prop_def(ReductionAttr)
    axis = prop_def(IntegerAttr[I64])

    @property
    def by_rows(self) -> bool:
        return self.axis.value.data == 1

    @property
    def combiner(self) -> Combiner | None:
        if not self.by_rows:
            return None
        return self._extreme_float if element_of(self.dst).kind is Kind.FLOAT else self.operation

    def _extreme_float(self, lhs: SSAValue, rhs: SSAValue) -> list[Operation]:
        """Negative floats are in the opposite order to their bits. `np.nan` is above them all."""
        element, largest = element_of(self.dst), arith.MaxSIOp(lhs, rhs)
        if self.by.data is Reduction.MAX:
            zero = arith.ConstantOp(IntegerAttr(0, element.bits))
            negative, nearer = arith.CmpiOp(largest, zero, "slt"), arith.MinUIOp(lhs, rhs)
            return [largest, zero, negative, nearer, arith.SelectOp(negative, nearer, largest)]
        zero, nan = (arith.ConstantOp(IntegerAttr(n, element.bits)) for n in (0, element.nan))
        smallest, further = arith.MinSIOp(lhs, rhs), arith.MaxUIOp(lhs, rhs)
        negative, is_nan = arith.CmpiOp(smallest, zero, "slt"), arith.CmpiOp(largest, nan, "eq")
        number = arith.SelectOp(negative, further, smallest)
        steps = [largest, zero, nan, smallest, further, negative, is_nan, number]
        return [*steps, arith.SelectOp(is_nan, nan, number)]

    @property
    def operation(self) -> type[arith.SignlessIntegerBinaryOperation]:
        """What combines two integers."""
        is_signed = element_of(self.dst).kind is Kind.SIGNED
        if self.by.data is Reduction.MIN:
            return arith.MinSIOp if is_signed else arith.MinUIOp
        if self.by.data is Reduction.MAX:
            return arith.MaxSIOp if is_signed else arith.MaxUIOp
        return arith.AddiOp

    @property
    def identity(self) -> int:
        """The bits of the result for no elements."""
        element = element_of(self.dst)
        if element.kind is Kind.FLOAT:
            return element.infinity | (element.sign_bit * (self.by.data is Reduction.MAX))
        smallest = element.sign_bit * (element.kind is Kind.SIGNED)
        bits = {
            Reduction.ADD: 0,
            Reduction.MIN: element.all_ones ^ smallest,
            Reduction.MAX: smallest,
        }
        return bits[self.by.data]

    def check(self, shapes: Shapes) -> None:
        check_axis(self.axis.value.data)
        if self.by.data is Reduction.ADD:
            check_integer("the source", self.src)
            check_integer("the result", self.dst)
        else:
            check_element("the result", self.dst, element_of(self.src))
        rows, cols = shapes[self.src].valid
        shapes.produce(self.dst, *((rows, 1) if self.by_rows else (1, cols)))


@irdl_op_definition
class ScanOp(TileOp):
    """
    The running sums along each row. With `exclusive`, each leaves out its own element.

        dst[row, col] = src[row, 0] + ... + src[row, col]

    Each element is first converted to the result's integer type, in which the sums wrap.

    Floats keep their type, and are added strictly from left to right, each sum rounded, as in
    `np.cumsum`. The first keeps its bits, and any later NaN is `np.nan`.
    """

    name = "hist.scan"
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("exclusive",)

    src = operand_def(TileType)
    dst = output()
    exclusive = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        if element_of(self.src).kind is Kind.FLOAT:
            check_element("the result", self.dst, element_of(self.src))
        else:
            check_integer("the result", self.dst)
        shapes.produce(self.dst, *shapes[self.src].valid)
