"""The values that the clauses of a tile op can have."""

from collections.abc import Sequence
from enum import auto

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i64
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Region, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.str_enum import StrEnum

SEGMENTS = "operandSegmentSizes"
"""The one property that is no clause: xDSL's count of the operands under each name."""


class Pad(StrEnum):
    """What fills a histogram's result outside the counts. `null` leaves it unspecified."""

    ZERO = auto()
    MAX = auto()
    MIN = auto()
    NULL = auto()


@irdl_attr_definition
class PadAttr(EnumAttribute[Pad], SpacedOpaqueSyntaxAttribute):
    """The `pad` clause of `hist.histogram`: `zero`, `max`, `min` or `null`."""

    name = "hist.pad"


class Reduction(StrEnum):
    ADD = auto()
    MIN = auto()
    MAX = auto()


@irdl_attr_definition
class ReductionAttr(EnumAttribute[Reduction], SpacedOpaqueSyntaxAttribute):
    """The `by` clause of `hist.reduce`: `add`, `min` or `max`."""

    name = "hist.reduction"


Part = SSAValue | Sequence[SSAValue] | Attribute | Region | Pad | Reduction | int | bool | None
"""An operand, or the value of a clause. None and False leave the part out."""

WORDS: dict[type[Attribute], type[StrEnum]] = {PadAttr: Pad, ReductionAttr: Reduction}
"""The attributes that are written as one word, and the words of each."""


def as_property(part: Part) -> Attribute | None:
    if part is None or isinstance(part, bool):
        return UnitAttr() if part else None
    if isinstance(part, Pad):
        return PadAttr(part)
    if isinstance(part, Reduction):
        return ReductionAttr(part)
    if isinstance(part, int):
        return IntegerAttr(part, i64)
    assert isinstance(part, Attribute)
    return part
