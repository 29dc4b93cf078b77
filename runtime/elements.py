"""The element types of tiles."""

from dataclasses import dataclass
from enum import Enum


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

    @property
    def nan(self) -> int:
        """The bits of `np.nan`: positive, quiet, and without a payload."""
        return self.infinity | (1 << (self.fraction_bits - 1))

    @property
    def bias(self) -> int:
        """The exponent field of 1.0."""
        return self.infinity >> (self.fraction_bits + 1)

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


def unsigned(bits: int) -> Element:
    return ELEMENTS[f"ui{bits}"]
