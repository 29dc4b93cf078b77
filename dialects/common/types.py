"""Widths and lanes of the builtin types that lowered IR uses."""

from functools import cache
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    ArrayAttr,
    BFloat16Type,
    BoolAttr,
    Float16Type,
    Float32Type,
    Float64Type,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    VectorType,
    bf16,
    f16,
    f32,
    f64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from tilehist.runtime.elements import ELEMENTS, Element, Kind

INDEX = IndexType()

FloatType = Float16Type | BFloat16Type | Float32Type | Float64Type
_SIZED = IntegerType | FloatType


@cache
def integer(bits: int) -> IntegerType:
    return IntegerType(bits)


def signless(element: Element) -> IntegerType:
    """What holds an element's bits below tile level."""
    return integer(element.bits)


@cache
def type_of_element(element: Element) -> Attribute:
    """How a tile's type spells the element."""
    if element.kind is Kind.FLOAT:
        return {"f16": f16, "bf16": bf16, "f32": f32, "f64": f64}[element.name]
    is_signed = element.kind is Kind.SIGNED
    return IntegerType(element.bits, Signedness.SIGNED if is_signed else Signedness.UNSIGNED)


ELEMENT_OF_TYPE = {type_of_element(element): element for element in ELEMENTS.values()}


@cache
def vector_type(lanes: int, element: Attribute, scalable: bool = False) -> VectorType:
    return VectorType(element, [lanes], ArrayAttr([BoolAttr.from_bool(scalable)]))


# These run for nearly every op that is built or checked, and xDSL's `isa` is ten times slower.
def as_vector(kind: Attribute) -> VectorType | None:
    return cast(VectorType, kind) if isinstance(kind, VectorType) else None


def as_memref(kind: Attribute) -> MemRefType | None:
    return cast(MemRefType, kind) if isinstance(kind, MemRefType) else None


def scalar_of(kind: Attribute) -> Attribute:
    """The element of a vector or buffer; a scalar type itself."""
    container = as_vector(kind) or as_memref(kind)
    return kind if container is None else container.element_type


def is_float(kind: Attribute) -> bool:
    """Whether this is a float, or has floats for elements."""
    return isinstance(scalar_of(kind), FloatType)


def bits_of(kind: Attribute) -> int:
    """The width of a number, or of an element."""
    scalar = scalar_of(kind)
    if isinstance(scalar, IndexType):
        return 64
    assert isinstance(scalar, _SIZED), f"{kind} does not hold numbers"
    return scalar.bitwidth


def lanes_of(kind: Attribute) -> int:
    """The lanes of a vector; for a scalable one, the lanes per 128 bits of register."""
    vector = as_vector(kind)
    assert vector is not None, f"{kind} is not a vector"
    return vector.shape.data[0].data


def is_scalable(kind: Attribute) -> bool:
    vector = as_vector(kind)
    return vector is not None and any(flag.value.data for flag in vector.scalable_dims)


def like(kind: Attribute, element: Attribute) -> Attribute:
    """`element`, in as many lanes as `kind` has."""
    if as_vector(kind) is None:
        return element
    return vector_type(lanes_of(kind), element, is_scalable(kind))


def signed(number: int, bits: int) -> int:
    """Unsigned `bits` read as two's complement."""
    return number - (1 << bits) if number >> (bits - 1) else number


def constant_of(value: SSAValue) -> int | None:
    """The number that an `arith.constant` gives, if that is where the value comes from."""
    if isinstance(value.owner, arith.ConstantOp) and isa(value.owner.value, IntegerAttr):
        return value.owner.value.value.data
    return None
