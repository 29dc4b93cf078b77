"""Numbers as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from tilehist.runtime.elements import Element, Kind

_HEXADECIMAL = re.compile(r"[-+]?0x[\da-f]+(_[\da-f]+)*")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_WITH_MARK = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} '_]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_TYPOGRAPHY = {
    **str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'"),
    **dict.fromkeys([0xA0, 0x2009, 0x202F], ord(" ")),
    **{full_width: full_width - 0xFEE0 for full_width in range(0xFF01, 0xFF5F)},
}


class BadNumber(Exception):
    """Says what is wrong with a cell, as the rest of a sentence that starts with the cell."""


def is_number(cell: str) -> bool:
    patterns = (_HEXADECIMAL, _NOT_FINITE, *_DECIMAL_WITH_MARK.values())
    return any(pattern.fullmatch(_plain(cell)) for pattern in patterns)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read with only one of the two."""
    for cell in map(_plain, cells):
        if "," in cell or "." in cell:
            marks = [mark for mark, form in _DECIMAL_WITH_MARK.items() if form.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return None


def parse(cell: str, element: Element, mark: str | None) -> int | float:
    """A cell's value. Integers are exact and fit `element`; floats are yet to be narrowed."""
    text, is_float = _plain(cell), element.kind is Kind.FLOAT
    if _HEXADECIMAL.fullmatch(text):
        if is_float:
            raise BadNumber("could be a float's bits or its value; write the value in decimal")
        return _integer(Decimal(int(text, 16)), element)
    if _NOT_FINITE.fullmatch(text):
        return float(text) if is_float else _integer(Decimal(text), element)
    if mark is None and _AMBIGUOUS.fullmatch(text) and ("," in text or not is_float):
        digits = re.sub("[.,]", "", text)
        raise BadNumber(f"could be {digits} or a fraction; save it without thousands separators")
    mark = mark or "."
    if not _DECIMAL_WITH_MARK[mark].fullmatch(text):
        mixed = f" in a file whose decimal mark is {mark!r}" if is_number(text) else ""
        raise BadNumber(f"is not a number{mixed}")
    try:
        value = Decimal(re.sub(rf"[^-+\de{mark}]", "", text).replace(mark, "."))
    except InvalidOperation:
        raise _too_large(element) from None
    if is_float:
        return float(value)
    integer, exponent = _integer(value, element), value.as_tuple().exponent
    if mark in text and isinstance(exponent, int) and exponent > 0:
        raise BadNumber("has lost its last digits to rounding; save the number in full")
    return integer


def _plain(cell: str) -> str:
    # Spreadsheets keep a number as text by writing ="12" or '12.
    return cell.translate(_TYPOGRAPHY).lstrip("=").strip("\"' ").lower()


def _integer(value: Decimal, element: Element) -> int:
    least = -element.sign_bit if element.kind is Kind.SIGNED else 0
    if not value.is_finite() or not least <= value <= least + element.all_ones:
        raise _too_large(element)
    if value != int(value):
        raise BadNumber(f"is not a whole number; expected {element.numpy_name}")
    return int(value)


def _too_large(element: Element) -> BadNumber:
    return BadNumber(f"does not fit {element.numpy_name}")
