"""
Plain loops on the scalar unit, which so takes any op of `SCALAR_LOWERINGS`.

Such code indexes buffers as on a CPU, and so do this target's own lowerings, for a filter or a
length. Afterwards each load, store and stack buffer becomes the op that the chip has for it.
"""

from collections.abc import Set
from dataclasses import replace

from xdsl.dialects import memref
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.calls import inline_calls
from tilehist.dialects.ascend import kernel
from tilehist.dialects.common.types import as_memref, bits_of
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Value, index
from tilehist.passes.builder.scopes import current_module, current_scope
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS


def on_scalar_unit(op: hist.TileOp, core: Core) -> None:
    """An op that does not go by rows must have a core to itself."""
    if not op.by_rows or core.share.cores.known == 1:
        SCALAR_LOWERINGS[type(op)](op, core.operands)
        return
    rows = core.share.rows(core.operands[op.outputs[0]].valid_rows)
    if rows.row_at is None:
        lower_rows(op, core.operands, rows.start, (rows.stop - rows.start).named("rows"))
    else:
        with rows.each() as (row, _):
            lower_rows(op, core.operands, row, index(1))


def lower_rows(op: hist.TileOp, operands: Operands, first: Value, count: Value) -> None:
    places = dict(operands.places)
    for value, place in operands.places.items():
        if isinstance(place, Tile):
            start = place.buffer if hist.is_shared(value) else place.row(first)
            places[value] = replace(place, buffer=start, valid_rows=count)
    SCALAR_LOWERINGS[type(op)](op, replace(operands, places=places))


def convert_accesses(core: Core, written: Set[SSAValue]) -> None:
    """Convert all that has been built in the current block. Only inputs may be read cached."""
    block, pointers = current_scope().block, dict[SSAValue, SSAValue]()
    # Functions that were outlined as for a CPU have their own loads and stores.
    outlined = current_module().outlined.values()
    inline_calls(block, {f.sym_name.data: f for f in outlined if "no_inline" in f.attributes})
    for op in [op for op in block.walk() if isinstance(op, memref.LoadOp | memref.StoreOp)]:
        if isinstance(op.memref.owner, memref.AllocaOp) and op.memref not in pointers:
            pointers[op.memref] = _local_buffer(core, op.memref, block)
        place = [pointers.get(op.memref, op.memref), *op.indices]
        if isinstance(op, memref.StoreOp):
            _replace(op, kernel.SetValueOp.create(operands=[*place, op.value]))
        else:
            kind = kernel.ReadGlobalOp if op.memref in written else kernel.GetValueOp
            _replace(op, kind.create(operands=place, result_types=op.result_types))


def _local_buffer(core: Core, allocation: SSAValue, block: Block) -> SSAValue:
    kind = as_memref(allocation.type)
    assert kind is not None
    pointer = core.buffer(bits_of(kind), kind.element_count(), allocation.name_hint or "local").ssa
    assert isinstance(pointer.owner, Operation)
    pointer.owner.detach()
    Rewriter.insert_op(pointer.owner, InsertPoint.at_start(block))
    return pointer


def _replace(old: Operation, new: Operation) -> None:
    new.location = old.location
    Rewriter.replace_op(old, new)
