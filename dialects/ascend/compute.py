"""Instructions from registers to registers."""

from abc import ABC

from xdsl.dialects.builtin import IntegerType, VectorType, i32
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.ascend.base import (
    SIGNATURE,
    CountingAttr,
    HalfAttr,
    RegisterOp,
    RelationAttr,
    is_mask,
    mask_bits,
    mask_type,
    register_bits,
    register_type,
)
from tilehist.dialects.common.primitive import expect_type
from tilehist.dialects.common.types import integer


class ComputeOp(RegisterOp, ABC):
    traits = traits_def(Pure())


@irdl_op_definition
class HistogramsOp(ComputeOp):
    """
    `Histograms`: adds the counts of 256 bytes onto 128 counters of 16 bits.

    With `base` 0 for `low` (BIN0) and 128 for `high` (BIN1):

        frequency:   result[n] = counters[n] + #{i : mask[i] and source[i] == base + n}
        accumulate:  result[n] = counters[n] + #{i : mask[i] and source[i] <= base + n}

    ```mlir
    %low = ascend.histograms low, accumulate, %counters, %source, %mask
        : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    ```

    The manual does not say what a count above 65,535 becomes, so the interpreter stops there.
    """

    name = "ascend.histograms"

    counters = operand_def(VectorType)
    source = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)
    half = prop_def(HalfAttr)
    counting = prop_def(CountingAttr)

    assembly_format = f"$half `,` $counting `,` {SIGNATURE}"

    def verify_(self) -> None:
        expect_type(self.counters, register_type(16), "the counters")
        expect_type(self.source, register_type(8), "the source")
        expect_type(self.mask, mask_type(8), "the mask")
        expect_type(self.result, register_type(16), "the result")


@irdl_op_definition
class CreateMaskOp(ComputeOp):
    """`CreateMask`: every lane is active."""

    name = "ascend.create_mask"

    result = result_def(VectorType)

    assembly_format = "attr-dict `:` type($result)"

    def verify_(self) -> None:
        mask_bits(self.result, "the result")


@irdl_op_definition
class UpdateMaskOp(ComputeOp):
    """`UpdateMask`: `result[i] = i < count`, and `rest = max(count - lanes, 0)`."""

    name = "ascend.update_mask"

    count = operand_def(i32)
    result = result_def(VectorType)
    rest = result_def(i32)

    def verify_(self) -> None:
        mask_bits(self.result, "the result")


@irdl_op_definition
class UnpackMaskOp(ComputeOp):
    """`UnPack` of a mask: its `low` or `high` half, for lanes of twice the width."""

    name = "ascend.unpack_mask"

    mask = operand_def(VectorType)
    result = result_def(VectorType)
    half = prop_def(HalfAttr)

    assembly_format = f"$half `,` {SIGNATURE}"

    def verify_(self) -> None:
        if mask_bits(self.result, "the result") != 2 * mask_bits(self.mask):
            raise VerifyException(
                f"the result must have half the lanes of the mask, found {self.result.type}"
            )


@irdl_op_definition
class DuplicateOp(ComputeOp):
    """`Duplicate`: `result[i] = scalar`."""

    name = "ascend.duplicate"

    scalar = operand_def(IntegerType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        expect_type(self.scalar, integer(register_bits(self.result, "the result")), "the scalar")


@irdl_op_definition
class ArangeOp(ComputeOp):
    """`Arange`: `result[i] = start + i`, wrapping."""

    name = "ascend.arange"

    start = operand_def(IntegerType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        expect_type(self.start, integer(register_bits(self.result, "the result")), "the start")


class BinaryOp(ComputeOp, ABC):
    """Combines two registers lane by lane. Inactive lanes become 0."""

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        on_masks = isinstance(self, BitwiseOp) and is_mask(self.lhs.type)
        bits = mask_bits(self.lhs, "lhs") if on_masks else register_bits(self.lhs, "lhs")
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
class MinOp(BinaryOp):
    """`Min`: `result[i] = mask[i] ? min(lhs[i], rhs[i]) : 0`, unsigned."""

    name = "ascend.min"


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


class ShuffleOp(ComputeOp, ABC):
    """Rearranges the lanes, of up to 32 bits, of two registers."""

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    first = result_def(VectorType)
    second = result_def(VectorType)

    def verify_(self) -> None:
        register_bits(self.lhs, "lhs", widest=32)
        expect_type(self.rhs, self.lhs.type, "rhs")
        for result in self.results:
            expect_type(result, self.lhs.type, "each result")


@irdl_op_definition
class InterleaveOp(ShuffleOp):
    """`Interleave`: the two results, end to end, are `lhs[0], rhs[0], lhs[1], rhs[1], ...`."""

    name = "ascend.interleave"


@irdl_op_definition
class DeinterleaveOp(ShuffleOp):
    """`DeInterleave`: the even lanes of `lhs` followed by `rhs`, and the odd lanes."""

    name = "ascend.deinterleave"
