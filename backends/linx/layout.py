"""Gathering a function's instructions into blocks, with the shortest branch that reaches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import Linker
from tilehist.backends.linx.disassembler import Annotations
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.listing import comments, harmless
from tilehist.dialects import linx
from tilehist.dialects.common.locations import location_of, notes_in

_NEAR = range(-4096, 4096)
"""The bytes that a short branch reaches: its field has 12 signed bits, of halfwords."""
_FAR_FORMATS = {formats.JUMP: formats.FAR_JUMP, formats.BRANCH: formats.FAR_BRANCH}


@dataclass(eq=False)
class Label:
    """The start of a block, to which a branch may go."""

    word: str = ""
    """What to add to its number, for people."""
    position: int = 0
    """How many instructions come before it."""


class _Placed(NamedTuple):
    instruction: Instruction
    op: Operation
    notes: Sequence[str] = ()
    remark: str = ""


class Layout:
    """A scalar block's first word says where it branches, so its body waits until that is known."""

    def __init__(self) -> None:
        self._placed: list[_Placed] = []
        self._waiting: list[_Placed] = []
        self._labels: list[Label] = []

    def scalars(self, op: Operation, instructions: Sequence[Instruction]) -> None:
        self._waiting += _described(op, instructions)

    def close(self, op: Operation, start: Instruction) -> None:
        """Make a block of the waiting instructions."""
        notes = self._waiting[0].notes if self._waiting else ()
        self._placed += [_Placed(start, op, notes), *self._waiting]
        self._waiting = []

    def block(self, op: Operation, instructions: Iterable[Instruction]) -> None:
        self._fall_through()
        self._placed += _described(op, list(instructions))

    def label(self, label: Label) -> None:
        self._fall_through()
        label.position = len(self._placed)
        self._labels.append(label)

    def _fall_through(self) -> None:
        if self._waiting:
            self.close(self._waiting[0].op, formats.FALL_THROUGH())

    def add_to(self, linker: Linker, annotations: Annotations) -> None:
        distances, printed = self._lengthen_branches(), ()
        words = {label.position: label.word for label in self._labels}
        for position, (instruction, op, notes, remark) in enumerate(self._placed):
            if position in distances:
                instruction = instruction.but(target=distances[position])
            if lines := comments(notes, printed):
                gap = [""] * (not printed or notes[0] != printed[0])
                annotations.comments[linker.offset] = [*gap, *(f"  {line}" for line in lines)]
            annotations.labels[linker.offset] = words.get(position, "")
            annotations.remarks[linker.offset], printed = remark, notes or printed
            linker.add(instruction, location_of(op))

    def _lengthen_branches(self) -> dict[int, int]:
        """Give the long form to each branch that needs it. Returns how far each one goes."""
        placed = self._placed
        while True:
            offsets = [0, *accumulate(each.instruction.format.size for each in placed)]
            distances: dict[int, int] = {
                position: offsets[instruction["target"].position] - offsets[position]
                for position, (instruction, *_) in enumerate(placed)
                if "target" in instruction.operands
            }
            too_far = [
                position
                for position, distance in distances.items()
                if distance not in _NEAR and placed[position].instruction.format in _FAR_FORMATS
            ]
            if not too_far:
                return distances
            for position in too_far:
                branch = placed[position].instruction
                far = _FAR_FORMATS[branch.format](**branch.operands)
                placed[position] = placed[position]._replace(instruction=far)


def _described(op: Operation, instructions: Sequence[Instruction]) -> list[_Placed]:
    """
    The last instruction gets a remark: the name of the op's result, and of the tile that it
    touches, which is a note of one word.
    """
    notes, names = notes_in(op.location), [] if op.regions else list(map(_name_of, op.results))
    if notes and " " not in notes[-1]:
        tile = notes.pop()
        names += [f"[{tile}]"] * isinstance(op, linx.AccessOp | linx.LoadOp | linx.StoreOp)
    remark = harmless(" = ".join(filter(None, names)))
    return [_Placed(each, op, notes, remark * (each is instructions[-1])) for each in instructions]


def _name_of(value: SSAValue) -> str:
    """A value's name. One that has none is called after the variable that a loop starts it as."""
    for use in () if value.name_hint else value.uses:
        if isinstance(loop := use.operation, linx.CarryingOp):
            variables = dict(
                enumerate(loop.body.block.args, len(loop.operands) - len(loop.results))
            )
            if (variable := variables.get(use.index)) is not None:
                return variable.name_hint or ""
    return (value.name_hint or "").removesuffix("_value").removesuffix("_address")
