"""Tile ops, straight from their definitions. Nothing here is shared with the lowerings."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from xdsl.ir import SSAValue

from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.tiles.frame import MEANINGS, Frame
from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import TileFunction
from tilehist.runtime.call import Array, Call, Runner
from tilehist.runtime.signature import TilePort
from tilehist.runtime.sizes import Sizes, resolve

for _module in iter_modules(__path__):  # Each adds its ops to the table.
    import_module(f"{__name__}.{_module.name}")


def evaluate(op: hist.TileOp, frame: Frame) -> None:
    """Add the op's outputs to the frame."""
    inputs = {tile: frame.storage[tile] for tile in op.inputs if tile in frame.storage}
    outputs = [frame.allocate(tile) for tile in op.outputs]
    # Where the op writes into a view that it reads, it sees what was there before.
    seen = replace(frame, storage={tile: frame.storage[tile] for tile in op.outputs} | inputs)
    if any(frame.storage[tile].size for tile in op.outputs):
        MEANINGS[type(op)](op, seen, *outputs)


def tile_interpreter(function: TileFunction, monitor: Monitor) -> Runner:
    expiring = _expiring(function)

    def run(call: Call) -> None:
        ports = zip(function.function.args, call.signature.arguments, strict=True)
        tiles: dict[SSAValue, Array] = {
            value: call.valid_region(port) for value, port in ports if isinstance(port, TilePort)
        }
        frame = Frame(function.shapes, call.sizes, tiles)
        for op in function.ops:
            evaluate(op, frame)
            monitor.profile[op.name] += 1
            for tile in expiring[op]:
                del frame.storage[tile]
        for port, value in zip(call.signature.results, function.returned, strict=True):
            written = call.valid_region(port)
            written[:] = frame.storage[value][: written.shape[0], : written.shape[1]]

    return run


def peak_bytes(function: TileFunction, sizes: Sizes) -> int:
    """The most memory that the results of ops take at one time."""

    def size(tile: SSAValue) -> int:
        rows, cols = (resolve(extent, sizes) for extent in function.shapes[tile].storage)
        return rows * cols * hist.element_of(tile).size

    peak = held = 0
    for op, expired in _expiring(function).items():
        held += sum(map(size, op.results))
        peak = max(peak, held)
        held -= sum(map(size, expired))
    return peak


def _expiring(function: TileFunction) -> dict[hist.TileOp, list[SSAValue]]:
    """For each op in order, the results of ops that nothing needs after it."""
    last_user = {value: op for op in function.ops for value in (*op.results, *op.operands)}
    expiring: dict[hist.TileOp, list[SSAValue]] = {op: [] for op in function.ops}
    for value in last_user.keys() - function.returned:
        if isinstance(value.owner, hist.TileOp):
            expiring[last_user[value]].append(value)
    return expiring
