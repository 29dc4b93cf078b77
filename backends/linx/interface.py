"""
The comments with which assembly declares a kernel's parameters, in the order of a0, a1, ...

    // @argument src: 8x128xui16, valid = [2, 100]
    // @result counts: 2x256xui32
    // @scratch 2048

With run-time sizes they are the entries of `tilehist.signature`, which name each size:

    // @argument src: f32[src.rows, src.cols]
    // @argument k: index
    // @result best: f32[src.rows, k]
    // @requires k <= src.cols: k is {small}, but a row has only {large} elements
    // @scratch 8 * (src.rows * 256 / 1 + 0)
"""

import re
from collections.abc import Mapping, Sequence

from tilehist.dialects.analysis.signatures import Entries, entries_of, from_entries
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
_DECLARATION = re.compile(r"@(argument|result|requires|scratch)\b\s*(.*)", re.IGNORECASE)
_KEYS = {"argument": "arguments", "result": "results", "requires": "requires", "scratch": "scratch"}
_AS_IN_SIGNATURES = re.compile(r"\w+: (index|\w+\[.*)|\d+ \* \(.*")


def declarations(signature: Signature) -> list[str]:
    entries = entries_of(signature)
    if not signature.run_time_sizes:
        arguments = (port for port in signature.arguments if isinstance(port, TilePort))
        entries = {
            "arguments": list(map(_spell_tile, arguments)),
            "results": list(map(_spell_tile, signature.results)),
            "requires": [],
            "scratch": [str(signature.scratch_bytes({}))] if signature.scratch else [],
        }
    lines = (f"// @{word} {entry}" for word, key in _KEYS.items() for entry in entries[key])
    return [" ".join(line.split()) for line in lines]


def _spell_tile(port: TilePort) -> str:
    rows, cols, valid_rows, valid_cols = port.shape.sizes
    whole = (rows, cols) == (valid_rows, valid_cols)
    valid = "" if whole else f", valid = [{valid_rows}, {valid_cols}]"
    return f"{port.name}: {rows}x{cols}x{port.element}{valid}"


def _parse_tile(text: str, default_name: str, at: Location | None) -> TilePort:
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


def _parse_scratch(text: str, at: Location | None) -> Scratch:
    if (match := re.fullmatch(_SIZE, text)) is None:
        raise Error(f"expected a number of bytes, found {text[:60]!r}", at)
    return Scratch(1, (int(match[1]),))


def _declare(entries: Entries, word: str, text: str, at: Location | None = None) -> None:
    """Add what a comment or an option says, such as `result` and `2x256xui32`."""
    listed = entries[_KEYS[word]]
    if word == "requires" or _AS_IN_SIGNATURES.fullmatch(text.strip()):
        listed.append(text.strip())
    elif word == "scratch":
        listed.append(str(_parse_scratch(text, at)))
    else:
        stem = "arg" if word == "argument" else word
        listed.append(str(_parse_tile(text, f"{stem}{len(listed)}", at)))


def declared(notes: Sequence[tuple[str, Location]]) -> Entries:
    """What a kernel's `@` comments declare. Those of other kinds are just comments."""
    entries = entries_of(Signature((), ()))
    for note, at in notes:
        if (match := _DECLARATION.match(note)) is None:
            continue
        word, text = match[1].lower(), re.split(r"//|#", match[2])[0]
        if word == "argument" and entries["results"]:
            raise Error("arguments come before results, as their registers do", at)
        if word != "requires" or re.match(r"\S+ <= \S+: ", text):
            _declare(entries, word, text, at)
    return entries


def overridden(entries: Entries, options: Mapping[str, Sequence[str] | None]) -> Entries:
    """Each option that is given, such as `result`, takes the place of the comments of its kind."""
    changed = entries | {_KEYS[word]: [] for word, texts in options.items() if texts}
    for word, texts in options.items():
        for text in texts or ():
            _declare(changed, word, text)
    return changed


def signature_from(entries: Entries, at: Location | None) -> Signature:
    try:
        return from_entries(entries)
    except ValueError as error:
        raise Error(f"the kernel's declarations do not hold together: {error}", at) from None
