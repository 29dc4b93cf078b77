"""
The one syntax of all tile ops, which follows from each op's definition:

    name %positional, ... value? clause... (into %view, ...)? : (operand types) -> output types
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import IntegerAttr, UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import OptionalDef, PropertyDef, VariadicDef
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from tilehist.dialects.hist.clauses import SEGMENTS, WORDS, PadAttr, ReductionAttr

if TYPE_CHECKING:
    from tilehist.dialects.hist.base import TileOp

OpT = TypeVar("OpT", bound="TileOp")
_Operands = dict[str, list[UnresolvedOperand]]
"""The operands under each name, in the order in which they are written."""


def parse(kind: type[OpT], parser: Parser) -> OpT:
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


def _parse_positional(kind: type[TileOp], parser: Parser) -> _Operands:
    start, written, names = parser.pos, _parse_operands(parser), kind.POSITIONAL
    definitions = dict(kind.get_irdl_definition().operands)
    if len(names) == 1 and isinstance(definitions[names[0]], VariadicDef):
        return {names[0]: written}
    if len(written) > len(names):
        parser.raise_error(f"{kind.name} takes the operands {', '.join(names)}", start)
    return {name: [operand] for name, operand in zip(names, written, strict=False)}


def _parse_clauses(kind: type[TileOp], parser: Parser, operands: _Operands) -> dict[str, Any]:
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


def print_op(op: TileOp, printer: Printer) -> None:
    operands: list[SSAValue] = []
    for name in op.POSITIONAL:
        part = getattr(op, name)
        operands += [part] if isinstance(part, SSAValue) else part or ()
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
