"""The types and attributes of the dialect, and what its ops share."""

from abc import ABC
from enum import auto
from typing import ClassVar

from xdsl.dialects.builtin import VectorType, i1
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import (
    Attribute,
    ParametrizedAttribute,
    SpacedOpaqueSyntaxAttribute,
    SSAValue,
    TypeAttribute,
)
from xdsl.irdl import IRDLOperation, ParsePropInAttrDict, irdl_attr_definition
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.str_enum import StrEnum

from tilehist.dialects.ascend.hardware import REGISTER_BYTES
from tilehist.dialects.common.types import as_vector, bits_of, integer, scalar_of, vector_type

SIGNATURE = "operands attr-dict `:` functional-type(operands, results)"
OPERAND_TYPES = "operands attr-dict `:` type(operands)"

_WIDTHS = (8, 16, 32, 64)
"""The bits that a lane can have."""


def lanes_for(bits: int) -> int:
    return 8 * REGISTER_BYTES // bits


def register_type(bits: int) -> VectorType:
    return vector_type(lanes_for(bits), integer(bits))


def mask_type(bits: int) -> VectorType:
    """The mask that governs a register of `bits`-wide lanes."""
    return vector_type(lanes_for(bits), i1)


_REGISTERS: dict[Attribute, int] = {register_type(bits): bits for bits in _WIDTHS}
_MASKS: dict[Attribute, int] = {mask_type(bits): bits for bits in _WIDTHS}


def is_mask(kind: Attribute) -> bool:
    return as_vector(kind) is not None and scalar_of(kind) == i1


def is_register_or_mask(kind: Attribute) -> bool:
    return kind in _REGISTERS or kind in _MASKS


def register_bits(value: SSAValue, role: str, widest: int = 64) -> int:
    """The width of a register's lanes, or a verifier error that names `role`."""
    if value.type not in _REGISTERS:
        raise VerifyException(
            f"{role} must be a register of {REGISTER_BYTES} bytes, "
            f"such as {register_type(8)} or {register_type(32)}, found {value.type}"
        )
    if (bits := _REGISTERS[value.type]) > widest:
        raise VerifyException(f"{role} must have lanes of at most {widest} bits, found {bits}")
    return bits


def mask_bits(value: SSAValue, role: str = "the mask") -> int:
    """The width of the lanes that a mask governs, or a verifier error that names `role`."""
    if value.type not in _MASKS:
        raise VerifyException(
            f"{role} must have 256, 128, 64 or 32 lanes of i1, found {value.type}"
        )
    return _MASKS[value.type]


@irdl_attr_definition
class LocalType(ParametrizedAttribute, TypeAttribute):
    """`!ascend.local<i16>` points at elements of a buffer in the core's local memory, the UB."""

    name = "ascend.local"

    element: Attribute

    def verify(self) -> None:
        if self.element not in [integer(bits) for bits in _WIDTHS]:
            raise VerifyException(f"local memory holds i8, i16, i32 or i64, found {self.element}")


def local_bits(pointer: SSAValue) -> int:
    assert isinstance(pointer.type, LocalType)
    return bits_of(pointer.type.element)


@irdl_attr_definition
class StreamType(ParametrizedAttribute, TypeAttribute):
    """An `UnalignRegForStore`, which holds the bytes of a stream until they are flushed."""

    name = "ascend.stream"


class Half(StrEnum):
    LOW = auto()
    HIGH = auto()


@irdl_attr_definition
class HalfAttr(EnumAttribute[Half], SpacedOpaqueSyntaxAttribute):
    """The `low` or `high` half of the bins, or of a mask."""

    name = "ascend.half"


class Counting(StrEnum):
    FREQUENCY = auto()
    ACCUMULATE = auto()


@irdl_attr_definition
class CountingAttr(EnumAttribute[Counting], SpacedOpaqueSyntaxAttribute):
    """Plain counts, `frequency`, or cumulative ones, `accumulate`."""

    name = "ascend.counting"


class Relation(StrEnum):
    EQ = auto()
    NE = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()


@irdl_attr_definition
class RelationAttr(EnumAttribute[Relation], SpacedOpaqueSyntaxAttribute):
    """An unsigned comparison: `eq`, `ne`, `lt`, `le`, `gt` or `ge`."""

    name = "ascend.relation"


class Reduction(StrEnum):
    SUM = auto()
    MIN = auto()
    MAX = auto()


@irdl_attr_definition
class ReductionAttr(EnumAttribute[Reduction], SpacedOpaqueSyntaxAttribute):
    """How lanes are combined: `sum`, or the unsigned `min` or `max`."""

    name = "ascend.reduction"


class Pipe(StrEnum):
    S = auto()
    V = auto()
    MTE2 = auto()
    MTE3 = auto()
    ALL = auto()


@irdl_attr_definition
class PipeAttr(EnumAttribute[Pipe], SpacedOpaqueSyntaxAttribute):
    """A core's scalar unit `s`, vector unit `v`, inward copier `mte2` or outward copier `mte3`."""

    name = "ascend.pipe"


class AscendOp(IRDLOperation, ABC):
    IS_CONTEXT_FREE: ClassVar[bool] = True

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format: ClassVar[str | None] = SIGNATURE


class RegisterOp(AscendOp, ABC):
    """One instruction of a vector function."""


class KernelOp(AscendOp, ABC):
    """A statement of the kernel around the vector functions."""
