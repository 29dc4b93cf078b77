"""Forms that upstream MLIR or xDSL itself writes, and that xDSL 0.75 cannot read."""

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import (
    FileLineColLoc,
    FloatAttr,
    FusedLoc,
    IntAttr,
    IntegerAttr,
    LocationAttr,
    StringAttr,
)
from xdsl.ir import Operation, Region
from xdsl.parser import Parser

from tilehist.dialects.common.float_constants import float_attribute
from tilehist.dialects.common.types import FloatType


def _parse_cast(kind: type[Operation], parser: Parser) -> Operation:
    """`%source overflow<flags>? {attributes}? : A to B`"""
    source = parser.parse_unresolved_operand()
    if kind is arith.TruncIOp and parser.parse_optional_keyword("overflow"):
        arith.IntegerOverflowAttr.parse_parameter(parser)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    operands = [parser.resolve_operand(source, parser.parse_type())]
    parser.parse_keyword("to")
    return kind.create(operands=operands, result_types=[parser.parse_type()], attributes=attributes)


def _parse_while(kind: type[Operation], parser: Parser) -> Operation:
    """A loop that carries no values has no brackets for them."""
    if parser.parse_optional_punctuation(":") is None:
        return kind.parse(parser)
    results, test = parser.parse_function_type().outputs.data, parser.parse_region()
    parser.parse_keyword("do")
    return kind.create(result_types=results, regions=[test, parser.parse_region()])


_SYNTAX: dict[type[Operation], Callable[[type[Operation], Parser], Operation]] = {
    arith.TruncIOp: _parse_cast,
    memref.CastOp: _parse_cast,
    scf.WhileOp: _parse_while,
}
# xDSL asks an op's class to parse it, so the parser is handed these in place of the real classes.
_STAND_INS: dict[type[Operation], type[Operation]] = {
    kind: type(
        kind.__name__,
        (Operation,),
        {"name": kind.name, "parse": staticmethod(partial(parse, kind))},
    )
    for kind, parse in _SYNTAX.items()
}
_REAL_OPS = {stand_in: kind for kind, stand_in in _STAND_INS.items()}


class UpstreamParser(Parser):
    def _get_op_by_name(self, name: str) -> type[Operation]:
        kind = super()._get_op_by_name(name)
        return _STAND_INS.get(kind, kind)

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        op = super()._parse_generic_operation(_REAL_OPS.get(op_type, op_type))
        if isinstance(op, arith.TruncIOp):
            # The flags only promise that no bits are lost, so the op means the same without them.
            op.properties.pop("overflowFlags", None)
        elif isinstance(op, func.FuncOp | func.CallOp) and "no_inline" in op.properties:
            op.attributes["no_inline"] = op.properties.pop("no_inline")
        return op

    def parse_optional_builtin_int_or_float_attr(self) -> IntegerAttr | FloatAttr | None:
        literal = self._current_token.text
        parsed = super().parse_optional_builtin_int_or_float_attr()
        if parsed and isinstance(parsed.type, FloatType) and literal.lower().startswith("0x"):
            return float_attribute(int(literal, 16), parsed.type)  # With a NaN's payload.
        return parsed

    def parse_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region:
        self.parse_optional_location()  # xDSL prints that of an `scf.while` here, and at its end.
        return super().parse_region(arguments)

    def _parse_location(self) -> LocationAttr:
        start = self.pos
        if self.parse_optional_keyword("fused") and self.parse_optional_punctuation("<"):
            metadata = self.parse_attribute()
            self.parse_punctuation(">")
            parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._parse_location)
            return FusedLoc(tuple(parts), metadata)
        self._resume_from(start)
        file = self.parse_optional_str_literal()
        if file is not None and self.parse_optional_punctuation(":"):
            line, column = self._parse_line_and_column()
            if self.parse_optional_keyword("to"):  # xDSL keeps only the start of a range.
                self._parse_line_and_column()
            return FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))
        self._resume_from(start)
        return super()._parse_location()

    def _parse_line_and_column(self) -> tuple[int, int]:
        line = self.parse_optional_integer(False, False) or 0
        return line, self.parse_integer(False, False) if self.parse_optional_punctuation(":") else 0
