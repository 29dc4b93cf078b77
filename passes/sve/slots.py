"""
Finding slots among edges, a register of bytes at a time; and `hist.search`, which is just that.

A ruler is laid along the edges, so that edge j would lie at j + 1 if they were evenly spaced. None
is further from there than the *misfit*. So an element whose place is further than that from a whole
number has the whole part as its slot. If any lane is nearer, all are found by bisection.
"""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.ir import Attribute, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.sve import SEGMENT_BYTES
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import I32, I64, Buffer, Value, Var
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.rulers import EvenRuler, KeyRuler, wide_key
from tilehist.runtime.signature import Scratch

REGISTERS = Registers(SEGMENT_BYTES, scalable=True)

_PLACE_BITS = 30
"""A place stays below 2^31, with the margins at both ends."""


def keys_scratch(edges: SSAValue, shapes: Shapes) -> Scratch:
    return Scratch(max(hist.element_of(edges).size, 4), (shapes[edges].valid_cols,), extra=1)


class Finder:
    """Edges that all rows share are measured once, and others as each row starts."""

    def __init__(self, edges: SSAValue, operands: Operands, keys: Buffer, *, right: bool) -> None:
        self._edges, self._is_shared = operands[edges], hist.is_shared(edges)
        self._keys, self._right = keys, right
        if self._is_shared:
            self._measure(self._edges.row(0))

    def start_row(self, row: Value) -> None:
        if not self._is_shared:
            self._measure(self._edges.row(row))

    def slots(self, elements: Value) -> Value:
        places = self._ruler.place(elements)
        slots = Var(places >> self._fraction_bits, "slots")
        fractions = places & (self._unit - 1)
        with b.when(b.reduce("or", fractions - (self._misfit + 1) >= self._certain)):
            slots.set(self._bisect(wide_key(elements, self._edges.element), slots.type))
        return slots.get()

    def _bisect(self, keys: Value, kind: Attribute) -> Value:
        slots, left = Var(b.Constant(0, kind), "slots"), Var(self._edges.valid_cols + 1, "left")
        with b.repeat_while(lambda: left > 1):
            half = left >> 1
            edges = (self._keys + (half - 1)).gather(slots.get())
            passes = edges <= keys if self._right else edges < keys
            slots.set(b.where(passes, slots + half.to(I32), slots))
            left -= half
        return slots.get()

    def _measure(self, edges: Buffer) -> None:
        element, count, keys = self._edges.element, self._edges.valid_cols, self._keys
        keys[0] = 0
        highest = Var(b.Constant(0, keys.element), "highest")
        with b.loop(0, count, name="edge") as edge:
            # The first edge to reach a key is also the first whose running maximum does.
            highest.set(b.maximum(highest, wide_key(edges[edge], element)))
            keys[edge] = highest
        lowest, cells = keys[0], (b.maximum(count, 1) - 1).to(I32)
        self._fraction_bits = _PLACE_BITS - _bit_length(cells)
        self._unit = unit = b.Constant(1, I32) << self._fraction_bits
        # Integers are measured from one below the first edge to one above the last.
        low = lowest - b.minimum(lowest, 1)
        high = highest + b.minimum(element.all_ones - highest, 1)
        shift = b.maximum(_bit_length(high - low), _PLACE_BITS) - _PLACE_BITS
        by_key = KeyRuler(element, low, high, shift.to(keys.element))
        first, last = map(by_key.bits_of, (lowest, highest))
        self._ruler = EvenRuler.between(by_key, first, last, cells, unit)

        lanes = REGISTERS.lanes(8 * keys.element_bytes)
        misfits = Var(b.zeros(lanes, I32, scalable=True), "misfits")
        for step in REGISTERS.vectors(count, lanes):
            assert step.mask is not None
            whole = b.step(lanes, I32, scalable=True) + (step.col + 1).to(I32)
            off = self._ruler.place(by_key.bits_of(step.load(keys))) - (
                whole << self._fraction_bits
            )
            distance = b.binary(arith.MaxSIOp, off, 0 - off)
            misfits.set(b.where(step.mask, b.maximum(misfits, distance), misfits))
        self._misfit = b.reduce("maxui", misfits)
        fits = (self._misfit < (unit >> 1)) & (count > 0)
        self._certain = b.where(fits, unit - 2 * self._misfit - 1, 0)


def _bit_length(number: Value) -> Value:
    return (64 - b.leading_zeros(number.to(I64))).to(I32)


def search_scratch(op: hist.SearchOp, shapes: Shapes) -> Sequence[Scratch]:
    return [keys_scratch(op.edges, shapes)]


def search(op: hist.SearchOp, operands: Operands) -> None:
    src, dst = operands[op.src], operands[op.dst]
    finder = Finder(op.edges, operands, operands.scratch[0], right=op.right is not None)
    with b.loop(0, dst.valid_rows, name="row") as row:
        finder.start_row(row)
        for step in REGISTERS.vectors(dst.valid_cols, SEGMENT_BYTES):
            slots = finder.slots(step.load(src.row(row)))
            step.store(dst.row(row), slots.to(dst.buffer.element))
