"""
Histograms, selection, sorting and a few general ops on whole tiles.

Ops order elements by their *key*: an unsigned integer of the same width that sorts as NumPy
sorts. Signed integers flip the sign bit. Negative floats flip every bit and other floats the sign
bit; -0.0 takes the key of +0.0, and every NaN takes the all-ones key.

An op is written `name %a, %b clause... : (operand types) -> result types`. Clauses may come in any
order, and operand types follow the order in which the operands are written. A *function of tiles*
takes tiles and indices and returns tiles. Its body is one block of these ops, calls to other such
functions, which are inlined, and `arith` on indices: `constant`, `addi`, `subi`, `muli`, `divui`,
`remui`, `minui` and `maxui`. A call in which an index would be negative is refused.

An argument may say what array it stands for, as in `{tilehist.shape = "batch, heads, keys"}`. Its
tile has a row for each place in the leading axes. The names become the function's run-time sizes,
which several arguments may share.

In any other function, tiles are views of memrefs (`hist.view`), and an op may end its clauses with
`into %view, ...` to write its results there. `unread N` before that marks the one at position N as
not worth computing. Only `add`, `copy` and `map` may write into a view that they read, and a count
into that of its `onto`. Views that are written must not otherwise overlap those that are read.

Each op has a *tier*. A *core* op has loops that every target can take. A *composite* op is defined
by its expansion into those, and a target keeps it only if it has a kernel for it. A *fused* op is
what a pattern makes of other ops, for the targets on which that pays.

A *per-row operand* is a tile of integers whose column 0 holds a value for each row; a negative one
counts as 0. A tile whose type has one valid row gives its value to all rows. `lengths` is one,
capped at the valid columns. *Indices* are `si64`, or `si32` for rows of up to 2^31 elements.
"""

from types import ModuleType

from xdsl.ir import Dialect, Operation

from tilehist.dialects.hist import (
    bins,
    columns,
    counts,
    maps,
    moves,
    rank_lists,
    selection,
    size_ops,
    sums,
    view,
)
from tilehist.dialects.hist.base import BINS, ElementwiseOp, TileOp
from tilehist.dialects.hist.bins import BincountOp, Binning, CountRangesOp, SearchOp
from tilehist.dialects.hist.clauses import Pad, PadAttr, Reduction, ReductionAttr
from tilehist.dialects.hist.columns import (
    ColumnHistogramOp,
    ColumnKthOp,
    ColumnKthValuesOp,
    TransposeOp,
)
from tilehist.dialects.hist.counts import (
    AddOp,
    CopyOp,
    CountingOp,
    Filter,
    HistogramOp,
)
from tilehist.dialects.hist.facts import Combiner, Role, Tier
from tilehist.dialects.hist.maps import MapOp, YieldOp, argument_type, repeats
from tilehist.dialects.hist.moves import ConcatOp, ConstantOp, GatherOp, IotaOp, ReshapeOp, SliceOp
from tilehist.dialects.hist.rank_lists import BetweenOp, CountDigitsOp, KthValuesOp, SiftOp
from tilehist.dialects.hist.rules import is_shared
from tilehist.dialects.hist.selection import (
    INDEX_ELEMENT,
    ArgsortOp,
    CollectOp,
    FindBinOp,
    KthValueOp,
    PickOp,
    ScatterOp,
    TopKOp,
)
from tilehist.dialects.hist.size_ops import CheckOp, DimOp, RequireOp, SizeOp
from tilehist.dialects.hist.sums import ReduceOp, ScanOp
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.dialects.hist.view import ViewOp

__all__ = [
    "BINS",
    "HIST",
    "INDEX_ELEMENT",
    "TILE_OPS",
    "AddOp",
    "ArgsortOp",
    "BetweenOp",
    "BincountOp",
    "Binning",
    "CheckOp",
    "CollectOp",
    "ColumnHistogramOp",
    "ColumnKthOp",
    "ColumnKthValuesOp",
    "Combiner",
    "ConcatOp",
    "ConstantOp",
    "CopyOp",
    "CountDigitsOp",
    "CountRangesOp",
    "CountingOp",
    "DimOp",
    "ElementwiseOp",
    "Filter",
    "FindBinOp",
    "GatherOp",
    "HistogramOp",
    "IotaOp",
    "KthValueOp",
    "KthValuesOp",
    "MapOp",
    "Pad",
    "PadAttr",
    "PickOp",
    "ReduceOp",
    "Reduction",
    "RequireOp",
    "ReshapeOp",
    "Role",
    "ScanOp",
    "ScatterOp",
    "SearchOp",
    "SiftOp",
    "SizeOp",
    "SliceOp",
    "Tier",
    "TileOp",
    "TileType",
    "TopKOp",
    "TransposeOp",
    "ViewOp",
    "YieldOp",
    "argument_type",
    "element_of",
    "is_shared",
    "repeats",
    "tile_type",
]


def _ops_in(*modules: ModuleType) -> list[type[Operation]]:
    """The ops that these modules define, in the order of their definitions."""
    return [
        found
        for module in modules
        for found in vars(module).values()
        if "get_irdl_definition" in getattr(found, "__dict__", ())
        and found.__module__ == module.__name__
    ]


HIST = Dialect(
    "hist",
    _ops_in(counts, bins, selection, rank_lists, maps, sums, moves, columns, size_ops, view),
    [TileType, PadAttr, ReductionAttr],
)

TILE_OPS = [op for op in HIST.operations if issubclass(op, TileOp)]
