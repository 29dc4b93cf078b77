"""What all tile operations share. Each is one block of instructions: a BSTART and descriptors."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import I64, ArrayAttr, IntegerAttr, IntegerType, StringAttr, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa as is_a

from tilehist.dialects.common.types import ELEMENT_OF_TYPE, type_of_element
from tilehist.dialects.hist import Pad, PadAttr
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.types import (
    RegisterType,
    TileType,
    is_on_stack,
    number_attribute,
    register_of,
    tile_of,
)
from tilehist.runtime.elements import Kind, unsigned

Extent = int | SSAValue
"""A dimension: a number, or the register that holds it."""

_EXTENTS = ("valid_rows", "valid_cols", "cols")


def data_type_of(kind: Attribute) -> isa.DataType:
    element = ELEMENT_OF_TYPE.get(kind)
    if element is None or element.kind is not Kind.UNSIGNED:
        raise VerifyException(f"elements must be ui8, ui16, ui32 or ui64, found {kind}")
    return isa.DataType.unsigned(element.size)


def unsigned_type(size: int) -> Attribute:
    return type_of_element(unsigned(8 * size))


def refuse(problem: str | None) -> None:
    if problem is not None:
        raise VerifyException(problem)


class BlockOp(IRDLOperation, ABC):
    """
    A tile operation on `valid [validRow, validCol]` elements, in rows that are `cols` apart.

    Its inputs are its tiles, then its scalars, then a register for each dimension that is not a
    number. `pad` fills the rest of its result. Once tiles are allocated, `reads` names each tile
    operand as B.IOT does, such as `"t#2.reuse"`.
    """

    IS_CONTEXT_FREE: ClassVar[bool] = True
    TILES: ClassVar[int]
    SCALARS: ClassVar[tuple[int, ...]] = (0,)
    """How many scalars it may have."""
    CLAUSES: ClassVar[tuple[tuple[str, str], ...]] = ()
    """The keyword and the property of each clause of its own."""

    inputs = var_operand_def(TileType | RegisterType)
    valid_rows = opt_prop_def(IntegerAttr[I64])
    valid_cols = opt_prop_def(IntegerAttr[I64])
    cols = opt_prop_def(IntegerAttr[I64])
    element = prop_def(IntegerType)
    pad = opt_prop_def(PadAttr)
    reads = opt_prop_def(ArrayAttr[StringAttr])

    @classmethod
    def of(
        cls,
        operands: Sequence[SSAValue],
        extents: tuple[Extent, Extent, Extent],
        element_bytes: int,
        result_bytes: int | None,
        **properties: Attribute,
    ) -> Self:
        """`extents` are validRow, validCol and Col."""
        named = zip(_EXTENTS, extents, strict=True)
        numbers = {name: number_attribute(n) for name, n in named if isinstance(n, int)}
        return cls.create(
            operands=[*operands, *(extent for extent in extents if not isinstance(extent, int))],
            result_types=[] if result_bytes is None else [TileType.of(result_bytes)],
            properties={**numbers, "element": unsigned_type(element_bytes), **properties},
        )

    @property
    def operation(self) -> str:
        return self.name.removeprefix("linx.").upper()

    @property
    def tiles(self) -> Sequence[SSAValue]:
        return self.operands[: self.TILES]

    @property
    def registers(self) -> Sequence[SSAValue]:
        """The scalars, then the dimensions that are in registers."""
        return self.operands[self.TILES :]

    @property
    def scalars(self) -> Sequence[SSAValue]:
        in_registers = sum(name not in self.properties for name in _EXTENTS)
        return self.operands[self.TILES : max(0, len(self.operands) - in_registers)]

    @property
    def extents(self) -> list[Extent]:
        """validRow, validCol and Col."""
        registers = iter(self.registers[len(self.scalars) :])
        numbers = (self.valid_rows, self.valid_cols, self.cols)
        return [next(registers) if number is None else number.value.data for number in numbers]

    @property
    def least_dimensions(self) -> isa.Dimensions:
        """The dimensions, with each that is in a register as small as it may be."""
        rows, valid_cols, cols = (n if isinstance(n, int) else None for n in self.extents)
        valid_cols = 1 if valid_cols is None else valid_cols
        return isa.Dimensions(
            valid_cols, 1 if rows is None else rows, valid_cols if cols is None else cols
        )

    @property
    def data_type(self) -> isa.DataType:
        return data_type_of(self.element)

    @property
    def result_type(self) -> isa.DataType:
        """The type that B.DATR names, if any."""
        return isa.NO_TYPE

    @property
    def byte_number(self) -> int:
        return 0

    @property
    def padding(self) -> Pad:
        return Pad.NULL if self.pad is None else self.pad.data

    @property
    def sources(self) -> list[isa.TileSource]:
        """Where the tile operands are; empty before allocation."""
        return [isa.TILE_SOURCES[source.data] for source in self.reads or ()]

    @property
    def is_allocated(self) -> bool:
        placed = all(tile_of(result).hand for result in self.results)
        return placed and len(self.sources) == len(self.tiles)

    def check_holds(self, role: str, tile: SSAValue, element: isa.DataType) -> None:
        refuse(self.least_dimensions.problem(element, role, tile_of(tile).size))

    def check_sizes(self) -> None:
        for tile in self.tiles:
            self.check_holds("the source's", tile, self.data_type)
        for tile in self.results:
            self.check_holds("the result's", tile, self.data_type)

    def verify_(self) -> None:
        self._check_inputs()
        self.check_sizes()
        if self.reads is None:
            return
        names = [source.data for source in self.reads]
        if len(names) != len(self.tiles) or not set(names) <= isa.TILE_SOURCES.keys():
            raise VerifyException('`reads` must name each tile operand, as in "t#1" or "u#2.reuse"')
        for source, tile in zip(self.sources, self.tiles, strict=True):
            if source.hand != tile_of(tile).hand:
                raise VerifyException(f"{source} is not in the hand of {tile.type}")

    def _check_inputs(self) -> None:
        are_tiles = [isinstance(kind, TileType) for kind in self.operand_types]
        in_registers = sum(name not in self.properties for name in _EXTENTS)
        forms = ([True] * self.TILES + [False] * (n + in_registers) for n in self.SCALARS)
        if are_tiles not in forms:
            scalars = " or ".join(map(str, self.SCALARS))
            raise VerifyException(f"it takes {self.TILES} tile(s), then {scalars} register(s)")
        if any(is_on_stack(register_of(value)) for value in self.registers):
            raise VerifyException("a tile op cannot read from the stack")
        if any(register_of(value) == "zero" for value in self.scalars):
            raise VerifyException("a tile op cannot read zero, which B.IOR takes for no register")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, parser.parse_unresolved_operand
        )
        properties: dict[str, Attribute] = {}
        parser.parse_keyword("valid")
        for name, before in zip(_EXTENTS, (["["], [","], ["]", "cols"]), strict=True):
            for text in before:
                parser.parse_characters(text)
            if (register := parser.parse_optional_unresolved_operand()) is not None:
                operands.append(register)
            else:
                properties[name] = IntegerAttr(parser.parse_integer(allow_boolean=False), i64)
        for keyword, name in (("of", "element"), *cls.CLAUSES):
            parser.parse_keyword(keyword)
            number = parser.parse_optional_integer(allow_boolean=False)
            properties[name] = parser.parse_type() if number is None else IntegerAttr(number, i64)
        if parser.parse_optional_keyword("pad"):
            properties["pad"] = PadAttr(parser.parse_str_enum(Pad))
        if parser.parse_optional_keyword("reads"):
            properties["reads"] = parser.parse_attribute()
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        position = parser.pos
        if cls.get_irdl_definition().results:
            kind = parser.parse_function_type()
            inputs, outputs = kind.inputs.data, kind.outputs.data
        else:
            inputs = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
            outputs = ()
        values = parser.resolve_operands(operands, inputs, position)
        return cls.create(
            operands=values, result_types=outputs, properties=properties, attributes=attributes
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list([*self.tiles, *self.scalars], printer.print_ssa_value)
        for before, extent in zip((" valid[", ", ", "] cols "), self.extents, strict=True):
            printer.print_string(before)
            if isinstance(extent, int):
                printer.print_string(str(extent))
            else:
                printer.print_ssa_value(extent)
        for keyword, name in (("of", "element"), *self.CLAUSES):
            part = self.properties[name]
            printer.print_string(
                f" {keyword} {part.value.data if is_a(part, IntegerAttr) else part}"
            )
        if self.pad is not None:
            printer.print_string(f" pad {self.pad.data}")
        if self.reads is not None:
            printer.print_string(f" reads {self.reads}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        if self.results:
            printer.print_function_type(self.operand_types, self.result_types)
        else:
            printer.print_list(self.operand_types, printer.print_attribute)
