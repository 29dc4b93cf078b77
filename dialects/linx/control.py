"""
Loops and branches. A value that they hand on keeps one type throughout, so that after allocation
nothing is left to move.
"""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    operand_def,
    prop_def,
    region_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import HasParent, IsTerminator
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.linx.scalar import check_relation
from tilehist.dialects.linx.types import RegisterType, TileType

_TEST = "$relation $rl `,` $rr"
_TYPES = "`:` functional-type(operands, results)"


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends the body of a `linx.loop` or an arm of a `linx.if`, with the values that it hands on."""

    name = "linx.yield"

    values = var_operand_def(RegisterType | TileType)

    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(LoopOp, IfOp)))

    assembly_format = "attr-dict ($values^ `:` type($values))?"


@irdl_op_definition
class RepeatOp(IRDLOperation):
    """Ends the body of a `linx.while`, which runs again with `values` if the relation holds."""

    name = "linx.repeat"

    relation = prop_def(StringAttr)
    rl = operand_def(RegisterType)
    rr = operand_def(RegisterType)
    values = var_operand_def(RegisterType | TileType)

    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(WhileOp)))

    assembly_format = f"{_TEST} (`,` $values^)? attr-dict `:` type(operands)"

    def verify_(self) -> None:
        check_relation(self.relation)


def end_of(block: Block) -> YieldOp | RepeatOp:
    assert isinstance(block.last_op, YieldOp | RepeatOp)
    return block.last_op


class CarryingOp(IRDLOperation, ABC):
    """A loop, which carries registers and tiles from run to run."""

    END: ClassVar[type[YieldOp | RepeatOp]]

    final = var_result_def(RegisterType | TileType)
    body = region_def("single_block")

    @property
    def starting(self) -> Sequence[SSAValue]:
        """The carried values before the loop: its last operands."""
        raise NotImplementedError

    @property
    def end(self) -> YieldOp | RepeatOp:
        return end_of(self.body.block)

    @property
    def carried(self) -> list[tuple[SSAValue, SSAValue, SSAValue, SSAValue]]:
        """Each carried value before the loop, at the start and the end of a run, and after it."""
        versions = (self.starting, self.body.block.args, self.end.values, self.final)
        return list(zip(*versions, strict=True))

    def verify_(self) -> None:
        block = self.body.block
        if not isinstance(block.last_op, self.END):
            raise VerifyException(f"its body must end in {self.END.name}")
        versions = (block.arg_types, self.end.values.types, self.result_types)
        if any(tuple(types) != tuple(value.type for value in self.starting) for types in versions):
            raise VerifyException("a carried value must keep one type, from operand to result")


@irdl_op_definition
class LoopOp(CarryingOp):
    """
    Runs its body `times` times, at least once, carrying registers and tiles from run to run.

    ```mlir
    %end = linx.loop %times, %start : (!linx.reg, !linx.reg) -> !linx.reg {
    ^bb0(%row: !linx.reg):
      %next = linx.addi %row, 512 : (!linx.reg) -> !linx.reg
      linx.yield %next : !linx.reg
    }
    ```

    It becomes a label and a `C.BSTART.STD COND` block that counts the register of `times` down to
    zero. A carried value keeps one type throughout, so allocation leaves nothing to move.
    """

    name = "linx.loop"
    END: ClassVar = YieldOp

    times = operand_def(RegisterType)
    initial = var_operand_def(RegisterType | TileType)

    assembly_format = f"$times (`,` $initial^)? {_TYPES} $body attr-dict-with-keyword"

    @property
    def starting(self) -> Sequence[SSAValue]:
        return self.initial


@irdl_op_definition
class WhileOp(CarryingOp):
    """
    Enters its body if the relation holds, and runs it again while that of its `linx.repeat` does.

    ```mlir
    %end = linx.while "lt" %start, %stop, %start : (!linx.reg, !linx.reg, !linx.reg) -> !linx.reg {
    ^bb0(%col: !linx.reg):
      %next = linx.addi %col, 1 : (!linx.reg) -> !linx.reg
      linx.repeat "lt" %next, %stop, %next : !linx.reg, !linx.reg, !linx.reg
    }
    ```

    Each test is a `setc` in a `C.BSTART.STD COND` block. `"eq" %x, %x` needs no test to enter.
    """

    name = "linx.while"
    END: ClassVar = RepeatOp

    relation = prop_def(StringAttr)
    rl = operand_def(RegisterType)
    rr = operand_def(RegisterType)
    initial = var_operand_def(RegisterType | TileType)

    assembly_format = f"{_TEST} (`,` $initial^)? {_TYPES} $body attr-dict-with-keyword"

    @property
    def starting(self) -> Sequence[SSAValue]:
        return self.initial

    def verify_(self) -> None:
        check_relation(self.relation)
        super().verify_()


@irdl_op_definition
class IfOp(IRDLOperation):
    """Runs its first arm if the relation holds, and otherwise its second. It gives no tiles."""

    name = "linx.if"

    relation = prop_def(StringAttr)
    rl = operand_def(RegisterType)
    rr = operand_def(RegisterType)
    chosen = var_result_def(RegisterType)
    then = region_def("single_block")
    otherwise = region_def("single_block")

    assembly_format = f"{_TEST} {_TYPES} $then `else` $otherwise attr-dict-with-keyword"

    def verify_(self) -> None:
        check_relation(self.relation)
        for arm in (self.then.block, self.otherwise.block):
            ends_well = isinstance(arm.last_op, YieldOp) and not arm.args
            if not ends_well or end_of(arm).values.types != self.result_types:
                raise VerifyException("each arm must end in a linx.yield of the results' types")
