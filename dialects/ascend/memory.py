"""Instructions between registers and local memory. An offset counts the pointer's elements."""

from xdsl.dialects.builtin import VectorType, i32
from xdsl.irdl import irdl_op_definition, operand_def, result_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.ascend.base import (
    OPERAND_TYPES,
    LocalType,
    RegisterOp,
    StreamType,
    local_bits,
    mask_type,
    register_bits,
    register_type,
)
from tilehist.dialects.common.primitive import expect_type


@irdl_op_definition
class LoadOp(RegisterOp):
    """
    `LoadAlign`: 256 bytes from an address that is a multiple of 32, as lanes of any width.

    A load has no mask. Bytes past the data are junk, and all of them must lie in local memory.
    """

    name = "ascend.load"

    pointer = operand_def(LocalType)
    offset = operand_def(i32)
    result = result_def(VectorType)

    def verify_(self) -> None:
        register_bits(self.result, "the result")


@irdl_op_definition
class LoadDeinterleavedOp(RegisterOp):
    """`LoadAlign` with `DIST_DINTLV`: of 512 bytes, the even lanes and the odd lanes."""

    name = "ascend.load_deinterleaved"

    pointer = operand_def(LocalType)
    offset = operand_def(i32)
    even = result_def(VectorType)
    odd = result_def(VectorType)

    def verify_(self) -> None:
        register_bits(self.even, "each result", widest=32)
        expect_type(self.odd, self.even.type, "each result")


@irdl_op_definition
class StoreOp(RegisterOp):
    """`StoreAlign`: writes the active lanes, from an address that is a multiple of 32."""

    name = "ascend.store"

    pointer = operand_def(LocalType)
    offset = operand_def(i32)
    source = operand_def(VectorType)
    mask = operand_def(VectorType)

    assembly_format = OPERAND_TYPES

    def verify_(self) -> None:
        expect_type(self.mask, mask_type(register_bits(self.source, "the source")), "the mask")


@irdl_op_definition
class GatherOp(RegisterOp):
    """
    `Gather`: `result[i] = mask[i] ? pointer[indices[i]] : 0`, in 16-bit lanes.

    Bytes are zero-extended. Wider elements are indexed as the 16-bit words that make them up.
    """

    name = "ascend.gather"

    pointer = operand_def(LocalType)
    indices = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    @property
    def word_bits(self) -> int:
        return min(local_bits(self.pointer), 16)

    def verify_(self) -> None:
        expect_type(self.indices, register_type(16), "the indices")
        expect_type(self.mask, mask_type(16), "the mask")
        expect_type(self.result, register_type(16), "the result")


@irdl_op_definition
class OpenStreamOp(RegisterOp):
    """
    `ClearSpr<AR>`: starts a stream of compacted lanes.

    `ascend.squeeze` and `ascend.append` then alternate strictly, and `ascend.flush` ends it.
    The core has one AR register, which counts the bytes, so one stream is open at a time.
    """

    name = "ascend.open_stream"

    stream = result_def(StreamType)

    assembly_format = "attr-dict"


@irdl_op_definition
class SqueezeOp(RegisterOp):
    """`Squeeze` with `STORE_REG`: moves the active lanes to the front, and zeroes the rest."""

    name = "ascend.squeeze"

    source = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        bits = register_bits(self.source, "the source", widest=32)
        expect_type(self.mask, mask_type(bits), "the mask")
        expect_type(self.result, self.source.type, "the result")


@irdl_op_definition
class AppendOp(RegisterOp):
    """`StoreUnAlign`: adds the lanes that the last squeeze kept to the stream at `pointer`."""

    name = "ascend.append"

    pointer = operand_def(LocalType)
    source = operand_def(VectorType)
    stream = operand_def(StreamType)

    assembly_format = OPERAND_TYPES

    def verify_(self) -> None:
        if register_bits(self.source, "the source") != local_bits(self.pointer):
            raise VerifyException(
                f"the source must have the elements of {self.pointer.type}, "
                f"found {self.source.type}"
            )


@irdl_op_definition
class FlushOp(RegisterOp):
    """`StoreUnAlignPost`: ends the stream at `pointer`. Only then can its bytes be relied on."""

    name = "ascend.flush"

    pointer = operand_def(LocalType)
    stream = operand_def(StreamType)

    assembly_format = OPERAND_TYPES


@irdl_op_definition
class MemoryBarrierOp(RegisterOp):
    """
    `LocalMemBar`: the loads and stores before it finish before those after it start.

    Only within one vector function is it needed. The hardware orders one function after another.
    """

    name = "ascend.memory_barrier"

    assembly_format = "attr-dict"
