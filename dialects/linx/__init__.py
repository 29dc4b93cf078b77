"""
LinxISA 0.56: the tile operations of a THISTOGRAM kernel, and the scalar code around them.

A function takes buffers and holds only these ops. Values start without a place;
`allocate-linx-tiles` and `allocate-linx-scalars` then write registers into their types.
"""

from xdsl.ir import Dialect

from tilehist.dialects.linx.blocks import BlockOp, HistogramOp, LoadOp, StoreOp, TileAddOp
from tilehist.dialects.linx.scalar import (
    AddiOp,
    AddOp,
    AddressOp,
    ImmediateOp,
    LoopOp,
    LuiOp,
    MoveOp,
    ShiftOp,
    SubiOp,
    YieldOp,
)
from tilehist.dialects.linx.types import RegisterType, TileType, register_of, tile_of

__all__ = [
    "LINX",
    "AddOp",
    "AddiOp",
    "AddressOp",
    "BlockOp",
    "HistogramOp",
    "ImmediateOp",
    "LoadOp",
    "LoopOp",
    "LuiOp",
    "MoveOp",
    "RegisterType",
    "ShiftOp",
    "StoreOp",
    "SubiOp",
    "TileAddOp",
    "TileType",
    "YieldOp",
    "register_of",
    "tile_of",
]

LINX = Dialect(
    "linx",
    [
        HistogramOp,
        TileAddOp,
        LoadOp,
        StoreOp,
        AddressOp,
        AddiOp,
        SubiOp,
        LuiOp,
        ShiftOp,
        AddOp,
        MoveOp,
        LoopOp,
        YieldOp,
    ],
    [RegisterType, TileType],
)
