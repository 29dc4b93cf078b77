from tilehist.backends.intrinsics import Immediate, Intrinsic, intrinsic_of
from tilehist.dialects import sve


@intrinsic_of(
    sve.HistSegOp, sve.UnzipEvenOp, sve.UnzipOddOp, sve.AddWideEvenOp, sve.AddWideOddOp, sve.TableOp
)
def _same_name(op: sve.SveOp) -> Intrinsic:
    return Intrinsic(f"aarch64.{op.name}", *op.operands)


@intrinsic_of(sve.CountActiveOp)
def _count_active(op: sve.CountActiveOp) -> Intrinsic:
    every_lane = Immediate(1, op.mask.type)
    return Intrinsic("aarch64.sve.cntp", every_lane, op.mask)
