"""
The Arm SVE2 instructions that the portable dialects cannot say.

Each op is the instruction of its name in Arm's A64 reference, on builtin scalable vectors that
fill one register: `vector<[16]xi8>`, `vector<[8]xi16>` and so on. A register holds 128 to 2048
bits, in *segments* of 128. Lanes are read as unsigned.
"""

from abc import ABC

from xdsl.dialects.builtin import IndexType, VectorType, i1, i8, i16
from xdsl.ir import Dialect, SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, result_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.primitive import PrimitiveOp, expect_type
from tilehist.dialects.common.types import integer, vector_type

SEGMENT_BYTES = 16
MAX_VECTOR_BYTES = 256

BYTES = vector_type(SEGMENT_BYTES, i8, True)
HALFWORDS = vector_type(SEGMENT_BYTES // 2, i16, True)
BYTE_MASK = vector_type(SEGMENT_BYTES, i1, True)

_REGISTERS = [vector_type(128 // bits, integer(bits), True) for bits in (8, 16, 32, 64)]


def _expect_register(value: SSAValue, role: str) -> None:
    if value.type not in _REGISTERS:
        known = ", ".join(map(str, _REGISTERS))
        raise VerifyException(f"{role} must be one of {known}; found {value.type}")


class SveOp(PrimitiveOp, ABC):
    @property
    def features(self) -> frozenset[str]:
        return frozenset(["sve2"])


@irdl_op_definition
class HistSegOp(SveOp):
    """
    HISTSEG: for each byte of `bins`, how many bytes of `data` in the same segment equal it.

        result[i] = #{j : j / 16 == i / 16 and data[j] == bins[i]}

    `bins` is the register Zn and `data` is Zm. The instruction exists for bytes only, takes no
    predicate, and gives at most 16 in a lane.

    ```mlir
    // In one segment: bins 0, 1, 2, 3, ... and data 3, 0, 3, 99, ... give 1, 0, 0, 2, ...
    %counts = sve.histseg %bins, %data : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
    ```
    """

    name = "sve.histseg"

    bins = operand_def(VectorType)
    data = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        for role, value in (("bins", self.bins), ("data", self.data), ("the result", self.result)):
            if value.type != BYTES:
                raise VerifyException(
                    f"HISTSEG counts bytes only: {role} must be {BYTES}, found {value.type}"
                )


class UnzipOp(SveOp, ABC):
    first = operand_def(VectorType)
    second = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        _expect_register(self.first, "the first operand")
        expect_type(self.second, self.first.type, "the second operand")
        expect_type(self.result, self.first.type, "the result")


@irdl_op_definition
class UnzipEvenOp(UnzipOp):
    """UZP1: the even-numbered lanes of `first`, then those of `second`."""

    name = "sve.uzp1"


@irdl_op_definition
class UnzipOddOp(UnzipOp):
    """UZP2: the odd-numbered lanes of `first`, then those of `second`."""

    name = "sve.uzp2"


class AddWideOp(SveOp, ABC):
    wide = operand_def(VectorType)
    narrow = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        expect_type(self.wide, HALFWORDS, "the wide operand")
        expect_type(self.narrow, BYTES, "the narrow operand")
        expect_type(self.result, HALFWORDS, "the result")


@irdl_op_definition
class AddWideEvenOp(AddWideOp):
    """UADDWB, from bytes to 16 bits: `result[i] = wide[i] + narrow[2 * i]`, wrapping."""

    name = "sve.uaddwb"


@irdl_op_definition
class AddWideOddOp(AddWideOp):
    """UADDWT, from bytes to 16 bits: `result[i] = wide[i] + narrow[2 * i + 1]`, wrapping."""

    name = "sve.uaddwt"


@irdl_op_definition
class TableOp(SveOp):
    """TBL, on bytes: `result[i] = table[indices[i]]`, or 0 for an index beyond the register."""

    name = "sve.tbl"

    table = operand_def(BYTES)
    indices = operand_def(BYTES)
    result = result_def(BYTES)


@irdl_op_definition
class CountActiveOp(SveOp):
    """CNTP: how many lanes of a `vector<[16]xi1>` are set."""

    name = "sve.cntp"

    mask = operand_def(VectorType)
    result = result_def(IndexType)

    def verify_(self) -> None:
        expect_type(self.mask, BYTE_MASK, "the mask")


SVE = Dialect(
    "sve", [HistSegOp, UnzipEvenOp, UnzipOddOp, AddWideEvenOp, AddWideOddOp, TableOp, CountActiveOp]
)
