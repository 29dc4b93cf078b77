from xdsl.dialects.builtin import i8, i32

from tilehist.backends.intrinsics import Immediate, Intrinsic, intrinsic_of
from tilehist.dialects import avx


@intrinsic_of(avx.TernaryLogicOp)
def _ternary_logic(op: avx.TernaryLogicOp) -> Intrinsic:
    table = Immediate(op.table.value.data, i32)
    return Intrinsic("x86.avx512.pternlog.q.512", *op.operands, table)


@intrinsic_of(avx.CompressOp)
def _compress(op: avx.CompressOp) -> Intrinsic:
    zeros = Immediate(0, op.result.type)
    return Intrinsic("x86.avx512.mask.compress", op.source, zeros, op.mask)


@intrinsic_of(avx.LookUpOp)
def _look_up(op: avx.LookUpOp) -> Intrinsic:
    return Intrinsic("x86.avx512.vpermi2var.qi.512", *op.operands)


@intrinsic_of(avx.AffineOp)
def _affine(op: avx.AffineOp) -> Intrinsic:
    return Intrinsic("x86.vgf2p8affineqb.512", *op.operands, Immediate(0, i8))


@intrinsic_of(avx.ShuffleBytesOp)
def _shuffle_bytes(op: avx.ShuffleBytesOp) -> Intrinsic:
    name = "x86.avx2.pshuf.b" if "avx2" in op.features else "x86.ssse3.pshuf.b.128"
    return Intrinsic(name, *op.operands)


@intrinsic_of(avx.PermuteOp)
def _permute(op: avx.PermuteOp) -> Intrinsic:
    return Intrinsic("x86.avx2.permd", *op.operands)
