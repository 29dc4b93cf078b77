"""`hist.map` as tile instructions, for the bodies that their arithmetic can express."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.ir import BlockArgument, Operation, SSAValue

from tilehist.dialects import hist, linx
from tilehist.dialects.common.types import bits_of, constant_of
from tilehist.dialects.linx.isa import HAND_DEPTH, HANDS, LIVE_TILE_BYTES, power_of_two_from
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Value
from tilehist.passes.builder.scopes import current_scope
from tilehist.passes.kernels.maps import widths_in
from tilehist.passes.linx.kernels.pieces import TILE_BYTES, Lanes, Piece, capacity, pieces
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS

_MOST_TILES = len(HANDS) * (HAND_DEPTH - 1)
"""So many always find a hand, however long each one waits to be read."""
_FEWEST_ELEMENTS = 8
"""A block is six or seven instructions, so a loop is shorter for a piece smaller than this."""


class _NeedsLoopError(Exception):
    """The body does what no tile instruction that we use can do, such as a division."""


def map_elements(op: hist.MapOp, operands: Operands) -> None:
    dst = operands[op.dst]
    rows, cols = dst.valid_rows, dst.valid_cols
    tiles = [src for src in op.srcs if isinstance(src.type, hist.TileType)]
    # A stride cannot repeat a row, and a block has one scalar, so those go a row at a time.
    by_row = any(
        hist.repeats(src, 0) != _is_one_number(src, cols) for src in tiles if rows.known != 1
    )
    height = 1 if by_row else rows.known
    is_tiny = (
        height is not None and cols.known is not None and height * cols.known < _FEWEST_ELEMENTS
    )
    if is_tiny or (written := _tiles_written(op, operands)) is None or written > _MOST_TILES:
        SCALAR_LOWERINGS[hist.MapOp](op, operands)
        return
    tile_bytes = min(TILE_BYTES, LIVE_TILE_BYTES // power_of_two_from(written))
    most = capacity(max(widths_in(op)) // 8, tile_bytes)
    for row, col, piece in pieces(rows, cols, most, by_row=by_row):
        _Body(op, operands, row, col, piece).lanes(op.yielded).store(dst.row(row) + col, dst.cols)


def _is_one_number(src: SSAValue, cols: Value) -> bool:
    """Whether a tile gives one number to a whole row. A column beside columns is just loaded."""
    return hist.repeats(src, 1) and (cols.known != 1 or hist.repeats(src, 0))


def _tiles_written(op: hist.MapOp, operands: Operands) -> int | None:
    """Found by building the body where it is never reached. None if it needs a loop."""
    with b.when(b.Constant(0, b.I1)):
        try:
            _Body(op, operands, b.index(0), b.index(0), Piece(b.index(1), b.index(1), 1)).lanes(
                op.yielded
            )
        except _NeedsLoopError:
            return None
        return sum(isinstance(built, linx.BlockOp) for built in current_scope().block.ops)


class _Body:
    """The values of a map's body for one piece. An `i1` is 0 or 1, in elements of any size."""

    def __init__(self, op: hist.MapOp, operands: Operands, row: Value, col: Value, piece: Piece):
        self._op, self._operands, self._row, self._col, self._piece = op, operands, row, col, piece
        self._built: dict[SSAValue, Lanes] = {}
        self._depth = 0

    def lanes(self, value: SSAValue) -> Lanes:
        size = max(1, bits_of(value.type) // 8)
        if (number := constant_of(value)) is not None:  # Made anew, so that it need not wait.
            return self._piece.full(number % (1 << bits_of(value.type)), size)
        if value not in self._built:
            self._depth += 1
            if self._depth > _MOST_TILES:
                raise _NeedsLoopError
            if isinstance(value, BlockArgument):
                self._built[value] = self._operand(self._op.srcs[value.index], size)
            else:
                assert isinstance(value.owner, Operation)
                self._built[value] = self._apply(value.owner, size, value.owner.operands)
            self._depth -= 1
        return self._built[value]

    def _operand(self, src: SSAValue, size: int) -> Lanes:
        if not isinstance(src.type, hist.TileType):
            return self._piece.full(self._operands.number(src), size)
        tile = self._operands[src]
        start = tile.row(0 if hist.repeats(src, 0) else self._row)
        if _is_one_number(src, self._operands[self._op.dst].valid_cols):
            return self._piece.full(start[0], size)
        return self._piece.load(start + self._col, tile.cols)

    def _apply(self, op: Operation, size: int, operands: Sequence[SSAValue]) -> Lanes:
        first, last = operands[0], operands[-1]
        if isinstance(op, arith.CmpiOp):
            return _compare(Predicate.of(op), self.lanes(first), self.lanes(last))
        if isinstance(op, arith.SelectOp):
            flag, yes, no = (self.lanes(value).to(size) for value in operands)
            return no + flag * (yes - no)
        if op.result_types[0] == b.I1 and op.name in _ON_FLAGS:
            left = self.lanes(first)
            return _ON_FLAGS[op.name](left, self.lanes(last).to(left.size))
        if op.name in _ON_NUMBERS:
            return _ON_NUMBERS[op.name](self.lanes(first), self.lanes(last))
        if len(operands) == 1 and op.result_types[0] != b.I1:
            return _resize(op, self.lanes(first), size)
        if (number := constant_of(last)) is not None:
            return _with_constant(op, self.lanes(first), number % (1 << (8 * size)))
        raise _NeedsLoopError


def _on_signed(function: Callable[[Lanes, Lanes], Lanes]) -> Callable[[Lanes, Lanes], Lanes]:
    """Adding the sign bit turns signed order into unsigned order, and back."""
    return lambda x, y: function(x + x.sign_bit, y + y.sign_bit) + x.sign_bit


_ON_NUMBERS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "arith.addi": Lanes.__add__,
    "arith.subi": Lanes.__sub__,
    "arith.muli": Lanes.__mul__,
    "arith.maxui": Lanes.maximum,
    "arith.minui": Lanes.minimum,
    "arith.maxsi": _on_signed(Lanes.maximum),
    "arith.minsi": _on_signed(Lanes.minimum),
}
_ON_FLAGS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "arith.andi": Lanes.__mul__,
    "arith.ori": Lanes.maximum,
    "arith.xori": lambda x, y: (difference := x - y) * difference,
}


def _compare(predicate: Predicate, left: Lanes, right: Lanes) -> Lanes:
    if predicate.is_signed:
        left, right = left + left.sign_bit, right + right.sign_bit
    if predicate in (Predicate.EQ, Predicate.NE):
        gap = left - right
    else:  # Above 0 only where the strict one of this relation and its opposite holds.
        is_about_less = predicate.relation(0, 1) != predicate.relation(0, 0)
        gap = right.excess(left) if is_about_less else left.excess(right)
    return gap.maximum(1) - gap if predicate.relation(0, 0) else gap.minimum(1)


def _resize(op: Operation, lanes: Lanes, size: int) -> Lanes:
    if not isinstance(op, arith.ExtSIOp):
        return lanes.to(size)
    return lanes.to(size) * -1 if op.operand_types[0] == b.I1 else lanes.signed_to(size)


def _with_constant(op: Operation, lanes: Lanes, number: int) -> Lanes:
    """The few bitwise ops that arithmetic can do."""
    sign_bit = lanes.sign_bit
    match op:
        case arith.ShLIOp():
            return lanes * (1 << number)
        case arith.XOrIOp() if number == sign_bit:
            return lanes + sign_bit
        case arith.XOrIOp() if number == 2 * sign_bit - 1:
            return number - lanes
        case arith.OrIOp() if number == sign_bit:
            return lanes.maximum(lanes + sign_bit)
        case arith.AndIOp() if number == sign_bit - 1:
            return lanes.minimum(lanes + sign_bit)
        case arith.AndIOp() if number in (0xFF, 0xFFFF, 0xFFFF_FFFF):
            return lanes.to(number.bit_length() // 8).to(lanes.size)
        case _:
            raise _NeedsLoopError
