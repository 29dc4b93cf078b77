"""Ops that bring a value into a register, and cost no instruction of their own."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import I64, IndexType, IntegerAttr, IntegerType, MemRefType
from xdsl.dialects.func import FuncOp
from xdsl.irdl import irdl_op_definition, operand_def, prop_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import as_memref
from tilehist.dialects.linx.scalar import ScalarOp
from tilehist.dialects.linx.types import argument_place, register_of

MAX_FRAME_BYTES = 4 << 20
"""Half of the stack of our model, and of Linux by default."""


class FixedOp(ScalarOp, ABC):
    """An op whose value is already in a certain place."""

    IS_CONTEXT_FREE: ClassVar[bool] = False

    @property
    def place(self) -> str:
        raise NotImplementedError

    def verify_(self) -> None:
        if (found := register_of(self.rd)) not in ("", self.place):
            raise VerifyException(f"this value arrives in {self.place}, not {found}")


class ParameterOp(FixedOp, ABC):
    @property
    def place(self) -> str:
        assert self.parent is not None
        return argument_place(self.parent.args.index(self.operands[0]))

    def verify_(self) -> None:
        (argument,) = self.operands
        in_function = isinstance(self.parent_op(), FuncOp) and argument.owner is self.parent
        if not in_function or not isinstance(self.prev_op, ParameterOp | None):
            raise VerifyException("it must take an argument, at the start of its function")
        if sum(isinstance(use.operation, ParameterOp) for use in argument.uses) > 1:
            raise VerifyException("an argument is taken only once")
        super().verify_()


@irdl_op_definition
class AddressOp(ParameterOp):
    """
    The address of a function's buffer. Argument n arrives in `an`, or from the ninth on the stack.

    These ops and `linx.argument` open their function, one to an argument at most.
    """

    name = "linx.address"

    buffer = operand_def(MemRefType)


@irdl_op_definition
class ArgumentOp(ParameterOp):
    """A number that the function is given, such as a size. It arrives as an address does."""

    name = "linx.argument"

    number = operand_def(IndexType | IntegerType)


@irdl_op_definition
class ZeroOp(FixedOp):
    """The register `zero`."""

    name = "linx.zero"

    assembly_format = "attr-dict `:` type($rd)"

    @property
    def place(self) -> str:
        return "zero"


@irdl_op_definition
class FrameOp(FixedOp):
    """The address of `bytes` bytes of stack, which is `sp`. A function has one at most."""

    name = "linx.frame"

    bytes = prop_def(IntegerAttr[I64])

    assembly_format = "$bytes attr-dict `:` type($rd)"

    @property
    def place(self) -> str:
        return "sp"

    def verify_(self) -> None:
        if not isinstance(self.parent_op(), FuncOp) or not isinstance(
            self.prev_op, ParameterOp | None
        ):
            raise VerifyException("it must directly follow the arguments of its function")
        if not 0 <= self.bytes.value.data <= MAX_FRAME_BYTES:
            raise VerifyException(f"a frame holds at most {MAX_FRAME_BYTES:,} bytes of buffers")
        super().verify_()


@irdl_op_definition
class PointerOp(ScalarOp):
    """
    The address of `buffer[position]`, for a tile op that stands among `memref` and `arith` ops.

    `convert-scf-to-linx` replaces it by the instructions that compute it.
    """

    name = "linx.pointer"

    buffer = operand_def(MemRefType)
    position = operand_def(IndexType)

    def verify_(self) -> None:
        kind = as_memref(self.buffer.type)
        if kind is None or kind.get_num_dims() != 1:
            raise VerifyException("its buffer must have one dimension")


@irdl_op_definition
class NumberOp(ScalarOp):
    """An integer, zero-extended, for a tile op. `convert-scf-to-linx` removes it."""

    name = "linx.number"

    number = operand_def(IndexType | IntegerType)
