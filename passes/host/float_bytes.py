"""
The top byte of float keys, counted without making the keys.

That byte of a key follows from the same byte of the float, so the floats are counted as unsigned
integers and the bins are put in order afterwards. Only -0.0 and negative NaNs land in a wrong
bin. A second pass counts those, if anything fell in the two bins that could hold them.
"""

from tilehist.dialects.hist import BINS
from tilehist.passes.builder import Buffer, Value, Var, local, loop, take, when
from tilehist.passes.host.blocks import Run
from tilehist.passes.host.counters import lanes_for, mask_lanes_for
from tilehist.passes.host.isa import count_lanes
from tilehist.passes.keys import Digits
from tilehist.runtime.elements import Element, Kind, unsigned

_HALF = BINS // 2


def as_raw_bytes(digits: Digits) -> Digits | None:
    """The same byte of the elements' own bits, if `put_in_key_order` can mend its counts."""
    element = digits.element
    # The top byte of a float16 reaches into the mantissa, so its NaNs have many bins.
    if element.kind is Kind.FLOAT and element.infinity >> digits.shift == _HALF - 1:
        return Digits(unsigned(element.bits), digits.shift)
    return None


def put_in_key_order(run: Run, element: Element, counts: Buffer) -> None:
    """Turn the counts of the run's raw top bytes into those of its keys' top bytes."""
    width, negative = lanes_for(run.isa, counts), local(_HALF, counts.element, "negative")
    with loop(0, _HALF, width, name="bin") as bin:
        backwards = take(counts.load(_HALF + bin, width), reversed(range(width)))
        negative.store(_HALF - width - bin, backwards)
        counts.store(_HALF + bin, counts.load(bin, width))
    with loop(0, _HALF, width, name="bin") as bin:
        counts.store(bin, negative.load(bin, width))

    with when((counts[0] | counts[_HALF - 1]) != 0):
        zeros, nans = (found.to(counts.element) for found in _misplaced(run, element))
        counts[_HALF - 1] -= zeros
        counts[_HALF] += zeros
        counts[0] -= nans
        counts[BINS - 1] += nans


def _misplaced(run: Run, element: Element) -> tuple[Value, Value]:
    """How many elements are -0.0, and how many are NaNs with the sign bit set."""
    negative_zero, negative_infinity = element.sign_bit, element.sign_bit | element.infinity
    zeros, nans = Var(0, "negative_zeros"), Var(0, "negative_nans")
    width = mask_lanes_for(run.isa, run.elements)
    whole = run.length - run.length % width
    with loop(0, whole, width) as position:
        floats = run.elements.load(position, width)
        zeros += count_lanes(floats == negative_zero)
        nans += count_lanes(floats > negative_infinity)
    with loop(whole, run.length) as position:
        zeros += count_lanes(run.elements[position] == negative_zero)
        nans += count_lanes(run.elements[position] > negative_infinity)
    return zeros.get(), nans.get()
