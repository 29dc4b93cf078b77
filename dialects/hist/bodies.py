"""What the body of a `hist.map` may hold."""

from collections.abc import Sequence
from itertools import permutations, product

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import bf16, f16, f32, f64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import bits_of, integer, is_float

SIGNED_DIVISIONS = (arith.DivSIOp, arith.RemSIOp, arith.FloorDivSIOp)
PARTIAL = (arith.DivUIOp, arith.RemUIOp, arith.ShLIOp, arith.ShRUIOp, arith.ShRSIOp)
"""MLIR leaves these undefined for some operands."""

_ON_FLAGS = (arith.AndIOp, arith.OrIOp, arith.XOrIOp)
_ARITHMETIC = (arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp)
_PLAIN = (
    *(arith.ConstantOp, arith.AddiOp, arith.SubiOp, arith.MuliOp),
    *(*SIGNED_DIVISIONS, *PARTIAL, *_ON_FLAGS),
    *(arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp),
    *(arith.CmpiOp, arith.SelectOp, arith.ExtUIOp, arith.ExtSIOp, arith.TruncIOp),
)

_FLAG, _INTEGERS = integer(1), [integer(bits) for bits in (8, 16, 32, 64)]
_FLOATS, _LONG = (f16, bf16, f32, f64), (f32, f64)
_WIDENINGS = [pair for pair in permutations(_FLOATS, 2) if bits_of(pair[0]) <= bits_of(pair[1])]
_BITCASTS = [(kind, integer(bits_of(kind))) for kind in _FLOATS]

_ON_FLOATS: dict[type[Operation], tuple[Sequence[Sequence[Attribute]], str]] = {
    **dict.fromkeys(
        [
            *(*_ARITHMETIC, arith.MinimumfOp, arith.MaximumfOp, arith.CmpfOp, math.SqrtOp),
            *(math.FloorOp, math.CeilOp, math.TruncOp, math.RoundEvenOp),
        ],
        (list(product(_LONG, (*_LONG, _FLAG))), "f32 or f64; extend it first"),
    ),
    **dict.fromkeys(
        [arith.SIToFPOp, arith.UIToFPOp],
        (list(product(_INTEGERS, _LONG)), "i8, i16, i32 or i64 to f32 or f64"),
    ),
    arith.FPToSIOp: (list(product(_LONG, _INTEGERS[2:])), "f32 or f64 to i32 or i64"),
    arith.ExtFOp: (_WIDENINGS, "a float to another that is no narrower"),
    arith.TruncFOp: ([pair[::-1] for pair in _WIDENINGS], "a float to another that is no wider"),
    arith.BitcastOp: (
        [*_BITCASTS, *(pair[::-1] for pair in _BITCASTS)],
        "a float to an integer, or an integer to a float",
    ),
}
"""The types of the operand and the result that each op may have, and the same in words."""

BODY_OPS = (*_PLAIN, *_ON_FLOATS)


def check_body_op(op: Operation) -> None:
    if not isinstance(op, BODY_OPS):
        raise VerifyException(f"the body cannot hold {op.name}")
    if any(kind not in (_FLAG, *_INTEGERS, *_FLOATS) for kind in op.result_types):
        types = "i1, i8, i16, i32, i64, f16, bf16, f32 or f64"
        raise VerifyException(f"{op.name} in the body must give {types}")
    takes_two = isinstance(op, arith.SignlessIntegerBinaryOperation | arith.CmpiOp)
    if takes_two and op.operand_types[0] == _FLAG and not isinstance(op, _ON_FLAGS):
        raise VerifyException(f"{op.name} in the body cannot take i1; extend it first")
    if type(op) in _ON_FLOATS:
        forms, in_words = _ON_FLOATS[type(op)]
        if (op.operand_types[0], op.result_types[0]) not in forms:
            raise VerifyException(f"{op.name} in the body takes {in_words}")
        if op.properties.get("fastmath") not in (None, arith.FastMathFlagsAttr("none")):
            raise VerifyException(f"{op.name} in the body takes no fastmath flags")


def has_floats(op: Operation) -> bool:
    return any(map(is_float, (*op.operand_types, *op.result_types)))


def stock_folds(op: Operation) -> arith.ConstantOp | None:
    """A constant by which xDSL might fold float arithmetic, and so make this machine's own NaN."""
    if not isinstance(op, _ARITHMETIC):
        return None
    lhs, rhs = map(_constant_behind, op.operands)
    return None if rhs is None else lhs


def _constant_behind(value: SSAValue) -> arith.ConstantOp | None:
    """The constant that a value is, or may become when a `select` folds."""
    pending, seen = [value], {value}
    while pending:
        op = pending.pop().owner
        if isinstance(op, arith.ConstantOp):
            return op
        if isinstance(op, arith.SelectOp):
            pending += [arm for arm in (op.lhs, op.rhs) if arm not in seen]
            seen.update((op.lhs, op.rhs))
    return None
