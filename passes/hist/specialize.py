"""Fixing a tile function's run-time sizes, for targets that take only static ones."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import FunctionType, IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import analyze
from tilehist.dialects.common.types import INDEX
from tilehist.runtime.sizes import Sizes, resolve


def specialize(function: FuncOp, sizes: Sizes) -> None:
    """In a function without calls, make each `?` and each index argument its value in one call."""
    block = function.body.block
    terminator = block.last_op
    assert terminator is not None
    for position, value in enumerate(terminator.operands):
        if value.owner is block:  # Its copy may store less than it does, so the types will differ.
            copy = hist.CopyOp.of(value.type, src=value)
            copy.location = terminator.location
            block.insert_op_before(copy, terminator)
            terminator.operands[position] = copy.dst
    source = analyze(function)
    for dim in [op for op in block.ops if isinstance(op, hist.DimOp)]:
        number = resolve(source.shapes.number(dim.size), sizes)
        Rewriter.replace_op(dim, arith.ConstantOp(IntegerAttr(number, INDEX)))
    values: list[SSAValue] = [*block.args, *(value for op in source.ops for value in op.results)]
    for value in values:
        if isinstance(value.type, hist.TileType):
            rows, cols, *valid = (resolve(size, sizes) for size in source.shapes[value].sizes)
            static = hist.TileType.of(value.type.element, (rows, cols), (valid[0], valid[1]))
            Rewriter.replace_value_with_new_type(value, static)
        else:
            number = resolve(source.shapes.number(value), sizes)
            constant = arith.ConstantOp(IntegerAttr(number, INDEX))
            Rewriter.insert_op(constant, InsertPoint.at_start(block))
            value.replace_all_uses_with(constant.result)
    for argument in block.args:
        if argument.type == INDEX:
            block.erase_arg(argument)
    function.function_type = FunctionType.from_lists(block.arg_types, terminator.operand_types)
