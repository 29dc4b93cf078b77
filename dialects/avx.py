"""
The x86 vector instructions that portable ops cannot express.

Each op is named after its instruction in Intel's Software Developer's Manual, volume 2.
"""

from xdsl.dialects.builtin import I64, IntegerAttr, VectorType, i1, i8, i32, i64
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.primitive import PrimitiveOp, expect_type, integer_vector
from tilehist.dialects.common.types import bits_of, vector_type

_BYTES = vector_type(64, i8)
_SIXTEEN_BYTES = vector_type(16, i8)
_EIGHT_DOUBLEWORDS = vector_type(8, i32)
_QUADWORDS = vector_type(8, i64)


@irdl_op_definition
class TernaryLogicOp(PrimitiveOp):
    """Any function of three bits: each result bit is bit `4a + 2b + c` of `table`."""

    name = "avx.vpternlogq"

    a = operand_def(_QUADWORDS)
    b = operand_def(_QUADWORDS)
    c = operand_def(_QUADWORDS)
    result = result_def(_QUADWORDS)
    table = prop_def(IntegerAttr[I64])

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx512f"])

    def verify_(self) -> None:
        if self.table.value.data not in range(256):
            raise VerifyException(f"the table must be from 0 to 255, found {self.table.value.data}")


@irdl_op_definition
class CompressOp(PrimitiveOp):
    """Moves the active lanes of `source` to the front, in order. The other lanes become 0."""

    name = "avx.vpcompress"

    source = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx512f" if bits_of(self.source.type) >= 32 else "avx512vbmi2"])

    def verify_(self) -> None:
        element = integer_vector(self.source.type, "the source").element_type
        if element.bitwidth not in (8, 16, 32, 64):
            raise VerifyException(f"the lanes must have 8, 16, 32 or 64 bits, found {element}")
        lanes = 512 // element.bitwidth
        expect_type(self.source, vector_type(lanes, element), "the source")
        expect_type(self.mask, vector_type(lanes, i1), "the mask")
        expect_type(self.result, self.source.type, "the result")


@irdl_op_definition
class LookUpOp(PrimitiveOp):
    """A look-up in the 128 bytes of `low` and `high`: `result[i] = table[indices[i] % 128]`."""

    name = "avx.vpermi2b"

    low = operand_def(_BYTES)
    indices = operand_def(_BYTES)
    high = operand_def(_BYTES)
    result = result_def(_BYTES)

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx512vbmi"])


@irdl_op_definition
class AffineOp(PrimitiveOp):
    """
    Multiplies each byte by the 8 x 8 bit matrix in its 64-bit lane of `matrices`, over GF(2).

        bit b of result[i] = parity(source[i] & matrices[8 * (i / 8) + 7 - b])
    """

    name = "avx.vgf2p8affineqb"

    source = operand_def(_BYTES)
    matrices = operand_def(_BYTES)
    result = result_def(_BYTES)

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx512bw", "gfni"])


@irdl_op_definition
class ShuffleBytesOp(PrimitiveOp):
    """
    A look-up in 16 bytes, or in each half of 32. An index with its top bit set gives 0.

        result[i] = source[16 * (i / 16) + indices[i] % 16]
    """

    name = "avx.vpshufb"

    source = operand_def(VectorType)
    indices = operand_def(VectorType)
    result = result_def(VectorType)

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx" if self.source.type == _SIXTEEN_BYTES else "avx2"])

    def verify_(self) -> None:
        if self.source.type not in (_SIXTEEN_BYTES, vector_type(32, i8)):
            raise VerifyException(f"the source must be 16 or 32 bytes, found {self.source.type}")
        expect_type(self.indices, self.source.type, "the indices")
        expect_type(self.result, self.source.type, "the result")


@irdl_op_definition
class PermuteOp(PrimitiveOp):
    """A look-up in eight 32-bit lanes: `result[i] = source[indices[i] % 8]`."""

    name = "avx.vpermd"

    source = operand_def(_EIGHT_DOUBLEWORDS)
    indices = operand_def(_EIGHT_DOUBLEWORDS)
    result = result_def(_EIGHT_DOUBLEWORDS)

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["avx2"])


AVX = Dialect("avx", [TernaryLogicOp, CompressOp, LookUpOp, AffineOp, ShuffleBytesOp, PermuteOp])
