"""An output whose lines say where they came from."""

import re
from typing import NamedTuple

from xdsl.ir import Operation

from tilehist.dialects.common.locations import location_of

# A control character, which no name or comment in an output holds.
_MARK = re.compile(r"\x1e(\d+);")


class Line(NamedTuple):
    text: str
    origin: int = 0
    """The line in the location of the op that it was made from; 0 if there is none."""


def origin_of(op: Operation) -> int:
    place = location_of(op)
    return 0 if place is None else place.line


def mark(origin: int) -> str:
    """Put anywhere in a line of text, this tells `unmark` the line's origin."""
    return f"\x1e{origin};"


def unmark(text: str) -> list[Line]:
    return [
        Line(_MARK.sub("", line), int(found[1]) if (found := _MARK.search(line)) else 0)
        for line in text.removesuffix("\n").split("\n")
    ]
