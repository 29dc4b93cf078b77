from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects import sve


@translation(sve.HistSegOp, sve.UnzipEvenOp, sve.UnzipOddOp, sve.AddWideEvenOp, sve.AddWideOddOp)
def _same_name(op: sve.SveOp, out: Writer) -> str:
    return out.intrinsic(f"aarch64.{op.name}", op.results[0].type, *op.operands)


@translation(sve.CountActiveOp)
def _count_active(op: sve.CountActiveOp, out: Writer) -> str:
    every_lane = f"{llvm_type(op.mask.type)} splat (i1 true)"
    return out.intrinsic("aarch64.sve.cntp", op.result.type, every_lane, op.mask)
