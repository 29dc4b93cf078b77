"""Selecting several ranks at once, and the two steps that do so for data in many pieces."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, opt_prop_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.counts import CountingOp, longest_row
from tilehist.dialects.hist.facts import Role
from tilehist.dialects.hist.rules import check_element, check_per_row, check_unsigned, is_shared
from tilehist.dialects.hist.selection import INDEX_ELEMENT, RowOp
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType
from tilehist.runtime.sizes import Size

WIDEST_DIGIT = 16
MOST_WANTED = 1 << 31


class ListOp(RowOp, ABC):
    """An op that takes a list of unsigned numbers for each row, or one list for all rows."""

    def check_list(self, shapes: Shapes, name: str, tile: SSAValue, rows: Size) -> Size:
        """Returns the list's length."""
        check_unsigned(name, tile)
        shape = shapes[tile]
        if not is_shared(tile):
            shapes.require(
                rows, shape.valid_rows, name + " needs {small} valid rows, found {large}"
            )
        complaint = f"there are at most {{large}} {name} for a row, found {{small}}"
        shapes.require(shape.valid_cols, MOST_WANTED, complaint)
        return shape.valid_cols


@irdl_op_definition
class KthValuesOp(ListOp):
    """
    For each of several ranks, the element that `hist.kth_value` gives, and its index.

        indices[row, j] = argsort(src[row])[min(ranks[row, j], length) - 1]
        values[row, j]  = src[row, indices[row, j]]

    `ranks` is unsigned, in any order, and may have one row for all. A rank of 0 and an empty row
    give the value 0 and the index -1. On `host`, the passes over a row do not grow with the number
    of ranks, except that finding an index takes a pass for each.

    ```mlir
    %values, %indices = hist.kth_values %src, %ranks
        : (!hist.tile<?x?xf32>, !hist.tile<1x5xui64>) -> (!hist.tile<?x5xf32>, !hist.tile<?x5xsi64>)
    ```
    """

    name = "hist.kth_values"
    ROLES: ClassVar = {"ranks": Role.RANKS}
    POSITIONAL: ClassVar = ("src", "ranks")
    CLAUSES: ClassVar = ("largest", "lengths")

    src = operand_def(TileType)
    ranks = operand_def(TileType)
    lengths = opt_operand_def(TileType)
    values = output(0)
    indices = output(1)
    largest = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        count = self.check_list(shapes, "ranks", self.ranks, rows)
        self.produce_values(shapes, self.values, rows, count)
        self.produce_indices(shapes, self.indices, rows, count)


@irdl_op_definition
class CountDigitsOp(ListOp, CountingOp):
    """
    One counting pass of radix select for several prefixes, with a digit of up to 16 bits.

    A key *has a prefix* when the two agree in all but their `low` lowest bits, and it belongs to
    the first prefix of its row that it has. `low` is capped at the key's width. With d as the
    lesser of `low` and log2(`bins`), rounded down, the digit is the top d of those low bits:

        counts[row, j * bins + b] = #{col : the key belongs to prefixes[row, j] and its digit is b}

    `prefixes` is unsigned, and may have one row for all. Counts wrap to their unsigned type. Those
    of a row's pieces add up to those of the whole row.

    ```mlir
    %counts = hist.count_digits %src, %prefixes, %low, %bins
        : (!hist.tile<?x?xf32>, !hist.tile<1x?xui32>, index, index) -> !hist.tile<?x?xui32>
    ```
    """

    name = "hist.count_digits"
    ROLES: ClassVar = {"prefixes": Role.KEYS}
    POSITIONAL: ClassVar = ("src", "prefixes", "low", "bins")
    CLAUSES: ClassVar = ("lengths",)

    src = operand_def(TileType)
    prefixes = operand_def(TileType)
    low = operand_def(IndexType)
    bins = operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    counts = output()

    def largest_count(self, shapes: Shapes) -> Size:
        return longest_row(shapes, self.src, self.lengths)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        count = self.check_list(shapes, "prefixes", self.prefixes, rows)
        shapes.count(self.low, "low")
        bins = shapes.number(self.bins)
        shapes.require(1, bins, "there must be at least one bin, found {large}")
        shapes.require(bins, 1 << WIDEST_DIGIT, "there are at most {large} bins, found {small}")
        check_unsigned("counts", self.counts)
        shapes.produce(self.counts, rows, shapes.compute("mul", count, bins))


@irdl_op_definition
class BetweenOp(RowOp):
    """
    The first k elements of each row whose keys are from `low` to `high`, and their indices.

    They come in the row's own order, or are then sorted stably: `ascending` or `descending`. `low`
    and `high` are per-row operands. Unused values are 0 and unused indices -1. The third result
    has two columns of `si64`: how many keys are below `low`, and how many are in the range, which
    may exceed k. With this op, threads can share the work on one long row.

    ```mlir
    %values, %indices, %counts = hist.between %src, %low, %high, %k
        : (!hist.tile<1x?xf32>, !hist.tile<1x1xui32>, !hist.tile<1x1xui32>, index)
        -> (!hist.tile<1x?xf32>, !hist.tile<1x?xsi64>, !hist.tile<1x2xsi64>)
    ```
    """

    name = "hist.between"
    ROLES: ClassVar = {"low": Role.KEYS, "high": Role.KEYS}
    POSITIONAL: ClassVar = ("src", "low", "high", "k")
    CLAUSES: ClassVar = ("ascending", "descending")

    src = operand_def(TileType)
    low = operand_def(TileType)
    high = operand_def(TileType)
    k = operand_def(IndexType)
    values = output(0)
    indices = output(1)
    counts = output(2)
    ascending = opt_prop_def(UnitAttr)
    descending = opt_prop_def(UnitAttr)

    @property
    def sorts(self) -> bool:
        return self.ascending is not None or self.descending is not None

    def check(self, shapes: Shapes) -> None:
        if self.ascending is not None and self.descending is not None:
            raise VerifyException("give only one of `ascending` and `descending`")
        rows, k = shapes[self.src].valid_rows, shapes.count(self.k, "k")
        check_per_row(shapes, "low", self.low, rows, min_bits=self.element.bits)
        check_per_row(shapes, "high", self.high, rows, min_bits=self.element.bits)
        self.produce_values(shapes, self.values, rows, k)
        for name, result, cols in (("the indices", self.indices, k), ("counts", self.counts, 2)):
            check_element(name, result, INDEX_ELEMENT)
            shapes.produce(result, rows, cols)


@irdl_op_definition
class SiftOp(ListOp):
    """
    The first k elements of each row whose keys have one of the prefixes, and how many have.

    `prefixes` and `low` are as for `hist.count_digits`. Elements keep their order and their bits,
    and unused values are 0. `found` is a column of `si64`, which may exceed k.

    ```mlir
    %values, %found = hist.sift %src, %prefixes, %low, %k
        : (!hist.tile<1x?xf32>, !hist.tile<1x?xui32>, index, index)
        -> (!hist.tile<1x?xf32>, !hist.tile<1x1xsi64>)
    ```
    """

    name = "hist.sift"
    ROLES: ClassVar = {"prefixes": Role.KEYS}
    POSITIONAL: ClassVar = ("src", "prefixes", "low", "k")
    CLAUSES: ClassVar = ("lengths",)

    src = operand_def(TileType)
    prefixes = operand_def(TileType)
    low = operand_def(IndexType)
    k = operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    values = output(0)
    found = output(1)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        self.check_list(shapes, "prefixes", self.prefixes, rows)
        shapes.count(self.low, "low")
        self.produce_values(shapes, self.values, rows, shapes.count(self.k, "k"))
        check_element("found", self.found, INDEX_ELEMENT)
        shapes.produce(self.found, rows, 1)
