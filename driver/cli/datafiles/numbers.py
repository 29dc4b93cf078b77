"""Numbers as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from math import isfinite

from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.elements import Element, Kind

_HEXADECIMAL = r"[-+]?0x[\da-f]+(_[\da-f]+)*"
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_MARK = {
    mark: re.compile(
        rf"{_HEXADECIMAL}|[-+]?(nan|inf|infinity|(?=[{mark}]?\d)"
        rf"(\d*|[1-9]\d{{0,2}}([{other} '_]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d{{1,9}})?)"
    )
    for mark, other in (".,", ",.")
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TYPOGRAPHY = _FULL_WIDTH | str.maketrans("\u2212\u2019\xa0\u2009\u202f", "-'   ")


def marks_of(cell: str) -> list[str]:
    """The decimal marks with which a cell is a number."""
    return [mark for mark, form in _WITH_MARK.items() if form.fullmatch(_plain(cell))]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read with only one of the two."""
    found = (marks_of(cell) for cell in cells if "," in cell or "." in cell)
    return next((marks[0] for marks in found if len(marks) == 1), None)


@lru_cache(1 << 16)
def parse(cell: str, element: Element, mark: str | None) -> int | float:
    """A cell's value, which fits `element`. A ValueError ends a sentence about the cell."""
    text, is_float = _plain(cell), element.kind is Kind.FLOAT
    if mark is None and _AMBIGUOUS.fullmatch(text) and ("," in text or not is_float):
        digits = re.sub("[.,]", "", text)
        raise ValueError(f"could be {digits} or a fraction; save it without thousands separators")
    if not _WITH_MARK[mark := mark or "."].fullmatch(text):
        mixed = f" in a file whose decimal mark is {mark!r}" if marks_of(text) else ""
        raise ValueError(f"is not a number{mixed}")
    if "x" in text and is_float:
        raise ValueError("could be a float's bits or its value; write the value in decimal")
    text = re.sub(rf"[^-+\da-z{mark}]", "", text).replace(mark, ".")
    value = Decimal(int(text, 16) if "x" in text else text)
    if is_float and isfinite(dtype_of_element(element).type(float(value))) == value.is_finite():
        return float(value)
    least = -element.sign_bit if element.kind is Kind.SIGNED else 0
    if is_float or not value.is_finite() or not least <= value <= least + element.all_ones:
        raise ValueError(f"does not fit {element.numpy_name}")
    if value != int(value):
        raise ValueError(f"is not a whole number; expected {element.numpy_name}")
    if "." in text and int(value.as_tuple().exponent) > 0:
        raise ValueError("has lost its last digits to rounding; save the number in full")
    return int(value)


def _plain(cell: str) -> str:
    # Spreadsheets keep a number as text by writing ="12" or '12.
    return cell.translate(_TYPOGRAPHY).lstrip("=").strip("\"' ").lower()
