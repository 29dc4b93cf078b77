from xdsl.dialects import memref
from xdsl.ir import SSAValue

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects.common.types import as_memref, bits_of


def alignment(buffer: SSAValue) -> int:
    """Every access states its element's alignment; LLVM would assume a whole vector's."""
    return bits_of(buffer.type) // 8


@translation(memref.AllocaOp)
def _allocate(op: memref.AllocaOp, out: Writer) -> str:
    kind = as_memref(op.memref.type)
    assert kind is not None
    wanted = op.alignment.value.data if op.alignment else 0
    name, cells = f"%{out.fresh()}", f"[{kind.element_count()} x {llvm_type(kind.element_type)}]"
    out.allocations.append(f"  {name} = alloca {cells}, align {max(wanted, alignment(op.memref))}")
    return name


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
