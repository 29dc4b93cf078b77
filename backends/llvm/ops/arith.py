from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import as_vector, bits_of, is_float, is_scalable
from tilehist.dialects.vec import FloatPredicate, Predicate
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
    # With no flags, LLVM neither reorders these nor contracts them into a multiply-add.
    arith.AddfOp: "fadd",
    arith.SubfOp: "fsub",
    arith.MulfOp: "fmul",
    arith.DivfOp: "fdiv",
}
_CASTS: dict[type[Operation], str] = {
    arith.BitcastOp: "bitcast",
    arith.ExtFOp: "fpext",
    arith.TruncFOp: "fptrunc",
    arith.SIToFPOp: "sitofp",
    arith.UIToFPOp: "uitofp",
    arith.FPToSIOp: "fptosi",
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
    if isa(op.value, FloatAttr):
        return f"bitcast (i{bits_of(kind)} {float_bits(op.value)} to {llvm_type(kind)})"
    if isa(op.value, DenseIntOrFPElementsAttr) and as_vector(kind) and not is_float(kind):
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


@translation(arith.CmpfOp)
def _compare_floats(op: arith.CmpfOp, out: Writer) -> str:
    return out.let(f"fcmp {FloatPredicate.of(op)} {out.typed(op.lhs)}, {out[op.rhs]}")


@translation(arith.SelectOp)
def _select(op: arith.SelectOp, out: Writer) -> str:
    return out.let(f"select {out.typed(*op.operands)}")


def cast(instruction: str, op: Operation, out: Writer) -> str:
    return out.let(f"{instruction} {out.typed(*op.operands)} to {llvm_type(op.result_types[0])}")


@translation(*_CASTS)
def _cast(op: Operation, out: Writer) -> str:
    return cast(_CASTS[type(op)], op, out)


def resize(op: Operation, out: Writer, extension: str) -> str:
    (source,), (result,) = op.operands, op.results
    if bits_of(source.type) == bits_of(result.type):
        return out[source]
    return cast(extension if bits_of(result.type) > bits_of(source.type) else "trunc", op, out)


@translation(arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp)
def _resize(op: Operation, out: Writer) -> str:
    return resize(op, out, "zext" if isinstance(op, arith.ExtUIOp) else "sext")
