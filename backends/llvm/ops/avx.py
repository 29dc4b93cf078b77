from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects import avx


@translation(avx.TernaryLogicOp)
def _ternary_logic(op: avx.TernaryLogicOp, out: Writer) -> str:
    table = f"i32 {op.table.value.data}"
    return out.intrinsic("x86.avx512.pternlog.q.512", op.result.type, *op.operands, table)


@translation(avx.CompressOp)
def _compress(op: avx.CompressOp, out: Writer) -> str:
    zeros = f"{llvm_type(op.result.type)} zeroinitializer"
    return out.intrinsic("x86.avx512.mask.compress", op.result.type, op.source, zeros, op.mask)


@translation(avx.LookUpOp)
def _look_up(op: avx.LookUpOp, out: Writer) -> str:
    return out.intrinsic("x86.avx512.vpermi2var.qi.512", op.result.type, *op.operands)


@translation(avx.AffineOp)
def _affine(op: avx.AffineOp, out: Writer) -> str:
    return out.intrinsic("x86.vgf2p8affineqb.512", op.result.type, *op.operands, "i8 0")


@translation(avx.ShuffleBytesOp)
def _shuffle_bytes(op: avx.ShuffleBytesOp, out: Writer) -> str:
    name = "x86.avx2.pshuf.b" if "avx2" in op.features else "x86.ssse3.pshuf.b.128"
    return out.intrinsic(name, op.result.type, *op.operands)
