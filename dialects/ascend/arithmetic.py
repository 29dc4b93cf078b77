"""Instructions that work on each lane by itself."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, VectorType
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.ascend.base import (
    SIGNATURE,
    RelationAttr,
    is_mask,
    mask_bits,
    mask_type,
    register_bits,
)
from tilehist.dialects.ascend.compute import ComputeOp
from tilehist.dialects.common.primitive import expect_type
from tilehist.dialects.common.types import integer


class BinaryOp(ComputeOp, ABC):
    """Combines two registers lane by lane. Inactive lanes become 0."""

    NARROWEST: ClassVar[int] = 8

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        on_masks = isinstance(self, BitwiseOp) and is_mask(self.lhs.type)
        bits = mask_bits(self.lhs, "lhs") if on_masks else register_bits(self.lhs, "lhs")
        if bits < self.NARROWEST:
            raise VerifyException(f"lhs must have lanes of at least {self.NARROWEST} bits")
        expect_type(self.rhs, self.lhs.type, "rhs")
        expect_type(self.mask, mask_type(bits), "the mask")
        expect_type(self.result, self.lhs.type, "the result")


class BitwiseOp(BinaryOp, ABC):
    """Also combines two masks."""


@irdl_op_definition
class AddOp(BinaryOp):
    """`Add`: `result[i] = mask[i] ? lhs[i] + rhs[i] : 0`, wrapping."""

    name = "ascend.add"


@irdl_op_definition
class SubOp(BinaryOp):
    """`Sub`: `result[i] = mask[i] ? lhs[i] - rhs[i] : 0`, wrapping."""

    name = "ascend.sub"


@irdl_op_definition
class MulOp(BinaryOp):
    """`Mul`: `result[i] = mask[i] ? lhs[i] * rhs[i] : 0`, wrapping, on 16 bits or more."""

    name = "ascend.mul"
    NARROWEST: ClassVar[int] = 16


@irdl_op_definition
class DivOp(BinaryOp):
    """`Div`: `result[i] = mask[i] ? lhs[i] / rhs[i] : 0`, on 16 bits or more. By 0 it is junk."""

    name = "ascend.div"
    NARROWEST: ClassVar[int] = 16


@irdl_op_definition
class ShiftLeftOp(BinaryOp):
    """`ShiftLeft`: `result[i] = mask[i] ? lhs[i] << rhs[i] : 0`. Past the width it is junk."""

    name = "ascend.shift_left"


@irdl_op_definition
class ShiftRightOp(BinaryOp):
    """`ShiftRight`: as `ascend.shift_left`, with zeros coming in from the top."""

    name = "ascend.shift_right"


@irdl_op_definition
class MaxOp(BinaryOp):
    """`Max`: `result[i] = mask[i] ? max(lhs[i], rhs[i]) : 0`, unsigned."""

    name = "ascend.max"


@irdl_op_definition
class MinOp(BinaryOp):
    """`Min`: `result[i] = mask[i] ? min(lhs[i], rhs[i]) : 0`, unsigned."""

    name = "ascend.min"


@irdl_op_definition
class AndOp(BitwiseOp):
    """`And`, of registers or of masks: `result[i] = mask[i] ? lhs[i] & rhs[i] : 0`."""

    name = "ascend.and"


@irdl_op_definition
class OrOp(BitwiseOp):
    """`Or`, of registers or of masks: `result[i] = mask[i] ? lhs[i] | rhs[i] : 0`."""

    name = "ascend.or"


@irdl_op_definition
class XorOp(BitwiseOp):
    """`Xor`, of registers or of masks: `result[i] = mask[i] ? lhs[i] ^ rhs[i] : 0`."""

    name = "ascend.xor"


@irdl_op_definition
class ComparesOp(ComputeOp):
    """
    `Compares`: `result[i] = mask[i] and source[i] <relation> scalar`, unsigned.

    Passing one result as the next mask chains comparisons at no extra cost.
    """

    name = "ascend.compares"

    source = operand_def(VectorType)
    scalar = operand_def(IntegerType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)
    relation = prop_def(RelationAttr)

    assembly_format = f"$relation `,` {SIGNATURE}"

    def verify_(self) -> None:
        bits = register_bits(self.source, "the source")
        expect_type(self.scalar, integer(bits), "the scalar")
        expect_type(self.mask, mask_type(bits), "the mask")
        expect_type(self.result, mask_type(bits), "the result")


@irdl_op_definition
class CompareOp(ComputeOp):
    """`Compare`: `result[i] = mask[i] and lhs[i] <relation> rhs[i]`, unsigned."""

    name = "ascend.compare"

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)
    relation = prop_def(RelationAttr)

    assembly_format = f"$relation `,` {SIGNATURE}"

    def verify_(self) -> None:
        bits = register_bits(self.lhs, "lhs")
        expect_type(self.rhs, self.lhs.type, "rhs")
        expect_type(self.mask, mask_type(bits), "the mask")
        expect_type(self.result, mask_type(bits), "the result")


@irdl_op_definition
class SelectOp(ComputeOp):
    """`Select`: `result[i] = mask[i] ? if_true[i] : if_false[i]`."""

    name = "ascend.select"

    if_true = operand_def(VectorType)
    if_false = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        bits = register_bits(self.if_true, "if_true")
        expect_type(self.if_false, self.if_true.type, "if_false")
        expect_type(self.mask, mask_type(bits), "the mask")
        expect_type(self.result, self.if_true.type, "the result")
