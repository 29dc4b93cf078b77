"""
Plain loops on the scalar unit, which so takes any op of `SCALAR_LOWERINGS`.

Such code indexes buffers as on a CPU, and so do this target's own lowerings, for a filter or a
length. Afterwards each load, store and stack buffer becomes the op that the chip has for it.
"""

from collections.abc import Set
from dataclasses import replace

from xdsl.dialects import func, memref
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.ascend import kernel
from tilehist.dialects.ascend.base import is_vector_function
from tilehist.dialects.common.types import as_memref, bits_of
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Value, when
from tilehist.passes.builder.scopes import current_module, current_scope
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS


def on_scalar_unit(op: hist.TileOp, core: Core) -> None:
    """Cores share the rows of an op that goes by rows. Core 0 takes any other."""
    if op.by_rows:
        lower_rows(op, core.operands, *core.share.bounds(core.operands[op.outputs[0]].valid_rows))
    else:
        with when(core.share.core == 0):
            SCALAR_LOWERINGS[type(op)](op, core.operands)


def lower_rows(op: hist.TileOp, operands: Operands, first: Value, stop: Value) -> None:
    places, count = dict(operands.places), (stop - first).named("rows")
    for value, place in operands.places.items():
        if isinstance(place, Tile):
            start = place.buffer if hist.is_shared(value) else place.row(first)
            places[value] = replace(place, buffer=start, valid_rows=count)
    SCALAR_LOWERINGS[type(op)](op, replace(operands, places=places))


def convert_accesses(core: Core, written: Set[SSAValue]) -> None:
    """Convert all that has been built in the current block. Only inputs may be read cached."""
    block, pointers = current_scope().block, dict[SSAValue, SSAValue]()
    _inline_calls(block)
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


def _inline_calls(block: Block) -> None:
    """A kernel calls only vector functions."""
    outlined = current_module().outlined.values()
    helpers = {f.sym_name.data: f for f in outlined if not is_vector_function(f)}

    def calls() -> list[func.CallOp]:
        found = (op for op in block.walk() if isinstance(op, func.CallOp))
        return [call for call in found if call.callee.string_value() in helpers]

    while helpers and (pending := calls()):
        for call in pending:
            body = helpers[call.callee.string_value()].body.clone().block
            end = body.last_op
            assert end is not None
            Rewriter.inline_block(body, InsertPoint.before(call), call.operands)
            Rewriter.replace_op(call, [], end.operands)
            Rewriter.erase_op(end)
