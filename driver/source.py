"""From IR text to a verified module whose ops know their place in that text, and back."""

import re
from bisect import bisect_right
from io import StringIO

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError, VerifyException

from tilehist.dialects import limits
from tilehist.dialects.errors import Error, Location
from tilehist.dialects.verification import verify
from tilehist.files import display_name, normalize_newlines, read_text
from tilehist.universe import UNIVERSE

# Comments, strings and arrows hold brackets that do not nest.
_BRACKETS = re.compile(r'//[^\n]*|"(?:[^"\\\n]|\\.)*"|->|([(\[{<])|([)\]}>])')


def new_context() -> Context:
    context = Context()
    for name, factory in (get_all_dialects() | UNIVERSE.all_dialects).items():
        context.register_dialect(name, factory)
    return context


def load(path: str) -> ModuleOp:
    """Parse and verify a file, or for `-` standard input."""
    return parse(read_text(path, limits.SOURCE_BYTES), display_name(path))


def parse(text: str, name: str = "<string>") -> ModuleOp:
    module = parse_unverified(new_context(), text, name)
    verify(module)
    return module


def parse_unverified(context: Context, text: str, name: str, first_line: int = 1) -> ModuleOp:
    if len(text) > limits.SOURCE_BYTES:
        raise Error(f"it is larger than the limit of {limits.SOURCE_BYTES:,} bytes", Location(name))
    lines = _Lines(normalize_newlines(text), name, first_line)
    _check_nesting(lines)
    parser = None
    try:
        parser = _LocatingParser(context, lines)
        if parser.at_end:
            raise Error("there is no IR in it", Location(name))
        module = parser.parse_module()
    except Error:
        raise
    except ParseError as error:
        raise Error(_first_line(error.msg), lines.locate(error.span.start)) from None
    except VerifyException as error:
        raise Error(_first_line(str(error)), lines.locate(parser.pos if parser else 0)) from None
    except Exception as error:  # xDSL's parsers raise many kinds on malformed text.
        message = f"malformed IR: {_first_line(str(error)) or 'it cannot be parsed'}"
        raise Error(message, lines.locate(parser.pos if parser else 0)) from None
    if Location.of(module) is None:
        Location(name).stamp(module)
    return module


def to_text(module: ModuleOp) -> str:
    text = StringIO()
    Printer(text).print_op(module)
    return text.getvalue() + "\n"


class _Lines:
    def __init__(self, text: str, name: str, first_line: int) -> None:
        self.text, self.name, self._first_line = text, name, first_line
        self._lines = text.split("\n")
        self._starts = [0, *(newline.end() for newline in re.finditer("\n", text))]

    def locate(self, offset: int) -> Location:
        line = bisect_right(self._starts, offset) - 1
        column = offset - self._starts[line] + 1
        return Location(self.name, self._first_line + line, column, self._lines[line])


class _LocatingParser(Parser):
    """xDSL records only the locations that the text spells out."""

    def __init__(self, context: Context, lines: _Lines) -> None:
        super().__init__(context, lines.text, lines.name)
        self._lines = lines

    @property
    def at_end(self) -> bool:
        return self.pos >= len(self._lines.text)

    def parse_operation(self) -> Operation:
        place = self._lines.locate(self.pos)
        try:
            op = super().parse_operation()
        except VerifyException as error:
            raise Error(_first_line(str(error)), place) from None
        place.stamp(op)
        return op


def _check_nesting(lines: _Lines) -> None:
    depth = 0
    for match in _BRACKETS.finditer(lines.text):
        depth = max(0, depth + bool(match[1]) - bool(match[2]))
        if depth > limits.NESTING:
            message = f"brackets nest more than {limits.NESTING} deep"
            raise Error(message, lines.locate(match.start()))


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:400]
