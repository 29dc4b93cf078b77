"""Keeping the checks of a function's inputs when the ops that asked for them are removed."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, tile_functions
from tilehist.dialects.common.types import INDEX
from tilehist.dialects.hist.shapes import ARITHMETIC
from tilehist.runtime.signature import IndexPort, Requirement
from tilehist.runtime.sizes import Size, evaluate, names_in

_OPS = {name: op for op, name in ARITHMETIC.items()}


@contextmanager
def keeping_requirements(module: ModuleOp) -> Generator[None]:
    """Any requirement that a function of tiles loses within this comes back as `hist.require`."""
    before = {f: analyze(f).signature.requirements for f in tile_functions(module)}
    yield
    for function in tile_functions(module):
        if requirements := before.get(function):
            after = analyze(function)
            kept, known = set(after.signature.requirements), set(after.signature.run_time_sizes)
            lost = [
                r for r in requirements if r not in kept and names_in(r.small, r.large) <= known
            ]
            _restate(lost, after, InsertPoint.at_start(function.body.block))


def _restate(lost: Iterable[Requirement], source: TileFunction, at: InsertPoint) -> None:
    arguments = at.block.args
    values: dict[Size, SSAValue] = {}

    def insert(op: Operation) -> Operation:
        op.location = source.function.location
        Rewriter.insert_op(op, at)
        return op

    def add(op: Operation) -> SSAValue:
        return insert(op).results[0]

    def make(size: Size) -> SSAValue:
        for port, argument in zip(source.signature.arguments, arguments, strict=True):
            if isinstance(port, IndexPort):
                if port.name == size:
                    return argument
            elif isinstance(size, str) and size in port.shape.sizes:
                is_valid = size in port.shape.valid
                axis = port.shape.sizes.index(size) % 2
                return add(hist.DimOp(argument, axis, stored=not is_valid))
        if isinstance(size, str):
            return add(hist.SizeOp(size))
        return add(arith.ConstantOp(IntegerAttr(size, INDEX)))

    def leaf(size: Size) -> SSAValue:
        if size not in values:
            values[size] = make(size)
        return values[size]

    def apply(operator: str, left: SSAValue, right: SSAValue) -> SSAValue:
        return add(_OPS[operator](left, right))

    for rule in lost:
        small, large = evaluate(rule.small, leaf, apply), evaluate(rule.large, leaf, apply)
        insert(hist.RequireOp(small, large, rule.complaint))
