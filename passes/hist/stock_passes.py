"""Stock `canonicalize` and `cse`, as the targets' pipelines run them."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination

from tilehist.dialects.analysis.tile_function import tile_functions
from tilehist.passes.hist.requirements import keeping_requirements


@dataclass(frozen=True)
class _OnTiles(ModulePass):
    """Runs a stock pass on the functions of tiles, and leaves low-level code as it was written."""

    stock: ClassVar[ModulePass]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        context = Context()
        context.load_dialect(Arith)  # Folding asks it to make the constants.
        with keeping_requirements(op):
            for function in tile_functions(op):
                follower = function.next_op
                alone = ModuleOp([op.body.block.detach_op(function)])
                self.stock.apply(context, alone)
                place = InsertPoint(op.body.block, follower)
                Rewriter.insert_op(alone.body.block.detach_op(function), place)


class HistCanonicalizePass(_OnTiles):
    """Stock `canonicalize`, on functions of tiles alone. It gives each op its simplest form."""

    name = "hist-canonicalize"
    stock = CanonicalizePass()


class HistCsePass(_OnTiles):
    """Stock `cse`, on functions of tiles alone."""

    name = "hist-cse"
    stock = CommonSubexpressionElimination()
