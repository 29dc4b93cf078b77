from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.backends.llvm.ops.arith import cast, resize
from tilehist.backends.llvm.ops.memref import alignment
from tilehist.dialects import vec
from tilehist.dialects.common.types import is_scalable, lanes_of, scalar_of


@translation(vec.CompareOp)
def _compare(op: vec.CompareOp, out: Writer) -> str:
    return out.let(f"icmp {op.predicate.data} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(vec.CompareFloatsOp)
def _compare_floats(op: vec.CompareFloatsOp, out: Writer) -> str:
    return out.let(f"fcmp {op.predicate.data} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(vec.SIToFPOp, vec.UIToFPOp, vec.FPToSIOp)
def _convert(op: vec.SIToFPOp | vec.UIToFPOp | vec.FPToSIOp, out: Writer) -> str:
    return cast(op.name.removeprefix("vec."), op, out)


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
    return cast("bitcast", op, out)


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


@translation(vec.GatherOp)
def _gather(op: vec.GatherOp, out: Writer) -> str:
    kind, start = op.result.type, out.address(op.base, [op.start], inbounds=False)
    element, positions = llvm_type(scalar_of(kind)), out.typed(op.positions)
    places = out.let(f"getelementptr {element}, ptr {start}, {positions}")
    pointers = f"<{'vscale x ' * is_scalable(kind)}{lanes_of(kind)} x ptr>"
    aligned = f"{pointers} align {alignment(op.base)} {places}"
    zeros = f"{llvm_type(kind)} zeroinitializer"
    return out.intrinsic("masked.gather", kind, aligned, op.mask, zeros)
