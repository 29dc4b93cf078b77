"""
Portable vector ops that xDSL's `arith` and `vector` dialects lack.

They work on one-dimensional vectors of integers. A *mask* is a vector of `i1`. Unless an op says
otherwise, its vectors may be scalable.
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
    integer_vector,
    with_element,
)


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


@irdl_op_definition
class SelectOp(PrimitiveOp):
    """`result[i] = mask[i] ? if_true[i] : if_false[i]`"""

    name = "vec.select"

    mask = operand_def(VectorType)
    if_true = operand_def(VectorType)
    if_false = operand_def(VectorType)
    result = result_def(VectorType)

    def verify_(self) -> None:
        kind = integer_vector(self.result.type, "the result")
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
        if not isa(self.base.type, MemRefType) or self.base.type.get_num_dims() != 1:
            raise VerifyException(f"the buffer must have one dimension, found {self.base.type}")


VEC = Dialect(
    "vec",
    [CompareOp, SelectOp, ResizeOp, RotateOp, ToBitsOp, FromBitsOp, StepOp, VScaleOp, PrefetchOp],
    [PredicateAttr],
)
