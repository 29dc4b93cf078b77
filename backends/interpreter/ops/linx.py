"""
Before allocation a value is simply its SSA value. Afterwards it is whatever its register holds, so
a wrong register or a missing `.reuse` does here what it would do in the encoded kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.ir import Operation, SSAValue

from tilehist.backends.interpreter.machine import Action, Fault, Machine, as_results, semantics
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.linx import tiles
from tilehist.backends.linx.memory import AddressSpace
from tilehist.backends.linx.scalars import ScalarRegisters
from tilehist.backends.linx.tiles import Tile, TileRegisters
from tilehist.dialects import linx
from tilehist.dialects.linx import isa, register_of


def _reader(value: SSAValue, machine: Machine) -> Callable[[int], int]:
    registers, register = machine.device(ScalarRegisters), register_of(value)
    return lambda number: registers.read(register) if register else number


def _scalar(op: Operation, machine: Machine, compute: Callable[[int], int]) -> Action:
    """`compute` takes the sum of the op's operands, which is 0 where it has none."""
    readers = [_reader(value, machine) for value in op.operands]
    write = _writer(op, machine)

    def run(*numbers: int) -> int:
        return write(compute(sum(read(n) for read, n in zip(readers, numbers, strict=True))))

    return run


def _writer(op: Operation, machine: Machine) -> Callable[[int], int]:
    registers, register = machine.device(ScalarRegisters), register_of(op.results[0])

    def write(number: int) -> int:
        if register:
            registers.write(register, number)
        return number & isa.REGISTER_MASK

    return write


@semantics(linx.AddressOp)
def _address(op: linx.AddressOp, machine: Machine) -> Action:
    memory, write = machine.device(AddressSpace), _writer(op, machine)

    def address(buffer: Memory) -> int:
        return write(memory.place(buffer))

    return address


@semantics(linx.AddiOp, linx.SubiOp)
def _add_immediate(op: linx.ImmediateOp, machine: Machine) -> Action:
    step = -op.immediate if isinstance(op, linx.SubiOp) else op.immediate
    return _scalar(op, machine, lambda rs: rs + step)


@semantics(linx.LuiOp)
def _lui(op: linx.LuiOp, machine: Machine) -> Action:
    return _scalar(op, machine, lambda _: op.immediate << isa.IMMEDIATE_BITS)


@semantics(linx.ShiftOp)
def _shift(op: linx.ShiftOp, machine: Machine) -> Action:
    return _scalar(op, machine, lambda rs: rs << op.immediate)


@semantics(linx.AddOp, linx.MoveOp)
def _sum(op: Operation, machine: Machine) -> Action:
    return _scalar(op, machine, lambda total: total)


@semantics(linx.LoopOp)
def _loop(op: linx.LoopOp, machine: Machine) -> Action:
    body, read = machine.routine(op.body.block), _reader(op.times, machine)
    registers, counter = machine.device(ScalarRegisters), register_of(op.times)

    def run(times: int, *initial: Any) -> Sequence[Any]:
        if (left := read(times)) == 0:
            raise Fault("a loop runs at least once, but its count is 0")
        machine.expect(left)
        carried: Sequence[Any] = initial
        while left:
            carried = body(carried)
            left = (read(left) - 1) & isa.REGISTER_MASK
            if counter:
                registers.write(counter, left)
        return carried

    return as_results(op, run)


def _block(
    op: linx.BlockOp, machine: Machine, compute: Callable[[list[Tile], list[int]], Tile | None]
) -> Action:
    """`compute` takes the tile operands, which come first, and the scalar ones."""
    hands, sources, count = machine.device(TileRegisters), op.sources, len(op.tiles)
    readers = [_reader(value, machine) for value in op.registers]
    place = linx.tile_of(op.results[0]) if op.results else None

    def run(*operands: Any) -> Tile | None:
        numbers = [read(n) for read, n in zip(readers, operands[count:], strict=True)]
        tile = compute([hands.read(source) for source in sources] or [*operands[:count]], numbers)
        hands.commit(sources, (place, tile) if place and place.hand and tile else None)
        return tile

    return run


def _result_maker(
    op: linx.BlockOp, shape: isa.Dimensions, element: isa.DataType
) -> Callable[[], Tile]:
    size, pad = linx.tile_of(op.results[0]).size, op.padding
    return lambda: Tile.new(size, shape, element, pad)


@semantics(linx.LoadOp)
def _load(op: linx.LoadOp, machine: Machine) -> Action:
    memory, new = machine.device(AddressSpace), _result_maker(op, op.dimensions, op.data_type)
    return _block(op, machine, lambda _, place: tiles.load(memory, new(), *place))


@semantics(linx.StoreOp)
def _store(op: linx.StoreOp, machine: Machine) -> Action:
    memory, shape, element = machine.device(AddressSpace), op.dimensions, op.data_type
    return _block(
        op, machine, lambda src, place: tiles.store(memory, src[0], shape, element, *place)
    )


@semantics(linx.TileAddOp)
def _add(op: linx.TileAddOp, machine: Machine) -> Action:
    new = _result_maker(op, op.dimensions, op.data_type)
    return _block(op, machine, lambda sources, _: tiles.add(new(), *sources))


@semantics(linx.HistogramOp)
def _histogram(op: linx.HistogramOp, machine: Machine) -> Action:
    shape, element, byte = op.dimensions, op.data_type, op.byte_number
    new = _result_maker(op, isa.counts_of(shape.valid_rows), op.count_type)
    return _block(
        op, machine, lambda read, _: tiles.histogram(new(), read[0], read[1], shape, element, byte)
    )
