"""Assembly with its encodings, in which each line knows the op that it came from."""

import re

from xdsl.dialects.builtin import ModuleOp

from tilehist.backends.linx import emitter
from tilehist.backends.listing import Line
from tilehist.dialects.analysis.verification import entry_points

_OFFSET = re.compile(r" // ([0-9a-f]+): [0-9a-f ]+$")


def listing(module: ModuleOp) -> list[Line]:
    places = emitter.encode(entry_points(module).values())[0].places
    lines: list[Line] = []
    for text in emitter.to_assembly(module, expand_blocks=False, show_encoding=True).splitlines():
        place = places.get(int(offset[1], 16)) if (offset := _OFFSET.search(text)) else None
        lines.append(Line(text, 0 if place is None else place.line))
    return lines
