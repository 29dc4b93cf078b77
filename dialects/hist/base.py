"""What all tile ops share: their syntax, and the rules for common operands."""

from abc import ABC, abstractmethod
from enum import auto
from typing import ClassVar, Self

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i64
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef, irdl_attr_definition, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa
from xdsl.utils.str_enum import StrEnum

from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.signature import Size

BINS = 256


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


Part = SSAValue | Pad | int | bool | None
"""An operand, or the value of a clause. None and False leave the part out."""


class TileOp(IRDLOperation, ABC):
    """
    An op on whole tiles: its `POSITIONAL` operands, then its `CLAUSES`.

    A clause is a flag, `byte N`, `pad P`, or a keyword and an operand.
    """

    POSITIONAL: ClassVar[tuple[str, ...]]
    CLAUSES: ClassVar[tuple[str, ...]] = ()

    traits = traits_def(Pure())

    @abstractmethod
    def check(self, shapes: Shapes) -> None:
        """Verify the op, and tell `shapes` the sizes that it needs and produces."""

    def verify_(self) -> None:
        self.check(Shapes())

    @classmethod
    def of(cls, *result_types: Attribute, **parts: Part) -> Self:
        """Build the op from its operands and clauses, by name."""
        operands: list[SSAValue | None] = []
        for name, _ in cls.get_irdl_definition().operands:
            operand = parts.pop(name, None)
            assert operand is None or isinstance(operand, SSAValue)
            operands.append(operand)
        properties = {name: _property(part) for name, part in parts.items()}
        return cls.build(operands=operands, result_types=result_types, properties=properties)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        definition = cls.get_irdl_definition()
        start = parser.pos
        written = [parser.parse_unresolved_operand()]
        while parser.parse_optional_punctuation(","):
            written.append(parser.parse_unresolved_operand())
        if len(written) > len(cls.POSITIONAL):
            parser.raise_error(f"{cls.name} takes the operands {', '.join(cls.POSITIONAL)}", start)
        operands = dict(zip(cls.POSITIONAL, written, strict=False))

        parts: dict[str, Part] = {}
        while True:
            position = parser.pos
            if (keyword := parser.parse_optional_identifier()) is None:
                break
            if keyword not in cls.CLAUSES:
                known = ", ".join(cls.CLAUSES) or "none"
                parser.raise_error(f"unknown clause '{keyword}'; {cls.name} has: {known}", position)
            if keyword in parts or keyword in operands:
                parser.raise_error(f"'{keyword}' is given twice", position)
            if keyword == "byte":
                parts[keyword] = parser.parse_integer(allow_boolean=False, allow_negative=False)
            elif keyword == "pad":
                parts[keyword] = parser.parse_str_enum(Pad)
            elif keyword in definition.properties:
                parts[keyword] = True
            else:
                operands[keyword] = parser.parse_unresolved_operand()
        for name, part in (*definition.operands, *definition.properties.items()):
            given = name in parts or name in operands or name == "operandSegmentSizes"
            if not given and not isinstance(part, OptionalDef):
                parser.raise_error(f"{cls.name} needs '{name}'", start)

        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        position = parser.pos
        types = parser.parse_function_type()
        if len(types.outputs) != len(definition.results):
            parser.raise_error(f"{cls.name} has {len(definition.results)} result(s)", position)
        if len(types.inputs) != len(operands):
            counts = f"{len(operands)} operand(s), but {len(types.inputs)} type(s)"
            parser.raise_error(f"{cls.name} has {counts}", position)
        values = parser.resolve_operands(list(operands.values()), types.inputs.data, position)
        op = cls.of(*types.outputs.data, **parts, **dict(zip(operands, values, strict=True)))
        op.attributes.update(attributes)
        return op

    def print(self, printer: Printer) -> None:
        operands = [value for name in self.POSITIONAL if (value := getattr(self, name))]
        printer.print_string(" ")
        printer.print_list(operands, printer.print_ssa_value)
        for keyword in self.CLAUSES:
            part: SSAValue | Attribute | None = getattr(self, keyword)
            if part is None:
                continue
            printer.print_string(f" {keyword}")
            if isinstance(part, SSAValue):
                printer.print_string(" ")
                printer.print_ssa_value(part)
                operands.append(part)
            elif isinstance(part, PadAttr):
                printer.print_string(f" {part.data}")
            elif isa(part, IntegerAttr):
                printer.print_string(f" {part.value.data}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type((value.type for value in operands), self.result_types)


def _property(part: Part) -> Attribute | None:
    if part is None or isinstance(part, bool):
        return UnitAttr() if part else None
    if isinstance(part, Pad):
        return PadAttr(part)
    assert isinstance(part, int)
    return IntegerAttr(part, i64)


def is_shared(column: SSAValue) -> bool:
    """Whether a per-row operand holds one value for all rows: an index, or a one-row tile."""
    return not isinstance(column.type, TileType) or tile_type(column).valid[0] == 1


def check_unsigned(name: str, tile: SSAValue, min_bits: int = 8) -> None:
    element = element_of(tile)
    if element.kind is not Kind.UNSIGNED:
        raise VerifyException(f"{name} must have unsigned integer elements, found {element}")
    if element.bits < min_bits:
        raise VerifyException(f"{name} must hold {min_bits} bits, found {element}")


def check_element(name: str, tile: SSAValue, expected: Element) -> None:
    if element_of(tile) != expected:
        raise VerifyException(f"{name} must have {expected} elements, found {element_of(tile)}")


def check_byte(byte: int, src: SSAValue) -> None:
    element = element_of(src)
    if not 0 <= byte < element.size:
        raise VerifyException(
            f"a {element} source has bytes 0 to {element.top_byte}, found byte {byte}"
        )


def check_column(shapes: Shapes, name: str, tile: SSAValue, rows: Size) -> None:
    """Column 0 of `tile` is read, down to `rows`."""
    shape = shapes[tile]
    shapes.require(rows, shape.valid_rows, name + " needs {small} valid rows, found {large}")
    if rows != 0:
        shapes.require(1, shape.valid_cols, name + " needs a valid column, found {large}")


def check_per_row(
    shapes: Shapes, name: str, column: SSAValue | None, rows: Size, min_bits: int = 8
) -> None:
    """An operand, if present, holds an unsigned value for each row or one for all rows."""
    if column is None:
        return
    if isinstance(column.type, TileType):
        check_unsigned(name, column, min_bits)
        check_column(shapes, name, column, 1 if is_shared(column) else rows)
    else:
        shapes.require(0, shapes.number(column), name + " must not be negative, found {large}")
