from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.backends.llvm.ops.arith import resize
from tilehist.dialects import vec


@translation(vec.CompareOp)
def _compare(op: vec.CompareOp, out: Writer) -> str:
    return out.let(f"icmp {op.predicate.data} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(vec.SelectOp)
def _select(op: vec.SelectOp, out: Writer) -> str:
    return out.let(f"select {out.typed(*op.operands)}")


@translation(vec.ResizeOp)
def _resize(op: vec.ResizeOp, out: Writer) -> str:
    return resize(op, out, "zext")


@translation(vec.RotateOp)
def _rotate(op: vec.RotateOp, out: Writer) -> str:
    return out.intrinsic("fshl", op.result.type, op.source, op.source, op.amount)


@translation(vec.ToBitsOp, vec.FromBitsOp)
def _reinterpret(op: vec.ToBitsOp | vec.FromBitsOp, out: Writer) -> str:
    return out.let(f"bitcast {out.typed(*op.operands)} to {llvm_type(op.results[0].type)}")


@translation(vec.StepOp)
def _step(op: vec.StepOp, out: Writer) -> str:
    return out.intrinsic("stepvector", op.result.type)


@translation(vec.VScaleOp)
def _vscale(op: vec.VScaleOp, out: Writer) -> str:
    # Without `noundef` LLVM may freeze the value, and then no longer fold it into addresses.
    return out.let("call noundef i64 @llvm.vscale()")


@translation(vec.PrefetchOp)
def _prefetch(op: vec.PrefetchOp, out: Writer) -> None:
    address = out.address(op.base, [op.index], inbounds=False)
    read_keep_data = "i32 0, i32 3, i32 1"
    out.do(f"call void @llvm.prefetch(ptr {address}, {read_keep_data})")
