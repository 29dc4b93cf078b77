"""What one pane of the page shows: lines of text, and for each its op and its origins."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import StringIO

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation
from xdsl.printer import Printer

from tilehist.backends.listing import Line
from tilehist.dialects.analysis.calls import function_around, functions_of
from tilehist.dialects.common.locations import places_in, stamp
from tilehist.runtime.errors import Location

_FUNCTION_HEADING = re.compile(r'[\w"][\w.$"]*:|static |__global__ ')


@dataclass
class Listing:
    """Rows count from 0. An *origin* is the row of the source on which an op starts."""

    title: str
    language: str
    lines: list[str]
    origins: list[list[int]]
    ops: list[str]
    """The name of each row's op, if it has one. A line of Python may have several, with spaces."""
    folds: list[tuple[int, int]] = field(default_factory=list[tuple[int, int]])
    """The first and the last row of each function."""
    numbers: list[int] | None = None
    """The line numbers to show, where they are not 1, 2, 3 and so on. A heading has 0."""
    runs: list[int] | None = None
    """How often each row's op ran."""
    note: str = ""


def ir_listing(title: str, module: ModuleOp) -> tuple[Listing, ModuleOp]:
    """The module as text, and a copy whose ops are located at their own lines of that text."""
    numbered, text = module.clone(), StringIO()
    printer = _MeasuringPrinter(text)
    printer.spans = {}
    printer.print_op(numbered)
    lines = text.getvalue().split("\n")
    listing = Listing(title, "mlir", lines, [[] for _ in lines], [""] * len(lines))
    origins = _origins(numbered)
    for op in numbered.body.walk():  # Outer ops come first, so inner ones overwrite their rows.
        if op not in printer.spans:  # An implicit terminator.
            continue
        first, last = printer.spans[op]
        for row in range(first, last + 1):
            listing.origins[row], listing.ops[row] = sorted(origins[op]), op.name
        if isinstance(op, FuncOp) and last > first:
            listing.folds.append((first, last))
    for op in numbered.walk():
        stamp(op, Location(title, printer.spans[op][0] + 1 if op in printer.spans else 0))
    return listing, numbered


def output_listing(title: str, lines: Sequence[Line], ir: Listing) -> Listing:
    """A target's final output. Its lines refer to those of `ir`, and take after them."""
    rows = [line.origin - 1 for line in lines]
    listing = Listing(
        title,
        title,
        [line.text for line in lines],
        [ir.origins[row] if row >= 0 else [] for row in rows],
        [ir.ops[row] if row >= 0 else "" for row in rows],
    )
    if ir.runs is not None:
        listing.runs = [ir.runs[row] if row >= 0 else 0 for row in rows]
        listing.note = "Each count is that of the IR op that the line came from."
    starts = [row for row, line in enumerate(lines) if _FUNCTION_HEADING.match(line.text)]
    for first, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        body = [row for row in range(first, stop) if rows[row] >= 0 or lines[row].text == "}"]
        if body:
            listing.folds.append((first, body[-1]))
            for row in reversed(range(first, body[-1])):  # Labels and headings go with their code.
                listing.origins[row] = listing.origins[row] or listing.origins[row + 1]
    return listing


class _MeasuringPrinter(Printer):
    spans: dict[Operation, tuple[int, int]]

    def print_op(self, op: Operation) -> None:
        first = self._current_line
        super().print_op(op)
        self.spans[op] = first, self._current_line


def _origins(module: ModuleOp) -> dict[Operation, set[int]]:
    """
    The source rows that each op came from.

    A lowering builds a function or a constant for the first op that needs it, and later ops share
    it. Its location names only the first, so the others are added here.
    """
    origins: dict[Operation, set[int]] = {module: set()}
    calls: dict[str, list[CallOp]] = defaultdict(list)
    for op in module.body.walk():
        own = {place.line - 1 for place in places_in(op.location) if place.line}
        origins[op] = own or origins[op.parent_op() or module]
        if isinstance(op, CallOp):
            calls[op.callee.string_value()].append(op)

    waiting = functions_of(module)

    def share(name: str) -> None:
        if (function := waiting.pop(name, None)) is None:
            return
        for caller in filter(None, map(function_around, calls[name])):
            share(caller.sym_name.data)
        first, callers = origins[function], set[int]().union(*map(origins.__getitem__, calls[name]))
        if first <= callers:
            origins.update({op: callers for op in function.walk() if origins[op] == first})

    for name in list(waiting):
        share(name)
    for op in module.body.walk():
        if op.results and not op.operands:
            uses = (use for result in op.results for use in result.uses)
            users = set[int]().union(*(origins[use.operation] for use in uses))
            if origins[op] <= users:
                origins[op] = users
    return origins
