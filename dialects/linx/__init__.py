"""
LinxISA 0.56: tile operations, and the scalar code around them.

`convert-hist-to-linx` puts tile ops among stock `scf`, `arith` and `memref` ops, and
`convert-scf-to-linx` leaves only these ops. Values start without a place; `allocate-linx-tiles`
and `allocate-linx-scalars` then write registers into their types.
"""

from xdsl.ir import Dialect

from tilehist.dialects.linx.blocks import BlockOp
from tilehist.dialects.linx.control import (
    CarryingOp,
    IfOp,
    LoopOp,
    RepeatOp,
    WhileOp,
    YieldOp,
    end_of,
)
from tilehist.dialects.linx.places import (
    AddressOp,
    ArgumentOp,
    FixedOp,
    FrameOp,
    NumberOp,
    ParameterOp,
    PointerOp,
    ZeroOp,
)
from tilehist.dialects.linx.scalar import (
    BINARY_OPS,
    IMMEDIATE_OPS,
    AccessOp,
    AddOp,
    BinaryOp,
    CompareOp,
    ImmediateOp,
    LuiOp,
    MoveOp,
    ScalarLoadOp,
    ScalarOp,
    ScalarStoreOp,
    ShiftOp,
)
from tilehist.dialects.linx.tiles import (
    ConvertOp,
    ExpandOp,
    HistogramOp,
    LoadOp,
    RowMaxOp,
    RowSumOp,
    ScaleOp,
    StoreOp,
    TileAddOp,
    TileMaxOp,
    TileMulOp,
    TileSubOp,
)
from tilehist.dialects.linx.types import RegisterType, TileType, register_of, tile_of

__all__ = [
    "BINARY_OPS",
    "IMMEDIATE_OPS",
    "LINX",
    "TILE_OPS",
    "AccessOp",
    "AddOp",
    "AddressOp",
    "ArgumentOp",
    "BinaryOp",
    "BlockOp",
    "CarryingOp",
    "CompareOp",
    "ConvertOp",
    "ExpandOp",
    "FixedOp",
    "FrameOp",
    "HistogramOp",
    "IfOp",
    "ImmediateOp",
    "LoadOp",
    "LoopOp",
    "LuiOp",
    "MoveOp",
    "NumberOp",
    "ParameterOp",
    "PointerOp",
    "RegisterType",
    "RepeatOp",
    "RowMaxOp",
    "RowSumOp",
    "ScalarLoadOp",
    "ScalarOp",
    "ScalarStoreOp",
    "ScaleOp",
    "ShiftOp",
    "StoreOp",
    "TileAddOp",
    "TileMaxOp",
    "TileMulOp",
    "TileSubOp",
    "TileType",
    "WhileOp",
    "YieldOp",
    "ZeroOp",
    "end_of",
    "register_of",
    "tile_of",
]

TILE_OPS = (
    *(HistogramOp, LoadOp, StoreOp, ExpandOp, ConvertOp),
    *(TileAddOp, TileSubOp, TileMulOp, TileMaxOp, ScaleOp, RowSumOp, RowMaxOp),
)

LINX = Dialect(
    "linx",
    [
        *TILE_OPS,
        *(AddressOp, ArgumentOp, ZeroOp, FrameOp, PointerOp, NumberOp),
        *BINARY_OPS.values(),
        *IMMEDIATE_OPS.values(),
        *(CompareOp, LuiOp, ShiftOp, MoveOp, ScalarLoadOp, ScalarStoreOp),
        *(IfOp, WhileOp, RepeatOp, LoopOp, YieldOp),
    ],
    [RegisterType, TileType],
)
