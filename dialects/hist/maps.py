"""The element-wise op, whose body says what becomes of each element."""

from collections.abc import Iterable
from typing import Any, ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, IntegerType, UnitAttr
from xdsl.ir import Attribute, Block, IRNode, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    base,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import bits_of, constant_of, integer, signless
from tilehist.dialects.hist import bodies
from tilehist.dialects.hist.base import ElementwiseOp, TileOp
from tilehist.dialects.hist.clauses import Part
from tilehist.dialects.hist.facts import Combiner
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import output
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.runtime.sizes import Size


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends the body of a `hist.map` with the bits of the result's element."""

    name = "hist.yield"

    value = operand_def(IntegerType)

    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "$value attr-dict `:` type($value)"

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value])

    def is_structurally_equivalent(self, other: IRNode, context: Any = None) -> bool:
        # xDSL overlooks result types, so `cse` would merge bodies that cast to other widths.
        def types(end: Operation) -> list[object]:
            return [op.result_types for op in end.parent.ops] if end.parent else []

        same = isinstance(other, Operation) and types(self) == types(other)
        return same and super().is_structurally_equivalent(other, context)

    def verify_(self) -> None:
        if not isinstance(self.parent_op(), MapOp):
            raise VerifyException("it can only end the body of a hist.map")


@irdl_op_definition
class MapOp(ElementwiseOp):
    """
    Applies a body of `arith` ops to the elements that stand at each position of its operands.

        dst[row, col] = body(a[row, col], b[row, col], ...)

    An axis whose valid size is 1 in an operand's type is repeated along the result, and an index
    gives its value, as `i64`, to every position. The body sees each element's bits as a signless
    integer. It may hold `constant`, `addi`, `subi`, `muli`, `divui`, `remui`, `divsi`, `remsi`,
    `floordivsi`, `andi`, `ori`, `xori`, `shli`, `shrui`, `shrsi`, `minui`, `maxui`, `minsi`,
    `maxsi`, `cmpi`, `select`, `extui`, `extsi` and `trunci`. Every one is defined on all values,
    as in NumPy: arithmetic wraps, division by zero gives 0, and a shift by the width or more
    shifts every bit out.

    `bitcast` makes bits an `f16`, `bf16`, `f32` or `f64`, and back. All of these have `constant`,
    `select`, `extf` and `truncf`. `f32` and `f64` also have `addf`, `subf`, `mulf`, `divf`,
    `minimumf`, `maximumf`, `cmpf`, `sitofp`, `uitofp`, `fptosi` to `i32` or `i64`, and from `math`,
    `sqrt`, `floor`, `ceil`, `trunc` and `roundeven`. Each follows IEEE 754, with subnormals, and
    rounds once, to nearest and on a tie to even. Where that standard leaves a choice:

    - A NaN that arithmetic, `sqrt` or rounding gives has the bits of `np.nan`.
    - `extf` and `truncf` keep a NaN's sign and leading payload, and make it quiet.
    - `minimumf` and `maximumf` give the first NaN among their operands, and of equals the second.
    - `fptosi` gives the smallest integer for a NaN, and for a number that does not fit.

    `fused` changes no result. It asks that the next op get the elements a piece at a time, so
    that the whole tile is never stored. `guarded`, which `hist-legalize-map` sets, promises that no
    op gets operands for which MLIR leaves it undefined, and that it matters nowhere which NaN an op
    gives.

    ```mlir
    %sum = hist.map %a, %b : (!hist.tile<4x9xsi16>, !hist.tile<4x1xsi16>) -> !hist.tile<4x9xsi16>
        (%x: i16, %y: i16) {
      %total = arith.addi %x, %y : i16
      hist.yield %total : i16
    }
    ```
    """

    name = "hist.map"
    POSITIONAL: ClassVar = ("srcs",)
    CLAUSES: ClassVar = ("fused", "guarded")
    IN_PLACE: ClassVar = True

    srcs = var_operand_def(base(TileType) | base(IndexType))
    dst = output()
    body = region_def("single_block")
    guarded = opt_prop_def(UnitAttr)

    traits = traits_def(IsolatedFromAbove())

    @staticmethod
    def of_one_op(
        combiner: Combiner,
        lhs: SSAValue,
        rhs: SSAValue,
        *results: Attribute,
        **parts: Part,
    ) -> "MapOp":
        block = Block(arg_types=[argument_type(lhs), argument_type(rhs)])
        made = combiner(block.args[0], block.args[1])
        ops = [made] if isinstance(made, Operation) else made
        block.add_ops([*ops, YieldOp(ops[-1].results[0])])
        return MapOp.of(*results, body=Region(block), srcs=[lhs, rhs], **parts)

    @property
    def yielded(self) -> SSAValue:
        end = self.body.block.last_op
        assert isinstance(end, YieldOp)
        return end.value

    @property
    def needs_guards(self) -> bool:
        """Whether the body may mean more than MLIR's definitions of its ops say."""
        return any(
            isinstance(op, bodies.SIGNED_DIVISIONS)
            or (not self.guarded and (isinstance(op, bodies.PARTIAL) or bodies.has_floats(op)))
            for op in self.body.ops
        )

    @property
    def copied(self) -> SSAValue | None:
        is_identity = len(self.srcs) == 1 and self.yielded in self.body.block.args
        return self.srcs[0] if is_identity else None

    def canonical_form(self) -> TileOp | None:
        """
        A constant index that the map takes becomes a constant of its body.

        Where float arithmetic has two constants, one is spelled as its bits, lest xDSL fold it.
        """
        if any(map(bodies.stock_folds, self.body.ops)):
            spelled = self.with_parts(*self.result_types)
            for op in list(spelled.body.ops):
                while (constant := bodies.stock_folds(op)) is not None:
                    _spell_as_bits(constant)
            return spelled
        for position, src in enumerate(self.srcs):
            if (number := constant_of(src)) is not None:
                others = [*self.srcs[:position], *self.srcs[position + 1 :]]
                folded = self.with_parts(*self.result_types, srcs=others)
                block, constant = folded.body.block, arith.ConstantOp(IntegerAttr(number, 64))
                Rewriter.insert_op(constant, InsertPoint.at_start(block))
                block.args[position].replace_all_uses_with(constant.result)
                block.erase_arg(block.args[position])
                return folded
        return None

    def check(self, shapes: Shapes) -> None:
        tiles = [src for src in self.srcs if isinstance(src.type, TileType)]
        rows, cols = (broadcast(shapes, tiles, self.dst, axis) for axis in (0, 1))
        shapes.produce(self.dst, rows, cols)

    def verify_(self) -> None:
        super().verify_()
        block = self.body.block
        if block.arg_types != (expected := tuple(map(argument_type, self.srcs))):
            raise VerifyException(f"the body must take ({', '.join(map(str, expected))})")
        bits = signless(element_of(self.dst))
        if not isinstance(block.last_op, YieldOp) or self.yielded.type != bits:
            raise VerifyException(f"the body must end in a hist.yield of {bits}")
        for op in block.ops:
            if not isinstance(op, YieldOp):
                bodies.check_body_op(op)

    @classmethod
    def parse_body(cls, parser: Parser) -> Region:
        arguments = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
        return parser.parse_region(arguments)

    def print(self, printer: Printer) -> None:
        super().print(printer)
        printer.print_string(" ")
        with printer.in_parens():
            printer.print_list(self.body.block.args, printer.print_block_argument)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)


def _spell_as_bits(constant: arith.ConstantOp) -> None:
    kind = constant.result.type
    assert isa(constant.value, FloatAttr)
    bits = arith.ConstantOp(IntegerAttr(float_bits(constant.value), bits_of(kind)))
    bits.location = constant.location
    number = arith.BitcastOp(bits, kind)
    number.location = constant.location
    Rewriter.replace_op(constant, [bits, number])


def argument_type(src: SSAValue) -> Attribute:
    """What a map's body takes for this operand."""
    return signless(src.type.element) if isinstance(src.type, TileType) else integer(64)


def repeats(tile: SSAValue, axis: int) -> bool:
    """Whether an operand gives its one row (axis 0) or column (axis 1) to all of the result's."""
    return tile_type(tile).valid[axis] == 1


def broadcast(shapes: Shapes, tiles: Iterable[SSAValue], result: SSAValue, axis: int) -> Size:
    """The size along one axis that all `tiles` have, apart from those that repeat."""
    sizes = [shapes[tile].valid[axis] for tile in tiles if not repeats(tile, axis)]
    if not sizes:
        stated = tile_type(result).valid[axis]
        return 1 if stated is None else stated
    for size in sizes[1:]:
        need = f"the operands all need {{}} valid {('rows', 'columns')[axis]}"
        shapes.require_equal(size, sizes[0], need)
    return sizes[0]
