"""`hist.reduce`."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Attribute

from tilehist.dialects import hist
from tilehist.dialects.common.types import bits_of, integer, signless, vector_type
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands, Tile
from tilehist.passes.builder import Buffer, Constant, Operand, Value, Var, loop, where
from tilehist.passes.floats import extremes
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.table import vector_loops_of
from tilehist.runtime.elements import Element, Kind

_MOST_TERMS = 256
"""The sum of so many elements fits in twice their width, even if they are bytes."""
_GROUP = 8
"""Short rows are taken so many at a time, and each that many columns at a time, or twice that."""
_AHEAD_BYTES = 4 << 10
"""Where several rows are read at once, so much of them in all is prefetched."""
_ROW_AHEAD_BYTES = 8 << 10
"""Along one long row, prefetching so far ahead saves a third of the time on Zen 5."""
_CACHE_LINE = 64
_BAND_BYTES = 16 << 10
"""Down the columns, a band of short rows is read more than once, and so must stay in L1."""
_FEWEST_BAND_ROWS = 8
"""Of long rows, a band has so many: each is a stream that the prefetcher must follow."""


@dataclass(frozen=True, eq=False)
class _Combining:
    """
    A reduction as one of integers. Floats are combined by their distance from the identity.

    Elements are first joined into *partial* results, which may be narrower than the *total*.
    """

    op: hist.ReduceOp

    @property
    def source(self) -> Element:
        return hist.element_of(self.op.src)

    @property
    def total_type(self) -> Attribute:
        return signless(hist.element_of(self.op.dst))

    @property
    def partial_type(self) -> Attribute:
        return integer(min(2 * self.source.bits, bits_of(self.total_type)))

    @property
    def on_floats(self) -> bool:
        return self.source.kind is Kind.FLOAT

    @property
    def identity(self) -> int:
        return 0 if self.on_floats else self.op.identity

    def term(self, bits: Value) -> Value:
        if self.on_floats:
            return extremes.distance(bits, self.source, self.op.identity)
        return widen(bits, self.source, self.partial_type)

    def join(self, lhs: Value, rhs: Value) -> Value:
        return b.maximum(lhs, rhs) if self.on_floats else b.binary(self.op.operation, lhs, rhs)

    def include(self, partial: Var, bits: Value, mask: Value | None = None) -> None:
        term = self.term(bits)
        partial.set(self.join(partial, term if mask is None else where(mask, term, self.identity)))

    def as_total(self, partial: Value) -> Value:
        return widen(partial, self.source, self.total_type)

    def of_lanes(self, partials: Value) -> Value:
        """The total of a vector."""
        if self.op.by.data is hist.Reduction.ADD:
            wide = integer(min(2 * partials.bits, bits_of(self.total_type)))
            return self.as_total(b.reduce("add", widen(partials, self.source, wide)))
        # Lanes compare as unsigned, so signed ones have their sign bit flipped meanwhile.
        flip = self.source.sign_bit * (self.source.kind is Kind.SIGNED)
        how = "maxui" if self.on_floats else f"{self.op.by.data}ui"
        return b.reduce(how, partials ^ flip) ^ flip

    def result(self, total: Value) -> Value:
        return extremes.at(total, self.source, self.op.identity) if self.on_floats else total


@vector_loops_of(hist.ReduceOp)
def reduce_tile(registers: Registers, op: hist.ReduceOp, operands: Operands) -> None:
    src, dst, combining = operands[op.src], operands[op.dst], _Combining(op)
    if not op.by_rows:
        _down_columns(registers, combining, src, dst.buffer)
        return
    with loop(_short_rows(registers, combining, src, dst), src.valid_rows, name="row") as row:
        total = _along_row(registers, combining, src.row(row), src.valid_cols)
        dst.row(row)[0] = combining.result(total)


def _along_row(
    registers: Registers, combining: _Combining, elements: Buffer, count: Value
) -> Value:
    total = Var(Constant(combining.identity, combining.total_type), "total")
    # Two registers at a time, so that one need not wait for the other.
    lanes = 2 * registers.lanes(max(combining.source.bits, bits_of(combining.partial_type)))
    size = elements.element_bytes

    def vectors() -> None:
        kind = vector_type(lanes, combining.partial_type, registers.scalable)
        for start, length in _stretches(combining, count, lanes):
            partials = Var(Constant(combining.identity, kind), "partials")
            for step in registers.vectors(length, lanes):
                for line in range(0, lanes * size * (not registers.scalable), _CACHE_LINE):
                    (elements + start).prefetch(step.col + (line + _ROW_AHEAD_BYTES) // size)
                combining.include(partials, step.load(elements + start), step.mask)
            if not registers.scalable:
                with b.when(length % lanes != 0):  # The last vector overlaps the one before it.
                    is_new = ~b.first_lanes(lanes - length % lanes, lanes)
                    last = elements.load(start + length - lanes, lanes)
                    combining.include(partials, last, is_new)
            total.set(combining.join(total, combining.of_lanes(partials)))

    def scalars() -> None:
        with loop(0, count, name="col") as col:
            total.set(combining.join(total, combining.as_total(combining.term(elements[col]))))

    if lanes and not registers.scalable:
        b.either(count >= lanes, vectors, scalars)
    else:
        (vectors if lanes else scalars)()
    return total.get()


def _stretches(combining: _Combining, count: Value, lanes: int) -> Iterator[tuple[Operand, Value]]:
    """The start and length of each stretch of a row over which no lane's partial sum overflows."""
    if combining.partial_type == combining.total_type:
        yield 0, count
        return
    with loop(0, count, _MOST_TERMS * lanes, name="start") as start:
        yield start, b.minimum(count - start, _MOST_TERMS * lanes)


def _short_rows(registers: Registers, combining: _Combining, src: Tile, dst: Tile) -> Value:
    """
    Reduces groups of short rows, and returns how many rows that was.

    Joining the lanes of one vector costs as much as reading many. For a whole group it is done at
    once, which leaves each row's result in a lane. A row's last vector runs on into the next row.
    """
    cols, kind = src.valid_cols, combining.partial_type
    if not registers.bytes or registers.scalable or src.valid_rows.known == 1:
        return b.index(0)
    lanes = min(max(registers.lanes(bits_of(kind)), _GROUP), 2 * _GROUP)
    done = Var(0, "done")
    with b.when(src.is_dense & (dst.cols == 1) & (cols > 0) & (cols <= _MOST_TERMS)):
        overrun = b.ceil_div(b.ceil_div(cols, lanes) * lanes, b.maximum(cols, 1)) - 1
        done.set(b.round_down(b.maximum(src.valid_rows, overrun) - overrun, _GROUP))
        with loop(0, done, _GROUP, name="row") as row:
            start = Constant(combining.identity, vector_type(lanes, kind))
            partials = [Var(start, "partials") for _ in range(_GROUP)]
            with loop(0, cols, lanes, name="col") as col:
                mask = b.first_lanes(cols - col, lanes)
                for number, partial in enumerate(partials):
                    elements = src.row(row + number)
                    elements.prefetch(col + _AHEAD_BYTES // src.element.size)
                    combining.include(partial, elements.load(col, lanes), mask)
            totals = combining.as_total(_of_each(combining, [*partials]))
            dst.buffer.store(row, combining.result(totals))
    return done.get()


def _of_each(combining: _Combining, vectors: list[Value]) -> Value:
    """Lane i joins the lanes of vector i. Each round packs two vectors into one, half as wide."""
    count = b.lanes(vectors[0])
    while half := len(vectors) // 2:
        width = half * count // _GROUP
        own = [lane + count * bool(lane & width) for lane in range(count)]
        across = [lane ^ width for lane in own]
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [combining.join(b.shuffle(*p, own), b.shuffle(*p, across)) for p in pairs]
    (found,) = vectors
    if count == _GROUP:
        return found
    return combining.join(*(b.take(found, range(first, count, 2)) for first in (0, 1)))


def _down_columns(registers: Registers, combining: _Combining, src: Tile, totals: Buffer) -> None:
    """A band of rows is joined in registers, so that the totals are read and written seldom."""
    rows, cols, kind = src.valid_rows, src.valid_cols, combining.partial_type
    fitting = b.index(_BAND_BYTES // src.element.size) // b.maximum(src.cols, 1)
    height = b.minimum(b.maximum(fitting, _FEWEST_BAND_ROWS), _MOST_TERMS)
    registers.fill(totals, cols, combining.identity)
    with loop(0, rows, height, name="first") as first:
        stop = b.minimum(first + height, rows)
        for step in registers.steps(cols, src.element.bits, bits_of(kind)):
            partials = Var(step.spread(combining.identity, kind), "partials")
            with loop(first, stop, name="row") as row:
                if step.lanes:
                    src.row(row).prefetch(
                        step.col + _AHEAD_BYTES // _FEWEST_BAND_ROWS // src.element.size
                    )
                combining.include(partials, step.load(src.row(row)))
            step.store(totals, combining.join(step.load(totals), combining.as_total(partials)))
    if combining.on_floats:
        for step in registers.steps(cols, src.element.bits):
            step.store(totals, combining.result(step.load(totals)))
