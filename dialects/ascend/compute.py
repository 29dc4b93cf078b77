"""Instructions that make registers and masks, and those that work across lanes."""

from abc import ABC

from xdsl.dialects.builtin import IntegerType, VectorType, i32
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.ascend.base import (
    SIGNATURE,
    CountingAttr,
    HalfAttr,
    Reduction,
    ReductionAttr,
    RegisterOp,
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


@irdl_op_definition
class ReduceOp(ComputeOp):
    """
    `Reduce`: the `sum`, `min` or `max` of the active lanes, in lane 0. The other lanes are junk.

    Lanes have 16 bits or more, and a sum of 16-bit lanes has 32. With no lane active the result is
    0, or all ones for `min`.
    """

    name = "ascend.reduce"

    source = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)
    reduction = prop_def(ReductionAttr)

    assembly_format = f"$reduction `,` {SIGNATURE}"

    def verify_(self) -> None:
        if (bits := register_bits(self.source, "the source")) < 16:
            raise VerifyException("the source must have lanes of at least 16 bits")
        expect_type(self.mask, mask_type(bits), "the mask")
        widened = max(bits, 32) if self.reduction.data is Reduction.SUM else bits
        expect_type(self.result, register_type(widened), "the result")


@irdl_op_definition
class BroadcastOp(ComputeOp):
    """`Duplicate` of a register: `result[i] = mask[i] ? source[0] : 0`."""

    name = "ascend.broadcast"

    source = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        expect_type(self.mask, mask_type(register_bits(self.source, "the source")), "the mask")
        expect_type(self.result, self.source.type, "the result")


@irdl_op_definition
class UnsqueezeOp(ComputeOp):
    """`Unsqueeze`: `result[i]` is the number of active lanes below `i`. Up to 32 bits."""

    name = "ascend.unsqueeze"

    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        bits = register_bits(self.result, "the result", widest=32)
        expect_type(self.mask, mask_type(bits), "the mask")


@irdl_op_definition
class PermuteOp(ComputeOp):
    """`Gather` within a register: `result[i] = source[indices[i] % lanes]`. Up to 32 bits."""

    name = "ascend.permute"

    source = operand_def(VectorType)
    indices = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        register_bits(self.source, "the source", widest=32)
        expect_type(self.indices, self.source.type, "the indices")
        expect_type(self.result, self.source.type, "the result")
