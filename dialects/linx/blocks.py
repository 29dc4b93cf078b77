"""Tile operations. Each is one block of instructions: a BSTART and its descriptors."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import I64, ArrayAttr, IntegerAttr, IntegerType, StringAttr, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import ELEMENT_OF_TYPE, type_of_element
from tilehist.dialects.hist import Pad, PadAttr
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.types import RegisterType, TileType, tile_of
from tilehist.runtime.elements import Kind, unsigned

_SHAPE = "`valid` `[` $valid_rows `,` $valid_cols `]` `cols` $cols `of` $element"
_CLAUSES = "(`pad` $pad^)? (`reads` $reads^)? attr-dict"
_REST = f"{_CLAUSES} `:` functional-type(operands, results)"


def _data_type(kind: Attribute) -> isa.DataType:
    element = ELEMENT_OF_TYPE.get(kind)
    if element is None or element.kind is not Kind.UNSIGNED:
        raise VerifyException(f"elements must be ui8, ui16, ui32 or ui64, found {kind}")
    return isa.DataType.unsigned(element.size)


def _refuse(problem: str | None) -> None:
    if problem is not None:
        raise VerifyException(problem)


class BlockOp(IRDLOperation, ABC):
    """
    A tile operation on `valid [validRow, validCol]` elements, in rows that are `cols` apart.

    `pad` fills the rest of its result. Once tiles are allocated, `reads` names each tile operand
    as B.IOT does, such as `"t#2.reuse"`.
    """

    OPERATION: ClassVar[str]

    valid_rows = prop_def(IntegerAttr[I64])
    valid_cols = prop_def(IntegerAttr[I64])
    cols = prop_def(IntegerAttr[I64])
    element = prop_def(IntegerType)
    pad = opt_prop_def(PadAttr)
    reads = opt_prop_def(ArrayAttr[StringAttr])

    @classmethod
    def of(
        cls,
        operands: Sequence[SSAValue | None],
        dimensions: isa.Dimensions,
        element: isa.DataType,
        result_bytes: int | None,
        pad: Pad = Pad.NULL,
        **properties: Attribute,
    ) -> Self:
        return cls.build(
            operands=operands,
            result_types=[] if result_bytes is None else [TileType.of(result_bytes)],
            properties={
                "valid_rows": IntegerAttr(dimensions.valid_rows, i64),
                "valid_cols": IntegerAttr(dimensions.valid_cols, i64),
                "cols": IntegerAttr(dimensions.cols, i64),
                "element": type_of_element(unsigned(8 * element.size)),
                "pad": None if pad is Pad.NULL else PadAttr(pad),
                **properties,
            },
        )

    @property
    def dimensions(self) -> isa.Dimensions:
        extents = (self.valid_cols, self.valid_rows, self.cols)
        return isa.Dimensions(*(extent.value.data for extent in extents))

    @property
    def data_type(self) -> isa.DataType:
        return _data_type(self.element)

    @property
    def padding(self) -> Pad:
        return Pad.NULL if self.pad is None else self.pad.data

    @property
    def tiles(self) -> list[SSAValue]:
        return [value for value in self.operands if isinstance(value.type, TileType)]

    @property
    def registers(self) -> list[SSAValue]:
        return [value for value in self.operands if isinstance(value.type, RegisterType)]

    @property
    def sources(self) -> list[isa.TileSource]:
        """Where the tile operands are; empty before allocation."""
        return [isa.TILE_SOURCES[source.data] for source in self.reads or ()]

    @property
    def is_allocated(self) -> bool:
        placed = all(tile_of(result).hand for result in self.results)
        return placed and len(self.sources) == len(self.tiles)

    def check_holds(self, role: str, tile: SSAValue) -> None:
        _refuse(self.dimensions.problem(self.data_type, role, tile_of(tile).size))

    def check_sizes(self) -> None:
        for tile in self.tiles:
            self.check_holds("the source's", tile)
        for tile in self.results:
            self.check_holds("the result's", tile)

    def verify_(self) -> None:
        self.check_sizes()
        if self.reads is None:
            return
        names = [source.data for source in self.reads]
        if len(names) != len(self.tiles) or not set(names) <= isa.TILE_SOURCES.keys():
            raise VerifyException('`reads` must name each tile operand, as in "t#1" or "u#2.reuse"')
        for source, tile in zip(self.sources, self.tiles, strict=True):
            if source.hand != tile_of(tile).hand:
                raise VerifyException(f"{source} is not in the hand of {tile.type}")


@irdl_op_definition
class LoadOp(BlockOp):
    """
    TLOAD. `stride` counts bytes; without it, the rows in memory follow one another.

        dst[row, col] = memory[base + row * stride + col * element bytes]
    """

    name = "linx.tload"
    OPERATION: ClassVar = "TLOAD"

    base = operand_def(RegisterType)
    stride = opt_operand_def(RegisterType)
    dst = result_def(TileType)

    assembly_format = f"$base (`,` $stride^)? {_SHAPE} {_REST}"


@irdl_op_definition
class StoreOp(BlockOp):
    """
    TSTORE. It writes only the valid region, and takes `stride` as `linx.tload` does.

        memory[base + row * stride + col * element bytes] = src[row, col]
    """

    name = "linx.tstore"
    OPERATION: ClassVar = "TSTORE"

    src = operand_def(TileType)
    base = operand_def(RegisterType)
    stride = opt_operand_def(RegisterType)

    assembly_format = f"$src `,` $base (`,` $stride^)? {_SHAPE} {_CLAUSES} `:` type(operands)"


@irdl_op_definition
class TileAddOp(BlockOp):
    """
    TADD, on two tiles of one type and shape. Sums wrap.

        dst[row, col] = lhs[row, col] + rhs[row, col]
    """

    name = "linx.tadd"
    OPERATION: ClassVar = "TADD"

    lhs = operand_def(TileType)
    rhs = operand_def(TileType)
    dst = result_def(TileType)

    assembly_format = f"$lhs `,` $rhs {_SHAPE} {_REST}"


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
    OPERATION: ClassVar = "THISTOGRAM"

    src = operand_def(TileType)
    idx = operand_def(TileType)
    dst = result_def(TileType)
    byte = prop_def(IntegerAttr[I64])
    counts = prop_def(IntegerType)

    assembly_format = f"$src `,` $idx {_SHAPE} `byte` $byte `into` $counts {_REST}"

    @property
    def count_type(self) -> isa.DataType:
        return _data_type(self.counts)

    @property
    def byte_number(self) -> int:
        return self.byte.value.data

    def check_sizes(self) -> None:
        _refuse(isa.histogram_type_problem(self.data_type, self.count_type, self.byte_number))
        self.check_holds("the source's", self.src)
        counts = isa.counts_of(self.dimensions.valid_rows)
        _refuse(counts.problem(self.count_type, "the result's", tile_of(self.dst).size))
