"""
Before allocation a value is simply its SSA value. Afterwards it is whatever its register holds, so
a wrong register or a missing `.reuse` does here what it would do in the encoded kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.ir import Operation, SSAValue

from tilehist.backends.interpreter.machine import Action, Fault, Machine, as_results, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.linx.memory import AddressSpace
from tilehist.backends.linx.operations import OPERATIONS, Request, disputes
from tilehist.backends.linx.scalars import Registers, arithmetic
from tilehist.backends.linx.tiles import Tile, TileRegisters
from tilehist.dialects import linx
from tilehist.dialects.common.locations import location_of
from tilehist.dialects.linx import isa, register_of
from tilehist.runtime.errors import Location


def _reader(value: SSAValue, machine: Machine) -> Callable[[int], int]:
    registers, register = machine.device(Registers), register_of(value)
    return lambda number: registers[register] if register else number


def _scalar(op: Operation, machine: Machine, compute: Callable[..., int | None]) -> Action:
    """`compute` on what the op's registers hold, with its result written to the op's own."""
    registers = machine.device(Registers)
    sources = [
        register_of(value) if isinstance(value.type, linx.RegisterType) else ""
        for value in op.operands
    ]
    rd = register_of(op.results[0]) if op.results else ""
    if not rd and not any(sources):
        return compute

    def run(*given: Any) -> int | None:
        pairs = zip(sources, given, strict=True)
        number = compute(*[registers[source] if source else value for source, value in pairs])
        if number is not None and rd not in ("", "zero"):
            registers[rd] = number
        return number

    return run


@semantics(linx.AddressOp, linx.PointerOp)
def _address(op: Operation, machine: Machine) -> Action:
    memory = machine.device(AddressSpace)

    def address(buffer: Memory, position: int = 0) -> int:
        return memory.place(buffer) + position * buffer.data.itemsize & isa.REGISTER_MASK

    return _scalar(op, machine, address)


@semantics(linx.FrameOp)
def _frame(op: linx.FrameOp, machine: Machine) -> Action:
    memory = machine.device(AddressSpace)
    return _scalar(op, machine, lambda: memory.place_stack(op.bytes.value.data))


@semantics(linx.ArgumentOp, linx.NumberOp, linx.MoveOp, linx.ZeroOp)
def _copy(op: Operation, machine: Machine) -> Action:
    def copy(number: int = 0) -> int:
        return number

    return _scalar(op, machine, copy)


@semantics(linx.LuiOp)
def _lui(op: linx.LuiOp, machine: Machine) -> Action:
    number = (op.imm.value.data << isa.IMMEDIATE_BITS) & isa.REGISTER_MASK
    return _scalar(op, machine, lambda: number)


@semantics(*linx.IMMEDIATE_OPS.values(), linx.ShiftOp)
def _immediate(op: linx.ImmediateOp, machine: Machine) -> Action:
    compute, immediate = arithmetic(op.mnemonic), op.immediate & isa.REGISTER_MASK

    def with_immediate(rs: int = 0) -> int:
        return compute(rs, immediate)

    return _scalar(op, machine, with_immediate)


@semantics(*linx.BINARY_OPS.values(), linx.CompareOp)
def _binary(op: linx.BinaryOp, machine: Machine) -> Action:
    compute, shift = arithmetic(op.mnemonic), op.rr_shift

    def binary(rl: int, rr: int) -> int:
        return compute(rl, rr << shift)

    return _scalar(op, machine, binary)


@semantics(linx.ScalarLoadOp, linx.ScalarStoreOp)
def _access(op: linx.AccessOp, machine: Machine) -> Action:
    memory, size, offset = machine.device(AddressSpace), op.size, op.distance

    def load(base: int, index: int = 0) -> int:
        return memory.load(base + index * size + offset & isa.REGISTER_MASK, size)

    def store(value: int, base: int, index: int = 0) -> None:
        memory.store(base + index * size + offset & isa.REGISTER_MASK, size, value)

    return _scalar(op, machine, load if op.results else store)


def _test(op: linx.IfOp | linx.WhileOp | linx.RepeatOp, machine: Machine) -> isa.Function:
    holds = isa.RELATIONS[op.relation.data]
    left, right = _reader(op.rl, machine), _reader(op.rr, machine)
    return lambda rl, rr: holds(left(rl), right(rr))


@semantics(linx.IfOp)
def _if(op: linx.IfOp, machine: Machine) -> Action:
    then, otherwise = machine.routine(op.then.block), machine.routine(op.otherwise.block)
    holds = _test(op, machine)

    def run(rl: int, rr: int) -> Sequence[Any]:
        return then() if holds(rl, rr) else otherwise()

    return as_results(op, run)


@semantics(linx.WhileOp)
def _while(op: linx.WhileOp, machine: Machine) -> Action:
    assert isinstance(op.end, linx.RepeatOp)
    body = machine.routine(op.body.block)
    enters, repeats = _test(op, machine), _test(op.end, machine)

    def run(rl: int, rr: int, *initial: Any) -> Sequence[Any]:
        proceed, carried = enters(rl, rr), list(initial)
        while proceed:
            rl, rr, *carried = body(carried)
            proceed = repeats(rl, rr)
        return carried

    return as_results(op, run)


@semantics(linx.LoopOp)
def _loop(op: linx.LoopOp, machine: Machine) -> Action:
    body, read = machine.routine(op.body.block), _reader(op.times, machine)
    registers, counter = machine.device(Registers), register_of(op.times)

    def run(times: int, *initial: Any) -> Sequence[Any]:
        if (left := read(times)) == 0:
            raise Fault("a loop runs at least once, but its count is 0")
        machine.expect(left)
        carried: Sequence[Any] = initial
        while left:
            carried = body(carried)
            left = (read(left) - 1) & isa.REGISTER_MASK
            if counter:
                registers[counter] = left
        return carried

    return as_results(op, run)


@semantics(*linx.TILE_OPS)
def _block(op: linx.BlockOp, machine: Machine) -> Action:
    memory, hands = machine.device(AddressSpace), machine.device(TileRegisters)
    readers = [_reader(value, machine) for value in op.registers]
    sources, extents, scalars = op.sources, op.extents, len(op.scalars)
    place = linx.tile_of(op.results[0]) if op.results else None
    warned: set[str] = set()

    def run(*operands: Any) -> Tile | None:
        numbers = [read(n) for read, n in zip(readers, operands[op.TILES :], strict=True)]
        sizes = iter(numbers[scalars:])
        rows, valid_cols, cols = (
            extent if isinstance(extent, int) else next(sizes) & isa.MAX_DIMENSION
            for extent in extents
        )
        request = Request(
            op.operation,
            isa.Dimensions(valid_cols, rows, cols),
            op.data_type,
            [hands.read(source) for source in sources] or operands[: op.TILES],
            numbers[:scalars],
            result_bytes=place.size if place else 0,
            result_type=op.result_type,
            byte=op.byte_number,
            pad=op.padding,
        )
        tile = OPERATIONS[op.operation].run(request, memory)
        hands.commit(sources, (place, tile) if place and place.hand and tile else None)
        for dispute in disputes(request, tile):
            if dispute not in warned:
                warned.add(dispute)
                at = location_of(op) or Location("<module>")
                machine.warn(at.report("warning", f"{op.name}: {dispute}"))
        return tile

    return run
