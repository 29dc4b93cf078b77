"""The pass `add-c-entries`."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func, memref
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    MemRefType,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
    i32,
)
from xdsl.ir import Attribute
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects.analysis.c_entries import ScratchHome, c_entries, can_have_entry, mark_entry
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.subset import ATOMIC_EXCHANGE
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes import builder
from tilehist.passes.builder import I8, I32, Buffer, Constant, Value, repeat_while
from tilehist.runtime.signature import SCRATCH_ALIGNMENT

STACK_SCRATCH_BYTES = 64 << 10
"""The most scratch that an entry takes from its caller's stack."""


@dataclass(frozen=True)
class AddCEntriesPass(ModulePass):
    """
    Lets C call a lowered function of static sizes with its tiles alone.

    Where such a function needs scratch, it gets an entry that finds some: up to 64 KiB on the
    stack, and otherwise a global buffer behind a spin lock. The outputs for C run this pass.
    """

    name = "add-c-entries"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        done = c_entries(op)
        with builder.building(op):
            for lowered in entry_points(op).values():
                if can_have_entry(lowered) and lowered not in done:
                    with builder.located_at(lowered):
                        Rewriter.insert_op(_entry_for(lowered), InsertPoint.before(lowered))
                    lowered.attributes["no_inline"] = UnitAttr()  # C may call either of the two.


def _entry_for(lowered: func.FuncOp) -> func.FuncOp:
    signature = signature_of(lowered)
    assert signature is not None
    size, tiles = signature.scratch_bytes({}), lowered.args[:-1]
    home = ScratchHome.STACK if size <= STACK_SCRATCH_BYTES else ScratchHome.STATIC
    with builder.function(_fresh_symbol(lowered, "entry"), [t.type for t in tiles]) as entry:

        def call_with(cells: Buffer) -> None:
            scratch = builder.view(cells, 0, size, I8).memref
            builder.emit(func.CallOp(lowered.sym_name, [*entry.args, scratch], ()))

        if home is ScratchHome.STACK:
            call_with(builder.local(size, I8, "scratch"))
        else:
            free = DenseIntOrFPElementsAttr.from_list(TensorType(i32, [1]), [0])
            with _holding(_global(lowered, "lock", MemRefType(I32, [1]), free)):
                call_with(_global(lowered, "scratch", MemRefType(I8, [size]), UnitAttr()))
        builder.give_back()
    for argument, tile in zip(entry.args, tiles, strict=True):
        argument.name_hint = tile.name_hint
    entry.sym_visibility = StringAttr("private")
    mark_entry(entry, lowered, home)
    return entry


@contextmanager
def _holding(lock: Buffer) -> Generator[None]:
    """A spin lock, whose one cell is 1 while some thread holds it."""
    with repeat_while(lambda: _exchange(lock, 1) != 0):
        pass
    yield
    _exchange(lock, 0)


def _exchange(cell: Buffer, new: int) -> Value:
    exchange = memref.AtomicRMWOp.build(
        operands=[Constant(new, cell.element).ssa, cell.memref, [cell.address()]],
        result_types=[cell.element],
        properties={"kind": IntegerAttr(ATOMIC_EXCHANGE, 64)},
    )
    return builder.result(exchange)


def _global(lowered: func.FuncOp, role: str, kind: Attribute, initial: Attribute) -> Buffer:
    name = _fresh_symbol(lowered, role)
    cells = memref.GlobalOp.get(StringAttr(name), kind, initial, alignment=SCRATCH_ALIGNMENT)
    cells.location = lowered.location
    Rewriter.insert_op(cells, InsertPoint.before(lowered))
    return Buffer(builder.result(memref.GetGlobalOp(name, kind)).named(role).ssa)


def _fresh_symbol(lowered: func.FuncOp, role: str) -> str:
    assert lowered.parent is not None
    taken = {op.properties.get("sym_name") for op in lowered.parent.ops}
    name = f"{lowered.sym_name.data}.{role}"
    while StringAttr(name) in taken:
        name += "_"
    return name
