"""Running encoded bytes, a block at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tilehist.backends.interpreter.lowered import (
    guarded_memories,
    guarded_parameters,
    unwritten_result,
)
from tilehist.backends.interpreter.machine import STEPS_BETWEEN_REPORTS, Fault, Monitor
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import Program
from tilehist.backends.linx.blocks import HISTOGRAM, TileBlock
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.memory import STACK_BYTES, AddressSpace
from tilehist.backends.linx.operands import ROW_MAJOR
from tilehist.backends.linx.operations import OPERATIONS, Request, disputes
from tilehist.backends.linx.scalars import CONDITION, TARGET, Registers, ScalarBlock, Step
from tilehist.backends.linx.tiles import TileRegisters
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx import isa
from tilehist.runtime.call import Call, Runner
from tilehist.runtime.errors import Error

_RETURN_ADDRESS = 1 << 62
"""Beyond any code, so a jump there can only be the return."""
_CALLERS_VALUES = 0x7ACE_0000_0000_0000
"""What s0 to s8 hold at the start: no address, and no number that a kernel would compute."""


def runner(program: Program, monitor: Monitor, entry: int = 0) -> Runner:
    """Runs the kernel at `entry`, which must write all of each result's valid region."""

    def run(call: Call) -> None:
        memories = guarded_memories(call)
        Machine(program, monitor, guarded_parameters(call, memories)).run(entry)
        if problem := unwritten_result(call, memories):
            raise program.error(entry, problem)

    return run


@dataclass
class _Block:
    start: Instruction
    body: dict[int, Instruction]
    end: int
    tile: TileBlock | None
    steps: list[tuple[int, Step]]
    """What a scalar block does, with the offset of each instruction."""
    runs: int = 0


class Machine:
    """One run. The parameters start in a0 to a7, and the rest on the stack."""

    def __init__(
        self, program: Program, monitor: Monitor, parameters: Sequence[Memory | int]
    ) -> None:
        self._program, self._monitor = program, monitor
        self._memory = memory = AddressSpace()
        words = [memory.place(p) if isinstance(p, Memory) else p for p in parameters]
        stacked = words[len(isa.ARGUMENT_REGISTERS) :]
        sp = memory.place_stack(STACK_BYTES + 8 * len(stacked)) + STACK_BYTES
        for position, word in enumerate(stacked):
            memory.store(sp + 8 * position, 8, word)
        saved = {name: _CALLERS_VALUES + 8 * n for n, name in enumerate(isa.SAVED_REGISTERS)}
        self._preserved = {"sp": sp, **saved}
        self._registers = Registers()
        self._registers.update(zip(isa.ARGUMENT_REGISTERS, words, strict=False))
        self._registers.update(self._preserved, ra=_RETURN_ADDRESS)
        self._tiles = TileRegisters()
        self._blocks: dict[int, _Block] = {}
        self._warned: set[tuple[int, str]] = set()
        self._offset = 0
        """The instruction to blame for a fault."""

    def run(self, entry: int) -> None:
        self._offset = entry
        try:
            self._run_from(entry)
            for register, value in self._preserved.items():
                if self._registers[register] != value:
                    self._warn(f"the kernel returns without restoring its caller's {register}")
        except Fault as fault:
            raise self._program.error(self._offset, str(fault)) from None
        finally:
            for block in self._blocks.values():
                for instruction in (block.start, *block.body.values()):
                    name = instruction.operands.get("operation", instruction.format.mnemonic)
                    self._monitor.profile[f"linx.{name.lower()}"] += block.runs

    def _warn(self, message: str) -> None:
        if (self._offset, message) not in self._warned:
            self._warned.add((self._offset, message))
            self._monitor.warn(self._program.warning(self._offset, message))

    def _run_from(self, offset: int) -> None:
        steps, next_report, limit = 0, STEPS_BETWEEN_REPORTS, self._monitor.step_limit
        # Without a scalar load only registers steer, so meeting the same ones at the same branch
        # proves a loop endless. Remembering them at doubling intervals finds any such cycle.
        remembered_branch, remembered_registers, remember_at = None, None, 0
        while offset != _RETURN_ADDRESS:
            block = self._blocks.get(offset) or self._fetch(offset)
            self._offset = offset
            block.runs += 1
            steps += 1 + len(block.body)
            if steps > limit:
                raise Fault(f"the kernel has not returned within the limit of {limit:,} steps")
            if steps >= next_report and self._monitor.progress is not None:
                self._monitor.progress(steps)
                next_report = steps + STEPS_BETWEEN_REPORTS
            if block.tile is not None:
                self._run_tile_block(block.tile)
                offset = block.end
                continue
            following = self._run_scalar_block(block, offset)
            if following <= offset:
                branch = offset, self._memory.loads
                if branch == remembered_branch and self._registers == remembered_registers:
                    raise Fault("this loop never ends")
                if steps >= remember_at:
                    remembered_branch, remembered_registers = branch, dict(self._registers)
                    remember_at = 2 * steps
            offset = following

    def _fetch(self, offset: int) -> _Block:
        if offset % 2 or not 0 <= offset < len(self._program.code):
            raise Fault(
                "the kernel leaves its code here, without `C.BSTART.STD RET`, `c.setc.tgt ra`"
            )
        start = self._decode(offset)
        if start.format not in formats.BOUNDARIES:
            raise Fault(f"{start.format.mnemonic} is outside a block, which a BSTART must open")
        is_tile = start.format in formats.TILE_STARTS
        body: dict[int, Instruction] = {}
        end = offset + start.format.size
        while start.format not in formats.STOPS:
            if end == len(self._program.code):
                self._offset = offset
                raise Fault("this block is never closed by a BSTART or a BSTOP")
            if (instruction := self._decode(end)).format in formats.BOUNDARIES:
                break
            if (instruction.format in formats.DESCRIPTORS) != is_tile:
                kind = "a tile" if is_tile else "a scalar"
                raise Fault(f"{instruction.format.mnemonic} cannot stand in {kind} block")
            body[end] = instruction
            end += instruction.format.size
        self._offset = offset
        tile = _runnable(TileBlock.gather(start, body.values())) if is_tile else None
        steps = [] if is_tile else self._steps(start, body)
        block = self._blocks[offset] = _Block(start, body, end, tile, steps)
        return block

    def _steps(self, start: Instruction, body: dict[int, Instruction]) -> list[tuple[int, Step]]:
        block, offset = ScalarBlock(self._registers, self._memory), self._offset
        steps: list[tuple[int, Step]] = []
        for self._offset, instruction in body.items():
            steps.append((self._offset, block.step(instruction)))
        self._offset, kind = offset, start.operands.get("kind")
        if kind == "RET" and TARGET not in block.written:
            raise Fault("a RET block needs a c.setc.tgt")
        if kind == "COND" and CONDITION not in block.written:
            raise Fault("a COND block needs a setc, such as setc.ne")
        return steps

    def _decode(self, offset: int) -> Instruction:
        self._offset = offset
        try:
            return formats.decode(self._program.code, offset)
        except Error as error:
            raise Fault(error.message) from None

    def _run_scalar_block(self, block: _Block, offset: int) -> int:
        """Returns where to go on."""
        for self._offset, step in block.steps:
            step()
        self._offset, start = offset, block.start.operands
        kind = start.get("kind")
        if kind == "DIRECT" or (kind == "COND" and self._registers[CONDITION]):
            return offset + start["target"]
        return self._registers[TARGET] if kind == "RET" else block.end

    def _run_tile_block(self, block: TileBlock) -> None:
        try:
            request = self._request(block)
            tile = OPERATIONS[block.operation].run(request, self._memory)
            self._tiles.commit(block.sources, None if tile is None else (block.results[0], tile))
        except Fault as fault:
            raise Fault(f"{block.operation}: {fault}") from None
        for dispute in disputes(request, tile):
            self._warn(f"{block.operation}: {dispute}")

    def _request(self, block: TileBlock) -> Request:
        sources = [self._tiles.read(source) for source in block.sources]
        bounds = {
            lb: (self._registers[register] + number) & isa.MAX_DIMENSION
            for lb, (register, number) in block.bounds.items()
        }
        return Request(
            block.operation,
            isa.Dimensions(bounds[0], bounds.get(1, 1), bounds.get(2, bounds[0])),
            block.element,
            sources,
            [self._registers[register] for register in block.registers],
            result_bytes=block.results[0].size if block.results else 0,
            result_type=block.attributes["type"],
            byte=block.attributes["byte"],
            pad=Pad(block.attributes["pad"].lower()),
        )


def _runnable(block: TileBlock) -> TileBlock:
    if block.operation not in OPERATIONS:
        raise Fault(f"tilehist runs {', '.join(OPERATIONS)}, but not {block.operation}")
    if (problem := _problem(block)) is not None:
        raise Fault(f"{block.operation}: {problem}")
    return block


_SCALARS_WANTED: dict[tuple[int, ...], str] = {
    (0,): "it has no B.IOR",
    (1,): "its B.IOR must give one register other than zero",
    (1, 2): "its B.IOR must give a base and at most a stride",
}


def _problem(block: TileBlock) -> str | None:
    _, sources, scalars, results = OPERATIONS[block.operation]
    attributes, marks = block.attributes, block.last_marks
    if (len(block.sources), len(block.results)) != (sources, results):
        return f"its B.IOT must give {sources} source(s) and {results} result(s)"
    if not marks[-1] or any(marks[:-1]):
        return "its final B.IOT, and no other, must say `last`"
    if len(block.registers) not in scalars or block.writes_register:
        return _SCALARS_WANTED[scalars]
    if 0 not in block.bounds:
        return "it needs LB0"
    if attributes["layout"] != ROW_MAJOR or any(attributes[n] for n in ("cmode", "rmode", "sat")):
        return f"tilehist runs only the layout {ROW_MAJOR}, without cmode, rmode or sat"
    if block.operation == HISTOGRAM:
        return isa.histogram_type_problem(block.element, attributes["type"], attributes["byte"])
    if not block.element.size:
        return f"tilehist does not run tiles of type {block.element}"
    if block.operation != "TCVT" and attributes["type"] not in (isa.NO_TYPE, block.element):
        return f"only TCVT converts {block.element} to {attributes['type']}"
    return None
