"""The tile ops whose one lowering serves scalars and vectors of any width."""

from functools import partial

from tilehist.dialects import hist
from tilehist.passes import general_ops, indexing, select_steps
from tilehist.passes.lowering import OpLowering
from tilehist.passes.moves import move_lowerings
from tilehist.passes.stepping import Registers


def vector_lowerings(
    registers: Registers, byte_table: indexing.ByteTable | None = None
) -> dict[type[hist.TileOp], OpLowering]:
    lowerings = {
        hist.AddOp: general_ops.add,
        hist.ConstantOp: general_ops.constant,
        hist.MapOp: general_ops.map_elements,
        hist.ReduceOp: general_ops.reduce_tile,
        hist.ScanOp: general_ops.scan,
        hist.GatherOp: partial(indexing.gather, byte_table=byte_table),
        hist.BincountOp: indexing.bincount,
        hist.FindBinOp: select_steps.find_bin,
        hist.PickOp: select_steps.pick,
        hist.CollectOp: select_steps.collect,
    }
    moves = move_lowerings(partial(general_ops.move, registers))
    return moves | {op: partial(lower, registers) for op, lower in lowerings.items()}
