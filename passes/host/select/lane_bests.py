"""The best element in each lane of a run, at about the speed of reading it."""

import functools

from xdsl.dialects import arith

from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I32, INDEX, Buffer, Value, Var
from tilehist.passes.host.simd.blocks import CACHE_LINE, Run
from tilehist.passes.host.simd.isa import lanes_for
from tilehist.passes.host.simd.loops import covering
from tilehist.passes.host.simd.order import Order
from tilehist.runtime.elements import Element, Kind

LONGEST_STEP = 128
MOST_STEPS = 255
"""The number of a step must fit in a lane of any width."""
_VECTORS_PER_STEP = 4
"""With more, LLVM loads them all first, and runs out of registers."""
_PREFETCH_BYTES = 2048
"""Measured: fetching from further ahead is slower, even from main memory."""


def step_for(width: int) -> int:
    """The elements that are read at a time, in vectors of `width` lanes."""
    return min(_VECTORS_PER_STEP * width, LONGEST_STEP)


def best_keys(run: Run, order: Order, width: int) -> Value:
    """The least key in each lane of a run of whole steps."""
    best = Var(_comparable(run.elements.load(0, width), order.element), "best")
    with b.loop(0, run.length, step_for(width)) as start:
        _take_step(run.elements + start, order, best)
    return order.key(_comparable(best, order.element))


@b.outlined
def greatest_key(run: Run, order: Order) -> Value:
    """The run must have at least `LONGEST_STEP` elements."""
    width, opposite = lanes_for(run.isa, run.elements), Order(order.element, not order.reverse)
    best = Var(_comparable(run.elements.load(0, width), order.element), "best")
    with covering(run.length, step_for(width)) as start:
        _take_step(run.elements + start, opposite, best)
    return b.reduce("maxui", order.key(_comparable(best, order.element)))


def best_element(run: Run, order: Order, width: int) -> tuple[Value, Value]:
    """
    An element of least key, and the start of the first step that has it.

    For a zero or a NaN, an earlier step may have another element of that key. The run is from one
    to `MOST_STEPS` steps long. Step 0 is its first vector, and the last step moves back to fit.
    """
    step = step_for(width)
    best = Var(_comparable(run.elements.load(0, width), order.element), "best")
    number = Var(b.zeros(width, run.elements.element), "number")
    came_in, last = Var(number.get(), "came_in"), run.length - step
    with b.loop(width, run.length, step) as start:
        before = best.get()
        _take_step(run.elements + b.minimum(start, last), order, best)
        # A 64-bit lane counts in both halves. With one, LLVM narrows it, which takes two shuffles.
        number += (1 << 32) | 1
        came_in.set(b.where(best == before, came_in, number))

    of_all, distance = best.get(), width
    while distance := distance // 2:
        of_all = _better(order, of_all, b.take(of_all, (lane ^ distance for lane in range(width))))
    own = b.where(best == of_all, came_in, -1)
    first = b.reduce("minui", b.bitcast(own, I32) if own.bits == 64 else own).to(INDEX)
    start = b.where(first == 0, 0, b.minimum(first * step + (width - step), last))
    return _comparable(b.extract(of_all, 0), order.element), start


def _take_step(elements: Buffer, order: Order, best: Var) -> None:
    width, better = b.lanes(best), functools.partial(_better, order)
    fetch_ahead(elements, step_for(width))
    vectors = [elements.load(position, width) for position in range(0, step_for(width), width)]
    numbers = [_comparable(vector, order.element) for vector in vectors]
    best.set(better(best, functools.reduce(better, numbers)))


def fetch_ahead(elements: Buffer, count: int) -> None:
    """Prefetch what is far enough ahead of these elements to hide the wait for memory."""
    for line in range(0, count * elements.element_bytes, CACHE_LINE):
        elements.prefetch((line + _PREFETCH_BYTES) // elements.element_bytes)


def _better(order: Order, lhs: Value, rhs: Value) -> Value:
    return b.binary(arith.MaxSIOp if order.reverse else arith.MinSIOp, lhs, rhs)


def _comparable(bits: Value, element: Element) -> Value:
    """
    A signed number that sorts as the element does, since AVX2 compares no others of 64 bits.

    It costs less than a key, because -0.0 stays below 0.0 and NaNs stay apart. The subtraction
    wraps negative NaNs round to positive ones. For all other elements, this is its own inverse.
    """
    if element.kind is Kind.FLOAT:
        return b.where(b.compare(Predicate.SLT, bits, 0), element.infinity - bits, bits)
    return bits ^ (element.sign_bit * (element.kind is Kind.UNSIGNED))
