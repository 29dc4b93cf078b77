"""Tile blocks: a BSTART and its descriptors, in any order, gathered into one operation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tilehist.backends.linx import formats
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.operands import NO_RESULT
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import DataType, TileResult, TileSource

HISTOGRAM = "THISTOGRAM"
_PLAIN = formats.DATR()


class Bound(NamedTuple):
    """What sets a dimension: a register plus a number."""

    register: str
    number: int

    def __str__(self) -> str:
        if self.register == "zero":
            return str(self.number)
        return f"{self.register}+{self.number}" if self.number else self.register

    def instruction(self, lb: int) -> Instruction:
        """The shortest one that sets LB`lb`."""
        if self.register == "zero" and 0 <= self.number <= 255:
            return formats.DIM_SHORT(imm=self.number, lb=lb)
        if self.number == 0:
            return formats.DIM_REGISTER(reg=self.register, lb=lb)
        return formats.DIM(reg=self.register, imm=self.number, lb=lb)


@dataclass
class TileBlock:
    start: Instruction
    attributes: Instruction = _PLAIN
    bounds: dict[int, Bound] = field(default_factory=dict[int, Bound])
    sources: list[TileSource] = field(default_factory=list[TileSource])
    results: list[TileResult] = field(default_factory=list[TileResult])
    registers: list[str] = field(default_factory=list[str])
    last_marks: list[bool] = field(default_factory=list[bool])
    writes_register: bool = False

    @staticmethod
    def gather(start: Instruction, descriptors: Iterable[Instruction]) -> TileBlock:
        block = TileBlock(start)
        for descriptor in descriptors:
            block._add(descriptor)
        return block

    def _add(self, descriptor: Instruction) -> None:
        operands = descriptor.operands
        sources = [operands[name] for name in ("src0", "src1", "src2") if name in operands]
        if descriptor.format is formats.DATR:
            self.attributes = descriptor
        elif descriptor.format is formats.IOR:
            self.registers += [register for register in sources if register != "zero"]
            self.writes_register |= operands["dst"] != "zero"
        elif descriptor.format in formats.IOT:
            self.sources += sources
            self.results += [operands["dst"]] * (operands["dst"] != NO_RESULT)
            self.last_marks.append(bool(operands["last"]))
        else:
            self.bounds[operands["lb"]] = Bound(operands.get("reg", "zero"), operands.get("imm", 0))

    @property
    def operation(self) -> str:
        return self.start["operation"]

    @property
    def element(self) -> DataType:
        return self.start["type"]

    def instructions(self) -> list[Instruction]:
        """The block in the manual's order, with the shortest dimensions."""
        tiles = dict(zip(("src0", "src1"), self.sources, strict=False))
        result = self.results[0] if self.results else NO_RESULT
        registers = dict(zip(("src0", "src1", "src2"), self.registers, strict=False))
        return [
            self.start,
            self.attributes,
            *(bound.instruction(lb) for lb, bound in sorted(self.bounds.items())),
            formats.IOT[len(tiles)](**tiles, last="last", dst=result),
            *([formats.IOR(**registers)] if registers else []),
        ]

    def problem(self) -> str | None:
        """What is wrong with a THISTOGRAM, as far as its text says. It may be a fragment."""
        if self.operation != HISTOGRAM:
            return None
        counts = self.attributes["type"]
        if self.attributes is _PLAIN:
            return isa.histogram_type_problem(self.element, DataType.unsigned(1), 0)
        if problem := isa.histogram_type_problem(self.element, counts, self.attributes["byte"]):
            return problem
        fixed = {lb: bound.number for lb, bound in self.bounds.items() if bound.register == "zero"}
        if 0 in fixed and 2 in fixed and fixed[0] > fixed[2]:
            return f"validCol is {fixed[0]}, but Col is only {fixed[2]}"
        if fixed.get(1) and self.results:
            return isa.counts_of(fixed[1]).problem(counts, "the result's", self.results[0].size)
        return None


def histogram_block(
    bounds: Sequence[Bound],
    element: DataType,
    attributes: Mapping[str, object],
    sources: Sequence[TileSource],
    result: TileResult,
) -> TileBlock:
    """The block that the one-line form stands for."""
    start = formats.TEPL(operation=HISTOGRAM, type=element)
    return TileBlock(
        start, formats.DATR(**attributes), dict(enumerate(bounds)), list(sources), [result]
    )
