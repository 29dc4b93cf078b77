"""Running encoded bytes, a block at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tilehist.backends.interpreter.lowered import guarded_memories, guarded_parameters
from tilehist.backends.interpreter.machine import Fault, Monitor
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.linx import formats, tiles
from tilehist.backends.linx.assembler import Program
from tilehist.backends.linx.blocks import HISTOGRAM, TileBlock
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.memory import AddressSpace
from tilehist.backends.linx.operands import ROW_MAJOR
from tilehist.backends.linx.scalars import RETURN_ADDRESS, ScalarRegisters
from tilehist.backends.linx.tiles import Tile, TileRegisters
from tilehist.dialects.hist import Pad
from tilehist.dialects.linx import isa
from tilehist.runtime.call import Call, Runner
from tilehist.runtime.errors import Error

_STEPS_BETWEEN_REPORTS = 1 << 15
_OPERAND_COUNTS = {  # Source tiles, result tiles, and the registers that may be given.
    "TLOAD": (0, 1, (1, 2)),
    "TSTORE": (1, 0, (1, 2)),
    "TADD": (2, 1, (0,)),
    HISTOGRAM: (2, 1, (0,)),
}


def runner(program: Program, monitor: Monitor, entry: int = 0) -> Runner:
    """Runs the kernel at `entry`, which must write all of each result's valid region."""

    def run(call: Call) -> None:
        memories = guarded_memories(call)
        buffers = [p for p in guarded_parameters(call, memories) if isinstance(p, Memory)]
        Machine(program, monitor, buffers).run(entry)
        for port in call.signature.results:
            memory = memories[port.name]
            unwritten = call.valid_region(port, memory.written) != memory.all_ones
            if unwritten.any():
                row, col = divmod(int(unwritten.argmax()), unwritten.shape[1])
                raise program.error(entry, f"{memory.name}[{row}, {col}] was never written")

    return run


@dataclass
class _Block:
    start: Instruction
    body: dict[int, Instruction]
    end: int
    tile: TileBlock | None
    runs: int = 0


class Machine:
    """One run. The address of each buffer starts in a0, a1, ..."""

    def __init__(self, program: Program, monitor: Monitor, buffers: Sequence[Memory]) -> None:
        if len(buffers) > len(isa.ARGUMENT_REGISTERS):
            most = len(isa.ARGUMENT_REGISTERS)
            raise Error(f"a kernel takes at most {most} buffers, found {len(buffers)}")
        self._program, self._monitor = program, monitor
        self._memory = AddressSpace()
        self._scalars = ScalarRegisters(list(map(self._memory.place, buffers)))
        self._tiles = TileRegisters()
        self._blocks: dict[int, _Block] = {}
        self._offset = 0
        """The instruction to blame for a fault."""

    def run(self, entry: int) -> None:
        self._offset = entry
        try:
            self._run_from(entry)
        except Fault as fault:
            raise self._program.error(self._offset, str(fault)) from None
        finally:
            for block in self._blocks.values():
                for instruction in (block.start, *block.body.values()):
                    name = instruction.operands.get("operation", instruction.format.mnemonic)
                    self._monitor.profile[f"linx.{name.lower()}"] += block.runs

    def _run_from(self, offset: int) -> None:
        steps, next_report, limit = 0, _STEPS_BETWEEN_REPORTS, self._monitor.step_limit
        # Only scalar registers steer, so meeting the same ones at the same branch proves a loop
        # endless. Remembering them at doubling intervals finds any such cycle.
        remembered, remember_at = None, 0
        while offset != RETURN_ADDRESS:
            block = self._blocks.get(offset) or self._fetch(offset)
            self._offset = offset
            block.runs += 1
            steps += 1 + len(block.body)
            if steps > limit:
                raise Fault(f"the kernel has not returned within the limit of {limit:,} steps")
            if steps >= next_report and self._monitor.progress is not None:
                self._monitor.progress(steps)
                next_report = steps + _STEPS_BETWEEN_REPORTS
            if block.tile is not None:
                self._run_tile_block(block.tile)
                offset = block.end
                continue
            following = self._run_scalar_block(block, offset)
            if following <= offset:
                if (state := (offset, self._scalars.snapshot())) == remembered:
                    raise Fault("this loop never ends")
                if steps >= remember_at:
                    remembered, remember_at = state, 2 * steps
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
        block = self._blocks[offset] = _Block(start, body, end, tile)
        return block

    def _decode(self, offset: int) -> Instruction:
        self._offset = offset
        try:
            return formats.decode(self._program.code, offset)
        except Error as error:
            raise Fault(error.message) from None

    def _run_scalar_block(self, block: _Block, offset: int) -> int:
        """Returns where to go on."""
        scalars, kind = self._scalars, block.start.format
        scalars.open_block()
        for self._offset, instruction in block.body.items():
            scalars.execute(instruction)
        self._offset = offset
        if kind is formats.RETURN:
            if scalars.target is None:
                raise Fault("a RET block needs a c.setc.tgt")
            return scalars.target
        if kind is formats.BRANCH and scalars.condition is None:
            raise Fault("a COND block needs a setc.ne or a setc.ltu")
        taken = kind is formats.JUMP or (kind is formats.BRANCH and scalars.condition)
        return offset + block.start["target"] if taken else block.end

    def _run_tile_block(self, block: TileBlock) -> None:
        try:
            sources = [self._tiles.read(source) for source in block.sources]
            tile = self._compute(block, sources)
            self._tiles.commit(block.sources, None if tile is None else (block.results[0], tile))
        except Fault as fault:
            raise Fault(f"{block.operation}: {fault}") from None

    def _compute(self, block: TileBlock, sources: list[Tile]) -> Tile | None:
        bounds = {
            lb: (self._scalars.read(register) + number) & isa.MAX_DIMENSION
            for lb, (register, number) in block.bounds.items()
        }
        shape = isa.Dimensions(bounds[0], bounds.get(1, 1), bounds.get(2, bounds[0]))
        registers = [self._scalars.read(register) for register in block.registers]
        if block.operation == "TSTORE":
            return tiles.store(self._memory, sources[0], shape, block.element, *registers)
        size, pad = block.results[0].size, Pad(block.attributes["pad"].lower())
        if block.operation == HISTOGRAM:
            dst = Tile.new(size, isa.counts_of(shape.valid_rows), block.attributes["type"], pad)
            src, idx = sources
            return tiles.histogram(dst, src, idx, shape, block.element, block.attributes["byte"])
        dst = Tile.new(size, shape, block.element, pad)
        if block.operation == "TADD":
            return tiles.add(dst, *sources)
        return tiles.load(self._memory, dst, *registers)


def _runnable(block: TileBlock) -> TileBlock:
    if block.operation not in _OPERAND_COUNTS:
        raise Fault(f"tilehist runs {', '.join(_OPERAND_COUNTS)}, but not {block.operation}")
    if (problem := _problem(block)) is not None:
        raise Fault(f"{block.operation}: {problem}")
    return block


def _problem(block: TileBlock) -> str | None:
    sources, results, registers = _OPERAND_COUNTS[block.operation]
    attributes, marks = block.attributes, block.last_marks
    if (len(block.sources), len(block.results)) != (sources, results):
        return f"its B.IOT must give {sources} source(s) and {results} result(s)"
    if not marks[-1] or any(marks[:-1]):
        return "its final B.IOT, and no other, must say `last`"
    if len(block.registers) not in registers or block.writes_register:
        return (
            "its B.IOR must give a base and at most a stride" if registers[0] else "it has no B.IOR"
        )
    if 0 not in block.bounds:
        return "it needs LB0"
    if attributes["layout"] != ROW_MAJOR or any(attributes[n] for n in ("cmode", "rmode", "sat")):
        return f"tilehist runs only the layout {ROW_MAJOR}, without cmode, rmode or sat"
    if block.operation == HISTOGRAM:
        return isa.histogram_type_problem(block.element, attributes["type"], attributes["byte"])
    if not block.element.size:
        return f"tilehist does not run tiles of type {block.element}"
    if attributes["type"] not in (isa.NO_TYPE, block.element):
        return f"tilehist does not convert {block.element} to {attributes['type']}"
    return None
