"""What a kernel does around its vector functions: buffers, copies, and keeping pipes in order."""

from abc import ABC

from xdsl.dialects.builtin import I64, IndexType, IntegerAttr, IntegerType, MemRefType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import base, irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.traits import MemoryReadEffect, Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.ascend.base import (
    OPERAND_TYPES,
    KernelOp,
    LocalType,
    Pipe,
    PipeAttr,
    local_bits,
)
from tilehist.dialects.ascend.hardware import BLOCK_BYTES
from tilehist.dialects.common.primitive import expect_type
from tilehist.dialects.common.types import as_memref


def _element(memory: SSAValue) -> Attribute:
    if isinstance(memory.type, LocalType):
        return memory.type.element
    kind = as_memref(memory.type)
    if kind is None or kind.get_num_dims() != 1:
        raise VerifyException(f"global memory must have one dimension, found {memory.type}")
    return kind.element_type


class QueryOp(KernelOp, ABC):
    result = result_def(IndexType)

    assembly_format = "attr-dict"


@irdl_op_definition
class CoreIndexOp(QueryOp):
    """`GetBlockIdx`: which core this is, from 0. Every core runs the whole kernel."""

    name = "ascend.core_index"
    traits = traits_def(Pure())


@irdl_op_definition
class CoreCountOp(QueryOp):
    """`GetBlockNum`: how many cores the kernel was launched on."""

    name = "ascend.core_count"
    traits = traits_def(Pure())


@irdl_op_definition
class StreamBytesOp(QueryOp):
    """`GetSpr<AR>`: the length of the last stream. Pipe `s` must have waited for it."""

    name = "ascend.stream_bytes"


@irdl_op_definition
class LocalBufferOp(KernelOp):
    """
    A `LocalTensor` of `count` elements, at a byte address that is a multiple of 32.

    ```mlir
    %piece = ascend.local_buffer {address = 0, count = 4096} : !ascend.local<i16>
    ```
    """

    name = "ascend.local_buffer"
    traits = traits_def(Pure())

    result = result_def(LocalType)
    address = prop_def(IntegerAttr[I64])
    count = prop_def(IntegerAttr[I64])

    assembly_format = "attr-dict `:` type($result)"

    @property
    def start(self) -> int:
        return self.address.value.data

    @property
    def end(self) -> int:
        return self.start + self.count.value.data * local_bits(self.result) // 8

    def verify_(self) -> None:
        if self.start < 0 or self.start % BLOCK_BYTES:
            raise VerifyException(
                f"the address must be 0 or a positive multiple of {BLOCK_BYTES}, found {self.start}"
            )
        if self.end <= self.start:
            raise VerifyException(f"the count must be positive, found {self.count.value.data}")


@irdl_op_definition
class AdvanceOp(KernelOp):
    """The pointer `offset` elements further into the same buffer."""

    name = "ascend.advance"
    traits = traits_def(Pure())

    pointer = operand_def(LocalType)
    offset = operand_def(IndexType)
    result = result_def(LocalType)

    def verify_(self) -> None:
        expect_type(self.result, self.pointer.type, "the result")


class CopyOp(KernelOp, ABC):
    """Moves `count` elements, at least one, between `pointer` and `memory[offset]` onwards."""

    pointer = operand_def(LocalType)
    memory = operand_def(MemRefType)
    offset = operand_def(IndexType)
    count = operand_def(IndexType)

    assembly_format = OPERAND_TYPES

    def verify_(self) -> None:
        if _element(self.memory) != _element(self.pointer):
            raise VerifyException(
                f"both sides must have one element type, found {self.pointer.type} "
                f"and {self.memory.type}"
            )


@irdl_op_definition
class CopyInOp(CopyOp):
    """
    `DataCopyPad` on pipe `mte2`: `pointer[0:count] = memory[offset:offset + count]`.

    The pointer must be a multiple of 32 bytes, and the rest of its last 32 bytes becomes junk.
    """

    name = "ascend.copy_in"


@irdl_op_definition
class CopyOutOp(CopyOp):
    """
    `DataCopyPad` on pipe `mte3`: `memory[offset:offset + count] = pointer[0:count]`.

    The pointer must be a multiple of 32 bytes.
    """

    name = "ascend.copy_out"


@irdl_op_definition
class GetValueOp(KernelOp):
    """
    `GetValue` on pipe `s`: one element of local or global memory.

    Global memory is read through a cache that copies bypass, so the kernel must not write it.
    """

    name = "ascend.get_value"
    traits = traits_def(MemoryReadEffect())

    memory = operand_def(base(LocalType) | base(MemRefType))
    offset = operand_def(IndexType)
    result = result_def(IntegerType)

    def verify_(self) -> None:
        expect_type(self.result, _element(self.memory), "the result")


@irdl_op_definition
class ReadGlobalOp(KernelOp):
    """`ReadGmByPassDCache` on pipe `s`: one element of global memory, as it is now."""

    name = "ascend.read_global"
    traits = traits_def(MemoryReadEffect())

    memory = operand_def(MemRefType)
    offset = operand_def(IndexType)
    result = result_def(IntegerType)

    def verify_(self) -> None:
        expect_type(self.result, _element(self.memory), "the result")


@irdl_op_definition
class SetValueOp(KernelOp):
    """
    Writes one element on pipe `s`: `SetValue` in local memory, `WriteGmByPassDCache` in global.

    The scalar cache would write back whole lines, over the results of other cores.
    """

    name = "ascend.set_value"

    memory = operand_def(base(LocalType) | base(MemRefType))
    offset = operand_def(IndexType)
    value = operand_def(IntegerType)

    assembly_format = OPERAND_TYPES

    def verify_(self) -> None:
        expect_type(self.value, _element(self.memory), "the value")


class FlagOp(KernelOp, ABC):
    """Acts on the flag number `event` that leads from one pipe to another."""

    event = operand_def(IndexType)
    source = prop_def(PipeAttr)
    target = prop_def(PipeAttr)

    assembly_format = "$source `to` $target `,` $event attr-dict"

    def verify_(self) -> None:
        source, target = self.source.data, self.target.data
        if source is target or Pipe.ALL in (source, target):
            raise VerifyException(f"a flag joins two single pipes, found {source} to {target}")


@irdl_op_definition
class SetFlagOp(FlagOp):
    """
    `SetFlag`: raises the flag once the first pipe has done all that it was given so far.

    ```mlir
    ascend.set_flag mte2 to v, %event
    ```
    """

    name = "ascend.set_flag"


@irdl_op_definition
class WaitFlagOp(FlagOp):
    """`WaitFlag`: holds the second pipe until the flag is raised, and lowers it."""

    name = "ascend.wait_flag"


@irdl_op_definition
class BarrierOp(KernelOp):
    """
    `PipeBarrier`: one pipe, or `all` of them, finishes earlier work before it starts more.

    Pipe `v` needs none: this chip runs vector functions in order.
    """

    name = "ascend.barrier"

    pipe = prop_def(PipeAttr)

    assembly_format = "$pipe attr-dict"

    def verify_(self) -> None:
        if self.pipe.data is Pipe.S:
            raise VerifyException("pipe s runs in order, and takes no barrier")


@irdl_op_definition
class SyncAllOp(KernelOp):
    """
    `SyncAll`: every pipe finishes, and the core waits until all cores have come to such an op.

    Only then may a core read or overwrite what another has written. A kernel that holds one must
    be launched on no more cores than the card has.
    """

    name = "ascend.sync_all"

    assembly_format = "attr-dict"
