"""
The proof of float addition in integer ops, in steps that the solver can take at 64 bits.

It is too slow at matching our adder with the one inside its own `fp.add`. So the reference is IEEE
754's definition: the exact sum, as a long bit vector, rounded by the solver's own conversion. That
this is `fp.add` is proved at f16 and bf16. The expansion is cut at its value named `total`.
"""

import z3

from proofs.solving import by_cases
from proofs.symbolic import NEAREST, bit


class ExactSum:
    """Of two finite floats: `digits`, of twice their width, at the larger one's `exponent`."""

    def __init__(self, x, y, sort):
        self.sort, self.bits, fraction = sort, x.size(), sort.sbits() - 1
        sizes = [number & ((1 << (self.bits - 1)) - 1) for number in (x, y)]
        second_is_larger = z3.ULT(*sizes)
        larger, smaller = (z3.If(second_is_larger, *pair) for pair in (sizes[::-1], sizes))

        def parts(size):
            field, room = z3.LShR(size, fraction), z3.BitVecVal(0, 2 * self.bits - fraction - 2)
            digits = z3.Concat(bit(field != 0), z3.Extract(fraction - 1, 0, size), room)
            return z3.ZeroExt(1, digits), z3.If(field == 0, 1, field)

        (large, self.exponent), (small, exponent) = parts(larger), parts(smaller)
        # What lies further down than a whole width is too small for its size to matter.
        gap = self.exponent - exponent
        small = z3.LShR(small, z3.ZeroExt(self.bits, z3.If(z3.UGT(gap, self.bits), self.bits, gap)))
        self.digits = z3.If((x ^ y) < 0, large - small, large + small)
        self.is_finite = z3.ULT(z3.LShR(larger, fraction), (1 << sort.ebits()) - 1)
        self.is_negative = z3.If(larger == smaller, x & y, z3.If(second_is_larger, y, x)) < 0

    def rounded(self, digits):
        """The digits become a float that has room for all, which is then scaled and converted."""
        length, field = digits.size(), self.sort.ebits() + 4
        whole = z3.fpToIEEEBV(z3.fpUnsignedToFP(NEAREST, digits, z3.FPSort(field, length)))
        scale = z3.Extract(field - 1, 0, self.exponent) - ((1 << (self.sort.ebits() - 1)) - 1)
        exponent = z3.Extract(length + field - 2, length - 1, whole) + scale - (length - 2)
        exact = z3.fpFP(z3.BitVecVal(0, 1), exponent, z3.Extract(length - 2, 0, whole))
        size = z3.If(digits == 0, z3.fpPlusZero(self.sort), z3.fpFPToFP(NEAREST, exact, self.sort))
        return z3.If(self.is_negative, z3.fpNeg(size), size)


def definition_is_the_solvers(x, y, sort):
    exact, theirs = ExactSum(x, y, sort), z3.fpAdd(NEAREST, *(z3.fpBVToFP(v, sort) for v in (x, y)))
    return z3.Implies(exact.is_finite, exact.rounded(exact.digits) == theirs)


def steps(statement, x, y, found, total, sort):
    """For the statement that `found` is the sum of x and y."""
    exact, bits = ExactSum(x, y, sort), x.size()

    def upper_half(digits):
        lower = z3.ZeroExt(bits - 1, bit(z3.Extract(bits - 1, 0, digits) != 0))
        return z3.Extract(2 * bits - 1, bits, digits) | lower

    def is_short_or_large(digits):
        return z3.Or(z3.Extract(bits, 0, digits) == 0, z3.UGE(digits, 1 << (2 * bits - 3)))

    yield z3.Or(exact.is_finite, statement)
    yield z3.And(total == upper_half(exact.digits), is_short_or_large(exact.digits))
    digits = z3.BitVec("digits", 2 * bits)
    rounded = z3.fpBVToFP(z3.substitute(found, (total, upper_half(digits))), sort)
    rounds = z3.Implies(
        z3.And(exact.is_finite, is_short_or_large(digits)), rounded == exact.rounded(digits)
    )
    yield from by_cases(rounds, digits, [(2 * bits - 1, top, 1) for top in range(bits, 2 * bits)])
