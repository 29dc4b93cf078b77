"""The element types of tiles."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from xdsl.dialects.builtin import IntegerType, Signedness, bf16, f16, f32, f64
from xdsl.ir import Attribute


class Kind(Enum):
    UNSIGNED = "unsigned"
    SIGNED = "signed"
    FLOAT = "floating-point"


@dataclass(frozen=True)
class Element:
    """An element type. Below tile level it is just its bits, in a signless integer."""

    name: str
    kind: Kind
    bits: int
    numpy_name: str
    fraction_bits: int = 0

    @property
    def size(self) -> int:
        """The width in bytes."""
        return self.bits // 8

    @property
    def top_byte(self) -> int:
        return self.size - 1

    @property
    def all_ones(self) -> int:
        return (1 << self.bits) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def infinity(self) -> int:
        """The bits of a float's positive infinity. Every greater magnitude is a NaN."""
        return self.sign_bit - (1 << self.fraction_bits)

    @cached_property
    def signless(self) -> IntegerType:
        return IntegerType(self.bits)

    @cached_property
    def type(self) -> Attribute:
        if self.kind is Kind.FLOAT:
            return {"f16": f16, "bf16": bf16, "f32": f32, "f64": f64}[self.name]
        signed = self.kind is Kind.SIGNED
        return IntegerType(self.bits, Signedness.SIGNED if signed else Signedness.UNSIGNED)

    def __str__(self) -> str:
        return self.name


_WIDTHS = (8, 16, 32, 64)

ELEMENTS = {
    element.name: element
    for element in (
        *(Element(f"ui{bits}", Kind.UNSIGNED, bits, f"uint{bits}") for bits in _WIDTHS),
        *(Element(f"si{bits}", Kind.SIGNED, bits, f"int{bits}") for bits in _WIDTHS),
        Element("f16", Kind.FLOAT, 16, "float16", fraction_bits=10),
        Element("bf16", Kind.FLOAT, 16, "bfloat16", fraction_bits=7),
        Element("f32", Kind.FLOAT, 32, "float32", fraction_bits=23),
        Element("f64", Kind.FLOAT, 64, "float64", fraction_bits=52),
    )
}

ELEMENT_OF_TYPE = {element.type: element for element in ELEMENTS.values()}


def unsigned(bits: int) -> Element:
    return ELEMENTS[f"ui{bits}"]
