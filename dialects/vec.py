"""
Portable vector ops that xDSL's `arith` and `vector` dialects lack.

They work on one-dimensional vectors. A *mask* is a vector of `i1`. Unless an op says otherwise, its
vectors hold integers, and may be scalable.
"""

import operator
from collections.abc import Callable
from enum import auto
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerType, MemRefType, VectorType, i1
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Dialect, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
)
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa
from xdsl.utils.str_enum import StrEnum

from tilehist.dialects.common.primitive import (
    PrimitiveOp,
    expect_type,
    float_vector,
    integer_vector,
    with_element,
)
from tilehist.dialects.common.types import bits_of, is_float, scalar_of


class Predicate(StrEnum):
    """The comparisons of `arith.cmpi`, in its order."""

    EQ = auto()
    NE = auto()
    SLT = auto()
    SLE = auto()
    SGT = auto()
    SGE = auto()
    ULT = auto()
    ULE = auto()
    UGT = auto()
    UGE = auto()

    @staticmethod
    def of(op: arith.CmpiOp) -> "Predicate":
        return list(Predicate)[op.predicate.value.data]

    @property
    def is_signed(self) -> bool:
        return self.startswith("s")

    @property
    def relation(self) -> Callable[[Any, Any], Any]:
        """The Python operator, for operands already read as signed or unsigned."""
        return getattr(operator, self[-2:])


@irdl_attr_definition
class PredicateAttr(EnumAttribute[Predicate], SpacedOpaqueSyntaxAttribute):
    """`eq`, `ne`, or `s` for signed or `u` for unsigned before `lt`, `le`, `gt` or `ge`."""

    name = "vec.predicate"


@irdl_op_definition
class CompareOp(PrimitiveOp):
    """`result[i] = lhs[i] <predicate> rhs[i]`, with the predicates of `arith.cmpi`."""

    name = "vec.cmp"

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    result = result_def(VectorType)
    predicate = prop_def(PredicateAttr)

    assembly_format = "$predicate `,` operands attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        kind = integer_vector(self.lhs.type, "lhs")
        expect_type(self.rhs, kind, "rhs")
        expect_type(self.result, with_element(kind, i1), "the result")


class FloatPredicate(StrEnum):
    """The comparisons of `arith.cmpf`. Their order spells in binary when each one holds."""

    FALSE = auto()
    OEQ = auto()
    OGT = auto()
    OGE = auto()
    OLT = auto()
    OLE = auto()
    ONE = auto()
    ORD = auto()
    UNO = auto()
    UEQ = auto()
    UGT = auto()
    UGE = auto()
    ULT = auto()
    ULE = auto()
    UNE = auto()
    TRUE = auto()

    @staticmethod
    def of(op: arith.CmpfOp) -> "FloatPredicate":
        return FloatPredicate(arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data])

    @property
    def outcomes(self) -> tuple[bool, ...]:
        """Whether it holds for operands that are equal, greater, less, and in no order."""
        number = list(FloatPredicate).index(self)
        return tuple(bool((number >> bit) & 1) for bit in range(4))


@irdl_attr_definition
class FloatPredicateAttr(EnumAttribute[FloatPredicate], SpacedOpaqueSyntaxAttribute):
    """As in `arith.cmpf`: beside a NaN, those in `o` are false and those in `u` are true."""

    name = "vec.float_predicate"


@irdl_op_definition
class CompareFloatsOp(PrimitiveOp):
    """`result[i] = lhs[i] <predicate> rhs[i]` on floats, with the predicates of `arith.cmpf`."""

    name = "vec.cmpf"

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    result = result_def(VectorType)
    predicate = prop_def(FloatPredicateAttr)

    assembly_format = "$predicate `,` operands attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        kind = float_vector(self.lhs.type, "lhs")
        expect_type(self.rhs, kind, "rhs")
        expect_type(self.result, with_element(kind, i1), "the result")


@irdl_op_definition
class SelectOp(PrimitiveOp):
    """`result[i] = mask[i] ? if_true[i] : if_false[i]`, of integers or of floats."""

    name = "vec.select"

    mask = operand_def(VectorType)
    if_true = operand_def(VectorType)
    if_false = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        expect_vector = float_vector if is_float(self.result.type) else integer_vector
        kind = expect_vector(self.result.type, "the result")
        expect_type(self.mask, with_element(kind, i1), "the mask")
        expect_type(self.if_true, kind, "if_true")
        expect_type(self.if_false, kind, "if_false")


@irdl_op_definition
class ResizeOp(PrimitiveOp):
    """Zero-extends or truncates each lane to the result's element type."""

    name = "vec.resize"

    source = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        source = integer_vector(self.source.type, "the source")
        element = integer_vector(self.result.type, "the result").element_type
        expect_type(self.result, with_element(source, element), "the result")
        if element.bitwidth == source.element_type.bitwidth:
            raise VerifyException("the result's elements must differ in width from the source's")


class _ToFloatsOp(PrimitiveOp):
    source = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        source = integer_vector(self.source.type, "the source")
        element = float_vector(self.result.type, "the result").element_type
        expect_type(self.result, with_element(source, element), "the result")


@irdl_op_definition
class SIToFPOp(_ToFloatsOp):
    """The float nearest to each lane, which is read as signed. A tie goes to the even one."""

    name = "vec.sitofp"


@irdl_op_definition
class UIToFPOp(_ToFloatsOp):
    """The float nearest to each lane, which is read as unsigned. A tie goes to the even one."""

    name = "vec.uitofp"


@irdl_op_definition
class FPToSIOp(PrimitiveOp):
    """Each float without its fraction, as a signed integer. One that does not fit is undefined."""

    name = "vec.fptosi"

    source = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        source = float_vector(self.source.type, "the source")
        element = integer_vector(self.result.type, "the result").element_type
        expect_type(self.result, with_element(source, element), "the result")


@irdl_op_definition
class RotateOp(PrimitiveOp):
    """Rotates each lane of `source` left by that lane of `amount`, modulo the lane's width."""

    name = "vec.rotate"

    source = operand_def(VectorType)
    amount = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        kind = integer_vector(self.source.type, "the source")
        expect_type(self.amount, kind, "the amount")
        expect_type(self.result, kind, "the result")


def _check_mask_and_bits(mask: SSAValue, bits: SSAValue) -> None:
    assert isa(bits.type, IntegerType)
    expect_type(mask, VectorType(i1, [bits.type.bitwidth]), "the mask")


@irdl_op_definition
class ToBitsOp(PrimitiveOp):
    """A fixed-length mask as an integer: lane i is bit i."""

    name = "vec.to_bits"

    mask = operand_def(VectorType)
    bits = result_def(IntegerType)

    def verify_(self) -> None:
        _check_mask_and_bits(self.mask, self.bits)


@irdl_op_definition
class FromBitsOp(PrimitiveOp):
    """An integer as a fixed-length mask: bit i is lane i."""

    name = "vec.from_bits"

    bits = operand_def(IntegerType)
    mask = result_def(VectorType)

    def verify_(self) -> None:
        _check_mask_and_bits(self.mask, self.bits)


@irdl_op_definition
class StepOp(PrimitiveOp):
    """`result[i] = i`, wrapping to the element type."""

    name = "vec.step"

    result = result_def(VectorType)

    assembly_format = "attr-dict `:` type($result)"

    def verify_(self) -> None:
        integer_vector(self.result.type, "the result")


@irdl_op_definition
class VScaleOp(PrimitiveOp):
    """The run-time factor of scalable vectors: `vector<[16]xi8>` has 16 * vscale lanes."""

    name = "vec.vscale"

    result = result_def(IndexType)

    assembly_format = "attr-dict"

    @property
    def features(self) -> frozenset[str]:
        return frozenset(["sve"])


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """Hints that `base[index]` of a flat buffer will be read. The index may be out of bounds."""

    name = "vec.prefetch"

    base = operand_def(MemRefType)
    index = operand_def(IndexType)

    assembly_format = "$base `[` $index `]` attr-dict `:` type($base)"

    def verify_(self) -> None:
        _check_flat(self.base)


@irdl_op_definition
class GatherOp(IRDLOperation):
    """
    `result[i] = mask[i] ? base[start + positions[i]] : 0`, from a flat buffer.

    The positions are signed, of 32 or 64 bits. The memory of an inactive lane is not touched.
    """

    name = "vec.gather"

    base = operand_def(MemRefType)
    start = operand_def(IndexType)
    positions = operand_def(VectorType)
    mask = operand_def(VectorType)
    result = result_def(VectorType)

    assembly_format = (
        "$base `[` $start `]` `[` $positions `]` `,` $mask attr-dict `:` "
        "type($base) `,` type($positions) `,` type($mask) `into` type($result)"
    )

    def verify_(self) -> None:
        _check_flat(self.base)
        kind = integer_vector(self.positions.type, "the positions")
        if bits_of(kind) not in (32, 64):
            raise VerifyException(f"the positions must have 32 or 64 bits, found {kind}")
        expect_type(self.mask, with_element(kind, i1), "the mask")
        expect_type(self.result, with_element(kind, scalar_of(self.base.type)), "the result")


def _check_flat(base: SSAValue) -> None:
    if not isa(base.type, MemRefType) or base.type.get_num_dims() != 1:
        raise VerifyException(f"the buffer must have one dimension, found {base.type}")


VEC = Dialect(
    "vec",
    [
        *(CompareOp, CompareFloatsOp, SelectOp, ResizeOp, SIToFPOp, UIToFPOp, FPToSIOp, RotateOp),
        *(ToBitsOp, FromBitsOp, StepOp, VScaleOp, PrefetchOp, GatherOp),
    ],
    [PredicateAttr, FloatPredicateAttr],
)
