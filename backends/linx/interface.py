"""
The comments with which assembly declares a kernel's buffers, in the order of a0, a1, ...

    // @argument src: 8x128xui16, valid = [2, 100]
    // @result counts: 2x256xui32
    // @scratch 2048
"""

import re
from collections.abc import Sequence

from tilehist.runtime import limits
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.signature import Scratch, Shape, Signature, TilePort

_SIZE = r"\s*([0-9]{1,15})\s*"
_TILE = re.compile(
    rf"(?:([A-Za-z]\w*)\s*:)?{_SIZE}x{_SIZE}x\s*({'|'.join(ELEMENTS)})"
    rf"(?:\s*,\s*valid\s*=\s*\[{_SIZE},{_SIZE}\])?",
    re.ASCII | re.IGNORECASE,
)
_DECLARATION = re.compile(r"@(argument|result|scratch)\b\s*(.*)", re.IGNORECASE)


def declarations(signature: Signature) -> list[str]:
    arguments = (port for port in signature.arguments if isinstance(port, TilePort))
    return [
        *(f"// @argument {spell_tile(port)}" for port in arguments),
        *(f"// @result {spell_tile(port)}" for port in signature.results),
        *([f"// @scratch {signature.scratch_bytes({})}"] if signature.scratch else []),
    ]


def spell_tile(port: TilePort) -> str:
    rows, cols, valid_rows, valid_cols = port.shape.sizes
    whole = (rows, cols) == (valid_rows, valid_cols)
    valid = "" if whole else f", valid = [{valid_rows}, {valid_cols}]"
    return f"{port.name}: {rows}x{cols}x{port.element}{valid}"


def parse_tile(text: str, default_name: str, at: Location | None = None) -> TilePort:
    if len(text) > 1000 or (match := _TILE.fullmatch(text.strip())) is None:
        raise Error(f"expected a tile such as 2x256xui32, found {text[:60]!r}", at)
    name, rows, cols, element, valid_rows, valid_cols = match.groups()
    rows, cols = int(rows), int(cols)
    valid_rows, valid_cols = int(valid_rows or rows), int(valid_cols or cols)
    if valid_rows > rows or valid_cols > cols:
        raise Error(f"the valid region of {text.strip()} exceeds its storage", at)
    if max(rows, 1) * max(cols, 1) > limits.TILE_ELEMENTS:
        raise Error(f"a tile holds at most {limits.TILE_ELEMENTS:,} elements", at)
    shape = Shape(rows, cols, valid_rows, valid_cols)
    return TilePort(name or default_name, ELEMENTS[element.lower()], shape)


def parse_scratch(text: str, at: Location | None = None) -> Scratch:
    if (match := re.fullmatch(_SIZE, text)) is None:
        raise Error(f"expected a number of bytes, found {text[:60]!r}", at)
    return Scratch(1, (int(match[1]),))


def declared(notes: Sequence[tuple[str, Location]]) -> Signature:
    """What a kernel's `@` comments declare. Those of other kinds are just comments."""
    arguments: list[TilePort] = []
    results: list[TilePort] = []
    scratch: list[Scratch] = []
    for note, at in notes:
        if (match := _DECLARATION.match(note)) is None:
            continue
        kind, text = match[1].lower(), re.split(r"//|#", match[2])[0]
        if kind == "scratch":
            scratch.append(parse_scratch(text, at))
        elif kind == "result":
            results.append(parse_tile(text, f"result{len(results)}", at))
        elif results:
            raise Error("arguments come before results, as their registers do", at)
        else:
            arguments.append(parse_tile(text, f"arg{len(arguments)}", at))
    return Signature(tuple(arguments), tuple(results), scratch=tuple(scratch))
