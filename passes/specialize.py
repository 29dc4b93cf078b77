"""Fixing a tile function's run-time sizes, for targets that take only static ones."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import FunctionType, IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist.dialects import hist
from tilehist.dialects.signature import Sizes, resolve
from tilehist.dialects.tile_function import analyze
from tilehist.dialects.types import INDEX


def specialize(function: FuncOp, sizes: Sizes) -> None:
    """Replace every `?` by its size in one call, and every index argument by a constant."""
    source = analyze(function)
    block = function.body.block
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
    assert block.last_op is not None
    function.function_type = FunctionType.from_lists(block.arg_types, block.last_op.operand_types)
