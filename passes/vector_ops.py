"""The tile ops whose one lowering serves scalars and vectors of any width."""

from functools import partial

from tilehist.dialects import hist
from tilehist.passes.kernels import elementwise, positions, select_steps
from tilehist.passes.kernels.moves import move_lowerings
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.lowering import OpLowering


def vector_lowerings(
    registers: Registers, byte_table: positions.ByteTable | None = None
) -> dict[type[hist.TileOp], OpLowering]:
    lowerings = {
        hist.AddOp: elementwise.add,
        hist.ConstantOp: elementwise.constant,
        hist.MapOp: elementwise.map_elements,
        hist.ReduceOp: elementwise.reduce_tile,
        hist.ScanOp: elementwise.scan,
        hist.GatherOp: partial(positions.gather, byte_table=byte_table),
        hist.BincountOp: positions.bincount,
        hist.FindBinOp: select_steps.find_bin,
        hist.PickOp: select_steps.pick,
        hist.CollectOp: select_steps.collect,
    }
    moves = move_lowerings(partial(elementwise.move, registers))
    return moves | {op: partial(lower, registers) for op, lower in lowerings.items()}
