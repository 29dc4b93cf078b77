"""An output whose lines say where they came from, and the comments in it."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from xdsl.ir import Operation

from tilehist.dialects.common.locations import location_of

# A control character, which no name or comment in an output holds.
_MARK = re.compile(r"\x1e(\d+);")
# These would end a C comment, start another, or spell a backslash as a trigraph.
_HAZARD = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")
_LONGEST_COMMENT = 200
"""Room for a line of source at any usual width, beside its file's name."""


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


def harmless(text: str) -> str:
    """
    Any text, as one line that cannot leave a comment in C or LinxISA assembly.

    A backslash at its end would join the next line to it, and an `@` at its start would make it a
    declaration.
    """
    text = _HAZARD.sub(" ", "".join(c if c.isprintable() else " " for c in text))
    if len(text) > _LONGEST_COMMENT:
        text = f"{text[:_LONGEST_COMMENT]}..."
    return text.lstrip("@ ").rstrip("\\ ")


def comments(notes: Sequence[str], after: Sequence[str] = ()) -> list[str]:
    """The lines for an op's notes, without those that it shares with the op before it."""
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, notes, after)))
    return [f"// {harmless(line)}" for note in notes[shared:] for line in note.split("\n")]
