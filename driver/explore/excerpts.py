"""The Python functions around the lines that a trace went through."""

import ast
import linecache
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import dedent

from tilehist.runtime.errors import Location

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Excerpt:
    file: str
    numbers: range
    lines: list[str]
    long_parts: list[range]
    """The lines of each expression and simple statement that has several, the shortest first."""

    def holds(self, file: str, line: int) -> bool:
        return file == self.file and line in self.numbers


def excerpts_around(places: Iterable[Location]) -> list[Excerpt]:
    """No two share a line. The first place is where the traced function is defined."""
    excerpts: list[Excerpt] = []
    for place in places:
        if not any(each.holds(place.file, place.line) for each in excerpts):
            new = _excerpt(place, is_definition=not excerpts)
            excerpts = [each for each in excerpts if not new.holds(each.file, each.numbers[0])]
            excerpts.append(new)
    return excerpts


def _excerpt(place: Location, is_definition: bool) -> Excerpt:
    lines = linecache.getlines(place.file)
    around = [node for node in _statements(lines) if place.line in _span(node)]
    if not around:
        text = place.text.strip() or f"# {place.file}:{place.line}"
        return Excerpt(place.file, range(place.line, place.line + 1), [text], [])
    # A traced lambda is shown in its statement, without all of the function around that.
    functions = [node for node in around if isinstance(node, _Function) and not is_definition]
    node = (functions or around)[-1]
    numbers = range(min(node.lineno, place.line), _span(node).stop)
    text = dedent("\n".join(lines[n - 1].rstrip().expandtabs(4) for n in numbers))
    parts = (
        _span(part)
        for part in ast.walk(node)
        if isinstance(part, ast.expr | ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return)
    )
    long_parts = (span for span in parts if len(span) > 1 and span[0] in numbers)
    return Excerpt(place.file, numbers, text.split("\n"), sorted(long_parts, key=len))


def _statements(lines: list[str]) -> list[ast.stmt]:
    """Outer ones first. There are none if the file has changed into something that is no Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it read the file.
            tree = ast.parse("".join(lines))
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def _span(node: ast.stmt | ast.expr) -> range:
    first = node.decorator_list[0] if isinstance(node, _Function) and node.decorator_list else node
    return range(first.lineno, (node.end_lineno or node.lineno) + 1)
