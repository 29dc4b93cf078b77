"""The tile operations that kernels use. Arithmetic is unsigned, and wraps."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import I64, IntegerAttr, IntegerType
from xdsl.irdl import irdl_op_definition, prop_def, result_def

from tilehist.dialects.linx import isa
from tilehist.dialects.linx.blocks import BlockOp, data_type_of, refuse
from tilehist.dialects.linx.types import TileType, tile_of


@irdl_op_definition
class LoadOp(BlockOp):
    """
    TLOAD, from a base and a stride in bytes. Without a stride, the rows follow one another.

        dst[row, col] = memory[base + row * stride + col * element bytes]

    ```mlir
    %dst = linx.tload %base, %stride valid [%rows, 64] cols 64 of ui32
        : (!linx.reg, !linx.reg, !linx.reg) -> !linx.tile<4096>
    ```

    In every tile op a dimension is a number or a register. The types of those registers come last.
    """

    name = "linx.tload"
    TILES: ClassVar = 0
    SCALARS: ClassVar = (1, 2)

    dst = result_def(TileType)


@irdl_op_definition
class StoreOp(BlockOp):
    """
    TSTORE of `src`. It writes only the valid region, and takes a base and a stride as TLOAD does.

        memory[base + row * stride + col * element bytes] = src[row, col]
    """

    name = "linx.tstore"
    TILES: ClassVar = 1
    SCALARS: ClassVar = (1, 2)


@irdl_op_definition
class ExpandOp(BlockOp):
    """TEXPANDS: `dst[row, col] = scalar`."""

    name = "linx.texpands"
    TILES: ClassVar = 0
    SCALARS: ClassVar = (1,)

    dst = result_def(TileType)


@irdl_op_definition
class ScaleOp(BlockOp):
    """TMULS: `dst[row, col] = src[row, col] * scalar`, wrapping."""

    name = "linx.tmuls"
    TILES: ClassVar = 1
    SCALARS: ClassVar = (1,)

    dst = result_def(TileType)


class PairwiseOp(BlockOp, ABC):
    """An op on two tiles of one type and shape."""

    TILES: ClassVar = 2

    dst = result_def(TileType)


@irdl_op_definition
class TileAddOp(PairwiseOp):
    """TADD: `dst[row, col] = lhs[row, col] + rhs[row, col]`, wrapping."""

    name = "linx.tadd"


@irdl_op_definition
class TileSubOp(PairwiseOp):
    """TSUB: `dst[row, col] = lhs[row, col] - rhs[row, col]`, wrapping."""

    name = "linx.tsub"


@irdl_op_definition
class TileMulOp(PairwiseOp):
    """TMUL: `dst[row, col] = lhs[row, col] * rhs[row, col]`, wrapping."""

    name = "linx.tmul"


@irdl_op_definition
class TileMaxOp(PairwiseOp):
    """TMAX: `dst[row, col] = max(lhs[row, col], rhs[row, col])`."""

    name = "linx.tmax"


class AlongRowsOp(BlockOp, ABC):
    """An op that gives one number for each row, in a tile whose Col is 1."""

    TILES: ClassVar = 1

    dst = result_def(TileType)

    def check_sizes(self) -> None:
        self.check_holds("the source's", self.tiles[0], self.data_type)
        column = isa.Dimensions(1, self.least_dimensions.valid_rows, 1)
        refuse(column.problem(self.data_type, "the result's", tile_of(self.dst).size))


@irdl_op_definition
class RowSumOp(AlongRowsOp):
    """TROWSUM: `dst[row, 0] = src[row, 0] + src[row, 1] + ...`, wrapping, with a Col of 1."""

    name = "linx.trowsum"


@irdl_op_definition
class RowMaxOp(AlongRowsOp):
    """TROWMAX: `dst[row, 0] = max(src[row, 0], src[row, 1], ...)`, with a Col of 1."""

    name = "linx.trowmax"


@irdl_op_definition
class ConvertOp(BlockOp):
    """TCVT: each element, zero-extended or cut to the type `into`."""

    name = "linx.tcvt"
    TILES: ClassVar = 1
    CLAUSES: ClassVar = (("into", "into"),)

    dst = result_def(TileType)
    into = prop_def(IntegerType)

    @property
    def result_type(self) -> isa.DataType:
        return data_type_of(self.into)

    def check_sizes(self) -> None:
        self.check_holds("the source's", self.tiles[0], self.data_type)
        self.check_holds("the result's", self.dst, self.result_type)


@irdl_op_definition
class HistogramOp(BlockOp):
    """
    THISTOGRAM: 256 cumulative counts of one byte, for each valid row of `ui16` or `ui32`.

    ```mlir
    %dst = linx.thistogram %src, %idx valid [4, 64] cols 64 of ui32 byte 1 into ui32
        : (!linx.tile<1024>, !linx.tile<8>) -> !linx.tile<4096>
    ```

    An element counts if its bytes above `byte` match `idx`: for `ui16`, `idx[row, 0]`; for `ui32`,
    `idx[0, 0]`, `idx[1, 0]`, ... from the top down. For the top byte `idx` is not read.
    """

    name = "linx.thistogram"
    TILES: ClassVar = 2
    CLAUSES: ClassVar = (("byte", "byte"), ("into", "counts"))

    dst = result_def(TileType)
    byte = prop_def(IntegerAttr[I64])
    counts = prop_def(IntegerType)

    @property
    def result_type(self) -> isa.DataType:
        return data_type_of(self.counts)

    @property
    def byte_number(self) -> int:
        return self.byte.value.data

    def check_sizes(self) -> None:
        refuse(isa.histogram_type_problem(self.data_type, self.result_type, self.byte_number))
        self.check_holds("the source's", self.tiles[0], self.data_type)
        counts = isa.counts_of(self.least_dimensions.valid_rows)
        refuse(counts.problem(self.result_type, "the result's", tile_of(self.dst).size))
