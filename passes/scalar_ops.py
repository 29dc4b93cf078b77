"""Tile ops as plain loops. Every target starts from these, and replaces what it does better."""

from functools import partial
from importlib import import_module
from pkgutil import iter_modules

from tilehist.dialects import hist
from tilehist.passes import kernels
from tilehist.passes.buffers.operands import OpLowering
from tilehist.passes.kernels.registers import SCALARS, Registers
from tilehist.passes.kernels.table import LOOPS

for _module in iter_modules(kernels.__path__):  # Each adds its ops to the table.
    import_module(f"{kernels.__name__}.{_module.name}")


def loops_for(registers: Registers) -> dict[type[hist.TileOp], OpLowering]:
    return {kind: partial(loops, registers) for kind, loops in LOOPS.items()}


SCALAR_LOWERINGS = loops_for(SCALARS)
