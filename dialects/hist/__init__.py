"""
Histograms, selection and sorting on whole tiles, with value semantics.

Ops order elements by their *key*: an unsigned integer of the same width that sorts as NumPy
sorts. Signed integers flip the sign bit. Negative floats flip every bit and other floats the sign
bit; -0.0 takes the key of +0.0, and every NaN takes the all-ones key.

An op is written `name %a, %b clause... : (operand types) -> result types`. Clauses may come in any
order, and operand types follow the order in which the operands are written. A *function of tiles*
takes tiles and indices and returns tiles. Its body is one block of these ops, `index` constants
and calls to other such functions, which are inlined.

A *per-row operand* is an unsigned tile whose column 0 holds a value for each row. A tile whose type
has one valid row gives its value to all rows. `lengths` is one, capped at the valid columns.
"""

from xdsl.ir import Dialect

from tilehist.dialects.hist.base import BINS, Pad, PadAttr, TileOp, is_shared
from tilehist.dialects.hist.counting import AddOp, CopyOp, Filter, HistogramOp
from tilehist.dialects.hist.selecting import (
    INDEX_ELEMENT,
    ArgsortOp,
    CollectOp,
    FindBinOp,
    KthValueOp,
    PickOp,
    ScatterOp,
    TopKOp,
)
from tilehist.dialects.hist.tile import TileType, element_of, tile_type

__all__ = [
    "BINS",
    "HIST",
    "INDEX_ELEMENT",
    "AddOp",
    "ArgsortOp",
    "CollectOp",
    "CopyOp",
    "Filter",
    "FindBinOp",
    "HistogramOp",
    "KthValueOp",
    "Pad",
    "PadAttr",
    "PickOp",
    "ScatterOp",
    "TileOp",
    "TileType",
    "TopKOp",
    "element_of",
    "is_shared",
    "tile_type",
]

HIST = Dialect(
    "hist",
    [
        HistogramOp,
        AddOp,
        CopyOp,
        KthValueOp,
        TopKOp,
        ArgsortOp,
        FindBinOp,
        PickOp,
        CollectOp,
        ScatterOp,
    ],
    [TileType, PadAttr],
)
