"""Putting elements in bins: by their own value, or by their place among edges."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, opt_prop_def
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.base import ElementwiseOp
from tilehist.dialects.hist.counts import CountingOp, longest_row
from tilehist.dialects.hist.facts import Combiner, Role, Tier
from tilehist.dialects.hist.rules import check_element, check_integer, check_per_row, is_shared
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.runtime import limits
from tilehist.runtime.elements import ELEMENTS, Kind
from tilehist.runtime.sizes import Size, formula


class _WeighingOp(CountingOp, ABC):
    """A count in which each element may have a weight, and each bin a start."""

    weights = opt_operand_def(TileType)
    onto = opt_operand_def(TileType)

    @property
    def sums_floats(self) -> bool:
        return self.weights is not None and element_of(self.weights).kind is Kind.FLOAT

    @property
    def combiner(self) -> Combiner | None:
        return None if self.sums_floats or self.onto is not None else arith.AddiOp

    @property
    def only_counts(self) -> bool:
        return self.weights is None and self.onto is None

    def check_sums(self, shapes: Shapes, src: SSAValue, stated_bins: SSAValue | None) -> None:
        (dst,), (rows, cols) = self.outputs, shapes[src].valid
        bins = tile_type(dst).valid[1] if stated_bins is None else shapes.count(stated_bins, "bins")
        if bins is None:
            raise VerifyException("a result with `?` columns needs `bins %n`")
        if self.weights is not None:
            _check_sizes(shapes, "weights", self.weights, rows, cols)
            if self.sums_floats and (found := element_of(self.weights)).bits < 32:
                raise VerifyException(f"weights must be integers, f32 or f64, found {found}")
        if self.sums_floats:
            check_element("with float weights, the result", dst, ELEMENTS["f64"])
        else:
            check_integer("the result", dst)
        if self.onto is not None:
            check_element("onto", self.onto, element_of(dst))
            _check_sizes(shapes, "onto", self.onto, rows, bins)
        shapes.produce(dst, rows, bins)


@irdl_op_definition
class BincountOp(_WeighingOp):
    """
    Counts how often each integer from 0 up occurs in each row. Other values are not counted.

        dst[row, b] = #{col : src[row, col] == b}

    The result's type gives the number of bins, or for `?` the index `bins %n` does. Counts wrap to
    its integer type. `lengths` is as for `hist.histogram`.

    With `weights %w`, a tile of the source's shape, each element adds its weight in place of 1.
    Integer weights are converted to the result's type. `f32` and `f64` weights give `f64`: each bin
    is summed in column order, as by `np.bincount`, and a NaN sum has the bits of `np.nan`. With
    `onto %start`, a tile like the result, the bins start from that and not from zero.

    ```mlir
    %counts = hist.bincount %experts : (!hist.tile<1x?xsi32>) -> !hist.tile<1x384xsi64>
    ```
    """

    name = "hist.bincount"
    ROLES: ClassVar = {"src": Role.POSITIONS, "onto": Role.START}
    POSITIONAL: ClassVar = ("src",)
    CLAUSES: ClassVar = ("bins", "lengths", "weights", "onto")

    src = operand_def(TileType)
    bins = opt_operand_def(IndexType)
    lengths = opt_operand_def(TileType)
    dst = output()

    def largest_count(self, shapes: Shapes) -> Size | None:
        return longest_row(shapes, self.src, self.lengths) if self.only_counts else None

    def check(self, shapes: Shapes) -> None:
        check_integer("the source", self.src)
        check_per_row(shapes, "lengths", self.lengths, shapes[self.src].valid_rows)
        self.check_sums(shapes, self.src, self.bins)


@irdl_op_definition
class SearchOp(ElementwiseOp):
    """
    Finds each element's *slot*: the first edge whose key is not below its own, or with `right`,
    is above it. If there is none, the slot is the number of edges.

        dst[row, col] = min{j : key(edges[row, j]) >= key(src[row, col])}

    For sorted edges that is `np.searchsorted`. Unsorted ones may take far longer. The edges have
    the source's element type, and a row for each of its rows, or by their type one for all. The
    result's integer type must hold their number. `fused` is as for `hist.map`.

    ```mlir
    %slots = hist.search %edges, %src right
        : (!hist.tile<1x101xf32>, !hist.tile<?x?xf32>) -> !hist.tile<?x?xui8>
    ```
    """

    name = "hist.search"
    ROLES: ClassVar = {"edges": Role.EDGES}
    POSITIONAL: ClassVar = ("edges", "src")
    CLAUSES: ClassVar = ("right", "fused")

    edges = operand_def(TileType)
    src = operand_def(TileType)
    dst = output()
    right = opt_prop_def(UnitAttr)

    def check(self, shapes: Shapes) -> None:
        check_integer("the result", self.dst)
        count, slot = _check_edges(shapes, "edges", self.edges, self.src), element_of(self.dst)
        if (largest := slot.all_ones >> (slot.kind is Kind.SIGNED)) < limits.EDGES:
            complaint = f"{slot} slots reach {{large}} edges, but a row has {{small}}"
            shapes.require(count, largest, complaint)
        shapes.produce(self.dst, *shapes[self.src].valid)


@irdl_op_definition
class CountRangesOp(_WeighingOp):
    """
    Counts each row's elements into the ranges that start at its edges.

        dst[row, b] = #{col : edges[row, b] <= src[row, col] < edges[row, b + 1]}

    Exactly, an element's bin is one less than its slot by `hist.search right`. So m edges give m
    bins, of which the last has no end and takes the NaNs. Elements below the first edge are not
    counted, nor are those of bins that the result has no column for.

    With a second source of the same shape and its own edges, an element that is in bin `b` of the
    first and `b2` of the second counts in `b * (number of edges2) + b2`. `bins`, `weights` and
    `onto` are as for `hist.bincount`. It expands into `hist.search`, `hist.map` and that op.

    ```mlir
    %counts = hist.count_ranges %src, %edges
        : (!hist.tile<?x?xf32>, !hist.tile<1x101xf32>) -> !hist.tile<?x100xsi64>
    ```
    """

    name = "hist.count_ranges"
    TIER: ClassVar = Tier.COMPOSITE
    ROLES: ClassVar = {"edges": Role.EDGES, "edges2": Role.EDGES, "onto": Role.START}
    POSITIONAL: ClassVar = ("src", "edges", "src2", "edges2")
    CLAUSES: ClassVar = ("bins", "weights", "onto")

    src = operand_def(TileType)
    edges = operand_def(TileType)
    src2 = opt_operand_def(TileType)
    edges2 = opt_operand_def(TileType)
    bins = opt_operand_def(IndexType)
    dst = output()

    @property
    def pairs(self) -> list[tuple[SSAValue, SSAValue]]:
        """The source and the edges of each dimension."""
        if self.src2 is None or self.edges2 is None:
            return [(self.src, self.edges)]
        return [(self.src, self.edges), (self.src2, self.edges2)]

    def largest_count(self, shapes: Shapes) -> Size | None:
        return shapes[self.src].valid_cols if self.only_counts else None

    def check(self, shapes: Shapes) -> None:
        if (self.src2 is None) != (self.edges2 is None):
            raise VerifyException("a second source and its edges come together")
        count = _check_edges(shapes, "edges", self.edges, self.src)
        for src, edges in self.pairs[1:]:
            _check_sizes(shapes, "src2", src, *shapes[self.src].valid)
            ranges = formula("mul", count, _check_edges(shapes, "edges2", edges, src))
            shapes.require(ranges, limits.EDGES, "there are at most {large} ranges, found {small}")
        self.check_sums(shapes, self.src, self.bins)


Binning = BincountOp | CountRangesOp


def _check_sizes(shapes: Shapes, name: str, tile: SSAValue, rows: Size, cols: Size) -> None:
    shapes.require_equal(shapes[tile].valid_rows, rows, name + " needs {} valid rows")
    shapes.require_equal(shapes[tile].valid_cols, cols, name + " needs {} valid columns")


def _check_edges(shapes: Shapes, name: str, edges: SSAValue, src: SSAValue) -> Size:
    """Returns how many there are in a row."""
    check_element(name, edges, element_of(src))
    rows, count = shapes[edges].valid
    if not is_shared(edges):
        shapes.require_equal(rows, shapes[src].valid_rows, name + " needs {} valid rows")
    shapes.require(count, limits.EDGES, "a row has at most {large} edges, found {small}")
    return count
