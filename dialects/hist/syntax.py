"""
The one syntax of all tile ops, which follows from each op's definition:

    name %positional, ... value? clause... (into %view, ...)? : (operand types) -> output types
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, cast

from xdsl.dialects.builtin import I64, DenseArrayBase, IntegerAttr, IntegerType, UnitAttr, i32
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    OptionalDef,
    PropertyDef,
    VariadicDef,
    opt_prop_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from tilehist.dialects.hist.clauses import (
    SEGMENTS,
    WORDS,
    PadAttr,
    Part,
    ReductionAttr,
    as_property,
)
from tilehist.dialects.hist.tile import TileType

OpT = TypeVar("OpT", bound="ClauseOp")
_Operands = dict[str, list[UnresolvedOperand]]
"""The operands under each name, in the order in which they are written."""


class _Output(property):
    """Marks the properties that `output` makes, so that they can be listed."""


def output(position: int = 0) -> SSAValue:
    """Declares a tile that the op makes: its result, or after bufferization the view it fills."""
    return cast(SSAValue, _Output(lambda op: op.outputs[position]))


class ClauseOp(IRDLOperation, ABC):
    """
    An op that is written and built by name: its `POSITIONAL` operands, then its `CLAUSES`.

    A clause is a flag, or a keyword with a number, a word or an operand.
    """

    POSITIONAL: ClassVar[tuple[str, ...]]
    CLAUSES: ClassVar[tuple[str, ...]] = ()

    into = var_operand_def(TileType)
    made = var_result_def(TileType)
    unread = opt_prop_def(IntegerAttr[I64])

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def short_name(cls) -> str:
        return cls.name.partition(".")[2]

    def named_inputs(self) -> dict[str, Sequence[SSAValue]]:
        """The operands under each name, of which there may be none, one or several."""
        parts = {name: getattr(self, name) for name, _ in self.get_irdl_definition().operands}
        del parts["into"]
        return {name: [p] if isinstance(p, SSAValue) else p or () for name, p in parts.items()}

    @property
    def outputs(self) -> Sequence[SSAValue]:
        return self.results or self.into

    @classmethod
    def output_names(cls) -> list[str]:
        return [name for name, part in vars(cls).items() if isinstance(part, _Output)]

    @classmethod
    def of(cls, *result_types: Attribute, **parts: Part) -> Self:
        """Build the op from its operands, its clauses and its `body`, by name."""
        body = parts.pop("body", None)
        names = [name for name, _ in cls.get_irdl_definition().operands]
        operands: list[Any] = [parts.pop(name, None) for name in names]
        return cls.build(
            operands=operands,
            result_types=[result_types],
            properties={name: as_property(part) for name, part in parts.items()},
            regions=[body] if isinstance(body, Region) else [],
        )

    def with_parts(self, *result_types: Attribute, **changed: Part) -> Self:
        """A copy with other operands or clauses, and with these results or `into` views."""
        parts = {name: getattr(self, name) for name, _ in self.get_irdl_definition().operands}
        parts |= {name: part for name, part in self.properties.items() if name != SEGMENTS}
        body = self.regions[0].clone() if self.regions else None
        copy = self.of(*result_types, body=body, **parts | changed)
        copy.location = self.location
        copy.attributes.update(self.attributes)
        return copy

    @classmethod
    def create(cls, *, properties: Mapping[str, Attribute] = {}, **rest: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        # Stored generic IR may lack the counts of an op's last clauses, of `into`, or all of them.
        stated, groups = properties.get(SEGMENTS), len(cls.get_irdl_definition().operands)
        counts: list[Any] = [1] * len(rest.get("operands", ()))
        if isa(stated, DenseArrayBase[IntegerType]):
            counts = list(stated.get_values())
        if stated is None or len(counts) < groups:
            end = len(counts) - (stated is not None and not rest.get("result_types"))
            counts[end:end] = [0] * (groups - len(counts))
            properties = {**properties, SEGMENTS: DenseArrayBase.from_list(i32, counts)}
        return super().create(properties=properties, **rest)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return _parse(cls, parser)

    @classmethod
    def parse_body(cls, parser: Parser) -> Region | None:
        """What follows the types."""
        return None

    def print(self, printer: Printer) -> None:
        _print(self, printer)


def _parse(kind: type[OpT], parser: Parser) -> OpT:
    start = parser.pos
    operands = _parse_positional(kind, parser)
    parts = _parse_clauses(kind, parser, operands)
    views = _parse_operands(parser) if parser.parse_optional_keyword("into") else []
    position = parser.pos
    if (keyword := parser.parse_optional_identifier()) is not None:
        known = ", ".join(kind.CLAUSES) or "none"
        parser.raise_error(f"unknown clause '{keyword}'; {kind.name} has: {known}", position)
    definition = kind.get_irdl_definition()
    for name, part in (*definition.operands, *definition.properties.items()):
        given = name in parts or name in operands or name == SEGMENTS
        if not given and not isinstance(part, OptionalDef | VariadicDef):
            parser.raise_error(f"{kind.name} needs '{name}'", start)

    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    position = parser.pos
    types = parser.parse_function_type()
    written = [operand for group in operands.values() for operand in group]
    count = len(kind.output_names())
    if len(types.outputs) != count or len(views) not in (0, count):
        parser.raise_error(f"{kind.name} has {count} result(s)", position)
    if len(types.inputs) != len(written):
        counts = f"{len(written)} operand(s), but {len(types.inputs)} type(s)"
        parser.raise_error(f"{kind.name} has {counts}", position)
    values = iter(parser.resolve_operands(written, types.inputs.data, position))
    for name, group in operands.items():
        parts[name] = [next(values) for _ in group]
    if views:
        parts["into"] = parser.resolve_operands(views, types.outputs.data, position)
    op = kind.of(*(() if views else types.outputs), body=kind.parse_body(parser), **parts)
    op.attributes.update(attributes)
    return op


def _parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    first, rest = parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    return parser.parse_optional_undelimited_comma_separated_list(first, rest) or []


def _parse_positional(kind: type[ClauseOp], parser: Parser) -> _Operands:
    start, written, names = parser.pos, _parse_operands(parser), kind.POSITIONAL
    definitions = dict(kind.get_irdl_definition().operands)
    if len(names) == 1 and isinstance(definitions[names[0]], VariadicDef):
        return {names[0]: written}
    if len(written) > len(names):
        parser.raise_error(f"{kind.name} takes the operands {', '.join(names)}", start)
    return {name: [operand] for name, operand in zip(names, written, strict=False)}


def _parse_clauses(kind: type[ClauseOp], parser: Parser, operands: _Operands) -> dict[str, Any]:
    """The clauses that are properties. Those that are operands join `operands`."""
    properties = kind.get_irdl_definition().properties
    parts: dict[str, Any] = {"value": parser.parse_attribute()} if "value" in properties else {}
    while True:
        position = parser.pos
        keyword = parser.parse_optional_keyword_in({*kind.CLAUSES, "unread"})
        if keyword is None:
            return parts
        if keyword in parts or keyword in operands:
            parser.raise_error(f"'{keyword}' is given twice", position)
        if keyword in properties:
            parts[keyword] = _parse_property(properties[keyword], parser)
        else:
            operands[keyword] = [parser.parse_unresolved_operand()]


def _parse_property(definition: PropertyDef, parser: Parser) -> Any:
    """What follows a keyword: nothing for a flag, and otherwise a number or a word."""
    (attribute,) = definition.constr.get_bases() or set[type[Attribute]]()
    if attribute is UnitAttr:
        return True
    if attribute is IntegerAttr:
        return parser.parse_integer(allow_boolean=False, allow_negative=False)
    return parser.parse_str_enum(WORDS[attribute])


def _print(op: ClauseOp, printer: Printer) -> None:
    operands = [value for name in op.POSITIONAL for value in op.named_inputs()[name]]
    if operands:
        printer.print_string(" ")
        printer.print_list(operands, printer.print_ssa_value)
    if "value" in op.properties:
        printer.print_string(" ")
        printer.print_attribute(op.properties["value"])
    for keyword in (*op.CLAUSES, "unread"):
        clause: SSAValue | Attribute | None = getattr(op, keyword)
        if clause is None:
            continue
        printer.print_string(f" {keyword}")
        if isinstance(clause, SSAValue):
            printer.print_string(" ")
            printer.print_ssa_value(clause)
            operands.append(clause)
        elif isinstance(clause, PadAttr | ReductionAttr):
            printer.print_string(f" {clause.data}")
        elif isa(clause, IntegerAttr):
            printer.print_string(f" {clause.value.data}")
    if op.into:
        printer.print_string(" into ")
        printer.print_list(op.into, printer.print_ssa_value)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_function_type((v.type for v in operands), (v.type for v in op.outputs))
