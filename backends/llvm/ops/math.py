from xdsl.dialects import math
from xdsl.ir import Operation

from tilehist.backends.llvm.exporter import Writer, translation


@translation(math.CtPopOp)
def _popcount(op: math.CtPopOp, out: Writer) -> str:
    return out.intrinsic("ctpop", op.result.type, op.operand)


@translation(math.CountLeadingZerosOp, math.CountTrailingZerosOp)
def _count_zeros(op: math.CountLeadingZerosOp | math.CountTrailingZerosOp, out: Writer) -> str:
    zero_is_poison = "i1 false"
    return out.intrinsic(op.name.removeprefix("math."), op.result.type, op.operand, zero_is_poison)


@translation(math.SqrtOp, math.FmaOp, math.FloorOp, math.CeilOp, math.TruncOp, math.RoundEvenOp)
def _same_name(op: Operation, out: Writer) -> str:
    return out.intrinsic(op.name.removeprefix("math."), op.result_types[0], *op.operands)
