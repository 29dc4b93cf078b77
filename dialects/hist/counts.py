"""Making histograms, and adding them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from enum import Enum, auto
from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import I64, IntegerAttr, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
)
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.base import BINS, TileOp
from tilehist.dialects.hist.clauses import Pad, PadAttr
from tilehist.dialects.hist.facts import Combiner, Role, Tier
from tilehist.dialects.hist.rules import (
    check_byte,
    check_column,
    check_element,
    check_per_row,
    check_unsigned,
)
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.signature import Shape
from tilehist.runtime.sizes import Size


class Filter(Enum):
    """Where a histogram finds the bytes that a key must have above the counted one."""

    NONE = auto()
    ROW_IDX = auto()
    """`idx[row, 0]` is the high byte of a 16-bit key."""
    SHARED_IDX = auto()
    """`idx[0, 0]`, `idx[1, 0]`, ... are the bytes from the top down, for every row."""
    PREFIX = auto()
    """`prefix[row, 0]` holds them all, as one number."""


class CountingOp(TileOp, ABC):
    """An op whose one result holds counts of the elements of `src`."""

    @property
    def cumulative(self) -> bool:
        return False

    @property
    def only_counts(self) -> bool:
        """Whether each bin starts from 0, and each element adds 1."""
        return True

    @property
    def combiner(self) -> Combiner | None:
        return arith.AddiOp if self.by_rows else None

    @abstractmethod
    def largest_count(self, shapes: Shapes) -> Size | None:
        """The most that one bin can hold, if sizes alone bound it."""


def longest_row(shapes: Shapes, src: SSAValue, lengths: SSAValue | None) -> Size:
    cols = shapes[src].valid_cols
    if lengths is None or not isinstance(cols, int):
        return cols
    return min(cols, element_of(lengths).all_ones)


@irdl_op_definition
class HistogramOp(CountingOp):
    """
    Counts one byte of each valid element's key, row by row, into 256 cumulative bins.

        dst[row, b] = #{col : key passes the filter and its byte `byte` <= b}

    ```mlir
    %dst = hist.histogram %src, %idx byte 1 pad zero
        : (!hist.tile<4x64xui32>, !hist.tile<2x1xui8>) -> !hist.tile<8x256xui32>
    ```

    With a `ui16` or `ui32` source, `%idx` and `pad`, this is THISTOGRAM. Byte 0 is the least
    significant. The top byte is never filtered. A lower byte needs exactly one of these:

    - `%idx`, a `ui8` tile whose column 0 is read. For 16-bit keys `idx[row, 0]` is the high byte.
      For wider keys `idx[0, 0]`, `idx[1, 0]`, ... are the bytes from the top down, for all rows.
    - `prefix %p`, a per-row operand: the bytes above `byte`, as one number. Bits that the key
      does not have are ignored.
    - `unfiltered`, which counts every element.

    `lengths %n` counts only the first `n[row, 0]` elements of each row, and `frequencies` gives
    plain counts in place of cumulative ones. Counts wrap to the result's unsigned type.
    `pad zero`, `max`, `min` or `null` fills the result outside valid rows x 256. `null`, the
    default, leaves that part unspecified; runners and other ops see zeros there.
    """

    name = "hist.histogram"
    ROLES: ClassVar = {"idx": Role.FILTER, "prefix": Role.FILTER}
    POSITIONAL: ClassVar = ("src", "idx")
    CLAUSES: ClassVar = ("byte", "pad", "prefix", "unfiltered", "lengths", "frequencies")

    src = operand_def(TileType)
    idx = opt_operand_def(TileType)
    prefix = opt_operand_def(TileType)
    lengths = opt_operand_def(TileType)
    dst = output()
    byte = prop_def(IntegerAttr[I64])
    pad = opt_prop_def(PadAttr)
    unfiltered = opt_prop_def(UnitAttr)
    frequencies = opt_prop_def(UnitAttr)

    @property
    def element(self) -> Element:
        return element_of(self.src)

    @property
    def byte_number(self) -> int:
        return self.byte.value.data

    @property
    def bytes_above(self) -> int:
        return self.element.top_byte - self.byte_number

    @property
    def cumulative(self) -> bool:
        return self.frequencies is None

    @property
    def filter(self) -> Filter:
        if self.bytes_above == 0 or self.unfiltered is not None:
            return Filter.NONE
        if self.prefix is not None:
            return Filter.PREFIX
        return Filter.ROW_IDX if self.element.bits == 16 else Filter.SHARED_IDX

    @property
    def padding(self) -> int | None:
        """The value outside the counts, or None where it is unspecified."""
        if self.pad is None or self.pad.data is Pad.NULL:
            return None
        return element_of(self.dst).all_ones if self.pad.data is Pad.MAX else 0

    @property
    def has_spare_valid(self) -> bool:
        """Whether the result's type may have more valid elements than there are counts."""
        rows, cols = tile_type(self.dst).valid
        return rows not in (None, tile_type(self.src).valid[0]) or cols not in (None, BINS)

    def largest_count(self, shapes: Shapes) -> Size:
        return longest_row(shapes, self.src, self.lengths)

    def written(self, shapes: Shapes, output: SSAValue) -> Shape:
        shape = shapes[output]
        if self.padding is None:
            return replace(shape, valid_rows=shapes[self.src].valid_rows, valid_cols=BINS)
        return replace(shape, valid_rows=shape.rows, valid_cols=shape.cols)

    def role_of(self, name: str) -> Role:
        is_common = name == "idx" and self.element.bits != 16
        return Role.COMMON if is_common else super().role_of(name)

    @property
    def combiner(self) -> Combiner | None:
        return arith.AddiOp if self.padding is None else None

    @property
    def pads(self) -> bool:
        return self.has_spare_valid or tile_type(self.dst).has_valid_region

    def canonical_form(self) -> TileOp | None:
        if self.pad is not None and self.results and not self.pads:
            return self.with_parts(self.dst.type, pad=None)
        if self.bytes_above == 0 and (self.idx or self.prefix or self.unfiltered):
            return self.with_parts(*self.result_types, idx=None, prefix=None, unfiltered=None)
        return None

    def check(self, shapes: Shapes) -> None:
        check_byte(self.byte_number, self.src)
        check_unsigned("the result", self.dst)
        filters = sum(part is not None for part in (self.idx, self.prefix, self.unfiltered))
        if filters > 1:
            raise VerifyException("give only one of an idx operand, `prefix` and `unfiltered`")
        if filters == 0 and self.bytes_above:
            raise VerifyException(
                f"byte {self.byte_number} of {self.element} is filtered by the bytes above it: "
                "give an idx operand, `prefix %p` or `unfiltered`"
            )
        rows = shapes[self.src].valid_rows
        if self.idx is not None:
            check_element("idx", self.idx, unsigned(8))
            if self.filter is not Filter.NONE:
                per_row = self.filter is Filter.ROW_IDX
                check_column(shapes, "idx", self.idx, rows if per_row else self.bytes_above)
        check_per_row(shapes, "prefix", self.prefix, rows, min_bits=8 * self.bytes_above)
        check_per_row(shapes, "lengths", self.lengths, rows)
        shapes.produce(self.dst, rows, BINS, roomy=True)


@irdl_op_definition
class AddOp(TileOp):
    """
    Adds two unsigned tiles with equal valid regions, wrapping. Cumulative histograms add too.

        dst[row, col] = lhs[row, col] + rhs[row, col]

    It expands into a `hist.map` of `arith.addi`.
    """

    name = "hist.add"
    TIER: ClassVar = Tier.COMPOSITE
    POSITIONAL: ClassVar = ("lhs", "rhs")
    IN_PLACE: ClassVar = True

    lhs = operand_def(TileType)
    rhs = operand_def(TileType)
    dst = output()

    def check(self, shapes: Shapes) -> None:
        check_unsigned("lhs", self.lhs)
        check_element("rhs", self.rhs, element_of(self.lhs))
        check_element("the result", self.dst, element_of(self.lhs))
        lhs, rhs = shapes[self.lhs], shapes[self.rhs]
        shapes.require_equal(rhs.valid_rows, lhs.valid_rows, "rhs needs {} valid rows")
        shapes.require_equal(rhs.valid_cols, lhs.valid_cols, "rhs needs {} valid columns")
        shapes.produce(self.dst, lhs.valid_rows, lhs.valid_cols)


@irdl_op_definition
class CopyOp(TileOp):
    """
    Copies a tile's valid region. Lowering inserts one where a function returns an argument.

        dst[row, col] = src[row, col]

    It expands into a `hist.map` that yields its element.
    """

    name = "hist.copy"
    TIER: ClassVar = Tier.COMPOSITE
    POSITIONAL: ClassVar = ("src",)
    IN_PLACE: ClassVar = True

    src = operand_def(TileType)
    dst = output()

    @property
    def copied(self) -> SSAValue:
        return self.src

    def check(self, shapes: Shapes) -> None:
        check_element("the result", self.dst, element_of(self.src))
        shapes.produce(self.dst, shapes[self.src].valid_rows, shapes[self.src].valid_cols)
