from dataclasses import dataclass

from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ArrayAttr, FunctionType, IntegerAttr, ModuleOp, StringAttr, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.tile_function import CHECKS_ATTRIBUTE, tile_functions
from tilehist.dialects.common.locations import location_of
from tilehist.passes.hist.expansions import insert_before
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Check

TWIN_SUFFIX = "_checked"
_STATUS = hist.TileType.of(ELEMENTS["si32"], (1, 1))


@dataclass(frozen=True)
class HistSplitChecksPass(ModulePass):
    """
    Makes two functions of one that holds `hist.check` ops.

    `NAME` loses them, and with them the work that only they needed. `NAME_checked` has one more
    result, a status: 0, or the number of the first check that failed, counting from 1. Python
    calls that one, and a C program may call either.
    """

    name = "hist-split-checks"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in filter(checks_in, tile_functions(op)):
            name = function.sym_name.data + TWIN_SUFFIX
            if name in functions_of(op):
                raise Error(f"a function with checks needs the name {name}; rename one", function)
            twin = function.clone()
            twin.sym_name = type(twin.sym_name)(name)
            _return_status(twin)
            Rewriter.insert_op(twin, InsertPoint.after(function))
            for check in checks_in(function):
                Rewriter.erase_op(check)


def checks_in(function: FuncOp) -> list[hist.CheckOp]:
    return [op for op in function.body.ops if isinstance(op, hist.CheckOp)]


def _return_status(function: FuncOp) -> None:
    checks, end = checks_in(function), function.body.block.last_op
    assert end is not None
    flags = list(map(_any_of, checks))
    block = Block(arg_types=list(map(hist.argument_type, flags)))
    with ImplicitBuilder(block):
        status = arith.ConstantOp(IntegerAttr(0, i32)).result
        for number, flag in reversed(list(enumerate(block.args, 1))):
            failed = arith.CmpiOp(flag, arith.ConstantOp(IntegerAttr(0, flag.type)), "ne")  # pyright: ignore
            status = arith.SelectOp(
                failed, arith.ConstantOp(IntegerAttr(number, i32)), status
            ).result
        hist.YieldOp(status)
    first = insert_before(end, hist.MapOp.of(_STATUS, srcs=flags, body=Region(block)))
    first.dst.name_hint = "status"
    end.operands = [*end.operands, first.dst]
    function.function_type = FunctionType.from_lists(
        function.body.block.arg_types, end.operand_types
    )
    listed = (Check(op.kind.data, op.complaint.data, location_of(op)) for op in checks)
    function.attributes[CHECKS_ATTRIBUTE] = ArrayAttr(StringAttr(str(check)) for check in listed)
    for check in checks:
        Rewriter.erase_op(check)


def _any_of(check: hist.CheckOp) -> SSAValue:
    """A 1 x 1 tile that is 0 only if all that the check looks at is."""
    tile = check.failing
    for axis in (1, 0):
        rows, cols = hist.tile_type(tile).valid
        if (rows, cols)[axis] != 1:
            kind = hist.TileType.of(hist.element_of(tile), (rows, 1) if axis else (1, cols))
            most = hist.ReduceOp.of(kind, src=tile, by=hist.Reduction.MAX, axis=axis)
            tile = insert_before(check, most).dst
    return tile
