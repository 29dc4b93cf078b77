"""From assembly text to bytes: comments, labels, and the checks that span a block."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field, replace

from tilehist.backends.linx import formats
from tilehist.backends.linx.blocks import TileBlock
from tilehist.backends.linx.fields import LABEL
from tilehist.backends.linx.formats import Instruction, spell_offset
from tilehist.backends.linx.syntax import parse_statement
from tilehist.runtime.errors import Error, Location

_LONGEST_STATEMENT = 1000
"""Ten times any real one. It bounds the time that patterns take on bad input."""
# A `#` between a letter and a digit belongs to a tile's name.
_COMMENT = re.compile(
    r"//.*|(?<![A-Za-z])#.*|#(?![0-9]).*|^[ \t]*;.*|/\*(?s:.*?)(?:\*/|(?P<unclosed>\Z))",
    re.MULTILINE,
)
_NOTE = re.compile(r"(?://|#|[ \t]*;)\s*(@.*)")
_LABEL = re.compile(rf"\s*({LABEL})\s*:")
_IGNORED_DIRECTIVE = re.compile(rf"\.text|\.globa?l\s+{LABEL}", re.IGNORECASE)


@dataclass
class Program:
    """Bytes, and what is known of where they came from."""

    code: bytes
    origin: Location | None = None
    labels: dict[str, int] = field(default_factory=dict[str, int])
    places: dict[int, Location] = field(default_factory=dict[int, Location])
    """The source of the instruction at each offset."""
    notes: dict[int, list[tuple[str, Location]]] = field(
        default_factory=dict[int, list[tuple[str, Location]]]
    )
    """The comments that start with `@`, by the offset of the next instruction."""

    def error(self, offset: int, message: str) -> Error:
        if offset in self.places:
            return Error(message, self.places[offset])
        return Error(f"{spell_offset(offset)}: {message}", self.origin)

    def warning(self, offset: int, message: str) -> str:
        located = self.error(offset, message)
        return (located.location or Location("<kernel>")).report("warning", located.message)


class Linker:
    """Lays instructions out one after another, and resolves their labels."""

    def __init__(self, origin: Location | None = None) -> None:
        self.offset = 0
        self._program = Program(b"", origin, notes=defaultdict(list))
        self._instructions: dict[int, Instruction] = {}

    def label(self, name: str, at: Location | None = None) -> None:
        if name in self._program.labels:
            raise Error(f"the label {name!r} is defined twice", at)
        self._program.labels[name] = self.offset

    def note(self, text: str, at: Location) -> None:
        self._program.notes[self.offset].append((text, at))

    def add(self, instruction: Instruction, at: Location | None) -> None:
        self._instructions[self.offset] = instruction
        if at is not None:
            self._program.places[self.offset] = at
        self.offset += instruction.format.size

    def link(self) -> Program:
        self._check_blocks()
        code = b"".join(map(self._encode, self._instructions))
        return replace(self._program, code=code, notes=dict(self._program.notes))

    def _encode(self, offset: int) -> bytes:
        instruction, labels = self._instructions[offset], self._program.labels
        try:
            if isinstance(target := instruction.operands.get("target"), str):
                if target not in labels:
                    raise Error(f"there is no label {target[:40]!r}")
                instruction = instruction.but(target=labels[target] - offset)
            return instruction.encode()
        except Error as error:
            raise self._program.error(offset, error.message) from None

    def _check_blocks(self) -> None:
        blocks: dict[int, list[Instruction]] = {}
        descriptors: list[Instruction] = []
        for offset, instruction in self._instructions.items():
            if instruction.format in formats.DESCRIPTORS:
                descriptors.append(instruction)
            else:
                descriptors = []
                if instruction.format in formats.TILE_STARTS:
                    blocks[offset] = descriptors
        for offset, descriptors in blocks.items():
            if problem := TileBlock.gather(self._instructions[offset], descriptors).problem():
                raise self._program.error(offset, problem)


def assemble(text: str, name: str = "<string>") -> Program:
    """Assemble a whole file or any fragment. Lines must end in a plain newline."""
    lines = text.split("\n")
    starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
    notes: dict[int, str] = {}

    def blank(comment: re.Match[str]) -> str:
        line = bisect_right(starts, comment.start())
        if comment["unclosed"] is not None:
            at = Location(name, line, comment.start() - starts[line - 1] + 1, lines[line - 1])
            raise Error("this comment is never closed", at)
        if note := _NOTE.match(comment[0]):
            notes[line] = note[1].strip()
        return re.sub(r"[^\n]", " ", comment[0])

    linker = Linker(Location(name))
    for number, bare in enumerate(_COMMENT.sub(blank, text).split("\n"), 1):
        line = lines[number - 1]
        for piece in re.finditer(r"[^;\s][^;]*", bare):
            _assemble_piece(
                linker, piece[0].rstrip(), Location(name, number, piece.start() + 1, line)
            )
        if number in notes:
            linker.note(notes[number], Location(name, number, line.index("@") + 1, line))
    return linker.link()


def _assemble_piece(linker: Linker, text: str, at: Location) -> None:
    """Any labels, then at most one statement."""
    start = 0
    while label := _LABEL.match(text, start):
        linker.label(label[1], replace(at, column=at.column + label.start(1)))
        start = label.end()
    statement = text[start:].lstrip()
    if not statement or _IGNORED_DIRECTIVE.fullmatch(statement):
        return
    at = replace(at, column=at.column + len(text) - len(statement))
    if len(statement) > _LONGEST_STATEMENT:
        raise Error(f"a statement has at most {_LONGEST_STATEMENT:,} characters", at)
    if statement.startswith("."):
        raise Error("the only directives are .text and .globl NAME", at)
    for instruction in parse_statement(statement, at):
        linker.add(instruction, at)
