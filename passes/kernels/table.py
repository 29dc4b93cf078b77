"""The table of every op's loops, which the modules beside this one fill in."""

from collections.abc import Callable
from typing import Any, TypeVar

from tilehist.dialects import hist
from tilehist.passes.buffers.operands import Operands, OpLowering
from tilehist.passes.kernels.registers import Registers

VectorLoops = Callable[[Registers, Any, Operands], None]
Plain = TypeVar("Plain", bound=OpLowering)
Vector = TypeVar("Vector", bound=VectorLoops)

LOOPS: dict[type[hist.TileOp], VectorLoops] = {}


def loops_of(kind: type[hist.TileOp]) -> Callable[[Plain], Plain]:
    """Marks `function(op, operands)` as what builds scalar loops for this kind of op."""

    def register(function: Plain) -> Plain:
        LOOPS[kind] = lambda _, op, operands: function(op, operands)
        return function

    return register


def vector_loops_of(kind: type[hist.TileOp]) -> Callable[[Vector], Vector]:
    """The same for `function(registers, op, operands)`, which uses vectors where there are any."""

    def register(function: Vector) -> Vector:
        LOOPS[kind] = function
        return function

    return register
