"""Allocated `linx` IR as instructions. Its assembly is the disassembly of its bytes."""

from collections.abc import Iterable
from itertools import chain, count

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation

from tilehist.backends.linx import formats
from tilehist.backends.linx.assembler import Linker, Program
from tilehist.backends.linx.blocks import Bound, TileBlock
from tilehist.backends.linx.disassembler import Annotations, disassemble
from tilehist.backends.linx.formats import SCALARS, Instruction
from tilehist.backends.linx.frame import Frame
from tilehist.backends.linx.interface import declarations
from tilehist.backends.linx.layout import Label, Layout
from tilehist.backends.linx.operands import Modified
from tilehist.backends.names import LocalNames, symbol_of
from tilehist.dialects import linx
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.linx import isa, register_of
from tilehist.runtime.errors import Error

_PREAMBLE = """\
// LinxISA 0.56
// A comment beside an instruction names its result, or in brackets the tile that it touches.
.text
"""


def encode(functions: Iterable[FuncOp]) -> tuple[Program, Annotations]:
    """The functions one after another."""
    linker, annotations = Linker(), Annotations()
    for function in functions:
        check_runnable(function, has_floats=False)
        annotations.headings[linker.offset] = [""]
        _Emitter(function).layout.add_to(linker, annotations)
    return linker.link(), annotations


def to_bytes(module: ModuleOp) -> bytes:
    return encode(entry_points(module).values())[0].code


def to_assembly(module: ModuleOp, *, expand_blocks: bool, show_encoding: bool) -> str:
    functions = entry_points(module).values()
    program, annotations = encode(functions)
    for heading, function in zip(annotations.headings.values(), functions, strict=True):
        heading += _heading(function)
    listing = disassemble(
        program.code,
        expand_blocks=expand_blocks,
        show_encoding=show_encoding,
        annotations=annotations,
    )
    return f"{_PREAMBLE}{listing}"


def _heading(function: FuncOp) -> list[str]:
    name, signature = symbol_of(function), signature_of(function)
    if signature is None:
        return [f".globl {name}", f"{name}:"]
    stacked = (f"sp+{8 * number}" for number in count())
    arrivals = zip(chain(isa.ARGUMENT_REGISTERS, stacked), function.args, strict=False)
    places = [f"  // {place:5} {argument.name_hint or ''}" for place, argument in arrivals]
    return [*declarations(signature), f".globl {name}", f"{name}:", *places]


class _Emitter:
    def __init__(self, function: FuncOp) -> None:
        self.layout, self._frame = Layout(), Frame(function)
        self.layout.scalars(function, self._frame.enter())
        self._block(function.body.block)

    def _block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, linx.IfOp):
                self._if(op)
            elif isinstance(op, linx.CarryingOp):
                self._loop(op)
            elif isinstance(op, linx.BlockOp):
                self.layout.block(op, _tile_block(op).instructions())
            elif isinstance(op, ReturnOp) and not op.operands:
                self.layout.scalars(op, [*self._frame.leave(), SCALARS["c.setc.tgt"](rs="ra")])
                self.layout.close(op, formats.RETURN(kind="RET"))
                self.layout.block(op, [formats.STOP_SHORT()])
            elif not isinstance(op, linx.FixedOp | linx.YieldOp | linx.RepeatOp):
                self._add(op, _scalar(op))

    def _add(self, op: Operation, instruction: Instruction) -> None:
        self.layout.scalars(op, self._frame.through_stack(instruction))

    def _branch(self, op: Operation, relation: str, rl: str, rr: str, target: Label) -> None:
        self._add(op, SCALARS[f"setc.{relation}"](rl=rl, rr=Modified(rr)))
        self.layout.close(op, formats.BRANCH(kind="COND", target=target))

    def _skip_unless(self, op: linx.IfOp | linx.WhileOp, target: Label) -> None:
        if op.rl is not op.rr or op.relation.data != "eq":
            opposite = isa.OPPOSITES[op.relation.data]
            self._branch(op, opposite, register_of(op.rl), register_of(op.rr), target)

    def _if(self, op: linx.IfOp) -> None:
        otherwise, end = Label("_else" if len(op.otherwise.block.ops) > 1 else ""), Label()
        self._skip_unless(op, otherwise)
        self._block(op.then.block)
        if len(op.otherwise.block.ops) > 1:
            self.layout.close(op, formats.JUMP(kind="DIRECT", target=end))
        self.layout.label(otherwise)
        self._block(op.otherwise.block)
        self.layout.label(end)

    def _loop(self, loop: linx.CarryingOp) -> None:
        names = (variable.name_hint for variable in loop.body.block.args)
        word = f"_{LocalNames().fresh(next(filter(None, names), 'loop'))}"
        start, end = Label(word), Label(f"{word}_done")
        if isinstance(loop, linx.WhileOp):
            self._skip_unless(loop, end)
        self.layout.label(start)
        self._block(loop.body.block)
        if isinstance(test := loop.end, linx.RepeatOp):
            self._branch(
                test, test.relation.data, register_of(test.rl), register_of(test.rr), start
            )
        else:
            counter = register_of(loop.operands[0])
            self._add(loop, SCALARS["subi"](rs=counter, imm=1, rd=counter))
            self._branch(loop, "ne", counter, "zero", start)
        self.layout.label(end)


def _tile_block(op: linx.BlockOp) -> TileBlock:
    moves_memory = isinstance(op, linx.LoadOp | linx.StoreOp)
    rows, valid_cols, cols = (
        Bound("zero", extent) if isinstance(extent, int) else Bound(register_of(extent), 0)
        for extent in op.extents
    )
    return TileBlock(
        (formats.TMA if moves_memory else formats.TEPL)(operation=op.operation, type=op.data_type),
        formats.DATR(pad=op.padding.capitalize(), type=op.result_type, byte=op.byte_number),
        {0: valid_cols, 1: rows, 2: cols},
        op.sources,
        list(map(linx.tile_of, op.results)),
        list(map(register_of, op.scalars)),
    )


def _scalar(op: Operation) -> Instruction:
    if op.dialect_name() != linx.LINX.name or isinstance(op, linx.PointerOp | linx.NumberOp):
        raise Error(f"target linx has no instruction for {op.name}", op)
    sources = [*map(register_of, op.operands), "zero"]
    if isinstance(op, linx.ScalarStoreOp):
        return _access(op, *sources[1:3], value=sources[0])
    rd = register_of(op.results[0])
    match op:
        case linx.ScalarLoadOp():
            return _access(op, *sources[:2], rd=rd)
        case linx.ImmediateOp():
            return SCALARS[op.mnemonic](rs=sources[0], imm=op.immediate, rd=rd)
        case linx.BinaryOp():
            rr = Modified(sources[1], shift=op.rr_shift)
            return SCALARS[op.mnemonic](rl=sources[0], rr=rr, rd=rd)
        case linx.LuiOp():
            return SCALARS["lui"](imm=op.imm.value.data, rd=rd)
        case _:
            assert isinstance(op, linx.MoveOp)
            return SCALARS["c.movr"](rs=sources[0], rd=rd)


def _access(op: linx.AccessOp, base: str, index: str, **data: str) -> Instruction:
    scaled = Modified(index, shift=op.size.bit_length() - 1)
    return SCALARS[op.mnemonic](base=base, rr=scaled, offset=op.distance, **data)
