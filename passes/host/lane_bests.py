"""The best key in each lane of a run, at about the speed of reading it, and the best of all."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects import arith

from tilehist.dialects.vec import Predicate
from tilehist.passes.builder import (
    I32,
    I64,
    INDEX,
    Constant,
    Value,
    Var,
    bitcast,
    compare,
    index,
    loop,
    maximum,
    minimum,
    otherwise,
    outlined,
    reduce,
    result,
    trailing_zeros,
    when,
    where,
    zeros,
)
from tilehist.passes.host.blocks import BLOCK, CACHE_LINE, Run
from tilehist.passes.host.isa import mask_lanes_for
from tilehist.passes.host.kernel_choice import KernelChoice
from tilehist.passes.host.loops import covering, lane_bits
from tilehist.passes.host.order import Order
from tilehist.passes.host.scans import locate
from tilehist.passes.keys import bits_of_key, has_one_pattern
from tilehist.runtime.elements import Kind

LONGEST_STEP = 128
_VECTORS_PER_STEP = 4
"""With more, LLVM loads them all first, and runs out of registers."""
_PREFETCH_BYTES = 2048
"""Measured: fetching from further ahead is slower, even from main memory."""

_SHORTEST_ROW = 56
"""Shorter rows are quicker side by side in the lanes."""
_STEPS_PER_SPAN = 256
"""A row is searched span by span, so that the number of a step fits in a lane of any width."""

_Combine = Callable[[Value, Value], Value]


def _step(run: Run) -> int:
    return min(_VECTORS_PER_STEP * mask_lanes_for(run.isa, run.elements), LONGEST_STEP)


@dataclass(frozen=True, eq=False)
class Found:
    """A number for each lane, and the first step of the run in which the lane has it."""

    numbers: Value
    steps: Value


def _signed(op: type[arith.MinSIOp | arith.MaxSIOp]) -> _Combine:
    return lambda lhs, rhs: result(op(lhs.ssa, rhs.ssa))


def _maximum_by_halves(lhs: Value, rhs: Value) -> Value:
    """At least the maximum. AVX2 takes one instruction for this, and three for 64 bits."""
    if lhs.bits < 64:
        return maximum(lhs, rhs)
    return bitcast(maximum(bitcast(lhs, I32), bitcast(rhs, I32)), I64)


def _extremes(run: Run, ways: Sequence[_Combine], bias: int = 0, *, prefetch: bool) -> list[Found]:
    """Combine the elements of each lane in each of the ways, with `bias` added meanwhile."""
    width, size = mask_lanes_for(run.isa, run.elements), run.elements.element_bytes
    first, number = run.elements.load(0, width) + bias, Var(zeros(width, run.elements.element))
    totals, steps = [Var(first, "total") for _ in ways], Var(number.get(), "steps")
    with covering(run.length, _step(run)) as start:
        here = run.elements + start
        for line in range(0, _step(run) * size * prefetch, CACHE_LINE):
            here.prefetch((line + _PREFETCH_BYTES) // size)
        vectors = [here.load(position, width) + bias for position in range(0, _step(run), width)]
        before = totals[0].get()
        for total, combine in zip(totals, ways, strict=True):
            total.set(combine(total.get(), functools.reduce(combine, vectors)))
        steps.set(where(totals[0] == before, steps, number))
        number += 1
    return [Found(total - bias, steps.get()) for total in totals]


def lane_bests(run: Run, order: Order) -> Found:
    """The least key in each lane. The steps hold only for keys that stand for one bit pattern."""
    element = order.element
    if element.kind is Kind.FLOAT:
        best = _best_floats(run, order)
    else:
        # Signed, because that is the only comparison of 64 bits that AVX2 has.
        combine = _signed(arith.MaxSIOp if order.reverse else arith.MinSIOp)
        bias = element.sign_bit * (element.kind is Kind.UNSIGNED)
        (best,) = _extremes(run, [combine], bias, prefetch=True)
    return Found(order.key(best.numbers), best.steps)


def _best_floats(run: Run, order: Order) -> Found:
    """
    Making every float's key would take longer than reading it. As unsigned numbers, floats run
    from +0 to infinity and NaNs, and then likewise from -0. So the best is one of a few extremes,
    and only those that the run turns out to need are looked for.
    """
    sign, infinity, highest = order.element.sign_bit, order.element.infinity, _signed(arith.MaxSIOp)
    if order.reverse:
        found, farthest = _extremes(run, [highest, _maximum_by_halves], prefetch=True)
        is_missing = compare(Predicate.SLT, found.numbers, 0)
    else:
        # The bias makes negative infinity the highest number, and wraps the negative NaNs round.
        found = farthest = _extremes(run, [highest], -1 - infinity, prefetch=True)[0]
        is_missing = found.numbers - sign > infinity
    best, steps = Var(found.numbers, "best"), Var(found.steps, "steps")

    # A lane with no float of the better sign has its best nearest to zero.
    with when(lane_bits(is_missing) != 0):
        (nearest,) = _extremes(run, [_signed(arith.MinSIOp)], sign, prefetch=False)
        best.set(where(is_missing, nearest.numbers, best))
        steps.set(where(is_missing, nearest.steps, steps))
    if order.reverse:
        with when(lane_bits(farthest.numbers > (sign | infinity)) != 0):
            if order.element.bits == 64:
                (farthest,) = _extremes(run, [maximum], prefetch=False)
            is_negative_nan = farthest.numbers > (sign | infinity)
            best.set(where(is_negative_nan, farthest.numbers, best))
    return Found(best.get(), steps.get())


def _narrow(steps: Value) -> Value:
    return steps.to(I32) if steps.bits == 64 else steps


def finds_first(choice: KernelChoice, run: Run, k: Value) -> Value:
    """Whether to call `first_best`."""
    pays = choice.prefers("lane-maxima", run.length >= _SHORTEST_ROW)
    return (k == 1) & (run.length >= _step(run)) & pays


@outlined
def first_best(run: Run, order: Order) -> Value:
    """The index of the first element of least key."""
    best, start = Var(Constant(-1, run.elements.element), "best"), Var(0, "start")
    best_span, step, span = Var(0, "best_span"), _step(run), _STEPS_PER_SPAN * _step(run)
    with loop(0, run.length, span, name="span") as position:
        first = minimum(position, run.length - step)
        found = lane_bests(run.part(first, minimum(run.length - first, span)), order)
        key = reduce("minui", found.numbers)
        number = reduce("minui", _narrow(where(found.numbers == key, found.steps, -1))).to(INDEX)
        start.set(where(key < best, minimum(first + number * step, run.length - step), start))
        best_span.set(where(key < best, first, best_span))
        best.set(minimum(key, best))

    plain_key, place = order.unreversed(best), Var(0, "place")
    with when(has_one_pattern(plain_key, order.element)):
        bits = bits_of_key(plain_key, order.element)
        for offset in reversed(range(0, step, BLOCK)):
            equal = lane_bits(run.elements.load(start + offset, min(step, BLOCK)) == bits)
            place.set(where(equal != 0, start + offset + trailing_zeros(equal).to(INDEX), place))
    with otherwise():
        rest = run.part(best_span.get(), run.length - best_span)
        place.set(best_span + minimum(locate(rest, order, best.get(), index(1)), rest.length - 1))
    return place.get()
