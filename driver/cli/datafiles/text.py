"""Tables of numbers in CSV or plain text."""

import codecs
import csv
import re
import sys
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from tilehist.cli.datafiles import numbers
from tilehist.cli.datafiles.binary import Extents
from tilehist.files import decode, normalize_newlines
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.errors import Error, Location

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f]")
# A spreadsheet's #N/A, #DIV/0! and #### are cells, not comments.
_COMMENT = re.compile(r"(?<!\S)(#(?!\S)|//|```).*|^ *#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]|#+$).*", re.M)
_QUOTED = re.compile(r'"[^"]*"')
_MISSING = re.compile(r"n/?a|null|none|#.*|[-?.]+", re.IGNORECASE)
_RULE = re.compile(r"[-=_:+]{3,}")
_EMPTY_CELL = "a cell is empty; expected a number"
_LONGEST_CELL_SHOWN = 40
_CELLS_JUDGED = 1000


@dataclass(frozen=True)
class _Row:
    line: int
    text: str
    cells: list[str]

    @property
    def end(self) -> int:
        """How many cells there are, without the empty ones at the end."""
        end = len(self.cells)
        while not self.cells[end - 1]:
            end -= 1
        return end

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def place(self, name: str, position: int) -> Location:
        """Where the cell at `position` starts, or for an empty cell where the one before ends."""
        start = end = 0
        for cell in self.cells[: position + 1]:
            start = max(end, self.text.find(cell, end))
            end = start + len(cell)
        return Location(name, self.line, start + 1, self.text)


def starts_like_text(start: bytes) -> bool:
    utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = decode(start) if utf16 else start.decode("utf-8-sig", errors="replace")
    mostly_ascii = len(text.encode("ascii", errors="ignore")) > 0.7 * len(text)
    return mostly_ascii and not _CONTROL.search(text)


def read_table(text: str, name: str, element: Element, shape: Extents) -> Array:
    """A row for each line. A single line or column is a vector, unless `shape` says otherwise."""
    text = normalize_newlines(text).rstrip("\x1a")
    if _CONTROL.search(text):
        raise Error("found binary data; expected text", Location(name))
    if any(mark in text for mark in ("#", "//", "```")):
        text = _COMMENT.sub("", text)
    lines = text.split("\n")
    separator = _separator([line for line in lines if line.strip()])
    table = _plain_table(lines, separator, element)
    if table is None:
        table = _any_table(lines, separator, element, name)
    if table.size == 1 and not shape:
        return table.reshape(())
    is_vector = 1 in table.shape and table.shape[:1] != shape[:1]
    return table.reshape(-1) if is_vector or (len(shape) == 1 and 1 in table.shape) else table


def _plain_table(lines: list[str], separator: str | None, element: Element) -> Array | None:
    """A table of nothing but decimal numbers that fit, which NumPy reads many times faster."""
    if element.name == "bf16":
        return None
    with suppress(ValueError, TypeError, Warning), warnings.catch_warnings(action="error"):
        table = np.loadtxt(lines, element.numpy_name, None, separator, ndmin=2)
        return None if np.isinf(table).any() else table
    return None


def _any_table(lines: list[str], separator: str | None, element: Element, name: str) -> Array:
    split = (_split(number, line, separator) for number, line in enumerate(lines, 1))
    rows = [row for row in split if any(row.cells)]
    if '""' in lines and all(len(row.cells) == 1 for row in rows):  # A data frame's missing value.
        raise Error(_EMPTY_CELL, Location(name, lines.index('""') + 1, 1, '""'))
    headings = _count_headings(rows)
    if headings == len(rows):
        raise Error(f"found no row of numbers; expected {element.numpy_name}", Location(name))
    columns = _data_columns(rows[headings:], rows[headings - 1] if headings else None, name)
    table = _convert(rows[headings:], columns, name, element, separator)
    if headings:
        _note(name, f"skipped {headings} line(s) of headings above line {rows[headings].line}")
    return table


def _separator(lines: list[str]) -> str | None:
    """What parts the cells of the last lines, which no title can mislead. None is spaces."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):
        return declared[1]
    data = [line for line in lines[-20:] if re.match(r"[\W_]*(\d|nan\b|inf\b)", line, re.I)]
    sample = _QUOTED.sub("0", "\n".join(line.strip() for line in data or lines[-1:]))
    for separator in ";|":
        if separator in sample:
            return separator
    if re.search(r"[^,\s] *\t\s*[^,\s]", sample):
        return "\t"
    # In `1,5 2,25` the commas are decimal marks.
    return "," if "," in sample and not re.search(r",\d+ +[^\w\s,]?\d+,\d", sample) else None


def _split(number: int, line: str, separator: str | None) -> _Row:
    if separator is None:
        cells = (
            re.findall(r'"[^"]*"|[^ \t\f\v]+', line)
            if not line.isascii() or '"' in line
            else line.split()
        )
    else:
        cells = line.split(separator)
        if '"' in line:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return _Row(number, line, [cell.strip().strip('"').strip() for cell in cells])


def _count_headings(rows: list[_Row]) -> int:
    """How many rows at the top are titles and headers. A row of data with a typo is not one."""
    width = min(_CELLS_JUDGED, sum(map(bool, rows[-1].cells))) if rows else 0
    above = None
    for position, row in enumerate(rows):
        filled = [cell for cell in row.cells if cell][:_CELLS_JUDGED]
        if _RULE.fullmatch("".join(filled)):
            continue
        numeric = sum(bool(numbers.is_number(cell) or _MISSING.fullmatch(cell)) for cell in filled)
        wordy = not re.match(r"[-+.]?\d", filled[0]) or re.match(r"\d{4}-\d\d-|\d+\w* \w", row.text)
        if numeric == len(filled):
            if not _is_index_header(row, rows[position + 1 :]):
                return position
        elif not wordy or 2 * numeric > len(filled) or (numeric and width in (len(filled), above)):
            return position
        above = len(filled)
    return len(rows)


def _is_index_header(header: _Row, rows: list[_Row]) -> bool:
    """Whether this heads a data frame: an empty corner, above a column that numbers the rows."""
    if header.cells[0] or not rows:
        return False
    return any(
        all(row.cells[0] == str(number) for number, row in enumerate(rows, first))
        for first in (0, 1)
    )


def _data_columns(rows: list[_Row], header: _Row | None, name: str) -> list[int]:
    """All columns but empty ones at either side and, under a header, those that label the rows."""
    start = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    columns = list(range(start, max(row.end for row in rows)))
    if header is not None and len(header.cells) == len(rows[0].cells) > 1:
        named = [i for i, title in enumerate(header.cells) if title and len(rows) > 1]
        labels = [i for i in named if all(_is_word(row.cell(i)) for row in rows)]
        labels += [0] if _is_index_header(header, rows) else []
        if labels and set(columns) - set(labels):
            columns = [column for column in columns if column not in labels]
            _note(name, f"skipped column(s) {', '.join(str(i + 1) for i in sorted(labels))}")
    expected = bisect_left(columns, rows[0].end)
    for row in rows:
        if (found := bisect_left(columns, row.end)) != expected:
            raise Error(
                f"found {found} value(s) in this row; "
                f"expected {expected}, as in line {rows[0].line}",
                row.place(name, columns[max(0, min(found - 1, expected))]),
            )
    return columns


def _is_word(cell: str) -> bool:
    """Whether a cell is empty or plainly no attempt at a number."""
    return not (re.match(r"\W*\d", cell) or numbers.is_number(cell) or _MISSING.fullmatch(cell))


def _note(name: str, message: str) -> None:
    print(Location(name).report("note", message), file=sys.stderr)


def _convert(
    rows: list[_Row], columns: list[int], name: str, element: Element, separator: str | None
) -> Array:
    dtype, is_float = dtype_of_element(element), element.kind is Kind.FLOAT
    if element.name == "bf16" and dtype == np.uint16:
        raise Error("reading text as bfloat16 needs the package ml_dtypes", Location(name))
    cells = [row.cells[column] for row in rows for column in columns]
    width = len(columns)

    def refusal(position: int, problem: str) -> Error:
        row, cell = rows[position // width], cells[position][:_LONGEST_CELL_SHOWN]
        message = f"{cell!r} {problem}" if cell else _EMPTY_CELL
        return Error(message, row.place(name, columns[position % width]))

    def carefully() -> Iterator[int | float]:
        mark = numbers.decimal_mark(cells) or ("." if separator == "," and not is_float else None)
        for position, cell in enumerate(cells):
            try:
                yield numbers.parse(cell, element, mark)
            except numbers.BadNumber as problem:
                raise refusal(position, str(problem)) from None

    wide = np.dtype(np.float64) if is_float else dtype
    try:
        values = np.array(list(map(float if is_float else partial(int, base=0), cells)), wide)
    except (ValueError, OverflowError):
        values = np.array(list(carefully()), wide)
    with np.errstate(over="ignore"):
        values = values.astype(dtype)
    for position in np.flatnonzero(np.isinf(values)).tolist():
        if "inf" not in cells[position].lower():
            raise refusal(position, f"does not fit {element.numpy_name}")
    return values.reshape(len(rows), width)
