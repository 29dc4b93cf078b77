"""A table of numbers in CSV or plain text. docs/commands.md states the rules."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

import numpy as np

from tilehist.cli.datafiles.numbers import decimal_mark, marks_of, parse
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.errors import Error, Location

# A spreadsheet's #N/A, #DIV/0! and #### are cells, not comments.
_COMMENT = re.compile(r"(?<!\S)(#(?!\S)|//|```).*|^ *#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]|#+$).*", re.M)
_EMPTY_ROW = re.compile(r'\n(?!""\n)[ \t,;|"]+(?=\n)')  # A lone "" is a column's missing value.
# Starts with a letter and stands for no value; or is a ruled line, or empty.
_WORD = re.compile(r"(?i)(?!(n/?a|null|none|[-+]?(nan|inf(inity)?)|#.*)$)\W*[^\W\d].*|[-=:]{3,}|")
_TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum):?")


class Table:
    """`lines` count from 1. The data starts at line `start`, whose cells are `first`."""

    def __init__(self, text: str, name: str, element: Element) -> None:
        bare = _COMMENT.sub("", text) if any(mark in text for mark in "#/`") else text
        self.name, self.element, self.has_comments = name, element, len(bare) < len(text)
        self.lines = _EMPTY_ROW.sub("\n", "\n" + bare.removesuffix("\n") + "\n").split("\n")[:-1]
        self.declared = re.fullmatch(r'"?sep=([^\w"])"?', self.lines[1])
        last = _sample(reversed(self.lines)) or [""]
        self.separator = self.declared[1] if self.declared else _separator(last)
        self.header, self.start, self.first = self._find_start(_split(last[0], self.separator))
        self.sample = _sample(islice(self.lines, self.start, None))

    def read(self, *, expect_columns: bool) -> tuple[Array, Iterator[str]]:
        """The rows, and notes on the rest. `expect_columns` says that several are wanted."""
        if (dtype := dtype_of_element(self.element)).name != self.element.numpy_name:
            raise Error("reading text as bfloat16 needs the package ml_dtypes", Location(self.name))
        if not (expect_columns or self.declared or self.header[1:]) and self.separator in ", ":
            self._refuse_cut_numbers()
        skipped = self._word_columns() | set(range(self._count_labels()))
        if skipped.issuperset(range(len(self.first))):
            raise self._error("found no column of numbers", self.start)
        self._refuse_totals(skipped)
        if (values := self._read_plain(skipped)) is None:
            with np.errstate(over="ignore"):  # `parse` tries whether each float fits.
                values = np.fromiter(self._read_spelled(skipped), dtype)
        values = values.reshape(-1, len(self.first) - len(skipped))
        return values, self._notes(values, skipped)

    def _rows(self, start: int) -> Iterator[tuple[int, list[str]]]:
        numbers = (number for number in range(start, len(self.lines)) if self.lines[number])
        return ((number, _split(self.lines[number], self.separator)) for number in numbers)

    def _find_start(self, last: list[str]) -> tuple[list[str], int, list[str]]:
        """The header's cells, and the number and the cells of the first line of data."""
        width, header = sum(map(bool, last)), list[str]()
        for number, cells in self._rows(1 + bool(self.declared)):
            filled = [cell for cell in cells if cell]
            is_under_header = width == sum(map(bool, header)) and self.lines[number - 1]
            if width == len(filled) or is_under_header:
                is_data = not all(map(_WORD.fullmatch, filled))
            else:  # A title may hold a number or two.
                is_data = 2 * sum(bool(marks_of(cell)) for cell in filled) > len(filled)
            if is_data and last[0] and not (cells[0] or is_under_header):
                # A data frame's header starts with an empty cell, and its names may be numbers.
                is_data = not (_is_counting(cells[1:]) or self._rows_are_numbered(number + 1))
            if is_data and header == [""] and self.lines[number - 1]:
                raise self._error("an empty cell is not a number", number - 1)
            if is_data:
                return header, number, cells
            header = header if header and "---" in self.lines[number] else cells
        raise Error("found no row of numbers", Location(self.name))

    def _rows_are_numbered(self, start: int) -> bool:
        labels = [_split(line, self.separator)[0] for line in _sample(self.lines[start:])]
        return _is_counting(labels) or _is_counting(["0", *labels])

    def _refuse_cut_numbers(self) -> None:
        """Commas and spaces part cells, but they also stand within numbers: `0,05`, `1 234`."""
        lines = [line.strip(" ;,") for line in self.sample]
        cuts = {line.count(self.separator) for line in lines}
        looks_cut = self.header or len(cuts) > 1 or re.search(r"[, ]0\d", "\n".join(lines))
        may_be_fraction = self.element.kind is Kind.FLOAT and self.separator == ","
        for mark in "," * may_be_fraction + "." * bool(looks_cut):
            if max(cuts) and all(mark in marks_of(line) for line in lines):
                cure = f"add a first line 'sep=;' for one, or 'sep={self.separator}' for several"
                raise self._error(f"each line could be one number or several; {cure}", self.start)

    def _refuse_totals(self, skipped: set[int]) -> None:
        """Once its label is skipped, a row of totals would pass for data."""
        for number in range(self.start, len(self.lines)) if skipped else ():
            if "total" in (line := self.lines[number].lower()) or "sum" in line:
                for n, cell in enumerate(_split(line, self.separator)):
                    if n in skipped and _TOTAL.fullmatch(cell):
                        cure = "put # before it, or give it another label if it is data"
                        raise self._error(f"this looks like a row of totals; {cure}", number, n)

    def _word_columns(self) -> set[int]:
        """Empty columns at either side, and under a header, columns of words."""
        words = {n for n, c in enumerate(self.first) if not c[:1].isdigit() and _WORD.fullmatch(c)}
        if not (may_hold_words := self.header and len(self.sample) > 1):
            used = [n for n, cell in enumerate(self.first) if cell]
            words -= set(range(used[0], used[-1] + 1))
        for _, cells in self._rows(self.start) if words else ():
            filled = (n for n in words if n < len(cells) and cells[n])
            words -= {n for n in filled if not (may_hold_words and _WORD.fullmatch(cells[n]))}
        return words

    def _count_labels(self) -> int:
        """pandas leaves the names of row labels empty. R leaves the name out, and quotes them."""
        width = max(n for n, cell in enumerate(self.first, 1) if cell)
        if any(self.header[width - 1 :]):
            return len(list(takewhile(lambda name: name in ("", "Unnamed: 0"), self.header)))
        quoted = (re.match(r'"\w+"', line) and line.count('"') < 2 * width for line in self.sample)
        if len(self.header) < width and all(quoted) and (self.header or len(self.sample) > 1):
            return 1
        lacks_a_name = len(self.header) == width - 1 > 0 and self.lines[self.start - 1]
        has_label = self.first[0].isdigit() if width > 2 else self._rows_are_numbered(self.start)
        if lacks_a_name and has_label and not self.declared:
            both = "this could be a title, or the header of labelled rows; put # before a title,"
            raise self._error(f'{both} or ""{self.separator} before a header', self.start - 1)
        return 0

    def _read_plain(self, skipped: set[int]) -> Array | None:
        """Decimal numbers that fit, as nearly all files have. NumPy reads them much faster."""
        lines, dtype = self.lines[self.start :], dtype_of_element(self.element)
        separator = self.separator.strip(" ") or None
        ignored: dict[int | str, Any] = dict.fromkeys(skipped, bool)
        with suppress(ValueError, TypeError, Warning), warnings.catch_warnings(action="error"):
            if separator or all(map(str.isascii, lines)):  # NumPy would split at a no-break space.
                read_as = np.float64 if self.element.name == "bf16" else dtype
                found = np.loadtxt(lines, read_as, None, separator, ignored, ndmin=2, quotechar='"')
                found = found.astype(dtype, copy=False)
                if found.shape[1] == len(self.first) and not np.isinf(found).any():
                    return np.delete(found, list(skipped), axis=1) if skipped else found
        return None

    def _read_spelled(self, skipped: set[int]) -> Iterator[int | float]:
        width = len(self.first)
        mark = decimal_mark(cell for _, cells in self._rows(self.start) for cell in cells)
        if mark is None and self.separator == "," and self.element.kind is not Kind.FLOAT:
            mark = "."
        for number, cells in self._rows(self.start):
            if any(cells[width:]) or not skipped.issuperset(range(len(cells), width)):
                wrong = f"found {len(cells)} value(s) in this row; expected {width}"
                place = min(len(cells) - 1, width)
                raise self._error(f"{wrong}, as in line {self.start}", number, place)
            for n in (n for n in range(width) if n not in skipped):
                try:
                    yield parse(cells[n], self.element, mark)
                except ValueError as problem:
                    cell = repr(cells[n][:40]) if cells[n] else "an empty cell"
                    raise self._error(f"{cell} {problem}", number, n) from None

    def _notes(self, values: Array, skipped: set[int]) -> Iterator[str]:
        if self.header:
            yield f"skipped the headings above line {self.start}"
        elif len(self.sample) > 1 and _is_counting(self.first):
            yield f"line {self.start} is read as data; if it numbers the columns, delete it"
        if _ends_in_sums(values):
            yield "the last row is read as data; if it totals the others, delete it"
        if skipped:
            yield f"skipped column(s) {', '.join(str(n + 1) for n in sorted(skipped))}"
        if self.has_comments:
            yield "skipped the comments"
        if empty := self.lines.count("") - 1:
            yield f"skipped {empty} empty row(s), from line {self.lines.index('', 1)}"

    def _error(self, message: str, number: int, column: int = 0) -> Error:
        line, start, end = self.lines[number], 0, 0
        for cell in _split(line, self.separator)[: column + 1]:
            start = max(end, line.find(cell, end))
            end = start + len(cell)
        return Error(message, Location(self.name, number, start + 1, line))


def _sample(lines: Iterable[str]) -> list[str]:
    """The first lines that are not empty: enough to judge a layout by."""
    return list(islice((line for line in lines if line), 100))


def _separator(last_lines: list[str]) -> str:
    """The first of `;`, `|`, a tab, a comma and a space that parts two cells of the last lines."""
    numeric = [line for line in last_lines if re.match(r"(?i)[\W_]*(\d|nan\b|inf\b)", line)]
    lines = [re.sub(r'"[^"]*"', '""', line).strip() for line in numeric or last_lines[:1]]
    inner = "\n".join(line.strip(" \t;|,") for line in lines).replace(",\t", ",")
    found = next((mark for text in (inner, *lines) for mark in ";|\t, " if mark in text), " ")
    # In `1,5 2,25` and `"a" 0,5`, the commas cannot be what parts the cells.
    return " " if found == "," and re.search(r'(,\d+|") +\W?(?!0\d)\d+,\d', inner) else found


def _split(line: str, separator: str) -> list[str]:
    cells = re.findall(r'"[^"]*"|[^ \t\f\v]+', line) if separator == " " else line.split(separator)
    if separator != " " and '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip().strip('"').strip() for cell in cells] or [""]


def _ends_in_sums(values: Array) -> bool:
    """Two equal rows, or a column such as 1, 2, 3, are too likely to be chance."""
    if len(values) < 3 or values.size < 4:
        return False
    with np.errstate(all="ignore"):
        sums, last = values[:-1].sum(axis=0, dtype=float), values[-1].astype(float)
    return bool(last.any() and np.isfinite(last).all()) and np.allclose(sums, last, atol=0)


def _is_counting(cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells))
