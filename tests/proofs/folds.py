"""What the builder makes of an op with a constant operand means what the op does."""

from functools import partial
from itertools import product

import z3
from xdsl.dialects import arith

from tilehist.dialects.common.types import integer
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b

from proofs.integers import WIDTHS
from proofs.programs import Built
from proofs.solving import TESTED, Claim
from proofs.symbolic import INTEGER_OPS, RELATIONS, bit, resized

_OPS = {kind.name.removeprefix("arith."): kind for kind in arith.Arith.operations}


def _telling(bits):
    sign = 1 << (bits - 1)
    return sorted({n % (2 * sign) for n in (0, 1, 2, 3, bits - 1, sign - 1, sign, sign + 1, -2, -1)})


def _is_defined(name, y):
    if name.startswith("sh"):
        return z3.ULT(y, y.size())
    return y != 0 if name in ("divui", "remui") else z3.BoolVal(True)


def _holds(bits, cases, meaning, build):
    """Each case has a number for each operand, or None for the function's own argument."""

    def body(x):
        constant = partial(b.Constant, kind=integer(bits))
        return [build(*(x if n is None else constant(n) for n in case)) for case in cases]

    built = Built(body, bits)
    built.run.needs.clear()  # An op need not be defined where it was not before.
    statements = [
        meaning(found, *(built.inputs[0] if n is None else z3.BitVecVal(n, bits) for n in case))
        for case, found in zip(cases, built.results, strict=True)
    ]
    return built.prove(*statements)


def _binary(name, bits, cases):
    def meaning(found, x, y):
        return z3.Implies(_is_defined(name, y), found == INTEGER_OPS[name](x, y))

    return _holds(bits, cases, meaning, partial(b.binary, _OPS[name]))


def _beside_a_constant(name, bits):
    """Up to 8 bits with every constant, and above with those near which a fold could lie."""
    numbers = range(1 << bits) if bits <= 8 else _telling(bits)
    return _binary(name, bits, [case for n in numbers for case in ((None, n), (n, None))])


def _on_constants(bits):
    """These are Python's arithmetic, which leaves no IR to reason about."""
    pairs = list(product(_telling(bits), repeat=2))
    for name in INTEGER_OPS:
        _binary(name, bits, [(x, y) for x, y in pairs if y < bits or not name.startswith("sh")])
    for name, relation in RELATIONS.items():

        def meaning(found, x, y, relation=relation):
            return found == bit(relation(x, y))

        _holds(bits, pairs, meaning, partial(b.compare, Predicate(name)))
    for to, signed in product(WIDTHS, (False, True)):
        _resizes(bits, to, signed, [(n,) for n in _telling(bits)], lambda x: x)
    return TESTED


def _resizes(bits, to, signed, cases, spread):
    def meaning(found, x):
        return (found if z3.is_bv(found) else found[1]) == resized(x, to, signed=signed)

    resize = b.sign_extend if signed else b.Value.to
    return _holds(bits, cases, meaning, lambda x: resize(spread(x), integer(to)))


def _all_resizes(bits):
    spreads = (lambda x: x), lambda x: b.splat(x, 2)
    return [_resizes(bits, *how, [(None,)], spread) for *how, spread in product(WIDTHS, (False, True), spreads)][-1]


def _choices(bits):
    def meaning(found, condition, yes, no):
        return found == z3.If(z3.Extract(0, 0, condition) == 1, yes, no)

    cases = list(product((None, 0, 1), (None, 0, 5), (None, 0, 5)))
    return _holds(bits, cases, meaning, lambda flag, yes, no: b.where(flag.to(b.I1), yes, no))


def claims():
    for bits in (1, *WIDTHS):
        for name in INTEGER_OPS if bits > 1 else ("andi", "ori", "xori"):
            yield Claim(f"folds of {name} i{bits}", partial(_beside_a_constant, name, bits), bits == 16)
        if bits > 1:
            yield Claim(f"folds of resizing i{bits}", partial(_all_resizes, bits))
            yield Claim(f"folds of select i{bits}", partial(_choices, bits), bits == 16)
            yield Claim(f"folds of two constants i{bits}", partial(_on_constants, bits))
