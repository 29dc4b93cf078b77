"""Selecting and sorting: three whole algorithms, and the steps that they expand into."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import I64, IndexType, IntegerAttr, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
)
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import constant_of
from tilehist.dialects.hist.base import (
    BINS,
    TileOp,
)
from tilehist.dialects.hist.facts import Role, Tier
from tilehist.dialects.hist.rules import (
    check_byte,
    check_element,
    check_per_row,
    check_unsigned,
)
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of
from tilehist.runtime.elements import ELEMENTS, Element, unsigned
from tilehist.runtime.sizes import Size

INDEX_ELEMENT = ELEMENTS["si64"]


class RowOp(TileOp, ABC):
    """An op on the keys of each row of `src`, or on the first `lengths[row, 0]` of them."""

    def check_rows(self, shapes: Shapes, src: SSAValue, lengths: SSAValue | None) -> Size:
        rows = shapes[src].valid_rows
        check_per_row(shapes, "lengths", lengths, rows)
        return rows

    @property
    def element(self) -> Element:
        return element_of(self.operands[0])

    def check_k(
        self, shapes: Shapes, k: SSAValue, *, from_one: bool = False, padded: bool = False
    ) -> Size:
        """With `padded`, a row may be short of k."""
        number = shapes.number(k)
        lowest = "k counts from 1" if from_one else "k must not be negative"
        shapes.require(int(from_one), number, lowest + ", found {large}")
        if not padded:
            complaint = "k is {small}, but a row has only {large} elements"
            shapes.require(number, shapes[self.operands[0]].valid_cols, complaint)
        return number

    def produce_values(self, shapes: Shapes, values: SSAValue, rows: Size, cols: Size) -> None:
        check_element("the values", values, self.element)
        shapes.produce(values, rows, cols)

    def produce_indices(self, shapes: Shapes, indices: SSAValue, rows: Size, cols: Size) -> None:
        element = element_of(indices)
        if element not in (INDEX_ELEMENT, ELEMENTS["si32"]):
            raise VerifyException(f"the indices must have si32 or si64 elements, found {element}")
        if element != INDEX_ELEMENT:
            complaint = "si32 indices reach {large} columns, but a row has {small}"
            shapes.require(shapes[self.operands[0]].valid_cols, element.sign_bit, complaint)
        shapes.produce(indices, rows, cols)


@irdl_op_definition
class KthValueOp(RowOp):
    """
    The k-th smallest element of each row, or with `largest` the k-th largest; k counts from 1.

    Among equal keys the lower index comes first, and the element keeps its bits. With `lengths`,
    a row shorter than k gives its last element in that order, and an empty row gives 0.

    It expands into radix select: a `histogram` and a `find_bin` for each byte, then a `pick`.

    ```mlir
    %value = hist.kth_value %src, %k largest : (!hist.tile<?x?xf32>, index) -> !hist.tile<?x1xf32>
    ```
    """

    name = "hist.kth_value"
    TIER: ClassVar = Tier.COMPOSITE
    POSITIONAL: ClassVar = ("src", "k")
    CLAUSES: ClassVar = ("largest", "lengths")

    src = operand_def(TileType)
    k = operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    values = output()
    largest = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        self.check_k(shapes, self.k, from_one=True)
        self.produce_values(shapes, self.values, rows, 1)


@irdl_op_definition
class TopKOp(RowOp):
    """
    The k largest elements of each row and their indices, or with `smallest` the k smallest.

    Among equal keys the lower index wins. Results come in the row's own order, or with `sorted`
    best first. Where `lengths` leaves a row short of k, unused values are 0 and indices -1; only
    with `lengths` may k exceed the valid columns.

    It expands into radix select, a `collect`, and with `sorted` the expansion of `hist.argsort`.

    ```mlir
    %values, %indices = hist.topk %src, %k sorted
        : (!hist.tile<?x?xf16>, index) -> (!hist.tile<?x?xf16>, !hist.tile<?x?xsi64>)
    ```
    """

    name = "hist.topk"
    TIER: ClassVar = Tier.COMPOSITE
    POSITIONAL: ClassVar = ("src", "k")
    CLAUSES: ClassVar = ("smallest", "sorted", "lengths")

    src = operand_def(TileType)
    k = operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    values = output(0)
    indices = output(1)
    smallest = opt_prop_def(UnitAttr)
    sorted = opt_prop_def(UnitAttr)

    def canonical_form(self) -> TileOp | None:
        is_sorted_anyway = self.sorted is not None and constant_of(self.k) == 1
        return self.with_parts(*self.result_types, sorted=None) if is_sorted_anyway else None

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        k = self.check_k(shapes, self.k, padded=self.lengths is not None)
        self.produce_values(shapes, self.values, rows, k)
        self.produce_indices(shapes, self.indices, rows, k)


@irdl_op_definition
class ArgsortOp(RowOp):
    """
    The indices that sort each row, stably in either direction. Past `lengths` they are -1.

    It expands into radix sort: a `histogram` and a `scatter` for each byte, from the bottom up.

    ```mlir
    %indices = hist.argsort %src descending : (!hist.tile<2x9xsi16>) -> !hist.tile<2x9xsi64>
    ```
    """

    name = "hist.argsort"
    TIER: ClassVar = Tier.COMPOSITE
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("descending", "lengths")

    src = operand_def(TileType)
    lengths = opt_operand_def(TileType)
    indices = output()
    descending = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        self.produce_indices(shapes, self.indices, rows, shapes[self.src].valid_cols)


def _check_counts(shapes: Shapes, counts: SSAValue) -> None:
    check_unsigned("counts", counts)
    complaint = "counts needs at least {small} valid columns, found {large}"
    shapes.require(BINS, shapes[counts].valid_cols, complaint)


@irdl_op_definition
class FindBinOp(TileOp):
    """
    One step of radix select: the bin of a cumulative histogram that holds the rank-th element.

    Ranks count from 1, from bin 0 up or with `largest` from bin 255 down, and stop at the row's
    total. `rank` is an index or a per-row operand. Both results are `ui64` columns:

        next_prefix[row, 0] = prefix[row, 0] * 256 + bin
        next_rank[row, 0]   = rank[row, 0] - #{elements in the bins passed over}
    """

    name = "hist.find_bin"
    ROLES: ClassVar = {"counts": Role.TABLE, "rank": Role.RANKS, "prefix": Role.KEYS}
    POSITIONAL: ClassVar = ("counts", "rank")
    CLAUSES: ClassVar = ("prefix", "largest")

    counts = operand_def(TileType)
    rank = operand_def(base(TileType) | base(IndexType))
    prefix = opt_operand_def(TileType)
    next_prefix = output(0)
    next_rank = output(1)
    largest = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        _check_counts(shapes, self.counts)
        rows = shapes[self.counts].valid_rows
        check_per_row(shapes, "rank", self.rank, rows)
        check_per_row(shapes, "prefix", self.prefix, rows)
        for result in self.outputs:
            check_element("each result", result, unsigned(64))
            shapes.produce(result, rows, 1)


@irdl_op_definition
class PickOp(RowOp):
    """
    The `nth` element of each row, counting from 1, whose key is `key`; 0 if there is none.

    Zeros and NaNs share keys, so this is how a selected element gets its own bits back.
    `key` and `nth` are per-row operands. `rank %k` names the k that led to them. It changes no
    result, but as in `hist.kth_value` a k that is not from 1 to the valid columns is an error.
    """

    name = "hist.pick"
    ROLES: ClassVar = {"key": Role.KEYS, "nth": Role.RANKS}
    POSITIONAL: ClassVar = ("src", "key", "nth")
    CLAUSES: ClassVar = ("rank", "lengths")

    src = operand_def(TileType)
    key = operand_def(TileType)
    nth = operand_def(TileType)
    rank = opt_operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    values = output()

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        check_per_row(shapes, "key", self.key, rows, min_bits=self.element.bits)
        check_per_row(shapes, "nth", self.nth, rows)
        if self.rank is not None:
            self.check_k(shapes, self.rank, from_one=True)
        self.produce_values(shapes, self.values, rows, 1)


@irdl_op_definition
class CollectOp(RowOp):
    """
    The elements below `key`, or with `largest` above it, and the first `ties` that equal it.

    They come in the row's own order, with their indices, up to k of them. Unused values are 0
    and unused indices -1. `key` and `ties` are per-row operands. Only with `lengths` may k
    exceed the valid columns.
    """

    name = "hist.collect"
    ROLES: ClassVar = {"key": Role.KEYS, "ties": Role.RANKS}
    POSITIONAL: ClassVar = ("src", "key", "ties", "k")
    CLAUSES: ClassVar = ("largest", "lengths")

    src = operand_def(TileType)
    key = operand_def(TileType)
    ties = operand_def(TileType)
    k = operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    values = output(0)
    indices = output(1)
    largest = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        rows = self.check_rows(shapes, self.src, self.lengths)
        k = self.check_k(shapes, self.k, padded=self.lengths is not None)
        check_per_row(shapes, "key", self.key, rows, min_bits=self.element.bits)
        check_per_row(shapes, "ties", self.ties, rows)
        self.produce_values(shapes, self.values, rows, k)
        self.produce_indices(shapes, self.indices, rows, k)


@irdl_op_definition
class ScatterOp(RowOp):
    """
    One pass of radix sort: reorders each row stably by one byte of its keys.

    `counts` is that byte's unfiltered cumulative histogram. The second result holds each
    element's old column, or with `carry %payload` what stood beside it in a tile of any type.
    Positions that receive nothing hold 0 and -1 (every bit set), and an element that wrong counts
    send past the row is dropped.
    """

    name = "hist.scatter"
    ROLES: ClassVar = {"counts": Role.TABLE}
    POSITIONAL: ClassVar = ("src", "counts")
    CLAUSES: ClassVar = ("byte", "descending", "carry", "lengths")

    src = operand_def(TileType)
    counts = operand_def(TileType)
    carry = opt_operand_def(TileType)
    lengths = opt_operand_def(TileType)
    values = output(0)
    indices = output(1)
    byte = prop_def(IntegerAttr[I64])
    descending = opt_prop_def(UnitAttr)

    @property
    def byte_number(self) -> int:
        return self.byte.value.data

    def check(self, shapes: Shapes) -> None:
        check_byte(self.byte_number, self.src)
        rows, cols = self.check_rows(shapes, self.src, self.lengths), shapes[self.src].valid_cols
        _check_counts(shapes, self.counts)
        complaint = "counts needs {small} valid rows, found {large}"
        shapes.require(rows, shapes[self.counts].valid_rows, complaint)
        if self.carry is not None:
            check_element("the second result", self.indices, element_of(self.carry))
            carry = shapes[self.carry]
            shapes.require_equal(carry.valid_rows, rows, "carry needs {} valid rows")
            shapes.require_equal(carry.valid_cols, cols, "carry needs {} valid columns")
            shapes.produce(self.indices, rows, cols)
        else:
            self.produce_indices(shapes, self.indices, rows, cols)
        self.produce_values(shapes, self.values, rows, cols)
