"""
The top byte of float keys, counted without making the keys.

That byte of a key follows from the same byte of the float, so the floats are counted as unsigned
integers and the bins are put in order afterwards. Only -0.0 and negative NaNs land in a wrong
bin. A second pass counts those, if anything fell in the two bins that could hold them.
"""

from collections.abc import Callable

from tilehist.dialects.hist import BINS
from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Var
from tilehist.passes.host.simd.blocks import Run
from tilehist.passes.host.simd.isa import count_lanes, lanes_for, mask_lanes_for
from tilehist.passes.kernels.keys import Digits
from tilehist.runtime.elements import Element, Kind, unsigned

_HALF = BINS // 2
_PART = 1 << 19
"""Only a part that needs the second pass gets it, and while it is still in a cache."""


def as_raw_bytes(digits: Digits) -> Digits | None:
    """The same byte of the elements' own bits, if `count_top_bytes` can work from it."""
    element = digits.element
    # The top byte of a float16 reaches into the mantissa, so its NaNs have many bins.
    if element.kind is Kind.FLOAT and (element.infinity >> digits.shift) == _HALF - 1:
        return Digits(unsigned(element.bits), digits.shift)
    return None


def count_top_bytes(
    run: Run, element: Element, counts: Buffer, count_raw: Callable[[Run], None]
) -> None:
    """Fill `counts`, which is clear, given a function that adds a run's raw top bytes to it."""
    zeros, nans = Var(0, "negative_zeros"), Var(0, "negative_nans")
    with b.loop(0, run.length, _PART, name="part") as start:
        part = run.part(start, b.minimum(run.length - start, _PART))
        suspects = counts[_HALF] + counts[BINS - 1]
        count_raw(part)
        with b.when(counts[_HALF] + counts[BINS - 1] != suspects):
            _count_misplaced(part, element, zeros, nans)

    width, negative = lanes_for(run.isa, counts), b.local(_HALF, counts.element, "negative")
    with b.loop(0, _HALF, width, name="bin") as bin:
        backwards = b.take(counts.load(_HALF + bin, width), reversed(range(width)))
        negative.store(_HALF - width - bin, backwards)
        counts.store(_HALF + bin, counts.load(bin, width))
    with b.loop(0, _HALF, width, name="bin") as bin:
        counts.store(bin, negative.load(bin, width))
    for misplaced, wrong_bin, right_bin in ((zeros, _HALF - 1, _HALF), (nans, 0, BINS - 1)):
        counts[wrong_bin] -= misplaced.to(counts.element)
        counts[right_bin] += misplaced.to(counts.element)


def _count_misplaced(run: Run, element: Element, zeros: Var, nans: Var) -> None:
    """Add up the elements that are -0.0, and those that are NaNs with the sign bit set."""
    negative_zero, negative_infinity = element.sign_bit, element.sign_bit | element.infinity
    width = mask_lanes_for(run.isa, run.elements)
    whole = run.length - run.length % width
    with b.loop(0, whole, width) as position:
        floats = run.elements.load(position, width)
        zeros += count_lanes(floats == negative_zero)
        nans += count_lanes(floats > negative_infinity)
    with b.loop(whole, run.length) as position:
        zeros += count_lanes(run.elements[position] == negative_zero)
        nans += count_lanes(run.elements[position] > negative_infinity)
