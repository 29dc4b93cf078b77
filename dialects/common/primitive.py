"""The shape shared by ops that stand for one machine operation."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, VectorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, ParsePropInAttrDict, traits_def
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects.common.types import as_vector, is_float


class PrimitiveOp(IRDLOperation, ABC):
    """A pure op, written `name %a, %b {properties} : (operand types) -> result type`."""

    traits = traits_def(Pure())
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format: ClassVar[str | None] = (
        "operands attr-dict `:` functional-type(operands, results)"
    )

    def __init__(
        self, operands: Sequence[SSAValue], result_type: Attribute, **properties: Attribute
    ) -> None:
        super().__init__(operands=operands, result_types=[result_type], properties=properties)

    @property
    def features(self) -> frozenset[str]:
        """The CPU features, by LLVM's names, without which this op cannot be compiled."""
        return frozenset()


def integer_vector(kind: Attribute, role: str) -> VectorType[IntegerType]:
    """`kind` as a one-dimensional vector of integers, or a verifier error that names `role`."""
    if not isa(kind, VectorType[IntegerType]) or kind.get_num_dims() != 1:
        raise VerifyException(f"{role} must be a 1-D vector of integers, found {kind}")
    return kind


def float_vector(kind: Attribute, role: str) -> VectorType:
    """The same for floats."""
    vector = as_vector(kind)
    if vector is None or not is_float(vector) or vector.get_num_dims() != 1:
        raise VerifyException(f"{role} must be a 1-D vector of floats, found {kind}")
    return vector


def with_element(kind: VectorType, element: Attribute) -> VectorType:
    """A vector type with the lanes of `kind` and another element."""
    return VectorType(element, kind.shape.data, kind.scalable_dims)


def expect_type(value: SSAValue, expected: Attribute, role: str) -> None:
    if value.type != expected:
        raise VerifyException(f"{role} must be {expected}, found {value.type}")
