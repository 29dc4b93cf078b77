"""xDSL's parser, made to record where each op stands and to stay within the limits."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerType, LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Attribute, AttributeInvT, Operation, SSAValue, TypeAttribute
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import UnresolvedOperand
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects.common.locations import stamp, stamp_unless_placed
from tilehist.runtime import limits
from tilehist.runtime.errors import Error, Location
from tilehist.source.upstream_syntax import UpstreamParser

T = TypeVar("T")

_OPERATORS = re.compile(r"[+*]|-(?!>)|mod|div")
# Comments, strings and arrows hold brackets that do not nest.
_TOKENS = re.compile(
    r"""//[^\n]* | -> | (?P<open>[(\[{<]) | (?P<close>[)\]}>])
    | " (?: [^"\\\n\v\f] | \\["nt\\] | \\[0-9A-Fa-f]{2} )*+ (?: " | (?P<broken>) )""",
    re.VERBOSE,
)
_LOCATION_ALIAS = re.compile(r"^[ \t]*(#[\w$.-]+)\s*=\s*loc\(", re.MULTILINE)


class Unreadable(Error):
    """A mistake in the syntax, where other errors break a rule of an op or an attribute."""


class Text:
    """Source text, and the place of each offset in it."""

    def __init__(
        self, content: str, name: str, first_line: int, *, keeps_locations: bool = True
    ) -> None:
        self.content, self.name, self._first_line = content, name, first_line
        self.keeps_locations = keeps_locations
        """Whether a `loc(...)` in the text takes precedence over an op's own place."""
        self._lines = content.split("\n")
        self._starts = [0, *(newline.end() for newline in re.finditer("\n", content))]

    def locate(self, offset: int) -> Location:
        if offset >= len(self.content):  # An early end is shown after the last thing written.
            offset = len(self.content.rstrip())
        line = bisect_right(self._starts, offset) - 1
        column = offset - self._starts[line] + 1
        return Location(self.name, self._first_line + line, column, self._lines[line])

    def nesting(self, start: int, stop: int, outer: int = 0) -> int:
        """
        How deep brackets go in a stretch of the text, within the limit.

        It also refuses broken strings, on which xDSL's lexer takes exponential time.
        """
        depth = deepest = outer
        for token in _TOKENS.finditer(self.content, start, stop):
            if token.lastgroup == "broken":
                if self.content.startswith("\\", token.end()):
                    raise Unreadable("unknown escape in a string", self.locate(token.end()))
                raise Unreadable("the string has no closing quote", self.locate(token.start()))
            depth = max(0, depth + (token.lastgroup == "open") - (token.lastgroup == "close"))
            deepest = max(deepest, depth)
            if depth > limits.NESTING:
                message = f"brackets nest more than {limits.NESTING} deep"
                raise Unreadable(message, self.locate(token.start()))
        return deepest


def parse_module(context: Context, text: Text, implicit_module: bool = True) -> ModuleOp:
    text.nesting(0, len(text.content))
    parser = None
    try:
        parser = _Parser(context, text)
        return parser.parse_module(implicit_module)
    except Error:
        raise
    except ParseError as error:
        raise Unreadable(_first_line(error.msg), text.locate(error.span.start)) from None
    except VerifyException as error:
        raise Error(_first_line(str(error)), text.locate(parser.pos if parser else 0)) from None
    except Exception as error:  # xDSL's parsers raise many kinds on malformed text.
        message = f"malformed IR: {_first_line(str(error)) or 'it cannot be parsed'}"
        raise Unreadable(message, text.locate(parser.pos if parser else 0)) from None


@dataclass
class _Expansion:
    """What the aliases in a stretch of text would add if they were written out."""

    size: int = 0
    depth: int = 0


class _Aliases(dict[str, Attribute]):
    """The parser's aliases, which count their uses: a few lines of them can stand for gigabytes."""

    def __init__(self) -> None:
        super().__init__()
        self.expansions: dict[str, _Expansion] = {}
        self.used = _Expansion()

    def __getitem__(self, name: str) -> Attribute:
        self.used.size += self.expansions[name].size
        self.used.depth = max(self.used.depth, self.expansions[name].depth)
        if self.used.size > limits.SOURCE_BYTES:
            raise ValueError(f"aliases expand past the limit of {limits.SOURCE_BYTES:,} bytes")
        return super().__getitem__(name)


class _Parser(UpstreamParser):
    def __init__(self, context: Context, text: Text) -> None:
        super().__init__(context, text.content, text.name)
        self.attribute_aliases = self._aliases = _Aliases()
        self._text = text
        self._op_start = 0
        self._early_uses: dict[str, int] = {}
        self._constant_elements = 0
        found = _LOCATION_ALIAS.finditer(text.content)
        self._later_locations = {alias[1]: alias.start(1) for alias in found}
        self._read_ahead: dict[int, int] = {}
        """Where each definition that has been read ahead starts, and where it ends."""

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        if self._at_end():
            raise Unreadable("there is no IR in it", Location(self._text.name))
        try:
            module = super().parse_module()
        except ParseError as error:
            if not error.msg.startswith("values used but not defined"):
                raise
            name = next(iter(self.forward_ssa_references))
            self.raise_error(f"%{name} is never defined", self._early_uses.get(name))
        if not allow_implicit_module and isinstance(module.location, UnknownLoc):
            self.raise_error("expected one builtin.module around all ops", self._op_start)
        return module

    def parse_operation(self) -> Operation:
        self._op_start = self.pos
        place = self._text.locate(self.pos)
        try:
            op = super().parse_operation()
        except VerifyException as error:
            raise Error(_first_line(str(error)), place) from None
        (stamp_unless_placed if self._text.keeps_locations else stamp)(op, place)
        return op

    def resolve_operand(
        self, operand: UnresolvedOperand, type: AttributeInvT
    ) -> SSAValue[AttributeInvT]:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self._early_uses[name] = operand.span.start
        return super().resolve_operand(operand, type)

    def parse_affine_map(self) -> AffineMap:
        return self._shallow(super().parse_affine_map)

    def parse_affine_set(self) -> AffineSet:
        return self._shallow(super().parse_affine_set)

    def _shallow(self, parse: Callable[[], T]) -> T:
        """An affine expression nests without brackets, by up to one level per operator."""
        start, parsed = self.pos, parse()
        if len(_OPERATORS.findall(self._text.content, start, self.pos)) > limits.NESTING:
            self.raise_error(f"an affine map or set has at most {limits.NESTING} operators", start)
        return parsed

    def _at_end(self) -> bool:
        return self.pos >= len(self._text.content)

    def _get_op_by_name(self, name: str) -> type[Operation]:
        try:
            return super()._get_op_by_name(name)
        except ParseError:
            start = self._text.content.rfind(name, self._op_start, self.pos)
            self.raise_error(f"unknown op {name!r}", max(start, self._op_start))

    def _parse_location(self) -> LocationAttr:
        """Upstream defines most aliases of locations after the module that uses them."""
        use, name = self.pos, self._current_token.text
        if name in self._later_locations and name not in self._aliases:
            start, depth = self._later_locations[name], self._aliases.used.depth
            self._resume_from(start)
            self._parse_alias_def()
            self._read_ahead[start] = self.pos
            self._aliases.used.depth = depth
            self._resume_from(use)
        return super()._parse_location()

    def _parse_alias_def(self) -> None:
        if self.pos in self._read_ahead:
            self._resume_from(self._read_ahead[self.pos])
            return
        start, size_before = self.pos, self._aliases.used.size
        name = self._current_token.text
        self._later_locations.pop(name, None)
        self._aliases.used.depth = 0
        super()._parse_alias_def()
        written = _without_comment(self._text.content[start : self.pos])
        self._aliases.expansions[name] = _Expansion(
            len(written) + self._aliases.used.size - size_before,
            self._text.nesting(start, self.pos, self._aliases.used.depth),
        )

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        start = self.pos
        kind = super()._parse_optional_integer_or_float_type()
        if kind is not None and isa(kind, IntegerType) and kind.bitwidth > limits.INTEGER_BITS:
            self.raise_error(f"an integer type has at most {limits.INTEGER_BITS:,} bits", start)
        return kind

    def _parse_dense_literal_type(self) -> Any:
        start = self.pos
        kind = super()._parse_dense_literal_type()
        self._constant_elements += prod(kind.get_shape())
        if self._constant_elements > limits.CONSTANT_ELEMENTS:
            most = f"{limits.CONSTANT_ELEMENTS:,}"
            self.raise_error(f"dense constants hold at most {most} elements together", start)
        return kind


def _without_comment(text: str) -> str:
    return _TOKENS.sub(lambda token: "" if token[0].startswith("//") else token[0], text)


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:400]
