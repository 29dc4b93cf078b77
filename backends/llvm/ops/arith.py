from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerAttr
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects.common.types import as_vector, bits_of, is_scalable
from tilehist.dialects.vec import Predicate
from tilehist.runtime.errors import Error

_INSTRUCTIONS: dict[type[Operation], str] = {
    arith.AddiOp: "add",
    arith.SubiOp: "sub",
    arith.MuliOp: "mul",
    arith.DivUIOp: "udiv",
    arith.RemUIOp: "urem",
    arith.AndIOp: "and",
    arith.OrIOp: "or",
    arith.XOrIOp: "xor",
    arith.ShLIOp: "shl",
    arith.ShRUIOp: "lshr",
    arith.ShRSIOp: "ashr",
}
_INTRINSICS: dict[type[Operation], str] = {
    arith.MinUIOp: "umin",
    arith.MaxUIOp: "umax",
    arith.MinSIOp: "smin",
    arith.MaxSIOp: "smax",
}


@translation(arith.ConstantOp)
def _constant(op: arith.ConstantOp, out: Writer) -> str:
    if isa(op.value, IntegerAttr):
        return str(op.value.value.data)
    kind = op.result.type
    if isa(op.value, DenseIntOrFPElementsAttr) and as_vector(kind) is not None:
        numbers: list[Any] = list(op.value.get_values())
        lanes = [f"i{bits_of(kind)} {int(number)}" for number in numbers]
        if len(set(lanes)) == 1:
            return f"splat ({lanes[0]})"
        if not is_scalable(kind):
            return f"<{', '.join(lanes)}>"
    raise Error(f"LLVM cannot compile the constant {op.value}")


@translation(*_INSTRUCTIONS)
def _instruction(op: arith.SignlessIntegerBinaryOperation, out: Writer) -> str:
    return out.let(f"{_INSTRUCTIONS[type(op)]} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(*_INTRINSICS)
def _intrinsic(op: arith.SignlessIntegerBinaryOperation, out: Writer) -> str:
    return out.intrinsic(_INTRINSICS[type(op)], op.result.type, op.lhs, op.rhs)


@translation(arith.CmpiOp)
def _compare(op: arith.CmpiOp, out: Writer) -> str:
    return out.let(f"icmp {Predicate.of(op)} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(arith.SelectOp)
def _select(op: arith.SelectOp, out: Writer) -> str:
    return out.let(f"select {out.typed(*op.operands)}")


def resize(op: Operation, out: Writer, extension: str) -> str:
    (source,), (result,) = op.operands, op.results
    if bits_of(source.type) == bits_of(result.type):
        return out[source]
    cast = extension if bits_of(result.type) > bits_of(source.type) else "trunc"
    return out.let(f"{cast} {out.typed(source)} to {llvm_type(result.type)}")


@translation(arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp)
def _resize(op: Operation, out: Writer) -> str:
    return resize(op, out, "zext" if isinstance(op, arith.ExtUIOp) else "sext")
