"""From the text of one statement to its instructions, and back for the one-line THISTOGRAM."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from tilehist.backends.linx import formats
from tilehist.backends.linx.blocks import HISTOGRAM, Bound, TileBlock, histogram_block
from tilehist.backends.linx.fields import BranchTarget, Field, parse_number
from tilehist.backends.linx.formats import Format, Instruction
from tilehist.dialects.linx import isa
from tilehist.runtime.errors import Error, Location

HISTOGRAM_LENGTH = 6
"""The instructions that the one-line form stands for."""

_FORMATS_OF: dict[str, list[Format]] = defaultdict(list)
for _format in formats.FORMATS:
    for _name in filter(None, (_format.mnemonic, _format.also)):
        _FORMATS_OF[_name.upper()].append(_format)

_MNEMONIC = re.compile(r"[^\s<\[,]+|.")
# Commas and brackets only separate: the manual has no brackets, and listings omit some commas.
_OPERAND = re.compile(r"(?:->\s*)?(?:(?!->)[^\s,\[\]<])+(?:\s*<<\s*\w+|\s*<[\w\s]*>)?|[^\s,\[\]]")
_RESULT_LIST = re.compile(r"\]\s*,?\s*\[")
_ONE_LINE = re.compile(r"\s*<([^<>,]*),([^<>,]*),([^<>,]*),([^<>]*)>")
_BOUND = re.compile(r"(?:lb(?P<lb>\d):)?(?:(?P<register>[a-z]\w*)(?:\+|$))?(?P<number>.*)")
_ONE_LINE_TYPES = (
    replace(formats.DATA_TYPE, name="element", default=None),
    replace(formats.DATA_TYPE, default=None),
    replace(formats.BYTE, default=None),
    formats.PAD,
)
_ONE_LINE_TILES = (formats.SOURCE_0, formats.SOURCE_1, replace(formats.RESULT, default=None))


class _Token(NamedTuple):
    text: str
    position: int


class _Mismatch(NamedTuple):
    progress: int
    expected: list[str]


def parse_statement(text: str, at: Location) -> list[Instruction]:
    """One instruction, or the six of a one-line THISTOGRAM. `at` is where `text` starts."""
    return _Statement(text, at).parse()


def one_line(instructions: Sequence[Instruction]) -> str | None:
    """The one-line THISTOGRAM that assembles to exactly these instructions, if there is one."""
    start, *descriptors = instructions
    if start.format is not formats.TEPL or start["operation"] != HISTOGRAM:
        return None
    if not all(descriptor.format in formats.DESCRIPTORS for descriptor in descriptors):
        return None
    block = TileBlock.gather(start, descriptors)
    if (len(block.bounds), len(block.sources), len(block.results)) != (3, 2, 1) or block.problem():
        return None
    bounds = [block.bounds[lb] for lb in range(3)]
    named = {name: block.attributes[name] for name in ("type", "byte", "pad")}
    again = histogram_block(bounds, block.element, named, block.sources, block.results[0])
    if again.instructions() != list(instructions):
        return None
    parts = [
        *(f"LB{lb}:{bound}" for lb, bound in enumerate(bounds)),
        *(kind.name.lower() for kind in (block.element, named["type"])),
        formats.BYTE.spell(named["byte"]),
        *([] if named["pad"] == formats.PAD.default else [named["pad"]]),
    ]
    tiles = (str(tile).upper().replace(".REUSE", ".reuse") for tile in block.sources)
    return (
        f"{HISTOGRAM} <{', '.join(parts)}>, {', '.join(tiles)}, ->{str(block.results[0]).upper()}"
    )


class _Statement:
    def __init__(self, text: str, at: Location) -> None:
        self._text, self._at = text, at

    def parse(self) -> list[Instruction]:
        match = _MNEMONIC.match(self._text)
        assert match is not None
        mnemonic = match[0].upper()
        if mnemonic == HISTOGRAM:
            return self._histogram(match.end())
        if mnemonic not in _FORMATS_OF:
            raise self._unknown(match[0])
        candidates = _FORMATS_OF[mnemonic]
        tokens = self._tokens(match.end(), len(self._text))
        if formats.IOR in candidates and (results := _RESULT_LIST.search(self._text)):
            tokens = [_Token("->" * (at >= results.end()) + text, at) for text, at in tokens]
        choice, operands = self._read([kind.fields for kind in candidates], tokens, len(self._text))
        instruction = Instruction(candidates[choice], operands)
        if instruction.format is formats.DIM:
            self._check_bound(Bound(operands["reg"], operands["imm"]), tokens[0].position)
        return [instruction]

    def _error(self, message: str, position: int = 0) -> Error:
        return Error(message, replace(self._at, column=self._at.column + position))

    def _unknown(self, mnemonic: str) -> Error:
        error = self._error(f"unknown mnemonic {mnemonic[:40]!r}")
        if self._at.text[: self._at.column - 1].rstrip().endswith(";"):
            error.with_hint("`;` separates instructions, and a comment starts with // or #")
        known = {name: kinds[0].mnemonic for name, kinds in _FORMATS_OF.items()}
        for close in get_close_matches(mnemonic[:40].upper(), [*known, HISTOGRAM], 1, 0.8):
            error.with_hint(f"the nearest is {known.get(close, close)}")
        return error

    def _tokens(self, start: int, stop: int) -> list[_Token]:
        matches = _OPERAND.finditer(self._text, start, stop)
        return [_Token("".join(match[0].split()), match.start()) for match in matches]

    def _read(
        self, forms: Sequence[Sequence[Field]], tokens: Sequence[_Token], end: int
    ) -> tuple[int, dict[str, Any]]:
        """The first form that the tokens fit, and its operands."""
        mismatches: list[_Mismatch] = []
        for choice, fields in enumerate(forms):
            if isinstance(outcome := self._fit(fields, tokens), dict):
                return choice, outcome
            mismatches.append(outcome)
        furthest = max(mismatch.progress for mismatch in mismatches)
        wanted = (e for miss in mismatches if miss.progress == furthest for e in miss.expected)
        expected = ", or ".join(dict.fromkeys(wanted)) or "no more operands"
        if furthest == len(tokens):
            raise self._error(f"expected {expected}, found nothing", end)
        text, position = tokens[furthest]
        raise self._error(f"expected {expected}, found {text[:40]!r}", position)

    def _fit(self, fields: Sequence[Field], tokens: Sequence[_Token]) -> dict[str, Any] | _Mismatch:
        operands: dict[str, Any] = {}
        progress = 0
        expected: list[str] = []
        for part in fields:
            value = part.parse(tokens[progress].text) if progress < len(tokens) else None
            if value is None:
                expected.append(part.expected)
                if part.default is None:
                    return _Mismatch(progress, expected)
                operands[part.name] = part.default
                continue
            if not (isinstance(part, BranchTarget) and isinstance(value, str)):
                try:
                    part.code(value)
                except Error as error:
                    raise self._error(error.message, tokens[progress].position) from None
            operands[part.name] = value
            progress, expected = progress + 1, []
        return operands if progress == len(tokens) else _Mismatch(progress, expected)

    def _histogram(self, start: int) -> list[Instruction]:
        if (match := _ONE_LINE.match(self._text, start)) is None:
            raise self._error(
                "expected <LB0:validCol, LB1:validRow, LB2:Col, SrcType, DstType, ByteId>", start
            )
        bounds = [self._bound(lb, match[lb + 1], match.start(lb + 1)) for lb in range(3)]
        _, types = self._read([_ONE_LINE_TYPES], self._tokens(*match.span(4)), match.end(4))
        end = len(self._text)
        _, tiles = self._read([_ONE_LINE_TILES], self._tokens(match.end(), end), end)
        element, sources = types.pop("element"), [tiles["src0"], tiles["src1"]]
        if tiles["dst"] == formats.RESULT.default:
            raise self._error(f"expected {formats.RESULT.expected}", end)
        return histogram_block(bounds, element, types, sources, tiles["dst"]).instructions()

    def _bound(self, lb: int, text: str, position: int) -> Bound:
        position += len(text) - len(text.lstrip())
        match = _BOUND.fullmatch(re.sub(r"\s*([:+])\s*", r"\1", text.strip()).lower())
        if match is not None and match["lb"] in (None, str(lb)):
            number = parse_number(match["number"] or ("0" if match["register"] else ""))
            register = match["register"] or "zero"
            if number is not None and register in isa.REGISTERS:
                return self._check_bound(Bound(register, number), position, isa.MAX_DIMENSION)
        found = text.strip()[:40]
        raise self._error(f"expected LB{lb}: and a number or a register, found {found!r}", position)

    def _check_bound(self, bound: Bound, position: int, most: int | None = None) -> Bound:
        """The field has 17 bits, but a dimension keeps only 16 of them."""
        most = isa.MAX_DIMENSION if bound.register == "zero" else most
        if most is not None and not 0 <= bound.number <= most:
            raise self._error(f"a dimension is from 0 to {most}, found {bound.number}", position)
        return bound
