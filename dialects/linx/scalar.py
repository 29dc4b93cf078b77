"""Addresses, constants and loops."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import I64, IntegerAttr, MemRefType, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    operand_def,
    opt_operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import HasParent, IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.linx import isa
from tilehist.dialects.linx.types import RegisterType, TileType, register_of

_TYPES = "attr-dict `:` functional-type(operands, results)"


class ScalarOp(IRDLOperation, ABC):
    """An op that gives one register."""

    rd = result_def(RegisterType)

    assembly_format: ClassVar[str | None] = f"operands {_TYPES}"

    def __init__(self, *operands: SSAValue) -> None:
        super().__init__(operands=operands, result_types=[RegisterType.named()])


@irdl_op_definition
class AddressOp(ScalarOp):
    """
    The address of a function's buffer. It costs no instruction: argument n arrives in `an`.

    These ops open their function, one to an argument at most.
    """

    name = "linx.address"

    buffer = operand_def(MemRefType)

    traits = traits_def(Pure())

    @property
    def position(self) -> int:
        assert self.parent is not None
        return self.parent.args.index(self.buffer)

    def verify_(self) -> None:
        in_function = isinstance(self.parent_op(), FuncOp) and self.buffer.owner is self.parent
        if not in_function or not isinstance(self.prev_op, AddressOp | None):
            raise VerifyException("it must take an argument, at the start of its function")
        if sum(isinstance(use.operation, AddressOp) for use in self.buffer.uses) > 1:
            raise VerifyException("an argument's address is taken only once")
        if self.position >= len(isa.ARGUMENT_REGISTERS):
            raise VerifyException("only the first 8 arguments arrive in registers")
        if register_of(self.rd) not in ("", arrives := isa.ARGUMENT_REGISTERS[self.position]):
            raise VerifyException(f"this argument arrives in {arrives}, not {register_of(self.rd)}")


class ImmediateOp(IRDLOperation, ABC):
    """An op that gives one register, from a number in the instruction."""

    RANGE: ClassVar[range] = range(1 << isa.IMMEDIATE_BITS)

    imm = prop_def(IntegerAttr[I64])
    rd = result_def(RegisterType)

    assembly_format: ClassVar[str | None] = f"($rs^ `,`)? $imm {_TYPES}"

    def __init__(self, immediate: int, *operands: SSAValue | None) -> None:
        properties = {"imm": IntegerAttr(immediate, i64)}
        super().__init__(
            operands=operands, result_types=[RegisterType.named()], properties=properties
        )

    @property
    def immediate(self) -> int:
        return self.imm.value.data

    def verify_(self) -> None:
        if self.immediate not in self.RANGE:
            raise VerifyException(
                f"the number must be from {self.RANGE[0]} to {self.RANGE[-1]}, "
                f"found {self.immediate}"
            )


@irdl_op_definition
class AddiOp(ImmediateOp):
    """`addi`: `rd = rs + imm`, for `imm` from 0 to 4095. Without `rs` it reads `zero`."""

    name = "linx.addi"

    rs = opt_operand_def(RegisterType)


@irdl_op_definition
class SubiOp(ImmediateOp):
    """`subi`: `rd = rs - imm`, for `imm` from 0 to 4095. Without `rs` it reads `zero`."""

    name = "linx.subi"

    rs = opt_operand_def(RegisterType)


@irdl_op_definition
class LuiOp(ImmediateOp):
    """`lui`: `rd = imm << 12`, for a signed `imm` of 20 bits."""

    name = "linx.lui"
    RANGE: ClassVar = range(-(1 << isa.UPPER_IMMEDIATE_BITS - 1), 1 << isa.UPPER_IMMEDIATE_BITS - 1)

    assembly_format = "$imm attr-dict `:` type($rd)"


@irdl_op_definition
class ShiftOp(ImmediateOp):
    """`add zero, rs<<imm`: `rd = rs << imm`, for `imm` from 0 to 31."""

    name = "linx.shift"
    RANGE: ClassVar = range(32)

    rs = operand_def(RegisterType)

    assembly_format = f"$rs `,` $imm {_TYPES}"


@irdl_op_definition
class AddOp(ScalarOp):
    """`add`: `rd = rl + rr`."""

    name = "linx.add"

    rl = operand_def(RegisterType)
    rr = operand_def(RegisterType)


@irdl_op_definition
class MoveOp(ScalarOp):
    """`c.movr`: `rd = rs`."""

    name = "linx.movr"

    rs = operand_def(RegisterType)


@irdl_op_definition
class LoopOp(IRDLOperation):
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

    times = operand_def(RegisterType)
    initial = var_operand_def(RegisterType | TileType)
    final = var_result_def(RegisterType | TileType)
    body = region_def("single_block")

    assembly_format = (
        "$times (`,` $initial^)? `:` functional-type(operands, results) "
        "$body attr-dict-with-keyword"
    )

    def __init__(self, times: SSAValue, initial: Sequence[SSAValue], body: Block) -> None:
        super().__init__(
            operands=[times, initial], result_types=[body.arg_types], regions=[Region(body)]
        )

    @property
    def end(self) -> "YieldOp":
        end = self.body.block.last_op
        assert isinstance(end, YieldOp)
        return end

    @property
    def carried(self) -> list[tuple[SSAValue, SSAValue, SSAValue, SSAValue]]:
        """Each carried value before the loop, at the start and the end of a run, and after it."""
        stages = (self.initial, self.body.block.args, self.end.operands, self.final)
        return list(zip(*stages, strict=True))

    def verify_(self) -> None:
        block = self.body.block
        if not isinstance(block.last_op, YieldOp):
            raise VerifyException("its body must end in linx.yield")
        stages = (block.arg_types, block.last_op.operand_types, self.result_types)
        if any(tuple(types) != tuple(self.initial.types) for types in stages):
            raise VerifyException("a carried value must keep one type, from operand to result")


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends the body of a `linx.loop`, with the values that it carries on."""

    name = "linx.yield"

    values = var_operand_def(RegisterType | TileType)

    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(LoopOp)))

    assembly_format = "attr-dict ($values^ `:` type($values))?"

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])
