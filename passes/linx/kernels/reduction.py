"""`hist.reduce` as tile instructions: TROWSUM or TROWMAX along rows, and TADD or TMAX down them."""

from dataclasses import dataclass

from tilehist.dialects import hist, linx
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Operand, Value, Var
from tilehist.passes.floats.extremes import last_number
from tilehist.passes.linx.kernels.pieces import Lanes, Piece, capacity, rows_per_piece, strips
from tilehist.runtime.elements import Kind


def reduce(op: hist.ReduceOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    most, combining = capacity(max(src.element.size, dst.element.size)), _Combining(op, src)
    if op.by_rows:
        for row, height in strips(src.valid_rows, rows_per_piece(src.valid_cols, most), "row"):
            total = _Total(combining, Piece.within(height, b.index(1), most))
            for col, width in strips(src.valid_cols, most, "col"):
                piece = Piece.within(height, width, most)
                total.include(combining.along_rows(combining.load(piece, row, col), total.piece))
            total.result().store(dst.row(row), dst.cols)
    else:
        for col, width in strips(src.valid_cols, most, "col"):
            total = _Total(combining, Piece.within(b.index(1), width, most))
            with b.loop(0, src.valid_rows, name="row") as row:
                total.include(combining.load(total.piece, row, col))
            total.result().store(dst.buffer + col, dst.cols)


@dataclass(frozen=True, eq=False)
class _Combining:
    """
    A sum, or an unsigned maximum. The other extremes become that by the distance from their
    identity, which is the worst value of all.
    """

    op: hist.ReduceOp
    src: Tile

    @property
    def size(self) -> int:
        return hist.element_of(self.op.dst).size

    @property
    def adds(self) -> bool:
        return self.op.by.data is hist.Reduction.ADD

    def load(self, piece: Piece, row: Operand, col: Operand) -> Lanes:
        lanes = piece.load(self.src.row(row) + col, self.src.cols)
        if not self.adds:
            return self.distance(lanes)
        is_signed = self.src.element.kind is Kind.SIGNED
        return lanes.signed_to(self.size) if is_signed else lanes.to(self.size)

    def distance(self, lanes: Lanes) -> Lanes:
        """From the identity."""
        if (element := self.src.element).kind is Kind.FLOAT:
            bits = self._as_for_maximum(lanes)
            negative = (element.sign_bit | element.infinity) - bits
            return _by_range(bits, element.sign_bit - 1, bits + (element.infinity + 1), negative)
        if self.op.by.data is hist.Reduction.MIN:
            return self.op.identity - lanes
        return lanes + self.op.identity if self.op.identity else lanes

    def at(self, distance: Lanes) -> Lanes:
        """The element at a distance. For integers, the same arithmetic leads back."""
        if (element := self.src.element).kind is not Kind.FLOAT:
            return self.distance(distance)
        negative = (element.sign_bit | element.infinity) - distance
        bits = _by_range(distance, element.infinity, negative, distance - (element.infinity + 1))
        nan = distance.like(element.nan)
        return _by_range(distance, last_number(element), self._as_for_maximum(bits), nan)

    def _as_for_maximum(self, floats: Lanes) -> Lanes:
        return floats + floats.sign_bit if self.op.by.data is hist.Reduction.MIN else floats

    def along_rows(self, lanes: Lanes, column: Piece) -> Lanes:
        kind = linx.RowSumOp if self.adds else linx.RowMaxOp
        op = b.emit(kind.of([lanes.ssa], lanes.piece.extents(), self.size, column.room * self.size))
        return Lanes(op.dst, column, self.size)


def _by_range(lanes: Lanes, limit: int, up_to_it: Lanes, beyond: Lanes) -> Lanes:
    return up_to_it + lanes.excess(limit).minimum(1) * (beyond - up_to_it)


class _Total:
    """A tile that loops may carry, and that starts at 0."""

    def __init__(self, combining: _Combining, piece: Piece) -> None:
        self._combining, self.piece = combining, piece
        self._zeros = piece.full(0, combining.size)
        self._variable = Var(Value(self._zeros.ssa), "total")

    def include(self, more: Lanes) -> None:
        total = self._zeros.holding(self._variable)
        self._variable.set(
            Value((total + more if self._combining.adds else total.maximum(more)).ssa)
        )

    def result(self) -> Lanes:
        return self._combining.at(self._zeros.holding(self._variable))
