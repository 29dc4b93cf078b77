"""Allocated `linx` IR as instructions. Its assembly is the disassembly of its bytes."""

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation

from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import Linker, Program
from tilehist.backends.linx.blocks import TileBlock, fixed_bounds
from tilehist.backends.linx.disassembler import disassemble
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.interface import declarations
from tilehist.backends.linx.operands import Modified
from tilehist.backends.names import symbol_of
from tilehist.dialects import linx
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.common.locations import location_of
from tilehist.dialects.linx import register_of
from tilehist.runtime.errors import Error


def encode(functions: Iterable[FuncOp]) -> tuple[Program, list[int]]:
    """The functions one after another, and the offset of each."""
    linker = Linker()
    offsets: list[int] = []
    for function in functions:
        check_runnable(function)
        offsets.append(linker.offset)
        _Emitter(linker).emit_block(function.body.block)
    return linker.link(), offsets


def to_bytes(module: ModuleOp) -> bytes:
    return encode(entry_points(module).values())[0].code


def to_assembly(module: ModuleOp, *, expand_blocks: bool, show_encoding: bool) -> str:
    functions = entry_points(module).values()
    program, offsets = encode(functions)
    listing = disassemble(
        program.code,
        expand_blocks=expand_blocks,
        show_encoding=show_encoding,
        headings=dict(zip(offsets, map(_heading, functions), strict=True)),
    )
    return f"// LinxISA 0.56\n.text\n{listing}"


def _heading(function: FuncOp) -> list[str]:
    name, signature = symbol_of(function), signature_of(function)
    buffers = declarations(signature) if signature and not signature.run_time_sizes else []
    return ["", *buffers, f".globl {name}", f"{name}:"]


class _Emitter:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._in_scalar_block = False

    def emit_block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, linx.LoopOp):
                self._loop(op)
            elif isinstance(op, linx.BlockOp):
                self._add(op, *_tile_block(op).instructions())
            elif isinstance(op, ReturnOp) and not op.operands:
                leave = formats.RETURN(kind="RET"), formats.SET_TARGET(rs="ra")
                self._add(op, *leave, formats.STOP_SHORT())
            elif not isinstance(op, linx.AddressOp | linx.YieldOp):
                opening = [] if self._in_scalar_block else [formats.FALL_THROUGH()]
                self._add(op, *opening, _scalar(op))
                self._in_scalar_block = True

    def _add(self, op: Operation, *instructions: Instruction) -> None:
        for instruction in instructions:
            self._linker.add(instruction, location_of(op))
        self._in_scalar_block = False

    def _loop(self, loop: linx.LoopOp) -> None:
        # A branch may enter only the start of a block, so the body opens one of its own.
        start, counter = self._linker.offset, register_of(loop.times)
        self._in_scalar_block = False
        self.emit_block(loop.body.block)
        self._add(
            loop,
            formats.BRANCH(kind="COND", target=start - self._linker.offset),
            formats.SUBI(rs=counter, imm=1, rd=counter),
            formats.SET_UNEQUAL(rl=counter, rr=Modified("zero")),
        )


def _tile_block(op: linx.BlockOp) -> TileBlock:
    moves_memory = isinstance(op, linx.LoadOp | linx.StoreOp)
    attributes = formats.DATR(pad=op.padding.capitalize())
    if isinstance(op, linx.HistogramOp):
        attributes = attributes.but(type=op.count_type, byte=op.byte_number)
    return TileBlock(
        (formats.TMA if moves_memory else formats.TEPL)(operation=op.OPERATION, type=op.data_type),
        attributes,
        dict(enumerate(fixed_bounds(op.dimensions))),
        op.sources,
        list(map(linx.tile_of, op.results)),
        list(map(register_of, op.registers)),
    )


def _scalar(op: Operation) -> Instruction:
    if op.dialect_name() != linx.LINX.name:
        raise Error(f"target linx has no instruction for {op.name}", op)
    rd, sources = register_of(op.results[0]), [*map(register_of, op.operands), "zero"]
    match op:
        case linx.AddiOp():
            return formats.ADDI(rs=sources[0], imm=op.immediate, rd=rd)
        case linx.SubiOp():
            return formats.SUBI(rs=sources[0], imm=op.immediate, rd=rd)
        case linx.LuiOp():
            return formats.LUI(imm=op.immediate, rd=rd)
        case linx.ShiftOp():
            return formats.ADD(rl="zero", rr=Modified(sources[0], shift=op.immediate), rd=rd)
        case linx.AddOp():
            return formats.ADD(rl=sources[0], rr=Modified(sources[1]), rd=rd)
        case _:
            assert isinstance(op, linx.MoveOp)
            return formats.MOVE(rs=sources[0], rd=rd)
