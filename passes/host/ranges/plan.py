"""
How to find slots among one row of edges, worked out once at a cost of O(edges).

A ruler turns an element into a *guess*: a slot, with a fraction. The slot is never too low. It is
certain unless the fraction is below the plan's `doubt`, and then a few `steps` of bisection settle
it. With one decimal digit of fraction, and edges that a ruler puts at 1.0, 2.1 and 3.0:

    guess   0.7   1.4   2.0   2.1   2.2       the doubt is 0.2
    slot    0     1     1?    2?    2

That needs edges that are about evenly spaced. For any others, the whole part of a place is a
*cell*, and a table gives what to add to the fraction so that it carries just at the cell's one
edge. A cell with several edges is *crowded*, and all guesses from it are in doubt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.ranges.thresholds import LANES, Thresholds, load_thresholds
from tilehist.passes.host.simd.isa import count_lanes
from tilehist.passes.host.simd.loops import bit_length
from tilehist.passes.kernels.rulers import EvenRuler, KeyRuler, Ruler, is_native_float
from tilehist.runtime.signature import Scratch
from tilehist.runtime.sizes import formula

CROWDED = 1 << 31
"""Marks an entry of the table, and so each guess that is made of it."""
_PLACE_BITS = 30
"""With half a cell to spare at each end, a place stays clear of that mark."""
_USUAL_CELL_BITS = 13
"""A table of 32 KiB, which fits an L1 cache. Many edges get two to four cells each."""
_MOST_CELL_BITS = 22
"""An f32 tells so many cells apart, and their halves. The same goes for equal bins."""
_SELDOM_BITS = 4
"""If one guess in 16 is in doubt, so are two vectors in three, and a table costs no more."""


class Method(IntEnum):
    EQUAL_BINS = 0
    CELLS_BY_KEY = 1
    CELLS_BY_VALUE = 2


@dataclass(frozen=True, eq=False)
class Plan:
    thresholds: Thresholds
    table: Buffer
    ruler: EvenRuler
    method: Value
    fraction_bits: Value
    doubt: Value
    steps: Value

    def table_ruler(self) -> Iterator[Ruler]:
        """The ruler that gives the cells. If there is a choice, each comes under its own branch."""
        if not is_native_float(self.thresholds.element):
            yield self.ruler.keys
            return
        with b.when(self.method == Method.CELLS_BY_KEY):
            yield self.ruler.keys
        with b.otherwise():
            yield self.ruler


def plan_scratch(edges: SSAValue, shapes: Shapes) -> list[Scratch]:
    """Room for the thresholds, and for the table."""
    count = shapes[edges].valid_cols
    cells = formula("max", formula("mul", count, 4), 1 << _USUAL_CELL_BITS)
    return [
        Scratch(max(hist.element_of(edges).size, 4), (count,), extra=LANES),
        Scratch(4, (formula("min", cells, 1 << _MOST_CELL_BITS),), extra=2 * LANES),
    ]


def make_plan(thresholds: Thresholds, edges: Buffer, table: Buffer, elements: Value) -> Plan:
    """`elements` says how many will be looked up, which limits what a table may cost."""
    load_thresholds(thresholds, edges)
    span, edge_bits = thresholds.finite_span(), bit_length(thresholds.count)
    cell_bits = b.minimum(b.maximum(edge_bits + 1, _USUAL_CELL_BITS), bit_length(elements | 2))
    cell_bits = b.minimum(cell_bits, _MOST_CELL_BITS)
    widest_fraction = (_PLACE_BITS + 1 - b.maximum(cell_bits + 1, edge_bits)).to(I32)
    by_key, key_fraction = _key_ruler(thresholds, span, cell_bits.to(I32), widest_fraction)

    def even_ruler(cells: Value, fraction_bits: Value) -> EvenRuler:
        first, last = map(thresholds.bits_of, span)
        return EvenRuler.between(by_key, first, last, cells.to(I32), _unit(fraction_bits))

    fraction = (_PLACE_BITS - b.minimum(edge_bits, _MOST_CELL_BITS)).to(I32)
    bins = b.minimum(b.maximum(thresholds.count, 1), 1 << _MOST_CELL_BITS) - 1
    equal = even_ruler(bins, fraction)
    early, late = _misfit(thresholds, equal, fraction)
    doubt = _signed_maximum(early + late + 1, 0)
    fits = (early < _unit(fraction) >> 1) & (doubt <= _unit(fraction))
    fits &= (thresholds.count > 1) & (edge_bits <= _MOST_CELL_BITS)

    # With a cell for each key, a table leaves no doubt.
    fits &= (key_fraction != 0) | (doubt <= _unit(fraction) >> _SELDOM_BITS)

    cells = b.index(1) << cell_bits
    by_value = even_ruler(cells - 2, widest_fraction)
    ruler = _choose(fits, replace(equal, offset=equal.offset + early), by_value)
    found = (b.Constant(Method.EQUAL_BINS, I8), fraction, doubt, b.index(1))
    method, fraction, doubt, steps = (Var(value) for value in found)
    with b.when(~fits):
        b.assign((method, fraction), (Method.CELLS_BY_KEY, key_fraction))
        if is_native_float(thresholds.element):
            crowding = _crowding(thresholds, by_value, widest_fraction)
            with b.when(crowding <= _crowding(thresholds, by_key, key_fraction)):
                b.assign((method, fraction), (Method.CELLS_BY_VALUE, widest_fraction))
        draft = Plan(thresholds, table, ruler, method, fraction, doubt, steps)
        b.assign((doubt, steps), _fill_table(draft, cells))
    return Plan(thresholds, table, ruler, *(v.get() for v in (method, fraction, doubt, steps)))


def _unit(fraction_bits: Value) -> Value:
    return b.Constant(1, I32) << fraction_bits


def _signed_maximum(left: Value, right: Value | int) -> Value:
    return b.binary(arith.MaxSIOp, left, right)


def _choose(condition: Value, yes: EvenRuler, no: EvenRuler) -> EvenRuler:
    names = ("origin", "factor", "bottom", "top", "offset")
    return replace(yes, **{n: b.where(condition, getattr(yes, n), getattr(no, n)) for n in names})


def _key_ruler(
    thresholds: Thresholds, span: Sequence[Value], cell_bits: Value, widest_fraction: Value
) -> tuple[KeyRuler, Value]:
    """Also returns its fraction's bits. A margin keeps outliers away from the outer edges."""
    (first, last), kind = span, thresholds.keys.element
    margin = ((last - first) >> 1 >> bit_length(thresholds.count).to(kind)) + 1
    low = first - b.minimum(margin, first)
    high = last + b.minimum(margin, thresholds.element.all_ones - last)
    spare = b.maximum(bit_length(high - low).to(I32), cell_bits) - cell_bits
    fraction_bits = b.minimum(spare, widest_fraction)
    return KeyRuler(thresholds.element, low, high, (spare - fraction_bits).to(kind)), fraction_bits


@b.outlined
def _misfit(thresholds: Thresholds, ruler: EvenRuler, fraction_bits: Value) -> tuple[Value, Value]:
    """How far before its whole number an edge can be passed, and how far after it still failed."""
    sign = 1 << 31
    early, late = Var(b.zeros(LANES, I32), "early"), Var(b.zeros(LANES, I32) + sign, "late")
    for edge, keys in thresholds.vectors():
        numbers = b.minimum(b.step(LANES, I32) + (edge + 1).to(I32), thresholds.count.to(I32))
        failing, passing = thresholds.places(ruler, keys)
        early.set(_signed_maximum(early, (numbers << fraction_bits) - passing))
        late.set(_signed_maximum(late, failing - (numbers << fraction_bits)))
    return b.reduce("maxui", early), b.reduce("maxui", late ^ sign) ^ sign


@b.outlined
def _crowding(thresholds: Thresholds, ruler: Ruler, fraction_bits: Value) -> Value:
    """How many edges share a cell with the next, padding included."""
    shared = Var(0, "shared")
    for edge, keys in thresholds.vectors():
        pair = keys, thresholds.keys.load(edge + 1, LANES)
        own, following = (ruler.place(thresholds.bits_of(k)) >> fraction_bits for k in pair)
        shared += count_lanes(own == following)
    return shared.get()


@b.outlined
def _fill_table(plan: Plan, cells: Value) -> tuple[Value, Value]:
    """Returns the doubt, which is 1 if a place can lie on both sides of an edge, and the steps."""
    thresholds, table, bits = plan.thresholds, plan.table, plan.fraction_bits
    places, ties = b.local(LANES, I32, "places"), Var(b.zeros(LANES, b.I1), "ties")
    filled, sharing, fullest = Var(0, "filled"), Var(0, "sharing"), Var(0, "fullest")

    def fill_up_to(cell: Value, slot: Value) -> None:
        """Always one store, so that edges that are close cost no branch."""
        entries = b.splat(slot.to(I32) << bits, LANES)
        table.store(filled, entries)
        with b.loop(filled + LANES, cell, LANES, name="cell") as start:
            table.store(start, entries)

    for first, keys in thresholds.vectors():
        for ruler in plan.table_ruler():
            failing, passing = thresholds.places(ruler, keys)
            ties |= b.compare(Predicate.SGE, failing, passing)
            places.store(0, passing)
        with b.loop(first, b.minimum(first + LANES, thresholds.count), name="edge") as edge:
            place = places[edge - first]
            cell, above = (place >> bits).to(INDEX), (edge + 1).to(I32) << bits
            fill_up_to(cell, edge)
            sharing.set(b.where(cell < filled, sharing, 0) + 1)
            carrying = above - (place & (_unit(bits) - 1))
            table[cell] = b.where((sharing == 1) | (bits == 0), carrying, above | CROWDED)
            filled.set(cell + 1)
            fullest.set(b.maximum(fullest, sharing))
    fill_up_to(cells + 1, thresholds.count)
    return (b.to_bits(ties) != 0).to(I32), bit_length(fullest)
