"""Gathering a function's instructions into blocks, with the shortest branch that reaches."""

from collections.abc import Iterable
from itertools import accumulate

from xdsl.ir import Operation

from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import Linker
from tilehist.backends.linx.formats import Instruction
from tilehist.dialects.common.locations import location_of

_NEAR = range(-4096, 4096)
_FAR_FORMATS = {formats.JUMP: formats.FAR_JUMP, formats.BRANCH: formats.FAR_BRANCH}


class Label:
    """The start of a block, to which a branch may go."""

    position: int
    """How many instructions come before it."""


class Layout:
    """A scalar block's first word says where it branches, so its body waits until that is known."""

    def __init__(self) -> None:
        self._placed: list[tuple[Instruction, Operation]] = []
        self._waiting: list[tuple[Instruction, Operation]] = []

    def scalars(self, op: Operation, instructions: Iterable[Instruction]) -> None:
        self._waiting += [(instruction, op) for instruction in instructions]

    def close(self, op: Operation, start: Instruction) -> None:
        """Make a block of the waiting instructions."""
        self._placed += [(start, op), *self._waiting]
        self._waiting = []

    def block(self, op: Operation, instructions: Iterable[Instruction]) -> None:
        self._fall_through()
        self._placed += [(instruction, op) for instruction in instructions]

    def label(self, label: Label) -> None:
        self._fall_through()
        label.position = len(self._placed)

    def _fall_through(self) -> None:
        if self._waiting:
            self.close(self._waiting[0][1], formats.FALL_THROUGH())

    def add_to(self, linker: Linker) -> None:
        distances = self._lengthen_branches()
        for position, (instruction, op) in enumerate(self._placed):
            if position in distances:
                instruction = instruction.but(target=distances[position])
            linker.add(instruction, location_of(op))

    def _lengthen_branches(self) -> dict[int, int]:
        """Give the long form to each branch that needs it. Returns how far each one goes."""
        placed = self._placed
        while True:
            offsets = [0, *accumulate(instruction.format.size for instruction, _ in placed)]
            distances: dict[int, int] = {
                position: offsets[instruction["target"].position] - offsets[position]
                for position, (instruction, _) in enumerate(placed)
                if "target" in instruction.operands
            }
            too_far = [
                position
                for position, distance in distances.items()
                if distance not in _NEAR and placed[position][0].format in _FAR_FORMATS
            ]
            if not too_far:
                return distances
            for position in too_far:
                branch, op = placed[position]
                placed[position] = _FAR_FORMATS[branch.format](**branch.operands), op
