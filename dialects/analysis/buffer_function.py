"""Functions at buffer level: tile ops on views of memrefs, among any other ops."""

from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects import hist
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.tile_function import is_tile_function
from tilehist.dialects.hist.shapes import Shapes
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Signature


def holds_tiles(op: Operation) -> bool:
    """Whether `op` still holds a function of tiles, a tile op or a view."""
    return any(
        isinstance(nested, hist.TileOp | hist.ViewOp)
        or (isinstance(nested, FuncOp) and is_tile_function(nested))
        for nested in op.walk()
    )


def buffer_functions(module: ModuleOp) -> list[FuncOp]:
    return [f for f in functions_of(module).values() if not is_tile_function(f) and holds_tiles(f)]


@dataclass(frozen=True)
class BufferFunction:
    """A function's tile ops in order, with as much of their sizes as can be told."""

    function: FuncOp
    ops: list[hist.TileOp]
    shapes: Shapes
    signature: Signature | None
    """None for a function that was written by hand."""

    @staticmethod
    def of(function: FuncOp) -> "BufferFunction":
        shapes, signature = Shapes(), signature_of(function)
        parameters = signature.parameters if signature else ()
        for parameter, argument in zip(parameters, function.args, strict=False):
            if isinstance(parameter, str):
                shapes.declare_number(argument, parameter)
        ops: list[hist.TileOp] = []
        for op in function.walk():
            try:
                if isinstance(op, hist.TileOp):
                    op.check(shapes)
                    ops.append(op)
                elif isinstance(op, hist.ViewOp | hist.DimOp):
                    shapes.follow(op)
                elif signature is not None:
                    with suppress(VerifyException):  # Such an index is just no known size.
                        shapes.follow(op)
            except VerifyException as error:
                raise Error(f"{op.name}: {error}", op) from None
        return BufferFunction(function, ops, shapes, signature)
