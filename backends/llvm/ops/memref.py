from math import prod

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr
from xdsl.ir import SSAValue

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects.analysis.subset import global_of
from tilehist.dialects.common.types import as_memref, bits_of


def alignment(buffer: SSAValue) -> int:
    """Every access states its element's alignment; LLVM would assume a whole vector's."""
    return bits_of(buffer.type) // 8


def _cells(buffer: SSAValue, wanted: IntegerAttr | None) -> tuple[str, int]:
    """The array type of a buffer of static size, and its alignment."""
    kind = as_memref(buffer.type)
    assert kind is not None
    cells = f"[{kind.element_count()} x {llvm_type(kind.element_type)}]"
    return cells, max(0 if wanted is None else wanted.value.data, alignment(buffer))


@translation(memref.AllocaOp)
def _allocate(op: memref.AllocaOp, out: Writer) -> str:
    name, (cells, align) = f"%{out.fresh()}", _cells(op.memref, op.alignment)
    out.allocations.append(f"  {name} = alloca {cells}, align {align}")
    return name


@translation(memref.GetGlobalOp)
def _global(op: memref.GetGlobalOp, out: Writer) -> str:
    definition = global_of(op)
    assert definition is not None
    symbol = f"@{out.symbols[definition.sym_name.data]}"
    cells, align = _cells(op.memref, definition.alignment)
    out.variables[symbol] = f"{symbol} = internal global {cells} zeroinitializer, align {align}"
    return symbol


@translation(memref.AtomicRMWOp)
def _exchange(op: memref.AtomicRMWOp, out: Writer) -> str:
    address = out.address(op.memref, op.indices)
    return out.let(f"atomicrmw xchg ptr {address}, {out.typed(op.value)} acq_rel")


@translation(memref.CastOp)
def _cast(op: memref.CastOp, out: Writer) -> str:
    return out[op.source]


@translation(memref.AllocOp)
def _allocate_on_heap(op: memref.AllocOp, out: Writer) -> str:
    kind = as_memref(op.memref.type)
    assert kind is not None
    size = str(prod(n for n in kind.get_shape() if n != DYNAMIC_INDEX) * alignment(op.memref))
    for count in op.dynamic_sizes:
        size = out.let(f"mul i64 {size}, {out[count]}")
    out.variables["malloc"] = "declare ptr @malloc(i64)"
    return out.let(f"call ptr @malloc(i64 {size})")


@translation(memref.DeallocOp)
def _free(op: memref.DeallocOp, out: Writer) -> None:
    out.variables["free"] = "declare void @free(ptr)"
    out.do(f"call void @free({out.typed(op.memref)})")


@translation(memref.ViewOp)
def _view(op: memref.ViewOp, out: Writer) -> str:
    return out.address(op.source, [op.byte_shift])


@translation(memref.LoadOp)
def _load(op: memref.LoadOp, out: Writer) -> str:
    address = out.address(op.memref, op.indices)
    return out.let(f"load {llvm_type(op.res.type)}, ptr {address}, align {alignment(op.memref)}")


@translation(memref.StoreOp)
def _store(op: memref.StoreOp, out: Writer) -> None:
    address = out.address(op.memref, op.indices)
    out.do(f"store {out.typed(op.value)}, ptr {address}, align {alignment(op.memref)}")


@translation(memref.ExtractAlignedPointerAsIndexOp)
def _address(op: memref.ExtractAlignedPointerAsIndexOp, out: Writer) -> str:
    return out.let(f"ptrtoint ptr {out[op.source]} to i64")
